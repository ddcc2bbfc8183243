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
#include "grammar/token_step.h"

#include "terms/free_text.h"
#include "terms/normal_form.h"

bool spl_reads_as_text(const spl_terms *terms, sampler_token token)
{
    return spl_piece_is_text(spl_vocab_piece(terms->vocab, token)) && !spl_is_named(terms, token);
}

static spl_term read_as_bytes(spl_access *access, spl_term state, sampler_piece piece)
{
    for (size_t i = 0; i < piece.length && state != SPL_NOTHING; i++)
        state = spl_access_derive(access, state, (uint8_t)piece.bytes[i]);
    return state;
}

static spl_term read_as_interval(spl_access *access, spl_term state, sampler_token token)
{
    const spl_terms *terms = &access->grammar->terms;
    size_t count = SPL_BUFFER_COUNT(&terms->token_intervals, spl_range);
    if (count == 0)
        return SPL_NOTHING;
    size_t interval = spl_ranges_seek(terms->token_intervals.data, count, (uint32_t)token);
    return spl_access_derive(access, state, SPL_SYMBOL_TOKEN + (unsigned)interval);
}

/*
 * A grammar that resumes free text must do so at its first complete state, whichever reading finds
 * that. So two readings are united inside the wrapper, and one that has resumed wins.
 */
static spl_term unite_readings(spl_access *access, spl_term one, spl_term other)
{
    if (one == SPL_NOTHING || other == SPL_NOTHING)
        return one == SPL_NOTHING ? other : one;
    if (!spl_has_turn(access))
        return spl_miss(access);

    spl_terms *terms = &access->grammar->terms;
    bool one_waits = spl_term_is(terms, one, SPL_TERM_THEN_RESUME);
    bool other_waits = spl_term_is(terms, other, SPL_TERM_THEN_RESUME);
    if (!one_waits && !other_waits)
        return spl_unite_two(terms, one, other);
    if (!one_waits || !other_waits)
        return one_waits ? other : one;
    spl_node wrapper = *spl_node_of(terms, one);
    spl_term inner =
        spl_unite_two(terms, wrapper.wrapper.inner, spl_node_of(terms, other)->wrapper.inner);
    return spl_then_resume(terms, inner, wrapper.wrapper.triggers);
}

spl_term spl_with_token_terminals(spl_access *access, spl_term state, sampler_token token,
                                  spl_term after_bytes)
{
    return unite_readings(access, after_bytes, read_as_interval(access, state, token));
}

spl_term spl_state_at_token_end(spl_access *access, spl_term state)
{
    if (spl_has_turn(access))
        return spl_free_text_at_token_end(&access->grammar->terms, state);
    return spl_access_traits(access, state).fires_trigger ? spl_miss(access) : state;
}

spl_term spl_state_after_token(spl_access *access, spl_term state, sampler_token token)
{
    const sampler_grammar *grammar = access->grammar;
    const spl_token_trigger *trigger = spl_find_token_trigger(grammar, token);
    if (trigger && spl_access_traits(access, state).awaits_late_start)
        return trigger->state;

    sampler_piece piece = spl_vocab_piece(grammar->vocab, token);
    spl_term unnamed = SPL_NOTHING;
    if (!spl_is_named(&grammar->terms, token))
        unnamed = spl_piece_is_text(piece) ? read_as_bytes(access, state, piece)
                                           : spl_access_derive(access, state, SPL_SYMBOL_SPECIAL);
    return spl_state_at_token_end(access, spl_with_token_terminals(access, state, token, unnamed));
}

bool spl_may_end_with(spl_access *access, spl_term state, sampler_token token)
{
    if (spl_access_traits(access, state).can_end)
        return true;
    return spl_ranges_have(&access->grammar->terms.spelt_tokens, token) &&
           spl_access_traits(access, read_as_interval(access, state, token)).can_end;
}

spl_position spl_position_at(const spl_terms *terms, spl_term state)
{
    return (spl_position){.state = state,
                          .token = SAMPLER_NO_TOKEN,
                          .can_end = spl_term_is_nullable(terms, state),
                          .is_reasoning = spl_term_has(terms, state, SPL_IS_REASONING)};
}

spl_position spl_grammar_step(spl_access *access, spl_position from, sampler_token token,
                              bool is_end)
{
    from.token = token;
    if (token == SAMPLER_NO_TOKEN)
        return from;

    spl_term state;
    if (is_end)
        state = spl_may_end_with(access, from.state, token) ? SPL_EMPTY : SPL_NOTHING;
    else
        state = spl_state_after_token(access, from.state, token);
    spl_traits traits = spl_access_traits(access, state);
    return (spl_position){.state = spl_access_ok(access) ? state : SPL_NOTHING,
                          .token = token,
                          .can_end = traits.can_end,
                          .has_ended = is_end,
                          .is_reasoning = traits.is_reasoning};
}

unsigned spl_next_readable_byte(spl_access *access, spl_term state, unsigned byte)
{
    const spl_memo *memo = spl_access_memo(access, state);
    if (!memo)
        return UINT8_MAX + 1;
    while ((byte = spl_next_byte(memo->partition, byte)) <= UINT8_MAX &&
           spl_access_derive(access, state, byte) == SPL_NOTHING)
        byte++;
    return byte;
}

bool spl_reads_token_terminal(spl_access *access, spl_term state)
{
    size_t count = SPL_BUFFER_COUNT(&access->grammar->terms.token_intervals, spl_range);
    for (size_t i = 0; i < count; i++) {
        if (spl_access_derive(access, state, SPL_SYMBOL_TOKEN + (unsigned)i) != SPL_NOTHING)
            return true;
    }
    return false;
}

int spl_grammar_forced_byte(spl_access *access, spl_term state)
{
    const spl_memo *memo = spl_access_memo(access, state);
    if (!memo || spl_access_traits(access, state).can_end)
        return -1;

    const spl_partition *partition = memo->partition;
    int forced = -1;
    for (size_t i = 1; i < partition->classes; i++) {
        unsigned symbol = spl_class_example(partition, i);
        if (partition->is_inexact && spl_access_derive(access, state, symbol) == SPL_NOTHING)
            continue;
        if (forced >= 0 || !spl_class_is_one_byte(partition, i))
            return -1;
        forced = (int)symbol;
    }
    return spl_access_ok(access) ? forced : -1;
}
