/*
 * The rules of GBNF, by recursive descent. Only groups recurse, and their depth is limited.
 *
 *     rule     = name "::=" choice
 *     choice   = sequence ("|" sequence)*
 *     sequence = (atom repeat*)*
 *     atom     = terminal | name | "(" choice ")"
 */
#include "frontend/gbnf/names.h"
#include "frontend/gbnf/terminals.h"

#include <string.h>

typedef struct gbnf_parser {
    spl_cursor cursor;
    spl_terms *terms;
    spl_gbnf_names names;
    spl_buffer pending; /* a stack of spl_term: the parts of every open sequence and choice */
    spl_buffer scratch;
    size_t depth; /* open groups */
} gbnf_parser;

/* ---- Space and names ------------------------------------------------------------------------ */

static bool is_gbnf_line_end(int byte)
{
    return byte == '\n' || byte == '\r' || byte == SPL_END_OF_TEXT;
}

static void skip_gbnf_space(spl_cursor *cursor, bool across_lines)
{
    bool in_comment = false;
    for (; cursor->at < cursor->end; cursor->at++) {
        char byte = *cursor->at;
        if (is_gbnf_line_end((uint8_t)byte)) {
            if (!across_lines)
                return;
            in_comment = false;
        } else if (byte == '#') {
            in_comment = true;
        } else if (!in_comment && byte != ' ' && byte != '\t') {
            return;
        }
    }
}

/* Outside parentheses, the end of the line ends the rule. */
static void skip_space_in_rule(gbnf_parser *parser)
{
    skip_gbnf_space(&parser->cursor, parser->depth > 0);
}

/* A bar continues a rule even from the start of a later line. */
static bool take_gbnf_bar(spl_cursor *cursor)
{
    spl_cursor ahead = *cursor;
    skip_gbnf_space(&ahead, true);
    if (!spl_cursor_take(&ahead, "|"))
        return false;
    *cursor = ahead;
    return true;
}

static bool is_in_rule_name(int byte)
{
    return spl_is_letter(byte) || spl_is_digit(byte) || byte == '-' || byte == '_';
}

static sampler_text take_rule_name(spl_cursor *cursor)
{
    const char *from = cursor->at;
    while (is_in_rule_name(spl_cursor_peek(cursor, 0)))
        cursor->at++;
    return (sampler_text){from, (size_t)(cursor->at - from)};
}

static bool take_definition_mark(spl_cursor *cursor)
{
    skip_gbnf_space(cursor, false);
    return spl_cursor_take(cursor, "::=");
}

static bool blame_rule_name(const spl_cursor *cursor, sampler_text name, const char *fault)
{
    return spl_cursor_fail(cursor, name.bytes, SAMPLER_ERROR_SYNTAX, "the rule '%.*s' %s",
                           spl_quoted_length(name.bytes, name.length), name.bytes, fault);
}

/* ---- Expressions ---------------------------------------------------------------------------- */

static bool parse_gbnf_choice(gbnf_parser *parser, spl_term *term);

static bool parse_rule_use(gbnf_parser *parser, spl_term *term)
{
    sampler_text text = take_rule_name(&parser->cursor);
    spl_cursor ahead = parser->cursor;
    if (take_definition_mark(&ahead)) {
        return blame_rule_name(&ahead, text,
                               parser->depth > 0 ? "starts inside a group: a ')' is missing"
                                                 : "starts before the previous one has ended");
    }
    const spl_gbnf_name *name = spl_gbnf_names_enter(&parser->names, &parser->cursor, text);
    if (!name)
        return false;
    *term = name->term;
    return true;
}

static bool parse_gbnf_group(gbnf_parser *parser, spl_term *term)
{
    spl_cursor *cursor = &parser->cursor;
    const char *opening = cursor->at++;
    if (!spl_cursor_check_nesting(cursor, opening, parser->depth))
        return false;

    parser->depth++;
    if (!parse_gbnf_choice(parser, term))
        return false;
    parser->depth--;

    if (spl_cursor_take(cursor, ")"))
        return true;
    return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX, "this '(' is never closed");
}

