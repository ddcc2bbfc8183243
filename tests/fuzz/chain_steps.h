/* Runs a chain over rows that the input chooses, and checks what it gives. */
#ifndef TESTS_FUZZ_CHAIN_STEPS_H
#define TESTS_FUZZ_CHAIN_STEPS_H

#include "input.h"
#include "vocabulary.h"

/* A slope or a constant, with some chosen values strewn in. */
void choose_logits(struct choices *choices, float logits[VOCAB_SIZE]);

/* Draws a token and accepts it. The chain may fail, if it says why. */
void step_chain(sampler_chain *chain, struct choices *choices);

#endif
