/*
 * Part of body.h. A logit becomes a weight in two moves:
 *
 * 1. Its *gap*, logit - top, is clamped to the range in which a weight can matter. Over ln 2 and in
 *    fixed point, that is its *power*.
 * 2. A polynomial turns the power into the weight, as a float. Every instruction set rounds the
 *    same operations in the same order, which a library's exp would not promise.
 *
 * Each operation waits for the one before, and there are too many for a CPU to overlap two blocks.
 * So a run of blocks takes each move in a short loop of its own, through a buffer.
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

/* The same in fewer operations, where the top is finite and no logit is above it. */
VECTOR_OP vf gap_to_finite_top(vf logits, float top)
{
    return vf_max(vf_sub(logits, vf_set(top)), vf_set(DEEPEST_GAP));
}

VECTOR_OP vi power_of_gap(vf gap) { return vi_truncate(vf_mul(gap, vf_set(FIXED_PER_NAT))); }

/* What the buffer between the two loops holds. A moment needs each *depth*, which is -gap. */
typedef enum buffered { POWERS, DEPTHS } buffered;

VECTOR_OP vi to_buffered(vf gap, buffered form)
{
    return form == DEPTHS ? vf_bits(vf_sub(vf_set(0), gap)) : power_of_gap(gap);
}

VECTOR_OP vi to_power(vi stored, buffered form)
{
    return form == DEPTHS ? vi_truncate(vf_mul(vf_from_bits(stored), vf_set(-FIXED_PER_NAT)))
                          : stored;
}

/* Not inlined: it is rare, and every case of the caller would hold a copy. */
SPL_NOINLINE TARGET void buffer_below_infinity(open_block block, buffered form, uint32_t *out)
{
    for (size_t v = 0; v < VECTORS; v++)
        vi_store(out + v * LANES, to_buffered(gap_to_top(vector_at(block, v), INFINITY), form));
}

VECTOR_OP void buffer_block(open_block block, float top, buffered form, uint32_t *out)
{
    if (top == INFINITY) {
        buffer_below_infinity(block, form, out);
        return;
    }
    EACH_VECTOR (v)
        vi_store(out + v * LANES, to_buffered(gap_to_finite_top(vector_at(block, v), top), form));
}

/*
 * exp(gap) * 10^12, for `count` vectors. Write the power as a whole number n plus a fraction f, so
 * that exp(gap) is 2^n * 2^f. In 9.23 fixed point, n and f lie just where a float has its exponent
 * and its mantissa. The mantissa bits make the float 1 + f, a minimax polynomial in that gives 2^f
 * * 10^12 within 2e-7, and adding the bits of n to the result multiplies it by 2^n.
 *
 * The vectors advance side by side, because one alone would wait for each operation in turn.
 */
VECTOR_OP void weigh_powers(const vi *powers, size_t count, vf *weights)
{
    static const float polynomial[] = {1.8775767e+09F,  -3.98543264e+08F, 3.86447237e+10F,
                                       1.07834941e+11F, 3.537553e+11F,    4.98285937e+11F};
    vf mantissa[SIDE_BY_SIDE];
    UNROLLED (v, count) {
        vi fraction = vi_and(powers[v], vi_set(0x007FFFFF));
        mantissa[v] = vf_from_bits(vi_or(fraction, vi_set(0x3F800000)));
        weights[v] = vf_set(polynomial[0]);
    }
    UNROLLED (step, SPL_COUNT_OF(polynomial) - 1) {
        UNROLLED (v, count)
            weights[v] = vf_mul_add(weights[v], mantissa[v], vf_set(polynomial[step + 1]));
    }
    UNROLLED (v, count) {
        vi exponent = vi_and(powers[v], vi_set(0xFF800000));
        weights[v] = vf_from_bits(vi_add(vf_bits(weights[v]), exponent));
    }
}

VECTOR_OP vf weight_of_gap(vf gap)
{
    vi power = power_of_gap(gap);
    vf weight;
    weigh_powers(&power, 1, &weight);
    return weight;
}

enum { BUNDLE = SIDE_BY_SIDE * LANES };

VECTOR_OP vi buffered_at(const uint32_t *buffer, size_t v)
{
    return vi_load((const int32_t *)buffer + v * LANES);
}

VECTOR_OP void weigh_bundle(const uint32_t *buffer, buffered form, vf weights[SIDE_BY_SIDE])
{
    vi powers[SIDE_BY_SIDE];
    UNROLLED (v, SIDE_BY_SIDE)
        powers[v] = to_power(buffered_at(buffer, v), form);
    weigh_powers(powers, SIDE_BY_SIDE, weights);
}

/* Not inlined: it is long, and several kernels call it. */
SPL_NOINLINE TARGET void weigh_blocks(const uint32_t *powers, size_t blocks, float *weights)
{
    for (size_t i = 0; i < blocks * SPL_BLOCK; i += BUNDLE) {
        vf bundle[SIDE_BY_SIDE];
        weigh_bundle(powers + i, POWERS, bundle);
        UNROLLED (v, SIDE_BY_SIDE)
            vf_store(weights + i + v * LANES, bundle[v]);
    }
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

static TARGET void kernel_surplus(const float *logits, size_t blocks, float top, float mass,
                                  float *probs)
{
    for (size_t first = 0; first < blocks; first += SPL_RUN_BLOCKS) {
        _Alignas(vf) uint32_t powers[SPL_RUN_LENGTH];
        _Alignas(vf) float weights[SPL_RUN_LENGTH];
        size_t count = spl_min(blocks - first, SPL_RUN_BLOCKS);
        for (size_t b = 0; b < count; b++)
            buffer_block(plain(logits + (first + b) * SPL_BLOCK), top, POWERS,
                         powers + b * SPL_BLOCK);
        weigh_blocks(powers, count, weights);
        for (size_t i = 0; i < count * SPL_BLOCK; i += LANES) {
            float *at = probs + first * SPL_BLOCK + i;
            vf share = vf_mul(vf_load(at), vf_set(mass));
            vf_store(at, vf_max(vf_sub(vf_load(weights + i), share), vf_set(0)));
        }
    }
}
