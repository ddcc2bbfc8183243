/* How a key gets to its stage, from a text, a request or the host, and that it never comes back. */
#include "preset/requests.h"
#include "watermark/marks.h"

#define BIG_KEY UINT64_C(0xFEDCBA9876543211)

/* It draws as a chain with only this watermark does, or with NULL as an empty one. Frees it. */
static void check_marks_as(sampler_chain *chain, const sampler_watermark *mark)
{
    sampler_chain *twin = new_chain(VOCAB_SIZE, sampler_chain_seed(chain), "");
    if (mark)
        assert_ok(sampler_chain_add_watermark(twin, mark));

    /* There are few tokens, so that contexts come again. */
    static const float flat[3];
    for (size_t step = 0; step < 200; step++)
        assert_int_equal(draw_and_accept(chain, flat, 3), draw_and_accept(twin, flat, 3));
    sampler_chain_free(twin);
    sampler_chain_free(chain);
}

static void check_prints_as(sampler_chain *chain, const char *expected)
{
    char text[100];
    sampler_chain_print(chain, text, sizeof text);
    assert_string_equal(text, expected);
    sampler_chain_free(chain);
}

static sampler_chain *parsed(const char *text)
{
    return new_chain(VOCAB_SIZE, 0, text);
}

static void a_text_gives_all_the_bits_of_a_key(void)
{
    check_marks_as(parsed("watermark(18364758544493064721)"), MARK(KEYS(BIG_KEY)));
    check_marks_as(parsed("watermark(lookback=9, key=0xFEDCBA9876543211)"),
                   MARK(KEYS(BIG_KEY), .lookback = 9));
    check_marks_as(parsed("watermark(18446744073709551615, context_width=6, sglang=true)"),
                   MARK(KEYS(UINT64_MAX), .scheme = MURMUR, .context_width = 6));
    check_marks_as(parsed("synthid(7, 0x10, lookback=-1)"),
                   MARK(KEYS(7, 16), .scheme = SYNTHID, .lookback = -1));

    for (int scheme = PHILOX; scheme <= MURMUR; scheme++) {
        const sampler_token text[] = {1, 2, 3, 4, 5};
        double score = score_of_last(MARK(KEYS(BIG_KEY), .scheme = scheme), text, 5);
        for (int bit = 0; bit < 64; bit++) {
            uint64_t key = BIG_KEY ^ UINT64_C(1) << bit;
            assert_true(score_of_last(MARK(KEYS(key), .scheme = scheme), text, 5) != score);
        }
    }
}

static void a_stage_does_not_give_its_key_back(void)
{
    sampler_chain *chain = parsed("chain { synthid(97531, 86420) } | watermark(97531)");
    double value = 0;
    sampler_error error;
    sampler_stage *stage = sampler_chain_find(chain, "watermark");
    assert_status(sampler_stage_get(stage, "key", &value, &error), SAMPLER_ERROR_INVALID);
    assert_contains(error.message, "secret");
    assert_near(value, 0, 0);
    assert_refused(chain, sampler_chain_add_dist(chain), SAMPLER_ERROR_INVALID, "watermark");
    check_prints_as(chain, "chain { synthid } | watermark");
}

static void saved_bytes_are_the_same_for_any_key_and_the_loader_brings_its_own(void)
{
    static const char *const texts[] = {"synthid(1, 2) | watermark(3)",
                                        "synthid(4) | watermark(5)"};
    static const float flat[VOCAB_SIZE];
    char bytes[2][1000];
    size_t lengths[2];
    sampler_chain *chains[2];
    for (size_t i = 0; i < 2; i++) {
        chains[i] = parsed(texts[i]);
        accept_all(chains[i], TOKENS(1, 2, 3, 4, 5, 1, 2, 3, 4));
        draw(chains[i], flat, VOCAB_SIZE);
        assert_ok(sampler_chain_save(chains[i], bytes[i], sizeof bytes[i], &lengths[i]));
    }
    assert_int_equal(lengths[0], lengths[1]);
    assert_memory_equal(bytes[0], bytes[1], lengths[0]);

    sampler_chain *loaded = parsed(texts[1]);
    assert_ok(sampler_chain_load(loaded, bytes[0], lengths[0]));
    for (size_t step = 0; step < 20; step++)
        assert_int_equal(draw_and_accept(loaded, flat, VOCAB_SIZE),
                         draw_and_accept(chains[1], flat, VOCAB_SIZE));
    sampler_chain_free(loaded);
    sampler_chain_free(chains[1]);
    sampler_chain_free(chains[0]);
}

