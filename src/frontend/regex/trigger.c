/*
 * Splits a trigger's regex where the grammar starts to read: at the first group that captures any
 * text. A split is the texts `before` that point and those `replayed` to the grammar from there to
 * the end of the match. Which group is first depends on the match, so a regex has several splits:
 *
 *     a(b)?(c)d    "a" before "bcd", and "a" before "cd"
 *
 * Each node gets a list of splits, and the texts in which none of its groups captures any. A group
 * is one split with nothing before it. A sequence puts its later items behind each split of an
 * item, and the uncaptured texts of its earlier items in front. What is uncaptured at the root is
 * replayed whole. Children come before their parent in the tree, so one pass over the nodes does
 * it.
 */
#include "frontend/regex/tree.h"

typedef struct trigger_split {
    spl_anchored before;
    spl_anchored replayed;
} trigger_split;

/* What the pass has found out about a node. */
typedef struct trigger_part {
    size_t first_split;      /* its splits run from here to those of the next sibling */
    spl_anchored uncaptured; /* its texts in which no group captures any */
} trigger_part;

typedef struct trigger_splitter {
    spl_cursor cursor;
    spl_terms *terms;
    spl_regex_tree tree;
    spl_buffer parts;  /* trigger_part, one for each node passed */
    spl_buffer splits; /* trigger_split, from left to right */
} trigger_splitter;

static trigger_part trigger_part_at(const trigger_splitter *splitter, uint32_t number)
{
    const trigger_part *parts = splitter->parts.data;
    return parts[number - 1];
}

static uint32_t previous_sibling(const trigger_splitter *splitter, uint32_t number)
{
    return spl_regex_node_at(&splitter->tree, number)->previous;
}

