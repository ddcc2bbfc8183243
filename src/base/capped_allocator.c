#include "base/capped_allocator.h"

#include "base/compiler.h"

static void *allocate_within_cap(void *context, size_t bytes)
{
    spl_capped_allocator *capped = context;
    if (bytes > capped->bytes_left) {
        capped->has_run_out = true;
        return NULL;
    }
    void *memory = spl_allocate(&capped->source, bytes);
    if (memory)
        capped->bytes_left -= bytes;
    return memory;
}

static void release_within_cap(void *context, void *memory, size_t bytes)
{
    spl_capped_allocator *capped = context;
    capped->bytes_left += spl_min(bytes, SIZE_MAX - capped->bytes_left);
    spl_release(&capped->source, memory, bytes);
}

void spl_capped_allocator_init(spl_capped_allocator *capped, const sampler_allocator *source,
                               size_t bytes)
{
    *capped = (spl_capped_allocator){
        .allocator = {sizeof capped->allocator, allocate_within_cap, release_within_cap, capped},
        .source = *source,
        .bytes_left = bytes,
    };
}
