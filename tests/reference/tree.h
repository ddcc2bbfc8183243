/* A grammar as a plain tree, which the reference reads directly and the library reads as text. */
#ifndef TESTS_REFERENCE_TREE_H
#define TESTS_REFERENCE_TREE_H

#include <sampler.h>

enum { MAX_NODES = 2048, MAX_RANGES = 12, MAX_CODE_POINT = 0x10FFFF };
#define UNBOUNDED UINT32_MAX

struct range {
    uint32_t first, last;
};

enum node_kind {
    NODE_EMPTY,
    NODE_CHARS,    /* one character in `ranges`, or outside them if `negated` */
    NODE_TOKENS,   /* one whole token, likewise */
    NODE_SEQUENCE, /* `first`, then `second` */
    NODE_CHOICE,   /* `first` or `second` */
    NODE_REPEAT,   /* `first`, from `min` to `max` times */
    NODE_RULE      /* `first`, which may lead back here */
};

struct node {
    enum node_kind kind;
    bool negated;

    /* tree_analyse sets these two. */
    bool nullable;   /* it derives the empty text */
    bool productive; /* it derives some text */

    const struct node *first, *second;
    uint32_t min, max;
    struct range ranges[MAX_RANGES];
    size_t range_count;
};

/* The first node is the rule "root". */
struct tree {
    struct node nodes[MAX_NODES];
    size_t count;
};

/* A tree with only a root, whose `first` the caller sets. Give it to free(). */
struct tree *new_tree(void);
struct node *tree_root(struct tree *tree);

struct node *tree_add(struct tree *tree, struct node node);
const struct node *tree_char(struct tree *tree, uint32_t code_point);
const struct node *tree_text(struct tree *tree, const char *ascii);
const struct node *tree_token(struct tree *tree, sampler_token token);
const struct node *tree_then(struct tree *tree, const struct node *first,
                             const struct node *second);
const struct node *tree_either(struct tree *tree, const struct node *first,
                               const struct node *second);
const struct node *tree_repeat(struct tree *tree, const struct node *body, uint32_t min,
                               uint32_t max);
const struct node *tree_star(struct tree *tree, const struct node *body);
const struct node *tree_enclosed(struct tree *tree, const char *left, const struct node *middle,
                                 const char *right);

/* Call it once the tree is whole. */
void tree_analyse(struct tree *tree, const sampler_piece *pieces, size_t count);

/* Whether a token terminal names the token, negated or not. */
bool tree_names(const struct tree *tree, size_t token);

bool node_has(const struct node *node, uint32_t value);

/* Whether the node has a character in this range. A surrogate is no character. */
bool node_has_char_in(const struct node *node, struct range range);

/* Writes the UTF-8 of a character, at most 4 bytes, and returns its length. */
size_t encode_utf8(uint32_t code_point, char *bytes);

#endif
