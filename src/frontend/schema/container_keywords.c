#include "frontend/schema/container_keywords.h"

#include "frontend/schema/value_keywords.h"

/* ---- Items ---------------------------------------------------------------------------------- */

static void add_item_test(spl_reading *reading, const spl_json *source, uint64_t position,
                          spl_formula *inner)
{
    spl_formula test = {.kind = SPL_ITEM, .types = SPL_TYPE_ARRAY, .source = source};
    test.inner = inner;
    test.position = position;
    spl_add_test(reading, &test);
}

static void read_tuple(spl_reading *reading, const spl_json *value)
{
    if (!spl_expect_type(reading->schema, value, SPL_JSON_ARRAY))
        return;
    uint64_t position = 0;
    for (const spl_json *item = spl_json_first(value); item; item = spl_json_next(item))
        add_item_test(reading, item, position++, spl_subschema(reading->schema, item));
}

/* All items from `position` on satisfy the schema if not even one of them fails it. */
void spl_add_later_items(spl_reading *reading, const spl_json *value, spl_formula *inner,
                         uint64_t position)
{
    spl_formula test = {.kind = SPL_CONTAINS, .types = SPL_TYPE_ARRAY, .source = value};
    test.inner = spl_formula_not(reading->schema, inner);
    test.position = position;
    test.count = 1;
    test.flipped = true;
    spl_add_test(reading, &test);
}

static void read_later_items(spl_reading *reading, const spl_json *value, uint64_t position)
{
    spl_add_later_items(reading, value, spl_subschema(reading->schema, value), position);
}

uint64_t spl_tuple_length(const spl_json *tuple)
{
    return spl_json_is(tuple, SPL_JSON_ARRAY) ? tuple->length : 0;
}

static void read_contains(spl_reading *reading, const spl_json *value)
{
    const spl_json *minimum = reading->keywords.at[SPL_KEY_MIN_CONTAINS];
    const spl_json *maximum = reading->keywords.at[SPL_KEY_MAX_CONTAINS];
    spl_formula test = {.kind = SPL_CONTAINS, .types = SPL_TYPE_ARRAY, .source = value};
    test.inner = spl_subschema(reading->schema, value);
    test.count = 1;
    if (minimum && !spl_expect_count(reading->schema, minimum, &test.count))
        return;
    if (test.count > 0)
        spl_add_test(reading, &test);

    if (!maximum || !spl_expect_count(reading->schema, maximum, &test.count))
        return;
    test.source = maximum;
    test.count++;
    test.flipped = true;
    spl_add_test(reading, &test);
}

static void read_unique_items(spl_reading *reading, const spl_json *value)
{
    spl_formula test = {.kind = SPL_UNIQUE, .types = SPL_TYPE_ARRAY, .source = value};
    if (spl_expect_type(reading->schema, value, SPL_JSON_TRUE) && value->type == SPL_JSON_TRUE)
        spl_add_test(reading, &test);
}

/* ---- Members -------------------------------------------------------------------------------- */

/* A PROPERTY test, or without `inner` a HAS_KEY one. */
static spl_formula *new_key_test(spl_schema *schema, const spl_json *source, sampler_text key,
                                 spl_formula *inner)
{
    spl_formula test = {.kind = inner ? SPL_PROPERTY : SPL_HAS_KEY, .types = SPL_TYPE_OBJECT};
    test.source = source;
    test.inner = inner;
    test.name = spl_name_of(schema, key);
    return test.name ? spl_formula_new(schema, &test) : schema->never;
}

spl_formula *spl_has_key_test(spl_schema *schema, const spl_json *member)
{
    return new_key_test(schema, member, spl_json_key(member), NULL);
}

static void list_required(spl_schema *schema, const spl_json *names, spl_formulas *tests)
{
    if (!spl_expect_type(schema, names, SPL_JSON_ARRAY))
        return;
    for (const spl_json *name = spl_json_first(names); name; name = spl_json_next(name)) {
        if (spl_expect_type(schema, name, SPL_JSON_STRING))
            spl_formulas_add(schema, &schema->lasting, tests,
                             new_key_test(schema, names, spl_json_text(name), NULL));
    }
}

