/* Adaptive-p: a draw that favours one probability, chosen to keep the running mean on target. */
#include "base/numeric.h"
#include "samplers/feedback.h"
#include "samplers/scratch.h"

enum { ADAPTIVE_TARGET, ADAPTIVE_DECAY };

/* The shape of the curve, as the sampler's authors fixed it. */
#define ADAPTIVE_WIDTH 0.3
#define ADAPTIVE_PEAK 5.0
#define ADAPTIVE_SHARPNESS 10.0

static sampler_status adaptive_p_sample(void *state, sampler_set *set)
{
    spl_feedback *mean = state;
    double target = spl_value(state, ADAPTIVE_TARGET);
    if (target < 0)
        return sampler_set_draw(set, NULL);

    /* The mean is of the probabilities that the tokens had before the curve replaced them. */
    float max = sampler_set_max(set);
    spl_snapshot before = spl_snapshot_take(set);

    double aim = fmin(fmax(2 * target - mean->value, 0), 1);
    double log_total =
        sampler_set_favour(set, aim, ADAPTIVE_WIDTH, ADAPTIVE_PEAK, ADAPTIVE_SHARPNESS);
    sampler_token token;
    sampler_status status = sampler_set_draw(set, &token);
    if (status == SAMPLER_OK && !sampler_set_step(set)->preview) {
        mean->drawn = token;
        mean->observed = spl_exp(spl_logit_gap(spl_snapshot_logit(before, token), max) - log_total);
    }
    return status;
}

static void adaptive_p_accept(void *state, sampler_token token)
{
    spl_feedback *mean = state;
    double decay = spl_value(state, ADAPTIVE_DECAY);
    if (spl_feedback_accept(mean, token))
        mean->value = decay * mean->value + (1 - decay) * mean->observed;
}

static void adaptive_p_reset(void *state)
{
    spl_feedback_start(state, "mean", fmax(spl_value(state, ADAPTIVE_TARGET), 0));
}

const spl_kind spl_adaptive_p = {
    .vtable =
        {
            .name = "adaptive_p",
            .flags = SAMPLER_STAGE_SELECTOR,
            .sample = adaptive_p_sample,
            .reserve = spl_feedback_reserve,
            .accept = adaptive_p_accept,
            .rollback = spl_feedback_rollback,
            .reset = adaptive_p_reset,
            .get = spl_feedback_get,
            .set = spl_feedback_set,
        },
    .parameters = {{"target", SPL_AT_MOST_1, SPL_NO_DEFAULT}, {"decay", SPL_DECAY, 0.9}},
    .state_size = sizeof(spl_feedback),
};
