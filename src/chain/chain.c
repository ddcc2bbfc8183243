/* A chain's life: making, copying and freeing it, and its settings. */
#include "chain/chain.h"

#include "base/error.h"
#include "set/set.h"
#include "stage/checkpoint.h"

static sampler_chain *allocate_chain(size_t vocab_size, const sampler_allocator *allocator,
                                     sampler_error *error)
{
    sampler_chain *chain = spl_allocate(allocator, sizeof *chain);
    if (chain)
        *chain = (sampler_chain){.allocator = *allocator, .vocab_size = vocab_size};
    else
        spl_fail_memory(error);
    return chain;
}

sampler_chain *sampler_chain_new(size_t vocab_size, uint64_t seed)
{
    return sampler_chain_new_with(vocab_size, seed, NULL, NULL, NULL);
}

sampler_chain *sampler_chain_new_with(size_t vocab_size, uint64_t seed,
                                      const sampler_chain_options *options,
                                      const sampler_allocator *allocator, sampler_error *error)
{
    sampler_chain_options given;
    sampler_allocator checked;
    if (spl_check_vocab_size(vocab_size, error) != SAMPLER_OK ||
        spl_read_sized(&given, sizeof given, options, "options", error) != SAMPLER_OK ||
        spl_allocator_init(&checked, allocator, error) != SAMPLER_OK)
        return NULL;

    sampler_chain *chain = allocate_chain(vocab_size, &checked, error);
    if (!chain)
        return NULL;
    chain->values =
        (spl_chain_values){.kernels = spl_kernels_best(), .strict = given.strict, .seed = seed};
    chain->body = spl_group_new(false, vocab_size, &checked, error);
    if (chain->body)
        return chain;
    sampler_chain_free(chain);
    return NULL;
}

void sampler_chain_free(sampler_chain *chain)
{
    if (!chain)
        return;
    sampler_stage_free(chain->body);
    sampler_workspace_free(chain->workspace);
    spl_history_free(&chain->history, &chain->allocator);
    spl_buffer_free(&chain->transcript.tokens, &chain->allocator);
    spl_buffer_free(&chain->end_tokens, &chain->allocator);
    spl_buffer_free(&chain->prefill, &chain->allocator);
    spl_release(&chain->allocator, chain, sizeof *chain);
}

/* Copies into the stages that `to` has, if they are the right kinds, and otherwise clones. */
static sampler_status copy_body(sampler_chain *to, const sampler_chain *from, sampler_error *error)
{
    sampler_status status =
        to->body ? spl_stage_copy(to->body, from->body, false) : SAMPLER_ERROR_UNSUPPORTED;
    if (status == SAMPLER_OK)
        return spl_stage_copy(to->body, from->body, true);
    if (status != SAMPLER_ERROR_UNSUPPORTED)
        return spl_fail(error, status, "%s", sampler_status_name(status));

    sampler_stage *body = spl_stage_clone_checked(from->body, &to->allocator, error);
    if (!body)
        return error->status;
    sampler_stage_free(to->body);
    to->body = body;
    return SAMPLER_OK;
}

sampler_status spl_chain_copy_sequence(sampler_chain *to, const sampler_chain *from, bool commit)
{
    const sampler_allocator *allocator = &to->allocator;
    sampler_history history = spl_history_view(&from->history);
    if (!spl_buffer_copy(&to->end_tokens, allocator, &from->end_tokens, commit) ||
        !spl_buffer_copy(&to->transcript.tokens, allocator, &from->transcript.tokens, commit) ||
        !spl_buffer_copy(&to->prefill, allocator, &from->prefill, commit))
        return spl_fail_memory(&to->error);
    if (!commit)
        return spl_history_reserve(&to->history, allocator, history.count, &to->error);

    spl_chain_index_history(to);
    to->values = from->values;
    to->transcript.is_kept = to->transcript.has_reader || from->transcript.is_kept;
    to->transcript.seen = 0;
    to->transcript.restarts++;
    return spl_history_splice(&to->history, allocator, 0, history, false, &to->error);
}

sampler_status sampler_chain_copy(sampler_chain *to, const sampler_chain *from)
{
    if (!to)
        return SAMPLER_ERROR_INVALID;
    if (!from || from->vocab_size != to->vocab_size)
        return spl_fail(&to->error, SAMPLER_ERROR_INVALID,
                        "the chain to copy is NULL or has another vocabulary size");
    if (to == from)
        return SAMPLER_OK;

    if (spl_chain_copy_sequence(to, from, false) != SAMPLER_OK ||
        copy_body(to, from, &to->error) != SAMPLER_OK)
        return to->error.status;
    return spl_chain_copy_sequence(to, from, true);
}

