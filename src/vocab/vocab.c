/* Making a vocabulary, sharing it, and looking up its tokens. */
#include "vocab/vocab.h"

#include "base/error.h"
#include "vocab/slice.h"

#include <string.h>

static sampler_status check_pieces(const sampler_piece *pieces, size_t count, size_t *bytes,
                                   sampler_error *error)
{
    if (!pieces || count == 0)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "a vocabulary needs at least one piece");
    if (count > SAMPLER_MAX_GRAMMAR_VOCAB)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "%zu tokens are more than the limit of %d",
                        count, SAMPLER_MAX_GRAMMAR_VOCAB);

    for (size_t i = 0; i < count; i++) {
        if (pieces[i].flags & ~(uint32_t)(SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END))
            return spl_fail(error, SAMPLER_ERROR_INVALID, "token %zu has unknown flags", i);
        if (pieces[i].length > 0 && !pieces[i].bytes)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "token %zu has a length but no bytes", i);
        if (pieces[i].length > SAMPLER_MAX_VOCAB_BYTES - *bytes)
            return spl_fail(error, SAMPLER_ERROR_LIMIT, "the tokens have more than %d bytes in all",
                            SAMPLER_MAX_VOCAB_BYTES);
        *bytes += pieces[i].length;
    }
    return SAMPLER_OK;
}

static sampler_status store_piece(sampler_vocab *vocab, sampler_token token, sampler_piece piece,
                                  sampler_spelling spelling, sampler_error *error)
{
    uint32_t *offset = (uint32_t *)vocab->offsets.data + token;
    char *bytes = (char *)vocab->bytes.data + offset[0];
    size_t length = 0;
    sampler_status status = sampler_spelling_decode(piece.flags ? SAMPLER_SPELLING_BYTES : spelling,
                                                    piece.length ? piece.bytes : "", piece.length,
                                                    bytes, &length, error);
    if (status != SAMPLER_OK) {
        spl_error_prefix(error, "token %d: ", (int)token);
        return status;
    }
    offset[1] = offset[0] + (uint32_t)length;
    ((uint8_t *)vocab->flags.data)[token] = (uint8_t)piece.flags;

    spl_buffer *list = &vocab->other_tokens;
    if (piece.flags & SAMPLER_PIECE_END) {
        list = &vocab->end_tokens;
    } else if (spl_piece_is_text(spl_vocab_piece(vocab, token))) {
        list = &vocab->by_bytes;
        vocab->longest = spl_max(vocab->longest, length);
    }
    bool stored = spl_buffer_append(list, &vocab->allocator, &token, sizeof token);
    return stored ? SAMPLER_OK : spl_fail_memory(error);
}

/* `other_tokens` is still in the order of the ids. */
static bool find_other_ranges(sampler_vocab *vocab)
{
    const uint32_t *ids = vocab->other_tokens.data;
    size_t count = spl_token_count(&vocab->other_tokens);
    for (size_t i = 0; i < count;) {
        spl_range range = {ids[i], ids[i]};
        while (++i < count && ids[i] == range.last + 1)
            range.last++;
        if (!spl_buffer_append(&vocab->other_ranges, &vocab->allocator, &range, sizeof range))
            return false;
    }
    return true;
}

/* The sort by bytes keeps this order among equals. */
static void list_special_tokens_first(sampler_vocab *vocab)
{
    sampler_token *listed = vocab->other_tokens.data;
    static const uint32_t order[] = {SAMPLER_PIECE_SPECIAL, 0};
    for (size_t i = 0; i < SPL_COUNT_OF(order); i++) {
        for (sampler_token token = 0; (size_t)token < vocab->count; token++) {
            sampler_piece piece = spl_vocab_piece(vocab, token);
            if (piece.flags == order[i] && !spl_piece_is_text(piece))
                *listed++ = token;
        }
    }
}

static sampler_status fill_vocab(sampler_vocab *vocab, const sampler_piece *pieces, size_t bytes,
                                 sampler_spelling spelling, sampler_error *error)
{
    const sampler_allocator *allocator = &vocab->allocator;
    if (!spl_buffer_resize(&vocab->bytes, allocator, bytes + 1, 1) ||
        !spl_buffer_resize(&vocab->offsets, allocator, vocab->count + 1, sizeof(uint32_t)) ||
        !spl_buffer_resize(&vocab->flags, allocator, vocab->count, sizeof(uint8_t)))
        return spl_fail_memory(error);

    *(uint32_t *)vocab->offsets.data = 0;
    for (size_t i = 0; i < vocab->count; i++) {
        sampler_status status = store_piece(vocab, (sampler_token)i, pieces[i], spelling, error);
        if (status != SAMPLER_OK)
            return status;
    }
    if (!find_other_ranges(vocab))
        return spl_fail_memory(error);
    list_special_tokens_first(vocab);
    return spl_vocab_index(vocab) ? SAMPLER_OK : spl_fail_memory(error);
}

sampler_vocab *sampler_vocab_new(const sampler_piece *pieces, size_t count,
                                 const sampler_allocator *allocator, sampler_error *error)
{
    return sampler_vocab_new_spelled(pieces, count, SAMPLER_SPELLING_BYTES, allocator, error);
}

