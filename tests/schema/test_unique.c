/* Items and keys that must differ: which texts are allowed, and in which settings. */
#include "schema/quotes.h"
#include "support/heap.h"

#include <stdio.h>

#define SET_OF(items) "{'type':'array','uniqueItems':true,'items':" items "}"
#define SET_WITH(keywords) "{'type':'array','uniqueItems':true," keywords "}"
#define ONE_OR_TWO "{'type':'integer','minimum':1,'maximum':2}"

static sampler_grammar *new_requoted(sampler_syntax syntax, const char *source,
                                     const sampler_grammar_options *options)
{
    return new_byte_grammar(syntax, requote(source).bytes, options);
}

/* The grammar allows all of the text but its last byte. */
static void check_stops_at_end(sampler_grammar *grammar, const char *text)
{
    struct json_text json = requote(text);
    note_case("%s", text);
    size_t length = strlen(json.bytes);
    assert_int_equal(fitting_length(grammar, json.bytes, length), length - 1);
}

static void check_dead_end(const char *schema, const char *text)
{
    sampler_grammar *grammar = new_schema(schema, OPTIONS(.any_key_order = true));
    check_stops_at_end(grammar, text);
    sampler_grammar_free(grammar);
}

static void strings_are_equal_whatever_their_escapes(void)
{
    check_schema(SET_OF("{'type':'string'}"), NULL,
                 "[]|['a', 'ab', 'b']|['','a']|['a','\\u0062']|['a,','a']|['\\\\n','\\n']",
                 "['a', 'b', 'a']|['a', '\\u0061']|['','']|['\\n','\\u000A']|['/','\\/']|"
                 "['é','\\u00e9']|['\\ud83d\\ude00','😀']|[1]");
}

static void numbers_are_equal_whatever_their_spelling(void)
{
    check_schema(SET_OF("{'type':'number'}"), NULL,
                 "[1,10,100,0.1,0.01,-1,11,1.1,101,1.01,0]|[1e2,1e-2,1e20]|"
                 "[9007199254740992,9007199254740993]",
                 "[1,1.0]|[100,1e2]|[0.10,1E-1]|[0,-0]|[0.0,0e7]|[-1.5,-15e-1]|[120,0.012e+4]");
}

static void containers_are_equal_by_their_contents(void)
{
    check_schema(SET_OF("{}"), NULL,
                 "[1,'1',true,[1],{'1':1},null,false,0,[],{},'',[[]]]|[[1,2],[2,1],[1,1]]|"
                 "[{'a':1,'b':2},{'a':2,'b':1},{'a':1}]",
                 "[null,null]|[[],[ ]]|[{},{}]|[[1,['a']],[1.0,['\\u0061']]]|"
                 "[{'a':1,'b':{'c':0,'d':1}},{'b':{'d':1,'c':0},'a':1}]|[{'a':2},{'a':1,'a':2}]");
    check_schema(SET_OF("{'type':'object','properties':{'a':{'type':'integer'},"
                        "'b':{'type':'integer'}},'required':[]}"),
                 OPTIONS(.any_key_order = true), "[{'a': 1}, {'a': 2}]",
                 "[{'a': 1, 'b': 2}, {'b': 2, 'a': 1}]");
    check_schema(SET_OF("{'$ref':'#'}"), NULL, "[[],[[]],[[],[[]]]]", "[[],[]]|[[[],[]]]");
}

static void each_array_has_its_own_items(void)
{
    check_schema("{'items':" SET_OF("{}") "}", NULL, "[[1,2],[1,2]]", "[[1],[2,2]]");
    check_schema(
        "{'anyOf':[{'prefixItems':[" SET_OF("{}") ",{'const':'set'}]},"
                                                  "{'prefixItems':[{},{'const':'list'}]}]}",
        NULL, "[[1,2],'set']|[[1,2],'list']|[[1,1],'list']|[[1,1,2],'list']",
        "[[1,1],'set']|[[1,1,2],'set']");
}

