/* Parsing reasoning and calls, in each format and style. */
#include "reply/events.h"
#include "turn/samples.h"

#include <stdio.h>

#define QWEN_CALL(members) "<tool_call>\n<function=f>\n" members "</function>\n</tool_call></s>"
#define QWEN_MEMBER(key, value) "<parameter=" key ">\n" value "\n</parameter>\n"
#define ONE_TOOL(schema) "{'tools': [" TOOL("f", schema) "]}"

static void each_built_in_format_gives_its_call(void)
{
    for (size_t i = 0; i < COUNT_OF(format_samples); i++) {
        const struct format_sample *sample = &format_samples[i];
        char output[MAX_TEXT];
        char expected[MAX_TEXT];
        note_case("%s", sample->format);
        for (int reasons = 0; reasons <= (sample->reasoning != NULL); reasons++) {
            (void)snprintf(output, sizeof output, "%s%sbrew%s%s%s%s</s>",
                           reasons ? sample->reasoning : "", sample->before_name,
                           sample->before_tea, sample->tea, sample->cups, sample->after);
            bool ends_line = reasons && strstr(sample->reasoning, "hm\n");
            bool is_json = strchr(sample->cups, ' ') && *sample->cups == '\'';
            (void)snprintf(expected, sizeof expected, "%s%s[call 0]brew[arguments 0]%s[calls]",
                           reasons ? "[reasoning]hm" : "", ends_line ? "\n" : "",
                           is_json ? "{'tea': 'mint', 'cups': 2}" : "{'tea':'mint','cups':2}");
            assert_reply(new_reply(sample->format, "{" TOOLS "}"), output, expected);
        }
    }
}

static void reasoning_text_and_calls_come_in_turn(void)
{
    assert_reply(
        new_reply("hermes", "{" TOOLS "}"),
        "<think>\nuse <tool_call>?\n</think>\n\nSure.\n" HERMES_CALL(
            "brew", "{'tea': '}`</tool_call>'}") "\n" HERMES_CALL("pour", "{}") "\nDone</s>",
        "[reasoning]use <tool_call>?\n[text]Sure.\n[call 0]brew[arguments 0]"
        "{'tea': '}</tool_call>'}[call 1]pour[arguments 1]{}[text]Done[calls]");
    assert_reply(new_reply("hermes", "{}"), " a<think>b</think><tool_call></s>",
                 "[text] a<think>b</think><tool_call>[end]");
    assert_reply(new_reply("hermes", "{}"), "<think>\n\n</think>\n\nHi</s>", "[text]Hi[end]");
    assert_reply(new_reply("harmony", "{" TOOLS "}"),
                 "<|channel|>commentary<|message|>Wait.<|end|><|start|>assistant"
                 "<|channel|>final<|message|> Hi<|return|>",
                 "[text]Wait. Hi[end]");
    assert_reply(new_reply("harmony", "{" TOOLS "}"),
                 " to=functions.pour<|channel|>commentary json<|message|>{}<|call|>",
                 "[call 0]pour[arguments 0]{}[calls]");
    assert_reply(new_reply("minimax", "{" TOOLS "}"),
                 "<minimax:tool_call><invoke name='pour'></invoke>\n<invoke name='pour'>\n</invoke>"
                 "</minimax:tool_call></s>",
                 "[call 0]pour[arguments 0]{}[call 1]pour[arguments 1]{}[calls]");
}

static void a_piece_is_released_as_soon_as_it_is_certain(void)
{
    sampler_reply *reply = new_reply("qwen3-coder", "{" TOOLS "}");
    assert_releases(reply, "a <", "[text]a ");
    assert_releases(reply, "b\n", "[text]<b\n");
    assert_releases(reply, "<tool_call>\n<function=brew>\n<", "[call 0]brew");
    assert_releases(reply, "parameter=tea>\nm", "[arguments 0]{'tea':'m");
    assert_releases(reply, "\n", "");
    assert_releases(reply, "'", "[arguments 0]\\n\\'");
    assert_releases(reply, "\n</parameter>", "[arguments 0]'");
    assert_releases(reply, "</function></tool_call>", "[arguments 0]}");
    sampler_reply_free(reply);

    reply = new_reply("qwen3-coder", ONE_TOOL("{'properties': {'a': {'type': 'array'}}}"));
    assert_releases(reply, "<function=f><parameter=a>[1, ", "[call 0]f[arguments 0]{'a':[1, ");
    sampler_reply_free(reply);
}

