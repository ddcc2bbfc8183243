/* An allocator that draws on another, and fails once its live blocks would pass a cap. */
#ifndef SPL_BASE_CAPPED_ALLOCATOR_H
#define SPL_BASE_CAPPED_ALLOCATOR_H

#include "base/memory.h"

typedef struct spl_capped_allocator {
    sampler_allocator allocator; /* the one to use */
    sampler_allocator source;
    size_t bytes_left;
    bool has_run_out; /* a request failed because of the cap, and not in the source */
} spl_capped_allocator;

/*
 * `capped` must not move afterwards, since its allocator points to it. Blocks come straight from
 * the source, so they may outlive `capped` and be released to the source.
 */
void spl_capped_allocator_init(spl_capped_allocator *capped, const sampler_allocator *source,
                               size_t bytes);

#endif
