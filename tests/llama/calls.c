#include "calls.h"

#include <sampler_llama.h>

sampler_status call_sample(sampler_chain *chain, struct llama_context *context, int32_t index,
                           sampler_token *token)
{
    return sampler_llama_sample(chain, context, index, token);
}

sampler_status call_suppress(sampler_chain *chain, const struct llama_vocab *vocab,
                             sampler_error *error)
{
    return sampler_llama_suppress(chain, vocab, error);
}

size_t call_tokenize(void *context, sampler_text text, sampler_token *tokens, size_t capacity)
{
    return sampler_llama_tokenize(context, text, tokens, capacity);
}
