/*
 * Part of body.h. Estimating the mass by a rough exponential. Take x in 9.23 fixed point, plus the
 * exponent's bias, and read its bits as a float. That gives 2^x at whole x, and straight lines in
 * between (Schraudolph, 1999), which are too high by an amount that ripples. Reading x + 1/2 in the
 * same way and dividing by sqrt 2 gives the ripple half a period on, so most of it cancels: the
 * mean of the two is too large by 3.03% to 4.59%. Dividing by ROUGH_EXCESS makes that a lower
 * bound.
 */

typedef struct rough_sum {
    vf of_x, of_half_more;
} rough_sum;

#define ROUGH_UNIT 0x1p40F
#define ROUGH_EXCESS 1.047

/* A bound need not have the same bits everywhere, so it may round once or twice. */
VECTOR_OP vf quickest_mul_add(vf a, vf b, vf c)
{
#ifdef HAS_FMA
    return vf_mul_add(a, b, c);
#else
    return vf_add(vf_mul(a, b), c);
#endif
}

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
            vf factor = vf_set(block.scale * FIXED_PER_NAT);
            UNROLLED (v, VECTORS) {
                vf values = load_typed(block.values, SAMPLER_F32, v);
                sums[v % 2] = rough_add(sums[v % 2], quickest_mul_add(values, factor, offset));
            }
        }
        /* Rounding takes at most a half from each weight. */
        double least = rough_finish(sums[0], sums[1]) - SPL_RUN_LENGTH;
        bool is_usable = least > 0 && least < 0x1p62; /* it is higher only if the row has changed */
        weighing->runs[first / SPL_RUN_BLOCKS].estimated = is_usable ? (uint64_t)(int64_t)least : 0;
    }
}