static void list_properties(spl_schema *schema, const spl_json *properties, spl_formulas *tests)
{
    if (!properties || !spl_expect_type(schema, properties, SPL_JSON_OBJECT))
        return;
    for (const spl_json *each = spl_json_first(properties); each; each = spl_json_next(each)) {
        if (spl_is_overridden(schema, each))
            continue;
        spl_formula *inner = spl_subschema(schema, each);
        spl_formulas_add(schema, &schema->lasting, tests,
                         new_key_test(schema, each, spl_json_key(each), inner));
    }
}

static spl_formula *new_members_test(spl_schema *schema, const spl_json *source,
                                     spl_selector selector, spl_formula *inner)
{
    spl_formula test = {.kind = SPL_MEMBERS, .types = SPL_TYPE_OBJECT, .source = source};
    test.inner = inner;
    test.selector = spl_schema_take(schema, &schema->lasting, 1, sizeof selector);
    if (!test.selector)
        return schema->never;
    *test.selector = selector;
    return spl_formula_new(schema, &test);
}

static void list_pattern_properties(spl_schema *schema, const spl_json *patterns,
                                    spl_formulas *tests)
{
    if (!patterns || !spl_expect_type(schema, patterns, SPL_JSON_OBJECT))
        return;
    for (const spl_json *each = spl_json_first(patterns); each; each = spl_json_next(each)) {
        if (spl_is_overridden(schema, each))
            continue;
        spl_selector selector = {.has_pattern = true};
        spl_formula refusal = {.kind = SPL_UNENFORCEABLE, .types = SPL_TYPE_OBJECT, .source = each};
        spl_formula *test =
            spl_read_pattern(schema, each, spl_json_key(each), &selector.pattern, &refusal.cause)
                ? new_members_test(schema, each, selector, spl_subschema(schema, each))
                : spl_formula_new(schema, &refusal);
        spl_formulas_add(schema, &schema->lasting, tests, test);
    }
}

/* "properties": {} tests nothing, but it closes an object. So does a pattern that no key has. */
static void read_empty_declaration(spl_reading *reading, const spl_json *value)
{
    spl_schema *schema = reading->schema;
    bool is_empty = value->type >= SPL_JSON_ARRAY && value->length == 0;
    spl_selector no_keys = {.pattern = SPL_NOTHING, .has_pattern = true};
    if (is_empty && spl_follows_rule(schema, SAMPLER_OUTPUT_DECLARED_KEYS))
        spl_add_formula(reading, new_members_test(schema, value, no_keys, schema->always));
}

void spl_read_other_properties(spl_reading *reading, const spl_json *value, spl_formulas covered)
{
    spl_schema *schema = reading->schema;
    spl_formula *inner = spl_subschema(schema, value);
    for (size_t i = 0; i < covered.count; i++) {
        if (covered.items[i]->kind == SPL_UNENFORCEABLE) {
            spl_add_unenforceable(reading, value, SPL_TYPE_OBJECT,
                                  "it depends on a pattern that is not supported");
            return;
        }
    }
    spl_formula *test =
        new_members_test(schema, value, (spl_selector){.exceptions = covered}, inner);
    spl_formulas_add(schema, &schema->lasting, &reading->tests, test);
}

void spl_list_covered_keys(spl_schema *schema, const spl_keywords *keywords, spl_formulas *tests)
{
    list_properties(schema, keywords->at[SPL_KEY_PROPERTIES], tests);
    list_pattern_properties(schema, keywords->at[SPL_KEY_PATTERN_PROPERTIES], tests);
}

static void read_additional_properties(spl_reading *reading, const spl_json *value)
{
    spl_formulas covered = {0};
    spl_list_covered_keys(reading->schema, &reading->keywords, &covered);
    spl_read_other_properties(reading, value, covered);
}

static void read_property_names(spl_reading *reading, const spl_json *value)
{
    spl_formula test = {.kind = SPL_NAMES, .types = SPL_TYPE_OBJECT, .source = value};
    test.inner = spl_subschema(reading->schema, value);
    spl_add_test(reading, &test);
}

/* Either the key is absent, or this is an object that has it and meets its demands. */
static void read_dependency(spl_reading *reading, spl_keyword keyword, const spl_json *value)
{
    spl_schema *schema = reading->schema;
    spl_formula *required = spl_has_key_test(schema, value);
    spl_formula absent = *required;
    absent.flipped = true;

    spl_formula present = {.kind = SPL_ALL_OF, .source = value};
    spl_formula *has_key = spl_formula_not(schema, spl_formula_new(schema, &absent));
    spl_formulas_add(schema, &schema->lasting, &present.parts, has_key);
    if (keyword == SPL_KEY_DEPENDENT_REQUIRED ||
        (keyword == SPL_KEY_DEPENDENCIES && value->type == SPL_JSON_ARRAY))
        list_required(schema, value, &present.parts);
    else
        spl_formulas_add(schema, &schema->lasting, &present.parts, spl_subschema(schema, value));

    spl_formula *either = spl_formula_pair(schema, SPL_ANY_OF, value, has_key->negation,
                                           spl_formula_new(schema, &present));
    spl_formulas_add(schema, &schema->lasting, &reading->tests, either);
}

