#include "frontend/regex/alphabet.h"

#include "frontend/word_set.h"

enum { PIECES_PER_WORK = 4, NO_SYMBOL = INT32_MAX };

static bool push_alphabet_word(spl_records *records, spl_buffer *buffer, uint32_t word)
{
    return spl_records_append(records, buffer, &word, sizeof word);
}

uint32_t spl_first_with_set(spl_records *records, const spl_regex_tree *tree, uint32_t number)
{
    const spl_regex_node *node = spl_regex_node_at(tree, number);
    spl_term set = spl_term_chars(records->cursor->front->terms, spl_regex_set_of(tree, node),
                                  node->set.count);
    spl_record *record = spl_record_for(records, SPL_RECORD_SET, set, 0, 0, 0);
    if (record->value == SPL_NO_VALUE || records->has_failed)
        record->value = number;
    return record->value;
}

/* Cuts Unicode wherever a range starts or stops, and lists a node for each different set. */
static void cut_into_pieces(spl_alphabet *alphabet, spl_records *records,
                            const spl_regex_tree *tree, spl_buffer *owners)
{
    static const uint32_t fixed[] = {0, SPL_FIRST_SURROGATE, SPL_LAST_SURROGATE + 1,
                                     SPL_MAX_CODE_POINT + 1};
    spl_records_append(records, &alphabet->starts, fixed, sizeof fixed);
    for (uint32_t number = 1; number <= SPL_BUFFER_COUNT(&tree->nodes, spl_regex_node); number++) {
        const spl_regex_node *node = spl_regex_node_at(tree, number);
        if ((node->kind != SPL_REGEX_CHARACTER && node->kind != SPL_REGEX_BOUNDARY) ||
            spl_first_with_set(records, tree, number) != number)
            continue;
        push_alphabet_word(records, owners, number);
        const spl_range *set = spl_regex_set_of(tree, node);
        for (size_t i = 0; i < node->set.count && spl_records_work(records, 2); i++) {
            push_alphabet_word(records, &alphabet->starts, set[i].first);
            push_alphabet_word(records, &alphabet->starts, set[i].last + 1);
        }
    }
    if (records->has_failed)
        return;

    spl_buffer *starts = &alphabet->starts;
    starts->size =
        spl_make_word_set(starts->data, SPL_BUFFER_COUNT(starts, uint32_t)) * sizeof(uint32_t);
}

/* Splits each symbol into its pieces within the set and the others, and numbers them afresh. */
static void split_symbols(spl_alphabet *alphabet, spl_records *records, const spl_range *set,
                          size_t count, uint32_t *renumbered)
{
    const uint32_t *starts = alphabet->starts.data;
    uint32_t *symbols = alphabet->symbols.data;
    size_t pieces = SPL_BUFFER_COUNT(&alphabet->symbols, uint32_t);
    for (size_t i = 0; i < 2 * pieces; i++)
        renumbered[i] = NO_SYMBOL;

    alphabet->examples.size = 0;
    for (size_t i = 0, range = 0; i < pieces; i++) {
        if (symbols[i] == NO_SYMBOL)
            continue;
        while (range < count && set[range].last < starts[i])
            range++;
        bool is_in = range < count && set[range].first <= starts[i];
        uint32_t *symbol = &renumbered[2 * symbols[i] + is_in];
        if (*symbol == NO_SYMBOL) {
            *symbol = (uint32_t)SPL_BUFFER_COUNT(&alphabet->examples, uint32_t);
            push_alphabet_word(records, &alphabet->examples, starts[i]);
        }
        symbols[i] = *symbol;
    }
    spl_records_work(records, 1 + pieces / PIECES_PER_WORK);
}

void spl_alphabet_init(spl_alphabet *alphabet, spl_records *records, const spl_regex_tree *tree)
{
    spl_buffer owners = {0};
    spl_buffer room = {0};
    cut_into_pieces(alphabet, records, tree, &owners);
    const uint32_t *starts = alphabet->starts.data;
    for (size_t i = 0; i + 1 < SPL_BUFFER_COUNT(&alphabet->starts, uint32_t); i++) {
        bool is_surrogate = starts[i] >= SPL_FIRST_SURROGATE && starts[i] <= SPL_LAST_SURROGATE;
        push_alphabet_word(records, &alphabet->symbols, is_surrogate ? NO_SYMBOL : 0);
        spl_records_append(records, &room, (uint32_t[2]){0}, sizeof(uint32_t[2]));
    }
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&owners, uint32_t) && room.data && !records->has_failed;
         i++) {
        const spl_regex_node *node = spl_regex_node_at(tree, ((const uint32_t *)owners.data)[i]);
        split_symbols(alphabet, records, spl_regex_set_of(tree, node), node->set.count, room.data);
    }
    spl_buffer_free(&owners, records->cursor->front->allocator);
    spl_buffer_free(&room, records->cursor->front->allocator);
}

void spl_alphabet_free(spl_alphabet *alphabet, const sampler_allocator *allocator)
{
    spl_buffer_free(&alphabet->starts, allocator);
    spl_buffer_free(&alphabet->symbols, allocator);
    spl_buffer_free(&alphabet->examples, allocator);
}

spl_term spl_alphabet_encode(const spl_alphabet *alphabet, spl_records *records,
                             spl_regex_mode mode, spl_record *symbols)
{
    if (symbols->value != SPL_NO_VALUE)
        return symbols->value;
    const spl_front_end *front = records->cursor->front;
    spl_buffer wanted = {0}; /* spl_range, of symbols */
    spl_buffer ranges = {0};
    for (const spl_record *link = symbols; link->number;
         link = spl_record_at(records, link->key[1]))
        spl_records_append(records, &wanted, &(spl_range){link->key[0], link->key[0]},
                           sizeof(spl_range));
    size_t count = spl_ranges_normalize(wanted.data, SPL_BUFFER_COUNT(&wanted, spl_range));

    const uint32_t *starts = alphabet->starts.data;
    const uint32_t *symbol_of = alphabet->symbols.data;
    size_t pieces = SPL_BUFFER_COUNT(&alphabet->symbols, uint32_t);
    for (size_t i = 0; i < pieces; i++) {
        spl_range piece = {starts[i], starts[i + 1] - 1};
        if (spl_ranges_touch(wanted.data, count, (spl_range){symbol_of[i], symbol_of[i]}))
            spl_records_append(records, &ranges, &piece, sizeof piece);
    }
    symbols->value = SPL_NOTHING;
    if (spl_records_work(records, pieces / PIECES_PER_WORK)) {
        count = spl_ranges_normalize(ranges.data, SPL_BUFFER_COUNT(&ranges, spl_range));
        symbols->value = spl_regex_encode(front->terms, mode, ranges.data, count);
    }
    spl_buffer_free(&wanted, front->allocator);
    spl_buffer_free(&ranges, front->allocator);
    return symbols->value;
}
