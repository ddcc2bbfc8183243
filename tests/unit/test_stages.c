/* Listing, inserting, removing and changing the stages of a chain. */
#include "support/test.h"

static void stages_are_found_by_index_and_by_name(void)
{
    sampler_chain *chain = new_chain(4, 0, "protect(1) { chain { top_k(2) } } | top_k(3) | dist");
    assert_int_equal(sampler_chain_length(chain), 3);
    assert_string_equal(sampler_stage_name(sampler_chain_stage(chain, 0)), "protect");
    assert_null(sampler_chain_stage(chain, 3));

    assert_ptr_equal(sampler_chain_find(chain, "dist"), sampler_chain_stage(chain, 2));
    assert_near(parameter(sampler_chain_find(chain, "top_k"), "k"), 2, 0);
    assert_null(sampler_chain_find(chain, "top_p"));
    assert_null(sampler_chain_find(chain, NULL));
    sampler_chain_free(chain);
}

static void stages_are_inserted_and_removed_anywhere(void)
{
    sampler_chain *chain = new_chain(4, 0, "top_k(2)");
    const sampler_stage *top_k = sampler_chain_stage(chain, 0);
    assert_ok(sampler_chain_insert(chain, 0, new_stage(4, "bias(3:-inf)")));
    assert_ok(sampler_chain_insert(chain, 2, new_stage(4, "greedy")));
    assert_ok(sampler_chain_insert(chain, 2, new_stage(4, "min_p(0.1) | top_p(0.9)")));
    assert_stages(chain, "bias(3:-inf) | top_k(2) | chain { min_p(0.1) | top_p(0.9) } | greedy");
    assert_ptr_equal(sampler_chain_stage(chain, 1), top_k);
    assert_int_equal(draw(chain, FLOATS(0, 1, 2, 3)), 2);

    assert_ok(sampler_chain_remove(chain, 3));
    assert_ok(sampler_chain_remove(chain, 0));
    assert_refused(chain, sampler_chain_remove(chain, 2), SAMPLER_ERROR_INVALID, "2");
    assert_ok(sampler_chain_add_dist(chain));
    assert_stages(chain, "top_k(2) | chain { min_p(0.1) | top_p(0.9) } | dist");
    sampler_chain_free(chain);
}

/* The caller still owns the stage afterwards. */
static void check_insert_fails(sampler_chain *chain, size_t index, sampler_stage *stage,
                               const char *word)
{
    assert_refused(chain, sampler_chain_insert(chain, index, stage), SAMPLER_ERROR_INVALID, word);
    sampler_stage_free(stage);
}

static void a_misplaced_stage_is_refused(void)
{
    sampler_chain *chain = new_chain(4, 0, "top_k(2)");
    check_insert_fails(chain, 0, new_stage(4, "greedy"), "selector");
    check_insert_fails(chain, 2, new_stage(4, "top_k(1)"), "2");
    check_insert_fails(chain, 0, new_stage(9, "bias(8:1)"), "vocab");
    check_insert_fails(chain, 0, NULL, "stage");
    assert_ok(sampler_chain_add_dist(chain));
    check_insert_fails(chain, 2, new_stage(4, "top_k(1)"), "selector");
    assert_stages(chain, "top_k(2) | dist");
    sampler_chain_free(chain);
}

static void every_parameter_can_be_read_and_changed(void)
{
    static const struct {
        const char *text, *name;
        double before, after, bad;
    } cases[] = {
        {"repetition(1.5)", "penalty", 1.5, 2, 0},
        {"repetition(1.5)", "last_n", 64, -1, -2},
        {"freq_presence(1)", "frequency", 1, -1, INFINITY},
        {"freq_presence(1)", "presence", 0, 0.5, 1e39},
        {"freq_presence(1)", "last_n", 64, 0, 3e9},
        {"freq_presence(1)", "prompt", 1, 0, 2},
        {"temperature(0.5)", "t", 0.5, 0, -1},
        {"top_k(40)", "k", 40, 2147483647, 1.5},
        {"top_k(40)", "min_keep", 1, 0, -1},
        {"top_p(0.5)", "p", 0.5, 1, 1.5},
        {"min_p(0.5)", "p", 0.5, 0, -0.5},
        {"typical(0.5)", "min_keep", 1, 9, 0.5},
        {"tail_free(0.5)", "z", 0.5, 0.25, 2},
        {"mirostat_v1", "tau", 5, 0, -1},
        {"mirostat_v1", "m", 100, 2, 1},
        {"mirostat_v2", "eta", 0.1F, 1, -1},
        {"mirostat_v2", "mu", 10, -3, INFINITY},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *name = cases[i].name;
        note_case("%s of %s", name, cases[i].text);
        sampler_stage *stage = new_stage(4, cases[i].text);
        sampler_error error;
        assert_status(sampler_stage_set(stage, name, NAN, NULL), SAMPLER_ERROR_INVALID);
        assert_status(sampler_stage_set(stage, name, cases[i].bad, &error), SAMPLER_ERROR_INVALID);
        assert_contains(error.message, name);
        assert_near(parameter(stage, name), cases[i].before, 0);
        assert_ok(sampler_stage_set(stage, name, cases[i].after, NULL));
        assert_near(parameter(stage, name), cases[i].after, 0);
        sampler_stage_free(stage);
    }
}

