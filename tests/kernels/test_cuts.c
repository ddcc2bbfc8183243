/* Cuts of rows that are wide enough for every kind of bound, against a sort of the whole row. */
#include "set/cut.h"
#include "set/mass.h"
#include "support/rows.h"
#include "support/test.h"

enum { VOCAB = 20000, SAMPLE_STRIDE = 127 };

/* The logits that a guess looks at are far above the others, so it takes too few. */
static void fill_misleading_row(struct random *random, float *logits)
{
    for (size_t i = 0; i < VOCAB; i++)
        logits[i] = (float)(2 * random_normal(random));
    for (size_t i = SAMPLE_STRIDE / 2; i < VOCAB; i += SAMPLE_STRIDE)
        logits[i] = (float)random_between(random, 3, 6);
}

static void fill_row(struct random *random, size_t round, float *logits)
{
    if (round % 3 == 0)
        fill_misleading_row(random, logits);
    else if (round % 3 == 1)
        fill_model_row(random, logits, VOCAB);
    else
        fill_awkward_row(random, logits, VOCAB);
}

/* Returns whether any token is live. */
static bool load(sampler_set *set, const spl_kernels *kernels, const float *logits)
{
    spl_set_begin(set, kernels, (sampler_step){.vocab_size = VOCAB}, 0);
    spl_set_load_row(set, &(sampler_row){.logits = logits, .count = VOCAB});
    return sampler_set_max(set) > -INFINITY;
}

struct entry {
    float logit;
    sampler_token token;
};

static int by_rank(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    return a->logit == b->logit ? a->token - b->token
                                : (a->logit < b->logit) - (a->logit > b->logit);
}

/* Marks the shortest start of the ranks that meets the goal, and returns its amount. */
static spl_amount mark_start(const spl_kernels *kernels, const float *logits, spl_amount goal,
                             bool *is_kept)
{
    static struct entry ranked[VOCAB];
    size_t live = 0;
    for (sampler_token token = 0; token < VOCAB; token++) {
        is_kept[token] = false;
        if (logits[token] > -INFINITY)
            ranked[live++] = (struct entry){logits[token], token};
    }
    qsort(ranked, live, sizeof *ranked, by_rank);

    spl_amount taken = {0, 0};
    for (; taken.count < live && (taken.count < goal.count || taken.mass < goal.mass);
         taken.count++) {
        is_kept[ranked[taken.count].token] = true;
        taken.mass += kernels->weight(ranked[taken.count].logit, ranked[0].logit);
    }
    return taken;
}

static spl_amount choose_goal(struct random *random, sampler_set *set)
{
    static const double shares[] = {0.3, 0.8, 0.95, 0.99, 0.9999};
    if (random_one_in(random, 2))
        return (spl_amount){random_size(random, VOCAB), 0};
    double share = RANDOM_ITEM(random, shares);
    uint64_t count = random_one_in(random, 4) ? random_size(random, VOCAB) : 1;
    return (spl_amount){count, (uint64_t)(share * (double)spl_set_mass(set))};
}

static void every_bound_leads_to_the_cut_that_sorting_gives(void)
{
    static float logits[VOCAB];
    static bool is_kept[VOCAB];
    sampler_workspace *workspace = sampler_workspace_new(VOCAB, NULL, NULL);
    sampler_set *set = &workspace->set;
    struct random random = {1};
    size_t good_guesses[2] = {0, 0};
    size_t bad_guesses[2] = {0, 0};
    for (size_t round = 0; round < test_rounds(150) + 150; round++) {
        const char *isa = isa_name(random_below(&random, isa_count()));
        const spl_kernels *kernels;
        assert_ok(spl_kernels_named(isa, &kernels, NULL));
        note_case("round %zu on %s", round, isa);
        fill_row(&random, round, logits);
        if (!load(set, kernels, logits))
            continue;

        spl_amount goal = choose_goal(&random, set);
        spl_contenders contenders = spl_contenders_for(set, SPL_RANK_ORDER, goal);
        bool was_guess = contenders.is_guess;
        size_t count = spl_contenders_gather(set, &contenders, false);
        (contenders.is_guess ? good_guesses : bad_guesses)[goal.mass > 0] += was_guess;
        spl_selection found = spl_contenders_select(set, &contenders, count);

        spl_amount expected = mark_start(kernels, logits, goal, is_kept);
        assert_int_equal(found.meets_goal, expected.count >= goal.count);
        if (found.meets_goal && goal.mass > 0)
            assert_int_equal(found.mass, expected.mass);
        assert_int_equal(spl_set_gather_cut(set, found.cut, set->spare), expected.count);
        for (size_t i = 0; i < expected.count; i++)
            assert_true(is_kept[set->spare.tokens[i]]);
    }
    for (size_t by_mass = 0; by_mass < 2; by_mass++)
        assert_true(good_guesses[by_mass] > 0 && bad_guesses[by_mass] > 0);
    sampler_workspace_free(workspace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(every_bound_leads_to_the_cut_that_sorting_gives)};
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
