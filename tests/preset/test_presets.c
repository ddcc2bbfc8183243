/* The defaults, the order and the meanings of each preset, and one laid under another. */
#include "preset/requests.h"

#include <locale.h>

#define LLAMA_FILTERS "top_k(40) | top_p(0.95) | min_p(0.05)"

static void an_empty_request_has_the_defaults_of_its_preset(void)
{
    assert_request(LLAMA, "{}", NULL, LLAMA_FILTERS " | temperature(0.8) | dist");
    assert_request(OPENAI, "{}", NULL, "dist");
    assert_request(VLLM, "{}", NULL, "dist");
    assert_request(TRANSFORMERS, "{}", NULL, "greedy");
    assert_request(TRANSFORMERS, "{'do_sample': true}", NULL, "top_k(50) | dist");
}

static void the_same_numbers_go_in_the_order_of_each_preset(void)
{
    const char *json =
        "{'do_sample': true, 'temperature': 0.5, 'top_k': 9, 'top_p': 0.9, 'min_p': 0.1}";
    assert_request(LLAMA, json, NULL,
                   "top_k(9) | top_p(0.9) | min_p(0.1) | temperature(0.5) | dist");
    assert_request(VLLM, json, NULL,
                   "temperature(0.5) | min_p(0.1) | top_k(9) | top_p(0.9) | dist");
    assert_request(OPENAI, json, NULL,
                   "temperature(0.5) | min_p(0.1) | top_k(9) | top_p(0.9) | dist");
    assert_request(TRANSFORMERS, json, NULL,
                   "temperature(0.5) | top_k(9) | top_p(0.9) | min_p(0.1) | dist");
}

static void llama_has_its_whole_order(void)
{
    assert_request(
        LLAMA,
        "{'logit_bias': [[3, 1]], 'repeat_penalty': 1.1, 'repeat_last_n': 32,"
        " 'presence_penalty': 3, 'dry_multiplier': 0.8, 'dry_base': 2,"
        " 'dry_allowed_length': 3, 'dry_penalty_last_n': 99, 'dry_sequence_breakers': [],"
        " 'top_n_sigma': 2, 'typical_p': 0.7, 'xtc_probability': 0.5, 'min_keep': 4,"
        " 'xtc_threshold': 0.2, 'dynatemp_range': 0.3, 'dynatemp_exponent': 2}",
        NULL,
        "bias(3:1) | repetition(1.1, 32) | freq_presence(0, 3, 32) | dry(0.8, 2, 3, 99)"
        "| top_n_sigma(2) | top_k(40) | typical(0.7, 4) | top_p(0.95, 4) | min_p(0.05, 4)"
        "| xtc(0.5, 0.2, 4) | dynamic_temperature(0.8, 0.3, 2) | dist");
}

static void transformers_has_its_whole_order(void)
{
    assert_request(TRANSFORMERS,
                   "{'do_sample': true, 'guidance_scale': 1.5, 'repetition_penalty': 1.2,"
                   " 'no_repeat_ngram_size': 3, 'typical_p': 0.9, 'epsilon_cutoff': 3e-4,"
                   " 'eta_cutoff': 0.002}",
                   NULL,
                   "guidance(1.5) | no_repeat_ngram(3, -1) | repetition(1.2, -1) | top_k(50)"
                   "| typical(0.9) | epsilon(0.0003) | eta(0.002) | dist");
}

static void neutral_values_add_no_stage(void)
{
    assert_request(LLAMA,
                   "{'temperature': 1, 'top_k': 0, 'top_p': 1, 'min_p': 0, 'top_n_sigma': -1,"
                   " 'repeat_penalty': 1.3, 'repeat_last_n': 0, 'xtc_probability': 1,"
                   " 'xtc_threshold': 0.6, 'dry_multiplier': 1, 'dry_penalty_last_n': 0,"
                   " 'grammar': '', 'logit_bias': [], 'ignore_eos': false, 'eta_cutoff': 1,"
                   " 'reasoning_budget_tokens': -1, 'grammar_lazy': false, 'grammar_triggers': []}",
                   NULL, "dist");
}

static void only_llama_counts_the_prompt_and_has_a_window(void)
{
    const char *json = "{'frequency_penalty': 0.5, 'repetition_penalty': 1.5, 'samplers': 'e'}";
    const char *unbounded = "repetition(1.5, -1) | freq_presence(0.5, 0, -1, false) | dist";
    assert_request(LLAMA, json, NULL,
                   "repetition(1.5, 64) | freq_presence(0.5, 0, 64, true) | dist");
    assert_request(OPENAI, json, NULL, unbounded);
    assert_request(VLLM, json, NULL, unbounded);
}

