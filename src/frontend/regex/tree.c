/*
 * The structure of a regex, by recursive descent. Only groups recurse, and their depth is limited.
 * A function that parses a part leaves that part's node as the newest one.
 */
#include "frontend/regex/tree.h"

#include "frontend/literal.h"
#include "frontend/regex/characters.h"
#include "frontend/regex/classes.h"

typedef struct regex_parser {
    spl_regex_reader reader;
    spl_terms *terms;
    spl_regex_mode mode;
    spl_regex_tree *tree;
    spl_buffer scratch, literal;
    size_t depth; /* open groups */
} regex_parser;

spl_term spl_regex_encode(spl_terms *terms, spl_regex_mode mode, const spl_range *ranges,
                          size_t count)
{
    if (count == 0)
        return SPL_NOTHING;
    if (mode.encode)
        return mode.encode(mode.context, ranges, count);
    return spl_term_chars(terms, ranges, count);
}

/* ---- Nodes ---------------------------------------------------------------------------------- */

static uint32_t newest_regex_number(const regex_parser *parser)
{
    return (uint32_t)SPL_BUFFER_COUNT(&parser->tree->nodes, spl_regex_node);
}

static spl_regex_node *newest_regex_node(const regex_parser *parser)
{
    spl_regex_node *nodes = parser->tree->nodes.data;
    return &nodes[newest_regex_number(parser) - 1];
}

static bool add_regex_node(regex_parser *parser, spl_regex_node node)
{
    const spl_regex_node *child = spl_regex_node_at(parser->tree, node.last_child);
    for (; child; child = spl_regex_node_at(parser->tree, child->previous))
        node.looks_around |= child->looks_around;
    return spl_cursor_work(&parser->reader.cursor, 1) &&
           spl_cursor_append(&parser->reader.cursor, &parser->tree->nodes, &node, sizeof node);
}

/* The node gets the set that lies in `scratch`. */
static bool add_node_with_set(regex_parser *parser, spl_regex_node node)
{
    spl_buffer *ranges = &parser->tree->ranges;
    node.set.first = (uint32_t)SPL_BUFFER_COUNT(ranges, spl_range);
    node.set.count = (uint32_t)SPL_BUFFER_COUNT(&parser->scratch, spl_range);
    if (node.set.count > UINT32_MAX / sizeof(spl_range) - node.set.first) {
        return spl_cursor_fail(&parser->reader.cursor, parser->reader.cursor.at,
                               SAMPLER_ERROR_LIMIT, "the classes have too many ranges");
    }
    return spl_cursor_append(&parser->reader.cursor, ranges, parser->scratch.data,
                             parser->scratch.size) &&
           add_regex_node(parser, node);
}

/* Makes the newest node the last child of a list that so far ends in `*last_child`. */
static void link_regex_child(regex_parser *parser, uint32_t *last_child)
{
    newest_regex_node(parser)->previous = *last_child;
    *last_child = newest_regex_number(parser);
}

static bool add_regex_sequence(regex_parser *parser, uint32_t last_child)
{
    spl_regex_node sequence = {.kind = SPL_REGEX_SEQUENCE, .last_child = last_child};
    sequence.texts = spl_anchored_term(SPL_EMPTY, SPL_ANYWHERE);
    const spl_regex_node *child = spl_regex_node_at(parser->tree, last_child);
    for (; child; child = spl_regex_node_at(parser->tree, child->previous))
        sequence.texts = spl_anchored_then(parser->terms, child->texts, sequence.texts);
    return add_regex_node(parser, sequence);
}

/* Joins all options at once, since one by one would take quadratic time. */
static bool add_regex_choice(regex_parser *parser, uint32_t last_child)
{
    spl_regex_node choice = {.kind = SPL_REGEX_CHOICE, .last_child = last_child};
    spl_buffer *options = &parser->scratch;
    for (unsigned i = 0; i < SPL_ANCHORINGS; i++) {
        options->size = 0;
        const spl_regex_node *child = spl_regex_node_at(parser->tree, last_child);
        for (; child; child = spl_regex_node_at(parser->tree, child->previous)) {
            spl_term option = child->texts.only[i];
            if (option == SPL_NOTHING)
                continue;
            if (!spl_cursor_append(&parser->reader.cursor, options, &option, sizeof option))
                return false;
        }
        size_t count = SPL_BUFFER_COUNT(options, spl_term);
        if (count > 0)
            choice.texts.only[i] = spl_term_choice(parser->terms, options->data, count);
    }
    return add_regex_node(parser, choice);
}

