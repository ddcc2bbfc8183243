#include "frontend/regex/characters.h"

#include "frontend/regex/categories.h"

#include <string.h>

/* What stands for the code point of an escape such as \d, which has put its own ranges in. */
#define SPL_WHOLE_SET UINT32_MAX

/* ---- Sets ----------------------------------------------------------------------------------- */

static const spl_range regex_digits[] = {{'0', '9'}};
static const spl_range regex_word_chars[] = {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};
static const spl_range regex_line_ends[] = {{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}};
static const spl_range regex_spaces[] = {
    {'\t', '\r'},     {' ', ' '},       {0x00A0, 0x00A0}, {0x1680, 0x1680}, {0x2000, 0x200A},
    {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF},
};

/* Appends a set of `size` bytes or, if `negated`, all other characters. */
static bool append_regex_set(const spl_cursor *cursor, spl_buffer *ranges, const spl_range *set,
                             size_t size, bool negated)
{
    spl_range copy[SPL_COUNT_OF(regex_spaces) + 1];
    memcpy(copy, set, size);
    size_t count = size / sizeof *set;
    if (negated)
        count = spl_ranges_invert(copy, count, SPL_MAX_CODE_POINT);
    return spl_cursor_work(cursor, count) &&
           spl_cursor_append(cursor, ranges, copy, count * sizeof *copy);
}

static bool append_categories(const spl_cursor *cursor, spl_buffer *ranges, spl_categories wanted)
{
    size_t earlier = SPL_BUFFER_COUNT(ranges, spl_range);
    spl_category_walk walk = {.wanted = wanted};
    spl_range range;
    while (spl_category_walk_next(&walk, &range)) {
        if (!spl_cursor_append(cursor, ranges, &range, sizeof range))
            return false;
    }

    /* A walk reads the whole table, however little it finds. */
    enum { WALK_STEPS = 256 };
    return spl_cursor_work(cursor, WALK_STEPS + SPL_BUFFER_COUNT(ranges, spl_range) - earlier);
}

/* What follows \p or \P. */
static bool parse_property_escape(spl_cursor *cursor, const char *escape, spl_buffer *ranges)
{
    bool negated = escape[1] == 'P';
    if (!spl_cursor_take(cursor, "{"))
        return spl_cursor_expected(cursor, "a Unicode category in braces");
    if (spl_cursor_take(cursor, "ASCII}"))
        return append_regex_set(cursor, ranges, &(spl_range){0, 0x7F}, sizeof(spl_range), negated);
    if (!spl_cursor_take(cursor, "gc="))
        spl_cursor_take(cursor, "General_Category=");

    const char *name = cursor->at;
    const char *closing = memchr(name, '}', (size_t)(cursor->end - name));
    if (!closing)
        return spl_cursor_fail(cursor, escape + 2, SAMPLER_ERROR_SYNTAX,
                               "this '{' is never closed");
    cursor->at = closing + 1;

    spl_categories wanted = spl_categories_named(name, (size_t)(closing - name));
    if (!wanted) {
        return spl_cursor_fail(cursor, escape, SAMPLER_ERROR_UNSUPPORTED,
                               "the property '%.*s' is not supported; general categories such as "
                               "\\p{Lu} and \\p{Letter} are",
                               spl_cursor_quoted_since(cursor, escape), escape);
    }
    return append_categories(cursor, ranges, negated ? ~wanted : wanted);
}

/* ---- Escapes for one character -------------------------------------------------------------- */

static bool fail_regex_escape(const spl_cursor *cursor, const char *escape, const char *needs)
{
    return spl_cursor_fail(cursor, escape, SAMPLER_ERROR_SYNTAX, "the escape '%.2s' needs %s",
                           escape, needs);
}

static bool refuse_regex_escape(const spl_cursor *cursor, const char *escape, const char *what)
{
    return spl_cursor_fail(cursor, escape, SAMPLER_ERROR_UNSUPPORTED, "%s '%.2s' is not supported",
                           what, escape);
}

/* What follows "\u{". */
static bool take_braced_code_point(spl_cursor *cursor, uint32_t *code_point)
{
    if (!spl_cursor_take_hex(cursor, 1, code_point))
        return false;
    uint32_t digit;
    while (*code_point <= SPL_MAX_CODE_POINT && spl_cursor_take_hex(cursor, 1, &digit))
        *code_point = *code_point << 4 | digit;
    return *code_point <= SPL_MAX_CODE_POINT && spl_cursor_take(cursor, "}");
}

/* What follows "\u". Two such escapes that make a surrogate pair are one character. */
static bool take_unicode_escape(spl_cursor *cursor, uint32_t *code_point)
{
    enum { FIRST_LOW_SURROGATE = 0xDC00 };
    if (spl_cursor_take(cursor, "{"))
        return take_braced_code_point(cursor, code_point);
    if (!spl_cursor_take_hex(cursor, 4, code_point))
        return false;

    spl_cursor ahead = *cursor;
    uint32_t high = *code_point;
    uint32_t low;
    bool is_pair = high >= SPL_FIRST_SURROGATE && high < FIRST_LOW_SURROGATE &&
                   spl_cursor_take(&ahead, "\\u") && spl_cursor_take_hex(&ahead, 4, &low) &&
                   low >= FIRST_LOW_SURROGATE && low <= SPL_LAST_SURROGATE;
    if (is_pair) {
        *code_point = 0x10000 + ((high - SPL_FIRST_SURROGATE) << 10) + (low - FIRST_LOW_SURROGATE);
        *cursor = ahead;
    }
    return true;
}

