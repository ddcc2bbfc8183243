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

/*
 * From a logit to the sum of its block is too long a chain of steps for a CPU to overlap two
 * blocks. So a run of blocks takes three short loops in turn, through a buffer: gaps, weights and
 * sums.
 */
enum { RUN_BLOCKS = 16, RUN_LENGTH = RUN_BLOCKS * SPL_BLOCK };

VECTOR_OP void store_gaps(open_block block, float top, float *gaps)
{
    EACH_VECTOR (v)
        vf_store(gaps + v * LANES, gap_to_top(vector_at(block, v), top));
}

/* Replaces each gap by its weight, or by weight * -gap. */
VECTOR_OP void weigh_in_place(float *run, size_t blocks, bool times_gap)
{
    for (size_t i = 0; i < blocks * SPL_BLOCK; i += (size_t)SIDE_BY_SIDE * LANES) {
        vf gaps[SIDE_BY_SIDE];
        vf weights[SIDE_BY_SIDE];
        UNROLLED (v, SIDE_BY_SIDE)
            gaps[v] = vf_load(run + i + v * LANES);
        weigh_gaps(gaps, SIDE_BY_SIDE, weights);
        UNROLLED (v, SIDE_BY_SIDE) {
            vf depth = vf_sub(vf_set(0), gaps[v]);
            vf_store(run + i + v * LANES, times_gap ? vf_mul(weights[v], depth) : weights[v]);
        }
    }
}

VECTOR_OP void weigh_run(const float *logits, size_t blocks, float top, float *weights)
{
    for (size_t i = 0; i < blocks * SPL_BLOCK; i += SPL_BLOCK)
        store_gaps(plain(logits + i), top, weights + i);
    weigh_in_place(weights, blocks, false);
}

VECTOR_OP uint64_t sum_block(const float *terms)
{
    exact_sum sum = sum_start();
    EACH_VECTOR (v)
        sum = sum_add(sum, vf_load(terms + v * LANES));
    return sum_finish(sum, VECTORS);
}

static TARGET uint64_t kernel_sum(const float *weights, size_t blocks)
{
    uint64_t total = 0;
    for (size_t b = 0; b < blocks; b++)
        total += sum_block(weights + b * SPL_BLOCK);
    return total;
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
    while (i + SPL_BLOCK <= count) {
        _Alignas(vf) float weights[RUN_LENGTH];
        size_t blocks = spl_min((count - i) / SPL_BLOCK, RUN_BLOCKS);
        weigh_run(logits + i, blocks, top, weights);
        mass += kernel_sum(weights, blocks);
        i += blocks * SPL_BLOCK;
    }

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
    for (size_t first = 0; first < blocks; first += RUN_BLOCKS) {
        _Alignas(vf) float weights[RUN_LENGTH];
        size_t count = spl_min(blocks - first, RUN_BLOCKS);
        weigh_run(logits + first * SPL_BLOCK, count, top, weights);
        for (size_t i = 0; i < count * SPL_BLOCK; i += LANES) {
            float *at = probs + first * SPL_BLOCK + i;
            vf share = vf_mul(vf_load(at), vf_set(mass));
            vf_store(at, vf_max(vf_sub(vf_load(weights + i), share), vf_set(0)));
        }
    }
}

/* A whole row may pass through here, so 16-bit logits go straight into registers. */
VECTOR_OP void store_gaps_at(const spl_row *row, size_t index, float top, float *gaps)
{
    bool is_viewed = row->state[index] == SPL_BLOCK_VIEWED;
    if (is_viewed && row->type == SAMPLER_F16)
        store_gaps(view_at(row, index, SAMPLER_F16), top, gaps);
    else if (is_viewed && row->type == SAMPLER_BF16)
        store_gaps(view_at(row, index, SAMPLER_BF16), top, gaps);
    else
        store_gaps(open_at(row, index, gaps), top, gaps);
}

/* Below e^-29 of the top, a weight is under 0.26 and rounds to 0. Times its gap, it may not. */
VECTOR_OP bool block_adds_nothing(const spl_row *row, size_t index, float top, bool times_gap)
{
    return times_gap ? row->block_max[index] == -INFINITY : row->block_max[index] - top < -29;
}

/* The sum of the weights, or of weight * -gap. `block_sums` may be NULL. */
VECTOR_OP uint64_t weigh_row(const spl_row *row, float top, bool times_gap, uint64_t *block_sums)
{
    uint64_t total = 0;
    for (size_t next = 0; next < row->blocks;) {
        _Alignas(vf) float run[RUN_LENGTH];
        size_t indices[RUN_BLOCKS];
        size_t count = 0;
        for (; next < row->blocks && count < RUN_BLOCKS; next++) {
            if (block_adds_nothing(row, next, top, times_gap))
                continue;
            store_gaps_at(row, next, top, run + count * SPL_BLOCK);
            indices[count++] = next;
        }
        weigh_in_place(run, count, times_gap);
        for (size_t i = 0; i < count; i++) {
            uint64_t sum = sum_block(run + i * SPL_BLOCK);
            if (block_sums)
                block_sums[indices[i]] = sum;
            total += sum;
        }
    }
    return total;
}

static TARGET uint64_t kernel_row_mass(const spl_row *row, float top, uint64_t *block_mass)
{
    memset(block_mass, 0, row->blocks * sizeof *block_mass);
    return weigh_row(row, top, false, block_mass);
}

static TARGET uint64_t kernel_row_moment(const spl_row *row, float top)
{
    return weigh_row(row, top, true, NULL);
}
