/* Any allocation that a request makes may fail. */
#include "allocation/trial.h"
#include "preset/requests.h"

struct request {
    sampler_preset preset;
    const char *json;
    const char *format;
};

/* A host that has a look-up makes the library write a key. */
static sampler_grammar *find_no_grammar(void *context, sampler_text key)
{
    (void)context;
    (void)key;
    return NULL;
}

static void serve_request(struct trial *trial, const void *argument)
{
    const struct request *request = argument;
    sampler_request_options options =
        options_with_defaults(TRANSFORMERS, "{'eos_token_id': [2], 'comment': '\\n'}");
    options.allocator = &trial->heap.allocator;
    options.format = request->format;
    options.find_grammar = request->format ? find_no_grammar : NULL;
    options.grammar_options =
        &(sampler_grammar_options){sizeof(sampler_grammar_options), .allocator = options.allocator};

    sampler_chain *chain;
    MAKE(trial, chain, try_request(request->preset, request->json, &options, &trial->error));
    trial->chain = chain;
    sampler_grammar *grammar =
        sampler_matcher_grammar(sampler_stage_matcher(sampler_chain_find(chain, "grammar")));

    /* A lack of memory must never pass for a fault of a tool, which would be dropped. */
    const char *dropped;
    for (size_t i = 0; (dropped = sampler_grammar_dropped(grammar, i)) != NULL; i++)
        digest_bytes(&trial->digest, dropped, strlen(dropped));
    take_steps(trial, 2);
    finish_chain(trial);
}

static void check_request_survives(sampler_preset preset, const char *json)
{
    fail_each_allocation(json, serve_request, &(struct request){preset, json, NULL});
}

static void check_turn_survives(const char *format, const char *json)
{
    fail_each_allocation(json, serve_request, &(struct request){VLLM, json, format});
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
        " 'no_repeat_ngram_size': 2, 'eta_cutoff': 0.1, 'smoothing_factor': 1,"
        " 'forced_bos_token_id': 7, 'forced_eos_token_id': [8], 'min_length': 3, 'top_h': 0.9,"
        " 'watermarking_config': {'keys': [1, 2], 'ngram_len': 3, 'sampling_table_size': 99}}");
}

static void a_turn_survives_each_failure(void)
{
    check_turn_survives(
        "qwen3-coder",
        "{'tools': [{'type': 'web_search'}, {'name': 'f', 'parameters': false}, {'name': 'g',"
        " 'parameters': {'properties': {'a': {'type': 'STRING', 'minLength': 1}}}}],"
        " 'tool_choice': {'type': 'allowed_tools', 'tools': ['f', 'g']},"
        " 'thinking_token_budget': 1, 'stop_token_ids': [9]}");
    check_turn_survives("mistral", "{'tools': [{'name': 'f', 'parameters': {'type': 'object',"
                                   " 'properties': {'a': {'$ref': '#'}}, 'required': ['a']}}]}");
    check_turn_survives("harmony", "{'tools': [{'name': 'f'}], 'guided_regex': 'a+'}");
    check_turn_survives("{\"calls\": \"<think>~\\n$calls]\", \"call\": \"($name$arguments)\"}",
                        "{'tools': [{'name': 'f', 'strict': true}], 'tool_choice': 'required'}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_llama_request_survives_each_failure),
        TEST(a_vllm_request_survives_each_failure),
        TEST(an_openai_request_survives_each_failure),
        TEST(a_generation_config_survives_each_failure),
        TEST(a_turn_survives_each_failure),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
