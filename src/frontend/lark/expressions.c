/* The right side of a definition. Only groups and nested grammars recurse. */
#include "frontend/lark/parser.h"

/* A schema or a regex at the bottom needs stack of its own, and a structural tag may lie above. */
enum { MAX_LARK_DEPTH = 32 };

/* ---- Atoms ---------------------------------------------------------------------------------- */

static bool check_lark_depth(const spl_lark_grammar *lark, const char *at)
{
    if (lark->depth < MAX_LARK_DEPTH)
        return true;
    return spl_cursor_fail(&lark->cursor, at, SAMPLER_ERROR_LIMIT,
                           "groups and grammars nest more than %d deep", MAX_LARK_DEPTH);
}

static spl_lark_node *add_lark_repeat(spl_lark_grammar *lark, spl_lark_node *body,
                                      spl_bounds bounds)
{
    return spl_lark_add(
        lark,
        &(spl_lark_node){.kind = SPL_LARK_REPEAT, .at = body->at, .left = body, .bounds = bounds});
}

static spl_lark_node *parse_lark_group(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    const char *opening = cursor->at++;
    if (!check_lark_depth(lark, opening))
        return NULL;
    lark->depth++;
    spl_lark_node *inside = spl_lark_parse_choice(lark);
    lark->depth--;
    if (!inside)
        return NULL;

    bool is_optional = *opening == '[';
    if (spl_lark_take_mark(cursor, is_optional ? "]" : ")"))
        return is_optional ? add_lark_repeat(lark, inside, (spl_bounds){0, 1}) : inside;
    spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX,
                    "this '%c' is not closed on its line, and the next does not start with '|'",
                    *opening);
    return NULL;
}

/* What follows "%lark". */
static spl_lark_node *parse_nested_lark(spl_lark_grammar *lark, const char *at)
{
    spl_cursor *cursor = &lark->cursor;
    if (!check_lark_depth(lark, at) ||
        !(spl_lark_take_mark(cursor, "{") || spl_cursor_expected(cursor, "'{'")))
        return NULL;

    spl_lark_grammar inner = {*cursor, lark->terms, lark->dropped, lark->listed,
                              .depth = lark->depth + 1};
    spl_lark_node node = {.kind = SPL_LARK_NESTED, .at = at};
    bool parsed = spl_lark_parse_grammar(&inner, &node.spelt, &(const char *){NULL});
    *cursor = inner.cursor;
    spl_lark_free(&inner);
    if (parsed && spl_cursor_take(cursor, "}"))
        return spl_lark_add(lark, &node);
    if (parsed)
        spl_cursor_fail(cursor, at, SAMPLER_ERROR_SYNTAX, "this %%lark is never closed");
    return NULL;
}

static spl_lark_node *parse_keyword_atom(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    const char *at = cursor->at;
    if (spl_cursor_take(cursor, "%json"))
        return spl_lark_parse_schema(lark, at);
    if (spl_cursor_take(cursor, "%regex"))
        return spl_lark_parse_substrings(lark, at);
    if (spl_cursor_take(cursor, "%lark"))
        return parse_nested_lark(lark, at);
    if (spl_cursor_take(cursor, "%if"))
        spl_lark_refuse(cursor, at, "the %if of a parametric rule");
    else
        spl_cursor_fail(cursor, at, SAMPLER_ERROR_SYNTAX, "expected %%json, %%regex or %%lark");
    return NULL;
}

static spl_lark_node *parse_grammar_use(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    const char *at = cursor->at++;
    sampler_text name = spl_lark_take_word(cursor);
    const spl_term *term =
        lark->listed ? spl_index_get(lark->listed, cursor->front, NULL, name) : NULL;
    if (term)
        return spl_lark_add(lark,
                            &(spl_lark_node){.kind = SPL_LARK_NESTED, .at = at, .spelt = *term});
    if (spl_cursor_work(cursor, 0))
        spl_cursor_fail(cursor, at, SAMPLER_ERROR_SYNTAX,
                        "no grammar in the list \"grammars\" has the name '%.*s'",
                        spl_quoted_length(name.bytes, name.length), name.bytes);
    return NULL;
}

static bool check_plain_use(const spl_lark_grammar *lark, sampler_text name)
{
    spl_cursor ahead = lark->cursor;
    if (spl_cursor_take(&ahead, "::"))
        return spl_lark_refuse(&ahead, name.bytes, "a parametric rule");
    if (spl_lark_take_mark(&ahead, ":"))
        return spl_lark_blame(lark, name.bytes, name, "must start on a line of its own");
    if (spl_cursor_take(&ahead, "{")) {
        int next = spl_lark_skip_blanks(&ahead);
        if (spl_is_letter(next) || next == '"' || next == '_')
            return spl_lark_refuse(&ahead, name.bytes, "a template");
    }
    return true;
}

static spl_lark_node *parse_name_use(spl_lark_grammar *lark)
{
    sampler_text name = {0};
    if (!spl_lark_parse_name(&lark->cursor, &name) || !check_plain_use(lark, name))
        return NULL;
    spl_lark_node node = {
        .kind = SPL_LARK_NAME, .at = name.bytes, .named = spl_lark_name(lark, name)};
    return node.named ? spl_lark_add(lark, &node) : NULL;
}

spl_lark_node *spl_lark_parse_atom(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    int next = spl_lark_skip_blanks(cursor);
    switch (next) {
    case '"':
    case '\'':
        return spl_lark_parse_literal(lark);
    case '/':
        return spl_lark_parse_regex(lark);
    case '<':
        return spl_lark_parse_token(lark);
    case '(':
    case '[':
        return parse_lark_group(lark);
    case '%':
        return parse_keyword_atom(lark);
    case '@':
        return parse_grammar_use(lark);
    case '*':
    case '+':
    case '?':
    case '{':
        spl_cursor_fail(cursor, cursor->at, SAMPLER_ERROR_SYNTAX,
                        "'%c' has nothing to repeat; a repeat of a repeat needs parentheses", next);
        return NULL;
    default:
        if (spl_is_letter(next) || next == '_')
            return parse_name_use(lark);
        spl_cursor_expected(cursor, "a name, a \"literal\", a /regex/ or a (group)");
        return NULL;
    }
}

