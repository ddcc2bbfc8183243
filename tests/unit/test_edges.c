/* The corners of the samplers' definitions that random chains seldom reach. */
#include "support/test.h"

static void defaults_are_as_documented(void)
{
    sampler_chain *chain =
        new_chain(4, 0,
                  "top_a(1) | top_n_sigma(2) | epsilon(0.5) | eta(0.5) | no_repeat_ngram(3) | "
                  "dynamic_temperature(1, 0.5) | smoothing(2) | guidance(3) | adaptive_p(0.5)");
    assert_stages(
        chain,
        "top_a(a=1, exponent=2, min_keep=1) | top_n_sigma(n=2, min_keep=1) | "
        "epsilon(epsilon=0.5, min_keep=1) | eta(epsilon=0.5, min_keep=1) | "
        "no_repeat_ngram(n=3, last_n=-1) | dynamic_temperature(t=1, range=0.5, exponent=1) | "
        "smoothing(factor=2, curve=1) | guidance(scale=3) | adaptive_p(target=0.5, decay=0.9)");
    sampler_chain_free(chain);
}

static void values_out_of_range_are_refused_by_name(void)
{
    static const char *const cases[][2] = {
        {"top_a(-1)", "a must"},
        {"top_h(1.5)", "h must"},
        {"min_length(-1)", "minimum must"},
        {"force(1, after=-1)", "after must"},
        {"top_n_sigma(-1)", "n must"},
        {"eta(2)", "epsilon must"},
        {"xtc(1, 1.5)", "threshold must"},
        {"dry(1, nan)", "base must"},
        {"no_repeat_ngram(-1)", "n must"},
        {"dynamic_temperature(1, 1, -1)", "exponent must"},
        {"smoothing(1, 3.5)", "curve must"},
        {"guidance(inf)", "scale must"},
        {"adaptive_p(1.5)", "target must"},
        {"adaptive_p(1, 0.995)", "decay must"},
    };
    sampler_chain *chain = new_chain(4, 0, "");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(chain, sampler_chain_parse(chain, cases[i][0]), SAMPLER_ERROR_INVALID,
                       cases[i][1]);
    assert_ok(sampler_chain_add_adaptive_p(chain, 1, 0.99F));
    sampler_chain_free(chain);
}

static void top_h_keeps_a_share_of_the_entropy_of_the_best_hundred(void)
{
    const float row[] = {logf(0.4F), logf(0.3F), logf(0.2F), logf(0.1F)};
    assert_text_probs("top_h(0)", row, 4, FLOATS(1, 0, 0, 0));
    assert_text_probs("top_h(0.4)", row, 4, FLOATS(1, 0, 0, 0));
    assert_text_probs("top_h(0.6)", row, 4, FLOATS(4.0F / 7, 3.0F / 7, 0, 0));
    assert_text_probs("top_h(1)", row, 4, FLOATS(0.4F, 0.3F, 0.2F, 0.1F));

    static const float flat[300];
    size_t survivors = 0;
    sampler_chain *chain = new_chain(COUNT_OF(flat), 0, "top_h(0.5)");
    assert_ok(sampler_chain_candidates(chain, flat, COUNT_OF(flat), NULL, 0, &survivors));
    assert_int_equal(survivors, 50);
    sampler_chain_free(chain);
}

static void min_length_counts_the_prompt(void)
{
    sampler_chain *chain = new_chain(2, 0, "min_length(3, end=[1])");
    assert_ok(sampler_chain_prompt(chain, TOKENS(0, 0)));
    assert_probs(chain, FLOATS(0, 0), FLOATS(1, 0));
    assert_probs(chain, FLOATS(-INFINITY, 0), FLOATS(0, 1));
    assert_ok(sampler_chain_accept(chain, 0));
    assert_probs(chain, FLOATS(0, 0), FLOATS(0.5F, 0.5F));
    sampler_chain_free(chain);
}

