/* "unevaluatedProperties" and "unevaluatedItems", which apply to what nothing else looks at. */
#ifndef SPL_FRONTEND_SCHEMA_UNEVALUATED_H
#define SPL_FRONTEND_SCHEMA_UNEVALUATED_H

#include "frontend/schema/reading.h"

void spl_read_unevaluated(spl_reading *reading, const spl_json *value, bool of_items);

#endif
