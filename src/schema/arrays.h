/* The terms for arrays. */
#ifndef SPL_SCHEMA_ARRAYS_H
#define SPL_SCHEMA_ARRAYS_H

#include "schema/cases.h"

spl_term spl_array_term(spl_schema *schema, const spl_case *each);

/* Within a probe: false only if no array agrees with the facts. */
bool spl_array_may_exist(spl_schema *schema, const spl_case *each);

#endif
