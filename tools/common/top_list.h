/* The best logits of a row as a sparse row with its rest, worked out as an engine would. */
#ifndef TOP_LIST_H
#define TOP_LIST_H

#include <sampler.h>

/* `tokens` and `logits` get the best `count` of `width` logits, in rank order. NaN ranks last. */
sampler_rest list_best(const float *row, size_t width, float temperature, size_t count,
                       sampler_token *tokens, float *logits);

#endif
