/* Lark: what a mistake is told, and a text in the wrong syntax. */
#include "support/mistakes.h"

static void mistakes_in_definitions_are_located(void)
{
    static const struct mistake mistakes[] = {
        {"a: \"a\"", 1, 1, "the rule 'start' is not defined"},
        {"start: \"é\" b", 1, 12, "the rule 'b' is not defined"},
        {"\xEF\xBB\xBF"
         "start: a\r\na: B",
         2, 4, "the terminal 'B' is not defined"},
        {"start: \"a\"\nstart: \"b\"", 2, 1, "is defined twice"},
        {"start \"a\"", 1, 7, "expected ':'"},
        {"start: Name", 1, 8, "mixes cases"},
        {"start: \"a\" b: \"b\"", 1, 12, "on a line of its own"},
        {"start: \"a\"\n\"b\"", 2, 1, "expected the name of a rule"},
        {"start: A\nA: \"a\" A?", 2, 8, "is recursive"},
        {"start: A\nA: b\nb: \"b\"", 2, 4, "the rule 'b' cannot be part of a terminal"},
        {"start: a\na[lazy]: b\nb: \"b\"", 2, 10, "or of a lazy rule"},
        {"start: A\nA: <[1]>", 2, 4, "a token cannot be part"},
        {"start: A\nA: %json {}", 2, 4, "a schema or a grammar cannot be part"},
        {"start: \"a\" & \"b\"", 1, 12, "'&' is only for terminals"},
        {"start: ~\"a\"", 1, 8, "'~' is only for terminals"},
        {"A[lazy]: \"a\"", 1, 2, "cannot have attributes"},
        {"start[quick]: \"a\"", 1, 7, "'quick' is unknown"},
        {"start[lazy: \"a\"", 1, 11, "expected ',' or ']'"},
        {"start[stop=\"a\", suffix=\"b\"]: \"a\"", 1, 17, "only one stop or suffix"},
        {"%skip \" \"", 1, 1, "'%skip' is unknown"},
        {"%ignore\n", 1, 8, "expected what to ignore"},
        {"%import common.NOTHING", 1, 16, "is not in the module 'common'"},
        {"%import common (INT WS)", 1, 21, "expected ',' or ')'"},
    };
    check_mistakes(SAMPLER_LARK, SAMPLER_ERROR_SYNTAX, mistakes, COUNT_OF(mistakes));
}

static void mistakes_in_expressions_are_located(void)
{
    static const struct mistake mistakes[] = {
        {"start: (\"a\"\n\"b\")", 1, 8, "this '(' is not closed"},
        {"start: [\"a\")", 1, 8, "this '[' is not closed"},
        {"start: \"a\")", 1, 11, "expected the end of the line"},
        {"start: \"a\nb: \"b\"", 1, 8, "is not closed on its line"},
        {"start: 'a'", 1, 8, "in double quotes"},
        {"start: \"\\q\"", 1, 9, "unknown escape"},
        {"start: \"\\xg\"", 1, 9, "2 hexadecimal digits"},
        {"start: \"\\ud800\"", 1, 9, "its other half"},
        {"start: \"ab\"..\"c\"", 1, 8, "must be one character"},
        {"start: \"b\"..\"a\"", 1, 8, "is reversed"},
        {"start: \"a\"+?", 1, 12, "nothing to repeat"},
        {"start: \"a\"{0}", 1, 11, "at least once"},
        {"start: \"a\"~3..2", 1, 11, "are reversed"},
        {"start: \"a\"~3..", 1, 15, "expected a number"},
        {"start: \"a\"{1", 1, 13, "expected '}'"},
        {"start: /a\\/", 1, 8, "this '/' is never closed"},
        {"start: a\na: \"é\" /b(/", 2, 10, "never closed"},
        {"start: %json {\"a\" 1}", 1, 19, "':'"},
        {"start: %json {\n  \"type\": }", 2, 11, "line 2, column 11"},
        {"start: %regex {\"words\": \"a\"}", 1, 25, "substring_words"},
        {"start: %lark {\nstart: \"a\"", 1, 8, "is never closed"},
        {"start: @other", 1, 8, "has the name 'other'"},
        {"start: <nothing>", 1, 8, "has no token"},
        {"start: <[999]>", 1, 10, "outside the vocabulary"},
        {"start: %regex {}", 1, 8, "has no chunks"},
        {"start: %yaml", 1, 8, "expected %json"},
    };
    check_mistakes(SAMPLER_LARK, SAMPLER_ERROR_SYNTAX, mistakes, COUNT_OF(mistakes));
}

