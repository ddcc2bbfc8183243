/* Figures of the whole set. */
#include "base/numeric.h"
#include "set/mass.h"
#include "set/rest.h"

size_t sampler_set_count(sampler_set *set)
{
    spl_set_scan(set);
    spl_rest_require_none(set, "how many tokens there are");
    if (set->cache.count == 0)
        set->cache.count = set->kernels->row_count(&set->row, -FLT_MAX);
    return set->cache.count;
}

float sampler_set_max(sampler_set *set)
{
    spl_set_scan(set);
    float max = spl_set_scanned_max(set);
    if (spl_rest_exists(set) && max < set->rest.max)
        spl_rest_ask(set, "the largest logit");
    return max;
}

sampler_token sampler_set_best(sampler_set *set)
{
    float max = sampler_set_max(set);
    spl_rest_require_below(set, max, "the best token");
    if (max == -INFINITY)
        return SAMPLER_NO_TOKEN;

    size_t position = set->kernels->find(set->row.block_max, max) * SPL_BLOCK;
    size_t last = spl_min(position + SPL_BLOCK, set->length) - 1;
    while (position < last && spl_set_logit_at(set, position) != max)
        position++;
    return spl_set_token_at(set, position);
}

double sampler_set_log_total(sampler_set *set)
{
    uint64_t mass = spl_set_mass(set);
    spl_rest_require_weightless(set, "the exact sum");
    return spl_log_total_of(mass);
}

double sampler_set_log_prob(sampler_set *set, sampler_token token)
{
    float logit = sampler_set_get(set, token);
    if (logit == -INFINITY)
        return -(double)INFINITY;
    return spl_logit_gap(logit, sampler_set_max(set)) - sampler_set_log_total(set);
}

double sampler_set_entropy(sampler_set *set)
{
    if (sampler_set_max(set) == -INFINITY)
        return 0;
    double mean_gap = spl_set_mean_gap(set);
    return sampler_set_log_total(set) + mean_gap;
}

sampler_view spl_set_with_probs(sampler_set *set, sampler_view view)
{
    float mass = (float)spl_set_mass(set);
    set->kernels->weights(view.logits, view.count, sampler_set_max(set), mass, set->floats);
    view.probs = set->floats;
    return view;
}

sampler_view sampler_set_softmax(sampler_set *set)
{
    return spl_set_with_probs(set, sampler_set_read(set));
}
