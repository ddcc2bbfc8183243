/* Filters that come down to one cut of the set. */
#include "base/numeric.h"
#include "samplers/builtin.h"

enum { CUT, MIN_KEEP };

static size_t min_keep_of(const void *state)
{
    return spl_max((size_t)spl_value(state, MIN_KEEP), 1);
}

static sampler_status top_k_sample(void *state, sampler_set *set)
{
    double k = spl_value(state, CUT);
    if (k > 0)
        sampler_set_keep_best(set, spl_max((size_t)k, min_keep_of(state)));
    return SAMPLER_OK;
}

static sampler_status top_p_sample(void *state, sampler_set *set)
{
    double p = spl_value(state, CUT);
    if (p < 1)
        sampler_set_keep_mass(set, p - SPL_ROUNDING_SLACK, min_keep_of(state));
    return SAMPLER_OK;
}

static sampler_status min_p_sample(void *state, sampler_set *set)
{
    double p = spl_value(state, CUT);
    if (p > 0) {
        double log_ratio = spl_log(p) - SPL_ROUNDING_SLACK * (1 - p);
        sampler_set_keep_above(set, (double)sampler_set_max(set) + log_ratio, min_keep_of(state));
    }
    return SAMPLER_OK;
}

static sampler_status typical_sample(void *state, sampler_set *set)
{
    sampler_set_keep_typical(set, spl_value(state, CUT), min_keep_of(state));
    return SAMPLER_OK;
}

static sampler_status top_n_sigma_sample(void *state, sampler_set *set)
{
    double n = spl_value(state, CUT);
    if (n > 0)
        sampler_set_keep_near_best(set, n, min_keep_of(state));
    return SAMPLER_OK;
}

/* ---- Floors on the probability -------------------------------------------------------------- */

static void keep_log_probs_from(sampler_set *set, double least, size_t min_keep)
{
    sampler_set_keep_probable(set, least - SPL_ROUNDING_SLACK, 0, min_keep);
}

static sampler_status epsilon_sample(void *state, sampler_set *set)
{
    double epsilon = spl_value(state, CUT);
    if (epsilon > 0 && epsilon < 1)
        keep_log_probs_from(set, spl_log(epsilon), min_keep_of(state));
    return SAMPLER_OK;
}

static sampler_status eta_sample(void *state, sampler_set *set)
{
    double epsilon = spl_value(state, CUT);
    if (epsilon > 0 && epsilon < 1) {
        double log_epsilon = spl_log(epsilon);
        double least = fmin(log_epsilon, log_epsilon / 2 - sampler_set_entropy(set));
        keep_log_probs_from(set, least, min_keep_of(state));
    }
    return SAMPLER_OK;
}

enum { TOP_A_FACTOR, TOP_A_EXPONENT, TOP_A_MIN_KEEP };

static sampler_status top_a_sample(void *state, sampler_set *set)
{
    double a = spl_value(state, TOP_A_FACTOR);
    if (a > 0)
        sampler_set_keep_probable(set, spl_log(a) - SPL_ROUNDING_SLACK,
                                  spl_value(state, TOP_A_EXPONENT),
                                  spl_max((size_t)spl_value(state, TOP_A_MIN_KEEP), 1));
    return SAMPLER_OK;
}

const spl_kind spl_top_a = {
    .vtable = {.name = "top_a", .sample = top_a_sample},
    .parameters = {{"a", SPL_NOT_NEGATIVE, SPL_NO_DEFAULT},
                   {"exponent", SPL_NOT_NEGATIVE, 2},
                   {"min_keep", SPL_COUNT, 1}},
};

#define FILTER(kind_name, function, cut_name, cut_domain)                                          \
    {                                                                                              \
        .vtable = {.name = (kind_name), .sample = (function)},                                     \
        .parameters = {{cut_name, cut_domain, SPL_NO_DEFAULT}, {"min_keep", SPL_COUNT, 1}},        \
    }

const spl_kind spl_top_k = FILTER("top_k", top_k_sample, "k", SPL_COUNT_OR_ALL);
const spl_kind spl_top_p = FILTER("top_p", top_p_sample, "p", SPL_PROBABILITY);
const spl_kind spl_min_p = FILTER("min_p", min_p_sample, "p", SPL_PROBABILITY);
const spl_kind spl_typical = FILTER("typical", typical_sample, "p", SPL_PROBABILITY);
const spl_kind spl_top_n_sigma = FILTER("top_n_sigma", top_n_sigma_sample, "n", SPL_NOT_NEGATIVE);
const spl_kind spl_epsilon = FILTER("epsilon", epsilon_sample, "epsilon", SPL_PROBABILITY);
const spl_kind spl_eta = FILTER("eta", eta_sample, "epsilon", SPL_PROBABILITY);
