/* The contract between a chain and a sampler of the user's own. */
#include "support/stages.h"
#include "support/test.h"

#include <stdio.h>

/* ---- A stage that writes down the calls that it gets ---------------------------------------- */

struct spy {
    char calls[64]; /* a letter for each */
    sampler_step step;
    double random[2];
    sampler_status reserve_status;
};

static void record(void *state, char call)
{
    struct spy *spy = state;
    size_t length = strlen(spy->calls);
    assert_true(length + 1 < sizeof spy->calls);
    spy->calls[length] = call;
    spy->calls[length + 1] = '\0';
}

static sampler_status spy_sample(void *state, sampler_set *set)
{
    struct spy *spy = state;
    record(spy, 's');
    spy->step = *sampler_set_step(set);
    spy->random[0] = sampler_set_random(set);
    spy->random[1] = sampler_set_random(set);
    return SAMPLER_OK;
}

static sampler_status spy_reserve(void *state, size_t count)
{
    const struct spy *spy = state;
    assert_true(count > 0);
    return spy->reserve_status;
}

static void spy_accept(void *state, sampler_token token)
{
    record(state, (char)('0' + token));
}

static void spy_free(void *state)
{
    record(state, 'f');
}

static const sampler_vtable spy_vtable = {
    .size = sizeof spy_vtable,
    .name = "spy",
    .sample = spy_sample,
    .reserve = spy_reserve,
    .accept = spy_accept,
    .free = spy_free,
};

static void the_step_describes_the_sequence(void)
{
    struct spy spy = {0};
    float probs[2];
    sampler_chain *chain = new_chain(4, 0, "");
    add_function(chain, "spy", spy_sample, &spy);
    assert_ok(sampler_chain_prompt(chain, TOKENS(3, 3)));
    assert_ok(sampler_chain_accept(chain, 1));
    draw(chain, FLOATS(0, 0));
    draw(chain, FLOATS(0, 0));
    assert_int_equal(spy.step.history.count, 3);
    assert_int_equal(spy.step.vocab_size, 4);
    assert_int_equal(spy.step.position, 1);
    assert_int_equal(spy.step.attempt, 1);
    assert_false(spy.step.preview);

    assert_ok(sampler_chain_probs(chain, FLOATS(0, 0), probs));
    assert_int_equal(spy.step.attempt, 2);
    assert_true(spy.step.preview);
    sampler_chain_free(chain);
}

static void a_stream_belongs_to_a_name_and_its_ordinal(void)
{
    struct spy alone = {0};
    struct spy other = {0};
    struct spy first = {0};
    struct spy second = {0};
    sampler_chain *short_chain = new_chain(2, 6, "");
    add_function(short_chain, "spy", spy_sample, &alone);
    sampler_chain *long_chain = new_chain(2, 6, "top_k(2)");
    add_function(long_chain, "other", spy_sample, &other);
    add_function(long_chain, "spy", spy_sample, &first);
    add_function(long_chain, "spy", spy_sample, &second);
    draw(short_chain, FLOATS(0, 0));
    draw(long_chain, FLOATS(0, 0));

    assert_memory_equal(first.random, alone.random, sizeof alone.random);
    assert_true(first.random[0] != first.random[1]);
    assert_true(first.random[0] != other.random[0]);
    assert_true(first.random[0] != second.random[0]);
    assert_true(first.random[1] != second.random[0]);
    sampler_chain_free(long_chain);
    sampler_chain_free(short_chain);
}

static void an_accept_reaches_every_stage_or_none(void)
{
    static const sampler_token script[] = {2, 3};
    struct spy before = {0};
    struct spy after = {.reserve_status = SAMPLER_ERROR_NO_MEMORY};
    sampler_chain *chain = new_chain(4, 0, "");
    assert_ok(sampler_chain_add_custom(chain, &spy_vtable, &before));
    add_script(chain, script, COUNT_OF(script));
    assert_ok(sampler_chain_add_custom(chain, &spy_vtable, &after));

    assert_status(sampler_chain_accept(chain, 2), SAMPLER_ERROR_NO_MEMORY);
    after.reserve_status = SAMPLER_OK;
    assert_refused(chain, sampler_chain_accept(chain, 1), SAMPLER_ERROR_REJECTED,
                   "not in the script");
    assert_ok(sampler_chain_accept(chain, 2));
    assert_int_equal(script_position(chain), 1);
    assert_int_equal(sampler_chain_history(chain).count, 1);

    sampler_chain_free(chain);
    assert_string_equal(before.calls, "2f");
    assert_string_equal(after.calls, "2f");
}

