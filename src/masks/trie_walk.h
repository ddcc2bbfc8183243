/* Walking the vocabulary's trie in a state, with slices for the loops that it meets. */
#ifndef SPL_MASKS_TRIE_WALK_H
#define SPL_MASKS_TRIE_WALK_H

#include "masks/stored_mask.h"
#include "vocab/slice.h"

/* A node whose children are still to be tried in a state. */
typedef struct spl_walk_point {
    const spl_trie_node *node;
    spl_term state;
} spl_walk_point;

/*
 * What a walk notes about a term that something else follows. A handover is a node at which the
 * term is complete, and with a child by which that other may start. Depths are upper bounds.
 */
typedef struct spl_head_summary {
    spl_charset follow;         /* given: what that can start with */
    spl_buckets follow_buckets; /* given too */

    spl_charset looped; /* loops in which the term may be complete, with no handover seen */
    spl_charset slice_characters; /* every character of the slices' tokens */
    const spl_slice
        *whole_slice;       /* the worthiest slice at the start that was taken whole, if any */
    uint32_t deepest_token; /* outside slices */
    uint32_t deepest_handover;
    uint32_t heavy_handovers;
    bool was_abandoned; /* for too many handovers */
} spl_head_summary;

/* All zeros, with `terms` and `vocab` set, is ready for use. */
typedef struct spl_walker {
    spl_terms *terms;
    sampler_vocab *vocab;

    /* The slices that parts point into. */
    spl_tuple_map slice_map;
    spl_buffer slices;
    size_t slice_bytes;

    /* What the present mask may still take. */
    size_t slice_bytes_left;
    size_t free_nodes; /* more count as work */

    spl_mask_builder found;
    spl_buffer deferred;  /* put off, since a shared head may serve them */
    spl_buffer handovers; /* spl_trie_node, of the latest summary */

    /* Within one walk. */
    spl_buffer frames;
    spl_head_summary *summary;
    bool may_defer;
    size_t found_up_to; /* tokens with no more characters need not be visited */
} spl_walker;

/* Forgets the findings and deferred. */
void spl_walker_begin(spl_walker *walker);

/* Frees all that it holds. */
void spl_walker_clear(spl_walker *walker);

/* Each of these adds to the findings the tokens below the node that the state can read on to. */

/* Puts nothing off. */
void spl_walk_all(spl_walker *walker, spl_walk_point at);

/* The same, and fills in the summary and lists the handovers below the node. */
void spl_walk_summarising(spl_walker *walker, spl_walk_point at, spl_head_summary *summary);

/* Puts nothing off, and may leave out the tokens with at most so many characters, from 1 to 254. */
void spl_walk_long(spl_walker *walker, spl_walk_point at, size_t characters);

/* Puts off the places where both the trie and the state are wide, this one included. */
void spl_walk_deferring(spl_walker *walker, spl_walk_point at);

/* Likewise, but only for the children in `first`, which is ASCII, and outside any `whole_slice`. */
void spl_walk_children(spl_walker *walker, spl_walk_point at, spl_charset first,
                       const spl_slice *whole_slice);

#endif
