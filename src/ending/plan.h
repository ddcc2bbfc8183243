/* A *plan* is a list of tokens that completes a state, the end token included. */
#ifndef SPL_ENDING_PLAN_H
#define SPL_ENDING_PLAN_H

#include "ending/distance.h"

/* A text of more moves than this is planned as a token for each, which takes no work. */
enum { SPL_MOST_PLANNED_MOVES = 1 << 14 };

/*
 * The number of tokens in a state's plan. SPL_ENDLESS if it has none, and on failure. Unless the
 * plan's first token is an end token, the state after it has a shorter plan.
 */
spl_length spl_plan_length(spl_gauge *gauge, spl_term state);

/* SAMPLER_NO_TOKEN if there is no plan. */
sampler_token spl_plan_first_token(spl_gauge *gauge, spl_term state);

/* At least the length of the plan, and above `budget` only if that is. It plans only if it must. */
static inline spl_length spl_tokens_needed(spl_gauge *gauge, spl_term state, spl_length budget)
{
    spl_length bound = spl_tokens_to_cover(spl_distance(gauge, state));
    return bound <= budget ? bound : spl_plan_length(gauge, state);
}

#endif
