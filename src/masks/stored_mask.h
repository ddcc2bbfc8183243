/*
 * A mask, kept as a union of large parts that many masks share and a few tokens of its own. That is
 * far smaller than its bits, and about as quick to write.
 */
#ifndef SPL_MASKS_STORED_MASK_H
#define SPL_MASKS_STORED_MASK_H

#include "terms/store.h"
#include "vocab/slice.h"

/*
 * A *part* of a mask: a set of tokens that lasts as long as the memos do, such as the inside of a
 * slice. It has no padding, since its bytes serve as a key.
 */
typedef struct spl_mask_part {
    const uint32_t *words; /* a bitset, or a list of ids */
    size_t listed;         /* the length of the list; 0 for a bitset */
    const uint32_t *limit; /* NULL, or a bitset outside which none counts */
} spl_mask_part;

typedef struct spl_stored_mask spl_stored_mask;

/* A mask in the making, and the unions that finished masks share. All zeros is empty. */
typedef struct spl_mask_builder {
    spl_buffer parts;     /* a stack of spl_mask_part */
    spl_buffer tokens;    /* a stack of single tokens */
    spl_tuple_map unions; /* by their lists of parts */
} spl_mask_builder;

/* Adds a part, which may be empty. A short list is copied to the single tokens instead. */
void spl_add_part(spl_terms *terms, spl_mask_builder *found, spl_mask_part part);

/* Pops the single tokens from byte `base` on into a part. Its `words` is NULL if there are none. */
spl_mask_part spl_part_of_tokens(spl_terms *terms, spl_mask_builder *found, size_t base);

/* If the single tokens are many, turns them into a part. */
void spl_pack_tokens(spl_terms *terms, spl_mask_builder *found);

/* All that was found, for as long as the memos last. NULL on failure. */
const spl_stored_mask *spl_store_mask(spl_terms *terms, spl_mask_builder *found);

/* Writes the first `words` words, which are at most the vocabulary's. It needs no turn. */
void spl_stored_mask_write(const spl_stored_mask *mask, uint32_t *bits, size_t words);

#endif
