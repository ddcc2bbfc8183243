/*
 * Splits a trigger's regex where the grammar starts to read: at the first group that captures any
 * text. Each node yields the ways to split it, and `uncaptured`: its texts in which no group does.
 * The recursion follows the tree, whose depth the parser has limited.
 */
#include "syntax/regex_tree.h"

typedef struct trigger_split {
    spl_anchored before;
    spl_anchored replayed;
} trigger_split;

typedef struct trigger_splitter {
    spl_cursor cursor;
    spl_terms *terms;
    spl_regex_tree tree;
    spl_buffer splits; /* trigger_split, from the rightmost group to the leftmost */
} trigger_splitter;

static size_t count_trigger_splits(const trigger_splitter *splitter)
{
    return splitter->splits.size / sizeof(trigger_split);
}

static bool add_trigger_split(trigger_splitter *splitter, spl_anchored replayed)
{
    trigger_split split = {spl_anchored_term(SPL_EMPTY, SPL_ANYWHERE), replayed};
    return spl_cursor_append(&splitter->cursor, &splitter->splits, &split, sizeof split);
}

static void prepend_to_splits(trigger_splitter *splitter, size_t from, size_t to,
                              spl_anchored prefix)
{
    trigger_split *splits = splitter->splits.data;
    for (size_t i = from; i < to; i++)
        splits[i].before = spl_anchored_then(splitter->terms, prefix, splits[i].before);
}

static void append_to_splits(trigger_splitter *splitter, size_t from, size_t to,
                             spl_anchored suffix)
{
    trigger_split *splits = splitter->splits.data;
    for (size_t i = from; i < to; i++)
        splits[i].replayed = spl_anchored_then(splitter->terms, splits[i].replayed, suffix);
}

/* ---- Nodes ---------------------------------------------------------------------------------- */

static bool split_trigger_node(trigger_splitter *splitter, const spl_regex_node *node,
                               spl_anchored *uncaptured);

static bool split_trigger_capture(trigger_splitter *splitter, const spl_regex_node *capture,
                                  spl_anchored *uncaptured)
{
    spl_anchored captured = capture->texts;
    for (unsigned i = 0; i < SPL_ANCHORINGS; i++) {
        uncaptured->only[i] = spl_empty_part(splitter->terms, captured.only[i]);
        if (uncaptured->only[i] == SPL_EMPTY)
            captured.only[i] = spl_term_except(splitter->terms, captured.only[i], SPL_EMPTY);
    }
    return add_trigger_split(splitter, captured);
}

static bool split_trigger_sequence(trigger_splitter *splitter, const spl_regex_node *sequence,
                                   spl_anchored *uncaptured)
{
    size_t first = count_trigger_splits(splitter);
    spl_anchored rest = spl_anchored_term(SPL_EMPTY, SPL_ANYWHERE);
    *uncaptured = rest;

    const spl_regex_node *item = spl_regex_node_at(&splitter->tree, sequence->last_child);
    for (; item; item = spl_regex_node_at(&splitter->tree, item->previous)) {
        size_t own = count_trigger_splits(splitter);
        spl_anchored passed;
        if (!split_trigger_node(splitter, item, &passed))
            return false;
        size_t end = count_trigger_splits(splitter);
        if (!spl_cursor_work(&splitter->cursor, end - first))
            return false;

        prepend_to_splits(splitter, first, own, passed);
        append_to_splits(splitter, own, end, rest);
        rest = spl_anchored_then(splitter->terms, item->texts, rest);
        *uncaptured = spl_anchored_then(splitter->terms, passed, *uncaptured);
    }
    return true;
}

static bool split_trigger_choice(trigger_splitter *splitter, const spl_regex_node *choice,
                                 spl_anchored *uncaptured)
{
    *uncaptured = spl_anchored_term(SPL_NOTHING, SPL_ANYWHERE);
    const spl_regex_node *option = spl_regex_node_at(&splitter->tree, choice->last_child);
    for (; option; option = spl_regex_node_at(&splitter->tree, option->previous)) {
        spl_anchored passed;
        if (!split_trigger_sequence(splitter, option, &passed))
            return false;
        *uncaptured = spl_anchored_either(splitter->terms, *uncaptured, passed);
    }
    return true;
}

