/*
 * libsampler: composable logit samplers for inference engines.
 * SPDX-License-Identifier: MIT
 *
 * This header is the whole API and its reference. In order:
 *
 *   1. Basics        statuses, errors, allocators, limits
 *   2. Chains        a row of logits in, a token out
 *   3. Samplers      one typed call for each built-in sampler
 *   4. Stages        inspecting and changing samplers, and using one without a chain
 *   5. Own samplers  the vtable, and the operations of the candidate set
 *   6. Grammars      vocabularies, GBNF, regex and JSON Schema, and matchers
 *   7. Serving       other kinds of row, log-probabilities, batches, drafts and requests
 *
 * What holds throughout:
 *
 * - The library starts no threads, has no mutable globals, never prints and never aborts.
 * - A call that fails changes nothing but the error message, and the object stays usable.
 * - Arguments are copied, unless a comment says that the call takes ownership.
 * - A NULL allocator or options pointer means the defaults; a NULL error means that none is wanted.
 *   Freeing NULL does nothing.
 * - A struct that starts with `size` can grow. Zero it, and set `size` to its sizeof.
 * - A chain, a stage, a workspace or a matcher serves one thread at a time. A vocabulary or a
 *   grammar serves any number, and its allocator must be thread-safe.
 * - A token is *live* if its logit is above -infinity. NaN counts as -infinity. If any live logits
 *   are +infinity, those tokens share all the probability.
 * - *Rank order* is larger logit first, and equal logits by smaller id.
 * - The same seed, chain and logits give the same tokens on every platform and instruction set.
 */
#ifndef SAMPLER_H
#define SAMPLER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SAMPLER_VERSION_MAJOR 0
#define SAMPLER_VERSION_MINOR 1
#define SAMPLER_VERSION_PATCH 0
#define SAMPLER_VERSION "0.1.0"

/* Define SAMPLER_BUILD_DLL to build a Windows DLL. A program that uses one defines nothing. */
#ifndef SAMPLER_API
#if defined(_WIN32) && defined(SAMPLER_BUILD_DLL)
#define SAMPLER_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define SAMPLER_API __attribute__((visibility("default")))
#else
#define SAMPLER_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- 1. Basics ------------------------------------------------------------------------------ */

typedef int32_t sampler_token;
typedef int32_t sampler_status;

enum {
    SAMPLER_OK,
    SAMPLER_ERROR_INVALID,      /* an argument is out of range, or the call is out of place */
    SAMPLER_ERROR_NO_MEMORY,    /* the allocator returned NULL */
    SAMPLER_ERROR_NO_CANDIDATE, /* no live token is left */
    SAMPLER_ERROR_REJECTED,     /* a stage refuses the token */
    SAMPLER_ERROR_SYNTAX,       /* a text is malformed */
    SAMPLER_ERROR_UNSUPPORTED,  /* this stage or this CPU cannot do it */
    SAMPLER_ERROR_LIMIT,        /* a documented limit was passed */
    SAMPLER_ERROR_NEED_FULL_ROW /* the stages removed every token of a sparse row */
};

enum { SAMPLER_NO_TOKEN = -1 };

enum {
    SAMPLER_MAX_VOCAB = 1 << 24,   /* tokens in a vocabulary */
    SAMPLER_MAX_HISTORY = 1 << 28, /* tokens in a history */
    SAMPLER_MAX_STAGES = 4096,     /* stages side by side in one chain */
    SAMPLER_MAX_NESTING = 256      /* levels of anything that nests */
};

/* `line` and `column` count from 1, and are 0 unless the cause lies in a text. */
typedef struct sampler_error {
    sampler_status status;
    uint32_t line, column;
    char message[256];
} sampler_error;

/* `allocate` returns memory aligned as by malloc, or NULL. `release` gets the size back. */
typedef struct sampler_allocator {
    size_t size;
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *memory, size_t bytes);
    void *context;
} sampler_allocator;

/* Tokens, oldest first. A negative id is a placeholder, such as an image, that no penalty counts.
 */
typedef struct sampler_history {
    const sampler_token *tokens;
    const bool *is_prompt; /* one flag a token; NULL means that all are output */
    size_t count;
} sampler_history;

/* Candidates as two parallel arrays. `sorted` says that they are in rank order. */
typedef struct sampler_array {
    sampler_token *tokens;
    float *logits;
    size_t count;
    bool sorted;
} sampler_array;

/* UTF-8 that need not end in NUL. */
typedef struct sampler_text {
    const char *bytes;
    size_t length;
} sampler_text;

