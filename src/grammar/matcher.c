/*
 * A matcher is a trail of positions in a shared grammar, one for each token that it has accepted.
 *
 * A call that needs the grammar's terms takes the lock (enter), works on a copy of the last
 * position (`ahead`), and gives the lock back (leave). That copy is in the trail because a
 * collection may run between two tokens of a call, and renumbers the states that it finds there.
 * No later call reads `ahead`, so no question can change what follows.
 */
#include "grammar/matcher.h"

#include "base/error.h"
#include "grammar/refusal.h"
#include "terms/derive.h"

#include <string.h>

static spl_position *last_position(const sampler_matcher *matcher)
{
    return spl_trail_at(&matcher->trail, spl_trail_length(&matcher->trail) - 1);
}

bool spl_matcher_is_end_token(const sampler_matcher *matcher, sampler_token token)
{
    return sampler_vocab_piece(matcher->grammar->vocab, token).flags & SAMPLER_PIECE_END ||
           spl_ranges_have(&matcher->end_tokens, token);
}

/* ---- Calls that use the grammar's terms ----------------------------------------------------- */

/* A long rollback can land on a state that was collected. */
static void replay_to_last(sampler_matcher *matcher)
{
    spl_trail *trail = &matcher->trail;
    size_t last = spl_trail_length(trail) - 1;
    trail->replayed = last;
    while (spl_trail_at(trail, trail->replayed)->state == SPL_UNKNOWN)
        trail->replayed--;

    while (trail->replayed < last) {
        spl_position *from = spl_trail_at(trail, trail->replayed);
        spl_term state =
            spl_grammar_step(matcher->grammar, *from, from[1].token, from[1].has_ended).state;
        if (state == SPL_NOTHING)
            return;
        from[1].state = state;
        trail->replayed++;
        spl_grammar_refresh(matcher->grammar);
    }
}

/* Takes the lock, and puts the last position in `ahead`. False if the terms have failed. */
static bool enter(sampler_matcher *matcher)
{
    spl_lock_take(&matcher->grammar->lock);
    matcher->trail.ahead.state = SPL_NOTHING;
    spl_grammar_refresh(matcher->grammar);
    replay_to_last(matcher);
    if (!spl_terms_ok(&matcher->grammar->terms))
        return false;
    matcher->trail.ahead = *last_position(matcher);
    return true;
}

static sampler_status leave(sampler_matcher *matcher)
{
    sampler_status status = spl_terms_status(&matcher->grammar->terms, &matcher->error);
    spl_lock_give(&matcher->grammar->lock);
    return status;
}

/* Moves `ahead` on. False if the token is refused, or the terms have failed. */
static bool look_ahead(sampler_matcher *matcher, sampler_token token)
{
    if (token < 0 || (size_t)token >= matcher->grammar->vocab->count)
        return false;
    matcher->trail.ahead = spl_grammar_step(matcher->grammar, matcher->trail.ahead, token,
                                            spl_matcher_is_end_token(matcher, token));
    return matcher->trail.ahead.state != SPL_NOTHING;
}

sampler_status spl_matcher_ask(sampler_matcher *matcher, spl_matcher_question *question,
                               void *context)
{
    if (enter(matcher))
        question(matcher, matcher->trail.ahead.state, context);
    return leave(matcher);
}

/* Of the budget, after so many tokens beyond the trail. */
static size_t tokens_left(const sampler_matcher *matcher, size_t passed)
{
    size_t length = spl_trail_length(&matcher->trail) + passed;
    return spl_max(matcher->deadline.last_length, length) - length;
}

/* Whether the token that has led from a state to `ahead` keeps to the budget, if there is one. */
static bool is_in_time(sampler_matcher *matcher, spl_term from, size_t passed)
{
    const spl_position *to = &matcher->trail.ahead;
    return !matcher->deadline.admits || to->has_ended ||
           matcher->deadline.admits(matcher, from, to->state, tokens_left(matcher, passed));
}

