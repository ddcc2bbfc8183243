/*
 * Speculative decoding. Each row is an ordinary step, sample and then accept, so every stage sees
 * what it would see without a draft. Only the draw differs. Under rejection sampling it is told the
 * draft's token (spl_draw_rule), and keeps it as often as the distribution allows (set/draw.c).
 * Under matching it is a plain draw. The steps go on while they give the draft's token, until the
 * draft runs out or the output has ended. Block verification is in verify_block.c.
 *
 * The call emits all its tokens or none. It first makes room for every accept. If a row then fails,
 * the accepts before it are rolled back, and the stages get back any draw that was waiting for its
 * accept (stage/checkpoint.h).
 */
#include "chain/verify.h"

#include "base/error.h"
#include "base/subnormals.h"
#include "chain/report.h"
#include "stage/checkpoint.h"

/* An engine's softmax may round a little above 1. */
#define MOST_DRAFT_PROB 1.001F

/* ---- Checking the draft --------------------------------------------------------------------- */

/* Refuses a negative or repeated id. As in a row, an id past the vocabulary is padding. */
static sampler_status check_draft_ids(sampler_chain *chain, sampler_set *set,
                                      const sampler_distribution *distribution)
{
    const sampler_token *tokens = distribution->tokens;
    sampler_token *is_listed = spl_set_borrow_tokens(set);
    for (size_t i = 0; i < distribution->count; i++) {
        if (tokens[i] < 0)
            return spl_check_token(tokens[i], chain->vocab_size, &chain->error);
        if ((size_t)tokens[i] < chain->vocab_size)
            is_listed[tokens[i]] = false;
    }
    for (size_t i = 0; i < distribution->count; i++) {
        if ((size_t)tokens[i] < chain->vocab_size && is_listed[tokens[i]]++)
            return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "token %d appears twice",
                            (int)tokens[i]);
    }
    return SAMPLER_OK;
}

static sampler_status check_distribution(sampler_chain *chain, sampler_set *set,
                                         const sampler_distribution *distribution)
{
    spl_band allowed = {0, MOST_DRAFT_PROB};
    if (!distribution->probs)
        return spl_chain_fail_null(chain, "probs");
    if (distribution->count == 0)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "count must be 1 or more");
    if (!chain->values.kernels->all_within(distribution->probs, distribution->count, allowed))
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "probs must lie from 0 to 1");
    return distribution->tokens ? check_draft_ids(chain, set, distribution) : SAMPLER_OK;
}

static sampler_status check_distributions(sampler_chain *chain, sampler_set *set,
                                          const sampler_draft *draft)
{
    bool are_read = draft->drawn_from && draft->method != SAMPLER_VERIFY_MATCH;
    for (size_t i = 0; are_read && i < draft->count; i++) {
        if (check_distribution(chain, set, &draft->drawn_from[i]) != SAMPLER_OK) {
            spl_error_prefix(&chain->error, "draft: drawn_from[%zu]: ", i);
            return chain->error.status;
        }
    }
    return SAMPLER_OK;
}

static sampler_status read_draft(sampler_chain *chain, const sampler_draft *given,
                                 sampler_draft *draft)
{
    sampler_error *error = &chain->error;
    sampler_status status = spl_read_sized(draft, sizeof *draft, given, "draft", error);
    if (status != SAMPLER_OK)
        return status;
    if (!given)
        return spl_chain_fail_null(chain, "draft");
    if (draft->method < SAMPLER_VERIFY_REJECTION || draft->method > SAMPLER_VERIFY_BLOCK)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "draft: unknown method %d",
                        (int)draft->method);
    if (draft->count >= SAMPLER_MAX_HISTORY)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "draft: longer than a history of %d tokens",
                        SAMPLER_MAX_HISTORY);

    status = spl_check_tokens(draft->tokens, draft->count, chain->vocab_size, error);
    if (status != SAMPLER_OK)
        spl_error_prefix(error, "draft: ");
    return status;
}

static sampler_status read_draft_options(spl_verification *job)
{
    const sampler_draft *draft = &job->draft;
    if (!draft->results && !draft->options)
        return SAMPLER_OK;
    sampler_status status = spl_read_report_request(job->chain, draft->options, draft->results,
                                                    draft->count + 1, &job->options);
    if (status != SAMPLER_OK || !job->options.random)
        return status;
    return spl_fail(&job->chain->error, SAMPLER_ERROR_INVALID,
                    "draft: the options may not have a random number");
}

/* ---- Emitting ------------------------------------------------------------------------------- */