/* Some tokens in a row. Only a sequence bias reads `amount`. */
typedef struct sampler_sequence {
    const sampler_token *tokens;
    size_t count;
    float amount;
} sampler_sequence;

typedef struct sampler_chain sampler_chain;
typedef struct sampler_stage sampler_stage;
typedef struct sampler_set sampler_set;
typedef struct sampler_vocab sampler_vocab;
typedef struct sampler_vtable sampler_vtable;
typedef struct sampler_workspace sampler_workspace;

/* The SAMPLER_VERSION that the library was built with. */
SAMPLER_API const char *sampler_version(void);

/* The status in a few words, such as "no candidate". */
SAMPLER_API const char *sampler_status_name(sampler_status status);

/*
 * The softmax and log-softmax of `count` logits. `out` may be `logits` itself. They allocate
 * nothing, and fail with SAMPLER_ERROR_NO_CANDIDATE if no logit is live.
 */
SAMPLER_API sampler_status sampler_softmax(const float *logits, size_t count, float *out);
SAMPLER_API sampler_status sampler_log_softmax(const float *logits, size_t count, float *out);

/* ---- 2. Chains ------------------------------------------------------------------------------ */

/*
 * A chain runs its stages in order over one row of logits, for one sequence. At most its last
 * stage is a selector; without one it draws as `dist` does.
 */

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

/* A twin that gives the same tokens from here on, or NULL. Scratch memory is not copied. */
SAMPLER_API sampler_chain *sampler_chain_clone(const sampler_chain *chain);
SAMPLER_API sampler_chain *sampler_chain_clone_with(const sampler_chain *chain,
                                                    sampler_error *error);

/*
 * Makes `to` a twin of `from`, which must have the same vocabulary size. It allocates nothing if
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
 * alignment and is not kept. Ids at or past `count` or the vocabulary size are never drawn.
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

/* Draws from here on as if the chain had been made with `seed` and had just accepted. */
SAMPLER_API sampler_status sampler_chain_reseed(sampler_chain *chain, uint64_t seed);

/* Writes `count` values: the distribution that the next sample would draw from. No state changes.
 */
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

/* ---- 3. Samplers ---------------------------------------------------------------------------- */

/*
 * Each call appends one stage; docs/samplers.md has the mathematics. An argument that is NaN or out
 * of range is refused by name. A filter keeps at least `min_keep` live tokens, and at least one.
 */

/*
 * Penalties over the last `last_n` tokens of the history; -1 is all of it. Repetition divides a
 * positive logit by `penalty` (above 0) and multiplies any other. The other subtracts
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

/* Removes each token that would repeat `n` tokens in a row (0 is off), unless none would be left.
 */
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

/* A sampler of your own (section 5). On success the chain owns `state`. */
SAMPLER_API sampler_status sampler_chain_add_custom(sampler_chain *chain,
                                                    const sampler_vtable *vtable, void *state);

/* ---- 4. Stages ------------------------------------------------------------------------------ */

/* A stage is a vtable and its state. These make one outside any chain, or return NULL. */

/* From chain text, such as "top_k(40)". Several stages become one, named "chain". */
SAMPLER_API sampler_stage *sampler_stage_parse(const char *text, size_t vocab_size,
                                               const sampler_allocator *allocator,
                                               sampler_error *error);

/* From a vtable of your own. On success the stage owns `state`. */
SAMPLER_API sampler_stage *sampler_stage_new(const sampler_vtable *vtable, void *state,
                                             const sampler_allocator *allocator,
                                             sampler_error *error);
SAMPLER_API sampler_stage *sampler_stage_clone(const sampler_stage *stage, sampler_error *error);

/* Not for a stage that a chain owns. */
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

/* Reads or changes a parameter by its name in the chain text, mirostat's "mu" or adaptive-p's
 * "mean". */
SAMPLER_API sampler_status sampler_stage_get(const sampler_stage *stage, const char *parameter,
                                             double *value, sampler_error *error);
SAMPLER_API sampler_status sampler_stage_set(sampler_stage *stage, const char *parameter,
                                             double value, sampler_error *error);

/* Replaces the list of tokens of a stage that takes one. Only bias reads `amounts`. */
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

/* Replaces the bits of a mask or allow stage, without allocating. */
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
 * Tokens that are not live afterwards are dropped from it and the rest keep their order, unless
 * the stage sorts. A filter does not sort a sorted array again, and `sorted` tells the truth on
 * return.
 * `*token`, if wanted, gets a selector's choice or SAMPLER_NO_TOKEN.
 */
