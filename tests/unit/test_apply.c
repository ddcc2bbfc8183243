/* One stage, or sort-and-softmax, on an array of the caller's. */
#include "support/test.h"

enum { VOCAB = 100 };

struct fixture {
    sampler_token tokens[4];
    float logits[4];
    sampler_array array;
};

static sampler_array *shuffled_array(struct fixture *fixture)
{
    *fixture = (struct fixture){
        .tokens = {70, 5, 99, 12},
        .logits = {2, 1, 3, 2},
        .array = {fixture->tokens, fixture->logits, 4, false},
    };
    return &fixture->array;
}

static void check_tokens(const sampler_array *array, const sampler_token *tokens, size_t count)
{
    assert_int_equal(array->count, count);
    assert_memory_equal(array->tokens, tokens, count * sizeof *tokens);
}

static sampler_token apply(const char *text, sampler_array *array,
                           const sampler_apply_options *options)
{
    sampler_token token = 0;
    sampler_stage *stage = new_stage(VOCAB, text);
    assert_ok(sampler_stage_apply(stage, array, options, &token, NULL));
    sampler_stage_free(stage);
    return token;
}

static void survivors_keep_their_order(void)
{
    struct fixture fixture;
    sampler_array *array = shuffled_array(&fixture);
    assert_int_equal(apply("bias(5:-inf, 6:9)", array, NULL), SAMPLER_NO_TOKEN);
    check_tokens(array, TOKENS(70, 99, 12));
    assert_false(array->sorted);
}

static void the_sorted_flag_survives_only_while_it_is_true(void)
{
    struct fixture fixture;
    sampler_array *array = shuffled_array(&fixture);
    assert_ok(sampler_array_softmax(array, NULL, NULL, NULL));
    check_tokens(array, TOKENS(99, 12, 70, 5));

    apply("temperature(0.5) | top_k(3)", array, NULL);
    assert_true(array->sorted);
    apply("bias(70:5)", array, NULL);
    check_tokens(array, TOKENS(99, 12, 70));
    assert_false(array->sorted);
}

static void penalties_take_the_callers_history(void)
{
    struct fixture fixture;
    sampler_apply_options options = {
        .size = sizeof options,
        .history = {.tokens = (const sampler_token[]){99, -1, 99, 3, 5}, .count = 5},
    };
    apply("freq_presence(1, 0.5, prompt=false)", shuffled_array(&fixture), &options);
    assert_memory_equal(fixture.logits, ((const float[]){2, -0.5F, 0.5F, 2}),
                        sizeof fixture.logits);
}

static void a_seed_and_a_position_draw_as_in_a_chain(void)
{
    float row[VOCAB];
    for (size_t i = 0; i < VOCAB; i++)
        row[i] = -INFINITY;
    struct fixture fixture;
    shuffled_array(&fixture);
    for (size_t i = 0; i < fixture.array.count; i++)
        row[fixture.tokens[i]] = fixture.logits[i];
    sampler_chain *chain = new_chain(VOCAB, 8, "dist");
    for (uint64_t position = 0; position < 32; position++) {
        sampler_apply_options options = {.size = sizeof options, .seed = 8, .position = position};
        assert_int_equal(apply("dist", &fixture.array, &options),
                         draw_and_accept(chain, row, VOCAB));
    }
    sampler_chain_free(chain);
}

static void fields_past_the_size_of_options_are_not_read(void)
{
    struct fixture fixture;
    sampler_apply_options options = {.size = sizeof options, .position = 13};
    assert_int_equal(apply("sequential", shuffled_array(&fixture), &options), 70);
    options.size = offsetof(sampler_apply_options, position);
    assert_int_equal(apply("sequential", shuffled_array(&fixture), &options), 5);
}

