/* The stage that makes the output start with the bytes that healing took from the prompt. */
#ifndef SPL_CHAIN_HEALING_STAGE_H
#define SPL_CHAIN_HEALING_STAGE_H

#include "chain/chain.h"
#include "vocab/tail.h"

/*
 * Has the chain's stage named "healing" require these bytes until the next reset, and first inserts
 * one if there is none. The chain has accepted nothing.
 */
sampler_status spl_chain_require_start(sampler_chain *chain, const sampler_vocab *vocab,
                                       const spl_tail *healed);

#endif