/* ---- Repeats -------------------------------------------------------------------------------- */

static bool take_lark_count(spl_cursor *cursor, uint64_t *count)
{
    spl_lark_skip_blanks(cursor);
    return spl_cursor_take_decimal(cursor, count);
}

/* Before a number, a '~' is a repeat. Otherwise it is the complement of the next atom. */
static bool starts_lark_count(spl_cursor cursor)
{
    return spl_cursor_take(&cursor, "{") ||
           (spl_cursor_take(&cursor, "~") && spl_is_digit(spl_lark_skip_blanks(&cursor)));
}

/* ~m, ~m..n, {m}, {m,n}, {m,} or {,n} */
static bool parse_lark_count(spl_cursor *cursor, spl_bounds *bounds)
{
    const char *opening = cursor->at++;
    bool is_braced = *opening == '{';
    uint64_t min = 0;
    bool has_min = take_lark_count(cursor, &min);
    uint64_t max = min;
    spl_cursor ahead = *cursor;
    if (spl_lark_take_mark(&ahead, is_braced ? "," : "..")) {
        *cursor = ahead;
        max = UINT64_MAX;
        if (!take_lark_count(cursor, &max) && !is_braced)
            return spl_cursor_expected(cursor, "a number");
    } else if (!has_min) {
        return spl_cursor_expected(cursor, "a number");
    }
    if (is_braced && !spl_lark_take_mark(cursor, "}"))
        return spl_cursor_expected(cursor, "'}'");
    if (max == 0 && min == 0)
        return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX,
                               "a repeat must allow its item at least once");
    return spl_cursor_check_bounds(cursor, opening, min, max, bounds);
}

static spl_lark_node *parse_lark_item(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    const char *at = cursor->at;
    bool is_complement = spl_cursor_take(cursor, "~");
    spl_lark_node *item = spl_lark_parse_atom(lark);
    if (item && is_complement)
        item = spl_lark_add(lark, &(spl_lark_node){.kind = SPL_LARK_NOT, .at = at, .left = item});
    if (!item)
        return NULL;

    spl_lark_skip_blanks(cursor);
    spl_bounds bounds = {0};
    if (starts_lark_count(*cursor))
        return parse_lark_count(cursor, &bounds) ? add_lark_repeat(lark, item, bounds) : NULL;
    return spl_cursor_take_repeat_mark(cursor, &bounds) ? add_lark_repeat(lark, item, bounds)
                                                        : item;
}

/* ---- Sequences, intersections and choices --------------------------------------------------- */

static bool ends_lark_sequence(spl_cursor *cursor)
{
    int next = spl_lark_skip_blanks(cursor);
    return next == '|' || next == '&' || next == ')' || next == ']' || next == '}' ||
           (next == '-' && spl_cursor_peek(cursor, 1) == '>') || spl_is_line_end(next);
}

static spl_lark_node *pop_lark_item(spl_buffer *stack)
{
    stack->size -= sizeof(spl_lark_node *);
    return ((spl_lark_node **)stack->data)[SPL_BUFFER_COUNT(stack, spl_lark_node *)];
}

/* It is nested as a (b (c d)), so that each rest of it is a node. */
static spl_lark_node *parse_lark_sequence(spl_lark_grammar *lark)
{
    spl_buffer *stack = &lark->pending;
    size_t base = stack->size;
    while (!ends_lark_sequence(&lark->cursor)) {
        spl_lark_node *item = parse_lark_item(lark);
        if (!item || !spl_cursor_append(&lark->cursor, stack, &item, sizeof(spl_lark_node *)))
            return NULL;
    }
    if (stack->size == base)
        return spl_lark_add_text(lark, lark->cursor.at, SPL_EMPTY);
    spl_lark_node *rest = pop_lark_item(stack);
    while (rest && stack->size > base)
        rest = spl_lark_add_pair(lark, SPL_LARK_THEN, pop_lark_item(stack), rest);
    return rest;
}

static spl_lark_node *parse_lark_option(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    spl_lark_node *option = parse_lark_sequence(lark);
    while (option && spl_cursor_peek(cursor, 0) == '&') {
        const char *at = cursor->at++;
        spl_lark_node *other = parse_lark_sequence(lark);
        option = other ? spl_lark_add_pair(lark, SPL_LARK_BOTH, option, other) : NULL;
        if (option)
            option->at = at;
    }
    /* An alias names a branch of Lark's tree, and there is none here. */
    if (option && spl_cursor_take(cursor, "->") && !spl_lark_parse_name(cursor, &(sampler_text){0}))
        return NULL;
    return option;
}

/* A bar continues a definition even from the start of a later line. */
static bool take_lark_bar(spl_cursor *cursor)
{
    spl_cursor ahead = *cursor;
    if (spl_lark_skip_lines(&ahead) != '|')
        return false;
    cursor->at = ahead.at + 1;
    return true;
}

spl_lark_node *spl_lark_parse_choice(spl_lark_grammar *lark)
{
    spl_lark_node *first = parse_lark_option(lark);
    spl_lark_node *last = first;
    while (last && take_lark_bar(&lark->cursor)) {
        last->next_option = parse_lark_option(lark);
        last = last->next_option;
    }
    return last && last != first ? spl_lark_add_pair(lark, SPL_LARK_CHOICE, first, NULL) : last;
}
