/*
 * From bytes to whole tokens.
 *
 * Terms read bytes, and masks/ knows only tokens that are text. This file adds the tokens that are
 * not: end tokens, which are allowed exactly where the state is nullable; those that a token
 * terminal names, which are read as one symbol; and special tokens in free text, which may be
 * triggers. Each rule is here twice, for reading one token and for a mask, and the two must agree.
 */
#include "base/error.h"
#include "grammar/grammar.h"
#include "terms/derive.h"
#include "terms/normal_form.h"
#include "terms/triggers.h"

static size_t range_count(const spl_buffer *ranges)
{
    return SPL_BUFFER_COUNT(ranges, spl_range);
}

/* The state of free text that `state` is, or SPL_NOTHING. */
static spl_term free_text_of(const spl_terms *terms, spl_term state)
{
    if (spl_term_is(terms, state, SPL_TERM_LEADING_SPACE))
        state = spl_node_of(terms, state)->wrapper.inner;
    return spl_term_is(terms, state, SPL_TERM_FREE_TEXT) ? state : SPL_NOTHING;
}

/* ---- Reading one token ---------------------------------------------------------------------- */

bool spl_reads_as_text(const spl_terms *terms, sampler_token token)
{
    const spl_buffer *named = &terms->named_tokens;
    spl_range id = {(uint32_t)token, (uint32_t)token};
    return spl_piece_is_text(spl_vocab_piece(terms->vocab, token)) &&
           !spl_ranges_touch(named->data, range_count(named), id);
}

/*
 * A token can be text and also match a negated terminal, and then both readings go on. If one has
 * completed the grammar and resumed free text, it wins: free text allows all that the other would.
 */
static spl_term unite_readings(spl_terms *terms, spl_term one, spl_term other)
{
    if (one == SPL_NOTHING || other == SPL_NOTHING || terms->late_start.resumed == SPL_NOTHING)
        return spl_unite_two(terms, one, other);
    if (free_text_of(terms, one) || free_text_of(terms, other))
        return free_text_of(terms, one) ? one : other;
    spl_term inner =
        spl_unite_two(terms, spl_child_at(terms, one, 0), spl_child_at(terms, other, 0));
    return spl_then_resume(terms, inner);
}

static spl_term read_in_grammar(spl_terms *terms, spl_term state, sampler_token token)
{
    const spl_buffer *intervals = &terms->token_intervals;
    sampler_piece piece = spl_vocab_piece(terms->vocab, token);
    spl_term as_text = SPL_NOTHING;
    if (spl_reads_as_text(terms, token))
        as_text = spl_derive_text(terms, state, piece.bytes, piece.length);
    if (intervals->size == 0)
        return as_text;

    size_t interval = spl_ranges_seek(intervals->data, range_count(intervals), (uint32_t)token);
    spl_term as_token = spl_derive(terms, state, SPL_SYMBOL_TOKEN + (unsigned)interval);
    return unite_readings(terms, as_text, as_token);
}

static const spl_token_trigger *find_trigger(const sampler_grammar *grammar, sampler_token token)
{
    const spl_token_trigger *triggers = grammar->token_triggers.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&grammar->token_triggers, spl_token_trigger); i++) {
        if (triggers[i].token == token)
            return &triggers[i];
    }
    return NULL;
}

static spl_term read_token(sampler_grammar *grammar, spl_term state, sampler_token token)
{
    spl_terms *terms = &grammar->terms;
    if (!free_text_of(terms, state))
        return read_in_grammar(terms, state, token);

    const spl_token_trigger *trigger = find_trigger(grammar, token);
    if (trigger)
        return trigger->state;
    if (!spl_reads_as_text(terms, token))
        return spl_free_text_start(terms, spl_term_is_nullable(terms, state), false);
    sampler_piece piece = spl_vocab_piece(terms->vocab, token);
    return spl_derive_text(terms, state, piece.bytes, piece.length);
}

