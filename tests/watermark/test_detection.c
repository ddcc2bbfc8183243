/* The detectors: the engines' hashes, which tokens count, and honest p-values. */
#include "watermark/marks.h"

static sampler_history output_of(const sampler_token *tokens, size_t count)
{
    return (sampler_history){tokens, NULL, count};
}

static void each_token_has_the_numbers_of_its_engine(void)
{
    static const uint32_t philox[] = {0x893e53fd, 0xb1af6810, 0x386102f4, 0xc9aae9cf};
    static const uint32_t murmur[] = {0xc1c47c5b, 0x06d3954a, 0x0a9f8455, 0x27e914bf};
    static const char *const g[] = {"000", "000", "001", "011"};
    for (sampler_token token = 0; token < 4; token++) {
        const sampler_token text[] = {1, 2, 3, 4, token};
        assert_near(1 - exp(-score_of_last(MARK(KEYS(42)), text, 5)),
                    ((philox[token] >> 8) + 1) / (0x1p24 + 1), 1e-12);
        assert_near(1 - exp(-score_of_last(MARK(KEYS(42), .scheme = MURMUR), text, 5)),
                    (murmur[token] + 0.5) / 0x1p32, 1e-12);
        for (uint64_t layer = 0; layer < 3; layer++)
            assert_near(score_of_last(MARK(KEYS(11 + 11 * layer), .scheme = SYNTHID), text, 5),
                        g[token][layer] - '0', 0);
    }
}

static void p_values_are_the_tails_of_their_distributions(void)
{
    sampler_detection found =
        detect(MARK(KEYS(42), .scheme = MURMUR), output_of(TOKENS(1, 2, 3, 4, 5, 6, 7)));
    double x = found.score;
    assert_int_equal(found.scored, 3);
    assert_near(found.p_value, exp(-x) * (1 + x + x * x / 2), 1e-12);

    /* With so small a table, each layer has its 1 for one token of four. */
    static const uint8_t table[] = {0, 0, 1, 0};
    double tails[] = {1, 1 - 27.0 / 64, 10.0 / 64, 1.0 / 64};
    size_t ones_in_all = 0;
    for (sampler_token token = 0; token < 4; token++) {
        found = detect(MARK(KEYS(1, 2, 3), .scheme = SYNTHID, .table = table, .table_size = 4),
                       output_of(TOKENS(1, 2, 3, 4, token)));
        size_t ones = (size_t)lround(3 * found.score);
        assert_near(found.p_value, tails[ones], 1e-12);
        ones_in_all += ones;
    }
    assert_int_equal(ones_in_all, 3);
}

static void only_output_after_a_new_context_counts(void)
{
    static const sampler_token tokens[] = {9, 8, 1, 2, 3, 1, 2, 4, -1};
    static const bool is_prompt[COUNT_OF(tokens)] = {true, true};
    static const size_t scored[SCHEMES] = {[PHILOX] = 5, [MURMUR] = 5, [SYNTHID] = 3};
    for (int scheme = 0; scheme < SCHEMES; scheme++) {
        const sampler_watermark *mark = MARK(KEYS(5), .scheme = scheme, .context_width = 2);
        sampler_detection all = detect(mark, (sampler_history){tokens, is_prompt, 9});
        assert_int_equal(all.scored, scored[scheme]);
        assert_near(all.score, detect(mark, (sampler_history){tokens, is_prompt, 7}).score, 0);

        sampler_detection none = detect(mark, output_of(NULL, 0));
        assert_true(none.scored == 0 && none.score == 0 && none.p_value == 1);
    }
}

