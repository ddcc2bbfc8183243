/*
 * Part of body.h. Reading the blocks of a row. A block may be owned or lie in the engine's row,
 * where it may have 16-bit logits, a pending scale and a pending mask. open_at hides all that: it
 * widens and masks into a buffer if it must, and vector_at multiplies by the scale as it loads.
 */

VECTOR_OP vf keep_lanes(uint32_t bits, vf values)
{
    return vf_select(vm_from_bits(bits, 0), values, vf_set(-INFINITY));
}

/* For vector `v` of a block. The vectors within one word of the mask share its broadcast. */
VECTOR_OP vf keep_allowed(uint64_t allowed, size_t v, vf values)
{
    unsigned first = (unsigned)v * LANES;
    uint32_t word = (uint32_t)(allowed >> first / 32 * 32);
    return vf_select(vm_from_bits(word, first % 32), values, vf_set(-INFINITY));
}

/* A bit for each lane that lies within the `remaining` values of an array. */
VECTOR_OP uint32_t lanes_within(size_t remaining) { return (1U << spl_min(remaining, LANES)) - 1; }

/* A block whose logits are `values` times `scale`. Once inlined, `type` is mostly a constant. */
typedef struct open_block {
    const void *values;
    sampler_type type;
    float scale;
} open_block;

VECTOR_OP open_block plain(const float *values) { return (open_block){values, SAMPLER_F32, 1}; }

VECTOR_OP vf load_typed(const void *values, sampler_type type, size_t v)
{
    const void *from = spl_logits_from(values, type, v * LANES);
    if (type == SAMPLER_F16)
        return vf_load_f16(from);
    return type == SAMPLER_BF16 ? vf_load_bf16(from) : vf_load(from);
}

VECTOR_OP vf vector_at(open_block block, size_t v)
{
    return vf_mul(load_typed(block.values, block.type, v), vf_set(block.scale));
}

VECTOR_OP void store_allowed(const float *values, uint64_t allowed, float *out)
{
    EACH_VECTOR (v)
        vf_store(out + v * LANES, keep_allowed(allowed, v, vf_load(values + v * LANES)));
}

/* Not inlined: it is long, and most kernels would hold a copy. */
SPL_NOINLINE TARGET void widen_block(const void *halves, sampler_type type, float *out)
{
    if (type == SAMPLER_F16) {
        EACH_VECTOR (v)
            vf_store(out + v * LANES, load_typed(halves, SAMPLER_F16, v));
    } else {
        EACH_VECTOR (v)
            vf_store(out + v * LANES, load_typed(halves, SAMPLER_BF16, v));
    }
}

/* The block as it lies in the source, whose type this must be. */
VECTOR_OP open_block view_at(const spl_row *row, size_t index, sampler_type type)
{
    return (open_block){spl_logits_from(row->source, type, index * SPL_BLOCK), type, row->scale};
}

/*
 * Any block as floats, which may lie in `buffer`. A loop that stores should pass a local copy of
 * the row: a vector store may alias anything, so the compiler would reload the row's members after
 * each.
 */
VECTOR_OP open_block open_at(const spl_row *row, size_t index, float buffer[SPL_BLOCK])
{
    if (spl_is_owned(row, index))
        return plain(row->owned + index * SPL_BLOCK);

    open_block block = {buffer, SAMPLER_F32, row->scale};
    if (row->type == SAMPLER_F32)
        block = view_at(row, index, SAMPLER_F32);
    else
        widen_block(view_at(row, index, row->type).values, row->type, buffer);
    if (row->is_masked) {
        store_allowed(block.values, spl_block_bits(row->allowed, index), buffer);
        block.values = buffer;
    }
    return block;
}

static TARGET void kernel_widen(const void *logits, sampler_type type, size_t count, float *out)
{
    if (type == SAMPLER_F32) {
        memcpy(out, logits, count * sizeof *out);
        return;
    }
    size_t i = 0;
    for (; i + SPL_BLOCK <= count; i += SPL_BLOCK)
        widen_block(spl_logits_from(logits, type, i), type, out + i);
    for (; i < count; i++)
        out[i] = spl_logit_in(logits, type, i);
}

VECTOR_OP vm in_band(vf values, spl_band band)
{
    return vm_and(vm_at_least(values, vf_set(band.low)), vm_at_least(vf_set(band.high), values));
}

VECTOR_OP uint32_t lanes_in_band(vf values, spl_band band)
{
    return vm_bits(in_band(values, band));
}

VECTOR_OP uint64_t bits_at_least(open_block block, float low)
{
    uint64_t bits = 0;
    EACH_VECTOR (v)
        bits |= (uint64_t)vm_bits(vm_at_least(vector_at(block, v), vf_set(low))) << (v * LANES);
    return bits;
}

VECTOR_OP vm is_live(vf logits) { return vm_at_least(logits, vf_set(-FLT_MAX)); }

VECTOR_OP double sum_of_lanes(vf a)
{
    float lanes[LANES];
    vf_store(lanes, a);
    double total = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        total += (double)lanes[lane];
    return total;
}
