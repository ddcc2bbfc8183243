/* Finding that a state swallows any run of some characters, which lets a mask use a slice. */
#ifndef SPL_MASKS_LOOP_H
#define SPL_MASKS_LOOP_H

#include "terms/store.h"

/*
 * Every run of up to `length` of these characters can start the term. If `length` is below
 * SPL_SLICE_DEPTH, no longer run can. SPL_UNBOUNDED means that every run can.
 */
typedef struct spl_loop {
    spl_charset characters;
    uint32_t length;
    bool completes;    /* the term surely matches every such run */
    bool was_followed; /* state by state, so `seen` is cache */
    spl_charset seen;  /* whatever can come after such a run */
} spl_loop;

/* NULL if there is none worth a slice, or on failure. */
const spl_loop *spl_loop_of(spl_terms *terms, spl_term term);

/* The characters that a term with a memo matches, and that start no longer text of it. */
spl_charset spl_single_characters(spl_terms *terms, spl_term term);

/* Beside the buckets: the term may match a whole run, so what follows it can end the run too. */
#define SPL_LETS_RUN_THROUGH (~SPL_ALL_BUCKETS)

/* Has the bucket of every other character that can follow a run of these. The term has a memo. */
spl_buckets spl_loop_exits(spl_terms *terms, spl_term term, spl_charset run);

#endif
