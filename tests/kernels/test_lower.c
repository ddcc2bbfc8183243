/* A lowering that is put off gives what the same update gives at once, whatever follows it. */
#include "set/set.h"
#include "support/rows.h"
#include "support/test.h"

enum { VOCAB = 12001, WORDS = (VOCAB + 31) / 32, HISTORY = 300, MOST_LOWERINGS = 6 };

struct penalty {
    float each;
    sampler_history history;
    bool prompt;
};

struct scene {
    const spl_kernels *kernels;
    float logits[VOCAB];
    uint32_t mask[WORDS];
    bool is_masked, is_scaled;
    sampler_token tokens[HISTORY];
    bool is_prompt[HISTORY];
    struct penalty penalties[MOST_LOWERINGS];
    size_t penalty_count, keep;
};

static size_t calls;

static float subtract(const void *context, float logit, uint32_t occurrences)
{
    const struct penalty *penalty = context;
    calls++;
    return logit - penalty->each * (float)occurrences;
}

static void start(sampler_set *set, const struct scene *scene)
{
    spl_set_begin(set, scene->kernels, (sampler_step){.vocab_size = VOCAB}, 0);
    spl_set_load_row(set, &(sampler_row){.logits = scene->logits, .count = VOCAB});
    if (scene->is_masked)
        sampler_set_mask(set, scene->mask, WORDS);
    if (scene->is_scaled)
        sampler_set_scale(set, 1.3);
}

/* As in a text, much of the history is among the best tokens. */
static void choose_history(struct random *random, sampler_set *set, struct scene *scene)
{
    static const sampler_token strangers[] = {-1, VOCAB, INT32_MAX, INT32_MIN};
    start(set, scene);
    sampler_view best = sampler_set_peek(set, random_size(random, 400));
    for (size_t i = 0; i < HISTORY; i++) {
        scene->is_prompt[i] = random_one_in(random, 3);
        scene->tokens[i] = (sampler_token)random_below(random, VOCAB);
        if (best.count > 0 && random_one_in(random, 2))
            scene->tokens[i] = best.tokens[random_below(random, best.count)];
        else if (random_one_in(random, 20))
            scene->tokens[i] = RANDOM_ITEM(random, strangers);
    }
}

static void choose_scene(struct random *random, sampler_set *set, struct scene *scene)
{
    static const float amounts[] = {0, 0.125F, 0.5F, 1, 30};
    const char *isa = isa_name(random_below(random, isa_count()));
    assert_ok(spl_kernels_named(isa, &scene->kernels, NULL));
    (random_one_in(random, 2) ? fill_model_row : fill_awkward_row)(random, scene->logits, VOCAB);
    for (size_t i = 0; i < WORDS; i++)
        scene->mask[i] = (uint32_t)random_bits(random);
    scene->is_masked = random_one_in(random, 4);
    scene->is_scaled = random_one_in(random, 4);
    choose_history(random, set, scene);

    scene->keep = random_size(random, 200) - random_one_in(random, 20);
    scene->penalty_count = random_size(random, MOST_LOWERINGS);
    size_t length = 0;
    for (size_t i = 0; i < scene->penalty_count; i++) {
        length = i > 0 && random_one_in(random, 2) ? length : random_size(random, HISTORY);
        scene->penalties[i] = (struct penalty){RANDOM_ITEM(random, amounts),
                                               {scene->tokens, scene->is_prompt, length},
                                               random_one_in(random, 2)};
    }
}

typedef void update_call(sampler_set *set, sampler_history history, bool prompt,
                         sampler_update_fn *update, const void *context);

static sampler_view penalise_and_keep(sampler_set *set, const struct scene *scene,
                                      update_call *call)
{
    start(set, scene);
    for (size_t i = 0; i < scene->penalty_count; i++) {
        const struct penalty *penalty = &scene->penalties[i];
        call(set, penalty->history, penalty->prompt, subtract, penalty);
    }
    sampler_set_keep_best(set, scene->keep);
    return sampler_set_read(set);
}

static void top_k_keeps_the_same_tokens_after_either(void)
{
    static struct scene scene;
    sampler_workspace *one = sampler_workspace_new(VOCAB, NULL, NULL);
    sampler_workspace *other = sampler_workspace_new(VOCAB, NULL, NULL);
    struct random random = {1};
    size_t rounds = test_rounds(400) + 100;
    size_t spared = 0;
    for (size_t round = 0; round < rounds; round++) {
        note_case("round %zu", round);
        choose_scene(&random, &one->set, &scene);
        calls = 0;
        sampler_view expected = penalise_and_keep(&one->set, &scene, sampler_set_update);
        size_t calls_at_once = calls;
        calls = 0;
        sampler_view actual = penalise_and_keep(&other->set, &scene, sampler_set_lower);
        spared += calls < calls_at_once;

        assert_int_equal(actual.count, expected.count);
        for (size_t i = 0; i < expected.count; i++) {
            assert_int_equal(actual.tokens[i], expected.tokens[i]);
            assert_true(actual.logits[i] == expected.logits[i]);
        }
    }
    assert_true(spared > rounds / 8);
    sampler_workspace_free(one);
    sampler_workspace_free(other);
}

static float give(const void *context, float logit, uint32_t occurrences)
{
    (void)logit;
    (void)occurrences;
    return *(const float *)context;
}

static void a_lowering_neither_raises_nor_removes(void)
{
    static const float cases[][2] = {
        {-3, -3}, {5, 2}, {INFINITY, 2}, {NAN, 2}, {-INFINITY, -FLT_MAX}};
    sampler_workspace *workspace = sampler_workspace_new(2, NULL, NULL);
    sampler_set *set = &workspace->set;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const float logits[] = {-INFINITY, 2};
        const sampler_token both[] = {0, 1};
        spl_set_begin(set, spl_kernels_best(), (sampler_step){.vocab_size = 2}, 0);
        spl_set_load_row(set, &(sampler_row){.logits = logits, .count = 2});
        sampler_set_lower(set, (sampler_history){both, NULL, 2}, true, give, &cases[i][0]);
        assert_false(spl_set_is_empty(set));
        assert_near(sampler_set_get(set, 0), -INFINITY, 0);
        assert_near(sampler_set_get(set, 1), cases[i][1], 0);
    }
    sampler_workspace_free(workspace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(top_k_keeps_the_same_tokens_after_either),
        TEST(a_lowering_neither_raises_nor_removes),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
