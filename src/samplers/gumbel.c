/*
 * The Gumbel watermark (Aaronson and Kirchner, 2022). The key, the context and a token hash to a
 * number u, and the token with the largest ln(u) / p is chosen. Think of a race in which each token
 * takes the *time* -ln(u) / p. Over keys the times are exponential with the rates p, so a token
 * wins with its probability. But winners tend to have a large u, which the detector looks for.
 */
#include "base/compiler.h"
#include "base/numeric.h"
#include "base/random.h"
#include "samplers/watermark.h"

/* ---- vLLM's hash: Philox -------------------------------------------------------------------- */

/* "WMCX" and "WMTK", which keep the two uses of the key apart. */
#define VLLM_CONTEXT_DOMAIN UINT32_C(0x574D4358)
#define VLLM_TOKEN_DOMAIN UINT64_C(0x574D544B)

static void start_vllm_hash(spl_gumbel_hash *hash, const sampler_token *context, size_t count)
{
    hash->state[0] = VLLM_CONTEXT_DOMAIN;
    hash->state[1] = (uint32_t)count;
    for (size_t first = 0; first < count; first += 4) {
        for (uint32_t i = 0; i < 4; i++)
            hash->state[i] ^= first + i < count ? (uint32_t)context[first + i] : ~i;
        spl_philox(hash->state, hash->key ^ first);
    }
    hash->key ^= VLLM_TOKEN_DOMAIN << 32 | hash->state[3];
}

static uint32_t vllm_word(spl_gumbel_hash *hash, uint32_t token)
{
    if (token / 4 != hash->quartet) {
        hash->quartet = hash->words[0] = token / 4;
        memcpy(hash->words + 1, hash->state, 3 * sizeof *hash->words);
        spl_philox(hash->words, hash->key);
    }
    return hash->words[token % 4];
}

/* ---- SGLang's hash: MurmurHash3, of 32-bit words and with the seed 0 ------------------------ */

static uint32_t murmur_absorb(uint32_t state, uint32_t word)
{
    word *= 0xCC9E2D51U;
    state ^= (word << 15 | word >> 17) * 0x1B873593U;
    return (state << 13 | state >> 19) * 5 + 0xE6546B64U;
}

static uint32_t murmur_finish(uint32_t state, size_t words)
{
    state ^= (uint32_t)(4 * words);
    state = (state ^ state >> 16) * 0x85EBCA6BU;
    state = (state ^ state >> 13) * 0xC2B2AE35U;
    return state ^ state >> 16;
}

static void start_sglang_hash(spl_gumbel_hash *hash, const sampler_token *context, size_t count)
{
    uint32_t of_context = 0;
    for (size_t i = 0; i < count; i++)
        of_context = murmur_absorb(of_context, (uint32_t)context[i]);
    uint32_t of_key =
        murmur_absorb(murmur_absorb(0, (uint32_t)hash->key), (uint32_t)(hash->key >> 32));
    hash->state[0] = murmur_absorb(of_key, murmur_finish(of_context, count));
}

static uint32_t sglang_word(const spl_gumbel_hash *hash, uint32_t token)
{
    return murmur_finish(murmur_absorb(hash->state[0], token), 4);
}

/* ---- The numbers ---------------------------------------------------------------------------- */

spl_gumbel_hash spl_gumbel_hash_of(const spl_watermark *mark, const sampler_token *context,
                                   size_t count)
{
    spl_gumbel_hash hash = {.scheme = mark->scheme, .key = mark->keys[0], .quartet = UINT32_MAX};
    if (mark->scheme == SAMPLER_WATERMARK_VLLM)
        start_vllm_hash(&hash, context, count);
    else
        start_sglang_hash(&hash, context, count);
    return hash;
}

static double u_of_word(const spl_gumbel_hash *hash, uint32_t word)
{
    if (hash->scheme == SAMPLER_WATERMARK_VLLM)
        return ((word >> 8) + 1) / (0x1p24 + 1);
    return (word + 0.5) * 0x1p-32;
}

double spl_gumbel_u(spl_gumbel_hash *hash, sampler_token token)
{
    return u_of_word(hash, hash->scheme == SAMPLER_WATERMARK_VLLM
                               ? vllm_word(hash, (uint32_t)token)
                               : sglang_word(hash, (uint32_t)token));
}

/* ---- The race ------------------------------------------------------------------------------- */

/* Far more than rounding can move a time, so that no shortcut changes the winner. */
#define RACE_MARGIN 1.000001

/* At most -ln(u) * exp(depth), and far cheaper. */
static double least_time(double u, double depth)
{
    return (1 - u) * (1 + depth * (1 + depth * (1.0 / 2 + depth * (1.0 / 6))));
}

/* Times are in units of the best token's 1 / p. A tie goes to the smaller id. */
static sampler_token run_race(sampler_set *set, spl_gumbel_hash *hash)
{
    float max = sampler_set_max(set);
    sampler_token winner = sampler_set_best(set);
    double record = -spl_log(spl_gumbel_u(hash, winner));

    /* Deeper tokens lose with any u. So they need no hash, and a list need not have them. */
    double largest_u = u_of_word(hash, UINT32_MAX);
    double deepest = spl_log(record * RACE_MARGIN / (1 - largest_u));
    sampler_set_keep_above(set, (double)max - deepest, 1);

    sampler_view runners = sampler_set_read(set);
    for (size_t i = 0; i < runners.count; i++) {
        sampler_token token = runners.tokens[i];
        double u = spl_gumbel_u(hash, token);
        double depth = spl_logit_gap(max, runners.logits[i]);
        if (token == winner || least_time(u, depth) > record * RACE_MARGIN)
            continue;
        double time = -spl_log(u) * spl_exp(depth);
        if (time < record || (time == record && token < winner)) {
            record = time;
            winner = token;
        }
    }
    return winner;
}

sampler_status spl_gumbel_sample(void *state, sampler_set *set)
{
    spl_mark_context context;
    if (!spl_watermark_context(state, set, &context))
        return sampler_set_draw(set, NULL);
    spl_gumbel_hash hash = spl_gumbel_hash_of(state, context.tokens, context.count);
    return sampler_set_select(set, run_race(set, &hash));
}
