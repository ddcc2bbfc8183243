/* A reply of plain text: stop strings, UTF-8, limits, and how it follows its chain. */
#include "reply/events.h"

#include <stdio.h>

#define BAD "\xEF\xBF\xBD"

static sampler_reply *new_plain(sampler_preset preset, const char *json)
{
    sampler_request_options options = model_options(NULL);
    return new_reply_with(preset, json, &options);
}

static void check_reply_refused(const char *json, sampler_status status, const char *cause)
{
    sampler_request_options options = model_options(NULL);
    sampler_error error;
    note_case("%s", json);
    assert_null(try_reply(VLLM, json, &options, &error));
    assert_status(error.status, status);
    assert_contains(error.message, cause);
}

static void text_runs_to_an_end_token(void)
{
    assert_reply(new_reply(NULL, "{}"), "héllo 🎉</s>more", "[text]héllo 🎉[end]");
    assert_reply(new_reply(NULL, "{}"), " \n a<|other|>\t</s>", "[text] \n a<|other|>\t[end]");
    assert_reply(new_reply(NULL, "{}"), "</s>", "[end]");
    assert_reply(new_plain(VLLM, "{'stop_token_ids': [120]}"), "axb", "[text]a[end]");
    assert_reply(new_plain(VLLM, "{'ignore_eos': true}"), "a</s>b", "[text]ab[length]");
}

static void a_stop_string_holds_back_only_what_may_start_it(void)
{
    sampler_reply *reply = new_reply(NULL, "{'stop': ['END']}");
    assert_releases(reply, "aE", "[text]a");
    assert_releases(reply, "N", "");
    assert_releases(reply, "x", "[text]ENx");
    assert_releases(reply, "EE", "[text]E");
    assert_releases(reply, "NDz", "[stop]");
    sampler_reply_free(reply);

    assert_reply(new_reply(NULL, "{'stop': ['END']}"), "aENxENDz", "[text]aENx[stop]");
    assert_reply(new_reply(NULL, "{'stop': 'END'}"), "aENDz", "[text]a[stop]");
    assert_reply(new_reply(NULL, "{'stop': ['END']}"), "aEN</s>", "[text]aEN[end]");
    assert_reply(new_reply(NULL, "{'stop': ['END']}"), "aend", "[text]aend[length]");
    assert_reply(new_reply(NULL, "{'stop': ['', 'x']}"), "abx", "[text]ab[stop]");
    assert_reply(new_reply(NULL, "{'stop': '<|other|>'}"), "a<|other|>b", "[text]a[stop]");
}

static void the_first_stop_to_end_wins_and_is_named(void)
{
    sampler_reply *reply = new_reply(NULL, "{'stop': ['abcd', 'c', 'bc']}");
    struct events events = {0};
    assert_true(feed_text(reply, "xabcd", &events));
    assert_line(&events, "[text]xa[stop]");
    assert_int_equal(events.last.tokens, 4);
    assert_int_equal(events.last.stop.length, 2);
    assert_memory_equal(events.last.stop.bytes, "bc", 2);
    assert_releases(reply, "", "[stop]");
    sampler_reply_free(reply);
}

static void each_engines_fields_for_stopping_are_read(void)
{
    static const char *const stops[] = {"{'stop_sequences': ['cd']}", "{'stop_sequence': ['cd']}",
                                        "{'stop': [], 'stopping_strings': ['cd']}",
                                        "{'options': {'stop': ['cd']}}"};
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        assert_reply(new_plain(LLAMA, stops[i]), "abcde", "[text]ab[stop]");
    assert_reply(new_plain(VLLM, "{'stop': 'cd', 'include_stop_str_in_output': true}"), "abcde",
                 "[text]abcd[stop]");
    assert_reply(new_plain(SAMPLER_PRESET_TRANSFORMERS, "{'stop_strings': 'cd'}"), "abcde",
                 "[text]abcd[stop]");
    assert_reply(new_plain(VLLM, "{'stop': 'b', 'min_tokens': 2}"), "abab", "[text]aba[stop]");

    static const char *const limits[] = {"max_tokens", "max_completion_tokens", "max_output_tokens",
                                         "n_predict",  "max_new_tokens",        "num_predict",
                                         "max_length"};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        char json[64];
        (void)snprintf(json, sizeof json, "{'%s': 3}", limits[i]);
        assert_reply(new_reply(NULL, json), "abcdef</s>", "[text]abc[length]");
    }
}

