/* The lines of a grammar: rules with their attributes, terminals, and directives. */
#include "base/text.h"
#include "frontend/gbnf/attributes.h"
#include "frontend/lark/parser.h"

/* ---- Rules and terminals -------------------------------------------------------------------- */

static spl_lark_definition *begin_definition(spl_lark_grammar *lark, sampler_text name)
{
    spl_lark_definition *definition = spl_lark_name(lark, name);
    if (!definition)
        return NULL;
    if (definition->defined_at) {
        spl_lark_blame(lark, name.bytes, name, "is defined twice");
        return NULL;
    }
    definition->defined_at = name.bytes;
    definition->first_node = spl_lark_node_count(lark);
    return definition;
}

/* A capture changes no mask. `*ending` gets what must follow the body, if anything. */
static bool parse_lark_attribute(spl_lark_grammar *lark, spl_lark_definition *rule,
                                 spl_lark_node **ending)
{
    spl_cursor *cursor = &lark->cursor;
    spl_lark_skip_blanks(cursor);
    sampler_text name = spl_lark_take_word(cursor);
    if (spl_text_is(name, "lazy")) {
        rule->is_lazy = true;
        return true;
    }
    if (spl_text_is(name, "capture") || spl_text_is(name, "stop_capture"))
        return !spl_lark_take_mark(cursor, "=") || spl_lark_parse_string(lark, &(sampler_text){0});
    if (!spl_text_is(name, "suffix") && !spl_text_is(name, "stop"))
        return spl_gbnf_refuse_attribute(cursor, name);

    if (*ending)
        return spl_cursor_fail(cursor, name.bytes, SAMPLER_ERROR_SYNTAX,
                               "a rule can have only one stop or suffix");
    if (!spl_lark_take_mark(cursor, "="))
        return spl_cursor_expected(cursor, "'='");
    *ending = spl_lark_parse_atom(lark);
    /* With stop="", the rule runs on until the end token. */
    rule->is_lazy |= *ending && (*ending)->bytes != SPL_EMPTY;
    return *ending != NULL;
}

/* All between a name and its body. */
static bool parse_definition_head(spl_lark_grammar *lark, spl_lark_definition *definition,
                                  spl_lark_node **ending)
{
    spl_cursor *cursor = &lark->cursor;
    if (spl_lark_take_mark(cursor, "[")) {
        if (definition->is_lexeme)
            return spl_lark_blame(lark, cursor->at - 1, definition->name,
                                  "cannot have attributes, which are for rules");
        do {
            if (!parse_lark_attribute(lark, definition, ending))
                return false;
        } while (spl_lark_take_mark(cursor, ","));
        if (!spl_cursor_take(cursor, "]"))
            return spl_cursor_expected(cursor, "',' or ']'");
        definition->is_lexeme = definition->is_lazy || *ending;
    }

    int next = spl_lark_skip_blanks(cursor);
    const char *at = cursor->at;
    if (next == '.' || next == '{')
        return spl_lark_refuse(cursor, at, next == '.' ? "a priority" : "a template");
    if (spl_cursor_take(cursor, "::="))
        return spl_cursor_fail(cursor, at, SAMPLER_ERROR_SYNTAX, "expected ':', not '::='");
    if (spl_cursor_take(cursor, "::"))
        return spl_lark_refuse(cursor, at, "a parametric rule");
    return spl_cursor_take(cursor, ":") || spl_cursor_expected(cursor, "':'");
}

static bool parse_lark_definition(spl_lark_grammar *lark)
{
    /* These marks shape Lark's trees. */
    spl_cursor_take(&lark->cursor, "!");
    spl_cursor_take(&lark->cursor, "?");

    sampler_text name = {0};
    spl_lark_node *ending = NULL;
    spl_lark_definition *definition =
        spl_lark_parse_name(&lark->cursor, &name) ? begin_definition(lark, name) : NULL;
    if (!definition || !parse_definition_head(lark, definition, &ending))
        return false;
    if (!lark->first_rule && !spl_lark_is_terminal_name(name))
        lark->first_rule = definition;

    definition->body = spl_lark_parse_choice(lark);
    if (definition->body && ending)
        definition->body = spl_lark_add_pair(lark, SPL_LARK_THEN, definition->body, ending);
    return definition->body != NULL;
}

