/* A chain under a budget of tokens. Its model would rather write "a" for ever. */
#include "support/random.h"
#include "turn/model.h"

enum { MAX_STEPS = 64 };

static const char *const quoted = "root ::= \"<\" [a-z]* \">\"";

static const float *rambling_row(void)
{
    static float logits[MAX_VOCAB];
    logits['a'] = 90;
    logits['b'] = 60;
    logits['0'] = 30;
    return logits;
}

/* `before` and `after` are the chain text on each side of the grammar. */
static sampler_chain *new_chain_around(const char *before, const char *gbnf, const char *after)
{
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_GBNF, gbnf, NULL);
    sampler_chain *chain = new_chain(BYTE_VOCAB_SIZE, 1, before);
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    assert_ok(sampler_chain_parse(chain, after));
    sampler_grammar_free(grammar);
    return chain;
}

/* Samples up to an end token, which must come as the last of `budget` tokens. Frees the chain. */
static void check_text_within(sampler_chain *chain, size_t budget, const char *expected)
{
    sampler_matcher *matcher = matcher_of(chain);
    size_t width = sampler_chain_vocab_size(chain);
    char text[MAX_TEXT] = "";
    size_t length = 0;
    assert_ok(sampler_chain_finish_within(chain, budget));
    for (size_t step = 1; step < budget; step++) {
        sampler_token token = draw_and_accept(chain, rambling_row(), width);
        sampler_piece piece = sampler_vocab_piece(model_vocab(), token);
        assert_false(sampler_matcher_has_ended(matcher));
        memcpy(text + length, piece.bytes, piece.length);
        length += piece.length;
    }
    draw_and_accept(chain, rambling_row(), width);
    assert_true(sampler_matcher_has_ended(matcher));
    assert_true(sampler_chain_was_hurried(chain));
    assert_string_equal(text, expected);
    sampler_chain_free(chain);
}

static void a_rambling_model_is_brought_to_an_end(void)
{
    check_text_within(new_chain_around("", quoted, "top_k(5) | dist"), 6, "<aaa>");
    check_text_within(new_chain_around("", quoted, ""), 3, "<>");
}

static void the_ending_wins_over_other_stages(void)
{
    check_text_within(new_chain_around("bias(62:-inf)", quoted, "greedy"), 5, "<aa>");
    check_text_within(new_chain_around("", quoted, "bias(62:-inf, 256:-inf) | mirostat_v2(5, 0.1)"),
                      4, "<a>");
    check_text_within(new_chain_around("min_tokens(50, end=[256])", quoted, "dist"), 4, "<a>");
    check_text_within(new_chain_around("top_k(1)", quoted, "dist"), 4, "<a>");
}

static void other_stages_hold_while_a_token_suits_them(void)
{
    check_text_within(new_chain_around("bias(97:-inf)", quoted, "greedy"), 5, "<bb>");
}

static void the_ending_wins_over_forced_reasoning(void)
{
    const char *json = "{'thinking_token_budget': 1, " JSON_ANSWER "}";
    sampler_request_options options = model_options("hermes");
    options.reasoning = &(sampler_budget_options){.size = sizeof(sampler_budget_options),
                                                  .started = true,
                                                  .message = {TOKENS('t', 'i', 'm', 'e'), 0}};
    check_text_within(new_turn_with(OPENAI, json, &options), 10, "ati</think>{\"n\":0}");
    check_text_within(new_turn_with(OPENAI, json, &options), 12, "atime</think>{\"n\":0}");
}

static void a_request_may_bring_its_own_end_token(void)
{
    sampler_request_options options = model_options(NULL);
    const char *json = "{'guided_regex': 'a*(b|cc)', 'stop_token_ids': [98]}";
    check_text_within(new_turn_with(VLLM, json, &options), 5, "aacc");
}

static void an_ample_budget_changes_no_token(void)
{
    sampler_chain *plain = new_chain_around("", "root ::= (\"(\" root \")\" | [a-z])*", "dist");
    sampler_chain *limited = sampler_chain_clone(plain);
    assert_ok(sampler_chain_finish_within(limited, 3 * MAX_STEPS));
    struct random random = {7};
    for (size_t step = 0; step < MAX_STEPS; step++) {
        float logits[BYTE_VOCAB_SIZE];
        for (size_t i = 0; i < BYTE_VOCAB_SIZE; i++)
            logits[i] = (float)random_normal(&random) + (i == '(' ? 3.0F : 0);
        logits[BYTE_END] = -INFINITY;
        assert_int_equal(draw_and_accept(limited, logits, BYTE_VOCAB_SIZE),
                         draw_and_accept(plain, logits, BYTE_VOCAB_SIZE));
    }
    assert_false(sampler_chain_was_hurried(limited));
    sampler_chain_free(limited);
    sampler_chain_free(plain);
}

static void a_draft_is_cut_where_it_leaves_no_room(void)
{
    for (int method = 0; method < 2; method++) {
        sampler_chain *chain = new_chain_around("bias(62:-inf)", quoted, "dist");
        assert_ok(sampler_chain_finish_within(chain, 4));
        sampler_row rows = {.size = sizeof rows, rambling_row(), BYTE_VOCAB_SIZE};
        sampler_draft draft = {sizeof draft, TOKENS('<', 'a', 'a', 'a'),
                               .method = method ? SAMPLER_VERIFY_MATCH : SAMPLER_VERIFY_REJECTION};
        sampler_token emitted[5];
        size_t count;
        assert_ok(sampler_chain_verify(chain, &rows, 0, &draft, emitted, &count));
        assert_int_equal(count, 3);
        assert_int_equal(emitted[2], '>');
        sampler_chain_free(chain);
    }
}