static void force_acts_in_one_step_and_only_for_live_tokens(void)
{
    static const char *const texts[] = {"force(1, 2, after=3)",
                                        "force(1, 2, after=1, prompt=false)"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        sampler_chain *chain = new_chain(3, 0, texts[i]);
        assert_ok(sampler_chain_prompt(chain, TOKENS(0, 0)));
        assert_probs(chain, FLOATS(INFINITY, 1, 5), FLOATS(1, 0, 0));
        assert_ok(sampler_chain_accept(chain, 0));
        assert_probs(chain, FLOATS(INFINITY, 1, 5), FLOATS(0, 0.5F, 0.5F));
        assert_probs(chain, FLOATS(0, -INFINITY, -9), FLOATS(0, 0, 1));
        assert_probs(chain, FLOATS(0, -INFINITY, -INFINITY), FLOATS(1, 0, 0));
        assert_ok(sampler_chain_accept(chain, 1));
        assert_probs(chain, FLOATS(INFINITY, 1, 5), FLOATS(1, 0, 0));
        sampler_chain_free(chain);
    }
}

static void a_token_on_the_threshold_reaches_it(void)
{
    const float row[] = {logf(0.1F), logf(0.2F), logf(0.3F), logf(0.4F)};
    assert_text_probs("epsilon(0.3)", row, 4, FLOATS(0, 0, 3.0F / 7, 4.0F / 7));
    assert_text_probs("top_a(0.75, exponent=1)", row, 4, FLOATS(0, 0, 3.0F / 7, 4.0F / 7));
    assert_text_probs("xtc(1, 0.2)", row, 4, FLOATS(1.0F / 3, 2.0F / 3, 0, 0));
    assert_text_probs("xtc(1, 0.5)", FLOATS(3, 3), FLOATS(0, 1));
    assert_text_probs("top_n_sigma(2)", FLOATS(0, 2), FLOATS(0.119203F, 0.880797F));
}

static void dynamic_temperature_may_fall_to_0(void)
{
    assert_text_probs("dynamic_temperature(0.5, 1)", FLOATS(0, 900, 1), FLOATS(0, 1, 0));
    assert_text_probs("dynamic_temperature(0, 1e-30, 700)", FLOATS(0, 2, 1), FLOATS(0, 1, 0));
    assert_text_probs("dynamic_temperature(0, 1)", FLOATS(5, 5), FLOATS(0.5F, 0.5F));
}

static void xtc_acts_as_often_as_asked_and_as_the_preview_says(void)
{
    enum { DRAWS = 4000 };
    sampler_chain *chain = new_chain(2, 1, "xtc(0.25) | greedy");
    size_t acted = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        float probs[2];
        assert_ok(sampler_chain_probs(chain, FLOATS(1, 0), probs));
        sampler_token token = draw(chain, FLOATS(1, 0));
        assert_near(probs[token], 1, 1e-6);
        acted += token == 1;
    }
    assert_in_range(acted, DRAWS / 4 - 110, DRAWS / 4 + 110); /* four deviations */
    sampler_chain_free(chain);
}

static void xtc_may_remove_hundreds_of_tokens(void)
{
    enum { COUNT = 300 };
    float row[COUNT] = {[7] = -1, [COUNT - 1] = -20};
    float expected[COUNT] = {[7] = 1, [COUNT - 1] = 5.6e-9F};
    assert_text_probs("xtc(1, 0.001)", row, COUNT, expected, COUNT);
}

/* The product of either logit and 0.75 rounds to the same float. */
static void a_scale_that_ties_sorted_tokens_gives_the_tie_to_the_smaller_id(void)
{
    sampler_array array = {(sampler_token[]){1, 0}, (float[]){0x1.800006p0F, 0x1.800004p0F}, 2,
                           true};
    sampler_stage *stage = new_stage(2, "temperature(1.3333334) | greedy");
    sampler_token token;
    assert_ok(sampler_stage_apply(stage, &array, NULL, &token, NULL));
    assert_int_equal(token, 0);
    sampler_stage_free(stage);
}

