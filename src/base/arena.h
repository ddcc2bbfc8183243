/*
 * Many small allocations that never move, and are freed together. Use it for what lasts as long as
 * its owner: it does not clear memory, its chunks grow with it, and it counts its bytes. For zeroed
 * memory, or to take back the latest allocations, use a pool (pool.h).
 */
#ifndef SPL_BASE_ARENA_H
#define SPL_BASE_ARENA_H

#include "base/memory.h"

/* All zeros is an empty arena. */
typedef struct spl_arena {
    struct spl_arena_chunk *chunks;
    char *next;
    size_t room;
    size_t bytes; /* taken from the allocator */
} spl_arena;

/* `size` must be above 0. The memory is aligned to 8 bytes and not cleared; NULL if it runs out. */
void *spl_arena_take(spl_arena *arena, const sampler_allocator *allocator, size_t size);

void spl_arena_free(spl_arena *arena, const sampler_allocator *allocator);

#endif
