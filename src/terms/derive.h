/* Derivatives, worked out when first needed. Together they are a lazy automaton. */
#ifndef SPL_TERMS_DERIVE_H
#define SPL_TERMS_DERIVE_H

#include "terms/memo.h"

spl_memo *spl_memo_anew(spl_terms *terms, spl_term term);
spl_term spl_derive_anew(spl_terms *terms, spl_term term, unsigned symbol);

/* The memo of a term without rules in it, or NULL on failure. */
static inline spl_memo *spl_memo_of(spl_terms *terms, spl_term term)
{
    spl_memo *memo = spl_node_of(terms, term)->memo;
    return memo ? memo : spl_memo_anew(terms, term);
}

/* What may follow once the term has read `symbol`. */
static inline spl_term spl_derive(spl_terms *terms, spl_term term, unsigned symbol)
{
    const spl_memo *memo = spl_node_of(terms, term)->memo;
    spl_term next = memo ? memo->next[memo->partition->class_of[symbol]] : SPL_UNKNOWN;
    return next != SPL_UNKNOWN ? next : spl_derive_anew(terms, term, symbol);
}

/* A derivative from those of the term's whole front, which are popped from the scratch stack. */
spl_term spl_join_derivatives(spl_terms *terms, spl_term term, unsigned symbol, size_t base);

/*
 * The terms that `term` reads its next symbol with, in turn, and then SPL_UNKNOWN. A rule's body
 * counts. So does what a folded term unfolds to, which this call then makes.
 */
spl_term spl_front_at(spl_terms *terms, spl_term term, size_t index);

#endif
