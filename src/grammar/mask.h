/* The tokens whose bytes a state can read: found once for each state, and kept as a recipe. */
#ifndef SPL_GRAMMAR_MASK_H
#define SPL_GRAMMAR_MASK_H

#include "grammar/terms.h"

/* The tokens in `bits`, as far as they are also in `limit`, if there is one. */
typedef struct spl_layer {
    const uint32_t *bits;
    const uint32_t *limit;
} spl_layer;

/* Most masks are a slice, or nothing, plus a few tokens; that is far smaller than their bits. */
typedef struct spl_recipe {
    const spl_layer *layers;
    const sampler_token *tokens;
    size_t layer_count;
    size_t token_count;
} spl_recipe;

/* All zeros, with `terms` and `vocab` set, is ready for use. */
typedef struct spl_masker {
    spl_terms *terms;
    sampler_vocab *vocab;

    /* The slices that recipes point into. */
    spl_tuple_map slice_map;
    spl_buffer slices;
    size_t slice_bytes;

    /* One walk's stack and findings. */
    spl_buffer frames;
    spl_buffer layers;
    spl_buffer tokens;
} spl_masker;

/* NULL on failure. It lasts as long as the memos do. */
const spl_recipe *spl_recipe_of(spl_masker *masker, spl_term state);

/* Writes the first `words` words of the mask, which are at most the vocabulary's. */
void spl_recipe_write(const spl_recipe *recipe, uint32_t *bits, size_t words);

/* Frees all that it holds. Due whenever the terms forget their memos. */
void spl_masker_clear(spl_masker *masker);

#endif
