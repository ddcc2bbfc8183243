/* Each schema comes with texts that it accepts, and texts that it rejects. */
#include "schema/quotes.h"

static void types_and_lists(void)
{
    check_schema("{'type':['integer','null']}", NULL, "0|-12|null", "1.5|01|'1'|true| 1");
    check_schema("{'enum':['a\\n',1,2.50,null,[1,{'k':true}]]}", NULL,
                 "'a\\n'|1|1.0|2.5|null|[1, {'k': true}]", "'a'|2|false|[1]|[1,{'k':true,'x':1}]");
    check_schema("{'type':'string','enum':['a','bcd',1],'maxLength':2}", NULL, "'a'", "'bcd'|1");
}

static void bounds_are_exact(void)
{
    check_schema("{'type':'integer','minimum':-5.5,'exclusiveMaximum':120}", NULL, "-5|0|99|119",
                 "-6|120|1000|1e1");
    check_schema("{'exclusiveMinimum':0.1,'maximum':0.25}", NULL,
                 "0.1000000000000000000001|0.2|0.2500", "0.1|0.10|0.2500000000000000000001|0|1");
    check_schema(
        "{'$schema':'http://json-schema.org/draft-04/schema#','minimum':0,'exclusiveMinimum':true}",
        NULL, "0.01|1e-05|1e+16", "0|-0|0.0|0e1|-1");
    check_schema("{'maximum':9007199254740993}", NULL, "9007199254740993|-1e30",
                 "9007199254740994|1e30");
    check_schema("{'multipleOf':0.05,'maximum':1}", NULL, "0|0.15|-7.350|1", "0.16|1.05|5e-3");
}

static void no_spelling_gets_past_a_denial(void)
{
    check_schema("{'not':{'enum':[0,1,'a','é\\n']}}", NULL, "2|1.5|'b'",
                 "0|-0|-0.0|1.00|1e0|10e-1|'a'|'\\u0061'|'\\u00E9\\u000a'");
    check_schema("{'not':{'type':'integer'}}", NULL, "1.5|'1'", "1|1.0|1.5e1");
    check_schema("{'properties':{'a':{'type':'null'},'é':false}}", NULL, "{'a':null,'b':1}",
                 "{'\\u0061':1}|{'\\u00e9':1}|{'a':null,'a':1}");
}

static void lengths_count_characters(void)
{
    check_schema("{'minLength':2,'maxLength':2}", NULL,
                 "'ab'|'é😀'|'\\ud83d\\ude00\\n'|'\\u0061\\/'",
                 "'a'|'abc'|'\\ud83d\\ude00'|'a\\ud83d'");
    check_schema("{'pattern':'b\\\\d','maxLength':3}", NULL, "'b1'|'\\nb1'|'b1é'", "'b'|'aab1'");
    check_schema("{'pattern':'^[é\\n]+$'}", NULL, "'é\\n'|'\\u00E9\\u000a'", "''|'e'|'\n'");
}

static void formats(void)
{
    check_schema("{'format':'date'}", NULL, "'2024-02-29'|'2000-02-29'|7",
                 "'2023-02-29'|'1900-02-29'|'2024-04-31'");
    check_schema("{'format':'date-time'}", NULL, "'2024-12-31T23:59:59.5+01:00'",
                 "'2024-12-31T24:00:00Z'|'2024-12-31T10:00:00'");
    check_schema("{'format':'ipv6'}", NULL, "'::'|'1::2:1.2.3.4'|'1:2:3:4:5:6:7:8'",
                 "'1::2::3'|'1:2:3:4:5:6:7'");
    check_schema("{'format':'uri'}", NULL, "'a://u@h:1/p%20?q#f'|'urn:x'", "'/p'|'a://h/ '|'a:%2'");
    check_schema("{'format':'colour','x-unknown':1}", NULL, "'anything'", "anything");
}

