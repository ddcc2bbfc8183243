/* The step around the candidates: its facts, its random numbers, and the choice that ends it. */
#include "base/error.h"
#include "base/random.h"
#include "set/rest.h"

void spl_set_begin(sampler_set *set, const spl_kernels *kernels, sampler_step step, uint64_t seed)
{
    set->kernels = kernels;
    set->step = step;
    set->repeat_index = NULL;
    set->seed = seed;
    set->stream_count = 0;
    set->lent = false;
    set->lowering_count = 0;
    set->rest.count = 0;
    set->lacks_row = false;
    set->sorted_unasked = false;
    set->input = (sampler_row){0};
    set->array = NULL;
    set->raw_maxima_of = NULL;
    set->draw_rule = (spl_draw_rule){0};
    set->refused_proposal = false;
    set->choice = SAMPLER_NO_TOKEN;
    set->error.status = SAMPLER_OK;
}

const sampler_step *sampler_set_step(const sampler_set *set)
{
    return &set->step;
}

sampler_status sampler_set_fail(sampler_set *set, sampler_status status, const char *message)
{
    if (set->lacks_row)
        return SAMPLER_ERROR_NEED_FULL_ROW;
    return spl_fail(&set->error, status, "%s", message ? message : sampler_status_name(status));
}

/*
 * How many numbers this stream has given in the step. If there are more streams than the table
 * holds, the late ones share its last counter; their numbers still differ, as their kinds do.
 */
static uint32_t next_ordinal(sampler_set *set, uint32_t kind)
{
    size_t i = 0;
    while (i < set->stream_count && i + 1 < SPL_MAX_STREAMS && set->streams[i].kind != kind)
        i++;
    if (i == set->stream_count)
        set->streams[set->stream_count++] = (spl_stream){kind, 0};
    return set->streams[i].taken++;
}

double spl_set_take_random(sampler_set *set, const char *name)
{
    uint32_t kind = spl_stream_kind(name);
    return spl_random(set->seed, kind, next_ordinal(set, kind), set->step.position,
                      set->step.attempt);
}

double sampler_set_random(sampler_set *set)
{
    return spl_set_take_random(set, set->stage_name);
}

sampler_status sampler_set_select(sampler_set *set, sampler_token token)
{
    spl_set_scan(set); /* for the flags of the row, which is about to go */
    float logit = sampler_set_get(set, token);
    if (logit == -INFINITY && !set->lacks_row)
        return spl_fail(&set->error, SAMPLER_ERROR_NO_CANDIDATE,
                        "no candidate: the selected token %d is not live", (int)token);
    if (set->lacks_row)
        return SAMPLER_ERROR_NEED_FULL_ROW;
    set->rest.count = 0;
    set->tokens[0] = token;
    set->row.owned[0] = logit;
    spl_set_adopt(set, 1);
    set->sorted = true;
    set->choice = token;
    return SAMPLER_OK;
}
