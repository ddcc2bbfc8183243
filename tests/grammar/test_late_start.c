/* Free text before a grammar, by example. */
#include "support/grammar.h"

#define STRING_TRIGGER(literal, flags)                                                             \
    ((sampler_trigger){SAMPLER_TRIGGER_STRING, flags, .text = TEXT(literal)})
#define REGEX_TRIGGER(literal) ((sampler_trigger){SAMPLER_TRIGGER_REGEX, .text = TEXT(literal)})
#define TOKEN_TRIGGER(id, flags) ((sampler_trigger){SAMPLER_TRIGGER_TOKEN, flags, .token = (id)})

/* Two fields of the options. */
#define TRIGGERS(...)                                                                              \
    .triggers = (const sampler_trigger[]){__VA_ARGS__},                                            \
    .trigger_count = COUNT_OF(((const sampler_trigger[]){__VA_ARGS__}))

enum { OPEN, F, DIGIT, SPECIAL, EMPTY, INVALID, END };

static sampler_matcher *new_tag_matcher(const char *source, const sampler_grammar_options *options)
{
    const sampler_piece pieces[] = {
        PIECE("<", 0),
        PIECE("f", 0),
        PIECE("1", 0),
        PIECE("<s>", SAMPLER_PIECE_SPECIAL),
        PIECE("", 0),
        PIECE("\xFF", 0),
        PIECE("", SAMPLER_PIECE_END),
    };
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, source, options);
    sampler_vocab_free(vocab);
    return matcher;
}

static void free_text_takes_any_token(void)
{
    sampler_matcher *matcher =
        new_tag_matcher("root ::= \"<f1\"", OPTIONS(TRIGGERS(STRING_TRIGGER("<f", 0))));
    assert_allowed(matcher, OPEN, F, DIGIT, SPECIAL, EMPTY, INVALID, END);
    accept_tokens(matcher, TOKENS(INVALID, SPECIAL, OPEN, OPEN, F));
    assert_allowed(matcher, DIGIT);
    assert_ok(sampler_matcher_rollback(matcher, 1));
    assert_allowed(matcher, OPEN, F, DIGIT, SPECIAL, EMPTY, INVALID, END);
    sampler_matcher_free(matcher);
}

static void a_token_that_is_not_text_breaks_a_match(void)
{
    sampler_matcher *matcher =
        new_tag_matcher("root ::= \"<f1\"", OPTIONS(TRIGGERS(STRING_TRIGGER("<f", 0))));
    accept_tokens(matcher, TOKENS(OPEN, EMPTY, F, OPEN, SPECIAL, F));
    assert_allowed(matcher, OPEN, F, DIGIT, SPECIAL, EMPTY, INVALID, END);
    sampler_matcher_free(matcher);
}

static void the_grammar_reads_a_token_trigger(void)
{
    sampler_matcher *matcher = new_tag_matcher(
        "root ::= <[3]> [0-9]", OPTIONS(TRIGGERS(TOKEN_TRIGGER(SPECIAL, 0)), .hold_end = true));
    accept_tokens(matcher, TOKENS(OPEN, F));
    assert_allowed(matcher, OPEN, F, DIGIT, SPECIAL, EMPTY, INVALID);
    accept_tokens(matcher, TOKENS(SPECIAL));
    assert_allowed(matcher, DIGIT);
    accept_tokens(matcher, TOKENS(DIGIT));
    assert_allowed(matcher, END);
    sampler_matcher_free(matcher);
}

static void a_marker_is_not_read(void)
{
    sampler_grammar *grammar = new_byte_grammar(
        SAMPLER_REGEX, "[0-9]+",
        OPTIONS(TRIGGERS(STRING_TRIGGER("</think>", SAMPLER_TRIGGER_MARKER)), .hold_end = true));
    assert_matches(grammar, "hm</think</think>42");
    assert_no_match(grammar, "hm");
    assert_no_match(grammar, "hm</think>");
    assert_no_match(grammar, "hm</think>42</think>42");
    sampler_grammar_free(grammar);
}

