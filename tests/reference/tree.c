#include "reference/tree.h"

#include "support/test.h"

enum { FIRST_SURROGATE = 0xD800, LAST_SURROGATE = 0xDFFF };

/* ---- Building ------------------------------------------------------------------------------- */

struct tree *new_tree(void)
{
    struct tree *tree = new_array(1, sizeof *tree);
    tree_add(tree, (struct node){.kind = NODE_RULE});
    return tree;
}

struct node *tree_root(struct tree *tree)
{
    return &tree->nodes[0];
}

struct node *tree_add(struct tree *tree, struct node node)
{
    assert_true(tree->count < MAX_NODES);
    tree->nodes[tree->count] = node;
    return &tree->nodes[tree->count++];
}

static const struct node *add_single(struct tree *tree, enum node_kind kind, uint32_t value)
{
    return tree_add(tree, (struct node){kind, .ranges = {{value, value}}, .range_count = 1});
}

const struct node *tree_char(struct tree *tree, uint32_t code_point)
{
    return add_single(tree, NODE_CHARS, code_point);
}

const struct node *tree_token(struct tree *tree, sampler_token token)
{
    return add_single(tree, NODE_TOKENS, (uint32_t)token);
}

const struct node *tree_text(struct tree *tree, const char *ascii)
{
    if (ascii[0] == '\0')
        return tree_add(tree, (struct node){.kind = NODE_EMPTY});
    const struct node *first = tree_char(tree, (uint32_t)ascii[0]);
    return ascii[1] == '\0' ? first : tree_then(tree, first, tree_text(tree, ascii + 1));
}

const struct node *tree_then(struct tree *tree, const struct node *first, const struct node *second)
{
    return tree_add(tree, (struct node){NODE_SEQUENCE, .first = first, .second = second});
}

const struct node *tree_either(struct tree *tree, const struct node *first,
                               const struct node *second)
{
    return tree_add(tree, (struct node){NODE_CHOICE, .first = first, .second = second});
}

const struct node *tree_repeat(struct tree *tree, const struct node *body, uint32_t min,
                               uint32_t max)
{
    return tree_add(tree, (struct node){NODE_REPEAT, .first = body, .min = min, .max = max});
}

const struct node *tree_star(struct tree *tree, const struct node *body)
{
    return tree_repeat(tree, body, 0, UNBOUNDED);
}

const struct node *tree_enclosed(struct tree *tree, const char *left, const struct node *middle,
                                 const char *right)
{
    return tree_then(tree, tree_text(tree, left), tree_then(tree, middle, tree_text(tree, right)));
}

/* ---- Terminals ------------------------------------------------------------------------------ */

static bool lists(const struct node *node, uint32_t value)
{
    for (size_t i = 0; i < node->range_count; i++)
        if (node->ranges[i].first <= value && value <= node->ranges[i].last)
            return true;
    return false;
}

bool node_has(const struct node *node, uint32_t value)
{
    return lists(node, value) != node->negated;
}

static bool is_witness(const struct node *node, struct range range, uint32_t code_point)
{
    bool in_range = range.first <= code_point && code_point <= range.last;
    bool surrogate = FIRST_SURROGATE <= code_point && code_point <= LAST_SURROGATE;
    return in_range && !surrogate && node_has(node, code_point);
}

/* The lowest such character lies at an edge: of the range, of the surrogates or of the node. */
bool node_has_char_in(const struct node *node, struct range range)
{
    if (is_witness(node, range, range.first))
        return true;
    if (range.first == range.last)
        return false;
    for (size_t i = 0; i < node->range_count; i++) {
        struct range listed = node->ranges[i];
        if (is_witness(node, range, listed.first) || is_witness(node, range, listed.last + 1))
            return true;
    }
    return is_witness(node, range, LAST_SURROGATE + 1);
}

bool tree_names(const struct tree *tree, size_t token)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->nodes[i].kind == NODE_TOKENS && lists(&tree->nodes[i], (uint32_t)token))
            return true;
    return false;
}

size_t encode_utf8(uint32_t code_point, char *bytes)
{
    static const uint32_t lead_marks[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t tail = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    for (size_t i = tail; i > 0; i--) {
        bytes[i] = (char)(0x80 | (code_point & 0x3F));
        code_point >>= 6;
    }
    bytes[0] = (char)(lead_marks[tail] | code_point);
    return tail + 1;
}

/* ---- What nodes derive ---------------------------------------------------------------------- */

static bool has_token(const struct node *node, const sampler_piece *pieces, size_t count)
{
    for (uint32_t token = 0; token < count; token++)
        if (node_has(node, token) && !(pieces[token].flags & SAMPLER_PIECE_END))
            return true;
    return false;
}

static void analyse_node(struct node *node, const sampler_piece *pieces, size_t count)
{
    switch (node->kind) {
    case NODE_EMPTY:
        node->nullable = node->productive = true;
        break;
    case NODE_CHARS:
        node->productive = node_has_char_in(node, (struct range){0, MAX_CODE_POINT});
        break;
    case NODE_TOKENS:
        node->productive = has_token(node, pieces, count);
        break;
    case NODE_SEQUENCE:
        node->nullable = node->first->nullable && node->second->nullable;
        node->productive = node->first->productive && node->second->productive;
        break;
    case NODE_CHOICE:
        node->nullable = node->first->nullable || node->second->nullable;
        node->productive = node->first->productive || node->second->productive;
        break;
    case NODE_REPEAT:
        node->nullable = node->min == 0 || node->first->nullable;
        node->productive = node->min == 0 || node->first->productive;
        break;
    case NODE_RULE:
        node->nullable = node->first->nullable;
        node->productive = node->first->productive;
        break;
    }
}

void tree_analyse(struct tree *tree, const sampler_piece *pieces, size_t count)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < tree->count; i++) {
            struct node *node = &tree->nodes[i];
            struct node before = *node;
            analyse_node(node, pieces, count);
            if (node->nullable != before.nullable || node->productive != before.productive)
                changed = true;
        }
    }
}