sampler_chain *sampler_chain_clone(const sampler_chain *chain)
{
    return sampler_chain_clone_with(chain, NULL);
}

sampler_chain *sampler_chain_clone_with(const sampler_chain *chain, sampler_error *error)
{
    if (!chain) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "the chain is NULL");
        return NULL;
    }
    sampler_chain *clone = allocate_chain(chain->vocab_size, &chain->allocator, error);
    if (!clone)
        return NULL;
    clone->borrowed = chain->borrowed;
    if (sampler_chain_copy(clone, chain) == SAMPLER_OK)
        return clone;
    if (error)
        *error = clone->error;
    sampler_chain_free(clone);
    return NULL;
}

sampler_set *spl_chain_scratch(sampler_chain *chain)
{
    if (chain->borrowed)
        return &chain->borrowed->set;
    if (!chain->workspace)
        chain->workspace =
            sampler_workspace_new(chain->vocab_size, &chain->allocator, &chain->error);
    return chain->workspace ? &chain->workspace->set : NULL;
}

sampler_status spl_chain_check_workspace(sampler_chain *chain, const sampler_workspace *workspace)
{
    if (workspace->set.capacity >= chain->vocab_size)
        return SAMPLER_OK;
    return spl_fail(&chain->error, SAMPLER_ERROR_INVALID,
                    "the workspace is for a vocabulary of %zu, and the chain has %zu",
                    workspace->set.capacity, chain->vocab_size);
}

sampler_status sampler_chain_set_workspace(sampler_chain *chain, sampler_workspace *workspace)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (workspace) {
        if (spl_chain_check_workspace(chain, workspace) != SAMPLER_OK)
            return chain->error.status;
        sampler_workspace_free(chain->workspace);
        chain->workspace = NULL;
    }
    chain->borrowed = workspace;
    return SAMPLER_OK;
}

sampler_status spl_transcript_reserve(sampler_chain *chain, size_t count)
{
    spl_buffer *tokens = &chain->transcript.tokens;
    bool has_room = !chain->transcript.is_kept ||
                    spl_buffer_make_room(tokens, &chain->allocator, count, sizeof(sampler_token));
    return has_room ? SAMPLER_OK : spl_fail_memory(&chain->error);
}

static sampler_status reserve_accepts(sampler_chain *chain, size_t history_length, size_t accepts)
{
    sampler_status status =
        spl_history_reserve(&chain->history, &chain->allocator, history_length, &chain->error);
    if (status == SAMPLER_OK)
        status = spl_transcript_reserve(chain, accepts);
    if (status != SAMPLER_OK)
        return status;
    spl_chain_index_history(chain);
    status = spl_stage_reserve(chain->body, accepts);
    if (status != SAMPLER_OK)
        return spl_fail(&chain->error, status, "%s", sampler_status_name(status));
    return SAMPLER_OK;
}

sampler_status spl_chain_make_room(sampler_chain *chain, size_t count)
{
    return reserve_accepts(chain, chain->history.count + count, count);
}

sampler_status sampler_chain_reserve(sampler_chain *chain, size_t length)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    bool had_scratch = chain->workspace || chain->borrowed;
    if (reserve_accepts(chain, length, length) != SAMPLER_OK || !spl_chain_scratch(chain))
        return chain->error.status;
    if (!had_scratch)
        spl_workspace_touch(chain->workspace);

    /* A verification saves the stages, should a draw be waiting for its accept. */
    return spl_stage_save(chain->body, length, &chain->error);
}

const char *sampler_chain_error(const sampler_chain *chain)
{
    return sampler_chain_error_details(chain)->message;
}

const sampler_error *sampler_chain_error_details(const sampler_chain *chain)
{
    static const sampler_error no_chain = {SAMPLER_ERROR_INVALID, 0, 0, "the chain is NULL"};
    return chain ? &chain->error : &no_chain;
}

sampler_status sampler_chain_set_isa(sampler_chain *chain, const char *name)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    return spl_kernels_named(name, &chain->values.kernels, &chain->error);
}

const char *sampler_chain_isa(const sampler_chain *chain)
{
    return chain ? chain->values.kernels->name : NULL;
}

size_t sampler_chain_vocab_size(const sampler_chain *chain)
{
    return chain ? chain->vocab_size : 0;
}
