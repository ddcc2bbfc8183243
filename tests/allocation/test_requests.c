/* Any allocation that a request makes may fail. */
#include "allocation/trial.h"
#include "preset/requests.h"

struct request {
    sampler_preset preset;
    const char *json;
};

static void serve_request(struct trial *trial, const void *argument)
{
    const struct request *request = argument;
    sampler_request_options options =
        options_with_defaults(TRANSFORMERS, "{'eos_token_id': [2], 'comment': '\\n'}");
    options.allocator = &trial->heap.allocator;
    options.grammar_options =
        &(sampler_grammar_options){sizeof(sampler_grammar_options), .allocator = options.allocator};

    sampler_chain *chain;
    MAKE(trial, chain, try_request(request->preset, request->json, &options, &trial->error));
    trial->chain = chain;
    take_steps(trial, 2);
    finish_chain(trial);
}

static void check_request_survives(sampler_preset preset, const char *json)
{
    fail_each_allocation(json, serve_request, &(struct request){preset, json});
}

static void a_llama_request_survives_each_failure(void)
{
    check_request_survives(
        LLAMA, "{'seed': 1, 'samplers': 'edskypmxta', 'logit_bias': [[1, 2], ['hi', false]],"
               " 'repeat_penalty': 1.1, 'presence_penalty': 1, 'dry_multiplier': 1,"
               " 'dry_sequence_breakers': ['=>', '*'], 'top_n_sigma': 2, 'xtc_probability': 1,"
               " 'dynatemp_range': 1, 'adaptive_target': 0.5, 'ignore_eos': true,"
               " 'grammar': 'root ::= [<]', 'grammar_lazy': true,"
               " 'grammar_triggers': [{'type': 3, 'value': '<'}]}");
}

static void a_vllm_request_survives_each_failure(void)
{
    check_request_survives(
        VLLM, "{'logit_bias': {'1': 2}, 'allowed_token_ids': [1, 97, 98, 131], 'bad_words': ['ab'],"
              " 'min_tokens': 3, 'structured_outputs': {'choice': ['a', 'b']}, 'mirostat': 2,"
              " 'thinking_token_budget': 40, 'reasoning_budget_start_tag': '<think>',"
              " 'reasoning_budget_end_tag': '->'}");
}

static void an_openai_request_survives_each_failure(void)
{
    check_request_survives(
        OPENAI,
        "{'temperature': 0, 'presence_penalty': 1, 'response_format': {'type': 'json_schema',"
        " 'json_schema': {'schema': {'enum': [1, 2]}}}}");
}

static void a_generation_config_survives_each_failure(void)
{
    check_request_survives(
        TRANSFORMERS,
        "{'do_sample': true, 'guidance_scale': 2, 'sequence_bias': [[[1, 2], 3]],"
        " 'bad_words_ids': [[4]], 'suppress_tokens': [5], 'begin_suppress_tokens': [6],"
        " 'no_repeat_ngram_size': 2, 'eta_cutoff': 0.1, 'smoothing_factor': 1}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_llama_request_survives_each_failure),
        TEST(a_vllm_request_survives_each_failure),
        TEST(an_openai_request_survives_each_failure),
        TEST(a_generation_config_survives_each_failure),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
