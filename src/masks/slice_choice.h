/* The slices that a state could use, whatever the vocabulary. */
#ifndef SPL_MASKS_SLICE_CHOICE_H
#define SPL_MASKS_SLICE_CHOICE_H

#include "masks/loop.h"

/* Characters after each of which the state has the same loop. */
typedef struct spl_slice_choice {
    spl_charset first; /* beyond ASCII, the same as `loop` or empty */
    spl_charset loop;
    size_t length;        /* of the loop, up to SPL_SLICE_DEPTH */
    spl_buckets exits;    /* as from spl_loop_exits */
    spl_term fixed_point; /* the one state that every run leads to, or SPL_NOTHING */
} spl_slice_choice;

enum { SPL_MAX_SLICE_CHOICES = 4 };

/* Lists those that are worth a slice, and returns how many. The state has a memo. */
size_t spl_choose_slices(spl_terms *terms, spl_term state,
                         spl_slice_choice choices[SPL_MAX_SLICE_CHOICES]);

#endif
