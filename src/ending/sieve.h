/* Removing from a mask the tokens that leave too little of a budget. */
#ifndef SPL_ENDING_SIEVE_H
#define SPL_ENDING_SIEVE_H

#include "ending/gauge.h"

/*
 * Of the state's mask, keeps the end tokens and those after which a plan fits in what is left. The
 * state's own plan must fit in `budget`. Returns whether it removed a token. Other threads may have
 * turns meanwhile.
 */
bool spl_sieve_mask(spl_gauge *gauge, spl_term state, spl_length budget, spl_token_mask mask);

/* Keeps only the end tokens and the first token of a plan. Returns whether it removed one. */
bool spl_keep_only_planned(spl_gauge *gauge, sampler_token planned, spl_token_mask mask);

#endif
