/*
 * Part of body.h. The scan of a dense row is the one pass over all of it that every step makes. It
 * finds each block's maximum, and looks out for NaN. There is a scan for floats, one for 16-bit
 * logits, and one that applies a mask as it reads.
 *
 * Finding the largest lane of a vector is slow, so several blocks share that work where they can.
 * What is kept for the whole row is updated once a block, since each update waits for the last.
 */

#ifdef HAS_STORE_MAXIMA
enum { SCAN_GROUP = 4 };
#else
enum { SCAN_GROUP = 1 };
VECTOR_OP void vf_store_maxima(float *to, const vf of[1]) { *to = vf_max_lanes(*of); }
#endif

#ifdef HAS_STORE_HALF_MAXIMA
enum { HALF_SCAN_GROUP = 8 };
#else
enum { HALF_SCAN_GROUP = 1 };
VECTOR_OP void vh_store_maxima(int16_t *to, const vh of[1]) { *to = vh_max_lanes(*of); }
#endif

/* For a vector that is used twice. GCC would load it for each use, and loads bound AVX2's scan. */
#if defined(__GNUC__) && !defined(__clang__) && LANES == 8
#define HOLD_IN_REGISTER(vector) __asm__("" : "+x"(vector))
#else
#define HOLD_IN_REGISTER(vector) (void)(vector)
#endif

/* ---- Floats --------------------------------------------------------------------------------- */

VECTOR_OP vf scan_block(const float *block, vm *any_nan)
{
    vf best[2];
    vm has_nan = vm_from_bits(0, 0);
    UNROLLED (i, VECTORS / 2) {
        const float *pair = block + SPL_BLOCK - 2 * (i + 1) * LANES;
        vf second = vf_load(pair + LANES);
        vf first = vf_load(pair);
        HOLD_IN_REGISTER(first);
        HOLD_IN_REGISTER(second);
        vm in_pair = vm_either_nan(first, second);
        has_nan = i == 0 ? in_pair : vm_or(has_nan, in_pair);
        vf larger = vf_max(first, second);
        best[i % 2] = i < 2 ? larger : vf_max(best[i % 2], larger);
    }
    *any_nan = vm_or(*any_nan, has_nan);
    return vf_max(best[0], best[1]);
}

/*
 * It reads from the end. That is the part that the engine wrote last, and so the nearest caches
 * still hold. It also leaves the start in them, where later passes begin.
 */
static TARGET bool kernel_scan(const float *logits, size_t blocks, float *block_max)
{
    vm any_nan = vm_from_bits(0, 0);
    size_t b = blocks;
    while (b % SCAN_GROUP > 0) {
        b--;
        block_max[b] = vf_max_lanes(scan_block(logits + b * SPL_BLOCK, &any_nan));
    }
    for (; b > 0; b -= SCAN_GROUP) {
        vf best[SCAN_GROUP];
        UNROLLED (i, SCAN_GROUP)
            best[SCAN_GROUP - 1 - i] = scan_block(logits + (b - 1 - i) * SPL_BLOCK, &any_nan);
        vf_store_maxima(block_max + b - SCAN_GROUP, best);
    }
    return vm_bits(any_nan) != 0;
}

static TARGET void kernel_row_scan_owned(spl_row *row)
{
    for (size_t first = 0; first < row->blocks; first += 64) {
        for (uint64_t left = row->owned_bits[first / 64]; left; left &= left - 1) {
            size_t b = first + spl_lowest_bit(left);
            row->block_max[b] = vf_max_lanes(max_vector(row->owned + b * SPL_BLOCK));
        }
    }
}

/* ---- 16-bit logits -------------------------------------------------------------------------- */

/*
 * Both types are compared as integers, so only the maxima are ever converted. Read as signed, the
 * bits rise with the value if that is positive, and fall with it if it is negative. So a lane's
 * largest logit has its highest bits, unless those are negative, and then its lowest. Inverting
 * all but the sign of a negative one gives a *key*, which rises with the value throughout.
 *
 * A NaN lies beyond the infinity of its sign: it shows in the largest key, or in the highest bits
 * when they are read as unsigned.
 */
VECTOR_OP vh scan_half_block(const int16_t *block, vh *highest_unsigned)
{
    vh highest = vh_set(0);
    vh lowest = highest;
    vh as_unsigned = highest;
    UNROLLED (v, SPL_BLOCK / HALF_LANES) {
        vh bits = vh_load(block + v * HALF_LANES);
        HOLD_IN_REGISTER(bits);
        highest = v == 0 ? bits : vh_max(highest, bits);
        lowest = v == 0 ? bits : vh_min(lowest, bits);
        as_unsigned = v == 0 ? bits : vh_max_unsigned(as_unsigned, bits);
    }
    *highest_unsigned = vh_max_unsigned(*highest_unsigned, as_unsigned);
    return vh_flip_if_negative(highest, lowest);
}

VECTOR_OP void store_largest_keys(const int16_t *halves, size_t blocks, int16_t *keys,
                                  vh *highest_unsigned)
{
    size_t b = 0;
    for (; b + HALF_SCAN_GROUP <= blocks; b += HALF_SCAN_GROUP) {
        vh best[HALF_SCAN_GROUP];
        UNROLLED (i, HALF_SCAN_GROUP)
            best[i] = scan_half_block(halves + (b + i) * SPL_BLOCK, highest_unsigned);
        vh_store_maxima(keys + b, best);
    }
    for (; b < blocks; b++)
        keys[b] = vh_max_lanes(scan_half_block(halves + b * SPL_BLOCK, highest_unsigned));
}

