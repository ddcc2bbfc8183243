/* Faults that users have reported against other grammar engines, each in its smallest form. */
#include "support/grammar.h"

/* The grammar goes between two chain texts. Takes the vocabulary over. */
static sampler_chain *new_grammar_chain(sampler_vocab *vocab, const char *before,
                                        const char *source, const char *after)
{
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_GBNF, source, NULL);
    sampler_chain *chain = new_chain(sampler_vocab_size(vocab), 42, before);
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    assert_ok(sampler_chain_parse(chain, after));
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return chain;
}

static void the_mask_comes_before_the_cut(void)
{
    const float row[] = {logf(0.5F), logf(0.3F), logf(0.2F), 0};
    const char *const cuts[] = {"", "top_k(2)"};
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        sampler_chain *chain =
            new_grammar_chain(new_vocab(STRINGS("a", "b", "c")), "", "root ::= [bc]", cuts[i]);
        assert_probs(chain, row, COUNT_OF(row), FLOATS(0, 0.6F, 0.4F, 0));

        enum { DRAWS = 4000 };
        size_t times_b = 0;
        for (size_t draws = 0; draws < DRAWS; draws++)
            times_b += draw(chain, row, COUNT_OF(row)) == 1;
        assert_near((double)times_b / DRAWS, 0.6, 0.04);
        sampler_chain_free(chain);
    }
}

static void accepting_twice_is_rejected_and_changes_nothing(void)
{
    sampler_chain *chain = new_grammar_chain(new_vocab(STRINGS("a", "b")), "freq_presence(1)",
                                             "root ::= \"ab\"", "mirostat_v2(3, 0.5)");
    assert_int_equal(draw_and_accept(chain, FLOATS(0, 0, 0)), 0);
    double mu = parameter(sampler_chain_find(chain, "mirostat_v2"), "mu");
    assert_refused(chain, sampler_chain_accept(chain, 0), SAMPLER_ERROR_REJECTED, "grammar");
    assert_int_equal(sampler_chain_history(chain).count, 1);
    assert_near(parameter(sampler_chain_find(chain, "mirostat_v2"), "mu"), mu, 0);
    assert_allowed(matcher_of(chain), 1);
    sampler_chain_free(chain);
}

static void the_prompt_reaches_penalties_and_not_the_grammar(void)
{
    enum { H, I, Y };
    sampler_chain *chain = new_grammar_chain(new_vocab(STRINGS("h", "i", "y")),
                                             "freq_presence(0, 100)", "root ::= \"y\"", "");
    assert_ok(sampler_chain_prompt(chain, TOKENS(H, I)));
    assert_allowed(matcher_of(chain), Y);
    assert_ok(sampler_chain_remove(chain, 1));
    assert_int_equal(draw(chain, FLOATS(50, 50, 0, -50)), Y);
    sampler_chain_free(chain);
}

static void a_cut_before_the_grammar_gets_a_status(void)
{
    sampler_chain *chain =
        new_grammar_chain(new_vocab(STRINGS("a", "b")), "top_k(1)", "root ::= \"b\"", "");
    sampler_token token = SAMPLER_NO_TOKEN;
    assert_refused(chain, sampler_chain_sample(chain, FLOATS(9, 1, 0), &token),
                   SAMPLER_ERROR_NO_CANDIDATE, "grammar");
    assert_int_equal(token, SAMPLER_NO_TOKEN);
    assert_int_equal(draw(chain, FLOATS(1, 9, 0)), 1);
    sampler_chain_free(chain);
}

