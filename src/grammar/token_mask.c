/*
 * The whole mask of a state. masks/ knows only the tokens that are text, read as their bytes. This
 * file corrects its result for all the others, by the rules of token_step.c.
 */
#include "grammar/token_step.h"

static void put_range(spl_token_mask mask, spl_range range, bool is_allowed)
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

static void put_ranges(spl_token_mask mask, const spl_buffer *ranges, bool is_allowed)
{
    for (size_t i = 0; i < SPL_BUFFER_COUNT(ranges, spl_range); i++)
        put_range(mask, ((const spl_range *)ranges->data)[i], is_allowed);
}

static void put_token(spl_token_mask mask, sampler_token token, bool is_allowed)
{
    put_range(mask, (spl_range){(uint32_t)token, (uint32_t)token}, is_allowed);
}

static void put_intervals(spl_access *access, spl_term state, spl_token_mask mask)
{
    const spl_terms *terms = &access->grammar->terms;
    const spl_range *intervals = terms->token_intervals.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&terms->token_intervals, spl_range); i++) {
        if (spl_access_derive(access, state, SPL_SYMBOL_TOKEN + (unsigned)i) != SPL_NOTHING)
            put_range(mask, intervals[i], true);
    }
}

static void put_token_triggers(const sampler_grammar *grammar, spl_token_mask mask)
{
    const spl_token_trigger *triggers = grammar->token_triggers.data;
    for (size_t i = SPL_BUFFER_COUNT(&grammar->token_triggers, spl_token_trigger); i-- > 0;)
        put_token(mask, triggers[i].token, triggers[i].state != SPL_NOTHING);
}

void spl_grammar_mask(spl_access *access, spl_term state, spl_token_mask mask)
{
    const sampler_grammar *grammar = access->grammar;
    const spl_stored_mask *stored = spl_access_mask(access, state);
    if (!stored)
        return;
    spl_stored_mask_write(stored, mask.bits, mask.words);

    if (spl_access_derive(access, state, SPL_SYMBOL_SPECIAL) != SPL_NOTHING)
        put_ranges(mask, &grammar->vocab->other_ranges, true);
    put_ranges(mask, &grammar->terms.named_tokens, false);
    put_intervals(access, state, mask);
    if (spl_access_traits(access, state).awaits_late_start)
        put_token_triggers(grammar, mask);

    const sampler_token *end_tokens = grammar->vocab->end_tokens.data;
    for (size_t i = 0; i < spl_token_count(&grammar->vocab->end_tokens); i++)
        put_token(mask, end_tokens[i], spl_may_end_with(access, state, end_tokens[i]));
}

sampler_token spl_mask_end_tokens(spl_access *access, spl_term state, const spl_buffer *ranges,
                                  spl_token_mask mask)
{
    sampler_token held_back = SAMPLER_NO_TOKEN;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(ranges, spl_range); i++) {
        spl_range range = ((const spl_range *)ranges->data)[i];
        for (sampler_token token = (sampler_token)range.first; (uint32_t)token <= range.last;
             token++) {
            bool may_end = spl_may_end_with(access, state, token);
            held_back = !may_end && spl_token_mask_has(mask, token) ? token : held_back;
            put_token(mask, token, may_end);
        }
    }
    return held_back;
}
