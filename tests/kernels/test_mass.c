/* Bounds on a set's figures: they hold, and what they settle is what the exact figure would. */
#include "set/mass.h"
#include "support/rows.h"
#include "support/test.h"

enum { VOCAB = 6000, WORDS = (VOCAB + 31) / 32 };

/* A row, and what is done to it before it is weighed. */
struct scene {
    float logits[VOCAB];
    uint32_t mask[WORDS];
    bool is_masked;
    double scale;
    const spl_kernels *kernels;
};

/* Equal logits all meet the estimate's ripple at one phase, so their errors do not cancel. */
static void fill_plateau(struct random *random, float *logits)
{
    float level = (float)random_between(random, -32, -8);
    for (size_t i = 0; i < VOCAB; i++)
        logits[i] = level;
    logits[random_below(random, VOCAB)] = 0;
}

static void choose_scene(struct random *random, size_t round, struct scene *scene)
{
    if (round % 4 == 0)
        fill_awkward_row(random, scene->logits, VOCAB);
    else if (round % 4 == 1)
        fill_plateau(random, scene->logits);
    else
        fill_model_row(random, scene->logits, VOCAB);

    static const float shifts[] = {0, 0, -100, 480, -990, 30000, -1e7F};
    float shift = RANDOM_ITEM(random, shifts);
    for (size_t i = 0; i < VOCAB; i++)
        scene->logits[i] += shift;
    for (size_t i = 0; i < WORDS; i++)
        scene->mask[i] = (uint32_t)random_below(random, UINT32_MAX);
    scene->is_masked = random_below(random, 4) == 0;
    scene->scale = random_below(random, 2) ? 1 : random_between(random, 0.5, 2);

    const char *isa = isa_name(random_below(random, isa_count()));
    assert_ok(spl_kernels_named(isa, &scene->kernels, NULL));
    note_case("round %zu on %s", round, isa);
}

/* Returns whether any token is live. */
static bool load_scene(sampler_set *set, const struct scene *scene)
{
    spl_set_begin(set, scene->kernels, (sampler_step){.vocab_size = VOCAB}, 0);
    spl_set_load_row(set, &(sampler_row){.logits = scene->logits, .count = VOCAB});
    if (scene->is_masked)
        sampler_set_mask(set, scene->mask, WORDS);
    sampler_set_scale(set, scene->scale);
    return sampler_set_max(set) > -INFINITY;
}

static void the_sum_lies_within_every_bound(void)
{
    sampler_workspace *workspace = sampler_workspace_new(VOCAB, NULL, NULL);
    sampler_set *set = &workspace->set;
    struct random random = {1};
    size_t times_reached[SPL_WEIGHED_ALL + 1] = {0};
    for (size_t round = 0; round < test_rounds(1000) + 20; round++) {
        struct scene scene;
        choose_scene(&random, round, &scene);
        if (!load_scene(set, &scene))
            continue;
        sampler_view all = sampler_set_read(set);
        uint64_t exact = scene.kernels->mass(all.logits, all.count, sampler_set_max(set));

        load_scene(set, &scene);
        spl_mass_bounds mass;
        do {
            mass = spl_set_narrow_mass(set, INFINITY);
            assert_in_range(exact, mass.known, mass.known + mass.doubt);
            times_reached[set->cache.weighed]++;
        } while (mass.doubt > 0);
    }
    for (spl_weighed stage = SPL_WEIGHED_HEAVIEST; stage <= SPL_WEIGHED_ALL; stage++)
        assert_true(times_reached[stage] > 0);
    sampler_workspace_free(workspace);
}

/* Plateaus fill the lanes of a sum to the brim, at each weight near which its method changes. */
static void sums_equal_those_of_single_weights(void)
{
    sampler_workspace *workspace = sampler_workspace_new(VOCAB, NULL, NULL);
    sampler_set *set = &workspace->set;
    static struct scene scene = {.scale = 1};
    for (size_t isa = 0; isa < isa_count(); isa++) {
        assert_ok(spl_kernels_named(isa_name(isa), &scene.kernels, NULL));
        for (int sixteenths = 0; sixteenths <= 30 * 16; sixteenths++) {
            float depth = (float)sixteenths / 16;
            note_case("%g deep on %s", (double)depth, isa_name(isa));
            for (size_t i = 0; i < VOCAB; i++)
                scene.logits[i] = i == 0 ? 0 : -depth;
            float weights[SPL_BLOCK];
            scene.kernels->weights(scene.logits + 1, 1, 0, 1, weights);
            uint64_t mass = (uint64_t)SPL_TOP_WEIGHT + (VOCAB - 1) * (uint64_t)llrintf(*weights);

            load_scene(set, &scene);
            assert_int_equal(spl_set_mass(set), mass);
            spl_set_mean_gap(set);
            assert_int_equal(set->cache.mass.known, mass);
            assert_int_equal(set->weighing.moment,
                             (VOCAB - 1) * (uint64_t)llrintf(*weights * depth));
        }
    }
    sampler_workspace_free(workspace);
}

