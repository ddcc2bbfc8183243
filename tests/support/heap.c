#include "support/heap.h"

#include "support/test.h"

/* Precedes each block, and keeps malloc's alignment. */
union header {
    size_t bytes;
    max_align_t alignment;
};

/* Fresh memory holds this, so that code which relies on zeros shows. */
enum { GARBAGE = 0xA5 };

static void *heap_allocate(void *context, size_t bytes)
{
    struct heap *heap = context;
    size_t request = heap->requests++;
    if (request >= heap->refuse_from && request < heap->refuse_to) {
        heap->refusals++;
        return NULL;
    }
    union header *header = new_array(1, sizeof *header + bytes);
    header->bytes = bytes;
    heap->live_bytes += bytes;
    if (heap->live_bytes > heap->peak_bytes)
        heap->peak_bytes = heap->live_bytes;
    return memset(header + 1, GARBAGE, bytes);
}

static void heap_release(void *context, void *memory, size_t bytes)
{
    struct heap *heap = context;
    assert_non_null(memory);
    union header *header = (union header *)memory - 1;
    assert_int_equal(bytes, header->bytes);
    assert_true(bytes <= heap->live_bytes);
    heap->live_bytes -= bytes;
    free(header);
}

void heap_init(struct heap *heap)
{
    *heap = (struct heap){
        .allocator = {sizeof heap->allocator, heap_allocate, heap_release, heap},
    };
}

void heap_refuse_all(struct heap *heap)
{
    heap->refuse_from = 0;
    heap->refuse_to = SIZE_MAX;
}

void heap_refuse_none(struct heap *heap)
{
    heap->refuse_to = 0;
}

sampler_chain *new_chain_on(struct heap *heap, size_t vocab_size, uint64_t seed, const char *text)
{
    sampler_chain *chain = sampler_chain_new_with(vocab_size, seed, NULL, &heap->allocator, NULL);
    assert_non_null(chain);
    assert_ok(sampler_chain_parse(chain, text));
    return chain;
}
