/*
 * A *detour* is a character after which a state has the same plan as before, as most have inside a
 * string. All runs of detours need the same budget, so the sieve can judge them at once.
 */
#ifndef SPL_ENDING_DETOURS_H
#define SPL_ENDING_DETOURS_H

#include "ending/gauge.h"

/* The characters that the state refuses count too, since no token of its mask has them. */
spl_detours spl_detours_of(spl_gauge *gauge, spl_term state);

#endif
