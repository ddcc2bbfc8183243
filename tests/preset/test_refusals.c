/* Requests that are wrong, or ask for what cannot be done. */
#include "preset/requests.h"

#include <stdio.h>

typedef struct refusal {
    sampler_preset preset;
    const char *json;
    const char *words;
} refusal;

static void check_refusals(const refusal *cases, size_t count,
                           const sampler_request_options *options, sampler_status status)
{
    for (size_t i = 0; i < count; i++)
        assert_request_fails(cases[i].preset, cases[i].json, options, status, cases[i].words);
}

static void a_number_out_of_range_is_refused_by_name(void)
{
    static const refusal cases[] = {
        {LLAMA, "{'top_p': 1.5}", "top_p: must be a number from 0 to 1, not 1.5"},
        {VLLM, "{'temperature': -0.1}", "temperature: "},
        {LLAMA, "{'temperature': 1e999}", "temperature: "},
        {LLAMA, "{'top_k': 2.5}", "top_k: must be a whole number"},
        {LLAMA, "{'top_k': 2147483648}", "top_k: "},
        {LLAMA, "{'top_k': -2}", "top_k: "},
        {LLAMA, "{'repeat_penalty': 1e-60}", "repeat_penalty: must be a number above 0"},
        {LLAMA, "{'mirostat': 3}", "mirostat: must be 0, 1 or 2"},
        {LLAMA, "{'dry_base': 0.5}", "dry_base: "},
        {LLAMA, "{'repeat_penalty': 1, 'repetition_penalty': 0}", "repetition_penalty: "},
        {OPENAI, "{'temperature': 2.1}", "temperature: must be a number from 0 to 2"},
        {OPENAI, "{'presence_penalty': -2.5}", "presence_penalty: "},
        {OPENAI, "{'seed': 18446744073709551616}", "seed: "},
        {OPENAI, "{'seed': -9223372036854775809}", "seed: "},
        {OPENAI, "{'seed': 1e300}", "seed: "},
        {OPENAI, "{'seed': 0.5}", "seed: "},
        {VLLM, "{'top_p': 0}", "top_p: must be a number above 0"},
        {TRANSFORMERS, "{'min_new_tokens': -1}", "min_new_tokens: "},
    };
    check_refusals(cases, COUNT_OF(cases), NULL, SAMPLER_ERROR_INVALID);
}