SAMPLER_API sampler_status sampler_stage_apply(sampler_stage *stage, sampler_array *array,
                                               const sampler_apply_options *options,
                                               sampler_token *token, sampler_error *error);

/* Accept and reset for a stage outside a chain. Only a stage with state, like mirostat, cares. */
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

/* ---- 5. Own samplers ------------------------------------------------------------------------ */

enum { SAMPLER_STAGE_SELECTOR = 1 };

/*
 * Every sampler, built in or not, is this table and a state pointer. Only `sample` is required.
 *
 * A stage with `accept` keeps state: without `rollback`, `reset` or `clone`, that call on its
 * chain fails with SAMPLER_ERROR_UNSUPPORTED. So does cloning a stage with `free` and no `clone`.
 * With none of `accept`, `clone` and `free`, the state is borrowed, and clones share it.
 * No entry may call the chain that is running it.
 */
struct sampler_vtable {
    size_t size;
    const char *name; /* must outlive the stage; "custom" if NULL */
    uint32_t flags;   /* SAMPLER_STAGE_SELECTOR, if it picks the token and so must come last */

    /* Works on the set, which has a live token. It must change no state during a preview. */
    sampler_status (*sample)(void *state, sampler_set *set);

    /*
     * An accept calls `reserve` and `check` on every stage, and `accept` only if all agreed.
     * `reserve` makes room for `count` more accepts. `check` refuses a token with
     * SAMPLER_ERROR_REJECTED, and may write why to error->message.
     */
    sampler_status (*reserve)(void *state, size_t count);
    sampler_status (*check)(void *state, sampler_token token, sampler_error *error);
    void (*accept)(void *state, sampler_token token);
    void (*rollback)(void *state, size_t count);
    void (*reset)(void *state);

    /* Returns NULL if memory runs out. `allocator` is never NULL; copy it to keep it. */
    void *(*clone)(const void *state, const sampler_allocator *allocator);

    /*
     * Lets sampler_chain_copy reuse `to`. The first call, with `commit` false, makes room and may
     * fail; SAMPLER_ERROR_UNSUPPORTED asks for a clone instead. The second copies, and may not
     * fail.
     */
    sampler_status (*copy)(void *to, const void *from, bool commit);
    void (*free)(void *state);

    /* Behind sampler_stage_get, _set and _print. `error` is never NULL. */
    sampler_status (*get)(const void *state, const char *parameter, double *value,
                          sampler_error *error);
    sampler_status (*set)(void *state, const char *parameter, double value, sampler_error *error);
    size_t (*print)(const void *state, char *text, size_t size);

    /* For a constraint: an unconstrained accept calls this, in place of `check` and `accept`. */
    void (*bypass)(void *state);
};

/*
 * The candidate set is the live tokens and their logits. It starts as a view of the engine's row
 * and does only the work that an operation needs, so prefer operations to the plain arrays. None
 * allocates, and no result depends on how the set holds its tokens.
 *
 * An operation on a token that is out of range or not live does nothing, unless it says otherwise.
 * A pointer that an operation returns is valid until the next operation.
 */

typedef struct sampler_step {
    sampler_history history;
    size_t vocab_size;
    uint64_t position; /* accepts since the last reset, less rollbacks */
    uint64_t attempt;  /* tokens drawn since the last accept or rollback */
    bool preview;      /* the caller only wants the distribution */
} sampler_step;

/* Valid for the whole of `sample`. */
SAMPLER_API const sampler_step *sampler_set_step(const sampler_set *set);

/* Fails the step with a message, and returns `status` for `sample` to return. */
SAMPLER_API sampler_status sampler_set_fail(sampler_set *set, sampler_status status,
                                            const char *message);

/* A number in [0, 1) from the stream that belongs to the stage's name. */
SAMPLER_API double sampler_set_random(sampler_set *set);

/* Reading. With nothing live they give 0, -INFINITY or SAMPLER_NO_TOKEN. */
SAMPLER_API size_t sampler_set_count(sampler_set *set);
SAMPLER_API float sampler_set_max(sampler_set *set);
SAMPLER_API sampler_token sampler_set_best(sampler_set *set);
SAMPLER_API float sampler_set_get(sampler_set *set, sampler_token token);

/* The smallest live id that is `token` or above. */
SAMPLER_API sampler_token sampler_set_next(sampler_set *set, sampler_token token);

/* In nats. The log total is ln(sum of exp(logit - max)), which is -ln of the best probability. */
SAMPLER_API double sampler_set_log_total(sampler_set *set);
SAMPLER_API double sampler_set_log_prob(sampler_set *set, sampler_token token);
SAMPLER_API double sampler_set_entropy(sampler_set *set);