/* Goes on from a first octal digit, to at most three digits and at most 0377. */
static uint32_t take_octal_escape(spl_cursor *cursor, uint32_t first_digit)
{
    uint32_t value = first_digit - '0';
    for (int digits = 1; digits < 3 && value < 040; digits++) {
        int next = spl_cursor_peek(cursor, 0);
        if (next < '0' || next > '7')
            break;
        value = 8 * value + (uint32_t)(next - '0');
        cursor->at++;
    }
    return value;
}

static bool is_one_of_ascii(uint32_t code_point, const char *set)
{
    return code_point > 0 && code_point < 0x80 && strchr(set, (int)code_point);
}

/* `*code_point` holds the character after the backslash, and gets the one that is meant. */
static bool parse_char_escape(spl_cursor *cursor, const char *escape, bool in_class,
                              uint32_t *code_point)
{
    static const char control_names[] = "btnvfr"; /* in the order of their codes */
    uint32_t letter = *code_point;

    if (letter == 'B' || (letter == 'b' && !in_class))
        return refuse_regex_escape(cursor, escape, "the word boundary");
    if (!in_class && is_one_of_ascii(letter, "123456789k"))
        return refuse_regex_escape(cursor, escape, "the back-reference");

    /* Old ECMAScript reads these as plain letters, which is never what the author meant. */
    if (is_one_of_ascii(letter, "AEGHKNQRUVXZaehz"))
        return refuse_regex_escape(cursor, escape, "another dialect's escape");

    if (is_one_of_ascii(letter, control_names)) {
        *code_point = '\b' + (uint32_t)(strchr(control_names, (int)letter) - control_names);
    } else if (is_one_of_ascii(letter, "01234567")) {
        *code_point = take_octal_escape(cursor, letter);
    } else if (letter == 'c') {
        if (!spl_is_letter(spl_cursor_peek(cursor, 0)))
            return fail_regex_escape(cursor, escape, "a letter");
        *code_point = (uint32_t)*cursor->at++ % 32;
    } else if (letter == 'x' && !spl_cursor_take_hex(cursor, 2, code_point)) {
        return fail_regex_escape(cursor, escape, "2 hexadecimal digits");
    } else if (letter == 'u' && !take_unicode_escape(cursor, code_point)) {
        return fail_regex_escape(cursor, escape, "4 hexadecimal digits, or {0} to {10FFFF}");
    }
    return true;
}

/* ---- Characters and classes ----------------------------------------------------------------- */

/* A character or an escape. A set goes straight into `ranges`, and gives SPL_WHOLE_SET. */
static bool parse_regex_char(spl_cursor *cursor, bool in_class, spl_buffer *ranges,
                             uint32_t *code_point)
{
    const char *escape = cursor->at;
    bool is_escape = spl_cursor_take(cursor, "\\");
    if (!spl_cursor_take_char(cursor, code_point))
        return spl_cursor_expected(cursor, is_escape ? "an escape after '\\'" : "a character");
    if (!is_escape)
        return true;
    if (!is_one_of_ascii(*code_point, "dDwWsSpP"))
        return parse_char_escape(cursor, escape, in_class, code_point);

    *code_point = SPL_WHOLE_SET;
    bool negated = escape[1] < 'a';
    switch (escape[1] | 0x20) {
    case 'd':
        return append_regex_set(cursor, ranges, regex_digits, sizeof regex_digits, negated);
    case 'w':
        return append_regex_set(cursor, ranges, regex_word_chars, sizeof regex_word_chars, negated);
    case 's':
        return append_regex_set(cursor, ranges, regex_spaces, sizeof regex_spaces, negated);
    default:
        return parse_property_escape(cursor, escape, ranges);
    }
}

static bool append_regex_char(const spl_cursor *cursor, spl_buffer *ranges, uint32_t code_point)
{
    spl_range range = {code_point, code_point};
    return code_point == SPL_WHOLE_SET || spl_cursor_append(cursor, ranges, &range, sizeof range);
}

static bool parse_regex_range(spl_cursor *cursor, spl_buffer *ranges)
{
    const char *from = cursor->at;
    spl_range range = {0};
    if (!parse_regex_char(cursor, true, ranges, &range.first))
        return false;
    int after_dash = spl_cursor_peek(cursor, 1);
    if (after_dash == ']' || after_dash == SPL_END_OF_TEXT || !spl_cursor_take(cursor, "-"))
        return append_regex_char(cursor, ranges, range.first);

    if (!parse_regex_char(cursor, true, ranges, &range.last))
        return false;
    if (range.first != SPL_WHOLE_SET && range.last != SPL_WHOLE_SET)
        return spl_cursor_append_range(cursor, from, ranges, range);

    /* Beside a set, as in [\w-.], a dash is itself. */
    return append_regex_char(cursor, ranges, range.first) &&
           append_regex_char(cursor, ranges, '-') && append_regex_char(cursor, ranges, range.last);
}

static bool parse_regex_class(spl_cursor *cursor, spl_buffer *ranges)
{
    const char *opening = cursor->at++;
    bool negated = spl_cursor_take(cursor, "^");
    while (!spl_cursor_take(cursor, "]")) {
        if (cursor->at == cursor->end) {
            return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX,
                                   "this '[' is never closed");
        }
        if (!parse_regex_range(cursor, ranges))
            return false;
    }
    return spl_cursor_finish_class(cursor, ranges, negated);
}

bool spl_regex_parse_chars(spl_cursor *cursor, spl_buffer *ranges)
{
    ranges->size = 0;
    if (spl_cursor_peek(cursor, 0) == '[')
        return parse_regex_class(cursor, ranges);
    if (spl_cursor_take(cursor, "."))
        return append_regex_set(cursor, ranges, regex_line_ends, sizeof regex_line_ends, true);

    uint32_t code_point = 0;
    return parse_regex_char(cursor, false, ranges, &code_point) &&
           append_regex_char(cursor, ranges, code_point);
}
