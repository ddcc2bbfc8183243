/* Telling that a budget is ample without trying any token. */
#ifndef SPL_ENDING_CEILING_H
#define SPL_ENDING_CEILING_H

#include "ending/ruler.h"

spl_length spl_ample_budget_anew(spl_ruler *ruler, spl_term state);

/*
 * A budget under which every token that the state allows leaves room for a plan. It is seldom the
 * least such budget, and is SPL_ENDLESS if none is known. Running out of work is no failure here.
 */
static inline spl_length spl_ample_budget(spl_ruler *ruler, spl_term state)
{
    spl_length known = spl_note_of(ruler, state)->ample;
    return known > 0 ? known : spl_ample_budget_anew(ruler, state);
}

#endif
