#include "frontend/index.h"

#include "base/compiler.h"
#include "base/tuples.h"

#include <string.h>

/*
 * A look-up counts as work only from its FREE_PROBES-th probe on. At most half of the slots are
 * taken, so in practice only keys that were made to collide get that far.
 */
enum { MIN_CAPACITY = 64, FREE_PROBES = 32, KEY_BYTES_A_STEP = 16 };

typedef struct spl_index_entry {
    union {
        const void *value; /* NULL in a free entry */
        void *result;      /* the same: as with strchr, the caller knows whether it is const */
    };
    const void *owner;
    const char *bytes;
    uint32_t length;
    uint32_t hash;
} spl_index_entry;

uint32_t spl_index_hash(const void *owner, sampler_text key)
{
    uint64_t hash = spl_hash_step(0, (uintptr_t)owner);
    for (size_t i = 0; i < key.length; i++)
        hash = spl_hash_step(hash, (unsigned char)key.bytes[i]);
    return (uint32_t)(spl_hash_step(hash, key.length) >> 32);
}

static spl_index_entry entry_for(const void *owner, sampler_text key, const void *value)
{
    return (spl_index_entry){
        {value}, owner, key.bytes, (uint32_t)key.length, spl_index_hash(owner, key)};
}

/* The entry with the same key, or the free one where it belongs. NULL if the work runs out. */
static spl_index_entry *seek_entry(const spl_index *index, spl_terms *terms,
                                   const spl_index_entry *wanted)
{
    size_t at = wanted->hash;
    for (size_t probes = 1; probes < FREE_PROBES || spl_terms_work(terms, 1); at += probes++) {
        spl_index_entry *entry = &index->entries[at & (index->capacity - 1)];
        if (!entry->value)
            return entry;
        if (entry->hash == wanted->hash && entry->owner == wanted->owner &&
            entry->length == wanted->length &&
            spl_terms_work(terms, entry->length / (4 * KEY_BYTES_A_STEP)) &&
            memcmp(entry->bytes, wanted->bytes, entry->length) == 0)
            return entry;
    }
    return NULL;
}

static void place_entry(spl_index *index, spl_terms *terms, spl_index_entry entry)
{
    spl_index_entry *place = seek_entry(index, terms, &entry);
    if (!place)
        return;
    index->count += !place->value;
    *place = entry;
}

static bool grow_index(spl_index *index, const spl_front_end *front)
{
    spl_index grown = {.capacity = spl_max(2 * index->capacity, MIN_CAPACITY)};
    grown.entries = spl_allocate_zeroed(front->allocator, grown.capacity * sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < index->capacity; i++) {
        if (index->entries[i].value)
            place_entry(&grown, front->terms, index->entries[i]);
    }
    spl_index_free(index, front);
    *index = grown;
    return true;
}

void *spl_index_get(const spl_index *index, const spl_front_end *front, const void *owner,
                    sampler_text key)
{
    if (index->count == 0 || !spl_terms_work(front->terms, key.length / KEY_BYTES_A_STEP))
        return NULL;
    spl_index_entry wanted = entry_for(owner, key, NULL);
    const spl_index_entry *entry = seek_entry(index, front->terms, &wanted);
    return entry ? entry->result : NULL;
}

bool spl_index_put(spl_index *index, const spl_front_end *front, const void *owner,
                   sampler_text key, const void *value)
{
    if (!spl_terms_work(front->terms, 1 + key.length / KEY_BYTES_A_STEP))
        return true;
    if (2 * index->count >= index->capacity && !grow_index(index, front))
        return false;
    place_entry(index, front->terms, entry_for(owner, key, value));
    return true;
}

void spl_index_free(spl_index *index, const spl_front_end *front)
{
    spl_release(front->allocator, index->entries, index->capacity * sizeof *index->entries);
    *index = (spl_index){0};
}
