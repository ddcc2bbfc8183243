/* Schemas that are refused, and what the error says. */
#include "schema/quotes.h"

#include <stdio.h>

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
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'items':{'not':{'uniqueItems':true}}}",
                "/items/not/uniqueItems: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'$ref':'other.json'}",
                "/$ref: the reference leads to a remote");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'pattern':'(a)\\\\1'}", "/pattern: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'multipleOf':999983,'maximum':1e9}", "/multipleOf: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'minProperties':1025}", "/minProperties: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED, "{'multipleOf':0.12345678912345}", "/multipleOf: ");
    check_error(SAMPLER_ERROR_UNSUPPORTED,
                "{'type':'object','allOf':[{'not':{'patternProperties':{'^a$':{'const':1}}}},"
                "{'not':{'patternProperties':{'^a$':{'const':2}}}}]}",
                "with too few keys");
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

static void check_conflict(const char *schema, const char *pointer, const char *cause)
{
    char words[256];
    (void)snprintf(words, sizeof words, " %s: no value satisfies the schema: %s", pointer, cause);
    check_error(SAMPLER_ERROR_INVALID, schema, requote(words).bytes);
}

/* An object that must have the key "a", with this schema. */
#define WITH_A(schema) "{'type':'object','required':['a'],'properties':{'z':false,'a':" schema "}}"
#define FIVE_DEEP(schema) WITH_A(WITH_A(WITH_A(WITH_A(WITH_A(schema)))))
#define CROSSED "{'type':'integer','multipleOf':3,'minimum':2,'maximum':1}"
#define ENDLESS WITH_A("{'$ref':'#'}")

static void a_conflict_gets_its_pointer_and_cause(void)
{
    check_conflict(WITH_A(WITH_A(CROSSED)), "/properties/a/properties/a/minimum",
                   "the minimum is above the maximum; see 'maximum', 'type'");
    check_conflict(
        "{'type':'array','minItems':1,'items':{'type':'string','minLength':3,'maxLength':2}}",
        "/items/minLength", "the minimum is above the maximum");
    check_conflict("{'type':'array','minItems':2,'prefixItems':[{}," CROSSED "]}",
                   "/prefixItems/1/minimum", "the minimum is above");
    check_conflict("{'type':'array','contains':" CROSSED "}", "/contains/minimum", "the minimum");
    check_conflict("{'allOf':[{'type':'string'},{'minimum':1},{'type':'null'}]}", "/allOf/2/type",
                   "no type is left; see /allOf/0/type");
    check_conflict(
        "{'allOf':[" WITH_A("{'type':'null'}") ",{'additionalProperties':{'type':'array'}}]}",
        "/allOf/1/additionalProperties/type", "no type is left; see /allOf/0/properties/a/type");
    check_conflict(WITH_A("{'enum':[1,2],'type':'string'}"), "/properties/a/enum",
                   "no listed value is allowed; see 'type'");
    check_conflict(WITH_A("false"), "/properties/a",
                   "this forbids a key that is required; see /required");
    check_conflict("{'type':'object','required':['a'],'additionalProperties':false}",
                   "/additionalProperties", "this forbids a key that is required");
    check_conflict("{'type':'array','items':false,'minItems':1}", "/items", "this forbids an item");
    check_conflict(WITH_A("{'allOf':[{},false]}"), "/properties/a/allOf", "this is, or includes");
    check_conflict("{'type':'null','anyOf':[{'type':'array'},{'const':1}]}", "/anyOf", "none of");
    check_conflict("{'oneOf':[{},{}]}", "/oneOf", "no value fits exactly one");
    check_conflict("{'type':'null','not':{'const':null}}", "/not", "this excludes");
    check_conflict("{'type':'integer','minimum':0.1,'maximum':0.9}", "/maximum", "this keyword");
    check_error(SAMPLER_ERROR_INVALID, "{'type':'null',\n 'const':1}", "line 2, column 10: /const");
}