static bool parse_gbnf_atom(gbnf_parser *parser, spl_term *term)
{
    spl_cursor *cursor = &parser->cursor;
    int next = spl_cursor_peek(cursor, 0);
    switch (next) {
    case '"':
        return spl_gbnf_parse_literal(cursor, &parser->scratch, term);
    case '[':
        return spl_gbnf_parse_class(cursor, &parser->scratch, term);
    case '<':
    case '!':
        return spl_gbnf_parse_tokens(cursor, &parser->scratch, term);
    case '(':
        return parse_gbnf_group(parser, term);
    case '.':
        cursor->at++;
        *term = spl_term_chars(parser->terms, &(spl_range){0, SPL_MAX_CODE_POINT}, 1);
        return true;
    case '*':
    case '+':
    case '?':
    case '{':
        return spl_cursor_fail(cursor, cursor->at, SAMPLER_ERROR_SYNTAX,
                               "'%c' has nothing to repeat", next);
    default:
        if (is_in_rule_name(next))
            return parse_rule_use(parser, term);
        return spl_cursor_expected(cursor, "a rule name, a \"literal\", a [class] or a (group)");
    }
}

/* {m}, {m,} or {m,n} */
static bool parse_gbnf_bounds(gbnf_parser *parser, spl_bounds *bounds)
{
    spl_cursor *cursor = &parser->cursor;
    const char *opening = cursor->at++;
    skip_space_in_rule(parser);
    uint64_t min;
    if (!spl_cursor_take_decimal(cursor, &min))
        return spl_cursor_expected(cursor, "a number");
    skip_space_in_rule(parser);

    uint64_t max = min;
    if (spl_cursor_take(cursor, ",")) {
        skip_space_in_rule(parser);
        if (!spl_cursor_take_decimal(cursor, &max))
            max = UINT64_MAX;
        skip_space_in_rule(parser);
    }
    if (!spl_cursor_take(cursor, "}"))
        return spl_cursor_expected(cursor, "'}'");
    return spl_cursor_check_bounds(cursor, opening, min, max, bounds);
}

/* Repeats stack: a+? is (a+)?, and not a lazy repeat. */
static bool parse_gbnf_repeats(gbnf_parser *parser, spl_term *term)
{
    for (;;) {
        skip_space_in_rule(parser);
        spl_bounds bounds = {0};
        if (spl_cursor_peek(&parser->cursor, 0) == '{') {
            if (!parse_gbnf_bounds(parser, &bounds))
                return false;
        } else if (!spl_cursor_take_repeat_mark(&parser->cursor, &bounds)) {
            return true;
        }
        *term = spl_term_repeat(parser->terms, *term, bounds.min, bounds.max);
    }
}

typedef spl_term gbnf_joiner(spl_terms *terms, const spl_term *parts, size_t count);

/* Pops the terms that were pushed since the stack held `base` of them, and joins them. */
static spl_term join_pending_terms(gbnf_parser *parser, size_t base, gbnf_joiner *join)
{
    size_t count = SPL_BUFFER_COUNT(&parser->pending, spl_term) - base;
    if (count == 0)
        return SPL_EMPTY;
    const spl_term *stack = parser->pending.data;
    parser->pending.size = base * sizeof *stack;
    return join(parser->terms, stack + base, count);
}

static bool ends_gbnf_sequence(int byte)
{
    return byte == '|' || byte == ')' || is_gbnf_line_end(byte);
}

static bool parse_gbnf_sequence(gbnf_parser *parser, spl_term *term)
{
    size_t base = SPL_BUFFER_COUNT(&parser->pending, spl_term);
    while (!ends_gbnf_sequence(spl_cursor_peek(&parser->cursor, 0))) {
        spl_term part = SPL_NOTHING;
        if (!parse_gbnf_atom(parser, &part) || !parse_gbnf_repeats(parser, &part))
            return false;
        if (!spl_cursor_append(&parser->cursor, &parser->pending, &part, sizeof part))
            return false;
    }
    *term = join_pending_terms(parser, base, spl_term_sequence);
    return spl_cursor_work(&parser->cursor, 0);
}

