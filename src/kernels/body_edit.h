/* Part of body.h. Copying and masking blocks. */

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
    EACH_VECTOR (v)
        vf_store(owned + v * LANES, without_nan(vector_at(block, v)));
    spl_mark_owned(row, index);
}

static TARGET void kernel_mask_block(float *logits, uint64_t allowed)
{
    store_allowed(logits, allowed, logits);
}
