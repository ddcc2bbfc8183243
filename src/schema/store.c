#include "schema/store.h"

#include "base/compiler.h"

#include <string.h>

/* ---- The pool ------------------------------------------------------------------------------ */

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

/* ---- The index ------------------------------------------------------------------------------ */

enum { INDEX_MIN_CAPACITY = 64 };

typedef struct spl_index_entry {
    const void *owner; /* NULL in a free entry */
    sampler_text key;
    const void *value;
} spl_index_entry;

static size_t index_hash(const void *owner, sampler_text key)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = (uintptr_t)owner * odd;
    for (size_t i = 0; i < key.length; i++)
        hash = (hash ^ (unsigned char)key.bytes[i]) * odd;
    return (size_t)(hash >> 32);
}

/* The entry for a key, or the free one where it belongs. */
static spl_index_entry *index_seek(const spl_index *index, const void *owner, sampler_text key)
{
    for (size_t at = index_hash(owner, key);; at++) {
        spl_index_entry *entry = &index->entries[at & (index->capacity - 1)];
        if (!entry->owner)
            return entry;
        if (entry->owner == owner && entry->key.length == key.length &&
            memcmp(entry->key.bytes, key.bytes, key.length) == 0)
            return entry;
    }
}

static bool index_grow(spl_index *index, const sampler_allocator *allocator)
{
    spl_index grown = {NULL, index->count, spl_max(2 * index->capacity, INDEX_MIN_CAPACITY)};
    grown.entries = spl_allocate_zeroed(allocator, grown.capacity * sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < index->capacity; i++) {
        const spl_index_entry *entry = &index->entries[i];
        if (entry->owner)
            *index_seek(&grown, entry->owner, entry->key) = *entry;
    }
    spl_index_free(index, allocator);
    *index = grown;
    return true;
}

const void *spl_index_get(const spl_index *index, const void *owner, sampler_text key)
{
    return index->count ? index_seek(index, owner, key)->value : NULL;
}

bool spl_index_put(spl_index *index, const sampler_allocator *allocator, const void *owner,
                   sampler_text key, const void *value)
{
    if (2 * index->count >= index->capacity && !index_grow(index, allocator))
        return false;
    spl_index_entry *entry = index_seek(index, owner, key);
    index->count += !entry->owner;
    *entry = (spl_index_entry){owner, key, value};
    return true;
}

void spl_index_free(spl_index *index, const sampler_allocator *allocator)
{
    spl_release(allocator, index->entries, index->capacity * sizeof *index->entries);
    *index = (spl_index){0};
}
