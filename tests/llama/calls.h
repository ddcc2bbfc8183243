/* The calls of sampler_llama.h, compiled in one of the ways in which it finds llama.cpp's. */
#ifndef TESTS_LLAMA_CALLS_H
#define TESTS_LLAMA_CALLS_H

#include <llama.h>
#include <sampler.h>

#ifdef __cplusplus
extern "C" {
#endif

sampler_status call_sample(sampler_chain *chain, struct llama_context *context, int32_t index,
                           sampler_token *token);
sampler_status call_suppress(sampler_chain *chain, const struct llama_vocab *vocab,
                             sampler_error *error);
sampler_tokenize_fn call_tokenize;

#ifdef __cplusplus
}
#endif

#endif
