/*
 * The kernels, written once. Each instruction set includes this file after it has defined:
 *
 *   KERNELS, KERNELS_NAME   the table to define, and its name
 *   TARGET, VECTOR_OP       the attribute that enables the instructions, and an inline function
 * with it LANES                   floats in a vector vf, vi, vm              vectors of floats, of
 * 32-bit integers, and of comparison results vf_*, vi_*, vm_*        the operations, which scalar.c
 * shows and explains
 *
 * Floats are only added, multiplied, divided and compared, which IEEE 754 defines to the bit.
 */
#include "base/numeric.h"
#include "kernels/kernels.h"

#include <math.h>

enum { VECTORS = SPL_BLOCK / LANES };

/* Unrolled, the vectors of a block stay in registers. */
#if defined(__GNUC__) && LANES > 1
#define FOR_VECTORS(v) _Pragma("GCC unroll 16") for (size_t v = 0; v < VECTORS; v++)
#else
#define FOR_VECTORS(v) for (size_t v = 0; v < VECTORS; v++)
#endif

/* ---- Loading -------------------------------------------------------------------------------- */

VECTOR_OP vf keep_lanes(uint64_t bits, vf values)
{
    return vf_select(vm_from_bits((uint32_t)bits), values, vf_set(-INFINITY));
}

/* A bit for each lane that lies within the `remaining` values of an array. */
VECTOR_OP uint32_t lanes_within(size_t remaining) { return (1U << spl_min(remaining, LANES)) - 1; }

VECTOR_OP void load_plain(const float *values, vf block[VECTORS])
{
    FOR_VECTORS (v)
        block[v] = vf_load(values + v * LANES);
}

VECTOR_OP void load_block(const spl_row *row, size_t index, vf block[VECTORS])
{
    bool owned = row->state[index] == SPL_BLOCK_OWNED;
    const float *logits = (owned ? row->owned : row->source) + index * SPL_BLOCK;
    vf scale = vf_set(owned ? 1 : row->scale);
    FOR_VECTORS (v)
        block[v] = vf_mul(vf_load(logits + v * LANES), scale);

    if (row->state[index] == SPL_BLOCK_MASKED) {
        uint64_t allowed = row->allowed[index];
        FOR_VECTORS (v)
            block[v] = keep_lanes(allowed >> (v * LANES), block[v]);
    }
}

VECTOR_OP uint32_t lanes_in_band(vf values, spl_band band)
{
    vm above = vm_at_least(values, vf_set(band.low));
    vm below = vm_at_least(vf_set(band.high), values);
    return vm_bits(vm_and(above, below));
}

/* ---- Maxima --------------------------------------------------------------------------------- */

VECTOR_OP float max_of_block(const vf block[VECTORS])
{
    vf best[4] = {block[0], block[1], block[2], block[3]};
    FOR_VECTORS (v) {
        if (v >= 4)
            best[v % 4] = vf_max(best[v % 4], block[v]);
    }
    return vf_max_lanes(vf_max(vf_max(best[0], best[1]), vf_max(best[2], best[3])));
}

static TARGET bool kernel_scan(const float *logits, size_t blocks, float *block_max)
{
    vm any_nan = vm_from_bits(0);
    for (size_t b = 0; b < blocks; b++) {
        vf block[VECTORS];
        load_plain(logits + b * SPL_BLOCK, block);
        block_max[b] = max_of_block(block);
        FOR_VECTORS (v) {
            if (v % 2)
                any_nan = vm_or(any_nan, vm_either_nan(block[v - 1], block[v]));
        }
    }
    return vm_bits(any_nan) != 0;
}

static TARGET float kernel_max(const float *values, size_t count)
{
    vf best[VECTORS];
    FOR_VECTORS (v)
        best[v] = vf_set(-INFINITY);

    size_t i = 0;
    for (; i + SPL_BLOCK <= count; i += SPL_BLOCK) {
        FOR_VECTORS (v)
            best[v] = vf_max(vf_load(values + i + v * LANES), best[v]);
    }
    for (; i < count; i += LANES)
        best[0] = vf_max(keep_lanes(lanes_within(count - i), vf_load(values + i)), best[0]);
    return max_of_block(best);
}

