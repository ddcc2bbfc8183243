/* The terms for strings. */
#ifndef SPL_FRONTEND_SCHEMA_STRINGS_H
#define SPL_FRONTEND_SCHEMA_STRINGS_H

#include "frontend/schema/cases.h"

/* What the strings of a case have between their quotes, or between the marks of a nested style. */
spl_term spl_string_contents(spl_schema *schema, const spl_case *each);
spl_term spl_quoted_string(spl_schema *schema, spl_term contents);

/* The strings of a case as raw text, which the closing mark of the style can follow. */
spl_term spl_raw_string_term(spl_schema *schema, const spl_case *each);

/* The keys that satisfy a formula, without quotes. It lacks some escapings: never subtract it. */
spl_term spl_key_term(spl_schema *schema, spl_formula *formula);

/* Those of some texts that hold nothing which the caller has excluded. */
spl_term spl_without_excluded(spl_schema *schema, spl_term texts);

/* One of `count` sets that divide all keys, such that most patterns have keys in each. */
spl_term spl_share_of_keys(spl_schema *schema, uint32_t index, uint32_t count);

#endif
