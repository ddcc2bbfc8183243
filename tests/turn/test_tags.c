/* Structural tags: the two envelopes, and each type of node. */
#include "turn/model.h"

#include <stdio.h>

#define FORMAT(node) "{'type': 'structural_tag', 'format': " node "}"
#define TAGS(node) new_constrained(SAMPLER_STRUCTURAL_TAG, FORMAT(node), NULL)

#define STRING(text) "{'type': 'const_string', 'value': '" text "'}"
#define TOKEN(spelling) "{'type': 'token', 'token': '" spelling "'}"
#define ANY_TEXT "{'type': 'any_text'}"
#define TAG(begin, content, end) "{'begin': '" begin "', 'content': " content ", 'end': '" end "'}"
#define SEQUENCE(elements) "{'type': 'sequence', 'elements': [" elements "]}"
#define TWO_TAGS                                                                                   \
    "'tags': [" TAG("<f=a>", "{'type': 'json_schema', 'json_schema': " ANSWER_SCHEMA "}",          \
                    "</f>") ", " TAG("<f=b>", STRING("!"), "</f>") "]"
#define TRIGGERED(more) "{'type': 'triggered_tags', 'triggers': ['<f='], " TWO_TAGS more "}"
#define B "<f=b>!</f>"

static void a_trigger_commits_to_one_of_its_tags(void)
{
    assert_outputs(
        TAGS(TRIGGERED(", 'excludes': ['no']")),
        OUTPUTS("", "x <f", "n", "x <f=a>{'n': 1}</f> y <f=b>!</f>", "<<f=b>!</f>", "<|other|>"),
        OUTPUTS("x <f=c>", "<f=", "<f=a>{'n': 's'}</f>", "<f=a>{'n': 1,...", "no"));
}

static void two_flags_say_where_text_and_tags_may_stand(void)
{
    assert_outputs(TAGS(TRIGGERED(", 'stop_after_first': true")), OUTPUTS("x", "x" B),
                   OUTPUTS(B "x", B B));
    assert_outputs(TAGS(TRIGGERED(", 'at_least_one': true")), OUTPUTS(B, B "x" B "y"),
                   OUTPUTS("", "x" B));
    assert_outputs(TAGS(TRIGGERED(", 'at_least_one': true, 'stop_after_first': true")), OUTPUTS(B),
                   OUTPUTS("", B "x"));
}

static void tags_may_have_a_separator(void)
{
#define SEPARATED(more) "{'type': 'tags_with_separator', 'separator': ',', " TWO_TAGS more "}"
    assert_outputs(TAGS(SEPARATED("")), OUTPUTS("", B, B "," B), OUTPUTS(B B, B ",", "x"));
    assert_outputs(TAGS(SEPARATED(", 'at_least_one': true, 'stop_after_first': true")), OUTPUTS(B),
                   OUTPUTS("", B "," B));
}

static void the_legacy_envelope_is_a_list_of_triggered_schemas(void)
{
    const char *legacy = "{'structures': [{'begin': '<f=a>', 'schema': " ANSWER_SCHEMA
                         ", 'end': '</f>'}, {'begin': '<f=b>', 'schema': null, 'end': '</f>'}], "
                         "'triggers': ['<f=']}";
    assert_outputs(new_constrained(SAMPLER_STRUCTURAL_TAG, legacy, NULL),
                   OUTPUTS("x <f=a>{'n': 1}</f>", "<f=b>[]</f>"), OUTPUTS("<f=a>1</f>"));
}

static void free_text_inherits_the_end_of_the_nearest_tag(void)
{
    assert_outputs(TAGS(SEQUENCE(TAG("<t>", ANY_TEXT, "</t>") ", " STRING("ok"))),
                   OUTPUTS("<t>a</t>ok", "<t></</t>ok"), OUTPUTS("<t>a</t>b</t>ok"));
    assert_outputs(
        TAGS(TAG("[",
                 SEQUENCE(TAG("(", ANY_TEXT,
                              ")") ", {'type': 'optional', 'content': " TRIGGERED("") "}"),
                 "]")),
        OUTPUTS("[(])a)" B "]"), OUTPUTS("[()]]"));
    assert_outputs(TAGS("{'begin': '', 'content': " ANY_TEXT ", 'end': ['</think>', '.']}"),
                   OUTPUTS("a</think>", "a`</think>", "a."),
                   OUTPUTS("a</think>.", "a`</think>.", "a.."));
}

