/* A loaded chain goes on as the saved one would. */
#include "saving/saved.h"
#include "support/heap.h"

#include <stdio.h>

static void assert_same_step(sampler_chain *one, sampler_chain *other, struct random *random)
{
    struct random same = *random;
    sampler_token token = draw_at_random(one, random);
    assert_int_equal(draw_at_random(other, &same), token);
    assert_int_equal(sampler_chain_was_hurried(one), sampler_chain_was_hurried(other));
    assert_int_equal(sampler_chain_accept(one, token), sampler_chain_accept(other, token));
}

/* Goes on, then back as far as it can with a step at each place, and then starts again. */
static void assert_same_future(sampler_chain *one, sampler_chain *other, struct random *random)
{
    assert_int_equal(sampler_chain_was_hurried(one), sampler_chain_was_hurried(other));
    for (int step = 0; step < 4; step++)
        assert_same_step(one, other, random);
    while (sampler_chain_rollback(one, 2) == SAMPLER_OK) {
        assert_ok(sampler_chain_rollback(other, 2));
        assert_same_step(one, other, random);
    }
    assert_status(sampler_chain_rollback(other, 2), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_chain_reset(one));
    assert_ok(sampler_chain_reset(other));
    for (int step = 0; step < 3; step++)
        assert_same_step(one, other, random);
}

static void walk_and_save(size_t index, struct random *random)
{
    sampler_chain *chain = new_sample_chain(index);
    sampler_chain *used = new_sample_chain(index);
    for (size_t step = 0; step < test_rounds(120); step++) {
        note_case("chain %zu, step %zu", index, step);
        move_at_random(chain, random);
        move_at_random(used, random);
        sampler_chain *twin = sampler_chain_clone(chain);
        sampler_token waiting = random_one_in(random, 2) ? draw_at_random(twin, random) : -1;
        if (step % 8 == 0) {
            sampler_chain_free(used);
            used = new_sample_chain(index);
        }

        struct saved saved = save_chain(twin);
        load_chain(used, &saved);
        struct saved again = save_chain(used);
        assert_same_bytes(&saved, &again);
        assert_int_equal(sampler_chain_length(used), sampler_chain_length(twin));
        if (waiting >= 0 && random_one_in(random, 2))
            assert_int_equal(sampler_chain_accept(used, waiting),
                             sampler_chain_accept(twin, waiting));
        assert_same_future(twin, used, random);
        sampler_chain_free(twin);
    }
    sampler_chain_free(used);
    sampler_chain_free(chain);
}

static void any_moment_of_any_chain_carries_over(void)
{
    struct random random = {17};
    for (size_t index = 0; index < SAMPLE_CHAINS; index++)
        walk_and_save(index, &random);
}

static void a_waiting_draw_still_teaches_mirostat(void)
{
    sampler_chain *chain = new_chain(3, 5, "mirostat_v2(3, 0.5)");
    sampler_chain *other = new_chain(3, 6, "mirostat_v2(3, 0.5)");
    const sampler_stage *stage = sampler_chain_stage(other, 0);
    sampler_token token = draw(chain, FLOATS(0, 0, -INFINITY));
    struct saved saved = save_chain(chain);
    load_chain(other, &saved);
    assert_int_equal(sampler_chain_seed(other), 5);
    assert_ok(sampler_chain_accept(other, token));
    assert_near(parameter(stage, "mu"), 7, 1e-6);
    sampler_chain_free(other);
    sampler_chain_free(chain);
}

static void a_budget_still_overrules_other_stages(void)
{
    sampler_chain *chains[2];
    for (size_t i = 0; i < 2; i++) {
        chains[i] = new_constrained(SAMPLER_REGEX, "a*z", NULL);
        assert_ok(sampler_chain_parse(chains[i], "allow(97)"));
    }
    assert_ok(sampler_chain_finish_within(chains[0], 2));
    struct saved saved = save_chain(chains[0]);
    load_chain(chains[1], &saved);
    assert_int_equal(draw_at_random(chains[1], &(struct random){1}), 'z');
    sampler_chain_free(chains[0]);
    sampler_chain_free(chains[1]);
}

static void healing_without_a_grammar_needs_its_vocabulary(void)
{
    size_t dropped;
    sampler_chain *chain = new_chain(model_vocab_size(), 1, "dist");
    sampler_chain *other = sampler_chain_clone(chain);
    assert_ok(sampler_chain_heal(chain, model_vocab(), TOKENS('x', 'N', 'D'), &dropped));
    assert_int_equal(dropped, 2);
    struct saved saved = save_chain(chain);
    assert_refused(other, sampler_chain_load(other, saved.bytes, saved.length),
                   SAMPLER_ERROR_INVALID, "call sampler_chain_heal first");

    assert_ok(sampler_chain_heal(other, model_vocab(), TOKENS(0), &dropped));
    load_chain(other, &saved);
    assert_true(may_draw(other, 'N'));
    assert_false(may_draw(other, 'x'));
    sampler_chain_free(other);
    sampler_chain_free(chain);
}

