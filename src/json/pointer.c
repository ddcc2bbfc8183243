#include "json/json.h"

#include "base/unicode.h"

#include <stdio.h>
#include <string.h>

/* A pointer is written from its end, which is also the part to keep if it is too long. */
typedef struct pointer_text {
    char *limit;
    char *start;
    bool cut;
} pointer_text;

static void pointer_prepend(pointer_text *pointer, const char *bytes, size_t length)
{
    pointer->cut |= length > (size_t)(pointer->start - pointer->limit);
    if (pointer->cut)
        return;
    pointer->start -= length;
    memcpy(pointer->start, bytes, length);
}

static void pointer_prepend_segment(pointer_text *pointer, const spl_json *value)
{
    if (!value->key) {
        unsigned long position = value->position;
        char digits[24];
        pointer_prepend(pointer, digits, (size_t)snprintf(digits, sizeof digits, "%lu", position));
    }
    for (size_t i = value->key ? value->key_length : 0; i-- > 0 && !pointer->cut;) {
        char byte = value->key[i];
        if (byte == '~' || byte == '/')
            pointer_prepend(pointer, byte == '~' ? "~0" : "~1", 2);
        else
            pointer_prepend(pointer, (unsigned char)byte < ' ' ? "?" : &byte, 1);
    }
    pointer_prepend(pointer, "/", 1);
}

const char *spl_pointer_of(const spl_json *value, char *buffer, size_t size)
{
    enum { DOTS = 3 };
    pointer_text pointer = {.limit = buffer + DOTS, .start = buffer + size - 1};
    *pointer.start = '\0';
    for (; spl_json_parent(value) && !pointer.cut; value = spl_json_parent(value))
        pointer_prepend_segment(&pointer, value);
    if (!pointer.cut)
        return pointer.start;
    while (spl_utf8_continues((uint8_t)*pointer.start))
        pointer.start++;
    return memset(pointer.start - DOTS, '.', DOTS);
}
