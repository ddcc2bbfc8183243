/* That `max_work` bounds what a text can cost, and that ordinary texts cost in proportion. */
#include "limits/caps.h"
#include "limits/hostile.h"
#include "limits/texts.h"
#include "support/heap.h"

#include <stdio.h>

static sampler_status status_within(size_t max_work, sampler_syntax syntax, const char *template,
                                    size_t count)
{
    sampler_error error;
    sampler_grammar_free(
        try_template(NULL, syntax, template, count, OPTIONS(.max_work = max_work), &error));
    return error.status;
}

static void hostile_texts_stay_within_max_work(void)
{
    check_hostile_texts(1);
    check_hostile_texts(3000);
    check_hostile_texts(60000);
}

static void check_work_may_run_out_anywhere(sampler_syntax syntax, const char *source,
                                            const char *sentence)
{
    size_t stride = 1 + 40 / test_rounds(1);
    sampler_grammar *grammar = NULL;
    for (size_t max_work = 1; !grammar; max_work += stride) {
        struct heap heap;
        heap_init(&heap);
        sampler_grammar_options *options =
            OPTIONS(.allocator = &heap.allocator, .max_work = max_work, .lenient = true);
        sampler_error error;
        grammar = try_template(NULL, syntax, source, 30, options, &error);
        if (grammar)
            assert_true(matches_template(grammar, sentence, 0));
        else
            assert_status(error.status, SAMPLER_ERROR_LIMIT);
        sampler_grammar_free(grammar);
        assert_int_equal(heap.live_bytes, 0);
    }
}

static void the_work_may_run_out_anywhere(void)
{
    check_work_may_run_out_anywhere(
        SAMPLER_GBNF, "root ::= r0 <[1,3-5]>? [^a-z]?\n`r@ ::= 'b' | r% 'c'\n`r@ ::= root", "bc");
    check_work_may_run_out_anywhere(SAMPLER_REGEX, "(?!ab)(^a|\\p{Lu}){1,3}[^\\W\\d]$", "aÉb");
    check_work_may_run_out_anywhere(
        TOOL_LIST,
        "[{'name':'f'},{'name':'g','parameters':{'$id':'s://h/a','$defs':{`'@':{},`'n':{'$id':'n',"
        "'multipleOf':0.5,'maximum':9}},'properties':{'a':{'$ref':'n'},'b':{'format':'date'},"
        "'c':{'uniqueItems':true},'d':{'$ref':'#/oneOf/0'},'e':{'contains':{'const':[1,{'k':2}]}},"
        "'f':{'items':{'enum':[1,'x']},'uniqueItems':true},'h':{'unevaluatedProperties':false}},"
        "'patternProperties':{'^x':{'pattern':'y','maxLength':3}},'dependencies':{'b':['c']},"
        "'oneOf':[{'required':['g']},{'additionalProperties':{'type':'string'}}]}}]",
        "{'name':'f','arguments':{}}");
    check_work_may_run_out_anywhere(
        SAMPLER_STRUCTURAL_TAG,
        "{'format':{'type':'triggered_tags','triggers':['<'],'excludes':['!'],'tags':[`{'begin':"
        "'<@','end':['>','.'],'content':{'type':'any_text'}},`{'begin':'<a','end':'>','content':"
        "{'type':'json_schema','style':'qwen_xml','json_schema':{'required':['b']}}}]}}",
        "x<7y.<a<parameter=b>c</parameter>>");
    check_work_may_run_out_anywhere(
        TURN,
        "minimax\n{'tools':[`{'name':'f@'},`{'name':'g','parameters':{'properties':{'a':{'format':"
        "'date'}}}}],'tool_choice':{'type':'allowed_tools','mode':'required','tools':['f7','g']}}",
        "<minimax:tool_call><invoke name='g'></invoke></minimax:tool_call>");
}

static void only_the_default_grows_with_the_text(void)
{
    const char *padded = "root ::= 'a' # `    `";
    assert_ok(status_within(1000, SAMPLER_GBNF, padded, 900));
    assert_status(status_within(1000, SAMPLER_GBNF, padded, 1000), SAMPLER_ERROR_LIMIT);
    assert_ok(status_within(SIZE_MAX, SAMPLER_GBNF, padded, 1000));

    const char *long_literal = "root ::= '`ab`'";
    assert_ok(status_within(0, SAMPLER_GBNF, long_literal, 2000000));
    assert_status(status_within(8000000, SAMPLER_GBNF, long_literal, 2000000), SAMPLER_ERROR_LIMIT);
}

static void memory_is_a_limit_of_its_own(void)
{
    sampler_error error;
    assert_null(try_template(NULL, SAMPLER_JSON_SCHEMA, "{'x':[`0,`0]}", 100000,
                             OPTIONS(.max_work = 60000), &error));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    assert_contains(error.message, "more memory than max_work");
}

static void sorting_a_class_is_work(void)
{
    assert_status(status_within(10000, SAMPLER_REGEX, "[`ba`]", 5000), SAMPLER_ERROR_LIMIT);
    assert_status(status_within(10000, SAMPLER_GBNF, "root ::= [`ba`]", 5000), SAMPLER_ERROR_LIMIT);
    assert_status(status_within(10000, SAMPLER_GBNF, "root ::= <[`2,1,`0]>", 5000),
                  SAMPLER_ERROR_LIMIT);
}

