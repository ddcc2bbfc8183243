/* A block of reasoning: its marks, whether the prompt has opened it, and its budget. */
#ifndef SPL_PRESET_REASONING_H
#define SPL_PRESET_REASONING_H

#include "compile/turns.h"
#include "preset/request.h"

/*
 * Fills in `open`, `close` and `is_open`. The marks are the format's, or else the request's tags,
 * or else the caller's markers. The request has a vocabulary.
 */
sampler_status spl_find_reasoning(spl_request *request, spl_turn_source *turn);

/*
 * Puts the request's budget, if it has one, first in the chain. `matcher` is that of a grammar
 * which knows the reasoning, or NULL.
 */
sampler_status spl_build_budget(spl_request *request, const sampler_matcher *matcher);

#endif
