/*
 * Top-k, top-p and typical sampling each keep a start of some order of the tokens. They need to
 * know only where that start ends, so nothing is sorted. The search has two halves:
 *
 * 1. Bound it. From the block maxima and the mass, find a logit that the cut cannot lie below.
 *    The tokens that reach it are the *contenders*, and gathering them skips every block whose
 *    maximum falls short. For top-40, the 40th largest block maximum would be such a logit.
 * 2. Select. Quickselect on the contenders' logits: split them around a pivot, and count and weigh
 *    those ahead of it. If they meet the goal, go on among them. If not, take them off the goal,
 *    and go on with the pivot's ties and then with those behind it.
 *
 * The result is an spl_cut: a band of logits, and how many of the ties at its edge stay. Bounds and
 * pivots decide only the speed, never which tokens the cut holds.
 */
#include "set/cut.h"

#include "base/numeric.h"

/* With fewer blocks than this, bounding the search costs more than it saves. */
enum { MIN_BLOCKS_TO_BOUND = 8 };

/*
 * The logit's reflection in the centre: the largest float at or below 2 * centre - logit, in exact
 * arithmetic. `lost` is the rounding error of that subtraction, by Knuth's two-sum.
 */
static float mirror_image(double centre, float logit)
{
    double image = 2 * centre - (double)logit;
    double logit_part = 2 * centre - image;
    double lost = (2 * centre - (image + logit_part)) + (logit_part - (double)logit);
    float below = spl_float_below(image);
    return (double)below == image && lost < 0 ? nextafterf(below, -INFINITY) : below;
}

/* The logits that come no later in the order than `logit`. */
static spl_band band_up_to(double centre, float logit)
{
    if (centre == SPL_RANK_ORDER)
        return (spl_band){logit, INFINITY};
    float image = mirror_image(centre, logit);
    if ((double)logit <= centre)
        return (spl_band){logit, image};
    return (spl_band){nextafterf(image, INFINITY), logit};
}

static bool reaches(spl_amount amount, spl_amount goal)
{
    return amount.count >= goal.count && amount.mass >= goal.mass;
}

static spl_amount still_missing(spl_amount goal, spl_amount amount)
{
    goal.count = goal.count > amount.count ? goal.count - amount.count : 0;
    goal.mass = goal.mass > amount.mass ? goal.mass - amount.mass : 0;
    return goal;
}

/* The median of three scattered values, so that no pattern in a row makes the search slow. */
static float pick_pivot(const float *values, size_t count, double centre, uint32_t *dice)
{
    float picks[3];
    double keys[3];
    for (size_t i = 0; i < 3; i++) {
        *dice = *dice * 747796405U + 2891336453U;
        picks[i] = values[(uint64_t)*dice * count >> 32];
        keys[i] = centre == SPL_RANK_ORDER ? (double)picks[i] : fabs((double)picks[i] - centre);
    }
    size_t second_is_median = (keys[0] < keys[1]) == (keys[1] < keys[2]);
    size_t third_is_median = (keys[0] < keys[2]) != (keys[1] < keys[2]);
    return picks[second_is_median ? 1 : 2 * third_is_median];
}

/* Quickselect over the first `count` spare logits. False if all of them fall short of the goal. */
static bool select_cut(sampler_set *set, size_t count, double centre, spl_amount goal, spl_cut *cut)
{
    const spl_kernels *kernels = set->kernels;
    float top = sampler_set_max(set);
    float *values = set->spare.logits;
    float *other = set->floats;
    uint32_t dice = (uint32_t)(set->seed + set->step.position);

    while (count > 0) {
        float pivot = pick_pivot(values, count, centre, &dice);
        spl_band band = band_up_to(centre, pivot);
        spl_split_totals split = kernels->split(values, count, band, pivot, other);

        spl_amount ahead = {split.inside, goal.mass ? kernels->mass(other, split.inside, top) : 0};
        if (reaches(ahead, goal)) {
            float *inside = other;
            other = values;
            values = inside;
            count = split.inside;
            continue;
        }
        goal = still_missing(goal, ahead);

        size_t ties = count - split.inside - split.outside;
        uint64_t pivot_weight = goal.mass ? kernels->weight(pivot, top) : 0;
        spl_amount tied = {ties, ties * pivot_weight};
        if (reaches(tied, goal)) {
            uint64_t for_mass = goal.mass ? (goal.mass - 1) / pivot_weight + 1 : 0;
            size_t quota = spl_max((size_t)goal.count, (size_t)for_mass);
            *cut = (spl_cut){band, pivot, quota < ties ? quota : 0};
            return true;
        }
        goal = still_missing(goal, tied);
        count = split.outside;
    }
    return false;
}

