/* Part of body.h. Reading the blocks of a row. */

VECTOR_OP vf keep_lanes(uint64_t bits, vf values)
{
    return vf_select(vm_from_bits((uint32_t)bits), values, vf_set(-INFINITY));
}

/* A bit for each lane that lies within the `remaining` values of an array. */
VECTOR_OP uint32_t lanes_within(size_t remaining) { return (1U << spl_min(remaining, LANES)) - 1; }

/* A block whose logits are `values` times `scale`. */
typedef struct open_block {
    const float *values;
    float scale;
} open_block;

VECTOR_OP open_block plain(const float *values) { return (open_block){values, 1}; }

VECTOR_OP vf vector_at(open_block block, size_t v)
{
    return vf_mul(vf_load(block.values + v * LANES), vf_set(block.scale));
}

VECTOR_OP void store_allowed(const float *values, uint64_t allowed, float *out)
{
    UNROLLED (v, VECTORS)
        vf_store(out + v * LANES, keep_lanes(allowed >> (v * LANES), vf_load(values + v * LANES)));
}

VECTOR_OP void widen_block(const void *halves, sampler_type type, float *out)
{
    const char *bytes = halves;
    if (type == SAMPLER_F16) {
        UNROLLED (v, VECTORS)
            vf_store(out + v * LANES, vf_load_f16(bytes + v * LANES * sizeof(uint16_t)));
    } else {
        UNROLLED (v, VECTORS)
            vf_store(out + v * LANES, vf_load_bf16(bytes + v * LANES * sizeof(uint16_t)));
    }
}

VECTOR_OP open_block open_at(const spl_row *row, size_t index, float buffer[SPL_BLOCK])
{
    size_t first = index * SPL_BLOCK;
    uint8_t state = row->state[index];
    if (state == SPL_BLOCK_OWNED)
        return plain(row->owned + first);

    const float *values = buffer;
    if (row->type == SAMPLER_F32)
        values = spl_logits_from(row->source, SAMPLER_F32, first);
    else
        widen_block(spl_logits_from(row->source, row->type, first), row->type, buffer);
    if (state == SPL_BLOCK_VIEWED)
        return (open_block){values, row->scale};
    store_allowed(values, row->allowed[index], buffer);
    return (open_block){buffer, row->scale};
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

VECTOR_OP uint32_t lanes_in_band(vf values, spl_band band)
{
    vm above = vm_at_least(values, vf_set(band.low));
    vm below = vm_at_least(vf_set(band.high), values);
    return vm_bits(vm_and(above, below));
}
