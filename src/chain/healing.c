/*
 * Token healing. A prompt's last tokens are open by the same rule as forced ones are
 * (grammar/open_tokens.c), and are dropped as far as the chain could write them again. Their bytes
 * are then required twice over: by a stage (healing_stage.c), which needs no grammar, and at the
 * start of each matcher (grammar/start.c), which would otherwise refuse them.
 */
#include "base/error.h"
#include "base/subnormals.h"
#include "base/text.h"
#include "chain/healing_stage.h"
#include "chain/matchers.h"
#include "chain/probe.h"
#include "chain/run.h"
#include "grammar/open_tokens.h"
#include "grammar/start.h"
#include "samplers/builtin.h"

/* The prompt is in the chain's history, where its last `count` tokens are still to be judged. */
typedef struct healing_plan {
    sampler_chain *chain;
    const sampler_vocab *vocab;
    size_t count;
} healing_plan;

static const sampler_token *last_tokens(const healing_plan *plan, size_t count)
{
    return plan->chain->history.tokens + plan->chain->history.count - count;
}

static spl_tail planned_tail(const healing_plan *plan)
{
    return spl_tail_of(plan->vocab, last_tokens(plan, plan->count), plan->count);
}

/* ---- What the chain could write again ------------------------------------------------------- */

static sampler_status keep_to_grammars_text(sampler_stage *stage, sampler_matcher *matcher,
                                            void *context)
{
    (void)stage;
    healing_plan *plan = context;
    if (matcher->grammar->vocab != plan->vocab)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID,
                        "vocab is not the vocabulary of the chain's grammar");
    for (size_t back = 1; back <= plan->count; back++) {
        sampler_token token = *last_tokens(plan, back);
        if (!spl_reads_as_text(&matcher->grammar->terms, token) ||
            spl_matcher_is_end_token(matcher, token))
            plan->count = back - 1;
    }
    return SAMPLER_OK;
}

/* The bytes may come back one a token, and no budget may run out before they have. */
static bool is_too_short_a_budget(const sampler_stage *stage, const void *length)
{
    double budget;
    return strcmp(stage->vtable.name, spl_reasoning_budget.vtable.name) == 0 &&
           sampler_stage_get(stage, "budget", &budget, NULL) == SAMPLER_OK && budget >= 0 &&
           budget < (double)*(const size_t *)length;
}

/* Asks the stages about a token of the history, in its place. */
static sampler_status probe_past_token(sampler_chain *chain, size_t back)
{
    chain->history.count -= back;
    sampler_token token = chain->history.tokens[chain->history.count];
    spl_probe probe = {.tokens = {token}, .count = 1, .skips_constraints = true};
    sampler_status status =
        spl_chain_ends_at(chain, token) ? SAMPLER_ERROR_REJECTED : spl_chain_probe(chain, &probe);
    chain->history.count += back;
    return status;
}

static sampler_status keep_to_what_stages_allow(healing_plan *plan)
{
    const spl_group *stages = spl_group_of(plan->chain->body);
    size_t length = 0;
    for (size_t back = 1; back <= plan->count; back++) {
        length += spl_token_text(plan->vocab, *last_tokens(plan, back)).length;
        sampler_status status = spl_stage_search(stages, is_too_short_a_budget, &length)
                                    ? SAMPLER_ERROR_REJECTED
                                    : probe_past_token(plan->chain, back);
        if (status == SAMPLER_ERROR_REJECTED)
            plan->count = back - 1;
        else if (status != SAMPLER_OK)
            return status;
    }
    return SAMPLER_OK;
}

/* ---- What is worth writing again ------------------------------------------------------------ */

/* The matcher is NULL without a grammar. */
static void keep_to_open_tokens(sampler_matcher *matcher, spl_term state, void *context)
{
    healing_plan *plan = context;
    spl_tail tail = planned_tail(plan);
    plan->count =
        spl_count_open_tokens(plan->vocab, matcher ? &matcher->grammar->terms : NULL, state,
                              spl_tail_text(&tail), last_tokens(plan, tail.count), tail.count);
}

/* Grammars and replies deal in whole characters, so an open one is dropped with all its tokens. */
static sampler_status keep_to_open_characters(healing_plan *plan)
{
    spl_tail tail = planned_tail(plan);
    sampler_matcher *matcher = spl_chain_first_matcher(plan->chain);
    if (spl_utf8_valid_length(tail.bytes, tail.length) < tail.length) {
        plan->count = 0;
    } else if (!matcher) {
        keep_to_open_tokens(NULL, SPL_NOTHING, plan);
    } else if (spl_matcher_ask(matcher, keep_to_open_tokens, plan) != SAMPLER_OK) {
        plan->chain->error = matcher->error;
        return matcher->error.status;
    }
    while (plan->count > 0 && spl_starts_within_character(
                                  spl_token_text(plan->vocab, *last_tokens(plan, plan->count))))
        plan->count++;
    return SAMPLER_OK;
}

/* ---- The call ------------------------------------------------------------------------------- */

static sampler_status prepare_healing(sampler_stage *stage, sampler_matcher *matcher, void *healed)
{
    (void)stage;
    return spl_matcher_prepare_healing(matcher, spl_tail_text(healed));
}

static sampler_status commit_healing(sampler_stage *stage, sampler_matcher *matcher, void *unused)
{
    (void)stage;
    (void)unused;
    spl_matcher_commit_healing(matcher);
    return SAMPLER_OK;
}

/* Changes nothing if it fails. */
static sampler_status heal_history(healing_plan plan, size_t *dropped)
{
    sampler_chain *chain = plan.chain;
    if (spl_chain_visit_matchers(chain, keep_to_grammars_text, &plan) != SAMPLER_OK ||
        keep_to_what_stages_allow(&plan) != SAMPLER_OK ||
        keep_to_open_characters(&plan) != SAMPLER_OK)
        return chain->error.status;

    spl_tail healed = planned_tail(&plan);
    if (spl_chain_visit_matchers(chain, prepare_healing, &healed) != SAMPLER_OK ||
        spl_chain_require_start(chain, plan.vocab, &healed) != SAMPLER_OK)
        return chain->error.status;

    spl_chain_visit_matchers(chain, commit_healing, NULL);
    chain->history.count -= healed.count;
    chain->values.is_healed = true;
    chain->values.healed_length = healed.length;
    *dropped = healed.count;
    return SAMPLER_OK;
}

sampler_status sampler_chain_heal(sampler_chain *chain, const sampler_vocab *vocab,
                                  const sampler_token *prompt, size_t count, size_t *dropped)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_chain_heal(chain, vocab, prompt, count, dropped));
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (!vocab || !dropped)
        return spl_chain_fail_null(chain, vocab ? "dropped" : "vocab");
    if (count == 0)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "the prompt is empty");
    if (chain->values.position > 0 || chain->values.is_healed)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID,
                        "healing must come once, and before any accept");
    if (sampler_chain_prompt(chain, prompt, count) != SAMPLER_OK)
        return chain->error.status;

    /* The first token stays, as the model needs one to give a row. */
    healing_plan plan = {chain, vocab, count - 1};
    plan.count = planned_tail(&plan).count;
    sampler_status status = heal_history(plan, dropped);
    if (status != SAMPLER_OK)
        chain->history.count -= count;
    return status;
}
