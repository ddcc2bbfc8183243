/*
 * Stands for llama.cpp's header: only what sampler_llama.h needs, with a model and a context that a
 * test fills in. With MOCK_IS_NEW it has the calls for backend samplers and tokens to suppress.
 */
#ifndef TESTS_LLAMA_LLAMA_H
#define TESTS_LLAMA_LLAMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t llama_token;

#define LLAMA_TOKEN_NULL (-1)

enum { LLAMA_VOCAB_TYPE_NONE };
enum { LLAMA_TOKEN_ATTR_UNKNOWN = 1, LLAMA_TOKEN_ATTR_UNUSED = 2, LLAMA_TOKEN_ATTR_CONTROL = 8 };
enum { MOCK_VOCAB_SIZE = 5 };

struct llama_vocab {
    llama_token suppressed[MOCK_VOCAB_SIZE];
    int32_t suppressed_count;
};

struct llama_model {
    struct llama_vocab vocab;
};

/* It has one output, whose index is 0. What has a count of 0 is absent. */
struct llama_context {
    struct llama_model model;
    float raw_logits[MOCK_VOCAB_SIZE];
    float logits[MOCK_VOCAB_SIZE], probs[MOCK_VOCAB_SIZE];
    llama_token candidates[MOCK_VOCAB_SIZE];
    uint32_t logits_count, probs_count, candidates_count;
    llama_token sampled;
};

const struct llama_model *llama_get_model(const struct llama_context *context);
const struct llama_vocab *llama_model_get_vocab(const struct llama_model *model);
int32_t llama_vocab_n_tokens(const struct llama_vocab *vocab);
float *llama_get_logits_ith(struct llama_context *context, int32_t index);

/* Each digit is a token. The one special token is 0, which is spelt ^ and starts a text. */
int32_t llama_tokenize(const struct llama_vocab *vocab, const char *text, int32_t length,
                       llama_token *tokens, int32_t room, bool add_special, bool parse_special);

#ifdef MOCK_IS_NEW
const llama_token *llama_vocab_get_suppress_tokens(const struct llama_vocab *vocab, int32_t *count);
llama_token llama_get_sampled_token_ith(struct llama_context *context, int32_t index);
float *llama_get_sampled_logits_ith(struct llama_context *context, int32_t index);
float *llama_get_sampled_probs_ith(struct llama_context *context, int32_t index);
llama_token *llama_get_sampled_candidates_ith(struct llama_context *context, int32_t index);
uint32_t llama_get_sampled_logits_count_ith(struct llama_context *context, int32_t index);
uint32_t llama_get_sampled_probs_count_ith(struct llama_context *context, int32_t index);
uint32_t llama_get_sampled_candidates_count_ith(struct llama_context *context, int32_t index);
#endif

/* The rest is only compiled against. tests/cpp/test_llama.cpp runs it on the real llama.cpp. */

typedef struct llama_token_data {
    llama_token id;
    float logit;
} llama_token_data;

typedef struct llama_token_data_array {
    llama_token_data *data;
    size_t size;
    int64_t selected;
} llama_token_data_array;

struct llama_sampler {
    void *ctx;
};

struct llama_sampler_i {
    const char *(*name)(const struct llama_sampler *);
    void (*accept)(struct llama_sampler *, llama_token);
    void (*apply)(struct llama_sampler *, llama_token_data_array *);
    void (*reset)(struct llama_sampler *);
    struct llama_sampler *(*clone)(const struct llama_sampler *);
    void (*free)(struct llama_sampler *);
};

struct llama_sampler *llama_sampler_init(struct llama_sampler_i *, void *);
const char *llama_sampler_name(const struct llama_sampler *);
int llama_vocab_type(const struct llama_vocab *);
int llama_vocab_get_attr(const struct llama_vocab *, llama_token);
bool llama_vocab_is_eog(const struct llama_vocab *, llama_token);
int32_t llama_token_to_piece(const struct llama_vocab *, llama_token, char *, int32_t, int32_t,
                             bool);

#ifdef __cplusplus
}
#endif

#endif
