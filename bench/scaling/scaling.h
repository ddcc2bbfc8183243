/* How time and memory grow with the size of a job. */
#ifndef SCALING_H
#define SCALING_H

#include "tool.h"

/* One run of a job. The library gets `allocator`, and only the time between the marks counts. */
struct trial {
    sampler_allocator allocator;
    size_t live_bytes, peak_bytes;
    double seconds; /* of the processor */
};

/* The trial must stay where it is afterwards. */
void trial_init(struct trial *trial);
void trial_start(struct trial *trial);
void trial_stop(struct trial *trial);

struct shape;
typedef void job_fn(const struct shape *shape, size_t size, struct trial *trial);

struct shape {
    const char *name;
    size_t size; /* the smaller one */
    job_fn *job;
    const char *source; /* a chain's text, or a template of a grammar (see template.h) */
    const char *output; /* a template of what to generate under the grammar */
};

struct group {
    const char *name;
    const char *job; /* in words */
    const struct shape *shapes;
    size_t count;
};

extern const struct group groups[];
extern const size_t group_count;

/* Some steps over rows of `size` logits. */
job_fn sample_wide_rows;

/* Some steps after a prompt of `size` tokens: random ones, or a short run over and over. */
job_fn sample_after_noise, sample_after_loop;

/* `size` steps. */
job_fn sample_long_output;

/* A vocabulary of `size` tokens, and the masks of a grammar's first text under it. */
job_fn build_vocabulary, mask_wide_vocabulary;

/* Compiling, and a mask and an accept for each byte of the output. */
job_fn follow_gbnf, follow_after_trigger, follow_schema, follow_schema_in_any_order, follow_tools;

#endif