static void a_missing_entry_makes_its_call_unsupported(void)
{
    struct spy spy = {0};
    sampler_chain *other = new_chain(4, 0, "greedy");
    sampler_chain *chain = new_chain(4, 0, "");
    add_script(chain, NULL, 0);
    assert_ok(sampler_chain_add_custom(chain, &spy_vtable, &spy));
    assert_ok(sampler_chain_accept(chain, 1));

    assert_refused(chain, sampler_chain_rollback(chain, 1), SAMPLER_ERROR_UNSUPPORTED, "spy");
    assert_refused(chain, sampler_chain_reset(chain), SAMPLER_ERROR_UNSUPPORTED, "spy");
    assert_refused(other, sampler_chain_copy(other, chain), SAMPLER_ERROR_UNSUPPORTED, "spy");
    sampler_error error;
    assert_null(sampler_chain_clone_with(chain, &error));
    assert_status(error.status, SAMPLER_ERROR_UNSUPPORTED);
    assert_contains(error.message, "spy");

    assert_int_equal(script_position(chain), 1);
    assert_int_equal(sampler_chain_history(chain).count, 1);
    assert_stages(other, "greedy");
    assert_string_equal(spy.calls, "1");
    sampler_chain_free(chain);
    sampler_chain_free(other);
}

static void entries_past_the_size_of_a_vtable_are_not_read(void)
{
    struct spy spy = {.reserve_status = SAMPLER_ERROR_NO_MEMORY};
    sampler_vtable old = spy_vtable;
    old.size = offsetof(sampler_vtable, reserve);
    sampler_chain *chain = new_chain(4, 0, "");
    assert_ok(sampler_chain_add_custom(chain, &old, &spy));
    memset(&old, 0, sizeof old); /* the chain has its own copy */
    draw_and_accept(chain, FLOATS(0));
    assert_ok(sampler_chain_rollback(chain, 1));

    /* Without those entries the state is borrowed, and a clone shares it. */
    sampler_chain *clone = sampler_chain_clone(chain);
    assert_ptr_equal(sampler_stage_state(sampler_chain_stage(clone, 0)), &spy);
    sampler_chain_free(clone);
    sampler_chain_free(chain);
    assert_string_equal(spy.calls, "s");
}

static void a_refused_vtable_leaves_the_state_with_the_caller(void)
{
    struct spy spy = {0};
    sampler_vtable vtables[] = {spy_vtable, spy_vtable, spy_vtable};
    vtables[0].sample = NULL;
    vtables[1].size = offsetof(sampler_vtable, sample);
    vtables[2].flags = 1U << 31;
    sampler_chain *chain = new_chain(4, 0, "");
    for (size_t i = 0; i < COUNT_OF(vtables); i++) {
        note_case("vtable %zu", i);
        assert_status(sampler_chain_add_custom(chain, &vtables[i], &spy), SAMPLER_ERROR_INVALID);
        assert_null(sampler_stage_new(&vtables[i], &spy, NULL, NULL));
    }
    assert_status(sampler_chain_add_custom(chain, NULL, &spy), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_chain_add_greedy(chain));
    assert_status(sampler_chain_add_custom(chain, &spy_vtable, &spy), SAMPLER_ERROR_INVALID);
    sampler_chain_free(chain);
    assert_string_equal(spy.calls, "");
}

/* ---- A stage with a parameter, and every entry that serves one ------------------------------ */

static sampler_status floor_sample(void *state, sampler_set *set)
{
    sampler_set_keep_above(set, *(const double *)state, 0);
    return SAMPLER_OK;
}

static void *floor_clone(const void *state, const sampler_allocator *allocator)
{
    (void)allocator;
    return memcpy(new_array(1, sizeof(double)), state, sizeof(double));
}

