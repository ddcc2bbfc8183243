/* Lists with their rest, by example: what they settle, what they cannot, and what is refused. */
#include "support/grammar.h"
#include "support/rows.h"
#include "support/serving.h"
#include "top_list.h"

/* Of the probabilities .4, .25, .15, .1, .06 and .04, the first three. */
static const sampler_token first_three[] = {0, 1, 2};
static const float their_logits[] = {-0.916291F, -1.386294F, -1.897120F};
static const sampler_rest other_three = {-2.302585F, 1, 0, 0};

#define LIST(given) ROW(.logits = their_logits, .count = 3, .tokens = first_three, .rest = (given))

static void check_probs_of_list(const char *text, float first, float second, float third)
{
    float probs[3];
    sampler_chain *chain = new_chain(6, 0, text);
    assert_ok(sampler_chain_probs_row(chain, LIST(&other_three), probs));
    assert_near(probs[0], first, 1e-5);
    assert_near(probs[1], second, 1e-5);
    assert_near(probs[2], third, 1e-5);
    sampler_chain_free(chain);
}

static void check_fails(const char *text, const sampler_row *row, sampler_status status,
                        const char *word)
{
    sampler_chain *chain = new_chain(6, 0, text);
    sampler_result result = {.size = sizeof result};
    assert_refused(chain, sampler_chain_sample_row(chain, row, NULL, &result), status, word);
    sampler_chain_free(chain);
}

static void filters_count_the_mass_that_is_left_out(void)
{
    check_probs_of_list("top_p(0.7)", 0.5F, 0.3125F, 0.1875F);
    check_probs_of_list("min_p(0.5)", 0.615385F, 0.384615F, 0);
    check_probs_of_list("epsilon(0.2)", 0.615385F, 0.384615F, 0);
    check_fails("min_p(0.2)", LIST(&other_three), SAMPLER_ERROR_NEED_FULL_ROW, "min_p: the list");
    check_fails("top_p(0.85)", LIST(&other_three), SAMPLER_ERROR_NEED_FULL_ROW, "filter cuts");
}

/* At temperature 0.5 the listed tokens have .6149, .2402 and .0865. */
static void a_sum_at_one_temperature_bounds_that_at_another(void)
{
    check_probs_of_list("temperature(0.5) | top_p(0.8)", 0.719101F, 0.280899F, 0);
}

static void only_what_could_raise_an_unlisted_token_needs_the_row(void)
{
    check_probs_of_list("bias(4:-1, 5:-inf) | top_k(2)", 0.615385F, 0.384615F, 0);
    check_probs_of_list("allow(1, 2)", 0, 0.625F, 0.375F);
    check_fails("bias(4:1) | top_k(2)", LIST(&other_three), SAMPLER_ERROR_NEED_FULL_ROW, "raises");
    check_fails("allow(4)", LIST(&other_three), SAMPLER_ERROR_NEED_FULL_ROW, "any token is left");
    check_fails("mirostat_v2(9)", LIST(&other_three), SAMPLER_ERROR_NEED_FULL_ROW, "mirostat_v2");
}

static void raw_log_probabilities_are_of_the_whole_row(void)
{
    sampler_chain *chain = new_chain(6, 0, "greedy");
    sampler_result result = sample_row(chain, LIST(&other_three), ASKING(.raw_logprob = true));
    assert_near(result.raw_logprob, -0.916291, 1e-5);
    assert_int_equal(result.rank, 1);

    sampler_rest no_sums = {other_three.max, 0, NAN, NAN};
    assert_int_equal(sample_row(chain, LIST(&no_sums), NULL).token, 0);
    assert_refused(
        chain,
        sampler_chain_sample_row(chain, LIST(&no_sums), ASKING(.raw_logprob = true), &result),
        SAMPLER_ERROR_NEED_FULL_ROW, "log-probabilities");
    sampler_chain_free(chain);
}

