/* Selectors without state. */
#include "samplers/builtin.h"

static sampler_status greedy_sample(void *state, sampler_set *set)
{
    (void)state;
    return sampler_set_select(set, sampler_set_best(set));
}

static sampler_status dist_sample(void *state, sampler_set *set)
{
    (void)state;
    return sampler_set_draw(set, NULL);
}

static sampler_status sequential_sample(void *state, sampler_set *set)
{
    (void)state;
    const sampler_step *step = sampler_set_step(set);
    sampler_token due = (sampler_token)((step->position + step->attempt) % step->vocab_size);
    sampler_token token = sampler_set_next(set, due);
    return sampler_set_select(set, token == SAMPLER_NO_TOKEN ? sampler_set_next(set, 0) : token);
}

const spl_kind spl_greedy = {
    .vtable = {.name = "greedy", .flags = SAMPLER_STAGE_SELECTOR, .sample = greedy_sample},
};

const spl_kind spl_dist = {
    .vtable = {.name = "dist", .flags = SAMPLER_STAGE_SELECTOR, .sample = dist_sample},
};

const spl_kind spl_sequential = {
    .vtable = {.name = "sequential", .flags = SAMPLER_STAGE_SELECTOR, .sample = sequential_sample},
};
