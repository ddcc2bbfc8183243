/*
 * A token completes a phrase in one of two ways. Either it holds the whole phrase, which is the
 * same in every state and is worked out once. Or it starts with the rest of a phrase that the
 * output has begun. Those are found by walking the automaton's nodes and the vocabulary's trie side
 * by side, from each prefix that the output ends with.
 *
 * A short prefix starts many phrases, so its walk is long. Those come first among the states, and
 * their masks are stored.
 */
#include "samplers/phrase_table.h"

#include "base/ascii.h"
#include "base/error.h"

enum { NODES_PER_STORED_MASK = 64, MAX_STORED_MASK_BYTES = 4 << 20 };

size_t spl_phrase_table_read(const spl_phrase_table *table, spl_phrase_state *state,
                             sampler_piece piece)
{
    size_t reach = 0;
    for (size_t i = 0; i < spl_phrase_text(piece).length; i++) {
        *state = spl_phrases_step(&table->phrases, *state, piece.bytes[i]);
        size_t matched = spl_phrase_at(&table->phrases, *state)->matched;
        if (matched > 0 && reach == 0)
            reach = matched + piece.length - (i + 1);
    }
    return spl_piece_is_text(piece) ? reach : 0;
}

/* ---- Masks ---------------------------------------------------------------------------------- */

typedef struct phrase_mask {
    const spl_phrase_table *table;
    uint32_t *bits;
    size_t words;
} phrase_mask;

static void ban_in_mask(const phrase_mask *mask, sampler_token token)
{
    if ((size_t)token / 32 < mask->words)
        mask->bits[(uint32_t)token / 32] &= ~(UINT32_C(1) << (uint32_t)token % 32);
}

static void ban_tokens_from(const phrase_mask *mask, const spl_trie_node *prefix)
{
    const sampler_vocab *vocab = mask->table->vocab;
    for (sampler_token token = prefix->token; token != SAMPLER_NO_TOKEN;
         token = spl_vocab_duplicate(vocab, token))
        ban_in_mask(mask, token);
    if (prefix->child_count == 0)
        return;
    const spl_subtree *below = spl_vocab_subtree(vocab, prefix);
    for (uint32_t i = below->first; i < below->end; i++)
        ban_in_mask(mask, ((const sampler_token *)vocab->by_bytes.data)[i]);
}

/* The length of a phrase bounds the recursion. */
static void ban_completions(const phrase_mask *mask, const spl_phrase_node *node,
                            const spl_trie_node *prefix)
{
    const spl_phrases *phrases = &mask->table->phrases;
    for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
         child++) {
        uint8_t label = ((const uint8_t *)phrases->labels.data)[child];
        for (unsigned is_upper = 0; is_upper <= spl_is_letter(label); is_upper++) {
            const spl_trie_node *longer = spl_trie_child(prefix, is_upper ? label ^ 0x20U : label);
            if (longer && spl_phrase_at(phrases, child)->matched > 0)
                ban_tokens_from(mask, longer);
            else if (longer && longer->child_count > 0)
                ban_completions(mask, spl_phrase_at(phrases, child), longer);
        }
    }
}

/* The walks from shorter prefixes know nothing of an exempt text that a longer one has begun. */
static void restore_exempt_tokens(const phrase_mask *mask, spl_phrase_state state)
{
    const sampler_vocab *vocab = mask->table->vocab;
    for (size_t word = 0; word < spl_min(mask->words, vocab->words); word++) {
        for (uint32_t banned = ~mask->bits[word]; banned != 0; banned &= banned - 1) {
            sampler_token token = (sampler_token)(32 * word + spl_lowest_bit(banned));
            spl_phrase_state after = state;
            if (spl_phrase_table_read(mask->table, &after, spl_vocab_piece(vocab, token)) == 0)
                spl_mask_set(mask->bits, token);
        }
    }
}

void spl_phrase_table_mask(const spl_phrase_table *table, spl_phrase_state state, uint32_t *bits,
                           size_t words)
{
    spl_phrase_state stored = state;
    while (stored >= table->mask_count)
        stored = spl_phrase_at(&table->phrases, stored)->fallback;
    size_t known = spl_min(words, table->vocab->words);
    memcpy(bits, (const uint32_t *)table->masks.data + stored * table->vocab->words,
           known * sizeof *bits);
    memset(bits + known, UINT8_MAX, (words - known) * sizeof *bits);

    phrase_mask mask = {table, bits, words};
    for (spl_phrase_state at = state; at != stored;
         at = spl_phrase_at(&table->phrases, at)->fallback)
        ban_completions(&mask, spl_phrase_at(&table->phrases, at), spl_vocab_root(table->vocab));
    if (state != stored && spl_phrase_at(&table->phrases, state)->is_exempt)
        restore_exempt_tokens(&mask, state);
}

static sampler_status store_first_masks(spl_phrase_table *table, sampler_error *error)
{
    const sampler_vocab *vocab = table->vocab;
    size_t mask_bytes = vocab->words * sizeof(uint32_t);
    size_t count = 1 + spl_min(table->phrases.labels.size / NODES_PER_STORED_MASK,
                               MAX_STORED_MASK_BYTES / mask_bytes);
    if (!spl_buffer_resize(&table->masks, &table->allocator, count, mask_bytes))
        return spl_fail_memory(error);

    phrase_mask first = {table, memset(table->masks.data, UINT8_MAX, mask_bytes), vocab->words};
    for (sampler_token token = 0; (size_t)token < vocab->count; token++) {
        spl_phrase_state state = 0;
        if (spl_phrase_table_read(table, &state, spl_vocab_piece(vocab, token)) > 0)
            ban_in_mask(&first, token);
    }
    for (table->mask_count = 1; table->mask_count < count; table->mask_count++)
        spl_phrase_table_mask(table, (spl_phrase_state)table->mask_count,
                              first.bits + table->mask_count * vocab->words, vocab->words);
    return SAMPLER_OK;
}

/* ---- Its life ------------------------------------------------------------------------------- */

spl_phrase_table *spl_phrase_table_new(const sampler_vocab *vocab, spl_phrase_list list, bool masks,
                                       const sampler_allocator *allocator, sampler_error *error)
{
    spl_phrase_table *table = spl_allocate(allocator, sizeof *table);
    if (!table) {
        spl_fail_memory(error);
        return NULL;
    }
    *table = (spl_phrase_table){*allocator, spl_vocab_hold(vocab), .phrases.ignores_case = true,
                                .references = 1};
    spl_lock_init(&table->lock);
    if (spl_phrases_build(&table->phrases, list, allocator, error) == SAMPLER_OK &&
        (!masks || store_first_masks(table, error) == SAMPLER_OK))
        return table;
    spl_phrase_table_release(table);
    return NULL;
}

spl_phrase_table *spl_phrase_table_hold(spl_phrase_table *table)
{
    spl_lock_take(&table->lock);
    table->references++;
    spl_lock_give(&table->lock);
    return table;
}

void spl_phrase_table_release(spl_phrase_table *table)
{
    spl_lock_take(&table->lock);
    size_t references = --table->references;
    spl_lock_give(&table->lock);
    if (references > 0)
        return;
    spl_lock_destroy(&table->lock);
    spl_phrases_free(&table->phrases, &table->allocator);
    spl_buffer_free(&table->masks, &table->allocator);
    sampler_vocab_free(table->vocab);
    spl_release(&table->allocator, table, sizeof *table);
}