/* Applies a repeat to the newest node, if one is next. Rust can repeat that again. */
static bool parse_regex_repeats(regex_parser *parser)
{
    spl_regex_reader *reader = &parser->reader;
    do {
        spl_regex_skip_blanks(reader);
        if (!spl_regex_is_at_repeat(*reader))
            break;
        spl_regex_node repeat = {.kind = SPL_REGEX_REPEAT,
                                 .last_child = newest_regex_number(parser)};
        if (!spl_regex_parse_bounds(reader, &repeat.bounds))
            return false;
        repeat.texts = spl_anchored_repeat(parser->terms, newest_regex_node(parser)->texts,
                                           repeat.bounds.min, repeat.bounds.max);
        if (!add_regex_node(parser, repeat))
            return false;
    } while (reader->dialect == SPL_RUST);
    return true;
}

/* ---- Boundaries ----------------------------------------------------------------------------- */

enum {
    LEFT_OUT = SPL_NEITHER_IN | SPL_RIGHT_IN,
    RIGHT_OUT = SPL_NEITHER_IN | SPL_LEFT_IN,
};

typedef struct regex_boundary {
    char mark[15];
    enum { OF_TEXT, OF_LINE, OF_WORD } extent;
    uint8_t holds_if;
    bool is_only_rust;
} regex_boundary;

static const regex_boundary *take_regex_boundary(spl_regex_reader *reader)
{
    static const regex_boundary boundaries[] = {
        {"^", OF_LINE, LEFT_OUT, false},
        {"$", OF_LINE, RIGHT_OUT, false},
        {"\\A", OF_TEXT, LEFT_OUT, false},
        {"\\z", OF_TEXT, RIGHT_OUT, false},
        {"\\Z", OF_TEXT, RIGHT_OUT, false},
        {"\\b{start}", OF_WORD, SPL_RIGHT_IN, true},
        {"\\b{end}", OF_WORD, SPL_LEFT_IN, true},
        {"\\b{start-half}", OF_WORD, LEFT_OUT, true},
        {"\\b{end-half}", OF_WORD, RIGHT_OUT, true},
        {"\\b", OF_WORD, SPL_LEFT_IN | SPL_RIGHT_IN, false},
        {"\\B", OF_WORD, SPL_NEITHER_IN | SPL_BOTH_IN, false},
    };
    int byte = spl_cursor_peek(&reader->cursor, 0);
    if (byte != '^' && byte != '$' && byte != '\\')
        return NULL;
    for (size_t i = 0; i < SPL_COUNT_OF(boundaries); i++) {
        if ((reader->dialect == SPL_RUST || !boundaries[i].is_only_rust) &&
            spl_cursor_take(&reader->cursor, boundaries[i].mark))
            return &boundaries[i];
    }
    return NULL;
}

static void note_regex_assertion(regex_parser *parser, const char *at)
{
    if (!parser->tree->assertion_at)
        parser->tree->assertion_at = at;
}

static bool add_regex_boundary(regex_parser *parser, const regex_boundary *boundary, const char *at)
{
    spl_regex_reader *reader = &parser->reader;
    spl_set_stack sets = {&reader->cursor, &parser->scratch};
    spl_regex_node node = {.kind = SPL_REGEX_BOUNDARY, .holds_if = boundary->holds_if};
    node.looks_around = boundary->extent == OF_WORD ||
                        (boundary->extent == OF_LINE && reader->flags & SPL_REGEX_MULTILINE);
    parser->scratch.size = 0;
    bool has_set;
    if (node.looks_around) {
        note_regex_assertion(parser, at);
        node.texts = spl_anchored_term(SPL_EMPTY, SPL_ANYWHERE);
        has_set = boundary->extent == OF_WORD ? spl_regex_push_word_chars(reader, sets)
                                              : spl_regex_push_line_chars(reader, sets);
    } else {
        node.texts =
            spl_anchored_term(SPL_EMPTY, node.holds_if == LEFT_OUT ? SPL_AT_START : SPL_AT_END);
        has_set = spl_set_push(sets, 0, SPL_MAX_CODE_POINT);
    }
    return has_set && add_node_with_set(parser, node) &&
           (reader->dialect != SPL_RUST || parse_regex_repeats(parser));
}

