/* A small vocabulary: every byte, some hundred word-like tokens, and a few special ones. */
#ifndef TESTS_FUZZ_VOCABULARY_H
#define TESTS_FUZZ_VOCABULARY_H

#include <sampler.h>

/* The tokens below 256 are the bytes. The size fills no whole number of words or vectors. */
enum { CALL_TOKEN = 256, THINK_TOKEN, END_THINK_TOKEN, END_TOKEN, FIRST_WORD_TOKEN };
enum { VOCAB_SIZE = FIRST_WORD_TOKEN + 297, MASK_WORDS = (VOCAB_SIZE + 31) / 32 };

/* Made once, and kept for the life of the process. */
const sampler_vocab *small_vocab(void);

static inline bool allows(const uint32_t *mask, size_t token)
{
    return mask[token / 32] >> token % 32 & 1;
}

/* A tokenizer for requests, which spells every text out. */
size_t tokenize_bytes(void *context, sampler_text text, sampler_token *tokens, size_t capacity);

#endif