static TARGET size_t kernel_find(const float *values, float value)
{
    for (size_t i = 0;; i += LANES) {
        uint32_t lanes = vm_bits(vm_equal(vf_load(values + i), vf_set(value)));
        if (lanes)
            return i + spl_lowest_bit(lanes);
    }
}

static TARGET void kernel_fold(const float *values, size_t blocks, size_t width, float *out)
{
    for (size_t first = 0; first < width; first++) {
        vf best[VECTORS];
        load_plain(values + first * SPL_BLOCK, best);
        for (size_t b = first + width; b < blocks; b += width) {
            FOR_VECTORS (v)
                best[v] = vf_max(vf_load(values + b * SPL_BLOCK + v * LANES), best[v]);
        }
        FOR_VECTORS (v)
            vf_store(out + first * SPL_BLOCK + v * LANES, best[v]);
    }
}

/* ---- Weights -------------------------------------------------------------------------------- */

/* Further below the top than this, a probability rounds to 0 even as a float. */
#define DEEPEST_GAP (-104.0F)

/* logit - top, within [DEEPEST_GAP, 0]. The NaN of infinity less infinity becomes 0. */
VECTOR_OP vf gap_to_top(vf logits, float top)
{
    vf gap = vf_min(vf_sub(logits, vf_set(top)), vf_set(0));
    return vf_max(gap, vf_set(DEEPEST_GAP));
}

/*
 * exp(gap) * 10^12. In 9.23 fixed point, gap / ln 2 splits into an exponent and a mantissa field,
 * and a minimax polynomial in that mantissa, from 1 to 2, does the rest within 2.2e-7.
 */
VECTOR_OP vf weight_of_gap(vf gap)
{
    vi fixed = vi_truncate(vf_mul(gap, vf_set(12102203.0F)));
    vi exponent = vi_and(fixed, vi_set(0xFF800000));
    vf mantissa = vf_from_bits(vi_or(vi_and(fixed, vi_set(0x007FFFFF)), vi_set(0x3F800000)));

    vf weight = vf_set(1.8775767e+09F);
    weight = vf_add(vf_mul(weight, mantissa), vf_set(-3.98543264e+08F));
    weight = vf_add(vf_mul(weight, mantissa), vf_set(3.86447237e+10F));
    weight = vf_add(vf_mul(weight, mantissa), vf_set(1.07834941e+11F));
    weight = vf_add(vf_mul(weight, mantissa), vf_set(3.537553e+11F));
    weight = vf_add(vf_mul(weight, mantissa), vf_set(4.98285937e+11F));
    return vf_from_bits(vi_add(vf_bits(weight), exponent));
}

/*
 * The exact sum of up to a block of terms below 2^40, each rounded to an integer, in 32-bit lanes.
 * `coarse` starts at 2^46, so it takes each term to a multiple of 2^23. What it leaves over is
 * exact as a float, and adding 1.5 * 2^23 to that rounds it into the low bits of the mantissa.
 */
typedef struct exact_sum {
    vf coarse;
    vi fine;
} exact_sum;

#define COARSE_START 0x1p46F
#define FINE_ROUNDER 0x1.8p23F

VECTOR_OP exact_sum sum_start(void) { return (exact_sum){vf_set(COARSE_START), vi_set(0)}; }

VECTOR_OP exact_sum sum_add(exact_sum sum, vf term)
{
    vf coarse = vf_add(sum.coarse, term);
    vf left_over = vf_sub(term, vf_sub(coarse, sum.coarse));
    vi fine = vf_bits(vf_add(left_over, vf_set(FINE_ROUNDER)));
    return (exact_sum){coarse, vi_add(sum.fine, fine)};
}

VECTOR_OP uint64_t sum_finish(exact_sum sum, size_t vectors)
{
    uint32_t coarse = vi_sum_lanes(vf_bits(sum.coarse)) - LANES * spl_float_bits(COARSE_START);
    uint32_t rounders = (uint32_t)vectors * LANES * spl_float_bits(FINE_ROUNDER);
    int32_t fine = (int32_t)(vi_sum_lanes(sum.fine) - rounders);
    return ((uint64_t)coarse << 23) + (uint64_t)(int64_t)fine;
}

VECTOR_OP uint64_t mass_of_block(const vf block[VECTORS], float top)
{
    exact_sum sum = sum_start();
    FOR_VECTORS (v)
        sum = sum_add(sum, weight_of_gap(gap_to_top(block[v], top)));
    return sum_finish(sum, VECTORS);
}

