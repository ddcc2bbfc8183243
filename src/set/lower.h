/* Lowerings that wait for top-k. */
#ifndef SPL_SET_LOWER_H
#define SPL_SET_LOWER_H

#include "set/set.h"

/*
 * If lowerings are pending, tries to reduce the set to a few lowered tokens that hold its best
 * `count`. If it returns false, they are still pending and no token is gone.
 */
bool spl_set_lower_contenders(sampler_set *set, size_t count);

#endif
