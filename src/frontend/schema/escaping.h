/*
 * How the characters of a JSON string are escaped. There are three levels, each within the next:
 *
 *   canonical   escapes only where JSON needs one, and the short ones where they exist
 *   plain       printable ASCII as in canonical; every other character in any way
 *   free        every character in any way
 *
 * Keys and listed strings are canonical, so that their bytes are forced. Whatever is intersected or
 * subtracted is plain: a difference of bytes is one of values only if the removed side has every
 * spelling of the kept side. Strings with no constraint but a length are free.
 */
#ifndef SPL_FRONTEND_SCHEMA_ESCAPING_H
#define SPL_FRONTEND_SCHEMA_ESCAPING_H

#include "frontend/schema/context.h"

/* The canonical spelling, which is `text` itself or lies in the pool. */
sampler_text spl_escape_text(spl_schema *schema, spl_pool *pool, sampler_text text);

spl_term spl_canonical_text(spl_schema *schema, sampler_text text);
spl_term spl_plain_text(spl_schema *schema, sampler_text text);

/* Any one character. */
spl_term spl_plain_char(spl_schema *schema);
spl_term spl_free_char(spl_schema *schema);

/* Any text, in plain spelling. */
spl_term spl_any_plain_text(spl_schema *schema);

/* A regex in plain spelling. A failure goes to `error` alone. */
sampler_status spl_escaped_regex(spl_schema *schema, sampler_text text, bool search, spl_term *term,
                                 sampler_error *error);

/* `inside` between two ASCII marks. */
spl_term spl_enclose(spl_schema *schema, char open, spl_term inside, char close);

#endif
