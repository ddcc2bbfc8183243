#include "base/pool.h"

#include "base/compiler.h"

#include <string.h>

enum { POOL_BLOCK_BYTES = 16 * 1024 };

typedef struct spl_pool_block {
    struct spl_pool_block *next;
    size_t size;
    uint64_t words[];
} spl_pool_block;

/* Moves on to a block that a rewind left behind, or else puts a new one in its place. */
static bool pool_advance(spl_pool *pool, const sampler_allocator *allocator, size_t bytes)
{
    spl_pool_block **link = pool->current ? &pool->current->next : &pool->first;
    spl_pool_block *spare = *link;
    if (!spare || spare->size < bytes) {
        size_t size = spl_round_up(bytes, POOL_BLOCK_BYTES);
        spl_pool_block *block = spl_allocate(allocator, sizeof *block + size);
        if (!block)
            return false;
        block->next = spare ? spare->next : NULL;
        block->size = size;
        *link = block;
        if (spare)
            spl_release(allocator, spare, sizeof *spare + spare->size);
    }
    pool->current = *link;
    pool->used = 0;
    return true;
}

void *spl_pool_take(spl_pool *pool, const sampler_allocator *allocator, size_t bytes)
{
    if (bytes > SIZE_MAX / 2)
        return NULL;
    bytes = spl_round_up(spl_max(bytes, 1), sizeof(uint64_t));
    bool fits = pool->current && bytes <= pool->current->size - pool->used;
    if (!fits && !pool_advance(pool, allocator, bytes))
        return NULL;
    void *memory = pool->current->words + pool->used / sizeof(uint64_t);
    pool->used += bytes;
    return memset(memory, 0, bytes);
}

void spl_pool_rewind(spl_pool *pool, spl_pool earlier)
{
    pool->current = earlier.current;
    pool->used = earlier.used;
}

void spl_pool_free(spl_pool *pool, const sampler_allocator *allocator)
{
    while (pool->first) {
        spl_pool_block *block = pool->first;
        pool->first = block->next;
        spl_release(allocator, block, sizeof *block + block->size);
    }
    *pool = (spl_pool){0};
}
