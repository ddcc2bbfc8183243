/* Reading schemas into formulas. Only what the root can reach is read, and so checked. */
#ifndef SPL_SCHEMA_KEYWORDS_H
#define SPL_SCHEMA_KEYWORDS_H

#include "schema/document.h"
#include "schema/formula.h"

/* The formula of the whole document. */
spl_formula *spl_read_document(spl_schema *schema);

/* ---- For the readers of single keywords ----------------------------------------------------- */

/* One schema object in the course of being read. Each keyword adds tests to it. */
typedef struct spl_reading {
    spl_schema *schema;
    spl_keywords keywords;
    spl_formulas tests;
} spl_reading;

/* The formula of a schema, or of being equal to a value. Its parts are filled in later. */
spl_formula *spl_subschema(spl_schema *schema, const spl_json *value);
spl_formula *spl_constant(spl_schema *schema, const spl_json *value);

/* Adds a copy of `model`, and returns it. */
spl_formula *spl_add_test(spl_reading *reading, const spl_formula *model);
void spl_add_unenforceable(spl_reading *reading, const spl_json *keyword, spl_types types,
                           const char *cause);

/* These fail unless the value is what its keyword needs. */
bool spl_expect_type(spl_schema *schema, const spl_json *value, spl_json_type type);
bool spl_expect_count(spl_schema *schema, const spl_json *value, uint64_t *count);

/*
 * Compiles a pattern that stands at `at`. If that is not a mistake but unsupported, it returns
 * false with the reason in `*obstacle`, and nothing has failed.
 */
bool spl_read_pattern(spl_schema *schema, const spl_json *at, sampler_text text, spl_term *term,
                      const char **obstacle);

/* The keywords about the insides of arrays and objects. Others are ignored. */
void spl_read_container_keyword(spl_reading *reading, spl_keyword keyword, const spl_json *value);
void spl_read_container_constant(spl_reading *reading, const spl_json *value);

#endif