/* The population standard deviation of the finite live logits. */
SAMPLER_API double sampler_set_deviation(sampler_set *set);

/* Editing. `put` can also bring a token back. */
SAMPLER_API void sampler_set_add(sampler_set *set, sampler_token token, float amount);
SAMPLER_API void sampler_set_put(sampler_set *set, sampler_token token, float logit);

/*
 * Gives each distinct live token of `history` the logit that `update` returns. Prompt tokens count
 * only if `prompt` is set. `update` must not use the set.
 */
typedef float sampler_update_fn(const void *context, float logit, uint32_t occurrences);
SAMPLER_API void sampler_set_update(sampler_set *set, sampler_history history, bool prompt,
                                    sampler_update_fn *update, const void *context);

/*
 * Multiplies every logit by `factor`, which must be finite and above 0. If the largest would
 * overflow, it is first subtracted from all.
 */
SAMPLER_API void sampler_set_scale(sampler_set *set, double factor);

/* With d = logit - max, each logit becomes max + square * d^2 + cube * d^3, and stays live. */
SAMPLER_API void sampler_set_bend(sampler_set *set, double square, double cube);

/*
 * With x = |probability - target| / width, each logit becomes peak - sharpness * x^2 / (1 + x).
 * Returns the log total that the set had before, which would otherwise take a pass of its own.
 */
SAMPLER_API double sampler_set_favour(sampler_set *set, double target, double width, double peak,
                                      double sharpness);

/*
 * With a and b the log-softmax of the set and of the row's `guidance`, each logit becomes
 * b + scale * (a - b), or a where b is not live. Fails the step if the row has no guidance.
 */
SAMPLER_API void sampler_set_guide(sampler_set *set, double scale);

/* Filtering. The bits are as for sampler_chain_add_mask. */
SAMPLER_API void sampler_set_mask(sampler_set *set, const uint32_t *bits, size_t words);
SAMPLER_API void sampler_set_keep_best(sampler_set *set, size_t count);

/* Keeps the logits that are `threshold` or above, and at least `min_keep` tokens, which may be 0.
 */
SAMPLER_API void sampler_set_keep_above(sampler_set *set, double threshold, size_t min_keep);

/*
 * Count or keep the tokens whose probability is at least exp(`log_factor`) times the best one to
 * the power `exponent`. On a peaked row they are much faster than sampler_set_log_total.
 */
SAMPLER_API size_t sampler_set_count_probable(sampler_set *set, double log_factor, double exponent);
SAMPLER_API void sampler_set_keep_probable(sampler_set *set, double log_factor, double exponent,
                                           size_t min_keep);

/* Keeps the logits within so many times sampler_set_deviation of the best, and is faster than it.
 */
SAMPLER_API void sampler_set_keep_near_best(sampler_set *set, double deviations, size_t min_keep);

/*
 * Keep the fewest tokens that have more than `mass` of the probability and number `min_keep` or
 * more: the first in rank order, or those whose surprise is nearest to the entropy.
 */
SAMPLER_API void sampler_set_keep_mass(sampler_set *set, double mass, size_t min_keep);
SAMPLER_API void sampler_set_keep_typical(sampler_set *set, double mass, size_t min_keep);

/* The plain arrays, to read. They hold the live tokens: in rank order if `sorted`, else by id. */
typedef struct sampler_view {
    const sampler_token *tokens;
    const float *logits;
    const float *probs; /* NULL unless from sampler_set_softmax */
    size_t count;
    bool sorted;
} sampler_view;

SAMPLER_API sampler_view sampler_set_read(sampler_set *set);
SAMPLER_API sampler_view sampler_set_sort(sampler_set *set);
SAMPLER_API sampler_view sampler_set_softmax(sampler_set *set);

/* The first `count` tokens in rank order, or all if there are fewer. It removes none. */
SAMPLER_API sampler_view sampler_set_peek(sampler_set *set, size_t count);

/*
 * The plain arrays, to edit: change logits, reorder the entries, or lower `count`. The set works
 * out `sorted` for itself afterwards. A repeated or unknown id fails the step.
 */
SAMPLER_API sampler_array *sampler_set_edit(sampler_set *set);

/*
 * Choosing, which settles the step: later stages do not run. `select` keeps only `token`, and
 * fails if it is not live. `draw` picks by probability and removes nothing; `token` may be NULL.
 */