static void an_unknown_parameter_is_named(void)
{
    static const char *const texts[] = {"top_k(1)", "greedy", "bias(1:1)", "chain { top_k(1) }"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        note_case("%s", texts[i]);
        sampler_stage *stage = new_stage(4, texts[i]);
        sampler_error error;
        double value;
        assert_status(sampler_stage_get(stage, "colour", &value, &error), SAMPLER_ERROR_INVALID);
        assert_contains(error.message, "colour");
        assert_status(sampler_stage_set(stage, "flavour", 1, &error), SAMPLER_ERROR_INVALID);
        assert_contains(error.message, "flavour");
        assert_status(sampler_stage_set(stage, NULL, 1, NULL), SAMPLER_ERROR_INVALID);
        assert_status(sampler_stage_get(stage, "k", NULL, NULL), SAMPLER_ERROR_INVALID);
        sampler_stage_free(stage);
    }
}

static void a_change_takes_effect_at_the_next_step(void)
{
    sampler_chain *chain = new_chain(3, 0, "top_k(1)");
    assert_probs(chain, FLOATS(0, 0, 0), FLOATS(1, 0, 0));
    assert_ok(sampler_stage_set(sampler_chain_stage(chain, 0), "k", 2, NULL));
    assert_probs(chain, FLOATS(0, 0, 0), FLOATS(0.5F, 0.5F, 0));
    sampler_chain_free(chain);
}

static void token_lists_can_be_replaced(void)
{
    static const struct {
        const char *before, *after;
    } cases[] = {
        {"bias(0:1)", "bias(1:-inf, 3:2)"},
        {"allow(0, 2)", "allow(1, 3)"},
        {"mask(0)", "mask(1, 3)"},
        {"protect(0) { top_k(1) }", "protect(1, 3) { top_k(1) }"},
    };
    const float amounts[] = {-INFINITY, 2};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sampler_chain *chain = new_chain(4, 0, cases[i].before);
        sampler_stage *stage = sampler_chain_stage(chain, 0);
        sampler_error error;
        assert_status(
            sampler_stage_set_tokens(stage, (const sampler_token[]){1, 7}, amounts, 2, &error),
            SAMPLER_ERROR_INVALID);
        assert_contains(error.message, "7");
        assert_stages(chain, cases[i].before);
        assert_ok(sampler_stage_set_tokens(stage, (const sampler_token[]){1, 3}, amounts, 2, NULL));
        assert_stages(chain, cases[i].after);
        sampler_chain_free(chain);
    }
}

