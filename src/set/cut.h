/* Finding where a filter cuts the set. All of it needs a scanned set, and overwrites the scratch.
 */
#ifndef SPL_SET_CUT_H
#define SPL_SET_CUT_H

#include "set/select.h"

/* A start of the order that should meet a goal, and is cheap to find and to gather. */
typedef struct spl_contenders {
    double centre;
    spl_amount goal;
    spl_cut cut;   /* SPL_NO_CUT if no bound pays */
    bool is_guess; /* so it may fall short */
} spl_contenders;

/* The goal's mass must be within what has been weighed. */
spl_contenders spl_contenders_for(sampler_set *set, double centre, spl_amount goal);

/*
 * Writes them to the spare logits, and if wanted their ids to the spare tokens, and counts them. A
 * guess that falls short is first replaced by a sure bound.
 */
size_t spl_contenders_gather(sampler_set *set, spl_contenders *contenders, bool wants_tokens);

/* The cut among the `count` that were gathered; the whole set if no start meets the goal. */
spl_selection spl_contenders_select(sampler_set *set, const spl_contenders *contenders,
                                    size_t count);

/* All three in turn. */
spl_selection spl_cut_find(sampler_set *set, double centre, spl_amount goal);

/* The same without a bound, for a set that holds nothing but contenders. */
spl_selection spl_cut_among_all(sampler_set *set, double centre, spl_amount goal);

#endif
