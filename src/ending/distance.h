/* A term's *distance* is the least price of the moves that spell one of its texts. */
#ifndef SPL_ENDING_DISTANCE_H
#define SPL_ENDING_DISTANCE_H

#include "ending/gauge.h"

/* Measures the terms that lead back to themselves, which must come first. False on failure. */
bool spl_settle_distances(spl_gauge *gauge);

static inline bool spl_has_distance(const spl_gauge *gauge, const spl_note *note)
{
    return note->round >= gauge->round;
}

spl_length spl_distance_anew(spl_gauge *gauge, spl_term term);

/* SPL_ENDLESS if the vocabulary can spell no text of the term, and on failure. */
static inline spl_length spl_distance(spl_gauge *gauge, spl_term term)
{
    const spl_note *note = spl_note_of(gauge, term);
    return spl_has_distance(gauge, note) ? note->distance : spl_distance_anew(gauge, term);
}

/* Whether a term of the grammar itself may be needed to measure one of its own derivatives. */
bool spl_leads_back(const spl_terms *terms, spl_term term);

#endif
