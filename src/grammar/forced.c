/*
 * From forced bytes to forced tokens.
 *
 * The bytes that a grammar forces seldom end where a token would: after `{"name":` the model goes
 * on with ` "`, so a forced space would leave it where it has never been. So the bytes are
 * tokenised in their context (vocab/continuation.c), and the tokens that could still change are
 * held back (open_tokens.c), unless a whole token must follow them (sole_token.c).
 *
 * That gives one stretch. A run is as many stretches as follow each other, and is found by
 * accepting them and rolling back, so that all which an accept checks is checked.
 */
#include "grammar/forced.h"

#include "base/error.h"
#include "grammar/open_tokens.h"
#include "grammar/sole_token.h"
#include "terms/derive.h"

/* ---- One stretch ---------------------------------------------------------------------------- */

/* The state is kept in the trail's `ahead` on the way, where a collection finds it. */
static spl_term state_after(sampler_matcher *matcher, spl_term state, sampler_text text)
{
    spl_terms *terms = &matcher->grammar->terms;
    spl_term *ahead = &matcher->trail.ahead.state;
    *ahead = state;
    for (size_t i = 0; i < text.length && spl_terms_ok(terms); i++) {
        spl_grammar_refresh(matcher->grammar);
        *ahead = spl_derive(terms, *ahead, (uint8_t)text.bytes[i]);
    }
    return *ahead;
}

static void settle_end(sampler_matcher *matcher, spl_term state, void *context)
{
    spl_stretch *stretch = context;
    sampler_grammar *grammar = matcher->grammar;
    sampler_text spelt = {stretch->bytes, 0};
    for (size_t i = 0; i < stretch->count; i++)
        spelt.length += spl_token_text(grammar->vocab, stretch->tokens[i]).length;
    spl_term end = state_after(matcher, state, spelt);
    if (!spl_terms_ok(&grammar->terms))
        return;

    sampler_token sole = spl_sole_token(matcher, end);
    if (sole != SAMPLER_NO_TOKEN)
        stretch->tokens[stretch->count++] = sole;
    else
        stretch->count -= spl_count_open_tokens(grammar->vocab, &grammar->terms, end, spelt,
                                                stretch->tokens, stretch->count);
    bool is_full = stretch->length == sizeof stretch->bytes;
    stretch->may_go_on = sole != SAMPLER_NO_TOKEN || (is_full && stretch->count > 0);
}

sampler_status spl_matcher_next_stretch(sampler_matcher *matcher, spl_tokenizer tokenizer,
                                        const spl_tail *before, spl_stretch *stretch)
{
    stretch->length = stretch->count = 0;
    stretch->may_go_on = false;
    if (sampler_matcher_has_ended(matcher))
        return SAMPLER_OK;

    sampler_status status =
        sampler_matcher_forced(matcher, stretch->bytes, sizeof stretch->bytes, &stretch->length);
    if (status != SAMPLER_OK)
        return status;
    sampler_text text = {stretch->bytes, stretch->length};
    stretch->count = spl_tokenize_continuation(matcher->grammar->vocab, tokenizer, before, text,
                                               stretch->tokens);
    return spl_matcher_ask(matcher, settle_end, stretch);
}

/* ---- A matcher's run ------------------------------------------------------------------------ */

static spl_tail tail_of_trail(const sampler_matcher *matcher)
{
    sampler_token last[SPL_TAIL_TOKENS];
    size_t length = spl_trail_length(&matcher->trail);
    size_t count = spl_min(length, SPL_TAIL_TOKENS);
    for (size_t i = 0; i < count; i++)
        last[i] = spl_trail_at(&matcher->trail, length - count + i)->token;
    return spl_tail_of(matcher->grammar->vocab, last, count);
}

/* Accepts forced tokens until the trail has the length `limit`, or one is refused. */
static sampler_status accept_run(sampler_matcher *matcher, spl_tokenizer tokenizer, size_t limit)
{
    const spl_trail *trail = &matcher->trail;
    sampler_status status;
    spl_stretch stretch;
    do {
        spl_tail before = tail_of_trail(matcher);
        status = spl_matcher_next_stretch(matcher, tokenizer, &before, &stretch);
        size_t count = spl_min(stretch.count, limit - spl_trail_length(trail));
        for (size_t i = 0; i < count && status == SAMPLER_OK; i++)
            status = sampler_matcher_accept(matcher, stretch.tokens[i]);
    } while (status == SAMPLER_OK && stretch.may_go_on && spl_trail_length(trail) < limit);
    return status == SAMPLER_ERROR_REJECTED ? SAMPLER_OK : status;
}

sampler_status sampler_matcher_forced_tokens(sampler_matcher *matcher,
                                             sampler_tokenize_fn *tokenize, void *context,
                                             sampler_token *tokens, size_t capacity, size_t *count)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    if (!count || (capacity > 0 && !tokens))
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "%s is NULL",
                        count ? "tokens" : "count");

    sampler_error last_error = matcher->error;
    size_t start = spl_trail_length(&matcher->trail);
    sampler_status status = accept_run(matcher, (spl_tokenizer){tokenize, context},
                                       start + spl_min(capacity, SAMPLER_MAX_HISTORY));
    size_t accepted = spl_trail_length(&matcher->trail) - start;
    if (status == SAMPLER_OK) {
        for (size_t i = 0; i < accepted; i++)
            tokens[i] = spl_trail_at(&matcher->trail, start + i)->token;
        *count = accepted;
        matcher->error = last_error;
    }
    sampler_matcher_rollback(matcher, accepted);
    return status;
}
