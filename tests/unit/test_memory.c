/* When the library allocates, how much, and what happens when it cannot. */
#include "support/heap.h"
#include "support/rows.h"
#include "support/test.h"

enum { VOCAB = 3000, STEPS = 100 };

static const char *const texts[] = {
    "greedy",
    "repetition(1.1) | freq_presence(0.1, 0.1, -1) | top_k(40) | top_p(0.95) | min_p(0.05) | dist",
    "bias(5:2, 6:-inf) | mask(0..2500) | temperature(3) | typical(0.9) | tail_free(0.99)",
    "protect(1, 2) { allow(3..900) | chain { top_p(0.5) } } | mirostat_v1",
    "temperature(2) | chain { mirostat_v2 }",
    "dry(1, allowed_length=0, breakers=[1, [2, 3]]) | no_repeat_ngram(1) | xtc(0.5)",
    "min_p(0.01) | adaptive_p(0.5)",
    "reasoning_budget(9, true, end=[1, 2]) | min_tokens(9, end=[1]) | sequence_bias([1, 2]:1)",
    "top_n_sigma(9) | smoothing(0.1) | dynamic_temperature(2, 1) | top_a(0.1) | eta(0.01)",
};

static void run_steps(sampler_chain *chain, size_t steps)
{
    struct random random = {steps};
    for (size_t step = 0; step < steps; step++) {
        float row[VOCAB];
        fill_model_row(&random, row, VOCAB);
        draw_and_accept(chain, row, VOCAB);
    }
}

static void a_reserved_chain_never_allocates(void)
{
    static float row[VOCAB];
    static float probs[VOCAB];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        note_case("%s", texts[i]);
        struct heap heap;
        heap_init(&heap);
        sampler_chain *chain = new_chain_on(&heap, VOCAB, 0, texts[i]);
        assert_ok(sampler_chain_reserve(chain, STEPS + 2));
        size_t requests = heap.requests;

        sampler_candidate best;
        size_t survivors;
        assert_ok(sampler_chain_prompt(chain, TOKENS(1, 2)));
        run_steps(chain, STEPS);
        assert_ok(sampler_chain_probs(chain, row, VOCAB, probs));
        assert_ok(sampler_chain_candidates(chain, row, VOCAB, &best, 1, &survivors));
        assert_ok(sampler_chain_rollback(chain, 3));
        assert_ok(sampler_chain_reset(chain));
        run_steps(chain, STEPS);
        assert_int_equal(heap.requests, requests);
        sampler_chain_free(chain);
        assert_int_equal(heap.live_bytes, 0);
    }
}

static void a_warm_chain_allocates_only_to_double_its_history(void)
{
    enum { DOUBLINGS = 14 };
    struct heap heap;
    heap_init(&heap);
    sampler_chain *chain = new_chain_on(&heap, VOCAB, 0, "repetition(1.1) | mirostat_v2");
    run_steps(chain, 1);
    size_t growing_steps = 0;
    for (size_t step = 0; step < 1U << DOUBLINGS; step++) {
        size_t requests = heap.requests;
        sampler_token token = draw(chain, FLOATS(0, 1, 2));
        assert_int_equal(heap.requests, requests);
        assert_ok(sampler_chain_accept(chain, token));
        growing_steps += heap.requests > requests;
    }
    assert_in_range(growing_steps, 1, 2 * DOUBLINGS); /* the tokens, and the values of mu */
    sampler_chain_free(chain);
}

static void a_copy_into_a_chain_with_room_allocates_nothing(void)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        note_case("%s", texts[i]);
        struct heap heap;
        heap_init(&heap);
        sampler_chain *from = new_chain_on(&heap, VOCAB, 1, texts[i]);
        sampler_chain *to = new_chain_on(&heap, VOCAB, 2, texts[i]);
        const sampler_stage *first_stage = sampler_chain_stage(to, 0);
        run_steps(from, STEPS);
        assert_ok(sampler_chain_reserve(to, STEPS + 1));

        size_t requests = heap.requests;
        assert_ok(sampler_chain_copy(to, from));
        run_steps(to, 1);
        assert_int_equal(heap.requests, requests);
        assert_ptr_equal(sampler_chain_stage(to, 0), first_stage);
        sampler_chain_free(to);
        sampler_chain_free(from);
    }
}

static void a_copy_keeps_to_its_own_allocator(void)
{
    struct heap heaps[2];
    heap_init(&heaps[0]);
    heap_init(&heaps[1]);
    sampler_chain *from = new_chain_on(&heaps[0], VOCAB, 1, texts[3]);
    sampler_chain *to = new_chain_on(&heaps[1], VOCAB, 2, "");
    assert_ok(sampler_chain_copy(to, from));
    sampler_chain_free(from);
    assert_int_equal(heaps[0].live_bytes, 0);
    sampler_chain_free(to);
    assert_int_equal(heaps[1].live_bytes, 0);
}