/* As in ECMAScript, a repeated group captures in the last round. */
static bool split_trigger_repeat(trigger_splitter *splitter, const spl_regex_node *repeat,
                                 spl_anchored *uncaptured)
{
    spl_terms *terms = splitter->terms;
    spl_bounds bounds = repeat->bounds;
    const spl_regex_node *body = spl_regex_node_at(&splitter->tree, repeat->last_child);
    size_t first = count_trigger_splits(splitter);
    spl_anchored last_round;
    if (bounds.max > 0 && !split_trigger_node(splitter, body, &last_round))
        return false;
    if (bounds.max == 0 || count_trigger_splits(splitter) == first) {
        *uncaptured = repeat->texts;
        return true;
    }

    uint32_t min = bounds.min > 0 ? bounds.min - 1 : 0;
    uint32_t max = bounds.max == SPL_UNBOUNDED ? SPL_UNBOUNDED : bounds.max - 1;
    spl_anchored earlier_rounds = spl_anchored_repeat(terms, body->texts, min, max);
    prepend_to_splits(splitter, first, count_trigger_splits(splitter), earlier_rounds);

    spl_anchored no_round = spl_anchored_term(bounds.min ? SPL_NOTHING : SPL_EMPTY, SPL_ANYWHERE);
    *uncaptured = spl_anchored_then(terms, earlier_rounds, last_round);
    *uncaptured = spl_anchored_either(terms, *uncaptured, no_round);
    return true;
}

static bool split_trigger_node(trigger_splitter *splitter, const spl_regex_node *node,
                               spl_anchored *uncaptured)
{
    switch (node->kind) {
    case SPL_REGEX_CAPTURE:
        return split_trigger_capture(splitter, node, uncaptured);
    case SPL_REGEX_CHOICE:
        return split_trigger_choice(splitter, node, uncaptured);
    case SPL_REGEX_REPEAT:
        return split_trigger_repeat(splitter, node, uncaptured);
    default:
        *uncaptured = node->texts;
        return true;
    }
}

/* ---- Patterns ------------------------------------------------------------------------------- */

/* A trigger fires as soon as it matches, so a '$' holds at the end of every match. */
static bool add_trigger_patterns(const trigger_splitter *splitter, const trigger_split *split,
                                 spl_buffer *patterns)
{
    spl_terms *terms = splitter->terms;
    const spl_term *before = split->before.only;
    const spl_term *replayed = split->replayed.only;
    spl_term anywhere = spl_term_either(terms, replayed[SPL_ANYWHERE], replayed[SPL_AT_END]);
    spl_term at_start = spl_term_either(terms, replayed[SPL_AT_START], replayed[SPL_AT_BOTH]);
    spl_term any_before = spl_term_either(terms, before[SPL_ANYWHERE], before[SPL_AT_START]);

    const spl_trigger_pattern ways[] = {
        {.before = before[SPL_ANYWHERE], .replayed = anywhere, .anchored = false},
        {.before = before[SPL_AT_START], .replayed = anywhere, .anchored = true},
        {.before = spl_empty_part(terms, any_before), .replayed = at_start, .anchored = true},
    };
    for (size_t i = 0; i < SPL_COUNT_OF(ways); i++) {
        if (ways[i].before == SPL_NOTHING || ways[i].replayed == SPL_NOTHING)
            continue;
        if (!spl_cursor_append(&splitter->cursor, patterns, &ways[i], sizeof ways[i]))
            return false;
    }
    return true;
}

static bool split_trigger_regex(trigger_splitter *splitter, spl_buffer *patterns)
{
    const spl_regex_tree *tree = &splitter->tree;
    if (tree->look_ahead_at) {
        return spl_cursor_fail(&splitter->cursor, tree->look_ahead_at, SAMPLER_ERROR_UNSUPPORTED,
                               "a look-ahead is not supported in a trigger");
    }
    spl_anchored uncaptured;
    if (!split_trigger_choice(splitter, spl_regex_node_at(tree, tree->root), &uncaptured))
        return false;
    if (!add_trigger_split(splitter, uncaptured))
        return false;

    const trigger_split *splits = splitter->splits.data;
    for (size_t i = count_trigger_splits(splitter); i-- > 0;) {
        if (!add_trigger_patterns(splitter, &splits[i], patterns))
            return false;
    }
    return true;
}

sampler_status spl_regex_compile_trigger(const spl_front_end *front, sampler_text text,
                                         spl_buffer *patterns)
{
    trigger_splitter splitter = {.cursor = spl_cursor_start(front, text), .terms = front->terms};
    spl_regex_mode as_utf8 = {.spell = NULL};
    bool split = spl_regex_parse(splitter.cursor, as_utf8, &splitter.tree) &&
                 split_trigger_regex(&splitter, patterns);

    spl_buffer_free(&splitter.tree.nodes, front->allocator);
    spl_buffer_free(&splitter.splits, front->allocator);
    return split ? spl_terms_status(front->terms, front->error) : front->error->status;
}
