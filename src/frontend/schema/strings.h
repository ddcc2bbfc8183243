/* The terms for strings. */
#ifndef SPL_FRONTEND_SCHEMA_STRINGS_H
#define SPL_FRONTEND_SCHEMA_STRINGS_H

#include "frontend/schema/cases.h"

/* The strings of a case, with their quotes. */
spl_term spl_string_term(spl_schema *schema, const spl_case *each);

/* The keys that satisfy a formula, without quotes. It may lack some escapings, so never subtract
 * it. */
spl_term spl_key_term(spl_schema *schema, spl_formula *formula);

#endif
