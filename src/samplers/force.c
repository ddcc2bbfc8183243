/* Forcing one of some tokens at one place of the sequence, as transformers does BOS and EOS. */
#include "samplers/builtin.h"

enum { FORCE_AFTER, FORCE_PROMPT };

static bool is_time_to_force(const void *state, const sampler_step *step)
{
    size_t after = (size_t)spl_value(state, FORCE_AFTER);
    if (spl_value(state, FORCE_PROMPT) != 0)
        return step->history.count == after;
    return step->position <= after && spl_output_length(step) == after;
}

/* The first token from `token` on that has its bit and is live, or SAMPLER_NO_TOKEN. */
static sampler_token next_live_listed(sampler_set *set, const spl_buffer *list, sampler_token token)
{
    const uint32_t *bits = list->data;
    for (; (size_t)token < 32 * SPL_BUFFER_COUNT(list, uint32_t); token++) {
        if (bits[token / 32] >> token % 32 & 1 && sampler_set_get(set, token) > -INFINITY)
            return token;
    }
    return SAMPLER_NO_TOKEN;
}

static sampler_status force_sample(void *state, sampler_set *set)
{
    if (!is_time_to_force(state, sampler_set_step(set)))
        return SAMPLER_OK;
    const spl_buffer *list = spl_list(state, 0);
    sampler_token token = next_live_listed(set, list, 0);
    if (token != SAMPLER_NO_TOKEN)
        sampler_set_mask(set, list->data, SPL_BUFFER_COUNT(list, uint32_t));
    for (; token != SAMPLER_NO_TOKEN; token = next_live_listed(set, list, token + 1))
        sampler_set_put(set, token, 0);
    return SAMPLER_OK;
}

const spl_kind spl_force = {
    .vtable = {.name = "force", .sample = force_sample},
    .parameters = {{"after", SPL_COUNT, SPL_NO_DEFAULT}, {"prompt", SPL_BOOLEAN, 1}},
    .lists = {{.type = &spl_mask_list}},
};
