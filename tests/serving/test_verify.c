/* What verifying a draft emits, and what it leaves in the chain. */
#include "support/grammar.h"
#include "support/heap.h"
#include "support/rows.h"
#include "support/serving.h"

enum { MAX_EMITTED = 8 };

/* The tokens of a DRAFT, and their count. */
#define PROPOSING(...)                                                                             \
    .tokens = (const sampler_token[]){__VA_ARGS__},                                                \
    .count = COUNT_OF(((const sampler_token[]){__VA_ARGS__}))

struct emitted {
    sampler_token tokens[MAX_EMITTED];
    size_t count;
};

static sampler_status try_verify(sampler_chain *chain, const float *rows, size_t stride,
                                 const sampler_draft *draft, struct emitted *emitted)
{
    sampler_row *first = ROW(.logits = rows, .count = sampler_chain_vocab_size(chain));
    return sampler_chain_verify(chain, first, stride, draft, emitted->tokens, &emitted->count);
}

static struct emitted verify(sampler_chain *chain, const float *rows, size_t stride,
                             const sampler_draft *draft)
{
    struct emitted emitted;
    assert_ok(try_verify(chain, rows, stride, draft, &emitted));
    return emitted;
}

static void check_emitted(struct emitted emitted, const sampler_token *tokens, size_t count)
{
    assert_int_equal(emitted.count, count);
    assert_memory_equal(emitted.tokens, tokens, count * sizeof *tokens);
}

static double mu_of(sampler_chain *chain)
{
    return parameter(sampler_chain_find(chain, "mirostat_v2"), "mu");
}

/* ---- What is emitted ------------------------------------------------------------------------ */

static void a_greedy_target_keeps_exactly_its_own_tokens(void)
{
    static const float rows[] = {0, 9, 0, NAN, 0, 0, 9, NAN, 9, 0, 0, NAN};
    for (sampler_verification method = 0; method <= SAMPLER_VERIFY_BLOCK; method++) {
        sampler_chain *chain = new_chain(3, 0, "greedy");
        sampler_draft *right = DRAFT(PROPOSING(1, 2), .method = method);
        sampler_draft *wrong = DRAFT(PROPOSING(1, 0), .method = method);
        check_emitted(verify(chain, rows, 4, right), TOKENS(1, 2, 0));
        check_emitted(verify(chain, rows, 4, wrong), TOKENS(1, 2));
        check_emitted(verify(chain, rows, 4, DRAFT(.method = method)), TOKENS(1));
        assert_int_equal(sampler_chain_history(chain).count, 6);
        sampler_chain_free(chain);
    }
}

static void rows_may_be_sparse_and_of_16_bits(void)
{
    const uint16_t logits[] = {0, to_half(SAMPLER_BF16, 60), to_half(SAMPLER_BF16, 60), 0};
    sampler_row *first = ROW(.logits = logits, .count = 2, .type = SAMPLER_BF16,
                             .tokens = (sampler_token[]){7, 5, 3, 9});
    struct emitted emitted;
    sampler_chain *chain = new_chain(10, 0, "");
    sampler_draft *draft = DRAFT(PROPOSING(5));
    assert_ok(sampler_chain_verify(chain, first, 2, draft, emitted.tokens, &emitted.count));
    check_emitted(emitted, TOKENS(5, 3));

    assert_ok(sampler_chain_parse(chain, "allow(5)"));
    assert_refused(chain,
                   sampler_chain_verify(chain, first, 2, draft, emitted.tokens, &emitted.count),
                   SAMPLER_ERROR_NEED_FULL_ROW, "row 1");
    assert_int_equal(sampler_chain_history(chain).count, 2);
    sampler_chain_free(chain);
}

static void a_draft_from_the_target_itself_always_passes(void)
{
    static const float row[] = {0, 0, -INFINITY, 0, 0};
    sampler_distribution own = {(const float[]){0.25F, 0.25F, 0, 0.25F, 0.25F}, NULL, 5};
    sampler_distribution drawn_from[] = {own, own, own};
    sampler_chain *chain = new_chain(5, 0, "");
    for (size_t i = 0; i < 100; i++) {
        sampler_draft *draft = DRAFT(PROPOSING(4, 0, 3), .drawn_from = drawn_from);
        assert_int_equal(verify(chain, row, 0, draft).count, 4);
    }
    sampler_chain_free(chain);
}

