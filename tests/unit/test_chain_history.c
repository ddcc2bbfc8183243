/* A chain over time: history, accept, rollback, reset, reseed, clone and copy. */
#include "support/rows.h"
#include "support/test.h"

enum { VOCAB = 300, STEPS = 10, SEED = 5 };

static const char stateful[] = "repetition(1.5) | protect(3) { freq_presence(0.5, prompt=false) } |"
                               "temperature(6) | chain { mirostat_v2(tau=4, eta=0.5) }";

struct run {
    sampler_token tokens[STEPS];
};

static struct run generate(sampler_chain *chain)
{
    struct random random = {1};
    struct run run;
    for (size_t step = 0; step < STEPS; step++) {
        float row[VOCAB];
        fill_model_row(&random, row, VOCAB);
        run.tokens[step] = draw_and_accept(chain, row, VOCAB);
    }
    return run;
}

static bool same_run(struct run a, struct run b)
{
    return memcmp(a.tokens, b.tokens, sizeof a.tokens) == 0;
}

static double mu(sampler_chain *chain)
{
    return parameter(sampler_chain_find(chain, "mirostat_v2"), "mu");
}

static void check_history(const sampler_chain *chain, const sampler_token *tokens, size_t count,
                          const char *roles)
{
    sampler_history history = sampler_chain_history(chain);
    assert_int_equal(history.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(history.tokens[i], tokens[i]);
        assert_int_equal(history.is_prompt && history.is_prompt[i], roles[i] == 'p');
    }
}

static void the_history_tells_prompt_from_output(void)
{
    sampler_chain *chain = new_chain(VOCAB, SEED, "");
    assert_ok(sampler_chain_prompt(chain, TOKENS(1, -7)));
    assert_ok(sampler_chain_accept(chain, 2));
    assert_ok(sampler_chain_prompt(chain, NULL, 0));
    assert_ok(sampler_chain_prompt(chain, TOKENS(3)));
    draw(chain, FLOATS(0, 0));
    check_history(chain, TOKENS(1, -7, 2, 3), "ppop");
    sampler_chain_free(chain);
}

static void tokens_outside_the_vocabulary_are_refused(void)
{
    sampler_chain *chain = new_chain(VOCAB, SEED, "");
    assert_ok(sampler_chain_accept(chain, VOCAB - 1));
    assert_refused(chain, sampler_chain_accept(chain, VOCAB), SAMPLER_ERROR_INVALID, "300");
    assert_refused(chain, sampler_chain_accept(chain, -1), SAMPLER_ERROR_INVALID, "-1");
    assert_refused(chain, sampler_chain_prompt(chain, TOKENS(1, 301)), SAMPLER_ERROR_INVALID,
                   "301");

    sampler_history history = {.tokens = (const sampler_token[]){1, 302}, .count = 2};
    assert_refused(chain, sampler_chain_set_history(chain, history), SAMPLER_ERROR_INVALID, "302");
    history.tokens = NULL;
    assert_status(sampler_chain_set_history(chain, history), SAMPLER_ERROR_INVALID);
    assert_status(sampler_chain_reserve(chain, (size_t)SAMPLER_MAX_HISTORY + 1),
                  SAMPLER_ERROR_LIMIT);
    check_history(chain, TOKENS(VOCAB - 1), "o");
    sampler_chain_free(chain);
}

static void a_chain_takes_its_own_history_as_input(void)
{
    sampler_chain *chain = new_chain(VOCAB, SEED, "");
    assert_ok(sampler_chain_prompt(chain, TOKENS(1, 2, 3)));
    for (int doubling = 0; doubling < 10; doubling++) {
        sampler_history all = sampler_chain_history(chain);
        assert_ok(sampler_chain_prompt(chain, all.tokens, all.count));
    }
    assert_ok(sampler_chain_accept(chain, 4));

    sampler_history all = sampler_chain_history(chain);
    size_t dropped = all.count - 4;
    sampler_history tail = {all.tokens + dropped, all.is_prompt + dropped, 4};
    assert_ok(sampler_chain_set_history(chain, tail));
    check_history(chain, TOKENS(1, 2, 3, 4), "pppo");
    sampler_chain_free(chain);
}

static void a_million_tokens_of_history_are_all_counted(void)
{
    enum { LENGTH = 1 << 20 };
    sampler_token *zeros = new_array(LENGTH, sizeof *zeros);
    sampler_chain *chain = new_chain(2, SEED, "freq_presence(1, last_n=-1)");
    assert_ok(sampler_chain_prompt(chain, zeros, LENGTH));
    assert_probs(chain, FLOATS(LENGTH, 0), FLOATS(0.5F, 0.5F));
    sampler_chain_free(chain);
    free(zeros);
}

