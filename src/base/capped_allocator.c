#include "base/capped_allocator.h"

#include "base/compiler.h"

static void *allocate_from_ration(void *context, size_t bytes)
{
    spl_ration *ration = context;
    if (bytes > ration->bytes_left) {
        ration->has_run_out = true;
        return NULL;
    }
    void *memory = spl_allocate(&ration->source, bytes);
    if (memory)
        ration->bytes_left -= bytes;
    return memory;
}

static void release_to_ration(void *context, void *memory, size_t bytes)
{
    spl_ration *ration = context;
    ration->bytes_left += spl_min(bytes, SIZE_MAX - ration->bytes_left);
    spl_release(&ration->source, memory, bytes);
}

void spl_ration_init(spl_ration *ration, const sampler_allocator *source, size_t bytes)
{
    *ration = (spl_ration){
        .allocator = {sizeof ration->allocator, allocate_from_ration, release_to_ration, ration},
        .source = *source,
        .bytes_left = bytes,
    };
}
