/* Times several contenders on the same rows, interleaved. bench/README.md has the method. */
#ifndef MEASURE_H
#define MEASURE_H

#include "chains.h"
#include "contender.h"
#include "npy.h"

enum { MAX_CONTENDERS = 16 };

/* The floor comes first. */
struct lineup {
    const struct contender *contenders[MAX_CONTENDERS];
    size_t count;
};

/* Of one step, in microseconds. */
struct timing {
    const struct contender *contender;
    double mean, p50, p99;
};

/* One chain on one set of rows. */
struct measurement {
    const struct chain_case *chain;
    size_t steps;                          /* for each contender */
    struct timing timings[MAX_CONTENDERS]; /* in the lineup's order, less any that lack the chain */
    size_t count;
};

/* Makes whole passes over the rows until `budget_us` is spent, and at least 30 steps. */
struct measurement measure(const struct lineup *lineup, const struct chain_case *chain,
                           const struct rows *rows, double budget_us);

#endif
