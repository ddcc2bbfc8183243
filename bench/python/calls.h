/* Loops over the calls that speed.py also makes from Python. Each returns a call's mean, in µs. */
#ifndef BENCH_PYTHON_CALLS_H
#define BENCH_PYTHON_CALLS_H

#include <sampler.h>

double time_sample_us(sampler_chain *chain, const float *logits, size_t count, size_t calls);
double time_accept_us(sampler_chain *chain, sampler_token token, size_t calls);
double time_mask_us(sampler_matcher *matcher, uint32_t *bits, size_t words, size_t calls);
double time_matcher_accept_us(sampler_matcher *matcher, sampler_token token, size_t calls);

#endif