static void a_greedy_choice_keeps_the_penalties_and_drops_the_filters(void)
{
    assert_request(VLLM, "{'temperature': 0, 'top_p': 0.5, 'repetition_penalty': 2}", NULL,
                   "repetition(2, -1) | greedy");
    assert_request(OPENAI, "{'temperature': 0}", NULL, "greedy");
    assert_request(TRANSFORMERS, "{'typical_p': 0.2, 'temperature': 0.7}", NULL, "greedy");

    /* Here the filters come first, and some can remove the best token. */
    assert_request(LLAMA, "{'temperature': 0}", NULL, LLAMA_FILTERS " | temperature(0) | dist");
}

static void only_vllm_raises_a_tiny_temperature(void)
{
    assert_request(VLLM, "{'temperature': 1e-4}", NULL, "temperature(0.01) | dist");
    assert_request(OPENAI, "{'temperature': 1e-4}", NULL, "temperature(0.0001) | dist");
}

static void samplers_gives_the_order_by_name_or_letter(void)
{
    const char *stages = "temperature(0.8) | min_p(0.05) | top_k(40) | dist";
    assert_request(LLAMA, "{'samplers': ['temperature', 'min_p', 'top_k']}", NULL, stages);
    assert_request(LLAMA, "{'samplers': ['temp', 'min-p', 'TopK']}", NULL, stages);
    assert_request(LLAMA, "{'samplers': 'tmk'}", NULL, stages);
    assert_request(LLAMA, "{'samplers': 'kk'}", NULL, "top_k(40) | top_k(40) | dist");
    assert_request(LLAMA, "{'samplers': [], 'logit_bias': {'1': 2}}", NULL, "bias(1:2) | dist");
}

static void adaptive_p_goes_last_and_only_if_named(void)
{
    assert_request(LLAMA, "{'samplers': 'am', 'adaptive_target': 0.4, 'adaptive_decay': 0.99}",
                   NULL, "min_p(0.05) | adaptive_p(0.4, 0.99)");
    assert_request(LLAMA, "{'samplers': 'am'}", NULL, "min_p(0.05) | dist");
    assert_request(LLAMA, "{'samplers': 'm', 'adaptive_target': 0.4}", NULL, "min_p(0.05) | dist");
}

static void mirostat_replaces_the_penalties_and_filters_of_llama(void)
{
    assert_request(LLAMA, "{'mirostat': 1, 'repeat_penalty': 2, 'dynatemp_range': 1}", NULL,
                   "temperature(0.8) | mirostat_v1");
    assert_request(LLAMA, "{'mirostat': 2, 'mirostat_tau': 3, 'mirostat_eta': 0.2}", NULL,
                   "temperature(0.8) | mirostat_v2(3, 0.2)");
    assert_request(VLLM, "{'mirostat': 2, 'top_k': 5}", NULL, "top_k(5) | mirostat_v2");
}

static void a_preset_borrows_the_names_that_it_lacks(void)
{
    assert_request(OPENAI, "{'top_a': 0.2, 'tfs': 0.9, 'smoothing_factor': 0.3}", NULL,
                   "smoothing(0.3, 1) | tail_free(0.9) | top_a(0.2) | dist");

    const char *both = "{'repeat_penalty': 2, 'repetition_penalty': 3, 'samplers': 'e'}";
    assert_request(LLAMA, both, NULL, "repetition(2, 64) | dist");
    assert_request(VLLM, both, NULL, "repetition(3, -1) | dist");
}

static void null_is_unset_and_other_fields_are_ignored(void)
{
    assert_request(
        OPENAI,
        "{'model': 'm', 'messages': [{'role': 'user', 'top_p': 7}], 'n': 3, 'stop': ['x'],"
        " 'text': 'a prompt', 'logprobs': true, 'temperature': null, 'seed': null,"
        " 'response_format': null, 'num_beams': null, 'logit_bias': {'3': null}}",
        NULL, "dist");
}

static void numbers_may_be_spelt_any_way_in_any_locale(void)
{
    (void)setlocale(LC_NUMERIC, "de_DE.UTF-8");
    assert_request(VLLM, "\xEF\xBB\xBF{'top_k': 4.0e1,\r\n'top_p': 0.00095E+3, 'min_p': -0.0}",
                   NULL, "top_k(40) | top_p(0.95) | dist");
    (void)setlocale(LC_NUMERIC, "C");
}

