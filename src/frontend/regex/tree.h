/*
 * A parsed regex. Every node comes with the texts that it matches, which the parser works out as it
 * goes, so a plain regex needs only the root. The tree is kept for the jobs that need the
 * structure: looking around (regex.c and automaton.c) and splitting a trigger (trigger.c). That of
 * a(b|c)* is
 *
 *     choice(sequence(a, repeat(capture(choice(sequence(b), sequence(c))))))
 */
#ifndef SPL_FRONTEND_REGEX_TREE_H
#define SPL_FRONTEND_REGEX_TREE_H

#include "frontend/cursor.h"
#include "frontend/regex/anchored.h"

typedef enum spl_regex_kind {
    SPL_REGEX_CHARACTER, /* one out of a set */
    SPL_REGEX_LITERAL,   /* only in a trigger */
    SPL_REGEX_BOUNDARY,  /* an anchor or \b: asks whether the characters beside it are in a set */
    SPL_REGEX_SEQUENCE,
    SPL_REGEX_CHOICE, /* of sequences */
    SPL_REGEX_REPEAT,
    SPL_REGEX_CAPTURE,
    SPL_REGEX_AHEAD,
    SPL_REGEX_BEHIND
} spl_regex_kind;

/* Which neighbours of a boundary are in its set. Past either end of the text there is none. */
enum { SPL_NEITHER_IN = 1, SPL_LEFT_IN = 2, SPL_RIGHT_IN = 4, SPL_BOTH_IN = 8 };

/* Children are linked from the last to the first, the order in which sequences are best built. */
typedef struct spl_regex_node {
    uint8_t kind;       /* spl_regex_kind */
    uint8_t holds_if;   /* of a boundary: bits from above */
    bool is_negative;   /* of a look-ahead or look-behind */
    bool is_leading;    /* a look-ahead in a sequence of the root, with only assertions before it */
    bool looks_around;  /* it holds an assertion that is neither leading nor an end of the text */
    spl_anchored texts; /* if all assertions held, apart from the two ends of the text */
    union {
        spl_bounds bounds; /* of a repeat */
        struct {
            uint32_t first, count; /* in the tree's ranges */
        } set;                     /* of a character or a boundary */
    };
    uint32_t last_child; /* nodes count from 1, and 0 is none */
    uint32_t previous;
} spl_regex_node;

typedef struct spl_regex_tree {
    spl_buffer nodes;  /* each straight after its descendants */
    spl_buffer ranges; /* spl_range */
    uint32_t root;     /* a choice, and the last node that was parsed */
    bool has_leading_look_ahead;
    const char *assertion_at; /* the first one that is no end of the text, or NULL */
} spl_regex_tree;

/* Reads all that is left at the cursor. The tree must be freed, also after a failure. */
bool spl_regex_parse(spl_cursor cursor, spl_regex_mode mode, spl_regex_tree *tree);
void spl_regex_tree_free(spl_regex_tree *tree, const sampler_allocator *allocator);

/* NULL for number 0. */
static inline const spl_regex_node *spl_regex_node_at(const spl_regex_tree *tree, uint32_t number)
{
    const spl_regex_node *nodes = tree->nodes.data;
    return number ? &nodes[number - 1] : NULL;
}

/* The ranges of a character or a boundary, if it has any. */
static inline const spl_range *spl_regex_set_of(const spl_regex_tree *tree,
                                                const spl_regex_node *node)
{
    return node->set.count ? (const spl_range *)tree->ranges.data + node->set.first : NULL;
}

/* The term for one character out of sorted, separate ranges, as the mode encodes it. */
spl_term spl_regex_encode(spl_terms *terms, spl_regex_mode mode, const spl_range *ranges,
                          size_t count);

#endif
