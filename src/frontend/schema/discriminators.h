/*
 * Seeing at a glance that the parts of a "oneOf" exclude each other, as most do. A discriminator is
 * a "const" or "enum" that has other values in each part, such as a required key "kind" that is
 * "circle" in one and "square" in the next. With one, "oneOf" is as cheap as "anyOf".
 */
#ifndef SPL_FRONTEND_SCHEMA_DISCRIMINATORS_H
#define SPL_FRONTEND_SCHEMA_DISCRIMINATORS_H

#include "frontend/schema/formula.h"

/*
 * Whether each part lists values of its own, for itself or for one required key that all of them
 * share. It takes linear time, where comparing the parts in pairs would not.
 */
bool spl_has_discriminator(spl_schema *schema, spl_formula *one_of);

/* Whether this is a test of the type, of a key's presence, or of a key's value against a list. */
bool spl_tells_apart(spl_schema *schema, const spl_formula *test);

#endif
