/* A tiny engine to send requests to. In the JSON of these tests, ' stands for ". */
#ifndef TESTS_PRESET_REQUESTS_H
#define TESTS_PRESET_REQUESTS_H

#include "support/test.h"

enum {
    LLAMA = SAMPLER_PRESET_LLAMA_CPP,
    OPENAI = SAMPLER_PRESET_OPENAI,
    VLLM = SAMPLER_PRESET_VLLM,
    TRANSFORMERS = SAMPLER_PRESET_TRANSFORMERS
};

/* An ASCII character is its own token. These follow: " a", "<think>", "</think>" and the end. */
enum { SPACE_A = 128, THINK, END_THINK, END, VOCAB_SIZE };

/* Options with that vocabulary and its tokenizer, between these cmocka group fixtures. */
int start_engine(void **state);
int stop_engine(void **state);
sampler_request_options engine_options(void);

/* The same with defaults, which stay valid until the next such call. */
sampler_request_options options_with_defaults(sampler_preset preset, const char *json);

/* NULL options are the engine's. */
sampler_chain *try_request(sampler_preset preset, const char *json,
                           const sampler_request_options *options, sampler_error *error);
sampler_chain *new_request(sampler_preset preset, const char *json,
                           const sampler_request_options *options);

/* The request gives the stages of a chain text. */
#define assert_request(...) check_request(HERE, __VA_ARGS__)
void check_request(struct place place, sampler_preset preset, const char *json,
                   const sampler_request_options *options, const char *stages);

/* The request fails with `status`, and a message that has `words` in it. */
#define assert_request_fails(...) check_request_fails(HERE, __VA_ARGS__)
void check_request_fails(struct place place, sampler_preset preset, const char *json,
                         const sampler_request_options *options, sampler_status status,
                         const char *words);

/* The probability of a token after a row of equal logits, and whether it has any. */
float flat_prob(sampler_chain *chain, sampler_token token);
bool can_draw(sampler_chain *chain, sampler_token token);

void prompt_text(sampler_chain *chain, const char *text);
void accept_text(sampler_chain *chain, const char *text);

#endif
