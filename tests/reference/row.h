/* The reference's candidate set: one double a token, and nothing cached. */
#ifndef TESTS_REFERENCE_ROW_H
#define TESTS_REFERENCE_ROW_H

#include <sampler.h>

struct row {
    double *logits; /* by id; -INFINITY for a token that is not live */
    size_t size;
};

/* A row with nothing live. */
struct row row_new(size_t size);

/* NaN, and ids at or past `count`, are not live. */
struct row row_from_floats(const float *logits, size_t count, size_t size);
struct row row_clone(struct row row);
void row_free(struct row row);

bool row_is_live(struct row row, sampler_token token);
size_t row_count(struct row row);
double row_max(struct row row);

/* The first token in rank order, and the first live id from `token` on; or SAMPLER_NO_TOKEN. */
sampler_token row_best(struct row row);
sampler_token row_next(struct row row, sampler_token token);

/* ln(sum of exp(logit - max)). */
double row_log_total(struct row row);

/* Every token's log-probability, as a new row. */
struct row row_log_probs(struct row row);
double row_entropy(struct row row);

struct entry {
    sampler_token token;
    double logit;
    double log_prob;
    double score; /* what a ranking is ordered by, before rank order */
};

struct ranking {
    struct entry *entries;
    size_t count;
};

/* The live tokens in rank order. The caller frees `entries`. */
struct ranking row_rank(struct row row);

/* Orders by rising score, and equal scores in rank order. */
void ranking_sort(struct ranking ranking);

#endif
