/*
 * The ways to write the characters of a JSON string. There are three escapings, each within the
 * next:
 *
 *   canonical   escapes only where JSON needs one, and the short ones where they exist
 *   plain       printable ASCII as in canonical; every other character in any way
 *   free        every character in any way
 *
 * So "a" may be \u0061 only in free escaping, and U+00E9 may be \u00e9 in plain escaping too.
 *
 * Keys and listed strings are canonical, so that their bytes are forced. Strings with no constraint
 * but a length are free. Whatever is intersected or subtracted is plain. Terms subtract bytes, and
 * that subtracts a value only if the removed side has every way in which the kept side writes it.
 *
 * "x-guidance" can ban escapes. Free escaping lacks those. Plain escaping keeps them, since it must
 * still match a canonical text, and loses them only in spl_without_banned_escapes.
 */
#ifndef SPL_FRONTEND_SCHEMA_ESCAPING_H
#define SPL_FRONTEND_SCHEMA_ESCAPING_H

#include "frontend/schema/context.h"

/* The text in canonical escaping, which is `text` itself or lies in the pool. */
sampler_text spl_escape_text(spl_schema *schema, spl_pool *pool, sampler_text text);

spl_term spl_canonical_text(spl_schema *schema, sampler_text text);
spl_term spl_plain_text(spl_schema *schema, sampler_text text);

/* Any one character. */
spl_term spl_plain_char(spl_schema *schema);
spl_term spl_free_char(spl_schema *schema);

/* Any text, in plain escaping. */
spl_term spl_any_plain_text(spl_schema *schema);

/* For texts that the schema does not fix, once all tests have been applied to them. */
spl_term spl_without_banned_escapes(spl_schema *schema, spl_term texts);

/* The texts of a regex, in plain escaping. A failure goes to `error` alone. */
sampler_status spl_escaped_regex(spl_schema *schema, sampler_text text, bool search, spl_term *term,
                                 sampler_error *error);

/*
 * The texts of a regex that is known to compile, without any escapes: for the raw strings of a
 * style. The text must outlive the schema's compilation.
 */
spl_term spl_raw_regex(spl_schema *schema, sampler_text text, bool search);

/* `inside` between two ASCII marks. */
spl_term spl_enclose(spl_schema *schema, char open, spl_term inside, char close);

#endif
