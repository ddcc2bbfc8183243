/* Putting derivatives together, so that equal states are one term and share their stacks. */
#ifndef SPL_TERMS_NORMAL_FORM_H
#define SPL_TERMS_NORMAL_FORM_H

#include "terms/rebuild.h"

/*
 * The choice of the terms on the scratch stack from `base` on, which are popped. It is flat, has
 * one option for each head, and has counters that overlap made one.
 */
spl_term spl_unite(spl_terms *terms, size_t base);
spl_term spl_unite_two(spl_terms *terms, spl_term one, spl_term other);

/* A state followed by `tail`, arranged so that the part that reads next stays at the top. */
spl_term spl_continue(spl_terms *terms, spl_term state, spl_term tail);

/*
 * Whether a term is a sequence or choice that reading has built, and that can nest further. Such a
 * term is a parser's stack, or several, and can be as deep as the text is long.
 */
static inline bool spl_holds_stack(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    return terms->permanent > 0 && term >= terms->permanent && node->flags & SPL_HAS_CALL &&
           (node->kind == SPL_TERM_THEN || node->kind == SPL_TERM_CHOICE);
}

/*
 * The closure of a state that holds a stack: a choice with the same derivatives, in which each
 * head that can read next stands once, before all that may follow it.
 */
spl_term spl_close(spl_terms *terms, spl_term state);

#endif
