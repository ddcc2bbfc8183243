/* Moving a chain along its sequence: the history, the stages' state and the random position. */
#include "base/error.h"
#include "chain/chain.h"

static bool profits_from_index(sampler_chain *chain)
{
    size_t capacity = chain->history.capacity;
    if (capacity > SPL_LONGEST_UNINDEXED_MARKED && sampler_chain_find(chain, "watermark"))
        return true;
    return capacity > SPL_LONGEST_UNINDEXED &&
           (sampler_chain_find(chain, "dry") || sampler_chain_find(chain, "no_repeat_ngram"));
}

void spl_chain_index_history(sampler_chain *chain)
{
    spl_history *history = &chain->history;
    if (history->index.capacity == 0 && profits_from_index(chain))
        history->index = spl_repeat_index_new(history->capacity, &chain->allocator);
}

/* Replaces all but the first `keep` tokens of the history by tokens that no stage accepts. */
static sampler_status feed(sampler_chain *chain, size_t keep, sampler_history more, bool is_prompt)
{
    if (more.count > 0 && !more.tokens)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "tokens is NULL");
    for (size_t i = 0; i < more.count && more.count <= SAMPLER_MAX_HISTORY; i++) {
        bool is_placeholder = more.tokens[i] < 0;
        if (!is_placeholder &&
            spl_check_token(more.tokens[i], chain->vocab_size, &chain->error) != SAMPLER_OK)
            return chain->error.status;
    }
    sampler_status status = spl_history_splice(&chain->history, &chain->allocator, keep, more,
                                               is_prompt, &chain->error);
    if (status != SAMPLER_OK)
        return status;
    spl_chain_index_history(chain);
    chain->values.undoable = 0;
    return SAMPLER_OK;
}

sampler_status sampler_chain_prompt(sampler_chain *chain, const sampler_token *tokens, size_t count)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (count == 0)
        return SAMPLER_OK;
    spl_history *history = &chain->history;
    sampler_status status =
        feed(chain, history->count, (sampler_history){tokens, NULL, count}, true);

    /* Indexing now delays no step. But a full history would lose its index at the next accept. */
    if (status == SAMPLER_OK && history->count < history->index.capacity)
        spl_repeat_index_complete(&history->index, spl_history_view(history));
    return status;
}

sampler_status sampler_chain_set_history(sampler_chain *chain, sampler_history history)
{
    return chain ? feed(chain, 0, history, false) : SAMPLER_ERROR_INVALID;
}

sampler_history sampler_chain_history(const sampler_chain *chain)
{
    return chain ? spl_history_view(&chain->history) : (sampler_history){0};
}

typedef sampler_status stage_acceptor(sampler_stage *stage, sampler_token token,
                                      sampler_error *error);

static sampler_status accept_with(sampler_chain *chain, sampler_token token, stage_acceptor *accept)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    spl_history *history = &chain->history;
    sampler_status status = SAMPLER_OK;
    if (history->count == history->capacity) {
        status = spl_history_reserve(history, &chain->allocator, history->count + 1, &chain->error);
        spl_chain_index_history(chain);
    }
    if (status == SAMPLER_OK)
        status = spl_transcript_reserve(chain, 1);
    if (status == SAMPLER_OK)
        status = accept(chain->body, token, &chain->error);
    if (status != SAMPLER_OK)
        return status;

    spl_history_append(history, token);
    if (chain->transcript.is_kept)
        spl_buffer_append(&chain->transcript.tokens, &chain->allocator, &token, sizeof token);
    chain->values.position++;
    chain->values.undoable++;
    chain->values.attempt = 0;
    chain->values.has_drawn = false;
    return SAMPLER_OK;
}

sampler_status sampler_chain_accept(sampler_chain *chain, sampler_token token)
{
    return accept_with(chain, token, sampler_stage_accept);
}

sampler_status sampler_chain_accept_unconstrained(sampler_chain *chain, sampler_token token)
{
    return accept_with(chain, token, spl_stage_accept_unconstrained);
}

sampler_status sampler_chain_rollback(sampler_chain *chain, size_t count)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (count == 0)
        return SAMPLER_OK;
    if (count > chain->values.undoable)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID,
                        "cannot roll back %zu tokens: %zu were accepted since the last prompt, "
                        "reset, new history or change of stages",
                        count, chain->values.undoable);
    size_t unseen = spl_transcript_length(chain) - chain->transcript.seen;
    if (chain->transcript.is_kept && count > unseen)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID,
                        "cannot roll back %zu tokens: the reply has read all but %zu", count,
                        unseen);
    sampler_status status = spl_stage_require(chain->body, SPL_ROLLBACK, &chain->error);
    if (status != SAMPLER_OK)
        return status;

    chain->body->vtable.rollback(chain->body->state, count);
    chain->history.count -= count;
    if (chain->transcript.is_kept)
        chain->transcript.tokens.size -= count * sizeof(sampler_token);
    chain->values.position -= count;
    chain->values.undoable -= count;
    chain->values.attempt = 0;
    chain->values.has_drawn = false;
    return SAMPLER_OK;
}

sampler_status sampler_chain_reset(sampler_chain *chain)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_status status = sampler_stage_reset(chain->body, &chain->error);
    if (status != SAMPLER_OK)
        return status;

    chain->history.count = 0;
    chain->transcript.tokens.size = 0;
    chain->transcript.seen = 0;
    chain->transcript.restarts++;
    chain->values.position = 0;
    chain->values.undoable = 0;
    chain->values.attempt = 0;
    chain->values.has_drawn = false;
    chain->values.row_flags = 0;
    chain->values.is_healed = false;
    chain->values.healed_length = 0;
    return SAMPLER_OK;
}

sampler_status sampler_chain_reseed(sampler_chain *chain, uint64_t seed)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    chain->values.seed = seed;
    chain->values.attempt = 0;
    return SAMPLER_OK;
}

uint64_t sampler_chain_seed(const sampler_chain *chain)
{
    return chain ? chain->values.seed : 0;
}
