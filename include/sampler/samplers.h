/*
 * The built-in samplers, as typed calls. sampler_chain_parse makes the same stages from a text.
 *
 * Each call appends one stage; docs/samplers.md has the mathematics. An argument that is NaN or out
 * of range is refused by name. A filter keeps at least `min_keep` live tokens, and at least one.
 */
#ifndef SAMPLER_SAMPLERS_H
#define SAMPLER_SAMPLERS_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Penalties over the last `last_n` tokens of the history; -1 is all of it. Repetition divides a
 * positive logit by `penalty` (above 0) and multiplies any other. freq_presence subtracts
 * occurrences * `frequency` + `presence`, and counts prompt tokens only if `prompt` is set.
 */
SAMPLER_API sampler_status sampler_chain_add_repetition(sampler_chain *chain, float penalty,
                                                        int32_t last_n);
SAMPLER_API sampler_status sampler_chain_add_freq_presence(sampler_chain *chain, float frequency,
                                                           float presence, int32_t last_n,
                                                           bool prompt);

/* Adds amounts[i] to the logit of tokens[i]. -INFINITY bans, and the amounts of one token sum. */
SAMPLER_API sampler_status sampler_chain_add_bias(sampler_chain *chain, const sampler_token *tokens,
                                                  const float *amounts, size_t count);

/* Keeps only the listed tokens. */
SAMPLER_API sampler_status sampler_chain_add_allow(sampler_chain *chain,
                                                   const sampler_token *tokens, size_t count);

/*
 * Keeps token t if bit t % 32 of word t / 32 is set; tokens past the last word are removed.
 * sampler_stage_set_mask gives the stage new bits between steps.
 */
SAMPLER_API sampler_status sampler_chain_add_mask(sampler_chain *chain, const uint32_t *bits,
                                                  size_t words);

/*
 * If the history ends in all but the last token of a sequence, adds its amount to that last token.
 * -INFINITY bans the sequence.
 */
SAMPLER_API sampler_status sampler_chain_add_sequence_bias(sampler_chain *chain,
                                                           const sampler_sequence *sequences,
                                                           size_t count, bool prompt);

/* Removes each token that would repeat `n` tokens in a row (0 is off), unless none is then left. */
SAMPLER_API sampler_status sampler_chain_add_no_repeat_ngram(sampler_chain *chain, int32_t n,
                                                             int32_t last_n);

/*
 * DRY: a token that would extend a repeat of `allowed_length` or more tokens loses multiplier *
 * base ^ (the excess). No repeat reaches across a breaker; see sampler_stage_add_breakers too.
 */
SAMPLER_API sampler_status sampler_chain_add_dry(sampler_chain *chain, float multiplier, float base,
                                                 int32_t allowed_length, int32_t last_n,
                                                 bool prompt, const sampler_sequence *breakers,
                                                 size_t count);

/* Removes the listed end tokens until `minimum` tokens are output, unless only they are live. */
SAMPLER_API sampler_status sampler_chain_add_min_tokens(sampler_chain *chain, int32_t minimum,
                                                        const sampler_token *end_tokens,
                                                        size_t count);

/* The same, until the history has `minimum` tokens, those of the prompt included. */
SAMPLER_API sampler_status sampler_chain_add_min_length(sampler_chain *chain, int32_t minimum,
                                                        const sampler_token *end_tokens,
                                                        size_t count);

/*
 * In the step that comes `after` so many tokens, keeps only the listed ones and makes them equally
 * likely, unless none of them is live. Prompt tokens count only if `prompt` is set.
 */
SAMPLER_API sampler_status sampler_chain_add_force(sampler_chain *chain,
                                                   const sampler_token *tokens, size_t count,
                                                   int32_t after, bool prompt);

/*
 * Lets `budget` tokens follow `start` (-1 is off), and unless `end` came by then, selects each
 * token of `message` and `end` in turn. Put it first.
 */
typedef struct sampler_budget_options {
    size_t size;
    sampler_sequence start, end, message;
    bool started;               /* the prompt has already opened the block */
    const sampler_vocab *vocab; /* with one, it does not cut in within a UTF-8 character */
} sampler_budget_options;

SAMPLER_API sampler_status sampler_chain_add_reasoning_budget(
    sampler_chain *chain, int32_t budget, const sampler_budget_options *options);

/* Classifier-free guidance; 1 is off. The second row is `guidance` in sampler_row. Put it first. */
SAMPLER_API sampler_status sampler_chain_add_guidance(sampler_chain *chain, float scale);

/* Divides the logits by `t` (0 or more). 0 keeps only the best token. */
SAMPLER_API sampler_status sampler_chain_add_temperature(sampler_chain *chain, float t);