static void a_wrong_type_is_refused_by_its_path(void)
{
    static const refusal cases[] = {
        {OPENAI, "[]", "must be a JSON object, not an array"},
        {OPENAI, "{'temperature': '0.7'}",
         "temperature: must be a number from 0 to 2, not \"0.7\""},
        {OPENAI, "{'seed': true}", "seed: "},
        {OPENAI, "{'logit_bias': [[1, 2]]}", "logit_bias: must be an object"},
        {OPENAI, "{'logit_bias': {'1': 101}}", "logit_bias.1: must be a number from -100 to 100"},
        {OPENAI, "{'logit_bias': {'a': 1}}", "logit_bias.a: the key must be a token id"},
        {OPENAI, "{'logit_bias': {'': 1}}", "the key must be a token id"},
        {OPENAI, "{'response_format': 'json'}", "response_format: must be an object"},
        {OPENAI, "{'response_format': {}}", "response_format: needs the member \"type\""},
        {OPENAI, "{'response_format': {'type': 'xml'}}", "response_format.type: "},
        {VLLM, "{'response_format': {'type': 'structural_tag'}}", "needs the member \"format\""},
        {VLLM, "{'structural_tag': []}", "structural_tag: must be an object"},
        {VLLM, "{'guided_json': {}, 'guided_whitespace_pattern': 'x'}", "whitespace_pattern: "},
        {OPENAI, "{'options': {'temperature': 'hot'}}", "options.temperature: "},
        {VLLM, "{'sampler_order': [true]}", "sampler_order[0]: "},
        {OPENAI,
         "{'response_format': {'type': 'json_schema', 'json_schema': {'schema': {}, 'strict': 1}}}",
         "response_format.json_schema.strict: must be true or false"},
        {LLAMA, "{'logit_bias': 3}", "logit_bias: must be an object or an array"},
        {LLAMA, "{'logit_bias': [[1, 2], [1]]}", "logit_bias[1]: must be a pair"},
        {LLAMA, "{'logit_bias': [[1, true]]}", "logit_bias[0][1]: must be a number or false"},
        {LLAMA, "{'logit_bias': [[132, 1]]}", "logit_bias[0][0]: must be a token id from 0 to 131"},
        {LLAMA, "{'logit_bias': {'-1': 1}}", "logit_bias.-1: "},
        {LLAMA, "{'logit_bias': {'99999999999999999999999': 1}}", "the key must be a token id"},
        {LLAMA, "{'logit_bias': [['', 1]]}", "logit_bias[0][0]: the tokenizer gave no tokens"},
        {LLAMA, "{'logit_bias': [['\xC3\xA9', 1]]}", "token 195, which is outside the vocabulary"},
        {LLAMA, "{'logit_bias': {'1': true}}", "logit_bias.1: must be a number or false"},
        {VLLM, "{'logit_bias': {'1': false}}", "logit_bias.1: must be a number"},
        {VLLM, "{'bad_words': [1]}", "bad_words[0]: must be a string"},
        {VLLM, "{'structured_outputs': 1}", "structured_outputs: must be an object"},
        {VLLM, "{'structured_outputs': {'json_object': 1}}", "json_object: must be true or false"},
        {VLLM, "{'structured_outputs': {'json': {}, 'disable_any_whitespace': 1}}",
         "disable_any_whitespace: must be true or false"},
        {LLAMA, "{'samplers': 5}", "samplers: "},
        {LLAMA, "{'samplers': ['top_k', 'top_q']}", "samplers[1]: must be a sampler's name"},
        {LLAMA, "{'samplers': ['top_kk']}", "samplers[0]: "},
        {LLAMA, "{'samplers': 'kz'}", "samplers: must be letters"},
        {LLAMA, "{'dry_sequence_breakers': '*'}", "dry_sequence_breakers: must be an array"},
        {LLAMA, "{'dry_sequence_breakers': ['*', 1]}", "dry_sequence_breakers[1]: "},
        {LLAMA, "{'dry_sequence_breakers': ['']}", "dry_sequence_breakers[0]: "},
        {LLAMA, "{'ignore_eos': 1}", "ignore_eos: must be true or false"},
        {LLAMA, "{'grammar': {}}", "grammar: must be a string"},
        {LLAMA, "{'json_schema': []}", "json_schema: must be a schema"},
        {LLAMA, "{'grammar_triggers': {}}", "grammar_triggers: must be an array"},
        {LLAMA, "{'grammar_triggers': [{'type': 4}]}", "grammar_triggers[0].type: "},
        {LLAMA, "{'grammar_triggers': [{'type': 0}]}", "needs the member \"token\""},
        {LLAMA, "{'grammar_triggers': [{'type': 1, 'value': 2}]}", "grammar_triggers[0].value: "},
        {VLLM, "{'ignore_eos': 'yes'}", "ignore_eos: "},
        {VLLM, "{'allowed_token_ids': []}", "allowed_token_ids: must not be empty"},
        {VLLM, "{'stop_token_ids': [1, -1]}", "stop_token_ids[1]: "},
        {VLLM, "{'bad_words': 'x'}", "bad_words: must be an array"},
        {VLLM, "{'bad_words': [' ']}", "bad_words[0]: must be a word"},
        {VLLM, "{'structured_outputs': {}}", "structured_outputs: needs one of"},
        {VLLM, "{'structured_outputs': {'choice': [1]}}", "structured_outputs.choice[0]: "},
        {TRANSFORMERS, "{'eos_token_id': '2'}", "eos_token_id: must be a token id"},
        {TRANSFORMERS, "{'bad_words_ids': [1]}", "bad_words_ids[0]: must be an array"},
        {TRANSFORMERS, "{'sequence_bias': [[[], 1]]}", "sequence_bias[0][0]: must not be empty"},
    };
    check_refusals(cases, COUNT_OF(cases), NULL, SAMPLER_ERROR_INVALID);
}

static void fields_that_contradict_each_other_are_refused(void)
{
    static const refusal cases[] = {
        {LLAMA, "{'grammar': 'root ::= [a]', 'json_schema': {}}",
         "json_schema: cannot be combined with grammar"},
        {VLLM, "{'guided_regex': 'a', 'response_format': {'type': 'json_object'}}",
         "response_format: cannot be combined with guided_regex"},
        {VLLM, "{'structured_outputs': {'regex': 'a', 'json_object': true}}",
         "structured_outputs.json_object: cannot be combined with regex"},
        {OPENAI, "{'regex': 'a', 'options': {'format': 'json'}}",
         "options.format: cannot be combined with regex"},
        {LLAMA, "{'grammar': 'root ::= [a]', 'grammar_lazy': true}",
         "grammar_lazy: needs grammar_triggers"},
    };
    check_refusals(cases, COUNT_OF(cases), NULL, SAMPLER_ERROR_INVALID);
}

static void what_cannot_be_honoured_is_refused_unless_neutral(void)
{
    static const refusal cases[] = {
        {TRANSFORMERS, "{'num_beams': 4}", "num_beams: not supported, unless it is 1"},
        {TRANSFORMERS, "{'penalty_alpha': 0.6}", "penalty_alpha: "},
        {TRANSFORMERS, "{'watermarking_config': {'bias': 2}}", "watermarking_config: "},
        {OPENAI, "{'num_beams': 2}", "num_beams: "},
        {VLLM, "{'use_beam_search': true}", "use_beam_search: "},
        {VLLM, "{'logits_processors': ['mine']}", "logits_processors: "},
        {VLLM, "{'best_of': 3, 'n': 2}", "best_of: "},
        {LLAMA, "{'samplers': ['infill']}", "samplers[0]: infill is not supported"},
        {LLAMA, "{'reasoning_budget_tokens': 1, 'reasoning_budget_end_tags': ['a', 'b']}",
         "reasoning_budget_end_tags: "},
    };
    check_refusals(cases, COUNT_OF(cases), NULL, SAMPLER_ERROR_UNSUPPORTED);
    assert_request(VLLM,
                   "{'num_beams': 1, 'penalty_alpha': 0.0, 'use_beam_search': false, 'top_h': null,"
                   " 'logits_processors': [], 'generation_prompt': ''}",
                   NULL, "dist");
}

