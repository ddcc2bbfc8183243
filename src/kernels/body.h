/*
 * The kernels, written once. Each instruction set includes this file after it has defined:
 *
 *   KERNELS, KERNELS_NAME   the table to define, and its name
 *   TARGET, VECTOR_OP       the attribute that enables the instructions, and an inline function
 * with it LANES                   floats in a vector vf, vi, vm              vectors of floats, of
 * 32-bit integers, and of comparison results vf_*, vi_*, vm_*        the operations, which scalar.c
 * shows and explains
 *
 * Every operation on floats is one that IEEE 754 defines to the bit.
 */
#include "base/numeric.h"
#include "kernels/kernels.h"

#include <math.h>

enum { VECTORS = SPL_BLOCK / LANES, SIDE_BY_SIDE = 4 };

/* A short loop of known length. Unrolled, the vectors that it indexes stay in registers. */
#if defined(__clang__)
#define UNROLLED(i, count) _Pragma("unroll") for (size_t i = 0; (i) < (count); (i)++)
#elif defined(__GNUC__)
#define UNROLLED(i, count) _Pragma("GCC unroll 16") for (size_t i = 0; (i) < (count); (i)++)
#else
#define UNROLLED(i, count) for (size_t i = 0; (i) < (count); (i)++)
#endif

/* ---- Loading -------------------------------------------------------------------------------- */

VECTOR_OP vf keep_lanes(uint64_t bits, vf values)
{
    return vf_select(vm_from_bits((uint32_t)bits), values, vf_set(-INFINITY));
}

/* A bit for each lane that lies within the `remaining` values of an array. */
VECTOR_OP uint32_t lanes_within(size_t remaining) { return (1U << spl_min(remaining, LANES)) - 1; }

/* A block whose logits are `values` times `scale`. */
typedef struct open_block {
    const float *values;
    float scale;
} open_block;

VECTOR_OP open_block plain(const float *values) { return (open_block){values, 1}; }

VECTOR_OP vf vector_at(open_block block, size_t v)
{
    return vf_mul(vf_load(block.values + v * LANES), vf_set(block.scale));
}

VECTOR_OP void store_allowed(const float *values, uint64_t allowed, float *out)
{
    UNROLLED (v, VECTORS)
        vf_store(out + v * LANES, keep_lanes(allowed >> (v * LANES), vf_load(values + v * LANES)));
}

VECTOR_OP open_block open_at(const spl_row *row, size_t index, float buffer[SPL_BLOCK])
{
    size_t first = index * SPL_BLOCK;
    if (row->state[index] == SPL_BLOCK_OWNED)
        return plain(row->owned + first);
    if (row->state[index] == SPL_BLOCK_VIEWED)
        return (open_block){row->source + first, row->scale};
    store_allowed(row->source + first, row->allowed[index], buffer);
    return (open_block){buffer, row->scale};
}

VECTOR_OP uint32_t lanes_in_band(vf values, spl_band band)
{
    vm above = vm_at_least(values, vf_set(band.low));
    vm below = vm_at_least(vf_set(band.high), values);
    return vm_bits(vm_and(above, below));
}

/* ---- Maxima --------------------------------------------------------------------------------- */

/* The element-wise maximum of a block's vectors, in four runs so that none waits for another. */
VECTOR_OP vf max_vector(const float *block)
{
    vf best[4];
    UNROLLED (v, VECTORS) {
        vf next = vf_load(block + v * LANES);
        best[v % 4] = v < 4 ? next : vf_max(best[v % 4], next);
    }
    return vf_max(vf_max(best[0], best[1]), vf_max(best[2], best[3]));
}

static TARGET bool kernel_scan(const float *logits, size_t blocks, float *block_max)
{
    vm any_nan = vm_from_bits(0);
    for (size_t b = 0; b < blocks; b++) {
        const float *block = logits + b * SPL_BLOCK;
        UNROLLED (v, VECTORS / 2) {
            const float *pair = block + 2 * v * LANES;
            any_nan = vm_or(any_nan, vm_either_nan(vf_load(pair), vf_load(pair + LANES)));
        }
        block_max[b] = vf_max_lanes(max_vector(block));
    }
    return vm_bits(any_nan) != 0;
}

