/* The keywords about the items of an array and the members of an object. */
#ifndef SPL_FRONTEND_SCHEMA_CONTAINER_KEYWORDS_H
#define SPL_FRONTEND_SCHEMA_CONTAINER_KEYWORDS_H

#include "frontend/schema/reading.h"

/* It ignores other keywords. */
void spl_read_container_keyword(spl_reading *reading, spl_keyword keyword, const spl_json *value);

/* Adds the tests of being equal to an array or an object. */
void spl_read_container_constant(spl_reading *reading, const spl_json *value);

#endif
