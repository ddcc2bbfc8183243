/*
 * Recursion over terms of any depth, on a bounded C stack.
 *
 * An *evaluator* works out something about one term, such as its derivative, and memoises it. It
 * asks with spl_need for each term whose result it needs first. Near the top, spl_need simply calls
 * the evaluator on that term. Deeper down it puts the term on a stack of pending terms and returns
 * false. Each evaluator on the way up then returns false too, and is run again once the pending
 * terms are done. So an evaluator must be safe to run twice.
 */
#ifndef SPL_TERMS_EVALUATE_H
#define SPL_TERMS_EVALUATE_H

#include "terms/store.h"

typedef struct spl_job spl_job;

/* Returns whether the result is memoised. After a failure it must memoise nothing. */
typedef bool spl_evaluator(spl_job *job, spl_term term);

struct spl_job {
    spl_terms *terms;
    spl_evaluator *evaluator;
    const void *argument;
    size_t waiting; /* the size of the `pending` stack when the evaluator was last started */
};

/* False on failure. Evaluators may start evaluations of their own. */
bool spl_evaluate(spl_terms *terms, spl_term term, spl_evaluator *evaluator, const void *argument);

/* For a term whose result is not memoised yet. Returns whether it is now. */
bool spl_need(spl_job *job, spl_term term);

#endif
