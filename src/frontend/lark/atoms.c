/* Literals, ranges, regexes and tokens. */
#include "frontend/gbnf/terminals.h"
#include "frontend/lark/parser.h"
#include "frontend/literal.h"

#include <string.h>

/* ---- Literals ------------------------------------------------------------------------------- */

/* Unlike a regex, a literal cannot hold half of a surrogate pair. */
static bool take_utf16_escape(spl_cursor *cursor, uint32_t *code_point)
{
    return spl_cursor_take_utf16(cursor, code_point) &&
           (*code_point < SPL_FIRST_SURROGATE || *code_point > SPL_LAST_SURROGATE);
}

static bool parse_lark_escape(spl_cursor *cursor, char quote, uint32_t *code_point)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *escape = cursor->at++;
    if (!spl_cursor_take_char(cursor, code_point))
        return spl_cursor_expected(cursor, "an escape after '\\'");
    uint32_t letter = *code_point;
    const char *known = letter < 0x80 ? memchr(letters, (int)letter, sizeof letters - 1) : NULL;
    if (known)
        *code_point = (uint32_t)meanings[known - letters];
    if (known || letter == (uint32_t)quote)
        return true;
    if (letter != 'x' && letter != 'u') {
        return spl_cursor_fail(cursor, escape, SAMPLER_ERROR_SYNTAX,
                               "unknown escape '%.*s'; a backslash is written '\\\\'",
                               spl_cursor_quoted_since(cursor, escape), escape);
    }
    if (letter == 'x' ? spl_cursor_take_hex(cursor, 2, code_point)
                      : take_utf16_escape(cursor, code_point))
        return true;
    return spl_cursor_fail(cursor, escape, SAMPLER_ERROR_SYNTAX, "the escape '\\%c' needs %s",
                           (char)letter,
                           letter == 'x' ? "2 hexadecimal digits"
                                         : "4 hexadecimal digits, and a surrogate its other half");
}

bool spl_lark_parse_string(spl_lark_grammar *lark, sampler_text *string)
{
    spl_cursor *cursor = &lark->cursor;
    int quote = spl_lark_skip_blanks(cursor);
    if (quote != '"' && !(quote == '\'' && cursor->front->is_forgiving))
        return spl_cursor_expected(cursor, "a text in double quotes");

    const char *opening = cursor->at++;
    lark->scratch.size = 0;
    for (int next; (next = spl_cursor_peek(cursor, 0)) != quote;) {
        uint32_t code_point = 0;
        if (spl_is_line_end(next))
            return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX,
                                   "this '%c' is not closed on its line", quote);
        if (next != '\\')
            spl_cursor_take_char(cursor, &code_point);
        else if (!parse_lark_escape(cursor, *opening, &code_point))
            return false;
        char bytes[4];
        if (!spl_cursor_append(cursor, &lark->scratch, bytes, spl_utf8_encode(code_point, bytes)))
            return false;
    }
    cursor->at++;
    *string = (sampler_text){lark->scratch.size ? lark->scratch.data : "", lark->scratch.size};
    return true;
}

static bool read_range_end(const spl_cursor *cursor, const char *at, sampler_text string,
                           uint32_t *code_point)
{
    if (string.length > 0 &&
        spl_utf8_decode(string.bytes, string.length, code_point) == string.length)
        return true;
    return spl_cursor_fail(cursor, at, SAMPLER_ERROR_SYNTAX,
                           "each end of a range must be one character");
}

/* What follows the ".." after the string `first`. */
static spl_lark_node *parse_lark_range(spl_lark_grammar *lark, const char *at, sampler_text first)
{
    spl_cursor *cursor = &lark->cursor;
    spl_range range = {0};
    sampler_text last = {0};
    if (!read_range_end(cursor, at, first, &range.first) || !spl_lark_parse_string(lark, &last) ||
        !read_range_end(cursor, at, last, &range.last) ||
        !spl_cursor_append_range(cursor, at, &lark->scratch, range))
        return NULL;
    return spl_lark_add_text(lark, at, spl_term_chars(lark->terms, &range, 1));
}

spl_lark_node *spl_lark_parse_literal(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    const char *at = cursor->at;
    sampler_text text = {0};
    if (!spl_lark_parse_string(lark, &text))
        return NULL;
    if (spl_cursor_take(cursor, "i"))
        return spl_lark_add_text(lark, at, spl_caseless_text(cursor->front, text));
    if (spl_lark_take_mark(cursor, ".."))
        return parse_lark_range(lark, at, text);

    spl_lark_node *node =
        spl_lark_add_text(lark, at, spl_term_text(lark->terms, text.bytes, text.length));
    if (node)
        node->spelt = spl_literal(cursor->front, text);
    return node;
}

/* ---- Regexes -------------------------------------------------------------------------------- */

static bool parse_lark_regex_flags(spl_cursor *cursor, unsigned *flags)
{
    for (;; cursor->at++) {
        switch (spl_cursor_peek(cursor, 0)) {
        case 'i':
            *flags |= SPL_REGEX_IGNORE_CASE;
            break;
        case 'm':
            *flags |= SPL_REGEX_MULTILINE;
            break;
        case 's':
            *flags |= SPL_REGEX_DOT_ALL;
            break;
        case 'x':
            *flags |= SPL_REGEX_VERBOSE;
            break;
        case 'u':
            break;
        case 'l':
            return spl_lark_refuse(cursor, cursor->at, "the flag 'l'");
        default:
            return true;
        }
    }
}

spl_lark_node *spl_lark_parse_regex(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    const char *opening = cursor->at++;
    while (!spl_cursor_take(cursor, "/")) {
        spl_cursor_take(cursor, "\\");
        if (cursor->at == cursor->end) {
            spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX, "this '/' is never closed");
            return NULL;
        }
        cursor->at++;
    }
    sampler_text regex = {opening + 1, (size_t)(cursor->at - opening) - 2};
    spl_regex_mode mode = {.dialect = SPL_RUST};
    spl_term term = SPL_NOTHING;
    if (!parse_lark_regex_flags(cursor, &mode.flags) ||
        !spl_cursor_take_status(cursor, regex,
                                spl_regex_compile(cursor->front, regex, mode, &term)))
        return NULL;
    return spl_lark_add_text(lark, opening, term);
}

/* ---- Tokens --------------------------------------------------------------------------------- */

spl_lark_node *spl_lark_parse_token(spl_lark_grammar *lark)
{
    spl_cursor *cursor = &lark->cursor;
    spl_lark_node node = {.kind = SPL_LARK_TOKEN, .at = cursor->at};
    spl_buffer *ids = &lark->scratch;
    ids->size = 0;

    bool is_any = spl_cursor_take(cursor, "<[*]>");
    bool negated = is_any || spl_cursor_take(cursor, "<[^");
    if (!is_any) {
        bool is_list = negated || spl_cursor_take(cursor, "<[");
        bool parsed = is_list ? spl_gbnf_parse_token_ids(cursor, ids)
                              : spl_gbnf_parse_token_name(cursor, ids);
        if (!parsed)
            return NULL;
    }

    const spl_range *first = ids->data;
    if (!negated && ids->size == sizeof *first && first->first == first->last) {
        sampler_token token = (sampler_token)first->first;
        node.is_end_token =
            sampler_vocab_piece(cursor->front->vocab, token).flags & SAMPLER_PIECE_END;
        if (node.is_end_token)
            node.spelt = spl_term_spelt_token(lark->terms, token);
    }
    if (!node.is_end_token && !spl_gbnf_token_term(cursor, node.at, ids, negated, &node.spelt))
        return NULL;
    return spl_lark_add(lark, &node);
}
