/* Part of body.h. The steps of selecting and sorting in a plain array. */

static TARGET spl_split_totals kernel_split(float *values, size_t count, spl_band band, float pivot,
                                            float *inside)
{
    spl_split_totals split = {0, 0};
    for (size_t i = 0; i < count; i += LANES) {
        vf vector = vf_load(values + i);
        uint32_t within = lanes_within(count - i);
        uint32_t banded = lanes_in_band(vector, band);
        uint32_t is_pivot = vm_bits(vm_equal(vector, vf_set(pivot)));
        split.inside +=
            vi_compress(inside + split.inside, vf_bits(vector), within & banded & ~is_pivot);
        split.outside += vi_compress(values + split.outside, vf_bits(vector), within & ~banded);
    }
    return split;
}

static TARGET size_t kernel_filter(spl_pairs pairs, size_t count, spl_band band)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i += LANES) {
        vf logits = vf_load(pairs.logits + i);
        uint32_t lanes = lanes_in_band(logits, band) & lanes_within(count - i);
        vi_compress(pairs.tokens + kept, vi_load(pairs.tokens + i), lanes);
        kept += vi_compress(pairs.logits + kept, vf_bits(logits), lanes);
    }
    return kept;
}

/* Two vectors of values meet all the others, one at a time. No branch depends on any of them. */
static TARGET void kernel_count_above(const float *values, size_t count, uint32_t *above)
{
    enum { AT_ONCE = 4 };
    for (size_t i = 0; i < count; i += 2 * LANES) {
        vf own[2] = {vf_load(values + i), vf_load(values + i + LANES)};
        vi counts[2] = {vi_set(0), vi_set(0)};
        size_t j = 0;
        for (; j + AT_ONCE <= count; j += AT_ONCE) {
            UNROLLED (k, 2 * AT_ONCE)
                counts[k % 2] =
                    vi_count_if(counts[k % 2], vm_above(vf_set(values[j + k / 2]), own[k % 2]));
        }
        for (; j < count; j++) {
            UNROLLED (k, 2)
                counts[k] = vi_count_if(counts[k], vm_above(vf_set(values[j]), own[k]));
        }
        vi_store(above + i, counts[0]);
        vi_store(above + i + LANES, counts[1]);
    }
}

VECTOR_OP size_t count_at_least(const float *values, size_t blocks, vf low)
{
    vi counts[2] = {vi_set(0), vi_set(0)};
    for (size_t i = 0; i < blocks * SPL_BLOCK; i += SPL_BLOCK) {
        UNROLLED (v, VECTORS) {
            vm reaches = vm_at_least(vf_load(values + i + v * LANES), low);
            counts[v % 2] = vi_count_if(counts[v % 2], reaches);
        }
    }
    return vi_sum_lanes(vi_add(counts[0], counts[1]));
}

/* Which half is taken cannot be predicted, so the step is masked rather than skipped. */
static TARGET spl_level kernel_bisect(const float *values, size_t blocks, size_t wanted, float top)
{
    vf low = vf_set(top - SPL_BISECTED_RANGE);
    vf step = vf_set(SPL_BISECTED_RANGE);
    size_t reached = 0;
    for (size_t round = 0; round < SPL_BISECTIONS; round++) {
        step = vf_mul(step, vf_set(0.5F));
        size_t count = count_at_least(values, blocks, vf_add(low, step));
        vi if_enough = vi_set(0 - (uint32_t)(count >= wanted));
        low = vf_add(low, vf_from_bits(vi_and(vf_bits(step), if_enough)));
        reached = count >= wanted ? count : reached;
    }
    return (spl_level){vf_max_lanes(low), reached};
}

static TARGET bool kernel_all_within(const float *values, size_t count, spl_band band)
{
    uint32_t inside = lanes_within(LANES);
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        inside &= lanes_in_band(vf_load(values + i), band);
    for (; i < count; i++)
        inside &= lanes_in_band(vf_set(values[i]), band);
    return inside == lanes_within(LANES);
}
