/* The engine's buffer for a row of logits, which is written just before each step. */
#ifndef ROW_BUFFER_H
#define ROW_BUFFER_H

#include <sampler.h>

/* Room for `width` logits of any type, aligned as an engine's tensors are. For free(). */
void *row_buffer_new(size_t width);

/* Leaves the row in the caches as an engine's last layer would. 16-bit types round towards 0. */
void row_buffer_write(void *buffer, sampler_type type, const float *source, size_t width);

/* Rounds towards 0 to a value that f16 and bf16 both hold, unless it is too large for f16. */
float exact_in_16_bits(float value);

#endif