static void a_ban_that_would_leave_nothing_is_skipped(void)
{
    assert_text_probs("min_tokens(1, end=[0, 0, 2])", FLOATS(0, -INFINITY, 0),
                      FLOATS(0.5F, 0, 0.5F));
    sampler_chain *chain = new_chain(3, 0, "no_repeat_ngram(1)");
    assert_ok(sampler_chain_prompt(chain, TOKENS(0, 1, 1)));
    assert_probs(chain, FLOATS(0, 0, 0), FLOATS(0, 0, 1));
    assert_probs(chain, FLOATS(0, 0, -INFINITY), FLOATS(0.5F, 0.5F, 0));
    sampler_chain_free(chain);
}

static void min_tokens_counts_output_through_rollback_and_a_new_history(void)
{
    sampler_chain *chain = new_chain(2, 0, "min_tokens(2, end=[1]) | greedy");
    assert_ok(sampler_chain_prompt(chain, TOKENS(0, 0, 0)));
    assert_int_equal(draw_and_accept(chain, FLOATS(0, 1)), 0);
    assert_int_equal(draw_and_accept(chain, FLOATS(0, 1)), 0);
    assert_int_equal(draw(chain, FLOATS(0, 1)), 1);
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_int_equal(draw_and_accept(chain, FLOATS(0, 1)), 0);

    assert_ok(sampler_chain_set_history(chain, (sampler_history){0}));
    assert_int_equal(draw(chain, FLOATS(0, 1)), 1);
    assert_ok(sampler_chain_reset(chain));
    assert_int_equal(draw(chain, FLOATS(0, 1)), 0);
    assert_ok(
        sampler_chain_set_history(chain, (sampler_history){(sampler_token[]){0, 0}, NULL, 2}));
    assert_int_equal(draw(chain, FLOATS(0, 1)), 1);
    sampler_chain_free(chain);
}

static void a_spent_budget_settles_the_step_whatever_the_history_and_later_stages(void)
{
    sampler_chain *chain = new_chain(3, 0, "reasoning_budget(2, message=[1], end=[2]) | allow(0)");
    assert_ok(sampler_stage_set(sampler_chain_stage(chain, 0), "started", true, NULL));
    const sampler_token expected[] = {0, 0, 1, 2, 0, 0, 0};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(draw_and_accept(chain, FLOATS(0, 0, 0)), expected[i]);
        assert_ok(sampler_chain_set_history(chain, (sampler_history){0}));
    }
    sampler_chain_free(chain);
}

static void guidance_needs_its_row_unless_it_is_off(void)
{
    sampler_token token;
    sampler_chain *chain = new_chain(2, 0, "guidance(2)");
    assert_refused(chain, sampler_chain_sample(chain, FLOATS(0, 0), &token), SAMPLER_ERROR_INVALID,
                   "guidance");
    assert_ok(sampler_stage_set(sampler_chain_stage(chain, 0), "scale", 1, NULL));
    assert_probs(chain, FLOATS(0, 0), FLOATS(0.5F, 0.5F));
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(defaults_are_as_documented),
        TEST(values_out_of_range_are_refused_by_name),
        TEST(top_h_keeps_a_share_of_the_entropy_of_the_best_hundred),
        TEST(min_length_counts_the_prompt),
        TEST(force_acts_in_one_step_and_only_for_live_tokens),
        TEST(a_token_on_the_threshold_reaches_it),
        TEST(dynamic_temperature_may_fall_to_0),
        TEST(xtc_acts_as_often_as_asked_and_as_the_preview_says),
        TEST(xtc_may_remove_hundreds_of_tokens),
        TEST(a_scale_that_ties_sorted_tokens_gives_the_tie_to_the_smaller_id),
        TEST(a_ban_that_would_leave_nothing_is_skipped),
        TEST(min_tokens_counts_output_through_rollback_and_a_new_history),
        TEST(a_spent_budget_settles_the_step_whatever_the_history_and_later_stages),
        TEST(guidance_needs_its_row_unless_it_is_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