static void a_regex_is_replayed_from_its_first_group(void)
{
    sampler_grammar *grammar = new_byte_grammar(
        SAMPLER_REGEX, "f[0-9]+\\(\\)", OPTIONS(TRIGGERS(REGEX_TRIGGER("call:\\s*(f[0-9]+)\\("))));
    assert_matches(grammar, "f1(x) then call: \n f123()");
    assert_no_match(grammar, "f1(x) then call: \n f123(x)");
    assert_matches(grammar, "call: g123(x)");
    sampler_grammar_free(grammar);
}

static void the_first_match_to_end_wins_and_then_the_longest(void)
{
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_REGEX, "c1|bc2|abcd3",
                         OPTIONS(TRIGGERS(STRING_TRIGGER("c", 0), STRING_TRIGGER("bc", 0),
                                          STRING_TRIGGER("abcd", 0))));
    assert_matches(grammar, "ac1");
    assert_matches(grammar, "abc2");
    assert_no_match(grammar, "abc1");
    assert_no_match(grammar, "abcd3");
    sampler_grammar_free(grammar);
}

static void resuming_starts_where_the_grammar_is_first_complete(void)
{
    sampler_grammar *grammar = new_byte_grammar(
        SAMPLER_REGEX, "<f[0-9]>(xy)?",
        OPTIONS(TRIGGERS(STRING_TRIGGER("<f", 0)), .hold_end = true, .resume = true));
    assert_no_match(grammar, "text");
    assert_matches(grammar, "text<f1>x");
    assert_matches(grammar, "text<f1> more <f2><f3> and <");
    assert_no_match(grammar, "text<f1> more <f2");
    assert_no_match(grammar, "text<f1> more <fx>");
    sampler_grammar_free(grammar);
}

static void one_token_may_hold_several_calls(void)
{
    sampler_vocab *vocab = new_vocab(STRINGS("x<f1>y<f2>", "<f1><fx", "<f1><f"));
    sampler_matcher *matcher = new_gbnf_matcher(
        vocab, "root ::= \"<f\" [0-9] \">\"",
        OPTIONS(TRIGGERS(STRING_TRIGGER("<f", 0)), .hold_end = true, .resume = true));
    assert_allowed(matcher, 0, 2);
    accept_tokens(matcher, TOKENS(0));
    assert_allowed(matcher, 0, 2, 3);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static sampler_status refusal(const sampler_grammar_options *options)
{
    return compile_error(NULL, SAMPLER_REGEX, "a", options).status;
}

static void bad_triggers_are_refused(void)
{
    const sampler_trigger bad[] = {
        STRING_TRIGGER("", 0),
        STRING_TRIGGER("a", 2),
        TOKEN_TRIGGER(-1, 0),
        TOKEN_TRIGGER(BYTE_VOCAB_SIZE, 0),
        {SAMPLER_TRIGGER_STRING, .text = {NULL, 1}},
        {SAMPLER_TRIGGER_REGEX + 1, .text = TEXT("a")},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        note_case("trigger %zu", i);
        assert_status(refusal(OPTIONS(TRIGGERS(bad[i]))), SAMPLER_ERROR_INVALID);
    }
    assert_status(refusal(OPTIONS(.trigger_count = 1)), SAMPLER_ERROR_INVALID);
    assert_status(refusal(OPTIONS(TRIGGERS(REGEX_TRIGGER("(a")))), SAMPLER_ERROR_SYNTAX);

    sampler_trigger many[SAMPLER_MAX_TRIGGERS + 1];
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i] = STRING_TRIGGER("a", 0);
    assert_status(refusal(OPTIONS(.triggers = many, .trigger_count = COUNT_OF(many))),
                  SAMPLER_ERROR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(free_text_takes_any_token),
        TEST(a_token_that_is_not_text_breaks_a_match),
        TEST(the_grammar_reads_a_token_trigger),
        TEST(a_marker_is_not_read),
        TEST(a_regex_is_replayed_from_its_first_group),
        TEST(the_first_match_to_end_wins_and_then_the_longest),
        TEST(resuming_starts_where_the_grammar_is_first_complete),
        TEST(one_token_may_hold_several_calls),
        TEST(bad_triggers_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