static TARGET float kernel_max(const float *values, size_t count)
{
    vf best = vf_set(-INFINITY);
    size_t i = 0;
    for (; i + SPL_BLOCK <= count; i += SPL_BLOCK)
        best = vf_max(best, max_vector(values + i));
    for (; i < count; i += LANES)
        best = vf_max(best, keep_lanes(lanes_within(count - i), vf_load(values + i)));
    return vf_max_lanes(best);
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
    memcpy(out, values, width * SPL_BLOCK * sizeof *out);
    for (size_t b = width, slot = 0; b < blocks; b++, slot = slot + 1 < width ? slot + 1 : 0) {
        UNROLLED (v, VECTORS) {
            float *best = out + slot * SPL_BLOCK + v * LANES;
            vf_store(best, vf_max(vf_load(best), vf_load(values + b * SPL_BLOCK + v * LANES)));
        }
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
 * exp(gap) * 10^12, for `count` vectors. In 9.23 fixed point, gap / ln 2 splits into an exponent
 * and a mantissa field, and a minimax polynomial in that mantissa, from 1 to 2, does the rest
 * within 2e-7. The vectors advance side by side, because one alone would wait on each step's
 * latency.
 */
VECTOR_OP void weigh_gaps(const vf *gaps, size_t count, vf *weights)
{
    static const float polynomial[] = {1.8775767e+09F,  -3.98543264e+08F, 3.86447237e+10F,
                                       1.07834941e+11F, 3.537553e+11F,    4.98285937e+11F};
    vi fixed[SIDE_BY_SIDE];
    vf mantissa[SIDE_BY_SIDE];
    UNROLLED (v, count) {
        fixed[v] = vi_truncate(vf_mul(gaps[v], vf_set(12102203.0F)));
        mantissa[v] = vf_from_bits(vi_or(vi_and(fixed[v], vi_set(0x007FFFFF)), vi_set(0x3F800000)));
        weights[v] = vf_set(polynomial[0]);
    }
    UNROLLED (step, SPL_COUNT_OF(polynomial) - 1) {
        UNROLLED (v, count)
            weights[v] = vf_mul_add(weights[v], mantissa[v], vf_set(polynomial[step + 1]));
    }
    UNROLLED (v, count) {
        vi exponent = vi_and(fixed[v], vi_set(0xFF800000));
        weights[v] = vf_from_bits(vi_add(vf_bits(weights[v]), exponent));
    }
}

VECTOR_OP vf weight_of_gap(vf gap)
{
    vf weight;
    weigh_gaps(&gap, 1, &weight);
    return weight;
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

/* The sum of a block's weights, or of weight * -gap. */
VECTOR_OP uint64_t weigh_block(open_block block, float top, bool times_gap)
{
    exact_sum sum = sum_start();
    for (size_t first = 0; first < VECTORS; first += SIDE_BY_SIDE) {
        vf gaps[SIDE_BY_SIDE];
        vf weights[SIDE_BY_SIDE];
        UNROLLED (v, SIDE_BY_SIDE)
            gaps[v] = gap_to_top(vector_at(block, first + v), top);
        weigh_gaps(gaps, SIDE_BY_SIDE, weights);
        UNROLLED (v, SIDE_BY_SIDE)
            sum = sum_add(sum,
                          times_gap ? vf_mul(weights[v], vf_sub(vf_set(0), gaps[v])) : weights[v]);
    }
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
    for (; i + SPL_BLOCK <= count; i += SPL_BLOCK)
        mass += weigh_block(plain(logits + i), top, false);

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
        float buffer[SPL_BLOCK];
        open_block block = open_at(row, b, buffer);
        block_mass[b] = weigh_block(block, top, false);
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
        float buffer[SPL_BLOCK];
        open_block block = open_at(row, b, buffer);
        moment += weigh_block(block, top, true);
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

VECTOR_OP uint64_t bits_at_least(open_block block, float low)
{
    uint64_t bits = 0;
    UNROLLED (v, VECTORS)
        bits |= (uint64_t)vm_bits(vm_at_least(vector_at(block, v), vf_set(low))) << (v * LANES);
    return bits;
}

/* Appends the part of a block that lies in `band` to the `count` pairs in `out`. */
VECTOR_OP size_t gather_block(const spl_row *row, size_t index, const sampler_token *tokens,
                              spl_band band, spl_pairs out, size_t count)
{
    float buffer[SPL_BLOCK];
    open_block block = open_at(row, index, buffer);
    UNROLLED (v, VECTORS) {
        size_t first = index * SPL_BLOCK + v * LANES;
        vf logits = vector_at(block, v);
        uint32_t lanes = lanes_in_band(logits, band);
        if (out.tokens) {
            vi ids = tokens ? vi_load(tokens + first) : vi_count_from((uint32_t)first);
            vi_compress(out.tokens + count, ids, lanes);
        }
        count += vi_compress(out.logits + count, vf_bits(logits), lanes);
    }
    return count;
}

static TARGET size_t kernel_row_gather(const spl_row *row, const sampler_token *tokens,
                                       spl_band band, spl_pairs out)
{
    size_t count = 0;
    for (size_t first = 0; first < row->blocks; first += SPL_BLOCK) {
        open_block maxima = plain(row->block_max + first);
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
        float buffer[SPL_BLOCK];
        open_block block = open_at(row, b, buffer);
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
    float buffer[SPL_BLOCK];
    open_block block = open_at(row, index, buffer);
    float *owned = row->owned + index * SPL_BLOCK;
    UNROLLED (v, VECTORS)
        vf_store(owned + v * LANES, without_nan(vector_at(block, v)));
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
    if (row->state[index] == SPL_BLOCK_OWNED) {
        float *owned = row->owned + index * SPL_BLOCK;
        store_allowed(owned, allowed, owned);
    } else {
        if (row->state[index] == SPL_BLOCK_MASKED)
            allowed &= row->allowed[index];
        row->allowed[index] = allowed;
        row->state[index] = SPL_BLOCK_MASKED;
    }
    if (allowed == 0) {
        row->block_max[index] = -INFINITY;
        return;
    }
    float buffer[SPL_BLOCK];
    open_block block = open_at(row, index, buffer);
    row->block_max[index] = vf_max_lanes(max_vector(block.values)) * block.scale;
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
