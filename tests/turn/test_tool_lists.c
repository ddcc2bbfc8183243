/* Lists of tools as they are really sent, with all their faults. */
#include "turn/model.h"

#define REQUEST(tools) "{'tools': [" tools ", {'name': 'g'}], 'tool_choice': 'required'}"
#define F(arguments) HERMES_CALL("f", arguments)
#define G HERMES_CALL("g", "{}")
#define WITH_A(schema) "{'type': 'object', 'properties': {'a': " schema "}}"
static void every_api_has_its_own_spelling_of_a_tool(void)
{
    static const char *const requests[] = {
        REQUEST(TOOL("f", ANSWER_SCHEMA)),
        REQUEST("{'type': 'function', 'name': 'f', 'parameters': " ANSWER_SCHEMA "}"),
        REQUEST("{'name': 'f', 'inputSchema': " ANSWER_SCHEMA "}"),
        REQUEST("{'type': 'custom', 'name': 'f', 'input_schema': " ANSWER_SCHEMA "}"),
        "{'tools': [{'type': '', 'name': 'f', 'parameters': " ANSWER_SCHEMA
        "}], 'tool_choice': ''}",
        "{'functions': [{'name': 'f', 'parameters': " ANSWER_SCHEMA "}]}",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_outputs(new_turn("hermes", requests[i]), OUTPUTS(F("{'n': 1}")), OUTPUTS(F("{}")));
}

static void an_imperfect_tool_is_listed_and_refuses_nothing(void)
{
    static const struct {
        const char *request, *allowed, *refused, *dropped;
    } cases[] = {
        {REQUEST(TOOL("f", "{'properties': {}, 'required': null}")), F("{}"), F("{'a': 1}"),
         "/tools/0/function/parameters/required: expected an array"},
        {REQUEST(TOOL("f", "{'type': 'object', 'properties': []}")), F("{}"), F("[]"),
         "/properties: "},
        {REQUEST(TOOL("f", WITH_A("{'$ref': '#/$defs/Gone'}"))), F("{'a': 1}"), F("{'b': 1}"),
         "/a/$ref: the reference"},
        {REQUEST(TOOL("f", WITH_A("{'type': 'STRING'}"))), F("{'a': 'x'}"), F("{'a': 1}"),
         "/a/type: "},
        {REQUEST(TOOL("f", WITH_A("{'type': 'float'}"))), F("{'a': 0.5}"), F("{'a': ''}"),
         "/a/type: "},
        {REQUEST(TOOL("f", WITH_A("'string'"))), F("{'a': 1}"), F("{'b': 1}"),
         "/a: expected a schema"},
        {REQUEST(TOOL("f", WITH_A("{'type': 'string', 'pattern': '('}"))), F("{'a': ''}"),
         F("{'a': 1}"), "/pattern: bad pattern"},
        {REQUEST(TOOL("f", WITH_A("{'type': 'string', 'nullable': true}"))), F("{'a': null}"),
         F("{'a': 1}"), "/nullable: "},
        {REQUEST(TOOL("f", "{'type': 'string'}")), F("{'a': 1}"), F("''"),
         "/parameters: any object is allowed"},
        {REQUEST(TOOL("f", "{'$ref': '#'}")), F("{'a': 1}"), F("1"), "part of a loop"},
        {REQUEST(TOOL("f",
                      "{'properties': {'a': {'$ref': '#'}}, 'required': ['a'], 'type': 'object'}")),
         F("{}"), F("1"), "nest for ever"},
        {REQUEST("{'type': 'web_search'}"), G, F("{}"), "/tools/0/type: only a tool of the type"},
        {REQUEST("{'name': 'a\\'b'}, 7"), G, F("{}"), "/tools/1: a function needs a name"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("%s", cases[i].request);
        sampler_chain *chain = new_turn("hermes", cases[i].request);
        assert_contains(dropped_by(chain), cases[i].dropped);
        assert_outputs(chain, OUTPUTS(cases[i].allowed, G), OUTPUTS(cases[i].refused));
    }
}

static void a_dropped_schema_leaves_no_error_behind(void)
{
    sampler_request_options options = model_options("hermes");
    sampler_error error = {0};
    sampler_chain *chain = try_turn(OPENAI, REQUEST(TOOL("f", "false")), &options, &error);
    assert_non_null(chain);
    assert_ok(error.status);
    sampler_chain_free(chain);
}

static void a_tool_that_takes_too_much_work_leaves_enough_for_the_others(void)
{
    sampler_request_options options = model_options("hermes");
    options.grammar_options = OPTIONS(.max_work = 20000);
    sampler_chain *chain = new_turn_with(
        OPENAI,
        REQUEST(TOOL("f", WITH_A("{'pattern': 'a.{20}$', 'not': {'pattern': '[ab].{20}$'}}"))),
        &options);
    assert_contains(dropped_by(chain), "max_work");
    assert_outputs(chain, OUTPUTS(G, F("{'b': 1}")), NO_OUTPUTS);
}

static void a_strict_tool_is_enforced_or_refused(void)
{
#define STRICT(schema) REQUEST("{'name': 'f', 'strict': true, 'parameters': " schema "}")
    assert_outputs(new_turn("hermes", STRICT(WITH_A("{'type': 'object'}"))),
                   OUTPUTS(F("{'a': {'b': 1}}")), OUTPUTS(F("{'b': 1}")));
    assert_outputs(new_turn("hermes", STRICT("{}")), OUTPUTS(F("{}")), OUTPUTS(F("{'x': 1}")));
    assert_outputs(new_turn("hermes", REQUEST(TOOL("f", "{}"))), OUTPUTS(F("{'x': 1}")),
                   OUTPUTS(F("1")));

    sampler_request_options options = model_options("hermes");
    sampler_error error;
    assert_null(try_turn(OPENAI, STRICT(WITH_A("{'type': 'STRING'}")), &options, &error));
    assert_contains(error.message, "/tools/0/parameters/properties/a/type: unknown type");
}

static void an_optional_argument_may_come_late(void)
{
    assert_outputs(
        new_turn(
            "hermes",
            REQUEST(TOOL("f", "{'properties': {'body': {}, 'title': {}}, 'required': ['title']}"))),
        OUTPUTS(F("{'title': 1, 'body': 2}")), OUTPUTS(F("{'body': 2}")));
}

/* ---- sampler_grammar_new_tools -------------------------------------------------------------- */

#define BARE(name, arguments) "{'name': '" name "', 'arguments': " arguments "}"
#define MARKS .open = "<tool_call>", .close = "</tool_call>"

static sampler_chain *new_tools(const char *json, const sampler_tool_options *format,
                                const sampler_grammar_options *options)
{
    char room[MAX_TEXT];
    sampler_text text = with_double_quotes(json, room, sizeof room);
    sampler_error error;
    return chain_of_grammar(
        sampler_grammar_new_tools(model_vocab(), text.bytes, text.length, format, options, &error),
        &error);
}

static void arguments_are_an_object_whatever_the_schema_says(void)
{
    assert_outputs(new_tools("[{'name': 'f', 'parameters': {'required': ['a']}}]", NULL, NULL),
                   OUTPUTS(BARE("f", "{'a': 1}")), OUTPUTS(BARE("f", "5")));
}

static void lenient_mode_passes_over_what_is_wrong(void)
{
    const char *list = "[{'type': 'web_search'}, " TOOL(
        "f", "{'type': 'OBJECT', 'required': null, 'properties': "
             "{'a': {'$ref': '#/x'}}}") ", " TOOL("g", "{'properties': []}") "]";
    assert_outputs(new_tools(list, NULL, OPTIONS(.lenient = true)),
                   OUTPUTS(BARE("f", "{'a': 1}"), BARE("g", "{}")), NO_OUTPUTS);
}

static void a_mark_may_hold_a_special_token_among_text(void)
{
    assert_outputs(new_tools("[{'name': 'f'}]",
                             TOOL_OPTIONS(.open = "<tool_call>\n", .late_start = true), NULL),
                   OUTPUTS("hi <tool_call>\n" BARE("f", "{}")),
                   OUTPUTS("hi <tool_call>\nnot json"));
}

static void white_space_may_follow_the_last_parallel_call(void)
{
    assert_outputs(new_tools("[{'name': 'g'}]", TOOL_OPTIONS(MARKS, .parallel = true), NULL),
                   OUTPUTS(G "\n", G "\n" G), OUTPUTS(G "x"));
}

static void resuming_allows_more_calls_only_if_they_are_parallel(void)
{
    assert_outputs(new_tools("[{'name': 'g'}]", TOOL_OPTIONS(MARKS, .late_start = true),
                             OPTIONS(.resume = true)),
                   OUTPUTS("a" G "b"), OUTPUTS(G "b" G));
    assert_outputs(new_tools("[{'name': 'g'}]",
                             TOOL_OPTIONS(MARKS, .late_start = true, .parallel = true),
                             OPTIONS(.resume = true)),
                   OUTPUTS(G "b" G), NO_OUTPUTS);
}

static void the_choice_of_a_request_is_honoured(void)
{
#define CHOOSING(choice)                                                                           \
    new_tools("{'tools': [{'name': 'f'}, {'name': 'g'}], 'tool_choice': " choice "}",              \
              TOOL_OPTIONS(MARKS, .late_start = true, .parallel = true), NULL)
    assert_outputs(CHOOSING("'auto'"), OUTPUTS("Hi", G G), NO_OUTPUTS);
    assert_outputs(CHOOSING("'none'"), OUTPUTS("Hi"), OUTPUTS(G));
    assert_outputs(CHOOSING("'required'"), OUTPUTS(G), OUTPUTS("Hi"));
    assert_outputs(CHOOSING("{'function': {'name': 'g'}}"), OUTPUTS(G),
                   OUTPUTS("Hi", F("{}"), G G));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_api_has_its_own_spelling_of_a_tool),
        TEST(an_imperfect_tool_is_listed_and_refuses_nothing),
        TEST(a_dropped_schema_leaves_no_error_behind),
        TEST(a_tool_that_takes_too_much_work_leaves_enough_for_the_others),
        TEST(a_strict_tool_is_enforced_or_refused),
        TEST(an_optional_argument_may_come_late),
        TEST(arguments_are_an_object_whatever_the_schema_says),
        TEST(lenient_mode_passes_over_what_is_wrong),
        TEST(a_mark_may_hold_a_special_token_among_text),
        TEST(white_space_may_follow_the_last_parallel_call),
        TEST(resuming_allows_more_calls_only_if_they_are_parallel),
        TEST(the_choice_of_a_request_is_honoured),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
