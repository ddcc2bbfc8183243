/*
 * Each candidate gets a 32-bit key that rises along the order: its id, or the bits of its logit
 * rearranged. Input that is in order costs one look. The rest takes a stable pass for each 8 bits
 * in which the keys differ, lowest first, to the scratch arrays and back.
 *
 * A pass has a fixed cost, so short input goes by insertion if by id, and if by rank by counting
 * the logits above each.
 */
#include "set/sort.h"

#include "base/numeric.h"

enum { MAX_INSERTION_SORT = 64, MAX_COUNTING_SORT = 3 * SPL_BLOCK };
enum { DIGIT_BITS = 8, PASSES = 32 / DIGIT_BITS, DIGITS = 1 << DIGIT_BITS };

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

SPL_INLINE bool is_in_order(sort_order order, spl_pairs pairs, size_t count)
{
    size_t in_order = 1;
    while (in_order < count && key_at(order, pairs, in_order - 1) <= key_at(order, pairs, in_order))
        in_order++;
    return in_order >= count;
}

static void copy_pairs(spl_pairs to, spl_pairs from, size_t count)
{
    memcpy(to.tokens, from.tokens, count * sizeof *to.tokens);
    memcpy(to.logits, from.logits, count * sizeof *to.logits);
}

static void insertion_sort_by_id(spl_pairs pairs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        sampler_token token = pairs.tokens[i];
        float logit = pairs.logits[i];
        size_t place = i;
        for (; place > 0 && pairs.tokens[place - 1] > token; place--) {
            pairs.tokens[place] = pairs.tokens[place - 1];
            pairs.logits[place] = pairs.logits[place - 1];
        }
        pairs.tokens[place] = token;
        pairs.logits[place] = logit;
    }
}

/* Ties share a rank, so each takes the next place after it. */
static void counting_sort_by_rank(const spl_kernels *kernels, spl_pairs pairs, size_t count,
                                  spl_pairs scratch)
{
    uint32_t above[MAX_COUNTING_SORT];
    uint8_t ties_at[MAX_COUNTING_SORT] = {0};
    kernels->count_above(pairs.logits, count, above);
    for (size_t i = 0; i < count; i++) {
        size_t place = above[i] + ties_at[above[i]]++;
        scratch.tokens[place] = pairs.tokens[i];
        scratch.logits[place] = pairs.logits[i];
    }
    copy_pairs(pairs, scratch, count);
}

/* Turns the number of keys with each digit into the place of the first. */
static void sizes_to_places(uint32_t sizes[DIGITS])
{
    uint32_t start = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        uint32_t size = sizes[digit];
        sizes[digit] = start;
        start += size;
    }
}

/* Keys are counted from the least, so that the top digit of a narrow range is 0 for all. */
SPL_INLINE void radix_sort(sort_order order, spl_pairs pairs, size_t count, spl_pairs scratch)
{
    uint32_t least = UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        least = key_at(order, pairs, i) < least ? key_at(order, pairs, i) : least;

    uint32_t next[PASSES][DIGITS] = {{0}};
    for (size_t i = 0; i < count; i++) {
        uint32_t key = key_at(order, pairs, i) - least;
        next[0][key % DIGITS]++;
        next[1][(key >> DIGIT_BITS) % DIGITS]++;
        next[2][(key >> 2 * DIGIT_BITS) % DIGITS]++;
        next[3][key >> 3 * DIGIT_BITS]++;
    }

    spl_pairs from = pairs;
    spl_pairs to = scratch;
    for (unsigned pass = 0; pass < PASSES; pass++) {
        if (next[pass][0] == count)
            continue;
        sizes_to_places(next[pass]);
        for (size_t i = 0; i < count; i++) {
            uint32_t digit = ((key_at(order, from, i) - least) >> pass * DIGIT_BITS) % DIGITS;
            uint32_t place = next[pass][digit]++;
            to.tokens[place] = from.tokens[i];
            to.logits[place] = from.logits[i];
        }
        spl_pairs sorted = to;
        to = from;
        from = sorted;
    }
    if (from.tokens != pairs.tokens)
        copy_pairs(pairs, from, count);
}

void spl_sort_by_id(spl_pairs pairs, size_t count, spl_pairs scratch)
{
    if (count <= MAX_INSERTION_SORT)
        insertion_sort_by_id(pairs, count);
    else if (!is_in_order(BY_ID, pairs, count))
        radix_sort(BY_ID, pairs, count, scratch);
}

void spl_sort_by_rank(const spl_kernels *kernels, spl_pairs pairs, size_t count, spl_pairs scratch)
{
    if (is_in_order(BY_RANK, pairs, count))
        return;
    if (count <= MAX_COUNTING_SORT)
        counting_sort_by_rank(kernels, pairs, count, scratch);
    else
        radix_sort(BY_RANK, pairs, count, scratch);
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
