/*
 * Lists of tokens as arguments. A list arrives as items, whoever gives it, and a list type keeps
 * them in one buffer, laid out to suit its sampler.
 */
#ifndef SPL_SAMPLERS_LIST_H
#define SPL_SAMPLERS_LIST_H

#include "base/memory.h"
#include "base/numeric.h"
#include "base/writer.h"

/* `count` sequences or, if `sequences` is NULL, as many single tokens or ranges of them. */
typedef struct spl_items {
    const sampler_sequence *sequences;
    const sampler_token *tokens;
    const float *amounts;
    size_t count;
    const sampler_token *lasts; /* NULL, or item i runs from tokens[i] up to lasts[i] */
} spl_items;

/* Where a list is kept. */
typedef struct spl_list_home {
    spl_buffer *buffer;
    const sampler_allocator *allocator;
    size_t vocab_size;
} spl_list_home;

/* It gets a range as its single tokens. */
typedef struct spl_item_visitor {
    void (*take)(void *context, sampler_sequence item);
    void *context;
} spl_item_visitor;

static inline void spl_visit_token(spl_item_visitor visitor, sampler_token token, float amount)
{
    visitor.take(visitor.context, (sampler_sequence){&token, 1, amount});
}

typedef struct spl_list_type {
    bool has_sequences; /* if not, it only ever gets single tokens */
    bool has_ranges;    /* if not, a range comes as its single tokens */
    bool has_amounts;

    /* Gets checked items, and must change nothing if it fails. */
    sampler_status (*store)(spl_list_home home, spl_items items, sampler_error *error);

    /* Shows each item. Their order is that of the chain text, and saved bytes depend on it. */
    void (*visit)(const spl_buffer *list, size_t vocab_size, spl_item_visitor visitor);
} spl_list_type;

/* Checks the items and makes them the list, or changes nothing. */
sampler_status spl_list_replace(const spl_list_type *type, spl_list_home home, spl_items items,
                                sampler_error *error);

/* The items as chain text, with commas between. */
void spl_list_write(const spl_list_type *type, const spl_buffer *list, size_t vocab_size,
                    spl_writer *writer);

/* Checks the amount of a bias. */
sampler_status spl_check_amount(sampler_token token, float amount, sampler_error *error);

static inline sampler_sequence spl_item_at(spl_items items, size_t index)
{
    if (items.sequences)
        return items.sequences[index];
    return (sampler_sequence){items.tokens + index, 1, items.amounts ? items.amounts[index] : 0};
}

static inline sampler_token spl_last_of_range(spl_items items, size_t index)
{
    return items.lasts ? items.lasts[index] : items.tokens[index];
}

/* ---- Tokens in the order given -------------------------------------------------------------- */

extern const spl_list_type spl_token_list;

static inline sampler_sequence spl_listed_tokens(const spl_buffer *list)
{
    return (sampler_sequence){list->data, SPL_BUFFER_COUNT(list, sampler_token), 0};
}

/* ---- A bit for each token of the vocabulary, in words of 32 --------------------------------- */

extern const spl_list_type spl_mask_list;

/* ---- Sequences packed one after another, for list types to build on ------------------------- */

typedef struct spl_packed_sequences {
    const int32_t *next, *end;
} spl_packed_sequences;

/* In words. */
static inline size_t spl_packed_size(sampler_sequence sequence)
{
    return 2 + sequence.count;
}

static inline sampler_sequence spl_packed_sequence_at(const int32_t *words)
{
    return (sampler_sequence){words + 2, (size_t)words[0], spl_bits_float((uint32_t)words[1])};
}

/* Returns the end of what it wrote. */
int32_t *spl_pack_sequence(int32_t *words, sampler_sequence sequence);

/* Takes the next sequence, or returns false at the end. */
bool spl_unpack_sequence(spl_packed_sequences *packed, sampler_sequence *sequence);

#endif
