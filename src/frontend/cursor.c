#include "frontend/cursor.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

spl_cursor spl_cursor_start(const spl_front_end *front, sampler_text text)
{
    const char *bytes = text.bytes ? text.bytes : "";
    return (spl_cursor){.front = front, .text = bytes, .at = bytes, .end = bytes + text.length};
}

/* ---- Taking --------------------------------------------------------------------------------- */

bool spl_cursor_take(spl_cursor *cursor, const char *mark)
{
    size_t length = 0;
    for (; mark[length]; length++) {
        if (spl_cursor_peek(cursor, length) != (uint8_t)mark[length])
            return false;
    }
    cursor->at += length;
    return true;
}

bool spl_cursor_take_char(spl_cursor *cursor, uint32_t *code_point)
{
    size_t length = spl_utf8_decode(cursor->at, (size_t)(cursor->end - cursor->at), code_point);
    cursor->at += length;
    return length > 0;
}

bool spl_cursor_take_hex(spl_cursor *cursor, size_t digits, uint32_t *value)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < digits; i++) {
        int digit = spl_hex_value(spl_cursor_peek(cursor, i));
        if (digit < 0)
            return false;
        sum = sum << 4 | (uint32_t)digit;
    }
    cursor->at += digits;
    *value = sum;
    return true;
}

bool spl_cursor_take_decimal(spl_cursor *cursor, uint64_t *value)
{
    const uint64_t too_large = UINT64_MAX / 2;
    if (!spl_is_digit(spl_cursor_peek(cursor, 0)))
        return false;

    uint64_t sum = 0;
    for (; spl_is_digit(spl_cursor_peek(cursor, 0)); cursor->at++)
        sum = sum < too_large / 10 ? 10 * sum + (uint64_t)(*cursor->at - '0') : too_large;
    *value = sum;
    return true;
}

bool spl_cursor_take_utf16(spl_cursor *cursor, uint32_t *code_point)
{
    enum { FIRST_LOW = 0xDC00, FIRST_PAIRED_CHARACTER = 0x10000, BITS_IN_LOW = 10 };
    if (!spl_cursor_take_hex(cursor, 4, code_point))
        return false;

    spl_cursor ahead = *cursor;
    uint32_t high = *code_point;
    uint32_t low = 0;
    bool is_pair = high >= SPL_FIRST_SURROGATE && high < FIRST_LOW &&
                   spl_cursor_take(&ahead, "\\u") && spl_cursor_take_hex(&ahead, 4, &low) &&
                   low >= FIRST_LOW && low <= SPL_LAST_SURROGATE;
    if (is_pair) {
        *code_point = FIRST_PAIRED_CHARACTER + ((high - SPL_FIRST_SURROGATE) << BITS_IN_LOW) +
                      (low - FIRST_LOW);
        *cursor = ahead;
    }
    return true;
}

bool spl_cursor_take_repeat_mark(spl_cursor *cursor, spl_bounds *bounds)
{
    int mark = spl_cursor_peek(cursor, 0);
    if (mark != '*' && mark != '+' && mark != '?')
        return false;
    cursor->at++;
    bounds->min = mark == '+' ? 1 : 0;
    bounds->max = mark == '?' ? 1 : SPL_UNBOUNDED;
    return true;
}

/* ---- Failing -------------------------------------------------------------------------------- */

bool spl_cursor_fail(const spl_cursor *cursor, const char *at, sampler_status status,
                     const char *format, ...)
{
    sampler_error *error = cursor->front->error;
    char cause[sizeof error->message];

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    spl_fail(error, status, "%s", cause);
    spl_error_locate(error, cursor->text, at);
    return false;
}

bool spl_cursor_expected(const spl_cursor *cursor, const char *what)
{
    char found[32];
    spl_cursor ahead = *cursor;
    uint32_t next;
    if (!spl_cursor_take_char(&ahead, &next))
        (void)snprintf(found, sizeof found, "but the text ends");
    else if (next == '\n' || next == '\r')
        (void)snprintf(found, sizeof found, "but the line ends");
    else if (next < ' ' || next > '~')
        (void)snprintf(found, sizeof found, "not U+%04lX", (unsigned long)next);
    else
        (void)snprintf(found, sizeof found, "not '%c'", (char)next);
    return spl_cursor_fail(cursor, cursor->at, SAMPLER_ERROR_SYNTAX, "expected %s, %s", what,
                           found);
}

