/* The text tokens whose bytes a state can read: found once for each state, and then stored. */
#ifndef SPL_MASKS_MASKER_H
#define SPL_MASKS_MASKER_H

#include "masks/head_cache.h"

/* All zeros, with the walker's `terms` and `vocab` set, is ready for use. */
typedef struct spl_masker {
    spl_walker walker;
    spl_head_cache heads;
} spl_masker;

/* NULL on failure. It lasts as long as the memos do. Other threads may have turns meanwhile. */
const spl_stored_mask *spl_mask_of(spl_masker *masker, spl_term state);

/* The memory that it holds outside the memos, not counting its small stacks and `slice_map`. */
size_t spl_masker_bytes(const spl_masker *masker);

/* Frees all that it holds. It must be called whenever the terms forget their memos. */
void spl_masker_clear(spl_masker *masker);

#endif
