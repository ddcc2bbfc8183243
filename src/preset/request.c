#include "preset/request.h"

#include "base/unicode.h"
#include "base/writer.h"

/* A message has room for a path, a cause and this much of a key or a value. */
enum { MAX_QUOTED_BYTES = 40, MAX_PATH_BYTES = 100 };

void *spl_request_take(spl_request *request, size_t count, size_t item_size)
{
    void *items = NULL;
    if (count < SIZE_MAX / 2 / item_size)
        items = spl_arena_take(&request->arena, &request->allocator, spl_max(count * item_size, 1));
    if (!items)
        spl_fail_memory(request->error);
    return items;
}

bool spl_request_holds(const spl_request *request, const spl_json *value)
{
    while (value && spl_json_parent(value))
        value = spl_json_parent(value);
    return value && value == request->document.root;
}

static int quoted_length(sampler_text text)
{
    return (int)spl_utf8_valid_length(text.bytes, spl_min(text.length, MAX_QUOTED_BYTES));
}

/* No field is read more than a few levels deep, which bounds the recursion. */
static void write_field_path(spl_writer *writer, const spl_json *value)
{
    const spl_json *parent = spl_json_parent(value);
    if (!parent)
        return;
    write_field_path(writer, parent);

    if (value->key)
        spl_write(writer, "%s%.*s", spl_json_parent(parent) ? "." : "",
                  quoted_length(spl_json_key(value)), value->key);
    else
        spl_write(writer, "[%zu]", (size_t)value->position);
}

static sampler_status attribute_failure(const spl_request *request, const spl_json *value,
                                        bool with_place)
{
    sampler_error *error = request->error;
    if (error->status == SAMPLER_ERROR_NO_MEMORY)
        return error->status;

    char path[MAX_PATH_BYTES];
    spl_writer writer = spl_writer_start(path, sizeof path);
    write_field_path(&writer, value);
    if (writer.length > 0)
        spl_error_prefix(error, "%s: ", path);

    bool is_default = !spl_request_holds(request, value);
    const char *text = is_default ? request->options.defaults.bytes : request->text.bytes;
    if (with_place) {
        size_t mark = spl_utf8_bom_length(text, value->offset);
        spl_error_locate(error, text + mark, text + value->offset);
    }
    if (is_default)
        spl_error_prefix(error, "defaults: ");
    return error->status;
}

sampler_status spl_request_name(const spl_request *request, const spl_json *value)
{
    return attribute_failure(request, value, false);
}

sampler_status spl_request_blame(const spl_request *request, const spl_json *value)
{
    return attribute_failure(request, value, true);
}

sampler_status spl_request_expected(const spl_request *request, const spl_json *value,
                                    const char *what)
{
    if (value->type == SPL_JSON_NUMBER || value->type == SPL_JSON_STRING) {
        const char *quote = value->type == SPL_JSON_STRING ? "\"" : "";
        spl_fail(request->error, SAMPLER_ERROR_INVALID, "must be %s, not %s%.*s%s", what, quote,
                 quoted_length(spl_json_text(value)), value->bytes, quote);
    } else {
        spl_fail(request->error, SAMPLER_ERROR_INVALID, "must be %s, not %s", what,
                 spl_json_type_name(value->type));
    }
    return spl_request_blame(request, value);
}

sampler_status spl_request_needs(const spl_request *request, const spl_json *value,
                                 const char *option)
{
    spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED, "needs %s in sampler_request_options",
             option);
    return spl_request_blame(request, value);
}

sampler_status spl_request_added(const spl_request *request, sampler_status status)
{
    if (status != SAMPLER_OK)
        *request->error = *sampler_chain_error_details(request->chain);
    return status;
}
