/*
 * A chat model's vocabulary and tokenizer. It has a token for each byte, and the special tokens of
 * all the built-in formats. In every text of these tests, ' stands for ".
 */
#ifndef TESTS_TURN_MODEL_H
#define TESTS_TURN_MODEL_H

#include "support/grammar.h"

enum {
    MAX_TEXT = 8192,
    MAX_VOCAB = 512, /* room for a row of the model's logits */
    LLAMA = SAMPLER_PRESET_LLAMA_CPP,
    OPENAI = SAMPLER_PRESET_OPENAI,
    VLLM = SAMPLER_PRESET_VLLM
};

/* A request's members for two tools: brew(tea, cups), which needs its tea, and pour(). */
#define BREW_SCHEMA                                                                                \
    "{'type': 'object', 'properties': {'tea': {'type': 'string'}, 'cups': {'type': 'integer'}}, "  \
    "'required': ['tea']}"
#define TOOL(name, schema)                                                                         \
    "{'type': 'function', 'function': {'name': '" name "', 'parameters': " schema "}}"
#define TOOLS "'tools': [" TOOL("brew", BREW_SCHEMA) ", " TOOL("pour", "{'properties': {}}") "]"

/* A request's member for the answer {"n": 1}, with any integer. */
#define ANSWER_SCHEMA                                                                              \
    "{'type': 'object', 'properties': {'n': {'type': 'integer'}}, 'required': ['n']}"
#define JSON_ANSWER                                                                                \
    "'response_format': {'type': 'json_schema', 'json_schema': {'schema': " ANSWER_SCHEMA "}}"

#define HERMES_CALL(name, arguments)                                                               \
    "<tool_call>\n{'name': '" name "', 'arguments': " arguments "}\n</tool_call>"

/* cmocka's group fixtures. */
int load_model(void **state);
int unload_model(void **state);

const sampler_vocab *model_vocab(void);
size_t model_vocab_size(void);
sampler_token token_spelt(const char *spelling);

/* The longest token at each place. One that follows a ` is spelt out in bytes instead. */
size_t tokenize_marked(const char *text, sampler_token *tokens, size_t capacity);

/* With the vocabulary and its tokenizer. `format` may be NULL. */
sampler_request_options model_options(const char *format);

/* The first gives NULL and the error, and the others must succeed. */
sampler_chain *try_turn(sampler_preset preset, const char *json,
                        const sampler_request_options *options, sampler_error *error);
sampler_chain *new_turn_with(sampler_preset preset, const char *json,
                             const sampler_request_options *options);
sampler_chain *new_turn(const char *format, const char *json);

/* A chain with only this grammar, which it takes. */
sampler_chain *chain_of_grammar(sampler_grammar *grammar, const sampler_error *error);
sampler_chain *new_constrained(sampler_syntax syntax, const char *source,
                               const sampler_grammar_options *options);
sampler_error source_error(sampler_syntax syntax, const char *source);

/* Whether the chain could draw the token. A grammar's mask and its check must agree on that. */
bool may_draw(sampler_chain *chain, sampler_token token);

/* Accepts a text, which must be allowed. */
void say(sampler_chain *chain, const char *text);

/*
 * Takes a chain, which it frees, the outputs that it allows, and those that it does not. Each list
 * comes from OUTPUTS. An output gets the end token </s>, unless it ends in another. One that ends
 * in ... gets none: it only has to be a possible start, or must not even be that.
 */
#define assert_outputs(...) check_outputs(HERE, __VA_ARGS__)
#define OUTPUTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_OUTPUTS ((const char *const[]){NULL})

void check_outputs(struct place place, sampler_chain *chain, const char *const *allowed,
                   const char *const *refused);

/* The entries of sampler_grammar_dropped for the chain's grammar, one to a line. */
const char *dropped_by(sampler_chain *chain);

#endif
