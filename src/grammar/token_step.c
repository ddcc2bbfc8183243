/*
 * Reading one whole token.
 *
 * Terms read symbols, and a token can be read in three ways. Each gives a state, and all go on:
 *
 * - as its bytes, if it is text and no token terminal names it;
 * - as the symbol of its interval, by token terminals, and by free text if a terminal names it;
 * - as SPL_SYMBOL_SPECIAL, by free text, if it is neither text nor named.
 *
 * An end token is not read like that. It is allowed where the state is nullable, or where a literal
 * spells it and the state after it is. token_mask.c has the same rules for all tokens at once, and
 * the two must agree.
 */
#include "grammar/grammar.h"
#include "terms/derive.h"
#include "terms/free_text.h"
#include "terms/normal_form.h"

bool spl_reads_as_text(const spl_terms *terms, sampler_token token)
{
    return spl_piece_is_text(spl_vocab_piece(terms->vocab, token)) && !spl_is_named(terms, token);
}

static spl_term read_as_interval(spl_terms *terms, spl_term state, sampler_token token)
{
    size_t count = SPL_BUFFER_COUNT(&terms->token_intervals, spl_range);
    if (count == 0)
        return SPL_NOTHING;
    size_t interval = spl_ranges_seek(terms->token_intervals.data, count, (uint32_t)token);
    return spl_derive(terms, state, SPL_SYMBOL_TOKEN + (unsigned)interval);
}

/*
 * A grammar that resumes free text must do so at its first complete state, whichever reading finds
 * that. So two readings are united inside the wrapper, and one that has resumed wins.
 */
static spl_term unite_readings(spl_terms *terms, spl_term one, spl_term other)
{
    bool one_waits = spl_term_is(terms, one, SPL_TERM_THEN_RESUME);
    bool other_waits = spl_term_is(terms, other, SPL_TERM_THEN_RESUME);
    if (one == SPL_NOTHING || other == SPL_NOTHING || (!one_waits && !other_waits))
        return spl_unite_two(terms, one, other);
    if (!one_waits || !other_waits)
        return one_waits ? other : one;
    spl_node wrapper = *spl_node_of(terms, one);
    spl_term inner =
        spl_unite_two(terms, wrapper.wrapper.inner, spl_node_of(terms, other)->wrapper.inner);
    return spl_then_resume(terms, inner, wrapper.wrapper.triggers);
}

spl_term spl_state_after_token(sampler_grammar *grammar, spl_term state, sampler_token token)
{
    spl_terms *terms = &grammar->terms;
    const spl_token_trigger *trigger = spl_find_token_trigger(grammar, state, token);
    if (trigger)
        return trigger->state;

    sampler_piece piece = spl_vocab_piece(terms->vocab, token);
    spl_term unnamed = SPL_NOTHING;
    if (!spl_is_named(terms, token))
        unnamed = spl_piece_is_text(piece)
                      ? spl_derive_text(terms, state, piece.bytes, piece.length)
                      : spl_derive(terms, state, SPL_SYMBOL_SPECIAL);
    spl_term next = unite_readings(terms, unnamed, read_as_interval(terms, state, token));
    return spl_free_text_at_token_end(terms, next);
}

bool spl_may_end_with(spl_terms *terms, spl_term state, sampler_token token)
{
    if (spl_term_is_nullable(terms, state))
        return true;
    return spl_ranges_have(&terms->spelt_tokens, token) &&
           spl_term_is_nullable(terms, read_as_interval(terms, state, token));
}

spl_position spl_position_at(const spl_terms *terms, spl_term state)
{
    return (spl_position){.state = state,
                          .token = SAMPLER_NO_TOKEN,
                          .can_end = spl_term_is_nullable(terms, state),
                          .is_reasoning = spl_term_has(terms, state, SPL_IS_REASONING)};
}

spl_position spl_grammar_step(sampler_grammar *grammar, spl_position from, sampler_token token,
                              bool is_end)
{
    spl_terms *terms = &grammar->terms;
    from.token = token;
    if (token == SAMPLER_NO_TOKEN)
        return from;

    spl_term state;
    if (is_end)
        state = spl_may_end_with(terms, from.state, token) ? SPL_EMPTY : SPL_NOTHING;
    else
        state = spl_state_after_token(grammar, from.state, token);
    spl_position to = spl_position_at(terms, spl_terms_ok(terms) ? state : SPL_NOTHING);
    to.token = token;
    to.has_ended = is_end;
    return to;
}

int spl_grammar_forced_byte(sampler_grammar *grammar, spl_term state)
{
    spl_terms *terms = &grammar->terms;
    const spl_memo *memo = spl_memo_of(terms, state);
    if (!memo || spl_term_is_nullable(terms, state))
        return -1;

    const spl_partition *partition = memo->partition;
    int forced = -1;
    for (size_t i = 1; i < partition->classes; i++) {
        unsigned symbol = spl_class_example(partition, i);
        if (partition->is_inexact && spl_derive(terms, state, symbol) == SPL_NOTHING)
            continue;
        if (forced >= 0 || !spl_class_is_one_byte(partition, i))
            return -1;
        forced = (int)symbol;
    }
    return forced;
}