static TARGET void kernel_weights(const float *logits, size_t count, float top, float divisor,
                                  float *out)
{
    for (size_t i = 0; i < count; i += LANES) {
        vf gap = gap_to_top(vf_load(logits + i), top);
        vm vanishes = vm_at_least(vf_set(DEEPEST_GAP), gap);
        vf weight = vf_select(vanishes, vf_set(0), weight_of_gap(gap));
        vf_store(out + i, vf_div(weight, vf_set(divisor)));
    }
}

static TARGET void kernel_log_probs(const float *logits, size_t count, float top, float log_total,
                                    float *out)
{
    for (size_t i = 0; i < count; i += LANES) {
        vf gap = vf_min(vf_sub(vf_load(logits + i), vf_set(top)), vf_set(0));
        vf_store(out + i, vf_sub(gap, vf_set(log_total)));
    }
}

static TARGET uint64_t kernel_mass(const float *logits, size_t count, float top)
{
    uint64_t mass = 0;
    size_t i = 0;
    for (; i + SPL_BLOCK <= count; i += SPL_BLOCK) {
        vf block[VECTORS];
        load_plain(logits + i, block);
        mass += mass_of_block(block, top);
    }

    exact_sum sum = sum_start();
    size_t vectors = 0;
    for (; i < count; i += LANES, vectors++) {
        vf tail = keep_lanes(lanes_within(count - i), vf_load(logits + i));
        sum = sum_add(sum, weight_of_gap(gap_to_top(tail, top)));
    }
    return mass + sum_finish(sum, vectors);
}

/* Below e^-29 of the top, a weight is under 0.26 and rounds to 0. */
VECTOR_OP bool block_is_weightless(const spl_row *row, size_t index, float top)
{
    return row->block_max[index] - top < -29;
}

static TARGET uint64_t kernel_row_mass(const spl_row *row, float top, uint64_t *block_mass)
{
    uint64_t mass = 0;
    for (size_t b = 0; b < row->blocks; b++) {
        block_mass[b] = 0;
        if (block_is_weightless(row, b, top))
            continue;
        vf block[VECTORS];
        load_block(row, b, block);
        block_mass[b] = mass_of_block(block, top);
        mass += block_mass[b];
    }
    return mass;
}

static TARGET uint64_t kernel_row_moment(const spl_row *row, float top)
{
    uint64_t moment = 0;
    for (size_t b = 0; b < row->blocks; b++) {
        if (row->block_max[b] == -INFINITY)
            continue;
        vf block[VECTORS];
        load_block(row, b, block);
        exact_sum sum = sum_start();
        FOR_VECTORS (v) {
            vf gap = gap_to_top(block[v], top);
            sum = sum_add(sum, vf_mul(weight_of_gap(gap), vf_sub(vf_set(0), gap)));
        }
        moment += sum_finish(sum, VECTORS);
    }
    return moment;
}

/* ---- Selecting ------------------------------------------------------------------------------ */

static TARGET spl_split kernel_split(float *values, size_t count, spl_band band, float pivot,
                                     float *inside)
{
    spl_split split = {0, 0};
    for (size_t i = 0; i < count; i += LANES) {
        vf vector = vf_load(values + i);
        uint32_t within = lanes_within(count - i);
        uint32_t in_band = lanes_in_band(vector, band);
        uint32_t is_pivot = vm_bits(vm_equal(vector, vf_set(pivot)));
        split.inside +=
            vi_compress(inside + split.inside, vf_bits(vector), within & in_band & ~is_pivot);
        split.outside += vi_compress(values + split.outside, vf_bits(vector), within & ~in_band);
    }
    return split;
}

VECTOR_OP uint64_t bits_at_least(const vf block[VECTORS], float low)
{
    uint64_t bits = 0;
    FOR_VECTORS (v)
        bits |= (uint64_t)vm_bits(vm_at_least(block[v], vf_set(low))) << (v * LANES);
    return bits;
}

