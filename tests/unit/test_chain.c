/* Making a chain, and what it says about one row. */
#include "support/heap.h"
#include "support/test.h"

static void statuses_have_distinct_names(void)
{
    assert_string_equal(sampler_status_name(SAMPLER_ERROR_NO_CANDIDATE), "no candidate");
    for (sampler_status a = SAMPLER_OK; a <= SAMPLER_ERROR_LIMIT; a++)
        for (sampler_status b = -1; b < a; b++)
            assert_string_not_equal(sampler_status_name(a), sampler_status_name(b));
    assert_non_null(sampler_status_name(INT32_MAX));
}

static void a_new_chain_is_empty(void)
{
    sampler_chain *chain = sampler_chain_new(10, 0);
    assert_int_equal(sampler_chain_vocab_size(chain), 10);
    assert_int_equal(sampler_chain_length(chain), 0);
    assert_int_equal(sampler_chain_history(chain).count, 0);
    assert_int_equal(sampler_chain_row_flags(chain), 0);
    assert_string_equal(sampler_chain_error(chain), "");
    assert_status(sampler_chain_error_details(chain)->status, SAMPLER_OK);
    sampler_chain_free(chain);

    sampler_chain_free(NULL);
    sampler_stage_free(NULL);
    sampler_workspace_free(NULL);
}

