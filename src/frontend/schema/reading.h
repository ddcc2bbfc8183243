/* What the readers of single keywords share. */
#ifndef SPL_FRONTEND_SCHEMA_READING_H
#define SPL_FRONTEND_SCHEMA_READING_H

#include "frontend/schema/document.h"
#include "frontend/schema/formula.h"

/* One schema object in the course of being read. Each keyword adds tests to it. */
typedef struct spl_reading {
    spl_schema *schema;
    spl_keywords keywords;
    spl_formulas tests;
} spl_reading;

/*
 * The formula of a schema, or with `is_constant` of being equal to an array or an object. Its parts
 * are filled in later, so that neither depth nor recursion in the schema costs stack.
 */
spl_formula *spl_queue_for_reading(spl_schema *schema, const spl_json *value, bool is_constant);

/* The same for a value that must be a schema, once for each. */
spl_formula *spl_subschema(spl_schema *schema, const spl_json *value);

/* In the place of a schema that lenient mode could not read. Any value may pass it, or fail it. */
spl_formula *spl_unknown_schema(spl_schema *schema, const spl_json *source);

void spl_add_formula(spl_reading *reading, spl_formula *formula);

/* Adds a copy of `model`, and returns it. */
spl_formula *spl_add_test(spl_reading *reading, const spl_formula *model);
void spl_add_unenforceable(spl_reading *reading, const spl_json *keyword, spl_types types,
                           const char *cause);

/* These report the keyword as malformed, unless its value is what it needs. */
bool spl_expect_type(spl_schema *schema, const spl_json *value, spl_json_type type);
bool spl_expect_count(spl_schema *schema, const spl_json *value, uint64_t *count);

/*
 * Compiles a pattern that stands at `at`. If that is unsupported, or is a mistake that lenient
 * mode has listed, it returns false with the reason in `*obstacle`, and nothing has failed.
 */
bool spl_read_pattern(spl_schema *schema, const spl_json *at, sampler_text text, spl_term *term,
                      const char **obstacle);

#endif
