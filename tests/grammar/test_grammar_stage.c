/* The grammar as a stage of a chain. */
#include "property/vocabularies.h"
#include "support/grammar.h"
#include "support/rows.h"

enum { A, B, C, END, VOCAB };

static sampler_grammar *new_abc_grammar(const char *regex)
{
    sampler_vocab *vocab = new_vocab(STRINGS("a", "b", "c"));
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_REGEX, regex, NULL);
    sampler_vocab_free(vocab);
    return grammar;
}

static void add_regex(sampler_chain *chain, const char *regex)
{
    sampler_grammar *grammar = new_abc_grammar(regex);
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    sampler_grammar_free(grammar);
}

static sampler_chain *new_regex_chain(const char *regex)
{
    sampler_chain *chain = new_chain(VOCAB, 0, "");
    add_regex(chain, regex);
    return chain;
}

static void assert_only(sampler_chain *chain, sampler_token token)
{
    float expected[VOCAB] = {0};
    expected[token] = 1;
    assert_probs(chain, FLOATS(0, 0, 0, 0), expected, VOCAB);
}

static void the_chain_moves_the_grammar(void)
{
    sampler_chain *chain = new_regex_chain("cab");
    const sampler_token text[] = {C, A, B, END, END};
    for (size_t i = 0; i < COUNT_OF(text); i++)
        assert_int_equal(draw_and_accept(chain, FLOATS(3, 2, 1, 0)), text[i]);
    assert_ok(sampler_chain_rollback(chain, 3));
    assert_only(chain, B);
    assert_ok(sampler_chain_reset(chain));
    assert_only(chain, C);
    sampler_chain_free(chain);
}

static void an_unconstrained_token_is_history_but_not_text(void)
{
    sampler_chain *chain = new_regex_chain("ab");
    assert_ok(sampler_chain_accept_unconstrained(chain, A));
    assert_ok(sampler_chain_accept(chain, A));
    assert_ok(sampler_chain_accept_unconstrained(chain, END));
    assert_int_equal(sampler_chain_history(chain).count, 3);
    assert_only(chain, B);
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_only(chain, B);
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_only(chain, A);
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_only(chain, A);
    sampler_chain_free(chain);
}

static void two_grammars_accept_together_or_not_at_all(void)
{
    sampler_chain *chain = new_regex_chain("[ab]c");
    add_regex(chain, "[bc]+");
    assert_only(chain, B);
    assert_refused(chain, sampler_chain_accept(chain, A), SAMPLER_ERROR_REJECTED, "grammar");
    assert_refused(chain, sampler_chain_accept(chain, C), SAMPLER_ERROR_REJECTED, "grammar");
    assert_only(chain, B);
    assert_ok(sampler_chain_accept(chain, B));
    assert_only(chain, C);
    sampler_chain_free(chain);
}

static void a_clone_goes_its_own_way(void)
{
    sampler_chain *chain = new_regex_chain("a(bb|cc)");
    assert_ok(sampler_chain_accept(chain, A));
    sampler_chain *clone = sampler_chain_clone(chain);
    assert_non_null(clone);
    assert_ok(sampler_chain_accept(chain, B));
    assert_ok(sampler_chain_accept(clone, C));
    assert_only(chain, B);
    sampler_chain_free(chain);
    assert_only(clone, C);
    assert_ok(sampler_chain_rollback(clone, 2));
    assert_only(clone, A);
    sampler_chain_free(clone);
}

static void a_copy_takes_the_grammar_and_the_place(void)
{
    sampler_chain *from = new_regex_chain("abc");
    assert_ok(sampler_chain_accept(from, A));
    sampler_chain *targets[] = {sampler_chain_clone(from), new_regex_chain("c+"),
                                new_chain(VOCAB, 0, "greedy")};
    assert_ok(sampler_chain_accept(from, B));
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        assert_ok(sampler_chain_copy(targets[i], from));
    sampler_chain_free(from);

    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        note_case("target %zu", i);
        assert_only(targets[i], C);
        assert_ok(sampler_chain_rollback(targets[i], 2));
        assert_only(targets[i], A);
        sampler_chain_free(targets[i]);
    }
}

