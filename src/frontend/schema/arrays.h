/* The terms for arrays. */
#ifndef SPL_FRONTEND_SCHEMA_ARRAYS_H
#define SPL_FRONTEND_SCHEMA_ARRAYS_H

#include "frontend/schema/cases.h"

spl_term spl_array_term(spl_schema *schema, const spl_case *each);

/* Within a probe: false only if no array agrees with the facts. */
bool spl_array_may_exist(spl_schema *schema, const spl_case *each);

/* As spl_count_values, for a case that has arrays. */
uint64_t spl_count_arrays(spl_schema *schema, const spl_case *each, uint32_t enough);

#endif
