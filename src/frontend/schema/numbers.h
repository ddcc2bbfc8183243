/* The terms for numbers. */
#ifndef SPL_FRONTEND_SCHEMA_NUMBERS_H
#define SPL_FRONTEND_SCHEMA_NUMBERS_H

#include "frontend/schema/cases.h"

/* The integers and fractions of a case, as far as its types have them. */
spl_term spl_number_term(spl_schema *schema, const spl_case *each);

/* The shortest notation without an exponent, in the pool. */
sampler_text spl_number_text(spl_schema *schema, spl_pool *pool, const spl_json *number);

#endif
