#include "trace.h"

#include "tool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TIMED_CALLS = 51 };

static sampler_status take_snapshot(void *state, sampler_set *set)
{
    struct snapshot *snapshot = state;
    snapshot->live = sampler_set_count(set);
    snapshot->entropy = sampler_set_entropy(set);
    return SAMPLER_OK;
}

static const sampler_vtable probe_vtable = {
    .size = sizeof probe_vtable,
    .name = "probe",
    .sample = take_snapshot,
};

static void insert_probe(sampler_chain *chain, size_t index, struct snapshot *snapshot)
{
    sampler_error error;
    sampler_stage *probe = sampler_stage_new(&probe_vtable, snapshot, NULL, &error);
    if (!probe)
        die("%s", error.message);
    require_ok(chain, sampler_chain_insert(chain, index, probe));
}

static void name_snapshot(struct snapshot *snapshot, const sampler_stage *stage)
{
    size_t size = sizeof snapshot->after;
    if (sampler_stage_print(stage, snapshot->after, size) >= size)
        memcpy(snapshot->after + size - sizeof "...", "...", sizeof "...");
}

static double entropy_of(const sampler_candidate *candidates, size_t count)
{
    double entropy = 0;
    for (size_t i = 0; i < count; i++) {
        double prob = candidates[i].prob;
        if (prob > 0)
            entropy -= prob * log(prob);
    }
    return entropy;
}

/*
 * Runs a clone of the chain with a probe ahead of each stage. Nothing may follow a selector, so the
 * last snapshot is taken from the final candidates instead.
 */
static void watch(const sampler_chain *chain, const float *row, struct trace *trace)
{
    size_t width = sampler_chain_vocab_size(chain);
    size_t stages = sampler_chain_length(chain);
    sampler_chain *clone = sampler_chain_clone(chain);
    if (!clone)
        die("out of memory");

    trace->snapshot_count = stages + 1;
    trace->snapshots = allocate(stages + 1, sizeof *trace->snapshots);
    snprintf(trace->snapshots[0].after, sizeof trace->snapshots[0].after, "logits");
    for (size_t i = stages; i-- > 0;) {
        name_snapshot(&trace->snapshots[i + 1], sampler_chain_stage(clone, i));
        insert_probe(clone, i, &trace->snapshots[i]);
    }

    trace->candidates = allocate(width, sizeof *trace->candidates);
    require_ok(clone, sampler_chain_candidates(clone, row, width, trace->candidates, width,
                                               &trace->candidate_count));
    trace->snapshots[stages].live = trace->candidate_count;
    trace->snapshots[stages].entropy = entropy_of(trace->candidates, trace->candidate_count);
    sampler_chain_free(clone);
}

static double time_sample(sampler_chain *chain, const float *row)
{
    size_t width = sampler_chain_vocab_size(chain);
    double times[TIMED_CALLS];
    for (size_t i = 0; i < TIMED_CALLS; i++) {
        sampler_token token;
        double start = now_us();
        require_ok(chain, sampler_chain_sample(chain, row, width, &token));
        times[i] = now_us() - start;
    }
    return percentile(times, TIMED_CALLS, 0.5);
}

sampler_status trace_row(sampler_chain *chain, const float *row, struct trace *trace)
{
    size_t width = sampler_chain_vocab_size(chain);
    sampler_status status = sampler_chain_sample(chain, row, width, &trace->drawn);
    if (status != SAMPLER_OK)
        return status;

    trace->row_flags = sampler_chain_row_flags(chain);
    trace->isa = sampler_chain_isa(chain);
    watch(chain, row, trace);
    trace->sample_us = time_sample(chain, row);
    return SAMPLER_OK;
}

void trace_free(struct trace *trace)
{
    free(trace->snapshots);
    free(trace->candidates);
}
