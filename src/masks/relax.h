/* Letting the states of a long counted repeat share one mask. */
#ifndef SPL_MASKS_RELAX_H
#define SPL_MASKS_RELAX_H

#include "terms/store.h"

/* A term that allows the same tokens, in which counters that no token can exhaust are unbounded. */
spl_term spl_relax(spl_terms *terms, spl_term term);

#endif
