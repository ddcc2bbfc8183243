/* Requests as real clients send them: with other servers' fields, and some things said twice. */
#include "preset/requests.h"
#include "support/grammar.h"

#define PLAIN_LLAMA "'temperature': 1, 'top_k': 0, 'top_p': 1, 'min_p': 0"

static void a_setting_under_two_names_is_no_error(void)
{
    assert_request(LLAMA,
                   "{" PLAIN_LLAMA ", 'repeat_penalty': 2, 'rep_pen': 2, 'repeat_last_n': 1,"
                   " 'rep_pen_range': 1, 'repetition_penalty_range': 1}",
                   NULL, "repetition(2, 1) | dist");
    assert_request(LLAMA,
                   "{" PLAIN_LLAMA ", 'dynamic_temperature': true, 'dynatemp_low': 0.5,"
                   " 'dynatemp_high': 1.5, 'dynatemp_range': 0.5}",
                   NULL, "dynamic_temperature(1, 0.5, 1) | dist");
    assert_request(VLLM, "{'best_of': 3, 'n': 3}", NULL, "dist");
}

static void a_second_name_works_alone(void)
{
    assert_request(VLLM, "{'rep_pen': 2, 'rep_pen_range': 9}", NULL, "repetition(2, 9) | dist");
    assert_request(VLLM, "{'rep_pen': 2, 'rep_pen_range': 0}", NULL, "repetition(2, -1) | dist");
    assert_request(VLLM, "{'dynatemp_min': 1, 'dynatemp_max': 2}", NULL,
                   "dynamic_temperature(1.5, 0.5, 1) | dist");
    assert_request(VLLM, "{'dynamic_temperature': true, 'dynatemp_low': 1, 'dynatemp_high': 2}",
                   NULL, "dynamic_temperature(1.5, 0.5, 1) | dist");
    assert_request(VLLM, "{'dynatemp_low': 1, 'dynatemp_high': 2}", NULL, "dist");
    assert_request(VLLM, "{'dynamic_temperature': false, 'dynatemp_max': 2}", NULL, "dist");
}

static void other_servers_reorder_the_samplers(void)
{
#define THREE "'temperature': 2, 'top_k': 3, 'top_p': 0.5"
    assert_request(VLLM, "{" THREE ", 'temperature_last': true}", NULL,
                   "top_k(3) | top_p(0.5) | temperature(2) | dist");
    assert_request(VLLM, "{" THREE ", 'sampler_order': [6, 2, 0, 5]}", NULL,
                   "top_p(0.5) | top_k(3) | temperature(2) | dist");
    assert_request(VLLM, "{" THREE ", 'sampler_priority': ['top_p', 'mirostat', 'top_p', 'top_k']}",
                   NULL, "temperature(2) | top_p(0.5) | top_k(3) | dist");
    assert_request(VLLM, "{" THREE ", 'sampler_priority': [], 'sampler_order': ''}", NULL,
                   "temperature(2) | top_k(3) | top_p(0.5) | dist");
}

static void breakers_may_come_as_the_text_of_an_array(void)
{
    sampler_chain *chain =
        new_request(VLLM, "{'dry_multiplier': 1, 'dry_sequence_breakers': ['\\n', ';']}", NULL);
    char stages[256];
    sampler_chain_print(chain, stages, sizeof stages);
    assert_request(VLLM, "{'dry_multiplier': 1, 'dry_sequence_breakers': '[\\'\\\\n\\', \\';\\']'}",
                   NULL, stages);
    sampler_chain_free(chain);
}

static void nested_fields_count_after_the_outer_ones(void)
{
    assert_request(OPENAI, "{'options': {'temperature': 0}}", NULL, "greedy");
    assert_request(OPENAI, "{'top_k': 2, 'sampling_params': {'top_k': 3, 'top_p': 0.5}}", NULL,
                   "top_k(2) | top_p(0.5) | dist");
}

