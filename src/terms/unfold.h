/* Folded terms: automata too large to write out, whose states unfold one step at a time. */
#ifndef SPL_TERMS_UNFOLD_H
#define SPL_TERMS_UNFOLD_H

#include "terms/algebra.h"

/*
 * Bags and multiples are folded. So are a choice between stacks, and a sequence whose head holds a
 * stack: deriving their parts one by one would grow stacks that no other parse shares. A choice
 * that starts flat grows none.
 */
static inline bool spl_is_folded(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_THEN)
        return spl_holds_stack(terms, node->then.head);
    if (node->kind == SPL_TERM_CHOICE)
        return !node->choice.is_closure && !(node->flags & SPL_STARTS_FLAT) &&
               spl_holds_stack(terms, term);
    return node->kind == SPL_TERM_BAG || node->kind == SPL_TERM_MULTIPLES;
}

/* A plainer term with the same derivatives as a folded one. */
spl_term spl_unfold(spl_terms *terms, spl_term term);

/* About how many steps a bag or multiples term is from an end; 0 exactly if it is at one. */
size_t spl_folded_distance(const spl_terms *terms, const spl_node *node);

/* A bag that has not started, with other terms for its entries. */
spl_term spl_bag_with_items(spl_terms *terms, const spl_node *bag, spl_term roster);

#endif
