/* Keywords in combinations that real schemas seldom have. */
#include "schema/quotes.h"

static void a_choice_of_one_can_be_denied(void)
{
    check_schema("{'type':'integer','not':{'oneOf':[{'minimum':5},{'maximum':7},{'const':0}]}}",
                 NULL, "0|5|7", "-1|4|8");
    check_schema("{'not':{'oneOf':[{'type':'string'},{'type':'null'}]}}", NULL, "1|[]", "'a'|null");
}

static void keywords_about_keys_can_be_denied(void)
{
    check_schema("{'not':{'propertyNames':{'maxLength':1}}}", NULL, "{'ab':1}|{'a':1,'bc':2}",
                 "{}|{'a':1}|1");
    check_schema("{'not':{'patternProperties':{'^x':{'type':'null'}}}}", NULL, "{'xa':1}",
                 "{}|{'xa':null}|{'a':1}");
    check_schema("{'required':['ab'],'not':{'propertyNames':{'maxLength':1}}}", NULL, "{'ab':1}",
                 "{}|{'cd':1}");
}

static void keywords_about_items_can_be_denied(void)
{
    check_schema("{'not':{'prefixItems':[{}],'items':{'type':'null'}}}", NULL,
                 "[null,1]|[1,null,2]", "[]|[1]|[1,null]");
    check_schema("{'anyOf':[{'type':'null'},{'uniqueItems':true,'not':{'uniqueItems':true}}]}",
                 NULL, "null", "[]|[1,1]|[1,2]");
}

static void sizes_that_cannot_be_met_leave_the_other_types(void)
{
    check_schema("{'minItems':2,'maxItems':1}", NULL, "1|{}", "[]|[1]|[1,2]");
    check_schema("{'minLength':2,'maxLength':1}", NULL, "1|[]", "''|'a'|'ab'");
    check_schema("{'minProperties':2,'maxProperties':1}", NULL, "1|[]", "{}|{'a':1}|{'a':1,'b':1}");
}

static void negative_numbers_and_control_characters_are_spelled(void)
{
    check_schema("{'enum':[-1.50,-2e1,'\\u0001','\\u001f']}", NULL, "-1.5|-20|'\\u0001'|'\\u001f'",
                 "1.5|20|'\\u0002'");
    check_schema("{'type':'number','maximum':-1}", NULL, "-1|-1.5|-20", "0|-0.5|1");
}

static void what_is_evaluated_follows_choices(void)
{
#define HAS(key) "{'properties':{'" key "':{'const':1}},'required':['" key "']}"
#define NO_OTHERS ",'unevaluatedProperties':false}"
    const sampler_grammar_options *options = OPTIONS(.any_key_order = true);
    check_schema("{'anyOf':[" HAS("a") "," HAS("b") "]" NO_OTHERS, options,
                 "{'a':1}|{'b':1}|{'a':1,'b':1}", "{}|{'a':1,'b':2}|{'a':1,'c':1}");
    check_schema("{'oneOf':[" HAS("a") ",{'anyOf':[" HAS("b") "," HAS("c") "]}]" NO_OTHERS, options,
                 "{'a':1}|{'b':1,'c':1}", "{'a':1,'b':1}|{'a':1,'b':2}");
    check_schema("{'if':" HAS("a") ",'then':" HAS("b") ",'else':" HAS("c") NO_OTHERS, options,
                 "{'a':1,'b':1}|{'c':1}", "{'a':2,'c':1}|{'b':1,'c':1}|{'a':1,'b':1,'c':1}");
    check_schema("{'properties':{'a':{}},'dependentSchemas':{'a':" HAS("b") "}" NO_OTHERS, options,
                 "{}|{'a':0,'b':1}", "{'b':1}");
    check_schema("{'type':'object','not':{'anyOf':[" HAS("a") ",true]" NO_OTHERS "}", options,
                 "{'a':2}|{'a':1,'b':1}", "{}|{'a':1}");

    check_schema("{'anyOf':[{'prefixItems':[{'const':1}]},{'prefixItems':[true,{'const':2}]}],"
                 "'unevaluatedItems':false}",
                 NULL, "[]|[1]|[0,2]", "[1,3]|[1,2,3]");
#define CONTAINS "'contains':{'const':1},'unevaluatedItems':{'type':'null'}}"
    check_schema("{" CONTAINS, NULL, "[1]|[null,1,1]", "[null]|[1,2]");
    check_schema(
        "{'$schema':'https://json-schema.org/draft/2019-09/schema','minContains':0," CONTAINS, NULL,
        "[null]", "[1]");
}

static void several_members_can_fail_by_their_values(void)
{
#define FAILS(pattern, type) "{'not':{'patternProperties':{'" pattern "':{'type':'" type "'}}}}"
    check_schema("{'maxProperties':3,'allOf':[" FAILS("^a", "null") "," FAILS("^b", "null") "]}",
                 NULL, "{'a':1,'b':1}|{'c':1,'b':1,'a':1}",
                 "{'a':1}|{'a':1,'b':null}|"
                 "{'c':1,'d':1,'a':1,'b':1}");

    /* One member cannot be at fault twice here, and a second with its key would replace it. */
    check_schema("{'additionalProperties':{'type':['null','string']},"
                 "'allOf':[" FAILS("a", "null") "," FAILS("a", "string") "]}",
                 NULL, "{'a':'','aa':null}", "{'a':'','a':null}|{'aa':'','aa':null}|{'a':''}");
}

