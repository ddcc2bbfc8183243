/*
 * Chains: a row of logits in, a token out.
 *
 * A chain runs its stages in order over one row of logits, for one sequence. At most its last
 * stage is a selector; without one it draws as `dist` does.
 */
#ifndef SAMPLER_CHAIN_H
#define SAMPLER_CHAIN_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sampler_chain_options {
    size_t size;
    bool strict; /* a row that holds NaN or +infinity fails with SAMPLER_ERROR_INVALID */
} sampler_chain_options;

/* These return NULL on failure. */
SAMPLER_API sampler_chain *sampler_chain_new(size_t vocab_size, uint64_t seed);
SAMPLER_API sampler_chain *sampler_chain_new_with(size_t vocab_size, uint64_t seed,
                                                  const sampler_chain_options *options,
                                                  const sampler_allocator *allocator,
                                                  sampler_error *error);
SAMPLER_API void sampler_chain_free(sampler_chain *chain);

/* A clone that gives the same tokens from here on, or NULL. Scratch memory is not copied. */
SAMPLER_API sampler_chain *sampler_chain_clone(const sampler_chain *chain);
SAMPLER_API sampler_chain *sampler_chain_clone_with(const sampler_chain *chain,
                                                    sampler_error *error);

/*
 * Makes `to` a clone of `from`, which must have the same vocabulary size. It allocates nothing if
 * both have the same kinds of stage and `to` has room (see sampler_chain_reserve). Otherwise it
 * may replace the stages of `to` by clones.
 */
SAMPLER_API sampler_status sampler_chain_copy(sampler_chain *to, const sampler_chain *from);

/* The last failure, in words ("" if there was none) and as a record. The chain owns both. */
SAMPLER_API const char *sampler_chain_error(const sampler_chain *chain);
SAMPLER_API const sampler_error *sampler_chain_error_details(const sampler_chain *chain);

/*
 * Appends all the stages of a text, or none:
 *
 *     repetition(1.1, last_n=64) | top_k(40) | top_p(0.95) | temperature(0.8) | dist
 *
 * A malformed text or an unknown name is SAMPLER_ERROR_SYNTAX; a value out of range or a stage
 * after a selector is SAMPLER_ERROR_INVALID. Both give the place. docs/samplers.md has the syntax.
 */
SAMPLER_API sampler_status sampler_chain_parse(sampler_chain *chain, const char *text);

/*
 * Writes the text that parses into the same stages, as snprintf does: at most `size` bytes with
 * the NUL, and returns the full length. A stage with no text form appears as its name.
 */
SAMPLER_API size_t sampler_chain_print(const sampler_chain *chain, char *text, size_t size);

/* "scalar", "avx2", "avx512", "neon" or "simd128". A new chain has the best that the CPU offers. */
SAMPLER_API sampler_status sampler_chain_set_isa(sampler_chain *chain, const char *name);
SAMPLER_API const char *sampler_chain_isa(const sampler_chain *chain);
SAMPLER_API size_t sampler_chain_vocab_size(const sampler_chain *chain);

/*
 * Allocates now what the present stages need for sampling and for a history of `length` tokens.
 * Otherwise the first row allocates the scratch memory, whose pages the system then maps as steps
 * first use them, and the history grows by doubling.
 */
SAMPLER_API sampler_status sampler_chain_reserve(sampler_chain *chain, size_t length);

/* Appends to the history that penalties see, at any time. No stage accepts these tokens. */
SAMPLER_API sampler_status sampler_chain_prompt(sampler_chain *chain, const sampler_token *tokens,
                                                size_t count);

/*
 * Draws a token, and changes no history: calling it again gives a fresh draw. The row needs no
 * alignment and is not kept. Ids at or past `count` or the vocabulary size are never drawn. If
 * another thread writes to the row meanwhile, the token is arbitrary or the call fails.
 */
SAMPLER_API sampler_status sampler_chain_sample(sampler_chain *chain, const float *logits,
                                                size_t count, sampler_token *token);

