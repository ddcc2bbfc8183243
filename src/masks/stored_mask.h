/*
 * A mask, kept as a union of large parts that many masks share and a few tokens of its own. That is
 * far smaller than its bits, and about as quick to write.
 */
#ifndef SPL_MASKS_STORED_MASK_H
#define SPL_MASKS_STORED_MASK_H

#include "terms/store.h"
#include "vocab/slice.h"

/* Tokens that last as long as the memos do. It has no padding. */
typedef struct spl_layer {
    const uint32_t *words; /* a bitset, or a list of ids */
    size_t listed;         /* the length of the list; 0 for a bitset */
    const uint32_t *limit; /* NULL, or a bitset outside which none counts */
} spl_layer;

typedef struct spl_stored_mask spl_stored_mask;

/* The parts of a mask in the making, as two stacks, and what masks share. All zeros is empty. */
typedef struct spl_findings {
    spl_buffer layers;
    spl_buffer tokens;
    spl_tuple_map blends; /* the unions of layers that recipes use */
} spl_findings;

void spl_add_layer(spl_terms *terms, spl_findings *found, spl_layer layer);

/* Pops the tokens from byte `base` on into lasting memory. Its words are NULL if there are none. */
spl_layer spl_layer_of_tokens(spl_terms *terms, spl_findings *found, size_t base);

/* Turns a long list of tokens into a layer. */
void spl_pack_tokens(spl_terms *terms, spl_findings *found);

/* All that was found, for as long as the memos last. NULL on failure. */
const spl_stored_mask *spl_keep_recipe(spl_terms *terms, spl_findings *found);

/* Writes the first `words` words of the mask, which are at most the vocabulary's. */
void spl_recipe_write(const spl_stored_mask *recipe, uint32_t *bits, size_t words);

void spl_findings_free(spl_findings *found, const sampler_allocator *allocator);

#endif
