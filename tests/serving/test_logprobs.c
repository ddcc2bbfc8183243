/* Log-probabilities against the reference, and the caller's random number. */
#include "reference/samplers.h"
#include "support/heap.h"
#include "support/rows.h"
#include "support/serving.h"

#include <float.h>
#include <inttypes.h>

static void check_logprob(float actual, double expected)
{
    assert_near(actual, fmax(expected, -FLT_MAX), 1e-5 + fabs(expected) * FLT_EPSILON);
}

static void check_top(const sampler_logprob *top, size_t count, size_t asked,
                      struct ranking ranking)
{
    size_t possible = 0;
    while (possible < ranking.count && ranking.entries[possible].log_prob > -INFINITY)
        possible++;
    assert_int_equal(count, asked < possible ? asked : possible);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(top[i].token, ranking.entries[i].token);
        check_logprob(top[i].logprob, ranking.entries[i].log_prob);
    }
}

static double log_prob_in(struct row row, sampler_token token)
{
    struct row log_probs = row_log_probs(row);
    double log_prob = log_probs.logits[token];
    row_free(log_probs);
    return log_prob;
}

static struct row what_the_stages_leave(sampler_chain *chain, const sampler_row *input)
{
    struct row row = row_new(sampler_chain_vocab_size(chain));
    sampler_candidate *candidates = new_array(row.size, sizeof *candidates);
    size_t count;
    assert_ok(sampler_chain_candidates_row(chain, input, candidates, row.size, &count));
    for (size_t i = 0; i < count; i++)
        row.logits[candidates[i].token] = candidates[i].logit;
    free(candidates);
    return row;
}

static void check_report(sampler_chain *chain, const sampler_row *input, struct row raw,
                         size_t asked)
{
    sampler_chain *clone = sampler_chain_clone(chain);
    struct row final = what_the_stages_leave(chain, input);
    struct ranking raw_ranking = row_rank(raw);
    struct ranking final_ranking = row_rank(final);
    sampler_logprob *top_raw = new_array(asked, sizeof *top_raw);
    sampler_logprob *top_final = new_array(asked, sizeof *top_final);
    sampler_result result =
        sample_row(chain, input,
                   ASKING(.raw_logprob = true, .final_logprob = true, .top_raw = top_raw,
                          .top_final = top_final, .top_count = asked));

    assert_int_equal(result.token, draw(clone, input->logits, input->count));
    check_logprob(result.raw_logprob, log_prob_in(raw, result.token));
    check_logprob(result.final_logprob, log_prob_in(final, result.token));
    check_top(top_raw, result.top_raw_count, asked, raw_ranking);
    check_top(top_final, result.top_final_count, asked, final_ranking);
    size_t rank = 0;
    for (size_t i = 0; i < raw.size; i++)
        rank += raw.logits[i] >= raw.logits[result.token];
    assert_int_equal(result.rank, rank);

    free(top_final);
    free(top_raw);
    free(final_ranking.entries);
    free(raw_ranking.entries);
    row_free(final);
    sampler_chain_free(clone);
}

static void both_kinds_match_the_reference_and_leave_the_draw_alone(void)
{
    static const char *const texts[] = {
        "",
        "greedy",
        "temperature(3)",
        "top_k(40) | top_p(0.95) | temperature(0.8)",
        "typical(0.5) | dist",
        "bias(0:5) | mirostat_v2",
    };
    for (uint64_t seed = 0; seed < test_rounds(500); seed++) {
        struct random random = {seed};
        size_t vocab_size = random_size(&random, 20000);
        size_t count = vocab_size + random_below(&random, 3);
        float *logits = new_array(count, sizeof *logits);
        fill_awkward_row(&random, logits, count);
        logits[0] = 1; /* so that something is live */

        note_case("seed %" PRIu64, seed);
        struct row raw = row_from_floats(logits, count, vocab_size);
        sampler_chain *chain = new_chain(vocab_size, seed, RANDOM_ITEM(&random, texts));
        assert_ok(sampler_chain_set_isa(chain, isa_name(random_below(&random, isa_count()))));
        check_report(chain, ROW(.logits = logits, .count = count), raw,
                     random_size(&random, vocab_size + 5) - 1);
        sampler_chain_free(chain);
        row_free(raw);
        free(logits);
    }
}

