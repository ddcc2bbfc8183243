/* The chain that the command line asks for: in a reply, or as a llama_sampler. */
#include "picker.h"
#include "tool.h"

#include <sampler_llama.h>

static sampler_grammar_options layout_of(const struct options *options)
{
    return (sampler_grammar_options){.size = sizeof(sampler_grammar_options),
                                     .compact = options->compact,
                                     .spaced = options->spaced};
}

/* It points to `layout`. */
static sampler_request_options request_options_of(const struct options *options,
                                                  const struct model *model,
                                                  const sampler_vocab *vocab,
                                                  const sampler_grammar_options *layout)
{
    return (sampler_request_options){
        .size = sizeof(sampler_request_options),
        .seed = options->seed,
        .vocab = vocab,
        .tokenize = sampler_llama_tokenize,
        .grammar_options = layout,
        .context = (void *)model->vocab,
        .format = options->format,
        .watermark = options->watermark.size ? &options->watermark : NULL,
    };
}

static struct file request_of(const struct options *options)
{
    return options->request.path ? options->request
                                 : (struct file){.path = "the preset", .bytes = "{}", .length = 2};
}

sampler_chain *chain_from_options(const struct options *options, const struct model *model,
                                  const sampler_vocab *vocab)
{
    size_t vocab_size = (size_t)llama_vocab_n_tokens(model->vocab);
    if (options->chain)
        return make_chain(options->chain, vocab_size, options->seed, NULL);

    struct file request = request_of(options);
    sampler_grammar_options layout = layout_of(options);
    sampler_request_options settings = request_options_of(options, model, vocab, &layout);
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

static sampler_vocab *new_vocab(const struct model *model)
{
    sampler_error error;
    sampler_vocab *vocab = sampler_llama_vocab_new(model->vocab, &error);
    if (!vocab)
        die("%s", error.message);
    return vocab;
}

/* Takes `vocab`, which may be NULL if there is no grammar file. */
static void start_sequence(sampler_chain *chain, sampler_vocab *vocab,
                           const struct options *options, const struct model *model)
{
    if (options->grammar.path)
        prepend_grammar(chain, vocab, options);
    sampler_vocab_free(vocab);
    require_ok(chain, sampler_chain_prompt(chain, model->prompt, (size_t)model->prompt_length));
    if (options->finishes_within)
        require_ok(chain, sampler_chain_finish_within(chain, (size_t)model->room));
}

sampler_reply *reply_from_options(const struct options *options, const struct model *model)
{
    sampler_vocab *vocab = new_vocab(model);
    struct file request = request_of(options);
    sampler_grammar_options layout = layout_of(options);
    sampler_request_options settings = request_options_of(options, model, vocab, &layout);
    sampler_error error;
    sampler_reply *reply =
        options->chain ? sampler_reply_new_from_chain(chain_from_options(options, model, vocab),
                                                      vocab, NULL, &error)
                       : sampler_reply_new(sampler_vocab_size(vocab), options->preset,
                                           request.bytes, request.length, &settings, &error);
    if (!reply)
        die("%s: %s", options->chain ? "the chain" : request.path, error.message);
    start_sequence(sampler_reply_chain(reply), vocab, options, model);
    return reply;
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
    sampler_vocab *vocab = options->grammar.path || !options->chain ? new_vocab(model) : NULL;
    sampler_chain *chain = chain_from_options(options, model, vocab);
    start_sequence(chain, vocab, options, model);

    struct llama_sampler *adapter = sampler_llama_new(chain, llama_vocab_eos(model->vocab));
    if (!adapter)
        die("out of memory");
    /* llama.cpp keeps its array of candidates between steps only for a chain of its own. */
    struct llama_sampler *host = llama_sampler_chain_init(llama_sampler_chain_default_params());
    llama_sampler_chain_add(host, adapter);
    return (struct picker){pick_through_adapter, free_adapter, host};
}
