/*
 * What a server needs beyond one row of floats: 16-bit and sparse rows, log-probabilities, batches,
 * and the verification of drafts.
 */
#ifndef SAMPLER_SERVING_H
#define SAMPLER_SERVING_H

#include "chain.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t sampler_type;
enum { SAMPLER_F32, SAMPLER_F16, SAMPLER_BF16 };

/*
 * What an engine knows of the logits that a sparse row leaves out. The whole row has a logit for
 * each id of the vocabulary. A sum may be off by 2^-16 plus 2^-22 of its size, which a log-sum-exp
 * in f32 keeps to. In a batch or a draft, row i has rest[i].
 */
typedef struct sampler_rest {
    float max;         /* no logit that the list leaves out is above this */
    float temperature; /* at which log_sum was taken */
    double
        log_sum; /* ln of the sum of exp(logit / temperature) over the whole row; NaN if unknown */
    double raw_log_sum; /* the same at temperature 1, for raw log-probabilities; NaN if unknown */
} sampler_rest;

/* A row as the engine holds it. It is read in place, and 16-bit logits act as equal floats do. */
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

    /*
     * With this, a sparse row gives the very token that the whole row would, or else
     * SAMPLER_ERROR_NEED_FULL_ROW. Without, the tokens that it leaves out count as -infinity.
     */
    const sampler_rest *rest;
} sampler_row;

/* The best logits of one part of a row. Its `rest` and the sums in that cover this part alone. */
typedef struct sampler_shard {
    const void *logits;
    const sampler_token *tokens; /* counted from `first` */
    size_t count;
    sampler_token first;
    sampler_rest rest;
} sampler_shard;

/*
 * Makes the arrays and the rest of one sparse row of floats from all the shards of a row, whose
 * logits have this type. `logits` and `tokens` need room for the sum of their counts.
 */
SAMPLER_API sampler_status sampler_merge_shards(const sampler_shard *shards, size_t count,
                                                sampler_type type, float *logits,
                                                sampler_token *tokens, sampler_rest *rest,
                                                sampler_error *error);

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

    /* Each is NULL, or `named_count` entries whose tokens you set. A dead one gets -INFINITY. */
    sampler_logprob *named_raw, *named_final;
    size_t named_count;

    bool entropy, allowed_mass;
} sampler_sample_options;

typedef struct sampler_result {
    size_t size; /* set by the caller */
    sampler_token token;
    float raw_logprob, final_logprob; /* NaN unless asked for */
    size_t rank; /* how many raw logits are at least the token's, its own included; or 0 */
    size_t top_raw_count, top_final_count;

    /* Of the model's distribution, and NaN unless asked for. */
    double entropy;      /* in nats */
    double allowed_mass; /* the probability of the tokens that the chain's grammars allow */
} sampler_result;

/* As sampler_chain_sample, _probs and _candidates. `probs` gets a value for each row entry. */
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

/*
 * Applies a matcher's mask to a row in place, with no chain: each logit whose bit is 0, or lies
 * past the words, becomes -infinity. The others keep their bits. `logits` must be aligned to its
 * type.
 */
SAMPLER_API sampler_status sampler_mask_logits(void *logits, size_t count, sampler_type type,
                                               const uint32_t *bits, size_t words);

/* Probabilities by id or, with `tokens`, of those distinct ids. */
typedef struct sampler_distribution {
    const float *probs;
    const sampler_token *tokens;
    size_t count;
} sampler_distribution;

typedef int32_t sampler_verification;
enum {
    SAMPLER_VERIFY_REJECTION, /* rejection sampling, token by token */
    SAMPLER_VERIFY_MATCH,     /* draws as usual, while that equals the draft */
    SAMPLER_VERIFY_BLOCK      /* judges the draft as a whole, which keeps the most */
};

typedef struct sampler_draft {
    size_t size;
    const sampler_token *tokens;
    size_t count;
    sampler_verification method;
    const sampler_distribution *drawn_from; /* for each token; NULL if they were not drawn */

    /*
     * NULL, or room for count + 1 results, of which the first has its `size` set. Result i is for
     * emitted token i, and has what `options` ask for. Each list there needs room for count + 1
     * lists, end to end. `random` must be NULL.
     */
    sampler_result *results;
    const sampler_sample_options *options;
} sampler_draft;

/*
 * Verifies a draft against the target's count + 1 rows, laid out as for a batch. It emits, and
 * accepts, the draft tokens that pass and one more, so `emitted` needs room for count + 1. They are
 * distributed as the chain's own draws. It stops early after one of the chain's end tokens (see
 * sampler_chain_set_end_tokens), or once a stage has ended (see `has_ended` in sampler_vtable).
 *
 * If a draw is still waiting for its accept, the call copies the stages with state, which can
 * allocate unless sampler_chain_reserve has cloned and reserved those copies.
 */
SAMPLER_API sampler_status sampler_chain_verify(sampler_chain *chain, const sampler_row *first,
                                                size_t stride, const sampler_draft *draft,
                                                sampler_token *emitted, size_t *emitted_count);

#ifdef __cplusplus
}
#endif

#endif
