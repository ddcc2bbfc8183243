/* The samplers whose work lies in the history or in their state, over many steps. */
#include "reference/samplers.h"
#include "support/rows.h"
#include "support/test.h"

/* ---- Repeats, in histories that are full of them -------------------------------------------- */

enum { LETTERS = 4 };

static void check_logits(sampler_chain *chain, struct row expected)
{
    const float zeros[LETTERS] = {0};
    sampler_candidate candidates[LETTERS];
    size_t survivors;
    assert_ok(sampler_chain_candidates(chain, zeros, LETTERS, candidates, LETTERS, &survivors));
    assert_int_equal(survivors, row_count(expected));
    for (size_t i = 0; i < survivors; i++) {
        double logit = expected.logits[candidates[i].token];
        assert_near(candidates[i].logit, logit, 2e-7 * fabs(logit));
    }
}

/* With so low a base, every length of repeat has a penalty of its own. */
static void check_repeats_in(sampler_history history, size_t length, bool prompt)
{
    const float zeros[LETTERS] = {0};
    struct dry dry = {1, 1.01F, length, -1, prompt, NULL, 0};
    sampler_chain *chain = new_chain(LETTERS, 0, "");
    assert_ok(sampler_chain_set_history(chain, history));

    struct row row = row_from_floats(zeros, LETTERS, LETTERS);
    reference_dry(row, history, dry);
    assert_ok(sampler_chain_add_dry(chain, 1, 1.01F, (int32_t)length, -1, prompt, NULL, 0));
    check_logits(chain, row);

    reference_no_repeat_ngram(row, history, length + 1, -1);
    assert_ok(sampler_chain_add_no_repeat_ngram(chain, (int32_t)length + 1, -1));
    check_logits(chain, row);
    row_free(row);
    sampler_chain_free(chain);
}

static void repeats_in_every_short_history_of_two_letters(void)
{
    enum { LONGEST = 13 };
    for (uint32_t word = 1; word < 2U << LONGEST; word++) {
        note_case("word %#x", (unsigned)word);
        sampler_token tokens[LONGEST];
        size_t count = 0;
        for (uint32_t rest = word; rest > 1; rest /= 2)
            tokens[count++] = (sampler_token)(rest % 2);
        check_repeats_in((sampler_history){tokens, NULL, count}, word % 5, true);
    }
}

/* Grows backwards by copies of its own end, which nests periods within periods. */
static void fill_self_similar(struct random *random, sampler_token *tokens, size_t count)
{
    for (size_t left = count; left > 0;) {
        size_t made = count - left;
        size_t copied = made > 0 ? random_below(random, 3 * made) : 0;
        for (; copied > 0 && left > 0; copied--, left--)
            tokens[left - 1] = tokens[left - 1 + made];
        if (left > 0 && (made == 0 || random_one_in(random, 2)))
            tokens[--left] = (sampler_token)random_below(random, LETTERS);
    }
}

static void repeats_in_long_self_similar_histories(void)
{
    enum { LONGEST = 700 };
    for (size_t round = 0; round < test_rounds(2000); round++) {
        note_case("seed %zu", round);
        struct random random = {round};
        size_t count = 1 + random_below(&random, LONGEST);
        sampler_token *tokens = new_array(count, sizeof *tokens);
        bool *is_prompt = new_array(count, sizeof *is_prompt);
        fill_self_similar(&random, tokens, count);
        for (size_t flaws = random_below(&random, 3); flaws > 0; flaws--) {
            is_prompt[random_below(&random, count)] = true;
            tokens[random_below(&random, count)] = random_one_in(&random, 2) ? -7 : 3;
        }
        sampler_history history = {tokens, is_prompt, count};
        check_repeats_in(history, random_size(&random, 40) - 1, random_one_in(&random, 2));
        free(is_prompt);
        free(tokens);
    }
}

/* ---- The reasoning budget ------------------------------------------------------------------- */

static const sampler_piece pieces[] = {
    {"a", 1, 0},        {"b", 1, 0},         {"\xF0", 1, 0},     {"\x9F", 1, 0},
    {"\x98\x80", 2, 0}, {"c\xE2\x82", 3, 0}, {"\xAC\xC3", 2, 0}, {"\xC3\xA9", 2, 0},
};
enum { PIECES = COUNT_OF(pieces), BUDGET_STEPS = 60, LONGEST_MARKER = 4 };

