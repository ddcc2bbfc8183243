/* Telling that a budget is ample without trying any token. */
#ifndef SPL_ENDING_CEILING_H
#define SPL_ENDING_CEILING_H

#include "ending/gauge.h"

/* As spl_ample_budget, but by the ceiling alone, so that it holds for later states too. */
spl_length spl_budget_by_ceiling(spl_gauge *gauge, spl_term state);

spl_length spl_ample_budget_anew(spl_gauge *gauge, spl_term state);

/*
 * A budget under which every token that the state allows leaves room for a plan. It is seldom the
 * least such budget, and is SPL_ENDLESS if none is known. Running out of work is no failure here.
 */
static inline spl_length spl_ample_budget(spl_gauge *gauge, spl_term state)
{
    spl_length known = spl_note_of(gauge, state)->ample;
    return known > 0 ? known : spl_ample_budget_anew(gauge, state);
}

#endif
