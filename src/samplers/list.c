#include "samplers/list.h"

#include "base/error.h"
#include "stage/stage.h"

/* Keeps the size of a list far from overflow, however its sequences overlap in memory. */
#define MAX_TOKENS_IN_LIST ((size_t)4 * SAMPLER_MAX_VOCAB)

sampler_status spl_check_amount(sampler_token token, float amount, sampler_error *error)
{
    if (amount < INFINITY)
        return SAMPLER_OK;
    return spl_fail(error, SAMPLER_ERROR_INVALID,
                    "the amount for token %d must be finite or -inf, not %s", (int)token,
                    isnan(amount) ? "nan" : "inf");
}

static sampler_status check_list_items(const spl_list_type *type, spl_items items,
                                       size_t vocab_size, sampler_error *error)
{
    if (items.count > 0 && !items.sequences) {
        if (!items.tokens)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "%s is NULL",
                            type->has_sequences ? "the list" : "tokens");
        if (type->has_amounts && !items.amounts)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "amounts is NULL");
    }
    size_t room = MAX_TOKENS_IN_LIST;
    for (size_t i = 0; i < items.count; i++) {
        sampler_sequence item = spl_item_at(items, i);
        if (item.count == 0)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "sequence %zu is empty", i);
        if (item.count > room)
            return spl_fail(error, SAMPLER_ERROR_LIMIT, "the list has more than %zu tokens",
                            MAX_TOKENS_IN_LIST);
        room -= item.count;
        sampler_status status = spl_check_tokens(item.tokens, item.count, vocab_size, error);
        if (status == SAMPLER_OK && type->has_amounts)
            status = spl_check_amount(item.tokens[item.count - 1], item.amount, error);
        if (status != SAMPLER_OK)
            return status;
    }
    return SAMPLER_OK;
}

sampler_status spl_list_replace(const spl_list_type *type, spl_list_home home, spl_items items,
                                sampler_error *error)
{
    if (!type->has_amounts)
        items.amounts = NULL;
    sampler_status status = check_list_items(type, items, home.vocab_size, error);
    return status == SAMPLER_OK ? type->store(home, items, error) : status;
}

/* ---- Tokens in the order given -------------------------------------------------------------- */

static sampler_status token_list_store(spl_list_home home, spl_items items, sampler_error *error)
{
    if (!spl_buffer_resize(home.buffer, home.allocator, items.count, sizeof *items.tokens))
        return spl_fail_memory(error);
    if (items.count > 0)
        memcpy(home.buffer->data, items.tokens, home.buffer->size);
    return SAMPLER_OK;
}

static void write_token_ids(spl_writer *writer, sampler_sequence sequence)
{
    for (size_t i = 0; i < sequence.count; i++)
        spl_write(writer, "%s%d", i ? ", " : "", (int)sequence.tokens[i]);
}

static void token_list_write(const spl_buffer *list, size_t vocab_size, spl_writer *writer)
{
    (void)vocab_size;
    write_token_ids(writer, spl_listed_tokens(list));
}

const spl_list_type spl_token_list = {.store = token_list_store, .write = token_list_write};

/* ---- Packed sequences: the count, the bits of the amount, and the tokens -------------------- */

int32_t *spl_pack_sequence(int32_t *words, sampler_sequence sequence)
{
    words[0] = (int32_t)sequence.count;
    memcpy(words + 1, &sequence.amount, sizeof sequence.amount);
    memcpy(words + 2, sequence.tokens, sequence.count * sizeof *sequence.tokens);
    return words + spl_packed_size(sequence);
}

bool spl_unpack_sequence(spl_packed_sequences *packed, sampler_sequence *sequence)
{
    const int32_t *words = packed->next;
    if (words == packed->end)
        return false;
    *sequence = spl_packed_sequence_at(words);
    packed->next += spl_packed_size(*sequence);
    return true;
}

void spl_write_sequence(spl_writer *writer, sampler_sequence sequence)
{
    spl_write(writer, "%s", sequence.count > 1 ? "[" : "");
    write_token_ids(writer, sequence);
    spl_write(writer, "%s", sequence.count > 1 ? "]" : "");
}
