/* XTC, "exclude top choices": of the likely tokens, only the least likely stays. */
#include "base/numeric.h"
#include "samplers/builtin.h"

enum { XTC_PROBABILITY, XTC_THRESHOLD, XTC_MIN_KEEP };

/* Up to this many are removed one by one, which leaves the rest of the row untouched. */
enum { XTC_FEW_TOKENS = 256 };

/* The first token in rank order that stays. */
typedef struct xtc_survivor {
    size_t rank; /* from 0, so also the number of tokens to remove */
    sampler_token token;
    float logit;
} xtc_survivor;

static xtc_survivor survivor_at(sampler_set *set, size_t rank)
{
    sampler_view best = sampler_set_peek(set, rank + 1);
    if (best.count <= rank) /* only if the engine has changed its row meanwhile */
        return (xtc_survivor){0, SAMPLER_NO_TOKEN, INFINITY};
    return (xtc_survivor){rank, best.tokens[rank], best.logits[rank]};
}

static bool outranks_survivor(xtc_survivor survivor, sampler_token token, float logit)
{
    return logit == survivor.logit ? token < survivor.token : logit > survivor.logit;
}

static bool would_remove_any(sampler_set *set, xtc_survivor survivor, sampler_sequence spared)
{
    for (size_t i = 0; i < spared.count; i++) {
        if (outranks_survivor(survivor, spared.tokens[i], sampler_set_get(set, spared.tokens[i])))
            return true;
    }
    return false;
}

static void remove_ahead_of(sampler_set *set, xtc_survivor survivor)
{
    if (survivor.rank <= XTC_FEW_TOKENS) {
        for (size_t i = 0; i < survivor.rank; i++)
            sampler_set_put(set, sampler_set_best(set), -INFINITY);
        return;
    }
    sampler_array *array = sampler_set_edit(set);
    for (size_t i = 0; i < array->count; i++) {
        if (outranks_survivor(survivor, array->tokens[i], array->logits[i]))
            array->logits[i] = -INFINITY;
    }
}

static sampler_status xtc_sample(void *state, sampler_set *set)
{
    double probability = spl_value(state, XTC_PROBABILITY);
    double threshold = spl_value(state, XTC_THRESHOLD);
    if (probability == 0 || threshold > 0.5 || sampler_set_random(set) >= probability)
        return SAMPLER_OK;

    size_t likely = sampler_set_count_probable(set, spl_log(threshold) - SPL_ROUNDING_SLACK, 0);
    if (likely < 2)
        return SAMPLER_OK;

    xtc_survivor survivor = survivor_at(set, likely - 1);
    size_t min_keep = (size_t)spl_value(state, XTC_MIN_KEEP);
    if (min_keep > 1 && sampler_set_count(set) - survivor.rank < min_keep)
        return SAMPLER_OK;
    if (!would_remove_any(set, survivor, spl_listed_tokens(spl_list(state, 0))))
        remove_ahead_of(set, survivor);
    return SAMPLER_OK;
}

const spl_kind spl_xtc = {
    .vtable = {.name = "xtc", .sample = xtc_sample},
    .parameters = {{"probability", SPL_PROBABILITY, SPL_NO_DEFAULT},
                   {"threshold", SPL_PROBABILITY, 0.1},
                   {"min_keep", SPL_COUNT, 1}},
    .lists = {{.type = &spl_token_list, .name = "spared"}},
};