static void a_field_is_refused_without_the_option_that_it_needs(void)
{
    static const refusal cases[] = {
        {LLAMA, "{'grammar': 'root ::= [a]'}", "grammar: needs vocab"},
        {LLAMA, "{'dry_multiplier': 0.8}", "dry_multiplier: needs"},
        {LLAMA, "{'ignore_eos': true}", "ignore_eos: needs"},
        {LLAMA, "{'logit_bias': {'word': 1}}", "logit_bias.word: needs tokenize"},
        {VLLM, "{'bad_words': ['word']}", "bad_words[0]: needs tokenize"},
        {VLLM, "{'min_tokens': 1, 'stop_token_ids': [3]}", "min_tokens: needs"},
        {VLLM, "{'thinking_token_budget': 9}", "thinking_token_budget: needs"},
    };
    sampler_request_options bare = {.size = sizeof bare};
    check_refusals(cases, COUNT_OF(cases), &bare, SAMPLER_ERROR_UNSUPPORTED);
}

static void a_mistake_has_its_place(void)
{
    sampler_error error;
    assert_null(try_request(VLLM, "{\n  'top_p': 2\n}", NULL, &error));
    assert_int_equal(error.line, 2);
    assert_int_equal(error.column, 12);

    assert_request_fails(
        LLAMA, "{'logit_bias': [[1, 'x']]}", NULL, SAMPLER_ERROR_INVALID,
        "line 1, column 21: logit_bias[0][1]: must be a number or false, not \"x\"");
    assert_request_fails(VLLM, "\xEF\xBB\xBF{'top_p': 2}", NULL, SAMPLER_ERROR_INVALID,
                         "column 11");
    assert_request_fails(VLLM, "{'top_p': 1,}", NULL, SAMPLER_ERROR_SYNTAX, "line 1, column ");
    assert_request_fails(VLLM, "", NULL, SAMPLER_ERROR_SYNTAX, "the text ends");
    assert_request_fails(LLAMA, "{'grammar': '\\nroot ::= ['}", NULL, SAMPLER_ERROR_SYNTAX,
                         "grammar: line 2, column ");
}

static void a_mistake_in_the_defaults_says_so(void)
{
    sampler_request_options options = options_with_defaults(TRANSFORMERS, "{'num_beams': 4}");
    assert_request(OPENAI, "{}", &options, "dist");
    assert_request_fails(TRANSFORMERS, "{}", &options, SAMPLER_ERROR_UNSUPPORTED,
                         "defaults: line 1, column 15: num_beams: ");
    assert_request(TRANSFORMERS, "{'num_beams': 1}", &options, "greedy");

    options = options_with_defaults(TRANSFORMERS, "{");
    assert_request_fails(OPENAI, "{}", &options, SAMPLER_ERROR_SYNTAX, "defaults: line 1");
    options = options_with_defaults(9, "{}");
    assert_request_fails(OPENAI, "{}", &options, SAMPLER_ERROR_INVALID, "defaults_preset");
}

static void the_arguments_are_checked(void)
{
    assert_request_fails(-1, "{}", NULL, SAMPLER_ERROR_INVALID, "unknown preset");
    assert_request_fails(4, "{}", NULL, SAMPLER_ERROR_INVALID, "unknown preset");
    assert_request_fails(VLLM, "{}", &(sampler_request_options){0}, SAMPLER_ERROR_INVALID, "size");

    sampler_error error;
    assert_null(sampler_chain_new_from_request(8, VLLM, NULL, 2, NULL, &error));
    assert_contains(error.message, "NULL");
    assert_null(sampler_chain_new_from_request(0, VLLM, "{}", 2, NULL, &error));
    assert_contains(error.message, "vocab");

    sampler_chain *chain = sampler_chain_new_from_request(8, VLLM, "{}}", 2, NULL, NULL);
    assert_int_equal(sampler_chain_vocab_size(chain), 8);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_number_out_of_range_is_refused_by_name),
        TEST(a_wrong_type_is_refused_by_its_path),
        TEST(fields_that_contradict_each_other_are_refused),
        TEST(what_cannot_be_honoured_is_refused_unless_neutral),
        TEST(a_field_is_refused_without_the_option_that_it_needs),
        TEST(a_mistake_has_its_place),
        TEST(a_mistake_in_the_defaults_says_so),
        TEST(the_arguments_are_checked),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
