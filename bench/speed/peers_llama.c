/* llama.cpp as a contender. Its chain is translated from ours, so both get the same parameters. */
#include "contender.h"
#include "tool.h"

#include <llama.h>

#include <stdlib.h>
#include <string.h>

struct peer {
    struct llama_sampler *chain;
    llama_token_data *candidates;
    const sampler_token *script;
};

static double parameter(const sampler_stage *stage, const char *name)
{
    double value;
    sampler_error error;
    if (sampler_stage_get(stage, name, &value, &error) != SAMPLER_OK)
        die("%s", error.message);
    return value;
}

static float real(const sampler_stage *stage, const char *name)
{
    return (float)parameter(stage, name);
}

static int32_t integer(const sampler_stage *stage, const char *name)
{
    return (int32_t)parameter(stage, name);
}

static size_t min_keep(const sampler_stage *stage)
{
    return (size_t)parameter(stage, "min_keep");
}

static bool is(const sampler_stage *stage, const char *name)
{
    return strcmp(sampler_stage_name(stage), name) == 0;
}

/* Its lists are not translated, so a stage that prints one has no counterpart. */
static bool has_list(const sampler_stage *stage)
{
    char text[256];
    sampler_stage_print(stage, text, sizeof text);
    return strchr(text, '[') != NULL;
}

/* The vocabulary is needed only for breakers. */
static struct llama_sampler *translate_dry(const sampler_stage *stage, const struct task *task)
{
    int32_t context = (int32_t)(task->prompt_length + task->most_steps);
    return llama_sampler_init_dry(NULL, context, real(stage, "multiplier"), real(stage, "base"),
                                  integer(stage, "allowed_length"), integer(stage, "last_n"), NULL,
                                  0);
}

/* NULL if llama.cpp has no such sampler. */
static struct llama_sampler *translate(const sampler_stage *stage, const struct task *task)
{
    uint32_t seed = (uint32_t)task->seed;
    if (has_list(stage))
        return NULL;
    if (is(stage, "dry") && integer(stage, "prompt"))
        return translate_dry(stage, task);
    if (is(stage, "repetition") && integer(stage, "last_n") >= 0)
        return llama_sampler_init_penalties(integer(stage, "last_n"), real(stage, "penalty"), 0, 0);
    if (is(stage, "temperature"))
        return llama_sampler_init_temp(real(stage, "t"));
    if (is(stage, "dynamic_temperature"))
        return llama_sampler_init_temp_ext(real(stage, "t"), real(stage, "range"),
                                           real(stage, "exponent"));
    if (is(stage, "top_k"))
        return llama_sampler_init_top_k(integer(stage, "k"));
    if (is(stage, "top_p"))
        return llama_sampler_init_top_p(real(stage, "p"), min_keep(stage));
    if (is(stage, "min_p"))
        return llama_sampler_init_min_p(real(stage, "p"), min_keep(stage));
    if (is(stage, "typical"))
        return llama_sampler_init_typical(real(stage, "p"), min_keep(stage));
    if (is(stage, "top_n_sigma"))
        return llama_sampler_init_top_n_sigma(real(stage, "n"));
    if (is(stage, "xtc"))
        return llama_sampler_init_xtc(real(stage, "probability"), real(stage, "threshold"),
                                      min_keep(stage), seed);
    if (is(stage, "adaptive_p"))
        return llama_sampler_init_adaptive_p(real(stage, "target"), real(stage, "decay"), seed);
    if (is(stage, "mirostat_v1"))
        return llama_sampler_init_mirostat((int32_t)task->width, seed, real(stage, "tau"),
                                           real(stage, "eta"), integer(stage, "m"));
    if (is(stage, "mirostat_v2"))
        return llama_sampler_init_mirostat_v2(seed, real(stage, "tau"), real(stage, "eta"));
    if (is(stage, "greedy"))
        return llama_sampler_init_greedy();
    if (is(stage, "dist"))
        return llama_sampler_init_dist(seed);
    return NULL;
}

static struct llama_sampler *translate_chain(const struct task *task)
{
    sampler_chain *ours = make_chain(task->chain, task->width, task->seed, NULL);
    /* llama.cpp needs the draw spelt out. This is refused, rightly, if there is a selector. */
    (void)sampler_chain_add_dist(ours);

    struct llama_sampler_chain_params params = llama_sampler_chain_default_params();
    params.no_perf = true;
    struct llama_sampler *theirs = llama_sampler_chain_init(params);
    for (size_t i = 0; i < sampler_chain_length(ours); i++) {
        struct llama_sampler *stage = translate(sampler_chain_stage(ours, i), task);
        if (!stage) {
            llama_sampler_free(theirs);
            theirs = NULL;
            break;
        }
        llama_sampler_chain_add(theirs, stage);
    }
    sampler_chain_free(ours);
    return theirs;
}

static void *start(const struct contender *self, const struct task *task)
{
    (void)self;
    struct llama_sampler *chain = translate_chain(task);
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
static void step(void *state, const float *row, size_t width)
{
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

static const struct contender llama = {"llama.cpp", ROLE_PEER, start, step, stop};

const struct contender *const peer_contenders[] = {&llama, NULL};
