/* The options for schemas, and the faults that users of other engines met. */
#include "schema/quotes.h"

#include <stdio.h>

static void keys_keep_their_order_unless_told_otherwise(void)
{
    check_schema("{'properties':{'end':{'type':'integer'},'start':{'type':'integer'}}}", NULL,
                 "{'end':2,'start':1}|{'x':0,'start':1}", "{'start':1,'end':2}|{'end':1,'end':2}");
    check_schema("{'properties':{'end':{'type':'integer'},'start':{'type':'integer'}}}",
                 OPTIONS(.any_key_order = true), "{'start':1,'end':2}",
                 "{'end':1,'start':1,'end':2}");
}

static void extra_keys_can_be_forbidden(void)
{
    check_schema("{'properties':{'end':{'type':'integer'},'start':{'type':'integer'}}}",
                 OPTIONS(.no_extra_keys = true), "{'end':2}", "{'x':0}");
    check_schema("{'additionalProperties':{'type':'null'}}", OPTIONS(.no_extra_keys = true),
                 "{'x':null}", "{'x':0}");
}

static void white_space_is_bounded_or_absent(void)
{
    check_schema("{}", OPTIONS(.max_whitespace = 2), "[  1  ,\r\n{\t'a'  :  [  ]}]",
                 "[   1]|[1   ]|[   ]|{'a':   1}| 1|1 ");
    check_schema("{}", OPTIONS(.compact = true), "[1,{'a':' '}]", "[1, 2]|{ }");
}

static void the_white_space_bound_holds_across_tokens(void)
{
    enum { OPEN, SPACE, TWO_SPACES, CLOSE };
    sampler_vocab *vocab = new_vocab(STRINGS("{", " ", "  ", "}"));
    const char *schema = "{\"type\":\"object\"}";
    sampler_grammar *grammar =
        new_grammar(vocab, SAMPLER_JSON_SCHEMA, schema, OPTIONS(.max_whitespace = 2));
    sampler_matcher *matcher = new_matcher(grammar);
    accept_tokens(matcher, TOKENS(OPEN, SPACE));
    assert_allowed(matcher, SPACE, CLOSE);
    accept_tokens(matcher, TOKENS(SPACE));
    assert_allowed(matcher, CLOSE);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);

    grammar = new_schema("{'type':'object'}", NULL);
    char endless[100];
    memset(endless, ' ', sizeof endless);
    endless[0] = '{';
    assert_int_equal(fitting_length(grammar, endless, sizeof endless), 1 + 64);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void a_length_bound_of_any_size_is_exact(void)
{
    enum { AB, QUOTE };
    static const int bounds[] = {3, 2000, 65536};
    sampler_vocab *vocab = new_vocab(STRINGS("ab", "\""));
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        char schema[64];
        (void)snprintf(schema, sizeof schema, "{\"type\":\"string\",\"maxLength\":%d}", bounds[i]);
        sampler_grammar *grammar =
            new_grammar(vocab, SAMPLER_JSON_SCHEMA, schema, OPTIONS(.max_work = 20000));
        sampler_matcher *matcher = new_matcher(grammar);
        accept_tokens(matcher, TOKENS(QUOTE));
        for (int pairs = 1; pairs < bounds[i] / 2; pairs++)
            accept_tokens(matcher, TOKENS(AB));
        assert_allowed(matcher, AB, QUOTE);
        accept_tokens(matcher, TOKENS(AB));
        assert_allowed(matcher, QUOTE);
        sampler_matcher_free(matcher);
        sampler_grammar_free(grammar);
    }
    sampler_vocab_free(vocab);
}

