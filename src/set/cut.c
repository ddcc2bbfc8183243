/*
 * Top-k, top-p and typical sampling each keep a start of some order of the tokens. They need to
 * know only where that start ends, so the row is not sorted. The search has two halves:
 *
 * 1. Bound it: find a logit that the cut does not lie below. The tokens that reach it are the
 *    *contenders*, and gathering them skips every block whose maximum falls short. For top-40, the
 *    40th largest block maximum would be such a logit. Where the cut lies deeper than the maxima
 *    can tell, the bound is guessed from a *sample* of the row, and checked once it is gathered.
 * 2. Select among the contenders (select.c).
 *
 * The result is an spl_cut: a band of logits, and how many of the ties at its edge stay. Bounds
 * decide only the speed, never which tokens the cut holds.
 */
#include "set/cut.h"

#include "base/numeric.h"

/* With fewer blocks than this, a sample costs more than it saves. */
enum { MIN_BLOCKS_TO_SAMPLE = 128 };

/* ---- Sure bounds ---------------------------------------------------------------------------- */

/*
 * Folds the block maxima into about so many *columns* in the spare logits, each the maximum of
 * several blocks, and returns their number. Every column is the logit of a different token, so a
 * logit at which the columns meet a goal is one at which the tokens do.
 */
static size_t fold_maxima(sampler_set *set, size_t columns)
{
    size_t blocks = spl_divide_up(set->row.blocks, SPL_BLOCK);
    size_t width = spl_min(blocks, spl_divide_up(columns, SPL_BLOCK));
    set->kernels->fold(set->row.block_max, blocks, width, set->spare.logits);
    return width * SPL_BLOCK;
}

/* A cut that holds the best `count` tokens, and perhaps more. */
static spl_cut bound_for_count(sampler_set *set, uint64_t count)
{
    if (count > set->row.blocks)
        return SPL_NO_CUT;

    /* With about three columns for each token wanted, few of those tokens share a column. */
    size_t columns = fold_maxima(set, 3 * (size_t)count);
    spl_level level = set->kernels->bisect(set->spare.logits, columns / SPL_BLOCK, (size_t)count,
                                           spl_set_scanned_max(set));
    if (level.count > 0 && level.count <= count + count / 8 + 4)
        return (spl_cut){.band = {spl_at_least_finite(level.logit), INFINITY}};

    /*
     * The columns lie too close together or too far apart for that. If they tie at the edge, the
     * whole row may do so too, and the first `count` ties suffice.
     */
    spl_cut cut = spl_select(set, columns, SPL_RANK_ORDER, (spl_amount){count, 0}).cut;
    if (cut.edge_quota > 0)
        cut.edge_quota = (size_t)count;
    return cut;
}

/* A logit such that the columns which reach it have `mass`, or -infinity. */
static float bound_by_columns(sampler_set *set, size_t columns, uint64_t mass)
{
    columns = fold_maxima(set, columns);
    if (set->kernels->mass(set->spare.logits, columns, sampler_set_max(set)) < mass)
        return -INFINITY;
    return spl_select(set, columns, SPL_RANK_ORDER, (spl_amount){0, mass}).cut.edge;
}

/*
 * Shares the weight that the goal can do without among all tokens. Those lighter than one share can
 * all be left out. The 1 and the 0.999 allow for rounding.
 */
static float bound_by_shares(sampler_set *set, uint64_t mass)
{
    double spare_each = (double)(set->cache.mass.known - mass) / (double)set->length - 1;
    if (spare_each <= 0)
        return -INFINITY;
    double height = spl_log(0.999 * spare_each / SPL_TOP_WEIGHT);
    return spl_float_below((double)sampler_set_max(set) + height);
}

/* ---- Guesses -------------------------------------------------------------------------------- */

/* The sample has one logit for so many positions. A prime does not fall in step with a pattern. */
enum { SAMPLE_STRIDE = 127 };

static size_t take_sample(sampler_set *set)
{
    size_t count = set->length / SAMPLE_STRIDE;
    for (size_t i = 0; i < count; i++)
        set->spare.logits[i] = spl_set_logit_at(set, i * SAMPLE_STRIDE + SAMPLE_STRIDE / 2);
    return count;
}

/* Goes three standard deviations past the rank that the cut is expected to have in the sample. */
static float guess_for_count(sampler_set *set, uint64_t count)
{
    double expected = (double)count / SAMPLE_STRIDE;
    spl_amount goal = {(uint64_t)(expected + 3 * sqrt(expected)) + 2, 0};
    return spl_select(set, take_sample(set), SPL_RANK_ORDER, goal).cut.band.low;
}

/*
 * A sample says little of the few heavy tokens, and much of the many light ones. So this leaves out
 * as much of the sample's light end as stands for most of the weight that the goal can do without.
 */
static float guess_for_mass(sampler_set *set, uint64_t mass)
{
    size_t count = take_sample(set);
    uint64_t in_sample = set->kernels->mass(set->spare.logits, count, sampler_set_max(set));
    uint64_t spare = (set->cache.mass.known - mass) / SAMPLE_STRIDE / 4 * 3;
    spl_amount goal = {4, in_sample > spare ? in_sample - spare : 0};
    return spl_select(set, count, SPL_RANK_ORDER, goal).cut.band.low;
}

