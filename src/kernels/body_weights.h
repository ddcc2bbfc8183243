/* Part of body.h. Weights and their exact sums. */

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

static TARGET void kernel_surplus(const float *logits, size_t blocks, float top, float mass,
                                  float *probs)
{
    for (size_t i = 0; i < blocks * SPL_BLOCK; i += (size_t)SIDE_BY_SIDE * LANES) {
        vf gaps[SIDE_BY_SIDE];
        vf weights[SIDE_BY_SIDE];
        UNROLLED (v, SIDE_BY_SIDE)
            gaps[v] = gap_to_top(vf_load(logits + i + v * LANES), top);
        weigh_gaps(gaps, SIDE_BY_SIDE, weights);
        UNROLLED (v, SIDE_BY_SIDE) {
            float *at = probs + i + v * LANES;
            vf share = vf_mul(vf_load(at), vf_set(mass));
            vf_store(at, vf_max(vf_sub(weights[v], share), vf_set(0)));
        }
    }
}

static TARGET uint64_t kernel_sum(const float *weights, size_t blocks)
{
    uint64_t total = 0;
    for (size_t b = 0; b < blocks; b++) {
        exact_sum sum = sum_start();
        UNROLLED (v, VECTORS)
            sum = sum_add(sum, vf_load(weights + b * SPL_BLOCK + v * LANES));
        total += sum_finish(sum, VECTORS);
    }
    return total;
}

/* A whole row may pass through here, so 16-bit logits go straight into registers. */
VECTOR_OP uint64_t weigh_block_at(const spl_row *row, size_t index, float top, bool times_gap)
{
    bool is_viewed = row->state[index] == SPL_BLOCK_VIEWED;
    if (is_viewed && row->type == SAMPLER_F16)
        return weigh_block(view_at(row, index, SAMPLER_F16), top, times_gap);
    if (is_viewed && row->type == SAMPLER_BF16)
        return weigh_block(view_at(row, index, SAMPLER_BF16), top, times_gap);
    float buffer[SPL_BLOCK];
    return weigh_block(open_at(row, index, buffer), top, times_gap);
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
        block_mass[b] = weigh_block_at(row, b, top, false);
        mass += block_mass[b];
    }
    return mass;
}

static TARGET uint64_t kernel_row_moment(const spl_row *row, float top)
{
    uint64_t moment = 0;
    for (size_t b = 0; b < row->blocks; b++) {
        if (row->block_max[b] > -INFINITY)
            moment += weigh_block_at(row, b, top, true);
    }
    return moment;
}
