/* Saying why a token is refused. */
#ifndef SPL_GRAMMAR_REFUSAL_H
#define SPL_GRAMMAR_REFUSAL_H

#include "grammar/grammar.h"

/*
 * Records the failure for a token that may not follow `from`, with its bytes and what could have
 * come instead, and returns its status. It runs under the lock, and leaves the terms unfailed.
 */
sampler_status spl_refuse_token(sampler_grammar *grammar, spl_position from, sampler_token token,
                                bool is_end, sampler_error *error);

#endif
