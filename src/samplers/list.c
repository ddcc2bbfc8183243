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

/* ---- Any list as chain text ----------------------------------------------------------------- */

typedef struct list_printer {
    spl_writer *writer;
    bool has_amounts;
    const char *separator;
    sampler_token first, end; /* neighbours that are still to be written */
} list_printer;

static void print_list_item(void *context, sampler_sequence item)
{
    list_printer *printer = context;
    spl_write(printer->writer, "%s%s", printer->separator, item.count > 1 ? "[" : "");
    for (size_t i = 0; i < item.count; i++)
        spl_write(printer->writer, "%s%d", i ? ", " : "", (int)item.tokens[i]);
    spl_write(printer->writer, "%s%s", item.count > 1 ? "]" : "", printer->has_amounts ? ":" : "");
    if (printer->has_amounts)
        spl_write_float(printer->writer, item.amount);
    printer->separator = ", ";
}

/* Three or more are a range. */
static void print_neighbours(list_printer *printer)
{
    sampler_token last = printer->end - 1;
    if (printer->first <= last)
        print_list_item(printer, (sampler_sequence){&printer->first, 1, 0});
    if (printer->first < last)
        spl_write(printer->writer, "%s%d", last - printer->first > 1 ? ".." : ", ", (int)last);
}

static void gather_neighbours(void *context, sampler_sequence item)
{
    list_printer *printer = context;
    if (*item.tokens != printer->end) {
        print_neighbours(printer);
        printer->first = *item.tokens;
    }
    printer->end = *item.tokens + 1;
}

void spl_list_write(const spl_list_type *type, const spl_buffer *list, size_t vocab_size,
                    spl_writer *writer)
{
    list_printer printer = {writer, type->has_amounts, .separator = ""};
    bool writes_ranges = type->has_ranges && !type->has_amounts;
    type->visit(list, vocab_size,
                (spl_item_visitor){writes_ranges ? gather_neighbours : print_list_item, &printer});
    print_neighbours(&printer);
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

static void token_list_visit(const spl_buffer *list, size_t vocab_size, spl_item_visitor visitor)
{
    (void)vocab_size;
    sampler_sequence listed = spl_listed_tokens(list);
    for (size_t i = 0; i < listed.count; i++)
        spl_visit_token(visitor, listed.tokens[i], 0);
}

const spl_list_type spl_token_list = {.store = token_list_store, .visit = token_list_visit};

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
