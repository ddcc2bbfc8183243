/*
 * A mark such as `<tool_call>` may come as one special token or spelt out, so its first byte is not
 * forced. But both ways write the same text and go on in the same way, and a model was trained on
 * the token. So the token counts as the only way on.
 */
#include "grammar/sole_token.h"

#include "terms/derive.h"
#include "terms/inclusion.h"

typedef struct token_tally {
    sampler_token token; /* the last that was found */
    bool has_several;
} token_tally;

static void tally_token(token_tally *tally, sampler_token token)
{
    tally->has_several |= tally->token != SAMPLER_NO_TOKEN && tally->token != token;
    tally->token = token;
}

static void tally_terminals(sampler_matcher *matcher, spl_term state, token_tally *tally)
{
    spl_terms *terms = &matcher->grammar->terms;
    const spl_range *intervals = terms->token_intervals.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&terms->token_intervals, spl_range); i++) {
        if (spl_derive(terms, state, SPL_SYMBOL_TOKEN + (unsigned)i) == SPL_NOTHING)
            continue;
        for (uint32_t id = intervals[i].first; id <= intervals[i].last && !tally->has_several; id++)
            if (!spl_matcher_is_end_token(matcher, (sampler_token)id))
                tally_token(tally, (sampler_token)id);
    }
}

static void tally_end_tokens(sampler_matcher *matcher, spl_term state, token_tally *tally)
{
    const spl_buffer *shared = &matcher->grammar->vocab->end_tokens;
    for (size_t i = 0; i < spl_token_count(shared); i++) {
        sampler_token token = ((const sampler_token *)shared->data)[i];
        if (spl_may_end_with(SPL_IN_TURN(matcher->grammar), state, token))
            tally_token(tally, token);
    }

    const spl_range *own = matcher->end_tokens.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&matcher->end_tokens, spl_range); i++) {
        for (uint32_t id = own[i].first; id <= own[i].last; id++)
            if (spl_may_end_with(SPL_IN_TURN(matcher->grammar), state, (sampler_token)id))
                tally_token(tally, (sampler_token)id);
    }
}

/* Whether all text from here starts with the token's spelling, and goes on as after the token. */
static bool text_only_spells(sampler_grammar *grammar, spl_term state, sampler_token token)
{
    spl_terms *terms = &grammar->terms;
    spl_access *access = SPL_IN_TURN(grammar);
    sampler_piece spelling = spl_vocab_piece(grammar->vocab, token);
    spl_term spelt = state;
    for (size_t i = 0; i < spelling.length; i++) {
        unsigned byte = (uint8_t)spelling.bytes[i];
        if (spl_term_is_nullable(terms, spelt) ||
            spl_next_readable_byte(access, spelt, 0) != byte ||
            spl_next_readable_byte(access, spelt, byte + 1) <= UINT8_MAX)
            return false;
        spelt = spl_derive(terms, spelt, byte);
    }
    return spelling.length > 0 &&
           spl_surely_includes(terms, spl_state_after_token(access, state, token), spelt);
}

sampler_token spl_sole_token(sampler_matcher *matcher, spl_term state)
{
    token_tally tally = {SAMPLER_NO_TOKEN, false};
    tally_terminals(matcher, state, &tally);
    tally_end_tokens(matcher, state, &tally);
    if (tally.token == SAMPLER_NO_TOKEN || tally.has_several)
        return SAMPLER_NO_TOKEN;

    bool reads_text = spl_next_readable_byte(SPL_IN_TURN(matcher->grammar), state, 0) <= UINT8_MAX;
    if (reads_text && !text_only_spells(matcher->grammar, state, tally.token))
        return SAMPLER_NO_TOKEN;
    return tally.token;
}
