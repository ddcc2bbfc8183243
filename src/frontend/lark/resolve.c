/*
 * From trees to terms. A search from the start rule puts the definitions in order, each after those
 * that it uses, and finds the cycles. Within a definition, children come before their parents. So
 * nothing here recurses, however long a chain of names is.
 *
 * A terminal is worked out when the search leaves it. The properties of rules are a least fixed
 * point, since rules may be recursive.
 */
#include "frontend/lark/nodes.h"

static spl_lark_definition *definition_at(const spl_buffer *list, size_t index)
{
    return ((spl_lark_definition **)list->data)[index];
}

static size_t count_definitions(const spl_buffer *list)
{
    return SPL_BUFFER_COUNT(list, spl_lark_definition *);
}

static bool list_definition(spl_lark_grammar *lark, spl_buffer *list,
                            spl_lark_definition *definition)
{
    return spl_cursor_append(&lark->cursor, list, &definition, sizeof(spl_lark_definition *));
}

/* ---- Terms ---------------------------------------------------------------------------------- */

typedef enum lark_view { VIEW_BYTES, VIEW_SPELT, VIEW_IN_RULE } lark_view;

static spl_term *view_of(spl_lark_node *node, lark_view view)
{
    if (view == VIEW_IN_RULE)
        return &node->term;
    return view == VIEW_BYTES ? &node->bytes : &node->spelt;
}

/* Gives a sequence, a repeat or a choice one of its terms, from that of each child. */
static bool join_children(spl_lark_grammar *lark, spl_lark_node *node, lark_view view)
{
    spl_terms *terms = lark->terms;
    spl_term first = *view_of(node->left, view);
    spl_term *joined = view_of(node, view);
    if (node->kind == SPL_LARK_THEN) {
        *joined = spl_term_then(terms, first, *view_of(node->right, view));
    } else if (node->kind == SPL_LARK_REPEAT) {
        *joined = spl_term_repeat(terms, first, node->bounds.min, node->bounds.max);
    } else {
        spl_buffer *options = &lark->scratch;
        options->size = 0;
        for (spl_lark_node *option = node->left; option; option = option->next_option) {
            if (!spl_cursor_append(&lark->cursor, options, view_of(option, view), sizeof first))
                return false;
        }
        *joined = spl_term_choice(terms, options->data, SPL_BUFFER_COUNT(options, spl_term));
    }
    return spl_cursor_work(&lark->cursor, 1);
}

/* ---- Terminals ------------------------------------------------------------------------------ */

/* A & ~B is one difference, which is quicker to read than an intersection with one inside. */
static spl_term intersect_nodes(spl_terms *terms, const spl_lark_node *one,
                                const spl_lark_node *other)
{
    if (other->kind == SPL_LARK_NOT)
        return spl_term_except(terms, one->bytes, other->left->bytes);
    if (one->kind == SPL_LARK_NOT)
        return spl_term_except(terms, other->bytes, one->left->bytes);
    return spl_term_both(terms, one->bytes, other->bytes);
}

static bool work_out_part_of_terminal(spl_lark_grammar *lark, spl_lark_node *node)
{
    spl_terms *terms = lark->terms;
    switch (node->kind) {
    case SPL_LARK_TEXT:
        break;
    case SPL_LARK_TOKEN:
    case SPL_LARK_NESTED:
        return spl_cursor_fail(&lark->cursor, node->at, SAMPLER_ERROR_SYNTAX,
                               "%s cannot be part of a terminal or of a lazy rule",
                               node->kind == SPL_LARK_TOKEN ? "a token" : "a schema or a grammar");
    case SPL_LARK_NAME:
        node->bytes = node->named->body->bytes;
        node->spelt = node->named->body->spelt;
        break;
    case SPL_LARK_THEN:
    case SPL_LARK_CHOICE:
    case SPL_LARK_REPEAT:
        return join_children(lark, node, VIEW_BYTES) && join_children(lark, node, VIEW_SPELT);
    case SPL_LARK_BOTH:
        node->bytes = node->spelt = intersect_nodes(terms, node->left, node->right);
        spl_check_patterns(terms, node->bytes, spl_any_char(terms));
        break;
    case SPL_LARK_NOT:
        node->bytes = node->spelt = spl_term_except(terms, spl_any_chars(terms), node->left->bytes);
        break;
    }
    return spl_cursor_work(&lark->cursor, 1);
}

static bool work_out_terminal(spl_lark_grammar *lark, const spl_lark_definition *terminal)
{
    for (uint32_t i = terminal->first_node; i <= terminal->body->number; i++) {
        if (!work_out_part_of_terminal(lark, spl_lark_node_at(lark, i)))
            return false;
    }
    return true;
}