static void defaults_fill_in_what_the_request_leaves_unset(void)
{
    sampler_request_options options = options_with_defaults(
        TRANSFORMERS, "{'do_sample': true, 'temperature': 0.6, 'top_k': 20, 'bos_token_id': 1,"
                      " 'repetition_penalty': 1.05, 'eos_token_id': [151645, 151643]}");
    assert_request(OPENAI, "{'temperature': null}", &options,
                   "repetition(1.05, -1) | temperature(0.6) | top_k(20) | dist");
    assert_request(LLAMA, "{'repeat_penalty': 1, 'top_k': 0}", &options,
                   "top_p(0.95) | min_p(0.05) | temperature(0.6) | dist");

    /* They bring only what they spell out: neither transformers' top-k nor its greed. */
    options = options_with_defaults(TRANSFORMERS, "{'top_p': 0.9}");
    assert_request(VLLM, "{}", &options, "top_p(0.9) | dist");
}

static void a_temperature_undoes_a_greedy_default(void)
{
    sampler_request_options options =
        options_with_defaults(TRANSFORMERS, "{'do_sample': false, 'temperature': 0.5}");
    assert_request(OPENAI, "{}", &options, "greedy");
    assert_request(OPENAI, "{'temperature': 0.7}", &options, "temperature(0.7) | dist");
    assert_request(OPENAI, "{'top_p': 0.9}", &options, "temperature(0.5) | top_p(0.9) | dist");
    assert_request(TRANSFORMERS, "{'temperature': 0.7}", &options, "greedy");

    /* vLLM does not read that key of a model's defaults. */
    assert_request(VLLM, "{}", &options, "temperature(0.5) | dist");
    assert_request(VLLM, "{'do_sample': false}", &options, "greedy");
}

static void check_seed(sampler_preset preset, const char *json,
                       const sampler_request_options *options, uint64_t seed)
{
    static const float logits[VOCAB_SIZE];
    note_case("%s", json);
    sampler_chain *chain = new_request(preset, json, options);
    sampler_chain *clone = sampler_chain_clone(chain);
    assert_ok(sampler_chain_reseed(clone, seed));
    for (int i = 0; i < 16; i++)
        assert_int_equal(draw_and_accept(chain, logits, VOCAB_SIZE),
                         draw_and_accept(clone, logits, VOCAB_SIZE));
    sampler_chain_free(chain);
    sampler_chain_free(clone);
}

static void seeds_keep_all_their_bits_and_minus_one_is_the_callers(void)
{
    sampler_request_options options = engine_options();
    options.seed = 77;
    check_seed(OPENAI, "{}", &options, 77);
    check_seed(OPENAI, "{'seed': 0}", &options, 0);
    check_seed(OPENAI, "{'seed': 9007199254740993}", &options, UINT64_C(9007199254740993));
    check_seed(OPENAI, "{'seed': -9223372036854775808}", &options, UINT64_C(1) << 63);
    check_seed(VLLM, "{'seed': 18446744073709551615}", &options, UINT64_MAX);
    check_seed(VLLM, "{'seed': 4294967295}", &options, UINT32_MAX);
    check_seed(VLLM, "{'seed': -1}", &options, 77);
    check_seed(LLAMA, "{'seed': -1}", &options, 77);
    check_seed(LLAMA, "{'seed': 4294967295}", &options, 77);

    options = options_with_defaults(LLAMA, "{'seed': 5}");
    check_seed(VLLM, "{}", &options, 5);
    check_seed(VLLM, "{'seed': -1}", &options, 0);
}

static void the_chain_gets_the_callers_options(void)
{
    sampler_request_options options = engine_options();
    options.chain_options = &(sampler_chain_options){sizeof(sampler_chain_options), .strict = true};
    sampler_chain *chain = new_request(VLLM, "{}", &options);
    sampler_token token = 0;
    assert_status(sampler_chain_sample(chain, FLOATS(0, NAN), &token), SAMPLER_ERROR_INVALID);
    sampler_chain_free(chain);
}

static void transformers_puts_top_h_between_temperature_and_top_k(void)
{
    assert_request(TRANSFORMERS, "{'do_sample': true, 'temperature': 2, 'top_h': 0.4}", NULL,
                   "temperature(2) | top_h(0.4) | top_k(50) | dist");
    assert_request_fails(TRANSFORMERS, "{'top_h': 0}", NULL, SAMPLER_ERROR_INVALID, "top_h: ");
}

