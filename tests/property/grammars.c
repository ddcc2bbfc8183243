#include "property/grammars.h"

#include "support/test.h"

enum { MAX_RULES = 8 };

/*
 * No call here has two arguments that draw random numbers: C leaves their order open, and a seed
 * must give the same grammar under every compiler.
 */
struct maker {
    struct random *random;
    struct tree *tree;
    struct grammar_plan plan;
    struct node *rules[MAX_RULES];
    size_t rule_count;
};

static uint32_t below(struct maker *maker, size_t bound)
{
    return (uint32_t)random_below(maker->random, bound);
}

static bool one_in(struct maker *maker, size_t odds)
{
    return random_one_in(maker->random, odds);
}

static const struct node *empty(struct maker *maker)
{
    return tree_text(maker->tree, "");
}

static const struct node *between(struct maker *maker, const struct node *left,
                                  const struct node *middle, const struct node *right)
{
    return tree_then(maker->tree, left, tree_then(maker->tree, middle, right));
}

static struct node *new_rule(struct maker *maker)
{
    return tree_add(maker->tree, (struct node){.kind = NODE_RULE});
}

static const struct node *counted(struct maker *maker, const struct node *body, size_t scale)
{
    uint32_t min = one_in(maker, 2) ? below(maker, 2) : below(maker, scale);
    uint32_t max = min + (one_in(maker, 4) ? 0 : below(maker, scale));
    return tree_repeat(maker->tree, body, min, one_in(maker, 5) ? UNBOUNDED : max);
}

/* ---- Any shape ------------------------------------------------------------------------------ */

static struct range ordered(uint32_t one, uint32_t other)
{
    return one < other ? (struct range){one, other} : (struct range){other, one};
}

static const struct node *small_class(struct maker *maker)
{
    struct node node = {NODE_CHARS, .negated = one_in(maker, 3)};
    node.range_count = node.negated ? below(maker, 3) : 1 + below(maker, 3);
    for (size_t i = 0; i < node.range_count; i++) {
        uint32_t one = random_char(maker->random);
        node.ranges[i] = ordered(one, one_in(maker, 2) ? one : random_char(maker->random));
    }
    return tree_add(maker->tree, node);
}

static const struct node *token_terminal(struct maker *maker)
{
    struct node node = {NODE_TOKENS, .negated = maker->plan.negated_tokens && one_in(maker, 3)};
    node.range_count = 1 + below(maker, 2);
    for (size_t i = 0; i < node.range_count; i++) {
        uint32_t last = below(maker, maker->plan.tokens->count);
        while (maker->plan.tokens->pieces[last].flags & SAMPLER_PIECE_END)
            last--; /* to name nothing but end tokens is an error */
        uint32_t first = last > 3 && one_in(maker, 3) ? last - below(maker, 4) : last;
        node.ranges[i] = (struct range){first, last};
    }
    return tree_add(maker->tree, node);
}

static const struct node *leaf(struct maker *maker)
{
    if (maker->rule_count > 0 && one_in(maker, 3))
        return maker->rules[below(maker, maker->rule_count)];
    if (maker->plan.tokens && one_in(maker, 4))
        return token_terminal(maker);
    if (one_in(maker, 8))
        return empty(maker);
    if (one_in(maker, 3))
        return small_class(maker);
    return tree_char(maker->tree, random_char(maker->random));
}

static const struct node *expression(struct maker *maker, size_t depth)
{
    if (depth == 0 || one_in(maker, 6))
        return leaf(maker);
    const struct node *first = expression(maker, depth - 1);
    switch (below(maker, 10)) {
    case 0:
        return tree_repeat(maker->tree, first, below(maker, 2), UNBOUNDED);
    case 1:
        return tree_repeat(maker->tree, first, 0, 1);
    case 2:
        return counted(maker, first, one_in(maker, 4) ? 12 : 4);
    case 3:
    case 4:
    case 5:
        return tree_either(maker->tree, first, expression(maker, depth - 1));
    default:
        return tree_then(maker->tree, first, expression(maker, depth - 1));
    }
}

/* Half the rules are made to recur, in themselves or through another rule. */
static const struct node *rule_body(struct maker *maker, const struct node *rule)
{
    struct tree *tree = maker->tree;
    const struct node *base = expression(maker, 1 + below(maker, 3));
    if (one_in(maker, 2))
        return base;
    const struct node *call =
        one_in(maker, 3) ? maker->rules[below(maker, maker->rule_count)] : rule;
    const struct node *part = expression(maker, 1);
    switch (below(maker, 5)) {
    case 0:
        return tree_either(tree, tree_then(tree, call, part), base);
    case 1:
        return tree_either(tree, tree_then(tree, part, call), base);
    case 2:
        return tree_either(tree, between(maker, part, call, leaf(maker)), base);
    case 3:
        return tree_either(tree, between(maker, call, part, call), base);
    default: { /* left recursion behind a rule that may be empty */
        struct node *veil = new_rule(maker);
        veil->first = tree_repeat(tree, leaf(maker), 0, 1);
        return tree_either(tree, between(maker, veil, call, part), base);
    }
    }
}

