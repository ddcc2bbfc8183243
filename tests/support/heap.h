/* An allocator that counts, checks the sizes that it gets back, and fails on demand. */
#ifndef TESTS_SUPPORT_HEAP_H
#define TESTS_SUPPORT_HEAP_H

#include <sampler.h>

struct heap {
    sampler_allocator allocator;
    size_t requests;
    size_t refusals;
    size_t live_bytes, peak_bytes;
    size_t refuse_from, refuse_to; /* requests in this half-open range fail, counting from 0 */
};

/* The heap must stay where it is afterwards. */
void heap_init(struct heap *heap);

void heap_refuse_all(struct heap *heap);
void heap_refuse_none(struct heap *heap);

sampler_chain *new_chain_on(struct heap *heap, size_t vocab_size, uint64_t seed, const char *text);

#endif
