/*
 * Keeping a mask for each state, in far less memory than its bits.
 *
 * Algorithm
 *
 * A stored mask is a union of parts, and a short list of tokens of its own. A part points to a
 * bitset or a list that exists already, in a slice or in the entry of a head, and may be limited to
 * short tokens. To write the mask is to OR the parts together, and then set its own tokens.
 *
 * Unions are hash-consed by their lists of parts. The masks inside two strings of a JSON object,
 * for example, share the union with the slice of string characters. Their own tokens are those,
 * such as `",` or `"}`, that go on into what follows each string.
 *
 * Optimisations
 *
 * - A union of several parts, or of a limited one, keeps its bits, so that writing it is one
 *   memcpy. If it has a limit, it does so only once a second mask uses it: a counter near its bound
 *   has another limit at each step, and each would cost a bitset that is never used again.
 * - A short list is copied into the mask's own tokens, so that it does not make the union unique. A
 *   long list of own tokens becomes a bitset, which is quicker to write.
 */
#include "masks/stored_mask.h"

#include <string.h>

/* A shorter list is not worth sharing. */
enum { MIN_LISTED = 24 };

/* Writing so many words of a part counts as a step of work. */
enum { WORDS_PER_WORK = 256 };

/* A loop of this fixed length is one that compilers vectorise at -O2. */
enum { WORDS_AT_ONCE = 16 };

/* A union of parts. */
typedef struct part_union {
    const uint32_t *bits; /* NULL until they are worth keeping, and then published */
    size_t count;
    spl_mask_part parts[];
} part_union;

struct spl_stored_mask {
    const part_union *shared;
    size_t count;
    uint32_t tokens[];
};

/* ---- Writing -------------------------------------------------------------------------------- */

static bool is_within(const uint32_t *limit, uint32_t token)
{
    return !limit || limit[token / 32] >> token % 32 & 1;
}

static void write_list(uint32_t *bits, spl_mask_part part, size_t words)
{
    for (size_t i = 0; i < part.listed; i++) {
        uint32_t word = part.words[i] / 32;
        uint32_t bit = UINT32_C(1) << part.words[i] % 32;
        if (word < words)
            bits[word] |= part.limit ? bit & part.limit[word] : bit;
    }
}

SPL_INLINE void write_bitset(uint32_t *restrict bits, spl_mask_part part, size_t words,
                             bool is_first)
{
    const uint32_t *restrict inside = part.words;

    /* With no limit, the bitset is its own, which keeps a branch out of the loop. */
    const uint32_t *restrict limit = part.limit ? part.limit : part.words;
    size_t i = 0;
    for (; i + WORDS_AT_ONCE <= words; i += WORDS_AT_ONCE) {
        for (size_t k = i; k < i + WORDS_AT_ONCE; k++)
            bits[k] = (is_first ? 0 : bits[k]) | (inside[k] & limit[k]);
    }
    for (; i < words; i++)
        bits[i] = (is_first ? 0 : bits[i]) | (inside[i] & limit[i]);
}

/* Overwrites `bits`. The bitsets go first, so that the first of them saves clearing the words. */
static void write_parts(const spl_mask_part *parts, size_t count, uint32_t *bits, size_t words)
{
    bool is_first = true;
    for (const spl_mask_part *part = parts; part < parts + count; part++) {
        if (part->listed > 0 || !part->words)
            continue;
        if (!is_first)
            write_bitset(bits, *part, words, false);
        else if (part->limit)
            write_bitset(bits, *part, words, true);
        else
            memcpy(bits, part->words, words * sizeof *bits);
        is_first = false;
    }
    if (is_first)
        memset(bits, 0, words * sizeof *bits);
    for (size_t i = 0; i < count; i++)
        write_list(bits, parts[i], words);
}

void spl_stored_mask_write(const spl_stored_mask *mask, uint32_t *bits, size_t words)
{
    const part_union *shared = mask->shared;
    const uint32_t *kept = spl_acquire_pointer(&shared->bits);
    if (kept)
        memcpy(bits, kept, words * sizeof *bits);
    else
        write_parts(shared->parts, shared->count, bits, words);
    write_list(bits, (spl_mask_part){mask->tokens, mask->count, NULL}, words);
}

