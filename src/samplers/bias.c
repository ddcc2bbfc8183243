/* Amounts added to the logits of some tokens: always, or where they would complete a sequence. */
#include "base/error.h"
#include "base/numeric.h"
#include "samplers/builtin.h"
#include "samplers/scratch.h"
#include "set/sort.h"

/* ---- Bias: ranges of tokens that share an amount, apart and by rising id -------------------- */

typedef struct bias_range {
    sampler_token first, end;
    float amount;
} bias_range;

static sampler_status bias_sample(void *state, sampler_set *set)
{
    const spl_buffer *list = spl_list(state, 0);
    const bias_range *ranges = list->data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(list, bias_range); i++) {
        for (sampler_token token = ranges[i].first; token < ranges[i].end; token++)
            sampler_set_add(set, token, ranges[i].amount);
    }
    return SAMPLER_OK;
}

/*
 * The items may overlap. Their edges cut the ids into pieces, each of which an item covers whole or
 * not at all. Piece i runs from edges[i] to edges[i + 1].
 */
typedef struct bias_pieces {
    double *sums; /* NaN where no item reaches */
    sampler_token *edges;
    size_t count;
} bias_pieces;

/* The sums come first in the room, and then the edges. The sort needs all of it. */
enum { BYTES_PER_EDGE = 2 * sizeof(double) };

static bias_pieces cut_into_pieces(spl_items items, void *room)
{
    size_t count = 2 * items.count;
    sampler_token *edges = (sampler_token *)((double *)room + count);
    for (size_t i = 0; i < items.count; i++) {
        edges[2 * i] = items.tokens[i];
        edges[2 * i + 1] = spl_last_of_range(items, i) + 1;
    }
    spl_sort_by_id((spl_pairs){edges, (float *)(edges + count)}, count,
                   (spl_pairs){room, (float *)room + count});

    bias_pieces pieces = {room, edges, 0};
    for (size_t i = 1; i < count; i++) {
        if (edges[i] != edges[pieces.count]) {
            pieces.sums[pieces.count] = (double)NAN;
            edges[++pieces.count] = edges[i];
        }
    }
    return pieces;
}

static size_t piece_starting_at(bias_pieces pieces, sampler_token token)
{
    size_t low = 0;
    for (size_t left = pieces.count; left > 1; left -= left / 2)
        low += pieces.edges[low + left / 2] <= token ? left / 2 : 0;
    return low;
}

/* Returns how many pieces have a sum. */
static size_t sum_amounts(spl_items items, bias_pieces pieces)
{
    size_t covered = 0;
    for (size_t i = 0; i < items.count; i++) {
        double amount = (double)items.amounts[i];
        sampler_token last = spl_last_of_range(items, i);
        for (size_t at = piece_starting_at(pieces, items.tokens[i]); pieces.edges[at] <= last;
             at++) {
            bool is_first = isnan(pieces.sums[at]);
            pieces.sums[at] = is_first ? amount : pieces.sums[at] + amount;
            covered += is_first;
        }
    }
    return covered;
}

static sampler_status bias_store(spl_list_home home, spl_items items, sampler_error *error)
{
    if (items.count == 0) {
        home.buffer->size = 0;
        return SAMPLER_OK;
    }
    size_t bytes = 2 * items.count * BYTES_PER_EDGE;
    void *room = spl_allocate_zeroed(home.allocator, bytes);
    if (!room)
        return spl_fail_memory(error);

    bias_pieces pieces = cut_into_pieces(items, room);
    size_t covered = sum_amounts(items, pieces);
    bool has_room = spl_buffer_resize(home.buffer, home.allocator, covered, sizeof(bias_range));
    bias_range *next = home.buffer->data;
    for (size_t i = 0; has_room && i < pieces.count; i++) {
        if (!isnan(pieces.sums[i]))
            *next++ =
                (bias_range){pieces.edges[i], pieces.edges[i + 1], spl_saturate(pieces.sums[i])};
    }
    spl_release(home.allocator, room, bytes);
    return has_room ? SAMPLER_OK : spl_fail_memory(error);
}

static void bias_visit(const spl_buffer *list, size_t vocab_size, spl_item_visitor visitor)
{
    (void)vocab_size;
    const bias_range *ranges = list->data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(list, bias_range); i++) {
        for (sampler_token token = ranges[i].first; token < ranges[i].end; token++)
            spl_visit_token(visitor, token, ranges[i].amount);
    }
}

static const spl_list_type bias_list = {
    .has_ranges = true,
    .has_amounts = true,
    .store = bias_store,
    .visit = bias_visit,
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

static void sequence_bias_visit(const spl_buffer *list, size_t vocab_size, spl_item_visitor visitor)
{
    (void)vocab_size;
    spl_packed_sequences sequences = biased_sequences(list);
    for (sampler_sequence sequence; spl_unpack_sequence(&sequences, &sequence);)
        visitor.take(visitor.context, sequence);
}

static const spl_list_type sequence_bias_list = {
    .has_sequences = true,
    .has_amounts = true,
    .store = sequence_bias_store,
    .visit = sequence_bias_visit,
};

const spl_kind spl_sequence_bias = {
    .vtable = {.name = "sequence_bias", .sample = sequence_bias_sample},
    .parameters = {{"prompt", SPL_BOOLEAN, true}},
    .lists = {{.type = &sequence_bias_list}},
};
