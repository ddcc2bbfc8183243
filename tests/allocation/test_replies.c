/* Any allocation that a reply makes may fail. */
#include "allocation/trial.h"
#include "support/grammar.h"

struct exchange {
    const char *format, *request, *output;
    uint32_t flags;
};

static void digest_events(struct trial *trial, sampler_reply *reply)
{
    sampler_event event = {.size = sizeof event};
    do {
        TRY(trial, copy_failure(trial, reply, sampler_reply_next(reply, &event)));
        digest_bytes(&trial->digest, &event.kind, sizeof event.kind);
        digest_bytes(&trial->digest, event.text.bytes, event.text.length);
    } while (event.kind != SAMPLER_EVENT_NONE && event.kind != SAMPLER_EVENT_FINISH);
}

static void run_exchange(struct trial *trial, const void *argument)
{
    const struct exchange *exchange = argument;
    const sampler_allocator *allocator = &trial->heap.allocator;
    sampler_vocab *vocab = new_byte_vocab();
    sampler_request_options options = {.size = sizeof options,
                                       .allocator = allocator,
                                       .vocab = vocab,
                                       .grammar_options = OPTIONS(.allocator = allocator),
                                       .format = exchange->format,
                                       .reply_flags = exchange->flags};
    char room[512];
    sampler_text json = with_double_quotes(exchange->request, room, sizeof room);
    sampler_reply *reply;
    MAKE(trial, reply,
         sampler_reply_new(BYTE_VOCAB_SIZE, SAMPLER_PRESET_VLLM, json.bytes, json.length, &options,
                           &trial->error));

    /* At each |, it goes on as a clone. */
    for (const char *byte = exchange->output; *byte; byte++) {
        sampler_reply *original = reply;
        if (*byte == '|') {
            MAKE(trial, reply, sampler_reply_clone(original, &trial->error));
            sampler_reply_free(original);
            continue;
        }
        TRY(trial,
            copy_failure(trial, reply, sampler_chain_accept(sampler_reply_chain(reply), *byte)));
        digest_events(trial, reply);
    }
    sampler_reply_cut_off(reply);
    digest_events(trial, reply);
    sampler_reply_free(reply);
    sampler_vocab_free(vocab);
}

static void a_reply_survives_each_failure(void)
{
    static const struct exchange exchanges[] = {
        {NULL, "{'stop': ['END'], 'banned_strings': ['bad']}", "a ba|d good E|ND", 0},
        {NULL, "{'banned_strings': ['bad']}", "a b|ed", SAMPLER_REPLY_NO_REWIND},
        {NULL,
         "{'guided_regex': 'x+!', 'max_tokens': 9, 'repetition_detection': {'max_pattern_size': 1, "
         "'min_count': 3}}",
         "xxx|!", SAMPLER_REPLY_FINISH_WITHIN | SAMPLER_REPLY_LOOP_STARTS_ENDING},
        {"glm",
         "{'tools': [{'name': 'f', 'parameters': {'properties': {'a': {}, 'b': {}, 'a-b': {}}}}], "
         "'banned_strings': 'arg'}",
         "<tool_call>f<arg_key>a</arg_key><arg_value>[1|]</arg_value><arg_key>b</arg_key>"
         "<arg_value>[\"2 monkeys</arg_value></tool_call>",
         0},
        {"{\"call\": \"<$name$arguments\", \"style\": \"gemma\"}",
         "{'tools': [{'name': 'f', 'parameters': {'properties': {'a': {}}}}]}", "<f{a:[[|1]]}", 0},
    };
    for (size_t i = 0; i < COUNT_OF(exchanges); i++)
        fail_each_allocation(exchanges[i].request, run_exchange, &exchanges[i]);
}

static void wrap_chain(struct trial *trial, const void *unused)
{
    (void)unused;
    sampler_vocab *vocab = new_byte_vocab();
    sampler_chain *chain = make_chain(trial, BYTE_VOCAB_SIZE, "top_k(3)");
    TRY(trial, sampler_chain_add_banned_phrases(chain, vocab, &TEXT("ab"), 1, false));
    sampler_reply_options options = {sizeof options, &TEXT("END"), .stop_count = 1};
    trial->chain = NULL;
    sampler_reply *reply;
    MAKE(trial, reply, sampler_reply_new_from_chain(chain, vocab, &options, &trial->error));
    digest_events(trial, reply);
    sampler_reply_free(reply);
    sampler_vocab_free(vocab);
}

static void a_reply_over_any_chain_survives_each_failure(void)
{
    fail_each_allocation("a reply over a chain", wrap_chain, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reply_survives_each_failure),
        TEST(a_reply_over_any_chain_survives_each_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
