/* vLLM's repetition_detection, and the ways out of a loop. */
#include "reply/events.h"
#include "support/random.h"

#include <stdio.h>

#define LOOPS                                                                                      \
    "'repetition_detection': {'min_pattern_size': 2, 'max_pattern_size': 4, 'min_count': 3}"

static void a_loop_finishes_the_reply(void)
{
    assert_reply(new_reply(NULL, "{" LOOPS "}"), "xababababab", "[text]xababab[loop]");
    assert_reply(new_reply(NULL, "{" LOOPS "}"), "ababa.abcdeabcdeabcde</s>",
                 "[text]ababa.abcdeabcdeabcde[end]");
    assert_reply(new_reply(NULL, "{" LOOPS ", 'max_tokens': 6}"), "abababab",
                 "[text]ababab[length]");
    assert_reply(
        new_reply(NULL, "{'repetition_detection': {'max_pattern_size': 0, 'min_count': 0}}"),
        "xxxx</s>", "[text]xxxx[end]");
}

static bool ends_in_copies(const char *text, size_t length, size_t period, size_t copies)
{
    return period * copies <= length &&
           memcmp(text + length - period * copies, text + length - period * (copies - 1),
                  period * (copies - 1)) == 0;
}

static void it_fires_exactly_where_a_rescan_would(void)
{
    struct random random = {4};
    for (size_t round = 0; round < test_rounds(500); round++) {
        size_t shortest = random_size(&random, 4);
        size_t longest = shortest + random_below(&random, 4);
        size_t copies = 2 + random_below(&random, 3);
        char text[256];
        (void)snprintf(text, sizeof text,
                       "{'repetition_detection': {'min_pattern_size': %zu, 'max_pattern_size': %zu,"
                       " 'min_count': %zu}}",
                       shortest, longest, copies);
        note_case("%s, round %zu", text, round);
        sampler_reply *reply = new_reply(NULL, text);
        struct events events = {0};
        bool is_loop = false;
        for (size_t length = 1; length < sizeof text && !is_loop; length++) {
            text[length - 1] = "xy"[random_below(&random, 2)];
            text[length] = '\0';
            for (size_t period = shortest; period <= longest; period++)
                is_loop |= ends_in_copies(text, length, period, copies);
            assert_int_equal(feed_text(reply, text + length - 1, &events), is_loop);
        }
        sampler_reply_free(reply);
    }
}

/* It opens the reasoning, and repeats itself there. After that it says "k" and ends. */
static const float *looping_thinker(sampler_history history)
{
    static float logits[MAX_VOCAB];
    sampler_token last = history.count > 0 ? history.tokens[history.count - 1] : SAMPLER_NO_TOKEN;
    sampler_token next = last == 'x' ? 'y' : 'x';
    if (last == SAMPLER_NO_TOKEN || last == 'k')
        next = token_spelt(last == 'k' ? "</s>" : "<think>");
    memset(logits, 0, sizeof logits);
    logits[last == token_spelt("</think>") ? 'k' : next] = 50;
    return logits;
}

static void a_loop_in_the_reasoning_can_close_that_instead(void)
{
    sampler_request_options options = model_options("hermes");
    options.reply_flags = SAMPLER_REPLY_LOOP_CLOSES_REASONING;
    sampler_reply *reply = new_reply_with(VLLM, "{" LOOPS "}", &options);
    for (int run = 0; run < 2; run++) {
        struct events events = {0};
        assert_ok(sampler_chain_reset(sampler_reply_chain(reply)));
        generate(reply, looping_thinker, &events);
        assert_line(&events, "[reasoning]xyxyxyx[text]k[end]");
    }
    assert_reply(reply, "xyxyxyxy", "[text]xyxyxy[loop]");

    /* The request's own tags serve as well, and without any the loop finishes the reply. */
    options.format = NULL;
    reply = new_reply_with(VLLM,
                           "{" LOOPS ", 'reasoning_budget_start_tag': '<think>', "
                           "'reasoning_budget_end_tag': '</think>'}",
                           &options);
    struct events events = {0};
    generate(reply, looping_thinker, &events);
    assert_line(&events, "[reasoning]xyxyxyx[text]k[end]");
    sampler_reply_free(reply);
    assert_reply(new_reply_with(VLLM, "{" LOOPS "}", &options), "xyxyxy", "[text]xyxyxy[loop]");

    /* Being ready to close the reasoning must not make a grammar wait for some. */
    sampler_budget_options markers = {sizeof markers,
                                      {TOKENS(token_spelt("<think>")), 0},
                                      .end = {TOKENS(token_spelt("</think>")), 0}};
    options.reasoning = &markers;
    reply = new_reply_with(VLLM, "{" LOOPS ", 'guided_regex': 'k'}", &options);
    assert_false(may_draw(sampler_reply_chain(reply), 'x'));
    sampler_reply_free(reply);
}

static void bad_settings_are_refused(void)
{
    static const char *const cases[][2] = {
        {"true", "repetition_detection: must be an object"},
        {"{'max_pattern_size': 2}", "min_count"},
        {"{'max_pattern_size': 2, 'min_count': 1}", "min_count: must be a whole number, 2 or more"},
        {"{'max_pattern_size': 2, 'min_pattern_size': 3}", "at most max_pattern_size"},
        {"{'max_pattern_size': 16385, 'min_count': 2}", "from 0 to 16384"},
    };
    sampler_request_options options = model_options(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char json[128];
        sampler_error error;
        (void)snprintf(json, sizeof json, "{'repetition_detection': %s}", cases[i][0]);
        assert_null(try_reply(VLLM, json, &options, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_loop_finishes_the_reply),
        TEST(it_fires_exactly_where_a_rescan_would),
        TEST(a_loop_in_the_reasoning_can_close_that_instead),
        TEST(bad_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