static void a_new_history_leaves_mu_and_the_random_position_alone(void)
{
    sampler_chain *chain = new_chain(VOCAB, SEED, "temperature(6) | mirostat_v2");
    generate(chain);
    sampler_chain *clone = sampler_chain_clone(chain);
    sampler_history history = {.tokens = (const sampler_token[]){8, 9}, .count = 2};
    assert_ok(sampler_chain_set_history(chain, history));
    check_history(chain, TOKENS(8, 9), "oo");
    assert_near(mu(chain), mu(clone), 0);
    assert_true(same_run(generate(chain), generate(clone)));
    sampler_chain_free(clone);
    sampler_chain_free(chain);
}

static void rollback_restores_every_earlier_step(void)
{
    sampler_chain *chain = new_chain(VOCAB, SEED, stateful);
    generate(chain);
    double mu_before = mu(chain);
    struct run first = generate(chain);
    assert_true(mu(chain) != mu_before);

    assert_ok(sampler_chain_rollback(chain, 1));
    assert_ok(sampler_chain_rollback(chain, STEPS - 1));
    assert_int_equal(sampler_chain_history(chain).count, STEPS);
    assert_near(mu(chain), mu_before, 0);
    assert_true(same_run(generate(chain), first));
    sampler_chain_free(chain);
}

static void a_rollback_of_nothing_does_nothing(void)
{
    sampler_chain *chain = new_chain(VOCAB, SEED, "sequential");
    assert_int_equal(draw(chain, FLOATS(0, 0, 0)), 0);
    assert_ok(sampler_chain_rollback(chain, 0));
    assert_int_equal(draw(chain, FLOATS(0, 0, 0)), 1);
    sampler_chain_free(chain);
}

