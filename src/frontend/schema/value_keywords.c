#include "frontend/schema/value_keywords.h"

#include "frontend/cursor.h"
#include "frontend/schema/string_formats.h"
#include "json/decimal.h"

/* ---- Constants ------------------------------------------------------------------------------ */

static bool is_container(const spl_json *value)
{
    return value->type == SPL_JSON_ARRAY || value->type == SPL_JSON_OBJECT;
}

static const char too_many_places[] = "a number has digits over 400 places from the point";

static bool has_too_many_places(const spl_json *value)
{
    if (value->type != SPL_JSON_NUMBER)
        return false;
    spl_decimal number = spl_json_decimal(value);
    return number.top > SPL_MAX_PLACES || number.bottom < -SPL_MAX_PLACES;
}

/* A listed integer keeps the type of fractions too: without it, 1 could not be written 1.0. */
static spl_types listed_types(const spl_json *value)
{
    return value->type == SPL_JSON_NUMBER ? SPL_TYPES_NUMBER : spl_type_of(value);
}

spl_formula *spl_constant(spl_schema *schema, const spl_json *value)
{
    if (is_container(value))
        return spl_queue_for_reading(schema, value, true);
    if (has_too_many_places(value)) {
        spl_formula refusal = {.kind = SPL_UNENFORCEABLE, .types = SPL_TYPES_ALL, .source = value};
        refusal.cause = too_many_places;
        return spl_formula_new(schema, &refusal);
    }
    spl_formula listed = {.kind = SPL_LISTED, .types = listed_types(value), .source = value};
    return spl_formula_new(schema, &listed);
}

/* ---- Types and values ----------------------------------------------------------------------- */

typedef struct type_name {
    char name[8];
    spl_types types;
} type_name;

/* The first STANDARD_TYPE_NAMES are JSON Schema's. The rest come from Python's type hints. */
enum { STANDARD_TYPE_NAMES = 7 };
static const type_name type_names[] = {
    {"string", SPL_TYPE_STRING},   {"object", SPL_TYPE_OBJECT},    {"array", SPL_TYPE_ARRAY},
    {"integer", SPL_TYPE_INTEGER}, {"boolean", SPL_TYPES_BOOLEAN}, {"number", SPL_TYPES_NUMBER},
    {"null", SPL_TYPE_NULL},       {"str", SPL_TYPE_STRING},       {"dict", SPL_TYPE_OBJECT},
    {"list", SPL_TYPE_ARRAY},      {"tuple", SPL_TYPE_ARRAY},      {"int", SPL_TYPE_INTEGER},
    {"bool", SPL_TYPES_BOOLEAN},   {"float", SPL_TYPES_NUMBER},
};

static bool equals_in_any_case(const spl_json *string, const char *lower_case)
{
    size_t length = 0;
    while (length < string->length && lower_case[length] &&
           (string->bytes[length] | ('a' ^ 'A')) == lower_case[length])
        length++;
    return length == string->length && !lower_case[length];
}

static spl_types types_named(spl_schema *schema, const spl_json *name)
{
    if (!spl_expect_type(schema, name, SPL_JSON_STRING))
        return SPL_TYPES_ALL;
    for (size_t i = 0; i < STANDARD_TYPE_NAMES; i++) {
        if (spl_json_is_text(name, type_names[i].name))
            return type_names[i].types;
    }
    for (size_t i = 0; i < SPL_COUNT_OF(type_names) && schema->options->lenient; i++) {
        if (equals_in_any_case(name, type_names[i].name)) {
            spl_schema_note(schema, name, "not a type of JSON Schema, but read as the like one");
            return type_names[i].types;
        }
    }
    spl_schema_malformed(schema, name,
                         "unknown type \"%.*s\"; the types are null, boolean, integer, number, "
                         "string, array and object",
                         spl_quoted_length(name->bytes, name->length), name->bytes);
    return SPL_TYPES_ALL;
}

static void read_type(spl_reading *reading, const spl_json *value)
{
    spl_formula test = {.kind = SPL_OF_TYPE, .source = value};
    if (value->type == SPL_JSON_ARRAY) {
        for (const spl_json *name = spl_json_first(value); name; name = spl_json_next(name))
            test.types |= types_named(reading->schema, name);
    } else {
        test.types = types_named(reading->schema, value);
    }
    spl_add_test(reading, &test);
}

static void read_enum(spl_reading *reading, const spl_json *value)
{
    spl_schema *schema = reading->schema;
    if (!spl_expect_type(schema, value, SPL_JSON_ARRAY))
        return;
    spl_formula scalars = {.kind = SPL_LISTED, .source = value};
    spl_formula any = {.kind = SPL_ANY_OF, .source = value};
    for (const spl_json *item = spl_json_first(value); item; item = spl_json_next(item)) {
        if (has_too_many_places(item)) {
            spl_add_unenforceable(reading, value, SPL_TYPES_ALL, too_many_places);
            return;
        }
        if (is_container(item))
            spl_formulas_add(schema, &schema->lasting, &any.parts, spl_constant(schema, item));
        else
            scalars.types |= listed_types(item);
    }
    if (any.parts.count > 0)
        spl_formulas_add(schema, &schema->lasting, &any.parts, spl_formula_new(schema, &scalars));
    spl_add_test(reading, any.parts.count > 0 ? &any : &scalars);
}

