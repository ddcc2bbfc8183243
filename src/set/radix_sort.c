/*
 * Each candidate gets a 32-bit key that rises along the order: its id, or the bits of its logit
 * rearranged. Input that is in order costs one look, short input is sorted by insertion, and the
 * rest by four stable passes of 8 bits, lowest first, to the scratch arrays and back.
 */
#include "set/radix_sort.h"

#include "base/numeric.h"

enum { MAX_INSERTION_SORT = 64, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef enum sort_order { BY_ID, BY_RANK } sort_order;

/* An integer that rises along the order. */
SPL_INLINE uint32_t key_of(sort_order order, sampler_token token, float logit)
{
    if (order == BY_ID)
        return (uint32_t)token;
    uint32_t bits = spl_float_bits(logit + 0.0F); /* -0 ties with +0 */
    return bits >> 31 ? bits : bits ^ INT32_MAX;
}

SPL_INLINE uint32_t key_at(sort_order order, spl_pairs pairs, size_t i)
{
    return key_of(order, pairs.tokens[i], pairs.logits[i]);
}

SPL_INLINE void insertion_sort(sort_order order, spl_pairs pairs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        sampler_token token = pairs.tokens[i];
        float logit = pairs.logits[i];
        size_t place = i;
        for (; place > 0 && key_at(order, pairs, place - 1) > key_of(order, token, logit);
             place--) {
            pairs.tokens[place] = pairs.tokens[place - 1];
            pairs.logits[place] = pairs.logits[place - 1];
        }
        pairs.tokens[place] = token;
        pairs.logits[place] = logit;
    }
}

SPL_INLINE void radix_pass(sort_order order, unsigned shift, spl_pairs from, size_t count,
                           spl_pairs to)
{
    uint32_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        next[(key_at(order, from, i) >> shift) % DIGITS]++;

    uint32_t start = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        uint32_t size = next[digit];
        next[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t place = next[(key_at(order, from, i) >> shift) % DIGITS]++;
        to.tokens[place] = from.tokens[i];
        to.logits[place] = from.logits[i];
    }
}

SPL_INLINE void sort_pairs(sort_order order, spl_pairs pairs, size_t count, spl_pairs scratch)
{
    size_t in_order = 1;
    while (in_order < count && key_at(order, pairs, in_order - 1) <= key_at(order, pairs, in_order))
        in_order++;
    if (in_order >= count)
        return;

    if (count <= MAX_INSERTION_SORT) {
        insertion_sort(order, pairs, count);
        return;
    }
    for (unsigned shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
        radix_pass(order, shift, pairs, count, scratch);
        radix_pass(order, shift + DIGIT_BITS, scratch, count, pairs);
    }
}

void spl_sort_by_id(spl_pairs pairs, size_t count, spl_pairs scratch)
{
    sort_pairs(BY_ID, pairs, count, scratch);
}

void spl_sort_by_rank(spl_pairs pairs, size_t count, spl_pairs scratch)
{
    sort_pairs(BY_RANK, pairs, count, scratch);
}

bool spl_in_rank_order(spl_pairs pairs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        bool tied = pairs.logits[i - 1] == pairs.logits[i];
        if (tied ? pairs.tokens[i - 1] > pairs.tokens[i] : pairs.logits[i - 1] < pairs.logits[i])
            return false;
    }
    return true;
}
