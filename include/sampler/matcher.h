/*
 * Matchers. A matcher follows one sequence through a grammar, and tells which tokens may come next.
 * A grammar stage has one inside; use your own to mask without a chain, such as on a GPU.
 */
#ifndef SAMPLER_MATCHER_H
#define SAMPLER_MATCHER_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These return NULL if memory runs out. */
SAMPLER_API sampler_matcher *sampler_matcher_new(sampler_grammar *grammar);
SAMPLER_API sampler_matcher *sampler_matcher_clone(const sampler_matcher *matcher);
SAMPLER_API void sampler_matcher_free(sampler_matcher *matcher);
SAMPLER_API const char *sampler_matcher_error(const sampler_matcher *matcher);

/* The matcher holds it. For a chain from a request, this is the way to sampler_grammar_dropped. */
SAMPLER_API sampler_grammar *sampler_matcher_grammar(const sampler_matcher *matcher);

/*
 * Makes these tokens end tokens for this matcher alone, as a request's `stop_token_ids` are, beside
 * the vocabulary's. They are then never text. It replaces an earlier list, and outlasts a reset.
 */
SAMPLER_API sampler_status sampler_matcher_set_end_tokens(sampler_matcher *matcher,
                                                          const sampler_token *tokens,
                                                          size_t count);

/*
 * Token t is allowed if bit t % 32 of word t / 32 is set. Bits past the vocabulary are cleared; too
 * few words fail. If no token can continue the text, the status is SAMPLER_ERROR_NO_CANDIDATE.
 */
SAMPLER_API sampler_status sampler_matcher_mask(sampler_matcher *matcher, uint32_t *bits,
                                                size_t words);

/*
 * The masks of a batch, each of `words` words, end to end. A NULL matcher is a sequence with no
 * grammar, and gets all ones. One that fails gets all zeros, and fails alone; the call returns the
 * first such status. `statuses` may be NULL. To split a batch across threads, give each its part.
 */
SAMPLER_API sampler_status sampler_batch_mask(sampler_matcher *const *matchers, size_t count,
                                              uint32_t *bits, size_t words,
                                              sampler_status *statuses);

/*
 * The count + 1 masks of a draft, end to end: mask i holds once its first i tokens are accepted. It
 * accepts none. `valid` may be NULL, or gets what sampler_matcher_validate gives. The masks after
 * mask `*valid` cannot be reached, and are all ones. At an empty mask the call stops likewise, with
 * SAMPLER_ERROR_NO_CANDIDATE.
 */
SAMPLER_API sampler_status sampler_matcher_mask_draft(sampler_matcher *matcher,
                                                      const sampler_token *tokens, size_t count,
                                                      uint32_t *bits, size_t words, size_t *valid);

/*
 * SAMPLER_OK if the token is allowed. If not, SAMPLER_ERROR_REJECTED, and the message has its bytes
 * and what could have come. Only `accept` moves on.
 */
SAMPLER_API sampler_status sampler_matcher_check(sampler_matcher *matcher, sampler_token token);
SAMPLER_API sampler_status sampler_matcher_accept(sampler_matcher *matcher, sampler_token token);

/* How many tokens of a draft could be accepted in turn, up to and including a first end token. */
SAMPLER_API sampler_status sampler_matcher_validate(sampler_matcher *matcher,
                                                    const sampler_token *tokens, size_t count,
                                                    size_t *valid);

SAMPLER_API sampler_status sampler_matcher_rollback(sampler_matcher *matcher, size_t count);
SAMPLER_API sampler_status sampler_matcher_reset(sampler_matcher *matcher);

/* Whether the output is a whole sentence, and whether an end token was accepted. */
SAMPLER_API bool sampler_matcher_can_end(const sampler_matcher *matcher);
SAMPLER_API bool sampler_matcher_has_ended(const sampler_matcher *matcher);

/* The bytes that every continuation starts with, up to `capacity`. They may end mid-character. */
SAMPLER_API sampler_status sampler_matcher_forced(sampler_matcher *matcher, char *bytes,
                                                  size_t capacity, size_t *length);

/*
 * The matcher of a grammar stage, else NULL. Ask it anything at any time, also from a callback of
 * another stage, but leave moving it to the chain.
 */
SAMPLER_API sampler_matcher *sampler_stage_matcher(sampler_stage *stage);

#ifdef __cplusplus
}
#endif

#endif
