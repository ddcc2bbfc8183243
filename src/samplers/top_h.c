/* Top-h, as in transformers: it keeps the best tokens, up to a share of the entropy. */
#include "base/numeric.h"
#include "samplers/builtin.h"

enum { TOP_H_SHARE, TOP_H_MIN_KEEP };

/* It looks at no more tokens than this, as if they were all. */
enum { TOP_H_CANDIDATES = 100 };

/* How many of the tokens, which are in rank order, have less than `share` of their entropy. */
static size_t count_within_entropy(sampler_view best, double share)
{
    double terms[TOP_H_CANDIDATES];
    double tail = 0; /* the weight of all but the first, which weighs 1 */
    for (size_t i = 0; i < best.count; i++) {
        terms[i] = spl_exp(spl_logit_gap(best.logits[i], best.logits[0]));
        tail += i > 0 ? terms[i] : 0;
    }
    double log_total = tail < 1e-8 ? tail : spl_log(1 + tail);

    /* Each weight becomes -p ln p, but for a factor that all share. */
    double entropy = 0;
    for (size_t i = 0; i < best.count; i++) {
        if (terms[i] > 0)
            terms[i] *= log_total - spl_logit_gap(best.logits[i], best.logits[0]);
        entropy += terms[i];
    }
    double allowed = share * entropy * (1 + SPL_ROUNDING_SLACK);
    size_t count = 0;
    for (double sum = 0; count < best.count && sum + terms[count] < allowed;)
        sum += terms[count++];
    return count;
}

static sampler_status top_h_sample(void *state, sampler_set *set)
{
    double share = spl_value(state, TOP_H_SHARE);
    size_t count = TOP_H_CANDIDATES;
    if (share < 1)
        count = count_within_entropy(sampler_set_peek(set, TOP_H_CANDIDATES), share);
    size_t min_keep = spl_max((size_t)spl_value(state, TOP_H_MIN_KEEP), 1);
    sampler_set_keep_best(set, spl_max(count, min_keep));
    return SAMPLER_OK;
}

const spl_kind spl_top_h = {
    .vtable = {.name = "top_h", .sample = top_h_sample},
    .parameters = {{"h", SPL_PROBABILITY, SPL_NO_DEFAULT}, {"min_keep", SPL_COUNT, 1}},
};