static void the_prompt_may_have_opened_the_reasoning(void)
{
    sampler_budget_options reasoning = {sizeof reasoning, .started = true};
    sampler_request_options options = model_options("glm");
    options.reasoning = &reasoning;
    assert_reply(new_reply_with(OPENAI, "{}", &options), "\nhm</think>Hi</s>",
                 "[reasoning]hm[text]Hi[end]");

    /* Without a format, the host's markers or the request's tags are the marks. */
    reasoning.start = (sampler_sequence){TOKENS(token_spelt("[THINK]")), 0};
    reasoning.end = (sampler_sequence){TOKENS('$', '~'), 0};
    reasoning.started = false;
    options.format = NULL;
    assert_reply(new_reply_with(OPENAI, "{}", &options), "[THINK]$hm$~ Hi</s>",
                 "[reasoning]$hm[text]Hi[end]");
    options.reasoning = NULL;
    assert_reply(new_reply_with(LLAMA,
                                "{'reasoning_budget_start_tag': '<r>', 'generation_prompt': '<r>',"
                                " 'reasoning_budget_end_tags': ['</r>', '</R>']}",
                                &options),
                 "hm</R>Hi</s>", "[reasoning]hm[text]Hi[end]");
}

static void a_mark_inside_a_constrained_answer_is_text(void)
{
    const char *request = "{" TOOLS ", 'response_format': {'type': 'json_object'}}";
    assert_reply(new_reply("mistral", request), "{'a': '`[TOOL_CALLS]pour`[ARGS]{}'}</s>",
                 "[text]{'a': '[TOOL_CALLS]pour[ARGS]{}'}[end]");
    assert_reply(new_reply("harmony", request),
                 "<|channel|>final<|message|>{'a': '`<|end|>'}<|end|></s>",
                 "[text]{'a': '<|end|>'}[end]");
    assert_reply(new_reply("llama3", request), "{'name': 'Ada', 'parameters': {}}</s>",
                 "[text]{'name': 'Ada', 'parameters': {}}[end]");
    assert_reply(new_reply("llama3", request), "{'name': 'pour', 'parameters': {}}</s>",
                 "[call 0]pour[arguments 0]{}[calls]");
}

static void one_name_may_start_another(void)
{
    const char *request = "{'tools': [{'name': 'get'}, {'name': 'get_all'}, {'name': 'ge'}]}";
    assert_reply(new_reply("glm", request),
                 "<tool_call>get_all</tool_call><tool_call>get</tool_call></s>",
                 "[call 0]get_all[arguments 0]{}[call 1]get[arguments 1]{}[calls]");
}