static size_t count_trigger_splits(const trigger_splitter *splitter)
{
    return SPL_BUFFER_COUNT(&splitter->splits, trigger_split);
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

/* ---- Nodes: each function updates the splits inside one, and finds what is uncaptured ------- */

/* The group takes the place of all groups inside it. */
static bool split_trigger_capture(trigger_splitter *splitter, spl_anchored captured,
                                  trigger_part *part)
{
    for (unsigned i = 0; i < SPL_ANCHORINGS; i++) {
        part->uncaptured.only[i] = spl_empty_part(splitter->terms, captured.only[i]);
        if (part->uncaptured.only[i] == SPL_EMPTY)
            captured.only[i] = spl_term_except(splitter->terms, captured.only[i], SPL_EMPTY);
    }
    splitter->splits.size = part->first_split * sizeof(trigger_split);
    return add_trigger_split(splitter, captured);
}

static spl_anchored split_trigger_sequence(trigger_splitter *splitter,
                                           const spl_regex_node *sequence)
{
    spl_terms *terms = splitter->terms;
    spl_anchored rest = spl_anchored_term(SPL_EMPTY, SPL_ANYWHERE);
    spl_anchored uncaptured = rest;
    size_t end = count_trigger_splits(splitter);
    size_t first_in_rest = end;

    for (uint32_t item = sequence->last_child; item; item = previous_sibling(splitter, item)) {
        trigger_part part = trigger_part_at(splitter, item);
        if (!spl_terms_work(terms, end - part.first_split))
            break;
        append_to_splits(splitter, part.first_split, first_in_rest, rest);
        prepend_to_splits(splitter, first_in_rest, end, part.uncaptured);

        first_in_rest = part.first_split;
        rest = spl_anchored_then(terms, spl_regex_node_at(&splitter->tree, item)->texts, rest);
        uncaptured = spl_anchored_then(terms, part.uncaptured, uncaptured);
    }
    return uncaptured;
}

static spl_anchored split_trigger_choice(trigger_splitter *splitter, const spl_regex_node *choice)
{
    spl_anchored uncaptured = spl_anchored_term(SPL_NOTHING, SPL_ANYWHERE);
    for (uint32_t option = choice->last_child; option;
         option = previous_sibling(splitter, option)) {
        trigger_part part = trigger_part_at(splitter, option);
        uncaptured = spl_anchored_either(splitter->terms, uncaptured, part.uncaptured);
    }
    return uncaptured;
}

/* As in ECMAScript, a repeated group captures in the last round. */
static spl_anchored split_trigger_repeat(trigger_splitter *splitter, const spl_regex_node *repeat)
{
    spl_terms *terms = splitter->terms;
    spl_bounds bounds = repeat->bounds;
    trigger_part body = trigger_part_at(splitter, repeat->last_child);
    if (bounds.max == 0) {
        splitter->splits.size = body.first_split * sizeof(trigger_split);
        return repeat->texts;
    }

    uint32_t min = bounds.min > 0 ? bounds.min - 1 : 0;
    uint32_t max = bounds.max == SPL_UNBOUNDED ? SPL_UNBOUNDED : bounds.max - 1;
    spl_anchored round = spl_regex_node_at(&splitter->tree, repeat->last_child)->texts;
    spl_anchored earlier_rounds = spl_anchored_repeat(terms, round, min, max);
    prepend_to_splits(splitter, body.first_split, count_trigger_splits(splitter), earlier_rounds);

    spl_anchored no_round = spl_anchored_term(bounds.min ? SPL_NOTHING : SPL_EMPTY, SPL_ANYWHERE);
    spl_anchored some_rounds = spl_anchored_then(terms, earlier_rounds, body.uncaptured);
    return spl_anchored_either(terms, no_round, some_rounds);
}

static bool split_trigger_node(trigger_splitter *splitter, const spl_regex_node *node)
{
    size_t end = count_trigger_splits(splitter);
    trigger_part part = {.first_split = end, .uncaptured = node->texts};
    for (uint32_t child = node->last_child; child; child = previous_sibling(splitter, child))
        part.first_split = trigger_part_at(splitter, child).first_split;

    if (node->kind == SPL_REGEX_CAPTURE) {
        if (!split_trigger_capture(splitter, node->texts, &part))
            return false;
    } else if (part.first_split < end) {
        if (node->kind == SPL_REGEX_SEQUENCE)
            part.uncaptured = split_trigger_sequence(splitter, node);
        else if (node->kind == SPL_REGEX_CHOICE)
            part.uncaptured = split_trigger_choice(splitter, node);
        else
            part.uncaptured = split_trigger_repeat(splitter, node);
    }
    return spl_cursor_work(&splitter->cursor, end - part.first_split) &&
           spl_cursor_append(&splitter->cursor, &splitter->parts, &part, sizeof part);
}

/* ---- Patterns ------------------------------------------------------------------------------- */

/* The output grows by whole tokens, so a '$' holds where one ends. */
static bool add_trigger_patterns(const trigger_splitter *splitter, const trigger_split *split,
                                 bool at_token_end, spl_buffer *patterns)
{
    spl_terms *terms = splitter->terms;
    const spl_term *before = split->before.only;
    spl_term anywhere = split->replayed.only[at_token_end ? SPL_AT_END : SPL_ANYWHERE];
    spl_term at_start = split->replayed.only[at_token_end ? SPL_AT_BOTH : SPL_AT_START];
    spl_term any_before = spl_term_either(terms, before[SPL_ANYWHERE], before[SPL_AT_START]);

    spl_trigger_pattern ways[] = {
        {.before = before[SPL_ANYWHERE], .replayed = anywhere, .anchored = false},
        {.before = before[SPL_AT_START], .replayed = anywhere, .anchored = true},
        {.before = spl_empty_part(terms, any_before), .replayed = at_start, .anchored = true},
    };
    for (size_t i = 0; i < SPL_COUNT_OF(ways); i++) {
        if (ways[i].before == SPL_NOTHING || ways[i].replayed == SPL_NOTHING)
            continue;
        ways[i].at_token_end = at_token_end;
        if (!spl_cursor_append(&splitter->cursor, patterns, &ways[i], sizeof ways[i]))
            return false;
    }
    return true;
}

static bool split_trigger_regex(trigger_splitter *splitter, spl_buffer *patterns)
{
    const spl_regex_tree *tree = &splitter->tree;
    if (tree->assertion_at) {
        return spl_cursor_fail(&splitter->cursor, tree->assertion_at, SAMPLER_ERROR_UNSUPPORTED,
                               "a look-ahead, a look-behind, or the boundary of a word or a line "
                               "is not supported in a trigger");
    }
    for (uint32_t number = 1; number <= tree->root; number++) {
        if (!split_trigger_node(splitter, spl_regex_node_at(tree, number)))
            return false;
    }
    if (!add_trigger_split(splitter, trigger_part_at(splitter, tree->root).uncaptured))
        return false;

    const trigger_split *splits = splitter->splits.data;
    for (size_t i = 0; i < count_trigger_splits(splitter); i++) {
        if (!add_trigger_patterns(splitter, &splits[i], false, patterns) ||
            !add_trigger_patterns(splitter, &splits[i], true, patterns))
            return false;
    }
    return true;
}

sampler_status spl_regex_compile_trigger(const spl_front_end *front, sampler_text text,
                                         spl_buffer *patterns)
{
    trigger_splitter splitter = {.cursor = spl_cursor_start(front, text), .terms = front->terms};
    spl_regex_mode mode = {.has_literals = true};
    bool split = spl_regex_parse(splitter.cursor, mode, &splitter.tree) &&
                 split_trigger_regex(&splitter, patterns);

    spl_regex_tree_free(&splitter.tree, front->allocator);
    spl_buffer_free(&splitter.parts, front->allocator);
    spl_buffer_free(&splitter.splits, front->allocator);
    return split ? spl_terms_status(front->terms, front->error) : front->error->status;
}
