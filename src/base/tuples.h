/* Short runs of 32-bit words as keys: sorting, hashing and looking things up by them. */
#ifndef SPL_BASE_TUPLES_H
#define SPL_BASE_TUPLES_H

#include "base/memory.h"

/* Sorts `count` tuples of `width` words, first word first. Unlike qsort, it never allocates. */
void spl_sort_tuples(uint32_t *words, size_t count, size_t width);

static inline uint64_t spl_hash_step(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

static inline uint32_t spl_hash_words(uint64_t hash, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = spl_hash_step(hash, words[i]);
    return (uint32_t)(spl_hash_step(hash, count) >> 32);
}

/* A map from runs of words to pointers. All zeros is empty. */
typedef struct spl_tuple_map {
    spl_buffer slots;
    size_t count;
} spl_tuple_map;

/* NULL if the key is absent. */
void *spl_tuple_map_get(const spl_tuple_map *map, const uint32_t *key, size_t length);

/* Replaces any older value. The key must outlive the map. False if memory runs out. */
bool spl_tuple_map_put(spl_tuple_map *map, const sampler_allocator *allocator, const uint32_t *key,
                       size_t length, void *value);

void spl_tuple_map_free(spl_tuple_map *map, const sampler_allocator *allocator);

#endif