/* If the token is allowed, `*next` gets the position after it. */
static sampler_status try_token(sampler_matcher *matcher, sampler_token token, spl_position *next)
{
    sampler_status verdict = SAMPLER_OK;
    bool is_read = enter(matcher) && look_ahead(matcher, token);
    if (is_read && is_in_time(matcher, last_position(matcher)->state, 0))
        *next = matcher->trail.ahead;
    else if (is_read)
        verdict = spl_fail(&matcher->error, SAMPLER_ERROR_REJECTED,
                           "token %d leaves no room to end within the budget, of which %zu is left",
                           (int)token, tokens_left(matcher, 0));
    else if (spl_terms_ok(&matcher->grammar->terms))
        verdict = spl_refuse_token(matcher->grammar, *last_position(matcher), token,
                                   spl_matcher_is_end_token(matcher, token), &matcher->error);
    sampler_status status = leave(matcher);
    return status != SAMPLER_OK ? status : verdict;
}

sampler_status sampler_matcher_check(sampler_matcher *matcher, sampler_token token)
{
    return matcher ? try_token(matcher, token, &matcher->trail.ahead) : SAMPLER_ERROR_INVALID;
}

sampler_status spl_matcher_prepare(sampler_matcher *matcher, sampler_token token)
{
    return try_token(matcher, token, &matcher->trail.prepared);
}

sampler_status sampler_matcher_validate(sampler_matcher *matcher, const sampler_token *tokens,
                                        size_t count, size_t *valid)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    if (!valid || (count > 0 && !tokens))
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "%s is NULL",
                        valid ? "tokens" : "valid");

    size_t passed = 0;
    bool goes_on = enter(matcher);
    while (goes_on && passed < count) {
        spl_term from = matcher->trail.ahead.state;
        if (!look_ahead(matcher, tokens[passed]) || !is_in_time(matcher, from, passed))
            break;
        passed++;
        goes_on = !matcher->trail.ahead.has_ended;
        spl_grammar_refresh(matcher->grammar);
    }
    sampler_status status = leave(matcher);
    if (status == SAMPLER_OK)
        *valid = passed;
    return status;
}

static bool is_all_zeros(const uint32_t *bits, size_t words)
{
    return bits[0] == 0 && memcmp(bits, bits + 1, (words - 1) * sizeof *bits) == 0;
}

sampler_status spl_matcher_mask(sampler_matcher *matcher, uint32_t *bits, size_t words)
{
    sampler_grammar *grammar = matcher->grammar;
    spl_token_mask mask = {bits, words};
    sampler_token held_back = SAMPLER_NO_TOKEN;
    bool is_hurried = false;
    if (enter(matcher)) {
        spl_term state = matcher->trail.ahead.state;
        spl_grammar_mask(grammar, state, mask);
        if (spl_terms_ok(&grammar->terms))
            held_back = spl_mask_end_tokens(&grammar->terms, state, &matcher->end_tokens, mask);
        if (spl_terms_ok(&grammar->terms) && matcher->deadline.narrow)
            is_hurried = matcher->deadline.narrow(matcher, state, tokens_left(matcher, 0), mask);
    }
    sampler_status status = leave(matcher);
    if (status == SAMPLER_OK && is_hurried && matcher->deadline.first_hurried == 0)
        matcher->deadline.first_hurried = spl_trail_length(&matcher->trail);
    if (status != SAMPLER_OK || held_back == SAMPLER_NO_TOKEN || !is_all_zeros(bits, words))
        return status;
    return spl_fail(&matcher->error, SAMPLER_ERROR_NO_CANDIDATE,
                    "token %d could continue the text, but it is an end token of this sequence, "
                    "and the text is not complete",
                    (int)held_back);
}

sampler_status sampler_matcher_mask(sampler_matcher *matcher, uint32_t *bits, size_t words)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    size_t needed = matcher->grammar->vocab->words;
    if (!bits || words < needed)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID,
                        "the mask needs %zu words, and has %zu", needed, bits ? words : 0);
    sampler_status status = spl_matcher_mask(matcher, bits, needed);
    if (status != SAMPLER_OK)
        return status;

    memset(bits + needed, 0, (words - needed) * sizeof *bits);
    if (is_all_zeros(bits, needed))
        return spl_fail(&matcher->error, SAMPLER_ERROR_NO_CANDIDATE,
                        "no token of the vocabulary can continue the text");
    return SAMPLER_OK;
}

