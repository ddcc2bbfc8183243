/* The distance of a term whose children do not tell it. */
#ifndef SPL_ENDING_SEARCH_H
#define SPL_ENDING_SEARCH_H

#include "ending/gauge.h"

/* For a term that is not nullable. It notes the distances on the way, but not that of `start`. */
spl_length spl_search_distance(spl_gauge *gauge, spl_term start);

/* Whether a derivative of `start` is another state of the same automaton, and no simpler term. */
bool spl_same_automaton(const spl_terms *terms, spl_term start, spl_term state);

#endif
