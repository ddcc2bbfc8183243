/*
 * Faults that users of other samplers have met, each on a small input. Where a fault came with a
 * grammar, a mask or the script stage plays its part.
 */
#include "reference/samplers.h"
#include "support/heap.h"
#include "support/rows.h"
#include "support/stages.h"
#include "support/test.h"

static const char *const selectors[] = {
    "", "greedy", "dist", "sequential", "mirostat_v1", "mirostat_v2", "adaptive_p(0.5)"};

static void a_row_that_is_all_masked_gives_no_token(void)
{
    const float zeros[64] = {0};
    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        note_case("%s", selectors[i]);
        sampler_chain *chain = new_chain(64, 1, selectors[i]);
        sampler_chain *clone = sampler_chain_clone(chain);
        sampler_token token = SAMPLER_NO_TOKEN;
        assert_status(sampler_chain_sample(chain, FLOATS(-INFINITY, -INFINITY, -INFINITY), &token),
                      SAMPLER_ERROR_NO_CANDIDATE);
        assert_int_equal(token, SAMPLER_NO_TOKEN);
        assert_int_equal(draw(chain, zeros, 64), draw(clone, zeros, 64));
        sampler_chain_free(clone);
        sampler_chain_free(chain);
    }
}

static void nan_is_never_drawn_and_infinity_always(void)
{
    assert_text_probs("greedy", FLOATS(NAN, 1, 3), FLOATS(0, 0, 1));
    assert_text_probs("dist", FLOATS(NAN, 1, 3), FLOATS(0, 0.119203F, 0.880797F));
    assert_text_probs("greedy", FLOATS(0, INFINITY, 1), FLOATS(0, 1, 0));
    assert_text_probs("dist", FLOATS(0, INFINITY, 1), FLOATS(0, 1, 0));
    assert_text_probs("temperature(0.5) | top_p(0.9)", FLOATS(INFINITY, 9, INFINITY),
                      FLOATS(0.5F, 0, 0.5F));

    sampler_token token;
    sampler_chain *chain = new_chain(3, 0, "dist");
    assert_int_not_equal(draw(chain, FLOATS(NAN, 1, 3)), 0);
    assert_int_equal(sampler_chain_row_flags(chain), SAMPLER_ROW_NAN);
    assert_int_equal(draw(chain, FLOATS(0, INFINITY, 1)), 1);
    assert_int_equal(sampler_chain_row_flags(chain), SAMPLER_ROW_INFINITY);
    assert_status(sampler_chain_sample(chain, FLOATS(NAN, NAN), &token),
                  SAMPLER_ERROR_NO_CANDIDATE);
    sampler_chain_free(chain);
}

static void a_strict_chain_refuses_nan_and_infinity(void)
{
    sampler_token token;
    sampler_chain_options options = {.size = sizeof options, .strict = true};
    sampler_chain *chain = sampler_chain_new_with(3, 0, &options, NULL, NULL);
    assert_refused(chain, sampler_chain_sample(chain, FLOATS(NAN, 1, 3), &token),
                   SAMPLER_ERROR_INVALID, "NaN");
    assert_refused(chain, sampler_chain_sample(chain, FLOATS(NAN, NAN), &token),
                   SAMPLER_ERROR_INVALID, "NaN");
    assert_refused(chain, sampler_chain_sample(chain, FLOATS(0, INFINITY, 1), &token),
                   SAMPLER_ERROR_INVALID, "inf");
    assert_int_equal(sampler_chain_row_flags(chain), SAMPLER_ROW_INFINITY);
    assert_int_equal(draw(chain, FLOATS(-INFINITY, 1)), 1);
    sampler_chain_free(chain);
}

static void a_tiny_temperature_does_not_overflow(void)
{
    static const char *const texts[] = {"temperature(1e-4)", "temperature(1e-38)",
                                        "temperature(1e-45)", "temperature(0)",
                                        "temperature(1e-30) | temperature(1e-30)"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        note_case("%s", texts[i]);
        assert_text_probs(texts[i], FLOATS(12, 11, -100), FLOATS(1, 0, 0));
        assert_text_probs(texts[i], FLOATS(-12, -11, -100), FLOATS(0, 1, 0));
        assert_text_probs(texts[i], FLOATS(-1, -100, 0), FLOATS(0, 0, 1));
    }
}

