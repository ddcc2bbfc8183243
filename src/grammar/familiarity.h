/* How much of a state a search has seen already, in other states. For prepare.c. */
#ifndef SPL_GRAMMAR_FAMILIARITY_H
#define SPL_GRAMMAR_FAMILIARITY_H

#include "terms/store.h"

/* What the search has seen, until a collection. All zeros, with `terms` set, is nothing. */
typedef struct spl_sightings {
    spl_terms *terms;
    spl_buffer by_term;
} spl_sightings;

void spl_sightings_free(spl_sightings *seen);

/* False if it was called for this very state before, or on failure. */
bool spl_is_first_sighting(spl_sightings *seen, spl_term state);

/* Counts a visit to each part with which the state can read its next symbol. */
void spl_count_visit(spl_sightings *seen, spl_term state);

/* 0 for a state that reads next with a part that no visit has met. It is at most `limit`. */
unsigned spl_familiarity(spl_sightings *seen, spl_term state, unsigned limit);

/* Whether a move only advances a counter at the head, which could have ended before it. */
bool spl_is_spare_turn(const spl_terms *terms, spl_term from, spl_term to);

#endif
