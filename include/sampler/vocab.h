/*
 * Vocabularies: the bytes that each token decodes to. Grammars need one. Build it once for a model,
 * and share it between all grammars and threads.
 */
#ifndef SAMPLER_VOCAB_H
#define SAMPLER_VOCAB_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SAMPLER_PIECE_SPECIAL = 1, SAMPLER_PIECE_END = 2 };

/* What a token decodes to. It may be empty, repeat, hold NUL or hold part of a character. */
typedef struct sampler_piece {
    const char *bytes;
    uint32_t length;
    uint32_t flags;
} sampler_piece;

/* How a tokenizer writes the bytes of its tokens. */
typedef int32_t sampler_spelling;
enum {
    SAMPLER_SPELLING_BYTES,        /* as they are */
    SAMPLER_SPELLING_BYTE_LEVEL,   /* byte-level BPE, as in GPT-2: U+0120 is a space */
    SAMPLER_SPELLING_SENTENCEPIECE /* U+2581 is a space, and <0x0A> a byte */
};

/* Token t is pieces[t]. These return NULL on failure. */
SAMPLER_API sampler_vocab *sampler_vocab_new(const sampler_piece *pieces, size_t count,
                                             const sampler_allocator *allocator,
                                             sampler_error *error);

/* The same from a tokenizer's spellings. Special and end tokens are taken as they are. */
SAMPLER_API sampler_vocab *sampler_vocab_new_spelled(const sampler_piece *pieces, size_t count,
                                                     sampler_spelling spelling,
                                                     const sampler_allocator *allocator,
                                                     sampler_error *error);

/*
 * From the text of a Hugging Face tokenizer.json, with its added tokens. That file does not say
 * which tokens end the output, so list their spellings, such as "<|im_end|>". Given one of a
 * model's other files, such as a GGUF or a tokenizer.model, the error says what to use instead.
 */
SAMPLER_API sampler_vocab *sampler_vocab_new_from_tokenizer(const char *json, size_t length,
                                                            const char *const *end_tokens,
                                                            size_t end_count,
                                                            const sampler_allocator *allocator,
                                                            sampler_error *error);

SAMPLER_API void sampler_vocab_free(sampler_vocab *vocab);
SAMPLER_API size_t sampler_vocab_size(const sampler_vocab *vocab);

/* The vocabulary owns the bytes. An id out of range gives an empty piece. */
SAMPLER_API sampler_piece sampler_vocab_piece(const sampler_vocab *vocab, sampler_token token);

/* The token with exactly these bytes: the first special one, else the first, else none. */
SAMPLER_API sampler_token sampler_vocab_find(const sampler_vocab *vocab, const char *bytes,
                                             size_t length);

/* Decodes one spelling into `bytes`, which needs room for `length` and may be `text` itself. */
SAMPLER_API sampler_status sampler_spelling_decode(sampler_spelling spelling, const char *text,
                                                   size_t length, char *bytes, size_t *decoded,
                                                   sampler_error *error);

#ifdef __cplusplus
}
#endif

#endif
