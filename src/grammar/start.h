/*
 * Moving the start of a matcher that has accepted nothing. A chain moves all its matchers or none,
 * so a move is first prepared, which changes nothing, and then made, which cannot fail. Its text
 * must last until then.
 */
#ifndef SPL_GRAMMAR_START_H
#define SPL_GRAMMAR_START_H

#include "grammar/matcher.h"

/* Prepares to start where the grammar has read the text. */
sampler_status spl_matcher_prepare_prefill(sampler_matcher *matcher, sampler_text text);
void spl_matcher_commit_prefill(sampler_matcher *matcher);

/* Prepares to require a text, in valid UTF-8, before the present start. A reset undoes this one. */
sampler_status spl_matcher_prepare_healing(sampler_matcher *matcher, sampler_text text);
void spl_matcher_commit_healing(sampler_matcher *matcher);

#endif
