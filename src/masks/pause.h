/*
 * Letting other threads use the grammar in the middle of a mask. They use the same walker, so the
 * mask in the making is set aside, on the paused thread's own stack.
 */
#ifndef SPL_MASKS_PAUSE_H
#define SPL_MASKS_PAUSE_H

#include "masks/trie_walk.h"

/* What the present mask may still do. It falls as the mask goes on, and serves as its clock. */
static inline size_t spl_walk_allowance(const spl_walker *walker)
{
    return walker->terms->work_left + walker->free_nodes;
}

/* Sets `next_pause` a short while ahead. */
void spl_schedule_pause(spl_walker *walker);

/*
 * Other threads may have turns within these. The caller must be as ready for that as for a call
 * that makes terms, and must hold no place in a shared map.
 */

/* Yields the turn if it is wanted, and schedules the next pause. */
void spl_offer_pause(spl_walker *walker);

/* As spl_slice_get, which needs no turn and may take long. */
spl_slice *spl_slice_out_of_turn(spl_walker *walker, const spl_trie_node *node,
                                 const spl_slice_key *key);

#endif
