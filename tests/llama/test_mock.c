/* sampler_llama.h on a mock of llama.cpp, old or new: each thing that a context can hold. */
#include "calls.h"
#include "support/test.h"

/* The best tokens are 1, 2 and 4, in that order. */
static const struct llama_context plain = {.raw_logits = {1, 4, 3, 0, 2},
                                           .sampled = LLAMA_TOKEN_NULL};

/* The token that the chain draws and accepts, or the negated status. */
static int drawn(struct llama_context context, const char *chain_text)
{
    sampler_chain *chain = new_chain(MOCK_VOCAB_SIZE, 1, chain_text);
    sampler_token token = SAMPLER_NO_TOKEN;
    sampler_status status = call_sample(chain, &context, 0, &token);
    assert_int_equal(sampler_chain_history(chain).count, status == SAMPLER_OK);
    sampler_chain_free(chain);
    return status == SAMPLER_OK ? token : -status;
}

static void test_a_plain_context_gives_its_whole_row(void)
{
    assert_int_equal(drawn(plain, "greedy"), 1);
    assert_int_equal(drawn(plain, "allow(3)"), 3);
}

static void test_bad_arguments_are_named(void)
{
    struct llama_context context = plain;
    sampler_chain *chain = new_chain(MOCK_VOCAB_SIZE, 1, "greedy");
    sampler_token token;
    assert_refused(chain, call_sample(chain, &context, 7, &token), SAMPLER_ERROR_INVALID, "logits");
    assert_refused(chain, call_sample(chain, &context, 0, NULL), SAMPLER_ERROR_INVALID, "token");
    assert_status(call_sample(NULL, &context, 0, &token), SAMPLER_ERROR_INVALID);

    sampler_error error;
    assert_status(call_suppress(chain, NULL, &error), SAMPLER_ERROR_INVALID);
    assert_contains(error.message, "vocab");
    assert_status(call_suppress(NULL, &context.model.vocab, NULL), SAMPLER_ERROR_INVALID);
    sampler_chain_free(chain);
}

static void test_the_tokenizer_adds_nothing_and_tells_its_count(void)
{
    struct llama_vocab vocab = plain.model.vocab;
    sampler_text text = {"3^1", 3};
    sampler_token tokens[4];
    assert_int_equal(call_tokenize(&vocab, text, tokens, 2), 3);
    assert_int_equal(call_tokenize(&vocab, text, tokens, SIZE_MAX), 3);
    assert_memory_equal(tokens, ((sampler_token[]){3, 0, 1}), 3 * sizeof *tokens);
    assert_int_equal(call_tokenize(NULL, text, tokens, COUNT_OF(tokens)), 0);
}

static void test_nothing_to_suppress_adds_no_stage(void)
{
    sampler_chain *chain = new_chain(MOCK_VOCAB_SIZE, 1, "greedy");
    assert_ok(call_suppress(chain, &plain.model.vocab, NULL));
    assert_stages(chain, "greedy");
    sampler_chain_free(chain);
}

#ifdef MOCK_IS_NEW

/* After backend samplers, the raw logits are stale: these would give token 0. */
static const struct llama_context cut = {
    .raw_logits = {9},
    .logits = {3, 4, 2},
    .logits_count = 3,
    .candidates = {2, 4, 3},
    .candidates_count = 3,
    .sampled = 3,
};
static const struct llama_context only_probs = {
    .raw_logits = {9},
    .probs = {0.25F, 0.75F, 0},
    .probs_count = 3,
    .candidates = {2, 4, 3},
    .candidates_count = 3,
    .sampled = 2,
};
static const struct llama_context only_token = {.raw_logits = {9}, .sampled = 4};

static struct llama_context unlisted(struct llama_context context)
{
    context.candidates_count = 0;
    return context;
}

static struct llama_context suppressing(struct llama_context context, llama_token token)
{
    struct llama_vocab *vocab = &context.model.vocab;
    vocab->suppressed[vocab->suppressed_count++] = token;
    return context;
}

static void test_the_chain_draws_among_the_backends_candidates(void)
{
    assert_int_equal(drawn(cut, "greedy"), 4);
    assert_int_equal(drawn(cut, "bias(4:-inf) | greedy"), 2);
    assert_int_equal(drawn(cut, "allow(0, 1)"), -SAMPLER_ERROR_NEED_FULL_ROW);
    assert_int_equal(drawn(unlisted(cut), "greedy"), 1);
}

/* The logarithm of 0.75 / 0.25 is 1.0986. */
static void test_probabilities_act_as_their_logarithms(void)
{
    assert_int_equal(drawn(only_probs, "bias(2:1.09) | greedy"), 4);
    assert_int_equal(drawn(only_probs, "bias(2:1.11) | greedy"), 2);
    assert_int_equal(drawn(only_probs, "allow(3)"), -SAMPLER_ERROR_NEED_FULL_ROW);
    assert_int_equal(drawn(unlisted(only_probs), "greedy"), 1);
}

static void test_a_lone_token_must_pass_the_chain(void)
{
    assert_int_equal(drawn(only_token, "greedy"), 4);
    assert_int_equal(drawn(only_token, "allow(0)"), -SAMPLER_ERROR_NEED_FULL_ROW);
}

static void test_suppressed_tokens_are_never_drawn(void)
{
    assert_int_equal(drawn(suppressing(suppressing(plain, 2), 1), "greedy"), 4);
    assert_int_equal(drawn(suppressing(plain, 1), "bias(1:100) | greedy"), 2);
    assert_int_equal(drawn(suppressing(suppressing(plain, -1), 99), "greedy"), 1);
    assert_int_equal(drawn(suppressing(cut, 4), "greedy"), 2);
    assert_int_equal(drawn(suppressing(cut, 1), "greedy"), 4);
    assert_int_equal(drawn(suppressing(only_probs, 4), "greedy"), 2);
    assert_int_equal(drawn(suppressing(only_token, 4), "greedy"), -SAMPLER_ERROR_NEED_FULL_ROW);
}

static void test_a_first_stage_bans_them_for_other_routes(void)
{
    struct llama_context context = suppressing(suppressing(plain, 2), 1);
    sampler_chain *chain = new_chain(MOCK_VOCAB_SIZE, 1, "top_k(1) | dist");
    assert_ok(call_suppress(chain, &context.model.vocab, NULL));
    assert_stages(chain, "bias(1:-inf, 2:-inf) | top_k(1) | dist");
    sampler_chain_free(chain);
}

#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_a_plain_context_gives_its_whole_row),
        TEST(test_bad_arguments_are_named),
        TEST(test_the_tokenizer_adds_nothing_and_tells_its_count),
        TEST(test_nothing_to_suppress_adds_no_stage),
#ifdef MOCK_IS_NEW
        TEST(test_the_chain_draws_among_the_backends_candidates),
        TEST(test_probabilities_act_as_their_logarithms),
        TEST(test_a_lone_token_must_pass_the_chain),
        TEST(test_suppressed_tokens_are_never_drawn),
        TEST(test_a_first_stage_bans_them_for_other_routes),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