static void tuples_and_contains_are_enforced(void)
{
    check_schema(SET_WITH("'prefixItems':[{'type':'boolean'},{'type':'boolean'}],'minItems':2"),
                 NULL, "[true,false]|[false,true,1]", "[true,true]|[true]|[true,false,false]");
    check_schema(SET_WITH("'contains':{'type':'integer'},'minContains':2"), NULL, "[1,2]|[2,'a',3]",
                 "[2]|[1,1]|['a','a',1,2]");
}

static void finite_domains_leave_no_dead_end(void)
{
    check_schema(SET_OF(ONE_OR_TWO), NULL, "[2, 1]", "[1,1]");
    check_dead_end(SET_OF(ONE_OR_TWO), "[1, 2,");
    check_dead_end(SET_OF(ONE_OR_TWO), "[1, 1");
    check_dead_end(SET_OF("{'type':'number','minimum':1,'maximum':1}"), "[1.0,");
    check_dead_end(SET_OF("{'type':'number','minimum':1,'maximum':2,'multipleOf':0.5}"), "[1,1.0");
    check_dead_end(SET_OF("{'type':'string','pattern':'^(é|üü)$'}"), "['üü','é',");
    check_dead_end(SET_OF("{'type':'string','maxLength':1}"), "['a','\\u0061");
    check_dead_end(SET_OF("{'const':{'a':1,'b':2,'c':3,'d':4,'e':5,'f':6,'g':7,'h':8,'i':9}}"),
                   "[{'a':1,'b':2,'c':3,'d':4,'e':5,'f':6,'g':7,'h':8,'i':9},");
    check_dead_end(SET_WITH("'prefixItems':[{},{'const':'a'}]"), "['a',");
}

