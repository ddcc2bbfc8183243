/* Reading schemas into formulas. Only what the root can reach is read, and so checked. */
#ifndef SPL_FRONTEND_SCHEMA_KEYWORDS_H
#define SPL_FRONTEND_SCHEMA_KEYWORDS_H

#include "frontend/schema/formula.h"

/* The formula of the whole document. */
spl_formula *spl_read_document(spl_schema *schema);

#endif