static void choices_of_patterns_and_multiples_stay_small(void)
{
#define ANY(a, b, c) "{'anyOf':[{'pattern':'" a "'},{'pattern':'" b "'},{'pattern':'" c "'}]}"
    check_schema(
        "{'allOf':[" ANY("a", "b", "c") "," ANY("a", "d", "e") "," ANY("a", "f", "g") "," ANY(
            "h", "i", "j") "," ANY("h", "k", "l") "," ANY("h", "m", "n") "]}",
        NULL, "'ah'|'gecjln'|1", "'a'|'bdh'");
    check_schema("{'type':'number','allOf':[{'multipleOf':0.25},{'multipleOf':0.1}],"
                 "'not':{'multipleOf':1.5}}",
                 NULL, "0.5|-2|2.50", "0.25|0.2|3|0");
    check_schema("{'type':'number','oneOf':[{'multipleOf':9973},{'multipleOf':19946}],"
                 "'allOf':[{'multipleOf':11},{'multipleOf':13}]}",
                 OPTIONS(.max_work = 1000000), "1426139", "0|9973|2852278");
}

static void a_regex_as_a_format_has_counts_in_order(void)
{
    check_schema("{'format':'regex'}", NULL,
                 "'a{2,5}'|'[2-7]{3,16}'|'(a{12,15}){25,64}'|'.{100,255}?'|'\\\\ba{8,}'",
                 "'a{5,2}'|'a{15,12}'|'a{64,25}'|'a{255,100}'|'a{10,9}'|'[7-2]'");
}

static void what_is_evaluated_follows_references(void)
{
    check_schema("{'$defs':{'a':{'properties':{'a':{}}}},'$ref':'#/$defs/a','allOf':[true],"
                 "'unevaluatedProperties':false}",
                 NULL, "{}|{'a':1}", "{'b':1}");
    check_schema(
        "{'allOf':[{'additionalProperties':{'type':'null'}}],'unevaluatedProperties':false}", NULL,
        "{'b':null}", "{'b':1}");
}

static void references_resolve_as_uris_do(void)
{
    check_schema("{'$id':'s://h/a','$defs':{'n':{'$id':'s://g/b','const':1}},'$ref':'//g/b'}", NULL,
                 "1", "2");
    check_schema("{'$id':'s://h/a','$defs':{'n':{'$id':'s://h/a?q','const':1}},'$ref':'?q'}", NULL,
                 "1", "2");
    check_schema("{'$id':'s://h','$defs':{'n':{'$id':'s://h/b','const':1}},'$ref':'b'}", NULL, "1",
                 "2");
    check_schema("{'$schema':'http://json-schema.org/draft-07/schema#','items':{'$ref':'#n'},"
                 "'definitions':{'n':{'$id':'#n','const':1}}}",
                 NULL, "[1]", "[2]");
}

static void keywords_that_say_nothing_allow_all(void)
{
    check_schema("{'if':{'const':1},'':0,'$schema':'urn:mine'}", NULL, "1|2", "x");
    check_schema("{'pattern':'a*'}", NULL, "''|'b'", "x");
}

static void each_wrong_kind_of_value_is_named(void)
{
    static const struct {
        sampler_status status;
        const char *schema, *words;
    } cases[] = {
        {SAMPLER_ERROR_SYNTAX, "{'$schema':1}", "/$schema: expected a string"},
        {SAMPLER_ERROR_SYNTAX, "{'enum':1}", "/enum: expected an array"},
        {SAMPLER_ERROR_SYNTAX, "{'allOf':{}}", "/allOf: expected an array"},
        {SAMPLER_ERROR_SYNTAX, "{'prefixItems':{}}", "/prefixItems: expected an array"},
        {SAMPLER_ERROR_SYNTAX, "{'pattern':1}", "/pattern: expected a string"},
        {SAMPLER_ERROR_SYNTAX, "{'format':1}", "/format: expected a string"},
        {SAMPLER_ERROR_SYNTAX, "{'dependencies':[]}", "/dependencies: expected an object"},
        {SAMPLER_ERROR_SYNTAX, "{'x':[{}],'$ref':'#/x/1'}", "leads to nothing"},
        {SAMPLER_ERROR_SYNTAX, "{'x':[{}],'$ref':'#/x/a'}", "leads to nothing"},
        {SAMPLER_ERROR_SYNTAX, "{'x':1,'$ref':'#/x/a'}", "leads to nothing"},
        {SAMPLER_ERROR_UNSUPPORTED, "{'$schema':'http://json-schema.org/draft-03/schema#'}",
         "draft 3"},
        {SAMPLER_ERROR_UNSUPPORTED, "{'items':{'$dynamicRef':'#a'},'$defs':{'a':{'$id':'s://h'}}}",
         "a dynamic reference"},
        {SAMPLER_ERROR_UNSUPPORTED, "{'not':{'uniqueItems':true}}", "/not/uniqueItems: "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("%s", cases[i].schema);
        struct json_text json = requote(cases[i].schema);
        sampler_error error = compile_error(NULL, SAMPLER_JSON_SCHEMA, json.bytes, NULL);
        assert_contains(error.message, cases[i].words);
        assert_status(error.status, cases[i].status);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_choice_of_one_can_be_denied),
        TEST(keywords_about_keys_can_be_denied),
        TEST(keywords_about_items_can_be_denied),
        TEST(sizes_that_cannot_be_met_leave_the_other_types),
        TEST(negative_numbers_and_control_characters_are_spelled),
        TEST(what_is_evaluated_follows_choices),
        TEST(several_members_can_fail_by_their_values),
        TEST(choices_of_patterns_and_multiples_stay_small),
        TEST(a_regex_as_a_format_has_counts_in_order),
        TEST(what_is_evaluated_follows_references),
        TEST(references_resolve_as_uris_do),
        TEST(keywords_that_say_nothing_allow_all),
        TEST(each_wrong_kind_of_value_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
