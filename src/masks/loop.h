/* Finding that a state swallows any run of some characters, which lets a mask use a slice. */
#ifndef SPL_MASKS_LOOP_H
#define SPL_MASKS_LOOP_H

#include "terms/store.h"

/*
 * A *loop* of a term: every run of up to `length` of these characters can start a text of it. If
 * `length` is below SPL_SLICE_DEPTH, no longer run can. SPL_UNBOUNDED means that every run can.
 */
typedef struct spl_loop {
    spl_charset characters;
    uint32_t length;
    bool completes;    /* the term surely matches every such run */
    bool was_followed; /* it was found by following derivatives, so `seen` is known */
    spl_charset seen;  /* every character that can come after such a run */
} spl_loop;

/* NULL if there is none worth a slice, or on failure. */
const spl_loop *spl_loop_of(spl_terms *terms, spl_term term);

/* The characters that a term with a memo matches, and that start no longer text of it. */
spl_charset spl_single_characters(spl_terms *terms, spl_term term);

#endif
