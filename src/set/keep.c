/*
 * The operations that filters use to remove tokens: by rank, by threshold and by mass. Each finds a
 * cut (cut.c) and gathers the tokens within it, which leaves the set compact.
 */
#include "base/numeric.h"
#include "set/cut.h"
#include "set/lower.h"
#include "set/mass.h"
#include "set/rest.h"
#include "set/sort.h"

static void keep_cut(sampler_set *set, spl_cut cut)
{
    spl_rest_cut(set, cut.band.low);

    /* A gathering pays only where there are blocks to skip. */
    spl_pairs pairs = spl_set_pairs(set);
    if (set->compact && set->row.blocks <= SPL_FEW_BLOCKS && cut.edge_quota == 0)
        spl_set_adopt(set, set->kernels->filter(pairs, set->length, cut.band));
    else
        spl_set_adopt(set, spl_set_gather_cut(set, cut, pairs));
}

/* The contenders are kept first, so that the row is read once and the rest works on a few. */
static void keep_goal(sampler_set *set, double centre, spl_amount goal)
{
    if (set->row.blocks > SPL_FEW_BLOCKS) {
        spl_contenders contenders = spl_contenders_for(set, centre, goal);
        if (contenders.cut.band.low > -FLT_MAX)
            spl_set_adopt_spare(set, spl_contenders_gather(set, &contenders, true));
    }
    keep_cut(set, spl_cut_among_all(set, centre, goal).cut);
}

void sampler_set_keep_best(sampler_set *set, size_t count)
{
    spl_amount goal = {count, 0};
    if (spl_set_lower_contenders(set, count)) {
        keep_cut(set, spl_cut_among_all(set, SPL_RANK_ORDER, goal).cut);
        return;
    }
    spl_set_scan(set);
    if (count >= set->limit || (count >= set->length && !spl_rest_exists(set)))
        return;
    if (count == 0 || (set->sorted && !spl_rest_exists(set))) {
        set->rest.count = 0;
        spl_set_squeeze(set);
        spl_set_adopt(set, spl_min(count, set->length));
    } else {
        keep_goal(set, SPL_RANK_ORDER, goal);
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
        spl_cut fewest = spl_cut_find(set, SPL_RANK_ORDER, (spl_amount){min_keep, 0}).cut;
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

/* The listed tokens are few, so only the rest's mass is in doubt, and that cannot be narrowed. */
static void keep_mass_beside_rest(sampler_set *set, double centre, double share, size_t min_keep)
{
    uint64_t listed = spl_set_mass(set);
    spl_mass_bounds mass = spl_set_mass_with_rest(set);
    uint64_t needed = goal_for(share, mass.known + mass.doubt, min_keep).mass;
    if (needed <= listed) {
        spl_selection found = spl_cut_find(set, centre, goal_for(share, mass.known, min_keep));
        if (found.meets_goal && found.mass >= needed) {
            keep_cut(set, found.cut);
            return;
        }
    }
    spl_rest_ask(set, "where a filter cuts");
}

/*
 * Keeps `share` of the mass, if possible without knowing the mass exactly. It cuts as if the mass
 * were its lower bound. If what that keeps is also `share` of the upper bound, every mass between
 * them gives the same cut. Otherwise it narrows the bounds and tries again. A try is skipped where
 * the lightest contender weighs far less than the doubt, since the cut is then likely to move.
 */
static void keep_mass_around(sampler_set *set, double centre, double share, size_t min_keep)
{
    if (spl_rest_exists(set)) {
        keep_mass_beside_rest(set, centre, share, min_keep);
        return;
    }
    double tolerance = (1 - share) / 32;
    for (;;) {
        spl_mass_bounds mass = spl_set_narrow_mass(set, tolerance);
        spl_amount goal = goal_for(share, mass.known, min_keep);
        if (mass.doubt == 0) {
            keep_goal(set, centre, goal);
            return;
        }
        spl_contenders contenders = spl_contenders_for(set, centre, goal);
        if (set->kernels->weight(contenders.cut.band.low, sampler_set_max(set)) < mass.doubt / 4)
            continue;
        size_t count = spl_contenders_gather(set, &contenders, false);
        spl_selection found = spl_contenders_select(set, &contenders, count);
        if (found.meets_goal &&
            found.mass >= goal_for(share, mass.known + mass.doubt, min_keep).mass) {
            keep_cut(set, found.cut);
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
    if (!mass_can_cut(set, mass))
        return;
    spl_rest_require_weightless(set, "the entropy");
    keep_mass_around(set, (double)sampler_set_max(set) - spl_set_mean_gap(set), mass, min_keep);
}

/*
 * Gathers the best `count` tokens into the spare pairs, and returns their number. It may bring more
 * where sorting those is quicker than selecting, but never more than half of `limit`.
 */
static size_t gather_best(sampler_set *set, size_t count)
{
    spl_contenders contenders = spl_contenders_for(set, SPL_RANK_ORDER, (spl_amount){count, 0});
    size_t gathered = spl_contenders_gather(set, &contenders, true);
    if (gathered <= spl_min(2 * count + SPL_BLOCK, set->limit / 2))
        return gathered;
    spl_cut cut = spl_contenders_select(set, &contenders, gathered).cut;
    return spl_min(spl_set_gather_cut(set, cut, set->spare), count);
}

static sampler_view peek_listed(sampler_set *set, size_t count)
{
    spl_set_scan(set);
    if (set->sorted || count > set->limit / 2) {
        bool is_unasked = !set->sorted || set->sorted_unasked;
        sampler_view all = spl_set_sort_listed(set);
        set->sorted_unasked = is_unasked;
        all.count = spl_min(all.count, count);
        return all;
    }
    spl_pairs best = set->spare;
    size_t gathered = count > 0 ? gather_best(set, count) : 0;
    spl_sort_by_rank(set->kernels, best, gathered,
                     (spl_pairs){best.tokens + gathered, best.logits + gathered});
    return (sampler_view){best.tokens, best.logits, NULL, spl_min(count, gathered), true};
}

sampler_view sampler_set_peek(sampler_set *set, size_t count)
{
    sampler_view best = peek_listed(set, count);
    if (count > 0)
        spl_rest_require_below(set, best.count == count ? best.logits[count - 1] : -INFINITY,
                               "the best tokens");
    return best;
}
