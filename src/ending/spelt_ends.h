/*
 * A literal may spell an end token, as Harmony's <|call|> does. That token is allowed only if the
 * text is complete after it, so a distance may count on it only where nothing more must follow.
 */
#ifndef SPL_ENDING_SPELT_ENDS_H
#define SPL_ENDING_SPELT_ENDS_H

#include "ending/gauge.h"

/* Whether that surely holds for every end token in the grammar. "No" is right too, and slower. */
bool spl_spells_ends_last(const spl_gauge *gauge);

#endif
