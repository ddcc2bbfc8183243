#include "terms/evaluate.h"

/* Plain recursion is quicker than running a step twice, and nearly always this is enough of it. */
enum { MAX_RECURSION = 32 };

bool spl_need(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    if (!spl_terms_work(terms, 1))
        return false;
    bool round_is_lost = terms->pending.size != job->waiting;
    if (round_is_lost || terms->recursion >= MAX_RECURSION) {
        spl_push_word(terms, &terms->pending, term);
        return false;
    }
    terms->recursion++;
    bool is_ready = job->step(job, term);
    terms->recursion--;
    return is_ready;
}

bool spl_evaluate(spl_terms *terms, spl_term term, spl_evaluator *step, const void *argument)
{
    spl_buffer *pending = &terms->pending;
    size_t base = pending->size;
    spl_job job = {terms, step, argument, base};

    while (spl_terms_work(terms, 1) && !step(&job, term)) {
        while (pending->size > base && spl_terms_work(terms, 1)) {
            job.waiting = pending->size;
            if (step(&job, *(spl_term *)((char *)pending->data + pending->size - sizeof term)))
                pending->size -= sizeof term;
        }
        job.waiting = base;
    }
    pending->size = base;
    return spl_terms_ok(terms);
}