static void a_tiny_top_p_keeps_the_best_token(void)
{
    assert_text_probs("top_p(1e-8)", FLOATS(1, 3, 2), FLOATS(0, 1, 0));
    assert_text_probs("top_p(0, min_keep=0)", FLOATS(1, 3, 2), FLOATS(0, 1, 0));
}

static void ties_go_to_the_lowest_id_and_top_k_0_is_off(void)
{
    assert_text_probs("greedy", FLOATS(5, 7, 7, 1), FLOATS(0, 1, 0, 0));
    assert_text_probs("top_k(1)", FLOATS(5, 7, 7, 1), FLOATS(0, 1, 0, 0));
    assert_text_probs("temperature(0)", FLOATS(5, 7, 7, 1), FLOATS(0, 1, 0, 0));
    assert_text_probs("top_k(0)", FLOATS(5, 7, 7, 1),
                      FLOATS(0.063305F, 0.467768F, 0.467768F, 0.001159F));
}

static void a_low_tail_free_value_leaves_a_candidate(void)
{
    const char *text = "tail_free(0.01, min_keep=0)";
    assert_text_probs(text, FLOATS(logf(0.5F), logf(0.25F), logf(0.15F), logf(0.1F)),
                      FLOATS(1, 0, 0, 0));
    assert_text_probs(text, FLOATS(0, 0, 0, 0), FLOATS(1, 0, 0, 0));
    assert_text_probs(text, FLOATS(1, 0), FLOATS(0.731059F, 0.268941F));
}

static void log_probabilities_of_large_logits_are_finite(void)
{
    float log_probs[3];
    assert_ok(sampler_log_softmax(FLOATS(430, 429, 420), log_probs));
    assert_near(log_probs[0], -0.3133, 1e-4);
    assert_near(log_probs[1], -1.3133, 1e-4);
    assert_near(log_probs[2], -10.3133, 1e-4);
}

static void raw_and_final_probabilities_are_both_at_hand(void)
{
    float values[3];
    assert_ok(sampler_log_softmax(FLOATS(2, 1, 0), values));
    assert_near(values[0], -0.4076, 1e-4);

    sampler_chain *chain = new_chain(3, 0, "temperature(0.5) | top_k(2)");
    assert_ok(sampler_chain_probs(chain, FLOATS(2, 1, 0), values));
    assert_near(logf(values[0]), -0.1269, 1e-4);
    sampler_chain_free(chain);
}

static void a_mask_comes_before_the_truncation_that_follows_it(void)
{
    const float row[] = {logf(0.5F), logf(0.3F), logf(0.2F)};
    assert_text_probs("mask(1, 2)", row, 3, FLOATS(0, 0.6F, 0.4F));
    assert_text_probs("mask(1, 2) | top_k(2)", row, 3, FLOATS(0, 0.6F, 0.4F));
}

static void the_caller_chooses_whether_the_prompt_is_penalised(void)
{
    sampler_chain *chain = new_chain(2, 0, "freq_presence(0, presence=2)");
    assert_ok(sampler_chain_prompt(chain, TOKENS(1)));
    assert_probs(chain, FLOATS(0, 2), FLOATS(0.5F, 0.5F));
    assert_ok(sampler_stage_set(sampler_chain_stage(chain, 0), "prompt", 0, NULL));
    assert_probs(chain, FLOATS(0, 0), FLOATS(0.5F, 0.5F));
    sampler_chain_free(chain);
}

static void a_protected_end_token_survives_a_filter(void)
{
    const float row[] = {logf(0.1F), logf(0.6F), logf(0.3F)};
    assert_text_probs("protect(0) { top_k(1) }", row, 3, FLOATS(1.0F / 7, 6.0F / 7, 0));
}

static void xtc_spares_a_listed_end_token(void)
{
    const float row[] = {logf(0.6F), logf(0.3F), logf(0.1F)};
    assert_text_probs("xtc(1, 0.2)", row, 3, FLOATS(0, 0.75F, 0.25F));
    assert_text_probs("xtc(1, 0.2, spared=[0])", row, 3, FLOATS(0.6F, 0.3F, 0.1F));
}

