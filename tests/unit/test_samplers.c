/* The built-in samplers: their typed calls, their edge cases, and the state that they keep. */
#include "reference/samplers.h"
#include "support/rows.h"
#include "support/test.h"

#include <float.h>

#define assert_invalid(chain, call, word) assert_refused(chain, call, SAMPLER_ERROR_INVALID, word)

static void typed_calls_match_the_chain_text(void)
{
    sampler_chain *chain = new_chain(40, 0, "");
    assert_ok(sampler_chain_add_repetition(chain, 1.5F, 7));
    assert_ok(sampler_chain_add_freq_presence(chain, 0.5F, -2, -1, false));
    assert_ok(sampler_chain_add_bias(chain, (const sampler_token[]){3, 9}, FLOATS(2, -INFINITY)));
    assert_ok(sampler_chain_add_allow(chain, TOKENS(5, 1, 2, 3, 1)));
    assert_ok(sampler_chain_add_mask(chain, (const uint32_t[]){0x6, 0xFFFFFF01, 0xFF}, 3));
    assert_ok(sampler_chain_add_temperature(chain, 0.8F));
    assert_ok(sampler_chain_add_top_k(chain, 4, 2));
    assert_ok(sampler_chain_add_top_p(chain, 0.9F, 3));
    assert_ok(sampler_chain_add_min_p(chain, 0.1F, 4));
    assert_ok(sampler_chain_add_typical(chain, 0.7F, 5));
    assert_ok(sampler_chain_add_tail_free(chain, 0.6F, 6));
    assert_ok(sampler_chain_add_mirostat_v1(chain, 3, 0.2F, 50));
    assert_stages(chain, "repetition(1.5, 7) | freq_presence(0.5, -2, -1, false) |"
                         "bias(3:2, 9:-inf) | allow(1..3, 5) | mask(1, 2, 32) | temperature(0.8) |"
                         "top_k(4, 2) | top_p(0.9, 3) | min_p(0.1, 4) | typical(0.7, 5) |"
                         "tail_free(0.6, 6) | mirostat_v1(3, 0.2, 50)");
    sampler_chain_free(chain);
}

static void floats_out_of_range_are_refused_by_name(void)
{
    sampler_chain *chain = new_chain(4, 0, "");
    const float not_finite[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < COUNT_OF(not_finite); i++) {
        float bad = not_finite[i];
        assert_invalid(chain, sampler_chain_add_repetition(chain, bad, 1), "penalty");
        assert_invalid(chain, sampler_chain_add_freq_presence(chain, bad, 0, 1, true), "frequency");
        assert_invalid(chain, sampler_chain_add_freq_presence(chain, 0, bad, 1, true), "presence");
        assert_invalid(chain, sampler_chain_add_temperature(chain, bad), "temperature");
        assert_invalid(chain, sampler_chain_add_mirostat_v1(chain, bad, 0, 2), "tau");
        assert_invalid(chain, sampler_chain_add_mirostat_v2(chain, 5, bad), "eta");
    }
    const float not_probabilities[] = {NAN, -FLT_MIN, 1 + FLT_EPSILON};
    for (size_t i = 0; i < COUNT_OF(not_probabilities); i++) {
        float bad = not_probabilities[i];
        assert_invalid(chain, sampler_chain_add_top_p(chain, bad, 1), "top_p");
        assert_invalid(chain, sampler_chain_add_min_p(chain, bad, 1), "min_p");
        assert_invalid(chain, sampler_chain_add_typical(chain, bad, 1), "typical");
        assert_invalid(chain, sampler_chain_add_tail_free(chain, bad, 1), "tail_free");
    }
    assert_invalid(chain, sampler_chain_add_repetition(chain, 0, 1), "penalty");
    assert_invalid(chain, sampler_chain_add_temperature(chain, -FLT_MIN), "temperature");
    assert_invalid(chain, sampler_chain_add_mirostat_v2(chain, -1, 0), "tau");
    assert_invalid(chain, sampler_chain_add_mirostat_v1(chain, 5, -1, 2), "eta");
    assert_stages(chain, "");
    sampler_chain_free(chain);
}