sampler_vocab *sampler_vocab_new_spelled(const sampler_piece *pieces, size_t count,
                                         sampler_spelling spelling,
                                         const sampler_allocator *allocator, sampler_error *error)
{
    sampler_allocator checked;
    size_t bytes = 0;
    if (spl_allocator_init(&checked, allocator, error) != SAMPLER_OK ||
        check_pieces(pieces, count, &bytes, error) != SAMPLER_OK)
        return NULL;

    sampler_vocab *vocab = spl_allocate_zeroed(&checked, sizeof *vocab);
    if (!vocab) {
        spl_fail_memory(error);
        return NULL;
    }
    vocab->self = vocab;
    vocab->allocator = checked;
    vocab->count = count;
    vocab->words = spl_divide_up(count, 32);
    vocab->references = 1;
    spl_lock_init(&vocab->lock);
    if (fill_vocab(vocab, pieces, bytes, spelling, error) == SAMPLER_OK)
        return vocab;
    sampler_vocab_free(vocab);
    return NULL;
}

sampler_vocab *spl_vocab_hold(const sampler_vocab *vocab)
{
    sampler_vocab *shared = vocab->self;
    spl_lock_take(&shared->lock);
    shared->references++;
    spl_lock_give(&shared->lock);
    return shared;
}

void sampler_vocab_free(sampler_vocab *vocab)
{
    if (!vocab)
        return;
    spl_lock_take(&vocab->lock);
    size_t references = --vocab->references;
    spl_lock_give(&vocab->lock);
    if (references > 0)
        return;

    spl_slices_release(vocab, &vocab->slices);
    spl_buffer *buffers[] = {
        &vocab->bytes,          &vocab->offsets,  &vocab->flags,        &vocab->end_tokens,
        &vocab->other_tokens,   &vocab->by_bytes, &vocab->comma_tokens, &vocab->quote_tokens,
        &vocab->next_duplicate, &vocab->nodes,    &vocab->subtrees,     &vocab->slices,
        &vocab->short_masks,    &vocab->specials, &vocab->other_ranges,
    };
    for (size_t i = 0; i < SPL_COUNT_OF(buffers); i++)
        spl_buffer_free(buffers[i], &vocab->allocator);
    spl_lock_destroy(&vocab->lock);
    spl_release(&vocab->allocator, vocab, sizeof *vocab);
}

size_t sampler_vocab_size(const sampler_vocab *vocab)
{
    return vocab ? vocab->count : 0;
}

sampler_piece sampler_vocab_piece(const sampler_vocab *vocab, sampler_token token)
{
    bool in_range = token >= 0 && (size_t)token < sampler_vocab_size(vocab);
    return in_range ? spl_vocab_piece(vocab, token) : (sampler_piece){"", 0, 0};
}

/* Negative, zero or positive, as the piece sorts before the text, with it or after it. */
static int compare_piece(sampler_piece piece, sampler_text text)
{
    int order = memcmp(piece.bytes, text.bytes, spl_min(piece.length, text.length));
    return order != 0 ? order : (piece.length > text.length) - (piece.length < text.length);
}

static sampler_token find_end_token(const sampler_vocab *vocab, sampler_text text, uint32_t flags)
{
    const sampler_token *tokens = vocab->end_tokens.data;
    for (size_t i = 0; i < spl_token_count(&vocab->end_tokens); i++) {
        sampler_piece piece = spl_vocab_piece(vocab, tokens[i]);
        if ((piece.flags & flags) == flags && compare_piece(piece, text) == 0)
            return tokens[i];
    }
    return SAMPLER_NO_TOKEN;
}

/* Among tokens with the same bytes, the special ones come first. */
static sampler_token find_other_token(const sampler_vocab *vocab, sampler_text text, uint32_t flags)
{
    /* By bisection: there can be millions, and a grammar can ask as often. */
    const sampler_token *tokens = vocab->other_tokens.data;
    size_t count = spl_token_count(&vocab->other_tokens);
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_piece(spl_vocab_piece(vocab, tokens[middle]), text) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    if (first == count)
        return SAMPLER_NO_TOKEN;
    sampler_piece piece = spl_vocab_piece(vocab, tokens[first]);
    bool matches = compare_piece(piece, text) == 0 && (piece.flags & flags) == flags;
    return matches ? tokens[first] : SAMPLER_NO_TOKEN;
}

static sampler_token find_in_trie(const sampler_vocab *vocab, sampler_text text)
{
    const spl_trie_node *node = spl_vocab_root(vocab);
    for (size_t i = 0; node && i < text.length; i++)
        node = spl_trie_child(node, (uint8_t)text.bytes[i]);
    return node ? node->token : SAMPLER_NO_TOKEN;
}

static sampler_token earlier_token(sampler_token a, sampler_token b)
{
    return (uint32_t)a < (uint32_t)b ? a : b;
}

sampler_token sampler_vocab_find(const sampler_vocab *vocab, const char *bytes, size_t length)
{
    if (!vocab || (!bytes && length > 0))
        return SAMPLER_NO_TOKEN;
    sampler_text text = {length ? bytes : "", length};

    sampler_token special = earlier_token(find_other_token(vocab, text, SAMPLER_PIECE_SPECIAL),
                                          find_end_token(vocab, text, SAMPLER_PIECE_SPECIAL));
    if (special != SAMPLER_NO_TOKEN)
        return special;
    sampler_token plain = length ? find_in_trie(vocab, text) : find_other_token(vocab, text, 0);
    return earlier_token(plain, find_end_token(vocab, text, 0));
}
