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

/* Takes a schema that must compile, and its options. The grammar is over the byte vocabulary. */
#define new_schema(...) new_schema_at(HERE, __VA_ARGS__)

static inline sampler_grammar *new_schema_at(struct place place, const char *schema,
                                             const sampler_grammar_options *options)
{
    struct json_text json = requote(schema);
    sampler_vocab *vocab = new_byte_vocab();
    sampler_error error;
    sampler_grammar *grammar = sampler_grammar_new(vocab, SAMPLER_JSON_SCHEMA, json.bytes,
                                                   strlen(json.bytes), options, &error);
    sampler_vocab_free(vocab);
    if (!grammar) {
        print_error("%u:%u: %s, in: %s\n", error.line, error.column, error.message, json.bytes);
        _fail(place.file, place.line);
    }
    return grammar;
}

/* The grammar matches each of the texts, which are separated by '|', or else none of them. */
#define check_texts(grammar, texts, expected) check_texts_at(HERE, grammar, texts, expected)

/* Takes a schema, its options, the texts that it must match and those that it must not. */
#define check_schema(...) check_schema_at(HERE, __VA_ARGS__)

static inline void check_texts_at(struct place place, sampler_grammar *grammar, const char *texts,
                                  bool expected)
{
    struct json_text json = requote(texts);
    for (char *text = strtok(json.bytes, "|"); text; text = strtok(NULL, "|"))
        check_matches(place, grammar, text, expected);
}

static inline void check_schema_at(struct place place, const char *schema,
                                   const sampler_grammar_options *options, const char *accepted,
                                   const char *rejected)
{
    note_case("%s", schema);
    sampler_grammar *grammar = new_schema_at(place, schema, options);
    check_texts_at(place, grammar, accepted, true);
    check_texts_at(place, grammar, rejected, false);
    sampler_grammar_free(grammar);
}

#endif
