/* The keywords that test a value itself: its type, its size, its range and what it equals. */
#ifndef SPL_FRONTEND_SCHEMA_VALUE_KEYWORDS_H
#define SPL_FRONTEND_SCHEMA_VALUE_KEYWORDS_H

#include "frontend/schema/reading.h"

/* It ignores other keywords. */
void spl_read_value_keyword(spl_reading *reading, spl_keyword keyword, const spl_json *value);

/* The formula of being equal to a value. */
spl_formula *spl_constant(spl_schema *schema, const spl_json *value);

#endif
