/* The table of items that all states of a bag share. */
#ifndef SPL_TERMS_BAG_TABLE_H
#define SPL_TERMS_BAG_TABLE_H

#include "terms/store.h"

/*
 * It lists the separator, the filler, and then each item with what may stand in its place:
 * SPL_NOTHING if it is required, and otherwise SPL_EMPTY.
 */
enum { SPL_TABLE_SEPARATOR, SPL_TABLE_FILLER, SPL_TABLE_FIRST_ITEM };

static inline spl_term spl_table_entry(const spl_terms *terms, spl_term table, size_t index)
{
    return spl_list_of(terms, spl_node_of(terms, table))[index];
}

static inline size_t spl_table_item_count(const spl_terms *terms, spl_term table)
{
    return (spl_list_length(spl_node_of(terms, table)) - SPL_TABLE_FIRST_ITEM) / 2;
}

static inline spl_term spl_table_item(const spl_terms *terms, spl_term table, size_t item)
{
    return spl_table_entry(terms, table, SPL_TABLE_FIRST_ITEM + 2 * item);
}

static inline bool spl_table_requires(const spl_terms *terms, spl_term table, size_t item)
{
    return spl_table_entry(terms, table, SPL_TABLE_FIRST_ITEM + 2 * item + 1) == SPL_NOTHING;
}

#endif
