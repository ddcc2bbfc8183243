/*
 * A prefill and a healing both only change the first state of a trail: the one derives it by a
 * text, and the other puts a text in front of it. So masks, rollback and all else need not know of
 * them, and a token can span the healed bytes and the grammar's first.
 */
#include "grammar/start.h"

#include "base/error.h"
#include "base/text.h"

static sampler_status check_not_begun(sampler_matcher *matcher)
{
    if (spl_trail_length(&matcher->trail) > 1)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "the output has begun");
    return SAMPLER_OK;
}

static void start_at_prepared(sampler_matcher *matcher, bool outlasts_reset)
{
    spl_trail *trail = &matcher->trail;
    spl_lock_take(&matcher->grammar->lock);
    *spl_trail_at(trail, 0) = trail->prepared;
    if (outlasts_reset)
        trail->origin = trail->prepared;
    spl_lock_give(&matcher->grammar->lock);
}

/* ---- Prefill -------------------------------------------------------------------------------- */

/* Moves `ahead` from the grammar's start through the text, and returns how far it came. */
static size_t read_prefill(sampler_matcher *matcher, sampler_text text)
{
    sampler_grammar *grammar = matcher->grammar;
    matcher->trail.ahead = grammar->start;
    size_t done = 0;
    while (done < text.length && spl_terms_ok(&grammar->terms)) {
        spl_grammar_refresh(grammar);
        size_t length =
            spl_read_prefill_piece(grammar, &matcher->trail.ahead.state, spl_text_from(text, done));
        if (length == 0)
            break;
        done += length;
    }
    return done;
}

sampler_status spl_matcher_prepare_prefill(sampler_matcher *matcher, sampler_text text)
{
    if (check_not_begun(matcher) != SAMPLER_OK)
        return matcher->error.status;

    spl_trail *trail = &matcher->trail;
    size_t done = spl_matcher_enter(matcher) ? read_prefill(matcher, text) : 0;
    trail->prepared = spl_position_at(&matcher->grammar->terms, trail->ahead.state);
    sampler_status status = spl_matcher_leave(matcher);
    if (status != SAMPLER_OK || done == text.length)
        return status;
    return spl_fail(&matcher->error, SAMPLER_ERROR_REJECTED,
                    "the grammar cannot start with this text: it stops at byte offset %zu", done);
}

void spl_matcher_commit_prefill(sampler_matcher *matcher)
{
    start_at_prepared(matcher, true);
}

sampler_status sampler_matcher_prefill(sampler_matcher *matcher, sampler_text text)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    if (text.length > 0 && !text.bytes)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "text is NULL");
    sampler_status status = spl_matcher_prepare_prefill(matcher, text);
    if (status == SAMPLER_OK)
        spl_matcher_commit_prefill(matcher);
    return status;
}

/* ---- Healing -------------------------------------------------------------------------------- */

sampler_status spl_matcher_prepare_healing(sampler_matcher *matcher, sampler_text text)
{
    if (check_not_begun(matcher) != SAMPLER_OK)
        return matcher->error.status;

    spl_terms *terms = &matcher->grammar->terms;
    if (spl_matcher_enter(matcher)) {
        spl_term healed = spl_term_text(terms, text.bytes, text.length);
        spl_term state = spl_term_then(terms, healed, matcher->trail.ahead.state);
        matcher->trail.prepared = spl_position_at(terms, state);
    }
    return spl_matcher_leave(matcher);
}

void spl_matcher_commit_healing(sampler_matcher *matcher)
{
    start_at_prepared(matcher, false);
}
