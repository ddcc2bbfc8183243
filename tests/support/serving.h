/* The structs of the serving calls in brief, and 16-bit floats by their definition. */
#ifndef TESTS_SUPPORT_SERVING_H
#define TESTS_SUPPORT_SERVING_H

#include "support/test.h"

/* From designated initialisers: ROW(.logits = logits, .count = 3). */
#define SIZED(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#define ROW(...) SIZED(sampler_row, __VA_ARGS__)
#define ASKING(...) SIZED(sampler_sample_options, __VA_ARGS__)
#define DRAFT(...) SIZED(sampler_draft, __VA_ARGS__)

static inline sampler_result sample_row(sampler_chain *chain, const sampler_row *row,
                                        const sampler_sample_options *options)
{
    sampler_result result = {.size = sizeof result};
    assert_ok(sampler_chain_sample_row(chain, row, options, &result));
    return result;
}

static inline float half_value(sampler_type type, uint16_t half)
{
    int fraction_bits = type == SAMPLER_F16 ? 10 : 7;
    int top_exponent = (1 << (15 - fraction_bits)) - 1;
    int exponent = half >> fraction_bits & top_exponent;
    int fraction = half & ((1 << fraction_bits) - 1);
    int shift = top_exponent / 2 + fraction_bits;

    double magnitude = ldexp((1 << fraction_bits) + fraction, exponent - shift);
    if (exponent == 0)
        magnitude = ldexp(fraction, 1 - shift);
    if (exponent == top_exponent)
        magnitude = fraction ? NAN : INFINITY;
    return (float)(half >> 15 ? -magnitude : magnitude);
}

/* Rounds towards 0, to the bits that the type has. */
static inline uint16_t to_half(sampler_type type, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (type == SAMPLER_BF16)
        return (uint16_t)(bits >> 16 | (isnan(value) ? 1 : 0));

    float size = fabsf(value);
    uint32_t magnitude = isnan(value) ? 0x7C01 : 0x7C00;
    if (size < 0x1p-14F)
        magnitude = (uint32_t)(size * 0x1p24F);
    else if (size < 0x1p16F)
        magnitude = ((bits & INT32_MAX) >> 13) - ((127 - 15) << 10);
    else if (size < INFINITY)
        magnitude = 0x7BFF;
    return (uint16_t)((bits >> 16 & 0x8000) | magnitude);
}

#endif
