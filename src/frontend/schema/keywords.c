#include "frontend/schema/keywords.h"

#include "frontend/schema/container_keywords.h"
#include "frontend/schema/unevaluated.h"
#include "frontend/schema/value_keywords.h"

/* ---- Logic ---------------------------------------------------------------------------------- */

static void read_reference(spl_reading *reading, const spl_json *value)
{
    spl_schema *schema = reading->schema;
    if (!spl_expect_type(schema, value, SPL_JSON_STRING))
        return;
    const char *obstacle = NULL;
    const spl_json *target = spl_follow_reference(schema, value, &obstacle);
    if (obstacle)
        spl_add_unenforceable(reading, value, SPL_TYPES_ALL, obstacle);
    else if (!target)
        spl_add_formula(reading, spl_unknown_schema(schema, value));
    if (!target)
        return;
    spl_formula reference = {.kind = SPL_ALL_OF, .source = value};
    spl_formulas_add(schema, &schema->lasting, &reference.parts, spl_subschema(schema, target));
    spl_add_test(reading, &reference);
}

static void read_combination(spl_reading *reading, const spl_json *value, spl_formula_kind kind)
{
    spl_schema *schema = reading->schema;
    if (!spl_expect_type(schema, value, SPL_JSON_ARRAY))
        return;
    spl_formula combination = {.kind = value->length == 1 ? SPL_ALL_OF : kind, .source = value};
    for (const spl_json *part = spl_json_first(value); part; part = spl_json_next(part))
        spl_formulas_add(schema, &schema->lasting, &combination.parts, spl_subschema(schema, part));
    spl_add_test(reading, &combination);
}

static void read_not(spl_reading *reading, const spl_json *value)
{
    spl_formula *inner = spl_subschema(reading->schema, value);
    spl_add_test(reading, &(spl_formula){.kind = SPL_NOT, .source = value, .inner = inner});
}

static void read_condition(spl_reading *reading, const spl_json *value)
{
    spl_schema *schema = reading->schema;
    const spl_json *then = reading->keywords.at[SPL_KEY_THEN];
    const spl_json *otherwise = reading->keywords.at[SPL_KEY_ELSE];
    if (!then && !otherwise)
        return;

    spl_formula *met = spl_subschema(schema, value);
    spl_formula *unmet = spl_formula_not(schema, met);
    if (then)
        met = spl_formula_pair(schema, SPL_ALL_OF, value, met, spl_subschema(schema, then));
    if (otherwise)
        unmet =
            spl_formula_pair(schema, SPL_ALL_OF, value, unmet, spl_subschema(schema, otherwise));
    spl_add_formula(reading, spl_formula_pair(schema, SPL_ANY_OF, value, met, unmet));
}

/* ---- Schemas -------------------------------------------------------------------------------- */

static void read_keyword(spl_reading *reading, spl_keyword keyword, const spl_json *value)
{
    switch (keyword) {
    case SPL_KEY_REF:
    case SPL_KEY_DYNAMIC_REF:
    case SPL_KEY_RECURSIVE_REF:
        read_reference(reading, value);
        break;
    case SPL_KEY_ALL_OF:
        read_combination(reading, value, SPL_ALL_OF);
        break;
    case SPL_KEY_ANY_OF:
        read_combination(reading, value, SPL_ANY_OF);
        break;
    case SPL_KEY_ONE_OF:
        read_combination(reading, value,
                         reading->schema->guidance.coerces_one_of ? SPL_ANY_OF : SPL_ONE_OF);
        break;
    case SPL_KEY_NOT:
        read_not(reading, value);
        break;
    case SPL_KEY_IF:
        read_condition(reading, value);
        break;
    case SPL_KEY_UNEVALUATED_ITEMS:
    case SPL_KEY_UNEVALUATED_PROPERTIES:
        spl_read_unevaluated(reading, value, keyword == SPL_KEY_UNEVALUATED_ITEMS);
        break;
    default:
        spl_read_value_keyword(reading, keyword, value);
        spl_read_container_keyword(reading, keyword, value);
    }
}

/*
 * OpenAPI's "nullable" lets null through every test that could refuse it. The tests of one type
 * never do. The others get null as an alternative one by one, so that the keys keep their order.
 */
static void read_nullable(spl_reading *reading, const spl_json *nullable)
{
    spl_schema *schema = reading->schema;
    spl_formula null = {.kind = SPL_OF_TYPE, .types = SPL_TYPE_NULL, .source = nullable};
    for (size_t i = 0; i < reading->tests.count; i++) {
        spl_formula *test = reading->tests.items[i];
        bool is_simple = test->kind == SPL_OF_TYPE || test->kind == SPL_LISTED;
        if (test->kind > SPL_LISTED || (is_simple && test->types & SPL_TYPE_NULL))
            continue;
        if (test->kind == SPL_OF_TYPE)
            test->types |= SPL_TYPE_NULL;
        else
            reading->tests.items[i] = spl_formula_pair(schema, SPL_ANY_OF, test->source, test,
                                                       spl_formula_new(schema, &null));
        spl_schema_note(schema, nullable, "null is allowed, as in OpenAPI");
    }
}

/* The tests keep the order of the text, since the declared order of an object's keys is theirs. */
static void read_schema_object(spl_reading *reading, const spl_json *object)
{
    spl_keywords_of(reading->schema, object, &reading->keywords);
    for (const spl_json *member = spl_json_first(object); member; member = spl_json_next(member)) {
        spl_keyword keyword = spl_keyword_of(reading->schema, member);
        if (reading->keywords.at[keyword] == member)
            read_keyword(reading, keyword, member);
    }
    if (!spl_follows_rule(reading->schema, SAMPLER_OUTPUT_NULLABLE))
        return;
    const spl_json *nullable = spl_json_get(object, "nullable");
    if (spl_json_is(nullable, SPL_JSON_TRUE))
        read_nullable(reading, nullable);
}

spl_formula *spl_read_document(spl_schema *schema)
{
    spl_formula *root = spl_subschema(schema, schema->root);
    spl_pool earlier = schema->scratch;
    for (size_t i = 0; i < schema->read.count && spl_schema_work(schema, 1); i++) {
        spl_formula *formula = schema->read.items[i];
        spl_reading reading = {.schema = schema};
        if (formula->is_constant)
            spl_read_container_constant(&reading, formula->source);
        else
            read_schema_object(&reading, formula->source);
        formula->parts = reading.tests;
        spl_pool_rewind(&schema->scratch, earlier);
    }
    spl_formula_check_loops(schema);
    return root;
}
