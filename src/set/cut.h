/* Finding where a filter cuts the set, by selection and without sorting. */
#ifndef SPL_SET_CUT_H
#define SPL_SET_CUT_H

#include "set/set.h"

/*
 * Tokens are ordered by the distance of their logit from a centre; at equal distances the larger
 * logit is first, and then the smaller id. This centre gives rank order.
 */
#define SPL_RANK_ORDER ((double)INFINITY)

/* A number of tokens and a sum of weights. */
typedef struct spl_amount {
    uint64_t count;
    uint64_t mass;
} spl_amount;

/* The shortest start of the order that has both parts of `goal`, or the whole set if none has. */
spl_cut spl_cut_find(sampler_set *set, double centre, spl_amount goal);

#endif