static TARGET bool kernel_scan_halves(const void *logits, sampler_type type, size_t blocks,
                                      float *block_max)
{
    enum { AT_ONCE = 4 * SPL_BLOCK };
    const int16_t *halves = logits;
    vh highest_key = vh_set(0);
    vh highest_unsigned = vh_set(0);
    for (size_t first = 0; first < blocks; first += AT_ONCE) {
        int16_t maxima[AT_ONCE + HALF_LANES];
        size_t count = spl_min(blocks - first, AT_ONCE);
        store_largest_keys(halves + first * SPL_BLOCK, count, maxima, &highest_unsigned);
        vh_store(maxima + count, vh_set(0));
        for (size_t b = 0; b < count; b += HALF_LANES) {
            vh keys = vh_load(maxima + b);
            highest_key = vh_max(highest_key, keys);
            vh_store(maxima + b, vh_flip_if_negative(keys, keys));
        }
        kernel_widen(maxima, type, count, block_max + first);
    }

    int16_t infinity = type == SAMPLER_F16 ? 0x7C00 : 0x7F80;
    int16_t minus_infinity = (int16_t)(INT16_MIN + infinity);
    vh beyond = vh_max_unsigned(highest_unsigned, vh_set(minus_infinity));
    return vh_max_lanes(highest_key) > infinity || vh_max_lanes(beyond) != minus_infinity;
}

/* ---- Under a mask --------------------------------------------------------------------------- */

/*
 * To notice NaN and +infinity at one addition a vector, it sums all logits: either would leave the
 * sum NaN or +infinity. So may an overflow, but that false alarm costs only a closer look.
 */
#ifdef HAS_MAX_ALLOWED
VECTOR_OP vf scan_masked_block(open_block block, const uint32_t *bits, vf sums[4])
{
    vf best = vf_set(-INFINITY);
    UNROLLED (v, VECTORS) {
        vf logits = load_typed(block.values, block.type, v);
        sums[v % 4] = vf_add(sums[v % 4], logits);
        best = vf_max_allowed(best, logits, bits, v);
    }
    return vf_mul(best, vf_set(block.scale));
}

/* Only here is a block's code short enough to repeat for each of a group. */
#define EACH_OF_GROUP(i) UNROLLED (i, SCAN_GROUP)
#else
VECTOR_OP vf scan_masked_block(open_block block, const uint32_t *bits, vf sums[4])
{
    vf best[2] = {vf_set(-INFINITY), vf_set(-INFINITY)};
    UNROLLED_UNLESS_COMPACT (four, VECTORS / 4) {
        size_t first = 4 * four * LANES;
        UNROLLED (v, 4) {
            vf logits = load_typed(block.values, block.type, 4 * four + v);
            HOLD_IN_REGISTER(logits);
            uint32_t word = bits[first / 32 + v * LANES / 32] >> first % 32;
            vf allowed = vf_select(vm_from_bits(word, v * LANES % 32), logits, vf_set(-INFINITY));
            sums[v] = vf_add(sums[v], logits);
            bool is_first = !IS_COMPACT && four == 0 && v < 2;
            best[v % 2] = is_first ? allowed : vf_max(allowed, best[v % 2]);
        }
    }
    return vf_mul(vf_max(best[0], best[1]), vf_set(block.scale));
}

#define EACH_OF_GROUP(i) for (size_t i = 0; (i) < SCAN_GROUP; (i)++)
#endif

/* It reads whole groups, from the end as kernel_scan does. */
VECTOR_OP void scan_masked_groups(spl_row row, size_t blocks, sampler_type type, vf sums[4])
{
    for (size_t end = blocks; end > 0; end -= SCAN_GROUP) {
        vf best[SCAN_GROUP];
        EACH_OF_GROUP (i) {
            size_t b = end - 1 - i;
            best[SCAN_GROUP - 1 - i] =
                scan_masked_block(view_at(&row, b, type), row.allowed + 2 * b, sums);
        }
        vf_store_maxima(row.block_max + end - SCAN_GROUP, best);
    }
}

static TARGET bool kernel_row_scan_masked(spl_row *row, size_t blocks)
{
    vf sums[4] = {vf_set(0), vf_set(0), vf_set(0), vf_set(0)};
    while (blocks % SCAN_GROUP > 0) {
        float floats[SPL_BLOCK];
        size_t b = --blocks;
        kernel_widen(view_at(row, b, row->type).values, row->type, SPL_BLOCK, floats);
        open_block block = {floats, SAMPLER_F32, row->scale};
        row->block_max[b] = vf_max_lanes(scan_masked_block(block, row->allowed + 2 * b, sums));
    }
    if (row->type == SAMPLER_F16)
        scan_masked_groups(*row, blocks, SAMPLER_F16, sums);
    else if (row->type == SAMPLER_BF16)
        scan_masked_groups(*row, blocks, SAMPLER_BF16, sums);
    else
        scan_masked_groups(*row, blocks, SAMPLER_F32, sums);
    vf sum = vf_add(vf_add(sums[0], sums[1]), vf_add(sums[2], sums[3]));
    return vm_bits(vm_at_least(vf_set(FLT_MAX), sum)) != lanes_within(LANES);
}
