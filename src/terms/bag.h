/* The terms of spl_term_bag, which are folded, and the picks into which large ones unfold. */
#ifndef SPL_TERMS_BAG_H
#define SPL_TERMS_BAG_H

#include "terms/store.h"

/* A choice of each entry that may come next, followed by the state of the bag after it. */
spl_term spl_bag_unfold(spl_terms *terms, spl_term term);

/* For a pick: a term that tells symbols apart as it does, its derivative, and it as a choice. */
spl_term spl_pick_front(spl_terms *terms, const spl_node *pick);
spl_term spl_pick_next(spl_terms *terms, const spl_node *pick, unsigned symbol);
spl_term spl_pick_unfold(spl_terms *terms, const spl_node *pick);

/* How many more entries the bag needs. */
size_t spl_bag_entries_due(const spl_terms *terms, const spl_node *node);

/* What a bag needs beyond its required items. */
typedef struct spl_bag_debt {
    size_t optional_entries; /* to reach its minimum */
    size_t separators;
    spl_term separator;
} spl_bag_debt;

spl_bag_debt spl_bag_debt_of(const spl_terms *terms, spl_term bag);

/* Start with zeros. */
typedef struct spl_bag_entry {
    size_t place;
    spl_term term;
    bool is_required;
} spl_bag_entry;

/* Moves to the next entry that may come and would count towards the minimum, if there is one. */
bool spl_bag_next_entry(const spl_terms *terms, spl_term bag, spl_bag_entry *entry);

/* A bag like one that has not started, with another table of items. */
spl_term spl_bag_with_items(spl_terms *terms, const spl_node *node, spl_term items);

#endif
