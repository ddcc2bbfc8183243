/* The styles in which models write arguments other than JSON. */
#include "turn/model.h"

#define STYLED(style, schema)                                                                      \
    new_constrained(SAMPLER_STRUCTURAL_TAG,                                                        \
                    "{'format': {'type': 'json_schema', 'style': '" style                          \
                    "', 'json_schema': " schema "}}",                                              \
                    NULL)
#define WITH_A(schema) "{'properties': {'a': " schema "}, 'required': ['a']}"
#define A(value) "<parameter=a>" value "</parameter>"

static void a_flat_style_has_members_without_braces(void)
{
    assert_outputs(STYLED("qwen_xml", "{'properties': {'n': {'type': 'integer'}, 'a': {'type': "
                                      "'string'}}, 'required': ['n', 'a']}"),
                   OUTPUTS("<parameter=n>3</parameter>" A("a 'b'"),
                           "\n<parameter=n>\n3\n</parameter>\n" A("") "\n"),
                   OUTPUTS("<parameter=n>x...", "<parameter=a...", "<parameter=n>3</parameter>"));
    assert_outputs(STYLED("qwen_xml", "true"), OUTPUTS("", "<parameter=_x1>[</parameter>"),
                   OUTPUTS("<parameter=1..."));
}

static void a_raw_string_runs_to_the_first_closing_mark(void)
{
    assert_outputs(STYLED("qwen_xml", WITH_A("{'type': 'string'}")),
                   OUTPUTS(A("\\ é<</para</parameter"), A("</parameterx>")),
                   OUTPUTS(A("</parameter>x"), A("<</parameter>"), A("\xFF")));
}

static void keywords_apply_to_the_raw_text(void)
{
    assert_outputs(STYLED("qwen_xml", WITH_A("{'enum': ['x\\'y', 2]}")),
                   OUTPUTS(A("x'y"), A("\nx'y\n"), A("2")), OUTPUTS(A("x\\'y"), A("'2'")));
    assert_outputs(
        STYLED("qwen_xml", WITH_A("{'type': 'string', 'pattern': '^\\'.*$', 'maxLength': 2}")),
        OUTPUTS(A("'é")), OUTPUTS(A("'ab"), A("a")));
    assert_outputs(STYLED("qwen_xml", WITH_A("{'type': 'string', 'format': 'date'}")),
                   OUTPUTS(A("2024-02-29")), OUTPUTS(A("2023-02-29")));
    assert_outputs(STYLED("qwen_xml", WITH_A("{'type': 'array', 'items': {'enum': ['x']}}")),
                   OUTPUTS(A("['x']")), OUTPUTS(A("[x]")));
    assert_outputs(STYLED("qwen_xml", "{'type': 'object', 'properties': {'a': {'$ref': '#'}}}"),
                   OUTPUTS(A("{'a': {}}")), OUTPUTS(A(A(""))));
}

static void a_keyword_that_cannot_be_enforced_is_refused_in_raw_text_too(void)
{
#define ATOMIC_GROUP(style)                                                                        \
    "{'format': {'type': 'json_schema', 'style': '" style                                          \
    "', 'json_schema': " WITH_A("{'pattern': '(?>a)'}") "}}"
    static const char *const tags[] = {ATOMIC_GROUP("qwen_xml"), ATOMIC_GROUP("deepseek_xml"),
                                       ATOMIC_GROUP("gemma")};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        assert_contains(source_error(SAMPLER_STRUCTURAL_TAG, tags[i]).message, "/a/pattern: ");
}

static void deepseek_pads_no_string(void)
{
#define DSML(flag, value)                                                                          \
    "<｜DSML｜parameter name='a' string='" flag "'>" value "</｜DSML｜parameter>"
    assert_outputs(STYLED("deepseek_xml", WITH_A("{'enum': ['x', 2]}")),
                   OUTPUTS(DSML("true", "x"), DSML("false", " 2 ")), OUTPUTS(DSML("true", " x")));
}

static void a_type_flag_must_tell_the_truth(void)
{
#define KIMI(key, type, value)                                                                     \
    "<|open|>argument key='" key "' type='" type "'<|sep|>" value "<|close|>argument<|sep|>"
    assert_outputs(
        STYLED("kimi_k3_xml", "{'properties': {'a&b': {'type': ['integer', 'string']}}}"),
        OUTPUTS(KIMI("a&amp;b", "number", "1"), KIMI("a&amp;b", "string", "<|x")),
        OUTPUTS(KIMI("a&amp;b", "number", "x"), KIMI("a&amp;b", "null", "null"),
                KIMI("a&b", "number", "1")));
    assert_outputs(STYLED("deepseek_v4_1_xml", WITH_A("{}")),
                   OUTPUTS("<｜DSML｜ parameter name='a' string='false'>[]</｜DSML｜ parameter>"),
                   OUTPUTS("<｜DSML｜ parameter name='a' string='false'>x..."));
}

static void gemma_has_bare_keys_and_raw_strings_at_every_depth(void)
{
    assert_outputs(STYLED("gemma", WITH_A("{}")), OUTPUTS("{a:{b:[<|'|>'\\<|'|>,1]}}"),
                   OUTPUTS("{'...", "{a:'...", "{a:{'..."));
    assert_outputs(
        STYLED("gemma",
               WITH_A("{'type': 'array', 'items': {'enum': ['x', 'y']}, 'uniqueItems': true}")),
        OUTPUTS("{a:[<|'|>y<|'|>,<|'|>x<|'|>]}"), OUTPUTS("{a:[<|'|>x<|'|>,<|'|>x..."));
}

static void in_a_turn_a_parser_can_tell_where_a_string_starts(void)
{
#define REQUEST "{'tools': [" TOOL("f", WITH_A("{'type': 'string', 'minLength': 2}")) "]}"
#define CALL(value) "<tool_call><function=f>" A(value) "</function></tool_call>"
    assert_outputs(new_turn("qwen3-coder", REQUEST),
                   OUTPUTS(CALL("ab"), CALL("\nab\n"), CALL("\n a\n")),
                   OUTPUTS(CALL("\na\n"), CALL("\na")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_flat_style_has_members_without_braces),
        TEST(a_raw_string_runs_to_the_first_closing_mark),
        TEST(keywords_apply_to_the_raw_text),
        TEST(a_keyword_that_cannot_be_enforced_is_refused_in_raw_text_too),
        TEST(deepseek_pads_no_string),
        TEST(a_type_flag_must_tell_the_truth),
        TEST(gemma_has_bare_keys_and_raw_strings_at_every_depth),
        TEST(in_a_turn_a_parser_can_tell_where_a_string_starts),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
