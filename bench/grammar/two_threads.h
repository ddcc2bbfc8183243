/* The native half of threads.py: steps of libsampler on two threads. A step is mask plus accept. */
#ifndef TWO_THREADS_H
#define TWO_THREADS_H

#include <sampler.h>

/* A thread's matcher takes these tokens, and starts again after the last. */
struct thread_job {
    sampler_grammar *grammar;
    const sampler_token *tokens;
    size_t count;
    size_t words; /* in a mask */
};

/* Starts both together, for so many steps each. Returns the time until both are done. */
double time_side_by_side_us(const struct thread_job *one, const struct thread_job *other,
                            size_t steps);

/*
 * Takes steps of `timed`, `interval_us` apart, and writes the time of each to `steps_us`. Unless
 * `neighbour` is NULL, it runs meanwhile without a break, and its mean step is returned.
 */
double time_beside_us(const struct thread_job *timed, const struct thread_job *neighbour,
                      double interval_us, double *steps_us, size_t steps);

#endif
