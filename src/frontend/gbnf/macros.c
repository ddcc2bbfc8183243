/* The macros of XGrammar's EBNF. Each reads its arguments one at a time, and then gives a term. */
#include "base/error.h"
#include "base/text.h"
#include "frontend/gbnf/parser.h"
#include "frontend/gbnf/terminals.h"
#include "frontend/literal.h"
#include "frontend/substrings.h"

/* What the arguments have said so far. Each macro uses some of the members. */
typedef struct macro_call {
    spl_gbnf_parser *parser;
    spl_cursor *cursor;
    const char *at;
    spl_buffer parts;    /* spl_term: chunks, or what each triggering token starts */
    spl_buffer ids;      /* spl_range */
    spl_buffer patterns; /* spl_trigger_pattern */
    spl_buffer regex;
    const char *regex_at;
    unsigned flags;
    bool is_json_string, loops;
} macro_call;

/* ---- Values --------------------------------------------------------------------------------- */

typedef bool macro_reader(macro_call *call);

static bool take_macro_mark(macro_call *call, const char *mark)
{
    spl_gbnf_skip_space(call->cursor, true);
    bool is_there = spl_cursor_take(call->cursor, mark);
    spl_gbnf_skip_space(call->cursor, true);
    return is_there;
}

/* (a, b), where a comma may follow the last */
static bool parse_macro_list(macro_call *call, macro_reader *read)
{
    if (!take_macro_mark(call, "("))
        return spl_cursor_expected(call->cursor, "'('");
    while (spl_cursor_peek(call->cursor, 0) != ')') {
        if (!read(call))
            return false;
        if (!take_macro_mark(call, ","))
            break;
    }
    return spl_cursor_take(call->cursor, ")") || spl_cursor_expected(call->cursor, "',' or ')'");
}

/* Takes "name =" if it is next. */
static bool take_argument_name(macro_call *call, const char *name)
{
    spl_cursor before = *call->cursor;
    if (spl_cursor_take(call->cursor, name) && take_macro_mark(call, "="))
        return true;
    *call->cursor = before;
    return false;
}

static bool parse_macro_flag(macro_call *call, bool *flag)
{
    *flag = spl_cursor_take(call->cursor, "true");
    return *flag || spl_cursor_take(call->cursor, "false") ||
           spl_cursor_expected(call->cursor, "true or false");
}

static bool parse_macro_string(macro_call *call, spl_buffer *room, sampler_text *string)
{
    if (spl_cursor_peek(call->cursor, 0) != '"')
        return spl_cursor_expected(call->cursor, "a text in double quotes");
    return spl_gbnf_parse_string(call->cursor, SPL_EBNF, room, string);
}

static bool refuse_macro_argument(const macro_call *call, const char *expected)
{
    spl_cursor ahead = *call->cursor;
    sampler_text name = spl_gbnf_take_name(&ahead, SPL_EBNF);
    if (name.length == 0)
        return spl_cursor_expected(&ahead, expected);
    return spl_cursor_fail(&ahead, name.bytes, SAMPLER_ERROR_SYNTAX, "expected %s, not '%.*s'",
                           expected, spl_quoted_length(name.bytes, name.length), name.bytes);
}

static bool add_macro_part(macro_call *call, spl_term part)
{
    return spl_cursor_append(call->cursor, &call->parts, &part, sizeof part);
}

/* ---- Regex and Substring -------------------------------------------------------------------- */

static bool read_regex_flags(macro_call *call)
{
    const char *at = call->cursor->at;
    sampler_text letters = {0};
    if (!parse_macro_string(call, &call->parser->scratch, &letters))
        return false;
    call->flags = 0;
    for (size_t i = 0; i < letters.length; i++) {
        if (letters.bytes[i] != 'i' && letters.bytes[i] != 's' && letters.bytes[i] != 'u')
            return spl_cursor_fail(call->cursor, at, SAMPLER_ERROR_UNSUPPORTED,
                                   "only the flags i, s and u are supported");
        call->flags |= letters.bytes[i] == 'i' ? SPL_REGEX_IGNORE_CASE : 0;
        call->flags |= letters.bytes[i] == 's' ? SPL_REGEX_DOT_ALL : 0;
    }
    return true;
}

static bool read_regex_argument(macro_call *call)
{
    if (!call->regex_at) {
        call->regex_at = call->cursor->at;
        return parse_macro_string(call, &call->regex, &(sampler_text){0});
    }
    if (take_argument_name(call, "flags"))
        return read_regex_flags(call);
    if (take_argument_name(call, "json_string"))
        return parse_macro_flag(call, &call->is_json_string);
    return refuse_macro_argument(call, "flags or json_string");
}

