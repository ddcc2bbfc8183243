/* Named rules, and the grammar of a list of tools. */
#include "support/grammar.h"

/* ---- Named rules ---------------------------------------------------------------------------- */

static const char point_schema[] =
    "{\"type\": \"object\", \"properties\": {\"x\": {\"type\": \"integer\", \"maximum\": 9}},"
    " \"required\": [\"x\"], \"additionalProperties\": false}";

static void gbnf_names_schemas_regexes_and_grammars(void)
{
    const sampler_rule rules[] = {
        {"point", SAMPLER_JSON_SCHEMA, TEXT(point_schema)},
        {"label", SAMPLER_REGEX, TEXT("[a-z]{2}")},
        {"labels", SAMPLER_GBNF, TEXT("root ::= label | root \"+\" label")},
    };
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_GBNF, "line ::= labels \"=\" point",
                         OPTIONS(.rules = rules, .rule_count = 3, .start_rule = "line"));
    assert_matches(grammar, "ab+cd={\"x\": 9}");
    assert_no_match(grammar, "ab+cd={\"x\": 10}");
    assert_no_match(grammar, "abc={\"x\": 9}");
    sampler_grammar_free(grammar);
}

static void a_named_schema_works_with_a_late_start(void)
{
    sampler_rule call = {"call", SAMPLER_JSON_SCHEMA, TEXT(point_schema)};
    sampler_trigger opening = {.kind = SAMPLER_TRIGGER_STRING, .text = TEXT("<tool_call>")};
    sampler_grammar *grammar = new_byte_grammar(
        SAMPLER_GBNF, "root ::= \"<tool_call>\" call \"</tool_call>\"",
        OPTIONS(.rules = &call, .rule_count = 1, .triggers = &opening, .trigger_count = 1));
    assert_matches(grammar, "No call.");
    assert_matches(grammar, "Let me see. <tool_call>{\"x\":1}</tool_call>");
    assert_no_match(grammar, "Let me see. <tool_call>{}</tool_call>");
    sampler_grammar_free(grammar);
}

