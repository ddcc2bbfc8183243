/*
 * A memo is all that has been worked out about one term. Above all it is the term's row in the
 * transition table of a lazy automaton: `next` has the derivative for each class of symbols.
 *
 * Memos are the grammar's cache. They lie in an arena and never move, and a collection drops them
 * all at once. A term with a memo has one for each term at its front too (see spl_front_at).
 */
#ifndef SPL_TERMS_MEMO_H
#define SPL_TERMS_MEMO_H

#include "terms/partition.h"

typedef struct spl_memo {
    spl_partition *partition;
    struct spl_known_state *known; /* NULL until grammar/access.c publishes it */
    struct spl_checks *checks;     /* NULL until checks.c publishes it */

    /* The layer above, masks/, keeps its results here. They start as zeros. */
    const struct spl_stored_mask *mask;
    const struct spl_loop *loop;
    spl_charset exits_from; /* the characters that `exits` was worked out for */
    uint32_t exits;         /* as from spl_loop_exits */
    bool is_being_masked;   /* by a call that may have paused */
    bool was_followed;      /* its derivatives were followed in search of a loop */

    spl_term unfolded; /* only for a folded term, or a pick's front */
    spl_term next[];   /* SPL_UNKNOWN until it is needed, and then published */
} spl_memo;

#endif
