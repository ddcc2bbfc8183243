/*
 * The exact mass takes an exponential for every token, yet on a usual row a few blocks hold nearly
 * all of it. A block's *peak* is the weight of its maximum, so the block weighs at most 64 peaks,
 * which is known without reading it. The sum is therefore found in up to four rounds, named by
 * spl_weighed, and the caller stops once the bounds answer its question:
 *
 *   HEAVIEST   Weigh exactly the blocks with the largest peaks, at most an eighth of all. Their
 *              sum is `known`, and the peaks of the others bound the `doubt`.
 *   HEAVY      The same again, for at most half of the blocks.
 *   ROUGHLY    Estimate the others from below with a cheap exponential, which leaves about 2% of
 *              their weight in doubt. Skipped where that would still be too much.
 *   ALL        Weigh the others exactly, but for those whose weights all round to 0.
 *
 * No block is weighed twice. Weights are integers, so the order in which blocks are taken cannot
 * change the sum. The sums are kept for each run of blocks, which lets a draw find its token by
 * reading one run (draw.c). Any edit of the set clears its cache, and the rounds start again.
 */
#include "set/mass.h"

#include "base/numeric.h"
#include "set/rest.h"

/* With fewer blocks than this, bounds cost more than they save. */
enum { MIN_BLOCKS_TO_NARROW = 32 };

static size_t run_count(const sampler_set *set)
{
    return spl_divide_up(set->row.blocks, SPL_RUN_BLOCKS);
}

static void start_weighing(sampler_set *set)
{
    float top = sampler_set_max(set);
    spl_weighing *weighing = &set->weighing;
    *weighing = (spl_weighing){.top = top, .peaks = weighing->peaks, .runs = weighing->runs};
    set->kernels->weights(set->row.block_max, spl_round_up(set->row.blocks, SPL_BLOCK), top, 1,
                          weighing->peaks);
    memset(weighing->runs, 0, run_count(set) * sizeof *weighing->runs);
    set->cache.weighed = SPL_WEIGHED_NONE;
}

/*
 * Weighs the blocks whose peak is `least_peak` or more. It drops the estimates, which would count
 * some of those blocks a second time.
 */
static void weigh_from(sampler_set *set, float least_peak)
{
    set->kernels->row_weigh(&set->row, least_peak, &set->weighing);
    uint64_t known = 0;
    for (size_t run = 0; run < run_count(set); run++) {
        set->weighing.runs[run].estimated = 0;
        known += set->weighing.runs[run].weighed;
    }
    set->cache.mass.known = known;
}

static void weigh_the_rest(sampler_set *set, float least_peak)
{
    weigh_from(set, least_peak);
    set->cache.mass.doubt = 0;
    set->cache.weighed = SPL_WEIGHED_ALL;
}

/*
 * At least the sum of the unweighed peaks, from block `first` up to `end`. The kernel rounds each,
 * so 1 is added for each.
 */
static uint64_t sum_of_peaks(const sampler_set *set, size_t first, size_t end)
{
    size_t start = first / SPL_BLOCK * SPL_BLOCK;
    return set->kernels->sum(set->weighing.peaks + start, spl_divide_up(end - start, SPL_BLOCK)) +
           (end - first);
}

/*
 * With a true exponential, no token would outweigh its block's maximum, and SPL_BLOCK peaks would
 * bound a block. The kernels' polynomial is not quite monotonic, so a smaller logit can weigh a
 * trace more. One more peak covers that.
 */
static uint64_t doubt_of_peaks(uint64_t peak_sum)
{
    return (SPL_BLOCK + 1) * peak_sum;
}

/* Weighs each block whose peak is at least 1 / `parts` of their sum, so at most `parts` blocks. */
static void weigh_heaviest(sampler_set *set, size_t parts)
{
    weigh_from(set, (float)set->cache.peak_sum / (float)parts);
    set->cache.peak_sum = sum_of_peaks(set, 0, set->row.blocks);
    set->cache.mass.doubt = doubt_of_peaks(set->cache.peak_sum);
}

/*
 * Whether an estimate is valid for this row, and likely to leave little enough doubt. For that
 * guess, a block weighs twice its peak, as it usually does.
 */
static bool estimate_would_help(const sampler_set *set, double tolerance)
{
    double likely_doubt = 2 * (double)set->cache.peak_sum / SPL_ESTIMATE_PARTS;
    return likely_doubt <= tolerance * (double)set->cache.mass.known &&
           fabsf(set->weighing.top) < SPL_ESTIMATE_REACH && set->row.scale < SPL_ESTIMATE_REACH;
}

/* What the estimates of the runs from `first` up to `end` add up to, and may be short by. */
static spl_mass_bounds sum_of_estimates(const sampler_set *set, size_t first, size_t end)
{
    uint64_t estimate = 0;
    for (size_t run = first; run < end; run++)
        estimate += set->weighing.runs[run].estimated;
    uint64_t for_tokens = (uint64_t)2 * SPL_RUN_LENGTH * (end - first);
    return (spl_mass_bounds){estimate, estimate / SPL_ESTIMATE_PARTS + for_tokens};
}