static void nodes_combine_and_nest_other_syntaxes(void)
{
    assert_outputs(TAGS("{'type': 'plus', 'content': {'type': 'or', 'elements': [" STRING(
                       "a") ", {'type': 'regex', 'pattern': '[0-9]x'}]}}"),
                   OUTPUTS("a1xa"), OUTPUTS("", "1"));
    assert_outputs(TAGS("{'type': 'star', 'content': {'type': 'grammar', 'grammar': 'root ::= [(] "
                        "root* [)]'}}"),
                   OUTPUTS("", "(())()"), OUTPUTS("(()"));
    assert_outputs(TAGS("{'type': 'grammar', 'syntax': 'lark', 'grammar': 'start: /a/~2'}"),
                   OUTPUTS("aa"), OUTPUTS("a"));
    assert_outputs(TAGS("{'type': 'grammar', 'grammar': 'root ::= [^]'}"), OUTPUTS("a"),
                   OUTPUTS(""));
    assert_outputs(TAGS("{'type': 'grammar', 'grammar': '\\ufeffroot ::= [a]'}"), OUTPUTS("a"),
                   OUTPUTS(""));
    assert_outputs(TAGS("{'type': 'repeat', 'min': 2, 'max': 3, 'content': " STRING("a") "}"),
                   OUTPUTS("aa", "aaa"), OUTPUTS("a", "aaaa"));
    assert_outputs(TAGS("{'type': 'repeat', 'min': 1.0, 'max': -1.0, 'content': " STRING("a") "}"),
                   OUTPUTS("aaaa"), OUTPUTS(""));
}

static void dispatch_reads_a_format_after_a_string(void)
{
#define DISPATCH(more)                                                                             \
    "{'type': 'dispatch', 'rules': [['n=', {'type': 'regex', 'pattern': '[0-9]'}]]" more "}"
    assert_outputs(TAGS(DISPATCH(", 'excludes': ['!']")), OUTPUTS("a n=1 b n=2"),
                   OUTPUTS("n=a", "n=1 n=", "n=1!"));
    assert_outputs(TAGS(DISPATCH(", 'loop': false")), OUTPUTS("a", "a n=1"), OUTPUTS("n=1 b"));
}

static void marks_may_be_special_tokens_or_end_tokens(void)
{
    assert_outputs(TAGS("{'type': 'triggered_tags', 'triggers': ['<tool_'], 'tags': [" TAG(
                       "<tool_call>", STRING("!"), "<|call|>") "]}"),
                   OUTPUTS("a<tool_call>!<|call|>", "`<tool_call>!<|call|>"),
                   OUTPUTS("<tool_call>x", "<tool_call>!", "<tool_call>!<|return|>"));

    /* Where more must follow, the end token would be a dead end, so only its bytes are allowed. */
    assert_outputs(TAGS(SEQUENCE(STRING("<|call|>") ", " STRING("a"))), OUTPUTS("`<|call|>a"),
                   OUTPUTS("<|call|>"));
}

static void nodes_may_be_about_tokens(void)
{
#define TOKEN_TAG(content)                                                                         \
    "{'type': 'tag', 'begin': " TOKEN("<think>") ", 'content': " content                           \
                                                 ", 'end': " TOKEN("</think>") "}"
    assert_outputs(
        TAGS(TOKEN_TAG("{'type': 'any_tokens', 'exclude_tokens': [120], 'max_tokens': 2}")),
        OUTPUTS("<think>a<|other|></think>"),
        OUTPUTS("`<think></think>", "<think>x...", "<think>abc...", "<think></think></think>"));
    assert_outputs(TAGS(TOKEN_TAG(ANY_TEXT)), OUTPUTS("<think>`</think></think>"),
                   OUTPUTS("<think></think></think>"));
    assert_outputs(TAGS("{'type': 'exclude_token', 'exclude_tokens': ['a']}"), OUTPUTS("b", "aE"),
                   OUTPUTS("a", "bb", ""));
#define TOKEN_TRIGGERED(more)                                                                      \
    "{'type': 'token_triggered_tags', 'trigger_tokens': ['<think>'], 'tags': [" TOKEN_TAG(         \
        STRING("!")) "]" more "}"
    assert_outputs(TAGS(TOKEN_TRIGGERED("")),
                   OUTPUTS("", "a<think>!</think>b<think>!</think>", "`<think>x"),
                   OUTPUTS("<think>x..."));
    assert_outputs(TAGS(TOKEN_TRIGGERED(", 'at_least_one': true")), OUTPUTS("<think>!</think>b"),
                   OUTPUTS("b..."));
    assert_outputs(
        TAGS("{'type': 'token_dispatch', 'loop': false, 'rules': [['<think>', " STRING("!") "]]}"),
        OUTPUTS("a", "a<think>!"), OUTPUTS("<think>!a"));
}

static void a_schema_node_has_options_of_its_own(void)
{
#define SCHEMA(more) "{'type': 'json_schema', 'json_schema': {'required': ['a', 'b']}" more "}"
    assert_outputs(TAGS(SEQUENCE(SCHEMA(", 'any_order': true, 'max_whitespace_cnt': 0") ", " SCHEMA(
                       ", 'excludes': ['x']"))),
                   OUTPUTS("{'b':'x','a':1}{'a': 1, 'b': 'y'}"),
                   OUTPUTS("{ ...", "{'a':1,'b':1}{'b...", "{'a':1,'b':1}{'a':['x..."));
}

