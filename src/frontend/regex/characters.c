#include "frontend/regex/characters.h"

#include "base/text.h"
#include "frontend/regex/properties.h"

#include <string.h>

/* ---- Sets ----------------------------------------------------------------------------------- */

bool spl_regex_push_ascii(spl_set_stack sets, const char *pairs)
{
    for (; *pairs; pairs += 2) {
        if (!spl_set_push(sets, (uint8_t)pairs[0], (uint8_t)pairs[1]))
            return false;
    }
    return true;
}

static bool add_other_ascii_cases(spl_set_stack sets, size_t base)
{
    for (size_t i = spl_set_top(sets); i-- > base;) {
        spl_range range = ((const spl_range *)sets.ranges->data)[i];
        for (uint32_t point = range.first; point <= range.last && point <= 'z'; point++) {
            if (spl_is_letter((int)point) && !spl_set_push(sets, point ^ 0x20, point ^ 0x20))
                return false;
        }
    }
    return true;
}

bool spl_regex_finish_set(const spl_regex_reader *reader, spl_set_stack sets, size_t base,
                          bool negated)
{
    if (reader->flags & SPL_REGEX_IGNORE_CASE) {
        bool is_added = reader->flags & SPL_REGEX_ASCII
                            ? spl_set_normalize(sets, base) && add_other_ascii_cases(sets, base)
                            : spl_add_other_cases(sets, base);
        if (!is_added)
            return false;
    }
    return negated ? spl_set_invert(sets, base) : spl_set_normalize(sets, base);
}

static bool push_ecmascript_spaces(spl_set_stack sets)
{
    static const spl_range spaces[] = {
        {'\t', '\r'},     {' ', ' '},       {0x00A0, 0x00A0}, {0x1680, 0x1680}, {0x2000, 0x200A},
        {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF},
    };
    return spl_cursor_append(sets.cursor, sets.ranges, spaces, sizeof spaces);
}

/* The set of \d, \s or \w, or for a capital letter all other characters. */
static bool push_lettered_set(const spl_regex_reader *reader, spl_set_stack sets, int letter)
{
    static const struct {
        char ascii[9], property[6];
    } named[] = {{"09", "Nd"}, {"\t\r  ", "space"}, {"09AZ__az", "Word"}};
    int small = letter | 0x20;
    size_t index = small == 'd' ? 0 : small == 's' ? 1 : 2;
    size_t base = spl_set_top(sets);
    bool is_pushed, is_known;
    if (reader->dialect == SPL_RUST && !(reader->flags & SPL_REGEX_ASCII))
        is_pushed = spl_push_property(sets, spl_text_of(named[index].property), &is_known);
    else if (reader->dialect == SPL_ECMASCRIPT && small == 's')
        is_pushed = push_ecmascript_spaces(sets);
    else
        is_pushed = spl_regex_push_ascii(sets, named[index].ascii);
    return is_pushed && spl_regex_finish_set(reader, sets, base, letter != small);
}

bool spl_regex_push_word_chars(const spl_regex_reader *reader, spl_set_stack sets)
{
    return push_lettered_set(reader, sets, 'w');
}

bool spl_regex_push_line_chars(const spl_regex_reader *reader, spl_set_stack sets)
{
    size_t base = spl_set_top(sets);
    if (reader->dialect == SPL_ECMASCRIPT &&
        !(spl_set_push(sets, '\r', '\r') && spl_set_push(sets, 0x2028, 0x2029)))
        return false;
    return spl_set_push(sets, '\n', '\n') && spl_set_invert(sets, base);
}

/* What follows \p or \P: one letter, or a name in braces. */
static bool take_property_name(spl_cursor *cursor, sampler_text *name)
{
    if (spl_is_letter(spl_cursor_peek(cursor, 0))) {
        *name = (sampler_text){cursor->at++, 1};
        return true;
    }
    if (!spl_cursor_take(cursor, "{"))
        return spl_cursor_expected(cursor, "a Unicode property in braces");
    const char *closing = memchr(cursor->at, '}', (size_t)(cursor->end - cursor->at));
    if (!closing)
        return spl_cursor_fail(cursor, cursor->at - 1, SAMPLER_ERROR_SYNTAX,
                               "this '{' is never closed");
    *name = (sampler_text){cursor->at, (size_t)(closing - cursor->at)};
    cursor->at = closing + 1;
    return true;
}

