/*
 * A class of ECMAScript is a list of characters and ranges. One of Rust may also hold other
 * classes, and operators between such lists, which apply from left to right:
 *
 *     [\w--[:digit:]_&&\p{Greek}]  =  (\w except digits and '_') that are Greek
 */
#include "frontend/regex/classes.h"

#include "frontend/regex/characters.h"

typedef struct class_parser {
    spl_regex_reader *reader;
    spl_cursor *cursor;
    spl_set_stack sets;
    bool is_rust;
    size_t depth;
} class_parser;

static bool push_class_char(const class_parser *parser, uint32_t code_point)
{
    return code_point == SPL_WHOLE_SET || spl_set_push(parser->sets, code_point, code_point);
}

/* Only Rust's flag x reaches into a class. */
static void skip_class_blanks(const class_parser *parser)
{
    if (parser->is_rust)
        spl_regex_skip_blanks(parser->reader);
}

/* Takes a dash that stands between the two ends of a range. */
static bool take_range_dash(const class_parser *parser)
{
    skip_class_blanks(parser);
    const char *dash = parser->cursor->at;
    if (!spl_cursor_take(parser->cursor, "-"))
        return false;
    skip_class_blanks(parser);
    int next = spl_cursor_peek(parser->cursor, 0);
    if (next != ']' && next != SPL_END_OF_TEXT && !(parser->is_rust && next == '-'))
        return true;
    parser->cursor->at = dash;
    return false;
}

static bool parse_regex_range(const class_parser *parser)
{
    const char *from = parser->cursor->at;
    spl_range range = {0};
    if (!spl_regex_parse_char(parser->reader, parser->sets, true, &range.first))
        return false;
    if (!take_range_dash(parser))
        return push_class_char(parser, range.first);

    if (!spl_regex_parse_char(parser->reader, parser->sets, true, &range.last))
        return false;
    if (range.first != SPL_WHOLE_SET && range.last != SPL_WHOLE_SET)
        return spl_cursor_append_range(parser->cursor, from, parser->sets.ranges, range);

    /* Beside a set, as in [\w-.], a dash is itself. */
    return push_class_char(parser, range.first) && push_class_char(parser, '-') &&
           push_class_char(parser, range.last);
}

/* ---- What only Rust has --------------------------------------------------------------------- */

static bool is_at_posix_class(spl_cursor cursor)
{
    if (!spl_cursor_take(&cursor, "[:"))
        return false;
    spl_cursor_take(&cursor, "^");
    const char *name = cursor.at;
    while (spl_is_letter(spl_cursor_peek(&cursor, 0)))
        cursor.at++;
    return cursor.at > name && spl_cursor_take(&cursor, ":]");
}

static bool parse_posix_class(const class_parser *parser)
{
    static const struct {
        char name[9], pairs[9];
        bool has_zero;
    } classes[] = {
        {"alnum:]", "09AZaz", false},       {"alpha:]", "AZaz", false},
        {"ascii:]", "\1\177", true},        {"blank:]", "\t\t  ", false},
        {"cntrl:]", "\1\37\177\177", true}, {"digit:]", "09", false},
        {"graph:]", "!~", false},           {"lower:]", "az", false},
        {"print:]", " ~", false},           {"punct:]", "!/:@[`{~", false},
        {"space:]", "\t\r  ", false},       {"upper:]", "AZ", false},
        {"word:]", "09AZ__az", false},      {"xdigit:]", "09AFaf", false},
    };
    spl_cursor *cursor = parser->cursor;
    const char *from = cursor->at;
    spl_cursor_take(cursor, "[:");
    bool negated = spl_cursor_take(cursor, "^");
    size_t base = spl_set_top(parser->sets);
    for (size_t i = 0; i < SPL_COUNT_OF(classes); i++) {
        if (spl_cursor_take(cursor, classes[i].name)) {
            return (!classes[i].has_zero || spl_set_push(parser->sets, 0, 0)) &&
                   spl_regex_push_ascii(parser->sets, classes[i].pairs) &&
                   spl_regex_finish_set(parser->reader, parser->sets, base, negated);
        }
    }
    while (!spl_cursor_take(cursor, "]"))
        cursor->at++;
    return spl_cursor_fail(cursor, from, SAMPLER_ERROR_SYNTAX, "'%.*s' is no POSIX class",
                           spl_cursor_quoted_since(cursor, from), from);
}

static bool take_set_operator(spl_cursor *cursor, spl_set_operation *operation)
{
    if (spl_cursor_take(cursor, "&&"))
        *operation = SPL_SET_INTERSECTION;
    else if (spl_cursor_take(cursor, "--"))
        *operation = SPL_SET_DIFFERENCE;
    else if (spl_cursor_take(cursor, "~~"))
        *operation = SPL_SET_SYMMETRIC_DIFFERENCE;
    else
        return false;
    return true;
}

