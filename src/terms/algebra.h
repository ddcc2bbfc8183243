/* The constructors that only the core needs, beside those of build.h. */
#ifndef SPL_TERMS_ALGEBRA_H
#define SPL_TERMS_ALGEBRA_H

#include "terms/store.h"

/* Each of these three takes the terms on the scratch stack from `base` on, and pops them. */

/* A choice of those terms as they are. */
spl_term spl_choose(spl_terms *terms, size_t base);

/*
 * A choice in the normal form of states: flat, with one member for each head, and with counters
 * that overlap made one.
 */
spl_term spl_unite(spl_terms *terms, size_t base);

/* A term like `term`, with those as its children. It is no filter. */
spl_term spl_rebuild(spl_terms *terms, spl_term term, size_t base);

spl_term spl_unite_two(spl_terms *terms, spl_term one, spl_term other);

/* Whether a term is a sequence or choice that reading has built, and that can nest further. */
static inline bool spl_holds_stack(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    return terms->permanent > 0 && term >= terms->permanent && node->flags & SPL_HAS_CALL &&
           (node->kind == SPL_TERM_THEN || node->kind == SPL_TERM_CHOICE);
}

/* A state followed by `tail`, arranged so that what has nested goes to the right, like a stack. */
spl_term spl_continue(spl_terms *terms, spl_term state, spl_term tail);

/*
 * A choice with the derivatives of a state that holds a stack, in which each head that can read
 * next stands once, before all that may follow it. As in Earley's parser, all parses that enter a
 * rule here then share one stack from here on, which keeps ambiguity polynomial.
 */
spl_term spl_close(spl_terms *terms, spl_term state);

/* What is left of a repeat after one turn of its body. */
spl_term spl_repeat_rest(spl_terms *terms, const spl_node *repeat);

#endif
