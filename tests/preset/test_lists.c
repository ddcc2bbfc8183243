/* Fields that name tokens: biases, bans, end tokens and DRY's breakers. */
#include "preset/requests.h"
#include "support/grammar.h"

static void llama_takes_a_bias_in_every_form(void)
{
    const char *stages = "bias(5:1.5, 6:-inf, 104:-2, 105:-2) | dist";
    assert_request(LLAMA, "{'samplers': '', 'logit_bias': [[5, 1.5], [6, false], ['hi', -2]]}",
                   NULL, stages);
    assert_request(LLAMA, "{'samplers': '', 'logit_bias': {'5': 1.5, '6': false, 'hi': -2}}", NULL,
                   stages);
    assert_request(LLAMA, "{'samplers': '', 'logit_bias': [[5, 200], [5, 1], ['5', 1]]}", NULL,
                   "bias(5:201, 53:1) | dist");
}

static void vllm_clamps_a_bias(void)
{
    assert_request(VLLM, "{'logit_bias': {'1': 500, '2': -1e99, '3': 0.5}}", NULL,
                   "bias(1:100, 2:-100, 3:0.5) | dist");
    assert_request(OPENAI, "{'logit_bias': {'1': -100}}", NULL, "bias(1:-100) | dist");
}

static size_t tokenize_at_length(void *context, sampler_text text, sampler_token *tokens,
                                 size_t capacity)
{
    (void)text;
    size_t count = *(const size_t *)context;
    for (size_t i = 0; i < count && i < capacity; i++)
        tokens[i] = 7;
    return count;
}

static void the_tokenizer_gets_the_room_that_it_asks_for(void)
{
    size_t count = 50;
    sampler_request_options options = engine_options();
    options.tokenize = tokenize_at_length;
    options.context = &count;
    const char *json = "{'samplers': '', 'logit_bias': {'x': 1}}";
    assert_request(LLAMA, json, &options, "bias(7:50) | dist");

    count = SIZE_MAX;
    assert_request_fails(LLAMA, json, &options, SAMPLER_ERROR_INVALID, "the tokenizer");
}

static void tokens_can_be_allowed_and_suppressed(void)
{
    assert_request(VLLM, "{'allowed_token_ids': [4, 2]}", NULL, "allow(2, 4) | dist");
    assert_request(TRANSFORMERS, "{'suppress_tokens': [4, 2]}", NULL,
                   "bias(2:-inf, 4:-inf) | greedy");

    sampler_chain *chain = new_request(VLLM, "{'begin_suppress_tokens': [97]}", NULL);
    prompt_text(chain, "xy");
    assert_false(can_draw(chain, 'a'));
    accept_text(chain, "b");
    assert_true(can_draw(chain, 'a'));
    sampler_chain_free(chain);
}

static void bad_words_match_the_output_with_and_without_a_space(void)
{
    sampler_chain *chain = new_request(VLLM, "{'bad_words': [' ab', 'z']}", NULL);
    prompt_text(chain, "a");
    assert_true(can_draw(chain, 'b'));
    assert_false(can_draw(chain, 'z'));
    accept_text(chain, "a");
    assert_false(can_draw(chain, 'b'));
    assert_ok(sampler_chain_accept(chain, SPACE_A));
    assert_false(can_draw(chain, 'b'));
    sampler_chain_free(chain);
}

static void the_sequences_of_transformers_match_the_prompt_and_spare_the_end(void)
{
    sampler_chain *chain = new_request(
        TRANSFORMERS,
        "{'do_sample': true, 'top_k': 0, 'eos_token_id': 9, 'bad_words_ids': [[97, 98], [9], [8]],"
        " 'sequence_bias': [[[97, 99], 1.0]]}",
        NULL);
    prompt_text(chain, "a");
    assert_false(can_draw(chain, 'b'));
    assert_false(can_draw(chain, 8));
    assert_true(can_draw(chain, 9));
    assert_near(flat_prob(chain, 'c') / flat_prob(chain, 'd'), exp(1), 1e-5);
    sampler_chain_free(chain);
}

static void a_minimum_holds_back_every_kind_of_end_token(void)
{
    sampler_request_options options =
        options_with_defaults(TRANSFORMERS, "{'eos_token_id': [2, 50256]}");
    sampler_chain *chain = new_request(VLLM, "{'min_tokens': 2, 'stop_token_ids': [3]}", &options);
    prompt_text(chain, "long prompt");
    for (int output = 0; output <= 2; output++) {
        assert_int_equal(can_draw(chain, END), output == 2);
        assert_int_equal(can_draw(chain, 2), output == 2);
        assert_int_equal(can_draw(chain, 3), output == 2);
        accept_text(chain, "a");
    }
    sampler_chain_free(chain);
}

