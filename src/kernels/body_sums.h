/*
 * Part of body.h. Exact sums of terms below 2^40, each rounded to an integer, in 32-bit lanes. Each
 * term is split in two by the rounding of float addition:
 *
 *   coarse   A float sum starts at 2^46, where floats lie 2^23 apart. So adding a term adds the
 *            nearest multiple of 2^23, and the sum's mantissa counts those multiples.
 *   fine     What that addition left over is exact as a float, and at most 2^22 in size. Adding
 *            1.5 * 2^23, where floats lie 1 apart, rounds it to an integer in the mantissa. Those
 *            bits are summed as integers.
 *
 * At the end, the bits of the two constants are taken off again. Neither part can overflow within a
 * *stretch* of terms.
 *
 * Nearly all weights of a usual row are *light*, which is below 2^30. Four of those fit a lane as
 * integers, so they take half as many operations.
 */
#define COARSE_START 0x1p46F
#define FINE_ROUNDER 0x1.8p23F

/* In a block with a lower peak, each weight is light; and for the second, each times its depth. */
#define LIGHT_PEAK 1e9F
#define LIGHT_MOMENT_PEAK 1e8F

/* A lane of each coarse sum has room for 64 terms. */
enum { STRETCH = 2 * 64 * LANES };

/* There are two coarse sums, so that one addition need not wait for the last. */
typedef struct exact_sum {
    vf coarse[2];
    vi fine;
} exact_sum;

VECTOR_OP exact_sum empty_sum(void)
{
    return (exact_sum){{vf_set(COARSE_START), vf_set(COARSE_START)}, vi_set(0)};
}

VECTOR_OP void add_bundle(exact_sum *sum, const vf terms[SIDE_BY_SIDE])
{
    UNROLLED (v, SIDE_BY_SIDE) {
        vf grown = vf_add(sum->coarse[v % 2], terms[v]);
        vf left_over = vf_sub(terms[v], vf_sub(grown, sum->coarse[v % 2]));
        sum->fine = vi_add(sum->fine, vf_bits(vf_add(left_over, vf_set(FINE_ROUNDER))));
        sum->coarse[v % 2] = grown;
    }
}

/* The fine sums of all lanes together may not fit 32 bits. */
VECTOR_OP uint64_t finish_sum(exact_sum sum, uint32_t count)
{
    vi coarse = vi_add(vf_bits(sum.coarse[0]), vf_bits(sum.coarse[1]));
    uint32_t multiples = vi_sum_lanes(coarse) - 2 * LANES * spl_float_bits(COARSE_START);
    uint32_t fine[LANES];
    vi_store(fine, vi_add(sum.fine, vi_set(0 - count / LANES * spl_float_bits(FINE_ROUNDER))));
    int64_t total = (int64_t)multiples << 23;
    UNROLLED (lane, LANES)
        total += (int32_t)fine[lane];
    return (uint64_t)total;
}

/* Of each bundle's sum, all 32 bits are added up with wrap-around, and the upper 16 without. */
typedef struct light_sum {
    vi wrapped, upper;
} light_sum;

VECTOR_OP void add_light_bundle(light_sum *sum, const vf terms[SIDE_BY_SIDE])
{
    vi four = vi_add(vi_add(vi_round(terms[0]), vi_round(terms[1])),
                     vi_add(vi_round(terms[2]), vi_round(terms[3])));
    sum->wrapped = vi_add(sum->wrapped, four);
    sum->upper = vi_add(sum->upper, vi_high_half(four));
}

/* The lower 16 bits add up to less than 2^32, so the wrapped sum gives them back. */
VECTOR_OP uint64_t finish_light_sum(light_sum sum)
{
    uint64_t upper = (uint64_t)vi_sum_lanes(sum.upper) << 16;
    return upper + (vi_sum_lanes(sum.wrapped) - (uint32_t)upper);
}

/* ---- Of terms in memory --------------------------------------------------------------------- */

SPL_NOINLINE TARGET uint64_t kernel_sum(const float *terms, size_t blocks)
{
    uint64_t total = 0;
    for (size_t left = blocks * SPL_BLOCK; left > 0;) {
        uint32_t count = (uint32_t)spl_min(left, STRETCH);
        exact_sum sum = empty_sum();
        for (const float *end = terms + count; terms < end; terms += BUNDLE) {
            vf bundle[SIDE_BY_SIDE];
            UNROLLED (v, SIDE_BY_SIDE)
                bundle[v] = vf_load(terms + v * LANES);
            add_bundle(&sum, bundle);
        }
        total += finish_sum(sum, count);
        left -= count;
    }
    return total;
}

