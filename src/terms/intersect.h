/*
 * Intersections. The word covers three kinds of term, which all run two terms side by side: the
 * intersection proper, the difference, and the bound on length.
 */
#ifndef SPL_TERMS_INTERSECT_H
#define SPL_TERMS_INTERSECT_H

#include "terms/store.h"

/* The derivative, from those of the two terms at the front. It may be empty: see the next call. */
spl_term spl_intersection_next(spl_terms *terms, const spl_node *node, spl_term first,
                               spl_term second);

/* The term itself, or SPL_NOTHING if it matches nothing. */
spl_term spl_if_nonempty(spl_terms *terms, spl_term term);

/* A linked term without the empty text. It need not be regular. */
spl_term spl_without_empty_text(spl_terms *terms, spl_term term);

#endif