static void a_lone_mirostat_accepts_and_resets(void)
{
    sampler_array array = {(sampler_token[]){9, 8, 7, 6}, (float[]){0, 0, 0, 0}, 4, false};
    sampler_stage *stage = new_stage(VOCAB, "mirostat_v2(tau=3, eta=0.5)");
    sampler_token token;
    assert_ok(sampler_stage_apply(stage, &array, NULL, &token, NULL));
    assert_status(sampler_stage_accept(stage, -1, NULL), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_stage_accept(stage, token, NULL));
    assert_near(parameter(stage, "mu"), 6.5, 1e-6);
    assert_ok(sampler_stage_reset(stage, NULL));
    assert_near(parameter(stage, "mu"), 6, 0);
    sampler_stage_free(stage);
}

static void check_fails(const char *text, struct fixture *fixture, sampler_workspace *workspace,
                        sampler_status status, const char *word)
{
    note_case("%s, expecting \"%s\"", text, word);
    struct fixture before = *fixture;
    sampler_apply_options options = {.size = sizeof options, .workspace = workspace};
    sampler_stage *stage = new_stage(VOCAB, text);
    sampler_error error;
    assert_status(sampler_stage_apply(stage, &fixture->array, &options, NULL, &error), status);
    assert_status(error.status, status);
    assert_contains(error.message, word);
    assert_int_equal(fixture->array.count, before.array.count);
    assert_memory_equal(fixture->tokens, before.tokens, sizeof before.tokens);
    assert_memory_equal(fixture->logits, before.logits, sizeof before.logits);
    sampler_stage_free(stage);
}

static void a_failure_leaves_the_array_and_the_workspace_usable(void)
{
    struct fixture fixture;
    sampler_workspace *workspace = sampler_workspace_new(VOCAB, NULL, NULL);
    shuffled_array(&fixture);
    check_fails("temperature(2) | allow(1)", &fixture, workspace, SAMPLER_ERROR_NO_CANDIDATE,
                "allow");
    fixture.tokens[3] = 70;
    check_fails("top_k(1)", &fixture, workspace, SAMPLER_ERROR_INVALID, "70");
    fixture.tokens[3] = -4;
    check_fails("top_k(1)", &fixture, workspace, SAMPLER_ERROR_INVALID, "-4");
    fixture.tokens[3] = 123;
    check_fails("top_k(1)", &fixture, workspace, SAMPLER_ERROR_INVALID, "123");
    fixture.array.count = 0;
    check_fails("top_k(1)", &fixture, workspace, SAMPLER_ERROR_NO_CANDIDATE, "array");

    sampler_apply_options options = {.size = sizeof options, .workspace = workspace};
    assert_int_equal(apply("greedy", shuffled_array(&fixture), &options), 99);
    sampler_workspace_free(workspace);
}

