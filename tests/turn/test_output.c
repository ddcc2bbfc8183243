/* The output profile, rule by rule. */
#include "turn/model.h"

#define OUTPUT(schema) new_constrained(SAMPLER_JSON_OUTPUT, schema, NULL)
#define WITHOUT(rule, schema)                                                                      \
    new_constrained(SAMPLER_JSON_OUTPUT, schema, OPTIONS(.output_rules_off = (rule)))
#define OBJECT(more) "{'type': 'object', " more "}"
#define DIGITS_20 "12345678901234567890"

static void an_object_that_declares_keys_is_closed(void)
{
#define PERSON OBJECT("'properties': {'name': {}, 'age': {}}, 'required': ['name', 'age']")
    assert_outputs(OUTPUT(PERSON), OUTPUTS("{'name': 1, 'age': 1}"),
                   OUTPUTS("{'x...", "{'name': 1, 'age': 1,...", "{'age..."));
    assert_outputs(OUTPUT(OBJECT("'properties': {}")), OUTPUTS("{}"), OUTPUTS("{'..."));
    assert_outputs(OUTPUT(OBJECT("'patternProperties': {'^x': {}}")), OUTPUTS("{'x1': 1}"),
                   OUTPUTS("{'y..."));
    assert_outputs(WITHOUT(SAMPLER_OUTPUT_DECLARED_KEYS, PERSON),
                   OUTPUTS("{'x': 0, 'name': 1, 'age': 1}"), NO_OUTPUTS);
    assert_outputs(new_constrained(SAMPLER_JSON_SCHEMA, PERSON, NULL),
                   OUTPUTS("{'x': 0, 'name': 1, 'age': 1}"), NO_OUTPUTS);
}

static void the_keys_of_every_schema_that_applies_are_declared(void)
{
    assert_outputs(OUTPUT(OBJECT("'allOf': [{'properties': {'a': {}}}, {'$ref': '#/$defs/b'}], "
                                 "'required': ['c'], '$defs': {'b': {'properties': {'b': {}}}}")),
                   OUTPUTS("{'a': 1, 'b': 1, 'c': 1}"), OUTPUTS("{'c': 1, 'd..."));
    assert_outputs(OUTPUT(OBJECT("'properties': {'a': {}}, 'if': {'required': ['a']}, 'then': "
                                 "{'properties': {'b': {}}}")),
                   OUTPUTS("{'a': 1, 'b': 1}"), OUTPUTS("{'b': 1}"));
    assert_outputs(OUTPUT(OBJECT("'properties': {'a': {}}, 'dependentRequired': {'a': ['b']}")),
                   OUTPUTS("{'a': 1, 'b': 1}"), OUTPUTS("{'a': 1}", "{'b': 1}"));
    assert_outputs(
        OUTPUT(OBJECT("'oneOf': [{'properties': {'a': {'type': 'null'}}, 'required': ['a']}, "
                      "{'properties': {'b': {'type': 'null'}}, 'required': ['b']}]")),
        OUTPUTS("{'a': null}", "{'b': null}"), OUTPUTS("{'a': null,..."));
}

static void closing_does_not_change_what_a_negation_tests(void)
{
    assert_outputs(
        OUTPUT(
            OBJECT("'properties': {'a': {}, 'b': {}}, 'not': {'properties': {'a': {'const': 1}}}")),
        OUTPUTS("{'a': 2}"), OUTPUTS("{'a': 1, 'b': 1}", "{'b': 1}"));
}

static void an_object_stays_open_if_it_declares_nothing_or_must(void)
{
    assert_outputs(OUTPUT("{'type': 'object'}"), OUTPUTS("{'k': [1]}"), NO_OUTPUTS);
    assert_outputs(OUTPUT(OBJECT("'properties': {'a': {}}, 'minProperties': 2")),
                   OUTPUTS("{'a': 1, 'k': 1}"), NO_OUTPUTS);
    assert_outputs(
        OUTPUT(OBJECT("'properties': {'a': {}}, 'not': {'properties': {'b': {'type': 'null'}}}")),
        OUTPUTS("{'b': 1}"), OUTPUTS("{}"));
    assert_outputs(OUTPUT(OBJECT("'properties': {'a': {'$ref': '#'}}, 'minProperties': 1")),
                   OUTPUTS("{'a': {'k': 1}}"), OUTPUTS("{}"));
}

