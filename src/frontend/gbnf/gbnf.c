/*
 * The rules of GBNF, by recursive descent. Groups and inlined rules recurse, to a limited depth.
 *
 *     rule     = name "::=" choice
 *     choice   = sequence ("|" sequence)*
 *     sequence = (atom repeat*)*
 *     atom     = terminal | name | "(" choice ")"
 *
 * XGrammar's EBNF is a dialect. There a rule runs on until the next one starts, and
 *
 *     rule     = name ("[" attributes "]")? "::=" choice ("(=" choice ")")?
 *     atom     = the same | macro "(" arguments ")"
 */
#include "base/text.h"
#include "frontend/gbnf/attributes.h"
#include "frontend/gbnf/parser.h"
#include "frontend/gbnf/terminals.h"

/* ---- Space and names ------------------------------------------------------------------------ */

void spl_gbnf_skip_space(spl_cursor *cursor, bool across_lines)
{
    bool in_comment = false;
    for (; cursor->at < cursor->end; cursor->at++) {
        char byte = *cursor->at;
        if (spl_is_line_end((uint8_t)byte)) {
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

/* In GBNF, the end of a line outside parentheses ends the rule. */
static void skip_space_in_rule(spl_gbnf_parser *parser)
{
    spl_gbnf_skip_space(&parser->cursor, parser->depth > 0 || parser->dialect == SPL_EBNF);
}

/* A bar continues a rule even from the start of a later line. */
static bool take_gbnf_bar(spl_cursor *cursor)
{
    spl_cursor ahead = *cursor;
    spl_gbnf_skip_space(&ahead, true);
    if (!spl_cursor_take(&ahead, "|"))
        return false;
    *cursor = ahead;
    return true;
}

static bool is_in_rule_name(int byte)
{
    return spl_is_letter(byte) || spl_is_digit(byte) || byte == '-' || byte == '_';
}

/* In EBNF a name may have dots in it. One that stands alone is still any character. */
sampler_text spl_gbnf_take_name(spl_cursor *cursor, spl_gbnf_dialect dialect)
{
    const char *from = cursor->at;
    while (is_in_rule_name(spl_cursor_peek(cursor, 0)) ||
           (dialect == SPL_EBNF && cursor->at > from && spl_cursor_peek(cursor, 0) == '.'))
        cursor->at++;
    return (sampler_text){from, (size_t)(cursor->at - from)};
}

static bool take_definition_mark(spl_cursor *cursor, spl_gbnf_dialect dialect)
{
    spl_gbnf_skip_space(cursor, dialect == SPL_EBNF);
    return spl_cursor_take(cursor, "::=");
}

static bool is_first_on_its_line(const spl_cursor *cursor)
{
    const char *at = cursor->at;
    while (at > cursor->text && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at == cursor->text || spl_is_line_end((uint8_t)at[-1]);
}

/* Only the mark after them tells attributes from a class. */
static bool starts_ebnf_rule(spl_cursor ahead)
{
    if (!is_first_on_its_line(&ahead) || spl_gbnf_take_name(&ahead, SPL_EBNF).length == 0)
        return false;
    if (spl_cursor_take(&ahead, "[")) {
        while (!spl_is_line_end(spl_cursor_peek(&ahead, 0)) && !spl_cursor_take(&ahead, "]"))
            ahead.at++;
    }
    return take_definition_mark(&ahead, SPL_EBNF);
}

static bool blame_rule_name(const spl_cursor *cursor, sampler_text name, const char *fault)
{
    return spl_cursor_fail(cursor, name.bytes, SAMPLER_ERROR_SYNTAX, "the rule '%.*s' %s",
                           spl_quoted_length(name.bytes, name.length), name.bytes, fault);
}

/* ---- Expressions ---------------------------------------------------------------------------- */

static bool parse_gbnf_choice(spl_gbnf_parser *parser, spl_term *term);

bool spl_gbnf_check_not_lazy(const spl_gbnf_parser *parser, const char *at, const char *what)
{
    return !parser->is_inlining ||
           spl_cursor_fail(&parser->cursor, at, SAMPLER_ERROR_UNSUPPORTED,
                           "%s is not supported in a lazy rule, or in one that it uses", what);
}

/* The texts of `body` that have no other one at their start. */
static spl_term shortest_matches(spl_terms *terms, spl_term body)
{
    spl_term more = spl_term_then(terms, spl_any_char(terms), spl_any_chars(terms));
    return spl_term_except(terms, body, spl_term_then(terms, body, more));
}

/* Reads the rule that is used at `at` again, since a difference cannot have rules in it. */
static bool inline_gbnf_rule(spl_gbnf_parser *parser, spl_gbnf_name *name, const char *at)
{
    if (name->is_inlined)
        return true;
    if (name->predefined || name->is_being_inlined)
        return spl_gbnf_check_not_lazy(parser, at, name->predefined ? "a named rule" : "recursion");
    if (!spl_cursor_check_nesting(&parser->cursor, at, parser->depth))
        return false;

    const char *resume_at = parser->cursor.at;
    parser->cursor.at = name->body_at;
    parser->depth++;
    name->is_being_inlined = true;
    name->is_inlined = parse_gbnf_choice(parser, &name->inlined);
    parser->depth--;
    parser->cursor.at = resume_at;
    if (name->is_inlined && name->is_lazy)
        name->inlined = shortest_matches(parser->terms, name->inlined);
    return name->is_inlined;
}

static bool parse_rule_use(spl_gbnf_parser *parser, spl_term *term)
{
    sampler_text text = spl_gbnf_take_name(&parser->cursor, parser->dialect);
    spl_cursor ahead = parser->cursor;
    if (take_definition_mark(&ahead, parser->dialect)) {
        return blame_rule_name(&ahead, text,
                               parser->depth > 0 ? "starts inside a group: a ')' is missing"
                                                 : "starts before the previous one has ended");
    }
    if (parser->dialect == SPL_EBNF && spl_cursor_peek(&ahead, 0) == '(' && spl_gbnf_is_macro(text))
        return spl_gbnf_parse_macro(parser, text, term);

    spl_gbnf_name *name = spl_gbnf_names_enter(&parser->names, &parser->cursor, text);
    if (!name || (parser->is_inlining && !inline_gbnf_rule(parser, name, text.bytes)))
        return false;
    *term = parser->is_inlining ? name->inlined : name->term;
    return true;
}

static bool parse_gbnf_group(spl_gbnf_parser *parser, spl_term *term)
{
    spl_cursor *cursor = &parser->cursor;
    const char *opening = cursor->at++;
    if (parser->dialect == SPL_EBNF)
        spl_cursor_take(cursor, "=");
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

static bool parse_gbnf_atom(spl_gbnf_parser *parser, spl_term *term)
{
    spl_cursor *cursor = &parser->cursor;
    int next = spl_cursor_peek(cursor, 0);
    switch (next) {
    case '"':
        return spl_gbnf_parse_literal(cursor, parser->dialect, &parser->scratch, term);
    case '[':
        return spl_gbnf_parse_class(cursor, parser->dialect, &parser->scratch, term);
    case '<':
    case '!':
        return spl_gbnf_check_not_lazy(parser, cursor->at, "a token") &&
               spl_gbnf_parse_tokens(cursor, &parser->scratch, term);
    case '(':
        return parse_gbnf_group(parser, term);
    case '.':
        cursor->at++;
        *term = spl_any_char(parser->terms);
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

/* {m}, {m,} or {m,n}; XGrammar prints the second as {m, -1} */
static bool parse_gbnf_bounds(spl_gbnf_parser *parser, spl_bounds *bounds)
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
        if ((parser->dialect == SPL_EBNF && spl_cursor_take(cursor, "-1")) ||
            !spl_cursor_take_decimal(cursor, &max))
            max = UINT64_MAX;
        skip_space_in_rule(parser);
    }
    if (!spl_cursor_take(cursor, "}"))
        return spl_cursor_expected(cursor, "'}'");
    if (cursor->front->is_forgiving && (max < min || max > SPL_MAX_REPEAT))
        max = max < min ? min : UINT64_MAX;
    return spl_cursor_check_bounds(cursor, opening, min, max, bounds);
}

/* Repeats stack: a+? is (a+)?, and not a lazy repeat. */
static bool parse_gbnf_repeats(spl_gbnf_parser *parser, spl_term *term)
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
static spl_term join_pending_terms(spl_gbnf_parser *parser, size_t base, gbnf_joiner *join)
{
    size_t count = SPL_BUFFER_COUNT(&parser->pending, spl_term) - base;
    if (count == 0)
        return SPL_EMPTY;
    const spl_term *stack = parser->pending.data;
    parser->pending.size = base * sizeof *stack;
    return join(parser->terms, stack + base, count);
}

static bool starts_look_ahead_hint(const spl_gbnf_parser *parser)
{
    spl_cursor ahead = parser->cursor;
    return parser->dialect == SPL_EBNF && spl_cursor_take(&ahead, "(=");
}

static bool ends_gbnf_sequence(const spl_gbnf_parser *parser)
{
    int byte = spl_cursor_peek(&parser->cursor, 0);
    return byte == '|' || byte == ')' || spl_is_line_end(byte) || starts_look_ahead_hint(parser) ||
           (parser->dialect == SPL_EBNF && starts_ebnf_rule(parser->cursor));
}

static bool parse_gbnf_sequence(spl_gbnf_parser *parser, spl_term *term)
{
    size_t base = SPL_BUFFER_COUNT(&parser->pending, spl_term);
    while (!ends_gbnf_sequence(parser)) {
        spl_term part = SPL_NOTHING;
        if (!parse_gbnf_atom(parser, &part) || !parse_gbnf_repeats(parser, &part))
            return false;
        if (!spl_cursor_append(&parser->cursor, &parser->pending, &part, sizeof part))
            return false;
    }
    *term = join_pending_terms(parser, base, spl_term_sequence);
    return spl_cursor_work(&parser->cursor, 0);
}

static bool parse_gbnf_choice(spl_gbnf_parser *parser, spl_term *term)
{
    size_t base = SPL_BUFFER_COUNT(&parser->pending, spl_term);
    do {
        spl_gbnf_skip_space(&parser->cursor, true);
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

/* What follows the '['. A capture changes no mask. */
static bool parse_ebnf_attributes(spl_gbnf_parser *parser, bool *is_lazy)
{
    spl_cursor *cursor = &parser->cursor;
    do {
        spl_gbnf_skip_space(cursor, false);
        sampler_text name = spl_gbnf_take_name(cursor, SPL_EBNF);
        bool is_capture = spl_text_is(name, "capture") || spl_text_is(name, "stop_capture");
        if (!is_capture && !spl_text_is(name, "lazy"))
            return spl_gbnf_refuse_attribute(cursor, name);
        *is_lazy |= !is_capture;

        spl_gbnf_skip_space(cursor, false);
        if (is_capture && spl_cursor_take(cursor, "=")) {
            spl_gbnf_skip_space(cursor, false);
            if (spl_cursor_peek(cursor, 0) != '"')
                return spl_cursor_expected(cursor, "a name in double quotes");
            if (!spl_gbnf_parse_string(cursor, SPL_EBNF, &parser->scratch, &name))
                return false;
            spl_gbnf_skip_space(cursor, false);
        }
    } while (spl_cursor_take(cursor, ","));
    return spl_cursor_take(cursor, "]") || spl_cursor_expected(cursor, "',' or ']'");
}

static bool parse_gbnf_rule(spl_gbnf_parser *parser)
{
    spl_cursor *cursor = &parser->cursor;
    sampler_text text = spl_gbnf_take_name(cursor, parser->dialect);
    if (text.length == 0)
        return spl_cursor_expected(cursor, "a rule name, or '|' to continue the last rule");
    bool is_lazy = false;
    if (parser->dialect == SPL_EBNF && spl_cursor_take(cursor, "[") &&
        !parse_ebnf_attributes(parser, &is_lazy))
        return false;
    if (!take_definition_mark(cursor, parser->dialect))
        return spl_cursor_expected(cursor, "'::='");

    spl_gbnf_name *name = spl_gbnf_names_enter(&parser->names, cursor, text);
    if (!name)
        return false;
    if (name->predefined)
        return blame_rule_name(cursor, text, "is already defined outside the grammar");
    if (name->defined_at && !cursor->front->is_forgiving)
        return blame_rule_name(cursor, text, "is defined twice");
    name->defined_at = text.bytes;
    name->body_at = cursor->at;
    name->is_lazy = is_lazy;

    spl_term body;
    if (!parse_gbnf_choice(parser, &body))
        return false;
    spl_term_define(parser->terms, name->term, body);

    /* A look-ahead hint says what follows the rule in any case, and changes no language. */
    if (starts_look_ahead_hint(parser) && !parse_gbnf_group(parser, &body))
        return false;
    if (spl_cursor_peek(cursor, 0) == ')')
        return spl_cursor_fail(cursor, cursor->at, SAMPLER_ERROR_SYNTAX, "this ')' closes nothing");
    return true;
}

static bool parse_gbnf_rules(spl_gbnf_parser *parser)
{
    spl_cursor *cursor = &parser->cursor;
    spl_gbnf_skip_space(cursor, true);
    while (cursor->at < cursor->end) {
        if (!parse_gbnf_rule(parser))
            return false;
        spl_gbnf_skip_space(cursor, true);
    }
    const spl_gbnf_name *undefined = spl_gbnf_names_undefined(&parser->names);
    return !undefined || blame_rule_name(cursor, undefined->text, "is not defined");
}

static bool define_lazy_rules(spl_gbnf_parser *parser)
{
    const spl_front_end *front = parser->cursor.front;
    sampler_grammar_options options = *front->options;
    options.literals_are_text = true;
    spl_front_end without_tokens = *front;
    without_tokens.options = &options;

    parser->cursor.front = &without_tokens;
    parser->is_inlining = true;
    bool is_sound = true;
    for (spl_gbnf_name *name = parser->names.last; name && is_sound; name = name->previous) {
        if (name->is_lazy) {
            is_sound = inline_gbnf_rule(parser, name, name->defined_at);
            spl_term_define(parser->terms, name->term, name->inlined);
        }
    }
    parser->cursor.front = front;
    return is_sound;
}

static bool find_start_rule(spl_gbnf_parser *parser, spl_term *start, const char **start_at)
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

sampler_status spl_gbnf_compile(const spl_front_end *front, spl_gbnf_dialect dialect,
                                sampler_text text, spl_term *start, const char **start_at)
{
    spl_gbnf_parser parser = {spl_cursor_start(front, text), front->terms, .dialect = dialect};
    bool parsed = parse_gbnf_rules(&parser) && define_lazy_rules(&parser) &&
                  find_start_rule(&parser, start, start_at);

    spl_gbnf_names_free(&parser.names, front);
    spl_buffer_free(&parser.pending, front->allocator);
    spl_buffer_free(&parser.scratch, front->allocator);
    return parsed ? spl_terms_status(front->terms, front->error) : front->error->status;
}
