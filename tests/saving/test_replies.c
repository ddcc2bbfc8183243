/* A loaded reply goes on from the same event. */
#include "saving/saved.h"

#define LOOPS "'repetition_detection': {'max_pattern_size': 2, 'min_count': 3}"

struct exchange {
    const char *format, *request;
    const char *prefill;
    const char *output; /* the tokens that a rewind takes back are in it too */
    uint32_t flags;
    int32_t finish;
};

static const struct exchange exchanges[] = {
    {NULL, "{'stop': ['END']}", "", "caf\xC3\xA9 \xE2\x82 EN aENDz", 0, SAMPLER_FINISH_STOP},
    {NULL, "{'max_tokens': 4, 'stop': 'cde'}", "so ", "abcd", 0, SAMPLER_FINISH_LENGTH},
    {NULL, "{'banned_strings': ['bad']}", "", "a badgood ba</s>", 0, SAMPLER_FINISH_END},
    {NULL, "{" LOOPS "}", "", "xababab", 0, SAMPLER_FINISH_LOOP},
    {NULL, "{'guided_regex': 'x+!', " LOOPS "}", "", "xxx!</s>", SAMPLER_REPLY_LOOP_STARTS_ENDING,
     SAMPLER_FINISH_LOOP},
    {NULL, "{'guided_regex': 'x+!', 'max_tokens': 4}", "x", "xx!</s>", SAMPLER_REPLY_FINISH_WITHIN,
     SAMPLER_FINISH_END},
    {"hermes", "{" LOOPS "}", "", "<think>aaab</think>no</s>", SAMPLER_REPLY_LOOP_CLOSES_REASONING,
     SAMPLER_FINISH_END},
    {"hermes", "{" TOOLS "}", "",
     "<think>hm</think>Sure." HERMES_CALL("brew", "{'tea': 'mint'}") "</s>", 0,
     SAMPLER_FINISH_CALLS},
    {"glm", "{" TOOLS "}", "<tool_call>brew<arg_key>tea</arg_key><arg_value>1",
     "2</arg_value><arg_key>cups</arg_key><arg_value>12</arg_value></tool_call></s>", 0,
     SAMPLER_FINISH_CALLS},
};

static sampler_reply *new_exchange(const struct exchange *exchange)
{
    sampler_request_options options = model_options(exchange->format);
    options.reply_flags = exchange->flags;
    return new_reply_with(VLLM, exchange->request, &options);
}

static sampler_event next_of_both(sampler_reply *one, sampler_reply *other)
{
    sampler_event event = {.size = sizeof event};
    sampler_event twin = event;
    assert_ok(sampler_reply_next(one, &event));
    assert_ok(sampler_reply_next(other, &twin));
    assert_int_equal(twin.kind, event.kind);
    assert_int_equal(twin.finish, event.finish);
    assert_int_equal(twin.number, event.number);
    assert_int_equal(twin.tokens, event.tokens);
    assert_int_equal(twin.text.length, event.text.length);
    assert_memory_equal(twin.text.bytes, event.text.bytes, event.text.length);
    assert_int_equal(twin.stop.length, event.stop.length);
    return event;
}

/* Moves the reply's state to a new one. Both could then draw the same token. */
static sampler_reply *move_reply(sampler_reply *reply, const struct exchange *exchange,
                                 sampler_reply *original)
{
    struct saved saved = save_reply(reply);
    sampler_reply_free(reply);
    reply = new_exchange(exchange);
    load_reply(reply, &saved);
    assert_int_equal(draw_at_random(sampler_reply_chain(reply), &(struct random){saved.length}),
                     draw_at_random(sampler_reply_chain(original), &(struct random){saved.length}));
    saved = save_reply(reply);
    struct saved expected = save_reply(original);
    assert_same_bytes(&saved, &expected);
    return reply;
}

