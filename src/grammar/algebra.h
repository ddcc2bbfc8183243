/* The constructors that only the core needs, beside those of build.h. */
#ifndef SPL_GRAMMAR_ALGEBRA_H
#define SPL_GRAMMAR_ALGEBRA_H

#include "grammar/terms.h"

/* Each of these three takes the terms on the scratch stack from `base` on, and pops them. */

/* A choice of those terms as they are. */
spl_term spl_choose(spl_terms *terms, size_t base);

/*
 * A choice in the normal form of states: flat, with one member for each head, and with counters
 * that overlap made one. Ambiguous parses then share their stacks, and stay polynomial.
 */
spl_term spl_unite(spl_terms *terms, size_t base);

/* A term like `term`, with those as its children. */
spl_term spl_rebuild(spl_terms *terms, spl_term term, size_t base);

spl_term spl_unite_two(spl_terms *terms, spl_term one, spl_term other);

/* A state followed by `tail`, arranged so that what has nested goes to the right, like a stack. */
spl_term spl_continue(spl_terms *terms, spl_term state, spl_term tail);

/* What is left of a repeat after one turn of its body. */
spl_term spl_repeat_rest(spl_terms *terms, const spl_node *repeat);

/* A term that allows the same tokens, in which counters that no token can exhaust are unbounded. */
spl_term spl_relax(spl_terms *terms, spl_term term);

#endif
