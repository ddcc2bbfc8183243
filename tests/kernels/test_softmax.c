/* The plain softmax and log-softmax. */
#include "reference/row.h"
#include "support/rows.h"
#include "support/test.h"

typedef sampler_status softmax_fn(const float *logits, size_t count, float *out);

/* Runs it out of place and in place, which must agree. The caller frees the result. */
static float *run_both_ways(softmax_fn *function, const float *logits, size_t count)
{
    float *out = new_array(count, sizeof *out);
    float *in_place = memcpy(new_array(count, sizeof *in_place), logits, count * sizeof *logits);
    assert_ok(function(logits, count, out));
    assert_ok(function(in_place, count, in_place));
    assert_memory_equal(out, in_place, count * sizeof *out);
    free(in_place);
    return out;
}

static void check_row(const float *logits, size_t count)
{
    struct row row = row_from_floats(logits, count, count);
    struct row expected = row_log_probs(row);
    float *probs = run_both_ways(sampler_softmax, logits, count);
    float *log_probs = run_both_ways(sampler_log_softmax, logits, count);

    double distance = 0;
    for (size_t i = 0; i < count; i++) {
        double log_prob = expected.logits[i];
        assert_near(log_probs[i], log_prob, 1e-6 * (1 - log_prob));
        assert_near(probs[i], exp(log_prob), log_prob == -INFINITY ? 0 : 1e-6);
        distance += fabs(probs[i] - exp(log_prob)) / 2;
    }
    assert_near(distance, 0, 1e-5);

    free(probs);
    free(log_probs);
    row_free(expected);
    row_free(row);
}

static void check_random_row(uint64_t seed, size_t count)
{
    note_case("seed %llu, %zu logits", (unsigned long long)seed, count);
    struct random random = {seed};
    size_t offset = random_below(&random, 16);
    float *buffer = new_array(offset + count, sizeof *buffer);
    float *logits = buffer + offset;
    fill_awkward_row(&random, logits, count);

    float *some_logit = &logits[random_below(&random, count)];
    *some_logit = *some_logit > -INFINITY ? *some_logit : 0;
    check_row(logits, count);
    free(buffer);
}

static void every_tail_length(void)
{
    enum { LONGEST = 600 };
    for (size_t round = 0; round < test_rounds(LONGEST); round++)
        check_random_row(round, 1 + round % LONGEST);
}

static void rows_of_real_size(void)
{
    for (size_t round = 0; round < test_rounds(4); round++)
        check_random_row(round, 128256 + round % 64);
}

static void bad_input_is_refused(void)
{
    softmax_fn *const functions[] = {sampler_softmax, sampler_log_softmax};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        float out[2] = {7, 7};
        assert_status(functions[i](FLOATS(-INFINITY, NAN), out), SAMPLER_ERROR_NO_CANDIDATE);
        assert_status(functions[i](out, 0, out), SAMPLER_ERROR_NO_CANDIDATE);
        assert_status(functions[i](NULL, 2, out), SAMPLER_ERROR_INVALID);
        assert_status(functions[i](out, 2, NULL), SAMPLER_ERROR_INVALID);
        assert_true(out[0] == 7 && out[1] == 7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_tail_length),
        TEST(rows_of_real_size),
        TEST(bad_input_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
