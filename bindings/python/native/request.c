/* Chains and replies from a request. */
#include "arrays.h"
#include "callbacks.h"
#include "functions.h"
#include "values.h"

typedef struct request {
    size_t vocab_size;
    sampler_preset preset;
    sampler_text json;
    sampler_request_options options;

    /* What the options point to. The library uses none of it after the call. */
    sampler_chain_options chain_options;
    sampler_budget_options reasoning;
    callbacks context;
} request;

static sampler_sequence sequence_member(py_call *call, PyObject *record, const char *name)
{
    sampler_sequence sequence = {0};
    sequence.tokens = read_tokens(call, member(call, record, name), name, &sequence.count);
    return sequence;
}

static void read_reasoning(py_call *call, PyObject *from, request *self)
{
    self->reasoning.size = sizeof self->reasoning;
    self->reasoning.start = sequence_member(call, from, "start");
    self->reasoning.end = sequence_member(call, from, "end");
    self->reasoning.message = sequence_member(call, from, "message");
    self->reasoning.started = bool_member(call, from, "started");
    self->reasoning.vocab = self->options.vocab;
    self->options.reasoning = from ? &self->reasoning : NULL;
}

static void read_callbacks(py_call *call, PyObject *from, request *self)
{
    callbacks *context = &self->context;
    context->call = call;
    context->tokenize = member(call, from, "tokenize");
    context->find_grammar = member(call, from, "find_grammar");
    context->keep_grammar = member(call, from, "keep_grammar");
    self->options.tokenize = context->tokenize ? call_tokenize : NULL;
    self->options.find_grammar = context->find_grammar ? call_find_grammar : NULL;
    self->options.keep_grammar = context->keep_grammar ? call_keep_grammar : NULL;
    self->options.context = context;
}

/* `from` is a dict of all that the request needs, which libsampler/request.py makes. */
static void read_request(py_call *call, PyObject *from, request *self)
{
    *self = (request){.options.size = sizeof self->options,
                      .chain_options.size = sizeof self->chain_options};
    self->vocab_size = size_member(call, from, "vocab_size");
    self->preset = int32_member(call, from, "preset");
    self->json = read_text(member(call, from, "request"), "request");
    self->chain_options.strict = bool_member(call, from, "strict");
    self->context.vocab = claim_handle(call, member(call, from, "vocab"), VOCAB);

    sampler_request_options *options = &self->options;
    options->chain_options = &self->chain_options;
    options->seed = read_unsigned(member(call, from, "seed"), "seed", UINT64_MAX);
    options->defaults = read_text(member(call, from, "defaults"), "defaults");
    options->defaults_preset = int32_member(call, from, "defaults_preset");
    options->vocab = self->context.vocab ? self->context.vocab->object : NULL;
    options->grammar_options = read_grammar_options(call, member(call, from, "grammar_options"));
    options->format = string_member(call, from, "format");
    options->reply_flags = (uint32_t)int32_member(call, from, "flags");
    options->watermark = read_watermark(call, member(call, from, "watermark"));
    options->enforces_watermark = bool_member(call, from, "enforces_watermark");
    read_reasoning(call, member(call, from, "reasoning"), self);
    read_callbacks(call, from, self);
}

static PyObject *chain_from_request(py_call *call, PyObject *const *arguments)
{
    request self;
    read_request(call, arguments[0], &self);
    if (!unlock(call))
        return NULL;
    sampler_error error;
    sampler_chain *chain = sampler_chain_new_from_request(
        self.vocab_size, self.preset, self.json.bytes, self.json.length, &self.options, &error);
    return new_handle(call, CHAIN, chain, &error);
}

static PyObject *reply_new(py_call *call, PyObject *const *arguments)
{
    request self;
    read_request(call, arguments[0], &self);
    if (!unlock(call))
        return NULL;
    sampler_error error;
    sampler_reply *reply = sampler_reply_new(self.vocab_size, self.preset, self.json.bytes,
                                             self.json.length, &self.options, &error);
    return new_handle(call, REPLY, reply, &error);
}

const py_function request_functions[] = {
    {"chain_from_request", chain_from_request, 1},
    {"reply_new", reply_new, 1},
    {0},
};
