#include "frontend/place.h"

#include "base/error.h"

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
