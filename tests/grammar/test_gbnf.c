/* GBNF: what each construct matches, and what a mistake is told. */
#include "support/mistakes.h"

/* ---- What matches --------------------------------------------------------------------------- */

static void literals_match_their_characters(void)
{
    static const struct sample samples[] = {
        {"root ::= \"ab\" \"c\"", {"abc"}, {"", "ab", "abcc"}},
        {"root ::= \"\"", {""}, {"a"}},
        {"root ::= \"é€😀\"", {"é€😀"}, {"é€", "é€\xF0\x9F"}},
        {"root ::= \"\\t\\r\\n\\\\\\\"\\[\\]\\-\"", {"\t\r\n\\\"[]-"}, {"t"}},
        {"root ::= \"\\x41\\xe9\\u20AC\\U0001F600\"", {"Aé€😀"}, {"A\xE9€😀"}},
        {"root ::= \"# | )\"", {"# | )"}, {""}},
        {"root ::= \"a\nb\"", {"a\nb"}, {"ab"}},
    };
    check_samples(SAMPLER_GBNF, samples, COUNT_OF(samples));

    sampler_grammar *grammar = new_byte_grammar(SAMPLER_GBNF, "root ::= \"a\\x00b\"", NULL);
    assert_true(matches_bytes(grammar, "a\0b", 3));
    assert_no_match(grammar, "a");
    sampler_grammar_free(grammar);
}

static void classes_match_one_code_point(void)
{
    static const struct sample samples[] = {
        {"root ::= [x-za-cb]", {"a", "c", "y"}, {"", "d", "ab"}},
        {"root ::= [^a-c\\n]", {"d", "é", "😀"}, {"b", "\n", "\xFF", "\xED\xA0\x80"}},
        {"root ::= [-a] [a-] [a\\-c]", {"---", "aac"}, {"aab"}},
        {"root ::= [+--]", {"+", ",", "-"}, {"."}},
        {"root ::= [a^\"#[\\]]", {"^", "\"", "#", "[", "]"}, {"b"}},
        {"root ::= [α-ω]", {"β"}, {"a", "Ω"}},
        {"root ::= [\\x80-\\UFFFFFFFF]", {"é", "\xF4\x8F\xBF\xBF"}, {"a", "\xF4\x90\x80\x80"}},
        {"root ::= [a\\U00110000\\uD800]", {"a"}, {"\xED\xA0\x80"}},
        {"root ::= .", {"a", "\n", "😀"}, {"", "ab", "\xC0\x80"}},
        {"root ::= \"a\" [] [^]", {"a"}, {"ab"}},
    };
    check_samples(SAMPLER_GBNF, samples, COUNT_OF(samples));
}

static void repeats_apply_to_the_whole_item(void)
{
    static const struct sample samples[] = {
        {"root ::= \"ab\"*", {"", "abab"}, {"a", "abb"}},
        {"root ::= \"a\"+ \"b\"?", {"a", "aab"}, {"b", "abb"}},
        {"root ::= \"a\"{2}", {"aa"}, {"a", "aaa"}},
        {"root ::= \"a\"{2,}", {"aa", "aaaaa"}, {"a"}},
        {"root ::= \"a\" { 1 , 2 } \"b\" *", {"a", "aabb"}, {"b", "aaa"}},
        {"root ::= \"a\"{0} \"b\"", {"b"}, {"ab"}},
        {"root ::= \"a\"+?", {"", "aa"}, {"b"}},
        {"root ::= \"a\"{2}{1,2}", {"aa", "aaaa"}, {"aaa", "aaaaaa"}},
        {"root ::= (\"a\"? | \"b\"*)*", {"", "abba"}, {"c"}},
        {"root ::= \"a\"{2,2147483648}", {"aa", "aaaaaaa"}, {"a"}},
        {"root ::= \"a\"{2147483648} | \"b\"", {"b"}, {"aaa"}},
    };
    check_samples(SAMPLER_GBNF, samples, COUNT_OF(samples));
}

static void rules_choose_and_recurse(void)
{
    static const struct sample samples[] = {
        {"root ::= \"a\" (\"b\" | \"c\") | \"d\"", {"ab", "ac", "d"}, {"a", "ad"}},
        {"root ::= | \"a\" | | () \"b\" |", {"", "a", "b"}, {"ab"}},
        {"root ::=", {""}, {"a"}},
        {"root ::= \"(\" root \")\" root |", {"", "(())()"}, {"(", "())"}},
        {"root ::= root \"+\" n | n\nn ::= [0-9]", {"1", "1+2+3"}, {"1+", "+1"}},
        {"A ::= \"x\"\na ::= \"y\"\n0-_ ::= a A\nroot ::= 0-_", {"yx"}, {"xy"}},
    };
    check_samples(SAMPLER_GBNF, samples, COUNT_OF(samples));
}

