/* Holding back the end tokens until the output is long enough. */
#include "samplers/builtin.h"
#include "samplers/scratch.h"

#include <string.h>

enum { MINIMUM_OUTPUT };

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

static sampler_status min_tokens_sample(void *state, sampler_set *set)
{
    /* A new history may have dropped output that was accepted, or brought some that was not. */
    const sampler_step *step = sampler_set_step(set);
    size_t minimum = (size_t)spl_value(state, MINIMUM_OUTPUT);
    if (step->position >= minimum || count_output_tokens(step->history) >= minimum)
        return SAMPLER_OK;

    sampler_sequence end = spl_listed_tokens(spl_list(state, 0));
    spl_token_map map = spl_token_map_start(set);
    for (size_t i = 0; i < end.count; i++)
        spl_token_map_entry(&map, end.tokens[i]);
    spl_token_map_remove_unless_all(&map);
    return SAMPLER_OK;
}

const spl_kind spl_min_tokens = {
    .vtable = {.name = "min_tokens", .sample = min_tokens_sample},
    .parameters = {{"minimum", SPL_COUNT, SPL_NO_DEFAULT}},
    .lists = {{.type = &spl_token_list, .name = "end"}},
};
