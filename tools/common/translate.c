#include "translate.h"

#include "tool.h"

#include <math.h>
#include <string.h>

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
    return (int32_t)fmin(parameter(stage, name), INT32_MAX);
}

static size_t min_keep(const sampler_stage *stage)
{
    return (size_t)parameter(stage, "min_keep");
}

static bool is(const sampler_stage *stage, const char *name)
{
    return strcmp(sampler_stage_name(stage), name) == 0;
}

/* Lists, such as DRY's breakers, are not translated, so a stage with one has no counterpart. */
static bool has_list(const sampler_stage *stage)
{
    char text[256];
    sampler_stage_print(stage, text, sizeof text);
    return strchr(text, '[') != NULL;
}

static int32_t last_n(const sampler_stage *stage, const struct sequence *sequence)
{
    int32_t window = integer(stage, "last_n");
    int32_t all = (int32_t)sequence->most_tokens;
    return window < 0 || window > all ? all : window;
}

/* The vocabulary is needed only for breakers. */
static struct llama_sampler *translate_dry(const sampler_stage *stage,
                                           const struct sequence *sequence)
{
    return llama_sampler_init_dry(NULL, (int32_t)sequence->most_tokens, real(stage, "multiplier"),
                                  real(stage, "base"), integer(stage, "allowed_length"),
                                  integer(stage, "last_n"), NULL, 0);
}

/* NULL if llama.cpp has no such sampler. */
static struct llama_sampler *translate(const sampler_stage *stage, const struct sequence *sequence)
{
    uint32_t seed = (uint32_t)sequence->seed;
    if (has_list(stage))
        return NULL;
    if (is(stage, "dry") && integer(stage, "prompt"))
        return translate_dry(stage, sequence);
    if (is(stage, "repetition"))
        return llama_sampler_init_penalties(last_n(stage, sequence), real(stage, "penalty"), 0, 0);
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
        return llama_sampler_init_mirostat((int32_t)sequence->vocab_size, seed, real(stage, "tau"),
                                           real(stage, "eta"), integer(stage, "m"));
    if (is(stage, "mirostat_v2"))
        return llama_sampler_init_mirostat_v2(seed, real(stage, "tau"), real(stage, "eta"));
    if (is(stage, "greedy"))
        return llama_sampler_init_greedy();
    if (is(stage, "dist"))
        return llama_sampler_init_dist(seed);
    return NULL;
}

struct llama_sampler *translate_chain(sampler_chain *ours, const struct sequence *sequence,
                                      const char **lacking)
{
    /* llama.cpp has no implicit draw. The call fails harmlessly if the chain has a selector. */
    (void)sampler_chain_add_dist(ours);

    struct llama_sampler_chain_params params = llama_sampler_chain_default_params();
    params.no_perf = true;
    struct llama_sampler *theirs = llama_sampler_chain_init(params);
    for (size_t i = 0; i < sampler_chain_length(ours); i++) {
        const sampler_stage *stage = sampler_chain_stage(ours, i);
        struct llama_sampler *translated = translate(stage, sequence);
        if (!translated) {
            if (lacking)
                *lacking = sampler_stage_name(stage);
            llama_sampler_free(theirs);
            return NULL;
        }
        llama_sampler_chain_add(theirs, translated);
    }
    return theirs;
}