static void a_long_base_counts_as_work_in_each_uri(void)
{
    const char *schema = "{'$ref':'d1','$id':'urn:a/`aaaa`/','$defs':{`'d@':{'$id':'d@'},`'z':{}}}";
    assert_status(status_within(100000, SAMPLER_JSON_SCHEMA, schema, 300), SAMPLER_ERROR_LIMIT);
    assert_ok(status_within(0, SAMPLER_JSON_SCHEMA, schema, 300));
}

/* ---- One definition, and many schemas that each read it afresh ------------------------------ */

struct reuse {
    const char *definition;
    const char *use;
};

static sampler_status status_of_uses(struct reuse reuse, size_t length, size_t uses)
{
    enum { MAX_WORK = 500000 };
    char *definition = expand(reuse.definition, length);
    size_t size = strlen(definition) + strlen(reuse.use) + 64;
    char *schema = new_array(size, 1);
    (void)snprintf(schema, size, "{'prefixItems':[`%s,`{}],'$defs':{'a':%s}}", reuse.use,
                   definition);
    sampler_status status = status_within(MAX_WORK, SAMPLER_JSON_SCHEMA, schema, uses);
    free(schema);
    free(definition);
    return status;
}

/* Neither the length nor the uses are too much alone, so it is their product that is counted. */
static void each_use_of_a_long_definition_is_work(void)
{
    enum { LENGTH = 12000, USES = 700 };
#define REF "'$ref':'#/$defs/a'"
    static const struct reuse cases[] = {
        {"{'minimum':1.`00`}", "{" REF ",'type':'integer','maxItems':@}"},
        {"{'multipleOf':2.`00`}", "{" REF ",'type':'integer','maxItems':@}"},
        {"{'enum':[`'',`1]}", "{" REF ",'type':'integer','maxItems':@}"},
        {"{'patternProperties':{'y':false},'properties':{'`x`':false}}",
         "{" REF ",'type':'object','maxItems':@}"},
        {"{`'x@':0,`'z':0}", "{" REF ",'type':'null','unevaluatedProperties':false}"},
        {"{'properties':{'`x`':false}}", "{" REF ",'type':'null','unevaluatedProperties':false}"},
        {"{'type':'null','required':[`'a',`'b']}",
         "{'type':'string','oneOf':[{" REF "},{'const':'@'}]}"},
        {"{'type':'null','required':[`'a',`'b']}",
         "{'type':'string','maxItems':@,'not':{'properties':{'k':{" REF "}},'maxLength':@}}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(status_of_uses(cases[i], LENGTH, 1));
        assert_ok(status_of_uses(cases[i], 1, USES));
        assert_status(status_of_uses(cases[i], LENGTH, USES), SAMPLER_ERROR_LIMIT);
    }
}

/* A tuple that must fail has a case for each item, and each case a place for the items before. */
static void the_places_of_a_tuple_are_work_in_each_case(void)
{
    const char *schema = "{'type':'array','not':{'prefixItems':[`true,`false]}}";
    assert_ok(status_within(500000, SAMPLER_JSON_SCHEMA, schema, 400));
    assert_status(status_within(500000, SAMPLER_JSON_SCHEMA, schema, 4000), SAMPLER_ERROR_LIMIT);
}

/* ---- What must not be quadratic ------------------------------------------------------------- */

static void wide_schemas_take_work_in_proportion(void)
{
    enum { WIDTH = 20000, STEPS_EACH = 120 };
    static const char *const schemas[] = {
        "{'type':'string','allOf':[`{'minLength':0,'maxLength':%,'minItems':1},`{}]}",
        "{'type':'object','allOf':[`{'properties':{'a':{'maxItems':@}}},`{}]}",
        "{'items':{'enum':[`@,`'']},'uniqueItems':true}",
        "{'x':[`{},`{'type':'null'}],'anyOf':[`{'$ref':'#/x/@'},`false]}",
    };
    for (size_t i = 0; i < COUNT_OF(schemas); i++)
        assert_ok(status_within(WIDTH * STEPS_EACH, SAMPLER_JSON_SCHEMA, schemas[i], WIDTH));
}

static void all_that_is_dropped_far_into_an_array_is_listed(void)
{
    enum { COUNT = 20000 };
    sampler_grammar *grammar = compile_template(
        SAMPLER_JSON_SCHEMA, "{'$ref':'#/x/@','x':[`0,`{'allOf':[`{'pattern':'(?>a)'},`{}]}]}",
        COUNT, OPTIONS(.lenient = true));
    for (size_t i = 0; i < COUNT; i++) {
        char *pointer = expand("/x/20000/allOf/@/pattern: ", i);
        assert_contains(sampler_grammar_dropped(grammar, i), pointer);
        free(pointer);
    }
    assert_null(sampler_grammar_dropped(grammar, COUNT));
    sampler_grammar_free(grammar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(hostile_texts_stay_within_max_work),
        TEST(the_work_may_run_out_anywhere),
        TEST(only_the_default_grows_with_the_text),
        TEST(memory_is_a_limit_of_its_own),
        TEST(sorting_a_class_is_work),
        TEST(a_long_base_counts_as_work_in_each_uri),
        TEST(each_use_of_a_long_definition_is_work),
        TEST(the_places_of_a_tuple_are_work_in_each_case),
        TEST(wide_schemas_take_work_in_proportion),
        TEST(all_that_is_dropped_far_into_an_array_is_listed),
    };
    return RUN_UNDER_CAPS(tests, 1);
}
