/* Amounts added to the logits of some tokens: always, or where they would complete a sequence. */
#include "base/error.h"
#include "base/numeric.h"
#include "samplers/builtin.h"
#include "samplers/scratch.h"
#include "set/radix_sort.h"

/* ---- Bias: one entry for each token, by rising id ------------------------------------------- */

typedef struct bias_entry {
    sampler_token token;
    float amount;
} bias_entry;

static sampler_status bias_sample(void *state, sampler_set *set)
{
    const spl_buffer *list = spl_list(state, 0);
    const bias_entry *entries = list->data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(list, bias_entry); i++)
        sampler_set_add(set, entries[i].token, entries[i].amount);
    return SAMPLER_OK;
}

/* Returns the number of entries. */
static size_t sum_amounts_by_token(spl_pairs sorted, size_t count, bias_entry *entries)
{
    size_t distinct = 0;
    for (size_t i = 0; i < count;) {
        sampler_token token = sorted.tokens[i];
        double sum = (double)sorted.logits[i++];
        while (i < count && sorted.tokens[i] == token)
            sum += (double)sorted.logits[i++];
        entries[distinct++] = (bias_entry){token, spl_saturate(sum)};
    }
    return distinct;
}

static sampler_status bias_store(spl_list_home home, spl_items items, sampler_error *error)
{
    size_t count = items.count;
    if (count == 0) {
        home.buffer->size = 0;
        return SAMPLER_OK;
    }

    /* A copy to sort, and as much again for the sort to use. */
    size_t bytes = 2 * count * sizeof(bias_entry);
    sampler_token *tokens = spl_allocate(home.allocator, bytes);
    if (!tokens || !spl_buffer_reserve(home.buffer, home.allocator, count * sizeof(bias_entry))) {
        spl_release(home.allocator, tokens, bytes);
        return spl_fail_memory(error);
    }
    spl_pairs copy = {tokens, (float *)(tokens + 2 * count)};
    memcpy(copy.tokens, items.tokens, count * sizeof *items.tokens);
    memcpy(copy.logits, items.amounts, count * sizeof *items.amounts);
    spl_sort_by_id(copy, count, (spl_pairs){copy.tokens + count, copy.logits + count});

    home.buffer->size = sum_amounts_by_token(copy, count, home.buffer->data) * sizeof(bias_entry);
    spl_release(home.allocator, tokens, bytes);
    return SAMPLER_OK;
}

static void bias_write(const spl_buffer *list, size_t vocab_size, spl_writer *writer)
{
    (void)vocab_size;
    const bias_entry *entries = list->data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(list, bias_entry); i++) {
        spl_write(writer, "%s%d:", i ? ", " : "", (int)entries[i].token);
        spl_write_float(writer, entries[i].amount);
    }
}

static const spl_list_type bias_list = {
    .has_amounts = true,
    .store = bias_store,
    .write = bias_write,
};

const spl_kind spl_bias = {
    .vtable = {.name = "bias", .sample = bias_sample},
    .lists = {{.type = &bias_list}},
};

/* ---- Sequence bias -------------------------------------------------------------------------- */

enum { SEQUENCE_BIAS_PROMPT };

static spl_packed_sequences biased_sequences(const spl_buffer *list)
{
    const int32_t *words = list->data;
    if (list->size == 0)
        return (spl_packed_sequences){NULL, NULL};
    return (spl_packed_sequences){words, words + SPL_BUFFER_COUNT(list, int32_t)};
}

static bool history_ends_in(sampler_history history, bool prompt, const sampler_token *tokens,
                            size_t count)
{
    if (count > history.count)
        return false;
    const bool *hidden = prompt ? NULL : history.is_prompt;
    for (size_t back = 1; back <= count; back++) {
        size_t at = history.count - back;
        if (history.tokens[at] != tokens[count - back] || (hidden && hidden[at]))
            return false;
    }
    return true;
}

static sampler_status sequence_bias_sample(void *state, sampler_set *set)
{
    sampler_history history = sampler_set_step(set)->history;
    bool prompt = spl_value(state, SEQUENCE_BIAS_PROMPT) != 0;
    spl_token_map map = spl_token_map_start(set);

    spl_packed_sequences sequences = biased_sequences(spl_list(state, 0));
    sampler_sequence sequence;
    while (spl_unpack_sequence(&sequences, &sequence)) {
        size_t last = sequence.count - 1;
        if (!history_ends_in(history, prompt, sequence.tokens, last))
            continue;
        float *sum = spl_token_map_entry(&map, sequence.tokens[last]);
        if (sum)
            *sum = spl_saturate((double)*sum + (double)sequence.amount);
    }
    spl_token_map_add_to_logits(&map);
    return SAMPLER_OK;
}

static sampler_status sequence_bias_store(spl_list_home home, spl_items items, sampler_error *error)
{
    size_t size = 0;
    for (size_t i = 0; i < items.count; i++)
        size += spl_packed_size(spl_item_at(items, i));
    if (!spl_buffer_resize(home.buffer, home.allocator, size, sizeof(int32_t)))
        return spl_fail_memory(error);

    int32_t *words = home.buffer->data;
    for (size_t i = 0; i < items.count; i++)
        words = spl_pack_sequence(words, spl_item_at(items, i));
    return SAMPLER_OK;
}

static void sequence_bias_write(const spl_buffer *list, size_t vocab_size, spl_writer *writer)
{
    (void)vocab_size;
    spl_packed_sequences sequences = biased_sequences(list);
    sampler_sequence sequence;
    for (const char *separator = ""; spl_unpack_sequence(&sequences, &sequence); separator = ", ") {
        spl_write(writer, "%s", separator);
        spl_write_sequence(writer, sequence);
        spl_write(writer, ":");
        spl_write_float(writer, sequence.amount);
    }
}

static const spl_list_type sequence_bias_list = {
    .has_sequences = true,
    .has_amounts = true,
    .store = sequence_bias_store,
    .write = sequence_bias_write,
};

const spl_kind spl_sequence_bias = {
    .vtable = {.name = "sequence_bias", .sample = sequence_bias_sample},
    .parameters = {{"prompt", SPL_BOOLEAN, true}},
    .lists = {{.type = &sequence_bias_list}},
};