static void read_dependencies(spl_reading *reading, spl_keyword keyword, const spl_json *value)
{
    if (!spl_expect_type(reading->schema, value, SPL_JSON_OBJECT))
        return;
    for (const spl_json *each = spl_json_first(value); each; each = spl_json_next(each)) {
        if (!spl_is_overridden(reading->schema, each))
            read_dependency(reading, keyword, each);
    }
}

/* ---- Entry points --------------------------------------------------------------------------- */

void spl_read_container_keyword(spl_reading *reading, spl_keyword keyword, const spl_json *value)
{
    const spl_json *const *at = reading->keywords.at;
    switch (keyword) {
    case SPL_KEY_PREFIX_ITEMS:
        read_tuple(reading, value);
        break;
    case SPL_KEY_ITEMS:
        if (value->type == SPL_JSON_ARRAY)
            read_tuple(reading, value);
        else
            read_later_items(reading, value, spl_tuple_length(at[SPL_KEY_PREFIX_ITEMS]));
        break;
    case SPL_KEY_ADDITIONAL_ITEMS:
        if (spl_json_is(at[SPL_KEY_ITEMS], SPL_JSON_ARRAY))
            read_later_items(reading, value, spl_tuple_length(at[SPL_KEY_ITEMS]));
        break;
    case SPL_KEY_CONTAINS:
        read_contains(reading, value);
        break;
    case SPL_KEY_UNIQUE_ITEMS:
        read_unique_items(reading, value);
        break;
    case SPL_KEY_REQUIRED:
        list_required(reading->schema, value, &reading->tests);
        break;
    case SPL_KEY_PROPERTIES:
        list_properties(reading->schema, value, &reading->tests);
        read_empty_declaration(reading, value);
        break;
    case SPL_KEY_PATTERN_PROPERTIES:
        list_pattern_properties(reading->schema, value, &reading->tests);
        read_empty_declaration(reading, value);
        break;
    case SPL_KEY_ADDITIONAL_PROPERTIES:
        read_additional_properties(reading, value);
        break;
    case SPL_KEY_PROPERTY_NAMES:
        read_property_names(reading, value);
        break;
    case SPL_KEY_DEPENDENCIES:
    case SPL_KEY_DEPENDENT_REQUIRED:
    case SPL_KEY_DEPENDENT_SCHEMAS:
        read_dependencies(reading, keyword, value);
        break;
    default:
        break;
    }
}

void spl_read_container_constant(spl_reading *reading, const spl_json *value)
{
    spl_schema *schema = reading->schema;
    spl_formula test = {.kind = SPL_OF_TYPE, .types = spl_type_of(value), .source = value};
    spl_add_test(reading, &test);

    if (value->type == SPL_JSON_ARRAY) {
        uint64_t position = 0;
        for (const spl_json *item = spl_json_first(value); item; item = spl_json_next(item))
            add_item_test(reading, item, position++, spl_constant(schema, item));
        test.kind = SPL_SIZE;
        test.count = value->length;
        spl_add_test(reading, &test);
        test.count++;
        test.flipped = true;
        spl_add_test(reading, &test);
        return;
    }

    spl_selector others = {0};
    for (const spl_json *each = spl_json_first(value); each; each = spl_json_next(each)) {
        if (spl_is_overridden(schema, each))
            continue;
        sampler_text key = spl_json_key(each);
        spl_formula *property = new_key_test(schema, each, key, spl_constant(schema, each));
        spl_formulas_add(schema, &schema->lasting, &others.exceptions, property);
        spl_formulas_add(schema, &schema->lasting, &reading->tests, property);
        spl_formulas_add(schema, &schema->lasting, &reading->tests,
                         new_key_test(schema, each, key, NULL));
    }
    spl_formulas_add(schema, &schema->lasting, &reading->tests,
                     new_members_test(schema, value, others, schema->never));
}
