/*
 * A chain's budget is that of its grammar stage. All that the chain adds is that the ending wins:
 * it reviews each step, and runs again any in which the other stages left no token that fits.
 */
#include "base/error.h"
#include "chain/matchers.h"
#include "chain/run.h"

/* ---- The review of a step ------------------------------------------------------------------- */

/* The selector is left out with the other stages, and the best token suits a greedy chain too. */
static sampler_status take_best_that_fits(sampler_stage *grammar, sampler_set *set,
                                          const sampler_row *row)
{
    spl_draw_rule rule = set->draw_rule;
    spl_set_begin(set, set->kernels, set->step, set->seed);
    set->draw_rule = rule;
    spl_set_load_row(set, row);
    sampler_status status = spl_stage_sample(grammar, set);
    if (status == SAMPLER_OK)
        sampler_set_keep_best(set, 1);
    return status;
}

sampler_status spl_review_for_ending(sampler_chain *chain, sampler_set *set, const sampler_row *row,
                                     sampler_status status)
{
    /* If a sparse row runs dry, the full one may still have a token that suits every stage. */
    bool is_cornered = status == SAMPLER_ERROR_NO_CANDIDATE && !row->tokens;
    bool has_chosen = status == SAMPLER_OK && set->choice != SAMPLER_NO_TOKEN;
    sampler_stage *grammar = is_cornered || has_chosen ? spl_chain_find_grammar(chain, NULL) : NULL;
    sampler_matcher *matcher = sampler_stage_matcher(grammar);
    if (!matcher || !matcher->deadline.admits)
        return status;

    /* A stage that forces a token, as a reasoning budget does, keeps the grammar from running. */
    if (has_chosen) {
        status = sampler_matcher_check(matcher, set->choice);
        if (status == SAMPLER_OK)
            return status;
        if (status != SAMPLER_ERROR_REJECTED)
            return sampler_set_fail(set, status, matcher->error.message);
    }
    return take_best_that_fits(grammar, set, row);
}

/* ---- The calls ------------------------------------------------------------------------------ */

/* NULL is a failure, which is in the chain's error. */
static sampler_matcher *sole_matcher(sampler_chain *chain)
{
    sampler_stage *grammar = spl_chain_find_grammar(chain, NULL);
    if (grammar && !spl_chain_find_grammar(chain, grammar))
        return sampler_stage_matcher(grammar);
    spl_fail(&chain->error, SAMPLER_ERROR_UNSUPPORTED,
             "an ending needs exactly one grammar stage, and the chain has %s",
             grammar ? "more" : "none");
    return NULL;
}

static sampler_status pass_on_status(sampler_chain *chain, const sampler_matcher *matcher,
                                     sampler_status status)
{
    if (status != SAMPLER_OK)
        chain->error = matcher->error;
    return status;
}

sampler_status sampler_chain_finish_within(sampler_chain *chain, size_t tokens)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_matcher *matcher = sole_matcher(chain);
    if (!matcher)
        return chain->error.status;
    sampler_status status = sampler_matcher_finish_within(matcher, tokens);
    if (status == SAMPLER_OK)
        chain->values.review = spl_review_for_ending;
    return pass_on_status(chain, matcher, status);
}

sampler_status sampler_chain_least_budget(sampler_chain *chain, size_t *tokens)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_matcher *matcher = sole_matcher(chain);
    if (!matcher)
        return chain->error.status;
    return pass_on_status(chain, matcher, sampler_matcher_least_budget(matcher, tokens));
}

bool sampler_chain_was_hurried(const sampler_chain *chain)
{
    return chain && sampler_matcher_was_hurried(spl_chain_first_matcher(chain));
}