const struct node *random_expression(struct random *random, struct tree *tree,
                                     struct grammar_plan plan)
{
    struct maker maker = {random, tree, .plan = plan};
    if (plan.most_rules == 0)
        return expression(&maker, 4);

    assert_true(plan.most_rules < MAX_RULES);
    size_t own_rules = 1 + random_below(random, plan.most_rules);
    while (maker.rule_count < own_rules)
        maker.rules[maker.rule_count++] = new_rule(&maker);
    if (one_in(&maker, 4))
        maker.rules[maker.rule_count++] = tree_root(tree);
    for (size_t i = 0; i < own_rules; i++)
        maker.rules[i]->first = rule_body(&maker, maker.rules[i]);
    return one_in(&maker, 2) ? maker.rules[0] : expression(&maker, 2);
}

/* ---- Counters ------------------------------------------------------------------------------- */

static const struct node *counter_body(struct maker *maker)
{
    static const char *const words[] = {"a", "a", "b", "aa", "ab", "aab", ""};
    static const struct node letters = {NODE_CHARS, .ranges = {{'a', 'c'}}, .range_count = 1};
    if (one_in(maker, 3))
        return one_in(maker, 2) ? small_class(maker) : tree_add(maker->tree, letters);
    const struct node *word = tree_text(maker->tree, RANDOM_ITEM(maker->random, words));
    return one_in(maker, 2) ? word : tree_either(maker->tree, word, counter_body(maker));
}

static const struct node *counters(struct maker *maker, const struct node *shared, size_t depth)
{
    if (depth == 0)
        return counted(maker, one_in(maker, 4) ? counter_body(maker) : shared,
                       8U << below(maker, 3));
    const struct node *first = counters(maker, shared, below(maker, depth));
    switch (below(maker, 6)) {
    case 0:
        return counted(maker, first, 4);
    case 1:
        return tree_then(maker->tree, first, counter_body(maker));
    case 2:
        return tree_then(maker->tree, counter_body(maker), first);
    case 3:
        return tree_then(maker->tree, first, counters(maker, shared, depth - 1));
    default:
        return tree_either(maker->tree, first, counters(maker, shared, depth - 1));
    }
}

const struct node *random_counters(struct random *random, struct tree *tree)
{
    struct maker maker = {random, .tree = tree};
    const struct node *shared = counter_body(&maker);
    const struct node *body = counters(&maker, shared, 1 + below(&maker, 3));
    return one_in(&maker, 2) ? body : tree_then(tree, body, tree_char(tree, ' '));
}

/* ---- Loops over wide classes ---------------------------------------------------------------- */

#define RANGES(...)                                                                                \
    .ranges = {__VA_ARGS__}, .range_count = COUNT_OF(((const struct range[]){__VA_ARGS__}))

#define WIDE_SPACES                                                                                \
    {0x1680, 0x1680}, {0x2000, 0x200A}, {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F},      \
        {0x3000, 0x3000},                                                                          \
    {                                                                                              \
        0xFEFF, 0xFEFF                                                                             \
    }