static bool parse_gbnf_choice(gbnf_parser *parser, spl_term *term)
{
    size_t base = SPL_BUFFER_COUNT(&parser->pending, spl_term);
    do {
        skip_gbnf_space(&parser->cursor, true);
        spl_term option;
        if (!parse_gbnf_sequence(parser, &option))
            return false;
        if (!spl_cursor_append(&parser->cursor, &parser->pending, &option, sizeof option))
            return false;
    } while (take_gbnf_bar(&parser->cursor));
    *term = join_pending_terms(parser, base, spl_term_choice);
    return true;
}

/* ---- Rules ---------------------------------------------------------------------------------- */

static bool parse_gbnf_rule(gbnf_parser *parser)
{
    spl_cursor *cursor = &parser->cursor;
    sampler_text text = take_rule_name(cursor);
    if (text.length == 0)
        return spl_cursor_expected(cursor, "a rule name, or '|' to continue the last rule");
    if (!take_definition_mark(cursor))
        return spl_cursor_expected(cursor, "'::='");

    spl_gbnf_name *name = spl_gbnf_names_enter(&parser->names, cursor, text);
    if (!name)
        return false;
    if (name->predefined)
        return blame_rule_name(cursor, text, "is already defined outside the grammar");
    if (name->defined_at)
        return blame_rule_name(cursor, text, "is defined twice");
    name->defined_at = text.bytes;

    spl_term rule = name->term;
    spl_term body;
    if (!parse_gbnf_choice(parser, &body))
        return false;
    if (spl_cursor_peek(cursor, 0) == ')')
        return spl_cursor_fail(cursor, cursor->at, SAMPLER_ERROR_SYNTAX, "this ')' closes nothing");
    spl_term_define(parser->terms, rule, body);
    return true;
}

static bool parse_gbnf_rules(gbnf_parser *parser)
{
    spl_cursor *cursor = &parser->cursor;
    skip_gbnf_space(cursor, true);
    while (cursor->at < cursor->end) {
        if (!parse_gbnf_rule(parser))
            return false;
        skip_gbnf_space(cursor, true);
    }
    const spl_gbnf_name *undefined = spl_gbnf_names_undefined(&parser->names);
    return !undefined || blame_rule_name(cursor, undefined->text, "is not defined");
}

static bool find_start_rule(gbnf_parser *parser, spl_term *start, const char **start_at)
{
    const spl_cursor *cursor = &parser->cursor;
    const char *chosen = cursor->front->options->start_rule;
    const char *wanted = chosen ? chosen : "root";
    sampler_text text = {wanted, strlen(wanted)};

    const spl_gbnf_name *name = spl_gbnf_names_enter(&parser->names, cursor, text);
    if (!name)
        return false;
    if (!name->defined_at && !name->predefined) {
        return spl_cursor_fail(cursor, cursor->text, SAMPLER_ERROR_SYNTAX,
                               "the start rule '%.*s' is not defined",
                               spl_quoted_length(text.bytes, text.length), text.bytes);
    }
    *start = name->term;
    *start_at = name->predefined ? cursor->text : name->defined_at;
    return true;
}

sampler_status spl_gbnf_compile(const spl_front_end *front, sampler_text text, spl_term *start,
                                const char **start_at)
{
    gbnf_parser parser = {.cursor = spl_cursor_start(front, text), .terms = front->terms};
    bool parsed = parse_gbnf_rules(&parser) && find_start_rule(&parser, start, start_at);

    spl_gbnf_names_free(&parser.names, front);
    spl_buffer_free(&parser.pending, front->allocator);
    spl_buffer_free(&parser.scratch, front->allocator);
    return parsed ? spl_terms_status(front->terms, front->error) : front->error->status;
}
