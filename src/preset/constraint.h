/* The fields that constrain the output, in all their spellings. */
#ifndef SPL_PRESET_CONSTRAINT_H
#define SPL_PRESET_CONSTRAINT_H

#include "preset/fields.h"

/* All that a request can say about the language of its answer. */
typedef struct spl_constraint {
    const spl_json *json;      /* to blame if it does not compile */
    const sampler_text *texts; /* one source, or the strings of a choice */
    size_t text_count;
    sampler_syntax syntax; /* of the source */
    bool is_choice;
    bool is_json_mode; /* any object, for which the source is a schema of our own */

    /* These reach a grammar through spl_apply_constraint. */
    bool spaced, no_extra_keys;
    bool sets_lenient, lenient;      /* unless it does, the caller's option holds */
    sampler_text whitespace_pattern; /* its bytes are NULL if there is none */
} spl_constraint;

/* Changes the caller's options by what the constraint says of layout and strictness. */
void spl_apply_constraint(const spl_constraint *constraint, sampler_grammar_options *options);

/* Readers that give an spl_constraint, or none if the field asks for free text. */
spl_field_reader spl_read_gbnf, spl_read_regex, spl_read_schema, spl_read_choice;
spl_field_reader spl_read_response_format, spl_read_text_format, spl_read_structured_outputs;

/* llama.cpp's grammar_triggers. */
spl_field_reader spl_read_triggers;

/* Refuses `second`, since `first` constrains the output already. Both are members of objects. */
sampler_status spl_refuse_two_constraints(const struct spl_request *request, const spl_json *first,
                                          const spl_json *second);

#endif
