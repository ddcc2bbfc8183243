/* Which tokens a grammar forces, whatever the tokenizer does. Chain and matcher must agree. */
#include "forced/words.h"
#include "turn/model.h"

struct example {
    const char *gbnf, *accepted, *forced;
};

static void check_with(sampler_tokenize_fn *tokenize, void *context, struct example example)
{
    note_case("%s after %s", example.gbnf, example.accepted);
    sampler_chain *chain = new_words_chain(example.gbnf, "");
    accept_listed(chain, example.accepted);
    assert_string_equal(forced_list(chain, tokenize, context), example.forced);

    struct token_list run;
    assert_ok(sampler_matcher_forced_tokens(matcher_of(chain), tokenize, context, run.tokens,
                                            MAX_LISTED, &run.count));
    assert_string_equal(list_of(words_vocab(), run.tokens, run.count), example.forced);
    accept_listed(chain, example.forced);
    sampler_chain_free(chain);
}

static void check(const char *gbnf, const char *accepted, const char *forced)
{
    check_with(tokenize_words, NULL, (struct example){gbnf, accepted, forced});
}

static void check_habits(struct habits habits, const char *gbnf, const char *accepted,
                         const char *forced)
{
    check_with(tokenize_words, &habits, (struct example){gbnf, accepted, forced});
}

static void what_a_longer_token_could_replace_is_held_back(void)
{
    const char *keys = "root ::= '{\\'' ('userId' | 'userZone') '\\': \\'' [a-z]* '\\'}'";
    check(keys, "", "{'");
    check(keys, "{'", "");
    check(keys, "{'|user|Z", "o|n|e|':| '");
    check("root ::= '{\\'name\\': ' ('\\'a\\'' | '1')", "", "{'|name|':");
    check("root ::= 'xLop' [a-z]", "", "x|Lo|p");
    check("root ::= 'xLop' [a-z]+", "", "x");
}

static void a_longer_token_counts_only_if_the_grammar_allows_all_of_it(void)
{
    check("root ::= 'user' ('Zone' | 'Ix')", "", "user");
    check("root ::= '{\\'name\\': ' [0-9]", "", "{'|name|':| ");
}

static void the_tokens_are_the_tokenizers_or_else_the_longest(void)
{
    check("root ::= 'abc' [0-9]", "", "a|bc");
    check_with(NULL, NULL, (struct example){"root ::= 'abc' [0-9]", "", "ab|c"});
    check_with(NULL, NULL, (struct example){"root ::= 'xuser' ('Id' | 'Zone')", "", "x"});
}

/* Cuts "abc" one way at the start of a text, and another way behind anything. */
static size_t tokenize_by_place(void *context, sampler_text text, sampler_token *tokens,
                                size_t capacity)
{
    if (text.bytes[0] != 'a')
        return tokenize_words(context, text, tokens, capacity);
    struct token_list list = listed("ab|c");
    memcpy(tokens, list.tokens, list.count * sizeof *tokens);
    return list.count;
}

static void the_tokenizer_sees_what_came_before(void)
{
    check_with(tokenize_by_place, NULL, (struct example){"root ::= [x]? 'abc' [0-9]", "x", "a|bc"});
    check_with(tokenize_by_place, NULL, (struct example){"root ::= 'abc' [0-9]", "", "ab|c"});

    sampler_chain *chain = new_words_chain("root ::= 'abc' [0-9]", "");
    assert_ok(sampler_chain_prompt(chain, TOKENS(-1, 'x')));
    assert_string_equal(forced_list(chain, tokenize_by_place, NULL), "a|bc");
    sampler_chain_free(chain);
}

static void a_token_that_the_model_cut_short_is_finished(void)
{
    check("root ::= 'name\\':' [0-9]", "n", "am|e|':");
}

static void what_the_tokenizer_adds_is_left_out(void)
{
    const char *gbnf = "root ::= [x]? 'name\\':' [0-9]";
    check_habits((struct habits){.adds_marks = true}, gbnf, "x", "name|':");
    check_habits((struct habits){.prefix = " "}, gbnf, "x", "name|':");
    check_habits((struct habits){" ", .adds_marks = true}, "root ::= 'name' [0-9]", "", "name");
}

static size_t answer_with(void *context, sampler_text text, sampler_token *tokens, size_t capacity)
{
    (void)text;
    const struct token_list *answer = context;
    if (answer->count <= capacity)
        memcpy(tokens, answer->tokens, answer->count * sizeof *tokens);
    return answer->count;
}

