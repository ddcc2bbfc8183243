#include "grammar/evaluate.h"

/* Plain recursion is quicker than running a step twice, and nearly always this is enough of it. */
enum { MAX_RECURSION = 32 };

bool spl_need(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    bool round_is_lost = terms->todo.size != job->waiting;
    if (round_is_lost || terms->recursion >= MAX_RECURSION) {
        spl_push_word(terms, &terms->todo, term);
        return false;
    }
    terms->recursion++;
    bool is_ready = spl_terms_work(terms, 1) && job->step(job, term);
    terms->recursion--;
    return is_ready;
}

bool spl_evaluate(spl_terms *terms, spl_term term, spl_step *step, const void *argument)
{
    spl_buffer *todo = &terms->todo;
    size_t base = todo->size;
    spl_job job = {terms, step, argument, base};

    while (spl_terms_work(terms, 1) && !step(&job, term)) {
        while (todo->size > base && spl_terms_work(terms, 1)) {
            job.waiting = todo->size;
            if (step(&job, *(spl_term *)((char *)todo->data + todo->size - sizeof term)))
                todo->size -= sizeof term;
        }
        job.waiting = base;
    }
    todo->size = base;
    return spl_terms_ok(terms);
}
