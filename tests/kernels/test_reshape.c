/* The deviation and the reshaping operations, at the ends of the range and on every layout. */
#include "support/rows.h"
#include "support/stages.h"
#include "support/test.h"

#include <float.h>
#include <inttypes.h>

enum operation { DEVIATION, BEND, FAVOUR, GUIDE, OPERATION_COUNT };

struct job {
    enum operation operation;
    double amount;
    bool sorts; /* first, which makes the set compact */
    double deviation;
    float *logits; /* by id, afterwards */
};

static sampler_status run_job(void *state, sampler_set *set)
{
    struct job *job = state;
    if (job->sorts)
        sampler_set_sort(set);
    if (job->operation == DEVIATION)
        job->deviation = sampler_set_deviation(set);
    else if (job->operation == BEND)
        sampler_set_bend(set, -job->amount, job->amount / 8);
    else if (job->operation == FAVOUR)
        sampler_set_favour(set, 0.3, job->amount, 5, 10);
    else
        sampler_set_guide(set, job->amount);
    for (size_t token = 0; token < sampler_set_step(set)->vocab_size; token++)
        job->logits[token] = sampler_set_get(set, (sampler_token)token);
    return SAMPLER_OK;
}

/* The caller frees the job's logits. */
static sampler_status try_job(struct job *job, const float *logits, const float *guidance,
                              size_t count, const char *isa)
{
    sampler_row row = {.size = sizeof row, .logits = logits, .count = count, .guidance = guidance};
    sampler_result result = {.size = sizeof result};
    sampler_chain *chain = new_chain(count, 0, "");
    job->logits = new_array(count, sizeof *job->logits);
    assert_ok(sampler_chain_set_isa(chain, isa));
    add_function(chain, "job", run_job, job);
    sampler_status status = sampler_chain_sample_row(chain, &row, NULL, &result);
    sampler_chain_free(chain);
    return status;
}

static double reference_deviation(const float *logits, size_t count)
{
    double finite = 0;
    double mean = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(logits[i])) {
            double offset = logits[i] - mean;
            mean += offset / ++finite;
            squares += offset * (logits[i] - mean);
        }
    }
    return finite > 0 ? sqrt(squares / finite) : 0;
}

static void check_result(const struct job *job, const float *logits, size_t count)
{
    if (job->operation == DEVIATION) {
        double expected = reference_deviation(logits, count);
        assert_near(job->deviation, expected, 1e-6 * expected);
    }
    bool has_infinity = false;
    for (size_t i = 0; i < count; i++)
        has_infinity |= logits[i] == INFINITY;
    for (size_t i = 0; i < count; i++) {
        bool loses_to_infinity = job->operation == GUIDE && has_infinity && logits[i] < INFINITY;
        assert_int_equal(job->logits[i] > -INFINITY, logits[i] > -INFINITY && !loses_to_infinity);
        assert_true(job->logits[i] < INFINITY || logits[i] == INFINITY);
    }
}

static void fill_extreme_row(struct random *random, float *logits, size_t count)
{
    static const float scales[] = {1, 1, 1, 1e-43F, 1e-30F, 1e20F, 1e36F};
    static const float outliers[] = {0, -1e30F, -FLT_MAX, FLT_MAX};
    float scale = RANDOM_ITEM(random, scales);
    fill_awkward_row(random, logits, count);
    for (size_t i = 0; i < count; i++)
        logits[i] *= scale;
    for (size_t i = random_below(random, 3); i > 0; i--)
        logits[random_below(random, count)] = RANDOM_ITEM(random, outliers);
    logits[0] = scale; /* so that something is live */
}

static void run_trial(uint64_t seed)
{
    static const double amounts[] = {0.3, 0.3, 1.5, 1e-300, 1e-30, 1e30, 1e300};
    struct random random = {seed};
    size_t count = random_size(&random, 5000);
    float *logits = new_array(count, sizeof *logits);
    float *guidance = new_array(count, sizeof *guidance);
    fill_extreme_row(&random, logits, count);
    fill_extreme_row(&random, guidance, count);

    struct job first = {.operation = (enum operation)(seed % OPERATION_COUNT),
                        .amount = RANDOM_ITEM(&random, amounts)};
    assert_ok(try_job(&first, logits, guidance, count, isa_name(0)));
    check_result(&first, logits, count);
    for (size_t i = 1; i < 2 * isa_count(); i++) {
        struct job other = {.operation = first.operation, .amount = first.amount, .sorts = i % 2};
        assert_ok(try_job(&other, logits, guidance, count, isa_name(i / 2)));
        assert_true(other.deviation == first.deviation);
        assert_memory_equal(other.logits, first.logits, count * sizeof *logits);
        free(other.logits);
    }
    free(first.logits);
    free(guidance);
    free(logits);
}

static void live_tokens_stay_live_with_the_same_bits_everywhere(void)
{
    for (uint64_t seed = 0; seed < test_rounds(1200); seed++) {
        note_case("seed %" PRIu64, seed);
        run_trial(seed);
    }
}

static void check_formula(enum operation operation, double amount, const double expected[3])
{
    const float logits[] = {logf(0.5F) + 7, logf(0.3F) + 7, logf(0.2F) + 7};
    const float guidance[] = {logf(0.25F) - 3, -INFINITY, logf(0.75F) - 3};
    struct job job = {.operation = operation, .amount = amount};
    assert_ok(try_job(&job, logits, guidance, 3, isa_name(0)));
    for (size_t i = 0; i < 3; i++)
        assert_near(job.logits[i], expected[i], 1e-5);
    free(job.logits);
}

static void each_operation_follows_its_formula(void)
{
    double top = log(0.5) + 7;
    double gaps[] = {log(0.6), log(0.4)};
    check_formula(BEND, 8,
                  (double[]){top, top + (gaps[0] - 8) * pow(gaps[0], 2),
                             top + (gaps[1] - 8) * pow(gaps[1], 2)});
    check_formula(FAVOUR, 0.1, (double[]){5 - 40.0 / 3, 5, 0});
    check_formula(GUIDE, 2, (double[]){0, log(0.3), log(0.04 / 0.75)});
}

static void a_nan_argument_fails_the_step(void)
{
    for (enum operation operation = BEND; operation < OPERATION_COUNT; operation++) {
        struct job job = {.operation = operation, .amount = NAN};
        assert_status(try_job(&job, (float[]){0}, FLOATS(0), isa_name(0)), SAMPLER_ERROR_INVALID);
        free(job.logits);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(live_tokens_stay_live_with_the_same_bits_everywhere),
        TEST(each_operation_follows_its_formula),
        TEST(a_nan_argument_fails_the_step),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
