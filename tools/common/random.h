/* The benchmark's own seeded generator (SplitMix64), so that every run sees the same rows. */
#ifndef RANDOM_H
#define RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* In [0, 1). */
static inline double random_unit(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    uint64_t bits = *state;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

static inline size_t random_below(uint64_t *state, size_t bound)
{
    return (size_t)(random_unit(state) * (double)bound);
}

/* Moves a random choice of `chosen` of the `count` items, in random order, to the front. */
static inline void random_choose(uint64_t *state, size_t *items, size_t count, size_t chosen)
{
    for (size_t i = 0; i < chosen; i++) {
        size_t other = i + random_below(state, count - i);
        size_t item = items[other];
        items[other] = items[i];
        items[i] = item;
    }
}

#endif