static void a_clone_and_a_reset_repeat_the_run(void)
{
    enum { STEPS = 10 };
    const float row[] = {0, 0.5F, 0.2F, 0.1F, 0};
    sampler_chain *chain =
        new_grammar_chain(new_vocab(STRINGS("a", "b", "c", "ab")), "repetition(1.3)",
                          "root ::= ([ab]{3} \"c\"){9}", "mirostat_v2");
    sampler_token run[STEPS];
    for (size_t step = 0; step < STEPS; step++)
        run[step] = draw_and_accept(chain, row, COUNT_OF(row));

    assert_ok(sampler_chain_reset(chain));
    for (size_t step = 0; step < STEPS; step++) {
        if (step == STEPS / 2) {
            sampler_chain *clone = sampler_chain_clone(chain);
            sampler_chain_free(chain);
            chain = clone;
        }
        assert_int_equal(draw_and_accept(chain, row, COUNT_OF(row)), run[step]);
    }
    sampler_chain_free(chain);
}

static void a_draft_past_the_end_token_can_be_undone(void)
{
    enum { A, END };
    sampler_chain *chain =
        new_grammar_chain(new_vocab(STRINGS("a")), "freq_presence(0, 1)", "root ::= \"a\"+", "");
    size_t valid = 0;
    assert_ok(sampler_matcher_validate(matcher_of(chain), TOKENS(A, END, A), &valid));
    assert_int_equal(valid, 2);

    assert_ok(sampler_chain_accept(chain, A));
    sampler_chain *twin = sampler_chain_clone(chain);
    assert_ok(sampler_chain_accept(chain, END));
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_probs(chain, FLOATS(1, 0), FLOATS(0.5F, 0.5F));
    for (size_t draws = 0; draws < 32; draws++)
        assert_int_equal(draw(chain, FLOATS(1, 0)), draw(twin, FLOATS(1, 0)));
    sampler_chain_free(twin);
    sampler_chain_free(chain);
}

static void padding_ids_do_not_escape_the_mask(void)
{
    enum { TEXTS = 32, ROW = 70 };
    const char *strings[TEXTS];
    float expected[ROW] = {0};
    for (size_t token = 0; token < TEXTS; token++) {
        strings[token] = "a";
        expected[token] = 1.0F / TEXTS;
    }
    static const float row[ROW] = {[40] = 99, [69] = 99};
    sampler_chain *chain = new_grammar_chain(new_vocab(strings, TEXTS), "", "root ::= .", "");
    assert_probs(chain, row, ROW, expected, ROW);
    assert_in_range(draw(chain, row, ROW), 0, TEXTS - 1);
    sampler_chain_free(chain);
}

static void a_special_token_is_not_its_spelling(void)
{
    const sampler_piece pieces[] = {
        PIECE("<t>", 0), PIECE("<", 0),  PIECE("t", 0),
        PIECE("", 0),    PIECE("\0", 0), PIECE("<t>", SAMPLER_PIECE_SPECIAL),
    };
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    sampler_matcher *text = new_gbnf_matcher(vocab, "root ::= [a-z<>]+", NULL);
    sampler_matcher *token = new_gbnf_matcher(vocab, "root ::= <[5]>", NULL);
    assert_allowed(text, 0, 1, 2);
    assert_allowed(token, 5);
    sampler_matcher_free(token);
    sampler_matcher_free(text);
    sampler_vocab_free(vocab);
}