static void no_message_quotes_a_key(void)
{
    static const char *const texts[] = {
        "watermark",          "watermark 97531",       "watermark(975319753197531975319)",
        "watermark(-97531)",  "watermark(97531.5)",    "watermark(97531x)",
        "watermark(1 97531)", "watermark(1, 97531)",   "watermark(ab97531)",
        "watermark(1)97531",  "watermark(ab97531=1)",  "watermark(1, sglang=97531)",
        "watermark(0x)",      "watermark(97531",       "watermark(1, context_width=97531)",
        "synthid(1; 97531)",  "synthid(keys=[97531])", "watermark(key=1, key=97531)",
    };
    sampler_chain *chain = parsed("");
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        note_case("%s", texts[i]);
        assert_int_not_equal(sampler_chain_parse(chain, texts[i]), SAMPLER_OK);
        assert_null(strstr(sampler_chain_error(chain), "753"));
    }
    sampler_chain_free(chain);

    static const char *const requests[] = {
        "{'watermark': '97531'}",
        "{'watermark': {'key': 97531}}",
        "{'watermark': {'key': '97531g'}}",
        "{'watermark': {'key': '97531975319753197'}}",
        "{'watermark': {'enabled': '97531'}}",
        "{'watermarking': 97531}",
        "{'watermark_config': 97531}",
        "{'watermark_config': {'key': '97531'}}",
        "{'watermark_config': {'key': 975319753197531975319}}",
        "{'watermark_config': {'key': 1, 'context_width': 97531}}",
        "{'watermark_config': {'key': 1, 'algorithm': '97531'}}",
        "{'watermarking_config': {'keys': 97531, 'ngram_len': 5}}",
        "{'watermarking_config': {'keys': [97531.5], 'ngram_len': 5}}",
        "{'watermarking_config': {'keys': [97531]}}",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        note_case("%s", requests[i]);
        sampler_error error;
        assert_null(try_request(VLLM, requests[i], NULL, &error));
        assert_contains(error.message, "watermark");
        assert_null(strstr(error.message, "753"));
    }
}

/* ---- Requests ------------------------------------------------------------------------------- */

static void each_engine_has_its_fields(void)
{
    check_marks_as(
        new_request(VLLM,
                    "{'watermark_config': {'algorithm': 'gumbel', 'context_width': 3,"
                    " 'key': 18364758544493064721, 'deduplicate_contexts_max_history': 9}}",
                    NULL),
        MARK(KEYS(BIG_KEY), .context_width = 3, .lookback = 9));
    check_marks_as(
        new_request(VLLM, "{'watermark_config': {'key': 1, 'deduplicate_contexts': 'none'}}", NULL),
        MARK(KEYS(1), .lookback = -1));
    check_marks_as(new_request(OPENAI,
                               "{'sampling_params': {'watermark': {'key': '0xfedcba9876543211',"
                               " 'context_window': 2}}}",
                               NULL),
                   MARK(KEYS(BIG_KEY), .scheme = MURMUR, .context_width = 2));
    check_marks_as(new_request(TRANSFORMERS,
                               "{'do_sample': true, 'watermarking_config': {'keys': [11, -1],"
                               " 'ngram_len': 4, 'context_history_size': 7, 'debug_mode': false,"
                               " 'sampling_table_size': 999, 'sampling_table_seed': 5,"
                               " 'skip_first_ngram_calls': true}}",
                               NULL),
                   MARK(KEYS(11, UINT64_MAX), .scheme = SYNTHID, .context_width = 3, .lookback = 7,
                        .table_size = 999, .table_seed = 5, .skips_start = true));
}

