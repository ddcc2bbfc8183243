/* Folded terms: automata too large to write out, whose states unfold one step at a time. */
#ifndef SPL_GRAMMAR_UNFOLD_H
#define SPL_GRAMMAR_UNFOLD_H

#include "grammar/terms.h"

/* A plain term with the same derivatives as a bag or multiples term. */
spl_term spl_unfold(spl_terms *terms, spl_term term);

/* About how many steps such a term is from an end; 0 exactly if it is at one. */
size_t spl_folded_distance(const spl_terms *terms, const spl_node *node);

/* A bag that has not started, with other terms for its entries. */
spl_term spl_bag_with_roster(spl_terms *terms, const spl_node *bag, spl_term roster);

#endif
