/* Holding back the end tokens until the output, or the whole sequence, is long enough. */
#include "samplers/builtin.h"
#include "samplers/scratch.h"

#include <string.h>

enum { MINIMUM_LENGTH };

/* The first flag from `from` on that is `wanted`, or else `end`. */
static const bool *find_flag(const bool *from, const bool *end, bool wanted)
{
    const bool *found = memchr(from, wanted, (size_t)(end - from));
    return found ? found : end;
}

/* Run by run, so that a long prompt costs next to nothing. */
static size_t count_output_tokens(sampler_history history)
{
    if (!history.is_prompt)
        return history.count;
    size_t count = 0;
    const bool *end = history.is_prompt + history.count;
    for (const bool *prompt = history.is_prompt; prompt < end;) {
        const bool *output = find_flag(prompt, end, false);
        prompt = find_flag(output, end, true);
        count += (size_t)(prompt - output);
    }
    return count;
}

/* A new history may have dropped output that was accepted, or brought some that was not. */
size_t spl_output_length(const sampler_step *step)
{
    return spl_max((size_t)step->position, count_output_tokens(step->history));
}

static void hold_back_end_tokens(const void *state, sampler_set *set)
{
    sampler_sequence end = spl_listed_tokens(spl_list(state, 0));
    spl_token_map map = spl_token_map_start(set);
    for (size_t i = 0; i < end.count; i++)
        spl_token_map_entry(&map, end.tokens[i]);
    spl_token_map_remove_unless_all(&map);
}

static sampler_status min_tokens_sample(void *state, sampler_set *set)
{
    const sampler_step *step = sampler_set_step(set);
    size_t minimum = (size_t)spl_value(state, MINIMUM_LENGTH);
    if (step->position < minimum && spl_output_length(step) < minimum)
        hold_back_end_tokens(state, set);
    return SAMPLER_OK;
}

static sampler_status min_length_sample(void *state, sampler_set *set)
{
    if (sampler_set_step(set)->history.count < (size_t)spl_value(state, MINIMUM_LENGTH))
        hold_back_end_tokens(state, set);
    return SAMPLER_OK;
}

const spl_kind spl_min_tokens = {
    .vtable = {.name = "min_tokens", .sample = min_tokens_sample},
    .parameters = {{"minimum", SPL_COUNT, SPL_NO_DEFAULT}},
    .lists = {{.type = &spl_token_list, .name = "end"}},
};

const spl_kind spl_min_length = {
    .vtable = {.name = "min_length", .sample = min_length_sample},
    .parameters = {{"minimum", SPL_COUNT, SPL_NO_DEFAULT}},
    .lists = {{.type = &spl_token_list, .name = "end"}},
};
