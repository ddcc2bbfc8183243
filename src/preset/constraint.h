/* The fields that constrain the output, in all their spellings. */
#ifndef SPL_PRESET_CONSTRAINT_H
#define SPL_PRESET_CONSTRAINT_H

#include "compile/compile.h"
#include "preset/fields.h"

/* All that a request can say about the language of its answer. */
typedef struct spl_constraint {
    const spl_json *json; /* to blame if it does not compile */
    spl_source source;
    bool is_json_mode; /* any object or value, for which the source is a schema of our own */

    /* These reach a grammar through spl_apply_constraint. */
    bool spaced, no_extra_keys;
    bool sets_strict, strict;        /* unless it does, the caller's `lenient` holds */
    sampler_text whitespace_pattern; /* its bytes are NULL if there is none */
} spl_constraint;

/* Changes the caller's options by what the constraint says of layout and strictness. */
void spl_apply_constraint(const spl_constraint *constraint, sampler_grammar_options *options);

/* Readers that give an spl_constraint, or none if the field asks for free text. */
spl_field_reader spl_read_gbnf, spl_read_regex, spl_read_schema, spl_read_choice;
spl_field_reader spl_read_structural_tag, spl_read_filled_regex, spl_read_grammar_field;
spl_field_reader spl_read_response_format, spl_read_text_format, spl_read_format_object;
spl_field_reader spl_read_structured_outputs, spl_read_ollama_format;
spl_field_reader spl_read_ebnf, spl_read_vllm_grammar;

/* llama.cpp's grammar_triggers. */
spl_field_reader spl_read_triggers;

/*
 * Puts what one more field has asked for into `kept`. Two constraints are refused, unless they are
 * the same, or one is a schema and the other only asks for JSON.
 */
sampler_status spl_merge_constraints(const struct spl_request *request, spl_setting *kept,
                                     spl_setting added);

#endif
