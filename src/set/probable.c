/*
 * Finding the tokens whose probability reaches a floor, as epsilon, eta, top-a, XTC and mirostat
 * do.
 *
 * The floor is exp(log_factor) * best^exponent, where `best` is the largest probability. With L the
 * log total, ln best = -L and a token has ln p = logit - max - L. So it reaches the floor if
 *
 *   logit - max >= log_factor + (1 - exponent) * L
 *
 * The right side is called the *height*. Only L is costly, and it need not be exact: bounds on the
 * mass (mass.c) give two heights, and if as many tokens reach one as the other, so do the same
 * tokens reach the true height between them. If not, the bounds are narrowed.
 */
#include "base/numeric.h"
#include "set/mass.h"
#include "set/rest.h"

/* More than spl_log can err by. */
#define LOG_ERROR 1e-12

typedef struct probability_floor {
    double log_factor, exponent;
} probability_floor;

/* How far above the largest logit the floor lies, so usually below 0. */
static double height_of(probability_floor level, double log_total)
{
    if (isinf(level.log_factor))
        return level.log_factor;
    return level.log_factor + (1 - level.exponent) * log_total;
}

/*
 * The least logit that reaches `height`, which must not be above 0. Callers deal with a positive
 * one, as adding it to a huge or infinite maximum would lose it.
 */
static float logit_at_height(sampler_set *set, double height)
{
    if (height == -(double)INFINITY)
        return -FLT_MAX;
    return fmaxf(spl_float_above((double)sampler_set_max(set) + height), -FLT_MAX);
}

static size_t count_from_height(sampler_set *set, double height)
{
    if (height > 0)
        return 0;
    float low = logit_at_height(set, height);
    spl_rest_require_below(set, low, "which tokens are probable");
    return set->kernels->row_count(&set->row, low);
}

/* The height of the floor, or another that has the same tokens above it. */
static double settle_height(sampler_set *set, probability_floor level)
{
    /*
     * A share of doubt in the mass moves the floor by about as many nats. Tokens of probability p
     * usually lie about 4p nats apart, so less doubt than that seldom has a token in it.
     */
    double tolerance = 4 * spl_exp(fmin(level.log_factor, -4));
    for (;;) {
        spl_mass_bounds mass = spl_rest_exists(set) ? spl_set_mass_with_rest(set)
                                                    : spl_set_narrow_mass(set, tolerance);
        double least_total = spl_log_total_of(mass.known);
        if (mass.doubt == 0)
            return height_of(level, least_total);

        double one_end = height_of(level, least_total - LOG_ERROR);
        double other_end = height_of(level, spl_log_total_of(mass.known + mass.doubt) + LOG_ERROR);
        if (count_from_height(set, one_end) == count_from_height(set, other_end))
            return one_end;
        spl_rest_require_none(set, "which tokens are probable");
    }
}

static bool has_floor(sampler_set *set, probability_floor level)
{
    if (isnan(level.log_factor) || !isfinite(level.exponent)) {
        sampler_set_fail(set, SAMPLER_ERROR_INVALID,
                         "the factor must be a number, and the exponent must be finite");
        return false;
    }
    return sampler_set_max(set) > -INFINITY;
}

size_t sampler_set_count_probable(sampler_set *set, double log_factor, double exponent)
{
    probability_floor level = {log_factor, exponent};
    return has_floor(set, level) ? count_from_height(set, settle_height(set, level)) : 0;
}

void sampler_set_keep_probable(sampler_set *set, double log_factor, double exponent,
                               size_t min_keep)
{
    probability_floor level = {log_factor, exponent};
    if (!has_floor(set, level))
        return;
    double height = settle_height(set, level);
    if (height > 0)
        sampler_set_keep_best(set, min_keep);
    else
        sampler_set_keep_above(set, (double)logit_at_height(set, height), min_keep);
}
