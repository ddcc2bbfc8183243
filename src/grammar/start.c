/*
 * A prefill and a healing both only change the first state of a trail: the one derives it by a
 * text, and the other puts a text in front of it. So masks, rollback and all else need not know of
 * them, and a token can span the healed bytes and the grammar's first.
 */
#include "grammar/start.h"

#include "base/error.h"
#include "base/text.h"
#include "grammar/prefill.h"

/* Checks that the start can move, and makes room to keep the text that moves it. */
static sampler_status begin_move(sampler_matcher *matcher, spl_buffer *kept, sampler_text text)
{
    if (spl_trail_length(&matcher->trail) > 1)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "the output has begun");
    if (!spl_buffer_reserve(kept, &matcher->allocator, kept->size + text.length))
        return spl_fail_memory(&matcher->error);
    matcher->prepared_text = text;
    return SAMPLER_OK;
}

static void keep_in_front(spl_buffer *kept, sampler_text text)
{
    if (text.length == 0)
        return;
    memmove((char *)kept->data + text.length, kept->data, kept->size);
    memcpy(kept->data, text.bytes, text.length);
    kept->size += text.length;
}

static void start_at_prepared(sampler_matcher *matcher, bool outlasts_reset)
{
    if (outlasts_reset)
        matcher->prefill.size = matcher->healed.size = 0;
    keep_in_front(outlasts_reset ? &matcher->prefill : &matcher->healed, matcher->prepared_text);

    spl_trail *trail = &matcher->trail;
    spl_begin_reading_grammar(matcher->grammar, trail);
    *spl_trail_at(trail, 0) = trail->prepared;
    if (outlasts_reset)
        trail->origin = trail->prepared;
    spl_end_reading(&trail->reader);
    if (matcher->guard)
        spl_guard_shorten(matcher->guard, 1);
}

/* ---- Prefill -------------------------------------------------------------------------------- */

static void swap_ledgers(spl_guard *guard)
{
    spl_ledger other = guard->prefill;
    guard->prefill = guard->ledger;
    guard->ledger = other;
    guard->question++;
}

/* Reads from the grammar's start, and leaves in the text what it could not read. */
static void read_prefill(sampler_matcher *matcher, spl_term unused, void *text)
{
    (void)unused;
    sampler_text *rest = text;
    sampler_grammar *grammar = matcher->grammar;
    spl_term *state = &matcher->trail.ahead.state;
    *state = grammar->start.state;
    spl_guard *guard = matcher->guard;
    if (guard) {
        swap_ledgers(guard);
        spl_ledger_rewind(&guard->ledger, &(spl_ledger_mark){0});
    }
    for (size_t length = 1; rest->length > 0 && length > 0 && spl_terms_ok(&grammar->terms);) {
        spl_grammar_refresh(grammar);
        length = spl_read_prefill_piece(grammar, guard, state, *rest);
        *rest = spl_text_from(*rest, length);
    }
    if (guard)
        swap_ledgers(guard);
    matcher->trail.prepared = spl_position_at(&grammar->terms, *state);
}

sampler_status spl_matcher_prepare_prefill(sampler_matcher *matcher, sampler_text text)
{
    sampler_text rest = text;
    if (begin_move(matcher, &matcher->prefill, text) != SAMPLER_OK ||
        spl_matcher_ask(matcher, read_prefill, &rest) != SAMPLER_OK)
        return matcher->error.status;
    if (rest.length == 0)
        return SAMPLER_OK;
    return spl_fail(&matcher->error, SAMPLER_ERROR_REJECTED,
                    "the grammar cannot start with this text: it stops at byte offset %zu",
                    text.length - rest.length);
}

void spl_matcher_commit_prefill(sampler_matcher *matcher)
{
    start_at_prepared(matcher, true);
    if (matcher->guard) {
        swap_ledgers(matcher->guard);
        *spl_guard_mark(matcher->guard, 0) = matcher->guard->ledger.at;
    }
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

static void put_text_first(sampler_matcher *matcher, spl_term state, void *text)
{
    const sampler_text *healed = text;
    spl_terms *terms = &matcher->grammar->terms;
    spl_term first = spl_term_text(terms, healed->bytes, healed->length);
    matcher->trail.prepared = spl_position_at(terms, spl_term_then(terms, first, state));
    if (matcher->guard)
        matcher->guard->healed_bytes = (uint32_t)healed->length;
}

sampler_status spl_matcher_prepare_healing(sampler_matcher *matcher, sampler_text text)
{
    sampler_status status = begin_move(matcher, &matcher->healed, text);
    return status == SAMPLER_OK ? spl_matcher_ask(matcher, put_text_first, &text) : status;
}

void spl_matcher_commit_healing(sampler_matcher *matcher)
{
    start_at_prepared(matcher, false);
    if (matcher->guard) /* they are the prompt's, so the ledger has read them if it ever should */
        spl_guard_mark(matcher->guard, 0)->unread += matcher->guard->healed_bytes;
}
