/*
 * One seed, one text: fixed lists of tokens that hold on every platform and instruction set, and
 * whatever a stage that changes nothing does with the set.
 *
 * The generator and the order of a draw never change between releases. A change to a weight's last
 * bit may move a rare token here; anything more is a break.
 */
#include "support/rows.h"
#include "support/test.h"

enum { VOCAB = 5003, STEPS = 12, SEED = 42 };

static const struct pinned {
    const char *text;
    sampler_token tokens[STEPS];
} pinned[] = {
    {"greedy", {1745, 2039, 1014, 2380, 1749, 1679, 1692, 2843, 3007, 1130, 1861, 1207}},
    {"temperature(2.5) | dist",
     {2060, 934, 2306, 2029, 921, 2508, 2749, 2567, 3068, 1130, 385, 1888}},
    {"repetition(1.3) | top_k(40) | top_p(0.95) | min_p(0.01) | temperature(3)",
     {1745, 463, 1014, 2085, 1115, 3053, 2878, 2355, 3007, 1130, 385, 2236}},
    {"temperature(2.2) | freq_presence(0.5, 0.5) | top_p(0.9) | dist",
     {1863, 1074, 1674, 2064, 955, 2504, 2487, 2621, 3059, 1130, 385, 1888}},
    {"mask(100..2999, 4000..5002) | bias(150:9, 4500:-inf) | temperature(1.9) | typical(0.9)",
     {1745, 463, 1014, 1591, 786, 2120, 1692, 2184, 2705, 1130, 385, 1366}},
    {"temperature(3) | protect(7, 2048) { tail_free(0.99) } | temperature(0.7)",
     {1854, 1262, 1667, 2050, 955, 2539, 2354, 2601, 3021, 1130, 385, 1839}},
    {"temperature(2) | mirostat_v1(tau=6)",
     {1789, 1301, 1014, 2085, 961, 2532, 2354, 2621, 3007, 1130, 385, 1786}},
    {"temperature(2) | mirostat_v2(tau=6)",
     {1789, 1736, 1014, 2085, 961, 2555, 2354, 2626, 3007, 1130, 385, 1786}},

    /* Between them, these use every other sampler. */
    {"dry(2, allowed_length=0, breakers=[385]) | no_repeat_ngram(1) | temperature(3) | top_a(0.5)",
     {2112, 463, 2096, 2001, 912, 2494, 2603, 2551, 3074, 1130, 385, 1913}},
    {"min_tokens(2, end=[1745, 2039]) | sequence_bias(7:12, [1130, 385]:-inf) | top_n_sigma(5) | "
     "temperature(4)",
     {2172, 463, 2525, 1959, 884, 2477, 2749, 2502, 3108, 1417, 385, 1888}},
    {"dynamic_temperature(2.5, 1, 0.5) | epsilon(0.0002) | xtc(0.5, 0.02, spared=[1014])",
     {2019, 1736, 1014, 2064, 937, 2513, 2232, 2626, 3068, 1417, 350, 1958}},
    {"smoothing(0.01, 1.1) | eta(0.0004) | dist",
     {2256, 463, 2622, 1993, 878, 2463, 2749, 2519, 3150, 1987, 383, 1897}},
    {"guidance(0.6) | min_p(0.002) | adaptive_p(0.2, 0.5)",
     {2112, 463, 2307, 2025, 869, 2354, 2878, 2657, 1987, 1987, 437, 2268}},
    {"reasoning_budget(3, started=true, message=[8], end=[9, 10]) | allow(0..3999) | sequential",
     {0, 1, 2, 8, 9, 10, 6, 7, 8, 9, 10, 11}},
};

static float rows[STEPS][VOCAB];

static int make_rows(void **state)
{
    struct random random = {SEED};
    for (size_t step = 0; step < STEPS; step++) {
        fill_model_row(&random, rows[step], VOCAB);
        for (size_t i = 0; step % 3 == 2 && i < VOCAB; i++)
            rows[step][i] = to_bf16(rows[step][i] - 100);
    }
    return print_isas(state);
}

/* ---- Stages that change nothing ------------------------------------------------------------- */

static sampler_status read_arrays(void *state, sampler_set *set)
{
    (void)state;
    assert_true(sampler_set_read(set).count > 0);
    return SAMPLER_OK;
}

static sampler_status sort_arrays(void *state, sampler_set *set)
{
    (void)state;
    assert_true(sampler_set_sort(set).sorted);
    return SAMPLER_OK;
}

static sampler_status edit_nothing(void *state, sampler_set *set)
{
    (void)state;
    assert_true(sampler_set_edit(set)->count > 0);
    return SAMPLER_OK;
}

static sampler_status reverse_arrays(void *state, sampler_set *set)
{
    (void)state;
    sampler_array *array = sampler_set_edit(set);
    for (size_t low = 0, high = array->count - 1; low < high; low++, high--) {
        sampler_token token = array->tokens[low];
        float logit = array->logits[low];
        array->tokens[low] = array->tokens[high];
        array->logits[low] = array->logits[high];
        array->tokens[high] = token;
        array->logits[high] = logit;
    }
    return SAMPLER_OK;
}

