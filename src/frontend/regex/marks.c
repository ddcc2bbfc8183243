#include "frontend/regex/marks.h"

/* ---- Blanks --------------------------------------------------------------------------------- */

static bool is_regex_blank(int byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

void spl_regex_skip_blanks(spl_regex_reader *reader)
{
    spl_cursor *cursor = &reader->cursor;
    bool in_comment = false;
    for (; reader->flags & SPL_REGEX_VERBOSE && cursor->at < cursor->end; cursor->at++) {
        int byte = spl_cursor_peek(cursor, 0);
        in_comment = byte == '#' || (in_comment && byte != '\n');
        if (!in_comment && !is_regex_blank(byte))
            break;
    }
}

/* ---- Groups and flags ----------------------------------------------------------------------- */

static bool refuse_regex_group(const spl_cursor *cursor, const char *from, const char *what)
{
    return spl_cursor_fail(cursor, from, SAMPLER_ERROR_UNSUPPORTED, "%s '%.*s' is not supported",
                           what, spl_cursor_quoted_since(cursor, from), from);
}

static bool is_in_group_name(int byte)
{
    return spl_is_letter(byte) || spl_is_digit(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

/* Nothing can refer to a name, so it is only checked. */
static bool parse_group_name(spl_regex_reader *reader)
{
    spl_cursor *cursor = &reader->cursor;
    int byte = spl_cursor_peek(cursor, 0);
    if (!is_in_group_name(byte) || spl_is_digit(byte))
        return spl_cursor_expected(cursor, "a group name");
    while (is_in_group_name(byte) ||
           (reader->dialect == SPL_RUST && (byte == '.' || byte == '[' || byte == ']'))) {
        cursor->at++;
        byte = spl_cursor_peek(cursor, 0);
    }
    return spl_cursor_take(cursor, ">") || spl_cursor_expected(cursor, "'>'");
}

/* False if the dialect has no such flag. */
static bool set_regex_flag(spl_regex_reader *reader, int letter, bool is_on)
{
    unsigned flags = letter == 'i'   ? SPL_REGEX_IGNORE_CASE
                     : letter == 'm' ? SPL_REGEX_MULTILINE
                     : letter == 's' ? SPL_REGEX_DOT_ALL
                     : letter == 'x' ? SPL_REGEX_VERBOSE
                                     : 0;
    if (reader->dialect == SPL_RUST) {
        if (letter == 'U') /* it makes repeats lazy, and they match the same texts */
            return true;
        if (letter == 'a')
            flags = SPL_REGEX_ASCII;
        if (letter == 'u') {
            flags = SPL_REGEX_ASCII | SPL_REGEX_BYTES;
            is_on = !is_on;
        }
    }
    reader->flags = is_on ? reader->flags | flags : reader->flags & ~flags;
    return flags != 0;
}

static bool parse_flag_letters(spl_regex_reader *reader, bool is_on)
{
    spl_cursor *cursor = &reader->cursor;
    if (!spl_is_letter(spl_cursor_peek(cursor, 0)))
        return spl_cursor_expected(cursor, "a flag");
    for (int letter; spl_is_letter(letter = spl_cursor_peek(cursor, 0));) {
        const char *from = cursor->at++;
        if (!set_regex_flag(reader, letter, is_on))
            return refuse_regex_group(cursor, from, "the flag");
    }
    return true;
}

/* What follows "(?" in (?i), (?i-s) or (?-s:. */
static bool parse_regex_flags(spl_regex_reader *reader, spl_regex_opening *opening)
{
    spl_cursor *cursor = &reader->cursor;
    if (spl_cursor_peek(cursor, 0) != '-' && !parse_flag_letters(reader, true))
        return false;
    if (spl_cursor_take(cursor, "-") && !parse_flag_letters(reader, false))
        return false;
    *opening = spl_cursor_take(cursor, ":") ? SPL_OPENS_GROUP : SPL_OPENS_NOTHING;
    return *opening == SPL_OPENS_GROUP || spl_cursor_take(cursor, ")") ||
           spl_cursor_expected(cursor, "a flag, ':' or ')'");
}

bool spl_regex_parse_opening(spl_regex_reader *reader, spl_regex_opening *opening)
{
    static const char known[][3] = {[SPL_OPENS_GROUP] = ":",
                                    [SPL_OPENS_AHEAD] = "=",
                                    [SPL_OPENS_NOT_AHEAD] = "!",
                                    [SPL_OPENS_BEHIND] = "<=",
                                    [SPL_OPENS_NOT_BEHIND] = "<!"};
    static const struct {
        char mark[3], name[20];
    } refused[] = {{"P=", "the back-reference"}, {">", "the atomic group"}, {"(", "the condition"},
                   {"P>", "the recursion"},      {"&", "the recursion"},    {"R)", "the recursion"},
                   {"|", "the branch reset"}};

    spl_cursor *cursor = &reader->cursor;
    const char *from = cursor->at++;
    *opening = SPL_OPENS_CAPTURE;
    if (!spl_cursor_take(cursor, "?"))
        return true;
    for (size_t i = 0; i < SPL_COUNT_OF(known); i++) {
        if (known[i][0] && spl_cursor_take(cursor, known[i])) {
            *opening = (spl_regex_opening)i;
            return true;
        }
    }
    for (size_t i = 0; i < SPL_COUNT_OF(refused); i++) {
        if (spl_cursor_take(cursor, refused[i].mark))
            return refuse_regex_group(cursor, from, refused[i].name);
    }
    if (spl_cursor_take(cursor, "<") || spl_cursor_take(cursor, "P<"))
        return parse_group_name(reader);
    if (spl_is_letter(spl_cursor_peek(cursor, 0)) || spl_cursor_peek(cursor, 0) == '-')
        return parse_regex_flags(reader, opening);
    return spl_cursor_expected(cursor, "':', '=', '!', '<' or a flag after '(?'");
}

/* ---- Repeats -------------------------------------------------------------------------------- */

/* Rust allows white space around a count. */
static bool take_regex_count(spl_regex_reader *reader, uint64_t *count)
{
    spl_cursor *cursor = &reader->cursor;
    while (reader->dialect == SPL_RUST && is_regex_blank(spl_cursor_peek(cursor, 0)))
        cursor->at++;
    bool is_there = spl_cursor_take_decimal(cursor, count);
    while (reader->dialect == SPL_RUST && is_regex_blank(spl_cursor_peek(cursor, 0)))
        cursor->at++;
    return is_there;
}

/* Takes {m}, {m,} or {m,n}, and in Rust's dialect Python's {,n} too. If not, the cursor is lost. */
static bool take_regex_counts(spl_regex_reader *reader, uint64_t *min, uint64_t *max)
{
    spl_cursor *cursor = &reader->cursor;
    *min = 0;
    if (!spl_cursor_take(cursor, "{"))
        return false;
    bool has_min = take_regex_count(reader, min);
    bool has_comma = spl_cursor_take(cursor, ",");
    *max = *min;
    if (has_comma && !take_regex_count(reader, max))
        *max = UINT64_MAX;
    return (has_min || (has_comma && reader->dialect == SPL_RUST)) && spl_cursor_take(cursor, "}");
}

static bool take_any_repeat(spl_regex_reader *reader)
{
    spl_bounds bounds;
    uint64_t min, max;
    return spl_cursor_take_repeat_mark(&reader->cursor, &bounds) ||
           take_regex_counts(reader, &min, &max);
}

bool spl_regex_is_at_repeat(spl_regex_reader reader)
{
    return take_any_repeat(&reader);
}

bool spl_regex_check_no_repeat(spl_regex_reader reader)
{
    const char *from = reader.cursor.at;
    return !take_any_repeat(&reader) ||
           spl_cursor_fail(&reader.cursor, from, SAMPLER_ERROR_SYNTAX,
                           "'%.*s' has nothing to repeat",
                           spl_cursor_quoted_since(&reader.cursor, from), from);
}

bool spl_regex_parse_bounds(spl_regex_reader *reader, spl_bounds *bounds)
{
    spl_cursor *cursor = &reader->cursor;
    const char *from = cursor->at;
    uint64_t min, max;
    if (!spl_cursor_take_repeat_mark(cursor, bounds) && take_regex_counts(reader, &min, &max) &&
        !spl_cursor_check_bounds(cursor, from, min, max, bounds))
        return false;

    /* A lazy repeat matches the same texts. */
    spl_regex_skip_blanks(reader);
    spl_cursor_take(cursor, "?");
    return true;
}
