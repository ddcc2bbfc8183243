/*
 * libsampler inside llama.cpp, for C11 and C++. Link both libraries; there is nothing to compile.
 * SPDX-License-Identifier: MIT
 *
 * A chain can serve a llama.cpp program in two ways, which give the same tokens:
 *
 * - sampler_llama_sample reads the context's logits in place. It is the faster one.
 * - sampler_llama_new makes it a llama_sampler, for code that is written around those.
 *
 * Either way, give the prompt to sampler_chain_prompt and not to an accept, which feeds grammars.
 * docs/embedding.md has examples.
 *
 * Backend samplers and tokens to suppress are newer than some llama.h, and this header finds out
 * whether llama.cpp has their calls. Only C on a system without ELF, such as macOS or Windows,
 * cannot. There, define SAMPLER_LLAMA_HAS_BACKEND_SAMPLERS or SAMPLER_LLAMA_HAS_SUPPRESS_TOKENS if
 * your llama.h declares llama_get_sampled_logits_ith or llama_vocab_get_suppress_tokens.
 */
#ifndef SAMPLER_LLAMA_H
#define SAMPLER_LLAMA_H

#include "sampler.h"

#include <llama.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * The vocabulary for grammars, or NULL. Tokens that end generation are its end tokens; control,
 * unknown and unused ones are special. It keeps nothing of `vocab`.
 */
static inline sampler_vocab *sampler_llama_vocab_new(const struct llama_vocab *vocab,
                                                     sampler_error *error);

/*
 * A sampler_tokenize_fn, whose context is the model's llama_vocab. It adds no start token, and
 * reads the spelling of a special token as that token, as the marks in a request need.
 */
static inline size_t sampler_llama_tokenize(void *vocab, sampler_text text, sampler_token *tokens,
                                            size_t capacity);

/*
 * Draws from output `index` of the last llama_decode (-1 is the last), and accepts the token. It
 * first sets to -INFINITY, in the context, the logits of the tokens that the model suppresses.
 *
 * If the context has backend samplers, the chain draws among the candidates that they left. A token
 * that they sampled counts only if they left nothing else. If the chain allows none of the
 * candidates, the status is SAMPLER_ERROR_NEED_FULL_ROW.
 */
static inline sampler_status sampler_llama_sample(sampler_chain *chain,
                                                  struct llama_context *context, int32_t index,
                                                  sampler_token *token);

/*
 * Bans the tokens that the model suppresses, if there are any, by a new first stage. This is for a
 * chain that gets its rows in any other way than by sampler_llama_sample.
 */
static inline sampler_status
sampler_llama_suppress(sampler_chain *chain, const struct llama_vocab *vocab, sampler_error *error);

/*
 * The chain as a llama_sampler, for llama_sampler_free. It takes ownership of the chain even if it
 * returns NULL, as it does if the chain is NULL or memory runs out.
 *
 * It is a selector, so it comes last in a llama.cpp chain. Applying it sets `selected`, and leaves
 * the logits and probabilities of the array as they are. It may follow backend filters, but not a
 * backend selector: llama.cpp then takes that one's token, and never applies this sampler.
 *
 * llama.cpp's samplers cannot report a failure, and it aborts if none selects a token. So after an
 * apply, accept, reset or clone has failed, the sampler ignores accepts and selects `end_token`,
 * which stops the host's loop. If the array lacks that token, it takes the first entry's place.
 * Pass llama_vocab_eos, or LLAMA_TOKEN_NULL to have the first entry selected as it is.
 */
static inline struct llama_sampler *sampler_llama_new(sampler_chain *chain, llama_token end_token);

/*
 * The first failure since the last reset, or NULL. Ask when generation ends. Clearing it resumes
 * from the last token that was accepted. A clone that failed has no chain, and stays failed.
 */
static inline const sampler_error *sampler_llama_error(const struct llama_sampler *sampler);
static inline void sampler_llama_clear_error(struct llama_sampler *sampler);

/* The chain inside, which the sampler keeps owning. NULL for any other kind of llama_sampler. */
static inline sampler_chain *sampler_llama_chain(const struct llama_sampler *sampler);

/* ---- The rest is implementation. ------------------------------------------------------------ */

