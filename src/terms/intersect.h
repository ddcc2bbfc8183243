/*
 * Filters: intersections, differences and bounds on length. They are the only terms that can be
 * empty without showing it, so each new one is searched for a text that it matches.
 */
#ifndef SPL_TERMS_INTERSECT_H
#define SPL_TERMS_INTERSECT_H

#include "terms/store.h"

/* A filter's derivative, from those of the two terms at its front. It is not searched yet. */
spl_term spl_intersection_next(spl_terms *terms, const spl_node *filter, spl_term first,
                               spl_term second);

/* The term itself, or SPL_NOTHING if it matches nothing. */
spl_term spl_if_nonempty(spl_terms *terms, spl_term term);

/* A linked term without the empty text. It need not be regular. */
spl_term spl_without_empty_text(spl_terms *terms, spl_term term);

#endif
