/* Banned phrases, by rewinding and by masking. */
#include "reply/events.h"
#include "support/random.h"

#include <stdio.h>

/* The model follows the first of these texts that the output is a start of, and else ends. */
static const char *const *wishes;

static const float *wished_logits(sampler_history history)
{
    static float logits[MAX_VOCAB];
    memset(logits, 0, sizeof logits);
    logits[token_spelt("</s>")] = 1;
    for (size_t i = 0; wishes[i]; i++) {
        sampler_token tokens[64];
        size_t count = tokenize_marked(wishes[i], tokens, COUNT_OF(tokens));
        bool is_start = count > history.count &&
                        (history.count == 0 ||
                         memcmp(tokens, history.tokens, history.count * sizeof *tokens) == 0);
        if (is_start && logits[tokens[history.count]] == 0)
            logits[tokens[history.count]] = 20 - (float)i;
    }
    return logits;
}

#define assert_generates(...) check_generates(HERE, __VA_ARGS__)

static void check_generates(struct place place, uint32_t flags, const char *fields,
                            const char *const *texts, const char *expected, size_t taken_back)
{
    char json[512];
    (void)snprintf(json, sizeof json, "{'temperature': 0, %s}", fields);
    sampler_request_options options = model_options(NULL);
    options.reply_flags = flags;
    sampler_reply *reply = new_reply_with(VLLM, json, &options);
    struct events events = {0};
    wishes = texts;
    generate(reply, wished_logits, &events);
    check_line(place, &events, expected);
    _assert_int_equal(events.taken_back, taken_back, place.file, place.line);
    sampler_reply_free(reply);
}

static void a_phrase_is_taken_back_to_its_first_token(void)
{
    assert_generates(0, "'banned_strings': ['delve']", OUTPUTS("I DeLve", "I look"),
                     "[text]I look[end]", 5);
    assert_generates(0, "'banned_strings': 'END'", OUTPUTS("xaENDz", "xb"), "[text]xb[end]", 2);

    /* The ban holds for that prefix alone. */
    assert_generates(0, "'banned_strings': ['ab']", OUTPUTS("ab", "xac"), "[text]xac[end]", 2);
    assert_generates(0, "'banned_strings': ['abc']", OUTPUTS("xab"), "[text]xab[end]", 0);
}

static void without_rewinding_its_last_token_is_masked(void)
{
    assert_generates(SAMPLER_REPLY_NO_REWIND, "'banned_strings': ['delve']",
                     OUTPUTS("I DeLve", "I look", "I DeLvx"), "[text]I DeLvx[end]", 0);
    assert_generates(SAMPLER_REPLY_NO_REWIND, "'banned_strings': ['dz', 'end']",
                     OUTPUTS("NDz", "aENDz", "aEx"), "[text]aEx[end]", 0);

    sampler_chain *chain = new_turn(NULL, "{'banned_strings': ['xae']}");
    say(chain, "X");
    assert_false(may_draw(chain, token_spelt("aE")));
    assert_true(may_draw(chain, 'a'));
    assert_ok(sampler_chain_rollback(chain, 1));
    assert_true(may_draw(chain, token_spelt("aE")));
    sampler_chain_free(chain);
}

static void tokens_that_may_start_a_phrase_are_held_whole(void)
{
    sampler_reply *reply = new_reply(NULL, "{'banned_strings': ['end'], 'max_tokens': 6}");
    assert_releases(reply, "xaE", "[text]x");
    assert_releases(reply, "N", "");
    assert_releases(reply, "y", "[text]aENy");
    assert_releases(reply, "en", "[text]en[length]");
    sampler_reply_free(reply);
}

static void a_rewind_drops_the_rest_of_a_draft_too(void)
{
    sampler_reply *reply = new_reply(NULL, "{'banned_strings': ['bc']}");
    sampler_chain *chain = sampler_reply_chain(reply);
    struct events events = {0};
    say(chain, "abcde");
    read_events(reply, &events);
    assert_line(&events, "[text]a");
    assert_int_equal(events.taken_back, 4);
    assert_int_equal(sampler_chain_history(chain).count, 1);
    assert_false(may_draw(chain, 'b'));
    sampler_reply_free(reply);
}

static void the_tokens_past_a_held_stop_can_be_rolled_back(void)
{
    sampler_reply *reply = new_reply(NULL, "{'banned_strings': ['bc'], 'stop': 'ab'}");
    struct events events = {0};
    assert_true(feed_text(reply, "abx", &events));
    assert_int_equal(events.last.tokens, 2);
    assert_ok(sampler_chain_rollback(sampler_reply_chain(reply), 1));
    assert_releases(reply, "", "[stop]");
    sampler_reply_free(reply);
}