static void estimate_the_rest(sampler_set *set)
{
    set->kernels->row_estimate(&set->row, &set->weighing);
    spl_mass_bounds rest = sum_of_estimates(set, 0, run_count(set));
    set->cache.mass.known += rest.known;
    set->cache.mass.doubt = rest.doubt;
}

static void weigh_further(sampler_set *set, double tolerance)
{
    size_t blocks = set->row.blocks;
    spl_weighed next = blocks < MIN_BLOCKS_TO_NARROW ? SPL_WEIGHED_ALL : set->cache.weighed + 1;
    set->cache.weighed = next;
    if (next == SPL_WEIGHED_HEAVIEST) {
        set->cache.peak_sum = sum_of_peaks(set, 0, blocks);
        weigh_heaviest(set, blocks / 8);
    } else if (next == SPL_WEIGHED_HEAVY) {
        weigh_heaviest(set, blocks / 2);
    } else if (next == SPL_WEIGHED_ROUGHLY && estimate_would_help(set, tolerance)) {
        estimate_the_rest(set);
    } else {
        weigh_the_rest(set, SPL_NEGLIGIBLE_PEAK);
    }
}

uint64_t spl_set_weigh_block(sampler_set *set, uint64_t sums[SPL_BLOCK])
{
    float weights[SPL_BLOCK];
    set->kernels->weights(set->row.owned, set->length, sampler_set_max(set), 1, weights);
    uint64_t sum = 0;
    for (size_t i = 0; i < set->length; i++) {
        sum += spl_round_to_even((double)weights[i]);
        sums[i] = sum;
    }
    set->cache.mass = (spl_mass_bounds){sum, 0};
    set->cache.weighed = SPL_WEIGHED_ALL;
    return sum;
}

/* One block is summed at once. It needs no runs, since a draw weighs it again. */
static void start_sum(sampler_set *set)
{
    uint64_t sums[SPL_BLOCK];
    if (spl_set_is_one_block(set))
        spl_set_weigh_block(set, sums);
    else
        start_weighing(set);
}

spl_mass_bounds spl_set_narrow_mass(sampler_set *set, double tolerance)
{
    /*
     * Trying the bounds costs the caller far less than another round, so they are returned even
     * with this many times the doubt that it hoped for.
     */
    enum { LENIENCE = 32 };
    const spl_mass_bounds *mass = &set->cache.mass;
    if (set->cache.weighed == SPL_UNWEIGHED)
        start_sum(set);
    while (set->cache.weighed != SPL_WEIGHED_ALL) {
        weigh_further(set, tolerance);
        if ((double)mass->doubt <= LENIENCE * tolerance * (double)mass->known)
            break;
    }
    return *mass;
}

spl_doubt_sides spl_set_doubt_around(const sampler_set *set, size_t run)
{
    if (set->cache.weighed == SPL_WEIGHED_ALL)
        return (spl_doubt_sides){0, 0};
    if (set->cache.weighed == SPL_WEIGHED_ROUGHLY)
        return (spl_doubt_sides){sum_of_estimates(set, 0, run).doubt,
                                 sum_of_estimates(set, run, run_count(set)).doubt};
    size_t block = run * SPL_RUN_BLOCKS;
    return (spl_doubt_sides){doubt_of_peaks(sum_of_peaks(set, 0, block)),
                             doubt_of_peaks(sum_of_peaks(set, block, set->row.blocks))};
}

uint64_t spl_set_mass(sampler_set *set)
{
    if (sampler_set_max(set) == -INFINITY)
        return 0;
    if (set->cache.weighed == SPL_UNWEIGHED)
        start_sum(set);
    if (set->cache.weighed != SPL_WEIGHED_ALL)
        weigh_the_rest(set, SPL_NEGLIGIBLE_PEAK);
    return set->cache.mass.known;
}

spl_mass_bounds spl_set_mass_with_rest(sampler_set *set)
{
    uint64_t listed = spl_set_mass(set);
    spl_mass_bounds rest = spl_rest_mass(set, sampler_set_max(set));
    return (spl_mass_bounds){listed + rest.known, rest.doubt};
}

uint64_t spl_set_write_weights(sampler_set *set, float *weights)
{
    start_weighing(set);
    set->weighing.weights = weights;
    weigh_the_rest(set, 0);
    return set->cache.mass.known;
}

double spl_set_mean_gap(sampler_set *set)
{
    start_weighing(set);
    set->weighing.wants_moment = true;
    weigh_the_rest(set, SPL_NEGLIGIBLE_PEAK);
    return (double)set->weighing.moment / fmax((double)set->cache.mass.known, 1);
}

double spl_log_total_of(uint64_t mass)
{
    return spl_log((double)mass / SPL_TOP_WEIGHT);
}