static const struct node wide_classes[] = {
    {NODE_CHARS, RANGES({'a', 'z'})},
    {NODE_CHARS, RANGES({'a', 'z'}, {' ', ' '})},
    {NODE_CHARS, RANGES({'a', 's'}, {' ', ' '})},
    {NODE_CHARS, RANGES({'a', 'z'}, {'A', 'Z'}, {'0', '9'}, {'_', '_'})},
    {NODE_CHARS, RANGES({'a', 'z'}, {' ', ' '}, {0xC0, 0x4FF})},
    {NODE_CHARS, RANGES({'a', 'z'}, {0x80, MAX_CODE_POINT})},
    {NODE_CHARS, RANGES({'0', '9'})},
    {NODE_CHARS, RANGES({'0', '9'}, {'a', 'f'})},
    {NODE_CHARS, RANGES({' ', '~'})},
    {NODE_CHARS, RANGES({' ', ' '}, {'\t', '\n'})},
    {NODE_CHARS, RANGES({'\t', '\r'}, {' ', ' '}, {0xA0, 0xA0}, WIDE_SPACES)},
    {NODE_CHARS, RANGES({'\t', '\r'}, {' ', ' '}, {0xA0, 0xA0}, WIDE_SPACES), .negated = true},
    {NODE_CHARS, RANGES({0x80, 0xA0}, WIDE_SPACES), .negated = true},
    {NODE_CHARS, .negated = true},
    {NODE_CHARS, RANGES({'"', '"'}), .negated = true},
    {NODE_CHARS, RANGES({'"', '"'}, {'\\', '\\'}, {0, 0x1F}), .negated = true},
    {NODE_CHARS, RANGES({'\n', '\n'}), .negated = true},
    {NODE_CHARS, RANGES({'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}), .negated = true},
    {NODE_CHARS, RANGES({'(', ')'}), .negated = true},
    {NODE_CHARS, RANGES({'e', 'e'}), .negated = true},
    {NODE_CHARS, RANGES({0xA0, 0xA0}), .negated = true},
    {NODE_CHARS, RANGES({0xE9, 0xE9}), .negated = true},
    {NODE_CHARS, RANGES({0x10000, MAX_CODE_POINT}), .negated = true},
};

static const struct node *wide_class(struct maker *maker)
{
    return tree_add(maker->tree, RANDOM_ITEM(maker->random, wide_classes));
}

static const struct node *literal(struct maker *maker)
{
    static const char *const marks[] = {" ", " ", " t", "t", "\"", ",", ".", "\n", "(", ")", ", "};
    if (one_in(maker, 3))
        return tree_text(maker->tree, random_keyword(maker->random));
    return tree_text(maker->tree, RANDOM_ITEM(maker->random, marks));
}

/* What goes round: a class, sometimes with an escape, a word or a second class beside it. */
static const struct node *loop_body(struct maker *maker)
{
    struct tree *tree = maker->tree;
    const struct node *chars = wide_class(maker);
    switch (below(maker, 12)) {
    case 0:
        return tree_either(tree, chars, tree_then(tree, tree_char(tree, '\\'), chars));
    case 1:
        return tree_either(tree, chars, literal(maker));
    case 2:
        return tree_either(tree, chars, wide_class(maker));
    case 3:
        return tree_then(tree, chars, wide_class(maker));
    default:
        return chars;
    }
}

static const struct node *loop(struct maker *maker)
{
    struct tree *tree = maker->tree;
    const struct node *body = loop_body(maker);
    if (one_in(maker, 2))
        return counted(maker, body, 4U << below(maker, 5));
    if (!one_in(maker, 4))
        return tree_repeat(tree, body, below(maker, 2), UNBOUNDED);
    struct node *rule = new_rule(maker);
    bool left = one_in(maker, 2);
    const struct node *again = left ? tree_then(tree, rule, body) : tree_then(tree, body, rule);
    rule->first = tree_either(tree, again, one_in(maker, 2) ? body : empty(maker));
    return rule;
}

static const struct node *bracketed(struct maker *maker, const struct node *content)
{
    struct tree *tree = maker->tree;
    struct node *rule = new_rule(maker);
    const struct node *inside = tree_repeat(tree, tree_either(tree, content, rule), 0, UNBOUNDED);
    rule->first = between(maker, tree_char(tree, '('), inside, tree_char(tree, ')'));
    return rule;
}

static const struct node *phrase(struct maker *maker, size_t depth)
{
    struct tree *tree = maker->tree;
    if (depth == 0)
        return loop(maker);
    const struct node *first = phrase(maker, below(maker, depth));
    const struct node *mark = literal(maker);
    switch (below(maker, 9)) {
    case 0:
        return tree_then(tree, first, mark);
    case 1:
        return tree_then(tree, mark, first);
    case 2:
        return between(maker, mark, first, mark);
    case 3:
        return between(maker, first, mark, phrase(maker, depth - 1));
    case 4:
        return tree_either(tree, first, tree_then(tree, mark, phrase(maker, depth - 1)));
    case 5:
        return tree_either(tree, first, phrase(maker, depth - 1));
    case 6:
        return counted(maker, tree_then(tree, mark, first), 5);
    case 7:
        return tree_then(tree, wide_class(maker), first);
    default:
        return bracketed(maker, one_in(maker, 2) ? first : wide_class(maker));
    }
}

const struct node *random_loops(struct random *random, struct tree *tree)
{
    struct maker maker = {random, .tree = tree};
    return phrase(&maker, 1 + below(&maker, 3));
}

const struct node *random_loop_after_any_char(struct random *random, struct tree *tree)
{
    struct maker maker = {random, .tree = tree};
    const struct node *any = tree_add(tree, (struct node){NODE_CHARS, .negated = true});
    return tree_then(tree, any, tree_repeat(tree, wide_class(&maker), 0, UNBOUNDED));
}