static void the_schema_types_a_raw_value(void)
{
    static const char *const cases[][3] = {
        {"{'type': 'string'}", "123", "'123'"},
        {"{'type': 'string'}", "null", "'null'"},
        {"{'type': 'string'}", " 'a'\\\t\n", "' \\'a\\'\\\\\\t\\n'"},
        {"{'type': 'string'}", "", "''"},
        {"{'type': 'number'}", "-1.5e3", "-1.5e3"},
        {"{'type': 'boolean'}", "true", "true"},
        {"{'type': ['string', 'null']}", "null", "null"},
        {"{'type': ['string', 'null']}", "nullify", "'nullify'"},
        {"{'type': ['string', 'null']}", "nul", "'nul'"},
        {"{'anyOf': [{'type': 'string'}, {'type': 'integer', 'minimum': 10}]}", "5", "'5'"},
        {"{'anyOf': [{'type': 'string'}, {'type': 'integer', 'minimum': 10}]}", "50", "50"},
        {"{'enum': ['1', 2]}", "1", "'1'"},
        {"{'$ref': '#/$defs/n'}", "7", "7"},
        {"{}", "{'b': [1, 'x']}", "{'b': [1, 'x']}"},
        {"{}", "[1, oops", "'[1, oops'"},
        {"{}", "'quoted'", "'\\'quoted\\''"},
        {"{}", "1,'b':2", "'1,\\'b\\':2'"},
        {"{'type': 'array'}", "['</parameter>']", "['</parameter>']"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char request[512];
        char output[256];
        char expected[256];
        (void)snprintf(request, sizeof request,
                       ONE_TOOL("{'properties': {'a': %s, 'b': {}}, "
                                "'$defs': {'n': {'type': 'integer'}}}"),
                       cases[i][0]);
        (void)snprintf(output, sizeof output, QWEN_CALL(QWEN_MEMBER("a", "%s")), cases[i][1]);
        (void)snprintf(expected, sizeof expected, "[call 0]f[arguments 0]{'a':%s}[calls]",
                       cases[i][2]);
        assert_reply(new_reply("qwen3-coder", request), output, expected);
    }
}

static void an_earlier_member_can_decide_a_type(void)
{
    const char *request = ONE_TOOL(
        "{'oneOf': [{'properties': {'k': {'const': 'id'}, 'v': {'type': 'integer'}}, 'required': "
        "['k', 'v']}, {'properties': {'k': {'const': 'zip'}, 'v': {'type': 'string'}}, "
        "'required': ['k', 'v']}]}");
    assert_reply(new_reply("qwen3-coder", request),
                 QWEN_CALL(QWEN_MEMBER("k", "id") QWEN_MEMBER("v", "10")),
                 "[call 0]f[arguments 0]{'k':'id','v':10}[calls]");
    assert_reply(new_reply("qwen3-coder", request),
                 QWEN_CALL(QWEN_MEMBER("k", "zip") QWEN_MEMBER("v", "10")),
                 "[call 0]f[arguments 0]{'k':'zip','v':'10'}[calls]");
}

static void nested_and_flagged_styles_become_json(void)
{
    assert_reply(
        new_reply("gemma4", ONE_TOOL("{'properties': {'xml:lang': {}, 'b c': {}}}")),
        "<|tool_call>call:f{xml:lang:[{x:<|'|>a,'}\n<|'|>},[],{},true],b c:-1}<tool_call|></s>",
        "[call 0]f[arguments 0]{'xml:lang':[{'x':'a,\\'}\\n'},[],{},true],'b c':-1}[calls]");
    assert_reply(
        new_reply("{\"call\": \"$$($name)$arguments;\", \"style\": \"kimi_k3_xml\"}",
                  ONE_TOOL("{'properties': {'a&\\'': {}, 'b': {}}}")),
        "$(f)<|open|>argument key='a&amp;&quot;' type='string'<|sep|>1<|close|>argument<|sep|>"
        "<|open|>argument key='b' type='number'<|sep|>1<|close|>argument<|sep|>;</s>",
        "[call 0]f[arguments 0]{'a&\\'':'1','b':1}[calls]");
}

static void output_that_is_cut_off_is_not_lost(void)
{
    static const char *const cases[][3] = {
        {"hermes", "a<tool_call>\n{'name': 'br", "[text]a<tool_call>\n{'name': 'br[length]"},
        {"hermes", "<tool_call>{'name': 'brew', 'arguments': {'te",
         "[call 0]brew[arguments 0]{'te[length]"},
        {"hermes", "<tool_call>{'name': 'pour', 'arguments': {}}\n</too",
         "[call 0]pour[arguments 0]{}[length]"},
        {"hermes", "<think>hm</thi", "[reasoning]hm</thi[length]"},
        {"hermes", " <thi", "[text] <thi[length]"},
        {"glm", "<tool_call>brew<arg_key>te", "[call 0]brew[text]<arg_key>te[length]"},
        {"glm", "<tool_call>brew<arg_key>cups</arg_key><arg_value>12",
         "[call 0]brew[arguments 0]{'cups':12[length]"},
        {"glm", "<tool_call>brew<arg_key>tea</arg_key><arg_value>a</arg_value>",
         "[call 0]brew[arguments 0]{'tea':'a'[length]"},
        {"gemma4", "<|tool_call>call:brew{tea:<|'|>a<|",
         "[call 0]brew[arguments 0]{'tea':'a<|[length]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reply(new_reply(cases[i][0], "{" TOOLS "}"), cases[i][1], cases[i][2]);

    /* A stop string in the call's tail leaves the arguments whole. */
    assert_reply(new_reply("glm", "{" TOOLS ", 'stop': '</tool_call>'}"),
                 "<tool_call>brew<arg_key>tea</arg_key><arg_value>a</arg_value></tool_call>",
                 "[call 0]brew[arguments 0]{'tea':'a'}[stop]");
}

static void output_that_does_not_fit_the_format_is_text_or_an_unfinished_call(void)
{
    static const char *const cases[][3] = {
        {"mistral", "[TOOL_CALLS]stir[ARGS]{}</s>", "[text][TOOL_CALLS]stir[ARGS]{}[end]"},
        {"mistral", "[TOOL_CALLS]pour[ARGS]now</s>", "[call 0]pour[text]now[end]"},
        {"mistral", "[TOOL_CALLS]pour[ARGS]{'a</s>", "[call 0]pour[arguments 0]{'a[end]"},
        {"glm", "<tool_call>pouring</tool_call></s>", "[call 0]pour[text]ing</tool_call>[end]"},
        {"harmony", "Hello<|return|>", "[text]Hello[end]"},
        {"qwen3-coder",
         "<function=brew><parameter=x>1</parameter><parameter=cups>2</parameter></function>"
         "</tool_call></s>",
         "[call 0]brew[arguments 0]{'x':'1','cups':2}[calls]"},
        {"qwen3-coder", "<function=brew><parameter=cups>two</parameter></function></s>",
         "[call 0]brew[arguments 0]{'cups':'two'}[calls]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reply(without_grammar(new_reply(cases[i][0], "{" TOOLS "}")), cases[i][1],
                     cases[i][2]);
}

static void a_closing_mark_in_json_ends_only_a_valid_string(void)
{
    const char *output = "<tool_call>f<arg_key>a</arg_key><arg_value>['`</arg_value>']</arg_value>"
                         "</tool_call></s>";
    assert_reply(new_reply("glm", ONE_TOOL("{'properties': {'a': {'anyOf': [{'const': 'all'}, "
                                           "{'type': 'array'}]}}}")),
                 output, "[call 0]f[arguments 0]{'a':['</arg_value>']}[calls]");
    assert_reply(new_reply("glm", ONE_TOOL("{'properties': {'a': {}}}")),
                 "<tool_call>f<arg_key>a</arg_key><arg_value>['</arg_value></tool_call></s>",
                 "[call 0]f[arguments 0]{'a':'[\\''}[calls]");
}

static void a_declared_key_may_hold_the_styles_own_punctuation(void)
{
    const char *request = ONE_TOOL("{'properties': {'10:30': {}, '}a': {}, ' b ': {}, 'a>b': {}, "
                                   "'a': {}, 'ns:nullable': {}}}");
    assert_reply(new_reply("gemma4", request),
                 "<|tool_call>call:f{}a:1,10:30:2, b :3,ns:nullable:4}<tool_call|></s>",
                 "[call 0]f[arguments 0]{'}a':1,'10:30':2,' b ':3,'ns:nullable':4}[calls]");
    assert_reply(new_reply("qwen3-coder", request),
                 QWEN_CALL(QWEN_MEMBER("a>b", "1") "<parameter=a>b</parameter>"),
                 "[call 0]f[arguments 0]{'a>b':1,'a':'b'}[calls]");
}

static void a_tail_may_start_with_white_space(void)
{
    assert_reply(new_reply("{\"call\": \"<c>$name\\n$arguments\\nEND\", \"style\": \"qwen_xml\"}",
                           ONE_TOOL("{'properties': {'a': {}}}")),
                 "<c>f\n<parameter=a>1</parameter>\nEND</s>",
                 "[call 0]f[arguments 0]{'a':1}[calls]");
}

static void an_answer_is_never_a_call_of_a_tool_that_is_not_allowed(void)
{
    assert_reply(
        new_reply("llama3", "{" TOOLS ", 'response_format': {'type': 'json_object'}, "
                            "'tool_choice': {'type': 'allowed_tools', 'tools': ['brew']}}"),
        "{'name': 'pour', 'parameters': {}}</s>", "[text]{'name': 'pour', 'parameters': {}}[end]");
}

static void a_stop_between_members_leaves_the_call_unfinished(void)
{
    assert_reply(new_reply("glm", "{" TOOLS ", 'stop': '\\n'}"),
                 "<tool_call>brew<arg_key>cups</arg_key><arg_value>1</arg_value>\n",
                 "[call 0]brew[arguments 0]{'cups':1[stop]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_built_in_format_gives_its_call),
        TEST(reasoning_text_and_calls_come_in_turn),
        TEST(a_piece_is_released_as_soon_as_it_is_certain),
        TEST(the_prompt_may_have_opened_the_reasoning),
        TEST(a_mark_inside_a_constrained_answer_is_text),
        TEST(one_name_may_start_another),
        TEST(the_schema_types_a_raw_value),
        TEST(an_earlier_member_can_decide_a_type),
        TEST(nested_and_flagged_styles_become_json),
        TEST(output_that_is_cut_off_is_not_lost),
        TEST(output_that_does_not_fit_the_format_is_text_or_an_unfinished_call),
        TEST(a_closing_mark_in_json_ends_only_a_valid_string),
        TEST(a_declared_key_may_hold_the_styles_own_punctuation),
        TEST(a_tail_may_start_with_white_space),
        TEST(an_answer_is_never_a_call_of_a_tool_that_is_not_allowed),
        TEST(a_stop_between_members_leaves_the_call_unfinished),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
