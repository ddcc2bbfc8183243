/*
 * Part of body.h. Weights and their exact sums. A logit becomes part of a mass in three moves:
 *
 * 1. Its *gap*, logit - top, is clamped to the range in which a weight can matter.
 * 2. A polynomial turns the gap into the weight, as a float. Every instruction set rounds the same
 *    operations in the same order, which a library's exp would not promise.
 * 3. The weights are rounded to integers and summed exactly, without leaving 32-bit lanes.
 */

/* Further below the top than this, a probability rounds to 0 even as a float. */
#define DEEPEST_GAP (-104.0F)

/* 1 / ln 2, in 9.23 fixed point. */
#define FIXED_PER_NAT 12102203.0F

/* logit - top, within [DEEPEST_GAP, 0]. The NaN of infinity less infinity becomes 0. */
VECTOR_OP vf gap_to_top(vf logits, float top)
{
    vf gap = vf_min(vf_sub(logits, vf_set(top)), vf_set(0));
    return vf_max(gap, vf_set(DEEPEST_GAP));
}

/*
 * exp(gap) * 10^12, for `count` vectors. Write gap / ln 2 as a whole number n plus a fraction f, so
 * that exp(gap) is 2^n * 2^f. In 9.23 fixed point, n and f lie just where a float has its exponent
 * and its mantissa. The mantissa bits make the float 1 + f, a minimax polynomial in that gives 2^f
 * * 10^12 within 2e-7, and adding the bits of n to the result multiplies it by 2^n.
 *
 * The vectors advance side by side, because one alone would wait for each operation in turn.
 */