/* ---- The search ----------------------------------------------------------------------------- */

static bool check_use(const spl_lark_grammar *lark, const spl_lark_definition *user,
                      const spl_lark_node *node)
{
    if (!user->is_lexeme && (node->kind == SPL_LARK_BOTH || node->kind == SPL_LARK_NOT))
        return spl_cursor_fail(&lark->cursor, node->at, SAMPLER_ERROR_SYNTAX,
                               "'%c' is only for terminals, whose names are in upper case",
                               *node->at);
    const spl_lark_definition *used = node->named;
    if (!used)
        return true;
    if (!used->defined_at)
        return spl_lark_blame(lark, node->at, used->name, "is not defined");
    if (user->is_lexeme && (!used->is_lexeme || used->is_lazy))
        return spl_lark_blame(lark, node->at, used->name,
                              "cannot be part of a terminal or of a lazy rule");
    if (used->is_lexeme && used->visit == SPL_LARK_OPEN)
        return spl_lark_blame(lark, node->at, used->name, "is recursive, which only a rule can be");
    return true;
}

static bool open_definition(spl_lark_grammar *lark, spl_buffer *open,
                            spl_lark_definition *definition)
{
    definition->is_recursive |= definition->visit == SPL_LARK_OPEN;
    if (definition->visit != SPL_LARK_UNSEEN)
        return true;
    definition->visit = SPL_LARK_OPEN;
    definition->next_node = definition->first_node;
    definition->rule = definition->is_lexeme ? SPL_NOTHING : spl_term_rule(lark->terms);
    return list_definition(lark, open, definition);
}

/* Works out the terminals that `root` uses, and appends its rules to `rules`. */
static bool search_definitions(spl_lark_grammar *lark, spl_lark_definition *root, spl_buffer *rules)
{
    spl_buffer open = {0};
    bool is_sound = open_definition(lark, &open, root);
    while (is_sound && open.size > 0) {
        spl_lark_definition *top = definition_at(&open, count_definitions(&open) - 1);
        if (top->next_node <= top->body->number) {
            spl_lark_node *node = spl_lark_node_at(lark, top->next_node++);
            is_sound = check_use(lark, top, node) &&
                       (!node->named || open_definition(lark, &open, node->named));
        } else {
            top->visit = SPL_LARK_DONE;
            open.size -= sizeof(spl_lark_definition *);
            is_sound =
                top->is_lexeme ? work_out_terminal(lark, top) : list_definition(lark, rules, top);
        }
    }
    spl_buffer_free(&open, lark->cursor.front->allocator);
    return is_sound;
}

static bool work_out_gap(spl_lark_grammar *lark, spl_buffer *rules)
{
    spl_term any = SPL_NOTHING;
    for (size_t i = 0; i < count_definitions(&lark->ignored); i++) {
        spl_lark_definition *ignored = definition_at(&lark->ignored, i);
        if (!search_definitions(lark, ignored, rules))
            return false;
        any = spl_term_either(lark->terms, any, ignored->body->bytes);
    }
    lark->gap = spl_term_repeat(lark->terms, any, 0, lark->ignores_once ? 1 : SPL_UNBOUNDED);
    return true;
}

/* ---- Rules ---------------------------------------------------------------------------------- */

static void inherit_properties(spl_lark_node *node, const spl_lark_node *part)
{
    node->is_nullable |= part->is_nullable;
    node->holds_lazy |= part->holds_lazy;
    node->may_start_lazy |= part->may_start_lazy;
}

static void find_properties(const spl_lark_grammar *lark, spl_lark_node *node)
{
    const spl_lark_node *left = node->left;
    if (spl_lark_names_rule(node)) {
        inherit_properties(node, node->named->body);
    } else if (node->kind == SPL_LARK_THEN) {
        node->is_nullable = left->is_nullable && node->right->is_nullable;
        node->holds_lazy = left->holds_lazy || node->right->holds_lazy;
        node->may_start_lazy =
            left->may_start_lazy || (left->is_nullable && node->right->may_start_lazy);
    } else if (node->kind == SPL_LARK_REPEAT) {
        inherit_properties(node, left);
        node->is_nullable |= node->bounds.min == 0;
    } else if (node->kind == SPL_LARK_CHOICE) {
        for (; left; left = left->next_option)
            inherit_properties(node, left);
    } else {
        node->bytes = node->named ? node->named->body->bytes : node->bytes;
        node->spelt = node->named ? node->named->body->spelt : node->spelt;
        node->is_nullable = spl_term_is_nullable(lark->terms, node->bytes);
        node->holds_lazy = node->may_start_lazy = spl_lark_names_lazy(node);
    }
}

