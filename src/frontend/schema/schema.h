/* The JSON Schema front end. docs/json-schema.md says what it enforces and what it refuses. */
#ifndef SPL_FRONTEND_SCHEMA_SCHEMA_H
#define SPL_FRONTEND_SCHEMA_SCHEMA_H

#include "frontend/schema/layout.h"
#include "frontend/schema/styles.h"
#include "json/json.h"

/* What the caller asks for, beside the front end's options. All zero is SAMPLER_JSON_SCHEMA. */
typedef struct spl_schema_mode {
    bool is_output;         /* the output profile, less the options' `output_rules_off` */
    bool only_objects;      /* as for a tool's arguments, whatever the schema says */
    bool has_distinct_keys; /* no object repeats a key, which the output profile implies */
    const spl_style *style; /* NULL is JSON. A flat style implies `only_objects`. */

    /*
     * A parser must be able to tell where a raw string starts, so a flat style puts no white space
     * around one, beyond its newlines.
     */
    bool is_parsed;
    bool has_no_gaps; /* a flat style has no white space at all, which no option can ask for */

    /* A string with no pattern or format may hold no text of this term. SPL_NOTHING is none. */
    spl_term excluded;
} spl_schema_mode;

/* The white space around the members and the values of a flat style. */
static inline spl_term spl_flat_gap(const spl_front_end *front, spl_schema_mode mode)
{
    return mode.has_no_gaps ? SPL_EMPTY : spl_free_gap(front);
}

/*
 * Gives the term for the JSON texts that satisfy a schema, with no white space around them. A
 * schema that no value satisfies fails at its conflict, unless a rule hides that until linking. For
 * that case, a front end that `is_explaining` only looks for the conflict, and gives no term.
 *
 * In a flat style the term is the members with white space between them, and none around.
 *
 * Each keyword that is dropped or mended appends "pointer: cause" and a NUL to `dropped`, which
 * grows through the front end's allocator and is the caller's to free, even after a failure.
 */
sampler_status spl_schema_compile(const spl_front_end *front, sampler_text text,
                                  spl_schema_mode mode, spl_buffer *dropped, spl_term *term);

/*
 * The same for a value that was read from `text`. It is the root for "$ref", wherever it lies, but
 * the pointers in messages start at the root of the text.
 */
sampler_status spl_schema_compile_value(const spl_front_end *front, sampler_text text,
                                        const spl_json *value, spl_schema_mode mode,
                                        spl_buffer *dropped, spl_term *term);

/* Any value that the mode allows, whatever `no_extra_keys` says. */
sampler_status spl_schema_any_json(const spl_front_end *front, spl_schema_mode mode,
                                   spl_term *term);

#endif
