/*
 * Reading a grammar or a regex, and saying where it is wrong. The text is valid UTF-8.
 *
 * In all of this folder, a parsing function that returns false has filled in the front end's error.
 */
#ifndef SPL_FRONTEND_CURSOR_H
#define SPL_FRONTEND_CURSOR_H

#include "base/ascii.h"
#include "base/compiler.h"
#include "frontend/frontend.h"

enum { SPL_END_OF_TEXT = -1 };

typedef struct spl_cursor {
    const spl_front_end *front;
    const char *text;
    const char *at;
    const char *end;
} spl_cursor;

spl_cursor spl_cursor_start(const spl_front_end *front, sampler_text text);

/* The byte that lies `ahead` bytes on, or SPL_END_OF_TEXT. */
static inline int spl_cursor_peek(const spl_cursor *cursor, size_t ahead)
{
    return ahead < (size_t)(cursor->end - cursor->at) ? (uint8_t)cursor->at[ahead]
                                                      : SPL_END_OF_TEXT;
}

/* The end of the text ends a line too. */
static inline bool spl_is_line_end(int byte)
{
    return byte == '\n' || byte == '\r' || byte == SPL_END_OF_TEXT;
}

/* ---- Taking: each moves on and is true if its thing is next, and otherwise stays put --------- */

bool spl_cursor_take(spl_cursor *cursor, const char *mark);
bool spl_cursor_take_char(spl_cursor *cursor, uint32_t *code_point);
bool spl_cursor_take_hex(spl_cursor *cursor, size_t digits, uint32_t *value);

/* A value that is too large becomes UINT64_MAX / 2. */
bool spl_cursor_take_decimal(spl_cursor *cursor, uint64_t *value);

/* What follows "\u". Two such escapes that make a surrogate pair are one character. */
bool spl_cursor_take_utf16(spl_cursor *cursor, uint32_t *code_point);

typedef struct spl_bounds {
    uint32_t min, max;
} spl_bounds;

/* '*', '+' or '?' */
bool spl_cursor_take_repeat_mark(spl_cursor *cursor, spl_bounds *bounds);

/* ---- Failing: each returns false ------------------------------------------------------------ */

bool spl_cursor_fail(const spl_cursor *cursor, const char *at, sampler_status status,
                     const char *format, ...) SPL_PRINTF(4, 5);

/* Says what was expected and what is there. */
bool spl_cursor_expected(const spl_cursor *cursor, const char *what);

/* How much of `length` bytes of text a message can quote, for "%.*s": short, and on one line. */
int spl_quoted_length(const char *text, size_t length);

/* The same for what was read since `from`. */
int spl_cursor_quoted_since(const spl_cursor *cursor, const char *from);

/* ---- Calls that may fail -------------------------------------------------------------------- */

/* Counts work, and passes on any failure to build a term. */
bool spl_cursor_work(const spl_cursor *cursor, size_t steps);

/*
 * Takes the status of another reader that was given a `part` of the text. A mistake's line and
 * column within that part become those within the whole.
 */
bool spl_cursor_take_status(const spl_cursor *cursor, sampler_text part, sampler_status status);

bool spl_cursor_append(const spl_cursor *cursor, spl_buffer *buffer, const void *data, size_t size);

/* Whether the group that opens at `at` may lie inside `depth` others. */
bool spl_cursor_check_nesting(const spl_cursor *cursor, const char *at, size_t depth);

/* Checks the counted repeat that was read since `from`. A `max` of UINT64_MAX is none. */
bool spl_cursor_check_bounds(const spl_cursor *cursor, const char *from, uint64_t min, uint64_t max,
                             spl_bounds *bounds);

/* Appends the range that was read since `from`, unless it is reversed. */
bool spl_cursor_append_range(const spl_cursor *cursor, const char *from, spl_buffer *ranges,
                             spl_range range);

/* Sorts and merges a buffer of ranges and, if `negated`, turns it into all other code points. */
bool spl_cursor_finish_class(const spl_cursor *cursor, spl_buffer *ranges, bool negated);

#endif