static sampler_status floor_copy(void *to, const void *from, bool commit)
{
    if (commit)
        memcpy(to, from, sizeof(double));
    return SAMPLER_OK;
}

static sampler_status floor_get(const void *state, const char *name, double *value,
                                sampler_error *error)
{
    assert_non_null(error);
    assert_string_equal(name, "level");
    *value = *(const double *)state;
    return SAMPLER_OK;
}

static sampler_status floor_set(void *state, const char *name, double value, sampler_error *error)
{
    if (value < 0) {
        (void)snprintf(error->message, sizeof error->message, "%s is below ground", name);
        return SAMPLER_ERROR_INVALID;
    }
    *(double *)state = value;
    return SAMPLER_OK;
}

static size_t floor_print(const void *state, char *text, size_t size)
{
    return (size_t)snprintf(text, size, "floor(%g)", *(const double *)state);
}

static sampler_chain *new_floor_chain(double level)
{
    static const sampler_vtable vtable = {
        .size = sizeof vtable,
        .name = "floor",
        .sample = floor_sample,
        .clone = floor_clone,
        .copy = floor_copy,
        .free = free,
        .get = floor_get,
        .set = floor_set,
        .print = floor_print,
    };
    sampler_chain *chain = new_chain(3, 0, "");
    assert_ok(sampler_chain_add_custom(chain, &vtable, floor_clone(&level, NULL)));
    return chain;
}

