/* The terms of spl_term_bag, which are folded. */
#ifndef SPL_TERMS_BAG_H
#define SPL_TERMS_BAG_H

#include "terms/store.h"

/* A choice of each entry that may come next, followed by the state of the bag after it. */
spl_term spl_bag_unfold(spl_terms *terms, spl_term term);

/* How many more entries the bag needs. */
size_t spl_bag_entries_due(const spl_terms *terms, const spl_node *node);

/* A bag like one that has not started, with another table of items. */
spl_term spl_bag_with_items(spl_terms *terms, const spl_node *node, spl_term items);

#endif
