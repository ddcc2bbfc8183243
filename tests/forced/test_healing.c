/* Which tokens healing takes from a prompt, and how the output gives their bytes back. */
#include "forced/words.h"
#include "turn/model.h"

/* Returns the list of the dropped tokens. The history must be the others, as a prompt. */
static const char *heal(sampler_chain *chain, const char *prompt)
{
    note_case("%s", prompt);
    struct token_list list = listed(prompt);
    size_t dropped;
    assert_ok(sampler_chain_heal(chain, words_vocab(), list.tokens, list.count, &dropped));
    sampler_history history = sampler_chain_history(chain);
    assert_int_equal(history.count, list.count - dropped);
    assert_memory_equal(history.tokens, list.tokens, history.count * sizeof *list.tokens);
    assert_true(history.is_prompt[history.count - 1]);
    return list_of(words_vocab(), list.tokens + history.count, dropped);
}

static void check_drops(sampler_chain *chain, const char *prompt, const char *dropped)
{
    assert_string_equal(heal(chain, prompt), dropped);
    accept_listed(chain, dropped);
    sampler_chain_free(chain);
}

static void the_output_starts_with_what_was_dropped(void)
{
    sampler_chain *chain = new_words_chain(NULL, "");
    assert_string_equal(heal(chain, "see| http|:"), ":");
    assert_string_equal(drawable_list(chain), ":|://");
    assert_refused(chain, sampler_chain_accept(chain, word("//")), SAMPLER_ERROR_REJECTED,
                   "dropped");
    assert_status(sampler_chain_accept(chain, word("</s>")), SAMPLER_ERROR_REJECTED);
    accept_listed(chain, "://|x|</s>");
    sampler_chain_free(chain);
}

static void it_backs_up_as_far_as_a_longer_token_reaches(void)
{
    sampler_chain *chain = new_words_chain(NULL, "");
    assert_string_equal(heal(chain, "x|Lo|p"), "Lo|p");
    assert_string_equal(drawable_list(chain), "L|Lo|Lopez");
    accept_listed(chain, "Lo");
    assert_string_equal(drawable_list(chain), "p|pez");
    sampler_chain_free(chain);

    check_drops(new_words_chain(NULL, ""), "x|x|Lopez", "");
    check_drops(new_words_chain(NULL, ""), "x|x|ab", "ab");
    check_drops(new_words_chain(NULL, ""), "x|L|o|p|e", "L|o|p|e");
}

static void some_tokens_are_never_dropped(void)
{
    check_drops(new_words_chain(NULL, ""), "Lo|p", "p");
    check_drops(new_words_chain(NULL, ""), ":", "");
    check_drops(new_words_chain(NULL, ""), "x|:|<s>", "");
    check_drops(new_words_chain(NULL, ""), "x|x|\xC3", "");
    check_drops(new_words_chain(NULL, "allow(0..255)"), "x|Lo|p", "p");
    check_drops(new_words_chain("root ::= [a-z]* <[112]>", ""), "x|Lo|p", "");

    sampler_chain *chain = new_words_chain(NULL, "");
    assert_ok(sampler_chain_set_end_tokens(chain, TOKENS(word("Lo"))));
    check_drops(chain, "x|Lo|p", "p");

    chain = new_words_chain(NULL, "");
    size_t dropped;
    assert_ok(sampler_chain_heal(chain, words_vocab(), TOKENS('x', 'L', -1, 'p'), &dropped));
    assert_int_equal(dropped, 1);
    sampler_chain_free(chain);
}

static void a_character_is_dropped_whole(void)
{
    sampler_vocab *vocab = new_vocab(STRINGS("x", "\xC3", "\xA9", "\xA9x"));
    sampler_chain *chain = new_chain(sampler_vocab_size(vocab), 1, "");
    size_t dropped;
    assert_ok(sampler_chain_heal(chain, vocab, TOKENS(0, 0, 1, 2), &dropped));
    assert_int_equal(dropped, 2);
    sampler_vocab_free(vocab);
    assert_ok(sampler_chain_accept(chain, 1));
    assert_probs(chain, FLOATS(0, 0, 0, 0, 0), FLOATS(0, 0, 0.5F, 0.5F, 0));
    sampler_chain_free(chain);
}

static void a_budget_outlasts_the_healed_bytes(void)
{
    const char *dropped[] = {"", "p", "p", "Lo|p"};
    for (int32_t budget = 0; budget < (int32_t)COUNT_OF(dropped); budget++) {
        sampler_chain *chain = new_words_chain(NULL, "");
        sampler_budget_options options = {
            .size = sizeof options, .end = {TOKENS(word("</call>")), 0}, .started = true};
        assert_ok(sampler_chain_add_reasoning_budget(chain, budget, &options));
        check_drops(chain, "x|Lo|p", dropped[budget]);
    }
}

/* ---- With a grammar ------------------------------------------------------------------------- */

static void a_grammar_begins_after_the_bytes_also_within_a_token(void)
{
    sampler_chain *chain = new_words_chain("root ::= '//' [0-9]", "");
    assert_string_equal(heal(chain, "see| http|:"), ":");
    assert_string_equal(drawable_list(chain), ":|://");
    assert_forced(chain, "://");
    accept_listed(chain, "://|1|</s>");
    assert_ok(sampler_chain_rollback(chain, 3));
    accept_listed(chain, ":");
    assert_string_equal(drawable_list(chain), "/|//");
    sampler_chain_free(chain);

    check_drops(new_words_chain("root ::= '/x'", ""), "see| http|:", "");
    check_drops(new_words_chain("root ::= 'ez'", ""), "x|Lo|p", "Lo|p");
}

