/*
 * What a sampler keeps for one step in the set's scratch arrays, so that it needs no memory of its
 * own that grows with the vocabulary. Of the samplers, only scratch.c knows the inside of the set.
 */
#ifndef SPL_SAMPLERS_SCRATCH_H
#define SPL_SAMPLERS_SCRATCH_H

#include "sampler.h"

/* A map from some tokens to a float each. While it is in use, call nothing else on the set. */
typedef struct spl_token_map {
    sampler_set *set;
    size_t limit;
    sampler_token *tokens; /* distinct, in the order in which they came */
    size_t count;
    float *amounts;      /* by id */
    unsigned char *seen; /* a bit for each id; cleared when the first token comes */
} spl_token_map;

spl_token_map spl_token_map_start(sampler_set *set);

/* The token's number, which starts at 0. NULL if the set cannot hold that id. */
float *spl_token_map_entry(spl_token_map *map, sampler_token token);

/* Adds each token's number to its logit. */
void spl_token_map_add_to_logits(const spl_token_map *map);

/* Removes the tokens, unless no other is live. */
void spl_token_map_remove_unless_all(const spl_token_map *map);

/* The index that the chain keeps of the step's history, or NULL. */
struct spl_repeat_index *spl_repeat_index_of(sampler_set *set);

/* The logits as they were. It lasts through sampler_set_favour and sampler_set_draw. */
typedef struct spl_snapshot {
    sampler_set *set;
    float scale;
    float *owned;
    uint64_t *owned_bits;
} spl_snapshot;

spl_snapshot spl_snapshot_take(sampler_set *set);

/* `token` must be live. */
float spl_snapshot_logit(spl_snapshot snapshot, sampler_token token);

#endif
