/* One call for each kind of stage, which appends it to a chain. */
#include "base/error.h"
#include "base/subnormals.h"
#include "chain/chain.h"
#include "samplers/budget.h"
#include "samplers/watermark.h"

/* Appends a new stage if `status` says that it was completed, and otherwise frees it. */
static sampler_status append_if_complete(sampler_chain *chain, sampler_stage *stage,
                                         sampler_status status)
{
    if (status == SAMPLER_OK)
        return spl_chain_append(chain, stage);
    sampler_stage_free(stage);
    return status;
}

static sampler_status add_with_lists(sampler_chain *chain, const spl_kind *kind,
                                     const double *values, const spl_items *lists)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_stage *stage =
        spl_builtin_new(kind, values, lists, chain->vocab_size, &chain->allocator, &chain->error);
    return spl_chain_append(chain, stage);
}

static sampler_status add_kind(sampler_chain *chain, const spl_kind *kind, const double *values)
{
    return add_with_lists(chain, kind, values, NULL);
}

/* ---- Adjustments ---------------------------------------------------------------------------- */

sampler_status sampler_chain_add_repetition(sampler_chain *chain, float penalty, int32_t last_n)
{
    return add_kind(chain, &spl_repetition, (double[]){spl_widen(penalty), last_n});
}

sampler_status sampler_chain_add_freq_presence(sampler_chain *chain, float frequency,
                                               float presence, int32_t last_n, bool prompt)
{
    return add_kind(chain, &spl_freq_presence,
                    (double[]){spl_widen(frequency), spl_widen(presence), last_n, prompt});
}

sampler_status sampler_chain_add_bias(sampler_chain *chain, const sampler_token *tokens,
                                      const float *amounts, size_t count)
{
    spl_items biases = {.tokens = tokens, .amounts = amounts, .count = count};
    return add_with_lists(chain, &spl_bias, NULL, &biases);
}

sampler_status sampler_chain_add_allow(sampler_chain *chain, const sampler_token *tokens,
                                       size_t count)
{
    spl_items allowed = {.tokens = tokens, .count = count};
    return add_with_lists(chain, &spl_allow, NULL, &allowed);
}

sampler_status sampler_chain_add_mask(sampler_chain *chain, const uint32_t *bits, size_t words)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    spl_items none = {0};
    sampler_stage *stage = spl_builtin_new(&spl_mask, NULL, &none, chain->vocab_size,
                                           &chain->allocator, &chain->error);
    if (!stage)
        return chain->error.status;
    return append_if_complete(chain, stage,
                              sampler_stage_set_mask(stage, bits, words, &chain->error));
}

sampler_status sampler_chain_add_sequence_bias(sampler_chain *chain,
                                               const sampler_sequence *sequences, size_t count,
                                               bool prompt)
{
    spl_items biases = {.sequences = sequences, .count = count};
    return add_with_lists(chain, &spl_sequence_bias, (double[]){prompt}, &biases);
}

sampler_status sampler_chain_add_no_repeat_ngram(sampler_chain *chain, int32_t n, int32_t last_n)
{
    return add_kind(chain, &spl_no_repeat_ngram, (double[]){n, last_n});
}

sampler_status sampler_chain_add_dry(sampler_chain *chain, float multiplier, float base,
                                     int32_t allowed_length, int32_t last_n, bool prompt,
                                     const sampler_sequence *breakers, size_t count)
{
    spl_items list = {.sequences = breakers, .count = count};
    return add_with_lists(
        chain, &spl_dry,
        (double[]){spl_widen(multiplier), spl_widen(base), allowed_length, last_n, prompt}, &list);
}

sampler_status sampler_chain_add_min_tokens(sampler_chain *chain, int32_t minimum,
                                            const sampler_token *end_tokens, size_t count)
{
    spl_items list = {.tokens = end_tokens, .count = count};
    return add_with_lists(chain, &spl_min_tokens, (double[]){minimum}, &list);
}