static void parameters_and_text_go_through_the_vtable(void)
{
    sampler_chain *chain = new_floor_chain(1);
    sampler_stage *stage = sampler_chain_find(chain, "floor");
    sampler_error error;
    assert_status(sampler_stage_set(stage, "level", -1, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_stage_set(stage, "level", -1, &error), SAMPLER_ERROR_INVALID);
    assert_status(error.status, SAMPLER_ERROR_INVALID);
    assert_contains(error.message, "level is below ground");
    assert_ok(sampler_stage_set(stage, "level", 2, NULL));
    assert_near(parameter(stage, "level"), 2, 0);
    assert_probs(chain, FLOATS(2, 1, 2), FLOATS(0.5F, 0, 0.5F));

    char text[64];
    add_function(chain, "spy", spy_sample, NULL);
    add_function(chain, NULL, spy_sample, NULL);
    sampler_chain_print(chain, text, sizeof text);
    assert_string_equal(text, "floor(2) | spy | custom");
    sampler_chain_free(chain);
}

static void a_copy_reuses_the_state_of_its_target(void)
{
    sampler_chain *from = new_floor_chain(1);
    sampler_chain *to = new_floor_chain(2);
    const double *level = sampler_stage_state(sampler_chain_stage(to, 0));
    assert_ok(sampler_chain_copy(to, from));
    assert_ptr_equal(sampler_stage_state(sampler_chain_stage(to, 0)), level);
    assert_near(*level, 1, 0);
    sampler_chain_free(to);
    sampler_chain_free(from);
}

/* ---- Stages that end a step ----------------------------------------------------------------- */

static sampler_status select_token(void *state, sampler_set *set)
{
    return sampler_set_select(set, *(const sampler_token *)state);
}

static sampler_status draw_token(void *state, sampler_set *set)
{
    return sampler_set_draw(set, state);
}

static sampler_status give_up(void *state, sampler_set *set)
{
    (void)state;
    return sampler_set_fail(set, SAMPLER_ERROR_LIMIT, "out of patience");
}

static sampler_status overwrite_an_id(void *state, sampler_set *set)
{
    sampler_array *array = sampler_set_edit(set);
    array->tokens[array->count - 1] = *(const sampler_token *)state;
    return SAMPLER_OK;
}

static void a_choice_settles_the_step(void)
{
    sampler_token choice = 1;
    sampler_token token;
    struct spy later = {0};
    sampler_chain *chain = new_chain(3, 0, "");
    add_function(chain, "force", select_token, &choice);
    add_function(chain, "spy", spy_sample, &later);
    assert_int_equal(draw(chain, FLOATS(9, 0, 9)), 1);
    assert_probs(chain, FLOATS(9, 0, 9), FLOATS(0, 1, 0));
    assert_int_not_equal(sampler_chain_sample(chain, FLOATS(9, NAN, 9), &token), SAMPLER_OK);
    assert_contains(sampler_chain_error(chain), "force");
    assert_string_equal(later.calls, "");
    sampler_chain_free(chain);
}

static void a_custom_selector_draws_and_comes_last(void)
{
    sampler_token drawn = SAMPLER_NO_TOKEN;
    sampler_vtable vtable = {
        .size = sizeof vtable, .flags = SAMPLER_STAGE_SELECTOR, .sample = draw_token};
    sampler_chain *chain = new_chain(3, 0, "");
    assert_ok(sampler_chain_add_custom(chain, &vtable, &drawn));
    assert_refused(chain, sampler_chain_add_dist(chain), SAMPLER_ERROR_INVALID, "selector");
    assert_probs(chain, FLOATS(0, NAN, 0), FLOATS(0.5F, 0, 0.5F));
    for (int i = 0; i < 8; i++) {
        sampler_token token = draw(chain, FLOATS(0, 0, 0));
        assert_int_equal(token, drawn);
    }
    sampler_chain_free(chain);
}

static void a_stage_fails_the_step_in_its_own_words(void)
{
    sampler_token token;
    sampler_chain *chain = new_chain(3, 0, "");
    add_function(chain, "quitter", give_up, NULL);
    assert_refused(chain, sampler_chain_sample(chain, FLOATS(0), &token), SAMPLER_ERROR_LIMIT,
                   "out of patience");
    assert_ok(sampler_chain_remove(chain, 0));
    assert_int_equal(draw(chain, FLOATS(0)), 0);
    sampler_chain_free(chain);
}

static void an_edit_that_repeats_or_invents_an_id_fails_the_step(void)
{
    const sampler_token bad_ids[] = {0, -1, 3, INT32_MAX};
    sampler_token id;
    sampler_chain *chain = new_chain(3, 0, "");
    add_function(chain, "vandal", overwrite_an_id, &id);
    for (size_t i = 0; i < COUNT_OF(bad_ids); i++) {
        sampler_token token;
        id = bad_ids[i];
        assert_refused(chain, sampler_chain_sample(chain, FLOATS(0, 0, 0), &token),
                       SAMPLER_ERROR_INVALID, "vandal");
    }
    id = 2;
    assert_probs(chain, FLOATS(0, NAN, 0), FLOATS(0.5F, 0, 0.5F));
    sampler_chain_free(chain);
}

static void a_copy_borrows_the_state_that_its_source_borrows(void)
{
    sampler_token choices[] = {0, 1};
    sampler_chain *chains[] = {new_chain(2, 0, ""), new_chain(2, 0, "")};
    for (size_t i = 0; i < 2; i++)
        add_function(chains[i], "select", select_token, &choices[i]);
    const sampler_stage *stage = sampler_chain_stage(chains[0], 0);
    assert_ok(sampler_chain_copy(chains[0], chains[1]));
    assert_ptr_equal(sampler_chain_stage(chains[0], 0), stage);
    assert_int_equal(draw(chains[0], FLOATS(9, 0)), 1);
    sampler_chain_free(chains[0]);
    sampler_chain_free(chains[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_step_describes_the_sequence),
        TEST(a_stream_belongs_to_a_name_and_its_ordinal),
        TEST(an_accept_reaches_every_stage_or_none),
        TEST(a_missing_entry_makes_its_call_unsupported),
        TEST(entries_past_the_size_of_a_vtable_are_not_read),
        TEST(a_refused_vtable_leaves_the_state_with_the_caller),
        TEST(parameters_and_text_go_through_the_vtable),
        TEST(a_copy_reuses_the_state_of_its_target),
        TEST(a_choice_settles_the_step),
        TEST(a_custom_selector_draws_and_comes_last),
        TEST(a_stage_fails_the_step_in_its_own_words),
        TEST(an_edit_that_repeats_or_invents_an_id_fails_the_step),
        TEST(a_copy_borrows_the_state_that_its_source_borrows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
