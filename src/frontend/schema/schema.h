/* The JSON Schema front end. docs/json-schema.md says what it enforces and what it refuses. */
#ifndef SPL_FRONTEND_SCHEMA_SCHEMA_H
#define SPL_FRONTEND_SCHEMA_SCHEMA_H

#include "frontend/frontend.h"
#include "json/json.h"

/*
 * Gives the term for the JSON texts that satisfy a schema, with no white space around them. A
 * schema that no value satisfies fails at its conflict, unless a rule hides that until linking. For
 * that case, a front end that `is_explaining` only looks for the conflict, and gives no term.
 *
 * In lenient mode, each dropped keyword appends "pointer: cause" and a NUL to `dropped`, which
 * grows through the front end's allocator and is the caller's to free, even after a failure.
 */
sampler_status spl_schema_compile(const spl_front_end *front, sampler_text text,
                                  spl_buffer *dropped, spl_term *term);

/*
 * The same for a value that was read from `text`. It is the root for "$ref", wherever it lies, but
 * the pointers in messages start at the root of the text.
 */
sampler_status spl_schema_compile_value(const spl_front_end *front, sampler_text text,
                                        const spl_json *value, spl_buffer *dropped, spl_term *term);

/* Any JSON value, or any object. Of the schema options, only those for white space apply. */
sampler_status spl_schema_any_json(const spl_front_end *front, bool only_objects, spl_term *term);

/* The white space that the options allow between two tokens of JSON. */
spl_term spl_schema_gap(const spl_front_end *front);

#endif