SAMPLER_API sampler_status sampler_set_select(sampler_set *set, sampler_token token);
SAMPLER_API sampler_status sampler_set_draw(sampler_set *set, sampler_token *token);

/* ---- 6. Grammars ---------------------------------------------------------------------------- */

/*
 * A vocabulary and a text compile into a grammar, which sequences share; a matcher follows one
 * sequence through it. Each object holds what it was made from, so free them in any order.
 * docs/grammars.md and docs/json-schema.md have the syntaxes and the limits.
 *
 * A token is allowed if its bytes leave the output a prefix of some sentence. A special or empty
 * token is never text. An end token is allowed exactly when the output is a whole sentence, and
 * after it only end tokens are.
 */

typedef struct sampler_grammar sampler_grammar;
typedef struct sampler_matcher sampler_matcher;

enum {
    SAMPLER_MAX_GRAMMAR_VOCAB = 1 << 22, /* tokens in a sampler_vocab */
    SAMPLER_MAX_VOCAB_BYTES = 1 << 28,   /* bytes of all its tokens */
    SAMPLER_MAX_GRAMMAR_BYTES = 1 << 25, /* bytes of a grammar, regex or schema */
    SAMPLER_MAX_TOKEN_RANGES = 1024,     /* distinct ids and ranges of ids that a grammar names */
    SAMPLER_MAX_NAMED_RULES = 4096,
    SAMPLER_MAX_TRIGGERS = 256
};

enum { SAMPLER_PIECE_SPECIAL = 1, SAMPLER_PIECE_END = 2 };

/* What a token decodes to. It may be empty, repeat, hold NUL or hold part of a character. */
typedef struct sampler_piece {
    const char *bytes;
    uint32_t length;
    uint32_t flags;
} sampler_piece;

/* How a tokenizer writes the bytes of its tokens. */
typedef int32_t sampler_spelling;
enum {
    SAMPLER_SPELLING_BYTES,        /* as they are */
    SAMPLER_SPELLING_BYTE_LEVEL,   /* byte-level BPE, as in GPT-2: U+0120 is a space */
    SAMPLER_SPELLING_SENTENCEPIECE /* U+2581 is a space, and <0x0A> a byte */
};

/* Token t is pieces[t]. These return NULL on failure. */
SAMPLER_API sampler_vocab *sampler_vocab_new(const sampler_piece *pieces, size_t count,
                                             const sampler_allocator *allocator,
                                             sampler_error *error);

/* The same from a tokenizer's spellings. Special and end tokens are taken as they are. */
SAMPLER_API sampler_vocab *sampler_vocab_new_spelled(const sampler_piece *pieces, size_t count,
                                                     sampler_spelling spelling,
                                                     const sampler_allocator *allocator,
                                                     sampler_error *error);

/*
 * From the text of a Hugging Face tokenizer.json, with its added tokens. That file does not say
 * which tokens end the output, so list their spellings, such as "<|im_end|>".
 */
SAMPLER_API sampler_vocab *sampler_vocab_new_from_tokenizer(const char *json, size_t length,
                                                            const char *const *end_tokens,
                                                            size_t end_count,
                                                            const sampler_allocator *allocator,
                                                            sampler_error *error);

SAMPLER_API void sampler_vocab_free(sampler_vocab *vocab);
SAMPLER_API size_t sampler_vocab_size(const sampler_vocab *vocab);

/* The vocabulary owns the bytes. An id out of range gives an empty piece. */
SAMPLER_API sampler_piece sampler_vocab_piece(const sampler_vocab *vocab, sampler_token token);

/* The token with exactly these bytes: the first special one, else the first, else none. */
SAMPLER_API sampler_token sampler_vocab_find(const sampler_vocab *vocab, const char *bytes,
                                             size_t length);

/* Decodes one spelling into `bytes`, which needs room for `length` and may be `text` itself. */
SAMPLER_API sampler_status sampler_spelling_decode(sampler_spelling spelling, const char *text,
                                                   size_t length, char *bytes, size_t *decoded,
                                                   sampler_error *error);

typedef int32_t sampler_syntax;
enum { SAMPLER_GBNF, SAMPLER_REGEX, SAMPLER_JSON_SCHEMA };

typedef int32_t sampler_trigger_kind;
enum { SAMPLER_TRIGGER_STRING, SAMPLER_TRIGGER_TOKEN, SAMPLER_TRIGGER_REGEX };

/*
 * What ends the free text before a grammar. The grammar then reads the trigger itself (a regex from
 * its first group on), or with SAMPLER_TRIGGER_MARKER only what follows.
 */
