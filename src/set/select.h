/* Finding the end of a start of an order in a plain array of logits, without sorting it. */
#ifndef SPL_SET_SELECT_H
#define SPL_SET_SELECT_H

#include "set/set.h"

/*
 * Tokens are ordered by the distance of their logit from a centre; at equal distances the larger
 * logit is first, and then the smaller id. This centre gives rank order.
 */
#define SPL_RANK_ORDER ((double)INFINITY)

#define SPL_NO_CUT ((spl_cut){.band = {-FLT_MAX, INFINITY}})

/* A number of tokens and a sum of weights. */
typedef struct spl_amount {
    uint64_t count;
    uint64_t mass;
} spl_amount;

/* The shortest start of an order that has both parts of a goal. */
typedef struct spl_selection {
    bool meets_goal; /* if no start does, `cut` is SPL_NO_CUT */
    spl_cut cut;
    uint64_t mass; /* what the cut holds, if the goal has a mass and is met */
} spl_selection;

/* The logits that come no later in the order than `logit`. */
spl_band spl_band_up_to(double centre, float logit);

/*
 * Selects among `count` logits of a scanned set, for a goal that is not all zeros. They are the
 * spare logits, which it overwrites, as it does the floats.
 */
spl_selection spl_select(sampler_set *set, size_t count, double centre, spl_amount goal);

/* The same in rank order among at most SPL_BLOCK logits anywhere. It writes no scratch. */
spl_selection spl_select_in_block(sampler_set *set, const float *logits, size_t count,
                                  spl_amount goal);

#endif
