/*
 * Samplers of your own: the vtable that you fill in, and the operations of the candidate set that
 * it works with. The built-in samplers use the same operations; a few also borrow the set's
 * scratch memory.
 */
#ifndef SAMPLER_CUSTOM_H
#define SAMPLER_CUSTOM_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SAMPLER_STAGE_SELECTOR = 1 };

/*
 * A chain runs every sampler, built in or not, through this table and a state pointer. Only
 * `sample` is required. What built-in samplers have besides is a name that chain text can parse,
 * and lists that calls such as sampler_stage_set_tokens replace.
 *
 * A stage with `accept` keeps state: without `rollback`, `reset` or `clone`, that call on its
 * chain fails with SAMPLER_ERROR_UNSUPPORTED, as saving and loading do without both `save` and
 * `load`. So does cloning a stage with `free` and no `clone`.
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

    /*
     * For a constraint: whether the accepted tokens have ended the output. sampler_chain_verify
     * asks every stage, nested ones too, after each token that passes, and stops if one says so.
     */
    bool (*has_ended)(const void *state);

    /*
     * Behind sampler_chain_save: returns the length of the state as bytes, and writes them if they
     * fit. Give them one byte order and fixed widths, so that every platform can load them.
     */
    size_t (*save)(const void *state, void *bytes, size_t capacity);

    /*
     * Behind sampler_chain_load, in two calls as `copy` is. The first changes nothing: it makes
     * room, and refuses bytes that are not a state from which `undoable` accepts can be rolled
     * back. They may be any bytes, at any alignment. It may write why to error->message.
     */
    sampler_status (*load)(void *state, const void *bytes, size_t length, size_t undoable,
                           bool commit, sampler_error *error);
};

/*
 * The candidate set is the live tokens and their logits. It starts as a view of the engine's row
 * and does only the work that an operation needs, so prefer operations to the plain arrays. None
 * allocates, and no result depends on how the set holds its tokens.
 *
 * An operation on a token that is out of range or not live does nothing, unless it says otherwise.
 * A pointer that an operation returns is valid until the next operation.
 *
 * Where the engine sent only a list with its sampler_rest, an operation that cannot prove its
 * answer from that fails the step with SAMPLER_ERROR_NEED_FULL_ROW. A sampler need not check: the
 * set goes on as if the list were the whole row, and whatever the sampler then returns is ignored.
 */

typedef struct sampler_step {
    sampler_history history;
    size_t vocab_size;
    uint64_t position; /* accepts since the last reset, less rollbacks */
    uint64_t attempt;  /* tokens drawn since the last accept, rollback or reseed */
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

/*
 * Editing. `put` can also bring a token back; under sampler_stage_apply, only one that the caller's
 * array lists.
 */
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
 * The same for an `update` that only lowers logits, which is far quicker ahead of a top-k. A result
 * that is not lower leaves the logit as it is, and -INFINITY counts as -FLT_MAX. The set may call
 * `update` later, and only for the tokens that matter, so `history` and `context` must stay as they
 * are until the step ends, as the step's history and the stage's state do.
 */
SAMPLER_API void sampler_set_lower(sampler_set *set, sampler_history history, bool prompt,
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

/* Keeps the logits that reach `threshold`, and at least `min_keep` tokens, which may be 0. */
SAMPLER_API void sampler_set_keep_above(sampler_set *set, double threshold, size_t min_keep);

/*
 * Count or keep the tokens whose probability is at least exp(`log_factor`) times the best one to
 * the power `exponent`. On a peaked row they are much faster than sampler_set_log_total.
 */
SAMPLER_API size_t sampler_set_count_probable(sampler_set *set, double log_factor, double exponent);
SAMPLER_API void sampler_set_keep_probable(sampler_set *set, double log_factor, double exponent,
                                           size_t min_keep);

/*
 * Keeps the logits within so many times sampler_set_deviation of the best. It is faster than that
 * call, as it seldom needs the exact deviation.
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

#ifdef __cplusplus
}
#endif

#endif
