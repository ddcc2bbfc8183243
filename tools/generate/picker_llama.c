/* llama.cpp's own samplers, for comparison. They get the parameters of our chain. */
#include "picker.h"
#include "tool.h"
#include "translate.h"

#include <sampler_llama.h>

struct samplers {
    struct llama_sampler *chain;
    struct llama_sampler *grammar; /* or NULL */
    bool redraws;
    llama_token_data *candidates;
    size_t vocab_size;
};

static struct llama_sampler *new_chain(const struct options *options, const struct model *model)
{
    sampler_vocab *vocab = options->chain ? NULL : sampler_llama_vocab_new(model->vocab, NULL);
    sampler_chain *ours = chain_from_options(options, model, vocab);
    struct sequence sequence = {
        .vocab_size = (size_t)llama_vocab_n_tokens(model->vocab),
        .seed = options->seed,
        .most_tokens = (size_t)model->prompt_length + (size_t)model->room,
    };
    const char *lacking;
    struct llama_sampler *chain = translate_chain(ours, &sequence, &lacking);
    if (!chain)
        die("this '%s' is not translated into llama.cpp's samplers", lacking);
    for (int32_t i = 0; i < model->prompt_length; i++)
        llama_sampler_accept(chain, model->prompt[i]);
    sampler_chain_free(ours);
    sampler_vocab_free(vocab);
    return chain;
}

static struct llama_sampler *new_grammar(const struct options *options, const struct model *model)
{
    if (options->syntax != SAMPLER_GBNF)
        die("llama.cpp's C interface takes only GBNF");
    struct llama_sampler *grammar =
        llama_sampler_init_grammar(model->vocab, options->grammar.bytes, "root");
    if (!grammar)
        die("%s: llama.cpp refuses it", options->grammar.path);
    return grammar;
}

static llama_token draw(struct samplers *samplers, const float *logits, bool masked)
{
    for (size_t i = 0; i < samplers->vocab_size; i++)
        samplers->candidates[i] = (llama_token_data){.id = (llama_token)i, .logit = logits[i]};
    llama_token_data_array array = {samplers->candidates, samplers->vocab_size, -1, false};
    if (masked)
        llama_sampler_apply(samplers->grammar, &array);
    llama_sampler_apply(samplers->chain, &array);
    if (array.selected < 0)
        die("llama.cpp selected no token");
    return array.data[array.selected].id;
}

static bool allows(struct llama_sampler *grammar, llama_token token)
{
    llama_token_data candidate = {.id = token};
    llama_token_data_array array = {&candidate, 1, -1, false};
    llama_sampler_apply(grammar, &array);
    return !isinf(candidate.logit);
}

/*
 * llama.cpp's own programs redraw: that spares most of the masks, but after a filter it does not
 * give the distribution that masking first does.
 */
static llama_token pick(void *state, struct llama_context *context)
{
    struct samplers *samplers = state;
    struct llama_sampler *grammar = samplers->grammar;
    const float *logits = llama_get_logits_ith(context, -1);
    if (!logits)
        die("the model gives no logits");

    llama_token token = draw(samplers, logits, grammar && !samplers->redraws);
    if (grammar && samplers->redraws && !allows(grammar, token))
        token = draw(samplers, logits, true);
    if (grammar)
        llama_sampler_accept(grammar, token);
    llama_sampler_accept(samplers->chain, token);
    return token;
}

static void free_samplers(void *state)
{
    struct samplers *samplers = state;
    llama_sampler_free(samplers->chain);
    llama_sampler_free(samplers->grammar);
    free(samplers->candidates);
    free(samplers);
}

struct picker llama_picker(const struct options *options, const struct model *model)
{
    struct samplers *samplers = allocate(1, sizeof *samplers);
    samplers->chain = new_chain(options, model);
    samplers->grammar = options->grammar.path ? new_grammar(options, model) : NULL;
    samplers->redraws = options->route == ROUTE_LLAMA_REDRAW;
    samplers->vocab_size = (size_t)llama_vocab_n_tokens(model->vocab);
    samplers->candidates = allocate(samplers->vocab_size, sizeof *samplers->candidates);
    return (struct picker){pick, free_samplers, samplers};
}