enum { SAMPLER_TRIGGER_MARKER = 1 };
typedef struct sampler_trigger {
    sampler_trigger_kind kind;
    uint32_t flags;
    sampler_text text;   /* for a string or a regex */
    sampler_token token; /* for a token */
} sampler_trigger;

/* A grammar, regex or schema that a GBNF text, or a later rule in GBNF, can use by its name. */
typedef struct sampler_rule {
    const char *name;
    sampler_syntax syntax;
    sampler_text text;
} sampler_rule;

/*
 * `max_work` is the steps that compiling may take, and then each token. Compiling also holds at
 * most 64 bytes a step, and 1 MB. 0 is 8 million steps and more for a long text, so set it for the
 * grammars of strangers.
 */
typedef struct sampler_grammar_options {
    size_t size;
    const sampler_allocator *allocator; /* NULL is the vocabulary's */
    size_t cache_bytes;                 /* for what the grammar learns; 0 is 16 MB */
    size_t max_work;                    /* bounds time and memory; see above */
    const char *start_rule;             /* of GBNF; NULL is "root" */
    const sampler_rule *rules;          /* that GBNF may name */
    size_t rule_count;

    /* The decoder drops a space at the very start of the output, as SentencePiece does. */
    bool strip_leading_space;

    /* With triggers, the output is free text until one of them appears. */
    const sampler_trigger *triggers;
    size_t trigger_count;
    bool hold_end; /* no end token before a trigger */
    bool resume;   /* once the grammar is complete, free text again, and triggers count again */

    /* For JSON Schema. */
    size_t max_whitespace; /* characters in each gap between tokens; 0 is 64 */
    bool compact;          /* no white space at all */
    bool any_key_order;    /* if not, declared keys keep their order. None may come twice. */
    bool no_extra_keys;    /* only keys that the schema names or has a rule for */
    bool lenient;          /* drop what cannot be enforced, and do not refuse the schema */
} sampler_grammar_options;

/* A regex must match the whole output. These return NULL on failure. */
SAMPLER_API sampler_grammar *sampler_grammar_new(const sampler_vocab *vocab, sampler_syntax syntax,
                                                 const char *text, size_t length,
                                                 const sampler_grammar_options *options,
                                                 sampler_error *error);

/* Exactly one of these strings. */
SAMPLER_API sampler_grammar *sampler_grammar_new_choice(const sampler_vocab *vocab,
                                                        const sampler_text *strings, size_t count,
                                                        const sampler_grammar_options *options,
                                                        sampler_error *error);

/* How a model writes a call: `open`, {"name": ..., "arguments": ...}, and `close`. */
typedef struct sampler_tool_options {
    size_t size;
    const char *open, *close;  /* may be NULL; the spelling of a special token is that token */
    const char *arguments_key; /* NULL is "arguments" */
    bool parallel;             /* one call or more */
    bool late_start;           /* free text until `open` */
} sampler_tool_options;

/* A call of one of the functions in an OpenAI-style `tools` list. */
SAMPLER_API sampler_grammar *sampler_grammar_new_tools(const sampler_vocab *vocab, const char *json,
                                                       size_t length,
                                                       const sampler_tool_options *format,
                                                       const sampler_grammar_options *options,
                                                       sampler_error *error);

/* Takes one more reference, which sampler_grammar_free gives back. Returns `grammar`. */
SAMPLER_API sampler_grammar *sampler_grammar_retain(sampler_grammar *grammar);

/* Any JSON value, or any object. Of the options for JSON Schema, those for white space apply. */
SAMPLER_API sampler_grammar *sampler_grammar_new_json(const sampler_vocab *vocab, bool only_objects,
                                                      const sampler_grammar_options *options,
                                                      sampler_error *error);
SAMPLER_API void sampler_grammar_free(sampler_grammar *grammar);

/* What lenient mode dropped, each as "JSON pointer: cause". NULL past the last. */
SAMPLER_API const char *sampler_grammar_dropped(const sampler_grammar *grammar, size_t index);

/* The bytes that the cache counts against its budget, and emptying it. Neither changes a result. */
SAMPLER_API size_t sampler_grammar_cache_bytes(sampler_grammar *grammar);
SAMPLER_API void sampler_grammar_flush(sampler_grammar *grammar);

/* Appends a stage named "grammar" with a matcher of its own. Put it before any filter. */
SAMPLER_API sampler_status sampler_chain_add_grammar(sampler_chain *chain,
                                                     sampler_grammar *grammar);

