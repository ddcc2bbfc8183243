/*
 * Part of body.h. Summing the weights of a row, run by run, for the rounds of set/mass.c. In each
 * run the blocks that are *due*, by their peaks, are packed into one buffer and weighed together. A
 * weighed block's peak is set to 0, so that later rounds pass it by.
 */

/* A whole row may pass through here, so 16-bit logits go straight into registers. */
VECTOR_OP void store_gaps_at(const spl_row *row, size_t index, float top, float *gaps)
{
    bool is_viewed = !spl_is_owned(row, index) && !row->is_masked;
    if (is_viewed && row->type == SAMPLER_F16)
        store_gaps(view_at(row, index, SAMPLER_F16), top, gaps);
    else if (is_viewed && row->type == SAMPLER_BF16)
        store_gaps(view_at(row, index, SAMPLER_BF16), top, gaps);
    else
        store_gaps(open_at(row, index, gaps), top, gaps);
}

static TARGET void kernel_row_weights(const spl_row *row, size_t first, size_t blocks, float top,
                                      float *out)
{
    for (size_t b = 0; b < blocks; b++)
        store_gaps(open_at(row, first + b, out + b * SPL_BLOCK), top, out + b * SPL_BLOCK);
    weigh_blocks(out, blocks, out);
}

/* A bit for each block of the run at `first` whose peak is `least` or more. */
VECTOR_OP uint32_t blocks_due(const spl_row *row, const float *peaks, size_t first, float least)
{
    uint32_t due = 0;
    UNROLLED (v, SPL_RUN_BLOCKS / LANES)
        due |= vm_bits(vm_at_least(vf_load(peaks + first + v * LANES), vf_set(least))) << v * LANES;
    return due & ((1U << spl_min(row->blocks - first, SPL_RUN_BLOCKS)) - 1);
}

/* Turns the gaps into the terms of the moment. */
VECTOR_OP void multiply_by_depth(const float *weights, float *gaps, size_t blocks)
{
    for (size_t i = 0; i < blocks * SPL_BLOCK; i += LANES) {
        vf depth = vf_sub(vf_set(0), vf_load(gaps + i));
        vf_store(gaps + i, vf_mul(vf_load(weights + i), depth));
    }
}

static TARGET void kernel_row_weigh(const spl_row *row, float least_peak, spl_weighing *weighing)
{
    _Alignas(vf) float gaps[SPL_RUN_LENGTH];
    _Alignas(vf) float buffer[SPL_RUN_LENGTH];
    float *peaks = weighing->peaks;
    float top = weighing->top;
    for (size_t first = 0; first < row->blocks; first += SPL_RUN_BLOCKS) {
        size_t count = 0;
        for (uint32_t due = blocks_due(row, peaks, first, least_peak); due; due &= due - 1) {
            size_t index = first + spl_lowest_bit(due);
            store_gaps_at(row, index, top, gaps + count++ * SPL_BLOCK);
            peaks[index] = 0;
        }
        if (count == 0)
            continue;

        float *weights = weighing->weights ? weighing->weights + first * SPL_BLOCK : buffer;
        weigh_blocks(gaps, count, weights);
        weighing->runs[first / SPL_RUN_BLOCKS].weighed += kernel_sum(weights, count);
        if (weighing->wants_moment) {
            multiply_by_depth(weights, gaps, count);
            weighing->moment += kernel_sum(gaps, count);
        }
    }
}

/*
 * A rough exponential. Take x in 9.23 fixed point, plus the exponent's bias, and read its bits as a
 * float. That gives 2^x at whole x, and straight lines in between (Schraudolph, 1999), which are
 * too high by an amount that ripples. Reading x + 1/2 in the same way and dividing by sqrt 2 gives
 * the ripple half a period on, so most of it cancels: the mean of the two is too large by 3.03% to
 * 4.59%. Dividing by ROUGH_EXCESS makes that a lower bound.
 */
typedef struct rough_sum {
    vf of_x, of_half_more;
} rough_sum;

#define ROUGH_UNIT 0x1p40F
#define ROUGH_EXCESS 1.047

VECTOR_OP rough_sum rough_add(rough_sum sum, vf fixed_point)
{
    vi power = vi_truncate(vf_max(fixed_point, vf_set(0x1p24F))); /* so never subnormal */
    vi half_more = vi_add(power, vi_set(1U << 22));
    return (rough_sum){vf_add(sum.of_x, vf_from_bits(power)),
                       vf_add(sum.of_half_more, vf_from_bits(half_more))};
}

/* At most the sum of the weights before they are rounded. */
VECTOR_OP double rough_finish(rough_sum one, rough_sum other)
{
    vf of_half_more = vf_mul(vf_add(one.of_half_more, other.of_half_more), vf_set(0.70710678F));
    double total = sum_of_lanes(vf_add(vf_add(one.of_x, other.of_x), of_half_more));
    return total * (SPL_TOP_WEIGHT / ((double)(2 * ROUGH_UNIT) * ROUGH_EXCESS));
}

static TARGET void kernel_row_estimate(const spl_row *row, spl_weighing *weighing)
{
    vf offset = vf_set((float)spl_float_bits(ROUGH_UNIT) - weighing->top * FIXED_PER_NAT);
    for (size_t first = 0; first < row->blocks; first += SPL_RUN_BLOCKS) {
        rough_sum sums[2] = {{vf_set(0), vf_set(0)}, {vf_set(0), vf_set(0)}};
        uint32_t due = blocks_due(row, weighing->peaks, first, SPL_NEGLIGIBLE_PEAK);
        for (; due; due &= due - 1) {
            float buffer[SPL_BLOCK];
            open_block block = open_at(row, first + spl_lowest_bit(due), buffer);
            block.scale *= FIXED_PER_NAT;
            UNROLLED (v, VECTORS)
                sums[v % 2] = rough_add(sums[v % 2], vf_add(vector_at(block, v), offset));
        }
        /* Rounding takes at most a half from each weight. */
        double least = rough_finish(sums[0], sums[1]) - SPL_RUN_LENGTH;
        weighing->runs[first / SPL_RUN_BLOCKS].estimated = least > 0 ? (uint64_t)(int64_t)least : 0;
    }
}
