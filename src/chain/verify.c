/*
 * Speculative decoding. Each row is an ordinary step, sample and then accept, so every stage sees
 * what it would see without a draft. Only the draw differs. Under rejection sampling it is told the
 * draft's token (spl_draw_rule), and keeps it as often as the distribution allows (set/draw.c).
 * Under matching it is a plain draw. The steps go on while they give the draft's token, until the
 * draft runs out or the output has ended.
 *
 * The call emits all its tokens or none. It first makes room for every accept. If a row then fails,
 * the accepts before it are rolled back, and the stages get back any draw that was waiting for its
 * accept (stage/checkpoint.h).
 */
#include "base/error.h"
#include "base/subnormals.h"
#include "chain/run.h"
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
    bool are_read = draft->drawn_from && draft->method == SAMPLER_VERIFY_REJECTION;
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
    if (draft->method != SAMPLER_VERIFY_REJECTION && draft->method != SAMPLER_VERIFY_MATCH)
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

/* ---- Emitting ------------------------------------------------------------------------------- */

/* Matching draws just as sampling does, so it also gives the same text for the same seed. */
static spl_draw_rule rule_for_row(const sampler_draft *draft, size_t index)
{
    spl_draw_rule rule = {.verifies = draft->method == SAMPLER_VERIFY_REJECTION};
    if (rule.verifies && index < draft->count) {
        rule.proposal = &draft->tokens[index];
        rule.drawn_from = draft->drawn_from ? &draft->drawn_from[index] : NULL;
    }
    return rule;
}

static sampler_status emit_from_row(sampler_chain *chain, sampler_set *set, const sampler_row *row,
                                    spl_draw_rule rule)
{
    sampler_status status = spl_chain_draw(chain, set, row, rule);
    if (status != SAMPLER_OK)
        return status;
    status = sampler_chain_accept(chain, set->choice);
    if (status != SAMPLER_OK)
        spl_stage_forget_draw(chain->body, set->choice);
    return status;
}

/* Appends the emitted tokens to the chain. After a failure, those before it are still there. */
static sampler_status emit_tokens(sampler_chain *chain, sampler_set *set, const sampler_row *first,
                                  size_t stride, const sampler_draft *draft)
{
    for (size_t i = 0;; i++) {
        sampler_row row = spl_row_after(first, i * stride);
        if (emit_from_row(chain, set, &row, rule_for_row(draft, i)) != SAMPLER_OK) {
            spl_error_prefix(&chain->error, "row %zu: ", i);
            return chain->error.status;
        }
        bool passed = i < draft->count && set->choice == draft->tokens[i] && !set->refused_proposal;
        if (!passed || spl_chain_stops_after(chain, set->choice))
            return SAMPLER_OK;
    }
}

static sampler_status emit_all_or_none(sampler_chain *chain, sampler_set *set,
                                       const sampler_row *first, size_t stride,
                                       const sampler_draft *draft)
{
    spl_chain_values before = chain->values;
    if (spl_chain_make_room(chain, draft->count + 1) != SAMPLER_OK ||
        (before.has_drawn && spl_stage_save(chain->body, 0, &chain->error) != SAMPLER_OK))
        return chain->error.status;

    sampler_status status = emit_tokens(chain, set, first, stride, draft);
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
    sampler_row row;
    sampler_draft checked;
    if (read_draft(chain, draft, &checked) != SAMPLER_OK ||
        spl_read_row(chain, first, &row) != SAMPLER_OK ||
        spl_check_stride(chain, checked.count + 1, stride) != SAMPLER_OK ||
        spl_stage_require(chain->body, SPL_ROLLBACK, &chain->error) != SAMPLER_OK)
        return chain->error.status;

    size_t start = chain->history.count;
    sampler_set *set = spl_chain_scratch(chain);
    if (!set || check_distributions(chain, set, &checked) != SAMPLER_OK ||
        emit_all_or_none(chain, set, &row, stride, &checked) != SAMPLER_OK)
        return chain->error.status;

    *emitted_count = chain->history.count - start;
    memcpy(emitted, chain->history.tokens + start, *emitted_count * sizeof *emitted);
    return SAMPLER_OK;
}