/* Of two letters only, so that markers overlap themselves and each other. */
static sampler_sequence random_marker(struct random *random, sampler_token *tokens, size_t least)
{
    size_t count = least + random_below(random, LONGEST_MARKER + 1 - least);
    for (size_t i = 0; i < count; i++)
        tokens[i] = (sampler_token)random_below(random, 2);
    return (sampler_sequence){tokens, count, 0};
}

static sampler_token forced_token(sampler_chain *chain)
{
    const float zeros[PIECES] = {0};
    sampler_candidate first;
    size_t survivors;
    assert_ok(sampler_chain_candidates(chain, zeros, PIECES, &first, 1, &survivors));
    assert_true(survivors == 1 || survivors == PIECES);
    return survivors == 1 ? first.token : SAMPLER_NO_TOKEN;
}

static sampler_chain *through_text(sampler_chain *chain)
{
    char text[256];
    assert_in_range(sampler_chain_print(chain, text, sizeof text), 1, sizeof text - 1);
    sampler_chain_free(chain);
    return new_chain(PIECES, 0, text);
}

static void walk_under_budget(struct random *random, int32_t budget,
                              const sampler_budget_options *options)
{
    sampler_chain *chain = new_chain(PIECES, 0, "");
    assert_ok(sampler_chain_add_reasoning_budget(chain, budget, options));
    sampler_chain *spare = through_text(sampler_chain_clone(chain));
    if (random_one_in(random, 2))
        chain = through_text(chain);

    sampler_token output[BUDGET_STEPS];
    size_t count = 0;
    for (size_t step = 0; step < BUDGET_STEPS; step++) {
        assert_int_equal(forced_token(chain),
                         reference_forced_token(budget, options, output, count));
        if (random_one_in(random, 12)) {
            size_t undone = random_size(random, count + 1) - 1;
            assert_ok(sampler_chain_rollback(chain, undone));
            count -= undone;
        } else if (random_one_in(random, 12)) {
            assert_ok(sampler_chain_copy(spare, chain));
            assert_ok(sampler_chain_reset(chain));
            assert_int_equal(forced_token(chain),
                             reference_forced_token(budget, options, output, 0));
            assert_ok(sampler_chain_copy(chain, spare));
        } else {
            output[count] =
                (sampler_token)random_below(random, random_one_in(random, 2) ? 2 : PIECES);
            assert_ok(sampler_chain_accept(chain, output[count++]));
        }
    }
    sampler_chain_free(spare);
    sampler_chain_free(chain);
}

static void the_budget_follows_the_reference_through_rollback_copy_and_reset(void)
{
    sampler_vocab *vocab = sampler_vocab_new(pieces, PIECES, NULL, NULL);
    assert_non_null(vocab);
    for (size_t round = 0; round < test_rounds(1000); round++) {
        note_case("seed %zu", round);
        struct random random = {round};
        sampler_token markers[3][LONGEST_MARKER];
        sampler_budget_options options = {.size = sizeof options};
        options.start = random_marker(&random, markers[0], 0);
        options.end = random_marker(&random, markers[1], 1);
        options.message = random_marker(&random, markers[2], 0);
        options.started = random_one_in(&random, 2);
        options.vocab = random_one_in(&random, 4) ? NULL : vocab;
        int32_t budget = (int32_t)random_below(&random, 10) - 1;
        walk_under_budget(&random, budget, &options);
    }
    sampler_vocab_free(vocab);
}

/* ---- Adaptive-p and guidance ---------------------------------------------------------------- */

enum { VOCAB = 300 };

static double distance_to(const float *probs, struct row expected)
{
    struct row log_probs = row_log_probs(expected);
    double distance = 0;
    for (size_t i = 0; i < expected.size; i++)
        distance += fabs(probs[i] - exp(log_probs.logits[i])) / 2;
    row_free(log_probs);
    return distance;
}