static void the_healed_bytes_may_be_the_tail_of_a_prefill(void)
{
    sampler_chain *chain = new_words_chain("root ::= '{\\'user' ('Id' | 'Zone') '\\':'", "");
    assert_ok(sampler_chain_prefill(chain, TEXT("{\"user")));
    assert_string_equal(heal(chain, "<s>|{'|user"), "user");
    assert_string_equal(drawable_list(chain), "u|user|userId");
    accept_listed(chain, "userId");
    assert_forced(chain, "':|</s>");

    assert_ok(sampler_chain_reset(chain));
    assert_string_equal(drawable_list(chain), "I|Z|Id|Zone");
    sampler_chain_free(chain);
}

static void a_turns_reasoning_goes_on_after_the_bytes(void)
{
    assert_int_equal(load_model(NULL), 0);
    sampler_chain *chain = new_turn("hermes", "{'thinking_token_budget': 2}");
    assert_ok(sampler_chain_prefill(chain, TEXT("<think>a")));
    size_t dropped;
    assert_ok(
        sampler_chain_heal(chain, model_vocab(), TOKENS(token_spelt("<think>"), 'a'), &dropped));
    assert_int_equal(dropped, 1);
    say(chain, "aExy");
    assert_false(may_draw(chain, 'z'));
    say(chain, "</think>free");
    sampler_chain_free(chain);
    unload_model(NULL);
}

/* ---- The chain's life ----------------------------------------------------------------------- */

static void check_life(const char *gbnf, const char *after_reset)
{
    sampler_chain *chain = new_words_chain(gbnf, "");
    sampler_chain *copy = new_words_chain(gbnf, "");
    heal(copy, "x|:");
    heal(chain, "x|Lo|p");
    accept_listed(chain, "L|o");
    assert_ok(sampler_chain_accept_unconstrained(chain, 'x'));
    assert_ok(sampler_chain_copy(copy, chain));

    sampler_chain *all[] = {sampler_chain_clone(chain), copy, chain};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        assert_string_equal(drawable_list(all[i]), "p|pez");
        assert_ok(sampler_chain_rollback(all[i], 2));
        assert_string_equal(drawable_list(all[i]), "o");

        size_t stages = sampler_chain_length(all[i]);
        assert_ok(sampler_chain_reset(all[i]));
        accept_listed(all[i], after_reset);
        assert_ok(sampler_chain_reset(all[i]));
        heal(all[i], "x|Lo|p");
        assert_string_equal(drawable_list(all[i]), "L|Lo|Lopez");
        assert_int_equal(sampler_chain_length(all[i]), stages);
        sampler_chain_free(all[i]);
    }
}

static void it_follows_rollback_clone_copy_and_reset(void)
{
    check_life(NULL, "x");
    check_life("root ::= 'ez'", "e|z|</s>");
}

static void mistakes_are_named_and_change_nothing(void)
{
    const sampler_vocab *vocab = words_vocab();
    sampler_vocab *other = new_byte_vocab();
    sampler_chain *chain = new_words_chain("root ::= '//'", "");
    size_t dropped;
#define assert_invalid(word, ...)                                                                  \
    assert_refused(chain, sampler_chain_heal(chain, __VA_ARGS__), SAMPLER_ERROR_INVALID, word)
    assert_status(sampler_chain_heal(NULL, vocab, TOKENS('x'), &dropped), SAMPLER_ERROR_INVALID);
    assert_invalid("vocab", NULL, TOKENS('x'), &dropped);
    assert_invalid("dropped", vocab, TOKENS('x'), NULL);
    assert_invalid("NULL", vocab, NULL, 1, &dropped);
    assert_invalid("empty", vocab, NULL, 0, &dropped);
    assert_invalid("outside", vocab, TOKENS('x', 9999), &dropped);
    assert_invalid("grammar", other, TOKENS('x', ':'), &dropped);
    assert_int_equal(sampler_chain_length(chain), 1);

    heal(chain, "x|x");
    assert_invalid("once", vocab, TOKENS('x'), &dropped);
    assert_refused(chain, sampler_chain_prefill(chain, TEXT("/")), SAMPLER_ERROR_INVALID, "before");
    assert_ok(sampler_chain_reset(chain));
    accept_listed(chain, "/");
    assert_invalid("before any accept", vocab, TOKENS('x'), &dropped);
    sampler_chain_free(chain);
    sampler_vocab_free(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_output_starts_with_what_was_dropped),
        TEST(it_backs_up_as_far_as_a_longer_token_reaches),
        TEST(some_tokens_are_never_dropped),
        TEST(a_character_is_dropped_whole),
        TEST(a_budget_outlasts_the_healed_bytes),
        TEST(a_grammar_begins_after_the_bytes_also_within_a_token),
        TEST(the_healed_bytes_may_be_the_tail_of_a_prefill),
        TEST(a_turns_reasoning_goes_on_after_the_bytes),
        TEST(it_follows_rollback_clone_copy_and_reset),
        TEST(mistakes_are_named_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, load_words, unload_words);
}
