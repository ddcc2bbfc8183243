/* Running an automaton over all tokens below a node, at a cost that does not depend on it. */
#ifndef SPL_MASKS_SWEEP_H
#define SPL_MASKS_SWEEP_H

#include "masks/trie_walk.h"

/* An automaton over bytes, whose states are any numbers but 0. Each state has a *grade*. */
typedef struct spl_automaton {
    uint64_t start;
    uint64_t (*next)(void *context, uint64_t state, unsigned byte); /* 0 if it refuses the byte */
    uint8_t (*grade)(void *context, uint64_t state);                /* 0 to give the sweep up */
    void *context;
} spl_automaton;

/* The tokens that lead to states of one grade. */
typedef struct spl_graded_part {
    spl_mask_part tokens;
    uint8_t grade;
} spl_graded_part;

typedef struct spl_swept {
    size_t count;
    spl_graded_part parts[];
} spl_swept;

/*
 * The tokens strictly below a heavy node whose remaining bytes the automaton reads. They last as
 * long as the memos do. NULL on failure, or if there are too many states or grades. Other
 * threads may have turns meanwhile: see pause.h.
 */
const spl_swept *spl_sweep(spl_walker *walker, const spl_trie_node *node,
                           const spl_automaton *automaton);

/* The same for the derivatives of a term, which all have one grade. */
const spl_swept *spl_sweep_term(spl_walker *walker, const spl_trie_node *node, spl_term term);

#endif
