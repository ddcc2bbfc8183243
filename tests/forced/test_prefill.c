/* A text that the prompt holds, and that grammars count as read. */
#include "forced/words.h"
#include "turn/model.h"

static void a_matcher_goes_on_from_the_text_also_after_a_reset(void)
{
    sampler_matcher *matcher = new_gbnf_matcher(words_vocab(), "root ::= \"xyz\"", NULL);
    assert_ok(sampler_matcher_prefill(matcher, TEXT("xy")));
    assert_allowed(matcher, 'z');
    assert_status(sampler_matcher_rollback(matcher, 1), SAMPLER_ERROR_INVALID);

    sampler_matcher *clone = sampler_matcher_clone(matcher);
    accept_bytes(clone, "z");
    sampler_grammar_flush(sampler_matcher_grammar(clone));
    assert_ok(sampler_matcher_reset(clone));
    assert_allowed(clone, 'z');
    sampler_matcher_free(clone);
    sampler_matcher_free(matcher);
}

static void a_prefill_replaces_the_last(void)
{
    sampler_matcher *matcher = new_gbnf_matcher(words_vocab(), "root ::= \"xyz\"", NULL);
    assert_ok(sampler_matcher_prefill(matcher, TEXT("xyz")));
    assert_true(sampler_matcher_can_end(matcher));
    assert_ok(sampler_matcher_prefill(matcher, TEXT("x")));
    assert_allowed(matcher, 'y');
    assert_ok(sampler_matcher_prefill(matcher, (sampler_text){NULL, 0}));
    assert_allowed(matcher, 'x');
    sampler_matcher_free(matcher);
}

static void a_spelling_is_the_special_token_where_the_grammar_allows_that(void)
{
    sampler_chain *chain = new_words_chain("root ::= <call> [^!]* '!' 'x'", "");
    assert_ok(sampler_chain_prefill(chain, TEXT("<call>a<s>!")));
    assert_string_equal(drawable_list(chain), "x");
    assert_int_equal(sampler_chain_history(chain).count, 0);
    sampler_chain_free(chain);
}

static void all_of_a_chains_grammars_read_it_or_none(void)
{
    sampler_chain *chain = new_words_chain("root ::= 'x' [y1] 'z'", "");
    sampler_chain *inner = new_words_chain("root ::= 'x' [y2] 'z'", "");
    assert_ok(sampler_chain_add_chain(chain, inner));
    assert_refused(chain, sampler_chain_prefill(chain, TEXT("x1")), SAMPLER_ERROR_REJECTED,
                   "byte offset 1");
    assert_string_equal(drawable_list(chain), "x");
    assert_ok(sampler_chain_prefill(chain, TEXT("xy")));
    assert_string_equal(drawable_list(chain), "z");
    sampler_chain_free(inner);
    sampler_chain_free(chain);
}

static void it_can_open_the_reasoning_or_a_call_of_a_turn(void)
{
    assert_int_equal(load_model(NULL), 0);
    sampler_chain *chain = new_turn("hermes", "{'thinking_token_budget': 2}");
    assert_ok(sampler_chain_prefill(chain, TEXT("<think>\nWell,")));
    assert_outputs(chain, OUTPUTS("ab</think>long answer"), OUTPUTS("abc...", "a"));

    chain = new_turn("hermes", "{" TOOLS "}");
    assert_ok(sampler_chain_prefill(chain, TEXT("<tool_call>\n{\"name\": \"po")));
    assert_outputs(chain, OUTPUTS("ur', 'arguments': {}}\n</tool_call>"), OUTPUTS("Hi..."));
    unload_model(NULL);
}

static void mistakes_are_named(void)
{
    const sampler_text no_bytes = {NULL, 1};
    sampler_chain *chain = new_words_chain("root ::= 'xy'", "");
    sampler_matcher *matcher = sampler_matcher_clone(matcher_of(chain));
    assert_status(sampler_chain_prefill(NULL, TEXT("x")), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_prefill(NULL, TEXT("x")), SAMPLER_ERROR_INVALID);
    assert_refused(chain, sampler_chain_prefill(chain, no_bytes), SAMPLER_ERROR_INVALID, "text");
    assert_status(sampler_matcher_prefill(matcher, no_bytes), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_prefill(matcher, TEXT("xx")), SAMPLER_ERROR_REJECTED);

    accept_listed(chain, "x");
    accept_bytes(matcher, "x");
    assert_refused(chain, sampler_chain_prefill(chain, TEXT("x")), SAMPLER_ERROR_INVALID, "before");
    assert_status(sampler_matcher_prefill(matcher, TEXT("x")), SAMPLER_ERROR_INVALID);
    assert_contains(sampler_matcher_error(matcher), "begun");
    sampler_matcher_free(matcher);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_matcher_goes_on_from_the_text_also_after_a_reset),
        TEST(a_prefill_replaces_the_last),
        TEST(a_spelling_is_the_special_token_where_the_grammar_allows_that),
        TEST(all_of_a_chains_grammars_read_it_or_none),
        TEST(it_can_open_the_reasoning_or_a_call_of_a_turn),
        TEST(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, load_words, unload_words);
}
