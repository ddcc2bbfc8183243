/* JSON within C is easier to read with ' for ". These calls take it that way. */
#ifndef TESTS_SCHEMA_QUOTES_H
#define TESTS_SCHEMA_QUOTES_H

#include "support/grammar.h"

struct json_text {
    char bytes[1024];
};

static inline struct json_text requote(const char *text)
{
    struct json_text json = {{0}};
    with_double_quotes(text, json.bytes, sizeof json.bytes);
    return json;
}

static inline sampler_grammar *new_schema(const char *schema,
                                          const sampler_grammar_options *options)
{
    struct json_text json = requote(schema);
    return new_byte_grammar(SAMPLER_JSON_SCHEMA, json.bytes, options);
}

/* The texts are separated by '|'. */
static inline void check_texts(sampler_grammar *grammar, const char *texts, bool expected)
{
    struct json_text json = requote(texts);
    for (char *text = strtok(json.bytes, "|"); text; text = strtok(NULL, "|"))
        check_matches(HERE, grammar, text, expected);
}

static inline void check_schema(const char *schema, const sampler_grammar_options *options,
                                const char *accepted, const char *rejected)
{
    note_case("%s", schema);
    sampler_grammar *grammar = new_schema(schema, options);
    check_texts(grammar, accepted, true);
    check_texts(grammar, rejected, false);
    sampler_grammar_free(grammar);
}

#endif