static void a_workspace_must_cover_the_tokens(void)
{
    struct fixture fixture;
    sampler_workspace *small = sampler_workspace_new(99, NULL, NULL);
    assert_status(sampler_array_softmax(shuffled_array(&fixture), NULL, small, NULL),
                  SAMPLER_ERROR_INVALID);
    check_fails("top_k(1)", &fixture, small, SAMPLER_ERROR_INVALID, "99");
    sampler_workspace_free(small);

    sampler_error error;
    assert_null(sampler_workspace_new(0, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_INVALID);
    assert_null(sampler_workspace_new(SAMPLER_MAX_VOCAB + 1, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
}

static void missing_arguments_are_refused(void)
{
    struct fixture fixture;
    sampler_array *array = shuffled_array(&fixture);
    sampler_stage *stage = new_stage(VOCAB, "repetition(2)");
    sampler_apply_options options = {.size = sizeof options, .history = {.count = 1}};
    assert_status(sampler_stage_apply(stage, array, &options, NULL, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_stage_apply(stage, NULL, NULL, NULL, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_array_softmax(NULL, NULL, NULL, NULL), SAMPLER_ERROR_INVALID);
    array->logits = NULL;
    assert_status(sampler_stage_apply(stage, array, NULL, NULL, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_array_softmax(array, NULL, NULL, NULL), SAMPLER_ERROR_INVALID);
    sampler_stage_free(stage);
}

static void a_stage_that_only_looks_at_the_best_keeps_the_order(void)
{
    sampler_token tokens[] = {2, 0, 1, 3, 4, 5, 6, 7};
    float logits[] = {6, 1, 2, 3, 4, 5, 0, 7};
    sampler_array array = {tokens, logits, COUNT_OF(tokens), false};
    sampler_stage *stage = new_stage(COUNT_OF(tokens), "tail_free(0.95)");
    assert_ok(sampler_stage_apply(stage, &array, NULL, NULL, NULL));
    assert_int_equal(array.count, 2);
    assert_memory_equal(tokens, ((sampler_token[]){2, 7}), 2 * sizeof *tokens);
    assert_false(array.sorted);
    sampler_stage_free(stage);
}

struct intrusion {
    sampler_token token;
    bool sorts;
};

/* Removes token 5, which leaves room in the array, and then makes `token` the best. */
static sampler_status intrude(void *state, sampler_set *set)
{
    const struct intrusion *intrusion = state;
    sampler_set_keep_best(set, 3);
    sampler_set_put(set, 5, 0);
    sampler_set_put(set, 5, -INFINITY);
    sampler_set_put(set, intrusion->token, 9);
    sampler_set_keep_best(set, 3);
    if (intrusion->sorts)
        sampler_set_sort(set);
    return SAMPLER_OK;
}

static sampler_status swap_an_id(void *state, sampler_set *set)
{
    (void)state;
    sampler_set_edit(set)->tokens[0] = 6;
    return SAMPLER_OK;
}

static sampler_status apply_function(sampler_status (*sample)(void *, sampler_set *), void *state,
                                     sampler_array *array, sampler_error *error)
{
    sampler_vtable vtable = {.size = sizeof vtable, .sample = sample};
    sampler_stage *stage = sampler_stage_new(&vtable, state, NULL, NULL);
    sampler_status status = sampler_stage_apply(stage, array, NULL, NULL, error);
    sampler_stage_free(stage);
    return status;
}

static void put_ignores_a_token_that_the_array_lacks(void)
{
    static const sampler_token lacking[] = {0, 6, 98, 100};
    for (size_t i = 0; i < COUNT_OF(lacking); i++) {
        note_case("token %d", (int)lacking[i]);
        struct fixture fixture;
        assert_ok(apply_function(intrude, &(struct intrusion){lacking[i], false},
                                 shuffled_array(&fixture), NULL));
        check_tokens(&fixture.array, TOKENS(70, 99, 12));
        assert_ok(apply_function(intrude, &(struct intrusion){lacking[i], true},
                                 shuffled_array(&fixture), NULL));
        check_tokens(&fixture.array, TOKENS(99, 12, 70));
    }
}

static void put_brings_in_a_token_that_the_array_lists_as_dead(void)
{
    for (int sorts = 0; sorts < 2; sorts++) {
        struct fixture fixture;
        sampler_array *array = shuffled_array(&fixture);
        fixture.logits[1] = -INFINITY;
        assert_ok(apply_function(intrude, &(struct intrusion){5, sorts}, array, NULL));
        check_tokens(array, TOKENS(5, 99, 12));
    }
}

static void an_edit_cannot_bring_in_a_token_either(void)
{
    struct fixture fixture;
    sampler_error error;
    assert_status(apply_function(swap_an_id, NULL, shuffled_array(&fixture), &error),
                  SAMPLER_ERROR_INVALID);
    assert_contains(error.message, "token 6 is not in the array");
    check_tokens(&fixture.array, TOKENS(70, 5, 99, 12));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(survivors_keep_their_order),
        TEST(the_sorted_flag_survives_only_while_it_is_true),
        TEST(penalties_take_the_callers_history),
        TEST(a_seed_and_a_position_draw_as_in_a_chain),
        TEST(fields_past_the_size_of_options_are_not_read),
        TEST(a_lone_mirostat_accepts_and_resets),
        TEST(a_failure_leaves_the_array_and_the_workspace_usable),
        TEST(a_workspace_must_cover_the_tokens),
        TEST(missing_arguments_are_refused),
        TEST(a_stage_that_only_looks_at_the_best_keeps_the_order),
        TEST(put_ignores_a_token_that_the_array_lacks),
        TEST(put_brings_in_a_token_that_the_array_lists_as_dead),
        TEST(an_edit_cannot_bring_in_a_token_either),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
