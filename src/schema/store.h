/* Where the schema compiler keeps things: a pool that can rewind, and a hash table. All zeros is
 * empty. */
#ifndef SPL_SCHEMA_STORE_H
#define SPL_SCHEMA_STORE_H

#include "base/memory.h"

/* Copy a pool to remember its state, and rewind to the copy to take back all that came later. */
typedef struct spl_pool {
    struct spl_pool_block *first;
    struct spl_pool_block *current;
    size_t used;
} spl_pool;

/* Zeroed memory, aligned for pointers and 64-bit integers, or NULL. */
void *spl_pool_take(spl_pool *pool, const sampler_allocator *allocator, size_t bytes);
void spl_pool_rewind(spl_pool *pool, spl_pool earlier);
void spl_pool_free(spl_pool *pool, const sampler_allocator *allocator);

/* Maps a text to a pointer, apart for each owner. It does not copy the texts. */
typedef struct spl_index {
    struct spl_index_entry *entries;
    size_t count;
    size_t capacity;
} spl_index;

const void *spl_index_get(const spl_index *index, const void *owner, sampler_text key);

/* `owner` must not be NULL. Replaces an earlier value. False if memory runs out. */
bool spl_index_put(spl_index *index, const sampler_allocator *allocator, const void *owner,
                   sampler_text key, const void *value);
void spl_index_free(spl_index *index, const sampler_allocator *allocator);

#endif