static void a_mask_can_be_replaced(void)
{
    sampler_chain *chain = new_chain(40, 0, "mask(39) | allow(38)");
    assert_ok(
        sampler_stage_set_mask(sampler_chain_stage(chain, 0), (const uint32_t[]){0x7}, 1, NULL));
    assert_ok(sampler_stage_set_mask(sampler_chain_stage(chain, 1),
                                     (const uint32_t[]){0xE, 0xF80, 1}, 3, NULL));
    assert_status(sampler_stage_set_mask(sampler_chain_stage(chain, 0), NULL, 1, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_stages(chain, "mask(0..2) | allow(1..3, 39)");
    assert_probs(chain, FLOATS(0, 0, 0, 0), FLOATS(0, 0.5F, 0.5F, 0));
    sampler_chain_free(chain);
}

static void other_stages_take_no_tokens_or_mask(void)
{
    sampler_error error;
    sampler_stage *stage = new_stage(4, "top_k(1)");
    assert_int_not_equal(sampler_stage_set_tokens(stage, NULL, NULL, 0, &error), SAMPLER_OK);
    assert_contains(error.message, "top_k");
    error.message[0] = '\0';
    assert_int_not_equal(sampler_stage_set_mask(stage, (const uint32_t[]){1}, 1, &error),
                         SAMPLER_OK);
    assert_contains(error.message, "top_k");
    sampler_stage_free(stage);
}

static void a_cloned_stage_is_independent(void)
{
    sampler_stage *stage = new_stage(4, "top_k(2)");
    sampler_stage *clone = sampler_stage_clone(stage, NULL);
    assert_ok(sampler_stage_set(stage, "k", 3, NULL));
    sampler_stage_free(stage);

    char text[32];
    size_t length = sampler_stage_print(clone, text, sizeof text);
    assert_string_equal(text, "top_k(2, min_keep=1)");
    assert_int_equal(length, strlen(text));
    sampler_stage_free(clone);
}

static void a_stage_moves_only_with_its_chain(void)
{
    static const char *const texts[] = {"mirostat_v2", "chain { chain { mirostat_v2 } }"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        note_case("%s", texts[i]);
        sampler_chain *original = new_chain(4, 1, texts[i]);
        sampler_chain *chain = sampler_chain_clone(original);
        sampler_stage *mirostat = sampler_chain_find(chain, "mirostat_v2");
        double mu[8];
        for (size_t step = 0; step < COUNT_OF(mu); step++) {
            mu[step] = parameter(mirostat, "mu");
            draw_and_accept(chain, FLOATS(0, 1, 2, 3));
        }

        sampler_stage *owned[] = {mirostat, sampler_chain_stage(chain, 0),
                                  sampler_chain_find(original, "mirostat_v2")};
        for (size_t j = 0; j < COUNT_OF(owned); j++) {
            sampler_error error;
            assert_status(sampler_stage_reset(owned[j], &error), SAMPLER_ERROR_INVALID);
            assert_contains(error.message, "belongs to a chain");
            assert_status(sampler_stage_accept(owned[j], 0, NULL), SAMPLER_ERROR_INVALID);
            assert_status(sampler_chain_insert(original, 0, owned[j]), SAMPLER_ERROR_INVALID);
            sampler_stage_free(owned[j]);
        }
        assert_ok(sampler_chain_rollback(chain, 3));
        assert_near(parameter(mirostat, "mu"), mu[5], 0);
        sampler_chain_free(chain);
        sampler_chain_free(original);
    }
}

static void an_owned_stage_can_be_set_applied_and_cloned(void)
{
    sampler_chain *chain = new_chain(4, 1, "mirostat_v2(3)");
    sampler_stage *mirostat = sampler_chain_stage(chain, 0);
    draw_and_accept(chain, FLOATS(0, 1, 2, 3));
    assert_ok(sampler_stage_set(mirostat, "mu", 20, NULL));

    sampler_token token;
    sampler_array array = {(sampler_token[]){2}, (float[]){1}, 1, false};
    assert_ok(sampler_stage_apply(mirostat, &array, NULL, &token, NULL));
    assert_ok(sampler_chain_accept(chain, token));
    assert_near(parameter(mirostat, "mu"), 20.3, 1e-6);

    sampler_stage *clone = sampler_stage_clone(mirostat, NULL);
    assert_ok(sampler_stage_accept(clone, 0, NULL));
    assert_ok(sampler_stage_reset(clone, NULL));
    sampler_stage_free(clone);

    assert_ok(sampler_chain_rollback(chain, 1));
    assert_near(parameter(mirostat, "mu"), 20, 0);
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_near(parameter(mirostat, "mu"), 6, 0);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(stages_are_found_by_index_and_by_name),
        TEST(stages_are_inserted_and_removed_anywhere),
        TEST(a_misplaced_stage_is_refused),
        TEST(every_parameter_can_be_read_and_changed),
        TEST(an_unknown_parameter_is_named),
        TEST(a_change_takes_effect_at_the_next_step),
        TEST(token_lists_can_be_replaced),
        TEST(a_mask_can_be_replaced),
        TEST(other_stages_take_no_tokens_or_mask),
        TEST(a_cloned_stage_is_independent),
        TEST(a_stage_moves_only_with_its_chain),
        TEST(an_owned_stage_can_be_set_applied_and_cloned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
