/* Part of body.h. The extremes of an array, which mostly holds the maxima of blocks. */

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
    for (size_t slot = 0; slot < width; slot++) {
        vf best[VECTORS];
        EACH_VECTOR (v)
            best[v] = vf_set(-INFINITY);
        for (size_t b = slot; b < blocks; b += width) {
            UNROLLED (v, VECTORS)
                best[v] = vf_max(best[v], vf_load(values + b * SPL_BLOCK + v * LANES));
        }
        EACH_VECTOR (v)
            vf_store(out + slot * SPL_BLOCK + v * LANES, best[v]);
    }
}
