/* Blanks, comments and names. */
#include "frontend/lark/parser.h"

int spl_lark_skip_blanks(spl_cursor *cursor)
{
    while (spl_cursor_peek(cursor, 0) == ' ' || spl_cursor_peek(cursor, 0) == '\t')
        cursor->at++;
    if (spl_cursor_take(cursor, "#") || spl_cursor_take(cursor, "//")) {
        while (!spl_is_line_end(spl_cursor_peek(cursor, 0)))
            cursor->at++;
    }
    return spl_cursor_peek(cursor, 0);
}

int spl_lark_skip_lines(spl_cursor *cursor)
{
    while (spl_is_line_end(spl_lark_skip_blanks(cursor)) && cursor->at < cursor->end)
        cursor->at++;
    return spl_cursor_peek(cursor, 0);
}

bool spl_lark_take_mark(spl_cursor *cursor, const char *mark)
{
    spl_lark_skip_blanks(cursor);
    return spl_cursor_take(cursor, mark);
}

sampler_text spl_lark_take_word(spl_cursor *cursor)
{
    const char *from = cursor->at;
    for (;; cursor->at++) {
        int byte = spl_cursor_peek(cursor, 0);
        bool is_hyphen = byte == '-' && spl_cursor_peek(cursor, 1) != '>';
        if (!spl_is_letter(byte) && !spl_is_digit(byte) && byte != '_' && !is_hyphen)
            return (sampler_text){from, (size_t)(cursor->at - from)};
    }
}

bool spl_lark_parse_name(spl_cursor *cursor, sampler_text *name)
{
    bool has_underscore = spl_lark_skip_blanks(cursor) == '_';
    if (!spl_is_letter(spl_cursor_peek(cursor, has_underscore)))
        return spl_cursor_expected(cursor, "the name of a rule or a terminal");

    *name = spl_lark_take_word(cursor);
    bool is_upper = spl_lark_is_terminal_name(*name);
    for (size_t i = 0; i < name->length; i++) {
        if (spl_is_letter(name->bytes[i]) && (name->bytes[i] <= 'Z') != is_upper) {
            return spl_cursor_fail(cursor, name->bytes, SAMPLER_ERROR_SYNTAX,
                                   "the name '%.*s' mixes cases: a rule's is in lower case, and a "
                                   "terminal's in upper case",
                                   spl_quoted_length(name->bytes, name->length), name->bytes);
        }
    }
    return true;
}

bool spl_lark_refuse(const spl_cursor *cursor, const char *at, const char *what)
{
    return spl_cursor_fail(cursor, at, SAMPLER_ERROR_UNSUPPORTED, "%s is not supported", what);
}
