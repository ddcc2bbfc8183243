#include "samplers/feedback.h"

#include "base/error.h"

#include <string.h>

void spl_feedback_start(spl_feedback *feedback, const char *name, double value)
{
    feedback->builtin.data.size = 0;
    feedback->name = name;
    feedback->value = value;
    feedback->drawn = SAMPLER_NO_TOKEN;
}

sampler_status spl_feedback_reserve(void *state, size_t count)
{
    spl_builtin *builtin = state;
    bool has_room =
        spl_buffer_make_room(&builtin->data, &builtin->allocator, count, sizeof(double));
    return has_room ? SAMPLER_OK : SAMPLER_ERROR_NO_MEMORY;
}

bool spl_feedback_accept(spl_feedback *feedback, sampler_token token)
{
    spl_builtin *builtin = &feedback->builtin;
    spl_buffer_append(&builtin->data, &builtin->allocator, &feedback->value, sizeof(double));
    bool was_drawn = token == feedback->drawn;
    feedback->drawn = SAMPLER_NO_TOKEN;
    return was_drawn;
}

void spl_feedback_rollback(void *state, size_t count)
{
    spl_feedback *feedback = state;
    spl_buffer *past = &feedback->builtin.data;
    past->size -= count * sizeof(double);
    memcpy(&feedback->value, (char *)past->data + past->size, sizeof(double));
    feedback->drawn = SAMPLER_NO_TOKEN;
}

sampler_status spl_feedback_get(const void *state, const char *parameter, double *value,
                                sampler_error *error)
{
    const spl_feedback *feedback = state;
    if (strcmp(parameter, feedback->name) != 0)
        return spl_builtin_get(state, parameter, value, error);
    *value = feedback->value;
    return SAMPLER_OK;
}

sampler_status spl_feedback_set(void *state, const char *parameter, double value,
                                sampler_error *error)
{
    spl_feedback *feedback = state;
    if (strcmp(parameter, feedback->name) != 0)
        return spl_builtin_set(state, parameter, value, error);
    if (!isfinite(value))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%s must be a finite number", parameter);
    feedback->value = value;
    return SAMPLER_OK;
}
