#include "set/mass.h"

#include "base/numeric.h"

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

/* Any estimates go, as some of their blocks are now weighed. */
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

/* Rounded up. */
static uint64_t sum_of_peaks(const sampler_set *set)
{
    size_t blocks = set->row.blocks;
    return set->kernels->sum(set->weighing.peaks, spl_divide_up(blocks, SPL_BLOCK)) + blocks;
}

/* Weighs the blocks whose peak is one of so many `parts` of all the peaks: at most that many. */
static void weigh_heaviest(sampler_set *set, size_t parts)
{
    weigh_from(set, (float)set->cache.peak_sum / (float)parts);
    set->cache.peak_sum = sum_of_peaks(set);

    /* The one more allows for the polynomial's not rising quite everywhere. */
    set->cache.mass.doubt = (SPL_BLOCK + 1) * set->cache.peak_sum;
}

/* A block usually holds about twice its peak. */
static bool estimate_would_help(const sampler_set *set, double tolerance)
{
    double likely_doubt = 2 * (double)set->cache.peak_sum / SPL_ESTIMATE_PARTS;
    return likely_doubt <= tolerance * (double)set->cache.mass.known &&
           fabsf(set->weighing.top) < SPL_ESTIMATE_REACH && set->row.scale < SPL_ESTIMATE_REACH;
}

static void estimate_the_rest(sampler_set *set)
{
    set->kernels->row_estimate(&set->row, &set->weighing);
    uint64_t estimate = 0;
    for (size_t run = 0; run < run_count(set); run++)
        estimate += set->weighing.runs[run].estimated;
    set->cache.mass.known += estimate;
    set->cache.mass.doubt = estimate / SPL_ESTIMATE_PARTS + 2 * SPL_RUN_LENGTH * run_count(set);
}

static void weigh_further(sampler_set *set, double tolerance)
{
    size_t blocks = set->row.blocks;
    spl_weighed next = blocks < MIN_BLOCKS_TO_NARROW ? SPL_WEIGHED_ALL : set->cache.weighed + 1;
    set->cache.weighed = next;
    if (next == SPL_WEIGHED_HEAVIEST) {
        set->cache.peak_sum = sum_of_peaks(set);
        weigh_heaviest(set, blocks / 8);
    } else if (next == SPL_WEIGHED_HEAVY) {
        weigh_heaviest(set, blocks / 2);
    } else if (next == SPL_WEIGHED_ROUGHLY && estimate_would_help(set, tolerance)) {
        estimate_the_rest(set);
    } else {
        weigh_the_rest(set, SPL_NEGLIGIBLE_PEAK);
    }
}

spl_mass_bounds spl_set_narrow_mass(sampler_set *set, double tolerance)
{
    /* Bounds that are at hand deserve a try against long odds. */
    enum { ODDS = 32 };
    const spl_mass_bounds *mass = &set->cache.mass;
    if (set->cache.weighed == SPL_UNWEIGHED)
        start_weighing(set);
    while (set->cache.weighed != SPL_WEIGHED_ALL) {
        weigh_further(set, tolerance);
        if ((double)mass->doubt <= ODDS * tolerance * (double)mass->known)
            break;
    }
    return *mass;
}

uint64_t spl_set_mass(sampler_set *set)
{
    if (sampler_set_max(set) == -INFINITY)
        return 0;
    if (set->cache.weighed == SPL_UNWEIGHED)
        start_weighing(set);
    if (set->cache.weighed != SPL_WEIGHED_ALL)
        weigh_the_rest(set, SPL_NEGLIGIBLE_PEAK);
    return set->cache.mass.known;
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
    return (double)set->weighing.moment / (double)set->cache.mass.known;
}

double spl_log_total_of(uint64_t mass)
{
    return spl_log((double)mass / SPL_TOP_WEIGHT);
}
