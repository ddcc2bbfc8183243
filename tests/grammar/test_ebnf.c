/* XGrammar's EBNF, where it is not GBNF. */
#include "support/mistakes.h"

enum { A, B, LESS, GO, STOP, END };

/* The last three tokens are special. */
static sampler_matcher *new_token_matcher(const char *source)
{
    const sampler_piece pieces[] = {PIECE("a", 0),
                                    PIECE("b", 0),
                                    PIECE("<", 0),
                                    PIECE("<|go|>", SAMPLER_PIECE_SPECIAL),
                                    PIECE("[STOP]", SAMPLER_PIECE_SPECIAL),
                                    PIECE("<end>", SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END)};
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_EBNF, source, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return matcher;
}

static void escapes_and_classes_are_xgrammars(void)
{
    static const struct sample samples[] = {
        {"root ::= \"<\" [^]* \">\"", {"<a\nb>"}, {"<a"}},
        {"root ::= \"\\x4e2d\" [\\.\\+]\n  \"\\/\"", {"中./"}, {"N2d./"}},
        {"root ::= \"\\'\\?\\a\\b\\e\\f\\v\\x9\"", {"'?\a\b\033\f\v\t"}, {""}},
        {"root ::= [^\\0]", {"0"}, {""}},
        {"root ::= \"a\" [] | \"b\"", {"b"}, {"a"}},
        {"root ::= . \"a\"{2, -1}", {"éaaa"}, {"éa"}},
    };
    check_samples(SAMPLER_EBNF, samples, COUNT_OF(samples));
}

static void a_rule_runs_until_the_next_starts(void)
{
    static const struct sample samples[] = {
        {"\xEF\xBB\xBF"
         "root ::=\r\n"
         "  a.b # one\r\n"
         "  c[0-9]\r\n"
         "  +\r\n"
         "  a.b\r\n"
         "::= \"a\"\r\n"
         "c[capture=\"n\"] ::= \"c\"",
         {"ac12"},
         {"ac", "a"}},
        {"root ::= a \"c\"\na ::= \"a\" | \"b\" (=(\"c\"))\nb ::= \"b\"", {"ac", "bc"}, {"bcc"}},
        {"root ::= Token \"!\"\nToken ::= \"t\"", {"t!"}, {"!"}},
    };
    check_samples(SAMPLER_EBNF, samples, COUNT_OF(samples));
}

static void a_lazy_rule_ends_at_its_first_match(void)
{
    static const struct sample samples[] = {
        {"root ::= r \"b\" | [a-z]* \"!\"\nr[lazy] ::= [a-z]* \"x\"", {"axb", "axc!"}, {"axxb"}},
        {"root ::= r q\nr[capture, lazy] ::= q q \"x\"\nq ::= [a-z]*", {"axbx"}, {"a"}},
        {"root ::= r \"b\"\nr[lazy] ::= \"a\"*", {"b"}, {"ab"}},
    };
    check_samples(SAMPLER_EBNF, samples, COUNT_OF(samples));
}

static void macros_match_text(void)
{
    static const struct sample samples[] = {
        {"root ::= Regex(\"a.[0-9]\\\\.\")", {"a\n1."}, {"ab1x"}},
        {"root ::= Regex(\"a.\", flags=\"i\")", {"Ab"}, {"a\n"}},
        {"root ::= Regex( \"a.\" , flags = \"s\" )", {"a\n"}, {"Ab"}},
        {"root ::= Regex(\".*\", json_string=true)", {"aé"}, {"\"", "\\n", "\n"}},
        {"root ::= Substring(\"a\", \"bc\", \"d\") Substring()", {"", "bcd"}, {"ad", "c"}},
        {"root ::= TagDispatch(\n"
         "  (\"<a>\", r),\n"
         "  (\"<b>\", r),\n"
         "  excludes=(\"no\",)\n"
         ")\n"
         "r ::= [0-9]",
         {"x<a>1y<b>2<a", ""},
         {"<a>x", "<a>", "1 no"}},
        {"root ::= TagDispatch((\"<a>\", r), loop_after_dispatch=false, excludes=()) \"!\"\n"
         "r ::= [0-9]",
         {"x<a>1!", "x!"},
         {"<a>1x!"}},
    };
    check_samples(SAMPLER_EBNF, samples, COUNT_OF(samples));
}

