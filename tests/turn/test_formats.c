/* The built-in formats, and a host's own. */
#include "turn/model.h"
#include "turn/samples.h"

#include <stdio.h>

struct call_text {
    char bytes[1024];
};

static struct call_text write_call(const struct format_sample *sample, const char *before,
                                   const char *name, const char *tea, const char *cups)
{
    struct call_text text;
    (void)snprintf(text.bytes, sizeof text.bytes, "%s%s%s%s%s%s%s", before, sample->before_name,
                   name, sample->before_tea, tea, cups, sample->after);
    return text;
}

static void each_format_takes_a_valid_call_and_no_other(void)
{
    static const char *const requests[] = {"{" TOOLS ", 'tool_choice': 'required'}", "{" TOOLS "}"};
    for (size_t i = 0; i < 2 * COUNT_OF(format_samples); i++) {
        const struct format_sample *sample = &format_samples[i / 2];
        note_case("%s", sample->format);
        struct call_text good = write_call(sample, "", "brew", sample->tea, sample->cups);
        struct call_text reasoned = write_call(sample, sample->reasoning ? sample->reasoning : "",
                                               "brew", sample->tea, sample->cups);
        struct call_text unknown = write_call(sample, "", "boil", sample->tea, sample->cups);
        struct call_text lacking = write_call(sample, "", "brew", "", sample->cups);
        struct call_text mistyped =
            write_call(sample, "", "brew", sample->tea, sample->cups_as_text);
        assert_outputs(new_turn(sample->format, requests[i % 2]),
                       OUTPUTS(good.bytes, reasoned.bytes),
                       OUTPUTS(unknown.bytes, lacking.bytes, mistyped.bytes));
        assert_outputs(new_turn(sample->format, requests[0]), NO_OUTPUTS, OUTPUTS("", "Hello."));
    }
}

static void a_section_holds_several_calls(void)
{
#define INVOKE "<invoke name='pour'>\n</invoke>\n"
#define SECTION(calls) "<minimax:tool_call>\n" calls "</minimax:tool_call>"
    assert_outputs(new_turn("minimax", "{" TOOLS "}"),
                   OUTPUTS("So:" SECTION(INVOKE INVOKE) "Done."), OUTPUTS(SECTION("")));
    assert_outputs(new_turn("minimax", "{" TOOLS ", 'parallel_tool_calls': false}"),
                   OUTPUTS(SECTION(INVOKE)),
                   OUTPUTS(SECTION(INVOKE INVOKE), SECTION(INVOKE) SECTION(INVOKE)));
}

static void harmony_has_marks_around_its_answer(void)
{
#define FINAL "<|channel|>final<|message|>"
#define POUR "<|channel|>commentary to=functions.pour <|constrain|>json<|message|>{}"
    assert_outputs(new_turn("harmony", "{" TOOLS "}"),
                   OUTPUTS(FINAL "Hi<|return|>", FINAL "Hi<|end|>", POUR "<|call|>",
                           " to=functions.pour<|channel|>commentary json<|message|>{}<|call|>",
                           "<|channel|>commentary<|message|>First:<|end|><|start|>assistant" POUR
                           "<|call|>"),
                   OUTPUTS("Hi", FINAL "Hi<|call|>", POUR "<|return|>", POUR, POUR "`<|call|>",
                           "<|channel|>analysis<|message|>hm<|end|>x..."));
    assert_outputs(new_turn("harmony", "{" JSON_ANSWER "}"), OUTPUTS(FINAL "{'n': 1}<|return|>"),
                   OUTPUTS(FINAL "Hi<|return|>", "{'n': 1}"));
}

