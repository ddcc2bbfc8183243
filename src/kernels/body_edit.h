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
    EACH_VECTOR (v)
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

/* The largest of a block's allowed values, before its scale. */
VECTOR_OP float max_allowed(open_block block, uint64_t allowed)
{
    vf best[2];
    EACH_VECTOR (v) {
        vf next = keep_allowed(allowed, v, load_typed(block.values, block.type, v));
        best[v % 2] = v < 2 ? next : vf_max(best[v % 2], next);
    }
    return vf_max_lanes(vf_max(best[0], best[1]));
}

VECTOR_OP void mask_block(spl_row *row, size_t index, uint64_t allowed, sampler_type type)
{
    if (row->state[index] == SPL_BLOCK_OWNED) {
        float *owned = row->owned + index * SPL_BLOCK;
        store_allowed(owned, allowed, owned);
        row->block_max[index] = vf_max_lanes(max_vector(owned));
        return;
    }
    if (row->state[index] == SPL_BLOCK_MASKED)
        allowed &= row->allowed[index];
    row->allowed[index] = allowed;
    row->state[index] = SPL_BLOCK_MASKED;
    row->block_max[index] =
        allowed ? max_allowed(view_at(row, index, type), allowed) * row->scale : -INFINITY;
}

/* Which blocks a mask cuts is hard to predict, so they are first listed without a branch. */
VECTOR_OP void mask_blocks(spl_row *row, const uint32_t *bits, size_t words, sampler_type type)
{
    for (size_t first = 0; first < row->blocks; first += SPL_BLOCK) {
        uint64_t allowed[SPL_BLOCK];
        uint64_t remaining = 0;
        for (size_t i = spl_min(row->blocks - first, SPL_BLOCK); i-- > 0;) {
            size_t word = 2 * (first + i);
            uint64_t low = word < words ? bits[word] : 0;
            uint64_t high = word + 1 < words ? bits[word + 1] : 0;
            allowed[i] = high << 32 | low;
            remaining = remaining << 1 | (allowed[i] != UINT64_MAX);
        }
        for (; remaining; remaining &= remaining - 1)
            mask_block(row, first + spl_lowest_bit(remaining), allowed[spl_lowest_bit(remaining)],
                       type);
    }
}

static TARGET void kernel_row_mask(spl_row *row, const uint32_t *bits, size_t words)
{
    if (row->type == SAMPLER_F16)
        mask_blocks(row, bits, words, SAMPLER_F16);
    else if (row->type == SAMPLER_BF16)
        mask_blocks(row, bits, words, SAMPLER_BF16);
    else
        mask_blocks(row, bits, words, SAMPLER_F32);
}