static void ids_past_the_grammars_vocabulary_are_masked(void)
{
    enum { WIDE = 1000 };
    static const float row[WIDE] = {[VOCAB] = 99, [40] = 99, [WIDE - 1] = 99};
    static const float expected[WIDE] = {0.25F, 0.25F, 0.25F, 0.25F};
    sampler_chain *chain = new_chain(WIDE, 0, "");
    add_regex(chain, ".*");
    assert_probs(chain, row, WIDE, expected, WIDE);
    assert_status(sampler_chain_accept(chain, VOCAB), SAMPLER_ERROR_REJECTED);
    assert_ok(sampler_chain_accept_unconstrained(chain, VOCAB));
    sampler_chain_free(chain);
}

static void a_chain_may_be_narrower_than_its_grammar(void)
{
    sampler_chain *chain = new_chain(2, 0, "");
    add_regex(chain, "[bc]c");
    assert_int_equal(draw_and_accept(chain, FLOATS(9, 0, 9, 9)), B);
    sampler_token token;
    assert_refused(chain, sampler_chain_sample(chain, FLOATS(0, 0, 0, 0), &token),
                   SAMPLER_ERROR_NO_CANDIDATE, "grammar");
    sampler_chain_free(chain);
}

static void an_inserted_stage_shows_its_matcher(void)
{
    sampler_chain *chain = new_chain(VOCAB, 0, "greedy");
    assert_refused(chain, sampler_chain_add_grammar(chain, NULL), SAMPLER_ERROR_INVALID, "grammar");
    sampler_grammar *grammar = new_abc_grammar("b");
    assert_status(sampler_chain_add_grammar(chain, grammar), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_chain_insert(chain, 0, sampler_stage_new_grammar(grammar, NULL)));
    sampler_grammar_free(grammar);

    assert_null(sampler_stage_matcher(sampler_chain_find(chain, "greedy")));
    sampler_matcher *matcher = sampler_stage_matcher(sampler_chain_find(chain, "grammar"));
    assert_allowed(matcher, B);
    assert_int_equal(draw_and_accept(chain, FLOATS(9, 0, 9, 9)), B);
    assert_true(sampler_matcher_can_end(matcher));
    assert_ok(sampler_chain_remove(chain, 0));
    assert_int_equal(draw(chain, FLOATS(9, 0, 0, 0)), A);
    sampler_chain_free(chain);
}

/* A stage that puts every question to the grammar's matcher, from each callback of an accept. */
struct questioner {
    sampler_grammar *grammar;
    sampler_matcher *matcher;
    size_t rounds;
};

static void ask_everything(struct questioner *questioner)
{
    sampler_matcher *matcher = questioner->matcher;
    uint32_t bits;
    size_t length;
    char forced[4];
    assert_ok(sampler_matcher_validate(matcher, TOKENS(A, B, C), &length));
    for (sampler_token token = -1; token <= VOCAB; token++)
        sampler_matcher_check(matcher, token);
    assert_ok(sampler_matcher_forced(matcher, forced, sizeof forced, &length));
    sampler_matcher_free(sampler_matcher_clone(matcher));
    sampler_grammar_flush(questioner->grammar);
    assert_ok(sampler_matcher_mask(matcher, &bits, 1));
    questioner->rounds++;
}

static sampler_status ask_in_sample(void *state, sampler_set *set)
{
    (void)set;
    ask_everything(state);
    return SAMPLER_OK;
}

static sampler_status ask_in_check(void *state, sampler_token token, sampler_error *error)
{
    (void)token;
    (void)error;
    ask_everything(state);
    return SAMPLER_OK;
}

static void ask_in_accept(void *state, sampler_token token)
{
    (void)token;
    ask_everything(state);
}

static void no_question_changes_what_follows(void)
{
    static const sampler_vtable vtable = {.size = sizeof vtable,
                                          .sample = ask_in_sample,
                                          .check = ask_in_check,
                                          .accept = ask_in_accept};
    static const sampler_token text[] = {A, B, A, B, A, B, C, END};
    for (size_t place = 0; place < 2; place++) {
        note_case("the questions come from stage %zu", place);
        struct questioner questioner = {.grammar = new_abc_grammar("(ab){3}c")};
        sampler_chain *chain = new_chain(VOCAB, 0, "");
        assert_ok(sampler_chain_add_grammar(chain, questioner.grammar));
        questioner.matcher = sampler_stage_matcher(sampler_chain_stage(chain, 0));
        sampler_stage *stage = sampler_stage_new(&vtable, &questioner, NULL, NULL);
        assert_ok(sampler_chain_insert(chain, place, stage));

        for (size_t i = 0; i < COUNT_OF(text); i++)
            assert_int_equal(draw_and_accept(chain, FLOATS(0, 0, 0, 0)), text[i]);
        assert_int_equal(questioner.rounds, 3 * COUNT_OF(text));
        sampler_chain_free(chain);
        sampler_grammar_free(questioner.grammar);
    }
}

