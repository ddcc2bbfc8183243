/*
 * Nodes of the trie that one state starts from, merged into one tree. Hundreds of tokens go on with
 * `",` from the end of a string; merged, they cost that state two steps.
 */
#ifndef SPL_GRAMMAR_BUNDLE_H
#define SPL_GRAMMAR_BUNDLE_H

#include "grammar/walk.h"

/* Set the members, and leave the rest zero. It lies among the memos, and grows as it is walked. */
typedef struct spl_bundle {
    spl_trie_node *members;
    uint32_t member_count;
    uint16_t child_count;
    uint8_t byte;
    bool is_listed;
    spl_layer tokens;            /* that end at the members, once listed */
    struct spl_bundle *children; /* NULL until it is split */
} spl_bundle;

/* As spl_walk_narrow from each member. Passages below the members are not taken. */
void spl_walk_bundle(spl_walker *walker, spl_bundle *bundle, spl_term state);

#endif