static bool finish_regex_macro(macro_call *call, spl_term *term)
{
    static const spl_range needs_no_escape[] = {{' ', '!'}, {'#', '['}, {']', SPL_MAX_CODE_POINT}};
    const spl_front_end *front = call->cursor->front;
    if (!call->regex_at)
        return spl_cursor_fail(call->cursor, call->at, SAMPLER_ERROR_SYNTAX, "it needs a regex");

    spl_regex_mode mode = {.dialect = SPL_RUST, .flags = call->flags};
    sampler_text regex = {call->regex.size ? call->regex.data : "", call->regex.size};
    if (spl_regex_compile(front, regex, mode, term) != SAMPLER_OK) {
        /* The regex has lost its escapes, so its own places are not those of the grammar. */
        spl_error_prefix(front->error, "in this regex, ");
        spl_error_locate(front->error, call->cursor->text, call->regex_at);
        return false;
    }
    if (call->is_json_string) {
        spl_term one = spl_term_chars(front->terms, needs_no_escape, SPL_COUNT_OF(needs_no_escape));
        *term = spl_term_both(front->terms, *term,
                              spl_term_repeat(front->terms, one, 0, SPL_UNBOUNDED));
    }
    return true;
}

static bool read_substring_argument(macro_call *call)
{
    sampler_text chunk = {0};
    return parse_macro_string(call, &call->parser->scratch, &chunk) &&
           add_macro_part(call, spl_term_text(call->parser->terms, chunk.bytes, chunk.length));
}

static bool finish_substring(macro_call *call, spl_term *term)
{
    *term = spl_runs_of_chunks(call->parser->terms, call->parts.data,
                               SPL_BUFFER_COUNT(&call->parts, spl_term));
    return true;
}

/* ---- Token and ExcludeToken ----------------------------------------------------------------- */

static bool read_token_argument(macro_call *call)
{
    uint32_t id = 0;
    return spl_gbnf_parse_token_id(call->cursor, &id) &&
           spl_cursor_append(call->cursor, &call->ids, &(spl_range){id, id}, sizeof(spl_range));
}

static bool finish_listed_ids(macro_call *call, bool negated, spl_term *term)
{
    if (call->ids.size == 0)
        return spl_cursor_fail(call->cursor, call->at, SAMPLER_ERROR_SYNTAX, "it needs a token id");
    return spl_gbnf_token_term(call->cursor, call->at, &call->ids, negated, term);
}

static bool finish_token_macro(macro_call *call, spl_term *term)
{
    return finish_listed_ids(call, false, term);
}

static bool finish_exclude_token(macro_call *call, spl_term *term)
{
    return finish_listed_ids(call, true, term);
}

/* ---- TagDispatch and TokenTagDispatch ------------------------------------------------------- */

/* The rest of a pair: , rule) */
static bool parse_dispatched_rule(macro_call *call, spl_term *rule)
{
    spl_cursor *cursor = call->cursor;
    if (!take_macro_mark(call, ","))
        return spl_cursor_expected(cursor, "','");
    sampler_text text = spl_gbnf_take_name(cursor, SPL_EBNF);
    if (text.length == 0)
        return spl_cursor_expected(cursor, "a rule name");
    const spl_gbnf_name *name = spl_gbnf_names_enter(&call->parser->names, cursor, text);
    if (!name)
        return false;
    *rule = name->term;
    take_macro_mark(call, ",");
    return spl_cursor_take(cursor, ")") || spl_cursor_expected(cursor, "')'");
}

static bool read_dispatch_argument(macro_call *call, macro_reader *read_pair,
                                   macro_reader *read_excluded)
{
    if (take_macro_mark(call, "("))
        return read_pair(call);
    if (take_argument_name(call, "excludes"))
        return parse_macro_list(call, read_excluded);
    if (take_argument_name(call, "loop_after_dispatch"))
        return parse_macro_flag(call, &call->loops);
    return refuse_macro_argument(call, "a (trigger, rule), excludes or loop_after_dispatch");
}

/* An excluded text is a trigger that leads nowhere. */
static bool read_dispatch_text(macro_call *call, bool has_rule)
{
    const char *at = call->cursor->at;
    sampler_text text = {0};
    if (!parse_macro_string(call, &call->parser->scratch, &text))
        return false;
    if (text.length == 0)
        return spl_cursor_fail(call->cursor, at, SAMPLER_ERROR_SYNTAX, "it must not be empty");
    spl_trigger_pattern pattern = {spl_literal(call->cursor->front, text), SPL_EMPTY,
                                   .target = SPL_NOTHING};
    return (!has_rule || parse_dispatched_rule(call, &pattern.target)) &&
           spl_cursor_append(call->cursor, &call->patterns, &pattern, sizeof pattern);
}

