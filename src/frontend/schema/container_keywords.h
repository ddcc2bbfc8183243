/* The keywords about the items of an array and the members of an object. */
#ifndef SPL_FRONTEND_SCHEMA_CONTAINER_KEYWORDS_H
#define SPL_FRONTEND_SCHEMA_CONTAINER_KEYWORDS_H

#include "frontend/schema/reading.h"

/* It ignores other keywords. */
void spl_read_container_keyword(spl_reading *reading, spl_keyword keyword, const spl_json *value);

/* Adds the tests of being equal to an array or an object. */
void spl_read_container_constant(spl_reading *reading, const spl_json *value);

/* ---- For unevaluated.c ---------------------------------------------------------------------- */

/* The length of "prefixItems", or of "items" as a list; 0 for NULL or any other value. */
uint64_t spl_tuple_length(const spl_json *tuple);

/* `inner` applies to the items from `position` on, for the keyword `value`. */
void spl_add_later_items(spl_reading *reading, const spl_json *value, spl_formula *inner,
                         uint64_t position);

/* That an object has the key which this member of the schema has. */
spl_formula *spl_has_key_test(spl_schema *schema, const spl_json *member);

/* Adds the tests of "properties" and "patternProperties" to a lasting list. */
void spl_list_covered_keys(spl_schema *schema, const spl_keywords *keywords, spl_formulas *tests);

/* The schema `value` applies to the keys that none of the tests in `covered` is about. */
void spl_read_other_properties(spl_reading *reading, const spl_json *value, spl_formulas covered);

#endif
