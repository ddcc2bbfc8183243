/* When the library allocates, and how much. */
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
    "force(1, 2, after=3) | min_length(9, end=[1]) | top_h(0.9) | synthid(1, 2) | watermark(3)",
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reserved_chain_never_allocates),
        TEST(a_warm_chain_allocates_only_to_double_its_history),
        TEST(a_copy_into_a_chain_with_room_allocates_nothing),
        TEST(a_copy_keeps_to_its_own_allocator),
        TEST(new_bits_and_an_array_with_a_workspace_allocate_nothing),
        TEST(scratch_is_at_most_24_bytes_a_token_and_is_not_cloned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
