#include "compile/syntax_hint.h"

#include "base/text.h"
#include "frontend/gbnf/parser.h"

#include <stdio.h>

spl_look spl_look_of(sampler_text text)
{
    spl_cursor cursor = spl_cursor_start(NULL, text);
    spl_cursor_take(&cursor, "\xEF\xBB\xBF");
    spl_gbnf_skip_space(&cursor, true);
    if (spl_cursor_take(&cursor, "{")) {
        spl_gbnf_skip_space(&cursor, true);
        return spl_cursor_take(&cursor, "\"grammars\"") ? SPL_LOOKS_LIKE_LARK : SPL_LOOKS_LIKE_JSON;
    }
    if (spl_cursor_take(&cursor, "%") || spl_cursor_take(&cursor, "//"))
        return SPL_LOOKS_LIKE_LARK;

    spl_cursor_take(&cursor, "!");
    spl_cursor_take(&cursor, "?");
    if (spl_gbnf_take_name(&cursor, SPL_EBNF).length == 0)
        return SPL_LOOKS_UNKNOWN;
    if (spl_cursor_take(&cursor, "[")) {
        while (cursor.at < cursor.end && *cursor.at != ':' && *cursor.at != '\n')
            cursor.at++;
    }
    spl_gbnf_skip_space(&cursor, true);
    if (spl_cursor_take(&cursor, "::="))
        return SPL_LOOKS_LIKE_GBNF;
    bool is_lark = spl_cursor_take(&cursor, ":") && spl_cursor_peek(&cursor, 0) != '=';
    return is_lark ? SPL_LOOKS_LIKE_LARK : SPL_LOOKS_UNKNOWN;
}

static bool compiles_as_ebnf(const spl_front_end *front, sampler_text text)
{
    spl_front_end trial = *front;
    trial.error = &(sampler_error){0};
    trial.is_forgiving = false;
    return spl_gbnf_compile(&trial, SPL_EBNF, text, &(spl_term){0}, &(const char *){NULL}) ==
           SAMPLER_OK;
}

static const char *better_syntax(const spl_front_end *front, sampler_syntax given,
                                 sampler_text text)
{
    bool is_gbnf = given == SAMPLER_GBNF || given == SAMPLER_EBNF;
    switch (spl_look_of(text)) {
    case SPL_LOOKS_LIKE_GBNF:
        if (given == SAMPLER_GBNF && compiles_as_ebnf(front, text))
            return "XGrammar's EBNF (SAMPLER_EBNF)";
        return is_gbnf ? NULL : "GBNF or EBNF (SAMPLER_GBNF, SAMPLER_EBNF)";
    case SPL_LOOKS_LIKE_LARK:
        return given == SAMPLER_LARK ? NULL : "Lark (SAMPLER_LARK)";
    case SPL_LOOKS_LIKE_JSON:
        return is_gbnf || (given == SAMPLER_LARK && strstr(front->error->message, "\"grammars\""))
                   ? "a JSON Schema or a structural tag"
                   : NULL;
    case SPL_LOOKS_UNKNOWN:
        break;
    }
    return NULL;
}

void spl_hint_at_syntax(const spl_front_end *front, sampler_syntax given, sampler_text text)
{
    sampler_error *error = front->error;
    bool is_mistake = error->status == SAMPLER_ERROR_SYNTAX ||
                      (error->status == SAMPLER_ERROR_INVALID && given == SAMPLER_LARK);
    const char *better = is_mistake ? better_syntax(front, given, text) : NULL;
    size_t length = strlen(error->message);
    if (better)
        (void)snprintf(error->message + length, sizeof error->message - length,
                       "; the text looks like %s", better);
}
