/* Any allocation that a request makes may fail. */
#include "preset/requests.h"
#include "support/heap.h"

/* Returns whether an allocation was refused. */
static bool try_with_refusals(sampler_preset preset, const char *json, size_t from, size_t to)
{
    struct heap heap;
    heap_init(&heap);
    heap.refuse_from = from;
    heap.refuse_to = to;

    sampler_request_options options =
        options_with_defaults(TRANSFORMERS, "{'eos_token_id': [2], 'comment': '\\n'}");
    options.allocator = &heap.allocator;
    options.grammar_options =
        &(sampler_grammar_options){sizeof(sampler_grammar_options), .allocator = &heap.allocator};

    note_case("allocations %zu to %zu of %s", from, to, json);
    sampler_error error = {0};
    sampler_chain *chain = try_request(preset, json, &options, &error);
    if (!chain) {
        assert_true(heap.refusals > 0);
        assert_status(error.status, SAMPLER_ERROR_NO_MEMORY);
    }
    sampler_chain_free(chain);
    assert_int_equal(heap.live_bytes, 0);
    return heap.refusals > 0;
}

static void check_every_allocation(sampler_preset preset, const char *json)
{
    size_t nth = 0;
    for (; try_with_refusals(preset, json, nth, nth + 1); nth++)
        assert_true(try_with_refusals(preset, json, nth, SIZE_MAX));
    assert_true(nth > 0);
}

static void a_llama_request_survives_each_failure(void)
{
    check_every_allocation(
        LLAMA, "{'seed': 1, 'samplers': 'edskypmxta', 'logit_bias': [[1, 2], ['hi', false]],"
               " 'repeat_penalty': 1.1, 'presence_penalty': 1, 'dry_multiplier': 1,"
               " 'dry_sequence_breakers': ['=>', '*'], 'top_n_sigma': 2, 'xtc_probability': 1,"
               " 'dynatemp_range': 1, 'adaptive_target': 0.5, 'ignore_eos': true,"
               " 'grammar': 'root ::= [<]', 'grammar_lazy': true,"
               " 'grammar_triggers': [{'type': 3, 'value': '<'}]}");
}

static void a_vllm_request_survives_each_failure(void)
{
    check_every_allocation(
        VLLM, "{'logit_bias': {'1': 2}, 'allowed_token_ids': [1, 2], 'bad_words': ['ab'],"
              " 'min_tokens': 3, 'structured_outputs': {'choice': ['a', 'b']}, 'mirostat': 2,"
              " 'thinking_token_budget': 4, 'reasoning_budget_start_tag': '<think>',"
              " 'reasoning_budget_end_tag': '->'}");
}

static void an_openai_request_survives_each_failure(void)
{
    check_every_allocation(OPENAI, "{'temperature': 0, 'response_format': {'type': 'json_schema',"
                                   " 'json_schema': {'schema': {'enum': [1, 2]}}}}");
}

static void a_generation_config_survives_each_failure(void)
{
    check_every_allocation(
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
