#include "vocabulary.h"

#include "target.h"

/* Each word is a head and a tail. So some are empty, repeat, or hold part of a character. */
static const char *const heads[] = {
    "", " ", "a", "b", "\"", "{\"", "1", ",", "\n", "\\", "\xA9",
};
static const char *const tails[] = {
    "",    "a",    "b",   "ab",  "abc",   "the",  "name", "true", "null",
    "0",   "23",   ".5",  "e-",  "\"",    "\":",  "\",",  "\"}",  "]",
    "   ", "u00e", "(x)", "<a>", "call>", "\xC3", "é",    "日本", "😀",
};

_Static_assert(FIRST_WORD_TOKEN + COUNT_OF(heads) * COUNT_OF(tails) == VOCAB_SIZE,
               "every head goes with every tail");

static sampler_piece piece_of(const char *text, uint32_t flags)
{
    return (sampler_piece){text, (uint32_t)strlen(text), flags};
}

static sampler_vocab *new_small_vocab(void)
{
    char texts[VOCAB_SIZE][16];
    sampler_piece pieces[VOCAB_SIZE];
    for (size_t byte = 0; byte < 256; byte++) {
        texts[byte][0] = (char)byte;
        pieces[byte] = (sampler_piece){texts[byte], 1, 0};
    }
    pieces[CALL_TOKEN] = piece_of("<call>", SAMPLER_PIECE_SPECIAL);
    pieces[THINK_TOKEN] = piece_of("<think>", SAMPLER_PIECE_SPECIAL);
    pieces[END_THINK_TOKEN] = piece_of("</think>", SAMPLER_PIECE_SPECIAL);
    pieces[END_TOKEN] = piece_of("<end>", SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END);

    size_t token = FIRST_WORD_TOKEN;
    for (size_t head = 0; head < COUNT_OF(heads); head++) {
        for (size_t tail = 0; tail < COUNT_OF(tails); tail++, token++) {
            (void)snprintf(texts[token], sizeof texts[token], "%s%s", heads[head], tails[tail]);
            pieces[token] = piece_of(texts[token], 0);
        }
    }
    return sampler_vocab_new(pieces, VOCAB_SIZE, NULL, NULL);
}

const sampler_vocab *small_vocab(void)
{
    static sampler_vocab *vocab;
    if (!vocab)
        vocab = new_small_vocab();
    REQUIRE(vocab);
    return vocab;
}

size_t tokenize_bytes(void *context, sampler_text text, sampler_token *tokens, size_t capacity)
{
    (void)context;
    for (size_t i = 0; i < text.length && i < capacity; i++)
        tokens[i] = (uint8_t)text.bytes[i];
    return text.length;
}
