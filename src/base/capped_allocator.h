/* An allocator that hands out so many bytes at a time, and no more. */
#ifndef SPL_BASE_CAPPED_ALLOCATOR_H
#define SPL_BASE_CAPPED_ALLOCATOR_H

#include "base/memory.h"

typedef struct spl_capped_allocator {
    sampler_allocator allocator;
    sampler_allocator source;
    size_t bytes_left;
    bool has_run_out;
} spl_capped_allocator;

/* It must stay where it is. Its blocks are the source's, and may go back to either. */
void spl_capped_allocator_init(spl_capped_allocator *capped, const sampler_allocator *source,
                               size_t bytes);

#endif
