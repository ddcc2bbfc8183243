/* The types that an engine's logits may have, read one value at a time and at any alignment. */
#ifndef SPL_KERNELS_TYPES_H
#define SPL_KERNELS_TYPES_H

#include "base/compiler.h"
#include "base/numeric.h"
#include "sampler.h"

static inline size_t spl_type_size(sampler_type type)
{
    return type == SAMPLER_F32 ? sizeof(float) : sizeof(uint16_t);
}

static inline const void *spl_logits_from(const void *logits, sampler_type type, size_t index)
{
    return (const char *)logits + index * spl_type_size(type);
}

static inline uint16_t spl_load_half(const void *from)
{
    uint16_t half;
    memcpy(&half, from, sizeof half);
    return half;
}

static inline float spl_bf16_value(uint16_t half) { return spl_bits_float((uint32_t)half << 16); }

/* Exact. It has no branch, so that compilers can vectorise it, and meets no subnormal float. */
static inline float spl_f16_value(uint16_t half)
{
    uint32_t fields = (uint32_t)(half & 0x7FFF) << 13;
    uint32_t if_special = -(uint32_t)(fields >= 31U << 23);
    uint32_t if_subnormal = -(uint32_t)(fields < 1U << 23);

    /* A subnormal is given the leading 1 of the smallest normal number, and then loses it. */
    uint32_t rebiased =
        fields + (112U << 23) + (if_special & 112U << 23) + (if_subnormal & 1U << 23);
    float leading_one = spl_bits_float(if_subnormal & spl_float_bits(0x1p-14F));
    float magnitude = spl_bits_float(rebiased) - leading_one;
    return spl_bits_float(spl_float_bits(magnitude) | (uint32_t)(half & 0x8000) << 16);
}

static inline float spl_logit_in(const void *logits, sampler_type type, size_t index)
{
    const void *at = spl_logits_from(logits, type, index);
    if (type == SAMPLER_F16)
        return spl_f16_value(spl_load_half(at));
    if (type == SAMPLER_BF16)
        return spl_bf16_value(spl_load_half(at));
    float value;
    memcpy(&value, at, sizeof value);
    return value;
}

#endif