static void read_size(spl_reading *reading, const spl_json *value, spl_types type, bool is_maximum)
{
    uint64_t count;
    if (!spl_expect_count(reading->schema, value, &count))
        return;
    if (!is_maximum && count > SPL_MAX_REPEAT) {
        spl_add_unenforceable(reading, value, type, "a minimum size above 2^31 is not supported");
    } else if (is_maximum || count > 0) {
        spl_formula test = {.kind = SPL_SIZE, .types = type, .source = value};
        test.count = count + is_maximum;
        test.flipped = is_maximum;
        spl_add_test(reading, &test);
    }
}

/* ---- Numbers and strings -------------------------------------------------------------------- */

static void read_number_test(spl_reading *reading, const spl_json *value, spl_formula_kind kind,
                             bool flipped)
{
    if (!spl_expect_type(reading->schema, value, SPL_JSON_NUMBER))
        return;
    spl_decimal number = spl_json_decimal(value);
    if (kind == SPL_MULTIPLE && (number.negative || spl_decimal_is_zero(&number))) {
        spl_schema_malformed(reading->schema, value, "expected a number above 0");
    } else if (has_too_many_places(value)) {
        spl_add_unenforceable(reading, value, SPL_TYPES_NUMBER, too_many_places);
    } else {
        spl_formula test = {.kind = kind, .types = SPL_TYPES_NUMBER, .source = value};
        test.bound = value;
        test.flipped = flipped;
        spl_add_test(reading, &test);
    }
}

static void read_bound(spl_reading *reading, const spl_json *value, bool is_maximum)
{
    spl_keyword modifier = is_maximum ? SPL_KEY_EXCLUSIVE_MAXIMUM : SPL_KEY_EXCLUSIVE_MINIMUM;
    const spl_json *exclusive = reading->keywords.at[modifier];

    /* In draft 4 the exclusive keyword is a boolean, which modifies its neighbour. */
    if (value == exclusive && (value->type == SPL_JSON_TRUE || value->type == SPL_JSON_FALSE))
        return;
    bool is_exclusive = value == exclusive || spl_json_is(exclusive, SPL_JSON_TRUE);
    read_number_test(reading, value, is_exclusive == is_maximum ? SPL_AT_LEAST : SPL_ABOVE,
                     is_maximum);
}

static void read_string_pattern(spl_reading *reading, const spl_json *value)
{
    if (!spl_expect_type(reading->schema, value, SPL_JSON_STRING))
        return;
    spl_formula test = {.kind = SPL_PATTERN, .types = SPL_TYPE_STRING, .source = value};
    const char *obstacle = NULL;
    if (spl_read_pattern(reading->schema, value, spl_json_text(value), &test.pattern, &obstacle))
        spl_add_test(reading, &test);
    else if (obstacle)
        spl_add_unenforceable(reading, value, SPL_TYPE_STRING, obstacle);
}

static void read_string_format(spl_reading *reading, const spl_json *value)
{
    if (!spl_expect_type(reading->schema, value, SPL_JSON_STRING))
        return;
    spl_formula test = {.kind = SPL_STRING_FORMAT, .types = SPL_TYPE_STRING, .source = value};
    test.format = spl_string_format_named(value);
    if (test.format)
        spl_add_test(reading, &test);
}

void spl_read_value_keyword(spl_reading *reading, spl_keyword keyword, const spl_json *value)
{
    switch (keyword) {
    case SPL_KEY_TYPE:
        read_type(reading, value);
        break;
    case SPL_KEY_ENUM:
        read_enum(reading, value);
        break;
    case SPL_KEY_CONST:
        spl_add_formula(reading, spl_constant(reading->schema, value));
        break;
    case SPL_KEY_MINIMUM:
    case SPL_KEY_EXCLUSIVE_MINIMUM:
        read_bound(reading, value, false);
        break;
    case SPL_KEY_MAXIMUM:
    case SPL_KEY_EXCLUSIVE_MAXIMUM:
        read_bound(reading, value, true);
        break;
    case SPL_KEY_MULTIPLE_OF:
        read_number_test(reading, value, SPL_MULTIPLE, false);
        break;
    case SPL_KEY_PATTERN:
        read_string_pattern(reading, value);
        break;
    case SPL_KEY_FORMAT:
        read_string_format(reading, value);
        break;
    case SPL_KEY_MIN_LENGTH:
    case SPL_KEY_MAX_LENGTH:
        read_size(reading, value, SPL_TYPE_STRING, keyword == SPL_KEY_MAX_LENGTH);
        break;
    case SPL_KEY_MIN_ITEMS:
    case SPL_KEY_MAX_ITEMS:
        read_size(reading, value, SPL_TYPE_ARRAY, keyword == SPL_KEY_MAX_ITEMS);
        break;
    case SPL_KEY_MIN_PROPERTIES:
    case SPL_KEY_MAX_PROPERTIES:
        read_size(reading, value, SPL_TYPE_OBJECT, keyword == SPL_KEY_MAX_PROPERTIES);
        break;
    default:
        break;
    }
}
