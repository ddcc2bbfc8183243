/*
 * The structure of a regex, by recursive descent. Only groups recurse, and their depth is limited.
 * A function that parses a part leaves that part's node as the newest one.
 */
#include "frontend/regex/tree.h"

#include "frontend/literal.h"
#include "frontend/regex/characters.h"

typedef struct regex_parser {
    spl_cursor cursor;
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

static bool add_regex_node(regex_parser *parser, const spl_regex_node *node)
{
    return spl_cursor_work(&parser->cursor, 1) &&
           spl_cursor_append(&parser->cursor, &parser->tree->nodes, node, sizeof *node);
}

static bool add_regex_leaf(regex_parser *parser, spl_term term, unsigned anchoring)
{
    spl_regex_node leaf = {.kind = SPL_REGEX_LEAF, .texts = spl_anchored_term(term, anchoring)};
    return add_regex_node(parser, &leaf);
}

/* Makes the newest node the last child of a list that so far ends in `*last_child`. */
static void link_regex_child(regex_parser *parser, uint32_t *last_child)
{
    newest_regex_node(parser)->previous = *last_child;
    *last_child = newest_regex_number(parser);
}

/* Gives the newest node a parent: a capture or a look-ahead. */
static bool wrap_regex_node(regex_parser *parser, spl_regex_kind kind)
{
    spl_regex_node parent = {.kind = kind, .last_child = newest_regex_number(parser)};
    parent.texts = kind == SPL_REGEX_CAPTURE ? newest_regex_node(parser)->texts
                                             : spl_anchored_term(SPL_EMPTY, SPL_ANYWHERE);
    return add_regex_node(parser, &parent);
}

static bool add_regex_sequence(regex_parser *parser, uint32_t last_child)
{
    spl_regex_node sequence = {.kind = SPL_REGEX_SEQUENCE, .last_child = last_child};
    sequence.texts = spl_anchored_term(SPL_EMPTY, SPL_ANYWHERE);
    const spl_regex_node *child = spl_regex_node_at(parser->tree, last_child);
    for (; child; child = spl_regex_node_at(parser->tree, child->previous))
        sequence.texts = spl_anchored_then(parser->terms, child->texts, sequence.texts);
    return add_regex_node(parser, &sequence);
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
            if (!spl_cursor_append(&parser->cursor, options, &option, sizeof option))
                return false;
        }
        size_t count = SPL_BUFFER_COUNT(options, spl_term);
        if (count > 0)
            choice.texts.only[i] = spl_term_choice(parser->terms, options->data, count);
    }
    return add_regex_node(parser, &choice);
}

/* ---- Repeats -------------------------------------------------------------------------------- */

/* A brace that does not open {m}, {m,} or {m,n} is an ordinary character. */
static bool take_regex_counts(spl_cursor *cursor, uint64_t *min, uint64_t *max)
{
    spl_cursor ahead = *cursor;
    if (!spl_cursor_take(&ahead, "{") || !spl_cursor_take_decimal(&ahead, min))
        return false;
    *max = *min;
    if (spl_cursor_take(&ahead, ",") && !spl_cursor_take_decimal(&ahead, max))
        *max = UINT64_MAX;
    if (!spl_cursor_take(&ahead, "}"))
        return false;
    *cursor = ahead;
    return true;
}

static bool starts_with_repeat_mark(spl_cursor cursor)
{
    spl_bounds bounds;
    uint64_t min, max;
    return spl_cursor_take_repeat_mark(&cursor, &bounds) || take_regex_counts(&cursor, &min, &max);
}

static bool check_no_stray_repeat(const spl_cursor *cursor)
{
    spl_cursor ahead = *cursor;
    spl_bounds bounds;
    uint64_t min, max;
    if (!spl_cursor_take_repeat_mark(&ahead, &bounds) && !take_regex_counts(&ahead, &min, &max))
        return true;
    return spl_cursor_fail(cursor, cursor->at, SAMPLER_ERROR_SYNTAX, "'%.*s' has nothing to repeat",
                           spl_cursor_quoted_since(&ahead, cursor->at), cursor->at);
}

