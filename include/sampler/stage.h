/*
 * Stages. A stage is one sampler in use: a vtable and its state. These calls inspect and change the
 * stages of a chain, and run a stage without a chain, on an array of yours.
 */
#ifndef SAMPLER_STAGE_H
#define SAMPLER_STAGE_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The first three calls make a stage outside any chain, or return NULL. */

/* From chain text, such as "top_k(40)". Several stages become one, named "chain". */
SAMPLER_API sampler_stage *sampler_stage_parse(const char *text, size_t vocab_size,
                                               const sampler_allocator *allocator,
                                               sampler_error *error);

/* From a vtable of your own. On success the stage owns `state`. */
SAMPLER_API sampler_stage *sampler_stage_new(const sampler_vtable *vtable, void *state,
                                             const sampler_allocator *allocator,
                                             sampler_error *error);
SAMPLER_API sampler_stage *sampler_stage_clone(const sampler_stage *stage, sampler_error *error);

/* It does nothing to a stage that a chain owns: see sampler_chain_remove. */
SAMPLER_API void sampler_stage_free(sampler_stage *stage);

/*
 * A chain's stages, by index or by name: the first with that name, nested ones included. NULL if
 * there is none. The chain keeps owning them.
 */
SAMPLER_API size_t sampler_chain_length(const sampler_chain *chain);
SAMPLER_API sampler_stage *sampler_chain_stage(sampler_chain *chain, size_t index);
SAMPLER_API sampler_stage *sampler_chain_find(sampler_chain *chain, const char *name);

/* Puts `stage` before the one at `index`, or last. On success the chain owns it. */
SAMPLER_API sampler_status sampler_chain_insert(sampler_chain *chain, size_t index,
                                                sampler_stage *stage);
SAMPLER_API sampler_status sampler_chain_remove(sampler_chain *chain, size_t index);

SAMPLER_API const char *sampler_stage_name(const sampler_stage *stage);
SAMPLER_API size_t sampler_stage_print(const sampler_stage *stage, char *text, size_t size);

/* The state of a sampler of your own. */
SAMPLER_API void *sampler_stage_state(const sampler_stage *stage);

/*
 * Reads or changes a parameter by its name in the chain text, or a running value: mirostat's "mu"
 * or adaptive-p's "mean". A rollback gives a running value what it had before the undone accepts,
 * and leaves parameters as they are.
 */
SAMPLER_API sampler_status sampler_stage_get(const sampler_stage *stage, const char *parameter,
                                             double *value, sampler_error *error);
SAMPLER_API sampler_status sampler_stage_set(sampler_stage *stage, const char *parameter,
                                             double value, sampler_error *error);

/* Replaces the list of tokens of a stage that takes one. Only the biases read `amounts`. */
SAMPLER_API sampler_status sampler_stage_set_tokens(sampler_stage *stage,
                                                    const sampler_token *tokens,
                                                    const float *amounts, size_t count,
                                                    sampler_error *error);

/* Replaces the sequences of a sequence bias, or the breakers of DRY. */
SAMPLER_API sampler_status sampler_stage_set_sequences(sampler_stage *stage,
                                                       const sampler_sequence *sequences,
                                                       size_t count, sampler_error *error);

/* Adds to the breakers of DRY every token whose bytes contain one of these strings. */
SAMPLER_API sampler_status sampler_stage_add_breakers(sampler_stage *stage,
                                                      const sampler_vocab *vocab,
                                                      const sampler_text *strings, size_t count,
                                                      sampler_error *error);

/* Replaces the bits of a mask, allow or force stage, without allocating. */
SAMPLER_API sampler_status sampler_stage_set_mask(sampler_stage *stage, const uint32_t *bits,
                                                  size_t words, sampler_error *error);

/* Scratch memory for ids below `vocab_size`: under 24 bytes a token. */
SAMPLER_API sampler_workspace *
sampler_workspace_new(size_t vocab_size, const sampler_allocator *allocator, sampler_error *error);
SAMPLER_API void sampler_workspace_free(sampler_workspace *workspace);

/* What a chain would otherwise supply. */
typedef struct sampler_apply_options {
    size_t size;
    sampler_history history;      /* for penalties */
    uint64_t seed, position;      /* the same pair gives the same random numbers */
    sampler_workspace *workspace; /* without one, the call allocates and frees its own */
} sampler_apply_options;

/*
 * Applies one stage to an array of yours, in place. The array holds distinct tokens in any order.
 * Tokens that are not live afterwards are dropped from it and the rest keep their order, unless the
 * stage sorts. A filter does not sort a sorted array again, and `sorted` tells the truth on return.
 * `*token`, if wanted, gets a selector's choice or SAMPLER_NO_TOKEN.
 *
 * The array never gains a token: sampler_set_put does nothing for one that it lacks. To let a stage
 * bring a token in, list it with a logit of -INFINITY.
 */
SAMPLER_API sampler_status sampler_stage_apply(sampler_stage *stage, sampler_array *array,
                                               const sampler_apply_options *options,
                                               sampler_token *token, sampler_error *error);

/*
 * Accept and reset for a stage outside a chain. Only a stage with state, like mirostat, cares. A
 * stage that a chain owns, at any depth, moves only with its chain: for it, these fail with
 * SAMPLER_ERROR_INVALID and change nothing.
 */
SAMPLER_API sampler_status sampler_stage_accept(sampler_stage *stage, sampler_token token,
                                                sampler_error *error);
SAMPLER_API sampler_status sampler_stage_reset(sampler_stage *stage, sampler_error *error);

/*
 * Puts the live tokens of an array of yours in rank order, drops the rest, and writes their
 * probabilities to `probs`, if wanted. `workspace` may be NULL, as above.
 */
SAMPLER_API sampler_status sampler_array_softmax(sampler_array *array, float *probs,
                                                 sampler_workspace *workspace,
                                                 sampler_error *error);

#ifdef __cplusplus
}
#endif

#endif