/* The second key draws other tokens from those bytes, and the first the same ones. */
static void check_secret(const char *text, const char *with_other_key)
{
    sampler_chain *chain = new_chain(model_vocab_size(), 1, text);
    sampler_chain *same = new_chain(model_vocab_size(), 2, text);
    sampler_chain *other = new_chain(model_vocab_size(), 1, with_other_key);
    for (sampler_token token = 'a'; token < 'g'; token++) {
        assert_ok(sampler_chain_accept(chain, token));
        assert_ok(sampler_chain_accept(other, token));
    }
    struct saved saved = save_chain(chain);
    struct saved of_other = save_chain(other);
    assert_same_bytes(&saved, &of_other);
    load_chain(same, &saved);
    load_chain(other, &saved);

    size_t differences = 0;
    for (uint64_t row = 0; row < 20; row++) {
        sampler_token token = draw_at_random(chain, &(struct random){row});
        assert_int_equal(draw_at_random(same, &(struct random){row}), token);
        differences += draw_at_random(other, &(struct random){row}) != token;
    }
    assert_true(differences > 0);
    sampler_chain_free(other);
    sampler_chain_free(same);
    sampler_chain_free(chain);
}

static void the_bytes_hold_nothing_of_a_watermarks_key(void)
{
    check_secret("watermark(1)", "watermark(0xFEDCBA9876543210)");
    check_secret("synthid(1, 2, 3)", "synthid(44, 55, 66, 77)");
}

static void saving_measures_and_never_allocates(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_chain *chain = new_chain_on(&heap, 3, 1, "top_k(2) | mirostat_v1");
    heap_refuse_all(&heap);
    struct saved saved = save_chain(chain);
    struct saved untouched = {.length = 0};
    assert_status(sampler_chain_save(chain, NULL, 0, &untouched.length), SAMPLER_ERROR_LIMIT);
    assert_int_equal(untouched.length, saved.length);
    assert_refused(chain,
                   sampler_chain_save(chain, untouched.bytes, saved.length - 1, &untouched.length),
                   SAMPLER_ERROR_LIMIT, "capacity");
    assert_int_equal(untouched.bytes[0], 0);
    assert_ok(sampler_chain_save(chain, untouched.bytes, saved.length, &untouched.length));
    assert_same_bytes(&saved, &untouched);
    assert_refused(chain, sampler_chain_save(chain, NULL, 1, &saved.length), SAMPLER_ERROR_INVALID,
                   "bytes");
    assert_refused(chain, sampler_chain_save(chain, saved.bytes, 1, NULL), SAMPLER_ERROR_INVALID,
                   "length");
    assert_int_equal(heap.refusals, 0);
    sampler_chain_free(chain);
}

/* ---- A stage of one's own, which counts its accepts in a byte ------------------------------- */

static sampler_status count_sample(void *state, sampler_set *set)
{
    return sampler_set_select(set, *(uint8_t *)state);
}

static void count_accept(void *state, sampler_token token)
{
    (void)token;
    ++*(uint8_t *)state;
}

static size_t count_save(const void *state, void *bytes, size_t capacity)
{
    if (capacity > 0)
        memcpy(bytes, state, 1);
    return 1;
}

static sampler_status count_load(void *state, const void *bytes, size_t length, size_t undoable,
                                 bool commit, sampler_error *error)
{
    if (length != 1 || *(const uint8_t *)bytes < undoable) {
        (void)snprintf(error->message, sizeof error->message, "too low a count");
        return SAMPLER_ERROR_INVALID;
    }
    if (commit)
        memcpy(state, bytes, 1);
    return SAMPLER_OK;
}

static sampler_chain *new_counting_chain(uint8_t *count, bool saves)
{
    sampler_vtable vtable = {sizeof vtable,
                             "count",
                             .sample = count_sample,
                             .accept = count_accept,
                             .save = saves ? count_save : NULL,
                             .load = saves ? count_load : NULL};
    sampler_chain *chain = sampler_chain_new(4, 1);
    assert_ok(sampler_chain_add_custom(chain, &vtable, count));
    assert_ok(sampler_chain_parse(chain, "top_k(3)"));
    return chain;
}

static void a_stage_of_ones_own_takes_part(void)
{
    uint8_t counts[3] = {0};
    sampler_chain *chain = new_counting_chain(&counts[0], true);
    sampler_chain *other = new_counting_chain(&counts[1], true);
    sampler_chain *unable = new_counting_chain(&counts[2], false);
    assert_ok(sampler_chain_accept(chain, 0));
    assert_ok(sampler_chain_accept(chain, 1));
    struct saved saved = save_chain(chain);
    assert_refused(unable, sampler_chain_load(unable, saved.bytes, saved.length),
                   SAMPLER_ERROR_UNSUPPORTED, "count keeps state");
    assert_refused(unable, sampler_chain_save(unable, NULL, 0, &(size_t){0}),
                   SAMPLER_ERROR_UNSUPPORTED, "count keeps state and has no save");

    assert_ok(sampler_stage_set(sampler_chain_stage(other, 1), "k", 2, NULL));
    assert_status(sampler_chain_load(other, saved.bytes, saved.length), SAMPLER_ERROR_INVALID);
    assert_int_equal(counts[1], 0);
    assert_ok(sampler_stage_set(sampler_chain_stage(other, 1), "k", 3, NULL));
    load_chain(other, &saved);
    assert_int_equal(draw(other, FLOATS(0, 0, 0, 0)), 2);

    counts[0] = 1;
    saved = save_chain(chain);
    assert_refused(other, sampler_chain_load(other, saved.bytes, saved.length),
                   SAMPLER_ERROR_INVALID, "count: too low a count");
    sampler_chain_free(unable);
    sampler_chain_free(other);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(any_moment_of_any_chain_carries_over),
        TEST(a_waiting_draw_still_teaches_mirostat),
        TEST(a_budget_still_overrules_other_stages),
        TEST(healing_without_a_grammar_needs_its_vocabulary),
        TEST(the_bytes_hold_nothing_of_a_watermarks_key),
        TEST(saving_measures_and_never_allocates),
        TEST(a_stage_of_ones_own_takes_part),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
