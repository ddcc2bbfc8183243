/*
 * Chains from the JSON of a request, as llama.cpp's server, OpenAI, vLLM or transformers reads it.
 * docs/presets.md lists the fields.
 */
#ifndef SAMPLER_REQUEST_H
#define SAMPLER_REQUEST_H

#include "chain.h"
#include "forced.h"
#include "grammar.h"
#include "samplers.h"
#include "watermark.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Whose JSON it is, which decides the names, the defaults and the order of the stages. */
typedef int32_t sampler_preset;
enum {
    SAMPLER_PRESET_LLAMA_CPP,   /* a request to its server */
    SAMPLER_PRESET_OPENAI,      /* a completion request */
    SAMPLER_PRESET_VLLM,        /* its sampling parameters */
    SAMPLER_PRESET_TRANSFORMERS /* a generation_config.json */
};

typedef struct sampler_request_options {
    size_t size;
    const sampler_allocator *allocator;
    const sampler_chain_options *chain_options;
    uint64_t seed; /* if the request has none, or asks for a random one */

    /* A model's settings, for the fields that the request leaves unset. */
    sampler_text defaults;
    sampler_preset defaults_preset;

    /* A field that needs one of these is refused without it. */
    const sampler_vocab *vocab; /* for grammars, end tokens and DRY's breakers */
    const sampler_budget_options *reasoning;
    sampler_tokenize_fn *tokenize;

    /*
     * Lets requests share grammars. `find_grammar` returns a reference of its own (see
     * sampler_grammar_retain), or NULL; the grammar is then compiled and shown to `keep_grammar`.
     * Under one vocabulary, equal keys are equal grammars.
     */
    const sampler_grammar_options *grammar_options;
    sampler_grammar *(*find_grammar)(void *context, sampler_text key);
    void (*keep_grammar)(void *context, sampler_text key, sampler_grammar *grammar);
    void *context;

    /*
     * How the model writes its reasoning and its calls: a built-in name such as "hermes", or a
     * description in JSON (docs/chat.md). With it, the request's tools, its constraint and its
     * reasoning become one grammar, so it needs `vocab`. Without it, tools are ignored.
     */
    const char *format;

    uint32_t reply_flags; /* read only by sampler_reply_new: see reply.h */

    /*
     * The host's watermark, or NULL. A request may turn it off or bring its own, unless the host
     * enforces it: the fields about watermarks then have no effect.
     */
    const sampler_watermark *watermark;
    bool enforces_watermark;
} sampler_request_options;

/*
 * The chain that a request asks for, or NULL. A null field is unset, and one that is not about
 * sampling is ignored. One that is wrong or cannot be honoured is refused by name.
 */
SAMPLER_API sampler_chain *sampler_chain_new_from_request(size_t vocab_size, sampler_preset preset,
                                                          const char *json, size_t length,
                                                          const sampler_request_options *options,
                                                          sampler_error *error);

#ifdef __cplusplus
}
#endif

#endif
