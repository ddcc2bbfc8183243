/* Finding where a filter cuts the set, by selection and without sorting. */
#ifndef SPL_SET_CUT_H
#define SPL_SET_CUT_H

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

/*
 * The shortest start of the order that has both parts of `goal`, or the whole set if none has. The
 * goal's mass must be within what has been weighed.
 */
spl_cut spl_cut_find(sampler_set *set, double centre, spl_amount goal);

/*
 * The two halves of spl_cut_find. The first reads only the block maxima, and gives a wider cut that
 * holds the true one. The second finds the true one within it.
 */
spl_cut spl_cut_contenders(sampler_set *set, double centre, spl_amount goal);
spl_cut spl_cut_among(sampler_set *set, spl_cut contenders, double centre, spl_amount goal);

#endif
