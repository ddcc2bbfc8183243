/* Masking a row in place: allowed logits keep their bits, and all others become -infinity. */
#include "kernels/kernels.h"
#include "support/random.h"
#include "support/test.h"

enum { MOST_WORDS = 12, MOST_LOGITS = 32 * MOST_WORDS };

static const sampler_type types[] = {SAMPLER_F32, SAMPLER_F16, SAMPLER_BF16};

/* Any bits, so NaNs and subnormals too. */
union any_row {
    uint32_t wide[MOST_LOGITS];
    uint16_t halves[2 * MOST_LOGITS];
};

struct trial {
    union any_row row, expected;
    uint32_t bits[MOST_WORDS];
};

static struct trial new_trial(struct random *random, sampler_type type, size_t count, size_t words)
{
    struct trial trial;
    for (size_t i = 0; i < MOST_LOGITS; i++)
        trial.row.wide[i] = (uint32_t)random_bits(random);
    for (size_t w = 0; w < MOST_WORDS; w++) {
        uint32_t patterns[] = {0, UINT32_MAX, (uint32_t)random_bits(random)};
        trial.bits[w] = patterns[random_below(random, COUNT_OF(patterns))];
    }
    trial.expected = trial.row;
    for (size_t i = 0; i < count; i++) {
        if (i / 32 < words && trial.bits[i / 32] >> i % 32 & 1)
            continue;
        if (type == SAMPLER_F32)
            trial.expected.wide[i] = 0xFF800000;
        else
            trial.expected.halves[i] = type == SAMPLER_F16 ? 0xFC00 : 0xFF80;
    }
    return trial;
}

static void rows_and_masks_may_have_any_length(void)
{
    struct random random = {1};
    for (size_t count = 0; count < MOST_LOGITS; count++) {
        for (size_t t = 0; t < COUNT_OF(types); t++) {
            size_t words = random_below(&random, MOST_WORDS + 1);
            note_case("%zu logits of type %zu, %zu words", count, t, words);
            struct trial trial = new_trial(&random, types[t], count, words);
            assert_ok(sampler_mask_logits(&trial.row, count, types[t], trial.bits, words));
            assert_memory_equal(&trial.row, &trial.expected, sizeof trial.row);
        }
    }
}

static void every_instruction_set_agrees(void)
{
    static const char *const names[] = {"scalar", "avx2", "avx512", "neon", "simd128"};
    struct random random = {2};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const spl_kernels *kernels;
        if (spl_kernels_named(names[i], &kernels, &(sampler_error){0}) != SAMPLER_OK)
            continue;
        for (size_t round = 0; round < 60; round++) {
            note_case("%s, round %zu", names[i], round);
            sampler_type type = types[round % COUNT_OF(types)];
            struct trial trial = new_trial(&random, type, MOST_LOGITS, MOST_WORDS);
            kernels->forbid(&trial.row, type, trial.bits, MOST_WORDS);
            assert_memory_equal(&trial.row, &trial.expected, sizeof trial.row);
        }
    }
}

static void bad_arguments_change_nothing(void)
{
    float row[2] = {1, 2};
    const uint32_t none = 0;
    assert_int_equal(sampler_mask_logits(NULL, 2, SAMPLER_F32, &none, 1), SAMPLER_ERROR_INVALID);
    assert_int_equal(sampler_mask_logits(row, 2, SAMPLER_F32, NULL, 1), SAMPLER_ERROR_INVALID);
    assert_int_equal(sampler_mask_logits(row, 2, 3, &none, 1), SAMPLER_ERROR_INVALID);
    assert_int_equal(sampler_mask_logits((char *)row + 1, 1, SAMPLER_F16, &none, 1),
                     SAMPLER_ERROR_INVALID);
    assert_true(row[0] == 1 && row[1] == 2);
    assert_ok(sampler_mask_logits(NULL, 0, SAMPLER_BF16, NULL, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rows_and_masks_may_have_any_length),
        TEST(every_instruction_set_agrees),
        TEST(bad_arguments_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
