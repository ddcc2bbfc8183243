/* Filters: each has one parameter that sets the cut, and min_keep. */
#include "base/numeric.h"
#include "samplers/builtin.h"

enum { CUT, MIN_KEEP };

/* So that a token which meets a cut on paper also meets it after its logit was rounded. */
#define ROUNDING_SLACK 1e-6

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
        sampler_set_keep_mass(set, p - ROUNDING_SLACK, min_keep_of(state));
    return SAMPLER_OK;
}

static sampler_status min_p_sample(void *state, sampler_set *set)
{
    double p = spl_value(state, CUT);
    if (p > 0) {
        double log_ratio = spl_log(p) - ROUNDING_SLACK * (1 - p);
        sampler_set_keep_above(set, sampler_set_max(set) + log_ratio, min_keep_of(state));
    }
    return SAMPLER_OK;
}

static sampler_status typical_sample(void *state, sampler_set *set)
{
    sampler_set_keep_typical(set, spl_value(state, CUT), min_keep_of(state));
    return SAMPLER_OK;
}

/* ---- Tail-free ------------------------------------------------------------------------------ */

/* Sums the absolute second differences of the probabilities, in rank order. */
typedef struct curvature_walk {
    const float *logits;
    double log_total;
    double last;  /* the latest probability */
    double slope; /* how far it fell from the one before */
    double sum;
    size_t terms;
} curvature_walk;

static double probability_at(const curvature_walk *walk, size_t rank)
{
    return spl_exp(spl_logit_gap(walk->logits[rank], walk->logits[0]) - walk->log_total);
}

static curvature_walk walk_start(const float *logits, double log_total)
{
    curvature_walk walk = {.logits = logits, .log_total = log_total};
    walk.last = probability_at(&walk, 1);
    walk.slope = probability_at(&walk, 0) - walk.last;
    return walk;
}

static void walk_step(curvature_walk *walk)
{
    size_t rank = walk->terms + 2;
    bool tied = walk->logits[rank] == walk->logits[rank - 1];
    double next = tied ? walk->last : probability_at(walk, rank);
    walk->sum += fabs(walk->slope - (walk->last - next));
    walk->slope = walk->last - next;
    walk->last = next;
    walk->terms++;
}

/* Walks on to the first term at which the sum passes `share`. False if the logits end before. */
static bool walk_past(curvature_walk *walk, size_t count, double share)
{
    while (walk->sum <= share && walk->terms + 2 < count)
        walk_step(walk);
    return walk->sum > share;
}

/* With no more curvature than this, every term counts the same. */
#define FLAT_CURVATURE 1e-6

/* The number of tokens to keep, or 0 if that takes more than the `best` of all `live` to tell. */
static size_t tail_free_count(sampler_view best, size_t live, double log_total, double z,
                              size_t min_keep)
{
    curvature_walk whole = walk_start(best.logits, log_total);
    walk_past(&whole, best.count, INFINITY);

    /* Each later slope enters two terms, and those slopes sum to at most the last probability. */
    bool seen_all = best.count == live;
    double least = whole.sum;
    double most = seen_all ? least : least + whole.slope + 2 * whole.last;

    size_t term;
    if (most <= FLAT_CURVATURE) {
        term = (size_t)(z * (double)(live - 2)) + 1;
    } else {
        curvature_walk walk = walk_start(best.logits, log_total);
        bool passed = walk_past(&walk, best.count, z * least);
        if (least <= FLAT_CURVATURE || !passed || walk.sum <= z * most)
            return seen_all ? live : 0;
        term = walk.terms;
    }
    size_t keep = spl_max(term - 1, min_keep);
    return keep + 1 <= live - 2 ? keep : live;
}

static sampler_status tail_free_sample(void *state, sampler_set *set)
{
    enum { FIRST_LOOK = 128, GROWTH = 8 };
    double z = spl_value(state, CUT);
    size_t live = z < 1 ? sampler_set_count(set) : 0;
    if (live <= 2)
        return SAMPLER_OK;

    double log_total = sampler_set_log_total(set);
    size_t keep = 0;
    for (size_t look = FIRST_LOOK; keep == 0; look *= GROWTH)
        keep = tail_free_count(sampler_set_peek(set, look), live, log_total, z, min_keep_of(state));
    sampler_set_keep_best(set, keep);
    return SAMPLER_OK;
}

#define FILTER(kind_name, function, cut_name, cut_domain)                                          \
    {                                                                                              \
        .vtable = {.name = (kind_name), .sample = (function)},                                     \
        .parameters = {{cut_name, cut_domain, SPL_REQUIRED}, {"min_keep", SPL_COUNT, 1}},          \
    }

const spl_kind spl_top_k = FILTER("top_k", top_k_sample, "k", SPL_COUNT_OR_ALL);
const spl_kind spl_top_p = FILTER("top_p", top_p_sample, "p", SPL_PROBABILITY);
const spl_kind spl_min_p = FILTER("min_p", min_p_sample, "p", SPL_PROBABILITY);
const spl_kind spl_typical = FILTER("typical", typical_sample, "p", SPL_PROBABILITY);
const spl_kind spl_tail_free = FILTER("tail_free", tail_free_sample, "z", SPL_PROBABILITY);