static void new_bits_and_an_array_with_a_workspace_allocate_nothing(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_stage *mask = sampler_stage_parse("mask()", VOCAB, &heap.allocator, NULL);
    sampler_apply_options options = {.size = sizeof options};
    options.workspace = sampler_workspace_new(VOCAB, &heap.allocator, NULL);
    sampler_array array = {(sampler_token[]){2999, 1}, (float[]){0, 1}, 2, false};
    uint32_t bits[VOCAB / 32 + 1];
    memset(bits, 0xFF, sizeof bits);

    size_t requests = heap.requests;
    assert_ok(sampler_stage_set_mask(mask, bits, COUNT_OF(bits), NULL));
    assert_ok(sampler_stage_apply(mask, &array, &options, NULL, NULL));
    assert_ok(sampler_array_softmax(&array, NULL, options.workspace, NULL));
    assert_int_equal(heap.requests, requests);
    sampler_workspace_free(options.workspace);
    sampler_stage_free(mask);
    assert_int_equal(heap.live_bytes, 0);
}

static void scratch_is_at_most_24_bytes_a_token_and_is_not_cloned(void)
{
    const size_t sizes[] = {32000, 50257, 262144};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct heap heap;
        heap_init(&heap);
        sampler_chain *chain = new_chain_on(&heap, sizes[i], 0, texts[1]);
        size_t idle_bytes = heap.live_bytes;
        assert_in_range(idle_bytes, 1, 8192);

        float *row = new_array(sizes[i], sizeof *row);
        draw(chain, row, sizes[i]);
        size_t warm_bytes = heap.live_bytes;
        assert_in_range(warm_bytes - idle_bytes, 1, 24 * sizes[i]);

        sampler_chain *clone = sampler_chain_clone(chain);
        assert_in_range(heap.live_bytes - warm_bytes, 1, idle_bytes);
        sampler_chain_free(clone);
        sampler_chain_free(chain);

        sampler_workspace *workspace = sampler_workspace_new(sizes[i], &heap.allocator, NULL);
        assert_in_range(heap.live_bytes, 1, 24 * sizes[i] - 1);
        sampler_workspace_free(workspace);
        free(row);
    }
}

/* ---- Failing every allocation in turn ------------------------------------------------------- */

/*
 * A call that runs out of memory is made again with memory back. As a failed call changes nothing,
 * the scenario must end as it does without a failure.
 */
#define UNTIL_OK(heap, call)                                                                       \
    while (must_retry(HERE, heap, call)) {                                                         \
    }
#define UNTIL_MADE(heap, pointer, error, call)                                                     \
    do {                                                                                           \
        (pointer) = (call);                                                                        \
    } while (must_retry(HERE, heap, (pointer) ? SAMPLER_OK : (error).status))

static bool must_retry(struct place place, struct heap *heap, sampler_status status)
{
    if (status == SAMPLER_OK)
        return false;
    check_status(place, status, SAMPLER_ERROR_NO_MEMORY);
    assert_true(heap->refusals > 0 && heap->refuse_to > 0);
    heap_refuse_none(heap);
    return true;
}

struct transcript {
    char stages[512];
    sampler_token tokens[256];
    double mu;
};

static sampler_status do_nothing(void *state, sampler_set *set)
{
    (void)state;
    (void)set;
    return SAMPLER_OK;
}

static void add_stages(struct heap *heap, sampler_chain *chain)
{
    static const sampler_vtable idle = {.size = sizeof idle, .sample = do_nothing};
    const sampler_token tokens[] = {1, 2, 3};
    sampler_error error;
    sampler_stage *stage;

    UNTIL_OK(heap, sampler_chain_add_bias(chain, tokens, FLOATS(1, 2, 3)));
    UNTIL_OK(heap, sampler_chain_add_protect(chain, TOKENS(1), chain));
    UNTIL_OK(heap, sampler_chain_add_chain(chain, chain));
    UNTIL_OK(heap, sampler_chain_add_allow(chain, TOKENS(0, 1, 2, 3)));
    UNTIL_OK(heap, sampler_chain_add_mask(chain, (const uint32_t[]){0xFF}, 1));
    UNTIL_OK(heap, sampler_chain_add_custom(chain, &idle, NULL));
    UNTIL_OK(heap, sampler_chain_add_repetition(chain, 1.5F, 4));
    UNTIL_OK(heap,
             sampler_chain_parse(chain, "protect(2..3) { bias(0:1) | mask(0..9) } | mirostat_v2"));
    UNTIL_MADE(heap, stage, error,
               sampler_stage_parse("temperature(9) | top_k(9)", VOCAB, &heap->allocator, &error));
    UNTIL_OK(heap, sampler_chain_insert(chain, 3, stage));
    UNTIL_OK(heap, sampler_stage_set_tokens(sampler_chain_stage(chain, 1), tokens, NULL, 3, NULL));
}

static void generate(struct heap *heap, sampler_chain *chain)
{
    UNTIL_OK(heap, sampler_chain_prompt(chain, TOKENS(1, 2)));
    for (size_t step = 0; step < 70; step++) {
        sampler_token token;
        UNTIL_OK(heap, sampler_chain_sample(chain, FLOATS(0, 0, 0, 0), &token));
        UNTIL_OK(heap, sampler_chain_accept(chain, token));
    }
}