static void a_stage_works_outside_a_chain(void)
{
    sampler_grammar *grammar = new_abc_grammar("b[ac]");
    sampler_stage *stage = sampler_stage_new_grammar(grammar, NULL);
    sampler_grammar_free(grammar);
    assert_status(sampler_stage_accept(stage, A, NULL), SAMPLER_ERROR_REJECTED);
    assert_ok(sampler_stage_accept(stage, B, NULL));

    sampler_token tokens[] = {C, 77, B, A};
    float logits[] = {1, 2, 3, 4};
    sampler_array array = {tokens, logits, COUNT_OF(tokens), false};
    assert_ok(sampler_stage_apply(stage, &array, NULL, NULL, NULL));
    assert_int_equal(array.count, 2);
    assert_int_equal(tokens[0], C);
    assert_int_equal(tokens[1], A);
    assert_ok(sampler_stage_reset(stage, NULL));
    assert_allowed(sampler_stage_matcher(stage), B);
    sampler_stage_free(stage);
}

/* A chain without a grammar gets the same row, masked by a separate matcher. */
static void compare_with_masking_first(struct random *random, sampler_grammar *grammar,
                                       size_t count, const char *isa)
{
    static const char stages[] = "repetition(1.2) | top_p(0.9) | temperature(3)";
    sampler_chain *plain = new_chain(count, 7, stages);
    sampler_chain *chain = new_chain(count, 7, stages);
    assert_ok(sampler_chain_insert(chain, 0, sampler_stage_new_grammar(grammar, NULL)));
    assert_ok(sampler_chain_set_isa(chain, isa));
    sampler_matcher *matcher = new_matcher(grammar);
    float *row = new_array(count, sizeof *row);
    uint32_t *bits = new_array(mask_words(count), sizeof *bits);

    for (size_t step = 0; step < 100; step++) {
        fill_model_row(random, row, count);
        sampler_token token = draw_and_accept(chain, row, count);
        assert_ok(sampler_matcher_mask(matcher, bits, mask_words(count)));
        for (size_t i = 0; i < count; i++)
            row[i] = mask_has(bits, i) ? row[i] : -INFINITY;
        assert_int_equal(draw_and_accept(plain, row, count), token);
        accept_tokens(matcher, TOKENS(token));
    }
    free(bits);
    free(row);
    sampler_matcher_free(matcher);
    sampler_chain_free(chain);
    sampler_chain_free(plain);
}

static void sparse_and_dense_masks_draw_as_a_masked_row_does(void)
{
    struct random random = {1};
    struct vocabulary vocabulary = wordy_vocabulary(&random);
    sampler_grammar *grammar =
        new_grammar(vocabulary.vocab, SAMPLER_REGEX, "(\"[ !#-~]{3,12}\":[0-9]{2},){999}", NULL);
    for (size_t isa = 0; isa < isa_count(); isa++)
        compare_with_masking_first(&random, grammar, vocabulary.count, isa_name(isa));
    sampler_grammar_free(grammar);
    vocabulary_free(&vocabulary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_chain_moves_the_grammar),
        TEST(an_unconstrained_token_is_history_but_not_text),
        TEST(two_grammars_accept_together_or_not_at_all),
        TEST(a_clone_goes_its_own_way),
        TEST(a_copy_takes_the_grammar_and_the_place),
        TEST(ids_past_the_grammars_vocabulary_are_masked),
        TEST(a_chain_may_be_narrower_than_its_grammar),
        TEST(an_inserted_stage_shows_its_matcher),
        TEST(no_question_changes_what_follows),
        TEST(a_stage_works_outside_a_chain),
        TEST(sparse_and_dense_masks_draw_as_a_masked_row_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