/* ---- Groups --------------------------------------------------------------------------------- */

static bool parse_regex_choice(regex_parser *parser);

static bool parse_group_body(regex_parser *parser, const char *from)
{
    spl_cursor *cursor = &parser->reader.cursor;
    if (!spl_cursor_check_nesting(cursor, from, parser->depth))
        return false;
    parser->depth++;
    if (!parse_regex_choice(parser))
        return false;
    parser->depth--;
    return spl_cursor_take(cursor, ")") ||
           spl_cursor_fail(cursor, from, SAMPLER_ERROR_SYNTAX, "this '(' is never closed");
}

/* Gives the newest node, which is the body of a group, the parent that its opening calls for. */
static bool wrap_group_body(regex_parser *parser, spl_regex_opening opening, bool *leading)
{
    spl_regex_node parent = {.kind = SPL_REGEX_CAPTURE, .last_child = newest_regex_number(parser)};
    if (opening == SPL_OPENS_GROUP || opening == SPL_OPENS_CAPTURE) {
        *leading = false;
        parent.texts = newest_regex_node(parser)->texts;
        return opening == SPL_OPENS_GROUP || add_regex_node(parser, parent);
    }
    bool is_ahead = opening == SPL_OPENS_AHEAD || opening == SPL_OPENS_NOT_AHEAD;
    spl_regex_skip_blanks(&parser->reader);
    parent.kind = is_ahead ? SPL_REGEX_AHEAD : SPL_REGEX_BEHIND;
    parent.is_negative = opening == SPL_OPENS_NOT_AHEAD || opening == SPL_OPENS_NOT_BEHIND;
    parent.is_leading = is_ahead && *leading && !spl_regex_is_at_repeat(parser->reader);
    parent.looks_around = !parent.is_leading;
    parent.texts = spl_anchored_term(SPL_EMPTY, SPL_ANYWHERE);
    parser->tree->has_leading_look_ahead |= parent.is_leading;
    return add_regex_node(parser, parent);
}

/* `*leading` says that only assertions come before, in a sequence of the root. */
static bool parse_regex_group(regex_parser *parser, bool *leading)
{
    const char *from = parser->reader.cursor.at;
    unsigned outer_flags = parser->reader.flags;
    spl_regex_opening opening;
    if (!spl_regex_parse_opening(&parser->reader, &opening))
        return false;
    if (opening == SPL_OPENS_NOTHING)
        return true;
    if (opening != SPL_OPENS_GROUP && opening != SPL_OPENS_CAPTURE)
        note_regex_assertion(parser, from);
    if (!parse_group_body(parser, from))
        return false;
    parser->reader.flags = outer_flags;
    return wrap_group_body(parser, opening, leading) && parse_regex_repeats(parser);
}

/* ---- Sequences and choices ------------------------------------------------------------------ */

static bool ends_regex_sequence(spl_regex_reader *reader)
{
    spl_regex_skip_blanks(reader);
    int byte = spl_cursor_peek(&reader->cursor, 0);
    return byte == '|' || byte == ')' || byte == SPL_END_OF_TEXT;
}

/* Takes one plain or escaped character that is not repeated. If not, it leaves the cursor. */
static bool take_plain_character(regex_parser *parser, uint32_t *code_point)
{
    spl_regex_reader ahead = parser->reader;
    if (ends_regex_sequence(&ahead))
        return false;
    int byte = spl_cursor_peek(&ahead.cursor, 0);
    if (byte == '(' || byte == '[' || take_regex_boundary(&ahead) ||
        spl_regex_is_at_repeat(ahead) || !spl_regex_parse_chars(&ahead, &parser->scratch))
        return false;
    spl_regex_skip_blanks(&ahead);
    if (spl_regex_is_at_repeat(ahead) || parser->scratch.size != sizeof(spl_range))
        return false;
    const spl_range *range = parser->scratch.data;
    bool is_surrogate = range->first >= SPL_FIRST_SURROGATE && range->first <= SPL_LAST_SURROGATE;
    if (range->first != range->last || is_surrogate)
        return false;
    *code_point = range->first;
    parser->reader = ahead;
    return true;
}

