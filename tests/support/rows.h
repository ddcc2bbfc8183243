/* Rows of logits, from the ordinary to the awkward. A seed gives the same row on every platform. */
#ifndef TESTS_SUPPORT_ROWS_H
#define TESTS_SUPPORT_ROWS_H

#include "support/random.h"

/* Noise with a few tokens raised above it by a power law, as a language model gives. */
void fill_model_row(struct random *random, float *logits, size_t count);

/* A random shape with random flaws: ties, masks, shifts, NaN, infinities and negative zeros. */
void fill_awkward_row(struct random *random, float *logits, size_t count);

/* Drops the bits that bfloat16 lacks. */
float to_bf16(float value);

#endif