static void the_hosts_key_serves_unless_the_request_says_otherwise(void)
{
    const sampler_watermark *hosts = MARK(KEYS(BIG_KEY), .scheme = MURMUR);
    sampler_request_options options =
        options_with_defaults(VLLM, "{'watermark_config': {'key': 1}}");
    check_marks_as(new_request(VLLM, "{'watermarking': true}", &options), MARK(KEYS(1)));
    options.watermark = hosts;
    check_marks_as(new_request(VLLM, "{}", &options), hosts);
    check_marks_as(new_request(VLLM, "{'watermarking': false}", &options), NULL);
    check_marks_as(new_request(VLLM, "{'watermark': false}", &options), NULL);
    check_marks_as(new_request(VLLM, "{'watermark': {'enabled': false}}", &options), NULL);
    check_marks_as(new_request(VLLM, "{'watermark': {'context_window': 2}}", &options),
                   MARK(KEYS(BIG_KEY), .scheme = MURMUR, .context_width = 2));
    check_marks_as(new_request(VLLM, "{'watermark': {'key': '2a'}}", &options),
                   MARK(KEYS(42), .scheme = MURMUR));

    options = options_with_defaults(VLLM, "{'watermarking': false}");
    options.watermark = hosts;
    check_marks_as(new_request(VLLM, "{}", &options), NULL);
    check_marks_as(new_request(VLLM, "{'watermark': {'enabled': true}}", &options), hosts);
    options.enforces_watermark = true;
    check_marks_as(new_request(VLLM, "{'watermarking': false}", &options), hosts);
    check_marks_as(new_request(VLLM, "{'watermark': {'key': '2a'}}", &options), hosts);
    options.watermark = NULL;
    assert_request_fails(VLLM, "{}", &options, SAMPLER_ERROR_INVALID, "enforces_watermark");
    assert_request_fails(VLLM, "{'watermarking': true}", NULL, SAMPLER_ERROR_UNSUPPORTED,
                         "watermarking: needs watermark");
}

static void a_watermark_goes_last_and_fits_the_selector(void)
{
    sampler_request_options options = engine_options();
    options.watermark = MARK(KEYS(1));
    check_prints_as(new_request(VLLM, "{'temperature': 2}", &options),
                    "temperature(2) | watermark");
    check_prints_as(new_request(VLLM, "{'temperature': 0}", &options), "greedy");
    assert_request_fails(LLAMA, "{'mirostat': 2}", &options, SAMPLER_ERROR_UNSUPPORTED,
                         "mirostat: cannot be combined");

    options.watermark = MARK(KEYS(1), .scheme = SYNTHID);
    check_prints_as(new_request(VLLM, "{'temperature': 2}", &options),
                    "temperature(2) | synthid | dist");
    check_prints_as(new_request(VLLM, "{'temperature': 0}", &options), "greedy");
    check_prints_as(new_request(TRANSFORMERS, "{}", &options), "synthid | greedy");

    options = options_with_defaults(TRANSFORMERS, "{'watermarking_config': {'bias': 2}}");
    assert_request(VLLM, "{}", &options, "dist");
    assert_request_fails(TRANSFORMERS, "{}", &options, SAMPLER_ERROR_UNSUPPORTED, "SynthID");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_text_gives_all_the_bits_of_a_key),
        TEST(a_stage_does_not_give_its_key_back),
        TEST(saved_bytes_are_the_same_for_any_key_and_the_loader_brings_its_own),
        TEST(no_message_quotes_a_key),
        TEST(each_engine_has_its_fields),
        TEST(the_hosts_key_serves_unless_the_request_says_otherwise),
        TEST(a_watermark_goes_last_and_fits_the_selector),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
