#include "frontend/schema/context.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* What is taken is cleared, and then passed over a few times. */
enum { POOL_BYTES_A_STEP = 64 };

enum { POINTER_BYTES_IN_ERROR = 120, POINTER_BYTES_IN_LIST = 1024 };

static void schema_out_of_memory(spl_schema *schema)
{
    if (schema->status == SAMPLER_OK)
        schema->status = spl_fail_memory(schema->front->error);
}

bool spl_schema_work(spl_schema *schema, size_t steps)
{
    return schema->status == SAMPLER_OK && spl_terms_work(schema->terms, steps);
}

void *spl_schema_take(spl_schema *schema, spl_pool *pool, size_t count, size_t size)
{
    size_t bytes = count <= SIZE_MAX / size ? count * size : SIZE_MAX;
    if (!spl_schema_work(schema, bytes / POOL_BYTES_A_STEP))
        return NULL;
    void *memory = spl_pool_take(pool, schema->front->allocator, bytes);
    if (!memory)
        schema_out_of_memory(schema);
    return memory;
}

void spl_schema_remember(spl_schema *schema, const void *owner, sampler_text key, const void *value)
{
    if (!spl_index_put(&schema->index, schema->front, owner, key, value))
        schema_out_of_memory(schema);
}

void *spl_schema_recall(const spl_schema *schema, const void *owner, sampler_text key)
{
    return spl_index_get(&schema->index, schema->front, owner, key);
}

/* ---- Messages ------------------------------------------------------------------------------- */

static bool continues_utf8(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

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
    while (continues_utf8(*pointer.start))
        pointer.start++;
    return memset(pointer.start - DOTS, '.', DOTS);
}

void spl_schema_fail(spl_schema *schema, sampler_status status, const spl_json *at,
                     const char *format, ...)
{
    if (schema->status != SAMPLER_OK)
        return;
    sampler_error *error = schema->front->error;
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    char buffer[POINTER_BYTES_IN_ERROR];
    const char *pointer = spl_pointer_of(at, buffer, sizeof buffer);
    schema->status = spl_fail(error, status, "%s%s%s", pointer, *pointer ? ": " : "", cause);

    const char *text = schema->text.bytes;
    spl_error_locate(error, text + spl_utf8_bom_length(text, schema->text.length),
                     text + at->offset);
}

static void schema_list_dropped(spl_schema *schema, const spl_json *at, const char *cause)
{
    sampler_text no_text = {"", 0};
    if (spl_schema_recall(schema, &at->offset, no_text))
        return;
    spl_schema_remember(schema, &at->offset, no_text, at);

    char buffer[POINTER_BYTES_IN_LIST];
    const char *pointer = spl_pointer_of(at, buffer, sizeof buffer);
    if (!spl_schema_work(schema, strlen(pointer) / 8))
        return;
    const sampler_allocator *allocator = schema->front->allocator;
    if (!spl_buffer_append(schema->dropped, allocator, pointer, strlen(pointer)) ||
        !spl_buffer_append(schema->dropped, allocator, ": ", 2) ||
        !spl_buffer_append(schema->dropped, allocator, cause, strlen(cause) + 1))
        schema_out_of_memory(schema);
}

void spl_schema_refuse(spl_schema *schema, sampler_status status, const spl_json *at,
                       const char *cause)
{
    if (schema->probe_depth > 0 || schema->is_explaining || !spl_schema_work(schema, 1))
        return;
    if (schema->options->lenient)
        schema_list_dropped(schema, at, cause);
    else
        spl_schema_fail(schema, status, at, "%s", cause);
}