static void the_mask_in_a_string_agrees_with_single_checks(void)
{
    sampler_vocab *vocab =
        new_vocab(STRINGS("\"", "ab", "a\"", "a\"b", "\\", "\\q", "\n", "\xC3", "\xA9"));
    sampler_grammar *grammar =
        new_grammar(vocab, SAMPLER_JSON_SCHEMA, "{\"type\":\"string\"}", NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    accept_tokens(matcher, TOKENS(0));
    assert_allowed(matcher, 0, 1, 2, 4, 7);
    uint32_t bits;
    assert_ok(sampler_matcher_mask(matcher, &bits, 1));
    for (sampler_token token = 0; token < (sampler_token)sampler_vocab_size(vocab); token++)
        assert_int_equal(sampler_matcher_check(matcher, token) == SAMPLER_OK,
                         mask_has(&bits, (size_t)token));
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void lenient_mode_lists_what_it_drops(void)
{
    sampler_grammar *grammar = new_schema(
        "{'properties':{'a':{'not':{'uniqueItems':true},'maxItems':2},'b':{'$ref':'other.json'}}}",
        OPTIONS(.lenient = true));
    check_texts(grammar, "{'a':[1,1],'b':0}", true);
    check_texts(grammar, "{'a':[1,2,3]}", false);
    assert_contains(sampler_grammar_dropped(grammar, 0), "/properties/a/not/uniqueItems: ");
    assert_contains(sampler_grammar_dropped(grammar, 1), "/properties/b/$ref: ");
    assert_null(sampler_grammar_dropped(grammar, 2));
    sampler_grammar_free(grammar);
}

static void any_json_needs_no_schema(void)
{
    sampler_vocab *vocab = new_byte_vocab();
    for (int only_objects = 0; only_objects <= 1; only_objects++) {
        sampler_grammar *grammar = sampler_grammar_new_json(vocab, only_objects, NULL, NULL);
        assert_non_null(grammar);
        check_texts(grammar, "{}|{'a': [1.5e-3, {'\\u0062': null}]}", true);
        check_texts(grammar, "[]|-1|'a'|true", !only_objects);
        check_texts(grammar, "{'a'}|{'a':1,}|{a:1}", false);
        sampler_grammar_free(grammar);
    }
    sampler_vocab_free(vocab);
}

static sampler_grammar *new_tools(const sampler_vocab *vocab, const char *tools,
                                  const sampler_grammar_options *options)
{
    struct json_text json = requote(tools);
    return sampler_grammar_new_tools(vocab, json.bytes, strlen(json.bytes), NULL, options, NULL);
}

static void check_and_free(sampler_grammar *grammar, const char *accepted, const char *rejected)
{
    assert_non_null(grammar);
    check_texts(grammar, accepted, true);
    check_texts(grammar, rejected, false);
    sampler_grammar_free(grammar);
}

#define CALL(arguments) "{'name':'f','arguments':" arguments "}"

static void only_gbnf_reads_its_options(void)
{
    const sampler_rule broken = {"x", SAMPLER_REGEX, TEXT("(")};
    const sampler_grammar_options *options =
        OPTIONS(.start_rule = "none", .rules = &broken, .rule_count = 1);
    sampler_vocab *vocab = new_byte_vocab();
    check_and_free(new_grammar(vocab, SAMPLER_REGEX, "x", options), "x", "y");
    check_and_free(new_schema("{'const':1}", options), "1", "2");
    check_and_free(sampler_grammar_new_choice(vocab, &TEXT("x"), 1, options, NULL), "x", "y");
    check_and_free(sampler_grammar_new_json(vocab, true, options, NULL), "{}", "1");
    check_and_free(new_tools(vocab, "[{'name':'f'}]", options), CALL("{}"), "{}");
    assert_contains(compile_error(vocab, SAMPLER_GBNF, "none ::= x", options).message, "rule x: ");
    sampler_vocab_free(vocab);
}

static void the_options_reach_every_schema(void)
{
    const sampler_rule rule = {"x", SAMPLER_JSON_SCHEMA,
                               TEXT("{\"properties\":{\"a\":{},\"b\":{}}}")};
    const sampler_grammar_options *options =
        OPTIONS(.rules = &rule, .rule_count = 1, .compact = true, .max_whitespace = 9,
                .any_key_order = true, .no_extra_keys = true);
    sampler_vocab *vocab = new_byte_vocab();
    check_and_free(new_grammar(vocab, SAMPLER_GBNF, "root ::= x", options), "{'b':1,'a':1}",
                   "{ }|{'c':1}");
    check_and_free(
        new_tools(vocab, "[{'name':'f','parameters':{'properties':{'a':{},'b':{}}}}]", options),
        CALL("{'b':1,'a':1}"), CALL(" {}") "|" CALL("{'c':1}"));
    check_and_free(sampler_grammar_new_json(vocab, true, options, NULL), "{'c':1}", "{ }");

    const char *blank = "[{'name':'f','parameters':{}}]";
    check_and_free(new_tools(vocab, blank, NULL), CALL("{'c':1}"), CALL("1"));
    check_and_free(new_tools(vocab, blank, options), CALL("{}"), CALL("{'c':1}"));
    check_and_free(new_tools(vocab, "[{'name':'f','strict':true,'parameters':{}}]", NULL),
                   CALL("{}"), CALL("{'c':1}"));
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(keys_keep_their_order_unless_told_otherwise),
        TEST(extra_keys_can_be_forbidden),
        TEST(white_space_is_bounded_or_absent),
        TEST(the_white_space_bound_holds_across_tokens),
        TEST(a_length_bound_of_any_size_is_exact),
        TEST(the_mask_in_a_string_agrees_with_single_checks),
        TEST(lenient_mode_lists_what_it_drops),
        TEST(any_json_needs_no_schema),
        TEST(only_gbnf_reads_its_options),
        TEST(the_options_reach_every_schema),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