/* Commits a token, drawn or forced, to the history and to every stage, or to none. */
SAMPLER_API sampler_status sampler_chain_accept(sampler_chain *chain, sampler_token token);

/* The same, but grammars neither check the token nor move on: for output that is not theirs. */
SAMPLER_API sampler_status sampler_chain_accept_unconstrained(sampler_chain *chain,
                                                              sampler_token token);

/* Undoes `count` accepts. It cannot cross a prompt, a new history or a change of stages. */
SAMPLER_API sampler_status sampler_chain_rollback(sampler_chain *chain, size_t count);

/* Starts a new sequence with the present stages and seed. It clears the prompt too. */
SAMPLER_API sampler_status sampler_chain_reset(sampler_chain *chain);

/*
 * Tells the chain after which tokens the engine stops, so that sampler_chain_verify stops there
 * too. A chain from a request knows already. Until it is told, a chain takes those of `min_tokens`.
 */
SAMPLER_API sampler_status sampler_chain_set_end_tokens(sampler_chain *chain,
                                                        const sampler_token *tokens, size_t count);

/* Draws from here on as if the chain had been made with `seed` and had just accepted. */
SAMPLER_API sampler_status sampler_chain_reseed(sampler_chain *chain, uint64_t seed);

/* The seed that the chain draws by, which a request may have chosen. 0 for NULL. */
SAMPLER_API uint64_t sampler_chain_seed(const sampler_chain *chain);

/* Writes the `count` probabilities that the next sample would draw by. No state changes. */
SAMPLER_API sampler_status sampler_chain_probs(sampler_chain *chain, const float *logits,
                                               size_t count, float *probs);

typedef struct sampler_candidate {
    sampler_token token;
    float logit; /* as the stages left it */
    float prob;
} sampler_candidate;

/*
 * The same distribution as a list. Writes the first `capacity` surviving candidates in rank order,
 * or all if there are fewer, and sets `*survivors` to how many there are in all.
 */
SAMPLER_API sampler_status sampler_chain_candidates(sampler_chain *chain, const float *logits,
                                                    size_t count, sampler_candidate *candidates,
                                                    size_t capacity, size_t *survivors);

/* What the last row that the chain read held, whether or not that call succeeded. */
enum { SAMPLER_ROW_NAN = 1, SAMPLER_ROW_INFINITY = 2 };
SAMPLER_API uint32_t sampler_chain_row_flags(const sampler_chain *chain);

/* A view that is valid until the history next changes. */
SAMPLER_API sampler_history sampler_chain_history(const sampler_chain *chain);

/* Replaces the history. The stages' own state and the random position stay as they are. */
SAMPLER_API sampler_status sampler_chain_set_history(sampler_chain *chain, sampler_history history);

/*
 * Writes the history, the seed, the random position and every stage's state as bytes, which any
 * platform and any later release can load. docs/saving.md has the format.
 *
 * `*length` gets the size needed, also when `capacity` is too small. The status is then
 * SAMPLER_ERROR_LIMIT, and nothing is written; so `bytes` may be NULL if `capacity` is 0. A stage
 * of your own with state needs `save` and `load`, or the status is SAMPLER_ERROR_UNSUPPORTED.
 */
SAMPLER_API sampler_status sampler_chain_save(const sampler_chain *chain, void *bytes,
                                              size_t capacity, size_t *length);

/*
 * Makes the chain go on exactly as the saved one would, with the saved seed too. It must have the
 * same stages, parameters, grammars and vocabulary, and may be anywhere in a sequence.
 *
 * Bytes that are cut short, damaged or from another chain are SAMPLER_ERROR_INVALID, and those of a
 * later format SAMPLER_ERROR_UNSUPPORTED. The message has the cause.
 */
SAMPLER_API sampler_status sampler_chain_load(sampler_chain *chain, const void *bytes,
                                              size_t length);

#ifdef __cplusplus
}
#endif

#endif
