/* Regexes that look around: what they match, and that their masks lead to no dead end. */
#include "support/grammar.h"

#include <stdio.h>

static void check_both_dialects(const struct sample *samples, size_t count)
{
    check_samples(SAMPLER_REGEX, samples, count);
    check_samples(SAMPLER_REGEX_RUST, samples, count);
}

static void word_boundaries_see_both_neighbours(void)
{
    static const struct sample samples[] = {
        {".*\\bcat\\b.*", {"cat", "a cat.", "cats cat"}, {"cats", "scat", "_cat"}},
        {".\\B.", {"ab", "--"}, {"a-", "-a"}},
        {"\\B|\\b-", {""}, {"-"}},
        {"(\\b\\w+\\b ?){2}", {"a b", "ab cd "}, {"ab", "a b c"}},
    };
    check_both_dialects(samples, COUNT_OF(samples));
}

static void a_look_ahead_stands_anywhere(void)
{
    static const struct sample samples[] = {
        {"((?!ab).)*", {"", "ba", "aac"}, {"ab", "caab"}},
        {"a(?=b.$)...?", {"abc"}, {"acb", "abcd"}},
        {"[a-z](?:[a-z]|-(?=[a-z])){0,3}", {"a-b", "ab-c"}, {"a-", "a--b", "abcde"}},
        {"(?:(?=.*x).)*y*", {"axyy", "xax", "y"}, {"a", "xa"}},
        {".(?!a(?!b))..", {"xab", "xcc"}, {"xac"}},
        {"(?:(?=b)|a){3}b", {"b", "ab", "aaab"}, {"aaaab"}},
        {"(?:(?=a)|a){2}b", {"ab", "aab"}, {"b"}},
        {"(?=a)?b", {"b"}, {"a"}},
        {"(?=.{3,4}$)(?!.*\\bb)[ab ]+", {"aab", "a ab"}, {"ab", "a b", "aaaaa"}},
    };
    check_both_dialects(samples, COUNT_OF(samples));
}

static void a_look_behind_has_any_length(void)
{
    static const struct sample samples[] = {
        {"[a-z-]{1,3}(?<!-)", {"a", "--a"}, {"a-", "abcd"}},
        {".*(?<=ab|c)x", {"abx", "cx"}, {"bx", "x"}},
        {".*(?<=^a.*b)x", {"a--bx"}, {"-abx", "a-x"}},
        {".*(?<=\\bab)!", {"ab!", "- ab!"}, {"cab!"}},
        {".(?<=a(?=bc)|x)..", {"abc", "xyz"}, {"abd", "bbc"}},
        {"..(?<!(?<!a)b)", {"ab", "cc"}, {"cb"}},
        {"a(?=.(?<=ab)).", {"ab"}, {"ac"}},
    };
    check_both_dialects(samples, COUNT_OF(samples));
}

static void patterns_look_around_in_their_strings(void)
{
#define PATTERN(text) "{\"type\":\"string\",\"pattern\":\"" text
    static const struct sample samples[] = {
        {PATTERN("\\\\bcat\\\\b\"}"),
         {"\"a cat\"", "\"\\ncat\\\"\"", "\"\\u00e9cat\""},
         {"\"cats\"", "\"ncat\""}},
        {PATTERN("^(?:\\\\d{1,3}|(?=[\\\\d.]{1,6}$)\\\\d{1,3}\\\\.\\\\d{1,2})$\"}"),
         {"\"12.5\"", "\"123\""},
         {"\"1234\""}},
        {PATTERN("(?=a)(?<=b)\"}"), {"\"ba\"", "\"abab\""}, {"\"a\"", "\"ab\""}},
        {PATTERN("(?m)^b$\"}"), {"\"a\\nb\"", "\"b\\u000D\""}, {"\"anb\""}},
        {PATTERN(
             "^((?!ab).)*$\",\"minLength\":2,\"maxLength\":3,\"not\":{\"pattern\":\"a\\\\b\"}}"),
         {"\"bb\"", "\"aac\""},
         {"\"b\"", "\"ba\"", "\"abb\"", "\"bbbb\""}},
    };
    check_samples(SAMPLER_JSON_SCHEMA, samples, COUNT_OF(samples));
}

static void check_next_bytes(const char *regex, const char *text, const char *allowed)
{
    note_case("%s after %s", regex, text);
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, regex, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    accept_bytes(matcher, text);
    sampler_token tokens[8];
    for (size_t i = 0; allowed[i]; i++)
        tokens[i] = allowed[i] == '$' ? BYTE_END : allowed[i];
    check_allowed(HERE, matcher, tokens, strlen(allowed));
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void a_mask_refuses_what_an_assertion_will(void)
{
    check_next_bytes("[ab]-{9}(?<=a-{9})", "", "a");
    check_next_bytes("x(?!a.*z)[ab]+z", "x", "b");
    check_next_bytes("[a-][b-]\\bc", "a", "-");
    check_next_bytes("(?:[ab](?!a))*", "a", "b$");

    sampler_error error = compile_error(NULL, SAMPLER_REGEX, "a+\\bb", NULL);
    assert_contains(error.message, "matches nothing");
}

static void a_budget_finds_the_way_out_of_a_cycle(void)
{
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, "[a-c]*(?<=abcab)!", NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    accept_bytes(matcher, "abcc");
    assert_int_not_equal(sampler_matcher_finish_within(matcher, 6), SAMPLER_OK);
    assert_ok(sampler_matcher_finish_within(matcher, 7));
    for (const char *next = "abcab!"; *next; next++) {
        assert_allowed(matcher, *next);
        accept_bytes(matcher, (char[]){*next, '\0'});
    }
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void long_counts_and_lists_stay_cheap(void)
{
    const sampler_grammar_options *options = OPTIONS(.max_work = 2000);
    sampler_grammar_free(new_byte_grammar(SAMPLER_REGEX, "a(?!-)[a-z-]{1,1000000}", options));

    /* Every one of these words can follow a part of every other. */
    char regex[256] = "(?:(?!zzz";
    for (int letter = 'a'; letter < 'z'; letter++)
        (void)sprintf(regex + strlen(regex), "|%c%c!", letter, letter + 1);
    (void)sprintf(regex + strlen(regex), ").)*");
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, regex, OPTIONS(.max_work = 400000));
    assert_matches(grammar, "the quick brown fox jumps over the lazy dog! zyxwvutsrqponmlkjihgfe!");
    assert_no_match(grammar, "the quick brown fox jumps first!");
    sampler_grammar_free(grammar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(word_boundaries_see_both_neighbours),   TEST(a_look_ahead_stands_anywhere),
        TEST(a_look_behind_has_any_length),          TEST(patterns_look_around_in_their_strings),
        TEST(a_mask_refuses_what_an_assertion_will), TEST(a_budget_finds_the_way_out_of_a_cycle),
        TEST(long_counts_and_lists_stay_cheap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