/* ---- Gathering ------------------------------------------------------------------------------ */

/* NULL on failure. */
static const uint32_t *keep_bits(spl_terms *terms, const spl_mask_part *parts, size_t count)
{
    uint32_t *bits = spl_terms_remember(terms, terms->vocab->words * sizeof *bits);
    if (bits)
        write_parts(parts, count, bits, terms->vocab->words);
    return bits;
}

static bool is_long_list(const spl_terms *terms, size_t count)
{
    return count >= MIN_LISTED && spl_is_worth_a_bitset(terms->vocab, count);
}

void spl_add_part(spl_terms *terms, spl_mask_builder *found, spl_mask_part part)
{
    size_t length = part.listed ? part.listed : terms->vocab->words;
    if (!part.words || !spl_terms_work(terms, 1 + length / WORDS_PER_WORK))
        return;
    if (part.listed == 0 || part.listed >= MIN_LISTED) {
        spl_terms_append(terms, &found->parts, &part, sizeof part);
        return;
    }
    for (size_t i = 0; i < part.listed; i++) {
        if (is_within(part.limit, part.words[i]))
            spl_push_word(terms, &found->tokens, part.words[i]);
    }
}

spl_mask_part spl_part_of_tokens(spl_terms *terms, spl_mask_builder *found, size_t base)
{
    size_t size = found->tokens.size - base;
    found->tokens.size = base;
    if (size == 0)
        return (spl_mask_part){0};

    spl_mask_part list = {(uint32_t *)((char *)found->tokens.data + base), size / sizeof(uint32_t),
                          NULL};
    if (is_long_list(terms, list.listed))
        return (spl_mask_part){.words = keep_bits(terms, &list, 1)};
    list.words = spl_terms_copy(terms, list.words, size);
    return list;
}

void spl_pack_tokens(spl_terms *terms, spl_mask_builder *found)
{
    if (is_long_list(terms, spl_token_count(&found->tokens)))
        spl_add_part(terms, found, spl_part_of_tokens(terms, found, 0));
}

/* ---- Keeping -------------------------------------------------------------------------------- */

static bool has_limit(const part_union *shared)
{
    for (size_t i = 0; i < shared->count; i++) {
        if (shared->parts[i].limit)
            return true;
    }
    return false;
}

static bool is_quick_to_write(const part_union *shared)
{
    return shared->count == 0 || (shared->count == 1 && !has_limit(shared));
}

/* The shared union of the parts that were found. NULL on failure. */
static const part_union *find_union(spl_terms *terms, spl_mask_builder *found)
{
    size_t size = found->parts.size;

    /* The key is a copy of the parts as words. It is popped at once, but nothing overwrites it. */
    size_t base = spl_scratch_top(terms);
    if (!spl_terms_append(terms, &terms->scratch, found->parts.data, size))
        return NULL;
    spl_scratch_cut(terms, base);
    const uint32_t *key = spl_scratch_at(terms, base);
    part_union *shared = spl_tuple_map_get(&found->unions, key, size / sizeof *key);

    if (!shared) {
        shared = spl_terms_remember(terms, sizeof *shared + size);
        if (!shared)
            return NULL;
        *shared = (part_union){.count = size / sizeof(spl_mask_part)};
        memcpy(shared->parts, key, size);
        if (!spl_terms_put(terms, &found->unions, key, size / sizeof *key, shared))
            return NULL;

        /* This is its first use, and with a limit it may be the last. */
        if (has_limit(shared))
            return shared;
    }
    if (!shared->bits && !is_quick_to_write(shared))
        spl_publish_pointer(&shared->bits, keep_bits(terms, shared->parts, shared->count));
    return shared;
}

const spl_stored_mask *spl_store_mask(spl_terms *terms, spl_mask_builder *found)
{
    spl_pack_tokens(terms, found);
    const part_union *shared = find_union(terms, found);
    spl_stored_mask *mask = spl_terms_remember(terms, sizeof *mask + found->tokens.size);
    if (!spl_terms_ok(terms))
        return NULL;
    *mask = (spl_stored_mask){shared, spl_token_count(&found->tokens)};
    if (mask->count > 0)
        memcpy(mask->tokens, found->tokens.data, found->tokens.size);
    return mask;
}
