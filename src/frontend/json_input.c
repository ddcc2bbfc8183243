#include "frontend/json_input.h"

#include "base/error.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { POINTER_BYTES_IN_ERROR = 120, POINTER_BYTES_IN_LIST = 1024, LISTED_BYTES_A_STEP = 8 };

sampler_status spl_blame_value(sampler_error *error, sampler_text text, const spl_json *at)
{
    if (error->status == SAMPLER_ERROR_NO_MEMORY)
        return error->status;
    char buffer[POINTER_BYTES_IN_ERROR];
    const char *pointer = spl_pointer_of(at, buffer, sizeof buffer);
    if (*pointer)
        spl_error_prefix(error, "%s: ", pointer);
    spl_error_locate(error, text.bytes + spl_utf8_bom_length(text.bytes, text.length),
                     text.bytes + at->offset);
    return error->status;
}

bool spl_list_dropped(const spl_front_end *front, spl_buffer *dropped, const spl_json *at,
                      const char *cause)
{
    char buffer[POINTER_BYTES_IN_LIST];
    const char *pointer = spl_pointer_of(at, buffer, sizeof buffer);
    spl_terms_work(front->terms, strlen(pointer) / LISTED_BYTES_A_STEP);
    return spl_buffer_append(dropped, front->allocator, pointer, strlen(pointer)) &&
           spl_buffer_append(dropped, front->allocator, ": ", 2) &&
           spl_buffer_append(dropped, front->allocator, cause, strlen(cause) + 1);
}

sampler_text spl_embedded_grammar(const spl_json *string)
{
    return spl_text_from(spl_json_text(string), spl_utf8_bom_length(string->bytes, string->length));
}

void spl_input_take(spl_json_input *input, sampler_status status, const spl_json *at)
{
    if (input->status == SAMPLER_OK && status != SAMPLER_OK)
        input->status = at ? spl_blame_value(input->error, input->text, at) : status;
}

void spl_input_fail(spl_json_input *input, sampler_status status, const spl_json *at,
                    const char *format, ...)
{
    if (input->status != SAMPLER_OK)
        return;
    char cause[sizeof input->error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    spl_input_take(input, spl_fail(input->error, status, "%s", cause), at);
}

const spl_json *spl_input_expect(spl_json_input *input, const spl_json *value, spl_json_type type)
{
    if (!value || value->type == type || (type == SPL_JSON_TRUE && value->type == SPL_JSON_FALSE))
        return value;
    spl_input_fail(input, SAMPLER_ERROR_INVALID, value, "expected %s, not %s",
                   spl_json_type_name(type), spl_json_type_name(value->type));
    return NULL;
}

const spl_json *spl_input_require(spl_json_input *input, const spl_json *object, const char *key)
{
    if (!spl_input_expect(input, object, SPL_JSON_OBJECT))
        return NULL;
    const spl_json *member = spl_json_given(object, key);
    if (!member)
        spl_input_fail(input, SAMPLER_ERROR_INVALID, object, "needs the member \"%s\"", key);
    return member;
}

const spl_json *spl_input_member(spl_json_input *input, const spl_json *object, const char *key,
                                 spl_json_type type)
{
    return spl_input_expect(input, spl_input_require(input, object, key), type);
}

bool spl_input_flag(spl_json_input *input, const spl_json *object, const char *key, bool if_absent)
{
    const spl_json *flag = spl_input_expect(input, spl_json_given(object, key), SPL_JSON_TRUE);
    return flag ? flag->type == SPL_JSON_TRUE : if_absent;
}