/* The same stage for sampler_chain_insert, or NULL. */
SAMPLER_API sampler_stage *sampler_stage_new_grammar(sampler_grammar *grammar,
                                                     sampler_error *error);

/* The matcher of a grammar stage, else NULL. Ask it anything, but leave moving it to the chain. */
SAMPLER_API sampler_matcher *sampler_stage_matcher(sampler_stage *stage);

/* These return NULL if memory runs out. */
SAMPLER_API sampler_matcher *sampler_matcher_new(sampler_grammar *grammar);
SAMPLER_API sampler_matcher *sampler_matcher_clone(const sampler_matcher *matcher);
SAMPLER_API void sampler_matcher_free(sampler_matcher *matcher);
SAMPLER_API const char *sampler_matcher_error(const sampler_matcher *matcher);

/*
 * Token t is allowed if bit t % 32 of word t / 32 is set. Bits past the vocabulary are cleared; too
 * few words fail. If no token can continue the text, the status is SAMPLER_ERROR_NO_CANDIDATE.
 */
SAMPLER_API sampler_status sampler_matcher_mask(sampler_matcher *matcher, uint32_t *bits,
                                                size_t words);

/* SAMPLER_OK if the token is allowed, SAMPLER_ERROR_REJECTED if not. Only `accept` moves on. */
SAMPLER_API sampler_status sampler_matcher_check(sampler_matcher *matcher, sampler_token token);
SAMPLER_API sampler_status sampler_matcher_accept(sampler_matcher *matcher, sampler_token token);

/* How many tokens of a draft could be accepted in turn, up to and including a first end token. */
SAMPLER_API sampler_status sampler_matcher_validate(sampler_matcher *matcher,
                                                    const sampler_token *tokens, size_t count,
                                                    size_t *valid);

SAMPLER_API sampler_status sampler_matcher_rollback(sampler_matcher *matcher, size_t count);
SAMPLER_API sampler_status sampler_matcher_reset(sampler_matcher *matcher);

/* Whether the output is a whole sentence, and whether an end token was accepted. */
SAMPLER_API bool sampler_matcher_can_end(const sampler_matcher *matcher);
SAMPLER_API bool sampler_matcher_has_ended(const sampler_matcher *matcher);

/* The bytes that every continuation starts with, up to `capacity`. They may end mid-character. */
SAMPLER_API sampler_status sampler_matcher_forced(sampler_matcher *matcher, char *bytes,
                                                  size_t capacity, size_t *length);

/* ---- 7. Serving ----------------------------------------------------------------------------- */

typedef int32_t sampler_type;
enum { SAMPLER_F32, SAMPLER_F16, SAMPLER_BF16 };

/* A row as the engine holds it. It is read in place, and gives what the same values do as floats.
 */
typedef struct sampler_row {
    size_t size;
    const void *logits;
    size_t count;
    sampler_type type;

    /*
     * For a sparse row, the distinct id of each logit, in any order. If the stages leave none of
     * them, the status is SAMPLER_ERROR_NEED_FULL_ROW.
     */
    const sampler_token *tokens;

    const void *guidance; /* logits of the negative prompt, laid out as `logits` is; or NULL */
} sampler_row;

typedef struct sampler_logprob {
    sampler_token token;
    float logprob;
} sampler_logprob;

/*
 * *Raw* log-probabilities are the model's, before any stage. *Final* ones are of the distribution
 * drawn from. What is not asked for costs nothing.
 */
typedef struct sampler_sample_options {
    size_t size;
    bool raw_logprob, final_logprob; /* of the token drawn; the raw one brings its rank */
    sampler_logprob *top_raw;        /* NULL, or room for the first `top_count` in rank order */
    sampler_logprob *top_final;      /* likewise; it has no removed token */
    size_t top_count;
    const double *random; /* a number in [0, 1) for the final draw, in place of the chain's own */
} sampler_sample_options;

typedef struct sampler_result {
    size_t size; /* set by the caller */
    sampler_token token;
    float raw_logprob, final_logprob; /* NaN unless asked for */
    size_t rank; /* how many raw logits are at least the token's, its own included; or 0 */
    size_t top_raw_count, top_final_count;
} sampler_result;

/* As sampler_chain_sample, _probs and _candidates. `probs` gets a value for each entry of the row.
 */
SAMPLER_API sampler_status sampler_chain_sample_row(sampler_chain *chain, const sampler_row *row,
                                                    const sampler_sample_options *options,
                                                    sampler_result *result);
SAMPLER_API sampler_status sampler_chain_probs_row(sampler_chain *chain, const sampler_row *row,
                                                   float *probs);
