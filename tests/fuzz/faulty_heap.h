/* An allocator that refuses the request that the input names, and checks what it gets back. */
#ifndef TESTS_FUZZ_FAULTY_HEAP_H
#define TESTS_FUZZ_FAULTY_HEAP_H

#include "input.h"

struct faulty_heap {
    sampler_allocator allocator;
    size_t requests;
    size_t refused_request; /* counting from 1; 0 is none */
    size_t live_bytes;
};

/* The heap must stay where it is afterwards. */
void faulty_heap_init(struct faulty_heap *heap, struct choices *choices);

void faulty_heap_require_empty(const struct faulty_heap *heap);

#endif
