/* libsampler in a llama.cpp program, by both routes of sampler_llama.h. */
#include "picker.h"
#include "tool.h"

#include <sampler_llama.h>

/* Lets a request name tokens by their text. */
static size_t tokenize(void *vocab, sampler_text text, sampler_token *tokens, size_t capacity)
{
    int32_t count = llama_tokenize(vocab, text.bytes, (int32_t)text.length, tokens,
                                   (int32_t)capacity, false, true);
    return (size_t)abs(count);
}

static sampler_grammar_options layout_of(const struct options *options)
{
    return (sampler_grammar_options){.size = sizeof(sampler_grammar_options),
                                     .compact = options->compact,
                                     .spaced = options->spaced};
}

sampler_chain *chain_from_options(const struct options *options, const struct model *model,
                                  const sampler_vocab *vocab)
{
    size_t vocab_size = (size_t)llama_vocab_n_tokens(model->vocab);
    if (options->chain)
        return make_chain(options->chain, vocab_size, options->seed, NULL);

    struct file request = options->request;
    if (!request.path)
        request = (struct file){.path = "the preset", .bytes = "{}", .length = 2};
    sampler_grammar_options layout = layout_of(options);
    sampler_request_options settings = {
        .size = sizeof settings,
        .seed = options->seed,
        .vocab = vocab,
        .tokenize = tokenize,
        .grammar_options = &layout,
        .context = (void *)model->vocab,
        .format = options->format,
    };
    sampler_error error;
    sampler_chain *chain = sampler_chain_new_from_request(
        vocab_size, options->preset, request.bytes, request.length, &settings, &error);
    if (!chain)
        die("%s: %s", request.path, error.message);
    return chain;
}

/* The grammar comes first, so that the filters choose among allowed tokens. */
static void prepend_grammar(sampler_chain *chain, const sampler_vocab *vocab,
                            const struct options *options)
{
    const struct file *file = &options->grammar;
    sampler_grammar_options settings = layout_of(options);
    sampler_error error;
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, options->syntax, file->bytes, file->length, &settings, &error);
    sampler_stage *stage = grammar ? sampler_stage_new_grammar(grammar, &error) : NULL;
    if (!stage)
        die("%s: %s", file->path, error.message);
    sampler_grammar_free(grammar);
    require_ok(chain, sampler_chain_insert(chain, 0, stage));
}

static sampler_chain *new_chain(const struct options *options, const struct model *model)
{
    sampler_vocab *vocab = NULL;
    if (options->grammar.path || !options->chain) {
        sampler_error error;
        vocab = sampler_llama_vocab_new(model->vocab, &error);
        if (!vocab)
            die("%s", error.message);
    }
    sampler_chain *chain = chain_from_options(options, model, vocab);
    if (options->grammar.path)
        prepend_grammar(chain, vocab, options);
    sampler_vocab_free(vocab);

    require_ok(chain, sampler_chain_prompt(chain, model->prompt, (size_t)model->prompt_length));
    return chain;
}

static llama_token pick_directly(void *chain, struct llama_context *context)
{
    sampler_token token = SAMPLER_NO_TOKEN;
    require_ok(chain, sampler_llama_sample(chain, context, -1, &token));
    return token;
}

static void free_chain(void *chain)
{
    sampler_chain_free(chain);
}

static llama_token pick_through_adapter(void *sampler, struct llama_context *context)
{
    llama_token token = llama_sampler_sample(sampler, context, -1);
    const sampler_error *error = sampler_llama_error(llama_sampler_chain_get(sampler, 0));
    if (error)
        die("%s", error->message);
    return token;
}

static void free_adapter(void *sampler)
{
    llama_sampler_free(sampler);
}

struct picker libsampler_picker(const struct options *options, const struct model *model)
{
    sampler_chain *chain = new_chain(options, model);
    if (options->route == ROUTE_DIRECT)
        return (struct picker){pick_directly, free_chain, chain};

    struct llama_sampler *adapter = sampler_llama_new(chain, llama_vocab_eos(model->vocab));
    if (!adapter)
        die("out of memory");
    /* llama.cpp keeps its array of candidates between steps only for a chain of its own. */
    struct llama_sampler *host = llama_sampler_chain_init(llama_sampler_chain_default_params());
    llama_sampler_chain_add(host, adapter);
    return (struct picker){pick_through_adapter, free_adapter, host};
}
