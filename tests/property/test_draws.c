/* Draws follow the reference's distribution, by Pearson's chi-square test. */
#include "reference/samplers.h"
#include "support/rows.h"
#include "support/test.h"

enum { VOCAB = 700, DRAWS = 20000, FEWEST_DRAWS = 2000 };

/* Neighbouring ids share a bin until this many draws are expected in it. */
static const double smallest_bin = 20;

/* The chi-square statistic in standard deviations from its mean, after Wilson and Hilferty. */
static double normal_score(double chi_square, double freedom)
{
    double variance = 2 / (9 * freedom);
    return (cbrt(chi_square / freedom) - (1 - variance)) / sqrt(variance);
}

static void check_counts(const size_t *counts, size_t draws, struct row row)
{
    struct row log_probs = row_log_probs(row);
    double chi_square = 0;
    double bins = 0;
    double expected = 0;
    double observed = 0;
    double expected_later = (double)draws;
    for (size_t i = 0; i < row.size; i++) {
        assert_true(counts[i] == 0 || row_is_live(row, (sampler_token)i));
        double share = (double)draws * exp(log_probs.logits[i]);
        expected += share;
        expected_later -= share;
        observed += (double)counts[i];
        if ((expected >= smallest_bin && expected_later >= smallest_bin) || i == row.size - 1) {
            chi_square += (observed - expected) * (observed - expected) / expected;
            bins++;
            expected = observed = 0;
        }
    }
    row_free(log_probs);

    /* Both sides: draws that fit too well are not random either. */
    assert_true(bins >= 10);
    assert_near(normal_score(chi_square, bins - 1), 0, 4.5);
}

/* Each of these moves one part of the generator's key between draws. */
typedef void advance_fn(sampler_chain *chain, size_t draws_so_far);

static void next_attempt(sampler_chain *chain, size_t draws_so_far)
{
    (void)chain;
    (void)draws_so_far;
}

static void next_position(sampler_chain *chain, size_t draws_so_far)
{
    (void)draws_so_far;
    assert_ok(sampler_chain_accept(chain, 0));
}

static void next_seed(sampler_chain *chain, size_t draws_so_far)
{
    assert_ok(sampler_chain_reseed(chain, draws_so_far));
}

static void next_high_seed(sampler_chain *chain, size_t draws_so_far)
{
    assert_ok(sampler_chain_reseed(chain, (uint64_t)draws_so_far << 40));
}

static void check_draws(const char *text, void (*reference)(struct row), advance_fn *advance)
{
    note_case("%s", text);
    struct random random = {7};
    float logits[VOCAB];
    for (size_t i = 0; i < VOCAB; i++)
        logits[i] = i % 9 == 4 ? -INFINITY : (float)(1.5 * random_normal(&random) - 100);
    struct row row = row_from_floats(logits, VOCAB, VOCAB);
    reference(row);

    size_t counts[VOCAB] = {0};
    size_t draws = test_rounds(DRAWS) > FEWEST_DRAWS ? test_rounds(DRAWS) : FEWEST_DRAWS;
    sampler_chain *chain = new_chain(VOCAB, UINT64_MAX, text);
    for (size_t i = 0; i < draws; i++) {
        counts[draw(chain, logits, VOCAB)]++;
        advance(chain, i);
    }
    check_counts(counts, draws, row);
    sampler_chain_free(chain);
    row_free(row);
}

static const struct nudge exact = {0, 0};

static void warm(struct row row)
{
    reference_temperature(row, 1.5);
}

static void truncate_and_cool(struct row row)
{
    reference_top_k(row, 40, 1);
    reference_top_p(row, 0.95, 1, exact);
    reference_temperature(row, 0.75);
}

static void keep_typical(struct row row)
{
    reference_typical(row, 0.75, 1, exact);
}

static void keep_below_8_bits(struct row row)
{
    reference_mirostat_v2(row, 8, exact);
}

static void draws_from_the_whole_row(void)
{
    check_draws("temperature(1.5) | dist", warm, next_attempt);
    check_draws("temperature(1.5)", warm, next_position);
}

static void draws_after_filters(void)
{
    check_draws("top_k(40) | top_p(0.95) | temperature(0.75)", truncate_and_cool, next_position);
    check_draws("typical(0.75)", keep_typical, next_attempt);
}

static void draws_of_mirostat(void)
{
    check_draws("mirostat_v2(tau=4)", keep_below_8_bits, next_attempt);
}

static void first_draws_of_neighbouring_seeds(void)
{
    check_draws("temperature(1.5)", warm, next_seed);
    check_draws("temperature(1.5)", warm, next_high_seed);
}

static void successive_draws_are_independent(void)
{
    enum { SIDES = 8, PAIRS = SIDES * SIDES };
    const float zeros[PAIRS] = {0};
    size_t counts[PAIRS] = {0};
    sampler_chain *chain = new_chain(SIDES, 1, "dist");
    for (size_t i = 0; i < DRAWS; i++) {
        sampler_token discarded = draw(chain, zeros, SIDES);
        counts[discarded * SIDES + draw_and_accept(chain, zeros, SIDES)]++;
    }
    struct row uniform = row_from_floats(zeros, PAIRS, PAIRS);
    check_counts(counts, DRAWS, uniform);
    row_free(uniform);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(draws_from_the_whole_row),
        TEST(draws_after_filters),
        TEST(draws_of_mirostat),
        TEST(first_draws_of_neighbouring_seeds),
        TEST(successive_draws_are_independent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