static void layout_makes_no_difference(void)
{
    static const char *const sources[] = {
        "root ::= my_a | \"b\"\nmy_a ::= \"a\"\n",
        "root::=my_a|\"b\"\nmy_a::=\"a\"",
        "root ::= my_a\n  | \"b\"\nmy_a ::= \"a\"",
        "\xEF\xBB\xBFroot ::= my_a\r\n  | \"b\"\r\nmy_a ::= \"a\"\r\n",
        "root ::= my_a # one\r| \"b\"\rmy_a ::= \"a\"\r",
        "\n\n\troot\t::=\tmy_a\t|\t\"b\"\t\n \n  my_a ::= \"a\"  \n\n",
        "# é \"\nroot ::= # [\n  my_a | # (\n\n  \"b\" # x ::= y\nmy_a ::= \"a\" #",
        "root ::= my_a\n\n# or else\n| \"b\"\nmy_a ::= \"a\"",
        "root ::= (\n  my_a\n  {\n1\n}\n  |\n  \"b\"\n)\nmy_a ::=\n\"a\"",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        check_samples(SAMPLER_GBNF, &(struct sample){sources[i], {"a", "b"}, {"", "ab"}}, 1);
}

static void any_rule_can_be_the_start(void)
{
    static const char source[] = "root ::= item item\nitem ::= \"a\"";
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_GBNF, source, OPTIONS(.start_rule = "item"));
    assert_matches(grammar, "a");
    assert_no_match(grammar, "aa");
    sampler_grammar_free(grammar);

    sampler_error error = compile_error(NULL, SAMPLER_GBNF, source, OPTIONS(.start_rule = "it"));
    assert_contains(error.message, "the start rule 'it' is not defined");
}

static void nothing_past_the_length_is_read(void)
{
    static const char source[] = "root ::= (a{1,2} | [^x-z\\u00e9] !<[1, 2-3]>) \"\\x41é\" # c\n"
                                 "a ::= \"b\"";
    check_each_cut(SAMPLER_GBNF, source);
}

/* ---- Tokens --------------------------------------------------------------------------------- */

static sampler_matcher *new_token_matcher(const char *source)
{
    const sampler_piece pieces[] = {
        PIECE("a", 0),       PIECE("b", 0),
        PIECE("<think>", 0), PIECE("<think>", SAMPLER_PIECE_SPECIAL),
        PIECE("<|x y|>", 0), PIECE("</s>", SAMPLER_PIECE_END),
    };
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, source, NULL);
    sampler_vocab_free(vocab);
    return matcher;
}

static void check_first_tokens(const char *source, const sampler_token *tokens, size_t count)
{
    note_case("%s", source);
    sampler_matcher *matcher = new_token_matcher(source);
    check_allowed(HERE, matcher, tokens, count);
    sampler_matcher_free(matcher);
}

static void tokens_go_by_id_or_by_text(void)
{
    check_first_tokens("root ::= <[3]>", TOKENS(3));
    check_first_tokens("root ::= <[4,0-1]>", TOKENS(0, 1, 4));
    check_first_tokens("root ::= <[ 4, 0 - 1 ]>", TOKENS(0, 1, 4));
    check_first_tokens("root ::= <[4-5]>", TOKENS(4));
    check_first_tokens("root ::= <think>", TOKENS(3));
    check_first_tokens("root ::= <|x y|>", TOKENS(4));
    check_first_tokens("root ::= !<think>", TOKENS(0, 1, 2, 4));
    check_first_tokens("root ::= !<[0,2-3]>", TOKENS(1, 4));
    check_first_tokens("root ::= !</s>", TOKENS(0, 1, 2, 3, 4));
}

static void tokens_repeat_and_mix_with_text(void)
{
    sampler_matcher *matcher = new_token_matcher("root ::= <think> !<think>* <think> \"a\"");
    accept_tokens(matcher, TOKENS(3, 1, 4, 3));
    assert_allowed(matcher, 0);
    accept_tokens(matcher, TOKENS(0));
    assert_allowed(matcher, 5);
    sampler_matcher_free(matcher);
}

/* ---- Mistakes ------------------------------------------------------------------------------- */

