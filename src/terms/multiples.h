/* The terms of spl_term_multiples, which are folded. */
#ifndef SPL_TERMS_MULTIPLES_H
#define SPL_TERMS_MULTIPLES_H

#include "terms/store.h"

/* A choice of each digit or point that may come next, followed by the state after it. */
spl_term spl_multiples_unfold(spl_terms *terms, spl_term term);

/* About how many more digits the number needs; 0 exactly if it is a multiple as it stands. */
size_t spl_multiples_digits_due(const spl_node *node);

#endif