static bool read_tag_pair(macro_call *call)
{
    return read_dispatch_text(call, true);
}

static bool read_excluded_text(macro_call *call)
{
    return read_dispatch_text(call, false);
}

static bool read_tag_dispatch_argument(macro_call *call)
{
    return read_dispatch_argument(call, read_tag_pair, read_excluded_text);
}

static bool finish_tag_dispatch(macro_call *call, spl_term *term)
{
    spl_trigger_pattern *patterns = call->patterns.data;
    size_t count = SPL_BUFFER_COUNT(&call->patterns, spl_trigger_pattern);
    for (size_t i = 0; i < count; i++) {
        if (call->loops && patterns[i].target != SPL_NOTHING)
            patterns[i].after = SPL_AFTER_TARGET_LOOP;
    }
    *term = spl_term_free_text(call->parser->terms, patterns, count, 0);
    return true;
}

static bool read_token_pair(macro_call *call)
{
    spl_terms *terms = call->parser->terms;
    spl_term rule = SPL_NOTHING;
    if (!read_token_argument(call) || !parse_dispatched_rule(call, &rule))
        return false;
    const spl_range *ids = call->ids.data;
    spl_term trigger =
        spl_term_tokens(terms, &ids[SPL_BUFFER_COUNT(&call->ids, spl_range) - 1], 1, false);
    return add_macro_part(call, spl_term_then(terms, trigger, rule));
}

static bool read_token_dispatch_argument(macro_call *call)
{
    return read_dispatch_argument(call, read_token_pair, read_token_argument);
}

static bool finish_token_dispatch(macro_call *call, spl_term *term)
{
    spl_terms *terms = call->parser->terms;
    spl_term other = SPL_NOTHING;
    if (!spl_gbnf_token_term(call->cursor, call->at, &call->ids, true, &other))
        return false;
    spl_term triggered =
        spl_term_choice(terms, call->parts.data, SPL_BUFFER_COUNT(&call->parts, spl_term));
    spl_term turn = call->loops ? spl_term_either(terms, other, triggered) : other;
    *term = spl_term_then(terms, spl_term_repeat(terms, turn, 0, SPL_UNBOUNDED),
                          spl_term_repeat(terms, triggered, 0, !call->loops));
    return true;
}

/* ---- The macros ----------------------------------------------------------------------------- */

static const struct ebnf_macro {
    const char *name;
    macro_reader *read_argument;
    bool (*finish)(macro_call *call, spl_term *term);
    bool is_text;
} ebnf_macros[] = {
    {"Regex", read_regex_argument, finish_regex_macro, true},
    {"Substring", read_substring_argument, finish_substring, true},
    {"Token", read_token_argument, finish_token_macro, false},
    {"ExcludeToken", read_token_argument, finish_exclude_token, false},
    {"TagDispatch", read_tag_dispatch_argument, finish_tag_dispatch, false},
    {"TokenTagDispatch", read_token_dispatch_argument, finish_token_dispatch, false},
};

static const struct ebnf_macro *find_ebnf_macro(sampler_text name)
{
    for (size_t i = 0; i < SPL_COUNT_OF(ebnf_macros); i++) {
        if (spl_text_is(name, ebnf_macros[i].name))
            return &ebnf_macros[i];
    }
    return NULL;
}

bool spl_gbnf_is_macro(sampler_text name)
{
    return find_ebnf_macro(name) != NULL;
}

bool spl_gbnf_parse_macro(spl_gbnf_parser *parser, sampler_text name, spl_term *term)
{
    const struct ebnf_macro *macro = find_ebnf_macro(name);
    if (!macro->is_text && !spl_gbnf_check_not_lazy(parser, name.bytes, macro->name))
        return false;

    /* In XGrammar, the dot of a regex without flags matches a line end too. */
    macro_call call = {parser, &parser->cursor, name.bytes, .flags = SPL_REGEX_DOT_ALL,
                       .loops = true};
    bool parsed = parse_macro_list(&call, macro->read_argument) && macro->finish(&call, term);
    spl_buffer *buffers[] = {&call.parts, &call.ids, &call.patterns, &call.regex};
    for (size_t i = 0; i < SPL_COUNT_OF(buffers); i++)
        spl_buffer_free(buffers[i], parser->cursor.front->allocator);
    return parsed;
}
