/* The tokens after which a chain's engine stops. */
#include "base/error.h"
#include "chain/chain.h"
#include "samplers/builtin.h"

#include <string.h>

sampler_status sampler_chain_set_end_tokens(sampler_chain *chain, const sampler_token *tokens,
                                            size_t count)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (spl_check_tokens(tokens, count, chain->vocab_size, &chain->error) != SAMPLER_OK)
        return chain->error.status;
    if (!spl_buffer_resize(&chain->end_tokens, &chain->allocator, count, sizeof *tokens))
        return spl_fail_memory(&chain->error);
    if (count > 0)
        memcpy(chain->end_tokens.data, tokens, count * sizeof *tokens);
    chain->values.knows_end_tokens = true;
    return SAMPLER_OK;
}

static bool lists_token(sampler_sequence list, sampler_token token)
{
    for (size_t i = 0; i < list.count; i++) {
        if (list.tokens[i] == token)
            return true;
    }
    return false;
}

static bool holds_back_token(const sampler_stage *stage, const void *token)
{
    const spl_builtin *builtin = spl_builtin_of(stage);
    return builtin && builtin->kind == &spl_min_tokens &&
           lists_token(spl_listed_tokens(spl_list(builtin, 0)), *(const sampler_token *)token);
}

bool spl_chain_ends_at(const sampler_chain *chain, sampler_token token)
{
    if (!chain->values.knows_end_tokens)
        return spl_stage_search(spl_group_of(chain->body), holds_back_token, &token) != NULL;
    return lists_token(spl_listed_tokens(&chain->end_tokens), token);
}

static bool stage_has_ended(const sampler_stage *stage, const void *unused)
{
    (void)unused;
    return stage->vtable.has_ended && stage->vtable.has_ended(stage->state);
}

bool spl_chain_stops_after(const sampler_chain *chain, sampler_token token)
{
    return spl_chain_ends_at(chain, token) ||
           spl_stage_search(spl_group_of(chain->body), stage_has_ended, NULL);
}