static void mistakes_in_rules_are_located(void)
{
    static const struct mistake mistakes[] = {
        {"", 1, 1, "the start rule 'root' is not defined"},
        {"start ::= \"a\"", 1, 1, "the start rule 'root' is not defined"},
        {"root ::= missing", 1, 10, "the rule 'missing' is not defined"},
        {"root ::= a\r\na ::= \"é\" c b c", 2, 11, "the rule 'c' is not defined"},
        {"root ::= \"a\"\rroot ::= \"b\"", 2, 1, "the rule 'root' is defined twice"},
        {"root = \"a\"", 1, 6, "expected '::=', not '='"},
        {"root\n::= \"a\"", 1, 5, "expected '::=', but the line ends"},
        {"root ::= \"a\"\n  \"b\"", 2, 3, "expected a rule name"},
        {"root ::= \"a\" |\nb ::= \"b\"", 2, 1, "'b' starts before the previous one has ended"},
        {"root ::= (\"a\"\nb ::= \"b\"", 2, 1, "a ')' is missing"},
        {"root ::= (\"a\"", 1, 10, "this '(' is never closed"},
        {"root ::= \"a\")", 1, 13, "this ')' closes nothing"},
        {"root ::= 'a'", 1, 10, "\"literal\""},
        {"root ::= “a”", 1, 10, "not U+201C"},
        {"root ::= * \"a\"", 1, 10, "'*' has nothing to repeat"},
        {"root ::= \"a\"{3,2}", 1, 13, "the bounds '{3,2}' are reversed"},
        {"root ::= \"a\"{,2}", 1, 14, "expected a number"},
        {"root ::= \"a\"{2", 1, 15, "expected '}', but the text ends"},
    };
    check_mistakes(SAMPLER_GBNF, SAMPLER_ERROR_SYNTAX, mistakes, COUNT_OF(mistakes));
}

static void mistakes_in_terminals_are_located(void)
{
    static const struct mistake mistakes[] = {
        {"root ::= \"a\nb ::= c", 1, 10, "this '\"' is never closed"},
        {"root ::= [a-", 1, 10, "this '[' is never closed"},
        {"root ::= \"a\\", 1, 13, "expected an escape"},
        {"root ::= [\\d]", 1, 11, "unknown escape '\\d'"},
        {"root ::= \"\\é\"", 1, 11, "unknown escape '\\é'"},
        {"root ::= \"\\u12\"", 1, 11, "needs 4 hexadecimal digits"},
        {"root ::= \"\\uD83D\\uDE00\"", 1, 11, "'\\uD83D' is no character"},
        {"root ::= \"\\U00110000\"", 1, 11, "is no character"},
        {"root ::= [0z-a]", 1, 12, "the range 'z-a' is reversed"},
        {"root ::= <[9-7]>", 1, 12, "the range '9-7' is reversed"},
        {"root ::= <[257]>", 1, 12, "token 257 is outside the vocabulary"},
        {"root ::= <[18446744073709551617]>", 1, 12, "outside the vocabulary"},
        {"root ::= <[]>", 1, 12, "expected a token id"},
        {"root ::= <[1>", 1, 13, "expected ',' or ']>'"},
        {"root ::= <think>", 1, 10, "the vocabulary has no token '<think>'"},
        {"root ::= <think", 1, 10, "this '<' is never closed"},
        {"root ::= !\"a\"", 1, 11, "after '!'"},
    };
    check_mistakes(SAMPLER_GBNF, SAMPLER_ERROR_SYNTAX, mistakes, COUNT_OF(mistakes));
}

static void end_tokens_alone_are_refused(void)
{
    static const struct mistake mistakes[] = {
        {"root ::= \"a\" </s>", 1, 14, "'</s>' names only end tokens"},
        {"root ::= <[256]>", 1, 10, "'<[256]>' names only end tokens"},
    };
    check_mistakes(SAMPLER_GBNF, SAMPLER_ERROR_UNSUPPORTED, mistakes, COUNT_OF(mistakes));
}

static void a_bound_is_never_widened(void)
{
    static const struct mistake mistakes[] = {
        {"root ::= \"a\"{2147483649}", 1, 13, "above 2147483648"},
        {"root ::= \"a\"{0,4294967295}", 1, 13, "above 2147483648"},
        {"root ::= \"a\"{0,18446744073709551615}", 1, 13, "above 2147483648"},
    };
    check_mistakes(SAMPLER_GBNF, SAMPLER_ERROR_LIMIT, mistakes, COUNT_OF(mistakes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(literals_match_their_characters),   TEST(classes_match_one_code_point),
        TEST(repeats_apply_to_the_whole_item),   TEST(rules_choose_and_recurse),
        TEST(layout_makes_no_difference),        TEST(any_rule_can_be_the_start),
        TEST(nothing_past_the_length_is_read),   TEST(tokens_go_by_id_or_by_text),
        TEST(tokens_repeat_and_mix_with_text),   TEST(mistakes_in_rules_are_located),
        TEST(mistakes_in_terminals_are_located), TEST(end_tokens_alone_are_refused),
        TEST(a_bound_is_never_widened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
