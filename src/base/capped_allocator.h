/* An allocator that hands out so many bytes at a time, and no more. */
#ifndef SPL_BASE_CAPPED_ALLOCATOR_H
#define SPL_BASE_CAPPED_ALLOCATOR_H

#include "base/memory.h"

typedef struct spl_ration {
    sampler_allocator allocator;
    sampler_allocator source;
    size_t bytes_left;
    bool has_run_out;
} spl_ration;

/* The ration must stay where it is. Its blocks are the source's, and may go back to either. */
void spl_ration_init(spl_ration *ration, const sampler_allocator *source, size_t bytes);

#endif