/* ---- Answers -------------------------------------------------------------------------------- */

/* Its answer rises or falls with `x`, from 0 to 1. Sets `*by_bounds` if it took no exact sum. */
typedef size_t question(sampler_set *set, double x, bool *by_bounds);

static bool is_in_doubt(const sampler_set *set)
{
    return set->cache.mass.doubt > 0;
}

static size_t which_is_drawn(sampler_set *set, double x, bool *by_bounds)
{
    sampler_token token;
    set->draw_rule.random = &x;
    assert_ok(sampler_set_draw(set, &token));
    *by_bounds = is_in_doubt(set);
    return (size_t)token;
}

static size_t how_many_are_probable(sampler_set *set, double x, bool *by_bounds)
{
    size_t count = sampler_set_count_probable(set, -12 * x, 0);
    *by_bounds = is_in_doubt(set);
    return count;
}

static size_t how_many_are_near_the_best(sampler_set *set, double x, bool *by_bounds)
{
    size_t count = sampler_set_count_probable(set, -8 * x, 2);
    *by_bounds = is_in_doubt(set);
    return count;
}

/* The cut clears the cache, but a block that was never weighed still has its peak. */
static size_t how_many_have_the_mass(sampler_set *set, double x, bool *by_bounds)
{
    size_t blocks = set->row.blocks;
    sampler_set_keep_mass(set, x, 1);
    *by_bounds = set->kernels->max(set->weighing.peaks, blocks) >= 1;
    return sampler_set_count(set);
}

static size_t ask_both_ways(sampler_set *set, const struct scene *scene, question *ask, double x,
                            size_t *settled)
{
    bool by_bounds;
    load_scene(set, scene);
    size_t answer = ask(set, x, &by_bounds);
    *settled += by_bounds;

    load_scene(set, scene);
    spl_set_mass(set);
    assert_int_equal(answer, ask(set, x, &by_bounds));
    assert_false(by_bounds);
    return answer;
}

/* Halving towards a step in the answer tries the bounds at every distance from it. */
static void check_near_steps(question *ask)
{
    sampler_workspace *workspace = sampler_workspace_new(VOCAB, NULL, NULL);
    sampler_set *set = &workspace->set;
    struct random random = {2};
    size_t settled = 0;
    for (size_t round = 0; round < test_rounds(100) + 8; round++) {
        struct scene scene;
        choose_scene(&random, round, &scene);
        if (!load_scene(set, &scene))
            continue;
        double inside = random_between(&random, 0, 0.999);
        double outside = random_below(&random, 2) ? 0 : 0.999999;
        size_t answer = ask_both_ways(set, &scene, ask, inside, &settled);
        for (size_t halvings = 0; halvings < 36; halvings++) {
            double middle = (inside + outside) / 2;
            bool is_same = ask_both_ways(set, &scene, ask, middle, &settled) == answer;
            *(is_same ? &inside : &outside) = middle;
        }
    }
    assert_true(settled > 0);
    sampler_workspace_free(workspace);
}

static void bounds_draw_as_the_sum_does(void)
{
    check_near_steps(which_is_drawn);
}

static void bounds_cut_as_the_sum_does(void)
{
    check_near_steps(how_many_are_probable);
    check_near_steps(how_many_are_near_the_best);
    check_near_steps(how_many_have_the_mass);
}

static size_t how_many_are_within(sampler_set *set, const struct scene *scene, double deviations)
{
    load_scene(set, scene);
    sampler_set_keep_near_best(set, deviations, 1);
    size_t count = sampler_set_count(set);

    load_scene(set, scene);
    sampler_set_keep_above(set, sampler_set_max(set) - deviations * sampler_set_deviation(set), 1);
    assert_int_equal(count, sampler_set_count(set));
    return count;
}

static void bounds_cut_as_the_deviation_does(void)
{
    sampler_workspace *workspace = sampler_workspace_new(VOCAB, NULL, NULL);
    struct random random = {3};
    for (size_t round = 0; round < test_rounds(100); round++) {
        struct scene scene;
        choose_scene(&random, round, &scene);
        double inside = random_between(&random, 0, 6);
        double outside = 200;
        size_t answer = how_many_are_within(&workspace->set, &scene, inside);
        for (size_t halvings = 0; halvings < 36; halvings++) {
            double middle = (inside + outside) / 2;
            bool is_same = how_many_are_within(&workspace->set, &scene, middle) == answer;
            *(is_same ? &inside : &outside) = middle;
        }
    }
    sampler_workspace_free(workspace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_sum_lies_within_every_bound),  TEST(sums_equal_those_of_single_weights),
        TEST(bounds_draw_as_the_sum_does),      TEST(bounds_cut_as_the_sum_does),
        TEST(bounds_cut_as_the_deviation_does),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
