#include "base/random.h"

void spl_philox(uint32_t counter[4], uint64_t key)
{
    uint32_t key_low = (uint32_t)key;
    uint32_t key_high = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++) {
        uint64_t first = counter[0] * UINT64_C(0xD2511F53);
        uint64_t second = counter[2] * UINT64_C(0xCD9E8D57);
        counter[0] = (uint32_t)(second >> 32) ^ counter[1] ^ key_low;
        counter[1] = (uint32_t)second;
        counter[2] = (uint32_t)(first >> 32) ^ counter[3] ^ key_high;
        counter[3] = (uint32_t)first;
        key_low += 0x9E3779B9U;
        key_high += 0xBB67AE85U;
    }
}

uint32_t spl_stream_kind(const char *name)
{
    uint32_t hash = 2166136261U;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    return hash;
}

double spl_random(uint64_t seed, uint32_t kind, uint32_t ordinal, uint64_t position,
                  uint64_t attempt)
{
    uint32_t counter[4] = {(uint32_t)position, (uint32_t)attempt, kind, ordinal};
    spl_philox(counter, seed);
    uint64_t bits = (uint64_t)counter[1] << 32 | counter[0];
    return (double)(bits >> 11) * 0x1p-53;
}