static void a_token_that_either_side_rules_out_never_passes(void)
{
    static const float row[] = {0, -INFINITY, -INFINITY};
    sampler_distribution mostly_0 = {(const float[]){1, 1e-30F, 0}, NULL, 3};
    sampler_distribution only_2 = {(const float[]){1}, (const sampler_token[]){2}, 1};
    sampler_chain *chain = new_chain(3, 0, "");
    check_emitted(verify(chain, row, 0, DRAFT(PROPOSING(1), .drawn_from = &mostly_0)), TOKENS(0));
    check_emitted(verify(chain, row, 0, DRAFT(PROPOSING(0), .drawn_from = &only_2)), TOKENS(0));
    sampler_chain_free(chain);
}

static void matching_writes_the_text_that_sampling_does(void)
{
    static const float row[] = {2, 1, 0};
    sampler_chain *chain = new_chain(3, 5, "repetition(1.2, 2) | mirostat_v2(1.2)");
    sampler_chain *plain = sampler_chain_clone(chain);
    for (size_t round = 0; round < 100; round++) {
        sampler_draft *draft = DRAFT(PROPOSING(0, 0, 1), .method = SAMPLER_VERIFY_MATCH);
        struct emitted emitted = verify(chain, row, 0, draft);
        for (size_t i = 0; i < emitted.count; i++)
            assert_int_equal(emitted.tokens[i], draw_and_accept(plain, row, 3));
    }
    assert_near(mu_of(chain), mu_of(plain), 0);
    sampler_chain_free(plain);
    sampler_chain_free(chain);
}

static void mirostat_moves_as_if_it_had_drawn_each_token(void)
{
    static const float row[] = {2, 1, 0, -1};
    sampler_chain *chain = new_chain(4, 5, "mirostat_v2(1.5, 0.3)");
    sampler_chain *plain = sampler_chain_clone(chain);
    for (size_t round = 0; round < 100; round++) {
        struct emitted emitted = verify(chain, row, 0, DRAFT(PROPOSING(0, 1)));
        for (size_t i = 0; i < emitted.count; i++) {
            for (size_t tries = 0; draw(plain, row, 4) != emitted.tokens[i]; tries++)
                assert_true(tries < 10000);
            assert_ok(sampler_chain_accept(plain, emitted.tokens[i]));
        }
        assert_near(mu_of(chain), mu_of(plain), 0);
    }
    sampler_chain_free(plain);
    sampler_chain_free(chain);
}

static void it_stops_at_the_end_token_and_can_roll_back_over_it(void)
{
    enum { A, END };
    static const float rows[] = {60, 0, 0, 60, 60, 0, 60, 0};
    sampler_vocab *vocab = new_vocab(STRINGS("a"));
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_GBNF, "root ::= \"a\"+", NULL);
    sampler_chain *inner = new_chain(2, 0, "");
    sampler_chain *chain = new_chain(2, 0, "freq_presence(1)");
    assert_ok(sampler_chain_add_grammar(inner, grammar));
    assert_ok(sampler_chain_add_chain(chain, inner));
    sampler_chain *plain = sampler_chain_clone(chain);

    check_emitted(verify(chain, rows, 2, DRAFT(PROPOSING(A, END, A))), TOKENS(A, END));
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_allowed(matcher_of(chain), A, END);
    assert_ok(sampler_chain_accept(plain, A));
    for (size_t i = 0; i < 30; i++)
        assert_int_equal(draw(chain, FLOATS(1, 0)), draw(plain, FLOATS(1, 0)));

    sampler_chain_free(plain);
    sampler_chain_free(chain);
    sampler_chain_free(inner);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

/* ---- Failures ------------------------------------------------------------------------------- */

static const float flat_row[] = {0, 0, 0, 0};

/* Frees the clone. Accepting `pending` shows whether mirostat still remembers drawing it. */
static void check_unchanged(sampler_chain *chain, sampler_chain *clone, sampler_token pending)
{
    sampler_chain *ahead[] = {sampler_chain_clone(chain), sampler_chain_clone(clone)};
    for (size_t i = 0; i < 20; i++)
        assert_int_equal(draw(ahead[0], flat_row, 4), draw(ahead[1], flat_row, 4));
    assert_int_equal(sampler_chain_history(chain).count, sampler_chain_history(clone).count);
    assert_ok(sampler_chain_accept(chain, pending));
    assert_ok(sampler_chain_accept(clone, pending));
    assert_near(mu_of(chain), mu_of(clone), 0);
    sampler_chain_free(ahead[0]);
    sampler_chain_free(ahead[1]);
    sampler_chain_free(clone);
}

