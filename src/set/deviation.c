/*
 * The standard deviation of the logits, and the cut of top-n-sigma.
 *
 * A sum of floats depends on its order, and so on the vector width. The exact way therefore sums
 * integers. It measures each logit's distance below the top on a *ruler* (spl_ruler), scaled so
 * that each term fits the kernels' integer sums, and makes one pass for the mean and one for the
 * squares around it.
 *
 * The cut seldom needs that. One pass in floats gives the deviation within a known error. If the
 * least and the most that it can be keep the same number of tokens, the exact value keeps those
 * too, and is never computed.
 */
#include "base/numeric.h"
#include "set/rest.h"

double sampler_set_deviation(sampler_set *set)
{
    spl_set_scan(set);
    spl_rest_require_none(set, "the deviation");
    const spl_kernels *kernels = set->kernels;
    float *logits = set->spare.logits;
    size_t count = spl_set_gather(set, (spl_band){-FLT_MAX, FLT_MAX}, (spl_pairs){NULL, logits});
    float top = sampler_set_max(set);
    if (top == INFINITY)
        top = kernels->max(logits, count);
    double range = (double)top - (double)kernels->min(logits, count);
    if (!(range > 0))
        return 0;

    /* The largest even power of two that fits the range on the ruler. */
    int exponent;
    (void)frexp(range / (double)SPL_RULER_LENGTH, &exponent);
    double root = ldexp(1, (int)floor(-exponent / 2.0));
    spl_ruler ruler = {top, (float)root, 0};

    double sum = (double)kernels->spread(logits, count, ruler, false) / (double)SPL_RULER_LENGTH;
    ruler.centre = (float)(sum / (double)count);
    double squares = (double)kernels->spread(logits, count, ruler, true);
    return sqrt(squares / (double)count) / (root * root);
}

/* The deviation lies from `least` to `most`. */
typedef struct deviation_bounds {
    double least, most;
} deviation_bounds;

/* From one pass in floats. It gives up where a square may have overflowed or vanished. */
static bool bound_deviation(sampler_set *set, deviation_bounds *bounds)
{
    spl_depths depths = set->kernels->row_depths(&set->row, sampler_set_max(set));
    double mean = depths.sum / depths.count;
    double mean_square = depths.squares / depths.count;
    if (!(mean_square > 1e-20 && mean_square < 1e20))
        return false;

    /*
     * The error of the float sums, and then that of the exact way, which these bounds must hold
     * too: it rounds to a unit of at most 2^-17 of the range.
     */
    double error = (4 * SPL_DEPTHS_ERROR + depths.count * 0x1p-34) * mean_square;
    double variance = mean_square - mean * mean;
    *bounds = (deviation_bounds){sqrt(fmax(variance - error, 0)), sqrt(variance + error)};
    return true;
}

static size_t count_within(sampler_set *set, double reach)
{
    float low = spl_float_above((double)sampler_set_max(set) - reach);
    return set->kernels->row_count(&set->row, fmaxf(low, -FLT_MAX));
}

/* The deviation, or another value that keeps the same tokens. */
static double settle_deviation(sampler_set *set, double deviations)
{
    deviation_bounds bounds;
    spl_rest_require_none(set, "the deviation");
    if (sampler_set_max(set) < INFINITY && bound_deviation(set, &bounds) &&
        count_within(set, deviations * bounds.least) == count_within(set, deviations * bounds.most))
        return bounds.least;
    return sampler_set_deviation(set);
}

void sampler_set_keep_near_best(sampler_set *set, double deviations, size_t min_keep)
{
    if (!(deviations >= 0 && deviations <= (double)FLT_MAX)) {
        sampler_set_fail(set, SAMPLER_ERROR_INVALID,
                         "the deviations must be finite, and 0 or more");
        return;
    }
    double reach = deviations * settle_deviation(set, deviations);
    sampler_set_keep_above(set, (double)sampler_set_max(set) - reach, min_keep);
}
