/*
 * libsampler: composable logit samplers for inference engines.
 * SPDX-License-Identifier: MIT
 *
 * This header gives the whole API. Its parts are the reference, and are best read in this order:
 *
 *   sampler/basics.h    statuses, errors, allocators, limits
 *   sampler/chain.h     a row of logits in, a token out
 *   sampler/samplers.h  one typed call for each built-in sampler
 *   sampler/stage.h     inspecting and changing samplers, and using one without a chain
 *   sampler/custom.h    samplers of your own: the vtable, and the operations of the candidate set
 *   sampler/vocab.h     the bytes of a model's tokens
 *   sampler/grammar.h   compiling grammars, regexes and JSON Schemas
 *   sampler/matcher.h   following one sequence through a grammar
 *   sampler/forced.h    skipping forced tokens, healing a prompt, and prefills
 *   sampler/ending.h    completing the grammar within a budget of tokens
 *   sampler/serving.h   other kinds of row, log-probabilities, batches and drafts
 *   sampler/watermark.h marking an output with a secret key, and detecting the mark
 *   sampler/request.h   chains from the JSON of a request
 *   sampler/reply.h     from a chain's tokens to text, reasoning, calls and the finish
 *
 * What holds throughout:
 *
 * - The library starts no threads, has no mutable globals, never prints and never aborts.
 * - A call that fails changes nothing but the error message, and the object stays usable.
 * - Arguments are copied, unless a comment says that the call takes ownership.
 * - A NULL allocator or options pointer means the defaults; a NULL error means that none is wanted.
 *   Freeing NULL does nothing.
 * - A struct that starts with `size` can grow. Zero it, and set `size` to its sizeof.
 * - A chain, a stage, a workspace or a matcher serves one thread at a time. A vocabulary or a
 *   grammar serves any number, and its allocator must be thread-safe.
 * - A token is *live* if its logit is above -infinity. NaN counts as -infinity. If any live logits
 *   are +infinity, those tokens share all the probability.
 * - *Rank order* is larger logit first, and equal logits by smaller id.
 * - The same seed, chain and logits give the same tokens on every platform and instruction set.
 */
#ifndef SAMPLER_H
#define SAMPLER_H

#include "sampler/basics.h"
#include "sampler/chain.h"
#include "sampler/custom.h"
#include "sampler/ending.h"
#include "sampler/forced.h"
#include "sampler/grammar.h"
#include "sampler/matcher.h"
#include "sampler/reply.h"
#include "sampler/request.h"
#include "sampler/samplers.h"
#include "sampler/serving.h"
#include "sampler/stage.h"
#include "sampler/vocab.h"
#include "sampler/watermark.h"

#endif
