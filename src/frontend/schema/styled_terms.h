/* The terms that a style (styles.h) has in the place of JSON's keys, members and strings. */
#ifndef SPL_FRONTEND_SCHEMA_STYLED_TERMS_H
#define SPL_FRONTEND_SCHEMA_STYLED_TERMS_H

#include "frontend/schema/cases.h"

/* Any text that does not hold the mark which ends a raw string. */
spl_term spl_any_raw_text(spl_schema *schema);

/* In a nested style: raw text between its two marks. */
spl_term spl_marked_string(spl_schema *schema, spl_term raw);

/* A declared key without quotes, and all that an undeclared one may be. */
spl_term spl_bare_key(spl_schema *schema, sampler_text key);
spl_term spl_any_bare_key(spl_schema *schema);

/* In a flat style: one whole member, for the values that satisfy all of a list. */
spl_term spl_flat_member(spl_schema *schema, spl_term key, const spl_formulas *formulas);

#endif
