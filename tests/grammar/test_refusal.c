/* What a matcher says when it refuses a token. */
#include "support/grammar.h"

#include <stdio.h>
#include <string.h>

enum { ONE_BRACE, QUOTE, E_ACUTE, HALF, LONG, THINK, END };

static sampler_vocab *new_mixed_vocab(void)
{
    const sampler_piece pieces[] = {
        [ONE_BRACE] = PIECE("1}", 0),
        [QUOTE] = PIECE("\"\n\0", 0),
        [E_ACUTE] = PIECE("\xC3\xA9", 0),
        [HALF] = PIECE("\xC3", 0),
        [LONG] = PIECE("abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz", 0),
        [THINK] = PIECE("<think>", SAMPLER_PIECE_SPECIAL),
        [END] = PIECE("</s>", SAMPLER_PIECE_END),
    };
    return new_vocab_of_pieces(pieces, COUNT_OF(pieces));
}

static void the_message_has_the_bytes_and_what_could_have_come(void)
{
    static const struct {
        sampler_syntax syntax;
        sampler_token token;
        const char *source;
        const char *message;
    } cases[] = {
        {SAMPLER_REGEX, ONE_BRACE, "[0-9]+[,\\]]",
         "token 0 is not allowed here: it is \"1}\", and after \"1\" the grammar expects "
         "[,0-9\\]]"},
        {SAMPLER_REGEX, ONE_BRACE, "1[ab]?", "after \"1\" the grammar expects [ab] or the end"},
        {SAMPLER_REGEX, QUOTE, "null", "it is \"\\\"\\n\\x00\", and the grammar expects \"null\""},
        {SAMPLER_REGEX, E_ACUTE, "[a\xE2\x82\xAC]",
         "it is \"\xC3\xA9\", and the grammar expects [a] or a character beyond ASCII"},
        {SAMPLER_REGEX, E_ACUTE, "[\xC3\xA0\xC3\xA1]",
         "after \"\\xC3\" the grammar expects the rest of a character"},
        {SAMPLER_REGEX, HALF, "x{99}", "expects \"xxxxxxxxxxxxxxxxxxxxxxxx\"..."},
        {SAMPLER_REGEX, LONG, "[0-9]", "it is \"abcdefghijklmnopqrstuvwx\"..., and"},
        {SAMPLER_REGEX, THINK, "<think>", "it is the special token \"<think>\", and"},
        {SAMPLER_REGEX, END, "a", "the text is not complete: it is the special token \"</s>\""},
        {SAMPLER_GBNF, QUOTE, "root ::= <think> | \"a\"", "expects [a] or the token \"<think>\""},

        /* Both sides can read a "b", but no text that they share starts with one. */
        {SAMPLER_REGEX, QUOTE, "(?=[abc]1|[ac]2)[abc]2", "the grammar expects [ac]"},
    };
    sampler_vocab *vocab = new_mixed_vocab();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("%s", cases[i].source);
        sampler_grammar *grammar = new_grammar(vocab, cases[i].syntax, cases[i].source, NULL);
        sampler_matcher *matcher = new_matcher(grammar);
        assert_status(sampler_matcher_accept(matcher, cases[i].token), SAMPLER_ERROR_REJECTED);
        assert_contains(sampler_matcher_error(matcher), cases[i].message);
        sampler_matcher_free(matcher);
        sampler_grammar_free(grammar);
    }
    sampler_vocab_free(vocab);
}

static void a_scattered_class_is_cut_short(void)
{
    char regex[512] = "[";
    for (unsigned byte = 1; byte < 0x80; byte += 2)
        (void)snprintf(regex + strlen(regex), sizeof regex - strlen(regex), "\\x%02X%s", byte,
                       byte == 0x7F ? "]?" : "");
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, regex, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    assert_status(sampler_matcher_check(matcher, 'b'), SAMPLER_ERROR_REJECTED);
    assert_contains(sampler_matcher_error(matcher), "...] or the end");
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_message_has_the_bytes_and_what_could_have_come),
        TEST(a_scattered_class_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