static void a_bound_on_white_space_holds_in_xml_too(void)
{
#define XML(most)                                                                                  \
    TAGS("{'type': 'qwen_xml_parameter', 'max_whitespace_cnt': " most                              \
         ", 'json_schema': {'properties': {'a': {'type': 'null'}}}}")
#define MEMBER "<parameter=a>null</parameter>"
    assert_outputs(XML("1"), OUTPUTS(" " MEMBER " "), OUTPUTS("  " MEMBER, MEMBER "  "));
    assert_outputs(XML("0"), OUTPUTS(MEMBER),
                   OUTPUTS(" " MEMBER, "<parameter=a> null</parameter>"));
}

static void a_bad_tag_is_refused_with_its_pointer(void)
{
    static const char *const cases[][2] = {
        {"[]", "expected an object"},
        {"{'type': 'any_text'}", "/type: expected \"structural_tag\""},
        {FORMAT("{'type': 'text'}"), "line 1, column 47: /format/type: unknown type \"text\""},
        {FORMAT("{'type': 'triggered_tags', 'triggers': ['<g'], " TWO_TAGS "}"),
         "/format/tags/0/begin: it starts with none of the triggers"},
        {FORMAT("{'type': 'triggered_tags', 'triggers': ['<f', '<'], " TWO_TAGS "}"),
         "more than one trigger"},
        {FORMAT("{'type': 'triggered_tags', 'triggers': [''], " TWO_TAGS "}"),
         "/format/triggers/0: must not be empty"},
        {FORMAT(TAG("a", ANY_TEXT, "")), "/format/end: the content is free text"},
        {"{'triggers': ['a'], 'structures': [" TAG("a", ANY_TEXT, "b") "]}",
         "/structures/0/content: in \"structures\", a tag has a \"schema\""},
        {FORMAT(SEQUENCE("")), "/format/elements: must not be empty"},
        {FORMAT("{'type': 'star'}"), "/format: needs the member \"content\""},
        {FORMAT("{'type': 'repeat', 'min': 2, 'max': 1, 'content': " ANY_TEXT "}"),
         "min is above max"},
        {FORMAT("{'type': 'any_text', 'max_tokens': 3}"), "/format/max_tokens: a budget"},
        {FORMAT("{'type': 'regex', 'pattern': '('}"), "/format/pattern: line 1, column "},
        {FORMAT("{'type': 'json_schema', 'json_schema': {'type': 'x'}}"),
         "/format/json_schema/type: "},
        {FORMAT("{'type': 'json_schema', 'json_schema': {}, 'style': 'cohere_xml'}"),
         "/format/style: the style \"cohere_xml\" is not supported"},
        {FORMAT("{'type': 'qwen_xml_parameter', 'json_schema': {'type': 'string'}}"),
         "arguments must be an object"},
        {FORMAT("{'type': 'repeat', 'min': 0, 'max': -2, 'content': " ANY_TEXT "}"),
         "/format/max: expected a whole number from 0 to 2^31, or -1"},
        {FORMAT("{'type': 'dispatch', 'rules': [['a']]}"), "/format/rules/0: "},
        {FORMAT(TOKEN("<nope>")), "/format/token: no token is spelt"},
        {FORMAT(SEQUENCE(TOKEN("</s>") ", " STRING("a"))), "more must follow"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(source_error(SAMPLER_STRUCTURAL_TAG, cases[i][0]).message, cases[i][1]);
}

static const char *nested_nodes(size_t depth)
{
    static char text[MAX_TEXT];
    size_t length = (size_t)snprintf(text, sizeof text, "{'format': ");
    for (size_t i = 1; i < depth; i++)
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "{'type': 'plus', 'content': ");
    length += (size_t)snprintf(text + length, sizeof text - length, STRING("a"));
    memset(text + length, '}', depth);
    text[length + depth] = '\0';
    return text;
}

static void nodes_nest_to_the_limit(void)
{
    assert_outputs(new_constrained(SAMPLER_STRUCTURAL_TAG, nested_nodes(64), NULL), OUTPUTS("aa"),
                   OUTPUTS(""));
    assert_status(source_error(SAMPLER_STRUCTURAL_TAG, nested_nodes(65)).status,
                  SAMPLER_ERROR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_trigger_commits_to_one_of_its_tags),
        TEST(two_flags_say_where_text_and_tags_may_stand),
        TEST(tags_may_have_a_separator),
        TEST(the_legacy_envelope_is_a_list_of_triggered_schemas),
        TEST(free_text_inherits_the_end_of_the_nearest_tag),
        TEST(nodes_combine_and_nest_other_syntaxes),
        TEST(dispatch_reads_a_format_after_a_string),
        TEST(marks_may_be_special_tokens_or_end_tokens),
        TEST(nodes_may_be_about_tokens),
        TEST(a_schema_node_has_options_of_its_own),
        TEST(a_bound_on_white_space_holds_in_xml_too),
        TEST(a_bad_tag_is_refused_with_its_pointer),
        TEST(nodes_nest_to_the_limit),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