/* The logit that the chain gives a token in a row of zeros. */
static float logit_from_zero(sampler_chain *chain, sampler_token token)
{
    enum { WIDTH = 8 };
    const float zeros[WIDTH] = {0};
    sampler_candidate candidates[WIDTH];
    size_t survivors;
    assert_ok(sampler_chain_candidates(chain, zeros, WIDTH, candidates, WIDTH, &survivors));
    for (size_t i = 0; i < survivors; i++)
        if (candidates[i].token == token)
            return candidates[i].logit;
    return -INFINITY;
}

static void the_caller_chooses_whether_dry_counts_the_prompt(void)
{
    sampler_chain *chain = new_chain(8, 0, "dry(0.8, 1.75, 2)");
    assert_ok(sampler_chain_prompt(chain, TOKENS(1, 2, 3, 4)));
    for (sampler_token token = 1; token <= 3; token++)
        assert_ok(sampler_chain_accept(chain, token));
    assert_near(logit_from_zero(chain, 4), -1.4, 1e-6);
    assert_ok(sampler_stage_set(sampler_chain_stage(chain, 0), "prompt", false, NULL));
    assert_near(logit_from_zero(chain, 4), 0, 0);
    sampler_chain_free(chain);
}

static void dry_stays_finite_on_one_repeated_token(void)
{
    enum { COPIES = 32768 };
    sampler_token *sevens = new_array(COPIES, sizeof *sevens);
    for (size_t i = 0; i < COPIES; i++)
        sevens[i] = 7;
    sampler_chain *chain = new_chain(8, 0, "dry(2, 1.75) | dry(0.8, 1.75)");
    assert_ok(sampler_chain_prompt(chain, sevens, COPIES));
    assert_near(logit_from_zero(chain, 7), -2e30, 1e24);
    assert_near(logit_from_zero(chain, 6), 0, 0);
    sampler_chain_free(chain);
    free(sevens);
}

/* The survivors of top-p are those of a full sort, and finding them allocates nothing. */
static void check_top_p_on(const float *logits, size_t count)
{
    struct heap heap;
    heap_init(&heap);
    sampler_chain *chain = new_chain_on(&heap, count, 0, "top_p(0.95)");
    assert_ok(sampler_chain_reserve(chain, 0));
    heap_refuse_all(&heap);
    float *probs = new_array(count, sizeof *probs);
    assert_ok(sampler_chain_probs(chain, logits, count, probs));

    struct row row = row_from_floats(logits, count, count);
    reference_top_p(row, 0.95F, 1, (struct nudge){0, 0});
    for (size_t i = 0; i < count; i++)
        assert_int_equal(probs[i] > 0, row_is_live(row, (sampler_token)i));
    row_free(row);
    free(probs);
    sampler_chain_free(chain);
}

static void top_p_alone_handles_a_whole_vocabulary(void)
{
    enum { VOCAB = 262144 };
    float *logits = new_array(VOCAB, sizeof *logits);
    check_top_p_on(logits, VOCAB);

    struct random random = {1};
    for (size_t i = 0; i < VOCAB; i++) {
        size_t place = random_below(&random, i + 1);
        logits[i] = logits[place];
        logits[place] = (float)(-1.5 * log(1 + (double)i));
    }
    check_top_p_on(logits, VOCAB);
    free(logits);
}

static void a_penalty_touches_only_the_tokens_in_its_window(void)
{
    const size_t sizes[] = {1024, 262144};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t size = sizes[i];
        sampler_chain *chain = new_chain(size, 0, "freq_presence(0, presence=1.5)");
        for (size_t step = 0; step < 100; step++)
            assert_ok(sampler_chain_accept(chain, (sampler_token)(step * (size / 100))));
        float *zeros = new_array(size, sizeof *zeros);
        sampler_candidate *candidates = new_array(size, sizeof *candidates);
        size_t survivors;
        assert_ok(sampler_chain_candidates(chain, zeros, size, candidates, size, &survivors));
        assert_int_equal(survivors, size);
        for (size_t rank = 0; rank < size; rank++)
            assert_near(candidates[rank].logit, rank < size - 64 ? 0 : -1.5, 0);
        free(candidates);
        free(zeros);
        sampler_chain_free(chain);
    }
}