static void the_limit_on_tokens_has_exact_edges(void)
{
    assert_reply(new_reply(NULL, "{'max_tokens': 3}"), "ab</s>", "[text]ab[end]");
    assert_reply(new_reply(NULL, "{'max_tokens': 3, 'stop': 'cd'}"), "abcd", "[text]abc[length]");
    assert_reply(new_reply(NULL, "{'max_tokens': 3, 'stop': 'c'}"), "abcd", "[text]ab[stop]");
    assert_reply(new_plain(LLAMA, "{'n_predict': 0}"), "ab", "[length]");
    assert_reply(new_plain(LLAMA, "{'n_predict': -1}"), "ab</s>", "[text]ab[end]");

    sampler_reply *reply = new_plain(SAMPLER_PRESET_TRANSFORMERS, "{'max_length': 5}");
    assert_ok(sampler_chain_prompt(sampler_reply_chain(reply), TOKENS(1, 2, 3)));
    assert_releases(reply, "abcd", "[text]ab[length]");
    sampler_reply_free(reply);

    sampler_request_options options = model_options(NULL);
    options.defaults = TEXT("{\"max_new_tokens\": 2, \"max_length\": 1}");
    options.defaults_preset = SAMPLER_PRESET_TRANSFORMERS;
    assert_reply(new_reply_with(VLLM, "{}", &options), "abcd", "[text]ab[length]");
    assert_reply(new_reply_with(VLLM, "{'max_tokens': 3}", &options), "abcd", "[text]abc[length]");
}

static void a_character_is_released_whole(void)
{
    sampler_reply *reply = new_reply(NULL, "{'stop': 'é!'}");
    assert_releases(reply, "\xF0\x9F", "");
    assert_releases(reply, "\x98\x80", "[text]😀");
    assert_releases(reply, "\xC3", "");
    assert_releases(reply, "\xA8", "[text]è");
    assert_releases(reply, "\xE2\xC3", "[text]" BAD);
    assert_releases(reply, "\xA9!", "[stop]");
    sampler_reply_free(reply);
}