static void apply_to_an_array(struct heap *heap, const sampler_stage *original)
{
    sampler_error error;
    sampler_stage *stage;
    sampler_token token;
    sampler_array array = {(sampler_token[]){7}, (float[]){0}, 1, false};
    UNTIL_MADE(heap, stage, error, sampler_stage_clone(original, &error));
    UNTIL_OK(heap, sampler_stage_apply(stage, &array, NULL, &token, NULL));
    UNTIL_OK(heap, sampler_stage_accept(stage, token, NULL));
    assert_int_equal(token, 7);
    sampler_stage_free(stage);
}

static void run_scenario(struct heap *heap, struct transcript *transcript)
{
    sampler_error error;
    sampler_chain *first;
    sampler_chain *second;
    sampler_chain *third;
    UNTIL_MADE(heap, first, error,
               sampler_chain_new_with(VOCAB, 1, NULL, &heap->allocator, &error));
    UNTIL_MADE(heap, second, error, sampler_chain_clone_with(first, &error));
    add_stages(heap, first);
    UNTIL_MADE(heap, third, error, sampler_chain_clone_with(first, &error));
    generate(heap, first);
    UNTIL_OK(heap, sampler_chain_copy(second, first)); /* other stages */
    generate(heap, second);
    UNTIL_OK(heap, sampler_chain_copy(third, second)); /* the same stages, but no room */
    UNTIL_OK(heap, sampler_chain_reserve(first, 1000));
    UNTIL_OK(heap, sampler_chain_set_history(second, sampler_chain_history(first)));
    generate(heap, third);

    const sampler_stage *mirostat = sampler_chain_find(third, "mirostat_v2");
    apply_to_an_array(heap, mirostat);

    sampler_history history = sampler_chain_history(third);
    assert_true(history.count <= COUNT_OF(transcript->tokens));
    memcpy(transcript->tokens, history.tokens, history.count * sizeof *history.tokens);
    sampler_chain_print(third, transcript->stages, sizeof transcript->stages);
    transcript->mu = parameter(mirostat, "mu");

    sampler_chain_free(first);
    sampler_chain_free(second);
    sampler_chain_free(third);
    assert_int_equal(heap->live_bytes, 0);
}

static void check_refusal(size_t from, size_t to, const struct transcript *expected)
{
    note_case("refusing requests %zu to %zu", from, to);
    struct heap heap;
    heap_init(&heap);
    heap.refuse_from = from;
    heap.refuse_to = to;
    struct transcript transcript = {0};
    run_scenario(&heap, &transcript);
    assert_true(heap.refusals > 0);
    assert_string_equal(transcript.stages, expected->stages);
    assert_memory_equal(transcript.tokens, expected->tokens, sizeof transcript.tokens);
    assert_near(transcript.mu, expected->mu, 0);
}

static void any_allocation_may_fail(void)
{
    struct heap heap;
    heap_init(&heap);
    struct transcript expected = {0};
    run_scenario(&heap, &expected);
    for (size_t request = 0; request < heap.requests; request++) {
        check_refusal(request, request + 1, &expected);
        check_refusal(request, SIZE_MAX, &expected);
    }
}

static void a_copy_that_fails_leaves_its_target_alone(void)
{
    static const char *const targets[] = {"greedy", "top_k(9) | bias(1:1) | mirostat_v2(2)"};
    sampler_chain *from = new_chain(VOCAB, 1, "top_k(5) | bias(1:1, 2:2, 3:3) | mirostat_v2");
    run_steps(from, STEPS);
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct heap heap;
        heap_init(&heap);
        sampler_chain *to = new_chain_on(&heap, VOCAB, 2, targets[i]);
        for (size_t granted = 0;; granted++) {
            heap_refuse_all(&heap);
            heap.refuse_from = heap.requests + granted;
            sampler_status status = sampler_chain_copy(to, from);
            if (status == SAMPLER_OK)
                break;
            assert_refused(to, status, SAMPLER_ERROR_NO_MEMORY, "memory");
            assert_stages(to, targets[i]);
            assert_int_equal(sampler_chain_history(to).count, 0);
        }
        assert_true(heap.refusals > 0);
        sampler_chain_free(to);
        assert_int_equal(heap.live_bytes, 0);
    }
    sampler_chain_free(from);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reserved_chain_never_allocates),
        TEST(a_warm_chain_allocates_only_to_double_its_history),
        TEST(a_copy_into_a_chain_with_room_allocates_nothing),
        TEST(a_copy_keeps_to_its_own_allocator),
        TEST(new_bits_and_an_array_with_a_workspace_allocate_nothing),
        TEST(scratch_is_at_most_24_bytes_a_token_and_is_not_cloned),
        TEST(any_allocation_may_fail),
        TEST(a_copy_that_fails_leaves_its_target_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