static void a_bound_counts_across_tokens(void)
{
    enum { AB, QUOTE };
    sampler_vocab *vocab = new_vocab(STRINGS("ab", "\""));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= [\"] [^\"]{0,3} [\"]", NULL);
    accept_tokens(matcher, TOKENS(QUOTE, AB));
    assert_allowed(matcher, QUOTE);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static void a_bar_may_start_a_line_and_a_name_may_hold_an_underscore(void)
{
    const char *const sources[] = {
        "root ::= my_a\n| \"b\"\nmy_a ::= \"a\"",
        "root ::= my_a\r\n| \"b\"\r\nmy_a ::= \"a\"\r\n",
        "\xEF\xBB\xBFroot ::= my_a\r\n\t| \"b\"\r\nmy_a ::= \"a\"",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        sampler_grammar *grammar = new_byte_grammar(SAMPLER_GBNF, sources[i], NULL);
        assert_matches(grammar, "a");
        assert_matches(grammar, "b");
        assert_no_match(grammar, "ab");
        sampler_grammar_free(grammar);
    }
}

static void a_bad_grammar_is_an_error_with_a_place(void)
{
    sampler_error error = compile_error(NULL, SAMPLER_GBNF, "root ::= missing", NULL);
    assert_status(error.status, SAMPLER_ERROR_SYNTAX);
    assert_int_equal(error.line, 1);
    assert_int_equal(error.column, 10);
    assert_contains(error.message, "missing");
}

/* A small `max_work` shows that a step does not search the filler again. */
static void a_trigger_inside_a_token_is_foreseen(void)
{
    enum { OPEN, F_CLOSE, FOO, FILLER, DIGIT, END, FILLERS = 32768 };
    sampler_vocab *vocab = new_vocab(STRINGS("<", "f>", "<foo", "x", "1"));
    const sampler_trigger trigger = {SAMPLER_TRIGGER_STRING, .text = TEXT("<f")};
    sampler_matcher *matcher =
        new_gbnf_matcher(vocab, "root ::= \"<f>\" [0-9]",
                         OPTIONS(.triggers = &trigger, .trigger_count = 1, .max_work = 10000));
    for (size_t i = 0; i < FILLERS; i++)
        accept_tokens(matcher, TOKENS(FILLER));
    assert_allowed(matcher, OPEN, F_CLOSE, FILLER, DIGIT, END);
    accept_tokens(matcher, TOKENS(OPEN, F_CLOSE));
    assert_allowed(matcher, DIGIT);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static void a_deferred_grammar_leaves_room_to_think(void)
{
    enum { MARKER = 6 };
    sampler_vocab *vocab = new_vocab(STRINGS("x", "y", "1", "2", " ", "12", "</think>"));
    const sampler_trigger marker = {SAMPLER_TRIGGER_TOKEN, SAMPLER_TRIGGER_MARKER, .token = MARKER};
    sampler_matcher *matcher =
        new_gbnf_matcher(vocab, "root ::= [0-9]",
                         OPTIONS(.triggers = &marker, .trigger_count = 1, .hold_end = true));
    accept_tokens(matcher, TOKENS(0));
    assert_allowed(matcher, 0, 1, 2, 3, 4, 5, MARKER);
    accept_tokens(matcher, TOKENS(MARKER));
    assert_allowed(matcher, 2, 3);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static void a_mask_does_not_survive_a_rollback(void)
{
    enum { A, B, QUOTE_K, QUOTE_X, QUOTE_Y };
    sampler_vocab *vocab = new_vocab(STRINGS("a", "b", "\"k", "\"x", "\"y"));
    sampler_matcher *matcher = new_gbnf_matcher(
        vocab, "root ::= \"a\" s \"x\" | \"b\" s \"y\"\ns ::= [\"] [^\"]* [\"]", NULL);
    accept_tokens(matcher, TOKENS(A, QUOTE_K));
    assert_allowed(matcher, A, B, QUOTE_X);
    assert_ok(sampler_matcher_rollback(matcher, 2));
    accept_tokens(matcher, TOKENS(B, QUOTE_K));
    assert_allowed(matcher, A, B, QUOTE_Y);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_mask_comes_before_the_cut),
        TEST(accepting_twice_is_rejected_and_changes_nothing),
        TEST(the_prompt_reaches_penalties_and_not_the_grammar),
        TEST(a_cut_before_the_grammar_gets_a_status),
        TEST(a_clone_and_a_reset_repeat_the_run),
        TEST(a_draft_past_the_end_token_can_be_undone),
        TEST(padding_ids_do_not_escape_the_mask),
        TEST(a_special_token_is_not_its_spelling),
        TEST(a_bound_counts_across_tokens),
        TEST(a_bar_may_start_a_line_and_a_name_may_hold_an_underscore),
        TEST(a_bad_grammar_is_an_error_with_a_place),
        TEST(a_trigger_inside_a_token_is_foreseen),
        TEST(a_deferred_grammar_leaves_room_to_think),
        TEST(a_mask_does_not_survive_a_rollback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
