#include "masks/stored_mask.h"

#include <string.h>

/* A shorter list is not worth sharing. */
enum { MIN_LISTED = 24 };

/* Writing so many words of a layer counts as a step of work. */
enum { WORDS_PER_WORK = 256 };

/* A union of layers. */
typedef struct blend {
    const uint32_t *bits; /* NULL until they are worth keeping */
    size_t count;
    spl_layer layers[];
} blend;

struct spl_stored_mask {
    const blend *shared;
    size_t count;
    uint32_t tokens[];
};

/* ---- Writing -------------------------------------------------------------------------------- */

static bool is_within(const uint32_t *limit, uint32_t token)
{
    return !limit || limit[token / 32] >> token % 32 & 1;
}

static void write_list(uint32_t *bits, spl_layer layer, size_t words)
{
    for (size_t i = 0; i < layer.listed; i++) {
        uint32_t word = layer.words[i] / 32;
        uint32_t bit = UINT32_C(1) << layer.words[i] % 32;
        if (word < words)
            bits[word] |= layer.limit ? bit & layer.limit[word] : bit;
    }
}

SPL_INLINE void write_bitset(uint32_t *restrict bits, spl_layer layer, size_t words, bool is_first)
{
    const uint32_t *restrict inside = layer.words;
    const uint32_t *restrict limit = layer.limit ? layer.limit : layer.words;
    for (size_t i = 0; i < words; i++)
        bits[i] = (is_first ? 0 : bits[i]) | (inside[i] & limit[i]);
}

static void write_layers(const spl_layer *layers, size_t count, uint32_t *bits, size_t words)
{
    bool is_first = true;
    for (const spl_layer *layer = layers; layer < layers + count; layer++) {
        if (layer->listed > 0 || !layer->words)
            continue;
        if (!is_first)
            write_bitset(bits, *layer, words, false);
        else if (layer->limit)
            write_bitset(bits, *layer, words, true);
        else
            memcpy(bits, layer->words, words * sizeof *bits);
        is_first = false;
    }
    if (is_first)
        memset(bits, 0, words * sizeof *bits);
    for (size_t i = 0; i < count; i++)
        write_list(bits, layers[i], words);
}

void spl_recipe_write(const spl_stored_mask *recipe, uint32_t *bits, size_t words)
{
    const blend *shared = recipe->shared;
    if (shared->bits)
        memcpy(bits, shared->bits, words * sizeof *bits);
    else
        write_layers(shared->layers, shared->count, bits, words);
    write_list(bits, (spl_layer){recipe->tokens, recipe->count, NULL}, words);
}

/* ---- Gathering ------------------------------------------------------------------------------ */

/* NULL on failure. */
static const uint32_t *keep_bits(spl_terms *terms, const spl_layer *layers, size_t count)
{
    uint32_t *bits = spl_terms_remember(terms, terms->vocab->words * sizeof *bits);
    if (bits)
        write_layers(layers, count, bits, terms->vocab->words);
    return bits;
}

static bool is_long_list(const spl_terms *terms, size_t count)
{
    return count >= MIN_LISTED && spl_is_worth_a_bitset(terms->vocab, count);
}

void spl_add_layer(spl_terms *terms, spl_findings *found, spl_layer layer)
{
    size_t length = layer.listed ? layer.listed : terms->vocab->words;
    if (!layer.words || !spl_terms_work(terms, 1 + length / WORDS_PER_WORK))
        return;
    if (layer.listed == 0 || layer.listed >= MIN_LISTED) {
        spl_terms_append(terms, &found->layers, &layer, sizeof layer);
        return;
    }
    for (size_t i = 0; i < layer.listed; i++) {
        if (is_within(layer.limit, layer.words[i]))
            spl_push_word(terms, &found->tokens, layer.words[i]);
    }
}

spl_layer spl_layer_of_tokens(spl_terms *terms, spl_findings *found, size_t base)
{
    size_t size = found->tokens.size - base;
    found->tokens.size = base;
    if (size == 0)
        return (spl_layer){0};

    spl_layer list = {(uint32_t *)((char *)found->tokens.data + base), size / sizeof(uint32_t),
                      NULL};
    if (is_long_list(terms, list.listed))
        return (spl_layer){.words = keep_bits(terms, &list, 1)};
    list.words = spl_terms_copy(terms, list.words, size);
    return list;
}

void spl_pack_tokens(spl_terms *terms, spl_findings *found)
{
    if (is_long_list(terms, spl_token_count(&found->tokens)))
        spl_add_layer(terms, found, spl_layer_of_tokens(terms, found, 0));
}

/* ---- Keeping -------------------------------------------------------------------------------- */

static bool has_limit(const blend *shared)
{
    for (size_t i = 0; i < shared->count; i++) {
        if (shared->layers[i].limit)
            return true;
    }
    return false;
}

static bool is_quick_to_write(const blend *shared)
{
    return shared->count == 0 || (shared->count == 1 && !has_limit(shared));
}

/* NULL on failure. */
static const blend *find_blend(spl_terms *terms, spl_findings *found)
{
    size_t size = found->layers.size;
    size_t base = spl_scratch_top(terms);
    if (!spl_terms_append(terms, &terms->scratch, found->layers.data, size))
        return NULL;
    spl_scratch_cut(terms, base);
    const uint32_t *key = spl_scratch_at(terms, base);
    blend *shared = (blend *)spl_tuple_map_get(&found->blends, key, size / sizeof *key);

    if (!shared) {
        shared = spl_terms_remember(terms, sizeof *shared + size);
        if (!shared)
            return NULL;
        *shared = (blend){.count = size / sizeof(spl_layer)};
        memcpy(shared->layers, key, size);
        if (!spl_terms_put(terms, &found->blends, key, size / sizeof *key, shared))
            return NULL;

        /* A counter near its bound has another limit at each step, so this may never come again. */
        if (has_limit(shared))
            return shared;
    }
    if (!shared->bits && !is_quick_to_write(shared))
        shared->bits = keep_bits(terms, shared->layers, shared->count);
    return shared;
}

const spl_stored_mask *spl_keep_recipe(spl_terms *terms, spl_findings *found)
{
    spl_pack_tokens(terms, found);
    const blend *shared = find_blend(terms, found);
    spl_stored_mask *recipe = spl_terms_remember(terms, sizeof *recipe + found->tokens.size);
    if (!spl_terms_ok(terms))
        return NULL;
    *recipe = (spl_stored_mask){shared, spl_token_count(&found->tokens)};
    if (recipe->count > 0)
        memcpy(recipe->tokens, found->tokens.data, found->tokens.size);
    return recipe;
}

void spl_findings_free(spl_findings *found, const sampler_allocator *allocator)
{
    spl_buffer_free(&found->layers, allocator);
    spl_buffer_free(&found->tokens, allocator);
    spl_tuple_map_free(&found->blends, allocator);
}
