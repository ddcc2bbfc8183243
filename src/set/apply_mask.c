/* Removing the tokens that a mask forbids. */
#include "set/rest.h"

static void mask_compact(sampler_set *set, const uint32_t *bits, size_t words)
{
    spl_pairs pairs = spl_set_pairs(set);
    size_t kept = 0;
    for (size_t i = 0; i < set->length; i++) {
        size_t token = (size_t)pairs.tokens[i];
        bool allowed = token / 32 < words && bits[token / 32] >> token % 32 & 1;
        pairs.tokens[kept] = pairs.tokens[i];
        pairs.logits[kept] = pairs.logits[i];
        kept += allowed && pairs.logits[i] > -INFINITY;
    }
    spl_set_adopt(set, kept);
}

/*
 * Owned blocks are masked at once. For the rest it only notes the mask, which the next scan applies
 * at almost no cost.
 */
static void mask_dense(sampler_set *set, const uint32_t *bits, size_t words)
{
    spl_row *row = &set->row;
    size_t blocks = row->blocks;
    if (row->is_masked) {
        for (size_t i = 0; i < words; i++)
            row->allowed[i] &= bits[i];
    } else if (words > 0) {
        memcpy(row->allowed, bits, words * sizeof *bits);
    }
    memset(row->allowed + words, 0, (2 * blocks - words) * sizeof *bits);
    row->is_masked = true;

    for (size_t b = 0; (b = spl_next_owned(row, b)) < blocks; b++)
        set->kernels->mask_block(row->owned + b * SPL_BLOCK, spl_block_bits_within(bits, words, b));
    set->needs_scan = true;
    set->cache = (spl_set_cache){0};
}

void sampler_set_mask(sampler_set *set, const uint32_t *bits, size_t words)
{
    spl_set_settle(set);
    words = spl_min(words, spl_divide_up(set->limit, 32));
    if (spl_rest_exists(set))
        spl_rest_mask(set, bits, words);
    if (set->compact)
        mask_compact(set, bits, words);
    else
        mask_dense(set, bits, words);
}