sampler_status sampler_matcher_forced(sampler_matcher *matcher, char *bytes, size_t capacity,
                                      size_t *length)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    if (!length || (capacity > 0 && !bytes))
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "%s is NULL",
                        length ? "bytes" : "length");

    sampler_grammar *grammar = matcher->grammar;
    spl_term *state = &matcher->trail.ahead.state;
    size_t written = 0;
    bool goes_on = enter(matcher);
    while (goes_on && written < capacity) {
        spl_grammar_refresh(grammar);
        int byte = spl_grammar_forced_byte(grammar, *state);
        if (byte < 0)
            break;
        bytes[written++] = (char)byte;
        *state = spl_derive(&grammar->terms, *state, (unsigned)byte);
        goes_on = spl_terms_ok(&grammar->terms);
    }
    sampler_status status = leave(matcher);
    if (status == SAMPLER_OK)
        *length = written;
    return status;
}

sampler_status sampler_matcher_set_end_tokens(sampler_matcher *matcher, const sampler_token *tokens,
                                              size_t count)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    if (count > 0 && !tokens)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "tokens is NULL");
    for (size_t i = 0; i < count; i++) {
        if (tokens[i] < 0 || (size_t)tokens[i] >= matcher->grammar->vocab->count)
            return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID,
                            "token %d is outside the grammar's vocabulary of %zu", (int)tokens[i],
                            matcher->grammar->vocab->count);
    }
    if (!spl_buffer_resize(&matcher->end_tokens, &matcher->allocator, count, sizeof(spl_range)))
        return spl_fail_memory(&matcher->error);

    spl_range *ranges = matcher->end_tokens.data;
    for (size_t i = 0; i < count; i++)
        ranges[i] = (spl_range){(uint32_t)tokens[i], (uint32_t)tokens[i]};
    matcher->end_tokens.size = spl_ranges_normalize(ranges, count) * sizeof *ranges;
    return SAMPLER_OK;
}

/* ---- The trail. A collection in another thread may read it, so changes take the lock. ------- */

sampler_status spl_matcher_reserve(sampler_matcher *matcher, size_t count)
{
    spl_buffer *positions = &matcher->trail.positions;
    if (count <= (positions->capacity - positions->size) / sizeof(spl_position))
        return SAMPLER_OK;

    spl_lock_take(&matcher->grammar->lock);
    bool has_room = count < SIZE_MAX / 4 / sizeof(spl_position) &&
                    spl_buffer_reserve(positions, &matcher->allocator,
                                       positions->size + count * sizeof(spl_position));
    spl_lock_give(&matcher->grammar->lock);
    return has_room ? SAMPLER_OK : spl_fail_memory(&matcher->error);
}

static void extend_trail(sampler_matcher *matcher, const spl_position *like, bool is_bypass)
{
    spl_lock_take(&matcher->grammar->lock);
    spl_position position = *like;
    position.token = is_bypass ? SAMPLER_NO_TOKEN : position.token;
    spl_buffer_append(&matcher->trail.positions, &matcher->allocator, &position, sizeof position);
    spl_lock_give(&matcher->grammar->lock);
}

void spl_matcher_commit(sampler_matcher *matcher)
{
    extend_trail(matcher, &matcher->trail.prepared, false);
}

sampler_status sampler_matcher_accept(sampler_matcher *matcher, sampler_token token)
{
    sampler_status status = sampler_matcher_check(matcher, token);
    if (status == SAMPLER_OK)
        status = spl_matcher_reserve(matcher, 1);
    if (status == SAMPLER_OK)
        extend_trail(matcher, &matcher->trail.ahead, false);
    return status;
}

void spl_matcher_bypass(sampler_matcher *matcher)
{
    extend_trail(matcher, last_position(matcher), true);
}

sampler_status sampler_matcher_rollback(sampler_matcher *matcher, size_t count)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    size_t accepted = spl_trail_length(&matcher->trail) - 1;
    if (count > accepted)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID,
                        "cannot roll back %zu tokens: %zu were accepted", count, accepted);
    spl_lock_take(&matcher->grammar->lock);
    matcher->trail.positions.size -= count * sizeof(spl_position);
    spl_lock_give(&matcher->grammar->lock);
    if (matcher->deadline.first_hurried > spl_trail_length(&matcher->trail))
        matcher->deadline.first_hurried = 0;
    return SAMPLER_OK;
}

