/* The items of a large bag, sorted by how they start. It is built only as far as it is read. */
#ifndef SPL_TERMS_ITEM_TRIE_H
#define SPL_TERMS_ITEM_TRIE_H

#include "terms/prefixes.h"

/* Names a branch, also after the trie has been forgotten. The root's `depth` and `item` are 0. */
typedef struct spl_branch_name {
    spl_term table; /* of the bag's items */
    uint32_t depth; /* how many heads its items share */
    uint32_t item;  /* the lowest of them */
} spl_branch_name;

/*
 * Some items that start alike. An item that may be complete after that start is a branch by itself,
 * so the items of a larger one all have more to read.
 */
typedef struct spl_item_branch {
    spl_branch_name name;
    spl_term head;     /* the last of those that they share */
    spl_option *items; /* `number` is the item's. The rest holds only while it has no children. */
    size_t count;

    struct spl_item_branch *children;
    size_t child_count;
} spl_item_branch;

/* A branch of several items, with its children. NULL on failure. */
const spl_item_branch *spl_item_branch_of(spl_terms *terms, spl_branch_name name);

#endif