sampler_status sampler_chain_add_min_length(sampler_chain *chain, int32_t minimum,
                                            const sampler_token *end_tokens, size_t count)
{
    spl_items list = {.tokens = end_tokens, .count = count};
    return add_with_lists(chain, &spl_min_length, (double[]){minimum}, &list);
}

sampler_status sampler_chain_add_force(sampler_chain *chain, const sampler_token *tokens,
                                       size_t count, int32_t after, bool prompt)
{
    spl_items list = {.tokens = tokens, .count = count};
    return add_with_lists(chain, &spl_force, (double[]){after, prompt}, &list);
}

sampler_status sampler_chain_add_reasoning_budget(sampler_chain *chain, int32_t budget,
                                                  const sampler_budget_options *options)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_stage *stage =
        spl_budget_new(budget, options, chain->vocab_size, &chain->allocator, &chain->error);
    return spl_chain_append(chain, stage);
}

sampler_status sampler_chain_add_guidance(sampler_chain *chain, float scale)
{
    return add_kind(chain, &spl_guidance, (double[]){spl_widen(scale)});
}

/* ---- Reshaping ------------------------------------------------------------------------------- */

sampler_status sampler_chain_add_temperature(sampler_chain *chain, float t)
{
    return add_kind(chain, &spl_temperature, (double[]){spl_widen(t)});
}

sampler_status sampler_chain_add_dynamic_temperature(sampler_chain *chain, float t, float range,
                                                     float exponent)
{
    return add_kind(chain, &spl_dynamic_temperature,
                    (double[]){spl_widen(t), spl_widen(range), spl_widen(exponent)});
}

sampler_status sampler_chain_add_smoothing(sampler_chain *chain, float factor, float curve)
{
    return add_kind(chain, &spl_smoothing, (double[]){spl_widen(factor), spl_widen(curve)});
}

/* ---- Filters --------------------------------------------------------------------------------- */

sampler_status sampler_chain_add_top_k(sampler_chain *chain, int32_t k, int32_t min_keep)
{
    return add_kind(chain, &spl_top_k, (double[]){k, min_keep});
}

sampler_status sampler_chain_add_top_p(sampler_chain *chain, float p, int32_t min_keep)
{
    return add_kind(chain, &spl_top_p, (double[]){spl_widen(p), min_keep});
}

sampler_status sampler_chain_add_min_p(sampler_chain *chain, float p, int32_t min_keep)
{
    return add_kind(chain, &spl_min_p, (double[]){spl_widen(p), min_keep});
}

sampler_status sampler_chain_add_typical(sampler_chain *chain, float p, int32_t min_keep)
{
    return add_kind(chain, &spl_typical, (double[]){spl_widen(p), min_keep});
}

sampler_status sampler_chain_add_tail_free(sampler_chain *chain, float z, int32_t min_keep)
{
    return add_kind(chain, &spl_tail_free, (double[]){spl_widen(z), min_keep});
}

sampler_status sampler_chain_add_top_a(sampler_chain *chain, float a, float exponent,
                                       int32_t min_keep)
{
    return add_kind(chain, &spl_top_a, (double[]){spl_widen(a), spl_widen(exponent), min_keep});
}

sampler_status sampler_chain_add_top_h(sampler_chain *chain, float h, int32_t min_keep)
{
    return add_kind(chain, &spl_top_h, (double[]){spl_widen(h), min_keep});
}

sampler_status sampler_chain_add_top_n_sigma(sampler_chain *chain, float n, int32_t min_keep)
{
    return add_kind(chain, &spl_top_n_sigma, (double[]){spl_widen(n), min_keep});
}

sampler_status sampler_chain_add_epsilon(sampler_chain *chain, float epsilon, int32_t min_keep)
{
    return add_kind(chain, &spl_epsilon, (double[]){spl_widen(epsilon), min_keep});
}

