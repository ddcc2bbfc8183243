/*
 * A hash table from an owner and a text to a pointer. The owner is any address, and serves as a
 * name space, so that one table does the job of many. The texts are not copied.
 *
 * Long keys, and keys that were made to collide, count as work. Once that is spent, the table may
 * find nothing and keep nothing.
 */
#ifndef SPL_FRONTEND_INDEX_H
#define SPL_FRONTEND_INDEX_H

#include "frontend/frontend.h"

/* All zeros is an empty table. */
struct spl_index {
    struct spl_index_entry *entries;
    size_t count;
    size_t capacity;
};

/* NULL if the key is absent. Any pointer, NULL too, can be an owner. */
void *spl_index_get(const spl_index *index, const spl_front_end *front, const void *owner,
                    sampler_text key);

/* Replaces an earlier value. `value` must not be NULL. False if memory runs out. */
bool spl_index_put(spl_index *index, const spl_front_end *front, const void *owner,
                   sampler_text key, const void *value);

void spl_index_free(spl_index *index, const spl_front_end *front);

/* The low bits are the first slot to try. */
uint32_t spl_index_hash(const void *owner, sampler_text key);

#endif