/*
 * A cut that holds the best `count` tokens, and perhaps more. The block maxima are folded into
 * fewer *columns*, each the maximum of several blocks. Every column is the logit of a different
 * token, so at least `count` tokens reach the column of that rank.
 */
static spl_cut bound_for_count(sampler_set *set, uint64_t count)
{
    const spl_row *row = &set->row;
    spl_cut cut = SPL_NO_CUT;
    if (count > row->blocks)
        return cut;

    /* With about three columns for each token wanted, few of those tokens share a column. */
    size_t runs = spl_divide_up(row->blocks, SPL_BLOCK);
    size_t width = spl_min(runs, spl_divide_up(3 * (size_t)count, SPL_BLOCK));
    set->kernels->fold(row->block_max, runs, width, set->spare.logits);
    select_cut(set, width * SPL_BLOCK, SPL_RANK_ORDER, (spl_amount){count, 0}, &cut);

    /* If columns tie at the edge, the whole row may do so too. The first `count` ties are enough.
     */
    if (cut.edge_quota > 0)
        cut.edge_quota = (size_t)count;
    return cut;
}

/* A logit such that the tokens which reach it have `mass`. */
static float bound_for_mass(sampler_set *set, uint64_t mass)
{
    const spl_row *row = &set->row;
    float top = sampler_set_max(set);

    /* On a flat row no bound would leave out enough to pay for itself. */
    if ((double)set->cache.mass.known > SPL_TOP_WEIGHT / 4 * (double)set->length)
        return -INFINITY;

    /* On a peaked row the block maxima alone have the mass. */
    if (set->kernels->mass(row->block_max, row->blocks, top) >= mass) {
        memcpy(set->spare.logits, row->block_max, row->blocks * sizeof(float));
        spl_cut cut;
        if (select_cut(set, row->blocks, SPL_RANK_ORDER, (spl_amount){0, mass}, &cut))
            return cut.edge;
    }

    /*
     * Otherwise, share the weight that the goal can do without among all tokens. Those lighter than
     * one share can all be left out. The 1 and the 0.999 allow for rounding.
     */
    double spare_each = (double)(set->cache.mass.known - mass) / (double)set->length - 1;
    if (spare_each <= 0)
        return -INFINITY;
    return spl_float_below((double)top + spl_log(0.999 * spare_each / SPL_TOP_WEIGHT));
}

spl_cut spl_cut_contenders(sampler_set *set, double centre, spl_amount goal)
{
    if (set->row.blocks < MIN_BLOCKS_TO_BOUND)
        return SPL_NO_CUT;

    if (centre == SPL_RANK_ORDER && goal.mass == 0) {
        spl_cut cut = bound_for_count(set, goal.count);
        return cut.band.low > -FLT_MAX ? cut : SPL_NO_CUT;
    }

    /*
     * Around a centre, tokens drop out at both ends. This bound takes in all that are as near to
     * the centre as the best token, so what lies above it, or above any lower one, is a start of
     * the order.
     */
    float bound = band_up_to(centre, sampler_set_max(set)).low;
    if (goal.count > 1)
        bound = fminf(bound, bound_for_count(set, goal.count).band.low);
    if (goal.mass > 0)
        bound = fminf(bound, bound_for_mass(set, goal.mass));
    return (spl_cut){.band = {fmaxf(bound, -FLT_MAX), INFINITY}};
}

spl_cut spl_cut_among(sampler_set *set, spl_cut contenders, double centre, spl_amount goal)
{
    size_t count = spl_set_gather_cut(set, contenders, (spl_pairs){NULL, set->spare.logits});
    spl_cut cut = SPL_NO_CUT;
    select_cut(set, count, centre, goal, &cut);
    cut.band.low = fmaxf(cut.band.low, -FLT_MAX);

    /* If only some of the ties at this edge were contenders, "all of them" means just those. */
    if (cut.edge_quota == 0 && cut.edge == contenders.edge)
        cut.edge_quota = contenders.edge_quota;
    return cut;
}

spl_cut spl_cut_find(sampler_set *set, double centre, spl_amount goal)
{
    return spl_cut_among(set, spl_cut_contenders(set, centre, goal), centre, goal);
}