/* Appends the part of a block that lies in `band` to the `count` pairs in `out`. */
VECTOR_OP size_t gather_block(const spl_row *row, size_t index, const sampler_token *tokens,
                              spl_band band, spl_pairs out, size_t count)
{
    vf block[VECTORS];
    load_block(row, index, block);
    FOR_VECTORS (v) {
        size_t first = index * SPL_BLOCK + v * LANES;
        uint32_t lanes = lanes_in_band(block[v], band);
        if (out.tokens) {
            vi ids = tokens ? vi_load(tokens + first) : vi_count_from((uint32_t)first);
            vi_compress(out.tokens + count, ids, lanes);
        }
        count += vi_compress(out.logits + count, vf_bits(block[v]), lanes);
    }
    return count;
}

static TARGET size_t kernel_row_gather(const spl_row *row, const sampler_token *tokens,
                                       spl_band band, spl_pairs out)
{
    size_t count = 0;
    for (size_t first = 0; first < row->blocks; first += SPL_BLOCK) {
        vf maxima[VECTORS];
        load_plain(row->block_max + first, maxima);
        for (uint64_t todo = bits_at_least(maxima, band.low); todo; todo &= todo - 1)
            count = gather_block(row, first + spl_lowest_bit(todo), tokens, band, out, count);
    }
    return count;
}

static TARGET size_t kernel_row_count(const spl_row *row)
{
    size_t count = 0;
    for (size_t b = 0; b < row->blocks; b++) {
        if (row->block_max[b] == -INFINITY)
            continue;
        vf block[VECTORS];
        load_block(row, b, block);
        count += spl_popcount(bits_at_least(block, -FLT_MAX));
    }
    return count;
}

/* ---- Editing -------------------------------------------------------------------------------- */

VECTOR_OP vf without_nan(vf logits)
{
    return vf_select(vm_either_nan(logits, logits), vf_set(-INFINITY), logits);
}

static TARGET void kernel_clean(const float *logits, size_t count, float *out)
{
    for (size_t i = 0; i < count; i += LANES)
        vf_store(out + i, without_nan(vf_load(logits + i)));
}

static TARGET void kernel_row_own(spl_row *row, size_t index)
{
    vf block[VECTORS];
    load_block(row, index, block);
    float *owned = row->owned + index * SPL_BLOCK;
    FOR_VECTORS (v)
        vf_store(owned + v * LANES, without_nan(block[v]));
    row->state[index] = SPL_BLOCK_OWNED;
}

static TARGET size_t kernel_count_bits(const uint32_t *bits, size_t words, size_t enough)
{
    size_t count = 0;
    for (size_t i = 0; i < words && count <= enough; i++)
        count += spl_popcount(bits[i]);
    return count;
}

VECTOR_OP void mask_block(spl_row *row, size_t index, uint64_t allowed)
{
    vf block[VECTORS];
    if (row->state[index] == SPL_BLOCK_OWNED) {
        float *owned = row->owned + index * SPL_BLOCK;
        FOR_VECTORS (v) {
            block[v] = keep_lanes(allowed >> (v * LANES), vf_load(owned + v * LANES));
            vf_store(owned + v * LANES, block[v]);
        }
    } else {
        if (row->state[index] == SPL_BLOCK_MASKED)
            allowed &= row->allowed[index];
        row->allowed[index] = allowed;
        row->state[index] = SPL_BLOCK_MASKED;
        if (allowed == 0) {
            row->block_max[index] = -INFINITY;
            return;
        }
        load_block(row, index, block);
    }
    row->block_max[index] = max_of_block(block);
}

static TARGET void kernel_row_mask(spl_row *row, const uint32_t *bits, size_t words)
{
    for (size_t b = 0; b < row->blocks; b++) {
        uint64_t low = 2 * b < words ? bits[2 * b] : 0;
        uint64_t high = 2 * b + 1 < words ? bits[2 * b + 1] : 0;
        uint64_t allowed = high << 32 | low;
        if (allowed != UINT64_MAX)
            mask_block(row, b, allowed);
    }
}

const spl_kernels KERNELS = {
    .name = KERNELS_NAME,
    .scan = kernel_scan,
    .clean = kernel_clean,
    .max = kernel_max,
    .find = kernel_find,
    .fold = kernel_fold,
    .weights = kernel_weights,
    .log_probs = kernel_log_probs,
    .mass = kernel_mass,
    .split = kernel_split,
    .count_bits = kernel_count_bits,
    .row_own = kernel_row_own,
    .row_mask = kernel_row_mask,
    .row_count = kernel_row_count,
    .row_gather = kernel_row_gather,
    .row_mass = kernel_row_mass,
    .row_moment = kernel_row_moment,
};
