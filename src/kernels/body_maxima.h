/*
 * Part of body.h. Finding maxima. The scan of a dense row is the one pass over all of it that
 * every step makes, so the same pass also looks out for NaN. There is a scan for floats, one for
 * 16-bit logits, and one that applies a mask as it reads.
 */

/* The element-wise maximum of a block's vectors, in four chains so that none waits for another. */
VECTOR_OP vf max_vector(const float *block)
{
    vf best[4];
    UNROLLED (v, VECTORS) {
        vf next = vf_load(block + v * LANES);
        best[v % 4] = v < 4 ? next : vf_max(best[v % 4], next);
    }
    return vf_max(vf_max(best[0], best[1]), vf_max(best[2], best[3]));
}

VECTOR_OP vf scan_block(const float *block, vm *any_nan)
{
    UNROLLED (v, VECTORS / 2) {
        const float *pair = block + 2 * v * LANES;
        *any_nan = vm_or(*any_nan, vm_either_nan(vf_load(pair), vf_load(pair + LANES)));
    }
    return max_vector(block);
}

static TARGET bool kernel_scan(const float *logits, size_t blocks, float *block_max)
{
    vm any_nan = vm_from_bits(0, 0);
    size_t b = 0;
#ifdef HAS_STORE_MAXIMA
    for (; b + 4 <= blocks; b += 4) {
        vf best[4];
        UNROLLED (i, 4)
            best[i] = scan_block(logits + (b + i) * SPL_BLOCK, &any_nan);
        vf_store_maxima(block_max + b, best);
    }
#endif
    for (; b < blocks; b++)
        block_max[b] = vf_max_lanes(scan_block(logits + b * SPL_BLOCK, &any_nan));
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

/* Both 16-bit types compare as integers, so only the maxima are ever converted. */
static TARGET bool kernel_scan_halves(const void *logits, sampler_type type, size_t blocks,
                                      float *block_max)
{
    const char *next = logits;
    vk lowest = vk_set(0);
    int16_t highest = 0;
    for (size_t first = 0; first < blocks; first += SPL_BLOCK) {
        int16_t maxima[SPL_BLOCK];
        size_t count = spl_min(blocks - first, SPL_BLOCK);
        for (size_t b = 0; b < count; b++) {
            vk best = vk_set(INT16_MIN);
            UNROLLED (v, SPL_BLOCK / KEY_LANES) {
                vk keys = vk_load(next);
                next += sizeof keys;
                best = vk_max(best, keys);
                lowest = vk_min(lowest, keys);
            }
            maxima[b] = vk_max_lanes(best);
        }
        for (size_t b = 0; b < count; b++) {
            highest = (int16_t)(maxima[b] > highest ? maxima[b] : highest);
            maxima[b] = spl_half_key(maxima[b]);
        }
        kernel_widen(maxima, type, count, block_max + first);
    }
    int16_t infinity = type == SAMPLER_F16 ? 0x7C00 : 0x7F80;
    return highest > infinity || vk_min_lanes(lowest) < ~infinity;
}

/*
 * To notice NaN and +infinity at one addition a vector, it sums all logits: either would leave the
 * sum NaN or +infinity. So may an overflow, but that false alarm costs only a closer look.
 */
VECTOR_OP bool scan_masked(spl_row row, size_t blocks, sampler_type type)
{
    vf sums[2] = {vf_set(0), vf_set(0)};
    for (size_t b = 0; b < blocks; b++) {
        const void *block = view_at(&row, b, type).values;
        vf best[2] = {vf_set(-INFINITY), vf_set(-INFINITY)};
        UNROLLED (half, 2) {
            uint32_t allowed = row.allowed[2 * b + half];
            UNROLLED (v, VECTORS / 2) {
                vf logits = load_typed(block, type, half * VECTORS / 2 + v);
                sums[v % 2] = vf_add(sums[v % 2], logits);
                best[v % 2] = vf_max(keep_allowed(allowed, v, logits), best[v % 2]);
            }
        }
        row.block_max[b] = vf_max_lanes(vf_max(best[0], best[1])) * row.scale;
    }
    vm is_ordinary = vm_at_least(vf_set(FLT_MAX), vf_add(sums[0], sums[1]));
    return vm_bits(is_ordinary) != lanes_within(LANES);
}

static TARGET bool kernel_row_scan_masked(spl_row *row, size_t blocks)
{
    if (row->type == SAMPLER_F16)
        return scan_masked(*row, blocks, SAMPLER_F16);
    if (row->type == SAMPLER_BF16)
        return scan_masked(*row, blocks, SAMPLER_BF16);
    return scan_masked(*row, blocks, SAMPLER_F32);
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

static TARGET float kernel_min(const float *values, size_t count)
{
    vf least = vf_set(INFINITY);
    size_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES)
        least = vf_min(least, vf_min(vf_load(values + i), vf_load(values + i + LANES)));

    vf negated = vf_sub(vf_set(0), least);
    for (; i < count; i += LANES) {
        vf next = vf_sub(vf_set(0), vf_load(values + i));
        negated = vf_max(negated, keep_lanes(lanes_within(count - i), next));
    }
    return -vf_max_lanes(negated);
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