static void bytes_that_are_not_utf8_are_replaced_as_unicode_advises(void)
{
    static const char *const cases[][2] = {
        {"x\x80y</s>", "[text]x" BAD "y[end]"},
        {"\xF0\x9F\x98y</s>", "[text]" BAD "y[end]"},
        {"\xC0\xAF</s>", "[text]" BAD BAD "[end]"},
        {"\xE0\x80\x80</s>", "[text]" BAD BAD BAD "[end]"},
        {"\xED\xA0\x80</s>", "[text]" BAD BAD BAD "[end]"},
        {"\xF4\x90\x80</s>", "[text]" BAD BAD BAD "[end]"},
        {"\xF4\x8F\xBF\xBF\xED\x9F\xBF</s>", "[text]\xF4\x8F\xBF\xBF\xED\x9F\xBF[end]"},
        {"x\xE2\x82</s>", "[text]x" BAD "[end]"},
        {"x\xE2\x82", "[text]x" BAD "[length]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reply(new_reply(NULL, "{}"), cases[i][0], cases[i][1]);
    assert_reply(new_reply(NULL, "{'stop': 'x'}"), "\xE2x", "[text]" BAD "[stop]");
}

static void only_what_is_unread_can_be_rolled_back(void)
{
    sampler_reply *reply = new_reply(NULL, "{'stop': 'END'}");
    sampler_chain *chain = sampler_reply_chain(reply);
    assert_releases(reply, "ab", "[text]ab");
    say(chain, "END");
    assert_refused(chain, sampler_chain_rollback(chain, 4), SAMPLER_ERROR_INVALID, "reply");
    assert_ok(sampler_chain_rollback(chain, 3));

    /* A draft that overshoots: the event tells how much of it counts. */
    struct events events = {0};
    say(chain, "cENDxy");
    assert_true(read_events(reply, &events));
    assert_line(&events, "[text]c[stop]");
    assert_int_equal(events.last.tokens, 6);
    assert_ok(sampler_chain_rollback(chain, 2));
    sampler_reply_free(reply);
}

static void a_new_history_or_prompt_loses_no_output(void)
{
    sampler_reply *reply = new_reply(NULL, "{'stop': 'END'}");
    sampler_chain *chain = sampler_reply_chain(reply);
    assert_ok(sampler_chain_prompt(chain, TOKENS('p', 'E')));
    say(chain, "NDxE");
    assert_ok(sampler_chain_set_history(chain, (sampler_history){0}));
    assert_ok(sampler_chain_prompt(chain, TOKENS('q')));
    assert_releases(reply, "ND", "[text]NDx[stop]");
    sampler_reply_free(reply);
}

static void a_clone_goes_on_by_itself(void)
{
    sampler_reply *reply = new_reply("qwen3-coder", "{" TOOLS ", 'stop': '12x'}");
    assert_releases(reply, "<tool_call>\n<function=brew>\n<parameter=cups>\n12",
                    "[call 0]brew[arguments 0]{'cups':");
    sampler_reply *clone = sampler_reply_clone(reply, NULL);
    assert_releases(reply, "3\n</parameter>", "[arguments 0]123");
    sampler_reply_free(reply);
    sampler_chain *chain = sampler_reply_chain(clone);
    assert_status(sampler_chain_rollback(chain, 1), SAMPLER_ERROR_INVALID);
    assert_releases(clone, "4\n</parameter>", "[arguments 0]124");
    sampler_reply_free(clone);
}

static void any_chain_can_have_a_reply(void)
{
    sampler_reply_options options = {sizeof options, &TEXT("END"), 1, .max_tokens = 9,
                                     .flags = SAMPLER_REPLY_STRIP_SPACE};
    static const char *const cases[][2] = {{"  aENDz", "[text] a[stop]"},
                                           {"0123456789", "[text]012345678[length]"},
                                           {"a<|call|>", "[text]a[end]"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sampler_chain *chain = new_chain(model_vocab_size(), 1, "greedy");
        assert_reply(sampler_reply_new_from_chain(chain, model_vocab(), &options, NULL),
                     cases[i][0], cases[i][1]);
    }

    sampler_error error;
    sampler_chain *chain = new_chain(model_vocab_size(), 1, "greedy");
    options.stop = &TEXT("\xFF");
    assert_null(sampler_reply_new_from_chain(chain, model_vocab(), &options, &error));
    assert_string_equal(error.message, "stop: string 0 is not UTF-8");
    options = (sampler_reply_options){sizeof options, .flags = 1 << 20};
    assert_null(sampler_reply_new_from_chain(chain, model_vocab(), &options, &error));
    assert_contains(error.message, "unknown flags");
    assert_null(sampler_reply_new_from_chain(chain, NULL, NULL, NULL));
    sampler_chain_free(chain);
}

static void an_event_is_filled_in_up_to_its_size(void)
{
    sampler_reply *reply = new_reply(NULL, "{}");
    say(sampler_reply_chain(reply), "a");
    sampler_event event = {.tokens = 77};
    assert_status(sampler_reply_next(reply, &event), SAMPLER_ERROR_INVALID);
    assert_status(sampler_reply_next(reply, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_reply_next(NULL, &event), SAMPLER_ERROR_INVALID);
    event.size = offsetof(sampler_event, tokens);
    assert_ok(sampler_reply_next(reply, &event));
    assert_int_equal(event.kind, SAMPLER_EVENT_TEXT);
    assert_int_equal(event.tokens, 77);
    sampler_reply_free(reply);
}

static void a_bad_field_is_refused_by_a_reply_and_ignored_by_a_chain(void)
{
    check_reply_refused("{'stop': 5}", SAMPLER_ERROR_INVALID, "stop: must be");
    check_reply_refused("{'stop': ['a', 5]}", SAMPLER_ERROR_INVALID, "stop[1]: must be a string");
    check_reply_refused("{'max_tokens': 1.5}", SAMPLER_ERROR_INVALID, "max_tokens: must be");
    check_reply_refused("{" TOOLS "}", SAMPLER_ERROR_UNSUPPORTED, "tools: needs format");
    sampler_reply_free(new_reply(NULL, "{" TOOLS ", 'tool_choice': 'none'}"));
    sampler_chain_free(new_turn(NULL, "{'stop': 5, 'max_tokens': 1.5}"));

    char json[2 * SAMPLER_MAX_PHRASE_BYTES];
    (void)snprintf(json, sizeof json, "{'stop': '%0*d'}", SAMPLER_MAX_PHRASE_BYTES, 0);
    sampler_reply_free(new_reply(NULL, json));
    (void)snprintf(json, sizeof json, "{'stop': '%0*d'}", SAMPLER_MAX_PHRASE_BYTES + 1, 0);
    check_reply_refused(json, SAMPLER_ERROR_LIMIT, "stop: string 0 has more than 1024 bytes");

    sampler_error error;
    assert_null(try_reply(OPENAI, "{}", NULL, &error));
    assert_contains(error.message, "needs vocab");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(text_runs_to_an_end_token),
        TEST(a_stop_string_holds_back_only_what_may_start_it),
        TEST(the_first_stop_to_end_wins_and_is_named),
        TEST(each_engines_fields_for_stopping_are_read),
        TEST(the_limit_on_tokens_has_exact_edges),
        TEST(a_character_is_released_whole),
        TEST(bytes_that_are_not_utf8_are_replaced_as_unicode_advises),
        TEST(only_what_is_unread_can_be_rolled_back),
        TEST(a_new_history_or_prompt_loses_no_output),
        TEST(a_clone_goes_on_by_itself),
        TEST(any_chain_can_have_a_reply),
        TEST(an_event_is_filled_in_up_to_its_size),
        TEST(a_bad_field_is_refused_by_a_reply_and_ignored_by_a_chain),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
