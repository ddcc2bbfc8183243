/* Mirostat (Basu, Ramachandran, Keskar and Varshney, 2021): truncation steered by feedback. */
#include "base/numeric.h"
#include "samplers/feedback.h"

enum { TAU, ETA, FITTED_TOKENS };

static sampler_status draw_and_note_surprise(spl_feedback *feedback, sampler_set *set)
{
    /* Taken first, as the draw would otherwise spend time on bounds of it. */
    double log_total = sampler_set_log_total(set);
    sampler_token token;
    sampler_status status = sampler_set_draw(set, &token);
    if (status == SAMPLER_OK && !sampler_set_step(set)->preview) {
        double gap = spl_logit_gap(sampler_set_get(set, token), sampler_set_max(set));
        feedback->drawn = token;
        feedback->observed = -(gap - log_total) / SPL_LN2;
    }
    return status;
}

/* The exponent s of the power law p(rank) ~ rank^-s that fits best. Needs two tokens. */
static double fit_zipf_exponent(sampler_view best)
{
    double covariance = 0;
    double variance = 0;
    for (size_t rank = 1; rank < best.count; rank++) {
        double log_rank_step = spl_log((double)(rank + 1) / (double)rank);
        covariance += log_rank_step * spl_logit_gap(best.logits[rank - 1], best.logits[rank]);
        variance += log_rank_step * log_rank_step;
    }
    return covariance / variance;
}

/* The k at which top-k of that law has surprise mu. In logarithms, since 2^mu has no bound. */
static size_t count_for_surprise(double exponent, double mu, size_t vocab_size)
{
    if (exponent == 0)
        return vocab_size;

    double excess = exponent - 1;
    double log_vocab = spl_log((double)vocab_size);
    double factor =
        fabs(excess) < 1e-9 ? 1 / log_vocab : excess / (1 - spl_exp(-excess * log_vocab));
    double k = spl_exp((spl_log(factor) + mu * SPL_LN2) / exponent);
    return k < (double)vocab_size ? spl_max((size_t)k, 1) : vocab_size;
}

static sampler_status mirostat_v1_sample(void *state, sampler_set *set)
{
    spl_feedback *feedback = state;

    /* The fit would meet an infinite step, though only these tokens have any probability. */
    if (sampler_set_max(set) == INFINITY)
        sampler_set_keep_above(set, (double)INFINITY, 1);

    sampler_view best = sampler_set_peek(set, (size_t)spl_value(state, FITTED_TOKENS));
    if (best.count > 1) {
        size_t vocab_size = sampler_set_step(set)->vocab_size;
        sampler_set_keep_best(
            set, count_for_surprise(fit_zipf_exponent(best), feedback->value, vocab_size));
    }
    return draw_and_note_surprise(feedback, set);
}

static sampler_status mirostat_v2_sample(void *state, sampler_set *set)
{
    spl_feedback *feedback = state;
    sampler_set_keep_probable(set, -feedback->value * SPL_LN2, 0, 1);
    return draw_and_note_surprise(feedback, set);
}

static void mirostat_accept(void *state, sampler_token token)
{
    spl_feedback *feedback = state;
    if (spl_feedback_accept(feedback, token))
        feedback->value -= spl_value(state, ETA) * (feedback->observed - spl_value(state, TAU));
}

static void mirostat_reset(void *state)
{
    spl_feedback_start(state, "mu", 2 * spl_value(state, TAU));
}

#define MIROSTAT_VTABLE(kind_name, function)                                                       \
    {                                                                                              \
        .name = (kind_name), .flags = SAMPLER_STAGE_SELECTOR, .sample = (function),                \
        .reserve = spl_feedback_reserve, .accept = mirostat_accept,                                \
        .rollback = spl_feedback_rollback, .reset = mirostat_reset, .get = spl_feedback_get,       \
        .set = spl_feedback_set,                                                                   \
    }

const spl_kind spl_mirostat_v1 = {
    .vtable = MIROSTAT_VTABLE("mirostat_v1", mirostat_v1_sample),
    .parameters = {{"tau", SPL_NOT_NEGATIVE, 5},
                   {"eta", SPL_NOT_NEGATIVE, 0.1},
                   {"m", SPL_COUNT_FROM_2, 100}},
    .state_size = sizeof(spl_feedback),
};

const spl_kind spl_mirostat_v2 = {
    .vtable = MIROSTAT_VTABLE("mirostat_v2", mirostat_v2_sample),
    .parameters = {{"tau", SPL_NOT_NEGATIVE, 5}, {"eta", SPL_NOT_NEGATIVE, 0.1}},
    .state_size = sizeof(spl_feedback),
};
