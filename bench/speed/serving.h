/* What serving adds to a plain step: other types of row, log-probabilities, masks and batches. */
#ifndef SERVING_H
#define SERVING_H

#include "chains.h"
#include "npy.h"

/* Prints a table of the ways for `library` to take one step. */
void serving_report_steps(const struct chain_case *chains, size_t chain_count,
                          const struct rows *rows, const struct contender *library,
                          double budget_us);

/* Prints the throughput of a batch on one thread and on two. The process must not be pinned. */
void serving_report_batches(const struct chain_case *chains, size_t chain_count,
                            const struct rows *rows, const char *isa, double budget_us);

#endif