/* Matching draws just as sampling does, so it also gives the same text for the same seed. */
spl_draw_rule spl_verify_rule(const spl_verification *job, size_t index)
{
    const sampler_draft *draft = &job->draft;
    spl_draw_rule rule = {.verifies = draft->method != SAMPLER_VERIFY_MATCH,
                          .reloads_row = spl_report_reloads_row(&job->options)};
    if (rule.verifies && index < draft->count) {
        rule.proposal = &draft->tokens[index];
        rule.drawn_from = draft->drawn_from ? &draft->drawn_from[index] : NULL;
    }
    return rule;
}

static sampler_status blame_row(sampler_chain *chain, size_t index, sampler_status status)
{
    if (status != SAMPLER_OK)
        spl_error_prefix(&chain->error, "row %zu: ", index);
    return status;
}

sampler_status spl_verify_draw(const spl_verification *job, size_t index, spl_draw_rule rule)
{
    sampler_row row = spl_row_at(&job->first, index, job->stride);
    return blame_row(job->chain, index, spl_chain_draw(job->chain, job->set, &row, rule));
}

sampler_status spl_verify_accept(const spl_verification *job, size_t index)
{
    sampler_chain *chain = job->chain;
    sampler_row row = spl_row_at(&job->first, index, job->stride);
    sampler_status status = SAMPLER_OK;
    if (job->draft.results)
        status = spl_report_draw(chain, job->set, &row, job->options, job->draft.results, index);
    if (status == SAMPLER_OK)
        status = sampler_chain_accept(chain, job->set->choice);
    if (status != SAMPLER_OK)
        spl_stage_forget_draw(chain->body, job->set->choice);
    return blame_row(chain, index, status);
}

/* Appends the emitted tokens to the chain. After a failure, those before it are still there. */
static sampler_status verify_by_token(const spl_verification *job)
{
    const sampler_draft *draft = &job->draft;
    const sampler_set *set = job->set;
    for (size_t i = 0;; i++) {
        if (spl_verify_draw(job, i, spl_verify_rule(job, i)) != SAMPLER_OK ||
            spl_verify_accept(job, i) != SAMPLER_OK)
            return job->chain->error.status;
        bool passed = i < draft->count && set->choice == draft->tokens[i] && !set->refused_proposal;
        if (!passed || spl_chain_stops_after(job->chain, set->choice))
            return SAMPLER_OK;
    }
}

static sampler_status emit_all_or_none(const spl_verification *job)
{
    sampler_chain *chain = job->chain;
    spl_chain_values before = chain->values;
    if (spl_chain_make_room(chain, job->draft.count + 1) != SAMPLER_OK ||
        (before.has_drawn && spl_stage_save(chain->body, 0, &chain->error) != SAMPLER_OK))
        return chain->error.status;

    sampler_status status =
        job->draft.method == SAMPLER_VERIFY_BLOCK ? spl_verify_block(job) : verify_by_token(job);
    if (status == SAMPLER_OK)
        return status;

    sampler_chain_rollback(chain, (size_t)(chain->values.position - before.position));
    if (before.has_drawn)
        spl_stage_restore(chain->body);
    before.row_flags = chain->values.row_flags;
    chain->values = before;
    return status;
}

sampler_status sampler_chain_verify(sampler_chain *chain, const sampler_row *first, size_t stride,
                                    const sampler_draft *draft, sampler_token *emitted,
                                    size_t *emitted_count)
{
    SPL_KEEP_SUBNORMALS(sampler_status,
                        sampler_chain_verify(chain, first, stride, draft, emitted, emitted_count));
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (!emitted || !emitted_count)
        return spl_chain_fail_null(chain, emitted ? "emitted_count" : "emitted");
    spl_verification job = {.chain = chain, .stride = stride};
    if (read_draft(chain, draft, &job.draft) != SAMPLER_OK ||
        read_draft_options(&job) != SAMPLER_OK ||
        spl_read_row(chain, first, &job.first) != SAMPLER_OK ||
        spl_check_stride(chain, job.draft.count + 1, stride) != SAMPLER_OK ||
        spl_stage_require(chain->body, SPL_ROLLBACK, &chain->error) != SAMPLER_OK)
        return chain->error.status;

    size_t start = chain->history.count;
    job.set = spl_chain_scratch(chain);
    if (!job.set || check_distributions(chain, job.set, &job.draft) != SAMPLER_OK ||
        emit_all_or_none(&job) != SAMPLER_OK)
        return chain->error.status;

    *emitted_count = chain->history.count - start;
    memcpy(emitted, chain->history.tokens + start, *emitted_count * sizeof *emitted);
    return SAMPLER_OK;
}
