#include "peer_llama.h"

#include "tool.h"

#include <llama.h>
#include <math.h>

struct peer {
    const struct llama_vocab *vocab;
    struct llama_sampler *grammar;
    llama_token_data *candidates;
};

static void discard_log(enum ggml_log_level level, const char *text, void *context)
{
    (void)level;
    (void)text;
    (void)context;
}

void *peer_llama_new(const char *path)
{
    llama_log_set(discard_log, NULL);
    struct llama_model_params parameters = llama_model_default_params();
    parameters.vocab_only = true;
    const struct llama_model *model = llama_model_load_from_file(path, parameters);
    if (!model)
        return NULL;

    struct peer *peer = allocate(1, sizeof *peer);
    peer->vocab = llama_model_get_vocab(model);
    size_t vocab_size = (size_t)llama_vocab_n_tokens(peer->vocab);
    peer->candidates = allocate(vocab_size, sizeof *peer->candidates);
    return peer;
}

void peer_llama_release(void *peer)
{
    struct peer *self = peer;
    llama_sampler_free(self->grammar);
    self->grammar = NULL;
}

bool peer_llama_compile(void *peer, const char *gbnf)
{
    struct peer *self = peer;
    self->grammar = llama_sampler_init_grammar(self->vocab, gbnf, "root");
    return self->grammar != NULL;
}

/* llama.cpp has no bitmask: it sets the logits of a candidate array to -infinity. */
int32_t peer_llama_mask(void *peer, uint32_t *unused_bits, size_t vocab_size)
{
    (void)unused_bits;
    struct peer *self = peer;
    for (size_t i = 0; i < vocab_size; i++)
        self->candidates[i] = (llama_token_data){.id = (llama_token)i};
    llama_token_data_array array = {.data = self->candidates, .size = vocab_size, .selected = -1};
    llama_sampler_apply(self->grammar, &array);
    return 0;
}

int32_t peer_llama_accept(void *peer, sampler_token token)
{
    struct peer *self = peer;
    llama_sampler_accept(self->grammar, token);
    return 0;
}

bool peer_llama_allows(void *peer, sampler_token token)
{
    const struct peer *self = peer;
    return self->candidates[token].logit > -INFINITY;
}
