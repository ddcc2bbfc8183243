#include "frontend/gbnf/terminals.h"

#include "frontend/literal.h"

#include <string.h>

/* ---- Characters ----------------------------------------------------------------------------- */

/* The escapes of one letter. EBNF has those of C, and takes any punctuation as itself. */
static bool is_short_escape(spl_gbnf_dialect dialect, uint32_t letter, uint32_t *code_point)
{
    enum { IN_GBNF = 8 };
    static const char letters[] = "\\\"[]-tnr0abefv";
    static const char meanings[] = "\\\"[]-\t\n\r\0\a\b\x1B\f\v";
    if (letter <= ' ' || letter > '~')
        return false;
    const char *known =
        memchr(letters, (int)letter, dialect == SPL_EBNF ? sizeof letters - 1 : IN_GBNF);
    *code_point = known ? (uint32_t)meanings[known - letters] : letter;
    return known ||
           (dialect == SPL_EBNF && !spl_is_letter((int)letter) && !spl_is_digit((int)letter));
}

/* One digit or more. A value that is too large stays so. */
static bool take_all_hex_digits(spl_cursor *cursor, uint32_t *value)
{
    if (!spl_cursor_take_hex(cursor, 1, value))
        return false;
    for (uint32_t digit; spl_cursor_take_hex(cursor, 1, &digit);)
        *value = *value > SPL_MAX_CODE_POINT ? *value : *value << 4 | digit;
    return true;
}

static bool parse_gbnf_escape(spl_cursor *cursor, spl_gbnf_dialect dialect, uint32_t *code_point)
{
    const char *escape = cursor->at++;
    uint32_t letter;
    if (!spl_cursor_take_char(cursor, &letter))
        return spl_cursor_expected(cursor, "an escape after '\\'");
    if (is_short_escape(dialect, letter, code_point))
        return true;
    if (letter != 'x' && letter != 'u' && letter != 'U') {
        return spl_cursor_fail(cursor, escape, SAMPLER_ERROR_SYNTAX,
                               "unknown escape '%.*s'; a backslash is written '\\\\'",
                               spl_cursor_quoted_since(cursor, escape), escape);
    }
    if (letter == 'x' && dialect == SPL_EBNF)
        return take_all_hex_digits(cursor, code_point) ||
               spl_cursor_expected(cursor, "a hexadecimal digit");

    size_t digits = letter == 'x' ? 2 : 4;
    digits *= letter == 'U' ? 2 : 1;
    if (spl_cursor_take_hex(cursor, digits, code_point))
        return true;
    return spl_cursor_fail(cursor, escape, SAMPLER_ERROR_SYNTAX,
                           "the escape '\\%c' needs %zu hexadecimal digits", (char)letter, digits);
}

/* One character of the literal or class that starts at `opening`. */
static bool parse_gbnf_char(spl_cursor *cursor, spl_gbnf_dialect dialect, const char *opening,
                            uint32_t *code_point)
{
    if (spl_cursor_peek(cursor, 0) == '\\')
        return parse_gbnf_escape(cursor, dialect, code_point);
    if (spl_cursor_take_char(cursor, code_point))
        return true;
    return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX, "this '%c' is never closed",
                           *opening);
}

bool spl_gbnf_parse_string(spl_cursor *cursor, spl_gbnf_dialect dialect, spl_buffer *scratch,
                           sampler_text *string)
{
    const char *opening = cursor->at++;
    bool is_text = true;
    scratch->size = 0;
    while (!spl_cursor_take(cursor, "\"")) {
        const char *from = cursor->at;
        uint32_t code_point = 0;
        if (!parse_gbnf_char(cursor, dialect, opening, &code_point))
            return false;

        bool is_surrogate = code_point >= SPL_FIRST_SURROGATE && code_point <= SPL_LAST_SURROGATE;
        is_text &= !is_surrogate && code_point <= SPL_MAX_CODE_POINT;
        if (!is_text && !cursor->front->is_forgiving) {
            return spl_cursor_fail(cursor, from, SAMPLER_ERROR_SYNTAX,
                                   "the escape '%.*s' is no character; those above U+FFFF are "
                                   "written '\\U00010000' to '\\U0010FFFF'",
                                   spl_cursor_quoted_since(cursor, from), from);
        }
        char bytes[4];
        if (is_text &&
            !spl_cursor_append(cursor, scratch, bytes, spl_utf8_encode(code_point, bytes)))
            return false;
    }
    *string = (sampler_text){scratch->size ? scratch->data : "", scratch->size};
    if (!is_text)
        *string = (sampler_text){0};
    return true;
}

bool spl_gbnf_parse_literal(spl_cursor *cursor, spl_gbnf_dialect dialect, spl_buffer *scratch,
                            spl_term *term)
{
    sampler_text string = {0};
    if (!spl_gbnf_parse_string(cursor, dialect, scratch, &string))
        return false;
    *term = string.bytes ? spl_literal(cursor->front, string) : SPL_NOTHING;
    return true;
}

static bool parse_gbnf_range(spl_cursor *cursor, spl_gbnf_dialect dialect, const char *opening,
                             spl_buffer *ranges)
{
    const char *from = cursor->at;
    spl_range range = {0};
    if (!parse_gbnf_char(cursor, dialect, opening, &range.first))
        return false;
    range.last = range.first;
    bool has_last = spl_cursor_peek(cursor, 1) != ']' && spl_cursor_take(cursor, "-");
    if (has_last && !parse_gbnf_char(cursor, dialect, opening, &range.last))
        return false;
    if (range.first > range.last && cursor->front->is_forgiving)
        return true;

    /* "\UFFFFFFFF" is a way to say "and all above". */
    if (range.first <= range.last && range.last > SPL_MAX_CODE_POINT) {
        if (range.first > SPL_MAX_CODE_POINT)
            return true;
        range.last = SPL_MAX_CODE_POINT;
    }
    return spl_cursor_append_range(cursor, from, ranges, range);
}