int spl_quoted_length(const char *text, size_t length)
{
    enum { MAX_QUOTED = 60 };
    size_t quoted = 0;
    while (quoted < spl_min(length, MAX_QUOTED) && (uint8_t)text[quoted] >= ' ')
        quoted++;
    return (int)spl_utf8_valid_length(text, quoted);
}

int spl_cursor_quoted_since(const spl_cursor *cursor, const char *from)
{
    return spl_quoted_length(from, (size_t)(cursor->at - from));
}

/* ---- Calls that may fail -------------------------------------------------------------------- */

bool spl_cursor_work(const spl_cursor *cursor, size_t steps)
{
    if (spl_terms_work(cursor->front->terms, steps))
        return true;
    spl_terms_status(cursor->front->terms, cursor->front->error);
    return false;
}

bool spl_cursor_take_status(const spl_cursor *cursor, sampler_text part, sampler_status status)
{
    if (status != SAMPLER_OK && status != SAMPLER_ERROR_NO_MEMORY)
        spl_error_relocate(cursor->front->error, cursor->text, part.bytes);
    return status == SAMPLER_OK;
}

bool spl_cursor_append(const spl_cursor *cursor, spl_buffer *buffer, const void *data, size_t size)
{
    if (spl_buffer_append(buffer, cursor->front->allocator, data, size))
        return true;
    spl_fail_memory(cursor->front->error);
    return false;
}

bool spl_cursor_check_nesting(const spl_cursor *cursor, const char *at, size_t depth)
{
    if (depth < SAMPLER_MAX_NESTING)
        return true;
    return spl_cursor_fail(cursor, at, SAMPLER_ERROR_LIMIT, "groups nest more than %d deep",
                           SAMPLER_MAX_NESTING);
}

bool spl_cursor_check_bounds(const spl_cursor *cursor, const char *from, uint64_t min, uint64_t max,
                             spl_bounds *bounds)
{
    bool has_max = max != UINT64_MAX;
    if (min > SPL_MAX_REPEAT || (has_max && max > SPL_MAX_REPEAT)) {
        return spl_cursor_fail(cursor, from, SAMPLER_ERROR_LIMIT, "a bound of '%.*s' is above %lu",
                               spl_cursor_quoted_since(cursor, from), from,
                               (unsigned long)SPL_MAX_REPEAT);
    }
    if (min > max) {
        return spl_cursor_fail(cursor, from, SAMPLER_ERROR_SYNTAX, "the bounds '%.*s' are reversed",
                               spl_cursor_quoted_since(cursor, from), from);
    }
    *bounds = (spl_bounds){(uint32_t)min, has_max ? (uint32_t)max : SPL_UNBOUNDED};
    return true;
}

bool spl_cursor_append_range(const spl_cursor *cursor, const char *from, spl_buffer *ranges,
                             spl_range range)
{
    if (range.first > range.last) {
        return spl_cursor_fail(cursor, from, SAMPLER_ERROR_SYNTAX, "the range '%.*s' is reversed",
                               spl_cursor_quoted_since(cursor, from), from);
    }
    return spl_cursor_append(cursor, ranges, &range, sizeof range);
}

bool spl_cursor_finish_class(const spl_cursor *cursor, spl_buffer *ranges, bool negated)
{
    enum { STEPS_TO_SORT_A_RANGE = 2 };
    size_t count = SPL_BUFFER_COUNT(ranges, spl_range);
    if (!spl_cursor_work(cursor, STEPS_TO_SORT_A_RANGE * count))
        return false;
    count = spl_ranges_normalize(ranges->data, count);
    if (negated) {
        spl_range room_for_one_more = {0};
        if (!spl_cursor_append(cursor, ranges, &room_for_one_more, sizeof room_for_one_more))
            return false;
        count = spl_ranges_invert(ranges->data, count, SPL_MAX_CODE_POINT);
    }
    ranges->size = count * sizeof(spl_range);
    return true;
}
