/* A chain's list of stages: adding, finding, removing and printing them. */
#include "base/error.h"
#include "chain/chain.h"
#include "samplers/builtin.h"
#include "text/parse.h"

#include <string.h>

/* A stage cannot undo accepts that it never saw. */
static sampler_status note_change(sampler_chain *chain, sampler_status status)
{
    if (status == SAMPLER_OK)
        chain->values.undoable = 0;
    return status;
}

size_t sampler_chain_length(const sampler_chain *chain)
{
    return chain ? spl_group_length(chain->body->state) : 0;
}

sampler_stage *sampler_chain_stage(sampler_chain *chain, size_t index)
{
    return index < sampler_chain_length(chain) ? spl_group_at(chain->body->state, index) : NULL;
}

static bool has_name(const sampler_stage *stage, const void *name)
{
    return strcmp(stage->vtable.name, name) == 0;
}

sampler_stage *sampler_chain_find(sampler_chain *chain, const char *name)
{
    return chain && name ? spl_stage_search(chain->body->state, has_name, name) : NULL;
}

sampler_status sampler_chain_insert(sampler_chain *chain, size_t index, sampler_stage *stage)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (!stage)
        return spl_fail_no_stage(&chain->error);
    return note_change(chain, spl_group_insert(chain->body, index, stage, &chain->error));
}

sampler_status sampler_chain_remove(sampler_chain *chain, size_t index)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (index >= sampler_chain_length(chain))
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "index %zu is past the %zu stages",
                        index, sampler_chain_length(chain));
    sampler_stage_free(spl_group_take(chain->body, index));
    return note_change(chain, SAMPLER_OK);
}

sampler_status sampler_chain_parse(sampler_chain *chain, const char *text)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    size_t old_length = sampler_chain_length(chain);
    sampler_status status = spl_parse_stages(chain->body, text, &chain->error);
    return sampler_chain_length(chain) == old_length ? status : note_change(chain, status);
}

size_t sampler_chain_print(const sampler_chain *chain, char *text, size_t size)
{
    spl_writer writer = spl_writer_start(text, size);
    if (chain)
        spl_group_write_stages(chain->body->state, &writer);
    return writer.length;
}

/* ---- The typed calls ------------------------------------------------------------------------ */

sampler_status spl_chain_append(sampler_chain *chain, sampler_stage *stage)
{
    return note_change(chain, spl_group_append(chain->body, stage, &chain->error));
}

/* Appends a new stage if `status` says that it was completed, and otherwise frees it. */
static sampler_status finish(sampler_chain *chain, sampler_stage *stage, sampler_status status)
{
    if (status == SAMPLER_OK)
        return spl_chain_append(chain, stage);
    sampler_stage_free(stage);
    return status;
}

static sampler_stage *make(sampler_chain *chain, const spl_kind *kind, const double *values)
{
    return spl_builtin_new(kind, values, chain->vocab_size, &chain->allocator, &chain->error);
}

static sampler_status add(sampler_chain *chain, const spl_kind *kind, const double *values)
{
    return chain ? spl_chain_append(chain, make(chain, kind, values)) : SAMPLER_ERROR_INVALID;
}

static sampler_status add_list(sampler_chain *chain, const spl_kind *kind,
                               const sampler_token *tokens, const float *amounts, size_t count)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_stage *stage = make(chain, kind, NULL);
    if (!stage)
        return chain->error.status;
    return finish(chain, stage,
                  sampler_stage_set_tokens(stage, tokens, amounts, count, &chain->error));
}

sampler_status sampler_chain_add_repetition(sampler_chain *chain, float penalty, int32_t last_n)
{
    return add(chain, &spl_repetition, (double[]){penalty, last_n});
}

sampler_status sampler_chain_add_freq_presence(sampler_chain *chain, float frequency,
                                               float presence, int32_t last_n, bool prompt)
{
    return add(chain, &spl_freq_presence, (double[]){frequency, presence, last_n, prompt});
}

sampler_status sampler_chain_add_bias(sampler_chain *chain, const sampler_token *tokens,
                                      const float *amounts, size_t count)
{
    return add_list(chain, &spl_bias, tokens, amounts, count);
}

sampler_status sampler_chain_add_allow(sampler_chain *chain, const sampler_token *tokens,
                                       size_t count)
{
    return add_list(chain, &spl_allow, tokens, NULL, count);
}

sampler_status sampler_chain_add_mask(sampler_chain *chain, const uint32_t *bits, size_t words)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_stage *stage = make(chain, &spl_mask, NULL);
    if (!stage)
        return chain->error.status;
    return finish(chain, stage, sampler_stage_set_mask(stage, bits, words, &chain->error));
}

sampler_status sampler_chain_add_temperature(sampler_chain *chain, float t)
{
    return add(chain, &spl_temperature, (double[]){t});
}

sampler_status sampler_chain_add_top_k(sampler_chain *chain, int32_t k, int32_t min_keep)
{
    return add(chain, &spl_top_k, (double[]){k, min_keep});
}

sampler_status sampler_chain_add_top_p(sampler_chain *chain, float p, int32_t min_keep)
{
    return add(chain, &spl_top_p, (double[]){p, min_keep});
}

sampler_status sampler_chain_add_min_p(sampler_chain *chain, float p, int32_t min_keep)
{
    return add(chain, &spl_min_p, (double[]){p, min_keep});
}

sampler_status sampler_chain_add_typical(sampler_chain *chain, float p, int32_t min_keep)
{
    return add(chain, &spl_typical, (double[]){p, min_keep});
}

sampler_status sampler_chain_add_tail_free(sampler_chain *chain, float z, int32_t min_keep)
{
    return add(chain, &spl_tail_free, (double[]){z, min_keep});
}

sampler_status sampler_chain_add_greedy(sampler_chain *chain)
{
    return add(chain, &spl_greedy, NULL);
}

sampler_status sampler_chain_add_dist(sampler_chain *chain)
{
    return add(chain, &spl_dist, NULL);
}

sampler_status sampler_chain_add_mirostat_v1(sampler_chain *chain, float tau, float eta, int32_t m)
{
    return add(chain, &spl_mirostat_v1, (double[]){tau, eta, m});
}

sampler_status sampler_chain_add_mirostat_v2(sampler_chain *chain, float tau, float eta)
{
    return add(chain, &spl_mirostat_v2, (double[]){tau, eta});
}

sampler_status sampler_chain_add_sequential(sampler_chain *chain)
{
    return add(chain, &spl_sequential, NULL);
}

static sampler_status fill_group(sampler_chain *chain, sampler_stage *group,
                                 const sampler_chain *inner)
{
    if (!inner || inner->vocab_size != chain->vocab_size)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID,
                        "the inner chain is NULL or has another vocabulary size");

    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < sampler_chain_length(inner) && status == SAMPLER_OK; i++) {
        const sampler_stage *stage = spl_group_at(inner->body->state, i);
        sampler_stage *twin = spl_stage_clone_checked(stage, &chain->allocator, &chain->error);
        status = spl_group_append(group, twin, &chain->error);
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
    return finish(chain, group, status);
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
