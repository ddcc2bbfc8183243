/*
 * A valid ending. Under a budget of tokens, a grammar allows a token only if the output can still
 * be completed and ended in those that are left. Until that is in doubt, nothing changes.
 * docs/ending.md has the method, and the few calls after which the output can end late.
 */
#ifndef SAMPLER_ENDING_H
#define SAMPLER_ENDING_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The grammar will be complete, and an end token drawn, within so many more tokens; the end token
 * is one of them. Masks, checks, accepts and drafts all keep to it. It replaces an earlier budget.
 * A rollback gives tokens back, a clone or copy has the budget too, and a reset clears it.
 *
 * It fails with
 * - SAMPLER_ERROR_INVALID if the budget is too small; the message has the least that would do;
 * - SAMPLER_ERROR_UNSUPPORTED without an end token, or unless a chain has exactly one grammar;
 * - SAMPLER_ERROR_NO_CANDIDATE if it finds no ending that the vocabulary can spell;
 * - SAMPLER_ERROR_LIMIT if finding one takes more than the grammar's max_work.
 *
 * If a chain's other stages leave no token that fits, or force one that does not, they are set
 * aside for that step, and it takes the token with the largest logit in the row of those that fit.
 */
SAMPLER_API sampler_status sampler_chain_finish_within(sampler_chain *chain, size_t tokens);
SAMPLER_API sampler_status sampler_matcher_finish_within(sampler_matcher *matcher, size_t tokens);

/*
 * The least budget that would be accepted now; 0 once the output has ended. Set it to end the
 * output at once. It counts the tokens of one shortest ending, so a longer text may take fewer.
 */
SAMPLER_API sampler_status sampler_chain_least_budget(sampler_chain *chain, size_t *tokens);
SAMPLER_API sampler_status sampler_matcher_least_budget(sampler_matcher *matcher, size_t *tokens);

/*
 * Whether the budget has taken from a mask a token that the grammar allows, at this place in the
 * output or before it. The text is valid all the same, but may say less: "130" for "1300".
 */
SAMPLER_API bool sampler_chain_was_hurried(const sampler_chain *chain);
SAMPLER_API bool sampler_matcher_was_hurried(const sampler_matcher *matcher);

#ifdef __cplusplus
}
#endif

#endif
