/* The matchers in a chain: those of its grammars, and those that guide its reasoning budgets. */
#ifndef SPL_CHAIN_MATCHERS_H
#define SPL_CHAIN_MATCHERS_H

#include "chain/chain.h"
#include "grammar/matcher.h"

/* The first grammar stage at any depth, or NULL. It passes over `other_than`, which may be NULL. */
sampler_stage *spl_chain_find_grammar(const sampler_chain *chain, const sampler_stage *other_than);

static inline sampler_matcher *spl_chain_first_matcher(const sampler_chain *chain)
{
    return sampler_stage_matcher(spl_chain_find_grammar(chain, NULL));
}

/* `stage` holds the matcher. A failure must be in the matcher's error. */
typedef sampler_status spl_matcher_visitor(sampler_stage *stage, sampler_matcher *matcher,
                                           void *context);

/* Visits each, at any depth, up to the first failure. That becomes the chain's error. */
sampler_status spl_chain_visit_matchers(sampler_chain *chain, spl_matcher_visitor *visit,
                                        void *context);

#endif
