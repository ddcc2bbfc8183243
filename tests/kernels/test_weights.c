/* The kernels' exponential: against libm, and on every instruction set against scalar. */
#include "kernels/kernels.h"
#include "support/random.h"
#include "support/test.h"

#include <float.h>

enum { COUNT = 64 * SPL_BLOCK };

static const spl_kernels *kernels_for(size_t isa)
{
    const spl_kernels *kernels = NULL;
    assert_ok(spl_kernels_named(isa_name(isa), &kernels, NULL));
    return kernels;
}

static void fill_gaps(struct random *random, float *logits)
{
    for (size_t i = 0; i < COUNT; i++)
        logits[i] = (float)ldexp(random_between(random, -80, 0), -(int)random_below(random, 8));
}

static void weights_agree_with_libm(void)
{
    struct random random = {1};
    for (size_t round = 0; round < test_rounds(20); round++) {
        float logits[COUNT];
        float weights[COUNT];
        fill_gaps(&random, logits);
        kernels_for(0)->weights(logits, COUNT, 0, (float)SPL_TOP_WEIGHT, weights);
        for (size_t i = 0; i < COUNT; i++) {
            /* The second term is what an error of one place in the logit would do. */
            double gap = logits[i];
            assert_near(weights[i], exp(gap), (4 - gap) * FLT_EPSILON * exp(gap));
        }
    }
}

static void every_instruction_set_gives_the_same_bits(void)
{
#ifdef SPL_SIMDE
    assert_string_equal(isa_name(isa_count() - 1), "avx512");
#endif
    struct random random = {2};
    for (size_t round = 0; round < test_rounds(20); round++) {
        float logits[COUNT];
        float expected[COUNT];
        fill_gaps(&random, logits);
        kernels_for(0)->weights(logits, COUNT, 0, 3, expected);
        for (size_t isa = 1; isa < isa_count(); isa++) {
            float weights[COUNT];
            size_t count = random_size(&random, COUNT);
            kernels_for(isa)->weights(logits, COUNT, 0, 3, weights);
            assert_memory_equal(weights, expected, sizeof weights);
            assert_int_equal(kernels_for(isa)->mass(logits, count, 0),
                             kernels_for(0)->mass(logits, count, 0));
        }
    }
}

static void the_top_token_has_the_top_weight_and_a_dead_one_none(void)
{
    const float tops[] = {0, -100, FLT_MAX, -FLT_MAX, INFINITY};
    for (size_t isa = 0; isa < isa_count(); isa++) {
        for (size_t i = 0; i < COUNT_OF(tops); i++) {
            note_case("%g on %s", tops[i], isa_name(isa));
            const float logits[SPL_BLOCK] = {-INFINITY, tops[i], tops[i]};
            assert_int_equal(kernels_for(isa)->mass(logits, 1, tops[i]), 0);
            assert_int_equal(kernels_for(isa)->mass(logits, 2, tops[i]), (uint64_t)SPL_TOP_WEIGHT);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(weights_agree_with_libm),
        TEST(every_instruction_set_gives_the_same_bits),
        TEST(the_top_token_has_the_top_weight_and_a_dead_one_none),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
