/* The stage that makes the output start with the bytes that healing took from the prompt. */
#ifndef SPL_CHAIN_HEALING_STAGE_H
#define SPL_CHAIN_HEALING_STAGE_H

#include "chain/chain.h"
#include "vocab/tail.h"

typedef struct spl_healing_progress {
    spl_tail healed;
    size_t written; /* of its bytes */
    size_t accepts;
    size_t accepts_before[SPL_TAIL_BYTES]; /* the one that wrote each byte, for rollback */
} spl_healing_progress;

typedef struct spl_healing {
    sampler_allocator allocator;
    sampler_vocab *vocab;
    spl_healing_progress progress;
} spl_healing;

/* One that requires nothing. NULL is a failure. */
sampler_stage *spl_healing_new(const sampler_vocab *vocab, const sampler_allocator *allocator,
                               sampler_error *error);

/* NULL if the stage is another. */
spl_healing *spl_healing_of(const sampler_stage *stage);

/* The bytes of the chain's healing that were not written before its last `accepts`. */
size_t spl_chain_owed_before(const sampler_chain *chain, size_t accepts);

/*
 * Has the chain's stage named "healing" require these bytes until the next reset, and first inserts
 * one if there is none. The chain has accepted nothing.
 */
sampler_status spl_chain_require_start(sampler_chain *chain, const sampler_vocab *vocab,
                                       const spl_tail *healed);

#endif