static void ignore_eos_bans_the_end_for_llama_alone(void)
{
    sampler_chain *chain = new_request(LLAMA, "{'samplers': '', 'ignore_eos': true}", NULL);
    accept_text(chain, "some text");
    assert_false(can_draw(chain, END));
    sampler_chain_free(chain);
    assert_request(VLLM, "{'ignore_eos': true}", NULL, "dist");

    chain = new_request(LLAMA, "{'ignore_eos': true, 'grammar': 'root ::= [a]'}", NULL);
    accept_text(chain, "a");
    assert_near(flat_prob(chain, END), 1, 0);
    sampler_chain_free(chain);
}

static bool dry_penalises_z(const char *json, const char *prompt)
{
    sampler_chain *chain = new_request(VLLM, json, NULL);
    prompt_text(chain, prompt);
    bool penalised = flat_prob(chain, 'z') < flat_prob(chain, '~');
    sampler_chain_free(chain);
    return penalised;
}

static void dry_has_default_breakers_that_a_request_replaces(void)
{
    const char *usual = "{'dry_multiplier': 1}";
    const char *own = "{'dry_multiplier': 1, 'dry_sequence_breakers': ['-']}";
    assert_true(dry_penalises_z(usual, "x-yz x-y"));
    assert_false(dry_penalises_z(usual, "x:yz x:y"));
    assert_false(dry_penalises_z(own, "x-yz x-y"));
    assert_true(dry_penalises_z(own, "x:yz x:y"));
}

static void a_breaker_may_span_tokens(void)
{
    const char *json = "{'dry_multiplier': 1, 'dry_sequence_breakers': ['=>']}";
    assert_false(dry_penalises_z(json, "=>yz =>y"));
    assert_true(dry_penalises_z(json, "->yz ->y"));

    const char *as_text = "{'dry_multiplier': 1, 'dry_sequence_breakers': '[\\'=>\\']'}";
    assert_false(dry_penalises_z(as_text, "=>yz =>y"));
    assert_true(dry_penalises_z(as_text, "->yz ->y"));

    sampler_request_options options = engine_options();
    options.tokenize = NULL;
    assert_request_fails(LLAMA, json, &options, SAMPLER_ERROR_UNSUPPORTED,
                         "dry_sequence_breakers[0]: needs tokenize");
}

/* One token, which is 100 plus the number of bytes. */
static size_t tokenize_as_length(void *context, sampler_text text, sampler_token *tokens,
                                 size_t capacity)
{
    (void)context;
    assert_true(capacity > 0);
    tokens[0] = 100 + (sampler_token)text.length;
    return 1;
}

/* Token 1 ends in two starts of the breaker, token 3 holds all of it, and 4 splits a character. */
static void a_breaker_starts_at_each_token_that_ends_in_its_start(void)
{
    sampler_request_options options = engine_options();
    sampler_vocab *vocab = new_vocab(STRINGS("xa", "xaba", "ab", "abaéa", "aba\xC3", "b", "é"));
    options.vocab = vocab;
    options.tokenize = tokenize_as_length;
    assert_request(VLLM, "{'dry_multiplier': 1, 'dry_sequence_breakers': ['abaé']}", &options,
                   "dry(1, breakers=[3, [0, 104], [1, 104], [1, 102], [2, 103]]) | dist");
    sampler_vocab_free(vocab);
}

static void breakers_make_a_limited_number_of_sequences(void)
{
    enum { MOST = 1 << 17 };
    static const char json[] = "{\"dry_multiplier\": 1, \"dry_sequence_breakers\": [\"ab\"]}";
    sampler_piece *pieces = new_array(MOST + 1, sizeof *pieces);
    for (size_t i = 0; i <= MOST; i++)
        pieces[i] = PIECE("a", 0);
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, MOST + 1);
    sampler_request_options options = engine_options();
    options.vocab = vocab;

    sampler_error error;
    sampler_chain *chain =
        sampler_chain_new_from_request(MOST, VLLM, json, strlen(json), &options, &error);
    assert_non_null(chain);
    assert_null(
        sampler_chain_new_from_request(MOST + 1, VLLM, json, strlen(json), &options, &error));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    assert_contains(error.message, "dry_sequence_breakers: they make more than 131072");
    sampler_chain_free(chain);
    sampler_vocab_free(vocab);
    free(pieces);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(llama_takes_a_bias_in_every_form),
        TEST(vllm_clamps_a_bias),
        TEST(the_tokenizer_gets_the_room_that_it_asks_for),
        TEST(tokens_can_be_allowed_and_suppressed),
        TEST(bad_words_match_the_output_with_and_without_a_space),
        TEST(the_sequences_of_transformers_match_the_prompt_and_spare_the_end),
        TEST(a_minimum_holds_back_every_kind_of_end_token),
        TEST(ignore_eos_bans_the_end_for_llama_alone),
        TEST(dry_has_default_breakers_that_a_request_replaces),
        TEST(a_breaker_may_span_tokens),
        TEST(a_breaker_starts_at_each_token_that_ends_in_its_start),
        TEST(breakers_make_a_limited_number_of_sequences),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
