/* Temperature. */
#include "samplers/builtin.h"

enum { TEMPERATURE };

static sampler_status temperature_sample(void *state, sampler_set *set)
{
    double temperature = spl_value(state, TEMPERATURE);
    if (temperature > 0)
        sampler_set_scale(set, 1 / temperature);
    else
        sampler_set_keep_best(set, 1);
    return SAMPLER_OK;
}

const spl_kind spl_temperature = {
    .vtable = {.name = "temperature", .sample = temperature_sample},
    .parameters = {{"t", SPL_NOT_NEGATIVE, SPL_REQUIRED}},
};
