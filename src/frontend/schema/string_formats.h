/* The values of the keyword "format" that JSON Schema defines, such as "date". */
#ifndef SPL_FRONTEND_SCHEMA_STRING_FORMATS_H
#define SPL_FRONTEND_SCHEMA_STRING_FORMATS_H

#include "frontend/schema/context.h"

typedef struct spl_string_format spl_string_format;

/* NULL for a name that is only an annotation. */
const spl_string_format *spl_string_format_named(const spl_json *name);

/*
 * Few of these formats are exactly a regex, so each has two terms, in plain escaping: texts that
 * surely have the format and, with `generous`, all that may have it. Subtracting the second leaves
 * only texts that surely lack it.
 */
spl_term spl_string_format_term(spl_schema *schema, const spl_string_format *format, bool generous);

/* The texts that surely have the format, or with `generous` may have it, without escapes. */
spl_term spl_raw_format_term(spl_schema *schema, const spl_string_format *format, bool generous);

/* In characters, or SPL_UNBOUNDED. The terms leave it out, since a length is best applied last. */
uint32_t spl_string_format_max_length(const spl_string_format *format);

#endif
