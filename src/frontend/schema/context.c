#include "frontend/schema/context.h"

#include "base/error.h"
#include "frontend/json_input.h"

#include <stdarg.h>
#include <stdio.h>

/* What is taken is cleared, and then passed over a few times. */
enum { POOL_BYTES_A_STEP = 64 };

static void schema_out_of_memory(spl_schema *schema)
{
    if (schema->status == SAMPLER_OK)
        schema->status = spl_fail_memory(schema->front->error);
}

bool spl_follows_rule(const spl_schema *schema, uint32_t rule)
{
    return schema->mode.is_output && !(schema->options->output_rules_off & rule);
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

void spl_schema_fail(spl_schema *schema, sampler_status status, const spl_json *at,
                     const char *format, ...)
{
    if (schema->status != SAMPLER_OK)
        return;
    char cause[sizeof schema->front->error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    spl_fail(schema->front->error, status, "%s", cause);
    schema->status = spl_blame_value(schema->front->error, schema->text, at);
}

void spl_schema_note(spl_schema *schema, const spl_json *at, const char *cause)
{
    sampler_text no_text = {"", 0};
    if (schema->probe_depth > 0 || schema->is_explaining || !spl_schema_work(schema, 1) ||
        spl_schema_recall(schema, &at->offset, no_text))
        return;
    spl_schema_remember(schema, &at->offset, no_text, at);
    if (!spl_list_dropped(schema->front, schema->dropped, at, cause))
        schema_out_of_memory(schema);
}

void spl_schema_refuse(spl_schema *schema, sampler_status status, const spl_json *at,
                       const char *cause)
{
    if (schema->options->lenient)
        spl_schema_note(schema, at, cause);
    else if (schema->probe_depth == 0 && !schema->is_explaining && spl_schema_work(schema, 1))
        spl_schema_fail(schema, status, at, "%s", cause);
}

void spl_schema_malformed(spl_schema *schema, const spl_json *at, const char *format, ...)
{
    char cause[sizeof schema->front->error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (schema->options->lenient)
        spl_schema_note(schema, at, cause);
    else
        spl_schema_fail(schema, SAMPLER_ERROR_SYNTAX, at, "%s", cause);
}