static void arrays(void)
{
    check_schema("{'prefixItems':[{'const':1}],'items':{'type':'null'},'maxItems':3}", NULL,
                 "[]|[1]|[1,null,null]", "[null]|[1,1]|[1,null,null,null]|[1,]");
    check_schema("{'items':[{'const':1},{'const':2}],'additionalItems':false,'minItems':1}", NULL,
                 "[1]|[1,2]", "[]|[1,2,3]");
    check_schema("{'contains':{'const':1},'minContains':2,'maxContains':3}", NULL,
                 "[1,0,1]|[1,1,1,'x']", "[1]|[1,1,1,1]|[1,1,1,1.0]");
    check_schema("{'items':{'enum':['a','b',1,1.0]},'uniqueItems':true}", NULL, "['b',1,'a']|[]",
                 "['a','a']|[1,1.0]");
}

static void objects(void)
{
    check_schema("{'properties':{'a':{'type':'null'}},'required':['b'],'maxProperties':2}", NULL,
                 "{'b':1}|{'a':null,'b':1}|{'x':1,'b':2}",
                 "{}|{'a':1,'b':1}|{'a':null,'b':1,'c':1}");
    check_schema("{'patternProperties':{'^a':{'minimum':1},'b$':{'maximum':2}},'"
                 "additionalProperties':false}",
                 NULL, "{'a':9,'b':0,'ab':2}", "{'ab':3}|{'ab':0}|{'c':1}");
    check_schema("{'propertyNames':{'maxLength':1},'minProperties':1}", NULL, "{'a':1}",
                 "{}|{'ab':1}");
    check_schema("{'dependencies':{'a':['b'],'b':{'required':['c']}}}", NULL, "{}|1|{'b':1,'c':1}",
                 "{'a':1}|{'b':1}");
    check_schema("{'allOf':[{'properties':{'a':true}}],'unevaluatedProperties':false}", NULL,
                 "{'a':1}", "{'b':1}");
}

static void logic(void)
{
    check_schema("{'oneOf':[{'multipleOf':2},{'multipleOf':3}]}", NULL, "2|9", "6|5|'a'");
    check_schema("{'type':'object','oneOf':[{'required':['a']},{'required':['b']}]}", NULL,
                 "{'a':1}|{'b':1}", "{}|{'a':1,'b':1}");
    check_schema("{'if':{'type':'string'},'then':{'minLength':1},'else':{'const':0}}", NULL,
                 "'a'|0", "''|1");
    check_schema("{'not':{'additionalProperties':{'type':'null'}}}", NULL, "{'a':null,'b':1}",
                 "{}|{'a':null}|{'a':1,'a':null}|1");
    check_schema("{'not':{'items':{'type':'null'}}}", NULL, "[null,1]", "[]|[null]");
}

static void references(void)
{
    check_schema("{'type':'object','properties':{'next':{'$ref':'#'}},'maxProperties':3}", NULL,
                 "{'next':{'next':{}}}", "{'next':{'next':1}}");
    check_schema("{'$defs':{'a/b c':{'const':1}},'$ref':'#/$defs/a~1b%20c'}", NULL, "1", "2");
    check_schema("{'$id':'urn:x','$defs':{'n':{'$anchor':'n','const':1}},'$ref':'urn:x#n'}", NULL,
                 "1", "2");
    check_schema("{'$id':'s://h/a/b','$defs':{'n':{'$id':'/c','const':1}},'$ref':'../c'}", NULL,
                 "1", "2");
    check_schema("{'not':{'contains':{'$ref':'#'}},'type':'array'}", NULL, "[]|[1]|[[[]]]", "[[]]");
}

static void a_stated_draft_decides(void)
{
    check_schema(
        "{'$schema':'http://json-schema.org/draft-04/"
        "schema#','definitions':{'n':{'type':'integer'}},'$ref':'#/definitions/n','maximum':1}",
        NULL, "5", "null");
    check_schema("{'definitions':{'n':{'type':'integer'}},'$ref':'#/definitions/n','maximum':1}",
                 NULL, "1", "5");
}

static void files_as_editors_save_them(void)
{
    check_schema("\xEF\xBB\xBF{\r\n\t'type': 'string',\r\n\t'type': 'null'\r\n}\r\n", NULL, "null",
                 "'a'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(types_and_lists),
        TEST(bounds_are_exact),
        TEST(no_spelling_gets_past_a_denial),
        TEST(lengths_count_characters),
        TEST(formats),
        TEST(arrays),
        TEST(objects),
        TEST(logic),
        TEST(references),
        TEST(a_stated_draft_decides),
        TEST(files_as_editors_save_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