static void each_chain_of_a_batch_has_its_own_budget(void)
{
    sampler_chain *chains[3] = {new_chain_around("bias(62:-inf)", quoted, "dist")};
    assert_ok(sampler_chain_accept(chains[0], '<'));
    chains[1] = sampler_chain_clone(chains[0]);
    assert_ok(sampler_chain_finish_within(chains[1], 2));
    chains[2] = sampler_chain_clone(chains[0]);
    assert_ok(sampler_chain_copy(chains[2], chains[1]));

    sampler_row rows = {.size = sizeof rows, rambling_row(), BYTE_VOCAB_SIZE};
    sampler_token tokens[3];
    assert_ok(sampler_batch_sample(chains, 3, &rows, 0, NULL, tokens, NULL));
    assert_memory_equal(tokens, ((sampler_token[]){'a', '>', '>'}), sizeof tokens);
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        sampler_chain_free(chains[i]);
}

static void a_sparse_row_without_the_ending_asks_for_the_full_one(void)
{
    sampler_chain *chain = new_chain_around("", quoted, "dist");
    assert_ok(sampler_chain_accept(chain, '<'));
    assert_ok(sampler_chain_finish_within(chain, 2));
    sampler_row row = {.size = sizeof row, FLOATS(1), .tokens = (sampler_token[]){'a'}};
    sampler_result result = {.size = sizeof result};
    assert_status(sampler_chain_sample_row(chain, &row, NULL, &result),
                  SAMPLER_ERROR_NEED_FULL_ROW);
    sampler_chain_free(chain);
}

static void a_reset_gives_the_other_stages_their_say_back(void)
{
    sampler_token token;
    sampler_chain *chain = new_chain_around("bias(60:-inf)", quoted, "dist");
    assert_ok(sampler_chain_finish_within(chain, 9));
    assert_int_equal(draw(chain, rambling_row(), BYTE_VOCAB_SIZE), '<');
    assert_ok(sampler_chain_reset(chain));
    assert_status(sampler_chain_sample(chain, rambling_row(), BYTE_VOCAB_SIZE, &token),
                  SAMPLER_ERROR_NO_CANDIDATE);
    sampler_chain_free(chain);
}

static void unconstrained_tokens_use_up_the_budget(void)
{
    sampler_chain *chain = new_chain_around("", quoted, "dist");
    assert_ok(sampler_chain_finish_within(chain, 4));
    for (size_t i = 0; i < 5; i++)
        assert_ok(sampler_chain_accept_unconstrained(chain, 'x'));
    assert_int_equal(draw_and_accept(chain, rambling_row(), BYTE_VOCAB_SIZE), '<');
    assert_refused(chain, sampler_chain_accept(chain, 'a'), SAMPLER_ERROR_REJECTED, "budget");
    assert_int_equal(draw_and_accept(chain, rambling_row(), BYTE_VOCAB_SIZE), '>');
    sampler_chain_free(chain);
}

static void a_chain_needs_one_grammar_and_enough_tokens(void)
{
    size_t least;
    sampler_chain *chain = new_chain(BYTE_VOCAB_SIZE, 1, "top_k(3)");
    assert_refused(chain, sampler_chain_finish_within(chain, 9), SAMPLER_ERROR_UNSUPPORTED, "none");
    assert_false(sampler_chain_was_hurried(chain));

    sampler_grammar *grammar = new_byte_grammar(SAMPLER_GBNF, quoted, NULL);
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    assert_ok(sampler_chain_least_budget(chain, &least));
    assert_int_equal(least, 3);
    assert_refused(chain, sampler_chain_finish_within(chain, 2), SAMPLER_ERROR_INVALID,
                   "least is 3");

    assert_ok(sampler_chain_add_grammar(chain, grammar));
    assert_refused(chain, sampler_chain_least_budget(chain, &least), SAMPLER_ERROR_UNSUPPORTED,
                   "more");
    assert_status(sampler_chain_finish_within(NULL, 9), SAMPLER_ERROR_INVALID);
    assert_status(sampler_chain_least_budget(NULL, &least), SAMPLER_ERROR_INVALID);
    assert_false(sampler_chain_was_hurried(NULL));
    sampler_grammar_free(grammar);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_rambling_model_is_brought_to_an_end),
        TEST(the_ending_wins_over_other_stages),
        TEST(other_stages_hold_while_a_token_suits_them),
        TEST(the_ending_wins_over_forced_reasoning),
        TEST(a_request_may_bring_its_own_end_token),
        TEST(an_ample_budget_changes_no_token),
        TEST(a_draft_is_cut_where_it_leaves_no_room),
        TEST(each_chain_of_a_batch_has_its_own_budget),
        TEST(a_sparse_row_without_the_ending_asks_for_the_full_one),
        TEST(a_reset_gives_the_other_stages_their_say_back),
        TEST(unconstrained_tokens_use_up_the_budget),
        TEST(a_chain_needs_one_grammar_and_enough_tokens),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
