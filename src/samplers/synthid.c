/*
 * SynthID-Text (Dathathri and others, 2024), with the hash and the table of transformers. Each key
 * is a *layer* of a tournament. It gives every token a bit g, and of two tokens drawn, one with g =
 * 1 beats one without. The winner's distribution is p * (1 + g - sum of g * p), so no tournament
 * has to be played.
 */
#include "base/compiler.h"
#include "base/numeric.h"
#include "samplers/watermark.h"

/* ---- The table: the low bits of MT19937 (Matsumoto and Nishimura, 1998) --------------------- */

enum { TWISTER_WORDS = 624, TWISTER_SHIFT = 397 };

/* Replaces the word at `at`, the oldest, and returns the output for it. */
static uint32_t twist_word(uint32_t words[TWISTER_WORDS], size_t at)
{
    uint32_t joined = (words[at] & 0x80000000U) | (words[(at + 1) % TWISTER_WORDS] & 0x7FFFFFFFU);
    uint32_t word =
        words[(at + TWISTER_SHIFT) % TWISTER_WORDS] ^ joined >> 1 ^ (joined & 1) * 0x9908B0DFU;
    words[at] = word;
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680U;
    word ^= word << 15 & 0xEFC60000U;
    return word ^ word >> 18;
}

void spl_synthid_fill_table(spl_watermark *mark, uint32_t seed)
{
    uint32_t words[TWISTER_WORDS] = {seed};
    for (uint32_t i = 1; i < TWISTER_WORDS; i++)
        words[i] = (words[i - 1] ^ words[i - 1] >> 30) * 1812433253U + i;
    for (size_t i = 0; i < mark->table_size; i++)
        mark->table[i / 8] |= (uint8_t)((twist_word(words, i % TWISTER_WORDS) & 1) << i % 8);
}

/* ---- The hash ------------------------------------------------------------------------------- */

static uint64_t synthid_absorb(uint64_t hash, uint64_t value)
{
    return (hash + value) * UINT64_C(6364136223846793005) + 1;
}

uint64_t spl_synthid_hash_of(const sampler_token *context, size_t count)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < count; i++)
        hash = synthid_absorb(hash, (uint64_t)context[i]);
    return hash;
}

/* The hash counts as signed, and its remainder is the one that is not negative. */
SPL_INLINE size_t table_entry_for(uint64_t hash, size_t size)
{
    if ((size & (size - 1)) == 0)
        return (size_t)hash & (size - 1);
    return (size_t)(hash >> 63 ? size - 1 - ~hash % size : hash % size);
}

SPL_INLINE unsigned g_in_layer(const spl_watermark *mark, uint64_t context_hash,
                               sampler_token token, size_t layer)
{
    uint64_t hash = synthid_absorb(context_hash, (uint64_t)token);
    size_t entry = table_entry_for(synthid_absorb(hash, mark->keys[layer]), mark->table_size);
    return (unsigned)mark->table[entry / 8] >> entry % 8 & 1;
}

unsigned spl_synthid_g(const spl_watermark *mark, uint64_t context_hash, sampler_token token,
                       size_t layer)
{
    return g_in_layer(mark, context_hash, token, layer);
}

/* ---- The tournament ------------------------------------------------------------------------- */

/*
 * While it runs, the array's logits hold probabilities in this unit. Their whole parts are summed
 * as integers, so that the order of the array cannot matter.
 */
#define TOURNAMENT_UNIT 0x1p60

/* Layers at most double a probability, so none this small can come to count. It becomes 0. */
#define HOPELESS_WEIGHT 0x1p-40F

static float unless_hopeless(float weight)
{
    return weight < HOPELESS_WEIGHT ? 0 : weight;
}

/* 1 - sum of g * p is summed from the losers, since the subtraction could cancel. */
static void play_layer(const spl_watermark *mark, uint64_t context_hash, size_t layer,
                       const sampler_array *array)
{
    float *weights = array->logits;
    int64_t total = 0;
    int64_t of_losers = 0;
    for (size_t i = 0; i < array->count; i++) {
        int64_t weight = (int64_t)weights[i];
        total += weight;
        of_losers +=
            weight & ((int64_t)g_in_layer(mark, context_hash, array->tokens[i], layer) - 1);
    }
    float share = (float)of_losers / (float)total;
    const float factors[] = {share, share + 1};
    for (size_t i = 0; i < array->count; i++) {
        unsigned g = g_in_layer(mark, context_hash, array->tokens[i], layer);
        weights[i] = unless_hopeless(weights[i] * factors[g]);
    }
}

sampler_status spl_synthid_sample(void *state, sampler_set *set)
{
    const spl_watermark *mark = state;
    spl_mark_context context;
    if (!spl_watermark_context(mark, set, &context) || sampler_set_count(set) < 2)
        return SAMPLER_OK;
    uint64_t context_hash = spl_synthid_hash_of(context.tokens, context.count);

    float max = sampler_set_max(set);
    double log_total = sampler_set_log_total(set);
    sampler_array *array = sampler_set_edit(set);
    for (size_t i = 0; i < array->count; i++) {
        double prob = spl_exp(spl_logit_gap(array->logits[i], max) - log_total);
        array->logits[i] = unless_hopeless((float)(prob * TOURNAMENT_UNIT));
    }
    for (size_t layer = 0; layer < mark->key_count; layer++)
        play_layer(mark, context_hash, layer, array);
    for (size_t i = 0; i < array->count; i++)
        array->logits[i] = (float)spl_log((double)array->logits[i] / TOURNAMENT_UNIT);
    return SAMPLER_OK;
}