/* ---- Directives ----------------------------------------------------------------------------- */

static bool parse_ignored(spl_lark_grammar *lark)
{
    spl_lark_definition *ignored = spl_lark_take(lark, sizeof *ignored);
    if (!ignored)
        return false;
    if (spl_is_line_end(spl_lark_skip_blanks(&lark->cursor)))
        return spl_cursor_expected(&lark->cursor, "what to ignore");
    ignored->is_lexeme = true;
    ignored->first_node = spl_lark_node_count(lark);
    ignored->body = spl_lark_parse_choice(lark);
    return ignored->body && spl_cursor_append(&lark->cursor, &lark->ignored, &ignored,
                                              sizeof(spl_lark_definition *));
}

/* NAME, or NAME -> ALIAS */
static bool parse_imported(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    sampler_text name = {0};
    if (!spl_lark_parse_name(cursor, &name))
        return false;
    sampler_text alias = name;
    if (spl_lark_take_mark(cursor, "->") && !spl_lark_parse_name(cursor, &alias))
        return false;

    spl_lark_definition *terminal = begin_definition(lark, alias);
    if (!terminal)
        return false;
    terminal->is_lexeme = true;
    terminal->body = spl_lark_common_terminal(lark, name);
    return terminal->body != NULL;
}

static bool parse_import(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    spl_lark_skip_blanks(cursor);
    sampler_text module = spl_lark_take_word(cursor);
    if (!spl_text_is(module, "common"))
        return spl_lark_refuse(cursor, module.bytes, "a module other than 'common'");
    if (spl_lark_take_mark(cursor, "."))
        return parse_imported(lark);
    if (!spl_cursor_take(cursor, "("))
        return spl_cursor_expected(cursor, "'.' or '('");
    do {
        if (!parse_imported(lark))
            return false;
    } while (spl_lark_take_mark(cursor, ","));
    return spl_cursor_take(cursor, ")") || spl_cursor_expected(cursor, "',' or ')'");
}

static bool parse_directive(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    const char *at = cursor->at++;
    sampler_text name = spl_lark_take_word(cursor);
    if (spl_text_is(name, "ignore"))
        return parse_ignored(lark);
    if (spl_text_is(name, "import"))
        return parse_import(lark);
    if (spl_text_is(name, "llguidance"))
        return spl_lark_parse_options(lark);

    bool is_known = spl_text_is(name, "declare") || spl_text_is(name, "override") ||
                    spl_text_is(name, "extend");
    return spl_cursor_fail(cursor, at, is_known ? SAMPLER_ERROR_UNSUPPORTED : SAMPLER_ERROR_SYNTAX,
                           "the directive '%.*s' is %s", spl_cursor_quoted_since(cursor, at), at,
                           is_known ? "not supported" : "unknown");
}

/* ---- The whole ------------------------------------------------------------------------------ */

static bool ends_lark_grammar(const spl_lark_grammar *lark, int next)
{
    return next == SPL_END_OF_TEXT || (next == '}' && lark->depth > 0);
}

static bool parse_lark_lines(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    for (int next; !ends_lark_grammar(lark, next = spl_lark_skip_lines(cursor));) {
        if (!(next == '%' ? parse_directive(lark) : parse_lark_definition(lark)))
            return false;
        next = spl_lark_skip_blanks(cursor);
        if (!spl_is_line_end(next) && !ends_lark_grammar(lark, next))
            return spl_cursor_expected(cursor, "the end of the line");
    }
    return true;
}

bool spl_lark_parse_grammar(spl_lark_grammar *lark, spl_term *start, const char **start_at)
{
    const char *from = lark->cursor.at;
    spl_lark_definition *rule =
        parse_lark_lines(lark) ? spl_lark_name(lark, spl_text_of("start")) : NULL;
    if (!rule)
        return false;
    if (!rule->defined_at && lark->first_rule && lark->cursor.front->is_forgiving)
        rule = lark->first_rule;
    if (!rule->defined_at)
        return spl_lark_blame(lark, from, rule->name, "is not defined");
    *start_at = rule->defined_at;
    return spl_lark_resolve(lark, rule) && spl_lark_start_term(lark, rule, start);
}