static void counts_out_of_range_are_refused_by_name(void)
{
    sampler_chain *chain = new_chain(4, 0, "");
    assert_invalid(chain, sampler_chain_add_repetition(chain, 1, -2), "last_n");
    assert_invalid(chain, sampler_chain_add_freq_presence(chain, 0, 0, -2, true), "last_n");
    assert_invalid(chain, sampler_chain_add_top_k(chain, -2, 1), "top_k");
    assert_invalid(chain, sampler_chain_add_top_k(chain, 1, -1), "min_keep");
    assert_invalid(chain, sampler_chain_add_top_p(chain, 1, -1), "min_keep");
    assert_invalid(chain, sampler_chain_add_min_p(chain, 1, -1), "min_keep");
    assert_invalid(chain, sampler_chain_add_typical(chain, 1, -1), "min_keep");
    assert_invalid(chain, sampler_chain_add_tail_free(chain, 1, -1), "min_keep");
    assert_invalid(chain, sampler_chain_add_mirostat_v1(chain, 5, 0, 1), "mirostat_v1");
    assert_stages(chain, "");
    sampler_chain_free(chain);
}

static void bad_lists_are_refused(void)
{
    const sampler_token one[] = {1};
    sampler_chain *inner = new_chain(4, 0, "");
    sampler_chain *chain = new_chain(4, 0, "");
    assert_invalid(chain, sampler_chain_add_bias(chain, (const sampler_token[]){4}, FLOATS(1)),
                   "4");
    assert_invalid(chain, sampler_chain_add_bias(chain, one, FLOATS(INFINITY)), "bias");
    assert_invalid(chain, sampler_chain_add_bias(chain, one, FLOATS(NAN)), "bias");
    assert_invalid(chain, sampler_chain_add_bias(chain, one, NULL, 1), "amounts");
    assert_invalid(chain, sampler_chain_add_allow(chain, TOKENS(0, -1)), "-1");
    assert_invalid(chain, sampler_chain_add_allow(chain, NULL, 1), "tokens");
    assert_invalid(chain, sampler_chain_add_mask(chain, NULL, 1), "bits");
    assert_invalid(chain, sampler_chain_add_protect(chain, TOKENS(9), inner), "9");
    assert_stages(chain, "");
    sampler_chain_free(chain);
    sampler_chain_free(inner);
}

static void nothing_follows_a_selector(void)
{
    static const char *const selectors[] = {
        "greedy", "dist", "sequential", "mirostat_v1", "mirostat_v2", "chain { top_k(2) | dist }"};
    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        note_case("%s", selectors[i]);
        sampler_chain *chain = new_chain(4, 0, selectors[i]);
        assert_invalid(chain, sampler_chain_add_top_k(chain, 1, 1), "selector");
        assert_invalid(chain, sampler_chain_add_greedy(chain), "selector");
        assert_stages(chain, selectors[i]);

        sampler_chain *outer = new_chain(4, 0, "");
        assert_invalid(outer, sampler_chain_add_protect(outer, TOKENS(1), chain), "selector");
        sampler_chain_free(outer);
        sampler_chain_free(chain);
    }
}

static void an_inner_chain_is_copied(void)
{
    sampler_chain *wider = new_chain(5, 0, "bias(4:1)");
    sampler_chain *chain = new_chain(4, 0, "top_k(3)");
    assert_invalid(chain, sampler_chain_add_chain(chain, wider), "vocab");
    assert_status(sampler_chain_add_chain(chain, NULL), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_chain_add_chain(chain, chain));
    assert_ok(sampler_stage_set(sampler_chain_stage(chain, 0), "k", 2, NULL));
    assert_stages(chain, "top_k(2) | chain { top_k(3) }");
    sampler_chain_free(chain);
    sampler_chain_free(wider);
}

