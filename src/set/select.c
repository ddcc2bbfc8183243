/*
 * Quickselect: split the logits around a pivot, and count and weigh those ahead of it. If they meet
 * the goal, go on among them. If not, take them off the goal, and go on with the pivot's ties and
 * then with those behind it. Pivots decide only the speed, never the result.
 *
 * Each round ends in a branch that no CPU can predict, which on a few logits costs more than the
 * round. So the last block's worth is sorted instead, by counting the logits above each.
 */
#include "set/select.h"

#include "base/numeric.h"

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

spl_band spl_band_up_to(double centre, float logit)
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

/* Pivots come from scattered places, so that no pattern in a row makes the search slow. */
static float pick(const float *values, size_t count, uint32_t *dice)
{
    *dice = *dice * 747796405U + 2891336453U;
    return values[(uint64_t)*dice * count >> 32];
}

static float median_of_three(const float *values, size_t count, double centre, uint32_t *dice)
{
    float picks[3];
    double keys[3];
    for (size_t i = 0; i < 3; i++) {
        picks[i] = pick(values, count, dice);
        keys[i] = centre == SPL_RANK_ORDER ? (double)picks[i] : fabs((double)picks[i] - centre);
    }
    size_t second_is_median = (keys[0] < keys[1]) == (keys[1] < keys[2]);
    size_t third_is_median = (keys[0] < keys[2]) != (keys[1] < keys[2]);
    return picks[second_is_median ? 1 : 2 * third_is_median];
}

/*
 * A pivot a little nearer to the middle than `rank` is, which leaves that rank in the shorter part
 * (Floyd and Rivest, 1975).
 */
static float pivot_near_rank(sampler_set *set, const float *values, size_t count, uint64_t rank,
                             uint32_t *dice)
{
    enum { PICKS = 48, MARGIN = 3 };
    float picks[SPL_BLOCK];
    for (size_t i = 0; i < PICKS; i++)
        picks[i] = pick(values, count, dice);
    uint64_t place = (rank < count ? rank : count) * PICKS / count;
    spl_amount goal = {2 * place < PICKS ? place + MARGIN : place - MARGIN + 1, 0};
    spl_selection found = spl_select_in_block(set, picks, PICKS, goal);
    return found.meets_goal ? found.cut.edge : picks[0];
}

spl_selection spl_select_in_block(sampler_set *set, const float *logits, size_t count,
                                  spl_amount goal)
{
    /* Ties share a rank, which leaves the places after it unused. */
    uint32_t above[SPL_BLOCK];
    float sorted[SPL_BLOCK];
    uint64_t used = 0;
    set->kernels->count_above(logits, count, above);
    for (size_t i = 0; i < count; i++) {
        sorted[above[i]] = logits[i];
        used |= UINT64_C(1) << above[i];
    }

    spl_amount taken = {goal.count, 0};
    if (goal.mass > 0) {
        float weights[SPL_BLOCK];
        set->kernels->weights(sorted, count, sampler_set_max(set), 1, weights);
        size_t rank = 0;
        for (taken.count = 0; taken.count < count && !reaches(taken, goal); taken.count++) {
            rank = used >> taken.count & 1 ? (size_t)taken.count : rank;
            taken.mass += spl_round_to_even((double)weights[rank]);
        }
    }
    if (taken.count > count || !reaches(taken, goal))
        return (spl_selection){.cut = SPL_NO_CUT};

    size_t kept = (size_t)taken.count;
    size_t rank = kept - 1;
    while (!(used >> rank & 1))
        rank--;
    if (sorted[rank] == -INFINITY)
        return (spl_selection){.cut = SPL_NO_CUT};
    bool parts_ties = kept < count && !(used >> kept & 1);
    spl_cut cut = {{sorted[rank], INFINITY}, sorted[rank], parts_ties ? kept - rank : 0};
    return (spl_selection){true, cut, taken.mass};
}

/* The cut within the `ties` of a pivot, which meet the goal. */
static spl_selection select_among_ties(spl_cut cut, size_t ties, uint64_t weight, spl_amount goal)
{
    uint64_t for_mass = goal.mass ? (goal.mass - 1) / weight + 1 : 0;
    size_t quota = spl_max((size_t)goal.count, (size_t)for_mass);
    cut.band.low = spl_at_least_finite(cut.band.low);
    cut.edge_quota = quota < ties ? quota : 0;
    return (spl_selection){true, cut, quota * weight};
}

spl_selection spl_select(sampler_set *set, size_t count, double centre, spl_amount goal)
{
    enum { MIN_TO_AIM = 512 };
    const spl_kernels *kernels = set->kernels;
    bool weighs = goal.mass > 0;
    float top = weighs ? sampler_set_max(set) : 0;
    float *values = set->spare.logits;
    float *other = set->floats;
    uint32_t dice = (uint32_t)(set->seed + set->step.position);
    uint64_t mass_taken = 0;

    spl_selection found = {.cut = SPL_NO_CUT};
    while (count > 0) {
        if (count <= SPL_BLOCK && centre == SPL_RANK_ORDER && (goal.mass > 0) == weighs) {
            found = spl_select_in_block(set, values, count, goal);
            break;
        }
        float pivot = count >= MIN_TO_AIM && centre == SPL_RANK_ORDER && !weighs
                          ? pivot_near_rank(set, values, count, goal.count, &dice)
                          : median_of_three(values, count, centre, &dice);
        spl_band band = spl_band_up_to(centre, pivot);
        spl_split_totals split = kernels->split(values, count, band, pivot, other);

        spl_amount ahead = {split.inside, weighs ? kernels->mass(other, split.inside, top) : 0};
        if (reaches(ahead, goal)) {
            float *inside = other;
            other = values;
            values = inside;
            count = split.inside;
            continue;
        }
        goal = still_missing(goal, ahead);
        mass_taken += ahead.mass;

        size_t ties = count - split.inside - split.outside;
        uint64_t pivot_weight = weighs ? kernels->weight(pivot, top) : 0;
        spl_amount tied = {ties, ties * pivot_weight};
        if (reaches(tied, goal)) {
            if (pivot > -INFINITY)
                found = select_among_ties((spl_cut){band, pivot, 0}, ties, pivot_weight, goal);
            break;
        }
        goal = still_missing(goal, tied);
        mass_taken += tied.mass;
        count = split.outside;
    }
    found.mass += mass_taken;
    return found;
}