/* ---- Choosing among them -------------------------------------------------------------------- */

static void bound_count(sampler_set *set, bool may_guess, spl_contenders *contenders)
{
    uint64_t count = contenders->goal.count;
    if (may_guess && count > set->row.blocks / 4 * 3 && count < set->length / 2) {
        contenders->cut.band.low = guess_for_count(set, count);
        contenders->is_guess = true;
    } else {
        contenders->cut = bound_for_count(set, count);
    }
}

static float bound_mass(sampler_set *set, bool may_guess, spl_contenders *contenders)
{
    /* On a flat row no bound would leave out enough to pay for itself. */
    if ((double)set->cache.mass.known > SPL_TOP_WEIGHT / 4 * (double)set->length)
        return -INFINITY;

    /* On a peaked row a few columns have the mass, or else all the block maxima may. */
    uint64_t mass = contenders->goal.mass;
    float bound = bound_by_columns(set, SPL_BLOCK, mass);
    if (bound == -INFINITY && set->row.blocks > SPL_BLOCK)
        bound = bound_by_columns(set, set->row.blocks, mass);
    if (bound > -INFINITY)
        return bound;

    bound = bound_by_shares(set, mass);
    float guess = may_guess ? guess_for_mass(set, mass) : -INFINITY;
    contenders->is_guess |= guess > bound;
    return fmaxf(bound, guess);
}

static spl_contenders bound_goal(sampler_set *set, double centre, spl_amount goal, bool may_guess)
{
    spl_contenders contenders = {centre, goal, SPL_NO_CUT, false};
    if (set->row.blocks <= SPL_FEW_BLOCKS)
        return contenders;
    if (centre == SPL_RANK_ORDER && goal.mass == 0) {
        bound_count(set, may_guess, &contenders);
        return contenders;
    }

    /*
     * Around a centre, tokens drop out at both ends. This bound takes in all that are as near to
     * the centre as the best token, so what lies above it, or above any lower one, is a start of
     * the order.
     */
    float bound = spl_band_up_to(centre, sampler_set_max(set)).low;
    if (goal.count > 1) {
        bound_count(set, may_guess, &contenders);
        bound = fminf(bound, contenders.cut.band.low);
    }
    if (goal.mass > 0)
        bound = fminf(bound, bound_mass(set, may_guess, &contenders));
    contenders.cut = (spl_cut){.band = {spl_at_least_finite(bound), INFINITY}};
    return contenders;
}

spl_contenders spl_contenders_for(sampler_set *set, double centre, spl_amount goal)
{
    return bound_goal(set, centre, goal, set->row.blocks >= MIN_BLOCKS_TO_SAMPLE);
}

/* ---- The cut -------------------------------------------------------------------------------- */

static bool gathered_meet(sampler_set *set, size_t count, spl_amount goal)
{
    return count >= goal.count &&
           (goal.mass == 0 ||
            set->kernels->mass(set->spare.logits, count, sampler_set_max(set)) >= goal.mass);
}

size_t spl_contenders_gather(sampler_set *set, spl_contenders *contenders, bool wants_tokens)
{
    spl_pairs out = {wants_tokens ? set->spare.tokens : NULL, set->spare.logits};
    size_t count = spl_set_gather_cut(set, contenders->cut, out);
    bool is_all = contenders->cut.band.low == -FLT_MAX;
    if (!contenders->is_guess || is_all || gathered_meet(set, count, contenders->goal))
        return count;
    *contenders = bound_goal(set, contenders->centre, contenders->goal, false);
    return spl_set_gather_cut(set, contenders->cut, out);
}

spl_selection spl_contenders_select(sampler_set *set, const spl_contenders *contenders,
                                    size_t count)
{
    spl_selection found = spl_select(set, count, contenders->centre, contenders->goal);

    /* If only some of the ties at this edge were contenders, "all of them" means just those. */
    if (found.cut.edge_quota == 0 && found.cut.edge == contenders->cut.edge)
        found.cut.edge_quota = contenders->cut.edge_quota;
    return found;
}

spl_selection spl_cut_among_all(sampler_set *set, double centre, spl_amount goal)
{
    if (spl_set_is_one_block(set) && centre == SPL_RANK_ORDER)
        return spl_select_in_block(set, set->row.owned, set->length, goal);
    size_t count = set->length;
    if (set->compact && set->cache.count == count)
        memcpy(set->spare.logits, set->row.owned, count * sizeof(float));
    else
        count = spl_set_gather(set, SPL_LIVE_BAND, (spl_pairs){NULL, set->spare.logits});
    return spl_select(set, count, centre, goal);
}

spl_selection spl_cut_find(sampler_set *set, double centre, spl_amount goal)
{
    spl_contenders contenders = spl_contenders_for(set, centre, goal);
    return spl_contenders_select(set, &contenders, spl_contenders_gather(set, &contenders, false));
}
