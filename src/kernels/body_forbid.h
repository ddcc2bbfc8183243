/* Part of body.h. Applying a mask to an engine's row, in place and in the row's own type. */

enum { TOKENS_PER_WORD = 32, HALVES_PER_STEP = 16 };

VECTOR_OP void forbid_floats(float *logits, uint32_t allowed)
{
    UNROLLED (v, TOKENS_PER_WORD / LANES)
        vf_store(logits + v * LANES, keep_allowed(allowed, v, vf_load(logits + v * LANES)));
}

/* The vector layer has no selection of 16-bit lanes. Compilers make one of this loop. */
VECTOR_OP void forbid_halves(uint16_t *logits, uint16_t allowed, uint16_t minus_infinity)
{
    static const uint16_t half_bits[HALVES_PER_STEP] = {0x1,    0x2,    0x4,    0x8,   0x10,  0x20,
                                                        0x40,   0x80,   0x100,  0x200, 0x400, 0x800,
                                                        0x1000, 0x2000, 0x4000, 0x8000};
    for (size_t i = 0; i < HALVES_PER_STEP; i++) {
        uint16_t forbidden = (allowed & half_bits[i]) == 0 ? UINT16_MAX : 0;
        logits[i] = (uint16_t)(logits[i] ^ ((logits[i] ^ minus_infinity) & forbidden));
    }
}

static TARGET void kernel_forbid(void *logits, sampler_type type, const uint32_t *bits,
                                 size_t words)
{
    if (type == SAMPLER_F32) {
        for (size_t w = 0; w < words; w++)
            forbid_floats((float *)logits + w * TOKENS_PER_WORD, bits[w]);
        return;
    }
    uint16_t minus_infinity = type == SAMPLER_F16 ? 0xFC00 : 0xFF80;
    for (size_t w = 0; w < words; w++) {
        uint16_t *halves = (uint16_t *)logits + w * TOKENS_PER_WORD;
        uint32_t word = bits[w];
        forbid_halves(halves, (uint16_t)word, minus_infinity);
        forbid_halves(halves + HALVES_PER_STEP, (uint16_t)(word >> HALVES_PER_STEP),
                      minus_infinity);
    }
}