static inline sampler_status spl_llama_fail(sampler_error *error, sampler_status status,
                                            const char *message)
{
    if (error) {
        memset(error, 0, sizeof *error);
        error->status = status;
        snprintf(error->message, sizeof error->message, "%s", message);
    }
    return status;
}

/* ---- Calls that an older llama.cpp lacks ---------------------------------------------------- */

/*
 * llama.h has no version number. So SPL_LLAMA_OPTIONAL defines spl_NAME, which calls NAME if there
 * is such a function, and else returns `otherwise`. In C++ the overloads find that out, and under
 * ELF the linker does. SPL_LLAMA_PRESENT is for a function that is known to be there.
 */
#define SPL_LLAMA_PRESENT(Result, name, Object, Argument, otherwise)                               \
    static inline Result spl_##name(Object object, Argument argument)                              \
    {                                                                                              \
        return name(object, argument);                                                             \
    }

#if defined(__cplusplus)
#define SPL_LLAMA_OPTIONAL(Result, name, Object, Argument, otherwise)                              \
    extern "C++" {                                                                                 \
    template <class T>                                                                             \
    static inline auto spl_try_##name(T object, Argument argument, int)                            \
        -> decltype(name(object, argument))                                                        \
    {                                                                                              \
        return name(object, argument);                                                             \
    }                                                                                              \
    template <class T> static inline Result spl_try_##name(T, Argument, long)                      \
    {                                                                                              \
        return otherwise;                                                                          \
    }                                                                                              \
    }                                                                                              \
    static inline Result spl_##name(Object object, Argument argument)                              \
    {                                                                                              \
        return spl_try_##name(object, argument, 0);                                                \
    }
#elif defined(__GNUC__) && defined(__ELF__)
#define SPL_LLAMA_OPTIONAL(Result, name, Object, Argument, otherwise)                              \
    static Result spl_weak_##name(Object, Argument) __attribute__((weakref(#name)));               \
    static inline Result spl_##name(Object object, Argument argument)                              \
    {                                                                                              \
        return spl_weak_##name ? spl_weak_##name(object, argument) : (otherwise);                  \
    }
#else
#define SPL_LLAMA_OPTIONAL(Result, name, Object, Argument, otherwise)                              \
    static inline Result spl_##name(Object object, Argument argument)                              \
    {                                                                                              \
        (void)object;                                                                              \
        (void)argument;                                                                            \
        return otherwise;                                                                          \
    }
/* This flag is newer than the backend samplers. */
#if defined(LLAMA_STATE_SEQ_FLAGS_ON_DEVICE) && !defined(SAMPLER_LLAMA_HAS_BACKEND_SAMPLERS)
#define SAMPLER_LLAMA_HAS_BACKEND_SAMPLERS
#endif
#endif

#ifdef SAMPLER_LLAMA_HAS_BACKEND_SAMPLERS
#define SPL_LLAMA_BACKEND_CALL(Result, name, otherwise)                                            \
    SPL_LLAMA_PRESENT(Result, name, struct llama_context *, int32_t, otherwise)
#else
#define SPL_LLAMA_BACKEND_CALL(Result, name, otherwise)                                            \
    SPL_LLAMA_OPTIONAL(Result, name, struct llama_context *, int32_t, otherwise)
#endif

#ifdef SAMPLER_LLAMA_HAS_SUPPRESS_TOKENS
#define SPL_LLAMA_VOCAB_CALL SPL_LLAMA_PRESENT
#else
#define SPL_LLAMA_VOCAB_CALL SPL_LLAMA_OPTIONAL
#endif

/* clang-format off */
SPL_LLAMA_BACKEND_CALL(llama_token, llama_get_sampled_token_ith, LLAMA_TOKEN_NULL)
SPL_LLAMA_BACKEND_CALL(float *, llama_get_sampled_logits_ith, NULL)
SPL_LLAMA_BACKEND_CALL(uint32_t, llama_get_sampled_logits_count_ith, 0)
SPL_LLAMA_BACKEND_CALL(float *, llama_get_sampled_probs_ith, NULL)
SPL_LLAMA_BACKEND_CALL(uint32_t, llama_get_sampled_probs_count_ith, 0)
SPL_LLAMA_BACKEND_CALL(llama_token *, llama_get_sampled_candidates_ith, NULL)
SPL_LLAMA_BACKEND_CALL(uint32_t, llama_get_sampled_candidates_count_ith, 0)
SPL_LLAMA_VOCAB_CALL(const llama_token *, llama_vocab_get_suppress_tokens,
                     const struct llama_vocab *, int32_t *, NULL)
