/*
 * The rest's mass comes from the engine's sums over the whole row, less the listed tokens' part.
 * Such a sum S is of exp(s0 * logit), and the set needs one at the scale s that it has reached.
 * With r = s / s0, n tokens and their bound M, that one lies between
 *
 *   S * exp((s - s0) * M)    which it is if all the weight lies at the bound, and
 *   S^r * n^(1 - r)          which it is if all tokens weigh the same.
 *
 * Where the scales agree, both are S. So no temperature has to be matched, and any sum helps.
 *
 * Masks and penalties can only lower the mass, by at most the weight of the bound for each token
 * that they touch. Every figure is widened by what the engine's rounding and ours can move it.
 */
#include "set/rest.h"

#include "base/error.h"
#include "base/numeric.h"

/* Deeper than this a weight rounds to 0, even when multiplied by its depth. */
#define WEIGHTLESS_DEPTH 33.0

void spl_rest_ask(sampler_set *set, const char *what)
{
    set->rest.count = 0;
    set->lacks_row = true;
    spl_fail(&set->error, SAMPLER_ERROR_NEED_FULL_ROW, "the list does not tell %s", what);
}

/* ---- Loading -------------------------------------------------------------------------------- */

static void refuse_rest(sampler_set *set, const char *member, const char *fault)
{
    set->rest.count = 0;
    spl_fail(&set->error, SAMPLER_ERROR_INVALID, "rest: %s %s", member, fault);
}

/* An id is listed even if its logit is -infinity, so the bits come from the engine's array. */
static size_t mark_unlisted(sampler_set *set)
{
    uint64_t *bits = memset(set->id_bits, 0xFF, spl_divide_up(set->limit, 64) * sizeof *bits);
    if (set->limit % 64 > 0)
        bits[set->limit / 64] >>= 64 - set->limit % 64;
    size_t count = set->limit;
    for (size_t i = 0; i < set->input.count; i++) {
        sampler_token token = set->input.tokens[i];
        if (spl_set_has_id(set, token)) {
            bits[token / 64] ^= UINT64_C(1) << token % 64;
            count--;
        }
    }
    return count;
}

/* ln of the sum of exp(logit * scale) over the listed tokens, whose best one that leaves finite. */
static double log_sum_of_listed(sampler_set *set, float scale)
{
    float top = spl_set_scanned_max(set) * scale;
    for (size_t i = 0; i < set->length; i++)
        set->floats[i] = set->row.owned[i] * scale;
    uint64_t mass = set->kernels->mass(set->floats, set->length, top);
    return (double)top + spl_log((double)mass / SPL_TOP_WEIGHT);
}

/* Notes what a sum over the whole row says of the rest, unless floats are too coarse to tell. */
static void note_sum(sampler_set *set, const char *name, double log_sum, float scale)
{
    spl_rest *rest = &set->rest;
    if (isnan(log_sum) || !isfinite(spl_set_scanned_max(set) * scale))
        return;
    double listed = log_sum_of_listed(set, scale);
    double all_at_bound = (double)rest->max * (double)scale + spl_log((double)rest->raw_count);

    /* Twice the engine's allowance, which leaves as much for the sum of the listed tokens. */
    double error = 0x1p-15 + 0x1p-21 * fmax(fabs(listed), fabs(fmax(listed, all_at_bound)));
    if (error > 0x1p-4)
        return;

    /* As shares of the whole. */
    double listed_share = spl_exp(listed - log_sum);
    double least = 1 - error - listed_share;
    double most = 1 + error - listed_share;
    if (!(most > 0))
        refuse_rest(set, name, "is less than the listed logits alone give");
    else if (least > spl_exp(all_at_bound - log_sum + error))
        refuse_rest(set, name, "is more than the list and max can give");
    else
        rest->sums[rest->sum_count++] = (spl_log_sum_bounds){
            (double)scale, log_sum + spl_log(fmax(least, 0)), log_sum + spl_log(most)};
}

void spl_rest_load(sampler_set *set, const sampler_rest *given)
{
    bool has_sum = !isnan(given->log_sum);
    if (isnan(given->max)) {
        refuse_rest(set, "max", "is NaN");
        return;
    }
    if (has_sum && !(given->temperature > 0 && given->temperature < INFINITY)) {
        refuse_rest(set, "temperature", "must be finite and above 0");
        return;
    }

    /* As a whole row is, so that a sampler sees the same order in both. */
    spl_set_order_by_id(set);
    size_t unlisted = mark_unlisted(set);
    set->rest = (spl_rest){.count = given->max > -INFINITY ? unlisted : 0,
                           .max = given->max,
                           .scale = 1,
                           .raw_count = unlisted,
                           .raw_max = given->max};
    if (given->max == INFINITY) {
        spl_rest_require_none(set, "the largest logit");
        return;
    }
    if (has_sum)
        note_sum(set, "log_sum", given->log_sum, (float)(1 / (double)given->temperature));
    note_sum(set, "raw_log_sum", given->raw_log_sum, 1);
}

