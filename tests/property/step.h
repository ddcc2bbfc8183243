/*
 * A step is one sampler, or one operation of the candidate set, with random arguments.
 *
 * To cover a new sampler, write its definition in tests/reference and give it a `struct kind` in
 * samplers.c. Every property test then draws it.
 */
#ifndef TESTS_PROPERTY_STEP_H
#define TESTS_PROPERTY_STEP_H

#include "reference/samplers.h"
#include "support/random.h"

struct step {
    const struct kind *kind;

    /* What the step runs on. It borrows these. */
    struct row input;
    sampler_history history;
    uint64_t position;

    /* Arguments that are random for every step. A kind reads the ones that it has a use for. */
    int32_t min_keep;
    int32_t last_n;
    sampler_token *tokens; /* within the vocabulary, with repeats */
    float *amounts;        /* one a token */
    size_t token_count;
    uint32_t *bits;
    size_t words;
    bool flag;

    /* Arguments that `choose` sets. */
    float value, second_value;
    int32_t number;
    sampler_sequence *sequences;
    size_t sequence_count;
    sampler_token *sequence_tokens;
    struct step *inner;
};

struct kind {
    const char *name;
    bool has_cut;        /* its reference heeds the nudge */
    bool has_range;      /* so it does, and a logit may lie anywhere between the nudged ones */
    bool keeps_a_prefix; /* of rank order, whatever the rounding */
    bool edits;          /* it changes logits, which it then rounds to f32 */
    bool adds_amounts;   /* it edits a logit once for each of its amounts */

    void (*choose)(struct step *step, struct random *random); /* optional */

    /* A sampler has `add`, and an operation has `operate`. */
    sampler_status (*add)(sampler_chain *chain, const struct step *step);
    void (*operate)(sampler_set *set, const struct step *step);

    /* Absent if the step leaves the set as it is. */
    void (*reference)(struct row row, const struct step *step, struct nudge nudge);
};

const struct kind *random_sampler(struct random *random); /* never a selector */
const struct kind *random_selector(struct random *random);
const struct kind *random_operation(struct random *random);

/* Fills in the arguments of a step that has its kind and what it runs on. */
void step_choose(struct step *step, struct random *random);
void step_free(struct step *step);

/* Asserts that `output` is what the reference makes of the step's input, up to rounding. */
void step_check(const struct step *step, struct row output);

/* A probability, often at or near an end of its range. */
float random_probability(struct random *random);

/* The amount of a bias, which may be a ban. */
float random_amount(struct random *random);

/* A token that is likely to matter: often the best one, or at least a live one. */
sampler_token random_token(struct random *random, struct row row);

/* Prompt and output tokens with repeats and placeholders. Free it with free_history. */
sampler_history random_history(struct random *random, struct row row);
void free_history(sampler_history history);

#endif