/* Takes all the plain characters that come next into `literal`. */
static bool take_regex_literal(regex_parser *parser)
{
    parser->literal.size = 0;
    for (uint32_t code_point; take_plain_character(parser, &code_point);) {
        char bytes[4];
        if (!spl_cursor_append(&parser->reader.cursor, &parser->literal, bytes,
                               spl_utf8_encode(code_point, bytes)))
            return false;
    }
    return true;
}

static bool parse_regex_characters(regex_parser *parser)
{
    spl_regex_reader *reader = &parser->reader;
    if (parser->mode.has_literals && !take_regex_literal(parser))
        return false;
    if (parser->literal.size > 0) {
        sampler_text text = {parser->literal.data, parser->literal.size};
        spl_anchored texts =
            spl_anchored_term(spl_literal(reader->cursor.front, text), SPL_ANYWHERE);
        return add_regex_node(parser, (spl_regex_node){.kind = SPL_REGEX_LITERAL, .texts = texts});
    }

    spl_buffer *ranges = &parser->scratch;
    if (!spl_regex_check_no_repeat(*reader) || !spl_regex_parse_chars(reader, ranges))
        return false;
    size_t count = SPL_BUFFER_COUNT(ranges, spl_range);
    spl_term term = spl_regex_encode(parser->terms, parser->mode, ranges->data, count);
    spl_regex_node character = {.kind = SPL_REGEX_CHARACTER,
                                .texts = spl_anchored_term(term, SPL_ANYWHERE)};
    return add_node_with_set(parser, character) && parse_regex_repeats(parser);
}

/* Adds no node for a group of flags alone. */
static bool parse_regex_item(regex_parser *parser, bool *leading)
{
    const char *from = parser->reader.cursor.at;
    const regex_boundary *boundary = take_regex_boundary(&parser->reader);
    if (boundary)
        return add_regex_boundary(parser, boundary, from);
    if (*from == '(')
        return parse_regex_group(parser, leading);
    *leading = false;
    return parse_regex_characters(parser);
}

static bool parse_regex_sequence(regex_parser *parser)
{
    uint32_t last_child = 0;
    bool leading = parser->depth == 0;
    while (!ends_regex_sequence(&parser->reader)) {
        uint32_t earlier = newest_regex_number(parser);
        if (!parse_regex_item(parser, &leading))
            return false;
        if (newest_regex_number(parser) > earlier)
            link_regex_child(parser, &last_child);
    }
    return add_regex_sequence(parser, last_child);
}

static bool parse_regex_choice(regex_parser *parser)
{
    uint32_t last_child = 0;
    do {
        if (!parse_regex_sequence(parser))
            return false;
        link_regex_child(parser, &last_child);
    } while (spl_cursor_take(&parser->reader.cursor, "|"));
    return add_regex_choice(parser, last_child);
}

bool spl_regex_parse(spl_cursor cursor, spl_regex_mode mode, spl_regex_tree *tree)
{
    *tree = (spl_regex_tree){.root = 0};
    regex_parser parser = {
        .reader = {cursor, mode.dialect, mode.flags},
        .terms = cursor.front->terms,
        .mode = mode,
        .tree = tree,
    };
    bool parsed = parse_regex_choice(&parser);
    spl_buffer_free(&parser.scratch, cursor.front->allocator);
    spl_buffer_free(&parser.literal, cursor.front->allocator);
    tree->root = newest_regex_number(&parser);

    const char *rest = parser.reader.cursor.at;
    if (parsed && rest < cursor.end)
        return spl_cursor_fail(&cursor, rest, SAMPLER_ERROR_SYNTAX, "this ')' closes nothing");
    return parsed;
}

void spl_regex_tree_free(spl_regex_tree *tree, const sampler_allocator *allocator)
{
    spl_buffer_free(&tree->nodes, allocator);
    spl_buffer_free(&tree->ranges, allocator);
}
