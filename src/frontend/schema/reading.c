#include "frontend/schema/reading.h"

#include "frontend/schema/escaping.h"
#include "json/decimal.h"

#include <string.h>

spl_formula *spl_queue_for_reading(spl_schema *schema, const spl_json *value, bool is_constant)
{
    spl_formula model = {.kind = SPL_ALL_OF, .source = value, .is_constant = is_constant};
    spl_formula *formula = spl_formula_new(schema, &model);
    spl_formulas_add(schema, &schema->lasting, &schema->read, formula);
    return formula;
}

spl_formula *spl_unknown_schema(spl_schema *schema, const spl_json *source)
{
    spl_formula unknown = {.kind = SPL_UNENFORCEABLE, .types = SPL_TYPES_ALL, .source = source};
    unknown.cause = "it is malformed";
    return spl_formula_new(schema, &unknown);
}

spl_formula *spl_subschema(spl_schema *schema, const spl_json *value)
{
    if (value->type == SPL_JSON_TRUE || value->type == SPL_JSON_FALSE)
        return value->type == SPL_JSON_TRUE ? schema->always : schema->never;
    if (value->type != SPL_JSON_OBJECT) {
        spl_schema_malformed(schema, value,
                             "expected a schema, which is an object or a boolean, not %s",
                             spl_json_type_name(value->type));
        return spl_unknown_schema(schema, value);
    }
    spl_formula **slot = spl_formula_slot(schema, value);
    if (!*slot)
        *slot = spl_queue_for_reading(schema, value, false);
    return *slot;
}

void spl_add_formula(spl_reading *reading, spl_formula *formula)
{
    spl_formulas_add(reading->schema, &reading->schema->lasting, &reading->tests, formula);
}

spl_formula *spl_add_test(spl_reading *reading, const spl_formula *model)
{
    spl_formula *test = spl_formula_new(reading->schema, model);
    spl_add_formula(reading, test);
    return test;
}

void spl_add_unenforceable(spl_reading *reading, const spl_json *keyword, spl_types types,
                           const char *cause)
{
    spl_formula test = {
        .kind = SPL_UNENFORCEABLE, .types = types, .source = keyword, .cause = cause};
    spl_add_test(reading, &test);
}

bool spl_expect_type(spl_schema *schema, const spl_json *value, spl_json_type type)
{
    bool matches = value->type == type || (type == SPL_JSON_TRUE && value->type == SPL_JSON_FALSE);
    if (!matches)
        spl_schema_malformed(schema, value, "expected %s, not %s", spl_json_type_name(type),
                             spl_json_type_name(value->type));
    return matches;
}

bool spl_expect_count(spl_schema *schema, const spl_json *value, uint64_t *count)
{
    if (!spl_expect_type(schema, value, SPL_JSON_NUMBER))
        return false;
    if (!spl_json_count(value, count)) {
        spl_schema_malformed(schema, value, "expected a whole number, 0 or more");
        return false;
    }
    /* Leaves room to add one, and is beyond every limit either way. */
    *count = *count < UINT64_MAX ? *count : UINT64_MAX - 1;
    return true;
}

/* The regex's own message without its line and column, which are not those of the document. */
static const char *pattern_cause(const sampler_error *error)
{
    const char *colon = error->line > 0 ? strstr(error->message, ": ") : NULL;
    return colon ? colon + 2 : error->message;
}

bool spl_read_pattern(spl_schema *schema, const spl_json *at, sampler_text text, spl_term *term,
                      const char **obstacle)
{
    spl_term *known = spl_schema_recall(schema, &schema->owners.patterns, text);
    if (known) {
        *term = *known;
        return true;
    }

    sampler_error error = {0};
    sampler_status status = spl_escaped_regex(schema, text, true, term, &error);
    const char *cause = pattern_cause(&error);
    if (status == SAMPLER_ERROR_UNSUPPORTED) {
        char *copy = spl_schema_take(schema, &schema->lasting, strlen(cause) + 1, 1);
        *obstacle = copy ? memcpy(copy, cause, strlen(cause) + 1) : NULL;
    } else if (status == SAMPLER_ERROR_SYNTAX) {
        spl_schema_malformed(schema, at, "bad pattern, at its character %u: %s",
                             (unsigned)error.column, cause);
        *obstacle = "it is malformed";
    } else if (status != SAMPLER_OK) {
        spl_schema_fail(schema, status, at, "%s", cause);
    } else if ((known = spl_schema_take(schema, &schema->lasting, 1, sizeof *known))) {
        *known = *term;
        spl_schema_remember(schema, &schema->owners.patterns, text, known);
    }
    return status == SAMPLER_OK;
}
