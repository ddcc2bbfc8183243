#include "faulty_heap.h"

#include <malloc.h>

static void *allocate(void *context, size_t bytes)
{
    struct faulty_heap *heap = context;
    if (++heap->requests == heap->refused_request)
        return NULL;
    void *memory = malloc(bytes);
    REQUIRE(memory);
    heap->live_bytes += bytes;
    return memory;
}

static void release(void *context, void *memory, size_t bytes)
{
    struct faulty_heap *heap = context;
    REQUIRE(bytes == 0 || bytes == malloc_usable_size(memory)); /* which ASan makes exact */
    heap->live_bytes -= bytes;
    free(memory);
}

void faulty_heap_init(struct faulty_heap *heap, struct choices *choices)
{
    *heap = (struct faulty_heap){
        .allocator = {sizeof heap->allocator, allocate, release, heap},
        .refused_request = choose_byte(choices),
    };
}

void faulty_heap_require_empty(const struct faulty_heap *heap)
{
    REQUIRE(heap->live_bytes == 0);
}
