/*
 * Recursion over terms of any depth, on a bounded C stack.
 *
 * A step works out something about one term and memoises it. It asks for each term that it needs
 * with spl_need. If any is not ready, the step returns false, and runs again once they are.
 */
#ifndef SPL_TERMS_EVALUATE_H
#define SPL_TERMS_EVALUATE_H

#include "terms/store.h"

typedef struct spl_job spl_job;

/* Returns whether the result is memoised. After a failure it must memoise nothing. */
typedef bool spl_evaluator(spl_job *job, spl_term term);

struct spl_job {
    spl_terms *terms;
    spl_evaluator *step;
    const void *argument;
    size_t waiting; /* the size of the `pending` stack when this round began */
};

/* False on failure. Steps may start evaluations of their own. */
bool spl_evaluate(spl_terms *terms, spl_term term, spl_evaluator *step, const void *argument);

/* For a term whose result is not memoised yet. Returns whether it is now. */
bool spl_need(spl_job *job, spl_term term);

#endif
