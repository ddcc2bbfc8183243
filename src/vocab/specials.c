/*
 * The special tokens are sorted by their bytes, so those that start with a text are one run of the
 * list, and the ones that are that very text come first in it. Each further byte narrows the run.
 */
#include "vocab/specials.h"

bool spl_index_specials(sampler_vocab *vocab)
{
    for (sampler_token token = 0; (size_t)token < vocab->count; token++) {
        sampler_piece piece = spl_vocab_piece(vocab, token);
        if (piece.flags == 0 || piece.length == 0)
            continue;
        if (!spl_buffer_append(&vocab->specials, &vocab->allocator, &token, sizeof token))
            return false;
        vocab->special_starts[(uint8_t)piece.bytes[0]] = true;
    }
    return spl_sort_by_bytes(vocab, &vocab->specials);
}

/* How many of the tokens, which agree in their first `depth` bytes, then end or have less. */
static size_t count_below(const sampler_vocab *vocab, const sampler_token *tokens, size_t count,
                          size_t depth, unsigned byte)
{
    size_t first = 0;
    while (first < count) {
        size_t middle = first + (count - first) / 2;
        sampler_piece piece = spl_vocab_piece(vocab, tokens[middle]);
        if (piece.length == depth || (uint8_t)piece.bytes[depth] < byte)
            first = middle + 1;
        else
            count = middle;
    }
    return first;
}

bool spl_next_special(const sampler_vocab *vocab, sampler_text text, spl_special_search *search)
{
    if (search->length == 0) {
        if (text.length == 0 || !vocab->special_starts[(uint8_t)text.bytes[0]])
            return false;
        search->tokens = vocab->specials.data;
        search->candidates = spl_token_count(&vocab->specials);
    }
    while (search->length < text.length && search->candidates > 0) {
        size_t depth = search->length++;
        unsigned byte = (uint8_t)text.bytes[depth];
        size_t end = count_below(vocab, search->tokens, search->candidates, depth, byte + 1);
        size_t first = count_below(vocab, search->tokens, end, depth, byte);
        search->tokens += first;
        search->candidates = end - first;
        search->count = count_below(vocab, search->tokens, search->candidates, depth + 1, 0);
        if (search->count > 0)
            return true;
    }
    return false;
}
