/* The terms for objects. */
#ifndef SPL_FRONTEND_SCHEMA_OBJECTS_H
#define SPL_FRONTEND_SCHEMA_OBJECTS_H

#include "frontend/schema/cases.h"

/* With `is_flat`, only the members, as the schema's flat style writes them. */
spl_term spl_object_term(spl_schema *schema, const spl_case *each, bool is_flat);

/* Within a probe: false only if no object agrees with the facts. */
bool spl_object_may_exist(spl_schema *schema, const spl_case *each);

#endif
