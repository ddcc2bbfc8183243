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

/* What protect does after its inner stages have turned `before` into `row`. */
void reference_restore(struct row row, struct row before, const sampler_token *tokens,
                       size_t count);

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

/* ---- Selectors: each leaves the tokens that it draws from ----------------------------------- */

void reference_greedy(struct row row);
void reference_sequential(struct row row, uint64_t index);
void reference_mirostat_v1(struct row row, double mu, size_t m, struct nudge nudge);
void reference_mirostat_v2(struct row row, double mu, struct nudge nudge);

/* Mirostat's mu after accepting a token that was drawn with probability `prob`. */
double reference_next_mu(double mu, double tau, double eta, double prob);

/* The token that the random number `u` draws. */
sampler_token reference_draw(struct row row, double u);

#endif