/* A lexeme that is left out has no gap before it, and another grammar sees to its own gaps. */
static spl_term leaf_in_rule(const spl_lark_grammar *lark, const spl_lark_node *leaf)
{
    spl_terms *terms = lark->terms;
    if (spl_lark_names_rule(leaf))
        return leaf->named->rule;
    if (leaf->kind == SPL_LARK_NESTED || lark->gap == SPL_EMPTY)
        return leaf->spelt;
    if (!leaf->is_nullable)
        return spl_term_then(terms, lark->gap, leaf->spelt);
    spl_term filled = spl_term_except(terms, leaf->bytes, SPL_EMPTY);
    return spl_term_repeat(terms, spl_term_then(terms, lark->gap, filled), 0, 1);
}

bool spl_lark_describe(spl_lark_grammar *lark, spl_lark_node *node)
{
    find_properties(lark, node);
    if (node->holds_lazy)
        return true;
    if (node->left)
        return join_children(lark, node, VIEW_IN_RULE);
    node->term = leaf_in_rule(lark, node);
    return spl_cursor_work(&lark->cursor, 1);
}

/* The properties only ever turn on, so this count tells whether a round has changed any. */
static size_t find_properties_of_rule(const spl_lark_grammar *lark, const spl_lark_definition *rule)
{
    for (uint32_t i = rule->first_node; i <= rule->body->number; i++)
        find_properties(lark, spl_lark_node_at(lark, i));
    return (size_t)rule->body->is_nullable + rule->body->holds_lazy + rule->body->may_start_lazy;
}

/* Hands `is_followed` down a rule's tree and on to what it names, and counts the nodes with it. */
static size_t find_followed_in_rule(const spl_lark_grammar *lark, const spl_lark_definition *rule)
{
    size_t count = 0;
    for (uint32_t i = rule->body->number + 1; i-- > rule->first_node;) {
        const spl_lark_node *node = spl_lark_node_at(lark, i);
        count += node->is_followed;
        if (spl_lark_names_rule(node))
            node->named->body->is_followed |= node->is_followed;
        if (node->right)
            node->right->is_followed |= node->is_followed;
        bool has_more = node->bounds.min > 1 || (node->right && !node->right->is_nullable);
        for (spl_lark_node *part = node->left; part; part = part->next_option)
            part->is_followed |= node->is_followed || has_more;
    }
    return count;
}

typedef size_t lark_pass(const spl_lark_grammar *lark, const spl_lark_definition *rule);

/* Runs a pass over the rules, or over them from the last, until what it counts stays the same. */
static bool run_to_fixed_point(const spl_lark_grammar *lark, const spl_buffer *rules,
                               lark_pass *pass, bool from_last)
{
    size_t count = count_definitions(rules);
    size_t found = 0;
    size_t before;
    do {
        before = found;
        found = 0;
        for (size_t i = 0; i < count; i++)
            found += pass(lark, definition_at(rules, from_last ? count - 1 - i : i));
        if (!spl_cursor_work(&lark->cursor, spl_lark_node_count(lark) / 4))
            return false;
    } while (found != before);
    return true;
}

static bool define_rule(spl_lark_grammar *lark, const spl_lark_definition *rule)
{
    for (uint32_t i = rule->first_node; i <= rule->body->number; i++) {
        spl_lark_node *node = spl_lark_node_at(lark, i);
        if (node->is_end_token && node->is_followed)
            return spl_cursor_fail(&lark->cursor, node->at, SAMPLER_ERROR_UNSUPPORTED,
                                   "this is an end token, but more must follow it");
        if (!spl_lark_describe(lark, node))
            return false;
    }
    spl_term_define(lark->terms, rule->rule, rule->body->term);
    return true;
}

bool spl_lark_resolve(spl_lark_grammar *lark, spl_lark_definition *start)
{
    spl_buffer rules = {0};
    bool is_sound = work_out_gap(lark, &rules) && search_definitions(lark, start, &rules) &&
                    run_to_fixed_point(lark, &rules, find_properties_of_rule, false) &&
                    run_to_fixed_point(lark, &rules, find_followed_in_rule, true);
    for (size_t i = 0; is_sound && i < count_definitions(&rules); i++)
        is_sound = define_rule(lark, definition_at(&rules, i));
    spl_buffer_free(&rules, lark->cursor.front->allocator);
    return is_sound;
}
