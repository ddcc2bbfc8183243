/*
 * A *folded* term is not derived from its children. It is first replaced by a plainer term with the
 * same derivatives, its unfolded form, which its memo then keeps. There are two reasons to fold:
 *
 * - Bags and multiples are automata too large to write out, so each state is unfolded by one move.
 *   An automaton that is written out has cycles, where a jump unfolds into its target.
 * - A sequence whose head holds a stack, and a choice between stacks, would be derived part by part
 *   into stacks that no other parse shares. They are unfolded into the normal form first. A choice
 *   that starts flat enters no rule with its next symbol, so it grows no stack and is left alone.
 */
#ifndef SPL_TERMS_UNFOLD_H
#define SPL_TERMS_UNFOLD_H

#include "terms/normal_form.h"

static inline bool spl_is_folded(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_THEN)
        return spl_holds_stack(terms, node->then.head);
    if (node->kind == SPL_TERM_CHOICE)
        return !node->choice.is_closure && !(node->flags & SPL_STARTS_FLAT) &&
               spl_holds_stack(terms, term);
    return node->kind == SPL_TERM_BAG || node->kind == SPL_TERM_MULTIPLES ||
           node->kind == SPL_TERM_JUMP;
}

/* The unfolded form of a folded term. */
spl_term spl_unfold(spl_terms *terms, spl_term term);

#endif