static void a_fixed_layout_fixes_the_gaps_of_a_call(void)
{
    sampler_request_options options = model_options("hermes");
    options.grammar_options = OPTIONS(.spaced = true);
    assert_outputs(new_turn_with(OPENAI, "{" TOOLS "}", &options),
                   OUTPUTS(HERMES_CALL("pour", "{}")), OUTPUTS("<tool_call>{..."));
    assert_outputs(new_turn("hermes", "{" TOOLS "}"),
                   OUTPUTS("<tool_call>{'name':'pour','arguments':{}}</tool_call>"), NO_OUTPUTS);
}

static void a_gap_may_precede_a_mark_that_ends_free_text(void)
{
    sampler_request_options options = model_options("{\"call\": \"~\\n<c>$name$arguments\"}");
    options.grammar_options = OPTIONS(.spaced = true);
    assert_outputs(new_turn_with(OPENAI, "{" TOOLS "}", &options), OUTPUTS("a\n<c>pour{}"),
                   OUTPUTS("a\n<c>x..."));
    options.format = "{\"answer\": \"<a>$text~\\n</a>\"}";
    assert_outputs(new_turn_with(OPENAI, "{}", &options), OUTPUTS("<a>x\n</a>"), OUTPUTS("<a>x"));
}

static void the_last_of_two_equal_keys_counts(void)
{
    assert_outputs(new_turn("{\"answer\": \"a$text\", \"answer\": \"b$text\"}", "{}"), OUTPUTS("b"),
                   OUTPUTS("a"));
}

static void a_host_can_describe_its_own_format(void)
{
    static const char description[] =
        "\xEF\xBB\xBF{\"reasoning\": \"(($text))\", \"calls\": \"@[~$calls~]\",\r\n"
        " \"call\": [\"#$$$number $name$~$arguments\"], \"separator\": \",~ \"}";
    assert_outputs(new_turn(description, "{" TOOLS "}"),
                   OUTPUTS("((@[))@[#$1 pour~{}, #$22 brew~{'tea': ''}]", "@ #1"),
                   OUTPUTS("@[#$1 pour~{}#...", "@[#$ ...", "((hm"));
}

static void a_bad_format_is_refused_with_its_cause(void)
{
    static const char *const cases[][2] = {
        {"hermess", "format: unknown format \"hermess\"; there are hermes, "},
        {"", "unknown format"},
        {"{", "format: line 1, column 2"},
        {"{\"cal\": \"\"}", "/cal: unknown member"},
        {"{\"call\": 1}", "/call: expected a string"},
        {"{\"call\": [\"<$name>\"]}", "/call/0: it needs $arguments once"},
        {"{\"call\": \"<$name $arguments $x>\"}", "any other $"},
        {"{\"call\": \"<$arguments $name>\"}", "$name must come once"},
        {"{\"call\": \"$name($arguments)\"}", "must start with a mark"},
        {"{\"call\": \"<$name>$arguments\", \"style\": \"glm_xml\"}", "a mark must follow"},
        {"{\"reasoning\": [\"<$text>\", \"[$text]\"]}", "/reasoning/1: there is room for 1"},
        {"{\"style\": \"yaml\"}", "/style: unknown style \"yaml\"; there are json, qwen_xml, "},
        {"{\"separator\": \"$name\"}", "/separator: "},
        {"{\"calls\": \"[$calls]\"}", "needs the member \"call\""},
        {"{\"preamble\": \"[$text]\", \"answer\": []}", "/preamble: needs the member \"answer\""},
        {"{}", "/tools: the format has no template for a call"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sampler_request_options options = model_options(cases[i][0]);
        sampler_error error;
        assert_null(try_turn(OPENAI, "{" TOOLS "}", &options, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_format_takes_a_valid_call_and_no_other),
        TEST(a_section_holds_several_calls),
        TEST(harmony_has_marks_around_its_answer),
        TEST(a_fixed_layout_fixes_the_gaps_of_a_call),
        TEST(a_gap_may_precede_a_mark_that_ends_free_text),
        TEST(the_last_of_two_equal_keys_counts),
        TEST(a_host_can_describe_its_own_format),
        TEST(a_bad_format_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