/* Applies a repeat to the newest node, if one is next. */
static bool parse_regex_repeat(regex_parser *parser)
{
    spl_cursor *cursor = &parser->cursor;
    const char *from = cursor->at;
    spl_regex_node repeat = {.kind = SPL_REGEX_REPEAT, .last_child = newest_regex_number(parser)};
    uint64_t min, max;
    if (take_regex_counts(cursor, &min, &max)) {
        if (!spl_cursor_check_bounds(cursor, from, min, max, &repeat.bounds))
            return false;
    } else if (!spl_cursor_take_repeat_mark(cursor, &repeat.bounds)) {
        return true;
    }

    /* A lazy repeat matches the same texts. */
    spl_cursor_take(cursor, "?");
    repeat.texts = spl_anchored_repeat(parser->terms, newest_regex_node(parser)->texts,
                                       repeat.bounds.min, repeat.bounds.max);
    return add_regex_node(parser, &repeat);
}

/* ---- Groups --------------------------------------------------------------------------------- */

static bool parse_regex_choice(regex_parser *parser);

static bool refuse_regex_group(const spl_cursor *cursor, const char *opening, const char *what)
{
    return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_UNSUPPORTED, "%s '%.*s' is not supported",
                           what, spl_cursor_quoted_since(cursor, opening), opening);
}

