/*
 * An index of a history, which leads from its last tokens straight to their earlier occurrences.
 * It only saves time: it may lag behind the history or be missing, and no result depends on it.
 *
 * A *key* is one token or two in a row. An *end* is a position counted from 1, so 0 is none.
 */
#ifndef SPL_SAMPLERS_REPEAT_INDEX_H
#define SPL_SAMPLERS_REPEAT_INDEX_H

#include "sampler.h"

/*
 * An index doubles a history's memory. Up to here the chain saves that, since a scan of so many
 * tokens takes less time than one read of a usual row.
 */
enum { SPL_LONGEST_UNINDEXED = 32768 };

/* A Gumbel watermark gets one far sooner, since the scan would be most of its cost. */
enum { SPL_LONGEST_UNINDEXED_MARKED = 1024 };

enum { SPL_LONGEST_KEY = 2 };

/* All zeros is no index. */
typedef struct spl_repeat_index {
    uint32_t *earlier; /* for each position, the end of the previous key with the same hash */
    uint32_t *latest;  /* for each hash, the end of the last such key; in the same allocation */
    size_t capacity;
    unsigned hash_bits;
    size_t key_length;
    size_t count; /* the history's first tokens, which it covers */

    /* Their last `matched` equal those `shift` before. So a long loop is not read in each step. */
    size_t shift, matched;
} spl_repeat_index;

/* For histories of up to `capacity` tokens. If memory runs out, there is no index. */
spl_repeat_index spl_repeat_index_new(size_t capacity, const sampler_allocator *allocator);
void spl_repeat_index_free(spl_repeat_index *index, const sampler_allocator *allocator);

/* Covers no more than `count` tokens from now on. It needs the others once more, unchanged. */
void spl_repeat_index_retract(spl_repeat_index *index, const sampler_token *tokens, size_t count);

/* Catches up with the history, or takes a stride towards it, with keys no longer than this. */
void spl_repeat_index_advance(spl_repeat_index *index, sampler_history history, size_t key_length);

/* Catches up at once. */
void spl_repeat_index_complete(spl_repeat_index *index, sampler_history history);

/* The last end that is covered and may have the key with which the history ends. */
size_t spl_repeat_index_latest(const spl_repeat_index *index, sampler_history history);

static inline size_t spl_repeat_index_earlier(const spl_repeat_index *index, size_t end)
{
    return index->earlier[end - 1];
}

#endif
