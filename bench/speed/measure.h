/* Times several contenders on the same rows, interleaved. bench/README.md has the method. */
#ifndef MEASURE_H
#define MEASURE_H

#include "chains.h"
#include "contender.h"
#include "npy.h"

enum { MAX_CONTENDERS = 16 };

/* The floor comes first. */
struct lineup {
    struct contender contenders[MAX_CONTENDERS];
    size_t count;
};

/* Cold caches are emptied before each step's row is written, as by a model's forward pass. */
enum caches { CACHES_HOT, CACHES_COLD };

/* Of one step, in microseconds. */
struct timing {
    const struct contender *contender;
    double mean, p50, p99;
    double baseline; /* a libsampler's mean on the case's baseline; else 0 */
};

/* One chain on one set of rows. */
struct measurement {
    const struct chain_case *chain;
    size_t steps;                          /* for each contender */
    size_t spoiled;                        /* steps of any of them that hold an interruption */
    struct timing timings[MAX_CONTENDERS]; /* in the lineup's order, less any that lack the chain */
    size_t count;
};

/* Makes whole passes over the rows until `budget_us` is spent, and at least 30 steps. */
struct measurement measure(const struct lineup *lineup, const struct chain_case *chain,
                           const struct rows *rows, enum caches caches, double budget_us);

/* What a timing of the library is compared with. Each is NULL if there is none. */
const struct timing *release_of(const struct measurement *measurement, const struct timing *ours);
const struct timing *fastest_peer(const struct measurement *measurement);

#endif