static void raw_and_final_each_have_their_own_name(void)
{
    sampler_chain *chain = new_chain(3, 0, "temperature(0.5) | top_k(2)");
    sampler_logprob top[3];
    sampler_result result =
        sample_row(chain, ROW(.logits = (float[]){2, 1, 0}, .count = 3),
                   ASKING(.raw_logprob = true, .final_logprob = true, .top_final = top,
                          .top_count = 3, .random = &(double){0}));
    assert_int_equal(result.token, 0);
    assert_near(result.raw_logprob, -0.4076, 1e-4);
    assert_near(result.final_logprob, -0.1269, 1e-4);
    assert_int_equal(result.top_final_count, 2);
    assert_int_equal(result.top_raw_count, 0);
    sampler_chain_free(chain);
}

static void large_logits_stay_finite_and_padding_is_not_counted(void)
{
    const double expected[] = {-0.3133, -1.3133, -10.3133};
    sampler_chain *chain = new_chain(3, 0, "");
    sampler_logprob top[4];
    sampler_result result =
        sample_row(chain, ROW(.logits = (float[]){430, 429, 420, 999}, .count = 4),
                   ASKING(.top_raw = top, .top_count = 4));
    assert_int_equal(result.top_raw_count, 3);
    for (size_t i = 0; i < 3; i++)
        assert_near(top[i].logprob, expected[i], 1e-4);
    assert_true(isnan(result.raw_logprob) && isnan(result.final_logprob));
    assert_int_equal(result.rank, 0);
    sampler_chain_free(chain);
}

static void asking_allocates_nothing(void)
{
    enum { COUNT = 3000, TOP = 20 };
    static uint16_t halves[COUNT];
    sampler_logprob top[2][TOP];
    struct heap heap;
    heap_init(&heap);
    sampler_chain *chain = new_chain_on(&heap, COUNT, 0, "top_k(40) | mirostat_v2");
    assert_ok(sampler_chain_reserve(chain, 1));
    heap_refuse_all(&heap);
    sampler_result result = sample_row(
        chain, ROW(.logits = halves, .count = COUNT, .type = SAMPLER_F16),
        ASKING(.raw_logprob = true, .top_raw = top[0], .top_final = top[1], .top_count = TOP));
    assert_int_equal(result.rank, COUNT);
    assert_int_equal(heap.refusals, 0);
    sampler_chain_free(chain);
}

static void the_callers_number_walks_the_tokens_in_id_order(void)
{
    static const char *const texts[] = {"", "dist", "top_k(4) | mirostat_v2(20)"};
    static const double numbers[] = {0, 0.12, 0.13, 0.62, 0.63, 0.87, 0.88, 1 - 0x1p-53};
    const float logits[] = {0, logf(4), logf(2), 0};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        sampler_chain *chain = new_chain(4, i, texts[i]);
        for (size_t n = 0; n < COUNT_OF(numbers); n++) {
            sampler_result result =
                sample_row(chain, ROW(.logits = logits, .count = 4), ASKING(.random = &numbers[n]));
            assert_int_equal(result.token, n / 2);
        }
        assert_true(draw(chain, FLOATS(-INFINITY, 0, 0, 0)) > 0);
        sampler_chain_free(chain);
    }
}

static void bad_options_are_refused_and_a_short_result_is_not_overrun(void)
{
    static const double numbers[] = {-0.1, 1, NAN};
    sampler_chain *chain = new_chain(1, 0, "");
    sampler_row *row = ROW(.logits = (float[]){0}, .count = 1);
    sampler_result result = {.size = offsetof(sampler_result, raw_logprob), .token = 7, .rank = 7};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        assert_refused(chain,
                       sampler_chain_sample_row(chain, row, ASKING(.random = &numbers[i]), &result),
                       SAMPLER_ERROR_INVALID, "random");
    assert_refused(chain, sampler_chain_sample_row(chain, row, NULL, NULL), SAMPLER_ERROR_INVALID,
                   "result");
    assert_refused(chain, sampler_chain_sample_row(chain, row, NULL, &(sampler_result){0}),
                   SAMPLER_ERROR_INVALID, "size");
    assert_status(sampler_chain_sample_row(NULL, row, NULL, &result), SAMPLER_ERROR_INVALID);
    assert_int_equal(result.token, 7);

    assert_ok(sampler_chain_sample_row(chain, row, ASKING(.raw_logprob = true), &result));
    assert_int_equal(result.token, 0);
    assert_int_equal(result.rank, 7);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(both_kinds_match_the_reference_and_leave_the_draw_alone),
        TEST(raw_and_final_each_have_their_own_name),
        TEST(large_logits_stay_finite_and_padding_is_not_counted),
        TEST(asking_allocates_nothing),
        TEST(the_callers_number_walks_the_tokens_in_id_order),
        TEST(bad_options_are_refused_and_a_short_result_is_not_overrun),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
