/* Penalties for tokens that the history already holds. */
#include "base/numeric.h"
#include "samplers/builtin.h"

sampler_history spl_recent_history(const sampler_set *set, double last_n)
{
    sampler_history history = sampler_set_step(set)->history;
    if (last_n < 0 || (size_t)last_n >= history.count)
        return history;
    size_t skipped = history.count - (size_t)last_n;
    const bool *is_prompt = history.is_prompt ? history.is_prompt + skipped : NULL;
    return (sampler_history){history.tokens + skipped, is_prompt, history.count - skipped};
}

enum { REPETITION_PENALTY, REPETITION_LAST_N };

static float repetition_update(const void *state, float logit, uint32_t occurrences)
{
    (void)occurrences;
    double penalty = spl_value(state, REPETITION_PENALTY);

    /* Both are worked out, since the sign of a logit is hard to predict. */
    float lowered[2] = {spl_saturate((double)logit * penalty),
                        spl_saturate((double)logit / penalty)};
    return lowered[logit > 0];
}

static sampler_status repetition_sample(void *state, sampler_set *set)
{
    double penalty = spl_value(state, REPETITION_PENALTY);
    sampler_history recent = spl_recent_history(set, spl_value(state, REPETITION_LAST_N));
    if (penalty > 1)
        sampler_set_lower(set, recent, true, repetition_update, state);
    else if (penalty < 1)
        sampler_set_update(set, recent, true, repetition_update, state);
    return SAMPLER_OK;
}

const spl_kind spl_repetition = {
    .vtable = {.name = "repetition", .sample = repetition_sample},
    .parameters = {{"penalty", SPL_POSITIVE, SPL_NO_DEFAULT}, {"last_n", SPL_COUNT_OR_ALL, 64}},
};

enum { FREQUENCY, PRESENCE, FREQUENCY_LAST_N, COUNTS_PROMPT };

static float freq_presence_update(const void *state, float logit, uint32_t occurrences)
{
    double penalty = occurrences * spl_value(state, FREQUENCY) + spl_value(state, PRESENCE);
    return spl_saturate((double)logit - penalty);
}

static sampler_status freq_presence_sample(void *state, sampler_set *set)
{
    double frequency = spl_value(state, FREQUENCY);
    double presence = spl_value(state, PRESENCE);
    sampler_history recent = spl_recent_history(set, spl_value(state, FREQUENCY_LAST_N));
    bool prompt = spl_value(state, COUNTS_PROMPT) != 0;
    if (frequency < 0 || presence < 0)
        sampler_set_update(set, recent, prompt, freq_presence_update, state);
    else if (frequency > 0 || presence > 0)
        sampler_set_lower(set, recent, prompt, freq_presence_update, state);
    return SAMPLER_OK;
}

const spl_kind spl_freq_presence = {
    .vtable = {.name = "freq_presence", .sample = freq_presence_sample},
    .parameters = {{"frequency", SPL_ANY_FINITE, SPL_NO_DEFAULT},
                   {"presence", SPL_ANY_FINITE, 0},
                   {"last_n", SPL_COUNT_OR_ALL, 64},
                   {"prompt", SPL_BOOLEAN, true}},
};
