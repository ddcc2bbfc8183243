/*
 * Part of body.h. Summing the weights of a row, run by run, for the rounds of set/mass.c. In each
 * run the blocks that are *due*, by their peaks, are packed into a buffer and weighed together, the
 * light ones apart from the others. A weighed block's peak is set to 0, so that later rounds pass
 * it by.
 */

/*
 * A whole row may pass through here, so a scale of 1 is left out. For a plain sum, which is what
 * most chains need, 16-bit logits also go straight into registers.
 */
VECTOR_OP void buffer_block_at(const spl_row *row, size_t index, float top, buffered form,
                               uint32_t *out)
{
    float floats[SPL_BLOCK];
    bool is_viewed = !IS_COMPACT && !spl_is_owned(row, index) && !row->is_masked;
    if (is_viewed && row->type == SAMPLER_F32 && row->scale == 1)
        buffer_block(plain(view_at(row, index, SAMPLER_F32).values), top, form, out);
    else if (is_viewed && form == POWERS && row->type == SAMPLER_F16)
        buffer_block(view_at(row, index, SAMPLER_F16), top, form, out);
    else if (is_viewed && form == POWERS && row->type == SAMPLER_BF16)
        buffer_block(view_at(row, index, SAMPLER_BF16), top, form, out);
    else
        buffer_block(open_at(row, index, floats), top, form, out);
}

/* Packs the blocks of the run at `first` that have a bit in `due`. */
SPL_NOINLINE TARGET void pack_blocks(const spl_row *row, size_t first, uint32_t due, float top,
                                     buffered form, packed_blocks *blocks)
{
    const spl_row copy = *row;
    blocks->count = spl_popcount(due);
    for (uint32_t *out = blocks->buffer; due; due &= due - 1, out += SPL_BLOCK) {
        if (form == DEPTHS)
            buffer_block_at(&copy, first + spl_lowest_bit(due), top, DEPTHS, out);
        else
            buffer_block_at(&copy, first + spl_lowest_bit(due), top, POWERS, out);
    }
}

static TARGET void kernel_row_weights(const spl_row *row, size_t first, size_t blocks, float top,
                                      float *out)
{
    packed_blocks packed;
    pack_blocks(row, first, (1U << blocks) - 1, top, POWERS, &packed);
    weigh_blocks(packed.buffer, blocks, out);
}

/* A bit for each block of the run at `first` whose peak is `least` or more. */
VECTOR_OP uint32_t blocks_due(const spl_row *row, const float *peaks, size_t first, float least)
{
    uint32_t due = 0;
    UNROLLED (v, SPL_RUN_BLOCKS / LANES)
        due |= vm_bits(vm_at_least(vf_load(peaks + first + v * LANES), vf_set(least))) << v * LANES;
    return due & ((1U << spl_min(row->blocks - first, SPL_RUN_BLOCKS)) - 1);
}

/* Weighs the `due` blocks of the run at `first`. */
VECTOR_OP void weigh_due(const spl_row *row, size_t first, uint32_t due, packed_blocks *blocks,
                         spl_weighing *weighing)
{
    pack_blocks(row, first, due, weighing->top, weighing->wants_moment ? DEPTHS : POWERS, blocks);
    uint64_t *mass = &weighing->runs[first / SPL_RUN_BLOCKS].weighed;
    if (weighing->weights) {
        float *weights = weighing->weights + first * SPL_BLOCK;
        weigh_blocks(blocks->buffer, blocks->count, weights);
        *mass += kernel_sum(weights, blocks->count);
    } else if (weighing->wants_moment) {
        weight_sums sums = mass_and_moment_of(blocks);
        *mass += sums.mass;
        weighing->moment += sums.moment;
    } else {
        *mass += mass_of(blocks);
    }
}

/* Of the `due` blocks, those that are summed as light. Few are not worth a pass of their own. */
VECTOR_OP uint32_t light_blocks(const spl_row *row, const spl_weighing *weighing, size_t first,
                                uint32_t due)
{
    float least_heavy = weighing->wants_moment ? LIGHT_MOMENT_PEAK : LIGHT_PEAK;
    uint32_t light = due & ~blocks_due(row, weighing->peaks, first, least_heavy);
    bool pays = light == due || spl_popcount(light) >= SPL_RUN_BLOCKS / 4 * 3;
    return pays && !IS_COMPACT && !weighing->weights ? light : 0;
}

static TARGET void kernel_row_weigh(const spl_row *row, float least_peak, spl_weighing *weighing)
{
    packed_blocks blocks;
    for (size_t first = 0; first < row->blocks; first += SPL_RUN_BLOCKS) {
        uint32_t due = blocks_due(row, weighing->peaks, first, least_peak);
        if (!due)
            continue;
        uint32_t light = light_blocks(row, weighing, first, due);
        blocks.are_light = true;
        if (light)
            weigh_due(row, first, light, &blocks, weighing);
        blocks.are_light = false;
        if (due != light)
            weigh_due(row, first, due & ~light, &blocks, weighing);
        UNROLLED (v, SPL_RUN_BLOCKS / LANES) {
            float *peaks = weighing->peaks + first + v * LANES;
            vm is_weighed = vm_from_bits(due, (unsigned)v * LANES);
            vf_store(peaks, vf_select(is_weighed, vf_set(0), vf_load(peaks)));
        }
    }
}
