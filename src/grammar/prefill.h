/* Reading the start of a reply that the prompt holds. For start.c. */
#ifndef SPL_GRAMMAR_PREFILL_H
#define SPL_GRAMMAR_PREFILL_H

#include "grammar/guard.h"

/*
 * Moves a state past the first token or byte of a text, and returns its length; 0 if refused. The
 * guard's ledger moves too, unless the guard is NULL. It needs the turn.
 */
size_t spl_read_prefill_piece(sampler_grammar *grammar, spl_guard *guard, spl_term *state,
                              sampler_text text);

#endif
