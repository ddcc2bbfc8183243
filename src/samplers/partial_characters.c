/*
 * Which tokens end within a UTF-8 character, so that the reasoning budget never cuts one in half.
 *
 * Only a token's last bytes matter. If they are a lead byte with too few continuation bytes, the
 * token's *amount* is the number that is missing. If the token is nothing but n continuation bytes,
 * for n of 1 or 2, it supplies those to a character begun earlier, and its amount is -n. After any
 * other token nothing is missing, and it needs no entry. So for the euro sign E2 82 AC, the tokens
 * E2, 82 and AC have the amounts 2, -1 and -1, and leave 2, 1 and 0 bytes missing.
 *
 * The budget asks only in its last few tokens, so a linear search serves. A stage keeps this list
 * and not the vocabulary, so the chain text can say all of it. The pieces are read inline, which
 * links no vocabulary code.
 */
#include "base/error.h"
#include "samplers/budget.h"
#include "vocab/vocab.h"

/* An entry is one word: the token times this, plus the amount shifted to be 0 or more. */
enum { PARTIAL_AMOUNTS = 8 };

static int32_t partial_entry(sampler_token token, int amount)
{
    return token * PARTIAL_AMOUNTS + amount + SPL_MAX_CONTINUATION;
}

static sampler_token partial_token(int32_t entry)
{
    return entry / PARTIAL_AMOUNTS;
}

static int partial_amount(int32_t entry)
{
    return entry % PARTIAL_AMOUNTS - SPL_MAX_CONTINUATION;
}

int spl_missing_after(const spl_buffer *partial, sampler_token token, int missing)
{
    const int32_t *entries = partial->data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(partial, int32_t); i++) {
        if (partial_token(entries[i]) != token)
            continue;
        int amount = partial_amount(entries[i]);
        int left = amount < 0 ? missing + amount : amount;
        return left > 0 ? left : 0;
    }
    return 0;
}

static int continuations_after_lead(uint8_t byte)
{
    if (byte < 0xC2 || byte > 0xF4)
        return 0;
    return 1 + (byte >= 0xE0) + (byte >= 0xF0);
}

/* 0 for a piece that needs no entry. */
static int partial_amount_of(sampler_piece piece)
{
    const uint8_t *bytes = (const uint8_t *)piece.bytes;
    size_t rest = piece.length;
    int continuations = 0;
    for (; rest > 0 && spl_utf8_continues(bytes[rest - 1]); rest--) {
        if (++continuations == SPL_MAX_CONTINUATION)
            return 0;
    }
    if (rest == 0)
        return -continuations;
    int missing = continuations_after_lead(bytes[rest - 1]) - continuations;
    return missing > 0 ? missing : 0;
}

sampler_status spl_partial_list_fill(spl_list_home home, const sampler_vocab *vocab,
                                     sampler_error *error)
{
    spl_buffer *list = home.buffer;
    sampler_token end = (sampler_token)spl_min(vocab->count, home.vocab_size);
    for (sampler_token token = 0; token < end; token++) {
        int amount = partial_amount_of(spl_vocab_piece(vocab, token));
        int32_t entry = partial_entry(token, amount);
        if (amount != 0 && !spl_buffer_append(list, home.allocator, &entry, sizeof entry))
            return spl_fail_memory(error);
    }
    if (list->size > 0 && !spl_buffer_fit(list, home.allocator, list->size))
        return spl_fail_memory(error);
    return SAMPLER_OK;
}

static sampler_status partial_list_store(spl_list_home home, spl_items items, sampler_error *error)
{
    for (size_t i = 0; i < items.count; i++) {
        float amount = items.amounts[i];
        if (amount != floorf(amount) || fabsf(amount) > SPL_MAX_CONTINUATION)
            return spl_fail(error, SAMPLER_ERROR_INVALID,
                            "the amount for token %d must be a whole number from -3 to 3",
                            (int)items.tokens[i]);
    }
    if (!spl_buffer_resize(home.buffer, home.allocator, items.count, sizeof(int32_t)))
        return spl_fail_memory(error);
    int32_t *entries = home.buffer->data;
    for (size_t i = 0; i < items.count; i++)
        entries[i] = partial_entry(items.tokens[i], (int)items.amounts[i]);
    return SAMPLER_OK;
}

static void partial_list_visit(const spl_buffer *list, size_t vocab_size, spl_item_visitor visitor)
{
    (void)vocab_size;
    const int32_t *entries = list->data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(list, int32_t); i++)
        spl_visit_token(visitor, partial_token(entries[i]), (float)partial_amount(entries[i]));
}

const spl_list_type spl_partial_list = {
    .has_amounts = true,
    .store = partial_list_store,
    .visit = partial_list_visit,
};
