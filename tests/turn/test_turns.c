/* How a request's tools, its choice among them and its response format become one grammar. */
#include "turn/model.h"

#define BREW HERMES_CALL("brew", "{'tea': 'a'}")
#define POUR HERMES_CALL("pour", "{}")

static void auto_allows_text_and_any_number_of_calls(void)
{
    assert_outputs(new_turn("hermes", "{" TOOLS "}"),
                   OUTPUTS("", "Hello.", "Sure.\n" BREW, BREW "\n", BREW " and " POUR "!", "`" POUR,
                           "a <tool_cal", "a <|other|> b"),
                   OUTPUTS("Sure. <tool_call>\nnope", "`<tool_call>nope", BREW "<tool_call>"));
}

static void triggers_and_reasoning_marks_count_only_in_their_places(void)
{
    assert_outputs(new_turn("hermes", "{" TOOLS "}"),
                   OUTPUTS("<think>\nuse <tool_call> here?\n</think>\n\n" BREW,
                           "\n`<think><tool_call>`</think>Hi", "Write <think> first.",
                           POUR "<think>", "<think></think><think>"),
                   OUTPUTS("<think>hm", "Hi <think><tool_call>x...", POUR "<think><tool_call>x...",
                           "<think></think><tool_call>x..."));
}

static void none_allows_text_without_a_call(void)
{
    assert_outputs(new_turn("hermes", "{" TOOLS ", 'tool_choice': 'none'}"),
                   OUTPUTS("Hi", "<think><tool_call></think>Hi"),
                   OUTPUTS("<tool_call>...", "a`<tool_call>..."));
    assert_outputs(new_turn("hermes", "{'tools': []}"), OUTPUTS("<tool_call>is a tag"),
                   OUTPUTS("<think>hm"));
}

static void required_allows_only_calls(void)
{
    assert_outputs(new_turn("hermes", "{" TOOLS ", 'tool_choice': 'required', " JSON_ANSWER "}"),
                   OUTPUTS(BREW, "\n" BREW "\n" POUR "\n", "<think>hm</think>\n\n" POUR),
                   OUTPUTS("", "Sure." BREW, BREW "Done.", "{'n': 1}"));
}

