/*
 * The tokens that end a request's output. Each list lasts until the chain is built, lies within the
 * chain's vocabulary and may hold a token twice. Only memory can fail.
 */
#ifndef SPL_PRESET_END_TOKENS_H
#define SPL_PRESET_END_TOKENS_H

#include "preset/request.h"

/*
 * Those that the request or its defaults add to the vocabulary's: `eos_token_id` and
 * `stop_token_ids`. They are for the matcher, so `ignore_eos` takes none away: a finished grammar
 * still needs a token to allow.
 */
sampler_status spl_own_end_tokens(spl_request *request, sampler_sequence *ends);

/* The same with the vocabulary's. */
sampler_status spl_all_end_tokens(spl_request *request, sampler_sequence *ends);

/* Those after which the engine stops: all, or under vLLM's `ignore_eos` only `stop_token_ids`. */
sampler_status spl_stopping_tokens(spl_request *request, sampler_sequence *ends);

#endif
