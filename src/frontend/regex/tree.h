/*
 * A parsed regex. Every node comes with the texts that it matches, which the parser works out as it
 * goes, so a plain regex needs only the root. The tree is kept for the two jobs that need the
 * structure: look-aheads (regex.c) and splitting a trigger (trigger.c). That of a(b|c)* is
 *
 *     choice(sequence(a, repeat(capture(choice(sequence(b), sequence(c))))))
 */
#ifndef SPL_FRONTEND_REGEX_TREE_H
#define SPL_FRONTEND_REGEX_TREE_H

#include "frontend/cursor.h"
#include "frontend/regex/anchored.h"

typedef enum spl_regex_kind {
    SPL_REGEX_CHARACTER, /* one out of a set */
    SPL_REGEX_LEAF,      /* a literal, or an anchor */
    SPL_REGEX_SEQUENCE,
    SPL_REGEX_CHOICE, /* of sequences */
    SPL_REGEX_REPEAT,
    SPL_REGEX_CAPTURE,

    /* These lie only at the start of the root's sequences, and count there as the empty text. */
    SPL_REGEX_AHEAD,
    SPL_REGEX_NOT_AHEAD
} spl_regex_kind;

/* Children are linked from the last to the first, the order in which sequences are best built. */
typedef struct spl_regex_node {
    spl_regex_kind kind;
    spl_anchored texts;
    spl_bounds bounds;   /* of a repeat */
    uint32_t last_child; /* nodes count from 1, and 0 is none */
    uint32_t previous;
} spl_regex_node;

typedef struct spl_regex_tree {
    spl_buffer nodes;          /* each straight after its descendants */
    uint32_t root;             /* a choice, and the last node */
    const char *look_ahead_at; /* the first one, or NULL */
} spl_regex_tree;

/* Reads all that is left at the cursor. The caller frees `tree->nodes`, also after a failure. */
bool spl_regex_parse(spl_cursor cursor, spl_regex_mode mode, spl_regex_tree *tree);

/* NULL for number 0. */
static inline const spl_regex_node *spl_regex_node_at(const spl_regex_tree *tree, uint32_t number)
{
    const spl_regex_node *nodes = tree->nodes.data;
    return number ? &nodes[number - 1] : NULL;
}

/* The term for one character out of sorted, separate ranges, as the mode encodes it. */
spl_term spl_regex_encode(spl_terms *terms, spl_regex_mode mode, const spl_range *ranges,
                          size_t count);

#endif