static void stated_other_keys_come_after_the_required_ones(void)
{
    assert_outputs(
        OUTPUT(OBJECT(
            "'properties': {'id': {}, 'o': {}}, 'required': ['id'], 'additionalProperties': true")),
        OUTPUTS("{'id': 1, 'z': 1, 'o': 1}", "{'o': 1, 'id': 1}"), OUTPUTS("{'z..."));
}

static void optional_keys_come_anywhere_once(void)
{
#define FOUR OBJECT("'properties': {'a': {}, 'b': {}, 'c': {}, 'd': {}}, 'required': ['d', 'b']")
    assert_outputs(OUTPUT(FOUR),
                   OUTPUTS("{'b': 1, 'd': 2, 'c': 3, 'a': 4}", "{'c': 3, 'b': 1, 'a': 4, 'd': 2}"),
                   OUTPUTS("{'d...", "{'a': 1, 'b': 1, 'a..."));
    assert_outputs(WITHOUT(SAMPLER_OUTPUT_KEY_ORDER, FOUR), OUTPUTS("{'a': 1, 'b': 1, 'd': 2}"),
                   OUTPUTS("{'b': 1, 'a..."));
    assert_outputs(new_constrained(SAMPLER_JSON_OUTPUT, FOUR, OPTIONS(.any_key_order = true)),
                   OUTPUTS("{'d': 1, 'b': 2}"), NO_OUTPUTS);
}

static void a_number_must_end(void)
{
    assert_outputs(OUTPUT("{}"), OUTPUTS("[-" DIGITS_20 "." DIGITS_20 "e-5]"),
                   OUTPUTS("[" DIGITS_20 "1...", "0." DIGITS_20 "1..."));
    assert_outputs(OUTPUT("{'type': 'integer', 'minimum': 5}"), OUTPUTS(DIGITS_20),
                   OUTPUTS(DIGITS_20 "1..."));
    assert_outputs(OUTPUT("{'type': 'integer', 'minimum': 0, 'maximum': 1.7e308}"),
                   OUTPUTS(DIGITS_20), OUTPUTS(DIGITS_20 "1..."));
    assert_outputs(OUTPUT("{'multipleOf': 0.5}"), OUTPUTS("1.5"),
                   OUTPUTS("1.500000000000000000000..."));
    assert_outputs(WITHOUT(SAMPLER_OUTPUT_SHORT_NUMBERS, "{}"), OUTPUTS(DIGITS_20 "1"), NO_OUTPUTS);
}

static void a_keyword_may_need_more_digits(void)
{
    assert_outputs(OUTPUT("{'type': 'integer', 'maximum': 1e25}"), OUTPUTS(DIGITS_20 "123"),
                   NO_OUTPUTS);
    assert_outputs(OUTPUT("{'type': 'integer', 'minimum': 1e50}"),
                   OUTPUTS(DIGITS_20 DIGITS_20 DIGITS_20), NO_OUTPUTS);
    assert_outputs(OUTPUT("{'type': 'number', 'exclusiveMinimum': 0, 'maximum': 1e-21}"),
                   OUTPUTS("0.000000000000000000001"), NO_OUTPUTS);
    assert_outputs(OUTPUT("{'enum': [1, 1" DIGITS_20 "]}"), OUTPUTS("1" DIGITS_20), NO_OUTPUTS);
}

static void a_bounded_number_has_no_exponent(void)
{
    assert_outputs(OUTPUT("{'type': 'number', 'minimum': 0, 'maximum': 1}"),
                   OUTPUTS("0.75", "1", "0"), OUTPUTS("7...", "1e..."));
}

