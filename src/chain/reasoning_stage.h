/* The reasoning budget of a chain whose grammar knows where the reasoning is. */
#ifndef SPL_CHAIN_REASONING_STAGE_H
#define SPL_CHAIN_REASONING_STAGE_H

#include "samplers/budget.h"

/*
 * Puts a stage named "reasoning_budget" first in the chain. Given a matcher that has accepted
 * nothing, it counts from where that enters reasoning, and acts only while that is inside. With
 * NULL it is the plain budget.
 */
sampler_status spl_chain_prepend_budget(sampler_chain *chain, const sampler_matcher *matcher,
                                        int32_t budget, const sampler_budget_options *options);

/* The matcher that guides the stage, if it is such a budget. Otherwise NULL. */
sampler_matcher *spl_budget_guide(const sampler_stage *stage);

/* The state of a plain budget, or of the one that a guided budget wraps. Otherwise NULL. */
spl_budget *spl_budget_of(const sampler_stage *stage);

/* What the stage selects at the next step, if it is a budget of either kind. Else no token. */
sampler_token spl_budget_selection(const sampler_stage *stage);

#endif
