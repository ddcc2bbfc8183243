/*
 * A matcher is a trail of positions in a shared grammar, one for each token that it has accepted.
 * This file keeps the trail. ask.c, matcher_read.c and matcher_mask.c consult the grammar.
 */
#include "grammar/matcher.h"

#include "base/error.h"

bool spl_matcher_is_end_token(const sampler_matcher *matcher, sampler_token token)
{
    return sampler_vocab_piece(matcher->grammar->vocab, token).flags & SAMPLER_PIECE_END ||
           spl_ranges_have(&matcher->end_tokens, token);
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

/* ---- The trail ------------------------------------------------------------------------------ */

/* Between these two no collection runs, which would read and renumber the trails. */
static void hold_trail(sampler_matcher *matcher)
{
    spl_begin_reading(&matcher->grammar->terms.readers, &matcher->trail.reader);
}

static void release_trail(sampler_matcher *matcher)
{
    spl_end_reading(&matcher->trail.reader);
}

sampler_status spl_matcher_reserve(sampler_matcher *matcher, size_t count)
{
    spl_buffer *positions = &matcher->trail.positions;
    if (count <= (positions->capacity - positions->size) / sizeof(spl_position))
        return SAMPLER_OK;

    hold_trail(matcher);
    bool has_room = count < SIZE_MAX / 4 / sizeof(spl_position) &&
                    spl_buffer_reserve(positions, &matcher->allocator,
                                       positions->size + count * sizeof(spl_position));
    release_trail(matcher);
    return has_room ? SAMPLER_OK : spl_fail_memory(&matcher->error);
}

static void extend_trail(sampler_matcher *matcher, const spl_position *like, bool is_bypass)
{
    hold_trail(matcher);
    spl_position position = *like;
    position.token = is_bypass ? SAMPLER_NO_TOKEN : position.token;
    spl_buffer_append(&matcher->trail.positions, &matcher->allocator, &position, sizeof position);
    release_trail(matcher);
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
    extend_trail(matcher, spl_last_position(matcher), true);
}

sampler_status sampler_matcher_rollback(sampler_matcher *matcher, size_t count)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    size_t accepted = spl_trail_length(&matcher->trail) - 1;
    if (count > accepted)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID,
                        "cannot roll back %zu tokens: %zu were accepted", count, accepted);
    hold_trail(matcher);
    matcher->trail.positions.size -= count * sizeof(spl_position);
    release_trail(matcher);
    if (matcher->guard)
        spl_guard_shorten(matcher->guard, spl_trail_length(&matcher->trail));
    if (matcher->deadline.first_hurried > spl_trail_length(&matcher->trail))
        matcher->deadline.first_hurried = 0;
    return SAMPLER_OK;
}

sampler_status sampler_matcher_reset(sampler_matcher *matcher)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    matcher->deadline = (spl_deadline){0};
    matcher->healed.size = 0;
    sampler_matcher_rollback(matcher, spl_trail_length(&matcher->trail) - 1);
    hold_trail(matcher);
    *spl_last_position(matcher) = matcher->trail.origin;
    release_trail(matcher);
    if (matcher->guard)
        spl_guard_mark(matcher->guard, 0)->unread = 0;
    return SAMPLER_OK;
}

bool sampler_matcher_can_end(const sampler_matcher *matcher)
{
    return matcher && spl_last_position(matcher)->can_end;
}

bool sampler_matcher_has_ended(const sampler_matcher *matcher)
{
    return matcher && spl_last_position(matcher)->has_ended;
}

bool spl_matcher_is_reasoning(const sampler_matcher *matcher)
{
    return spl_last_position(matcher)->is_reasoning;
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
    if (grammar->terms.has_checks)
        matcher->guard = spl_guard_new(&matcher->allocator);
    if ((grammar->terms.has_checks && !matcher->guard) ||
        !spl_buffer_reserve(&trail->positions, allocator, FIRST_POSITIONS * sizeof(spl_position))) {
        spl_guard_free(matcher->guard);
        spl_release(allocator, matcher, sizeof *matcher);
        return NULL;
    }
    spl_buffer_append(&trail->positions, allocator, &grammar->start, sizeof grammar->start);
    trail->origin = grammar->start;

    spl_readers *readers = &grammar->terms.readers;
    spl_lock_take(&readers->lock);
    grammar->references++;
    spl_readers_add(readers, &trail->reader);
    spl_lock_give(&readers->lock);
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
    spl_readers *readers = &grammar->terms.readers;
    spl_lock_take(&readers->lock);
    grammar->hits_of_freed_matchers += trail->hits;
    spl_readers_remove(readers, &trail->reader);
    spl_lock_give(&readers->lock);

    spl_buffer_free(&trail->positions, &matcher->allocator);
    spl_guard_free(matcher->guard);
    spl_buffer_free(&matcher->end_tokens, &matcher->allocator);
    spl_buffer_free(&matcher->prefill, &matcher->allocator);
    spl_buffer_free(&matcher->healed, &matcher->allocator);
    spl_release(&matcher->allocator, matcher, sizeof *matcher);
    sampler_grammar_free(grammar);
}

sampler_status spl_matcher_copy(sampler_matcher *to, const sampler_matcher *from, bool commit)
{
    if (to->grammar != from->grammar)
        return SAMPLER_ERROR_UNSUPPORTED;
    if (!spl_buffer_copy(&to->end_tokens, &to->allocator, &from->end_tokens, commit) ||
        (to->guard && !spl_guard_copy(to->guard, from->guard, commit)))
        return SAMPLER_ERROR_NO_MEMORY;
    if (!spl_buffer_copy(&to->prefill, &to->allocator, &from->prefill, commit) ||
        !spl_buffer_copy(&to->healed, &to->allocator, &from->healed, commit))
        return SAMPLER_ERROR_NO_MEMORY;
    hold_trail(to);
    bool has_room =
        spl_buffer_copy(&to->trail.positions, &to->allocator, &from->trail.positions, commit);
    if (commit)
        to->trail.origin = from->trail.origin;
    release_trail(to);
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
