/* The jobs that run a chain. */
#include "random.h"
#include "scaling.h"

#include <math.h>
#include <stdlib.h>

enum { STEPS = 32, USUAL_VOCAB = 32000, SMALL_VOCAB = 1000, LOOP_LENGTH = 7 };

/* The probabilities fall with a power of a random rank, whatever the width. */
static float *new_row(size_t width)
{
    uint64_t random = 1;
    float *row = allocate(width, sizeof *row);
    for (size_t i = 0; i < width; i++)
        row[i] = -1.2F * logf(1 + (float)random_below(&random, width));
    return row;
}

static void run_chain(const char *text, size_t width, const sampler_token *prompt, size_t length,
                      size_t steps, struct trial *trial)
{
    float *row = new_row(width);
    trial_start(trial);
    sampler_chain *chain = sampler_chain_new_with(width, 1, NULL, &trial->allocator, NULL);
    require_ok(chain, sampler_chain_parse(chain, text));
    require_ok(chain, sampler_chain_prompt(chain, prompt, length));
    for (size_t i = 0; i < steps; i++) {
        sampler_token token;
        require_ok(chain, sampler_chain_sample(chain, row, width, &token));
        require_ok(chain, sampler_chain_accept(chain, token));
    }
    trial_stop(trial);
    sampler_chain_free(chain);
    free(row);
}

void sample_wide_rows(const struct shape *shape, size_t size, struct trial *trial)
{
    run_chain(shape->source, size, NULL, 0, STEPS, trial);
}

void sample_long_output(const struct shape *shape, size_t size, struct trial *trial)
{
    run_chain(shape->source, SMALL_VOCAB, NULL, 0, size, trial);
}

void sample_after_noise(const struct shape *shape, size_t size, struct trial *trial)
{
    uint64_t random = 2;
    sampler_token *prompt = allocate(size, sizeof *prompt);
    for (size_t i = 0; i < size; i++)
        prompt[i] = (sampler_token)random_below(&random, USUAL_VOCAB);
    run_chain(shape->source, USUAL_VOCAB, prompt, size, STEPS, trial);
    free(prompt);
}

/*
 * A history that ends in a long loop is the worst case for samplers that look for repeats. A drawn
 * token would break the loop, so each step gets a new chain.
 */
void sample_after_loop(const struct shape *shape, size_t size, struct trial *trial)
{
    sampler_token *prompt = allocate(size, sizeof *prompt);
    for (size_t i = 0; i < size; i++)
        prompt[i] = (sampler_token)(i % LOOP_LENGTH);
    for (size_t i = 0; i < STEPS / 4; i++)
        run_chain(shape->source, SMALL_VOCAB, prompt, size, 1, trial);
    free(prompt);
}
