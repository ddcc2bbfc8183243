/* Watches a chain work on one row, through the public API alone. */
#ifndef TRACE_H
#define TRACE_H

#include <sampler.h>

/* The candidate set at one point in the chain. */
struct snapshot {
    char after[64]; /* the text of the stage before that point */
    size_t live;
    double entropy; /* in nats */
};

struct trace {
    struct snapshot *snapshots; /* of the row, and then after each stage */
    size_t snapshot_count;
    sampler_candidate *candidates; /* all that the token was drawn from, best first */
    size_t candidate_count;
    sampler_token drawn;
    uint32_t row_flags;
    const char *isa;
    double sample_us; /* the median of many calls without probes */
};

/* Samples `row` with `chain`. On failure there is no trace to free, and the chain has the cause. */
sampler_status trace_row(sampler_chain *chain, const float *row, struct trace *trace);
void trace_free(struct trace *trace);

#endif
