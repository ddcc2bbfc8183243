/* The masks of a batch and of a draft, in one call. */
#include "support/grammar.h"
#include "support/heap.h"

enum { A, B, C, END };
enum { ALLOWS_A = 1, ALLOWS_B = 2, ALLOWS_C = 4, ALLOWS_END = 8 };
#define ALL UINT32_MAX

#define assert_words(bits, ...)                                                                    \
    assert_memory_equal(bits, ((uint32_t[]){__VA_ARGS__}), sizeof((uint32_t[]){__VA_ARGS__}))

static sampler_matcher *new_abc_matcher(const char *source, const sampler_grammar_options *options)
{
    sampler_vocab *vocab = new_vocab(STRINGS("a", "b", "c"));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, source, options);
    sampler_vocab_free(vocab);
    return matcher;
}

static void each_row_of_a_batch_stands_alone(void)
{
    sampler_matcher *matchers[] = {new_abc_matcher("root ::= [ab]", NULL), NULL,
                                   new_abc_matcher("root ::= \"z\"", NULL),
                                   new_abc_matcher("root ::= \"c\"?", NULL)};
    uint32_t bits[8];
    sampler_status statuses[4];
    memset(bits, 0x5A, sizeof bits);
    assert_status(sampler_batch_mask(matchers, 4, bits, 2, statuses), SAMPLER_ERROR_NO_CANDIDATE);
    assert_words(bits, ALLOWS_A | ALLOWS_B, 0, ALL, ALL, 0, 0, ALLOWS_C | ALLOWS_END, 0);
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        assert_status(statuses[i], i == 2 ? SAMPLER_ERROR_NO_CANDIDATE : SAMPLER_OK);
    assert_contains(sampler_matcher_error(matchers[2]), "no token");

    assert_ok(sampler_batch_mask(matchers, 2, bits, 1, NULL));
    assert_words(bits, ALLOWS_A | ALLOWS_B, ALL);
    assert_ok(sampler_batch_mask(NULL, 0, NULL, 0, NULL));
    assert_status(sampler_batch_mask(NULL, 1, bits, 1, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_batch_mask(matchers, 2, NULL, 1, statuses), SAMPLER_ERROR_INVALID);
    assert_status(statuses[1], SAMPLER_ERROR_INVALID);
    assert_status(sampler_batch_mask(matchers, 1, bits, 0, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_batch_mask(matchers, 2, bits, SIZE_MAX / 4, NULL), SAMPLER_ERROR_INVALID);
    for (size_t i = 0; i < COUNT_OF(matchers); i++)
        sampler_matcher_free(matchers[i]);
}

static void a_draft_has_a_mask_for_each_position(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"a\" [bc] \"a\"?", NULL);
    uint32_t bits[6];
    size_t valid;
    assert_ok(sampler_matcher_mask_draft(matcher, TOKENS(A, B), bits, 2, &valid));
    assert_words(bits, ALLOWS_A, 0, ALLOWS_B | ALLOWS_C, 0, ALLOWS_A | ALLOWS_END, 0);
    assert_int_equal(valid, 2);

    assert_ok(sampler_matcher_mask_draft(matcher, TOKENS(A, A, B), bits, 1, &valid));
    assert_words(bits, ALLOWS_A, ALLOWS_B | ALLOWS_C, ALL, ALL);
    assert_int_equal(valid, 1);

    assert_ok(sampler_matcher_mask_draft(matcher, TOKENS(A, C, END, END), bits, 1, &valid));
    assert_words(bits, ALLOWS_A, ALLOWS_B | ALLOWS_C, ALLOWS_A | ALLOWS_END, ALLOWS_END, ALL);
    assert_int_equal(valid, 3);

    /* Engines pad their drafts with -1. */
    assert_ok(sampler_matcher_mask_draft(matcher, TOKENS(-1), bits, 1, NULL));
    assert_words(bits, ALLOWS_A, ALL);
    assert_allowed(matcher, A);
    sampler_matcher_free(matcher);
}

static void a_draft_stops_at_an_empty_mask(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"az\"", NULL);
    uint32_t bits[3];
    size_t valid;
    assert_status(sampler_matcher_mask_draft(matcher, TOKENS(A, B), bits, 1, &valid),
                  SAMPLER_ERROR_NO_CANDIDATE);
    assert_words(bits, ALLOWS_A, 0, ALL);
    assert_int_equal(valid, 1);

    assert_status(sampler_matcher_mask_draft(matcher, NULL, 1, bits, 1, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_mask_draft(matcher, TOKENS(A), NULL, 1, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_mask_draft(matcher, TOKENS(A), bits, SIZE_MAX / 4, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_mask_draft(NULL, TOKENS(A), bits, 1, NULL),
                  SAMPLER_ERROR_INVALID);
    sampler_matcher_free(matcher);
}

static void a_budget_runs_down_along_a_draft(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"a\"* \"b\"", NULL);
    assert_ok(sampler_matcher_finish_within(matcher, 4));
    for (size_t round = 0; round < 2; round++) {
        uint32_t bits[4];
        size_t valid;
        assert_ok(sampler_matcher_mask_draft(matcher, TOKENS(A, A, A), bits, 1, &valid));
        assert_words(bits, ALLOWS_A | ALLOWS_B, ALLOWS_A | ALLOWS_B, ALLOWS_B, ALL);
        assert_int_equal(valid, 2);
        assert_false(sampler_matcher_was_hurried(matcher));
    }
    sampler_matcher_free(matcher);
}

static void known_masks_take_no_memory(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_matcher *matcher = new_abc_matcher(
        "root ::= [ab]{3}", OPTIONS(.allocator = &heap.allocator, .cache_bytes = ROOMY_CACHE));
    uint32_t bits[4];
    assert_ok(sampler_matcher_mask_draft(matcher, TOKENS(A, B, A), bits, 1, NULL));
    heap_refuse_all(&heap);
    assert_ok(sampler_matcher_mask_draft(matcher, TOKENS(B, A, B), bits, 1, NULL));
    assert_ok(sampler_batch_mask(&matcher, 1, bits, 1, NULL));
    assert_int_equal(heap.refusals, 0);
    sampler_matcher_free(matcher);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_row_of_a_batch_stands_alone), TEST(a_draft_has_a_mask_for_each_position),
        TEST(a_draft_stops_at_an_empty_mask),   TEST(a_budget_runs_down_along_a_draft),
        TEST(known_masks_take_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
