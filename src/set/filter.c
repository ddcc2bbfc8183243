/* Removing tokens: by a mask, by rank, by threshold and by mass. */
#include "base/numeric.h"
#include "set/cut.h"
#include "set/sort.h"

/* A mask that allows at most one token in this many goes straight to a compact set. */
enum { SPARSE_MASK_RATIO = 16 };

static void mask_compact(sampler_set *set, const uint32_t *bits, size_t words)
{
    spl_pairs pairs = spl_set_pairs(set);
    size_t kept = 0;
    for (size_t i = 0; i < set->length; i++) {
        size_t token = (size_t)pairs.tokens[i];
        bool allowed = token / 32 < words && bits[token / 32] >> token % 32 & 1;
        pairs.tokens[kept] = pairs.tokens[i];
        pairs.logits[kept] = pairs.logits[i];
        kept += allowed && pairs.logits[i] > -INFINITY;
    }
    spl_set_adopt(set, kept);
}

static void pick_allowed(sampler_set *set, const uint32_t *bits, size_t words)
{
    spl_pairs pairs = spl_set_pairs(set);
    size_t kept = 0;
    for (size_t word = 0; word < words; word++) {
        for (uint32_t remaining = bits[word]; remaining; remaining &= remaining - 1) {
            size_t token = 32 * word + spl_lowest_bit(remaining);
            float logit = spl_set_logit_at(set, token); /* past the end lies padding */
            pairs.tokens[kept] = (sampler_token)token;
            pairs.logits[kept] = logit;
            kept += logit > -INFINITY;
        }
    }
    spl_set_adopt(set, kept);
}

void sampler_set_mask(sampler_set *set, const uint32_t *bits, size_t words)
{
    spl_set_settle(set);
    words = spl_min(words, spl_divide_up(set->limit, 32));
    size_t sparse = set->limit / SPARSE_MASK_RATIO;

    if (set->compact) {
        mask_compact(set, bits, words);
    } else if (set->kernels->count_bits(bits, words, sparse) <= sparse) {
        pick_allowed(set, bits, words);
    } else {
        set->kernels->row_mask(&set->row, bits, words);
        set->cache = (spl_set_cache){0};
    }
}

static void keep_cut(sampler_set *set, spl_cut cut)
{
    spl_set_adopt(set, spl_set_gather_cut(set, cut, spl_set_pairs(set)));
}

/* `count` must be 1 or more. */
static spl_cut cut_after_best(sampler_set *set, size_t count)
{
    return spl_cut_find(set, SPL_RANK_ORDER, (spl_amount){count, 0});
}

void sampler_set_keep_best(sampler_set *set, size_t count)
{
    spl_set_settle(set);
    if (count >= set->length)
        return;
    if (set->sorted || count == 0) {
        spl_set_squeeze(set);
        spl_set_adopt(set, spl_min(count, set->length));
    } else {
        keep_cut(set, cut_after_best(set, count));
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

static void keep_mass_around(sampler_set *set, double centre, double mass, size_t min_keep)
{
    spl_amount goal = {spl_max(min_keep, 1), 0};
    if (mass >= 0)
        goal.mass = spl_fraction_of(mass, spl_set_mass(set)) + 1;
    keep_cut(set, spl_cut_find(set, centre, goal));
}

void sampler_set_keep_mass(sampler_set *set, double mass, size_t min_keep)
{
    if (mass_can_cut(set, mass))
        keep_mass_around(set, SPL_RANK_ORDER, mass, min_keep);
}

/* Surprise less entropy is the mean logit less the token's logit, so that mean is the centre. */
void sampler_set_keep_typical(sampler_set *set, double mass, size_t min_keep)
{
    if (mass_can_cut(set, mass))
        keep_mass_around(set, sampler_set_max(set) - spl_set_mean_gap(set), mass, min_keep);
}

sampler_view sampler_set_peek(sampler_set *set, size_t count)
{
    spl_set_settle(set);
    if (set->sorted || count > set->limit / 2) {
        sampler_view all = sampler_set_sort(set);
        all.count = spl_min(all.count, count);
        return all;
    }
    spl_pairs best = set->spare;
    if (count > 0)
        count = spl_set_gather_cut(set, cut_after_best(set, count), best);
    spl_sort_by_rank(best, count, (spl_pairs){best.tokens + count, best.logits + count});
    return (sampler_view){best.tokens, best.logits, NULL, count, true};
}