/* clang-format on */

#undef SPL_LLAMA_PRESENT
#undef SPL_LLAMA_OPTIONAL
#undef SPL_LLAMA_BACKEND_CALL
#undef SPL_LLAMA_VOCAB_CALL

/* ---- The vocabulary ------------------------------------------------------------------------- */

static inline uint32_t spl_llama_piece_flags(const struct llama_vocab *vocab, llama_token token)
{
    const unsigned not_text =
        LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_UNKNOWN | LLAMA_TOKEN_ATTR_UNUSED;
    uint32_t flags = 0;
    if ((unsigned)llama_vocab_get_attr(vocab, token) & not_text)
        flags |= SAMPLER_PIECE_SPECIAL;
    if (llama_vocab_is_eog(vocab, token))
        flags |= SAMPLER_PIECE_END;
    return flags;
}

/* Given no room, llama.cpp returns the negated length. */
static inline int32_t spl_llama_piece_length(const struct llama_vocab *vocab, llama_token token)
{
    char unused;
    return -llama_token_to_piece(vocab, token, &unused, 0, 0, true);
}

static inline sampler_vocab *sampler_llama_vocab_new(const struct llama_vocab *vocab,
                                                     sampler_error *error)
{
    if (!vocab || llama_vocab_type(vocab) == LLAMA_VOCAB_TYPE_NONE) {
        spl_llama_fail(error, SAMPLER_ERROR_INVALID, "the model has no vocabulary");
        return NULL;
    }

    llama_token count = llama_vocab_n_tokens(vocab);
    size_t size = (size_t)count * sizeof(sampler_piece);
    for (llama_token token = 0; token < count; token++)
        size += (size_t)spl_llama_piece_length(vocab, token);
    sampler_piece *pieces = (sampler_piece *)malloc(size + 1);
    if (!pieces) {
        spl_llama_fail(error, SAMPLER_ERROR_NO_MEMORY, "out of memory");
        return NULL;
    }

    char *bytes = (char *)(pieces + count);
    for (llama_token token = 0; token < count; token++) {
        int32_t length = spl_llama_piece_length(vocab, token);
        llama_token_to_piece(vocab, token, bytes, length, 0, true);
        pieces[token].bytes = bytes;
        pieces[token].length = (uint32_t)length;
        pieces[token].flags = spl_llama_piece_flags(vocab, token);
        bytes += length;
    }
    sampler_vocab *ours = sampler_vocab_new(pieces, (size_t)count, NULL, error);
    free(pieces);
    return ours;
}

static inline size_t sampler_llama_tokenize(void *vocab, sampler_text text, sampler_token *tokens,
                                            size_t capacity)
{
    if (!vocab || text.length > INT32_MAX)
        return 0;
    int32_t room = capacity < INT32_MAX ? (int32_t)capacity : INT32_MAX;
    int32_t count = llama_tokenize((const struct llama_vocab *)vocab, text.bytes,
                                   (int32_t)text.length, tokens, room, false, true);

    /* Given too little room, llama.cpp negates the count. INT32_MIN means that it overflows. */
    return count == INT32_MIN ? 0 : (size_t)abs(count);
}

