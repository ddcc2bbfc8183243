/* Saying why no value satisfies a schema. It runs only after compiling has found that none does. */
#ifndef SPL_FRONTEND_SCHEMA_CONFLICTS_H
#define SPL_FRONTEND_SCHEMA_CONFLICTS_H

#include "frontend/schema/formula.h"

/*
 * If no value satisfies `root`, fails with SAMPLER_ERROR_INVALID at the keyword to blame. Needs a
 * context that `is_explaining`.
 */
void spl_report_conflict(spl_schema *schema, spl_formula *root);

#endif