static void llama_cpp_takes_a_negative_temperature_for_greedy(void)
{
    assert_request(LLAMA, "{'temperature': -1, 'samplers': 't'}", NULL, "temperature(0) | dist");
}

/* ---- End tokens ----------------------------------------------------------------------------- */

static void a_stop_token_is_held_back_until_the_text_is_complete(void)
{
    sampler_chain *chain =
        new_request(VLLM, "{'guided_regex': 'a[;b]b', 'stop_token_ids': [59]}", NULL);
    accept_text(chain, "a");
    assert_false(can_draw(chain, ';'));
    accept_text(chain, "bb");
    assert_true(can_draw(chain, ';'));
    sampler_chain_free(chain);
}

static void the_defaults_can_supply_the_only_end_token(void)
{
    sampler_vocab *vocab = new_vocab_of_pieces((sampler_piece[]){PIECE("{}", 0), PIECE("", 0)}, 2);
    sampler_request_options options = options_with_defaults(TRANSFORMERS, "{'eos_token_id': 1}");
    options.vocab = vocab;
    sampler_chain *chain =
        new_request(OPENAI, "{'response_format': {'type': 'json_object'}}", &options);
    assert_ok(sampler_chain_accept(chain, 0));
    assert_near(flat_prob(chain, 1), 1, 0);
    sampler_chain_free(chain);
    sampler_vocab_free(vocab);
}

/* How many tokens come of the draft 'a', `second`, 'a', with which the model agrees. */
static size_t count_emitted(sampler_chain *chain, sampler_token second)
{
    float rows[4][VOCAB_SIZE] = {{['a'] = 99}, {0}, {['a'] = 99}, {['a'] = 99}};
    rows[1][second] = 99;
    sampler_row row = {.size = sizeof row, .logits = rows, .count = VOCAB_SIZE};
    sampler_draft draft = {
        .size = sizeof draft, .tokens = (sampler_token[]){'a', second, 'a'}, .count = 3};
    sampler_token emitted[4];
    size_t count = 0;
    sampler_chain *clone = sampler_chain_clone(chain);
    assert_ok(sampler_chain_verify(clone, &row, VOCAB_SIZE, &draft, emitted, &count));
    sampler_chain_free(clone);
    sampler_chain_free(chain);
    return count;
}

static void verifying_stops_at_an_end_token_without_a_grammar(void)
{
    assert_int_equal(count_emitted(new_request(VLLM, "{}", NULL), END), 2);
    assert_int_equal(count_emitted(new_request(VLLM, "{}", NULL), ';'), 4);
    assert_int_equal(count_emitted(new_request(VLLM, "{'stop_token_ids': [59]}", NULL), ';'), 2);
    assert_int_equal(count_emitted(new_request(VLLM, "{'ignore_eos': true}", NULL), END), 4);
    assert_int_equal(count_emitted(new_request(VLLM, "{'begin_suppress_tokens': [59]}", NULL), ';'),
                     4);
    assert_int_equal(count_emitted(new_chain(VOCAB_SIZE, 1, "min_tokens(1, end=[59])"), ';'), 2);

    sampler_chain *chain = new_chain(VOCAB_SIZE, 1, "greedy");
    assert_status(sampler_chain_set_end_tokens(chain, TOKENS(VOCAB_SIZE)), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_chain_set_end_tokens(chain, TOKENS(';')));
    assert_int_equal(count_emitted(chain, ';'), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_setting_under_two_names_is_no_error),
        TEST(a_second_name_works_alone),
        TEST(other_servers_reorder_the_samplers),
        TEST(breakers_may_come_as_the_text_of_an_array),
        TEST(nested_fields_count_after_the_outer_ones),
        TEST(llama_cpp_takes_a_negative_temperature_for_greedy),
        TEST(a_stop_token_is_held_back_until_the_text_is_complete),
        TEST(the_defaults_can_supply_the_only_end_token),
        TEST(verifying_stops_at_an_end_token_without_a_grammar),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
