/* The step around the candidates: its facts, its random numbers, and the choice that ends it. */
#include "base/error.h"
#include "base/numeric.h"
#include "base/random.h"
#include "set/set.h"

void spl_set_begin(sampler_set *set, const spl_kernels *kernels, sampler_step step, uint64_t seed)
{
    set->kernels = kernels;
    set->step = step;
    set->seed = seed;
    set->stream_count = 0;
    set->lent = false;
    set->input = (sampler_row){0};
    set->choice = SAMPLER_NO_TOKEN;
    set->error.status = SAMPLER_OK;
}

const sampler_step *sampler_set_step(const sampler_set *set)
{
    return &set->step;
}

sampler_status sampler_set_fail(sampler_set *set, sampler_status status, const char *message)
{
    return spl_fail(&set->error, status, "%s", message ? message : sampler_status_name(status));
}

/* Kinds beyond the table share its last counter, which still gives each a number of its own. */
static uint32_t next_ordinal(sampler_set *set, uint32_t kind)
{
    size_t i = 0;
    while (i < set->stream_count && i + 1 < SPL_MAX_STREAMS && set->streams[i].kind != kind)
        i++;
    if (i == set->stream_count)
        set->streams[set->stream_count++] = (spl_stream){kind, 0};
    return set->streams[i].taken++;
}

static double take_random(sampler_set *set, const char *name)
{
    uint32_t kind = spl_stream_kind(name);
    return spl_random(set->seed, kind, next_ordinal(set, kind), set->step.position,
                      set->step.attempt);
}

double sampler_set_random(sampler_set *set)
{
    return take_random(set, set->stage_name);
}

sampler_status sampler_set_select(sampler_set *set, sampler_token token)
{
    float logit = sampler_set_get(set, token);
    if (logit == -INFINITY)
        return spl_fail(&set->error, SAMPLER_ERROR_NO_CANDIDATE,
                        "no candidate: the selected token %d is not live", (int)token);
    set->tokens[0] = token;
    set->row.owned[0] = logit;
    spl_set_adopt(set, 1);
    set->sorted = true;
    set->choice = token;
    return SAMPLER_OK;
}

/* The first position at which the running weight passes `target`. */
static size_t position_at_mass(sampler_set *set, uint64_t target)
{
    size_t block = 0;
    while (target >= set->block_mass[block])
        target -= set->block_mass[block++];

    float weights[SPL_BLOCK];
    size_t first = block * SPL_BLOCK;
    set->kernels->row_own(&set->row, block);
    set->kernels->weights(set->row.owned + first, SPL_BLOCK, sampler_set_max(set), 1, weights);

    size_t i = 0;
    for (; i + 1 < SPL_BLOCK; i++) {
        /* Adding 2^52 rounds to an integer, ties to even, as the kernels' sums do. */
        uint64_t weight = (uint64_t)(int64_t)((weights[i] + 0x1p52) - 0x1p52);
        if (target < weight)
            break;
        target -= weight;
    }
    return first + i;
}

sampler_status sampler_set_draw(sampler_set *set, sampler_token *token)
{
    if (sampler_set_max(set) == -INFINITY)
        return sampler_set_fail(set, SAMPLER_ERROR_NO_CANDIDATE, "no candidate to draw from");

    spl_set_order_by_id(set);
    uint64_t target = spl_fraction_of(take_random(set, "dist"), spl_set_mass(set));
    set->choice = spl_set_token_at(set, position_at_mass(set, target));
    if (token)
        *token = set->choice;
    return SAMPLER_OK;
}
