/* The slices that a state could use, whatever the vocabulary. */
#ifndef SPL_MASKS_SLICE_CHOICE_H
#define SPL_MASKS_SLICE_CHOICE_H

#include "masks/loop.h"

/* Characters after each of which the state has the same loop. */
typedef struct spl_offer {
    spl_charset first; /* beyond ASCII, the same as `loop` or empty */
    spl_charset loop;
    size_t length;    /* of the loop, up to SPL_SLICE_DEPTH */
    spl_groups exits; /* as from spl_loop_exits */
    spl_term resting; /* the one state that every run leads to, or SPL_NOTHING */
} spl_offer;

enum { SPL_MAX_OFFERS = 4 };

/* Lists those that are worth a slice, and returns how many. The state has a memo. */
size_t spl_offers_of(spl_terms *terms, spl_term state, spl_offer offers[SPL_MAX_OFFERS]);

#endif
