/*
 * The operations that filters use to remove tokens: by rank, by threshold and by mass. Each finds a
 * cut (cut.c) and gathers the tokens within it, which leaves the set compact.
 */
#include "base/numeric.h"
#include "set/cut.h"
#include "set/mass.h"
#include "set/radix_sort.h"

static void keep_cut(sampler_set *set, spl_cut cut)
{
    spl_set_adopt(set, spl_set_gather_cut(set, cut, spl_set_pairs(set)));
}

/* The contenders are kept first, so that the row is read once and the rest works on a few. */
static void keep_goal(sampler_set *set, double centre, spl_amount goal)
{
    spl_cut contenders = spl_cut_contenders(set, centre, goal);
    if (contenders.band.low > -FLT_MAX)
        keep_cut(set, contenders);
    keep_cut(set, spl_cut_among(set, SPL_NO_CUT, centre, goal));
}

/* `count` must be 1 or more. */
static spl_cut cut_after_best(sampler_set *set, size_t count)
{
    return spl_cut_find(set, SPL_RANK_ORDER, (spl_amount){count, 0});
}

void sampler_set_keep_best(sampler_set *set, size_t count)
{
    spl_set_scan(set);
    if (count >= set->length)
        return;
    if (set->sorted || count == 0) {
        spl_set_squeeze(set);
        spl_set_adopt(set, spl_min(count, set->length));
    } else {
        keep_goal(set, SPL_RANK_ORDER, (spl_amount){count, 0});
    }
}

void sampler_set_keep_above(sampler_set *set, double threshold, size_t min_keep)
{
    if (isnan(threshold)) {
        sampler_set_fail(set, SAMPLER_ERROR_INVALID, "the threshold is NaN");
        return;
    }
    float max = sampler_set_max(set);
    float low = spl_float_above(threshold);
    if (low == -INFINITY)
        return;

    spl_cut cut = {.band = {low, INFINITY}};
    size_t sure_to_stay = max >= low;
    if (min_keep > sure_to_stay) {
        spl_cut fewest = cut_after_best(set, min_keep);
        if (fewest.band.low < low)
            cut = fewest;
    }
    keep_cut(set, cut);
}

/* Whether keeping `mass` can remove anything. */
static bool mass_can_cut(sampler_set *set, double mass)
{
    if (isnan(mass))
        sampler_set_fail(set, SAMPLER_ERROR_INVALID, "the mass is NaN");
    return mass < 1 && sampler_set_max(set) > -INFINITY;
}

static spl_amount goal_for(double share, uint64_t mass, size_t min_keep)
{
    return (spl_amount){spl_max(min_keep, 1), share >= 0 ? spl_fraction_of(share, mass) + 1 : 0};
}

static uint64_t mass_of_cut(sampler_set *set, spl_cut cut)
{
    size_t count = spl_set_gather_cut(set, cut, (spl_pairs){NULL, set->spare.logits});
    return set->kernels->mass(set->spare.logits, count, sampler_set_max(set));
}

/*
 * Keeps `share` of the mass, if possible without knowing the mass exactly. It cuts as if the mass
 * were its lower bound. If what that keeps is also `share` of the upper bound, every mass between
 * them gives the same cut. Otherwise it narrows the bounds and tries again. A try is skipped where
 * the lightest contender weighs far less than the doubt, since the cut is then likely to move.
 */
static void keep_mass_around(sampler_set *set, double centre, double share, size_t min_keep)
{
    double tolerance = (1 - share) / 32;
    for (;;) {
        spl_mass_bounds mass = spl_set_narrow_mass(set, tolerance);
        spl_amount goal = goal_for(share, mass.known, min_keep);
        if (mass.doubt == 0) {
            keep_goal(set, centre, goal);
            return;
        }
        spl_cut contenders = spl_cut_contenders(set, centre, goal);
        if (set->kernels->weight(contenders.band.low, sampler_set_max(set)) < mass.doubt / 4)
            continue;
        spl_cut cut = spl_cut_among(set, contenders, centre, goal);
        if (mass_of_cut(set, cut) >= goal_for(share, mass.known + mass.doubt, min_keep).mass) {
            keep_cut(set, cut);
            return;
        }
    }
}

void sampler_set_keep_mass(sampler_set *set, double mass, size_t min_keep)
{
    if (mass_can_cut(set, mass))
        keep_mass_around(set, SPL_RANK_ORDER, mass, min_keep);
}

/*
 * Typical sampling orders tokens by |surprise - entropy|. That difference is the mean logit, under
 * the set's distribution, less the token's logit. So the order is by distance from that mean.
 */
void sampler_set_keep_typical(sampler_set *set, double mass, size_t min_keep)
{
    if (mass_can_cut(set, mass))
        keep_mass_around(set, (double)sampler_set_max(set) - spl_set_mean_gap(set), mass, min_keep);
}

sampler_view sampler_set_peek(sampler_set *set, size_t count)
{
    spl_set_scan(set);
    if (set->sorted || count > set->limit / 2) {
        bool is_unasked = !set->sorted || set->sorted_unasked;
        sampler_view all = sampler_set_sort(set);
        set->sorted_unasked = is_unasked;
        all.count = spl_min(all.count, count);
        return all;
    }
    spl_pairs best = set->spare;
    if (count > 0)
        count = spl_set_gather_cut(set, cut_after_best(set, count), best);
    spl_sort_by_rank(best, count, (spl_pairs){best.tokens + count, best.logits + count});
    return (sampler_view){best.tokens, best.logits, NULL, count, true};
}