/* ---- Following the operations --------------------------------------------------------------- */

void spl_rest_remove(sampler_set *set, sampler_token token)
{
    set->id_bits[token / 64] &= ~(UINT64_C(1) << token % 64);
    set->rest.count--;
    set->rest.touched++;
}

size_t spl_rest_count_in(const sampler_set *set, sampler_history history, bool prompt)
{
    const bool *skip = prompt ? NULL : history.is_prompt;
    size_t count = 0;
    for (size_t i = 0; i < history.count && spl_rest_exists(set); i++)
        count += spl_rest_has(set, history.tokens[i]) && !(skip && skip[i]);
    return count;
}

void spl_rest_mask(sampler_set *set, const uint32_t *bits, size_t words)
{
    size_t count = 0;
    for (size_t block = 0; block < spl_divide_up(set->limit, SPL_BLOCK); block++) {
        set->id_bits[block] &= spl_block_bits_within(bits, words, block);
        count += spl_popcount(set->id_bits[block]);
    }
    set->rest.touched += set->rest.count - count;
    set->rest.count = count;
}

/* Rounding keeps the order of floats, so the bound is scaled just as a logit is. */
void spl_rest_scale(sampler_set *set, float factor)
{
    set->rest.max *= factor;
    set->rest.scale *= (double)factor;
    set->rest.scalings++;
}

void spl_rest_require_none_among(sampler_set *set, size_t first, size_t end)
{
    for (size_t token = first; token < end && spl_rest_exists(set); token++) {
        if (spl_rest_has(set, (sampler_token)token))
            spl_rest_ask(set, "which token is the next");
    }
}

/* ---- The mass ------------------------------------------------------------------------------- */

static bool is_weightless(const spl_rest *rest, float top)
{
    return (double)top - (double)rest->max > WEIGHTLESS_DEPTH;
}

void spl_rest_require_weightless(sampler_set *set, const char *what)
{
    if (spl_rest_exists(set) && !is_weightless(&set->rest, spl_set_scanned_max(set)))
        spl_rest_ask(set, what);
}

/* A sum at another scale, as the two extremes at the top of this file would have it. */
static spl_log_sum_bounds rescale_sum(const spl_rest *rest, spl_log_sum_bounds sum)
{
    double ratio = rest->scale / sum.scale;
    double at_bound = (rest->scale - sum.scale) * (double)rest->raw_max;
    double evenly = (1 - ratio) * spl_log((double)rest->raw_count);
    return (spl_log_sum_bounds){rest->scale, fmin(sum.least + at_bound, ratio * sum.least + evenly),
                                fmax(sum.most + at_bound, ratio * sum.most + evenly)};
}

spl_mass_bounds spl_rest_mass(const sampler_set *set, float top)
{
    const spl_rest *rest = &set->rest;
    if (!spl_rest_exists(set) || is_weightless(rest, top))
        return (spl_mass_bounds){0, 0};

    /* For the kernels' exponential; and for each scaling, which rounds the logits that matter. */
    double error = 0x1p-16;
    double drift = error + (double)rest->scalings * (fabs((double)top) + 64) * 0x1p-23;
    double each = SPL_TOP_WEIGHT * spl_exp((double)rest->max - (double)top + error) + 1;
    double least = 0;
    double most = (double)rest->count * each;
    for (size_t i = 0; i < rest->sum_count && drift < 0x1p-4; i++) {
        spl_log_sum_bounds sum = rescale_sum(rest, rest->sums[i]);
        double rounding = (double)rest->raw_count;
        least = fmax(least, SPL_TOP_WEIGHT * spl_exp(sum.least - (double)top - drift) - rounding);
        most = fmin(most, SPL_TOP_WEIGHT * spl_exp(sum.most - (double)top + drift) + rounding);
    }

    /* Two sums that contradict each other show nothing. */
    least = fmax(least - (double)rest->touched * each, 0);
    if (least > most)
        return (spl_mass_bounds){0, (uint64_t)((double)rest->count * each)};
    return (spl_mass_bounds){(uint64_t)least, (uint64_t)(most - least) + 2};
}
