/* Large texts from templates (see template.h), and what becomes of them. */
#ifndef TESTS_LIMITS_TEXTS_H
#define TESTS_LIMITS_TEXTS_H

#include "support/grammar.h"

/* Besides the syntaxes of sampler_grammar_new. A turn is a format, a newline and a request. */
enum { TOOL_LIST = 100, TURN };

/* To be given to free(). */
char *expand(const char *template, size_t count);

/* The grammar or NULL. A NULL vocabulary is the byte vocabulary. */
sampler_grammar *try_template(const sampler_vocab *vocab, sampler_syntax syntax,
                              const char *template, size_t count,
                              const sampler_grammar_options *options, sampler_error *error);

/* A grammar over the byte vocabulary. */
sampler_grammar *compile_template(sampler_syntax syntax, const char *template, size_t count,
                                  const sampler_grammar_options *options);

bool matches_template(sampler_grammar *grammar, const char *template, size_t count);

/* The source compiles with `most`, and with one more is refused in these words. */
struct edge {
    const char *source;
    size_t most;
    const char *sentence; /* if not NULL, a template of one */
    const char *words;
};

void check_edges(sampler_syntax syntax, sampler_status status, const struct edge *edges,
                 size_t count);

/* `count` distinct tokens of four letters or digits, of which the last is the end token. */
sampler_vocab *new_numbered_vocab(size_t count);

/* The vocabulary must be such a one. Under it, a mask holds just what a regex calls for. */
void check_numbered_mask(const sampler_vocab *vocab);

#endif