bool spl_gbnf_parse_class(spl_cursor *cursor, spl_gbnf_dialect dialect, spl_buffer *scratch,
                          spl_term *term)
{
    const char *opening = cursor->at++;
    bool negated = spl_cursor_take(cursor, "^");
    if (dialect == SPL_GBNF && spl_cursor_take(cursor, "]")) {
        *term = SPL_EMPTY; /* as in llama.cpp, negated or not */
        return true;
    }

    scratch->size = 0;
    while (!spl_cursor_take(cursor, "]")) {
        if (!parse_gbnf_range(cursor, dialect, opening, scratch))
            return false;
    }
    if (!spl_cursor_finish_class(cursor, scratch, negated))
        return false;
    *term =
        spl_term_chars(cursor->front->terms, scratch->data, SPL_BUFFER_COUNT(scratch, spl_range));
    return true;
}

/* ---- Tokens --------------------------------------------------------------------------------- */

static void skip_blanks_by_token_id(spl_cursor *cursor)
{
    while (spl_cursor_peek(cursor, 0) == ' ' || spl_cursor_peek(cursor, 0) == '\t')
        cursor->at++;
}

bool spl_gbnf_parse_token_id(spl_cursor *cursor, uint32_t *id)
{
    skip_blanks_by_token_id(cursor);
    const char *from = cursor->at;
    uint64_t value;
    if (!spl_cursor_take_decimal(cursor, &value))
        return spl_cursor_expected(cursor, "a token id");

    size_t vocab_size = sampler_vocab_size(cursor->front->vocab);
    if (value >= vocab_size && !cursor->front->is_forgiving) {
        return spl_cursor_fail(cursor, from, SAMPLER_ERROR_SYNTAX,
                               "token %.*s is outside the vocabulary, which has %zu tokens",
                               spl_cursor_quoted_since(cursor, from), from, vocab_size);
    }
    *id = (uint32_t)(value < vocab_size ? value : vocab_size);
    skip_blanks_by_token_id(cursor);
    return true;
}

bool spl_gbnf_parse_token_ids(spl_cursor *cursor, spl_buffer *ranges)
{
    do {
        skip_blanks_by_token_id(cursor);
        const char *from = cursor->at;
        spl_range range = {0};
        if (!spl_gbnf_parse_token_id(cursor, &range.first))
            return false;
        range.last = range.first;
        if (spl_cursor_take(cursor, "-") && !spl_gbnf_parse_token_id(cursor, &range.last))
            return false;
        if (!spl_cursor_append_range(cursor, from, ranges, range))
            return false;
    } while (spl_cursor_take(cursor, ","));
    return spl_cursor_take(cursor, "]>") || spl_cursor_expected(cursor, "',' or ']>'");
}

bool spl_gbnf_parse_token_name(spl_cursor *cursor, spl_buffer *ranges)
{
    const char *opening = cursor->at;
    const char *closing = memchr(opening, '>', (size_t)(cursor->end - opening));
    if (!closing)
        return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX, "this '<' is never closed");
    cursor->at = closing + 1;

    size_t length = (size_t)(cursor->at - opening);
    sampler_token token = sampler_vocab_find(cursor->front->vocab, opening, length);
    if (token == SAMPLER_NO_TOKEN) {
        return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX,
                               "the vocabulary has no token '%.*s'; text goes in double quotes",
                               spl_quoted_length(opening, length), opening);
    }
    spl_range range = {(uint32_t)token, (uint32_t)token};
    return spl_cursor_append(cursor, ranges, &range, sizeof range);
}

/* A terminal of end tokens alone would silently match nothing. */
static bool check_not_only_end_tokens(const spl_cursor *cursor, const char *from,
                                      const spl_range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (uint32_t id = ranges[i].first; id <= ranges[i].last; id++) {
            sampler_piece piece = sampler_vocab_piece(cursor->front->vocab, (sampler_token)id);
            if (!(piece.flags & SAMPLER_PIECE_END))
                return true;
            if (!spl_cursor_work(cursor, 1))
                return false;
        }
    }
    return spl_cursor_fail(cursor, from, SAMPLER_ERROR_UNSUPPORTED,
                           "'%.*s' names only end tokens, which no rule can match: they are "
                           "allowed wherever the grammar is complete",
                           spl_cursor_quoted_since(cursor, from), from);
}

bool spl_gbnf_token_term(const spl_cursor *cursor, const char *from, spl_buffer *ids, bool negated,
                         spl_term *term)
{
    if (!spl_cursor_finish_class(cursor, ids, false))
        return false;
    size_t count = SPL_BUFFER_COUNT(ids, spl_range);
    if (!negated && !cursor->front->is_forgiving &&
        !check_not_only_end_tokens(cursor, from, ids->data, count))
        return false;
    *term = spl_term_tokens(cursor->front->terms, ids->data, count, negated);
    return true;
}

bool spl_gbnf_parse_tokens(spl_cursor *cursor, spl_buffer *scratch, spl_term *term)
{
    const char *from = cursor->at;
    bool negated = spl_cursor_take(cursor, "!");
    if (spl_cursor_peek(cursor, 0) != '<')
        return spl_cursor_expected(cursor, "a token such as <[7]> after '!'");

    scratch->size = 0;
    bool parsed = spl_cursor_take(cursor, "<[") ? spl_gbnf_parse_token_ids(cursor, scratch)
                                                : spl_gbnf_parse_token_name(cursor, scratch);
    return parsed && spl_gbnf_token_term(cursor, from, scratch, negated, term);
}