/* A bias of -INFINITY for each of the tokens. */
static inline sampler_stage *spl_llama_new_ban(size_t vocab_size, const llama_token *tokens,
                                               size_t count, sampler_error *error)
{
    float *amounts = (float *)malloc(count * sizeof *amounts);
    if (!amounts) {
        spl_llama_fail(error, SAMPLER_ERROR_NO_MEMORY, "out of memory");
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        amounts[i] = -INFINITY;
    sampler_stage *stage = sampler_stage_parse("bias", vocab_size, NULL, error);
    if (stage && sampler_stage_set_tokens(stage, tokens, amounts, count, error) != SAMPLER_OK) {
        sampler_stage_free(stage);
        stage = NULL;
    }
    free(amounts);
    return stage;
}

static inline sampler_status
sampler_llama_suppress(sampler_chain *chain, const struct llama_vocab *vocab, sampler_error *error)
{
    if (!chain || !vocab)
        return spl_llama_fail(error, SAMPLER_ERROR_INVALID,
                              chain ? "vocab is NULL" : "chain is NULL");
    int32_t count = 0;
    const llama_token *tokens = spl_llama_vocab_get_suppress_tokens(vocab, &count);
    if (count <= 0)
        return SAMPLER_OK;

    sampler_error cause;
    size_t vocab_size = (size_t)llama_vocab_n_tokens(vocab);
    sampler_stage *stage = spl_llama_new_ban(vocab_size, tokens, (size_t)count, &cause);
    if (!stage)
        return spl_llama_fail(error, cause.status, cause.message);
    sampler_status status = sampler_chain_insert(chain, 0, stage);
    if (status == SAMPLER_OK)
        return status;
    sampler_stage_free(stage);
    return spl_llama_fail(error, status, sampler_chain_error(chain));
}

/* ---- Sampling from a context ---------------------------------------------------------------- */

/* One output of llama_decode. */
struct spl_llama_output {
    float *logits;
    const llama_token *tokens; /* NULL if a logit's position is its token */
    size_t count;
};

/* Backend samplers list their candidates only once they have cut or sorted the row. */
static inline struct spl_llama_output
spl_llama_backend_output(struct llama_context *context, int32_t index, float *logits, size_t count)
{
    struct spl_llama_output output = {logits, NULL, count};
    size_t listed = spl_llama_get_sampled_candidates_count_ith(context, index);
    if (listed > 0) {
        output.tokens = spl_llama_get_sampled_candidates_ith(context, index);
        output.count = listed < count ? listed : count;
    }
    return output;
}

static inline void spl_llama_ban(struct spl_llama_output output, llama_token token)
{
    if (!output.tokens) {
        if ((size_t)token < output.count)
            output.logits[token] = -INFINITY;
        return;
    }
    for (size_t i = 0; i < output.count; i++) {
        if (output.tokens[i] == token)
            output.logits[i] = -INFINITY;
    }
}

static inline sampler_status spl_llama_draw(sampler_chain *chain, const struct llama_vocab *vocab,
                                            struct spl_llama_output output, sampler_token *token)
{
    /* The library words the error. */
    if (!output.logits || !token)
        return sampler_chain_sample(chain, output.logits, output.count, token);

    int32_t suppressed_count = 0;
    const llama_token *suppressed = spl_llama_vocab_get_suppress_tokens(vocab, &suppressed_count);
    for (int32_t i = 0; i < suppressed_count; i++)
        spl_llama_ban(output, suppressed[i]);

    sampler_row row;
    memset(&row, 0, sizeof row);
    row.size = sizeof row;
    row.logits = output.logits;
    row.tokens = output.tokens;
    row.count = output.count;
    sampler_result result;
    memset(&result, 0, sizeof result);
    result.size = sizeof result;
    sampler_status status = sampler_chain_sample_row(chain, &row, NULL, &result);
    if (status != SAMPLER_OK)
        return status;
    *token = result.token;
    return sampler_chain_accept(chain, *token);
}

/* None of llama.cpp's own samplers leaves probabilities without logits, so this may allocate. */
static inline sampler_status spl_llama_draw_by_probs(sampler_chain *chain,
                                                     const struct llama_vocab *vocab,
                                                     struct spl_llama_output output,
                                                     const float *probs, sampler_token *token)
{
    output.logits = (float *)malloc((output.count + 1) * sizeof *output.logits);
    if (!output.logits)
        return SAMPLER_ERROR_NO_MEMORY;
    for (size_t i = 0; i < output.count; i++)
        output.logits[i] = probs[i] > 0 ? logf(probs[i]) : -INFINITY;
    sampler_status status = spl_llama_draw(chain, vocab, output, token);
    free(output.logits);
    return status;
}

/* After backend samplers, llama_get_logits_ith gives logits without their ids, or stale ones. */
static inline sampler_status sampler_llama_sample(sampler_chain *chain,
                                                  struct llama_context *context, int32_t index,
                                                  sampler_token *token)
{
    const struct llama_vocab *vocab = llama_model_get_vocab(llama_get_model(context));

    float *logits = spl_llama_get_sampled_logits_ith(context, index);
    if (logits) {
        size_t count = spl_llama_get_sampled_logits_count_ith(context, index);
        struct spl_llama_output output = spl_llama_backend_output(context, index, logits, count);
        return spl_llama_draw(chain, vocab, output, token);
    }
    const float *probs = spl_llama_get_sampled_probs_ith(context, index);
    if (probs) {
        size_t count = spl_llama_get_sampled_probs_count_ith(context, index);
        struct spl_llama_output output = spl_llama_backend_output(context, index, NULL, count);
        return spl_llama_draw_by_probs(chain, vocab, output, probs, token);
    }
    llama_token sampled = spl_llama_get_sampled_token_ith(context, index);
    if (sampled != LLAMA_TOKEN_NULL) {
        float logit = 0;
        struct spl_llama_output alone = {&logit, &sampled, 1};
        return spl_llama_draw(chain, vocab, alone, token);
    }
    struct spl_llama_output whole = {llama_get_logits_ith(context, index), NULL,
                                     (size_t)llama_vocab_n_tokens(vocab)};
    return spl_llama_draw(chain, vocab, whole, token);
}

/* ---- The chain as a llama_sampler ----------------------------------------------------------- */

#define SPL_LLAMA_NAME "libsampler"

struct spl_llama_adapter {
    struct llama_sampler_i entries; /* here, since llama.cpp wants a writable table */
    sampler_chain *chain;
    llama_token end_token;
    sampler_error error;
    float *row; /* one logit a token, in the same allocation */
    size_t vocab_size;
};

static inline struct llama_sampler *spl_llama_wrap(sampler_chain *chain, llama_token end_token,
                                                   const sampler_error *error);

/* By name, since each translation unit has its own copy of these functions. */
static inline struct spl_llama_adapter *spl_llama_recognize(const struct llama_sampler *sampler)
{
    if (!sampler || strcmp(llama_sampler_name(sampler), SPL_LLAMA_NAME) != 0)
        return NULL;
    return (struct spl_llama_adapter *)sampler->ctx;
}

static inline bool spl_llama_has_failed(const struct spl_llama_adapter *adapter)
{
    return adapter->error.status != SAMPLER_OK;
}

static inline void spl_llama_note(struct spl_llama_adapter *adapter, sampler_status status)
{
    if (status != SAMPLER_OK)
        adapter->error = *sampler_chain_error_details(adapter->chain);
}

/* Samplers before this one may have reordered or dropped candidates. */
static inline void spl_llama_fill_row(float *row, size_t vocab_size,
                                      const llama_token_data_array *candidates)
{
    const llama_token_data *data = candidates->data;
    size_t count = candidates->size;

    size_t in_place = 0;
    for (; in_place < count && in_place < vocab_size; in_place++) {
        if ((size_t)data[in_place].id != in_place)
            break;
        row[in_place] = data[in_place].logit;
    }
    for (size_t token = in_place; token < vocab_size; token++)
        row[token] = -INFINITY;
    for (size_t i = in_place; i < count; i++) {
        if ((size_t)data[i].id < vocab_size)
            row[data[i].id] = data[i].logit;
    }
}

/* The token's index, or -1. */
static inline int64_t spl_llama_find(const llama_token_data_array *candidates, llama_token token)
{
    if ((size_t)token < candidates->size && candidates->data[token].id == token)
        return token;
    for (size_t i = 0; i < candidates->size; i++) {
        if (candidates->data[i].id == token)
            return (int64_t)i;
    }
    return -1;
}

static inline void spl_llama_apply(struct llama_sampler *sampler,
                                   llama_token_data_array *candidates)
{
    struct spl_llama_adapter *adapter = (struct spl_llama_adapter *)sampler->ctx;
    sampler_token token = SAMPLER_NO_TOKEN;
    if (!spl_llama_has_failed(adapter)) {
        size_t count = adapter->vocab_size;
        spl_llama_fill_row(adapter->row, count, candidates);
        spl_llama_note(adapter, sampler_chain_sample(adapter->chain, adapter->row, count, &token));
    }
    if (spl_llama_has_failed(adapter))
        token = adapter->end_token;

    candidates->selected = spl_llama_find(candidates, token);
    if (candidates->selected < 0 && candidates->size > 0) {
        candidates->selected = 0;
        if (token != LLAMA_TOKEN_NULL)
            candidates->data[0].id = token;
    }
}

static inline void spl_llama_accept(struct llama_sampler *sampler, llama_token token)
{
    struct spl_llama_adapter *adapter = (struct spl_llama_adapter *)sampler->ctx;
    if (!spl_llama_has_failed(adapter))
        spl_llama_note(adapter, sampler_chain_accept(adapter->chain, token));
}

static inline void spl_llama_reset(struct llama_sampler *sampler)
{
    struct spl_llama_adapter *adapter = (struct spl_llama_adapter *)sampler->ctx;
    sampler_llama_clear_error(sampler);
    if (adapter->chain)
        spl_llama_note(adapter, sampler_chain_reset(adapter->chain));
}

/* A llama.cpp chain would keep a NULL and follow it, so a failed clone is still a sampler. */
static inline struct llama_sampler *spl_llama_clone(const struct llama_sampler *sampler)
{
    const struct spl_llama_adapter *adapter = (const struct spl_llama_adapter *)sampler->ctx;
    sampler_error cause = adapter->error;
    sampler_chain *clone = adapter->chain ? sampler_chain_clone_with(adapter->chain, &cause) : NULL;
    return spl_llama_wrap(clone, adapter->end_token, clone ? &adapter->error : &cause);
}

static inline void spl_llama_free(struct llama_sampler *sampler)
{
    struct spl_llama_adapter *adapter = (struct spl_llama_adapter *)sampler->ctx;
    sampler_chain_free(adapter->chain);
    free(adapter);
}

static inline const char *spl_llama_name(const struct llama_sampler *sampler)
{
    (void)sampler;
    return SPL_LLAMA_NAME;
}

static inline struct llama_sampler *spl_llama_wrap(sampler_chain *chain, llama_token end_token,
                                                   const sampler_error *error)
{
    size_t vocab_size = chain ? sampler_chain_vocab_size(chain) : 0;
    size_t size = sizeof(struct spl_llama_adapter) + vocab_size * sizeof(float);
    struct spl_llama_adapter *adapter = (struct spl_llama_adapter *)calloc(1, size);
    if (!adapter) {
        sampler_chain_free(chain);
        return NULL;
    }

    adapter->entries.name = spl_llama_name;
    adapter->entries.accept = spl_llama_accept;
    adapter->entries.apply = spl_llama_apply;
    adapter->entries.reset = spl_llama_reset;
    adapter->entries.clone = spl_llama_clone;
    adapter->entries.free = spl_llama_free;
    adapter->chain = chain;
    adapter->end_token = end_token;
    adapter->row = (float *)(adapter + 1);
    adapter->vocab_size = vocab_size;
    if (error)
        adapter->error = *error;
    return llama_sampler_init(&adapter->entries, adapter);
}

static inline struct llama_sampler *sampler_llama_new(sampler_chain *chain, llama_token end_token)
{
    return chain ? spl_llama_wrap(chain, end_token, NULL) : NULL;
}

static inline const sampler_error *sampler_llama_error(const struct llama_sampler *sampler)
{
    const struct spl_llama_adapter *adapter = spl_llama_recognize(sampler);
    return adapter && spl_llama_has_failed(adapter) ? &adapter->error : NULL;
}

static inline void sampler_llama_clear_error(struct llama_sampler *sampler)
{
    struct spl_llama_adapter *adapter = spl_llama_recognize(sampler);
    if (adapter && adapter->chain)
        adapter->error.status = SAMPLER_OK;
}

static inline sampler_chain *sampler_llama_chain(const struct llama_sampler *sampler)
{
    const struct spl_llama_adapter *adapter = spl_llama_recognize(sampler);
    return adapter ? adapter->chain : NULL;
}

#undef SPL_LLAMA_NAME

#endif
