/* Samplers that give every token a new logit: the temperatures, smoothing and guidance. */
#include "base/numeric.h"
#include "samplers/builtin.h"

/* ---- Temperature ---------------------------------------------------------------------------- */

enum { TEMPERATURE, TEMPERATURE_RANGE, TEMPERATURE_EXPONENT };

static void apply_temperature(sampler_set *set, double temperature)
{
    if (temperature > 0)
        sampler_set_scale(set, fmin(1 / temperature, DBL_MAX));
    else
        sampler_set_keep_best(set, 1);
}

static sampler_status temperature_sample(void *state, sampler_set *set)
{
    apply_temperature(set, spl_value(state, TEMPERATURE));
    return SAMPLER_OK;
}

const spl_kind spl_temperature = {
    .vtable = {.name = "temperature", .sample = temperature_sample},
    .parameters = {{"t", SPL_NOT_NEGATIVE, SPL_NO_DEFAULT}},
};

/* With the base held to [0, 1], and 0 ^ 0 = 1. */
static double power_of_fraction(double base, double exponent)
{
    if (base >= 1 || exponent == 0)
        return 1;
    return base > 0 ? spl_exp(exponent * spl_log(base)) : 0;
}

static sampler_status dynamic_temperature_sample(void *state, sampler_set *set)
{
    double middle = spl_value(state, TEMPERATURE);
    double range = spl_value(state, TEMPERATURE_RANGE);
    if (range == 0)
        return temperature_sample(state, set);
    size_t live = sampler_set_count(set);
    if (live == 1)
        return SAMPLER_OK;

    double flatness = sampler_set_entropy(set) / spl_log((double)live);
    double share = power_of_fraction(flatness, spl_value(state, TEMPERATURE_EXPONENT));
    double lowest = fmax(middle - range, 0);
    apply_temperature(set, lowest + (middle + range - lowest) * share);
    return SAMPLER_OK;
}

const spl_kind spl_dynamic_temperature = {
    .vtable = {.name = "dynamic_temperature", .sample = dynamic_temperature_sample},
    .parameters = {{"t", SPL_NOT_NEGATIVE, SPL_NO_DEFAULT},
                   {"range", SPL_NOT_NEGATIVE, SPL_NO_DEFAULT},
                   {"exponent", SPL_NOT_NEGATIVE, 1}},
};

/* ---- Smoothing ------------------------------------------------------------------------------ */

enum { SMOOTHING_FACTOR, SMOOTHING_CURVE };

static sampler_status smoothing_sample(void *state, sampler_set *set)
{
    double factor = spl_value(state, SMOOTHING_FACTOR);
    double curve = spl_value(state, SMOOTHING_CURVE);
    if (factor > 0)
        sampler_set_bend(set, -factor * (3 - curve) / 2, factor * (curve - 1) / 2);
    return SAMPLER_OK;
}

const spl_kind spl_smoothing = {
    .vtable = {.name = "smoothing", .sample = smoothing_sample},
    .parameters = {{"factor", SPL_NOT_NEGATIVE, SPL_NO_DEFAULT}, {"curve", SPL_FROM_1_TO_3, 1}},
};

/* ---- Classifier-free guidance --------------------------------------------------------------- */

enum { GUIDANCE_SCALE };

static sampler_status guidance_sample(void *state, sampler_set *set)
{
    double scale = spl_value(state, GUIDANCE_SCALE);
    if (scale != 1)
        sampler_set_guide(set, scale);
    return SAMPLER_OK;
}

const spl_kind spl_guidance = {
    .vtable = {.name = "guidance", .sample = guidance_sample},
    .parameters = {{"scale", SPL_ANY_FINITE, SPL_NO_DEFAULT}},
};