static bool is_in_group_name(int byte)
{
    return spl_is_letter(byte) || spl_is_digit(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

/* Nothing can refer to a name, so it is only checked. */
static bool parse_group_name(spl_cursor *cursor)
{
    int first = spl_cursor_peek(cursor, 0);
    if (!is_in_group_name(first) || spl_is_digit(first))
        return spl_cursor_expected(cursor, "a group name");
    while (is_in_group_name(spl_cursor_peek(cursor, 0)))
        cursor->at++;
    return spl_cursor_take(cursor, ">") || spl_cursor_expected(cursor, "'>'");
}

/* Reads from a group's parenthesis to its body. A group that only groups is a plain choice. */
static bool parse_group_opening(spl_cursor *cursor, spl_regex_kind *kind)
{
    const char *opening = cursor->at++;
    *kind = SPL_REGEX_CAPTURE;
    if (!spl_cursor_take(cursor, "?"))
        return true;
    if (spl_cursor_take(cursor, "<=") || spl_cursor_take(cursor, "<!"))
        return refuse_regex_group(cursor, opening, "the look-behind");
    if (spl_cursor_take(cursor, "<") || spl_cursor_take(cursor, "P<"))
        return parse_group_name(cursor);
    if (spl_cursor_take(cursor, "P="))
        return refuse_regex_group(cursor, opening, "the back-reference");
    if (spl_cursor_take(cursor, ">"))
        return refuse_regex_group(cursor, opening, "the atomic group");
    if (spl_is_letter(spl_cursor_peek(cursor, 0)) || spl_cursor_peek(cursor, 0) == '-') {
        cursor->at++;
        return refuse_regex_group(cursor, opening, "the inline flag");
    }

    if (spl_cursor_take(cursor, ":"))
        *kind = SPL_REGEX_CHOICE;
    else if (spl_cursor_take(cursor, "="))
        *kind = SPL_REGEX_AHEAD;
    else if (spl_cursor_take(cursor, "!"))
        *kind = SPL_REGEX_NOT_AHEAD;
    else
        return spl_cursor_expected(cursor, "':', '=', '!' or '<' after '(?'");
    return true;
}

static bool parse_group_body(regex_parser *parser, const char *opening)
{
    if (!spl_cursor_check_nesting(&parser->cursor, opening, parser->depth))
        return false;
    parser->depth++;
    if (!parse_regex_choice(parser))
        return false;
    parser->depth--;

    if (spl_cursor_take(&parser->cursor, ")"))
        return true;
    return spl_cursor_fail(&parser->cursor, opening, SAMPLER_ERROR_SYNTAX,
                           "this '(' is never closed");
}

/* `*leading` says that only anchors and look-aheads come before, in a sequence of the root. */
static bool parse_regex_group(regex_parser *parser, bool *leading)
{
    spl_cursor *cursor = &parser->cursor;
    const char *opening = cursor->at;
    spl_regex_kind kind;
    if (!parse_group_opening(cursor, &kind))
        return false;

    if (kind == SPL_REGEX_AHEAD || kind == SPL_REGEX_NOT_AHEAD) {
        if (!*leading) {
            return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_UNSUPPORTED,
                                   "a look-ahead is supported only at the start, outside groups");
        }
        if (!parser->tree->look_ahead_at)
            parser->tree->look_ahead_at = opening;
        return parse_group_body(parser, opening) && wrap_regex_node(parser, kind);
    }

    *leading = false;
    if (!parse_group_body(parser, opening))
        return false;
    if (kind == SPL_REGEX_CAPTURE && !wrap_regex_node(parser, kind))
        return false;
    return parse_regex_repeat(parser);
}

/* ---- Sequences and choices ------------------------------------------------------------------ */

static bool ends_regex_sequence(int byte)
{
    return byte == '|' || byte == ')' || byte == SPL_END_OF_TEXT;
}

/* Takes one plain or escaped character that is not repeated. If not, it leaves the cursor. */
static bool take_plain_character(regex_parser *parser, uint32_t *code_point)
{
    spl_cursor ahead = parser->cursor;
    int byte = spl_cursor_peek(&ahead, 0);
    if (ends_regex_sequence(byte) || byte == '^' || byte == '$' || byte == '(' || byte == '[' ||
        starts_with_repeat_mark(ahead) || !spl_regex_parse_chars(&ahead, &parser->scratch) ||
        starts_with_repeat_mark(ahead) || parser->scratch.size != sizeof(spl_range))
        return false;
    const spl_range *range = parser->scratch.data;
    bool is_surrogate = range->first >= SPL_FIRST_SURROGATE && range->first <= SPL_LAST_SURROGATE;
    if (range->first != range->last || is_surrogate)
        return false;
    *code_point = range->first;
    parser->cursor = ahead;
    return true;
}

/* Takes all the plain characters that come next into `literal`. */
static bool take_regex_literal(regex_parser *parser)
{
    parser->literal.size = 0;
    for (uint32_t code_point; take_plain_character(parser, &code_point);) {
        char bytes[4];
        if (!spl_cursor_append(&parser->cursor, &parser->literal, bytes,
                               spl_utf8_encode(code_point, bytes)))
            return false;
    }
    return true;
}

static bool parse_regex_item(regex_parser *parser, bool *leading)
{
    spl_cursor *cursor = &parser->cursor;
    if (spl_cursor_take(cursor, "^"))
        return add_regex_leaf(parser, SPL_EMPTY, SPL_AT_START);
    if (spl_cursor_take(cursor, "$"))
        return add_regex_leaf(parser, SPL_EMPTY, SPL_AT_END);
    if (spl_cursor_peek(cursor, 0) == '(')
        return parse_regex_group(parser, leading);

    *leading = false;
    if (parser->mode.has_literals && !take_regex_literal(parser))
        return false;
    if (parser->literal.size > 0) {
        sampler_text text = {parser->literal.data, parser->literal.size};
        return add_regex_leaf(parser, spl_literal(cursor->front, text), SPL_ANYWHERE);
    }

    spl_buffer *ranges = &parser->scratch;
    if (!check_no_stray_repeat(cursor) || !spl_regex_parse_chars(cursor, ranges))
        return false;
    size_t count = SPL_BUFFER_COUNT(ranges, spl_range);
    spl_term term = spl_regex_encode(parser->terms, parser->mode, ranges->data, count);
    spl_regex_node character = {.kind = SPL_REGEX_CHARACTER,
                                .texts = spl_anchored_term(term, SPL_ANYWHERE)};
    return add_regex_node(parser, &character) && parse_regex_repeat(parser);
}

static bool parse_regex_sequence(regex_parser *parser)
{
    uint32_t last_child = 0;
    bool leading = parser->depth == 0;
    while (!ends_regex_sequence(spl_cursor_peek(&parser->cursor, 0))) {
        if (!parse_regex_item(parser, &leading))
            return false;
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
    } while (spl_cursor_take(&parser->cursor, "|"));
    return add_regex_choice(parser, last_child);
}

bool spl_regex_parse(spl_cursor cursor, spl_regex_mode mode, spl_regex_tree *tree)
{
    *tree = (spl_regex_tree){.root = 0};
    regex_parser parser = {
        .cursor = cursor,
        .terms = cursor.front->terms,
        .mode = mode,
        .tree = tree,
    };
    bool parsed = parse_regex_choice(&parser);
    spl_buffer_free(&parser.scratch, cursor.front->allocator);
    spl_buffer_free(&parser.literal, cursor.front->allocator);
    tree->root = newest_regex_number(&parser);

    const char *rest = parser.cursor.at;
    if (parsed && rest < cursor.end)
        return spl_cursor_fail(&cursor, rest, SAMPLER_ERROR_SYNTAX, "this ')' closes nothing");
    return parsed;
}