static void macros_match_tokens(void)
{
    sampler_matcher *matcher = new_token_matcher("root ::= Token(3, 4) ExcludeToken(0, 3) <|go|>");
    assert_allowed(matcher, GO, STOP);
    accept_tokens(matcher, TOKENS(GO));
    assert_allowed(matcher, B, LESS, STOP);
    accept_tokens(matcher, TOKENS(B));
    assert_allowed(matcher, GO);
    sampler_matcher_free(matcher);

    matcher = new_token_matcher("root ::= TokenTagDispatch((3, r), excludes=(4,))\nr ::= \"b\"");
    assert_allowed(matcher, A, B, LESS, GO, END);
    accept_tokens(matcher, TOKENS(A, GO));
    assert_allowed(matcher, B);
    accept_tokens(matcher, TOKENS(B));
    assert_allowed(matcher, A, B, LESS, GO, END);
    sampler_matcher_free(matcher);

    matcher = new_token_matcher("root ::= TokenTagDispatch((3, r), loop_after_dispatch=false)\n"
                                "r ::= \"b\"");
    assert_allowed(matcher, A, B, LESS, GO, STOP, END);
    accept_tokens(matcher, TOKENS(GO, B));
    assert_allowed(matcher, END);
    sampler_matcher_free(matcher);
}

static void options_name_rules_and_the_start(void)
{
    const sampler_rule rules[] = {{"pair", SAMPLER_LARK, TEXT("start: \"a\"~2")}};
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_EBNF, "top ::= pair [^]",
                         OPTIONS(.start_rule = "top", .rules = rules, .rule_count = 1));
    assert_matches(grammar, "aa!");
    assert_no_match(grammar, "a!");
    sampler_grammar_free(grammar);
}

static void mistakes_are_located(void)
{
    static const struct mistake mistakes[] = {
        {"root ::= [\\d]", 1, 11, "unknown escape"},
        {"root ::= \"\\xg\"", 1, 13, "a hexadecimal digit"},
        {"root ::= \"\\x110000\"", 1, 11, "is no character"},
        {"root ::= [z-a]", 1, 11, "is reversed"},
        {"root ::= \"a\" b ::= \"b\"", 1, 14, "starts before the previous one"},
        {"root ::= (\"a\"\nb ::= \"b\"", 1, 10, "never closed"},
        {"root ::= \"a\"\r\n  b", 2, 3, "'b' is not defined"},
        {"root[quick] ::= \"a\"", 1, 6, "'quick' is unknown"},
        {"root[capture=n] ::= \"a\"", 1, 14, "in double quotes"},
        {"root ::= Regex()", 1, 10, "needs a regex"},
        {"root ::= Regex(\"(\")", 1, 16, "in this regex"},
        {"root ::= Regex(\"a\", mode=1)", 1, 21, "not 'mode'"},
        {"root ::= Regex(\"a\", json_string=1)", 1, 33, "true or false"},
        {"root ::= Substring(1)", 1, 20, "in double quotes"},
        {"root ::= Token()", 1, 10, "needs a token id"},
        {"root ::= Token(1 2)", 1, 18, "expected ',' or ')'"},
        {"root ::= Token(999)", 1, 16, "outside the vocabulary"},
        {"root ::= TagDispatch((\"\", root))", 1, 23, "must not be empty"},
        {"root ::= TagDispatch((\"a\", b))", 1, 28, "'b' is not defined"},
        {"root ::= TagDispatch(stop_eos=true)", 1, 22, "not 'stop_eos'"},
    };
    check_mistakes(SAMPLER_EBNF, SAMPLER_ERROR_SYNTAX, mistakes, COUNT_OF(mistakes));
}

static void what_is_not_supported_is_named(void)
{
    static const struct mistake mistakes[] = {
        {"root[max_tokens=3] ::= \"a\"", 1, 6, "'max_tokens'"},
        {"root[max_chars=3] ::= \"a\"", 1, 6, "'max_chars'"},
        {"root[temperature=1] ::= \"a\"", 1, 6, "'temperature'"},
        {"root ::= Regex(\"a\", flags=\"m\")", 1, 27, "only the flags"},
        {"root[lazy] ::= \"a\" root?", 1, 20, "recursion is not supported in a lazy rule"},
        {"root[lazy] ::= a\na ::= Token(1)", 2, 7, "Token is not supported in a lazy rule"},
        {"root[lazy] ::= <[1]>", 1, 16, "a token is not supported"},
    };
    check_mistakes(SAMPLER_EBNF, SAMPLER_ERROR_UNSUPPORTED, mistakes, COUNT_OF(mistakes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(escapes_and_classes_are_xgrammars),
        TEST(a_rule_runs_until_the_next_starts),
        TEST(a_lazy_rule_ends_at_its_first_match),
        TEST(macros_match_text),
        TEST(macros_match_tokens),
        TEST(options_name_rules_and_the_start),
        TEST(mistakes_are_located),
        TEST(what_is_not_supported_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