/* A temperature within `range` of `t` that rises with the entropy. */
SAMPLER_API sampler_status sampler_chain_add_dynamic_temperature(sampler_chain *chain, float t,
                                                                 float range, float exponent);

/* Quadratic smoothing. `factor` is 0 (off) or more, and `curve` is from 1 to 3. */
SAMPLER_API sampler_status sampler_chain_add_smoothing(sampler_chain *chain, float factor,
                                                       float curve);

/* Keeps the `k` best tokens. 0 and -1 keep all. */
SAMPLER_API sampler_status sampler_chain_add_top_k(sampler_chain *chain, int32_t k,
                                                   int32_t min_keep);

/* Filters with a parameter in [0, 1]. Min-p is off at 0, and the others at 1. */
SAMPLER_API sampler_status sampler_chain_add_top_p(sampler_chain *chain, float p, int32_t min_keep);
SAMPLER_API sampler_status sampler_chain_add_min_p(sampler_chain *chain, float p, int32_t min_keep);
SAMPLER_API sampler_status sampler_chain_add_typical(sampler_chain *chain, float p,
                                                     int32_t min_keep);
SAMPLER_API sampler_status sampler_chain_add_tail_free(sampler_chain *chain, float z,
                                                       int32_t min_keep);

/* Of the best 100 tokens, keeps the first that make up at most `h` (0 to 1) of their entropy. */
SAMPLER_API sampler_status sampler_chain_add_top_h(sampler_chain *chain, float h, int32_t min_keep);

/* More filters, each off at 0. */
SAMPLER_API sampler_status sampler_chain_add_top_a(sampler_chain *chain, float a, float exponent,
                                                   int32_t min_keep);
SAMPLER_API sampler_status sampler_chain_add_top_n_sigma(sampler_chain *chain, float n,
                                                         int32_t min_keep);
SAMPLER_API sampler_status sampler_chain_add_epsilon(sampler_chain *chain, float epsilon,
                                                     int32_t min_keep);
SAMPLER_API sampler_status sampler_chain_add_eta(sampler_chain *chain, float epsilon,
                                                 int32_t min_keep);

/*
 * With some `probability`, removes all but the least likely of the tokens that reach `threshold`.
 * It does nothing in a step where it would remove one of the `spared` tokens.
 */
SAMPLER_API sampler_status sampler_chain_add_xtc(sampler_chain *chain, float probability,
                                                 float threshold, int32_t min_keep,
                                                 const sampler_token *spared, size_t count);

/* Selectors: the best token, and a draw by probability. */
SAMPLER_API sampler_status sampler_chain_add_greedy(sampler_chain *chain);
SAMPLER_API sampler_status sampler_chain_add_dist(sampler_chain *chain);

/*
 * Selectors that steer the surprise towards `tau` bits at the rate `eta` (both 0 or more). Version
 * 1 fits a power law to the best `m` tokens (2 or more). The running value is the parameter "mu":
 * it starts at 2 * tau, also after a reset, and moves when the drawn token is accepted.
 */
SAMPLER_API sampler_status sampler_chain_add_mirostat_v1(sampler_chain *chain, float tau, float eta,
                                                         int32_t m);
SAMPLER_API sampler_status sampler_chain_add_mirostat_v2(sampler_chain *chain, float tau,
                                                         float eta);

/* A selector that favours probabilities near `target`; below 0 it is dist. Put min-p before it. */
SAMPLER_API sampler_status sampler_chain_add_adaptive_p(sampler_chain *chain, float target,
                                                        float decay);

/*
 * A selector for testing engines. It returns 0, 1, 2, ...: the step's position plus its attempt
 * (see sampler_step), modulo the vocabulary size. If that token is not live, the next live one.
 */
SAMPLER_API sampler_status sampler_chain_add_sequential(sampler_chain *chain);

/* A copy of the stages of `inner`, as one stage. They use the history and seed of `chain`. */
SAMPLER_API sampler_status sampler_chain_add_chain(sampler_chain *chain,
                                                   const sampler_chain *inner);

/*
 * The same, but afterwards the listed tokens get back the logits that they came in with, even if
 * they were removed. `inner` must not hold a selector.
 */
SAMPLER_API sampler_status sampler_chain_add_protect(sampler_chain *chain,
                                                     const sampler_token *tokens, size_t count,
                                                     const sampler_chain *inner);

/* A sampler of your own (see custom.h). On success the chain owns `state`. */
SAMPLER_API sampler_status sampler_chain_add_custom(sampler_chain *chain,
                                                    const sampler_vtable *vtable, void *state);

#ifdef __cplusplus
}
#endif

#endif