static void a_wrong_answer_forces_nothing(void)
{
    struct token_list answers[] = {
        {.count = 0},  {.count = SIZE_MAX}, {{INT32_MAX, -7}, 2}, listed("a|b"),
        listed("b|c"), listed("a|b|c|d"),   listed("a|<s>|b|c"),
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        check_with(answer_with, &answers[i], (struct example){"root ::= 'abc' [0-9]", "", ""});
}

static void a_spelling_in_a_users_text_stays_text(void)
{
    const char *gbnf = "root ::= [x] [<] [s] [>] [0-9]";
    check(gbnf, "", "x|<|s|>");
    check_habits((struct habits){.finds_specials = true}, gbnf, "", "x");
    check_habits((struct habits){.finds_specials = true}, "root ::= [<] [/] [s] [>]", "", "");
}

static void the_tokenizer_gets_whole_characters(void)
{
    check("root ::= 'x' [èé]", "", "x");
    check("root ::= 'éname' [0-9]", "", "é|name");
    check("root ::= '灯name' [0-9]", "\xE7|\x81", "\xAF|name");
}

static void the_only_special_or_end_token_is_forced(void)
{
    check("root ::= 'name'", "", "name|</s>");
    check("root ::= 'name'", "name|</s>", "");
    check("root ::= 'name' 'x'?", "", "name");
    check("root ::= <call> 'name' <s> [0-9]", "", "<call>|name|<s>");
    check("root ::= 'name' (<call> | <s>)", "", "name");
    check("root ::= 'name' (<call> | 'x')", "", "name");
    check("root ::= 'name' <call>?", "", "name");
}

static void a_mark_is_forced_as_its_special_token(void)
{
    check("root ::= '<call>name\\n</call>' [0-9]", "", "<call>|name|\n|</call>");
    check("root ::= '<call>name' [0-9]", "<|c", "a|l|l|>|name");
    check("root ::= ('<call>name(' 'a'+ | '<call>nx(' [0-9]) ')'", "", "<call>");
    check("root ::= '<call>' | '<cell>'", "", "");
    check("root ::= '<call>a' | [<] 'call>b'", "", "");
    check("root ::= '<call>name' 'x'+ | [<] 'call>name' 'x'*", "", "");
}

static void a_matchers_own_end_tokens_count(void)
{
    sampler_chain *chain = new_words_chain("root ::= 'name\\':'", "");
    assert_ok(sampler_matcher_set_end_tokens(matcher_of(chain), TOKENS('x')));
    assert_forced(chain, "name|':");
    assert_ok(sampler_matcher_set_end_tokens(matcher_of(chain), TOKENS(word("':"))));
    assert_forced(chain, "name");

    struct token_list run;
    assert_ok(sampler_matcher_forced_tokens(matcher_of(chain), NULL, NULL, run.tokens, MAX_LISTED,
                                            &run.count));
    assert_int_equal(run.count, 1);
    assert_string_equal(sampler_matcher_error(matcher_of(chain)), "");
    sampler_chain_free(chain);
}

static void a_long_text_comes_whole_or_up_to_the_capacity(void)
{
    enum { REPEATS = 700 };
    sampler_chain *chain = new_words_chain("root ::= 'x' 'name'{700}", "");
    struct token_list run;
    assert_ok(
        sampler_chain_forced(chain, tokenize_words, NULL, run.tokens, MAX_LISTED, &run.count));
    assert_int_equal(run.count, 1 + REPEATS + 1);
    for (size_t i = 1; i <= REPEATS; i++)
        assert_int_equal(run.tokens[i], word("name"));

    for (size_t capacity = 0; capacity < 3; capacity++) {
        sampler_token few[3] = {-1, -1, -1};
        assert_ok(sampler_chain_forced(chain, NULL, NULL, few, capacity, &run.count));
        assert_int_equal(run.count, capacity);
        assert_ok(sampler_matcher_forced_tokens(matcher_of(chain), NULL, NULL, few, capacity,
                                                &run.count));
        assert_int_equal(run.count, capacity);
        assert_int_equal(few[capacity], -1);
    }
    sampler_chain_free(chain);
}

static void a_named_call_is_forced_across_its_marks(void)
{
    assert_int_equal(load_model(NULL), 0);
    sampler_chain *chain =
        new_turn("deepseek-v3.1",
                 "{" TOOLS ", 'tool_choice': {'type': 'function', 'function': {'name': 'pour'}}}");
    say(chain, "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>");
    struct token_list run;
    assert_ok(sampler_chain_forced(chain, NULL, NULL, run.tokens, MAX_LISTED, &run.count));
    assert_string_equal(list_of(model_vocab(), run.tokens, run.count), "p|o|u|r|<｜tool▁sep｜>");
    sampler_chain_free(chain);
    unload_model(NULL);
}

static void bad_arguments_are_named(void)
{
    sampler_chain *chain = new_words_chain("root ::= 'a'", "");
    sampler_matcher *matcher = matcher_of(chain);
    sampler_token token;
    size_t count;
    assert_status(sampler_chain_forced(NULL, NULL, NULL, &token, 1, &count), SAMPLER_ERROR_INVALID);
    assert_refused(chain, sampler_chain_forced(chain, NULL, NULL, NULL, 1, &count),
                   SAMPLER_ERROR_INVALID, "tokens");
    assert_refused(chain, sampler_chain_forced(chain, NULL, NULL, &token, 1, NULL),
                   SAMPLER_ERROR_INVALID, "count");
    assert_status(sampler_matcher_forced_tokens(NULL, NULL, NULL, &token, 1, &count),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_forced_tokens(matcher, NULL, NULL, NULL, 1, &count),
                  SAMPLER_ERROR_INVALID);
    assert_contains(sampler_matcher_error(matcher), "tokens");
    assert_status(sampler_matcher_forced_tokens(matcher, NULL, NULL, &token, 1, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_contains(sampler_matcher_error(matcher), "count");
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_a_longer_token_could_replace_is_held_back),
        TEST(a_longer_token_counts_only_if_the_grammar_allows_all_of_it),
        TEST(the_tokens_are_the_tokenizers_or_else_the_longest),
        TEST(the_tokenizer_sees_what_came_before),
        TEST(a_token_that_the_model_cut_short_is_finished),
        TEST(what_the_tokenizer_adds_is_left_out),
        TEST(a_wrong_answer_forces_nothing),
        TEST(a_spelling_in_a_users_text_stays_text),
        TEST(the_tokenizer_gets_whole_characters),
        TEST(the_only_special_or_end_token_is_forced),
        TEST(a_mark_is_forced_as_its_special_token),
        TEST(a_matchers_own_end_tokens_count),
        TEST(a_long_text_comes_whole_or_up_to_the_capacity),
        TEST(a_named_call_is_forced_across_its_marks),
        TEST(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, load_words, unload_words);
}
