/* Any allocation that loading makes may fail. */
#include "allocation/trial.h"
#include "support/grammar.h"

enum { ROOM = 4096 };

static sampler_chain *make_rich_chain(struct trial *trial, const sampler_vocab *vocab)
{
    sampler_grammar *grammar;
    MAKE(trial, grammar,
         sampler_grammar_new(vocab, SAMPLER_REGEX, "[ab]+c", 6,
                             OPTIONS(.allocator = &trial->heap.allocator), &trial->error));
    sampler_chain *chain = make_chain(trial, 5, "reasoning_budget(1, start=[1], end=[0])");
    TRY(trial, sampler_chain_add_grammar(chain, grammar));
    TRY(trial, sampler_chain_add_banned_phrases(chain, vocab, &TEXT("bbb"), 1, false));
    TRY(trial, sampler_chain_parse(chain, "mirostat_v2"));
    sampler_grammar_free(grammar);
    return chain;
}

static void move_chain(struct trial *trial, const void *unused)
{
    (void)unused;
    sampler_vocab *vocab = new_vocab(STRINGS("a", "b", "c", "ab"));
    sampler_chain *chain = make_rich_chain(trial, vocab);
    size_t length;
    TRY(trial, sampler_chain_prefill(chain, TEXT("b")));
    TRY(trial, sampler_chain_heal(chain, vocab, TOKENS(1, 0), &length));
    TRY(trial, sampler_chain_finish_within(chain, 9));
    take_steps(trial, 3);
    char bytes[ROOM];
    assert_ok(sampler_chain_save(chain, bytes, sizeof bytes, &length));
    finish_chain(trial);

    chain = make_rich_chain(trial, vocab);
    TRY(trial, sampler_chain_load(chain, bytes, length));
    take_steps(trial, 2);
    finish_chain(trial);
    sampler_vocab_free(vocab);
}

static void feed(struct trial *trial, sampler_reply *reply, const char *text)
{
    for (; *text; text++) {
        TRY(trial,
            copy_failure(trial, reply, sampler_chain_accept(sampler_reply_chain(reply), *text)));
        sampler_event event = {.size = sizeof event};
        do {
            TRY(trial, copy_failure(trial, reply, sampler_reply_next(reply, &event)));
            digest_bytes(&trial->digest, event.text.bytes, event.text.length);
        } while (event.kind != SAMPLER_EVENT_NONE);
    }
}

/* A load that fails must leave the reply as it was, which its own bytes show. */
static sampler_status load_or_stay(sampler_reply *reply, const char *bytes, size_t length)
{
    char before[ROOM] = "";
    char after[ROOM] = "";
    assert_ok(sampler_reply_save(reply, before, ROOM, &(size_t){0}));
    sampler_status status = sampler_reply_load(reply, bytes, length);
    assert_ok(sampler_reply_save(reply, after, ROOM, &(size_t){0}));
    assert_memory_equal(after, status == SAMPLER_OK ? bytes : before, length);
    return status;
}

static void take_reply_back(struct trial *trial, const void *vocab)
{
    static const char json[] =
        "{\"stop\": \"END\", \"banned_strings\": \"bad\", \"tools\": "
        "[{\"name\": \"f\", \"parameters\": {\"properties\": {\"a\": {}}}}]}";
    const sampler_allocator *allocator = &trial->heap.allocator;
    sampler_request_options options = {
        .size = sizeof options, .allocator = allocator, .vocab = vocab, .format = "glm"};
    sampler_reply *reply;
    MAKE(trial, reply,
         sampler_reply_new(BYTE_VOCAB_SIZE, SAMPLER_PRESET_VLLM, json, strlen(json), &options,
                           &trial->error));
    feed(trial, reply, "bad<tool_call>f<arg_key>a</arg_key><arg_value>[1");
    char bytes[ROOM];
    size_t length;
    assert_ok(sampler_reply_save(reply, bytes, sizeof bytes, &length));
    feed(trial, reply, "2");
    TRY(trial, copy_failure(trial, reply, load_or_stay(reply, bytes, length)));
    feed(trial, reply, "]</arg_value>");
    sampler_reply_free(reply);
}

static void loading_survives_each_failure(void)
{
    sampler_vocab *vocab = new_byte_vocab();
    fail_each_allocation("loading a chain", move_chain, NULL);
    fail_each_allocation("loading a reply", take_reply_back, vocab);
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(loading_survives_each_failure)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
