/*
 * Files of format version 1, which every release must load. Never write them anew, and change
 * nothing here that they were saved with.
 */
#include "saving/saved.h"

#include <stdio.h>

static struct saved read_file(const char *name)
{
    struct saved saved;
    FILE *file = fopen(name, "rb");
    assert_non_null(file);
    saved.length = fread(saved.bytes, 1, sizeof saved.bytes, file);
    assert_int_equal(fclose(file), 0);
    return saved;
}

static sampler_chain *new_chain_of_file(const sampler_vocab *vocab)
{
    sampler_trigger trigger = {.text = TEXT("[")};
    sampler_rule rule = {"word", SAMPLER_REGEX, TEXT("[a-d]+")};
    sampler_grammar *grammar =
        new_grammar(vocab, SAMPLER_GBNF, "root ::= \"[\" word \"]\"",
                    OPTIONS(.rules = &rule, .rule_count = 1, .triggers = &trigger,
                            .trigger_count = 1, .hold_end = true));
    sampler_chain *chain =
        new_chain(BYTE_VOCAB_SIZE, 0, "reasoning_budget(3, start=[97], end=[100, 100])");
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    assert_ok(sampler_chain_add_banned_phrases(chain, vocab, &TEXT("cc"), 1, false));
    assert_ok(sampler_chain_parse(
        chain,
        "protect(93) { dry(0.5, breakers=[98, [97, 99]]) } | "
        "bias(93:-9) | sequence_bias([97, 98]:0.25) | allow(93..100, 256) | mirostat_v2(3, 0.5)"));
    sampler_grammar_free(grammar);
    return chain;
}

/* After the prefill "so [", a healing and a budget of 12, it has accepted "bac" and drawn again. */
static void a_chain_goes_on(void)
{
    static const float logits[BYTE_VOCAB_SIZE];
    sampler_vocab *vocab = new_byte_vocab();
    sampler_chain *chain = new_chain_of_file(vocab);
    struct saved saved = read_file("version_1.chain");
    load_chain(chain, &saved);
    assert_int_equal(sampler_chain_seed(chain), 2026);
    assert_int_equal(sampler_chain_history(chain).tokens[0], -5);

    char text[16] = "";
    for (size_t i = 0; i < 8; i++)
        text[i] = (char)draw_and_accept(chain, logits, BYTE_VOCAB_SIZE);
    assert_string_equal(text, "abddbab]");
    assert_int_equal(draw_and_accept(chain, logits, BYTE_VOCAB_SIZE), BYTE_END);
    assert_ok(sampler_chain_rollback(chain, 12));
    assert_near(parameter(sampler_chain_find(chain, "mirostat_v2"), "mu"), 6, 0);
    sampler_chain_free(chain);
    sampler_vocab_free(vocab);
}

static size_t tokenize_as_bytes(void *context, sampler_text text, sampler_token *tokens,
                                size_t capacity)
{
    (void)context;
    for (size_t i = 0; i < text.length && i < capacity; i++)
        tokens[i] = (uint8_t)text.bytes[i];
    return text.length;
}

static void feed_bytes(sampler_reply *reply, const char *text, struct events *events)
{
    for (; *text; text++) {
        assert_ok(sampler_chain_accept(sampler_reply_chain(reply), *text));
        read_events(reply, events);
    }
}

/* It has reported <think>hm</think>Sure.<tool_call>, and the call up to "tea": "mi. */
static void a_reply_goes_on(void)
{
    static const char json[] =
        "{\"temperature\": 0.5, \"stop\": \"END\", \"max_tokens\": 200, \"thinking_token_budget\": "
        "9, "
        "\"banned_strings\": [\"bad\"], \"tools\": [{\"name\": \"brew\", \"parameters\": "
        "{\"properties\": {\"tea\": {\"type\": \"string\"}}}}]}";
    sampler_vocab *vocab = new_byte_vocab();
    sampler_request_options options = {
        .size = sizeof options, .vocab = vocab, .tokenize = tokenize_as_bytes, .format = "hermes"};
    sampler_reply *reply = sampler_reply_new(BYTE_VOCAB_SIZE, SAMPLER_PRESET_OPENAI, json,
                                             strlen(json), &options, NULL);
    struct saved saved = read_file("version_1.reply");
    load_reply(reply, &saved);

    struct events events = {0};
    feed_bytes(reply, "nt\"}}\n</tool_call>", &events);
    assert_ok(sampler_chain_accept(sampler_reply_chain(reply), BYTE_END));
    read_events(reply, &events);
    assert_line(&events, "[arguments 0]nt'}[calls]");
    sampler_reply_free(reply);
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_chain_goes_on), TEST(a_reply_goes_on)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