sampler_status sampler_matcher_reset(sampler_matcher *matcher)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    matcher->deadline = (spl_deadline){0};
    sampler_matcher_rollback(matcher, spl_trail_length(&matcher->trail) - 1);
    spl_lock_take(&matcher->grammar->lock);
    *last_position(matcher) = matcher->trail.origin;
    spl_lock_give(&matcher->grammar->lock);
    return SAMPLER_OK;
}

bool sampler_matcher_can_end(const sampler_matcher *matcher)
{
    return matcher && last_position(matcher)->can_end;
}

bool sampler_matcher_has_ended(const sampler_matcher *matcher)
{
    return matcher && last_position(matcher)->has_ended;
}

bool spl_matcher_is_reasoning(const sampler_matcher *matcher)
{
    return last_position(matcher)->is_reasoning;
}

sampler_grammar *sampler_matcher_grammar(const sampler_matcher *matcher)
{
    return matcher ? matcher->grammar : NULL;
}

const char *sampler_matcher_error(const sampler_matcher *matcher)
{
    return matcher ? matcher->error.message : "the matcher is NULL";
}

/* ---- Life ----------------------------------------------------------------------------------- */

sampler_matcher *spl_matcher_new(sampler_grammar *grammar, const sampler_allocator *allocator)
{
    enum { FIRST_POSITIONS = 64 };
    sampler_matcher *matcher = spl_allocate(allocator, sizeof *matcher);
    if (!matcher)
        return NULL;
    *matcher = (sampler_matcher){.allocator = *allocator, .grammar = grammar};
    spl_trail *trail = &matcher->trail;
    if (!spl_buffer_reserve(&trail->positions, allocator, FIRST_POSITIONS * sizeof(spl_position))) {
        spl_release(allocator, matcher, sizeof *matcher);
        return NULL;
    }
    spl_buffer_append(&trail->positions, allocator, &grammar->start, sizeof grammar->start);
    trail->origin = grammar->start;

    spl_lock_take(&grammar->lock);
    grammar->references++;
    trail->next = grammar->trails;
    if (trail->next)
        trail->next->previous = trail;
    grammar->trails = trail;
    spl_lock_give(&grammar->lock);
    return matcher;
}

sampler_matcher *sampler_matcher_new(sampler_grammar *grammar)
{
    return grammar ? spl_matcher_new(grammar, &grammar->allocator) : NULL;
}

void sampler_matcher_free(sampler_matcher *matcher)
{
    if (!matcher)
        return;
    sampler_grammar *grammar = matcher->grammar;
    spl_trail *trail = &matcher->trail;
    spl_lock_take(&grammar->lock);
    *(trail->previous ? &trail->previous->next : &grammar->trails) = trail->next;
    if (trail->next)
        trail->next->previous = trail->previous;
    spl_lock_give(&grammar->lock);

    spl_buffer_free(&trail->positions, &matcher->allocator);
    spl_buffer_free(&matcher->end_tokens, &matcher->allocator);
    spl_release(&matcher->allocator, matcher, sizeof *matcher);
    sampler_grammar_free(grammar);
}

sampler_status spl_matcher_copy(sampler_matcher *to, const sampler_matcher *from, bool commit)
{
    if (to->grammar != from->grammar)
        return SAMPLER_ERROR_UNSUPPORTED;
    if (!spl_buffer_copy(&to->end_tokens, &to->allocator, &from->end_tokens, commit))
        return SAMPLER_ERROR_NO_MEMORY;
    spl_lock_take(&to->grammar->lock);
    bool has_room =
        spl_buffer_copy(&to->trail.positions, &to->allocator, &from->trail.positions, commit);
    if (commit)
        to->trail.origin = from->trail.origin;
    spl_lock_give(&to->grammar->lock);
    if (commit && has_room)
        to->deadline = from->deadline;
    return has_room ? SAMPLER_OK : SAMPLER_ERROR_NO_MEMORY;
}

sampler_matcher *spl_matcher_clone(const sampler_matcher *matcher,
                                   const sampler_allocator *allocator)
{
    sampler_matcher *clone = spl_matcher_new(matcher->grammar, allocator);
    if (clone && spl_matcher_copy(clone, matcher, true) != SAMPLER_OK) {
        sampler_matcher_free(clone);
        return NULL;
    }
    return clone;
}

sampler_matcher *sampler_matcher_clone(const sampler_matcher *matcher)
{
    return matcher ? spl_matcher_clone(matcher, &matcher->allocator) : NULL;
}