/* Overwrites the rest of the last block, and returns the number of blocks. */
VECTOR_OP size_t fill_to_block(float *values, size_t count, float filler)
{
    size_t blocks = spl_divide_up(count, SPL_BLOCK);
    for (size_t i = count / LANES * LANES; i < blocks * SPL_BLOCK; i += LANES) {
        vm stays = vm_from_bits(lanes_within(i < count ? count - i : 0), 0);
        vf_store(values + i, vf_select(stays, vf_load(values + i), vf_set(filler)));
    }
    return blocks;
}

/* ---- Of weights, which never leave their registers ------------------------------------------ */

/* Some blocks of a run, packed together. */
typedef struct packed_blocks {
    _Alignas(vf) uint32_t buffer[SPL_RUN_LENGTH]; /* depths if the moment is wanted, else powers */
    size_t count;
    bool are_light;
} packed_blocks;

typedef struct weight_sums {
    uint64_t mass, moment;
} weight_sums;

VECTOR_OP void multiply_by_depths(vf weights[SIDE_BY_SIDE], const uint32_t *depths)
{
    UNROLLED (v, SIDE_BY_SIDE)
        weights[v] = vf_mul(weights[v], vf_from_bits(buffered_at(depths, v)));
}

/* The next two give the moment too if the buffer has DEPTHS. */
VECTOR_OP weight_sums sum_weights(const packed_blocks *blocks, buffered form)
{
    weight_sums sums = {0, 0};
    for (size_t i = 0, length = blocks->count * SPL_BLOCK; i < length;) {
        uint32_t count = (uint32_t)spl_min(length - i, STRETCH);
        exact_sum mass = empty_sum();
        exact_sum moment = empty_sum();
        for (size_t end = i + count; i < end; i += BUNDLE) {
            vf terms[SIDE_BY_SIDE];
            weigh_bundle(blocks->buffer + i, form, terms);
            add_bundle(&mass, terms);
            if (form == DEPTHS) {
                multiply_by_depths(terms, blocks->buffer + i);
                add_bundle(&moment, terms);
            }
        }
        sums.mass += finish_sum(mass, count);
        sums.moment += form == DEPTHS ? finish_sum(moment, count) : 0;
    }
    return sums;
}

VECTOR_OP weight_sums sum_light_weights(const packed_blocks *blocks, buffered form)
{
    light_sum mass = {vi_set(0), vi_set(0)};
    light_sum moment = mass;
    for (size_t i = 0; i < blocks->count * SPL_BLOCK; i += BUNDLE) {
        vf terms[SIDE_BY_SIDE];
        weigh_bundle(blocks->buffer + i, form, terms);
        add_light_bundle(&mass, terms);
        if (form == DEPTHS) {
            multiply_by_depths(terms, blocks->buffer + i);
            add_light_bundle(&moment, terms);
        }
    }
    return (weight_sums){finish_light_sum(mass), finish_light_sum(moment)};
}

SPL_NOINLINE TARGET uint64_t mass_of(const packed_blocks *blocks)
{
    return !IS_COMPACT && blocks->are_light ? sum_light_weights(blocks, POWERS).mass
                                            : sum_weights(blocks, POWERS).mass;
}

SPL_NOINLINE TARGET weight_sums mass_and_moment_of(const packed_blocks *blocks)
{
    return !IS_COMPACT && blocks->are_light ? sum_light_weights(blocks, DEPTHS)
                                            : sum_weights(blocks, DEPTHS);
}

static TARGET uint64_t kernel_mass(const float *logits, size_t count, float top)
{
    uint64_t mass = 0;
    packed_blocks blocks;
    blocks.are_light = false;
    for (size_t first = 0; first < count; first += SPL_RUN_LENGTH) {
        size_t length = spl_min(count - first, SPL_RUN_LENGTH);
        blocks.count = spl_divide_up(length, SPL_BLOCK);
        for (size_t i = 0; i < length; i += SPL_BLOCK) {
            float last[SPL_BLOCK];
            const float *block = logits + first + i;
            if (length - i < SPL_BLOCK) {
                store_allowed(block, (UINT64_C(1) << (length - i)) - 1, last);
                block = last;
            }
            buffer_block(plain(block), top, POWERS, blocks.buffer + i);
        }
        mass += mass_of(&blocks);
    }
    return mass;
}