static void a_name_allows_exactly_that_call(void)
{
    static const char *const requests[] = {
        "{" TOOLS ", 'tool_choice': {'type': 'function', 'function': {'name': 'pour'}}}",
        "{" TOOLS ", 'tool_choice': {'type': 'function', 'name': 'pour'}}",
        "{" TOOLS ", 'tool_choice': {'type': 'tool', 'name': 'pour'}}",
        "{" TOOLS ", 'function_call': {'name': 'pour'}}",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_outputs(new_turn("hermes", requests[i]), OUTPUTS(POUR),
                       OUTPUTS(BREW, "Hello.", POUR POUR));
}

static void allowed_tools_narrow_the_list(void)
{
    assert_outputs(new_turn("hermes",
                            "{" TOOLS ", 'tool_choice': {'type': 'allowed_tools', 'mode': 'auto', "
                            "'tools': [{'type': 'function', 'name': 'pour'}]}}"),
                   OUTPUTS("Hi", POUR POUR), OUTPUTS(BREW));
    assert_outputs(new_turn("hermes",
                            "{" TOOLS
                            ", 'tool_choice': {'type': 'allowed_tools', 'allowed_tools': {'mode': "
                            "'required', 'tools': [{'function': {'name': 'brew'}}]}}}"),
                   OUTPUTS(BREW), OUTPUTS("Hi", POUR));
}

static void without_parallel_calls_there_is_one_at_most(void)
{
    assert_outputs(new_turn("hermes", "{" TOOLS ", 'parallel_tool_calls': false}"),
                   OUTPUTS("Hi", "So " BREW "\n", "<think></think>" BREW),
                   OUTPUTS(BREW "\n" POUR, "<think></think>" BREW POUR));
    assert_outputs(
        new_turn("hermes", "{" TOOLS ", 'parallel_tool_calls': false, 'tool_choice': 'required'}"),
        OUTPUTS(BREW), OUTPUTS(BREW POUR));
}

static void a_response_format_may_follow_reasoning(void)
{
    assert_outputs(new_turn("hermes", "{" JSON_ANSWER "}"),
                   OUTPUTS("{'n': 1}", "\n{'n': 1}", "<think>\nhm\n</think>\n\n{'n': 1}"),
                   OUTPUTS("Hello.", "<think>hm</think>Hello.", POUR));
    assert_outputs(new_turn("hermes", "{'regex': 'yes|no'}"), OUTPUTS("no", "<think></think>\nyes"),
                   OUTPUTS(" yes", ""));
}

static void a_response_format_beside_tools_allows_either(void)
{
    assert_outputs(new_turn("hermes", "{" TOOLS ", " JSON_ANSWER "}"),
                   OUTPUTS("{'n': 1}", BREW "\n" POUR), OUTPUTS("Hello.", "{'n': 1}" POUR));
    assert_outputs(new_turn("hermes", "{" TOOLS ", 'tool_choice': 'none', " JSON_ANSWER "}"),
                   OUTPUTS("{'n': 1}"), OUTPUTS(POUR));
}

static void a_name_or_an_argument_is_never_a_special_token(void)
{
    assert_outputs(new_turn("hermes", "{'tools': [{'name': '<|other|>'}]}"),
                   OUTPUTS(HERMES_CALL("`<|other|>", "{}")),
                   OUTPUTS(HERMES_CALL("<|other|>", "{}")));
#define TEA(text) "<tool_call>brew<arg_key>tea</arg_key><arg_value>" text "</arg_value></tool_call>"
    assert_outputs(new_turn("glm", "{" TOOLS "}"), OUTPUTS(TEA("`<|other|>")),
                   OUTPUTS(TEA("<|other|>")));
}

static void tools_are_ignored_without_a_format(void)
{
    assert_outputs(new_turn(NULL, "{" TOOLS ", 'tool_choice': 'nonsense'}"),
                   OUTPUTS("<tool_call>x"), NO_OUTPUTS);
}

/* Its structs end where the newer members start, and anything may lie beyond. */
static void a_program_from_before_formats_gets_none(void)
{
    sampler_grammar_options layout;
    memset(&layout, 0xAB, sizeof layout);
    memset(&layout, 0, offsetof(sampler_grammar_options, lenient) + sizeof layout.lenient);
    layout.size = offsetof(sampler_grammar_options, whitespace_pattern);
    sampler_request_options options = model_options("no such format");
    options.size = offsetof(sampler_request_options, format);
    options.grammar_options = &layout;
    assert_outputs(new_turn_with(OPENAI, "{" TOOLS ", " JSON_ANSWER "}", &options),
                   OUTPUTS("{ 'n':1 }"), OUTPUTS("{'n': 1, 'x...", HERMES_CALL("pour", "{}")));
}

static void a_bad_request_is_refused_with_its_pointer(void)
{
    static const char *const cases[][2] = {
        {"{" TOOLS ", 'tool_choice': {'function': {'name': 'boil'}}}",
         "/tool_choice/function/name: no tool is named \"boil\""},
        {"{" TOOLS ", 'tool_choice': 'always'}",
         "/tool_choice: no tool is named \"always\"; the other choices are"},
        {"{'tool_choice': {'type': 'allowed_tools', 'tools': ['x']}}", "no tools to allow"},
        {"{'tools': [{'name': 'a\\n'}], 'tool_choice': 'a\\n'}", "has a usable name"},
        {"{" TOOLS ", 'tool_choice': {'type': 'web_search'}}", "/tool_choice: expected"},
        {"{" TOOLS ", 'tool_choice': {'type': 'allowed_tools', 'tools': [{'name': 'x'}]}}",
         "/tool_choice/tools/0/name: "},
        {"{" TOOLS ", 'parallel_tool_calls': 0}", "/parallel_tool_calls: expected a boolean"},
        {"{'tools': {}}", "line 1, column 11: /tools: expected an array"},
        {"{'tool_choice': 'required'}", "/tool_choice: a call is required, but there are no tools"},
        {"{'tools': [{'type': 'web_search'}], 'tool_choice': 'required'}", "no tool is a function"},
        {"{" TOOLS ", 'regex': '('}", "regex: line 1, column "},
        {"{" TOOLS ", 'ebnf': 'root ::= root'}",
         "ebnf: line 1, column 1: the start rule derives nothing"},
        {"{'ebnf': 'root ::= [a]', 'grammar_lazy': true}",
         "grammar_lazy: cannot be combined with a format"},
    };
    sampler_request_options options = model_options("hermes");
    sampler_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(try_turn(OPENAI, cases[i][0], &options, &error));
        assert_contains(error.message, cases[i][1]);
    }
    options.vocab = NULL;
    assert_null(try_turn(OPENAI, "{}", &options, &error));
    assert_contains(error.message, "format: needs vocab");
}

