/* A reply's two ends: a prefill or a healed prompt before it, and a budget for its ending. */
#include "reply/events.h"

#include <stdio.h>

#define LIST_ANSWER "'guided_regex': '\\\\[(x,)*x\\\\]'"

static sampler_reply *new_prefilled(const char *format, const char *json, const char *prefill)
{
    char room[MAX_TEXT];
    sampler_reply *reply = new_reply(format, json);
    assert_ok(sampler_chain_prefill(sampler_reply_chain(reply),
                                    with_double_quotes(prefill, room, sizeof room)));
    return reply;
}

static void a_prefill_counts_as_read_and_only_its_calls_are_reported(void)
{
    assert_reply(new_prefilled("hermes", "{}", "<think>So"), " far</think>Hi</s>",
                 "[reasoning] far[text]Hi[end]");
    assert_reply(new_prefilled("hermes", "{}", "<think></think>Well"), "<think></s>",
                 "[text]<think>[end]");
    assert_reply(new_prefilled("mistral", "{" TOOLS "}", "Ok.[TOOL_CALLS]brew[ARGS]{'tea'"),
                 ": 'a'}</s>", "[call 0]brew[arguments 0]{'tea': 'a'}[calls]");
    assert_reply(new_prefilled("hermes", "{" TOOLS "}", "a <to"), "y</s>", "[text]y[end]");
    assert_reply(new_prefilled(NULL, "{'stop': 'END'}", "END E"), "ND END", "[text]ND [stop]");
}

static void healed_bytes_are_not_reported(void)
{
    for (int has_prefill = 0; has_prefill < 2; has_prefill++) {
        sampler_reply *reply = new_prefilled("hermes", "{'stop': 'aE'}", has_prefill ? "xa" : "");
        size_t dropped = 0;
        assert_ok(sampler_chain_heal(sampler_reply_chain(reply), model_vocab(), TOKENS('x', 'a'),
                                     &dropped));
        assert_int_equal(dropped, 1);
        assert_releases(reply, "aE!</s>", "[text]E![end]");
        sampler_reply_free(reply);
    }
}

static void a_late_reply_loses_no_text_to_an_earlier_healing(void)
{
    sampler_chain *chain = sampler_chain_new(sampler_vocab_size(model_vocab()), 0);
    size_t dropped = 0;
    assert_ok(sampler_chain_heal(chain, model_vocab(), TOKENS('x', 'a'), &dropped));
    assert_int_equal(dropped, 1);
    assert_ok(sampler_chain_accept(chain, 'a'));

    sampler_reply *other = new_reply(NULL, "{}");
    assert_ok(sampler_chain_copy(sampler_reply_chain(other), chain));
    assert_releases(other, "xy", "[text]xy");
    sampler_reply *reply = sampler_reply_new_from_chain(chain, model_vocab(), NULL, NULL);
    assert_releases(reply, "xy", "[text]xy");
    sampler_reply_free(reply);
    sampler_reply_free(other);
}

static void a_chain_belongs_to_one_reply(void)
{
    sampler_reply *reply = new_reply(NULL, "{}");
    sampler_error error;
    assert_null(
        sampler_reply_new_from_chain(sampler_reply_chain(reply), model_vocab(), NULL, &error));
    assert_contains(error.message, "belongs to a reply");
    sampler_reply_free(reply);
}

/* It would write x, for ever. */
static const float *endless_list(sampler_history history)
{
    static float logits[MAX_VOCAB];
    bool follows_item = history.count > 0 && history.tokens[history.count - 1] == 'x';
    memset(logits, 0, sizeof logits);
    logits[follows_item ? ',' : 'x'] = 50;
    return logits;
}

static void check_endless(const char *format, uint32_t flags, const char *json,
                          const char *expected)
{
    sampler_request_options options = model_options(format);
    options.reply_flags = flags;
    sampler_reply *reply = new_reply_with(VLLM, json, &options);
    for (int run = 0; run < 2; run++) {
        struct events events = {0};
        note_case("%s, run %d", json, run);
        generate(reply, endless_list, &events);
        assert_line(&events, expected);
        assert_ok(sampler_chain_reset(sampler_reply_chain(reply)));
    }
    sampler_reply_free(reply);
}

static void max_tokens_can_be_a_budget(void)
{
    uint32_t within = SAMPLER_REPLY_FINISH_WITHIN;
    check_endless(NULL, 0, "{" LIST_ANSWER ", 'max_tokens': 6}", "[text][x,x,x[length]");
    check_endless(NULL, within, "{" LIST_ANSWER ", 'max_tokens': 6}", "[text][x,x][end]");
    check_endless("glm", within, "{" LIST_ANSWER ", 'max_tokens': 4}", "[text][x][end]");

    /* Free text that the budget ends is cut off all the same. */
    check_endless(NULL, within, "{'max_tokens': 4}", "[text]x,x,[length]");
    check_endless("glm", within, "{'max_tokens': 4}", "[text]x,x,[length]");
    check_endless("glm", within, "{'max_tokens': 1}", "[text]x[length]");
}

