/*
 * Putting a question to the grammar about a matcher's present state: first as a reader, and in a
 * turn only if that misses (access.h).
 *
 * A question works on a copy of the last position, `ahead`. That copy is in the trail because in a
 * turn a collection may run between two tokens, and renumbers the states that it finds there. No
 * later question reads `ahead`, so none can change what follows.
 */
#include "grammar/matcher.h"

/* A long rollback can land on a state that was collected. */
static void replay_to_last(spl_access *access, spl_trail *trail)
{
    size_t last = spl_trail_length(trail) - 1;
    trail->replayed = last;
    while (spl_trail_at(trail, trail->replayed)->state == SPL_UNKNOWN)
        trail->replayed--;

    while (trail->replayed < last) {
        spl_position *from = spl_trail_at(trail, trail->replayed);
        spl_term state = spl_grammar_step(access, *from, from[1].token, from[1].has_ended).state;
        if (state == SPL_NOTHING)
            return;
        from[1].state = state;
        trail->replayed++;
        spl_grammar_refresh(access->grammar);
    }
}

/* Takes the turn, and puts the last position in `ahead`. False if the terms have failed. */
static bool enter(sampler_matcher *matcher)
{
    sampler_grammar *grammar = matcher->grammar;
    spl_take_turn(&grammar->terms.turns);
    matcher->trail.ahead.state = SPL_NOTHING;
    spl_grammar_refresh(grammar);
    if (matcher->guard)
        spl_guard_catch_up(matcher->guard, SPL_IN_TURN(grammar), &matcher->trail);
    else
        replay_to_last(SPL_IN_TURN(grammar), &matcher->trail);
    if (!spl_terms_ok(&grammar->terms))
        return false;
    matcher->trail.ahead = *spl_last_position(matcher);
    return true;
}

static sampler_status leave(sampler_matcher *matcher)
{
    spl_terms *terms = &matcher->grammar->terms;
    sampler_status status = spl_terms_status(terms, &matcher->error);
    spl_end_turn(&terms->turns);
    return status;
}

sampler_status spl_matcher_ask(sampler_matcher *matcher, spl_matcher_question *question,
                               void *context)
{
    if (enter(matcher))
        question(matcher, matcher->trail.ahead.state, context);
    return leave(matcher);
}

sampler_status spl_matcher_look_up(sampler_matcher *matcher, spl_matcher_lookup *lookup,
                                   void *context)
{
    spl_trail *trail = &matcher->trail;
    spl_access access = spl_begin_reading_grammar(matcher->grammar, trail);
    if (matcher->guard)
        spl_guard_catch_up(matcher->guard, &access, trail);
    if (access.has_missed || spl_last_position(matcher)->state == SPL_UNKNOWN) {
        spl_miss(&access);
    } else {
        trail->ahead = *spl_last_position(matcher);
        lookup(matcher, &access, context);
    }
    spl_end_reading(&trail->reader);
    if (!access.has_missed)
        return SAMPLER_OK;

    if (enter(matcher))
        lookup(matcher, SPL_IN_TURN(matcher->grammar), context);
    return leave(matcher);
}
