/* A budget of tokens for a matcher with a guard, whose ledger stands where `state` does. */
#ifndef SPL_ENDING_GUARDED_H
#define SPL_ENDING_GUARDED_H

#include "ending/gauge.h"
#include "grammar/guard.h"

/* As spl_tokens_needed, for a plan without repeats. */
spl_length spl_guarded_tokens_needed(spl_gauge *gauge, spl_guard *guard, spl_term state,
                                     spl_length budget);

/* Whether a token that the guard allows, and that is no end token, leaves room for such a plan. */
bool spl_guarded_admits(spl_gauge *gauge, spl_guard *guard, spl_term state, sampler_token token,
                        spl_length budget);

/* Takes all others out of the mask, and returns whether there were any. */
bool spl_guarded_narrow(spl_gauge *gauge, spl_guard *guard, spl_term state, spl_length budget,
                        spl_token_mask mask);

#endif