static void a_dead_end_moves_the_ban(void)
{
    /* Further back, while that is still held. */
    assert_generates(0, "'banned_strings': ['xq', 'y'], 'guided_regex': 'xy|z'", OUTPUTS("xy"),
                     "[text]z[end]", 3);

    /* Or else further on. */
    assert_generates(0, "'banned_strings': ['ab'], 'guided_regex': 'xa[bc]'", OUTPUTS("xab"),
                     "[text]xac[end]", 3);

    /* What was released stays, and the rest of the phrase is avoided. */
    assert_generates(0, "'banned_strings': ['ab', 'cd']", OUTPUTS("acd", "ab", "ax"),
                     "[text]ax[end]", 3);
}

static void a_phrase_stays_if_the_grammar_allows_nothing_else(void)
{
    const char *fields = "'banned_strings': ['name'], 'guided_regex': 'name!'";
    assert_generates(0, fields, OUTPUTS("x"), "[text]name![end]", 4 + 3 + 2 + 1);
    assert_generates(SAMPLER_REPLY_NO_REWIND, fields, OUTPUTS("x"), "[text]name![end]", 0);
}

/* Few letters, in both cases and in longer tokens, so that phrases come all the time. */
static const float *few_letters(sampler_history history)
{
    static const char *const pieces[] = {"a", "e", "n", "d", "z", "E", "N", "aE", "NDz", " "};
    static float logits[MAX_VOCAB];
    (void)history;
    for (size_t i = 0; i < MAX_VOCAB; i++)
        logits[i] = -INFINITY;
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        logits[token_spelt(pieces[i])] = 0;
    return logits;
}

static void no_random_output_holds_a_phrase(void)
{
    struct random random = {3};
    for (size_t round = 0; round < test_rounds(300); round++) {
        char phrases[6][5] = {{0}};
        for (size_t i = 0; i < COUNT_OF(phrases); i++) {
            for (size_t j = 2 + random_below(&random, 3); j-- > 0;)
                phrases[i][j] = "aendz"[random_below(&random, 5)];
        }
        char json[256];
        (void)snprintf(json, sizeof json,
                       "{'max_tokens': 200, 'seed': %zu, 'banned_strings': "
                       "['%s', '%s', '%s', '%s', '%s', '%s']}",
                       round, phrases[0], phrases[1], phrases[2], phrases[3], phrases[4],
                       phrases[5]);
        sampler_request_options options = model_options(NULL);
        options.reply_flags = round % 2 ? SAMPLER_REPLY_NO_REWIND : 0;
        sampler_reply *reply = new_reply_with(OPENAI, json, &options);
        struct events events = {0};
        generate(reply, few_letters, &events);
        note_case("%s: %s", json, events.line);
        assert_int_equal(events.last.tokens, 200);

        char *text = events.line + strlen("[text]");
        *strchr(text, '[') = '\0';
        for (char *letter = text; *letter; letter++)
            *letter |= 0x20;
        for (size_t i = 0; i < COUNT_OF(phrases); i++)
            assert_null(strstr(text, phrases[i]));
        sampler_reply_free(reply);
    }
}

/* So many phrases that some masks are stored, and the others built on those. */
static void a_mask_removes_exactly_the_tokens_that_complete_a_phrase(void)
{
    enum { COUNT = 300, LENGTH = 6 };
    struct random random = {5};
    char bytes[COUNT][LENGTH + 1] = {{0}};
    sampler_text phrases[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        phrases[i] = (sampler_text){bytes[i], 3 + random_below(&random, LENGTH - 2)};
        for (size_t j = 0; j < phrases[i].length; j++)
            bytes[i][j] = "aendzxy"[random_below(&random, 7)];
    }
    sampler_chain *chain = sampler_chain_new(model_vocab_size(), 1);
    assert_ok(sampler_chain_add_banned_phrases(chain, model_vocab(), phrases, COUNT, false));

    static const char *const pieces[][2] = {{"a", "a"}, {"E", "e"},   {"n", "n"},     {"D", "d"},
                                            {"z", "z"}, {"aE", "ae"}, {"NDz", "ndz"}, {"x", "x"}};
    char text[MAX_TEXT] = "";
    size_t length = 0;
    for (size_t step = 0; step < 500; step++) {
        size_t next = COUNT_OF(pieces);
        for (size_t i = 0; i < COUNT_OF(pieces); i++) {
            (void)snprintf(text + length, sizeof text - length, "%s", pieces[i][1]);
            bool is_clean = true;
            for (size_t j = 0; j < COUNT; j++)
                is_clean &= !strstr(text + (length > LENGTH ? length - LENGTH : 0), bytes[j]);
            assert_int_equal(may_draw(chain, token_spelt(pieces[i][0])), is_clean);
            next = is_clean && random_one_in(&random, 3) ? i : next;
        }
        bool has_next = next < COUNT_OF(pieces);
        length += (size_t)snprintf(text + length, sizeof text - length, "%s",
                                   has_next ? pieces[next][1] : ".");
        assert_ok(sampler_chain_accept(chain, token_spelt(has_next ? pieces[next][0] : ".")));
    }
    sampler_chain_free(chain);
}

