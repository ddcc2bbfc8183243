/* Splitting a formula into cases, which may overlap. */
#ifndef SPL_FRONTEND_SCHEMA_CASES_H
#define SPL_FRONTEND_SCHEMA_CASES_H

#include "frontend/schema/facts.h"

/* The cases for values of these types, in the scratch pool. Some may turn out to be empty. */
spl_case *spl_split_into_cases(spl_schema *schema, spl_formula *formula, spl_types types);

/* A probe: false only if no value satisfies all of the list. */
bool spl_may_hold(spl_schema *schema, const spl_formulas *list);

#endif