static void a_plan_does_not_swerve_by_trailing_zeros(void)
{
    sampler_grammar *grammar = new_schema(
        SET_OF(SET_OF("{'type':'number','minimum':0,'maximum':1,'multipleOf':1}")), NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    accept_bytes(matcher, "[[1],[1.0");
    size_t least;
    assert_ok(sampler_matcher_least_budget(matcher, &least));
    assert_int_equal(least, strlen(",0]]") + 1);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void the_items_of_a_plan_stay_short(void)
{
    sampler_grammar *grammar =
        new_schema(SET_WITH("'minItems':300,'items':{'type':'integer'}"), NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    size_t least;
    assert_ok(sampler_matcher_least_budget(matcher, &least));
    assert_in_range(least, 300 * strlen("10,"), 300 * strlen("10000,"));
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void what_is_not_sure_to_work_is_refused(void)
{
    static const char *const schemas[] = {
        SET_WITH("'minItems':3,'items':" ONE_OR_TWO),
        SET_WITH("'minItems':2,'items':{'type':'number','minimum':0,'maximum':0}"),
        SET_WITH("'minItems':2,'prefixItems':[{},{'const':'a'}]"),
        SET_WITH("'contains':{'const':'a'}"),
        SET_WITH("'contains':{'type':'integer'},'maxContains':2"),
    };
    for (size_t i = 0; i < COUNT_OF(schemas); i++) {
        note_case("%s", schemas[i]);
        sampler_error error =
            compile_error(NULL, SAMPLER_JSON_SCHEMA, requote(schemas[i]).bytes, NULL);
        assert_int_equal(error.status, SAMPLER_ERROR_UNSUPPORTED);
        assert_contains(error.message, "/uniqueItems: ");
    }
}

static void undeclared_keys_count_towards_the_minimum(void)
{
    check_schema("{'type':'object','minProperties':2}", NULL, "{'a': 1, 'b': 2}",
                 "{'a': 1}|{'a': 1, 'a': 2}|{'a':1,'\\u0061':2}");
    check_schema("{'minProperties':3,'properties':{'a':{},'b':{}}}", NULL,
                 "{'x':1,'y':1,'z':1}|{'a':1,'x':1,'y':1}", "{'a':1,'x':1}|{'a':1,'x':1,'x':1}");
    check_schema("{'minProperties':3,'propertyNames':{'pattern':'^[ab]$'}}", NULL, "[]",
                 "{'a':1,'b':1,'a':1}");
    check_dead_end("{'minProperties':2,'propertyNames':{'pattern':'^[ab]$'}}", "{'a':1,'b':1,");
}

static void several_members_can_fail_by_their_values(void)
{
    check_schema("{'allOf':[{'not':{'patternProperties':{'^a':{'type':'null'}}}},"
                 "{'not':{'patternProperties':{'^a':{'type':'integer'}}}}]}",
                 OPTIONS(.any_key_order = true),
                 "{'a':1,'ab':null}|{'c':1,'ab':null,'a':1}|{'a':true}",
                 "{'a':1}|{'a':1,'a':null}|{'a':true,'a':1}|{'a':1,'b':null}");
}

static void no_key_repeats_under_the_output_profile(void)
{
    sampler_grammar *grammar = new_requoted(SAMPLER_JSON_OUTPUT, "{'type':'object'}", NULL);
    check_texts(grammar, "{'a':{'a':1,'b':1},'b':[{'a':1},{'a':1}]}", true);
    check_stops_at_end(grammar, "{'a':1,'a'");
    check_stops_at_end(grammar, "{'a':[{'b':1,'\\u0062'");
    sampler_grammar_free(grammar);
    check_schema("{'type':'object'}", NULL, "{'a':1,'a':2}", "[]");
}

static void separators_may_have_any_white_space(void)
{
    const char *schema = SET_WITH(
        "'x-guidance':{'whitespace_flexible':false,'item_separator':' +, ?','key_separator':' ?:'},"
        "'items':{'items':" ONE_OR_TWO ",'maxItems':2}");
    check_schema(schema, NULL, "[[1] , [1  ,1]]|[{'a' :1 ,'b':1}]",
                 "[[1] ,[1]]|[1,2]|[{'a':1 ,'a' :2}]");
    check_schema(SET_WITH("'x-guidance':{'whitespace_flexible':false},'items':{}"), NULL, "[1,2]",
                 "[1, 2]|[1,1]");
}

static void lark_keeps_items_distinct(void)
{
    sampler_grammar *grammar =
        new_requoted(SAMPLER_LARK, "start: '[1,1]' set (',' set)*\nset: %json " SET_OF("{}"), NULL);
    check_texts(grammar, "[1,1][1,2],[1,2]", true);
    check_stops_at_end(grammar, "[1,1][1],[1,1]");
    sampler_grammar_free(grammar);
}

static void a_tool_keeps_its_items_distinct(void)
{
    struct json_text json =
        requote("[{'type':'function','function':{'name':'f','strict':false,"
                "'parameters':{'properties':{'ids':" SET_OF("{'type':'string'}") "}}}}]");
    sampler_vocab *vocab = new_byte_vocab();
    sampler_grammar *grammar =
        sampler_grammar_new_tools(vocab, json.bytes, strlen(json.bytes), NULL, NULL, NULL);
    assert_non_null(grammar);
    assert_null(sampler_grammar_dropped(grammar, 0));
    check_texts(grammar, "{'name': 'f', 'arguments': {'ids': ['a', 'b']}}", true);
    check_stops_at_end(grammar, "{'name': 'f', 'arguments': {'ids': ['a', 'a'");
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void structural_tags_keep_items_distinct(void)
{
    sampler_grammar *grammar = new_requoted(
        SAMPLER_STRUCTURAL_TAG,
        "{'type':'structural_tag','format':{'type':'triggered_tags','triggers':['<f'],'tags':["
        "{'begin':'<f>','end':'</f>','content':{'type':'json_schema','json_schema':" SET_OF(
            "{}") "}},"
                  "{'begin':'<fq>','end':'</"
                  "fq>','content':{'type':'json_schema','style':'qwen_xml',"
                  "'json_schema':{'additionalProperties':false,'properties':{'a':" SET_OF(
                      "{}") "}}}}]}}",
        NULL);
    check_texts(grammar,
                "[1,1] '[ <f>[1,2]</f> ' <f>[2,1]</f>|<fq><parameter=a>[1,2]</parameter></fq>",
                true);
    check_stops_at_end(grammar, "an odd ' <f>['a','a'");
    check_stops_at_end(grammar, "<fq><parameter=a>[true,t");
    sampler_grammar_free(grammar);
}

static void a_trigger_may_hold_the_start_of_the_array(void)
{
    const sampler_trigger triggers[] = {{SAMPLER_TRIGGER_STRING, .text = TEXT("[\"a")},
                                        {SAMPLER_TRIGGER_TOKEN, .token = '['}};
    for (size_t i = 0; i < COUNT_OF(triggers); i++) {
        sampler_grammar *grammar =
            new_schema(SET_OF("{}"), OPTIONS(.triggers = &triggers[i], .trigger_count = 1));
        check_texts(grammar, "so ['a','b']", true);
        check_stops_at_end(grammar, "so ['a','a'");
        sampler_grammar_free(grammar);
    }
    sampler_grammar *grammar =
        new_schema(SET_OF("{}"), OPTIONS(.triggers = triggers, .trigger_count = 1));
    check_stops_at_end(grammar, "not ['b, but ['a','a'");
    sampler_grammar_free(grammar);
}

static void a_prefill_counts_and_outlasts_a_reset(void)
{
    sampler_grammar *grammar = new_schema(SET_OF(ONE_OR_TWO), OPTIONS(.compact = true));
    sampler_matcher *matcher = new_matcher(grammar);
    assert_ok(sampler_matcher_prefill(matcher, TEXT("[1,")));
    assert_status(sampler_matcher_prefill(matcher, TEXT("[2,2")), SAMPLER_ERROR_REJECTED);
    for (int round = 0; round < 2; round++) {
        char forced[8];
        size_t length;
        assert_ok(sampler_matcher_forced(matcher, forced, sizeof forced, &length));
        assert_int_equal(length, 2);
        assert_memory_equal(forced, "2]", 2);
        assert_status(sampler_matcher_accept(matcher, '1'), SAMPLER_ERROR_REJECTED);
        assert_contains(sampler_matcher_error(matcher), "repeat");
        accept_bytes(matcher, "2]");
        assert_ok(sampler_matcher_reset(matcher));
    }
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void healed_bytes_are_not_read_twice(void)
{
    enum { OPEN, ONE, TWO, COMMA, COMMA_ONE, COMMA_TWO, CLOSE, END };
    sampler_vocab *vocab = new_vocab(STRINGS("[", "1", "2", ",", ",1", ",2", "]"));
    sampler_grammar *grammar =
        new_grammar(vocab, SAMPLER_JSON_SCHEMA, requote(SET_OF(ONE_OR_TWO)).bytes, NULL);
    sampler_chain *chain = sampler_chain_new(END + 1, 1);
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    assert_ok(sampler_chain_prefill(chain, TEXT("[1,")));
    size_t dropped;
    assert_ok(sampler_chain_heal(chain, vocab, TOKENS(OPEN, ONE, COMMA), &dropped));
    assert_int_equal(dropped, 1);
    assert_probs(chain, FLOATS(0, 0, 0, 0, 0, 0, 0, 0), FLOATS(0, 0, 0, 0.5F, 0, 0.5F, 0, 0));
    assert_ok(sampler_chain_accept(chain, COMMA_TWO));
    assert_probs(chain, FLOATS(0, 0, 0, 0, 0, 0, 0, 0), FLOATS(0, 0, 0, 0, 0, 0, 1, 0));
    sampler_chain_free(chain);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

/* Such a terminal reads a token that also has bytes, and the guard must not drop that reading. */
static void a_negated_token_terminal_still_reads_text_tokens(void)
{
    static const struct {
        const char *grammar, *text;
    } cases[] = {
        {"start: <[^3]> %json " SET_OF(ONE_OR_TWO), "x[1,2]"},
        {"start: <[^3]> <[^3]> <[^3]> <[^3]> <[^3]> <[^3]> <[3]> | %json " SET_OF(ONE_OR_TWO),
         "[1,1,x\3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sampler_grammar *grammar = new_requoted(SAMPLER_LARK, cases[i].grammar, NULL);
        sampler_matcher *matcher = new_matcher(grammar);
        for (const char *byte = cases[i].text; *byte; byte++) {
            uint32_t bits[BYTE_VOCAB_SIZE / 32 + 1];
            assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
            for (sampler_token token = 0; token < BYTE_VOCAB_SIZE; token++)
                assert_int_equal(sampler_matcher_check(matcher, token) == SAMPLER_OK,
                                 bits[token / 32] >> token % 32 & 1);
            assert_ok(sampler_matcher_accept(matcher, *byte));
        }
        assert_true(sampler_matcher_can_end(matcher));
        sampler_matcher_free(matcher);
        sampler_grammar_free(grammar);
    }
}

static void a_token_terminal_keeps_the_last_item_from_being_forced(void)
{
    sampler_grammar *grammar = new_requoted(
        SAMPLER_LARK, "start: '[1,' <[3]> | %json " SET_OF(ONE_OR_TWO), OPTIONS(.compact = true));
    sampler_matcher *matcher = new_matcher(grammar);
    accept_bytes(matcher, "[1,");
    assert_allowed(matcher, 3, '2');
    char forced[8];
    size_t length;
    assert_ok(sampler_matcher_forced(matcher, forced, sizeof forced, &length));
    assert_int_equal(length, 0);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static size_t write_numbered_strings(sampler_matcher *matcher, int count)
{
    size_t length = 0;
    for (int i = 0; i < count; i++) {
        char item[32];
        length += (size_t)snprintf(item, sizeof item, "%c\"item %d\"", i ? ',' : '[', i);
        for (const char *byte = item; *byte; byte++) {
            uint32_t bits[BYTE_VOCAB_SIZE / 32 + 1];
            assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
            assert_ok(sampler_matcher_accept(matcher, *byte));
        }
    }
    return length;
}

static void known_steps_need_no_turn_and_memory_only_for_the_output(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_grammar *grammar =
        new_schema(SET_OF("{'type':'string'}"),
                   OPTIONS(.allocator = &heap.allocator, .cache_bytes = ROOMY_CACHE));
    sampler_matcher *matcher = new_matcher(grammar);
    write_numbered_strings(matcher, 20);
    size_t cache = sampler_grammar_cache_bytes(grammar);
    size_t before = heap.live_bytes;

    assert_ok(sampler_matcher_reset(matcher));
    size_t length = write_numbered_strings(matcher, 2000);
    assert_int_equal(sampler_grammar_cache_bytes(grammar), cache);
    assert_in_range(heap.live_bytes - before, 0, 400 * length);

    assert_ok(sampler_matcher_reset(matcher));
    sampler_grammar_usage cold = {.size = sizeof cold};
    sampler_grammar_usage warm = cold;
    assert_ok(sampler_grammar_get_usage(grammar, &cold));
    heap_refuse_all(&heap);
    write_numbered_strings(matcher, 2000);
    assert_ok(sampler_grammar_get_usage(grammar, &warm));
    assert_int_equal(warm.misses, cold.misses);
    assert_int_equal(heap.refusals, 0);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(strings_are_equal_whatever_their_escapes),
        TEST(numbers_are_equal_whatever_their_spelling),
        TEST(containers_are_equal_by_their_contents),
        TEST(each_array_has_its_own_items),
        TEST(tuples_and_contains_are_enforced),
        TEST(finite_domains_leave_no_dead_end),
        TEST(a_plan_does_not_swerve_by_trailing_zeros),
        TEST(the_items_of_a_plan_stay_short),
        TEST(what_is_not_sure_to_work_is_refused),
        TEST(undeclared_keys_count_towards_the_minimum),
        TEST(several_members_can_fail_by_their_values),
        TEST(no_key_repeats_under_the_output_profile),
        TEST(separators_may_have_any_white_space),
        TEST(lark_keeps_items_distinct),
        TEST(a_negated_token_terminal_still_reads_text_tokens),
        TEST(a_token_terminal_keeps_the_last_item_from_being_forced),
        TEST(a_tool_keeps_its_items_distinct),
        TEST(structural_tags_keep_items_distinct),
        TEST(a_trigger_may_hold_the_start_of_the_array),
        TEST(a_prefill_counts_and_outlasts_a_reset),
        TEST(healed_bytes_are_not_read_twice),
        TEST(known_steps_need_no_turn_and_memory_only_for_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