static void the_phrases_have_a_limit_together(void)
{
    enum { COUNT = SAMPLER_MAX_PHRASE_LIST_BYTES / SAMPLER_MAX_PHRASE_BYTES };
    char bytes[SAMPLER_MAX_PHRASE_BYTES];
    memset(bytes, 'a', sizeof bytes);
    sampler_text *phrases = new_array(COUNT + 1, sizeof *phrases);
    for (size_t i = 0; i < COUNT; i++)
        phrases[i] = (sampler_text){bytes, sizeof bytes};
    phrases[COUNT] = TEXT("b");
    sampler_chain *chain = sampler_chain_new(model_vocab_size(), 1);
    assert_ok(sampler_chain_add_banned_phrases(chain, model_vocab(), phrases, COUNT, true));
    assert_refused(chain,
                   sampler_chain_add_banned_phrases(chain, model_vocab(), phrases, COUNT + 1, true),
                   SAMPLER_ERROR_LIMIT, "4194304 bytes");
    assert_refused(chain, sampler_chain_add_banned_phrases(chain, model_vocab(), NULL, 1, true),
                   SAMPLER_ERROR_INVALID, "NULL");
    assert_refused(chain, sampler_chain_add_banned_phrases(chain, NULL, phrases, 1, true),
                   SAMPLER_ERROR_INVALID, "vocabulary");
    sampler_chain_free(chain);
    free(phrases);
}

static void the_turns_marks_and_the_tools_names_are_exempt(void)
{
    const char *json = "{" TOOLS ", 'banned_strings': ['think', 'call', 'brew', 'our', 'key']}";
    for (uint32_t flags = 0; flags <= SAMPLER_REPLY_NO_REWIND; flags += SAMPLER_REPLY_NO_REWIND) {
        sampler_request_options options = model_options("glm");
        options.reply_flags = flags;
        sampler_reply *reply = new_reply_with(OPENAI, json, &options);
        sampler_chain *chain = sampler_reply_chain(reply);
        say(chain, "`<think>a</`think>b`<tool_call>pour`</tool_call><tool_call>brew`<arg_key>tea");
        struct events events = {0};
        read_events(reply, &events);
        assert_int_equal(events.taken_back, 0);

        assert_ok(sampler_chain_reset(chain));
        say(chain, "<think></");
        assert_true(may_draw(chain, token_spelt("think>")));
        say(chain, "think> a bre");
        assert_int_equal(may_draw(chain, 'w'), flags == 0);
        assert_ok(sampler_chain_accept(chain, 'w'));
        events = (struct events){0};
        read_events(reply, &events);
        assert_int_equal(events.taken_back, flags == 0 ? 4 : 0);
        sampler_reply_free(reply);
    }
}

static void no_phrase_gets_out_at_a_cut_or_around_an_unseen_token(void)
{
    assert_reply(new_reply(NULL, "{'banned_strings': ['ab'], 'ignore_eos': true}"), "xa</s>b",
                 "[text]x[length]");

    sampler_reply *reply = new_reply(NULL, "{'banned_strings': ['bad']}");
    say(sampler_reply_chain(reply), "a bad day");
    sampler_reply_cut_off(reply);
    assert_releases(reply, "", "[text]a [length]");
    sampler_reply_free(reply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_phrase_is_taken_back_to_its_first_token),
        TEST(without_rewinding_its_last_token_is_masked),
        TEST(tokens_that_may_start_a_phrase_are_held_whole),
        TEST(a_rewind_drops_the_rest_of_a_draft_too),
        TEST(the_tokens_past_a_held_stop_can_be_rolled_back),
        TEST(a_dead_end_moves_the_ban),
        TEST(a_phrase_stays_if_the_grammar_allows_nothing_else),
        TEST(no_random_output_holds_a_phrase),
        TEST(a_mask_removes_exactly_the_tokens_that_complete_a_phrase),
        TEST(the_phrases_have_a_limit_together),
        TEST(the_turns_marks_and_the_tools_names_are_exempt),
        TEST(no_phrase_gets_out_at_a_cut_or_around_an_unseen_token),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