spl_position spl_grammar_step(sampler_grammar *grammar, spl_position from, sampler_token token)
{
    spl_position to = from;
    to.token = token;
    if (token == SAMPLER_NO_TOKEN)
        return to;

    to.has_ended = spl_vocab_piece(grammar->vocab, token).flags & SAMPLER_PIECE_END;
    if (to.has_ended)
        to.state = from.can_end ? SPL_EMPTY : SPL_NOTHING;
    else
        to.state = read_token(grammar, from.state, token);
    if (!spl_terms_ok(&grammar->terms))
        to.state = SPL_NOTHING;
    to.can_end = spl_term_is_nullable(&grammar->terms, to.state);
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

/* ---- All tokens at once --------------------------------------------------------------------- */

typedef struct token_mask {
    uint32_t *bits;
    size_t words;
} token_mask;

static void put_range(token_mask mask, spl_range range, bool is_allowed)
{
    for (size_t word = range.first / 32; word <= range.last / 32 && word < mask.words; word++) {
        uint32_t part = UINT32_MAX;
        if (word == range.first / 32)
            part <<= range.first % 32;
        if (word == range.last / 32)
            part &= UINT32_MAX >> (31 - range.last % 32);
        mask.bits[word] = is_allowed ? mask.bits[word] | part : mask.bits[word] & ~part;
    }
}

static void put_token(token_mask mask, sampler_token token, bool is_allowed)
{
    put_range(mask, (spl_range){(uint32_t)token, (uint32_t)token}, is_allowed);
}

static void put_tokens(token_mask mask, const spl_buffer *tokens, bool is_allowed)
{
    for (size_t i = 0; i < spl_token_count(tokens); i++)
        put_token(mask, ((const sampler_token *)tokens->data)[i], is_allowed);
}

static void put_free_tokens(const sampler_grammar *grammar, token_mask mask)
{
    put_tokens(mask, &grammar->vocab->other_tokens, true);
    const spl_token_trigger *triggers = grammar->token_triggers.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&grammar->token_triggers, spl_token_trigger); i++)
        put_token(mask, triggers[i].token, triggers[i].state != SPL_NOTHING);
}

static void put_terminals(spl_terms *terms, spl_term state, token_mask mask)
{
    const spl_range *intervals = terms->token_intervals.data;
    for (size_t i = 0; i < range_count(&terms->token_intervals); i++) {
        if (spl_derive(terms, state, SPL_SYMBOL_TOKEN + (unsigned)i) != SPL_NOTHING)
            put_range(mask, intervals[i], true);
    }
}

void spl_grammar_mask(sampler_grammar *grammar, spl_term state, uint32_t *bits, size_t words)
{
    spl_terms *terms = &grammar->terms;
    const spl_stored_mask *stored = spl_mask_of(&grammar->masker, state);
    if (!stored)
        return;
    spl_stored_mask_write(stored, bits, words);

    token_mask mask = {bits, words};
    bool is_free = free_text_of(terms, state);
    const spl_range *named = terms->named_tokens.data;
    for (size_t i = 0; i < range_count(&terms->named_tokens); i++)
        put_range(mask, named[i], is_free);
    if (is_free)
        put_free_tokens(grammar, mask);
    else
        put_terminals(terms, state, mask);
    put_tokens(mask, &grammar->vocab->end_tokens, spl_term_is_nullable(terms, state));
}

/* ---- The start ------------------------------------------------------------------------------ */

static void add_token_trigger(sampler_grammar *grammar, const sampler_trigger *trigger)
{
    spl_terms *terms = &grammar->terms;
    spl_term inner = terms->late_start.grammar;
    spl_token_trigger entry = {trigger->token, spl_then_resume(terms, inner)};
    if (!(trigger->flags & SAMPLER_TRIGGER_MARKER)) {
        /* The grammar reads this token even if it is complete without it. */
        if (terms->late_start.resumed != SPL_NOTHING)
            inner = spl_intern(terms, SPL_TERM_THEN_RESUME, inner, 0, 0);
        entry.state = read_in_grammar(terms, inner, trigger->token);
    }
    if (!find_trigger(grammar, trigger->token))
        spl_terms_append(terms, &grammar->token_triggers, &entry, sizeof entry);
}

sampler_status spl_grammar_finish(sampler_grammar *grammar, spl_term start,
                                  const sampler_grammar_options *options, sampler_error *error)
{
    spl_terms *terms = &grammar->terms;
    if (options->trigger_count > 0) {
        terms->late_start.grammar = start;
        if (options->resume)
            terms->late_start.resumed = spl_free_text_start(terms, true, true);
        for (size_t i = 0; i < options->trigger_count; i++) {
            if (options->triggers[i].kind == SAMPLER_TRIGGER_TOKEN)
                add_token_trigger(grammar, &options->triggers[i]);
        }
        start = spl_free_text_start(terms, !options->hold_end, true);
    }
    if (options->strip_leading_space)
        start = spl_intern(terms, SPL_TERM_LEADING_SPACE, start, 0, 0);

    grammar->start =
        (spl_position){start, SAMPLER_NO_TOKEN, spl_term_is_nullable(terms, start), false};
    spl_terms_seal(terms);
    return spl_terms_status(terms, error);
}