/* One time in four a draft proposes the token, which must move the mean just as a draw does. */
static sampler_token emit_token(sampler_chain *chain, struct random *random, const float *logits)
{
    if (!random_one_in(random, 4))
        return draw_and_accept(chain, logits, VOCAB);
    sampler_row row = {.size = sizeof row, .logits = logits, .count = VOCAB};
    sampler_token proposal = (sampler_token)random_below(random, VOCAB);
    sampler_draft draft = {.size = sizeof draft, .tokens = &proposal, .count = 1};
    sampler_token emitted[2];
    size_t count;
    assert_ok(sampler_chain_verify(chain, &row, 0, &draft, emitted, &count));
    assert_ok(sampler_chain_rollback(chain, count - 1));
    return emitted[0];
}

/* The text is a temperature of 2 and a top-k of `k`. */
static void check_adaptive_p_steps(const char *text, int32_t k)
{
    enum { STEPS = 200 };
    struct random random = {1};
    sampler_chain *chain = new_chain(VOCAB, 1, text);
    assert_ok(sampler_chain_add_adaptive_p(chain, 0.25F, 0.75F));
    const sampler_stage *stage = sampler_chain_find(chain, "adaptive_p");
    double means[STEPS + 1] = {0.25};
    for (size_t step = 0; step < STEPS; step++) {
        float logits[VOCAB];
        float probs[VOCAB];
        fill_model_row(&random, logits, VOCAB);
        struct row row = row_from_floats(logits, VOCAB, VOCAB);
        reference_temperature(row, 2);
        reference_top_k(row, k, 1);
        struct row log_probs = row_log_probs(row);
        reference_adaptive_p(row, 0.25, means[step], (struct nudge){0, 0});
        assert_ok(sampler_chain_probs(chain, logits, VOCAB, probs));
        assert_near(distance_to(probs, row), 0, 1e-5);

        sampler_token token = emit_token(chain, &random, logits);
        means[step + 1] = parameter(stage, "mean");
        assert_near(means[step + 1], 0.75 * means[step] + 0.25 * exp(log_probs.logits[token]),
                    1e-7);
        row_free(log_probs);
        row_free(row);
    }
    assert_ok(sampler_chain_accept(chain, 0)); /* which was not drawn */
    assert_near(parameter(stage, "mean"), means[STEPS], 0);
    assert_ok(sampler_chain_rollback(chain, 8));
    assert_near(parameter(stage, "mean"), means[STEPS - 7], 0);
    assert_ok(sampler_chain_reset(chain));
    assert_near(parameter(stage, "mean"), 0.25, 0);
    sampler_chain_free(chain);
}

static void adaptive_p_follows_the_reference_from_step_to_step(void)
{
    check_adaptive_p_steps("temperature(2)", 0);
    check_adaptive_p_steps("temperature(2) | top_k(30)", 30);
}

static void guidance_matches_the_reference(void)
{
    for (size_t round = 0; round < test_rounds(200); round++) {
        note_case("seed %zu", round);
        struct random random = {round};
        float rows[2][VOCAB];
        for (size_t i = 0; i < 2; i++) {
            fill_model_row(&random, rows[i], VOCAB);
            for (size_t masked = random_size(&random, VOCAB / 2); masked > 0; masked--)
                rows[i][random_below(&random, VOCAB)] = -INFINITY;
        }
        float scale = random_one_in(&random, 8) ? 1 : (float)random_between(&random, -1, 3);
        struct row row = row_from_floats(rows[0], VOCAB, VOCAB);
        struct row negative = row_from_floats(rows[1], VOCAB, VOCAB);
        reference_guidance(row, negative, scale);

        float probs[VOCAB];
        sampler_chain *chain = new_chain(VOCAB, 0, "");
        sampler_row input = {
            .size = sizeof input, .logits = rows[0], .count = VOCAB, .guidance = rows[1]};
        assert_ok(sampler_chain_add_guidance(chain, scale));
        assert_ok(sampler_chain_probs_row(chain, &input, probs));
        assert_near(distance_to(probs, row), 0, 1e-5);
        sampler_chain_free(chain);
        row_free(negative);
        row_free(row);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(repeats_in_every_short_history_of_two_letters),
        TEST(repeats_in_long_self_similar_histories),
        TEST(the_budget_follows_the_reference_through_rollback_copy_and_reset),
        TEST(adaptive_p_follows_the_reference_from_step_to_step),
        TEST(guidance_matches_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
