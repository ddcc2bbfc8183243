/*
 * Zeroed memory that never moves, and can be rewound to an earlier state like a stack. Use it for
 * temporaries: its blocks are kept and used again. For data that is only ever added to, an arena
 * (arena.h) spares the clearing.
 */
#ifndef SPL_BASE_POOL_H
#define SPL_BASE_POOL_H

#include "base/memory.h"

/* All zeros is empty. Copy a pool, and rewind to the copy to take back all that came later. */
typedef struct spl_pool {
    struct spl_pool_block *first;
    struct spl_pool_block *current;
    size_t used;
} spl_pool;

/* Zeroed memory, aligned for pointers and 64-bit integers, or NULL. */
void *spl_pool_take(spl_pool *pool, const sampler_allocator *allocator, size_t bytes);
void spl_pool_rewind(spl_pool *pool, spl_pool earlier);
void spl_pool_free(spl_pool *pool, const sampler_allocator *allocator);

#endif