VECTOR_OP void weigh_gaps(const vf *gaps, size_t count, vf *weights)
{
    static const float polynomial[] = {1.8775767e+09F,  -3.98543264e+08F, 3.86447237e+10F,
                                       1.07834941e+11F, 3.537553e+11F,    4.98285937e+11F};
    vi fixed[SIDE_BY_SIDE];
    vf mantissa[SIDE_BY_SIDE];
    UNROLLED (v, count) {
        fixed[v] = vi_truncate(vf_mul(gaps[v], vf_set(FIXED_PER_NAT)));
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
 * Exact sums of terms below 2^40, each rounded to an integer, in 32-bit lanes. Each term is split
 * in two by the rounding of float addition:
 *
 *   coarse   A float sum starts at 2^46, where floats lie 2^23 apart. So adding a term adds the
 *            nearest multiple of 2^23, and the sum's mantissa counts those multiples.
 *   fine     What that addition left over is exact as a float, and at most 2^22 in size. Adding
 *            1.5 * 2^23, where floats lie 1 apart, rounds it to an integer in the mantissa. Those
 *            bits are summed as integers.
 *
 * At the end, the bits of the two constants are taken off again. Neither part can overflow within a
 * *stretch* of 256 terms.
 */
#define COARSE_START 0x1p46F
#define FINE_ROUNDER 0x1.8p23F

enum { STRETCH = SIDE_BY_SIDE * SPL_BLOCK, BUNDLE = SIDE_BY_SIDE * LANES };

/* Each vector of a bundle has a coarse sum of its own, so that none waits for another. */
VECTOR_OP uint64_t sum_stretch(const float *terms, uint32_t count)
{
    vf coarse[SIDE_BY_SIDE];
    vi fine = vi_set(0);
    UNROLLED (v, SIDE_BY_SIDE)
        coarse[v] = vf_set(COARSE_START);
    for (size_t i = 0; i < count; i += BUNDLE) {
        UNROLLED (v, SIDE_BY_SIDE) {
            vf term = vf_load(terms + i + v * LANES);
            vf grown = vf_add(coarse[v], term);
            vf left_over = vf_sub(term, vf_sub(grown, coarse[v]));
            fine = vi_add(fine, vf_bits(vf_add(left_over, vf_set(FINE_ROUNDER))));
            coarse[v] = grown;
        }
    }
    vi all_coarse = vi_set(0);
    UNROLLED (v, SIDE_BY_SIDE)
        all_coarse = vi_add(all_coarse, vf_bits(coarse[v]));
    uint32_t high = vi_sum_lanes(all_coarse) - BUNDLE * spl_float_bits(COARSE_START);
    int32_t low = (int32_t)(vi_sum_lanes(fine) - count * spl_float_bits(FINE_ROUNDER));
    return ((uint64_t)high << 23) + (uint64_t)(int64_t)low;
}

SPL_NOINLINE TARGET uint64_t kernel_sum(const float *terms, size_t blocks)
{
    uint64_t total = 0;
    size_t count = blocks * SPL_BLOCK;
    for (size_t first = 0; first < count; first += STRETCH)
        total += sum_stretch(terms + first, (uint32_t)spl_min(count - first, STRETCH));
    return total;
}

/* The same for any `count`. It overwrites the rest of the last block. */
VECTOR_OP uint64_t sum_terms(float *terms, size_t count)
{
    size_t blocks = spl_divide_up(count, SPL_BLOCK);
    for (size_t i = count / LANES * LANES; i < blocks * SPL_BLOCK; i += LANES) {
        vm is_term = vm_from_bits(lanes_within(i < count ? count - i : 0), 0);
        vf_store(terms + i, vf_select(is_term, vf_load(terms + i), vf_set(0)));
    }
    return kernel_sum(terms, blocks);
}

/*
 * From a logit to a sum, each operation waits for the one before, and there are too many for a CPU
 * to overlap two blocks. So a run of blocks takes three short loops in turn, through a buffer:
 * gaps, weights and sums.
 */
VECTOR_OP void store_gaps(open_block block, float top, float *gaps)
{
    EACH_VECTOR (v)
        vf_store(gaps + v * LANES, gap_to_top(vector_at(block, v), top));
}

/* Not inlined: it is long, and several kernels call it. `weights` may be `gaps`. */
SPL_NOINLINE TARGET void weigh_blocks(const float *gaps, size_t blocks, float *weights)
{
    for (size_t i = 0; i < blocks * SPL_BLOCK; i += BUNDLE) {
        vf vectors[SIDE_BY_SIDE];
        UNROLLED (v, SIDE_BY_SIDE)
            vectors[v] = vf_load(gaps + i + v * LANES);
        weigh_gaps(vectors, SIDE_BY_SIDE, vectors);
        UNROLLED (v, SIDE_BY_SIDE)
            vf_store(weights + i + v * LANES, vectors[v]);
    }
}

VECTOR_OP void weigh_run(const float *logits, size_t blocks, float top, float *weights)
{
    for (size_t i = 0; i < blocks * SPL_BLOCK; i += SPL_BLOCK)
        store_gaps(plain(logits + i), top, weights + i);
    weigh_blocks(weights, blocks, weights);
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

static TARGET uint64_t kernel_weight(float logit, float top)
{
    float lanes[LANES];
    vf_store(lanes, weight_of_gap(gap_to_top(vf_set(logit), top)));
    return spl_round_to_even((double)lanes[0]);
}

static TARGET uint64_t kernel_mass(const float *logits, size_t count, float top)
{
    uint64_t mass = 0;
    for (size_t first = 0; first < count; first += SPL_RUN_LENGTH) {
        _Alignas(vf) float weights[SPL_RUN_LENGTH];
        size_t length = spl_min(count - first, SPL_RUN_LENGTH);
        weigh_run(logits + first, spl_divide_up(length, SPL_BLOCK), top, weights);
        mass += sum_terms(weights, length);
    }
    return mass;
}

static TARGET void kernel_surplus(const float *logits, size_t blocks, float top, float mass,
                                  float *probs)
{
    for (size_t first = 0; first < blocks; first += SPL_RUN_BLOCKS) {
        _Alignas(vf) float weights[SPL_RUN_LENGTH];
        size_t count = spl_min(blocks - first, SPL_RUN_BLOCKS);
        weigh_run(logits + first * SPL_BLOCK, count, top, weights);
        for (size_t i = 0; i < count * SPL_BLOCK; i += LANES) {
            float *at = probs + first * SPL_BLOCK + i;
            vf share = vf_mul(vf_load(at), vf_set(mass));
            vf_store(at, vf_max(vf_sub(vf_load(weights + i), share), vf_set(0)));
        }
    }
}