sampler_status sampler_chain_add_eta(sampler_chain *chain, float epsilon, int32_t min_keep)
{
    return add_kind(chain, &spl_eta, (double[]){spl_widen(epsilon), min_keep});
}

sampler_status sampler_chain_add_xtc(sampler_chain *chain, float probability, float threshold,
                                     int32_t min_keep, const sampler_token *spared, size_t count)
{
    spl_items list = {.tokens = spared, .count = count};
    return add_with_lists(
        chain, &spl_xtc, (double[]){spl_widen(probability), spl_widen(threshold), min_keep}, &list);
}

/* ---- Selectors ------------------------------------------------------------------------------- */

sampler_status sampler_chain_add_greedy(sampler_chain *chain)
{
    return add_kind(chain, &spl_greedy, NULL);
}

sampler_status sampler_chain_add_dist(sampler_chain *chain)
{
    return add_kind(chain, &spl_dist, NULL);
}

sampler_status sampler_chain_add_mirostat_v1(sampler_chain *chain, float tau, float eta, int32_t m)
{
    return add_kind(chain, &spl_mirostat_v1, (double[]){spl_widen(tau), spl_widen(eta), m});
}

sampler_status sampler_chain_add_mirostat_v2(sampler_chain *chain, float tau, float eta)
{
    return add_kind(chain, &spl_mirostat_v2, (double[]){spl_widen(tau), spl_widen(eta)});
}

sampler_status sampler_chain_add_adaptive_p(sampler_chain *chain, float target, float decay)
{
    return add_kind(chain, &spl_adaptive_p, (double[]){spl_widen(target), spl_widen(decay)});
}

sampler_status sampler_chain_add_sequential(sampler_chain *chain)
{
    return add_kind(chain, &spl_sequential, NULL);
}

sampler_status sampler_chain_add_watermark(sampler_chain *chain, const sampler_watermark *watermark)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    return spl_chain_append(chain,
                            spl_watermark_stage_new(watermark, &chain->allocator, &chain->error));
}

/* ---- Groups, and a sampler of one's own ------------------------------------------------------ */

static sampler_status fill_group(sampler_chain *chain, sampler_stage *group,
                                 const sampler_chain *inner)
{
    if (!inner || inner->vocab_size != chain->vocab_size)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID,
                        "the inner chain is NULL or has another vocabulary size");

    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < sampler_chain_length(inner) && status == SAMPLER_OK; i++) {
        const sampler_stage *stage = spl_group_at(inner->body->state, i);
        sampler_stage *clone = spl_stage_clone_checked(stage, &chain->allocator, &chain->error);
        status = spl_group_append(group, clone, &chain->error);
    }
    return status;
}

static sampler_status add_group(sampler_chain *chain, bool protects, const sampler_token *tokens,
                                size_t count, const sampler_chain *inner)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_stage *group =
        spl_group_new(protects, chain->vocab_size, &chain->allocator, &chain->error);
    if (!group)
        return chain->error.status;
    sampler_status status = fill_group(chain, group, inner);
    if (status == SAMPLER_OK && protects)
        status = sampler_stage_set_tokens(group, tokens, NULL, count, &chain->error);
    return append_if_complete(chain, group, status);
}

sampler_status sampler_chain_add_chain(sampler_chain *chain, const sampler_chain *inner)
{
    return add_group(chain, false, NULL, 0, inner);
}

sampler_status sampler_chain_add_protect(sampler_chain *chain, const sampler_token *tokens,
                                         size_t count, const sampler_chain *inner)
{
    return add_group(chain, true, tokens, count, inner);
}

sampler_status sampler_chain_add_custom(sampler_chain *chain, const sampler_vtable *vtable,
                                        void *state)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_stage *stage = sampler_stage_new(vtable, state, &chain->allocator, &chain->error);
    if (!stage)
        return chain->error.status;
    sampler_status status = sampler_chain_insert(chain, sampler_chain_length(chain), stage);
    if (status != SAMPLER_OK)
        spl_stage_unwrap(stage);
    return status;
}