static void endless_recursion_is_told_from_recursion_that_ends(void)
{
    check_conflict(ENDLESS, "/properties/a/$ref", "this is required at every depth");
    check_conflict("{'$ref':'#/$defs/x','$defs':{'x':" WITH_A(
                       "{'$ref':'#/$defs/y'}") ","
                                               "'y':{'type':'array','minItems':1,'items':{'$ref':'#"
                                               "/$defs/x'}}}}",
                   "/$defs/y/items/$ref", "this is required at every depth");
    check_conflict(
        "{'type':'object','required':['list','n'],'properties':{'list':{'$ref':'#/$defs/x'},"
        "'n':" CROSSED
        "},'$defs':{'x':{'anyOf':[" WITH_A("{'$ref':'#/$defs/x'}") ",{'type':'null'}]}}}",
        "/properties/n/minimum", "the minimum is above");
}

/* So deep a value is built as a rule, which hides the conflict until linking. */
static void a_conflict_is_found_at_any_depth(void)
{
    static const char deep[] =
        FIVE_DEEP(FIVE_DEEP(FIVE_DEEP(FIVE_DEEP(FIVE_DEEP(FIVE_DEEP(CROSSED))))));
    char json[sizeof deep];
    with_double_quotes(deep, json, sizeof json);
    sampler_error error = compile_error(NULL, SAMPLER_JSON_SCHEMA, json, NULL);
    assert_contains(error.message, "/a/minimum: no value satisfies the schema: the minimum is");
    assert_int_equal(error.column, strstr(json, "2,") - json + 1);
}

static void a_conflict_is_found_in_a_tool_and_in_a_named_rule(void)
{
    struct json_text tools = requote("[{'name':'f','parameters':" ENDLESS "}]");
    sampler_vocab *vocab = new_byte_vocab();
    sampler_error error;
    assert_null(
        sampler_grammar_new_tools(vocab, tools.bytes, strlen(tools.bytes), NULL, NULL, &error));
    assert_contains(error.message, "/0/parameters/properties/a/$ref: no value satisfies");
    sampler_vocab_free(vocab);

    struct json_text schema = requote(ENDLESS);
    sampler_rule rule = {"x", SAMPLER_JSON_SCHEMA, {schema.bytes, strlen(schema.bytes)}};
    error =
        compile_error(NULL, SAMPLER_GBNF, "root ::= x", OPTIONS(.rules = &rule, .rule_count = 1));
    assert_contains(error.message, "rule x: line 1, column 71: /properties/a/$ref: no value");
}

static void no_extra_keys_is_blamed_only_if_it_is_the_cause(void)
{
    struct json_text json = requote("{'type':'object','minProperties':1}");
    sampler_error error =
        compile_error(NULL, SAMPLER_JSON_SCHEMA, json.bytes, OPTIONS(.no_extra_keys = true));
    assert_contains(error.message,
                    "/minProperties: no value satisfies the schema without extra keys");
    json = requote("{'type':'object','minProperties':1,'required':['a'],'properties':{'a':" CROSSED
                   "}}");
    error = compile_error(NULL, SAMPLER_JSON_SCHEMA, json.bytes, OPTIONS(.no_extra_keys = true));
    assert_contains(error.message, "/properties/a/minimum: no value satisfies the schema: ");
}

/* Wherever the work runs out, the message is the right one or the general one. */
static void a_search_that_is_cut_short_blames_no_keyword(void)
{
    struct json_text json = requote(WITH_A(CROSSED));
    size_t general = 0;
    size_t exact = 0;
    for (size_t work = 50; work < 20000; work += 50) {
        sampler_error error =
            compile_error(NULL, SAMPLER_JSON_SCHEMA, json.bytes, OPTIONS(.max_work = work));
        if (error.status == SAMPLER_ERROR_LIMIT)
            continue;
        bool is_general =
            strcmp(error.message, "line 1, column 1: no value satisfies the schema") == 0;
        if (!is_general)
            assert_contains(error.message,
                            "/a/minimum: no value satisfies the schema: the minimum");
        general += is_general;
        exact += !is_general;
    }
    assert_true(general > 0 && exact > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(mistakes_get_their_pointer_and_cause),
        TEST(what_cannot_be_enforced_is_refused),
        TEST(a_schema_that_nothing_satisfies_is_refused),
        TEST(a_conflict_gets_its_pointer_and_cause),
        TEST(endless_recursion_is_told_from_recursion_that_ends),
        TEST(a_conflict_is_found_at_any_depth),
        TEST(a_conflict_is_found_in_a_tool_and_in_a_named_rule),
        TEST(no_extra_keys_is_blamed_only_if_it_is_the_cause),
        TEST(a_search_that_is_cut_short_blames_no_keyword),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
