/* The library's own generator and arithmetic, against published answers and libm. */
#include "base/error.h"
#include "base/numeric.h"
#include "base/random.h"
#include "base/unicode.h"
#include "support/random.h"
#include "support/test.h"

/* The known answers that Philox's authors publish with their library, Random123. */
static void philox_gives_the_known_answers(void)
{
    static const struct {
        uint32_t counter[4];
        uint64_t key;
        uint32_t answer[4];
    } cases[] = {
        {{0, 0, 0, 0}, 0, {0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}},
        {{UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX},
         UINT64_MAX,
         {0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD}},
        {{0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344},
         0x299F31D0A4093822,
         {0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t counter[4];
        memcpy(counter, cases[i].counter, sizeof counter);
        spl_philox(counter, cases[i].key);
        assert_memory_equal(counter, cases[i].answer, sizeof counter);
    }
}

static void a_random_number_is_the_top_of_the_first_two_words(void)
{
    double number = spl_random(0x299F31D0A4093822, 0x13198A2E, 0x03707344, 0x243F6A88, 0x85A308D3);
    assert_near(number, (double)(0x94FDCCEBD16CFE09 >> 11) * 0x1p-53, 0);
}

static void a_stream_is_named_by_fnv_1a(void)
{
    assert_int_equal(spl_stream_kind(""), 0x811C9DC5);
    assert_int_equal(spl_stream_kind("foobar"), 0xBF9CF968);
}

static void exp_agrees_with_libm(void)
{
    struct random random = {1};
    for (size_t round = 0; round < test_rounds(50000); round++) {
        double x = ldexp(random_between(&random, -700, 700), -(int)random_below(&random, 20));
        assert_near(spl_exp(x), exp(x), 4 * DBL_EPSILON * exp(x));
    }
    assert_near(spl_exp(0), 1, 0);
    assert_near(spl_exp(-INFINITY), 0, 0);
    assert_near(spl_exp(-800), 0, 0);
    assert_near(spl_exp(800), INFINITY, 0);
    assert_true(isnan(spl_exp(NAN)));
}

static void log_agrees_with_libm(void)
{
    struct random random = {2};
    for (size_t round = 0; round < test_rounds(50000); round++) {
        double x = exp(ldexp(random_between(&random, -700, 700), -(int)random_below(&random, 40)));
        assert_near(spl_log(x), log(x), 4 * DBL_EPSILON * fabs(log(x)));
    }
    assert_near(spl_log(1), 0, 0);
    assert_near(spl_log(0), -INFINITY, 0);
    assert_near(spl_log(INFINITY), INFINITY, 0);
}

static void directed_rounding_brackets_a_double(void)
{
    const float floats[] = {-FLT_MAX, -1, -FLT_TRUE_MIN, 0, 0.1F, 0x1p24F, FLT_MAX};
    for (size_t i = 0; i < COUNT_OF(floats); i++) {
        double x = floats[i];
        assert_near(spl_float_below(x), x, 0);
        assert_near(spl_float_above(x), x, 0);
        assert_near(spl_float_below(nextafter(x, INFINITY)), x, 0);
        assert_near(spl_float_above(nextafter(x, -INFINITY)), x, 0);
        assert_near(spl_float_below(nextafter(x, -INFINITY)), nextafterf(floats[i], -INFINITY), 0);
        assert_near(spl_float_above(nextafter(x, INFINITY)), nextafterf(floats[i], INFINITY), 0);
    }
}

static void a_fraction_of_a_whole_is_rounded_down(void)
{
    assert_int_equal(spl_fraction_of(0, UINT64_MAX), 0);
    assert_int_equal(spl_fraction_of(0.5, UINT64_MAX), UINT64_MAX / 2);
    assert_int_equal(spl_fraction_of(0.75, 4), 3);
    assert_int_equal(spl_fraction_of(1 - 0x1p-53, 1), 0);
    assert_int_equal(spl_fraction_of(1 - 0x1p-53, UINT64_MAX), UINT64_MAX - 2048);
}

static void a_long_message_is_cut_between_characters(void)
{
    for (int width = 245; width < 256; width++) {
        sampler_error error;
        spl_fail(&error, SAMPLER_ERROR_INVALID, "%*s\xE2\x82\xAC\xE2\x82\xAC", width, "");
        for (int prefixes = 0; prefixes < 4; prefixes++) {
            size_t length = strlen(error.message);
            assert_true(length >= 251);
            assert_int_equal(spl_utf8_valid_length(error.message, length), length);
            spl_error_prefix(&error, "x");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(philox_gives_the_known_answers),
        TEST(a_random_number_is_the_top_of_the_first_two_words),
        TEST(a_stream_is_named_by_fnv_1a),
        TEST(exp_agrees_with_libm),
        TEST(log_agrees_with_libm),
        TEST(directed_rounding_brackets_a_double),
        TEST(a_fraction_of_a_whole_is_rounded_down),
        TEST(a_long_message_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