static void what_is_not_supported_is_named(void)
{
    static const struct mistake mistakes[] = {
        {"start[max_tokens=3]: /a*/", 1, 7, "'max_tokens' is not supported"},
        {"start[lazy, temperature=0.5]: /a*/", 1, 13, "'temperature' is not supported"},
        {"start.2: \"a\"", 1, 6, "a priority"},
        {"pair{x}: x x", 1, 5, "a template"},
        {"start: pair{\"a\"}", 1, 8, "a template"},
        {"start: r::0", 1, 8, "a parametric rule"},
        {"r::_ : \"a\"", 1, 2, "a parametric rule"},
        {"start: \"a\" %if true", 1, 12, "a parametric rule"},
        {"%declare A", 1, 1, "'%declare' is not supported"},
        {"%import python.NAME", 1, 9, "a module other than"},
        {"start: /a/l", 1, 11, "the flag 'l'"},
        {"%llguidance {\"allow_invalid_utf8\": true}", 1, 36, "not UTF-8"},
        {"start: a \"b\"\na: \"a\" <[256]>", 2, 8, "an end token, but more must follow"},
        {"{\"grammars\": [{\"json_schema\": {}}], \"max_tokens\": 5}", 1, 51, "a budget"},
    };
    check_mistakes(SAMPLER_LARK, SAMPLER_ERROR_UNSUPPORTED, mistakes, COUNT_OF(mistakes));
}

static void empty_languages_and_bad_envelopes_are_refused(void)
{
    static const struct mistake mistakes[] = {
        {"a: \"a\"\nstart: a start", 2, 1, "derives nothing"},
        {"start: A\nA: \"a\" & \"b\"", 1, 1, "derives nothing"},
        {"{\"grammars\": []}", 1, 14, "must not be empty"},
        {"{\"grammars\": [{}]}", 1, 15, "needs either"},
        {"{\"grammars\": [{\"name\": \"a\"}, {\"name\": \"a\"}]}", 1, 39, "given twice"},
        {"%llguidance {\"ignore_once\": 1}", 1, 29, "expected a boolean"},
    };
    check_mistakes(SAMPLER_LARK, SAMPLER_ERROR_INVALID, mistakes, COUNT_OF(mistakes));
}

static void the_right_syntax_is_named(void)
{
    static const struct {
        sampler_syntax given;
        const char *source, *hint;
    } cases[] = {
        {SAMPLER_GBNF, "# one\nstart: \"a\"", "SAMPLER_LARK"},
        {SAMPLER_EBNF, "%ignore \" \"\nstart: \"a\"", "SAMPLER_LARK"},
        {SAMPLER_JSON_SCHEMA, "?start: \"a\"", "SAMPLER_LARK"},
        {SAMPLER_LARK, "root ::= \"a\"", "SAMPLER_GBNF"},
        {SAMPLER_JSON_OUTPUT, "root ::= \"a\"", "SAMPLER_GBNF"},
        {SAMPLER_GBNF, "root ::= \"a\"\n  \"\\/\"", "SAMPLER_EBNF"},
        {SAMPLER_GBNF, "root[lazy] ::= \"a\"", "SAMPLER_EBNF"},
        {SAMPLER_GBNF, "{\"type\": \"string\"}", "a JSON Schema"},
        {SAMPLER_LARK, "{\"type\": \"string\"}", "a JSON Schema"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(compile_error(NULL, cases[i].given, cases[i].source, NULL).message,
                        cases[i].hint);

    sampler_error plain = compile_error(NULL, SAMPLER_GBNF, "root ::= missing", NULL);
    assert_string_equal(plain.message, "line 1, column 10: the rule 'missing' is not defined");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(mistakes_in_definitions_are_located),
        TEST(mistakes_in_expressions_are_located),
        TEST(what_is_not_supported_is_named),
        TEST(empty_languages_and_bad_envelopes_are_refused),
        TEST(the_right_syntax_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
