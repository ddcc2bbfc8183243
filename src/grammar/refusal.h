/* Saying why a token is refused. */
#ifndef SPL_GRAMMAR_REFUSAL_H
#define SPL_GRAMMAR_REFUSAL_H

#include "grammar/token_step.h"

/*
 * Records the failure for a token that may not follow `from`, with its bytes and what could have
 * come instead, and returns its status. It leaves the terms unfailed, but a reader may miss.
 */
sampler_status spl_refuse_token(spl_access *access, spl_position from, sampler_token token,
                                bool is_end, sampler_error *error);

#endif