static bool parse_property_escape(spl_regex_reader *reader, spl_set_stack sets, const char *escape)
{
    spl_cursor *cursor = &reader->cursor;
    size_t base = spl_set_top(sets);
    sampler_text name = {0};
    bool is_known;
    if (!take_property_name(cursor, &name) || !spl_push_property(sets, name, &is_known))
        return false;
    if (!is_known) {
        return spl_cursor_fail(cursor, escape, SAMPLER_ERROR_UNSUPPORTED,
                               "the property '%.*s' is not supported; general categories, scripts "
                               "and the common binary properties are",
                               spl_cursor_quoted_since(cursor, escape), escape);
    }

    /* ECMAScript adds the other cases only after it has negated, so (?i)\P{Lu} matches "A". */
    bool negated = escape[1] == 'P';
    if (reader->dialect == SPL_ECMASCRIPT)
        return !negated || spl_set_invert(sets, base);
    return spl_regex_finish_set(reader, sets, base, negated);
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

/* What follows the brace of \u{...}. */
static bool take_braced_code_point(spl_cursor *cursor, uint32_t *code_point)
{
    if (!spl_cursor_take_hex(cursor, 1, code_point))
        return false;
    uint32_t digit;
    while (*code_point <= SPL_MAX_CODE_POINT && spl_cursor_take_hex(cursor, 1, &digit))
        *code_point = *code_point << 4 | digit;
    return *code_point <= SPL_MAX_CODE_POINT && spl_cursor_take(cursor, "}");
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

/* What follows "\x", "\u" or "\U". */
static bool parse_hex_escape(spl_cursor *cursor, const char *escape, uint32_t *code_point)
{
    if (escape[1] == 'u') {
        return (spl_cursor_take(cursor, "{") ? take_braced_code_point(cursor, code_point)
                                             : spl_cursor_take_utf16(cursor, code_point)) ||
               fail_regex_escape(cursor, escape, "4 hexadecimal digits, or {0} to {10FFFF}");
    }
    bool is_short = escape[1] == 'x';
    bool is_taken = spl_cursor_take(cursor, "{")
                        ? take_braced_code_point(cursor, code_point)
                        : spl_cursor_take_hex(cursor, is_short ? 2 : 8, code_point);
    return (is_taken && *code_point <= SPL_MAX_CODE_POINT) ||
           fail_regex_escape(cursor, escape,
                             is_short ? "2 hexadecimal digits, or {0} to {10FFFF}"
                                      : "8 hexadecimal digits, up to 0010FFFF");
}

/* `*code_point` holds the character after the backslash, and gets the one that is meant. */
static bool parse_char_escape(spl_regex_reader *reader, const char *escape, bool in_class,
                              uint32_t *code_point)
{
    static const char control_names[] = "abtnvfr"; /* in the order of their codes */
    spl_cursor *cursor = &reader->cursor;
    uint32_t letter = *code_point;

    if (!in_class && is_one_of_ascii(letter, "123456789k"))
        return refuse_regex_escape(cursor, escape, "the back-reference");
    if (is_one_of_ascii(letter, "ABZz"))
        return refuse_regex_escape(cursor, escape, "in a class, the assertion");

    /* Old ECMAScript reads these as plain letters, which is never what the author meant. */
    if (is_one_of_ascii(letter, "EGHKNQRVXeh"))
        return refuse_regex_escape(cursor, escape, "another dialect's escape");

    if (is_one_of_ascii(letter, "xuU"))
        return parse_hex_escape(cursor, escape, code_point);
    if (is_one_of_ascii(letter, control_names)) {
        *code_point = '\a' + (uint32_t)(strchr(control_names, (int)letter) - control_names);
    } else if (is_one_of_ascii(letter, "01234567")) {
        *code_point = take_octal_escape(cursor, letter);
    } else if (letter == 'c') {
        if (!spl_is_letter(spl_cursor_peek(cursor, 0)))
            return fail_regex_escape(cursor, escape, "a letter");
        *code_point = (uint32_t)*cursor->at++ % 32;
    } else if (reader->dialect == SPL_RUST &&
               (spl_is_letter(escape[1]) || spl_is_digit(escape[1]))) {
        return spl_cursor_fail(cursor, escape, SAMPLER_ERROR_SYNTAX, "'%.2s' is no escape", escape);
    }
    return true;
}

bool spl_regex_parse_char(spl_regex_reader *reader, spl_set_stack sets, bool in_class,
                          uint32_t *code_point)
{
    spl_cursor *cursor = &reader->cursor;
    const char *escape = cursor->at;
    bool is_escape = spl_cursor_take(cursor, "\\");
    if (!spl_cursor_take_char(cursor, code_point))
        return spl_cursor_expected(cursor, is_escape ? "an escape after '\\'" : "a character");
    if (!is_escape)
        return true;
    if (!is_one_of_ascii(*code_point, "dDwWsSpP"))
        return parse_char_escape(reader, escape, in_class, code_point);

    *code_point = SPL_WHOLE_SET;
    return (escape[1] | 0x20) == 'p' ? parse_property_escape(reader, sets, escape)
                                     : push_lettered_set(reader, sets, escape[1]);
}