static void the_vocabulary_size_is_checked(void)
{
    sampler_error error;
    assert_null(sampler_chain_new(0, 0));
    assert_null(sampler_chain_new_with(0, 0, NULL, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_INVALID);
    assert_contains(error.message, "vocab");
    assert_int_equal(error.line, 0);
    assert_int_equal(error.column, 0);

    assert_null(sampler_chain_new_with(SAMPLER_MAX_VOCAB + 1, 0, NULL, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
}

static void fields_past_the_size_of_options_are_not_read(void)
{
    sampler_chain_options options = {
        .size = offsetof(sampler_chain_options, strict),
        .strict = true,
    };
    sampler_chain *chain = sampler_chain_new_with(2, 0, &options, NULL, NULL);
    assert_int_equal(draw(chain, FLOATS(NAN, 1)), 1);
    sampler_chain_free(chain);
}

static void an_incomplete_allocator_is_refused(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_allocator allocators[] = {heap.allocator, heap.allocator, heap.allocator};
    allocators[0].allocate = NULL;
    allocators[1].release = NULL;
    allocators[2].size = offsetof(sampler_allocator, release);
    for (size_t i = 0; i < COUNT_OF(allocators); i++) {
        sampler_error error;
        assert_null(sampler_chain_new_with(2, 0, NULL, &allocators[i], &error));
        assert_status(error.status, SAMPLER_ERROR_INVALID);
        assert_contains(error.message, "allocator");
    }
}

static void the_instruction_set_can_be_chosen(void)
{
    sampler_chain *chain = new_chain(2, 0, "");
    assert_string_equal(sampler_chain_isa(chain), isa_name(isa_count() - 1));
    for (size_t isa = isa_count(); isa-- > 0;) {
        assert_ok(sampler_chain_set_isa(chain, isa_name(isa)));
        assert_string_equal(sampler_chain_isa(chain), isa_name(isa));
    }
    const char *foreign = strcmp(isa_name(isa_count() - 1), "neon") == 0 ? "avx2" : "neon";
    assert_refused(chain, sampler_chain_set_isa(chain, foreign), SAMPLER_ERROR_UNSUPPORTED,
                   foreign);
    assert_refused(chain, sampler_chain_set_isa(chain, "mmx"), SAMPLER_ERROR_INVALID, "mmx");
    assert_status(sampler_chain_set_isa(chain, NULL), SAMPLER_ERROR_INVALID);
    assert_string_equal(sampler_chain_isa(chain), "scalar");
    sampler_chain_free(chain);
}

static void missing_arguments_are_refused(void)
{
    float row[2] = {0, 1};
    sampler_token token;
    size_t survivors;
    sampler_chain *chain = new_chain(2, 0, "greedy");
    assert_refused(chain, sampler_chain_sample(chain, NULL, 2, &token), SAMPLER_ERROR_INVALID,
                   "logits");
    assert_refused(chain, sampler_chain_sample(chain, row, 2, NULL), SAMPLER_ERROR_INVALID,
                   "token");
    assert_refused(chain, sampler_chain_probs(chain, row, 2, NULL), SAMPLER_ERROR_INVALID, "probs");
    assert_refused(chain, sampler_chain_candidates(chain, row, 2, NULL, 1, &survivors),
                   SAMPLER_ERROR_INVALID, "candidates");
    assert_status(sampler_chain_parse(chain, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_chain_prompt(chain, NULL, 1), SAMPLER_ERROR_INVALID);
    assert_int_equal(draw(chain, row, 2), 1);
    sampler_chain_free(chain);
}

static void an_empty_row_has_no_candidate(void)
{
    const float row[1] = {0};
    sampler_token token;
    sampler_chain *chain = new_chain(2, 0, "top_k(1)");
    assert_refused(chain, sampler_chain_sample(chain, row, 0, &token), SAMPLER_ERROR_NO_CANDIDATE,
                   "row");
    sampler_chain_free(chain);
}

static void rows_may_be_shorter_than_the_vocabulary(void)
{
    sampler_chain *chain = new_chain(1000, 0, "bias(900:50) | protect(2, 901) { top_k(1) }");
    float long_row[1000] = {[901] = 99};
    assert_int_equal(draw(chain, long_row, COUNT_OF(long_row)), 901);
    assert_probs(chain, FLOATS(0, 0, 0), FLOATS(0.5F, 0, 0.5F));
    sampler_chain_free(chain);
}

static void the_flags_describe_the_last_row(void)
{
    float probs[3];
    sampler_chain *chain = new_chain(2, 0, "");
    draw(chain, FLOATS(NAN, INFINITY));
    assert_int_equal(sampler_chain_row_flags(chain), SAMPLER_ROW_NAN | SAMPLER_ROW_INFINITY);
    draw(chain, FLOATS(-INFINITY, 0, NAN)); /* the padding is no part of the row */
    assert_int_equal(sampler_chain_row_flags(chain), 0);
    assert_status(sampler_chain_probs(chain, FLOATS(NAN, NAN), probs), SAMPLER_ERROR_NO_CANDIDATE);
    assert_int_equal(sampler_chain_row_flags(chain), SAMPLER_ROW_NAN);
    sampler_chain_free(chain);
}

static void a_bad_value_is_noticed_anywhere_in_the_row(void)
{
    enum { VOCAB = 300 };
    float row[VOCAB] = {0};
    sampler_chain *chain = new_chain(VOCAB, 0, "greedy");
    for (size_t isa = 0; isa < isa_count(); isa++) {
        assert_ok(sampler_chain_set_isa(chain, isa_name(isa)));
        for (size_t i = 0; i < VOCAB; i++) {
            note_case("token %zu on %s", i, isa_name(isa));
            row[i] = NAN;
            assert_int_equal(draw(chain, row, VOCAB), i == 0 ? 1 : 0);
            assert_int_equal(sampler_chain_row_flags(chain), SAMPLER_ROW_NAN);
            row[i] = INFINITY;
            assert_int_equal(draw(chain, row, VOCAB), i);
            assert_int_equal(sampler_chain_row_flags(chain), SAMPLER_ROW_INFINITY);
            row[i] = 0;
        }
    }
    sampler_chain_free(chain);
}

static void candidates_stop_at_the_capacity(void)
{
    const float row[] = {0, 2, -5, 2, 0};
    sampler_candidate candidates[3] = {[2] = {.token = 77}};
    size_t survivors = 0;
    sampler_chain *chain = new_chain(5, 0, "top_k(4) | temperature(2)");
    assert_ok(sampler_chain_candidates(chain, row, 5, candidates, 2, &survivors));
    assert_int_equal(survivors, 4);
    assert_int_equal(candidates[0].token, 1);
    assert_int_equal(candidates[1].token, 3);
    assert_int_equal(candidates[2].token, 77);
    assert_near(candidates[1].logit, 1, 0);
    assert_near(candidates[1].prob, exp(1) / (2 * exp(1) + 2), 1e-6);

    survivors = 0;
    assert_ok(sampler_chain_candidates(chain, row, 5, NULL, 0, &survivors));
    assert_int_equal(survivors, 4);
    sampler_chain_free(chain);
}

static void previews_and_failures_leave_the_next_draw_alone(void)
{
    enum { VOCAB = 500 };
    const float row[VOCAB] = {0};
    float probs[VOCAB];
    sampler_chain *busy = new_chain(VOCAB, 9, "mirostat_v2(tau=6)");
    sampler_chain *quiet = new_chain(VOCAB, 9, "mirostat_v2(tau=6)");
    for (int step = 0; step < 8; step++) {
        sampler_token token = draw(busy, row, VOCAB);
        assert_int_equal(token, draw(quiet, row, VOCAB));

        sampler_candidate best;
        size_t survivors;
        sampler_token none;
        assert_ok(sampler_chain_probs(busy, row, VOCAB / 2, probs));
        assert_ok(sampler_chain_candidates(busy, row, 3, &best, 1, &survivors));
        assert_status(sampler_chain_sample(busy, FLOATS(NAN), &none), SAMPLER_ERROR_NO_CANDIDATE);
        assert_status(sampler_chain_accept(busy, VOCAB), SAMPLER_ERROR_INVALID);
        if (step % 2 == 0) {
            assert_ok(sampler_chain_accept(busy, token));
            assert_ok(sampler_chain_accept(quiet, token));
        }
    }
    assert_near(parameter(sampler_chain_stage(busy, 0), "mu"),
                parameter(sampler_chain_stage(quiet, 0), "mu"), 0);
    sampler_chain_free(busy);
    sampler_chain_free(quiet);
}

static void a_row_has_its_flags_whatever_the_stages_hide(void)
{
    enum { VOCAB = 6000 };
    static const char *const chains[] = {
        "dist",
        "allow(0..9) | greedy",
        "bias(70:-inf, 5999:-inf) | allow(0..99) | allow(3)",
        "temperature(2) | allow(0..9)",
        "reasoning_budget(0, started=true, end=[1])",
    };
    const struct {
        float logit;
        uint32_t flags;
    } oddities[] = {{NAN, SAMPLER_ROW_NAN}, {INFINITY, SAMPLER_ROW_INFINITY}, {-INFINITY, 0}};

    /* So large that the masked scan's sum overflows, which must raise no flag. */
    float *logits = new_array(VOCAB, sizeof *logits);
    for (size_t i = 0; i < VOCAB; i++)
        logits[i] = i % 2 ? 1e37F : 0;
    for (size_t i = 0; i < COUNT_OF(chains) * COUNT_OF(oddities) * 2 * isa_count(); i++) {
        const char *text = chains[i % COUNT_OF(chains)];
        size_t oddity = i / COUNT_OF(chains) % COUNT_OF(oddities);
        size_t rest = i / COUNT_OF(chains) / COUNT_OF(oddities);
        size_t token = rest % 2 ? 70 : VOCAB - 1;
        note_case("%s on %s, with %g at %zu", text, isa_name(rest / 2), oddities[oddity].logit,
                  token);

        sampler_chain *chain = new_chain(VOCAB, 1, text);
        assert_ok(sampler_chain_set_isa(chain, isa_name(rest / 2)));
        logits[token] = oddities[oddity].logit;
        draw(chain, logits, VOCAB);
        assert_int_equal(sampler_chain_row_flags(chain), oddities[oddity].flags);
        logits[token] = 0;
        sampler_chain_free(chain);
    }
    free(logits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(statuses_have_distinct_names),
        TEST(a_new_chain_is_empty),
        TEST(the_vocabulary_size_is_checked),
        TEST(fields_past_the_size_of_options_are_not_read),
        TEST(an_incomplete_allocator_is_refused),
        TEST(the_instruction_set_can_be_chosen),
        TEST(missing_arguments_are_refused),
        TEST(an_empty_row_has_no_candidate),
        TEST(rows_may_be_shorter_than_the_vocabulary),
        TEST(the_flags_describe_the_last_row),
        TEST(a_bad_value_is_noticed_anywhere_in_the_row),
        TEST(candidates_stop_at_the_capacity),
        TEST(previews_and_failures_leave_the_next_draw_alone),
        TEST(a_row_has_its_flags_whatever_the_stages_hide),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