/* Exactly the accepts from here on can be undone. */
static void check_barrier(sampler_chain *chain)
{
    assert_ok(sampler_chain_accept(chain, 1));
    assert_refused(chain, sampler_chain_rollback(chain, 2), SAMPLER_ERROR_INVALID, "roll");
    assert_status(sampler_chain_rollback(chain, SIZE_MAX), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_ok(sampler_chain_accept(chain, 1));
}

static void rollback_stops_at_a_prompt_a_new_history_or_a_change_of_stages(void)
{
    sampler_chain *chain = new_chain(VOCAB, SEED, "");
    check_barrier(chain);
    assert_ok(sampler_chain_prompt(chain, TOKENS(2)));
    check_barrier(chain);
    assert_ok(sampler_chain_set_history(chain, sampler_chain_history(chain)));
    check_barrier(chain);
    assert_ok(sampler_chain_add_top_k(chain, 3, 1));
    check_barrier(chain);
    assert_ok(sampler_chain_parse(chain, "mirostat_v2"));
    check_barrier(chain);
    assert_ok(sampler_chain_insert(chain, 0, new_stage(VOCAB, "min_p(0.1)")));
    check_barrier(chain);
    assert_ok(sampler_chain_remove(chain, 0));
    check_barrier(chain);
    assert_ok(sampler_chain_reset(chain));
    check_barrier(chain);
    sampler_chain_free(chain);
}

static void a_failed_change_is_no_barrier(void)
{
    sampler_chain *chain = new_chain(VOCAB, SEED, "");
    assert_ok(sampler_chain_accept(chain, 1));
    assert_status(sampler_chain_parse(chain, "top_k(3) | top_p(7)"), SAMPLER_ERROR_INVALID);
    assert_status(sampler_chain_prompt(chain, TOKENS(VOCAB)), SAMPLER_ERROR_INVALID);
    assert_status(sampler_chain_remove(chain, 0), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_chain_rollback(chain, 1));
    sampler_chain_free(chain);
}

static void reset_starts_afresh_with_the_latest_seed(void)
{
    sampler_chain *fresh = new_chain(VOCAB, SEED + 1, stateful);
    sampler_chain *chain = new_chain(VOCAB, SEED, stateful);
    assert_ok(sampler_chain_prompt(chain, TOKENS(1, 2, 3)));
    generate(chain);
    assert_ok(sampler_chain_reseed(chain, SEED + 1));
    assert_ok(sampler_chain_reset(chain));
    assert_int_equal(sampler_chain_history(chain).count, 0);
    assert_true(same_run(generate(chain), generate(fresh)));
    sampler_chain_free(chain);
    sampler_chain_free(fresh);
}

static void reseed_draws_as_a_chain_made_with_that_seed(void)
{
    sampler_chain *other = new_chain(VOCAB, SEED + 1, "temperature(6)");
    sampler_chain *chain = new_chain(VOCAB, SEED, "temperature(6)");
    assert_false(same_run(generate(chain), generate(other)));
    draw(chain, FLOATS(0, 0));
    assert_ok(sampler_chain_reseed(chain, SEED + 1));
    assert_true(same_run(generate(chain), generate(other)));
    sampler_chain_free(chain);
    sampler_chain_free(other);
}

/* A chain with a prompt, some output, and a draw that awaits its accept. */
static sampler_chain *new_chain_in_mid_step(sampler_token *drawn)
{
    sampler_chain_options options = {.size = sizeof options, .strict = true};
    sampler_chain *chain = sampler_chain_new_with(VOCAB, SEED, &options, NULL, NULL);
    assert_ok(sampler_chain_parse(chain, stateful));
    assert_ok(sampler_chain_set_isa(chain, "scalar"));
    assert_ok(sampler_chain_prompt(chain, TOKENS(1, 2, 3)));
    generate(chain);
    *drawn = draw(chain, FLOATS(0, 1, 2));
    return chain;
}

static void check_clone(sampler_chain *clone, sampler_chain *original, sampler_token drawn)
{
    sampler_token token;
    assert_stages(clone, stateful);
    assert_string_equal(sampler_chain_isa(clone), "scalar");
    assert_status(sampler_chain_sample(clone, FLOATS(0, NAN), &token), SAMPLER_ERROR_INVALID);

    assert_ok(sampler_chain_accept(clone, drawn));
    assert_ok(sampler_chain_accept(original, drawn));
    assert_near(mu(clone), mu(original), 0);
    assert_true(same_run(generate(clone), generate(original)));

    assert_status(sampler_chain_rollback(clone, 2 * STEPS + 2), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_chain_rollback(clone, STEPS + 5));
    assert_ok(sampler_chain_rollback(original, STEPS + 5));
    assert_true(same_run(generate(clone), generate(original)));
}

static void a_clone_goes_on_as_its_original(void)
{
    sampler_token drawn;
    sampler_chain *chain = new_chain_in_mid_step(&drawn);
    sampler_chain *clone = sampler_chain_clone_with(chain, NULL);
    check_clone(clone, chain, drawn);
    sampler_chain_free(clone);
    sampler_chain_free(chain);
}

static void a_copy_is_a_clone_whatever_it_was_before(void)
{
    static const char *const texts[] = {
        "",
        stateful,
        "repetition(3, 2) | protect(7, 8, 9) { freq_presence(2) } | temperature(1) | chain { "
        "mirostat_v2 }",
        "repetition(3) | protect(7) { top_k(2) | top_k(1) } | temperature(1) | chain { mirostat_v1 "
        "}",
        "top_k(1) | top_k(1) | top_k(1) | top_k(1) | top_k(1) | greedy",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        note_case("%s", texts[i]);
        sampler_token drawn;
        sampler_chain *from = new_chain_in_mid_step(&drawn);
        sampler_chain *to = new_chain(VOCAB, SEED + 1, texts[i]);
        generate(to);
        assert_ok(sampler_chain_copy(to, from));
        assert_ok(sampler_chain_copy(to, to));
        check_clone(to, from, drawn);
        sampler_chain_free(to);
        sampler_chain_free(from);
    }
}

static void a_copy_needs_the_same_vocabulary(void)
{
    sampler_chain *from = new_chain(VOCAB, SEED, "greedy");
    sampler_chain *to = new_chain(VOCAB + 1, SEED, "dist");
    assert_refused(to, sampler_chain_copy(to, from), SAMPLER_ERROR_INVALID, "vocab");
    assert_status(sampler_chain_copy(to, NULL), SAMPLER_ERROR_INVALID);
    assert_stages(to, "dist");
    sampler_chain_free(to);
    sampler_chain_free(from);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_history_tells_prompt_from_output),
        TEST(tokens_outside_the_vocabulary_are_refused),
        TEST(a_chain_takes_its_own_history_as_input),
        TEST(a_million_tokens_of_history_are_all_counted),
        TEST(a_new_history_leaves_mu_and_the_random_position_alone),
        TEST(rollback_restores_every_earlier_step),
        TEST(a_rollback_of_nothing_does_nothing),
        TEST(rollback_stops_at_a_prompt_a_new_history_or_a_change_of_stages),
        TEST(a_failed_change_is_no_barrier),
        TEST(reset_starts_afresh_with_the_latest_seed),
        TEST(reseed_draws_as_a_chain_made_with_that_seed),
        TEST(a_clone_goes_on_as_its_original),
        TEST(a_copy_is_a_clone_whatever_it_was_before),
        TEST(a_copy_needs_the_same_vocabulary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