/* ---- The look-up ---------------------------------------------------------------------------- */

struct seen_key {
    char bytes[MAX_TEXT];
    size_t length;
};

static sampler_grammar *note_key(void *context, sampler_text key)
{
    struct seen_key *seen = context;
    assert_true(key.length <= sizeof seen->bytes);
    memcpy(seen->bytes, key.bytes, key.length);
    seen->length = key.length;
    return NULL;
}

static bool shares_the_usual_key(const char *json, sampler_request_options options)
{
    struct seen_key usual_key;
    struct seen_key key;
    sampler_request_options usual = model_options("hermes");
    usual.find_grammar = options.find_grammar = note_key;
    usual.context = &usual_key;
    options.context = &key;
    sampler_chain_free(new_turn_with(OPENAI, "{" TOOLS "}", &usual));
    sampler_chain_free(new_turn_with(OPENAI, json, &options));
    return key.length == usual_key.length && memcmp(key.bytes, usual_key.bytes, key.length) == 0;
}

static void the_key_has_all_that_shapes_the_grammar_and_no_more(void)
{
    sampler_request_options options = model_options("hermes");
    assert_true(shares_the_usual_key(
        "{'top_k': 3, 'stop_token_ids': [9], 'thinking_token_budget': 4, " TOOLS
        ", 'tool_choice': 'auto'}",
        options));
    assert_false(shares_the_usual_key("{" TOOLS ", 'tool_choice': 'none'}", options));
    assert_false(shares_the_usual_key("{" TOOLS ", 'parallel_tool_calls': false}", options));
    assert_false(shares_the_usual_key("{" TOOLS ", " JSON_ANSWER "}", options));
    assert_false(shares_the_usual_key("{" TOOLS ", 'generation_prompt': '<think>'}", options));
    assert_false(shares_the_usual_key("{'tools': [{'name': 'pour'}]}", options));
    assert_false(shares_the_usual_key("{" TOOLS "}", model_options("glm")));
    options.grammar_options = OPTIONS(.max_whitespace = 3);
    assert_false(shares_the_usual_key("{" TOOLS "}", options));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(auto_allows_text_and_any_number_of_calls),
        TEST(triggers_and_reasoning_marks_count_only_in_their_places),
        TEST(none_allows_text_without_a_call),
        TEST(required_allows_only_calls),
        TEST(a_name_allows_exactly_that_call),
        TEST(allowed_tools_narrow_the_list),
        TEST(without_parallel_calls_there_is_one_at_most),
        TEST(a_response_format_may_follow_reasoning),
        TEST(a_response_format_beside_tools_allows_either),
        TEST(a_name_or_an_argument_is_never_a_special_token),
        TEST(tools_are_ignored_without_a_format),
        TEST(a_program_from_before_formats_gets_none),
        TEST(a_bad_request_is_refused_with_its_pointer),
        TEST(the_key_has_all_that_shapes_the_grammar_and_no_more),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
