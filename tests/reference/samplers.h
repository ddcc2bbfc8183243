/*
 * Each sampler as its definition reads: slow, in double precision, and in place on a row.
 * Nothing here shares code with the library.
 */
#ifndef TESTS_REFERENCE_SAMPLERS_H
#define TESTS_REFERENCE_SAMPLERS_H

#include "reference/row.h"

/*
 * Rounding may move a token that lies at a cut to its other side. A filter therefore takes a nudge,
 * and errs on purpose by as much as rounding explains. The library must keep every token that all
 * nudges keep, and none that all of them drop. {0, 0} is the definition itself.
 */
struct nudge {
    int cut;       /* +1 keeps more, -1 keeps fewer */
    int statistic; /* +1 or -1: the error in a sum that the cut rests on, such as the entropy */
};

/* ---- Adjustments ---------------------------------------------------------------------------- */

void reference_repetition(struct row row, sampler_history history, double penalty, int32_t last_n);
void reference_freq_presence(struct row row, sampler_history history, double frequency,
                             double presence, int32_t last_n, bool prompt);
void reference_bias(struct row row, const sampler_token *tokens, const float *amounts,
                    size_t count);
void reference_allow(struct row row, const sampler_token *tokens, size_t count);
void reference_mask(struct row row, const uint32_t *bits, size_t words);
void reference_temperature(struct row row, double t);
void reference_dynamic_temperature(struct row row, double t, double range, double exponent,
                                   struct nudge nudge);
void reference_smoothing(struct row row, double factor, double curve, struct nudge nudge);
void reference_guidance(struct row row, struct row negative, double scale);

/* An edit stops at the largest float, and leaves an infinite logit as it is. */
double within_float_range(double logit);

/* What protect does after its inner stages have turned `before` into `row`. */
void reference_restore(struct row row, struct row before, const sampler_token *tokens,
                       size_t count);

/* ---- Sequences of tokens --------------------------------------------------------------------- */

struct dry {
    double multiplier, base;
    size_t allowed_length;
    int32_t last_n;
    bool prompt;
    const sampler_sequence *breakers;
    size_t breaker_count;
};

void reference_dry(struct row row, sampler_history history, struct dry dry);
void reference_no_repeat_ngram(struct row row, sampler_history history, size_t n, int32_t last_n);
void reference_sequence_bias(struct row row, sampler_history history,
                             const sampler_sequence *sequences, size_t count, bool prompt);
void reference_min_tokens(struct row row, sampler_history history, uint64_t position,
                          size_t minimum, const sampler_token *end_tokens, size_t count);

/* What a reasoning budget forces after this output, or SAMPLER_NO_TOKEN. */
sampler_token reference_forced_token(int32_t budget, const sampler_budget_options *options,
                                     const sampler_token *output, size_t count);

/* ---- The cuts that filters share ------------------------------------------------------------ */

void reference_keep_best(struct row row, size_t count);
void reference_keep_above(struct row row, double threshold, size_t min_keep);
void reference_keep_mass(struct row row, double mass, size_t min_keep, struct nudge nudge);

/* ---- Filters -------------------------------------------------------------------------------- */

void reference_top_k(struct row row, int32_t k, size_t min_keep);
void reference_top_p(struct row row, double p, size_t min_keep, struct nudge nudge);
void reference_min_p(struct row row, double p, size_t min_keep, struct nudge nudge);
void reference_typical(struct row row, double p, size_t min_keep, struct nudge nudge);
void reference_tail_free(struct row row, double z, size_t min_keep, struct nudge nudge);
void reference_top_a(struct row row, double a, double exponent, size_t min_keep,
                     struct nudge nudge);
void reference_top_n_sigma(struct row row, double n, size_t min_keep, struct nudge nudge);
void reference_top_h(struct row row, double h, size_t min_keep, struct nudge nudge);
void reference_epsilon(struct row row, double epsilon, size_t min_keep, struct nudge nudge);
void reference_eta(struct row row, double epsilon, size_t min_keep, struct nudge nudge);

/* In a step where it acts. */
void reference_xtc(struct row row, double threshold, size_t min_keep, sampler_sequence spared,
                   struct nudge nudge);

/* ---- Selectors: each leaves the tokens that it draws from ----------------------------------- */

void reference_greedy(struct row row);
void reference_sequential(struct row row, uint64_t index);
void reference_mirostat_v1(struct row row, double mu, size_t m, struct nudge nudge);
void reference_mirostat_v2(struct row row, double mu, struct nudge nudge);
void reference_adaptive_p(struct row row, double target, double mean, struct nudge nudge);

/* Mirostat's mu after accepting a token that was drawn with probability `prob`. */
double reference_next_mu(double mu, double tau, double eta, double prob);

/* The token that the random number `u` draws. */
sampler_token reference_draw(struct row row, double u);

#endif