static void a_rest_that_contradicts_its_list_is_refused(void)
{
    static const struct {
        sampler_rest rest;
        const char *word;
    } cases[] = {
        {{NAN, 1, 0, 0}, "max is NaN"},
        {{-2.3F, 0, 0, 0}, "temperature must"},
        {{-2.3F, NAN, 0, 0}, "temperature must"},
        {{-2.3F, 1, -0.3, 0}, "rest: log_sum is less"},
        {{-2.3F, 1, 0, -INFINITY}, "raw_log_sum is less"},
        {{-2.3F, 1, 0.2, 0}, "rest: log_sum is more"},
        {{-2.3F, 1, INFINITY, 0}, "rest: log_sum is more"},
        {{-INFINITY, 1, NAN, 0}, "raw_log_sum is more"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_fails("greedy", LIST(&cases[i].rest), SAMPLER_ERROR_INVALID, cases[i].word);
    check_fails("greedy", ROW(.logits = their_logits, .count = 3, .rest = &other_three),
                SAMPLER_ERROR_INVALID, "only a sparse row");
    check_fails("greedy", ROW(.tokens = first_three, .rest = &other_three),
                SAMPLER_ERROR_NEED_FULL_ROW, "empty");
}

static void a_strict_chain_needs_a_sum_to_rule_out_nan(void)
{
    sampler_chain *chain =
        sampler_chain_new_with(6, 0, SIZED(sampler_chain_options, .strict = true), NULL, NULL);
    assert_ok(sampler_chain_add_greedy(chain));
    sampler_result result = sample_row(chain, LIST(&other_three), NULL);
    sampler_rest no_sums = {other_three.max, 0, NAN, NAN};
    assert_refused(chain, sampler_chain_sample_row(chain, LIST(&no_sums), NULL, &result),
                   SAMPLER_ERROR_NEED_FULL_ROW, "NaN");
    sampler_chain_free(chain);
}

/* The second row's bound is above all that it lists. */
static void each_row_of_a_batch_or_draft_has_its_own_rest(void)
{
    sampler_rest rests[] = {other_three, {0, 0, NAN, NAN}};
    sampler_chain *chains[] = {new_chain(6, 0, "greedy"), new_chain(6, 0, "greedy")};
    sampler_token tokens[2];
    sampler_status statuses[2];
    sampler_batch_sample(chains, 2, LIST(rests), 0, NULL, tokens, statuses);
    assert_ok(statuses[0]);
    assert_status(statuses[1], SAMPLER_ERROR_NEED_FULL_ROW);

    for (sampler_verification method = 0; method <= SAMPLER_VERIFY_BLOCK; method++) {
        size_t count;
        sampler_draft *right = DRAFT(.tokens = first_three, .count = 1, .method = method);
        sampler_draft *wrong = DRAFT(.tokens = first_three + 1, .count = 1, .method = method);
        assert_refused(*chains,
                       sampler_chain_verify(*chains, LIST(rests), 0, right, tokens, &count),
                       SAMPLER_ERROR_NEED_FULL_ROW, "row 1");
        assert_int_equal(sampler_chain_history(*chains).count, method);
        assert_ok(sampler_chain_verify(*chains, LIST(rests), 0, wrong, tokens, &count));
        assert_int_equal(count, 1);
    }
    sampler_chain_free(chains[0]);
    sampler_chain_free(chains[1]);
}

/* ---- Shards --------------------------------------------------------------------------------- */

enum { SHARDS = 4, PART = 1000, WIDTH = SHARDS * PART, BEST = 32 };

static void merged_shards_give_the_tokens_of_their_row(void)
{
    static float row[WIDTH];
    struct random random = {1};
    sampler_chain *whole = new_chain(WIDTH, 1, "temperature(0.7) | top_p(0.8)");
    sampler_chain *listed = sampler_chain_clone(whole);
    size_t settled = 0;
    for (size_t round = 0; round < 40; round++) {
        sampler_token local_tokens[SHARDS][BEST];
        float local_logits[SHARDS][BEST];
        sampler_shard shards[SHARDS];
        fill_model_row(&random, row, WIDTH);
        for (size_t i = 0; i < SHARDS; i++)
            shards[i] = (sampler_shard){
                local_logits[i], local_tokens[i], BEST, (sampler_token)(i * PART),
                list_best(row + i * PART, PART, 0.7F, BEST, local_tokens[i], local_logits[i])};

        sampler_token tokens[SHARDS * BEST];
        float logits[SHARDS * BEST];
        sampler_rest rest;
        assert_ok(sampler_merge_shards(shards, SHARDS, SAMPLER_F32, logits, tokens, &rest, NULL));
        sampler_row *list =
            ROW(.logits = logits, .count = COUNT_OF(logits), .tokens = tokens, .rest = &rest);
        sampler_sample_options *raw = ASKING(.raw_logprob = true);
        sampler_result expected = sample_row(whole, ROW(.logits = row, .count = WIDTH), raw);
        sampler_result actual = {.size = sizeof actual};
        if (sampler_chain_sample_row(listed, list, raw, &actual) == SAMPLER_OK) {
            assert_int_equal(actual.token, expected.token);
            assert_near(actual.raw_logprob, expected.raw_logprob, 1e-4);
            settled++;
        }
        assert_ok(sampler_chain_accept(whole, expected.token));
        assert_ok(sampler_chain_accept(listed, expected.token));
    }
    assert_true(settled >= 36);
    sampler_chain_free(whole);
    sampler_chain_free(listed);
}

static void check_merge_fails(sampler_shard second, const char *word)
{
    sampler_shard shards[] = {{their_logits, first_three, 3, 0, other_three}, second};
    sampler_token tokens[6];
    float logits[6];
    sampler_rest rest;
    sampler_error error;
    assert_status(sampler_merge_shards(shards, 2, SAMPLER_F32, logits, tokens, &rest, &error),
                  SAMPLER_ERROR_INVALID);
    assert_contains(error.message, "shard 1");
    assert_contains(error.message, word);
}

static void a_bad_shard_is_refused_by_its_number(void)
{
    check_merge_fails((sampler_shard){NULL, first_three, 3, 6, other_three}, "NULL");
    check_merge_fails((sampler_shard){their_logits, first_three, 3, -1, other_three}, "no id");
    check_merge_fails((sampler_shard){their_logits, first_three, 3, INT32_MAX, other_three},
                      "no id");
    check_merge_fails((sampler_shard){their_logits, first_three, 3, 6, {NAN, 1, 0, 0}}, "NaN");
    check_merge_fails((sampler_shard){their_logits, first_three, 3, 6, {0, 2, 0, 0}},
                      "temperature");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(filters_count_the_mass_that_is_left_out),
        TEST(a_sum_at_one_temperature_bounds_that_at_another),
        TEST(only_what_could_raise_an_unlisted_token_needs_the_row),
        TEST(raw_log_probabilities_are_of_the_whole_row),
        TEST(a_rest_that_contradicts_its_list_is_refused),
        TEST(a_strict_chain_needs_a_sum_to_rule_out_nan),
        TEST(each_row_of_a_batch_or_draft_has_its_own_rest),
        TEST(merged_shards_give_the_tokens_of_their_row),
        TEST(a_bad_shard_is_refused_by_its_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