static void a_bad_row_takes_back_the_tokens_before_it(void)
{
    static const float rows[] = {60, 0, 0, 0, 0, 60, 0, 0, NAN, NAN, NAN, NAN};
    sampler_chain *chain = new_chain(4, 3, "repetition(1.1) | chain { mirostat_v2(3, 0.5) }");
    for (size_t draws = 0; draws < 4; draws++) {
        sampler_token pending = 0;
        for (size_t i = 0; i < draws; i++)
            pending = draw(chain, flat_row, 4);
        sampler_chain *clone = sampler_chain_clone(chain);
        struct emitted emitted = {.count = 99};
        assert_refused(chain, try_verify(chain, rows, 4, DRAFT(PROPOSING(0, 1)), &emitted),
                       SAMPLER_ERROR_NO_CANDIDATE, "row 2");
        assert_int_equal(emitted.count, 99);
        assert_int_equal(sampler_chain_row_flags(chain), SAMPLER_ROW_NAN);
        check_unchanged(chain, clone, pending);
    }
    assert_status(sampler_chain_rollback(chain, 5), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_chain_rollback(chain, 4));
    sampler_chain_free(chain);
}

static sampler_status leave_alone(void *state, sampler_set *set)
{
    (void)state;
    (void)set;
    return SAMPLER_OK;
}

static sampler_status refuse_if_told(void *state, sampler_token token, sampler_error *error)
{
    (void)token;
    (void)error;
    return *(const bool *)state ? SAMPLER_ERROR_REJECTED : SAMPLER_OK;
}

static void a_refused_accept_leaves_no_draw_behind(void)
{
    bool refuses = true;
    sampler_chain *chain = new_chain(4, 0, "");
    assert_ok(sampler_chain_add_custom(
        chain, SIZED(sampler_vtable, .sample = leave_alone, .check = refuse_if_told), &refuses));
    assert_ok(sampler_chain_parse(chain, "mirostat_v2(3, 0.5)"));
    sampler_chain *clone = sampler_chain_clone(chain);
    struct emitted emitted;
    assert_refused(chain,
                   try_verify(chain, (float[]){0, 60, 0, 0}, 0, DRAFT(PROPOSING(1)), &emitted),
                   SAMPLER_ERROR_REJECTED, "row 0");
    refuses = false;
    check_unchanged(chain, clone, 1);
    sampler_chain_free(chain);
}

static void count_accepts(void *state, sampler_token token)
{
    (void)token;
    ++*(size_t *)state;
}

static void a_stage_without_rollback_is_refused_before_anything_runs(void)
{
    size_t accepts = 0;
    struct emitted emitted;
    sampler_chain *chain = new_chain(4, 0, "");
    assert_ok(sampler_chain_add_custom(
        chain,
        SIZED(sampler_vtable, .name = "tally", .sample = leave_alone, .accept = count_accepts),
        &accepts));
    assert_refused(chain, try_verify(chain, flat_row, 0, DRAFT(PROPOSING(1)), &emitted),
                   SAMPLER_ERROR_UNSUPPORTED, "tally");
    assert_int_equal(accepts, 0);
    sampler_chain_free(chain);
}

static void check_invalid(const sampler_draft *draft, size_t stride, const char *word)
{
    struct emitted emitted;
    sampler_chain *chain = new_chain(4, 0, "");
    assert_refused(chain, try_verify(chain, flat_row, stride, draft, &emitted),
                   SAMPLER_ERROR_INVALID, word);
    assert_int_equal(sampler_chain_history(chain).count, 0);
    sampler_chain_free(chain);
}

static void check_invalid_second(sampler_distribution second, const char *word)
{
    sampler_distribution drawn_from[] = {{(const float[]){1}, NULL, 1}, second};
    check_invalid(DRAFT(PROPOSING(0, 0), .drawn_from = drawn_from), 0, "drawn_from[1]");
    check_invalid(DRAFT(PROPOSING(0, 0), .drawn_from = drawn_from), 0, word);
}

static void a_bad_draft_is_refused_by_name(void)
{
    check_invalid(NULL, 0, "draft is NULL");
    check_invalid(&(sampler_draft){0}, 0, "size");
    check_invalid(DRAFT(.count = 1), 0, "tokens is NULL");
    check_invalid(DRAFT(PROPOSING(0, 4)), 0, "token 4");
    check_invalid(DRAFT(PROPOSING(-1)), 0, "token -1");
    check_invalid(DRAFT(.method = 3), 0, "method");
    check_invalid(DRAFT(.options = ASKING(.raw_logprob = true)), 0, "result is NULL");
    check_invalid(DRAFT(.results = SIZED(sampler_result, .token = 0),
                        .options = ASKING(.random = &(double){0})),
                  0, "random");
    check_invalid(DRAFT(PROPOSING(0)), SIZE_MAX, "stride");

    const float halves[] = {0.5F, 0.5F};
    check_invalid_second((sampler_distribution){NULL, NULL, 2}, "probs is NULL");
    check_invalid_second((sampler_distribution){halves, NULL, 0}, "count");
    check_invalid_second((sampler_distribution){halves, TOKENS(2, 2)}, "twice");
    check_invalid_second((sampler_distribution){halves, TOKENS(2, -3)}, "token -3");

    static const float flaws[] = {NAN, -0.1F, 2, INFINITY};
    for (size_t place = 0; place < 37; place++) {
        float probs[37] = {0};
        probs[place] = flaws[place % COUNT_OF(flaws)];
        check_invalid_second((sampler_distribution){probs, NULL, 37}, "from 0 to 1");
    }
}

