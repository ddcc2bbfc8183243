/* llama.cpp's grammar sampler in the shape of struct replay_engine, for peer_llama.py. */
#ifndef PEER_LLAMA_H
#define PEER_LLAMA_H

#include <sampler.h>

/* A peer with the vocabulary of a GGUF file and no grammar yet, or NULL. It is never freed. */
void *peer_llama_new(const char *path);

void peer_llama_release(void *peer);
bool peer_llama_compile(void *peer, const char *gbnf);

int32_t peer_llama_mask(void *peer, uint32_t *unused_bits, size_t vocab_size);
int32_t peer_llama_accept(void *peer, sampler_token token);
bool peer_llama_allows(void *peer, sampler_token token);

#endif
