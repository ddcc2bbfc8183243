/* Sorting candidates in linear time. `scratch` must have room for `count` of them. */
#ifndef SPL_SET_SORT_H
#define SPL_SET_SORT_H

#include "kernels/kernels.h"

void spl_sort_by_id(spl_pairs pairs, size_t count, spl_pairs scratch);

/* Stable, so equal logits must come in id order. */
void spl_sort_by_rank(const spl_kernels *kernels, spl_pairs pairs, size_t count, spl_pairs scratch);

bool spl_in_rank_order(spl_pairs pairs, size_t count);

#endif
