/* Sorting tokens by their bytes: a radix sort from the first byte on, which is linear. */
#include "vocab/vocab.h"

#include <string.h>

/* A token's digit is its byte plus 1, or 0 where it has ended. */
enum { RADIX = 257, FEW_TOKENS = 24 };

/* Some tokens of the list, whose first `depth` bytes agree. */
typedef struct token_span {
    uint32_t first, end;
    uint32_t depth;
} token_span;

static unsigned digit_at(const sampler_vocab *vocab, sampler_token token, size_t depth)
{
    sampler_piece piece = spl_vocab_piece(vocab, token);
    return depth < piece.length ? (uint8_t)piece.bytes[depth] + 1U : 0;
}

static bool sorts_before(sampler_piece a, sampler_piece b, size_t depth)
{
    while (depth < a.length && depth < b.length && a.bytes[depth] == b.bytes[depth])
        depth++;
    return depth < b.length &&
           (depth == a.length || (uint8_t)a.bytes[depth] < (uint8_t)b.bytes[depth]);
}

static void sort_few(const sampler_vocab *vocab, sampler_token *tokens, token_span span)
{
    for (size_t i = span.first + 1; i < span.end; i++) {
        sampler_token token = tokens[i];
        sampler_piece piece = spl_vocab_piece(vocab, token);
        size_t place = i;
        for (; place > span.first &&
               sorts_before(piece, spl_vocab_piece(vocab, tokens[place - 1]), span.depth);
             place--)
            tokens[place] = tokens[place - 1];
        tokens[place] = token;
    }
}

/* Orders the span by its next digit, and writes where the tokens with each digit end. */
static void sort_by_digit(const sampler_vocab *vocab, sampler_token *tokens, sampler_token *scratch,
                          token_span span, uint32_t ends[RADIX])
{
    memset(ends, 0, RADIX * sizeof *ends);
    for (size_t i = span.first; i < span.end; i++) {
        scratch[i] = tokens[i];
        ends[digit_at(vocab, tokens[i], span.depth)]++;
    }
    for (uint32_t digit = 0, start = span.first; digit < RADIX; digit++) {
        uint32_t count = ends[digit];
        ends[digit] = start;
        start += count;
    }
    for (size_t i = span.first; i < span.end; i++)
        tokens[ends[digit_at(vocab, scratch[i], span.depth)]++] = scratch[i];
}

bool spl_sort_by_bytes(sampler_vocab *vocab, spl_buffer *list)
{
    /* The spans that wait are disjoint, and each has more than a few tokens. */
    size_t count = spl_token_count(list);
    spl_buffer room = {0};
    if (!spl_buffer_resize(&room, &vocab->allocator, count / FEW_TOKENS + 1, sizeof(token_span)))
        return false;
    token_span *waiting = room.data;
    waiting[0] = (token_span){0, (uint32_t)count, 0};

    for (size_t spans = count > 1; spans > 0;) {
        token_span span = waiting[--spans];
        uint32_t ends[RADIX];
        sort_by_digit(vocab, list->data, vocab->next_duplicate.data, span, ends);
        for (size_t digit = 1; digit < RADIX; digit++) {
            token_span same_digit = {ends[digit - 1], ends[digit], span.depth + 1};
            if (same_digit.end - same_digit.first > FEW_TOKENS)
                waiting[spans++] = same_digit;
            else
                sort_few(vocab, list->data, same_digit);
        }
    }
    spl_buffer_free(&room, &vocab->allocator);
    return true;
}
