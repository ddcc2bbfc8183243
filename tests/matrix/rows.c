#include "rows.h"

#include <math.h>
#include <string.h>

enum { FAVOURITES = 24 };

static uint32_t noise(uint32_t step, uint32_t token)
{
    uint64_t state = (uint64_t)step << 32 | token;
    for (int round = 0; round < 3; round++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        state ^= state >> 31;
    }
    return (uint32_t)(state >> 32);
}

/* From 0 up to `limit`, a power of two. Nothing here rounds. */
static float uniform(uint32_t bits, float limit)
{
    return (float)(bits >> 12) * 0x1p-20F * limit;
}

static float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float peaked(uint32_t token, uint32_t bits)
{
    return token < FAVOURITES ? 7 + uniform(bits, 4) : uniform(bits, 16) - 12;
}

static float logit_of(shape kind, uint32_t token, uint32_t bits)
{
    switch (kind) {
    case PEAKED:
        break;
    case TIED:
        return (float)(bits % 7) - 100;
    case SPOILED:
        if (bits % 3 == 0)
            return bits % 2 ? NAN : -INFINITY;
        break;
    case INFINITE:
        if (bits % 500 == 0)
            return INFINITY;
        break;
    case SUBNORMAL:
        return from_bits(bits & 0x8000000F);
    case DEEP:
        return -uniform(bits, 128);
    }
    return peaked(token, bits);
}

void fill_row(shape kind, uint32_t step, float logits[VOCAB_SIZE])
{
    for (uint32_t token = 0; token < VOCAB_SIZE; token++)
        logits[token] = logit_of(kind, token, noise(step, token));
}

void fill_halves(uint32_t step, uint16_t halves[VOCAB_SIZE])
{
    for (uint32_t token = 0; token < VOCAB_SIZE; token++) {
        uint32_t bits = noise(step, token);
        halves[token] = (uint16_t)((bits & 0x8000) | (bits >> 16) % 0x4200);
    }
}
