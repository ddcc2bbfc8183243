/*
 * How time and memory grow with the size of a job. A shape is one way for an input to grow, such as
 * a longer history or a deeper schema. Its job runs the library on that input at a given size.
 */
#ifndef SCALING_H
#define SCALING_H

#include "tool.h"

/* One run of a job. The library gets `allocator`, and the job times its own work. */
struct trial {
    sampler_allocator allocator;
    size_t live_bytes, peak_bytes;
    double seconds; /* processor time from each trial_start to its trial_stop */
};

/* The allocator points into the trial, so do not move the trial afterwards. */
void trial_init(struct trial *trial);
void trial_start(struct trial *trial);
void trial_stop(struct trial *trial);

struct shape;
typedef void job_fn(const struct shape *shape, size_t size, struct trial *trial);

struct shape {
    const char *name;
    size_t size; /* n; the job runs at n and at 10n */
    job_fn *job;
    const char *source; /* a chain's text, or a template of a grammar (see template.h) */
    const char *output; /* a template of what to generate under the grammar */
};

struct group {
    const char *name;
    const char *job; /* what the jobs do, for the heading */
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
