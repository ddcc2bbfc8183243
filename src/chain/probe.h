/* Asking a chain's stages about a token, without a row from the model. */
#ifndef SPL_CHAIN_PROBE_H
#define SPL_CHAIN_PROBE_H

#include "chain/chain.h"

enum { SPL_PROBE_TOKENS = 32 };

typedef struct spl_probe {
    sampler_token tokens[SPL_PROBE_TOKENS]; /* the one in question, and then its rivals */
    size_t count;
    bool skips_constraints; /* grammars, and other stages with a `bypass` */
} spl_probe;

/* Lists a rival, unless it is listed or there is no room. */
void spl_probe_add(spl_probe *probe, sampler_token rival);

/*
 * SAMPLER_OK if the token would come next, were the model sure of it, and SAMPLER_ERROR_REJECTED
 * if not. It changes no state. Any other failure is in the chain's error.
 */
sampler_status spl_chain_probe(sampler_chain *chain, const spl_probe *probe);

#endif
