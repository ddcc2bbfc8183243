#include "calls.h"

#include "tool.h"

static double mean_since(double start_us, size_t calls, sampler_status status)
{
    if (status != SAMPLER_OK)
        die("a timed call failed: %s", sampler_status_name(status));
    return (now_us() - start_us) / (double)calls;
}

double time_sample_us(sampler_chain *chain, const float *logits, size_t count, size_t calls)
{
    sampler_status status = SAMPLER_OK;
    double start_us = now_us();
    for (size_t i = 0; i < calls && status == SAMPLER_OK; i++)
        status = sampler_chain_sample(chain, logits, count, &(sampler_token){0});
    return mean_since(start_us, calls, status);
}

double time_accept_us(sampler_chain *chain, sampler_token token, size_t calls)
{
    sampler_status status = SAMPLER_OK;
    double start_us = now_us();
    for (size_t i = 0; i < calls && status == SAMPLER_OK; i++)
        status = sampler_chain_accept(chain, token);
    return mean_since(start_us, calls, status);
}

double time_mask_us(sampler_matcher *matcher, uint32_t *bits, size_t words, size_t calls)
{
    sampler_status status = SAMPLER_OK;
    double start_us = now_us();
    for (size_t i = 0; i < calls && status == SAMPLER_OK; i++)
        status = sampler_matcher_mask(matcher, bits, words);
    return mean_since(start_us, calls, status);
}

double time_matcher_accept_us(sampler_matcher *matcher, sampler_token token, size_t calls)
{
    sampler_status status = SAMPLER_OK;
    double start_us = now_us();
    for (size_t i = 0; i < calls && status == SAMPLER_OK; i++)
        status = sampler_matcher_accept(matcher, token);
    return mean_since(start_us, calls, status);
}
