#include "two_threads.h"

#include "tool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Made on the thread that uses it, as a server's sequence would be. */
struct follower {
    const struct thread_job *job;
    sampler_matcher *matcher;
    uint32_t *bits;
    size_t steps;
};

static struct follower follower_new(const struct thread_job *job)
{
    sampler_matcher *matcher = sampler_matcher_new(job->grammar);
    if (!matcher)
        die("out of memory");
    return (struct follower){job, matcher, allocate(job->words, sizeof(uint32_t)), 0};
}

static void follower_free(struct follower *follower)
{
    sampler_matcher_free(follower->matcher);
    free(follower->bits);
}

static void take_step(struct follower *follower)
{
    const struct thread_job *job = follower->job;
    sampler_matcher *matcher = follower->matcher;
    size_t place = follower->steps++ % job->count;
    if (place == 0)
        sampler_matcher_reset(matcher);
    if (sampler_matcher_mask(matcher, follower->bits, job->words) != SAMPLER_OK ||
        sampler_matcher_accept(matcher, job->tokens[place]) != SAMPLER_OK)
        die("%s", sampler_matcher_error(matcher));
}

/* ---- The second thread ---------------------------------------------------------------------- */

struct second_thread {
    pthread_t thread;
    const struct thread_job *job;
    size_t most_steps;
    atomic_bool has_started, must_stop;
    double mean_step_us;
};

static void *run_second_thread(void *argument)
{
    struct second_thread *second = argument;
    struct follower follower = follower_new(second->job);
    atomic_store(&second->has_started, true);
    double start = now_us();
    do
        take_step(&follower);
    while (follower.steps < second->most_steps && !atomic_load(&second->must_stop));
    second->mean_step_us = (now_us() - start) / (double)follower.steps;
    follower_free(&follower);
    return NULL;
}

static void start_second_thread(struct second_thread *second)
{
    if (pthread_create(&second->thread, NULL, run_second_thread, second) != 0)
        die("cannot start a thread");
    while (!atomic_load(&second->has_started))
        continue;
}

/* ---- The measurements ----------------------------------------------------------------------- */

/* So that the two threads' own data do not share a cache line. */
#define APART _Alignas(128)

double time_side_by_side_us(const struct thread_job *one, const struct thread_job *other,
                            size_t steps)
{
    APART struct follower follower = follower_new(one);
    APART struct second_thread second = {.job = other, .most_steps = steps};
    start_second_thread(&second);
    double start = now_us();
    while (follower.steps < steps)
        take_step(&follower);
    pthread_join(second.thread, NULL);
    double took_us = now_us() - start;
    follower_free(&follower);
    return took_us;
}

/* Steps are spaced out, or those that do not wait would far outnumber those that do. */
double time_beside_us(const struct thread_job *timed, const struct thread_job *neighbour,
                      double interval_us, double *steps_us, size_t steps)
{
    APART struct follower follower = follower_new(timed);
    APART struct second_thread second = {.job = neighbour, .most_steps = SIZE_MAX};
    if (neighbour)
        start_second_thread(&second);
    for (size_t i = 0; i < steps; i++) {
        double start = now_us();
        take_step(&follower);
        steps_us[i] = now_us() - start;
        while (now_us() < start + steps_us[i] + interval_us)
            continue;
    }
    atomic_store(&second.must_stop, true);
    if (neighbour)
        pthread_join(second.thread, NULL);
    follower_free(&follower);
    return second.mean_step_us;
}
