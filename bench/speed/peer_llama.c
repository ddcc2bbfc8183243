/* llama.cpp as a contender. */
#include "peers.h"
#include "tool.h"
#include "translate.h"

#include <stdlib.h>

struct peer {
    struct llama_sampler *chain;
    llama_token_data *candidates;
    const sampler_token *script;
};

static void *start(const struct contender *self, const struct task *task)
{
    (void)self;
    struct sequence sequence = {task->width, task->seed, task->prompt_length + task->most_steps};
    sampler_chain *ours = make_chain(task->chain, task->width, task->seed, NULL);
    struct llama_sampler *chain = translate_chain(ours, &sequence, NULL);
    sampler_chain_free(ours);
    if (!chain)
        return NULL;
    for (size_t i = 0; i < task->prompt_length; i++)
        llama_sampler_accept(chain, task->prompt[i]);

    struct peer *peer = allocate(1, sizeof *peer);
    peer->chain = chain;
    peer->script = task->script;
    peer->candidates = allocate(task->width, sizeof *peer->candidates);
    return peer;
}

/* What llama_sampler_sample does, less the model's context, and with the array kept for reuse. */
static void step(void *state, void *logits, size_t width)
{
    const float *row = logits;
    struct peer *peer = state;
    for (size_t i = 0; i < width; i++)
        peer->candidates[i] = (llama_token_data){.id = (llama_token)i, .logit = row[i]};

    llama_token_data_array array = {.data = peer->candidates, .size = width, .selected = -1};
    llama_sampler_apply(peer->chain, &array);
    if (array.selected < 0 || (size_t)array.selected >= array.size)
        die("llama.cpp selected no token");
    llama_sampler_accept(peer->chain,
                         peer->script ? *peer->script++ : array.data[array.selected].id);
}

static void stop(void *state)
{
    struct peer *peer = state;
    llama_sampler_free(peer->chain);
    free(peer->candidates);
    free(peer);
}

const struct contender llama_contender = {
    .name = "llama.cpp", .role = ROLE_PEER, .start = start, .step = step, .stop = stop};
