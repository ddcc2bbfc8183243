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

VECTOR_OP open_block open_at(const spl_row *row, size_t index, float buffer[SPL_BLOCK])
{
    size_t first = index * SPL_BLOCK;
    if (row->state[index] == SPL_BLOCK_OWNED)
        return plain(row->owned + first);
    if (row->state[index] == SPL_BLOCK_VIEWED)
        return (open_block){row->source + first, row->scale};
    store_allowed(row->source + first, row->allowed[index], buffer);
    return (open_block){buffer, row->scale};
}

VECTOR_OP uint32_t lanes_in_band(vf values, spl_band band)
{
    vm above = vm_at_least(values, vf_set(band.low));
    vm below = vm_at_least(vf_set(band.high), values);
    return vm_bits(vm_and(above, below));
}
