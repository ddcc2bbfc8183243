/* Figures of the model's row and of named tokens, for a draw and for the tokens of a draft. */
#include "support/grammar.h"
#include "support/serving.h"

/* The probabilities .4, .3, .2 and .1, and then the same backwards. */
static const float rows[] = {-0.916291F, -1.203973F, -1.609438F, -2.302585F,
                             -2.302585F, -1.609438F, -1.203973F, -0.916291F};

static void named_tokens_get_their_log_probabilities(void)
{
    sampler_chain *chain = new_chain(4, 0, "top_k(2)");
    sampler_logprob raw[] = {{3, 0}, {0, 0}};
    sampler_logprob final[] = {{3, 0}, {0, 0}};
    sampler_row *row = ROW(.logits = rows, .count = 4);
    sampler_sample_options *options =
        ASKING(.named_raw = raw, .named_final = final, .named_count = 2);
    sampler_result result = sample_row(chain, row, options);
    assert_near(raw[0].logprob, log(0.1), 1e-5);
    assert_near(raw[1].logprob, log(0.4), 1e-5);
    assert_near(final[0].logprob, -INFINITY, 0);
    assert_near(final[1].logprob, log(4.0 / 7), 1e-5);
    assert_true(isnan(result.entropy) && isnan(result.allowed_mass));

    final[1].token = 4;
    assert_refused(chain, sampler_chain_sample_row(chain, row, options, &result),
                   SAMPLER_ERROR_INVALID, "token 4");
    sampler_chain_free(chain);
}

static void the_entropy_and_the_allowed_mass_are_the_models(void)
{
    sampler_vocab *vocab = new_vocab(STRINGS("a", "b", "c"));
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_REGEX, "[bc]a", NULL);
    sampler_chain *chain = new_chain(4, 0, "temperature(0.1) | bias(1:-inf)");
    sampler_row *row = ROW(.logits = rows, .count = 4);
    sampler_sample_options *options = ASKING(.entropy = true, .allowed_mass = true);
    assert_near(sample_row(chain, row, options).allowed_mass, 1, 0);

    assert_ok(sampler_chain_add_grammar(chain, grammar));
    sampler_result result = sample_row(chain, row, options);
    assert_int_equal(result.token, 2);
    assert_near(result.entropy, 1.279854, 1e-5);
    assert_near(result.allowed_mass, 0.5, 1e-6);
    assert_ok(sampler_chain_accept(chain, result.token));
    assert_near(sample_row(chain, row, options).allowed_mass, 0.4, 1e-6);
    sampler_chain_free(chain);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void check_results(const sampler_token *emitted, size_t count, const sampler_result *results,
                          const sampler_logprob *top)
{
    for (size_t i = 0; i < count; i++) {
        float logit = rows[4 * i + (size_t)emitted[i]];
        assert_int_equal(results[i].token, emitted[i]);
        assert_near(results[i].raw_logprob, logit, 1e-5);
        assert_near(results[i].final_logprob, logit - log(0.9), 1e-5);
        assert_int_equal(results[i].top_raw_count, 2);
        assert_int_equal(top[2 * i].token, i == 0 ? 0 : 3);
    }
}

static void each_emitted_token_gets_a_result(void)
{
    for (sampler_verification method = 0; method <= SAMPLER_VERIFY_BLOCK; method++) {
        size_t times[3] = {0};
        for (uint64_t seed = 0; seed < 30; seed++) {
            sampler_chain *chain = new_chain(4, seed, "top_k(3)");
            sampler_result results[2] = {{.size = sizeof *results}};
            sampler_logprob top[2 * 2];
            sampler_draft *draft =
                DRAFT(.tokens = (sampler_token[]){1}, .count = 1, .method = method,
                      .results = results,
                      .options = ASKING(.raw_logprob = true, .final_logprob = true, .top_raw = top,
                                        .top_count = 2));
            sampler_token emitted[2];
            size_t count;
            assert_ok(sampler_chain_verify(chain, ROW(.logits = rows, .count = 4), 4, draft,
                                           emitted, &count));
            check_results(emitted, count, results, top);
            times[count]++;
            sampler_chain_free(chain);
        }
        assert_true(times[1] > 0 && times[2] > 0);
    }
}

static void the_seed_can_be_read_back(void)
{
    sampler_chain *chain = new_chain(4, UINT64_MAX, "");
    assert_int_equal(sampler_chain_seed(chain), UINT64_MAX);
    assert_ok(sampler_chain_reseed(chain, 7));
    assert_int_equal(sampler_chain_seed(chain), 7);
    assert_int_equal(sampler_chain_seed(NULL), 0);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(named_tokens_get_their_log_probabilities),
        TEST(the_entropy_and_the_allowed_mass_are_the_models),
        TEST(each_emitted_token_gets_a_result),
        TEST(the_seed_can_be_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