static void a_minimum_for_the_output_replaces_min_length(void)
{
    assert_request(TRANSFORMERS, "{'min_length': 5}", NULL, "min_length(5, end=[131]) | greedy");
    assert_request(TRANSFORMERS, "{'min_length': 5, 'min_new_tokens': 2}", NULL,
                   "min_tokens(2, end=[131]) | greedy");
}

static void eos_is_forced_at_the_limit_of_the_request(void)
{
    assert_request(TRANSFORMERS, "{'forced_eos_token_id': [2, 3], 'max_length': 9}", NULL,
                   "force(2, 3, after=8) | greedy");
    assert_request(TRANSFORMERS, "{'forced_eos_token_id': 2, 'max_length': 9, 'max_new_tokens': 4}",
                   NULL, "force(2, after=3, prompt=false) | greedy");
    assert_request(TRANSFORMERS, "{'forced_eos_token_id': 2}", NULL,
                   "force(2, after=19, prompt=false) | greedy");
    sampler_request_options options =
        options_with_defaults(TRANSFORMERS, "{'forced_eos_token_id': 2}");
    assert_request(OPENAI, "{}", &options, "dist");
    assert_request(OPENAI, "{'max_tokens': 7}", &options, "force(2, after=6, prompt=false) | dist");
    assert_request_fails(TRANSFORMERS, "{'forced_eos_token_id': 132}", NULL, SAMPLER_ERROR_INVALID,
                         "forced_eos_token_id: ");
}

static void forced_tokens_win_over_a_minimum_and_delay_the_first_suppression(void)
{
    sampler_chain *chain = new_request(TRANSFORMERS,
                                       "{'do_sample': true, 'top_k': 0, 'forced_bos_token_id': 5,"
                                       " 'begin_suppress_tokens': [6], 'min_length': 9,"
                                       " 'forced_eos_token_id': 131, 'max_length': 5}",
                                       NULL);
    prompt_text(chain, "a");
    assert_near(flat_prob(chain, 5), 1, 0);
    assert_ok(sampler_chain_accept(chain, 5));
    assert_false(can_draw(chain, 6));
    accept_text(chain, "b");
    assert_true(can_draw(chain, 6));
    assert_false(can_draw(chain, END));
    accept_text(chain, "c");
    assert_near(flat_prob(chain, END), 1, 0);
    sampler_chain_free(chain);
}

static void a_minimum_spares_each_of_several_forced_tokens(void)
{
    static const char *const requests[] = {
        "{'do_sample':true,'forced_eos_token_id':[5,131],'min_new_tokens':2,'max_new_tokens':2}",
        "{'do_sample':true,'forced_eos_token_id':[5,131],'min_length':9,'max_length':3}",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        sampler_chain *chain = new_request(TRANSFORMERS, requests[i], NULL);
        prompt_text(chain, "a");
        assert_false(can_draw(chain, END));
        accept_text(chain, "b");
        assert_near(flat_prob(chain, END), 0.5, 1e-6);
        sampler_chain_free(chain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_empty_request_has_the_defaults_of_its_preset),
        TEST(the_same_numbers_go_in_the_order_of_each_preset),
        TEST(llama_has_its_whole_order),
        TEST(transformers_has_its_whole_order),
        TEST(neutral_values_add_no_stage),
        TEST(only_llama_counts_the_prompt_and_has_a_window),
        TEST(a_greedy_choice_keeps_the_penalties_and_drops_the_filters),
        TEST(only_vllm_raises_a_tiny_temperature),
        TEST(samplers_gives_the_order_by_name_or_letter),
        TEST(adaptive_p_goes_last_and_only_if_named),
        TEST(mirostat_replaces_the_penalties_and_filters_of_llama),
        TEST(a_preset_borrows_the_names_that_it_lacks),
        TEST(null_is_unset_and_other_fields_are_ignored),
        TEST(numbers_may_be_spelt_any_way_in_any_locale),
        TEST(defaults_fill_in_what_the_request_leaves_unset),
        TEST(a_temperature_undoes_a_greedy_default),
        TEST(seeds_keep_all_their_bits_and_minus_one_is_the_callers),
        TEST(the_chain_gets_the_callers_options),
        TEST(transformers_puts_top_h_between_temperature_and_top_k),
        TEST(a_minimum_for_the_output_replaces_min_length),
        TEST(eos_is_forced_at_the_limit_of_the_request),
        TEST(a_minimum_spares_each_of_several_forced_tokens),
        TEST(forced_tokens_win_over_a_minimum_and_delay_the_first_suppression),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
