#include "terms/evaluate.h"

/* Plain recursion is quicker than running an evaluator twice, and this much is mostly enough. */
enum { MAX_RECURSION = 32 };

bool spl_need(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    if (!spl_terms_work(terms, 1))
        return false;
    /* Once any term is pending, the callers all run again, so more recursion would be wasted. */
    bool round_is_lost = terms->pending.size != job->waiting;
    if (round_is_lost || terms->recursion >= MAX_RECURSION) {
        spl_push_word(terms, &terms->pending, term);
        return false;
    }
    terms->recursion++;
    bool is_ready = job->evaluator(job, term);
    terms->recursion--;
    return is_ready;
}

bool spl_evaluate(spl_terms *terms, spl_term term, spl_evaluator *evaluator, const void *argument)
{
    spl_buffer *pending = &terms->pending;
    size_t base = pending->size;
    spl_job job = {terms, evaluator, argument, base};

    while (spl_terms_work(terms, 1) && !evaluator(&job, term)) {
        while (pending->size > base && spl_terms_work(terms, 1)) {
            job.waiting = pending->size;
            if (evaluator(&job, *(spl_term *)((char *)pending->data + pending->size - sizeof term)))
                pending->size -= sizeof term;
        }
        job.waiting = base;
    }
    pending->size = base;
    return spl_terms_ok(terms);
}
