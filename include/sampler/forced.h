/*
 * Text that the model need not choose: the tokens that a grammar forces, the end of a prompt that
 * stops within a token, and a reply that the prompt has begun. docs/forced-tokens.md has examples.
 */
#ifndef SAMPLER_FORCED_H
#define SAMPLER_FORCED_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The host's tokenizer. It writes up to `capacity` tokens for a text, and returns how many it has,
 * or 0 if it fails. It must not call the chain or matcher that is calling it.
 */
typedef size_t sampler_tokenize_fn(void *context, sampler_text text, sampler_token *tokens,
                                   size_t capacity);

/*
 * The tokens that must come next, up to `capacity`; often there are none. It changes no state, so
 * accept them, and then give them to the model in one batch.
 *
 * They are the tokenizer's own tokens for the text that the chain's first grammar forces, less the
 * last few if a longer token could take their place. A special or end token is forced if it is the
 * only way on, or a mark's other way is to spell it out. So is what a reasoning budget selects. The
 * run stops before a token that a stage removes or refuses, and after one that ends the output.
 *
 * `tokenize` gets whole UTF-8 characters, without a NUL at the end. It may add a space or special
 * tokens around them, turn a spelling into a special token, or fail: only tokens that are text and
 * have the forced bytes are used. If it is NULL, the longest tokens that fit are taken. Those are
 * as valid, but less often what the model saw in training.
 *
 * As in sampler_chain_verify, the stages need rollback, and the history may move.
 */
SAMPLER_API sampler_status sampler_chain_forced(sampler_chain *chain, sampler_tokenize_fn *tokenize,
                                                void *context, sampler_token *tokens,
                                                size_t capacity, size_t *count);

/* The same for a matcher, which knows of no stages. */
SAMPLER_API sampler_status sampler_matcher_forced_tokens(sampler_matcher *matcher,
                                                         sampler_tokenize_fn *tokenize,
                                                         void *context, sampler_token *tokens,
                                                         size_t capacity, size_t *count);

/*
 * Token healing, in the place of the last sampler_chain_prompt. Give the model the prompt without
 * its last `*dropped` tokens; the chain adds just as much to its history. The output then starts
 * with the bytes of the dropped tokens. Grammars begin after those bytes, also within a token.
 *
 * It drops the tokens that a longer one could replace: at most 4, which are whole characters, and
 * never the first, a special token, or one that a stage bans.
 *
 * Call it once for a sequence, when the chain has its stages and has accepted nothing. It puts a
 * stage named "healing" first, unless there is one. A reset ends the healing with the prompt.
 * `vocab` must be that of the chain's grammars.
 */
SAMPLER_API sampler_status sampler_chain_heal(sampler_chain *chain, const sampler_vocab *vocab,
                                              const sampler_token *prompt, size_t count,
                                              size_t *dropped);

/*
 * Says that the prompt ends in `text`, and that the output goes on from there: the present grammars
 * count it as read, or the status is SAMPLER_ERROR_REJECTED. In it, the spelling of a special token
 * is that token wherever the grammar allows it. It adds nothing to the history.
 *
 * Call it before healing and before any accept. It replaces an earlier prefill, such as the
 * `generation_prompt` of a request with GBNF, and outlasts a reset. Reasoning that a request or the
 * options have opened stays open.
 */
SAMPLER_API sampler_status sampler_chain_prefill(sampler_chain *chain, sampler_text text);
SAMPLER_API sampler_status sampler_matcher_prefill(sampler_matcher *matcher, sampler_text text);

#ifdef __cplusplus
}
#endif

#endif
