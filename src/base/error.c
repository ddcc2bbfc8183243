#include "base/error.h"

#include "base/unicode.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PLACE_FORMAT "line %u, column %u: "

const char *sampler_status_name(sampler_status status)
{
    static const char names[][20] = {
        [SAMPLER_OK] = "ok",
        [SAMPLER_ERROR_INVALID] = "invalid argument",
        [SAMPLER_ERROR_NO_MEMORY] = "out of memory",
        [SAMPLER_ERROR_NO_CANDIDATE] = "no candidate",
        [SAMPLER_ERROR_REJECTED] = "token rejected",
        [SAMPLER_ERROR_SYNTAX] = "syntax error",
        [SAMPLER_ERROR_UNSUPPORTED] = "unsupported",
        [SAMPLER_ERROR_LIMIT] = "limit exceeded",
        [SAMPLER_ERROR_NEED_FULL_ROW] = "full row needed",
    };
    bool known = status >= 0 && (size_t)status < SPL_COUNT_OF(names);
    return known ? names[status] : "unknown status";
}

/* A message that fills its room may have been cut within its last character, which then goes. */
static void drop_cut_character(sampler_error *error)
{
    size_t length = strlen(error->message);
    if (length + 1 < sizeof error->message || (uint8_t)error->message[length - 1] < 0x80)
        return;
    while (length > 1 && spl_utf8_continues((uint8_t)error->message[length - 1]))
        length--;
    error->message[length - 1] = '\0';
}

sampler_status spl_fail(sampler_error *error, sampler_status status, const char *format, ...)
{
    if (!error)
        return status;
    error->status = status;
    error->line = 0;
    error->column = 0;

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    drop_cut_character(error);
    return status;
}

sampler_status spl_fail_memory(sampler_error *error)
{
    return spl_fail(error, SAMPLER_ERROR_NO_MEMORY, "out of memory");
}

void spl_error_prefix(sampler_error *error, const char *format, ...)
{
    if (!error)
        return;
    char joined[sizeof error->message] = "";

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(joined, sizeof joined, format, arguments);
    va_end(arguments);

    size_t length = strlen(joined);
    for (const char *rest = error->message; *rest && length + 1 < sizeof joined; rest++)
        joined[length++] = *rest;
    memcpy(error->message, joined, sizeof joined);
    drop_cut_character(error);
}

void spl_error_locate(sampler_error *error, const char *text, const char *at)
{
    if (!error)
        return;
    unsigned line = 1;
    unsigned column = 1;
    for (const char *c = text; c < at; c++) {
        bool line_ends = *c == '\n' || (*c == '\r' && (c + 1 == at || c[1] != '\n'));
        if (line_ends) {
            line++;
            column = 1;
        } else if (!spl_utf8_continues((uint8_t)*c)) {
            column++;
        }
    }
    spl_error_prefix(error, PLACE_FORMAT, line, column);
    error->line = line;
    error->column = column;
}

void spl_error_relocate(sampler_error *error, const char *text, const char *part)
{
    if (!error)
        return;
    sampler_error inner = *error;
    spl_error_locate(error, text, part);
    char place[48];
    int length =
        snprintf(place, sizeof place, PLACE_FORMAT, (unsigned)inner.line, (unsigned)inner.column);
    if (strncmp(inner.message, place, (size_t)length) != 0)
        return;

    unsigned line = error->line + inner.line - 1;
    unsigned column = inner.line > 1 ? inner.column : error->column + inner.column - 1;
    spl_fail(error, inner.status, PLACE_FORMAT "%s", line, column, inner.message + length);
    error->line = line;
    error->column = column;
}

sampler_status spl_check_vocab_size(size_t vocab_size, sampler_error *error)
{
    if (vocab_size == 0)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "vocab_size must be 1 or more");
    if (vocab_size > SAMPLER_MAX_VOCAB)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "vocab_size is %zu, above the limit of %d",
                        vocab_size, SAMPLER_MAX_VOCAB);
    return SAMPLER_OK;
}
