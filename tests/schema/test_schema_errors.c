#include "schema/quotes.h"

static void check_error(sampler_status status, const char *schema, const char *words)
{
    note_case("%s", schema);
    struct json_text json = requote(schema);
    sampler_error error = compile_error(NULL, SAMPLER_JSON_SCHEMA, json.bytes, NULL);
    assert_contains(error.message, words);
    assert_status(error.status, status);
}

static void mistakes_get_their_pointer_and_cause(void)
{
    check_error(SAMPLER_ERROR_SYNTAX, "{'properties':{'n':{'pattern':'('}}}",
                "/properties/n/pattern: bad pattern");
    check_error(SAMPLER_ERROR_SYNTAX, "{'patternProperties':{'a/[':{}}}",
                "/patternProperties/a~1[: bad pattern");
    check_error(SAMPLER_ERROR_SYNTAX, "{\n'minimum':'1'}",
                "line 2, column 11: /minimum: expected a number, not a string");
    check_error(SAMPLER_ERROR_SYNTAX, "{'anyOf':[{},{'type':'text'}]}",
                "/anyOf/1/type: unknown type");
    check_error(SAMPLER_ERROR_SYNTAX, "{'required':true}", "/required: expected an array");
    check_error(SAMPLER_ERROR_SYNTAX, "{'maxLength':-1}", "/maxLength: expected a whole number");
    check_error(SAMPLER_ERROR_SYNTAX, "{'multipleOf':0}", "/multipleOf: expected a number above 0");
    check_error(SAMPLER_ERROR_SYNTAX, "{'items':3}", "/items: expected a schema");
    check_error(SAMPLER_ERROR_SYNTAX, "{'$ref':'#/$defs/gone'}",
                "/$ref: the reference \"#/$defs/gone\" leads to nothing");
    check_error(SAMPLER_ERROR_SYNTAX, "{'anyOf':[{'not':{'$ref':'#'}},{}]}",
                "/anyOf/0/not/$ref: the reference is part of a loop");
    check_error(SAMPLER_ERROR_SYNTAX, "{'type':'null',}", "line 1, column 16");
}

static void what_cannot_be_enforced_is_refused(void)
{
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'items':{'uniqueItems':true}}",
                "/items/uniqueItems: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'$ref':'other.json'}",
                "/$ref: the reference leads to a remote");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'pattern':'(a)\\\\1'}", "/pattern: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'multipleOf':999983,'maximum':1e9}", "/multipleOf: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'minProperties':2}", "/minProperties: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'multipleOf':0.12345678912345}", "/multipleOf: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'anyOf':[{},{}],'unevaluatedProperties':false}",
                "/unevaluatedProperties: ");
}

static void a_schema_that_nothing_satisfies_is_refused(void)
{
    check_error(SAMPLER_ERROR_INVALID, "false", "no value satisfies");
    check_error(SAMPLER_ERROR_INVALID, "{'type':'integer','minimum':0.1,'maximum':0.9}",
                "no value satisfies");
    check_error(SAMPLER_ERROR_INVALID, "{'type':'string','pattern':'^a{3}$','maxLength':2}",
                "no value satisfies");
    check_error(SAMPLER_ERROR_INVALID,
                "{'type':'object','required':['a'],'properties':{'a':{'$ref':'#'}}}",
                "no value satisfies");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(mistakes_get_their_pointer_and_cause),
        TEST(what_cannot_be_enforced_is_refused),
        TEST(a_schema_that_nothing_satisfies_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
