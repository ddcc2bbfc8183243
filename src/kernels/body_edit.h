/* Part of body.h. Copying and masking. */

VECTOR_OP vf without_nan(vf logits)
{
    return vf_select(vm_either_nan(logits, logits), vf_set(-INFINITY), logits);
}

static TARGET void kernel_clean(const float *logits, size_t count, float *out)
{
    for (size_t i = 0; i < count; i += LANES)
        vf_store(out + i, without_nan(vf_load(logits + i)));
}

static TARGET void kernel_row_own(spl_row *row, size_t index)
{
    float buffer[SPL_BLOCK];
    open_block block = open_at(row, index, buffer);
    float *owned = row->owned + index * SPL_BLOCK;
    UNROLLED (v, VECTORS)
        vf_store(owned + v * LANES, without_nan(vector_at(block, v)));
    row->state[index] = SPL_BLOCK_OWNED;
}

static TARGET size_t kernel_count_bits(const uint32_t *bits, size_t words, size_t enough)
{
    size_t count = 0;
    for (size_t i = 0; i < words && count <= enough; i++)
        count += spl_popcount(bits[i]);
    return count;
}

VECTOR_OP void mask_block(spl_row *row, size_t index, uint64_t allowed)
{
    if (row->state[index] == SPL_BLOCK_OWNED) {
        float *owned = row->owned + index * SPL_BLOCK;
        store_allowed(owned, allowed, owned);
    } else {
        if (row->state[index] == SPL_BLOCK_MASKED)
            allowed &= row->allowed[index];
        row->allowed[index] = allowed;
        row->state[index] = SPL_BLOCK_MASKED;
    }
    if (allowed == 0) {
        row->block_max[index] = -INFINITY;
        return;
    }
    float buffer[SPL_BLOCK];
    open_block block = open_at(row, index, buffer);
    row->block_max[index] = vf_max_lanes(max_vector(block.values)) * block.scale;
}

static TARGET void kernel_row_mask(spl_row *row, const uint32_t *bits, size_t words)
{
    for (size_t b = 0; b < row->blocks; b++) {
        uint64_t low = 2 * b < words ? bits[2 * b] : 0;
        uint64_t high = 2 * b + 1 < words ? bits[2 * b + 1] : 0;
        uint64_t allowed = high << 32 | low;
        if (allowed != UINT64_MAX)
            mask_block(row, b, allowed);
    }
}