/* At the start of Rust's class, a ']' or any number of dashes are themselves. */
static bool parse_class_start(const class_parser *parser)
{
    if (spl_cursor_peek(parser->cursor, 0) == ']')
        return push_class_char(parser, (uint8_t)*parser->cursor->at++);
    for (; spl_cursor_take(parser->cursor, "-"); skip_class_blanks(parser)) {
        if (!push_class_char(parser, '-'))
            return false;
    }
    return true;
}

/* ---- Classes -------------------------------------------------------------------------------- */

static bool parse_regex_class(class_parser *parser);

/* Reads up to the closing bracket or an operator, and finishes the set from `base` on. */
static bool parse_class_items(class_parser *parser, const char *opening, size_t base)
{
    spl_cursor *cursor = parser->cursor;
    for (;;) {
        skip_class_blanks(parser);
        spl_cursor ahead = *cursor;
        spl_set_operation operation;
        int byte = spl_cursor_peek(cursor, 0);
        if (byte == ']' || (parser->is_rust && take_set_operator(&ahead, &operation)))
            return spl_regex_finish_set(parser->reader, parser->sets, base, false);
        if (byte == SPL_END_OF_TEXT) {
            return spl_cursor_fail(cursor, opening, SAMPLER_ERROR_SYNTAX,
                                   "this '[' is never closed");
        }
        bool is_parsed = byte != '[' || !parser->is_rust ? parse_regex_range(parser)
                         : is_at_posix_class(*cursor)    ? parse_posix_class(parser)
                                                         : parse_regex_class(parser);
        if (!is_parsed || !spl_cursor_work(cursor, 1))
            return false;
    }
}

static bool parse_regex_class(class_parser *parser)
{
    spl_cursor *cursor = parser->cursor;
    const char *opening = cursor->at++;
    if (!spl_cursor_check_nesting(cursor, opening, parser->depth++))
        return false;
    skip_class_blanks(parser);
    bool negated = spl_cursor_take(cursor, "^");
    skip_class_blanks(parser);

    size_t base = spl_set_top(parser->sets);
    if ((parser->is_rust && !parse_class_start(parser)) ||
        !parse_class_items(parser, opening, base))
        return false;
    for (spl_set_operation operation; take_set_operator(cursor, &operation);) {
        size_t middle = spl_set_top(parser->sets);
        if (!parse_class_items(parser, opening, middle) ||
            !spl_set_combine(parser->sets, base, middle, operation))
            return false;
    }
    spl_cursor_take(cursor, "]");
    parser->depth--;
    return !negated || spl_set_invert(parser->sets, base);
}

static bool parse_class_or_char(class_parser *parser)
{
    spl_regex_reader *reader = parser->reader;
    if (spl_cursor_peek(parser->cursor, 0) == '[')
        return parse_regex_class(parser);
    if (spl_cursor_take(parser->cursor, ".")) {
        return reader->flags & SPL_REGEX_DOT_ALL ? spl_set_push(parser->sets, 0, SPL_MAX_CODE_POINT)
                                                 : spl_regex_push_line_chars(reader, parser->sets);
    }
    uint32_t code_point = 0;
    return spl_regex_parse_char(reader, parser->sets, false, &code_point) &&
           push_class_char(parser, code_point) &&
           (!(reader->flags & SPL_REGEX_IGNORE_CASE) ||
            spl_regex_finish_set(reader, parser->sets, 0, false));
}

bool spl_regex_parse_chars(spl_regex_reader *reader, spl_buffer *ranges)
{
    spl_cursor *cursor = &reader->cursor;
    class_parser parser = {reader, cursor, {cursor, ranges}, reader->dialect == SPL_RUST, 0};
    const char *from = cursor->at;
    bool is_written_out = spl_cursor_peek(cursor, 0) >= 0x80;
    ranges->size = 0;
    if (!parse_class_or_char(&parser))
        return false;

    if (reader->flags & SPL_REGEX_BYTES && !is_written_out &&
        spl_ranges_touch(ranges->data, spl_set_top(parser.sets),
                         (spl_range){0x80, SPL_MAX_CODE_POINT})) {
        return spl_cursor_fail(cursor, from, SAMPLER_ERROR_UNSUPPORTED,
                               "without the flag u, '%.*s' matches a part of a character, which is "
                               "not supported",
                               spl_cursor_quoted_since(cursor, from), from);
    }
    return true;
}