static void a_seed_gives_the_same_tokens_alone_and_among_others(void)
{
    /* The top three bits of each position's random number. This list never changes. */
    static const sampler_token expected[32] = {3, 1, 4, 2, 1, 3, 5, 3, 5, 3, 0, 3, 6, 4, 5, 1,
                                               1, 7, 2, 5, 1, 5, 0, 4, 5, 5, 4, 1, 6, 2, 1, 2};
    const float zeros[8] = {0};
    sampler_chain *alone = new_chain(8, 42, "dist");
    sampler_chain *batch[5];
    for (size_t row = 0; row < COUNT_OF(batch); row++)
        batch[row] = new_chain(8, 39 + row, "dist");
    for (size_t step = 0; step < COUNT_OF(expected); step++) {
        assert_int_equal(draw_and_accept(alone, zeros, 8), expected[step]);
        for (size_t row = 0; row < COUNT_OF(batch); row++) {
            sampler_token token = draw_and_accept(batch[row], zeros, 8);
            assert_true(row != 3 || token == expected[step]);
        }
    }
    for (size_t row = 0; row < COUNT_OF(batch); row++)
        sampler_chain_free(batch[row]);
    sampler_chain_free(alone);
}

static void mirostat_keeps_one_mu_for_each_sequence(void)
{
    sampler_chain *first = new_chain(4, 0, "mirostat_v2(tau=3, eta=0.5)");
    sampler_chain *second = new_chain(4, 0, "mirostat_v2(tau=3, eta=0.5)");
    draw(first, FLOATS(0, 0, 0, 0));
    draw_and_accept(first, FLOATS(0, 0, 0, 0));
    assert_near(parameter(sampler_chain_stage(first, 0), "mu"), 6.5, 1e-6);
    assert_near(parameter(sampler_chain_stage(second, 0), "mu"), 6, 0);
    sampler_chain_free(second);
    sampler_chain_free(first);
}

static void accepting_twice_is_rejected_and_changes_nothing(void)
{
    static const sampler_token script[] = {0, 1};
    sampler_chain *chain = new_chain(2, 0, "repetition(2)");
    add_script(chain, script, COUNT_OF(script));
    assert_int_equal(draw_and_accept(chain, FLOATS(0, 0)), 0);
    assert_refused(chain, sampler_chain_accept(chain, 0), SAMPLER_ERROR_REJECTED, "script");
    assert_int_equal(sampler_chain_history(chain).count, 1);
    assert_probs(chain, FLOATS(0, 0), FLOATS(0, 1));
    sampler_chain_free(chain);
}

static void the_prompt_reaches_penalties_but_no_constraint(void)
{
    static const sampler_token script[] = {2};
    sampler_chain *chain = new_chain(3, 0, "repetition(2)");
    add_script(chain, script, COUNT_OF(script));
    assert_ok(sampler_chain_prompt(chain, TOKENS(0, 1)));
    assert_probs(chain, FLOATS(2, 2, 1), FLOATS(0, 0, 1));
    assert_ok(sampler_chain_remove(chain, 1));
    assert_probs(chain, FLOATS(2, 2, 1), FLOATS(1.0F / 3, 1.0F / 3, 1.0F / 3));
    sampler_chain_free(chain);
}

static void the_stage_that_removes_the_last_candidate_is_named(void)
{
    static const char *const texts[] = {
        "top_k(1) | mask(1) | top_p(0.5) | dist",
        "top_k(1) | chain { temperature(2) | mask(1) | min_p(0.5) }",
        "bias(0:-inf) | mask(0) | allow()",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        sampler_token token;
        sampler_chain *chain = new_chain(2, 0, texts[i]);
        assert_refused(chain, sampler_chain_sample(chain, FLOATS(9, 1), &token),
                       SAMPLER_ERROR_NO_CANDIDATE, "mask");
        sampler_chain_free(chain);
    }
}

enum { WIDTH = 50, HALF_RUN = 5 };

