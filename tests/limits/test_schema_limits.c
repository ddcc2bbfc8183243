/* The limits of JSON Schema, and schemas that are deep, wide or explosive. */
#include "limits/caps.h"
#include "limits/texts.h"
#include "schema/quotes.h"

#include <stdio.h>

static void counts_have_their_limits(void)
{
    static const char too_much_counting[] = "counting the items";
    static const struct edge edges[] = {
        {"{}` `", SAMPLER_MAX_GRAMMAR_BYTES - 2, "1", "longer than 33554432 bytes"},
        {"{'default':1e`9`}", 9, "1", "more than 9 digits"},

        /* Two choices, of 2 and 1,024: there are 1,024 cases besides the widest's. */
        {"{'type':'string','anyOf':[{'maxLength':1},{'minLength':3}],"
         "'allOf':[{'anyOf':[`{'maxItems':@},`{}]}]}",
         1023, "'a'", "too many cases"},
        {"{'type':'object','patternProperties':{`'^.{@}a':{'minItems':%},`'^$':{}}}", 8, "{'aa':1}",
         "overlap in too many ways"},
        {"{'type':'array','allOf':[`{'contains':{'const':@}},`{}]}", 6, "[`@,`0]",
         too_much_counting},

        /* Two positions, times the counts from 0 on, times two moves. */
        {"{'type':'array','contains':{'const':1},'minContains':@}", 16383, NULL, too_much_counting},

        /* One case, which counts as many for its patterns. */
        {"{'type':'string','allOf':[`{'pattern':'^[a&]$'},`{}]}", 90, "'a'", "too many cases"},
        /* Each pattern doubles the states, so 13 make 8,192 and 14 too many. */
        {"{'type':'string','maxLength':99,'allOf':[`{'pattern':'&'},`{}]}", 13, "'`&`'",
         "more than 9000 states"},
        {"{'type':'integer','minimum':0,'allOf':[`{'enum':[0,%]},`{}]}", 100, "0",
         "more than 100 constraints"},
    };
    check_edges(SAMPLER_JSON_SCHEMA, SAMPLER_ERROR_LIMIT, edges, COUNT_OF(edges));
}

static void what_can_be_enforced_has_its_limits(void)
{
    static const struct edge edges[] = {
        {"{'type':'integer','minimum':1e@}", 400, "1`0`", "over 400 places"},
        {"{'const':1e-@}", 400, "1e-@", "over 400 places"},
        {"{'type':'integer','multipleOf':@}", UINT32_MAX, "@", "below 2^32"},
        {"{'type':'integer','multipleOf':@,'maximum':1e6}", 100000, "@", "at most 100000"},
        {"{'type':'string','minLength':@}", 1U << 31, NULL, "above 2^31"},
        {"{'type':'object','minProperties':@}", 1024, NULL, "undeclared keys"},
        {"{'type':'object','allOf':[`{'not':{'patternProperties':{'^@':false}}},`{}]}", 4,
         "{'3':0,'2':0,'1':0,'0':0}", "must fail for the same object"},
        {"{'type':'object','allOf':[`{'not':{'patternProperties':{'^@':{'const':1}}}},`{}]}", 4,
         "{'0':0,'1':0,'2':0,'3':0}", "must fail for the same object"},
        {"{'allOf':[`{},`true],'unevaluatedProperties':false}", 63, "{}", "what is evaluated"},
        {"{'allOf':[`{'if':{'properties':{'@':true}}},`{}],'unevaluatedProperties':false}", 8,
         "{'7':1}", "what is evaluated"},
    };
    check_edges(SAMPLER_JSON_SCHEMA, SAMPLER_ERROR_UNSUPPORTED, edges, COUNT_OF(edges));
}

static void a_long_pointer_keeps_its_end(void)
{
    sampler_error error;
    assert_null(try_template(NULL, SAMPLER_JSON_SCHEMA, "`{'properties':{'é@':`{'type':1}`}}`",
                             1000, NULL, &error));
    assert_contains(error.message, ": ...");
    assert_contains(error.message, "/properties/é999/type: expected a string");
}

