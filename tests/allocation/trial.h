/*
 * Runs a scenario once for each allocation that it makes, and fails that one: once only, and then
 * with all that follow. A call that fails must say why, and leave what the trial watches as it was.
 * It is made again with memory back, so the scenario must see what it sees without any failure,
 * and leak nothing.
 */
#ifndef TESTS_ALLOCATION_TRIAL_H
#define TESTS_ALLOCATION_TRIAL_H

#include "support/digest.h"
#include "support/heap.h"
#include "support/test.h"

/* The most tokens that a watched object may have. */
enum { TRIAL_MAX_VOCAB = 4096 };

struct trial {
    struct heap heap;
    sampler_error error; /* for every call that takes one */
    uint64_t digest;     /* of all that the scenario sees */

    /* The object that the next calls are made on, or NULL. */
    sampler_chain *chain;
    sampler_stage *stage;
    sampler_matcher *matcher;

    /* The driver's own. */
    struct record *record;
    size_t calls, failures;
};

typedef void scenario_fn(struct trial *trial, const void *argument);

void fail_each_allocation(const char *name, scenario_fn *run, const void *argument);

/*
 * For arenas.c. A schema makes thousands of requests to its pool, so only the first few of a run
 * and then one in 32 are failed. SAMPLER_TEST_ROUNDS=32 fails them all.
 */
bool next_small_request_may_fail(void);

/* Makes a call that returns a status, until it succeeds. */
#define TRY(trial, call)                                                                           \
    for (begin_call(trial); must_retry(HERE, trial, call);) {                                      \
    }

/* The same for a constructor that is given trial->error, and for one that takes no error. */
#define MAKE(trial, pointer, call) TRY(trial, status_of_new(trial, (pointer) = (call), true))
#define MAKE_SILENTLY(trial, pointer, call)                                                        \
    TRY(trial, status_of_new(trial, (pointer) = (call), false))

void begin_call(struct trial *trial);
bool must_retry(struct place place, struct trial *trial, sampler_status status);
sampler_status status_of_new(struct trial *trial, const void *object, bool has_error);

/* For TRY: gives the trial the error of a reply's call that failed, and returns the status. */
sampler_status copy_failure(struct trial *trial, sampler_reply *reply, sampler_status status);

/* A chain on the trial's heap, which the trial then watches. */
sampler_chain *make_chain(struct trial *trial, size_t vocab_size, const char *text);

/* Samples and accepts on the watched chain, and digests the tokens. */
void take_steps(struct trial *trial, size_t steps);

/* Digests and frees the watched chain. */
void finish_chain(struct trial *trial);

/* A row of TRIAL_MAX_VOCAB logits that is its own guidance. */
sampler_row trial_row(void);

#endif