static sampler_status read_statistics(void *state, sampler_set *set)
{
    (void)state;
    assert_true(sampler_set_entropy(set) >= 0);
    assert_true(sampler_set_peek(set, 5).count > 0);
    assert_true(sampler_set_random(set) < 1);
    return SAMPLER_OK;
}

static const sampler_vtable idle_stages[] = {
    {.size = sizeof(sampler_vtable), .name = "read", .sample = read_arrays},
    {.size = sizeof(sampler_vtable), .name = "sort", .sample = sort_arrays},
    {.size = sizeof(sampler_vtable), .name = "edit", .sample = edit_nothing},
    {.size = sizeof(sampler_vtable), .name = "reverse", .sample = reverse_arrays},
    {.size = sizeof(sampler_vtable), .name = "statistics", .sample = read_statistics},
};

/* ---- Tests ---------------------------------------------------------------------------------- */

static sampler_row row_for_step(size_t step)
{
    const float *next = rows[(step + 1) % STEPS];
    return (sampler_row){
        .size = sizeof(sampler_row), .logits = rows[step], .count = VOCAB, .guidance = next};
}

static void check_tokens(sampler_chain *chain, const struct pinned *expected)
{
    sampler_token tokens[STEPS];
    for (size_t step = 0; step < STEPS; step++) {
        sampler_row row = row_for_step(step);
        sampler_result result = {.size = sizeof result};
        assert_ok(sampler_chain_sample_row(chain, &row, NULL, &result));
        assert_ok(sampler_chain_accept(chain, result.token));
        tokens[step] = result.token;
    }
    if (memcmp(tokens, expected->tokens, sizeof tokens) != 0) {
        for (size_t step = 0; step < STEPS; step++)
            print_error("%d%s", (int)tokens[step], step + 1 < STEPS ? ", " : "\n");
        fail_msg("these are not the pinned tokens of \"%s\"", expected->text);
    }
}

static void tokens_hold_on_every_instruction_set(void)
{
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        for (size_t isa = 0; isa < isa_count(); isa++) {
            note_case("%s", isa_name(isa));
            sampler_chain *chain = new_chain(VOCAB, SEED, pinned[i].text);
            assert_ok(sampler_chain_set_isa(chain, isa_name(isa)));
            check_tokens(chain, &pinned[i]);
            sampler_chain_free(chain);
        }
    }
}

static void check_same_probs(sampler_chain *a, sampler_chain *b)
{
    static float probs[2][VOCAB];
    sampler_row row = row_for_step(0);
    assert_ok(sampler_chain_probs_row(a, &row, probs[0]));
    assert_ok(sampler_chain_probs_row(b, &row, probs[1]));
    assert_memory_equal(probs[0], probs[1], sizeof probs[0]);
}

static void check_idle_stage_anywhere(const struct pinned *expected, const sampler_vtable *idle,
                                      const char *isa)
{
    sampler_chain *plain = new_chain(VOCAB, SEED, expected->text);
    for (size_t index = 0; index <= sampler_chain_length(plain); index++) {
        note_case("%s at %zu on %s", idle->name, index, isa);
        sampler_chain *chain = new_chain(VOCAB, SEED, expected->text);
        assert_ok(sampler_chain_set_isa(chain, isa));
        sampler_stage *stage = sampler_stage_new(idle, NULL, NULL, NULL);
        if (sampler_chain_insert(chain, index, stage) == SAMPLER_OK) {
            check_same_probs(chain, plain);
            check_tokens(chain, expected);
        } else {
            assert_int_equal(index, sampler_chain_length(plain)); /* after a selector */
            sampler_stage_free(stage);
        }
        sampler_chain_free(chain);
    }
    sampler_chain_free(plain);
}

static void tokens_hold_with_an_idle_stage_anywhere(void)
{
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        for (size_t idle = 0; idle < COUNT_OF(idle_stages); idle++)
            for (size_t isa = 0; isa < isa_count(); isa++)
                check_idle_stage_anywhere(&pinned[i], &idle_stages[idle], isa_name(isa));
    }
}

static void tokens_hold_in_a_clone_and_after_rollback_and_reset(void)
{
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        sampler_chain *chain = new_chain(VOCAB, SEED, pinned[i].text);
        check_tokens(chain, &pinned[i]);
        sampler_chain *clone = sampler_chain_clone(chain);
        sampler_chain_free(chain);
        assert_ok(sampler_chain_rollback(clone, STEPS));
        check_tokens(clone, &pinned[i]);
        assert_ok(sampler_chain_reset(clone));
        check_tokens(clone, &pinned[i]);
        sampler_chain_free(clone);
    }
}

static void tokens_hold_in_a_nested_chain(void)
{
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        sampler_chain *inner = new_chain(VOCAB, SEED + 1, pinned[i].text);
        sampler_chain *outer = new_chain(VOCAB, SEED, "");
        assert_ok(sampler_chain_add_chain(outer, inner));
        sampler_chain_free(inner);
        check_tokens(outer, &pinned[i]);
        sampler_chain_free(outer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(tokens_hold_on_every_instruction_set),
        TEST(tokens_hold_with_an_idle_stage_anywhere),
        TEST(tokens_hold_in_a_clone_and_after_rollback_and_reset),
        TEST(tokens_hold_in_a_nested_chain),
    };
    return cmocka_run_group_tests(tests, make_rows, NULL);
}
