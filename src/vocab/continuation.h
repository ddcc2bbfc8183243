/* Tokenising a text that continues a sequence. */
#ifndef SPL_VOCAB_CONTINUATION_H
#define SPL_VOCAB_CONTINUATION_H

#include "vocab/tail.h"

enum { SPL_CONTINUATION_BYTES = 512 };

/* Without a function, it takes the longest tokens that fit. */
typedef struct spl_tokenizer {
    sampler_tokenize_fn *tokenize;
    void *context;
} spl_tokenizer;

/*
 * Writes text tokens that spell a start of `text`, and returns how many; that may be 0. The text
 * has at most SPL_CONTINUATION_BYTES, and `tokens` has room for one a byte.
 */
size_t spl_tokenize_continuation(const sampler_vocab *vocab, spl_tokenizer tokenizer,
                                 const spl_tail *before, sampler_text text, sampler_token *tokens);

#endif
