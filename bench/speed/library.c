/* libsampler as a contender. Its name is that of the instruction set. */
#include "contender.h"
#include "random.h"
#include "tool.h"

#include <stdlib.h>

struct sequence {
    sampler_chain *chain;
    const sampler_token *script;
    float *guidance; /* NULL unless the chain needs a second row */
};

static float *make_guidance_row(size_t width)
{
    uint64_t random = 1;
    float *row = allocate(width, sizeof *row);
    for (size_t i = 0; i < width; i++)
        row[i] = (float)(8 * random_unit(&random));
    return row;
}

static void *start(const struct contender *self, const struct task *task)
{
    sampler_chain *chain = make_chain(task->chain, task->width, task->seed, self->name);
    require_ok(chain, sampler_chain_reserve(chain, task->prompt_length + task->most_steps));
    require_ok(chain, sampler_chain_prompt(chain, task->prompt, task->prompt_length));

    struct sequence *sequence = allocate(1, sizeof *sequence);
    *sequence = (struct sequence){chain, task->script, NULL};
    if (sampler_chain_find(chain, "guidance"))
        sequence->guidance = make_guidance_row(task->width);
    return sequence;
}

static void step(void *state, const float *row, size_t width)
{
    struct sequence *sequence = state;
    sampler_chain *chain = sequence->chain;
    sampler_row input = {
        .size = sizeof input, .logits = row, .count = width, .guidance = sequence->guidance};
    sampler_result result = {.size = sizeof result};
    require_ok(chain, sampler_chain_sample_row(chain, &input, NULL, &result));
    sampler_token token = sequence->script ? *sequence->script++ : result.token;
    require_ok(chain, sampler_chain_accept(chain, token));
}

static void stop(void *state)
{
    struct sequence *sequence = state;
    sampler_chain_free(sequence->chain);
    free(sequence->guidance);
    free(sequence);
}

const struct contender library_contenders[] = {
    {"avx512", ROLE_LIBRARY, start, step, stop},
    {"avx2", ROLE_LIBRARY, start, step, stop},
    {"neon", ROLE_LIBRARY, start, step, stop},
    {"scalar", ROLE_LIBRARY, start, step, stop},
};

const size_t library_contender_count = COUNT_OF(library_contenders);

bool library_can_run(const struct contender *contender)
{
    sampler_chain *chain = make_chain("greedy", 1, 0, NULL);
    bool accepted = sampler_chain_set_isa(chain, contender->name) == SAMPLER_OK;
    sampler_chain_free(chain);
    return accepted;
}