static void cuts_fall_on_the_defined_side(void)
{
    /* Top-p keeps the token that reaches p, and typical the one that passes it. */
    assert_text_probs("top_p(0.7)", FLOATS(logf(0.4F), logf(0.3F), logf(0.2F), logf(0.1F)),
                      FLOATS(4.0F / 7, 3.0F / 7, 0, 0));
    assert_text_probs("top_p(0.5)", FLOATS(0, 0, 0, 0), FLOATS(0.5F, 0.5F, 0, 0));
    assert_text_probs("typical(0.5)", FLOATS(0, 0, 0, 0), FLOATS(1.0F / 3, 1.0F / 3, 1.0F / 3, 0));
    assert_text_probs("min_p(1)", FLOATS(3, 2, 3), FLOATS(0.5F, 0, 0.5F));
    assert_text_probs("tail_free(0.5)", FLOATS(0, 0, 0, 0, 0, 0), FLOATS(0.5F, 0.5F, 0, 0, 0, 0));
    assert_text_probs("mirostat_v2(tau=1)", FLOATS(0, 0, 0, 0), FLOATS(0.25F, 0.25F, 0.25F, 0.25F));
    assert_text_probs("top_k(1)", FLOATS(-0.0F, 0.0F), FLOATS(1, 0));
}

static void the_largest_counts_keep_everything(void)
{
    assert_text_probs("top_k(2147483647) | top_p(0, 2147483647) | min_p(1, 2147483647) |"
                      "typical(0, 2147483647) | tail_free(0, 2147483647) |"
                      "mirostat_v1(tau=3e38, m=2147483647)",
                      FLOATS(0, 0, logf(2), -INFINITY), FLOATS(0.25F, 0.25F, 0.5F, 0));
}

static void the_ends_of_the_float_range_give_no_nan(void)
{
    assert_text_probs("dist", FLOATS(FLT_MAX, -FLT_MAX, FLT_MAX), FLOATS(0.5F, 0, 0.5F));
    assert_text_probs("temperature(0.5)", FLOATS(FLT_MAX, FLT_MAX / 1.5F), FLOATS(1, 0));
    assert_text_probs("temperature(0.5)", FLOATS(-FLT_MAX, -FLT_MAX / 1.5F), FLOATS(0, 1));
    assert_text_probs("temperature(3e38)", FLOATS(1, -INFINITY, 2), FLOATS(0.5F, 0, 0.5F));
    assert_text_probs("typical(0.9) | top_p(0.9)", FLOATS(FLT_MAX, -FLT_MAX, 0), FLOATS(1, 0, 0));
    assert_text_probs("mirostat_v1", FLOATS(FLT_MAX, -FLT_MAX, 0), FLOATS(1, 0, 0));
    assert_text_probs("bias(0:-inf)", FLOATS(INFINITY, 1), FLOATS(0, 1));
    assert_text_probs("bias(0:3e38, 0:3e38)", FLOATS(-INFINITY, 1), FLOATS(0, 1));
    assert_text_probs("bias(0:3e38, 0:3e38, 0:-inf)", FLOATS(0, 1), FLOATS(0, 1));
}

/* Too close for the reference's doubles to tell their surprises apart, so checked here. */
static void subnormal_logits_keep_their_order(void)
{
    assert_text_probs("greedy", FLOATS(0, FLT_TRUE_MIN), FLOATS(0, 1));
    assert_text_probs("top_k(1)", FLOATS(-FLT_TRUE_MIN, 0), FLOATS(0, 1));
    assert_text_probs("min_p(1)", FLOATS(0, FLT_TRUE_MIN), FLOATS(0, 1));
    assert_text_probs("typical(0)", FLOATS(FLT_TRUE_MIN, 0, -3), FLOATS(0, 1, 0));
}

static void protection_undoes_bans_but_revives_nothing(void)
{
    assert_text_probs("protect(0, 1) { bias(0:-inf, 1:9, 2:-inf) }", FLOATS(0, -INFINITY, 0, 0),
                      FLOATS(0.5F, 0, 0, 0.5F));
    assert_text_probs("protect(1) { allow() | top_p(0.5) }", FLOATS(5, 0), FLOATS(0, 1));
    assert_text_probs("protect(0) { protect(1) { allow(2) } }", FLOATS(0, 0, 0, 0),
                      FLOATS(1.0F / 3, 1.0F / 3, 1.0F / 3, 0));
}

