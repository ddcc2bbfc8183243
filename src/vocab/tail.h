/* The last few tokens of a sequence, as text. */
#ifndef SPL_VOCAB_TAIL_H
#define SPL_VOCAB_TAIL_H

#include "vocab/vocab.h"

enum { SPL_TAIL_TOKENS = 4, SPL_TAIL_BYTES = 128 };

typedef struct spl_tail {
    size_t count; /* of tokens */
    size_t length;
    char bytes[SPL_TAIL_BYTES];
} spl_tail;

/*
 * The longest end of `tokens` that fits, is all text, and does not start within a character. The
 * ids may be any, such as a prompt's placeholders.
 */
spl_tail spl_tail_of(const sampler_vocab *vocab, const sampler_token *tokens, size_t count);

static inline sampler_text spl_tail_text(const spl_tail *tail)
{
    return (sampler_text){tail->bytes, tail->length};
}

/* The bytes of a token. An id out of range has none. */
static inline sampler_text spl_token_text(const sampler_vocab *vocab, sampler_token token)
{
    sampler_piece piece = sampler_vocab_piece(vocab, token);
    return (sampler_text){piece.bytes, piece.length};
}

static inline bool spl_token_is_text(const sampler_vocab *vocab, sampler_token token)
{
    return spl_piece_is_text(sampler_vocab_piece(vocab, token));
}

static inline bool spl_starts_within_character(sampler_text text)
{
    return text.length > 0 && spl_utf8_continues((uint8_t)text.bytes[0]);
}

#endif
