/* The special or end token that a state leaves no choice about. */
#ifndef SPL_GRAMMAR_SOLE_TOKEN_H
#define SPL_GRAMMAR_SOLE_TOKEN_H

#include "grammar/matcher.h"

/*
 * The only token that the state reads as a whole and not as bytes, if no text may come but for that
 * token's spelling. Otherwise SAMPLER_NO_TOKEN. It needs the turn.
 */
sampler_token spl_sole_token(sampler_matcher *matcher, spl_term state);

#endif