static void a_budget_that_is_too_small_is_refused_before_the_first_token(void)
{
    sampler_request_options options = model_options(NULL);
    options.reply_flags = SAMPLER_REPLY_FINISH_WITHIN;
    sampler_error error;
    assert_null(try_reply(VLLM, "{" LIST_ANSWER ", 'max_tokens': 3}", &options, &error));
    assert_contains(error.message, "max_tokens: a budget of 3 tokens is too small: the least is 4");

    /* The healed byte takes a token too. */
    sampler_reply *reply =
        new_reply_with(VLLM, "{'guided_regex': 'E?x', 'max_tokens': 2}", &options);
    sampler_chain *chain = sampler_reply_chain(reply);
    size_t dropped = 0;
    assert_ok(sampler_chain_heal(chain, model_vocab(), TOKENS('x', 'a'), &dropped));
    sampler_event event = {.size = sizeof event};
    assert_refused(chain, sampler_reply_next(reply, &event), SAMPLER_ERROR_INVALID, "least is 3");
    sampler_reply_free(reply);
}

static void a_loop_can_start_the_ending(void)
{
    const char *loops = "'repetition_detection': {'max_pattern_size': 2, 'min_count': 2}";
    char json[256];
    (void)snprintf(json, sizeof json, "{" LIST_ANSWER ", %s}", loops);
    check_endless(NULL, 0, json, "[text][x,x,[loop]");
    check_endless(NULL, SAMPLER_REPLY_LOOP_STARTS_ENDING, json, "[text][x,x,x][loop]");
    (void)snprintf(json, sizeof json, "{%s}", loops);
    check_endless(NULL, SAMPLER_REPLY_LOOP_STARTS_ENDING, json, "[text]x,x,[loop]");
}

static void forced_tokens_keep_to_the_budget_and_reach_the_reply(void)
{
    sampler_request_options options = model_options("mistral");
    options.reply_flags = SAMPLER_REPLY_FINISH_WITHIN;
    sampler_reply *reply =
        new_reply_with(OPENAI, "{" TOOLS ", 'tool_choice': 'pour', 'max_tokens': 9}", &options);
    sampler_chain *chain = sampler_reply_chain(reply);
    struct events events = {0};
    size_t skipped = 0;
    while (!read_events(reply, &events)) {
        sampler_token tokens[16];
        size_t count = 0;
        assert_ok(sampler_chain_forced(chain, options.tokenize, NULL, tokens, 16, &count));
        for (size_t i = 0; i < count; i++)
            assert_ok(sampler_chain_accept(chain, tokens[i]));
        if (count == 0)
            draw_and_accept(chain, endless_list(sampler_chain_history(chain)), model_vocab_size());
        skipped += count;
    }
    assert_line(&events, "[call 0]pour[arguments 0]{}[calls]");
    assert_true(skipped >= 4);
    sampler_reply_free(reply);
}

static void a_call_that_is_whole_at_the_limit_counts(void)
{
    static const char *const cases[][3] = {
        {"glm", "aaa<tool_call>pour</tool_call>", "[text]aaa[call 0]pour[arguments 0]{}[calls]"},
        {"glm", "<tool_call>pour</tool_call>aaa", "[call 0]pour[arguments 0]{}[text]aaa[length]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sampler_request_options options = model_options(cases[i][0]);
        options.reply_flags = SAMPLER_REPLY_FINISH_WITHIN;
        sampler_reply *reply = new_reply_with(OPENAI, "{" TOOLS ", 'max_tokens': 9}", &options);
        assert_releases(reply, cases[i][1], cases[i][2]);
        sampler_reply_free(reply);
    }
}

static void a_limit_that_counts_the_prompt_is_a_budget_too(void)
{
    sampler_request_options options = model_options(NULL);
    options.reply_flags = SAMPLER_REPLY_FINISH_WITHIN;
    sampler_reply *reply =
        new_reply_with(SAMPLER_PRESET_TRANSFORMERS, "{" LIST_ANSWER ", 'max_length': 8}", &options);
    assert_ok(sampler_chain_prompt(sampler_reply_chain(reply), TOKENS(1, 2)));
    struct events events = {0};
    generate(reply, endless_list, &events);
    assert_line(&events, "[text][x,x][end]");
    sampler_reply_free(reply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_prefill_counts_as_read_and_only_its_calls_are_reported),
        TEST(healed_bytes_are_not_reported),
        TEST(a_late_reply_loses_no_text_to_an_earlier_healing),
        TEST(a_chain_belongs_to_one_reply),
        TEST(max_tokens_can_be_a_budget),
        TEST(a_budget_that_is_too_small_is_refused_before_the_first_token),
        TEST(a_loop_can_start_the_ending),
        TEST(forced_tokens_keep_to_the_budget_and_reach_the_reply),
        TEST(a_call_that_is_whole_at_the_limit_counts),
        TEST(a_limit_that_counts_the_prompt_is_a_budget_too),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