static void sequential_counts_positions_and_attempts(void)
{
    const float row[] = {3, 2, 1, 0};
    sampler_chain *chain = new_chain(4, 0, "sequential");
    for (int step = 0; step < 6; step++)
        assert_int_equal(draw_and_accept(chain, row, 4), step % 4);
    assert_int_equal(draw(chain, row, 4), 2);
    assert_int_equal(draw(chain, row, 4), 3);
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_int_equal(draw(chain, FLOATS(0, -INFINITY, NAN, 0)), 3);
    assert_int_equal(draw(chain, FLOATS(-INFINITY, 0)), 1);
    sampler_chain_free(chain);
}

static void mirostat_follows_the_reference_from_step_to_step(void)
{
    enum { VOCAB = 400 };
    for (int version = 1; version <= 2; version++) {
        struct random random = {3};
        sampler_chain *chain =
            new_chain(VOCAB, 3, version == 1 ? "mirostat_v1(3, 0.25, 20)" : "mirostat_v2(3, 0.25)");
        double mu = 6;
        for (int step = 0; step < 40; step++) {
            note_case("version %d, step %d", version, step);
            float logits[VOCAB];
            fill_model_row(&random, logits, VOCAB);
            struct row row = row_from_floats(logits, VOCAB, VOCAB);
            if (version == 1)
                reference_mirostat_v1(row, mu, 20, (struct nudge){0, 0});
            else
                reference_mirostat_v2(row, mu, (struct nudge){0, 0});
            struct row log_probs = row_log_probs(row);
            sampler_token token = draw_and_accept(chain, logits, VOCAB);
            mu = reference_next_mu(mu, 3, 0.25, exp(log_probs.logits[token]));
            assert_near(parameter(sampler_chain_stage(chain, 0), "mu"), mu, 1e-4);
            row_free(log_probs);
            row_free(row);
        }
        sampler_chain_free(chain);
    }
}

static void mu_moves_only_when_the_drawn_token_is_accepted(void)
{
    const float row[] = {0, 0, 0, 0};
    sampler_chain *chain = new_chain(4, 0, "mirostat_v2(tau=3, eta=0.5)");
    const sampler_stage *stage = sampler_chain_stage(chain, 0);

    sampler_token token = draw(chain, row, 4);
    assert_ok(sampler_chain_prompt(chain, &token, 1));
    assert_ok(sampler_chain_accept(chain, (token + 1) % 4));
    assert_ok(sampler_chain_accept(chain, token));
    assert_near(parameter(stage, "mu"), 6, 0);

    token = draw(chain, row, 4);
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_ok(sampler_chain_accept(chain, token));
    assert_near(parameter(stage, "mu"), 6, 0);

    token = draw_and_accept(chain, row, 4);
    assert_ok(sampler_chain_accept(chain, token));
    assert_near(parameter(stage, "mu"), 6.5, 1e-6);
    sampler_chain_free(chain);
}

static void mu_can_be_set_until_the_next_reset(void)
{
    sampler_chain *chain = new_chain(2, 0, "mirostat_v2(tau=3)");
    sampler_stage *stage = sampler_chain_stage(chain, 0);
    assert_status(sampler_stage_set(stage, "mu", NAN, NULL), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_stage_set(stage, "mu", -4, NULL));
    assert_probs(chain, FLOATS(0, 1), FLOATS(0, 1));
    assert_ok(sampler_stage_set(stage, "tau", 4, NULL));
    assert_near(parameter(stage, "mu"), -4, 0);
    assert_ok(sampler_chain_reset(chain));
    assert_near(parameter(stage, "mu"), 8, 0);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(typed_calls_match_the_chain_text),
        TEST(floats_out_of_range_are_refused_by_name),
        TEST(counts_out_of_range_are_refused_by_name),
        TEST(bad_lists_are_refused),
        TEST(nothing_follows_a_selector),
        TEST(an_inner_chain_is_copied),
        TEST(cuts_fall_on_the_defined_side),
        TEST(the_largest_counts_keep_everything),
        TEST(the_ends_of_the_float_range_give_no_nan),
        TEST(subnormal_logits_keep_their_order),
        TEST(protection_undoes_bans_but_revives_nothing),
        TEST(sequential_counts_positions_and_attempts),
        TEST(mirostat_follows_the_reference_from_step_to_step),
        TEST(mu_moves_only_when_the_drawn_token_is_accepted),
        TEST(mu_can_be_set_until_the_next_reset),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
