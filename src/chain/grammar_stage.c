/* The grammar as a sampler. */
#include "base/error.h"
#include "chain/chain.h"
#include "grammar/matcher.h"
#include "set/set.h"

static sampler_status grammar_sample(void *state, sampler_set *set)
{
    sampler_matcher *matcher = state;
    size_t words = spl_min(matcher->grammar->vocab->words, spl_divide_up(set->limit, 32));
    uint32_t *bits = spl_set_borrow_mask(set);
    sampler_status status = spl_matcher_mask(matcher, (spl_token_mask){bits, words});
    if (status != SAMPLER_OK)
        return sampler_set_fail(set, status, matcher->error.message);
    sampler_set_mask(set, bits, words);
    return SAMPLER_OK;
}

static sampler_status grammar_reserve(void *state, size_t count)
{
    return spl_matcher_reserve(state, count);
}

static sampler_status grammar_check(void *state, sampler_token token, sampler_error *error)
{
    sampler_matcher *matcher = state;
    sampler_status status = spl_matcher_prepare(matcher, token);
    if (status != SAMPLER_OK)
        *error = matcher->error;
    return status;
}

static void grammar_accept(void *state, sampler_token token)
{
    (void)token;
    spl_matcher_commit(state);
}

static void grammar_bypass(void *state)
{
    spl_matcher_bypass(state);
}

static void grammar_rollback(void *state, size_t count)
{
    sampler_matcher_rollback(state, count);
}

static void grammar_reset(void *state)
{
    sampler_matcher_reset(state);
}

static void *grammar_clone(const void *state, const sampler_allocator *allocator)
{
    return spl_matcher_clone(state, allocator);
}

static sampler_status grammar_copy(void *to, const void *from, bool commit)
{
    return spl_matcher_copy(to, from, commit);
}

static void grammar_free(void *state)
{
    sampler_matcher_free(state);
}

static bool grammar_has_ended(const void *state)
{
    return sampler_matcher_has_ended(state);
}

/* `allocator` may be NULL for the grammar's. */
static sampler_stage *make_grammar_stage(sampler_grammar *grammar,
                                         const sampler_allocator *allocator, sampler_error *error)
{
    sampler_vtable vtable = {
        .size = sizeof vtable,
        .name = "grammar",
        .flags = SPL_STAGE_GRAMMAR,
        .sample = grammar_sample,
        .reserve = grammar_reserve,
        .check = grammar_check,
        .accept = grammar_accept,
        .rollback = grammar_rollback,
        .reset = grammar_reset,
        .clone = grammar_clone,
        .copy = grammar_copy,
        .free = grammar_free,
        .bypass = grammar_bypass,
        .has_ended = grammar_has_ended,
    };
    if (!grammar) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "the grammar is NULL");
        return NULL;
    }
    allocator = allocator ? allocator : &grammar->allocator;
    sampler_matcher *matcher = spl_matcher_new(grammar, allocator);
    if (!matcher) {
        spl_fail_memory(error);
        return NULL;
    }
    return spl_stage_wrap(&vtable, matcher, 0, allocator, error);
}

sampler_stage *sampler_stage_new_grammar(sampler_grammar *grammar, sampler_error *error)
{
    return make_grammar_stage(grammar, NULL, error);
}

sampler_status sampler_chain_add_grammar(sampler_chain *chain, sampler_grammar *grammar)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    return spl_chain_append(chain, make_grammar_stage(grammar, &chain->allocator, &chain->error));
}

sampler_matcher *sampler_stage_matcher(sampler_stage *stage)
{
    return stage && spl_stage_is_grammar(stage) ? stage->state : NULL;
}
