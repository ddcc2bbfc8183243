/* The scan of 16-bit logits, which compares their bits, against their values. */
#include "kernels/kernels.h"
#include "support/random.h"
#include "support/serving.h"

/* More than a kernel takes together, and no multiple of that. */
enum { BLOCKS = 11 };

static void check_scan(const spl_kernels *kernels, sampler_type type, const uint16_t *halves,
                       size_t block, uint16_t background, uint16_t odd_one)
{
    float maxima[BLOCKS];
    float odd_value = half_value(type, odd_one);
    assert_int_equal(kernels->scan_halves(halves, type, BLOCKS, maxima), isnan(odd_value) != 0);
    if (isnan(odd_value))
        return;
    float value = half_value(type, background);
    for (size_t b = 0; b < BLOCKS; b++)
        assert_true(maxima[b] == (b == block ? fmaxf(value, odd_value) : value));
}

/* Each of the 65,536 patterns stands in turn among logits that are all alike. */
static void check_every_pattern(const spl_kernels *kernels, sampler_type type, float level)
{
    uint16_t halves[BLOCKS * SPL_BLOCK];
    uint16_t background = to_half(type, level);
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        halves[i] = background;
    struct random random = {1};
    for (uint32_t pattern = 0; pattern <= UINT16_MAX; pattern++) {
        size_t place = random_below(&random, COUNT_OF(halves));
        halves[place] = (uint16_t)pattern;
        check_scan(kernels, type, halves, place / SPL_BLOCK, background, halves[place]);
        halves[place] = background;
    }
}

static void every_pattern_finds_its_place_among_either_sign(void)
{
    for (size_t isa = 0; isa < isa_count(); isa++) {
        const spl_kernels *kernels;
        assert_ok(spl_kernels_named(isa_name(isa), &kernels, NULL));
        note_case("on %s", isa_name(isa));
        check_every_pattern(kernels, SAMPLER_F16, -2);
        check_every_pattern(kernels, SAMPLER_F16, 2);
        check_every_pattern(kernels, SAMPLER_BF16, -2);
        check_every_pattern(kernels, SAMPLER_BF16, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(every_pattern_finds_its_place_among_either_sign)};
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
