/* libsampler as a contender. Its name is that of the instruction set. */
#include "contender.h"
#include "tool.h"

static void *start(const struct contender *self, const struct task *task)
{
    sampler_chain *chain = make_chain(task->chain, task->width, task->seed, self->name);
    require_ok(chain, sampler_chain_reserve(chain, task->prompt_length + task->most_steps));
    require_ok(chain, sampler_chain_prompt(chain, task->prompt, task->prompt_length));
    return chain;
}

static void step(void *state, const float *row, size_t width)
{
    sampler_chain *chain = state;
    sampler_token token;
    require_ok(chain, sampler_chain_sample(chain, row, width, &token));
    require_ok(chain, sampler_chain_accept(chain, token));
}

static void stop(void *state)
{
    sampler_chain_free(state);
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
