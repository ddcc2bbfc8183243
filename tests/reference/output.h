/* What a matcher must answer, worked out one token at a time and with nothing remembered. */
#ifndef TESTS_REFERENCE_OUTPUT_H
#define TESTS_REFERENCE_OUTPUT_H

#include "reference/earley.h"

/* The rules that an output must keep. */
struct rules {
    const sampler_piece *pieces;
    size_t count;
    const sampler_grammar_options *options;
    bool *is_text; /* one flag a token */
    struct earley earley;
};

enum phase { PHASE_REFUSED, PHASE_FREE, PHASE_GRAMMAR, PHASE_ENDED };
enum { MAX_FREE_TEXT = 4096 };

/* How far an output has come. A copy is a snapshot. */
struct output {
    enum phase phase;
    bool has_begun;
    bool was_triggered;
    size_t column;
    size_t free_length;
    char free_text[MAX_FREE_TEXT];
};

/*
 * The arguments must outlive the rules. A regex trigger may use ASCII letters and spaces, a leading
 * `^`, `*` after a letter or space, and one group that runs to its end. With triggers,
 * `literals_are_text` must be set.
 */
void rules_init(struct rules *rules, struct tree *tree, const sampler_piece *pieces, size_t count,
                const sampler_grammar_options *options);
void rules_free(struct rules *rules);

struct output output_start(struct rules *rules);

/* A token that is not allowed leads to PHASE_REFUSED. */
void output_append(struct rules *rules, struct output *output, sampler_token token);

bool output_allows(struct rules *rules, const struct output *output, sampler_token token);
bool output_can_end(const struct rules *rules, const struct output *output);
size_t output_forced(struct rules *rules, const struct output *output, char *bytes,
                     size_t capacity);

#endif