/* One reply stays, and the other moves after every event and every accept. */
static void check_exchange(const struct exchange *exchange)
{
    sampler_token tokens[MAX_TEXT];
    size_t count = tokenize_marked(exchange->output, tokens, COUNT_OF(tokens));
    sampler_text prefill = {exchange->prefill, strlen(exchange->prefill)};
    sampler_reply *staying = new_exchange(exchange);
    sampler_reply *moving = new_exchange(exchange);
    assert_ok(sampler_chain_prefill(sampler_reply_chain(staying), prefill));
    assert_ok(sampler_chain_prefill(sampler_reply_chain(moving), prefill));

    sampler_event event = next_of_both(staying, moving);
    for (size_t i = 0; event.kind != SAMPLER_EVENT_FINISH; event = next_of_both(staying, moving)) {
        if (event.kind == SAMPLER_EVENT_NONE) {
            assert_true(i < count);
            assert_ok(sampler_chain_accept(sampler_reply_chain(staying), tokens[i]));
            assert_ok(sampler_chain_accept(sampler_reply_chain(moving), tokens[i++]));
        }
        moving = move_reply(moving, exchange, staying);
    }
    moving = move_reply(moving, exchange, staying);
    assert_int_equal(next_of_both(staying, moving).finish, exchange->finish);

    assert_ok(sampler_chain_reset(sampler_reply_chain(staying)));
    assert_ok(sampler_chain_reset(sampler_reply_chain(moving)));
    moving = move_reply(moving, exchange, staying);
    assert_int_equal(next_of_both(staying, moving).kind, SAMPLER_EVENT_NONE);
    sampler_reply_free(moving);
    sampler_reply_free(staying);
}

static void a_reply_can_move_at_any_event(void)
{
    for (size_t i = 0; i < COUNT_OF(exchanges); i++) {
        note_case("%s", exchanges[i].output);
        check_exchange(&exchanges[i]);
    }
}

static void loading_takes_a_reply_back_to_where_it_was(void)
{
    sampler_reply *reply = new_reply(NULL, "{'stop': 'END'}");
    sampler_chain *chain = sampler_reply_chain(reply);
    assert_ok(sampler_chain_heal(chain, model_vocab(), TOKENS('x', 'N', 'D'), &(size_t){0}));
    assert_releases(reply, "NDz EN", "[text]z ");
    struct saved saved = save_reply(reply);
    struct saved only_chain = save_chain(chain);
    assert_releases(reply, "D", "[stop]");

    load_reply(reply, &saved);
    assert_ptr_equal(sampler_reply_chain(reply), chain);
    assert_refused(chain, sampler_chain_rollback(chain, 1), SAMPLER_ERROR_INVALID, "has read");
    assert_releases(reply, "V", "[text]ENV");
    load_chain(chain, &only_chain);
    assert_releases(reply, "V", "[text]z ENV");
    sampler_reply_free(reply);

    /* The reply lends its vocabulary to the stage of healing. */
    reply = new_reply(NULL, "{'stop': 'END'}");
    load_reply(reply, &saved);
    sampler_reply_cut_off(reply);
    saved = save_reply(reply);
    load_reply(reply, &saved);
    assert_releases(reply, "", "[text]EN[length]");
    sampler_reply_free(reply);
}

static void a_bare_chain_keeps_no_transcript_that_it_was_not_given(void)
{
    sampler_reply *reply = new_reply(NULL, "{}");
    sampler_chain *bare = new_turn(NULL, "{}");
    assert_ok(sampler_chain_accept(bare, 'a'));
    struct saved own = save_chain(bare);
    struct saved of_reply = save_chain(sampler_reply_chain(reply));
    load_chain(bare, &of_reply);
    load_chain(bare, &own);
    assert_ok(sampler_chain_rollback(bare, 1));

    load_chain(sampler_reply_chain(reply), &own);
    assert_releases(reply, "b", "[text]b");
    sampler_chain_free(bare);
    sampler_reply_free(reply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reply_can_move_at_any_event),
        TEST(loading_takes_a_reply_back_to_where_it_was),
        TEST(a_bare_chain_keeps_no_transcript_that_it_was_not_given),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