/* ---- Memory --------------------------------------------------------------------------------- */

static void a_reserved_chain_allocates_nothing(void)
{
    enum { COUNT = 2000, ROUNDS = 200 };
    static float row[COUNT];
    static float probs[COUNT];
    fill_model_row(&(struct random){1}, row, COUNT);
    assert_ok(sampler_softmax(row, COUNT, probs));
    sampler_distribution drawn_from[] = {{probs, NULL, COUNT}, {probs, TOKENS(6, 5)}};

    struct heap heap;
    heap_init(&heap);
    sampler_chain *chain = new_chain_on(&heap, COUNT, 0, "repetition(1.1) | mirostat_v2");
    assert_ok(sampler_chain_reserve(chain, 3 * ROUNDS));
    heap_refuse_all(&heap);
    for (size_t round = 0; round < ROUNDS; round++) {
        if (round % 2)
            draw(chain, row, COUNT);
        verify(chain, row, 0, DRAFT(PROPOSING(5, 6), .drawn_from = drawn_from));
    }
    assert_int_equal(heap.refusals, 0);
    sampler_chain_free(chain);
}

/* ---- A constraint of the user's own ---------------------------------------------------------- */

/* It borrows its state, which counts the steps that it has seen, and ends with the second. */
static sampler_status count_step(void *state, sampler_set *set)
{
    (void)set;
    ++*(size_t *)state;
    return SAMPLER_OK;
}

static bool has_seen_two_steps(const void *state)
{
    return *(const size_t *)state >= 2;
}

static size_t emitted_under_own_constraint(size_t vtable_size, size_t depth)
{
    size_t steps = 0;
    sampler_vtable vtable = {
        .size = vtable_size, .sample = count_step, .has_ended = has_seen_two_steps};
    sampler_chain *chain = sampler_chain_new(3, 0);
    assert_ok(sampler_chain_add_custom(chain, &vtable, &steps));
    for (size_t level = 0; level < depth; level++) {
        sampler_chain *outer = sampler_chain_new(3, 0);
        assert_ok(level == 0 ? sampler_chain_add_protect(outer, TOKENS(0), chain)
                             : sampler_chain_add_chain(outer, chain));
        sampler_chain_free(chain);
        chain = outer;
    }
    assert_ok(sampler_chain_add_greedy(chain));

    size_t count = verify(chain, (const float[]){0, 9, 0}, 0, DRAFT(PROPOSING(1, 1, 1, 1))).count;
    assert_int_equal(sampler_chain_history(chain).count, count);
    sampler_chain_free(chain);
    return count;
}

static void a_constraint_of_ones_own_stops_it_at_any_depth(void)
{
    for (size_t depth = 0; depth < 3; depth++)
        assert_int_equal(emitted_under_own_constraint(sizeof(sampler_vtable), depth), 2);
}

static void a_vtable_that_ends_before_has_ended_never_stops_it(void)
{
    assert_int_equal(emitted_under_own_constraint(offsetof(sampler_vtable, has_ended), 0), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_greedy_target_keeps_exactly_its_own_tokens),
        TEST(rows_may_be_sparse_and_of_16_bits),
        TEST(a_draft_from_the_target_itself_always_passes),
        TEST(a_token_that_either_side_rules_out_never_passes),
        TEST(matching_writes_the_text_that_sampling_does),
        TEST(mirostat_moves_as_if_it_had_drawn_each_token),
        TEST(it_stops_at_the_end_token_and_can_roll_back_over_it),
        TEST(a_bad_row_takes_back_the_tokens_before_it),
        TEST(a_refused_accept_leaves_no_draw_behind),
        TEST(a_stage_without_rollback_is_refused_before_anything_runs),
        TEST(a_bad_draft_is_refused_by_name),
        TEST(a_reserved_chain_allocates_nothing),
        TEST(a_constraint_of_ones_own_stops_it_at_any_depth),
        TEST(a_vtable_that_ends_before_has_ended_never_stops_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
