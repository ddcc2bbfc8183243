/* Serving a head whose walk is too long by a sweep, which holds for any tail and any bound. */
#ifndef SPL_MASKS_SWEPT_HEAD_H
#define SPL_MASKS_SWEPT_HEAD_H

#include "masks/trie_walk.h"

/* Whether the sweep that a head needs has been made. The head must have a memo. */
bool spl_was_swept(const spl_walker *walker, const spl_tuple_map *cache, spl_walk_point head);

/*
 * Finds the tokens below a heavy node that `head.state` followed by `tail` can read. Both must have
 * memos. Returns false, having found nothing, if a sweep cannot serve. Points may be deferred.
 */
bool spl_sweep_head(spl_walker *walker, spl_tuple_map *cache, spl_walk_point head, spl_term tail);

#endif