SAMPLER_API sampler_status sampler_chain_candidates_row(sampler_chain *chain,
                                                        const sampler_row *row,
                                                        sampler_candidate *candidates,
                                                        size_t capacity, size_t *survivors);

/*
 * Makes the chain free its scratch memory and borrow this workspace, or with NULL stop doing so.
 * Chains that share one must not run at the same time. A clone borrows it too.
 */
SAMPLER_API sampler_status sampler_chain_set_workspace(sampler_chain *chain,
                                                       sampler_workspace *workspace);

/*
 * Samples row i with chains[i], and accepts nothing. Row i lies i * `stride` entries after `first`,
 * in each of its arrays. A row that fails gets SAMPLER_NO_TOKEN, and fails alone; the call returns
 * the first such status. `workspace` and `statuses` may be NULL. To split a batch across threads,
 * give each its own part and workspace.
 */
SAMPLER_API sampler_status sampler_batch_sample(sampler_chain *const *chains, size_t count,
                                                const sampler_row *first, size_t stride,
                                                sampler_workspace *workspace, sampler_token *tokens,
                                                sampler_status *statuses);

/* Probabilities by id or, with `tokens`, of those distinct ids. */
typedef struct sampler_distribution {
    const float *probs;
    const sampler_token *tokens;
    size_t count;
} sampler_distribution;

typedef int32_t sampler_verification;
enum {
    SAMPLER_VERIFY_REJECTION, /* rejection sampling, which keeps the most */
    SAMPLER_VERIFY_MATCH      /* draws as usual, while that equals the draft */
};

typedef struct sampler_draft {
    size_t size;
    const sampler_token *tokens;
    size_t count;
    sampler_verification method;
    const sampler_distribution *drawn_from; /* for each token; NULL if they were not drawn */
} sampler_draft;

/*
 * Verifies a draft against the target's count + 1 rows, laid out as for a batch. It emits, and
 * accepts, the draft tokens that pass and one more, so `emitted` needs room for count + 1. They are
 * distributed as the chain's own draws. It stops after a grammar's end token. If a draw is still
 * waiting for its accept, the call copies the stages with state, which can allocate unless
 * sampler_chain_reserve has cloned and reserved those copies.
 */
SAMPLER_API sampler_status sampler_chain_verify(sampler_chain *chain, const sampler_row *first,
                                                size_t stride, const sampler_draft *draft,
                                                sampler_token *emitted, size_t *emitted_count);

/* Whose JSON it is, which decides the names, the defaults and the order of the stages. */
typedef int32_t sampler_preset;
enum {
    SAMPLER_PRESET_LLAMA_CPP,   /* a request to its server */
    SAMPLER_PRESET_OPENAI,      /* a completion request */
    SAMPLER_PRESET_VLLM,        /* its sampling parameters */
    SAMPLER_PRESET_TRANSFORMERS /* a generation_config.json */
};

typedef struct sampler_request_options {
    size_t size;
    const sampler_allocator *allocator;
    const sampler_chain_options *chain_options;
    uint64_t seed; /* if the request has none, or asks for a random one */

    /* A model's settings, for the fields that the request leaves unset. */
    sampler_text defaults;
    sampler_preset defaults_preset;

    /* A field that needs one of these is refused without it. */
    const sampler_vocab *vocab; /* for grammars, end tokens and DRY's breakers */
    const sampler_budget_options *reasoning;

    /* Writes up to `capacity` tokens for a text, and returns how many it has. */
    size_t (*tokenize)(void *context, sampler_text text, sampler_token *tokens, size_t capacity);

    /*
     * Lets requests share grammars. `find_grammar` returns a reference of its own (see
     * sampler_grammar_retain), or NULL; the grammar is then compiled and shown to `keep_grammar`.
     * Under one vocabulary and `grammar_options`, equal keys are equal grammars.
     */
    const sampler_grammar_options *grammar_options;
    sampler_grammar *(*find_grammar)(void *context, sampler_text key);
    void (*keep_grammar)(void *context, sampler_text key, sampler_grammar *grammar);
    void *context;
} sampler_request_options;

/*
 * The chain that a request asks for, or NULL. A null field is unset, and one that is not about
 * sampling is ignored. One that is wrong or cannot be honoured is refused by name.
 */
SAMPLER_API sampler_chain *sampler_chain_new_from_request(size_t vocab_size, sampler_preset preset,
                                                          const char *json, size_t length,
                                                          const sampler_request_options *options,
                                                          sampler_error *error);

#ifdef __cplusplus
}
#endif

#endif
