/* The slices that a state could use, whatever the vocabulary. */
#ifndef SPL_MASKS_SLICE_CHOICE_H
#define SPL_MASKS_SLICE_CHOICE_H

#include "masks/loop_exits.h"

/* A slice that a state can use: after any character of `first`, it has the loop `loop`. */
typedef struct spl_slice_choice {
    spl_charset first; /* beyond ASCII, the same as `loop` or empty */
    spl_charset loop;
    size_t length;        /* of the loop, up to SPL_SLICE_DEPTH */
    spl_buckets exits;    /* as from spl_loop_exits */
    spl_term fixed_point; /* the one state after `first` and any run, or SPL_NOTHING */
} spl_slice_choice;

enum { SPL_MAX_SLICE_CHOICES = 4 };

/*
 * Lists the choices that are worth a slice, and returns how many: 0 on failure. Their sets of first
 * characters are disjoint. The state must have a memo.
 */
size_t spl_choose_slices(spl_terms *terms, spl_term state,
                         spl_slice_choice choices[SPL_MAX_SLICE_CHOICES]);

#endif
