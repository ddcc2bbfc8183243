/* Runs a chain over rows that the input chooses, and checks what it gives. */
#ifndef TESTS_FUZZ_CHAIN_STEPS_H
#define TESTS_FUZZ_CHAIN_STEPS_H

#include "input.h"
#include "vocabulary.h"

/* A slope or a constant, with some chosen values strewn in. */
void choose_logits(struct choices *choices, float *logits, size_t count);

/* A sampler of one's own can put in a token that the row does not offer. */
bool may_add_tokens(sampler_chain *chain);

void require_distribution(const float *probs, size_t count);

/* Draws a token and accepts it. The chain may fail, if it says why. */
void step_chain(sampler_chain *chain, struct choices *choices);

#endif