static void a_pattern_wins_over_a_format_that_contradicts_it(void)
{
#define LOCAL_TIME "{'type': 'string', 'pattern': '^\\\\d\\\\d:\\\\d\\\\d$', 'format': 'time'}"
    sampler_chain *chain = OUTPUT(OBJECT("'properties': {'at': " LOCAL_TIME "}"));
    assert_contains(dropped_by(chain), "/properties/at/format: ");
    assert_outputs(chain, OUTPUTS("{'at': '09:30'}"), OUTPUTS("{'at': '09:30:..."));
    assert_outputs(
        WITHOUT(SAMPLER_OUTPUT_PATTERN_WINS, OBJECT("'properties': {'at': " LOCAL_TIME "}")),
        OUTPUTS("{}"), OUTPUTS("{'..."));
    assert_contains(source_error(SAMPLER_JSON_SCHEMA,
                                 OBJECT("'properties': {'at': " LOCAL_TIME "}, 'required': ['at']"))
                        .message,
                    "/properties/at");

    assert_outputs(OUTPUT("{'type': 'string', 'pattern': '^2', 'format': 'date'}"),
                   OUTPUTS("'2024-01-01'"), OUTPUTS("'2'"));
    assert_outputs(OUTPUT("{'type': 'string', 'pattern': '^2024-', 'anyOf': [{'format': 'date'}, "
                          "{'format': 'time'}]}"),
                   OUTPUTS("'2024-01-01'"), OUTPUTS("'2024-x'"));
}

static void nullable_allows_null(void)
{
#define NULLABLE "{'allOf': [{'type': 'string'}], 'enum': ['a', 1], 'nullable': true}"
    sampler_chain *chain = OUTPUT(NULLABLE);
    assert_contains(dropped_by(chain), "/nullable: ");
    assert_outputs(chain, OUTPUTS("null", "'a'"), OUTPUTS("1"));
    assert_outputs(WITHOUT(SAMPLER_OUTPUT_NULLABLE, NULLABLE), OUTPUTS("'a'"), OUTPUTS("null"));

    chain = OUTPUT("{'type': ['string', 'null'], 'nullable': true}");
    assert_string_equal(dropped_by(chain), "");
    sampler_chain_free(chain);
}

static void there_are_four_layouts(void)
{
#define LAID_OUT(...) new_constrained(SAMPLER_JSON_OUTPUT, "{}", OPTIONS(__VA_ARGS__))
    assert_outputs(OUTPUT("{}"), OUTPUTS("{ 'a' :\n[1,2] }"), OUTPUTS(" 1"));
    assert_outputs(LAID_OUT(.spaced = true), OUTPUTS("{'a': [1, 2]}"), OUTPUTS("{ ...", "[1,2..."));
    assert_outputs(LAID_OUT(.compact = true), OUTPUTS("{'a':[1,2]}"), OUTPUTS("[1, ..."));
    assert_outputs(LAID_OUT(.whitespace_pattern = TEXT("\\n?")), OUTPUTS("[\n1,2]"),
                   OUTPUTS("[ ...", "[\n\n..."));
}

static void a_text_from_a_schema_is_never_a_special_token(void)
{
    assert_outputs(OUTPUT("{'enum': ['<think>']}"), OUTPUTS("'`<think>'"), OUTPUTS("'<think>'"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_object_that_declares_keys_is_closed),
        TEST(the_keys_of_every_schema_that_applies_are_declared),
        TEST(closing_does_not_change_what_a_negation_tests),
        TEST(an_object_stays_open_if_it_declares_nothing_or_must),
        TEST(stated_other_keys_come_after_the_required_ones),
        TEST(optional_keys_come_anywhere_once),
        TEST(a_number_must_end),
        TEST(a_keyword_may_need_more_digits),
        TEST(a_bounded_number_has_no_exponent),
        TEST(a_pattern_wins_over_a_format_that_contradicts_it),
        TEST(nullable_allows_null),
        TEST(there_are_four_layouts),
        TEST(a_text_from_a_schema_is_never_a_special_token),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
