/*
 * Sharing the walk of a *head*, a term at the front of a state, among all the *tails* that follow
 * it in different states.
 */
#ifndef SPL_MASKS_HEAD_CACHE_H
#define SPL_MASKS_HEAD_CACHE_H

#include "masks/swept_head.h"

/* All zeros is empty. */
typedef struct spl_head_cache {
    spl_tuple_map entries;
    spl_tuple_map sweeps; /* for swept_head.c */
} spl_head_cache;

/* The memory that its maps hold. */
size_t spl_head_cache_bytes(const spl_head_cache *cache);

void spl_head_cache_free(spl_head_cache *cache, const sampler_allocator *allocator);

/*
 * Finds the tokens below `head.node` that `head.state` followed by `tail` can read, and of which
 * the head reads at least one byte. The head must have a memo. Points may be deferred, as by
 * spl_walk_deferring.
 *
 * Returns false, having found nothing, if the head cannot be walked apart from this tail. It may
 * set `*whole_slice` to a slice at the node whose inside it has added in full.
 */
bool spl_walk_head(spl_walker *walker, spl_head_cache *cache, spl_walk_point head, spl_term tail,
                   const spl_slice **whole_slice);

#endif
