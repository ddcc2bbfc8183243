/* The fields that constrain the output, in all their spellings. */
#ifndef SPL_PRESET_CONSTRAINT_H
#define SPL_PRESET_CONSTRAINT_H

#include "preset/fields.h"

typedef enum spl_constraint_kind {
    SPL_CONSTRAINT_GBNF,
    SPL_CONSTRAINT_REGEX,
    SPL_CONSTRAINT_SCHEMA,
    SPL_CONSTRAINT_CHOICE,
    SPL_CONSTRAINT_ANY_OBJECT
} spl_constraint_kind;

typedef struct spl_constraint {
    spl_constraint_kind kind;
    const spl_json *json;      /* to blame if it does not compile */
    const sampler_text *texts; /* the source, or the strings of a choice */
    size_t text_count;
    bool compact, no_extra_keys; /* as in sampler_grammar_options */
    bool sets_lenient, lenient;  /* unless it does, the caller's option holds */
} spl_constraint;

/* Readers that give an spl_constraint, or none if the field asks for free text. */
spl_field_reader spl_read_gbnf, spl_read_regex, spl_read_schema, spl_read_choice;
spl_field_reader spl_read_response_format, spl_read_text_format, spl_read_structured_outputs;

/* llama.cpp's grammar_triggers. */
spl_field_reader spl_read_triggers;

/* Refuses `second`, since `first` constrains the output already. Both are members of objects. */
sampler_status spl_refuse_two_constraints(const struct spl_request *request, const spl_json *first,
                                          const spl_json *second);

#endif
