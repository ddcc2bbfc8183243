/*
 * Reading a text that a chat template has put into the prompt. The template's tokenizer has turned
 * each spelling of a special token into that token, so the longest such token is read first. So is
 * a token that the grammar knows only by its id. Everything else is read as bytes.
 */
#include "grammar/prefill.h"

#include "terms/derive.h"
#include "vocab/specials.h"

/* The longest token so far that starts the text and that the state can read. */
typedef struct reading {
    spl_term state;
    size_t length;
    sampler_token token;
} reading;

static void try_reading(sampler_grammar *grammar, spl_term state, sampler_token token,
                        reading *best)
{
    size_t length = spl_vocab_piece(grammar->vocab, token).length;
    spl_term next = length > best->length
                        ? spl_state_after_token(SPL_IN_TURN(grammar), state, token)
                        : SPL_NOTHING;
    if (next != SPL_NOTHING)
        *best = (reading){next, length, token};
}

size_t spl_read_prefill_piece(sampler_grammar *grammar, spl_guard *guard, spl_term *state,
                              sampler_text text)
{
    spl_terms *terms = &grammar->terms;
    reading best = {SPL_NOTHING, 0, SAMPLER_NO_TOKEN};
    for (spl_special_search found = {0}; spl_next_special(grammar->vocab, text, &found);) {
        for (size_t i = 0; i < found.count; i++)
            try_reading(grammar, *state, found.tokens[i], &best);
    }

    const spl_trie_node *node = spl_vocab_root(grammar->vocab);
    for (size_t i = 0; i < text.length && (node = spl_trie_child(node, (uint8_t)text.bytes[i]));
         i++) {
        if (node->token != SAMPLER_NO_TOKEN &&
            (spl_is_named(terms, node->token) || (spl_find_token_trigger(grammar, node->token) &&
                                                  spl_awaits_late_start(grammar, *state))))
            try_reading(grammar, *state, node->token, &best);
    }

    spl_access *access = SPL_IN_TURN(grammar);
    uint8_t byte = (uint8_t)text.bytes[0];
    if (!guard)
        *state = best.length > 0 ? best.state : spl_derive(terms, *state, byte);
    else if (best.length > 0)
        *state =
            spl_guard_step(guard, access, (spl_position){.state = *state}, best.token, false).state;
    else
        *state = spl_guard_read_byte(&guard->ledger, access, *state, byte);
    if (*state == SPL_NOTHING || (guard && !spl_is_viable(guard, access, *state)))
        return 0;
    return spl_max(best.length, 1);
}
