#include "base/writer.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

spl_writer spl_writer_start(char *text, size_t size)
{
    if (!text || size == 0)
        return (spl_writer){0};
    text[0] = '\0';
    return (spl_writer){.next = text, .room = size};
}

void spl_writer_advance(spl_writer *writer, size_t length)
{
    writer->length += length;
    if (writer->room == 0)
        return;
    size_t written = spl_min(length, writer->room - 1);
    writer->next += written;
    writer->room -= written;
}

void spl_write(spl_writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(writer->next, writer->room, format, arguments);
    va_end(arguments);
    spl_writer_advance(writer, length > 0 ? (size_t)length : 0);
}

void spl_write_float(spl_writer *writer, float value)
{
    char text[48];
    for (int digits = 1; digits <= FLT_DECIMAL_DIG; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, (double)value);
        bool needless_exponent = fabsf(value) >= 1 && fabsf(value) < 1e6F && strchr(text, 'e');
        if (strtof(text, NULL) == value && !needless_exponent)
            break;
    }

    /* The locale's decimal point is whatever stands between the two runs of digits. */
    size_t whole = strspn(text, "-0123456789");
    if (!isfinite(value) || text[whole] == '\0' || text[whole] == 'e') {
        spl_write(writer, "%s", text);
        return;
    }
    const char *fraction = text + whole + strcspn(text + whole, "0123456789");
    spl_write(writer, "%.*s.%s", (int)whole, text, fraction);
}