static void deep_schemas_need_little_stack(void)
{
    enum { DEPTH = 1000 };
    static const char *const cases[][3] = {
        {"`{'type':'array','items':`{'const':1}`}`", "`[`1`]`", "`[`2`]`"},
        {"`{'type':'object','required':['a'],'properties':{'a':`{'const':1}`}}`", "`{'a':`1`}`",
         "`{'a':`2`}`"},
        {"`{'oneOf':[{'type':'string'},{'type':'array','contains':`{'const':1}`}]}`", "`[`1`]`",
         "`[`2`]`"},
        {"`{'allOf':[{'not':{'not':`{'const':1}`}}]}`", "1", "2"},
        {"{'const':`[`1`]`}", "`[`1`]`", "`[`2`]`"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sampler_grammar *grammar = compile_template(SAMPLER_JSON_SCHEMA, cases[i][0], DEPTH, NULL);
        assert_true(matches_template(grammar, cases[i][1], DEPTH));
        assert_false(matches_template(grammar, cases[i][2], DEPTH));
        sampler_grammar_free(grammar);
    }
}

/* The most constraints on a deep pattern, probed at the depth where building recurses furthest. */
static void all_kinds_of_depth_fit_on_the_stack_together(void)
{
    char *pattern = expand("`(a`c`|b)?`", SAMPLER_MAX_NESTING);
    char *others = expand("`{'pattern':'^[abc&]*$'},`", 89);
    size_t size = strlen(pattern) + strlen(others) + 256;
    char *schema = new_array(size, 1);
    (void)snprintf(schema, size,
                   "`{'type':'array','minItems':1,'anyOf':[{'maxItems':1},false],'items':`"
                   "{'type':'string','allOf':[%s{'pattern':'^%s$'}]}`}`",
                   others, pattern);
    enum { DEPTH = 31 };
    sampler_grammar *grammar = compile_template(SAMPLER_JSON_SCHEMA, schema, DEPTH, NULL);
    assert_true(matches_template(grammar, "`[`'aab'`]`", DEPTH));
    sampler_grammar_free(grammar);
    free(schema);
    free(others);
    free(pattern);
}

static void a_wide_union_with_tags_compiles(void)
{
    sampler_grammar *grammar = compile_template(
        SAMPLER_JSON_SCHEMA,
        "{'oneOf':[`{'type':'object','required':['k'],'properties':{'k':{'const':'v@'}}},`"
        "{'type':'object','required':['k'],'properties':{'k':{'const':0}}}]}",
        2000, NULL);
    check_texts(grammar, "{'k':'v1999'}|{'k':0}", true);
    check_texts(grammar, "{'k':'v2000'}", false);
    sampler_grammar_free(grammar);
}

static void hundreds_of_keys_come_in_any_order(void)
{
    sampler_grammar *grammar =
        compile_template(SAMPLER_JSON_SCHEMA, "{'properties':{`'k@':{'const':@},`'z':{}}}", 500,
                         OPTIONS(.any_key_order = true));
    check_texts(grammar, "{'k499':499,'k0':0,'k250':250}", true);
    check_texts(grammar, "{'k499':499,'k0':0,'k499':499}|{'k7':8}", false);
    sampler_grammar_free(grammar);
}

static void an_explosion_is_refused_or_in_lenient_mode_cut_short(void)
{
    const char *schema =
        "{'allOf':[`{'anyOf':[{'required':['a@']},{'required':['b@']}]},`{'type':'object'}]}";
    sampler_error error;
    assert_null(try_template(NULL, SAMPLER_JSON_SCHEMA, schema, 40, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    assert_contains(error.message, "/anyOf: it combines");

    sampler_grammar *grammar =
        compile_template(SAMPLER_JSON_SCHEMA, schema, 40, OPTIONS(.lenient = true));
    assert_contains(sampler_grammar_dropped(grammar, 0), "/allOf/4/anyOf: ");
    check_texts(grammar, "{'a0':0,'b1':0,'a2':0,'b3':0}", true);
    check_texts(grammar, "{}", false);
    sampler_grammar_free(grammar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(counts_have_their_limits),
        TEST(what_can_be_enforced_has_its_limits),
        TEST(a_long_pointer_keeps_its_end),
        TEST(deep_schemas_need_little_stack),
        TEST(all_kinds_of_depth_fit_on_the_stack_together),
        TEST(a_wide_union_with_tags_compiles),
        TEST(hundreds_of_keys_come_in_any_order),
        TEST(an_explosion_is_refused_or_in_lenient_mode_cut_short),
    };
    return RUN_UNDER_CAPS(tests, 1);
}