static sampler_chain *new_chain_with_every_kind_of_state(uint64_t seed)
{
    static const sampler_token script[] = {7, 8};
    sampler_chain *chain = new_chain(WIDTH, seed, "repetition(2) | freq_presence(1, 1)");
    add_script(chain, script, COUNT_OF(script));
    assert_ok(sampler_chain_parse(chain, "temperature(9) | mirostat_v1(3, 0.5)"));
    return chain;
}

static void generate(sampler_chain *chain, sampler_token *tokens, size_t from, size_t to)
{
    for (size_t step = from; step < to; step++) {
        float row[WIDTH];
        fill_model_row(&(struct random){step}, row, WIDTH);
        tokens[step] = draw_and_accept(chain, row, WIDTH);
    }
}

static void clone_rollback_and_reset_cover_every_stage(void)
{
    enum { RUN = 2 * HALF_RUN };
    sampler_token expected[RUN];
    sampler_token tokens[RUN];
    sampler_chain *chain = new_chain_with_every_kind_of_state(4);
    generate(chain, expected, 0, RUN);
    sampler_chain_free(chain);

    chain = new_chain_with_every_kind_of_state(4);
    generate(chain, tokens, 0, HALF_RUN);
    sampler_chain *clone = sampler_chain_clone(chain);
    sampler_chain_free(chain);
    generate(clone, tokens, HALF_RUN, RUN);
    assert_memory_equal(tokens, expected, sizeof tokens);

    assert_ok(sampler_chain_rollback(clone, RUN - 1)); /* back over the end of the script */
    generate(clone, tokens, 1, RUN);
    assert_memory_equal(tokens, expected, sizeof tokens);

    assert_ok(sampler_chain_reset(clone));
    generate(clone, tokens, 0, RUN);
    assert_memory_equal(tokens, expected, sizeof tokens);
    sampler_chain_free(clone);
}

static void padding_is_neither_drawn_nor_counted(void)
{
    enum { VOCAB = 33, PADDED = 70 };
    const float row[PADDED] = {[40] = 99, [69] = 99};
    float expected[PADDED] = {0};
    for (size_t i = 0; i < VOCAB; i++)
        expected[i] = 1.0F / VOCAB;
    sampler_chain *chain = new_chain(VOCAB, 0, "");
    for (int masks = 0; masks < 2; masks++) {
        assert_probs(chain, row, PADDED, expected, PADDED);
        assert_in_range(draw(chain, row, PADDED), 0, VOCAB - 1);
        assert_ok(sampler_chain_add_mask(chain, (const uint32_t[]){~0U, ~0U, ~0U}, 3));
    }
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_row_that_is_all_masked_gives_no_token),
        TEST(nan_is_never_drawn_and_infinity_always),
        TEST(a_strict_chain_refuses_nan_and_infinity),
        TEST(a_tiny_temperature_does_not_overflow),
        TEST(a_tiny_top_p_keeps_the_best_token),
        TEST(ties_go_to_the_lowest_id_and_top_k_0_is_off),
        TEST(a_low_tail_free_value_leaves_a_candidate),
        TEST(log_probabilities_of_large_logits_are_finite),
        TEST(raw_and_final_probabilities_are_both_at_hand),
        TEST(a_mask_comes_before_the_truncation_that_follows_it),
        TEST(the_caller_chooses_whether_the_prompt_is_penalised),
        TEST(a_protected_end_token_survives_a_filter),
        TEST(xtc_spares_a_listed_end_token),
        TEST(the_caller_chooses_whether_dry_counts_the_prompt),
        TEST(dry_stays_finite_on_one_repeated_token),
        TEST(top_p_alone_handles_a_whole_vocabulary),
        TEST(a_penalty_touches_only_the_tokens_in_its_window),
        TEST(a_seed_gives_the_same_tokens_alone_and_among_others),
        TEST(mirostat_keeps_one_mu_for_each_sequence),
        TEST(accepting_twice_is_rejected_and_changes_nothing),
        TEST(the_prompt_reaches_penalties_but_no_constraint),
        TEST(the_stage_that_removes_the_last_candidate_is_named),
        TEST(clone_rollback_and_reset_cover_every_stage),
        TEST(padding_is_neither_drawn_nor_counted),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
