/* The terms for whole JSON values, without white space around them. */
#ifndef SPL_FRONTEND_SCHEMA_VALUE_TERMS_H
#define SPL_FRONTEND_SCHEMA_VALUE_TERMS_H

#include "frontend/schema/cases.h"

/* The term for a formula, with every rule in it defined. */
spl_term spl_root_term(spl_schema *schema, spl_formula *formula);

/*
 * Whether some value satisfies an unwrapped formula, recursion included. It counts what cannot be
 * enforced as satisfied. Only for a context that `is_explaining`.
 */
bool spl_has_value(spl_schema *schema, spl_formula *formula);

/* An entry, which is a value and the gap after it, for the values that satisfy all of a list. */
spl_term spl_entry_term(spl_schema *schema, const spl_formulas *list);

/* The members of the objects that satisfy a formula, in a flat style, with every rule defined. */
spl_term spl_flat_root_term(spl_schema *schema, spl_formula *formula);

/* The values of a case that have one of these types. */
spl_term spl_case_term(spl_schema *schema, const spl_case *each, spl_types types);

/* Within a probe: the types of a case, less some that no value of it can have. */
spl_types spl_possible_types(spl_schema *schema, const spl_case *each);

/* Refuses the tests of a case that cannot be enforced for these types. */
void spl_refuse_unenforceable(spl_schema *schema, const spl_case *each, spl_types types);

/*
 * Entries between brackets, a comma, and a key, which gets its quotes here, in front of an entry.
 * For `is_checked`, see spl_term_checked.
 */
spl_term spl_container_term(spl_schema *schema, char open, spl_term entries, bool is_checked);
spl_term spl_comma_term(spl_schema *schema, bool is_checked);
spl_term spl_member_term(spl_schema *schema, spl_term key, spl_term entry, bool is_checked);

/* Whether the keys that a schema does not name must differ in every object. */
bool spl_wants_distinct_keys(const spl_schema *schema);

#endif