static void a_repeated_layer_is_no_more_evidence(void)
{
    sampler_history text = {(const sampler_token[]){1, 2, 3, 4, 3}, NULL, 5};
    assert_near(detect(MARK(KEYS(33, 33, 33 + 65536), .scheme = SYNTHID), text).p_value,
                detect(MARK(KEYS(33), .scheme = SYNTHID), text).p_value, 0);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/*
 * By Kolmogorov and Smirnov's test, at a level of 10^-4. The texts repeat themselves, as real ones
 * do. SynthID's count is whole, so its p-values lie about 0.01 too high.
 */
static void unmarked_text_has_uniform_p_values(void)
{
    enum { TEXTS = 1500, LENGTH = 200, PHRASE = 12 };
    static double p_values[TEXTS];
    struct random random = {1};
    for (int scheme = 0; scheme < SCHEMES; scheme++) {
        uint64_t keys[LAYERS];
        sampler_watermark mark = random_mark(&random, scheme, keys);
        for (size_t i = 0; i < TEXTS; i++) {
            sampler_token text[LENGTH];
            for (size_t j = 0; j < LENGTH; j++)
                text[j] = j / PHRASE % 3 == 2 ? text[j % PHRASE]
                                              : (sampler_token)random_size(&random, 50000);
            p_values[i] = detect(&mark, output_of(text, LENGTH)).p_value;
        }
        qsort(p_values, TEXTS, sizeof *p_values, by_value);
        note_case("scheme %d", scheme);
        for (size_t i = 0; i < TEXTS; i++)
            assert_near(p_values[i], ((double)i + 0.5) / TEXTS, 2.23 / sqrt(TEXTS));
        assert_true(p_values[0] > 1e-4 / TEXTS);
    }
}

static void check_mark_status(const sampler_watermark *mark, sampler_status status,
                              const char *word)
{
    sampler_error error = {0};
    sampler_detection found = {.size = sizeof found};
    assert_status(sampler_watermark_detect(mark, output_of(TOKENS(1)), NULL, &found, &error),
                  status);
    assert_contains(error.message, word);
    sampler_chain *chain = new_chain(4, 0, "");
    assert_status(sampler_chain_add_watermark(chain, mark), status);
    assert_contains(sampler_chain_error(chain), word);
    sampler_chain_free(chain);
}

static void each_limit_holds_at_its_value_and_not_above(void)
{
    static const uint64_t keys[SAMPLER_MAX_WATERMARK_KEYS + 1];
    for (size_t more = 0; more < 2; more++) {
        sampler_status status = more ? SAMPLER_ERROR_LIMIT : SAMPLER_OK;
        check_mark_status(
            MARK(.scheme = SYNTHID, .keys = keys, .key_count = SAMPLER_MAX_WATERMARK_KEYS + more),
            status, more ? "keys" : "");
        check_mark_status(MARK(KEYS(1), .context_width = SAMPLER_MAX_WATERMARK_CONTEXT + more),
                          status, more ? "context_width" : "");
        check_mark_status(
            MARK(KEYS(1), .scheme = SYNTHID, .table_size = SAMPLER_MAX_WATERMARK_TABLE + more),
            status, more ? "table_size" : "");
    }
}

static void mistakes_are_refused_by_name(void)
{
    static const uint8_t table[] = {1, 2};
    check_mark_status(NULL, SAMPLER_ERROR_INVALID, "needs a key");
    check_mark_status(MARK(KEYS(1, 2)), SAMPLER_ERROR_INVALID, "only one key");
    check_mark_status(MARK(KEYS(1), .scheme = SCHEMES), SAMPLER_ERROR_INVALID, "scheme");
    check_mark_status(MARK(KEYS(1), .lookback = -2), SAMPLER_ERROR_INVALID, "lookback");
    check_mark_status(MARK(KEYS(1), .scheme = SYNTHID, .table = table), SAMPLER_ERROR_INVALID,
                      "table_size");
    check_mark_status(MARK(KEYS(1), .scheme = SYNTHID, .table = table, .table_size = 2),
                      SAMPLER_ERROR_INVALID, "table[1]");

    sampler_detection found = {0};
    const sampler_watermark *mark = MARK(KEYS(1));
    assert_status(sampler_watermark_detect(mark, output_of(TOKENS(1)), NULL, &found, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_watermark_detect(mark, output_of(TOKENS(1)), NULL, NULL, NULL),
                  SAMPLER_ERROR_INVALID);
    found.size = sizeof found;
    assert_status(sampler_watermark_detect(mark, output_of(NULL, 1), NULL, &found, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_chain_add_watermark(NULL, mark), SAMPLER_ERROR_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_token_has_the_numbers_of_its_engine),
        TEST(p_values_are_the_tails_of_their_distributions),
        TEST(only_output_after_a_new_context_counts),
        TEST(a_repeated_layer_is_no_more_evidence),
        TEST(unmarked_text_has_uniform_p_values),
        TEST(each_limit_holds_at_its_value_and_not_above),
        TEST(mistakes_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
