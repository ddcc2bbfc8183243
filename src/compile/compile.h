/* Making a grammar with a front end. */
#ifndef SPL_COMPILE_COMPILE_H
#define SPL_COMPILE_COMPILE_H

#include "frontend/frontend.h"

typedef struct spl_compiled spl_compiled;

/* Runs a front end on its `input`, whose type is the caller's own. */
typedef sampler_status spl_front_end_fn(const spl_front_end *front, const void *input,
                                        spl_compiled *result);

/* What a front end gives. */
struct spl_compiled {
    spl_term start;
    spl_term needed;      /* a part of it that must match some text too; SPL_EMPTY for none */
    const char *if_empty; /* the message, should it match nothing */
    const char *text;     /* with `at`, the place to blame for that, if there is one */
    const char *at;
    spl_buffer *dropped; /* the grammar's, for a schema to add to */

    /* A copy of the options, in which the front end may change those for a late start. */
    sampler_grammar_options *options;

    /* If the options have triggers, those do not count between these marks. */
    spl_reasoning_marks reasoning;

    /*
     * If not NULL, it is run on the same input when linking leaves nothing. By failing with
     * SAMPLER_ERROR_INVALID it gives a better message than `if_empty`.
     */
    spl_front_end_fn *explain;
};

/* `length` is that of the input's text, for the work limit. */
sampler_grammar *spl_compile(const sampler_vocab *vocab, spl_front_end_fn *front_end,
                             const void *input, size_t length, const sampler_grammar_options *given,
                             sampler_error *error);

/* What an answer must be: one text in a syntax, or any one of some strings. */
typedef struct spl_source {
    const sampler_text *texts;
    size_t count;
    sampler_syntax syntax;
    bool is_choice;
    bool is_forgiving; /* as for a front end */
} spl_source;

/* Checks a source, and gives the length for spl_compile. */
sampler_status spl_measure_source(const spl_source *source, const sampler_grammar_options *options,
                                  size_t *length, sampler_error *error);

/* The front end whose input is an spl_source that has been measured. */
spl_front_end_fn spl_from_source;

/* Refuses a text that is too long or not UTF-8, and makes its pointer usable. */
sampler_status spl_check_text(sampler_text *text, sampler_error *error);

/* The text of a file without its byte order mark. The second call also checks it. */
sampler_text spl_source_text(sampler_text text);
sampler_status spl_check_source(sampler_text *text, sampler_error *error);

#endif
