#include "llama.h"

const struct llama_model *llama_get_model(const struct llama_context *context)
{
    return &context->model;
}

const struct llama_vocab *llama_model_get_vocab(const struct llama_model *model)
{
    return &model->vocab;
}

int32_t llama_vocab_n_tokens(const struct llama_vocab *vocab)
{
    (void)vocab;
    return MOCK_VOCAB_SIZE;
}

float *llama_get_logits_ith(struct llama_context *context, int32_t index)
{
    if (index != 0)
        return NULL;
    return context->logits_count ? context->logits : context->raw_logits;
}

int32_t llama_tokenize(const struct llama_vocab *vocab, const char *text, int32_t length,
                       llama_token *tokens, int32_t room, bool add_special, bool parse_special)
{
    (void)vocab;
    int32_t count = add_special + length;
    if (count > room)
        return -count;
    if (add_special)
        *tokens++ = 0;
    for (int32_t i = 0; i < length; i++)
        tokens[i] = parse_special && text[i] == '^' ? 0 : text[i] - '0';
    return count;
}

#ifdef MOCK_IS_NEW

const llama_token *llama_vocab_get_suppress_tokens(const struct llama_vocab *vocab, int32_t *count)
{
    *count = vocab->suppressed_count;
    return *count ? vocab->suppressed : NULL;
}

llama_token llama_get_sampled_token_ith(struct llama_context *context, int32_t index)
{
    return index == 0 ? context->sampled : LLAMA_TOKEN_NULL;
}

float *llama_get_sampled_logits_ith(struct llama_context *context, int32_t index)
{
    return llama_get_sampled_logits_count_ith(context, index) ? context->logits : NULL;
}

float *llama_get_sampled_probs_ith(struct llama_context *context, int32_t index)
{
    return llama_get_sampled_probs_count_ith(context, index) ? context->probs : NULL;
}

llama_token *llama_get_sampled_candidates_ith(struct llama_context *context, int32_t index)
{
    return llama_get_sampled_candidates_count_ith(context, index) ? context->candidates : NULL;
}

uint32_t llama_get_sampled_logits_count_ith(struct llama_context *context, int32_t index)
{
    return index == 0 ? context->logits_count : 0;
}

uint32_t llama_get_sampled_probs_count_ith(struct llama_context *context, int32_t index)
{
    return index == 0 ? context->probs_count : 0;
}

uint32_t llama_get_sampled_candidates_count_ith(struct llama_context *context, int32_t index)
{
    return index == 0 ? context->candidates_count : 0;
}

#endif
