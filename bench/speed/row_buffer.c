#include "row_buffer.h"

#include "machine.h"
#include "tool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void *row_buffer_new(size_t width)
{
    size_t lines = width * sizeof(float) / CACHE_LINE + 1;
    void *buffer = aligned_alloc(CACHE_LINE, lines * CACHE_LINE);
    if (!buffer)
        die("out of memory");
    return buffer;
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

float exact_in_16_bits(float value)
{
    uint32_t bits = fabsf(value) < 0x1p-14F ? 0 : bits_of(value) & 0xFFFF0000;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A value below the normal range becomes 0. */
static uint16_t to_f16(uint32_t bits)
{
    enum { REBIAS = (127 - 15) << 10, LEAST_NORMAL = 0x0400, F16_INFINITY = 0x7C00 };
    int32_t magnitude = (int32_t)((bits & INT32_MAX) >> 13) - REBIAS;
    magnitude = magnitude < LEAST_NORMAL ? 0 : magnitude;
    magnitude = magnitude < F16_INFINITY ? magnitude : F16_INFINITY;
    return (uint16_t)((bits >> 16 & 0x8000) | (uint32_t)magnitude);
}

void row_buffer_write(void *buffer, sampler_type type, const float *source, size_t width)
{
    float *floats = buffer;
    uint16_t *halves = buffer;
    if (type == SAMPLER_F32) {
        /* Without the zero this would be a memcpy, whose stores may bypass the caches. */
        for (size_t i = 0; i < width; i++)
            floats[i] = source[i] + 0.0F;
    } else if (type == SAMPLER_F16) {
        for (size_t i = 0; i < width; i++)
            halves[i] = to_f16(bits_of(source[i]));
    } else {
        for (size_t i = 0; i < width; i++)
            halves[i] = (uint16_t)(bits_of(source[i]) >> 16);
    }
}