static void a_mistake_in_a_rule_names_the_rule(void)
{
    const struct {
        sampler_rule second;
        const char *message;
    } cases[] = {
        {{"b", SAMPLER_REGEX, TEXT("x(")}, "rule b: line 1, column"},
        {{"b", SAMPLER_JSON_SCHEMA, TEXT("{\"minLength\": []}")}, "/minLength"},
        {{"b", SAMPLER_REGEX, TEXT("[]")}, "rule b: the regex matches nothing"},
        {{"b", 99, TEXT("x")}, "rule b: unknown syntax"},
        {{"a", SAMPLER_REGEX, TEXT("x")}, "rule a: the name is given twice"},
        {{NULL, SAMPLER_REGEX, TEXT("x")}, "rule 1 has no name"},
        {{"root", SAMPLER_REGEX, TEXT("x")}, "root"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("case %zu", i);
        sampler_rule rules[] = {{"a", SAMPLER_REGEX, TEXT("a")}, cases[i].second};
        sampler_error error = compile_error(NULL, SAMPLER_GBNF, "root ::= a",
                                            OPTIONS(.rules = rules, .rule_count = 2));
        assert_contains(error.message, cases[i].message);
    }
}

/* ---- Tools ---------------------------------------------------------------------------------- */

static const char tools[] =
    "[{\"type\": \"function\", \"function\": {\"name\": \"move\", \"strict\": true, "
    "\"parameters\":\n"
    "   {\"type\": \"object\", \"properties\": {\"by\": {\"$ref\": \"#/$defs/step\"}},\n"
    "    \"required\": [\"by\"], \"$defs\": {\"step\": {\"enum\": [1, 2]}}}}},\n"
    " {\"type\": \"function\", \"name\": \"stop\"},\n"
    " {\"name\": \"note\", \"inputSchema\": {}}]";

static sampler_grammar *try_tools(const sampler_vocab *vocab, const char *json,
                                  const sampler_tool_options *format,
                                  const sampler_grammar_options *options, sampler_error *error)
{
    sampler_vocab *bytes = vocab ? NULL : new_byte_vocab();
    sampler_grammar *grammar = sampler_grammar_new_tools(vocab ? vocab : bytes, json, strlen(json),
                                                         format, options, error);
    sampler_vocab_free(bytes);
    return grammar;
}

static void each_name_has_its_own_arguments(void)
{
    sampler_grammar *grammar = try_tools(NULL, tools, NULL, NULL, NULL);
    assert_matches(grammar, "{\"name\": \"move\", \"arguments\": {\"by\": 2}}");
    assert_matches(grammar, "{\"name\":\"stop\",\"arguments\":{}}");
    assert_matches(grammar, "{\"name\":\"note\",\"arguments\":{\"any\":[1]}}");
    assert_no_match(grammar, "{\"name\":\"move\",\"arguments\":{\"by\":3}}");
    assert_no_match(grammar, "{\"name\":\"move\",\"arguments\":{\"by\":1,\"extra\":1}}");
    assert_no_match(grammar, "{\"name\":\"stop\",\"arguments\":{\"by\":1}}");
    assert_no_match(grammar, "{\"name\":\"note\",\"arguments\":1}");
    assert_no_match(grammar, "{\"name\":\"jump\",\"arguments\":{}}");
    sampler_grammar_free(grammar);
}

#define STOP "<c>{\"name\":\"stop\",\"parameters\":{}}</c>"

static void the_format_shapes_the_calls(void)
{
    sampler_tool_options *format =
        TOOL_OPTIONS(.open = "<c>", .close = "</c>", .arguments_key = "parameters");
    sampler_grammar *one = try_tools(NULL, tools, format, NULL, NULL);
    assert_matches(one, STOP);
    assert_no_match(one, STOP STOP);
    assert_no_match(one, "Well: " STOP);
    sampler_grammar_free(one);

    format->parallel = true;
    format->late_start = true;
    sampler_grammar *several = try_tools(NULL, tools, format, NULL, NULL);
    assert_matches(several, "No call.");
    assert_matches(several, "Well: " STOP "\n" STOP);
    assert_no_match(several, "Well: <c>{}</c>");
    assert_no_match(several, STOP " and more");
    sampler_grammar_free(several);

    sampler_grammar *resuming = try_tools(NULL, tools, format, OPTIONS(.resume = true), NULL);
    assert_matches(resuming, STOP " and then " STOP);
    assert_no_match(resuming, STOP " and then <c>x");
    sampler_grammar_free(resuming);
}

static void special_tokens_can_open_and_close(void)
{
    enum { OPEN, SPELT_OPEN, CALL, END };
    const sampler_piece pieces[] = {
        PIECE("<c>", SAMPLER_PIECE_SPECIAL),
        PIECE("<c>", 0),
        PIECE("{\"name\":\"stop\",\"arguments\":{}}", 0),
        PIECE("</c>", SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END),
    };
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    sampler_grammar *grammar = try_tools(
        vocab, tools, TOOL_OPTIONS(.open = "<c>", .close = "</c>", .late_start = true), NULL, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    accept_tokens(matcher, TOKENS(SPELT_OPEN));
    assert_allowed(matcher, OPEN, SPELT_OPEN, CALL, END);
    accept_tokens(matcher, TOKENS(OPEN));
    assert_allowed(matcher, CALL);
    accept_tokens(matcher, TOKENS(CALL));
    assert_allowed(matcher, END);

    sampler_error error;
    assert_null(try_tools(vocab, tools, TOOL_OPTIONS(.open = "</c>"), NULL, &error));
    assert_contains(error.message, "open is an end token");
    assert_null(
        try_tools(vocab, tools, TOOL_OPTIONS(.close = "</c>", .parallel = true), NULL, &error));
    assert_contains(error.message, "close is an end token");
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void a_whole_request_with_a_byte_order_mark_will_do(void)
{
    sampler_grammar *grammar =
        try_tools(NULL, "\xEF\xBB\xBF{\"tools\":\r\n[{\"name\": \"stop\"}]}\r\n", NULL,
                  OPTIONS(.compact = true), NULL);
    assert_matches(grammar, "{\"name\":\"stop\",\"arguments\":{}}");
    assert_no_match(grammar, "{\"name\": \"stop\",\"arguments\":{}}");
    sampler_grammar_free(grammar);
}

static void a_bad_list_is_refused_with_its_cause(void)
{
    static const char *const cases[][2] = {
        {"[", "line 1, column 2"},
        {"[]", "at least one tool"},
        {"{\"tools\": 3}", "at least one tool"},
        {"[\n {\"type\": \"web_search\"}]", "line 2, column 11"},
        {"[{\"function\": {}}]", "needs a name"},
        {"[3]", "needs a name"},
        {"[{\"name\": \"a\\\"b\"}]", "needs a name"},
        {"[{\"name\": \"a\", \"parameters\": {\"type\": 1}}]", "/0/parameters/type"},
    };
    sampler_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("%s", cases[i][0]);
        assert_null(try_tools(NULL, cases[i][0], NULL, NULL, &error));
        assert_contains(error.message, cases[i][1]);
    }
    assert_null(try_tools(NULL, tools, TOOL_OPTIONS(.late_start = true), NULL, &error));
    assert_contains(error.message, "late_start needs open");
    assert_null(try_tools(NULL, tools, TOOL_OPTIONS(.arguments_key = "name"), NULL, &error));
    assert_contains(error.message, "arguments_key");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(gbnf_names_schemas_regexes_and_grammars),
        TEST(a_named_schema_works_with_a_late_start),
        TEST(a_mistake_in_a_rule_names_the_rule),
        TEST(each_name_has_its_own_arguments),
        TEST(the_format_shapes_the_calls),
        TEST(special_tokens_can_open_and_close),
        TEST(a_whole_request_with_a_byte_order_mark_will_do),
        TEST(a_bad_list_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
