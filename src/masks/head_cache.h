/*
 * Most states are a head that the grammar has in many places, such as the rest of a string, before
 * a tail that is new. So a head is walked alone, and once. What is kept are the tokens inside it,
 * and its handovers, from which each tail walks on.
 */
#ifndef SPL_MASKS_HEAD_CACHE_H
#define SPL_MASKS_HEAD_CACHE_H

#include "masks/trie_walk.h"

/*
 * Finds the tokens below the node for a head, which has a memo, followed by `tail`. It leaves out
 * those for which the head matches nothing but the empty text. If the two do not come apart, it
 * finds nothing and returns false. `*whole_slice` may be set to a slice whose tokens were all
 * found.
 */
bool spl_walk_head(spl_walker *walker, spl_tuple_map *cache, spl_walk_point head, spl_term tail,
                   const spl_slice **whole_slice);

#endif
