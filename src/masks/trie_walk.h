/* Walking the vocabulary's trie in a state, with slices for the loops that it meets. */
#ifndef SPL_MASKS_TRIE_WALK_H
#define SPL_MASKS_TRIE_WALK_H

#include "masks/stored_mask.h"
#include "vocab/slice.h"

/* A node of the trie, and the state after the bytes that lead to it. */
typedef struct spl_walk_point {
    const spl_trie_node *node;
    spl_term state;
} spl_walk_point;

/*
 * What the walk of a head notes, so that head_cache.c can tell which tails and bounds it serves.
 *
 * A *handover* is a node at which the head is complete, and which has a child by which the tail may
 * start. Depths count bytes from the start of the walk, and are upper bounds.
 */
typedef struct spl_head_summary {
    /* The caller sets these. Both are empty if there is no tail. */
    spl_charset follow;         /* the characters that the tail can start with */
    spl_buckets follow_buckets; /* their buckets, and that of SPL_IRREGULAR */

    /*
     * The characters of the loops within which the head may be complete. The walk skips the inside
     * of a slice, so it misses the handovers of a tail that starts with one of these.
     */
    spl_charset looped;

    spl_charset slice_characters; /* all that occur in the tokens taken from slices */
    const spl_slice *whole_slice; /* the best at the first node that had no limit, or NULL */
    uint32_t deepest_token;       /* of those outside slices */
    uint32_t deepest_handover;
    uint32_t heavy_handovers; /* how many of them are heavy nodes */
    bool was_overlong;        /* the walk stopped, since a sweep would be quicker */
    bool was_abandoned;       /* there were too many handovers, and the walk stopped */
} spl_head_summary;

/*
 * All zeros, with `terms` and `vocab` set, is ready for use. Only the slices and `found.unions`
 * last from one mask to the next. All else is the present mask's, and pause.c sets it aside.
 */
typedef struct spl_walker {
    spl_terms *terms;
    sampler_vocab *vocab;

    /* The slices that stored masks point into, by key and as a list. Each holds a reference. */
    spl_tuple_map slice_map;
    spl_buffer slices;
    size_t slice_bytes;

    /* What the present mask may still take. */
    size_t slice_bytes_left;
    size_t free_nodes;   /* nodes that it may visit before they count as work */
    size_t sliced_nodes; /* of those that it has paid for, the ones that stood for slices */
    size_t heads_left;   /* for masker.c */
    size_t next_pause;   /* the allowance at which it next offers one: see pause.h */

    spl_mask_builder found;
    spl_buffer deferred;  /* spl_walk_point: for masker.c to split into heads */
    spl_buffer handovers; /* spl_trie_node, of the latest summary */

    /* Within one walk. */
    spl_buffer frames;
    spl_head_summary *summary;
    bool may_defer;
    size_t turns_left;  /* of its frames, before it is overlong; SIZE_MAX if it must finish */
    size_t found_up_to; /* tokens with no more characters need not be visited */
} spl_walker;

/* Starts a new mask: empties `found` and `deferred`, and renews the allowances. */
void spl_walker_begin(spl_walker *walker);

/*
 * What the latest mask's walks have cost beyond the work that they counted, in steps. It is given
 * once: until the next mask, it is then 0.
 */
size_t spl_take_unpaid_work(spl_walker *walker);

/* Frees what only the present mask needs, or all that it holds. */
void spl_walker_free_stacks(spl_walker *walker);
void spl_walker_clear(spl_walker *walker);

/*
 * Each of these adds to `found` the tokens strictly below `at.node` whose remaining bytes
 * `at.state` can read. A failure is recorded in the terms. Other threads may have turns meanwhile:
 * see pause.h.
 */

/* Finds them all, and defers nothing. If the walk is overlong, it sweeps instead. */
void spl_walk_all(spl_walker *walker, spl_walk_point at);

/* As spl_walk_all, but it never sweeps. It fills in the summary, and lists the handovers. */
void spl_walk_summarising(spl_walker *walker, spl_walk_point at, spl_head_summary *summary);

/*
 * As spl_walk_all, but it may leave out tokens of at most `characters` characters (1 to 254). If
 * the walk is overlong, it finds nothing and returns false.
 */
bool spl_walk_long(spl_walker *walker, spl_walk_point at, size_t characters);

/*
 * As spl_walk_deferring, but `at` itself is heavy and is not deferred. It may leave out the inside
 * of the slice of `characters`, which include all beyond ASCII.
 */
void spl_walk_outside(spl_walker *walker, spl_walk_point at, spl_charset characters);

/*
 * Stops at each point, `at` included, where the state is wide and the node is heavy or has many
 * children, and adds it to `deferred`. The caller must find the tokens below those.
 */
void spl_walk_deferring(spl_walker *walker, spl_walk_point at);

/*
 * As spl_walk_deferring, but `at` itself is not deferred, and only its children in `first`, an
 * ASCII set, are walked. `whole_slice` is NULL, or a slice at this node whose inside is already
 * found, so that only its exits are walked.
 */
void spl_walk_children(spl_walker *walker, spl_walk_point at, spl_charset first,
                       const spl_slice *whole_slice);

#endif
