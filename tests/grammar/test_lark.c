/* Lark: what each construct matches. */
#include "support/grammar.h"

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
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_LARK, source, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return matcher;
}

static void rules_choose_repeat_and_recurse(void)
{
    static const struct sample samples[] = {
        {"start: item (\",\" item)~1..2 [\"!\"]\n"
         "?item: NAME | \"nil\"i -> none\n"
         "NAME: /[x-z]+/",
         {"x,NIL!", "x,y,zz"},
         {"x", "x,y,z,x"}},
        {"start: \"a\"* \"b\"+ \"c\"?", {"b", "aabbc"}, {"a", "bcc"}},
        {"start: \"a\"~2 \"b\"{2} \"c\"{1,2} \"d\"{2,} \"e\"{,1}",
         {"aabbcdd", "aabbccddde"},
         {"abbcdd", "aabbcd", "aabbcddee"}},
        {"start: \"a\" ~ 2 .. 3", {"aa", "aaa"}, {"a", "aaaa"}},
        {"start: | \"a\" ()", {"", "a"}, {"aa"}},
        {"start: start \"+\" start | \"(\" start \")\" | \"1\"", {"1+(1+1)"}, {"1+", "(1"}},
        {"!start: _a-1 _B_2\n_a-1: \"a\"->x\n_B_2: \"b\"", {"ab"}, {"a"}},
        {"start: \"a\"\nunused: missing", {"a"}, {""}},
        {"start: N N\nN: /[0-9]+/", {"12"}, {"1"}},
        {"start: \"abd\" | \"a\" \"bc\"", {"abc", "abd"}, {"ab"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void layout_makes_no_difference(void)
{
    static const struct sample samples[] = {
        {"\xEF\xBB\xBF"
         "// one\r\nstart: a # two\r\n\r\n  | \"b\" // three\r\n\ta : \"a\"\r\n",
         {"a", "b"},
         {"ab"}},
        {"{\"grammars\": [{\"lark_grammar\": \"\\ufeffstart: /a/\"}]}", {"a"}, {""}},
        {"start: (\"a\"\n  | \"b\") \"#//\"", {"a#//", "b#//"}, {"a"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void literals_and_regexes_match_characters(void)
{
    static const struct sample samples[] = {
        {"start: \"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", {"\"\\/\b\f\n\r\t"}, {""}},
        {"start: \"\\xe9\\u20AC\\ud83d\\ude00\"", {"é€😀"}, {"é€"}},
        {"start: \"a.b\"i", {"A.b"}, {"axb"}},
        {"start: \"a\"..\"f\" \"α\" .. \"ω\"", {"cβ"}, {"gβ", "ca"}},
        {"start: /a\\/b/ /c./s /d/iu", {"a/bc\nD"}, {"a/bc\ne"}},
        {"start: /a./", {"ab"}, {"a\n"}},
        {"start: %regex {\"substring_chunks\": [\"ab\", \"c\", \"d\"]}",
         {"", "abc", "cd"},
         {"b", "abd"}},
        {"start: %regex {\"substring_chars\": \"aéc\"}", {"éc", "a"}, {"ac"}},
        {"start: %regex {\"substring_words\": \"ab, c_é  e!?\"}",
         {", c_é", "e!?"},
         {"b", " e", "e!", "c_"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void terminals_intersect(void)
{
    static const struct sample samples[] = {
        {"start: W\nW: /[a-z]+/ & ~/(?s:.*)bad(?s:.*)/", {"bat"}, {"abadz"}},
        {"start: W\nW: ~B & A | \"1\" \"2\" & /../\nA: B | \"b\"\nB: \"a\"",
         {"b", "12"},
         {"a", "1"}},
        {"start: W\nW: \"a\" ~\"b\"", {"a", "abb", "aé"}, {"ab"}},
        {"start: W\nW: ~\"b\"*", {"bb"}, {"b"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void common_terminals_are_imported(void)
{
    static const struct sample samples[] = {
        {"start: N I W\n"
         "%import common.DIGIT -> N\n"
         "%import common (CR -> I, LF)\n"
         "W: LF",
         {"1\r\n"},
         {"12\r\n"}},
        {"start: HEXDIGIT\n%import common.HEXDIGIT", {"f", "A", "0"}, {"g"}},
        {"start: INT\n%import common.INT", {"007"}, {"-1"}},
        {"start: SIGNED_INT\n%import common.SIGNED_INT", {"-1", "+1", "1"}, {"1."}},
        {"start: DECIMAL\n%import common.DECIMAL", {"1.", ".5", "1.5"}, {".", "1"}},
        {"start: _EXP\n%import common._EXP", {"e-1", "E2"}, {"e"}},
        {"start: FLOAT\n%import common.FLOAT", {"1e3", "1.e3", ".5"}, {"1"}},
        {"start: SIGNED_FLOAT\n%import common.SIGNED_FLOAT", {"-1e3", "+.5"}, {"-1"}},
        {"start: NUMBER\n%import common.NUMBER", {"1", "1.5e3"}, {"-1", "."}},
        {"start: SIGNED_NUMBER\n%import common.SIGNED_NUMBER", {"-1", "+.5"}, {"-"}},
        {"start: ESCAPED_STRING\n%import common.ESCAPED_STRING",
         {"\"a\\\"b\""},
         {"\"a\"b\"", "\"\\\""}},
        {"start: LCASE_LETTER\n%import common.LCASE_LETTER", {"a"}, {"A"}},
        {"start: UCASE_LETTER\n%import common.UCASE_LETTER", {"A"}, {"a"}},
        {"start: LETTER\n%import common.LETTER", {"a", "Z"}, {"é"}},
        {"start: WORD\n%import common.WORD", {"aB"}, {"a1"}},
        {"start: CNAME\n%import common.CNAME", {"_a1"}, {"1a"}},
        {"start: WS_INLINE\n%import common.WS_INLINE", {" \t"}, {"\n"}},
        {"start: WS\n%import common.WS", {" \t\f\r\n"}, {""}},
        {"start: NEWLINE\n%import common.NEWLINE", {"\r\n\n"}, {"\r"}},
        {"start: SH_COMMENT\n%import common.SH_COMMENT", {"# a"}, {"#\n"}},
        {"start: CPP_COMMENT\n%import common.CPP_COMMENT", {"// a"}, {"/"}},
        {"start: SQL_COMMENT\n%import common.SQL_COMMENT", {"-- a"}, {"-"}},
        {"start: C_COMMENT\n%import common.C_COMMENT", {"/***/", "/*\n*/"}, {"/* */ */"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void ignored_text_lies_between_lexemes(void)
{
    static const struct sample samples[] = {
        {"%import common.INT\n"
         "%import common.WS\n"
         "%ignore WS\n"
         "start: INT \"+\" INT",
         {"12 +\n3"},
         {"1 2+3", " 1+2", "1+2 "}},
        {"start: \"a\"? /b*/ \"c\"\n%ignore \" \"\n%ignore \"_\"", {"a _bb c", "c"}, {" c", " bc"}},
        {"start: list\nlist: list \"a\" | \"(\" list \")\" |\n%ignore \" \"",
         {"", "( a ) a"},
         {" a", " ()", " "}},
        {"start: \"a\"\n"
         "%ignore \" \"\n"
         "%llguidance {\"allow_initial_skip\": true, \"no_forcing\": true}",
         {"  a"},
         {"a "}},
        {"%llguidance {}\n"
         "%llguidance {\"ignore_once\": true}\n"
         "start: \"a\" /x*/ \"b\"\n"
         "%ignore / {1,2}/",
         {"a  b", "a x  b"},
         {"a   b"}},
        {"start: \"a\" %json {\"type\": \"array\"} \"b\"\n%ignore \"_\"",
         {"a[ 1]_b"},
         {"a_[1]b", "a[_1]b"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void schemas_and_grammars_nest(void)
{
    static const struct sample samples[] = {
        {"start: \"a=\" %json {\"type\": \"integer\", \"maximum\": 5} \";\"",
         {"a=5;"},
         {"a=6;", "a= 5;"}},
        {"start: %json {\n\"const\": \"}\\\"\"\n} %json true", {"\"}\\\"\"1"}, {"\"}\"1"}},
        {"start: \"a\" n \"b\"\n"
         "n: %lark {\n"
         "start: n \"y\"\n"
         "n: \"x\"\n"
         "%ignore \"_\"\n"
         "}\n"
         "%ignore \" \"",
         {"ax_y b"},
         {"a xyb", "ax yb", "axy_b"}},
        {"start: %lark { start: \"x\" }+", {"xx"}, {""}},
        {"{\"grammars\": [{\"name\": \"s\", \"lark_grammar\": \"start: \\\"(\\\" @s \\\")\\\" | "
         "@n\"},\n"
         "{\"name\": \"n\", \"json_schema\": {\"type\": \"null\"}}]}",
         {"((null))"},
         {"(1)"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void a_lazy_rule_ends_at_its_first_match(void)
{
    static const struct sample samples[] = {
        {"start: h \"1\"\nh[lazy]: /(.|\\n)*/ \"<x>\"", {"q<x>1", "<<x>1"}, {"q<x>2<x>1"}},
        {"start: h \"1\"\nh[capture=\"n\", suffix=\".\"]: /.*/", {"a.1"}, {"a..1", "a1"}},
        {"start: h \"1\"\nh[stop=END, stop_capture=\"s\"]: /.*/\nEND: /[;.]/", {"a;1"}, {"a;.1"}},
        {"start: h \"1\"\nh[stop=\"\"]: /a*/", {"aa1"}, {"aa"}},
        {"start: h \"b\"\nh[lazy]: /a*/", {"b", "ab"}, {"aab"}},
        {"start: h\nh[capture]: \"(\" h? \")\"", {"(())"}, {"("}},
        {"start[lazy]: /a+/", {"a"}, {"aa"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void a_lazy_rule_cuts_its_rivals(void)
{
    static const struct sample samples[] = {
        {"start: call* TEXT\n"
         "call: head \"=brew>\" %json {\"type\":\"object\"} \"</fn>\"\n"
         "head[lazy]: TEXT \"<fn\"\n"
         "TEXT: /(.|\\n)*/",
         {"hi", "hi <fn=brew>{\"a\": 1}</fn> ok"},
         {"hi <fn=boil>{}</fn>", "<fn=brew>1</fn>"}},
        {"start: x \"1\" | \"ab\" \"2\"\nx[lazy]: /a+b/", {"ab1", "aab1"}, {"ab2"}},
        {"start: (a \"1\" | b \"2\")* TEXT\n"
         "a[lazy]: TEXT \"<a\"\n"
         "b[lazy]: TEXT \"<b\"\n"
         "TEXT: /(.|\\n)*/",
         {"x<b2<a1y"},
         {"<a<b2", "<a2"}},
        {"start: \"a\" call | plain\n"
         "plain: \"a\" TEXT\n"
         "call: head \"1>\"\n"
         "head[lazy]: TEXT \"<f\"\n"
         "TEXT: /(.|\\n)*/",
         {"ax", "ax<f1>"},
         {"ax<f2>"}},
        {"start: (TEXT | call)*\n"
         "call: head \"1>\"\n"
         "head[lazy]: TEXT \"<f\"\n"
         "TEXT: /(.|\\n)*/",
         {"x<f1>y"},
         {"x<f2>", "<f1><f"}},
        {"start: (LINE | h \"1\")*\nh[lazy]: LINE \"<f\"\nLINE: /.*/", {"x<f1y"}, {"x<f2"}},
        {"start: call~0..2 TEXT\n"
         "call: head \"1>\"\n"
         "head[lazy]: TEXT \"<f\"\n"
         "TEXT: /(.|\\n)*/",
         {"<f1><f1><f2"},
         {"<f1><f2"}},
        {"start: call start | TEXT\n"
         "call: head \"1>\"\n"
         "head[lazy]: TEXT \"<f\"\n"
         "TEXT: /(.|\\n)*/",
         {"a<f1>b<f1>c"},
         {"a<f1>b<f2>"}},
        {"start: calls TEXT\n"
         "calls: calls call | call\n"
         "call: head \"1>\"\n"
         "head[lazy]: TEXT \"<f\"\n"
         "TEXT: /(.|\\n)*/",
         {"a<f1>b<f1>c"},
         {"a<f1>b<f2>"}},
        {"start: calls TEXT\n"
         "calls: call calls |\n"
         "call: head \"1>\"\n"
         "head[lazy]: TEXT \"<f\"\n"
         "TEXT: /(.|\\n)*/",
         {"c", "a<f1>b<f1>c"},
         {"<f2>", "a<f1>b<f2>"}},
        {"start: \"(\" h \"1\" start \")\" | \"(\" TEXT\n"
         "h[lazy]: /[a-z]*!/\n"
         "TEXT: /(.|\\n)*/",
         {"(a!1(b)"},
         {"(a!2", "(a!1(b!2)"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void a_lazy_rule_cuts_nothing_else(void)
{
    static const struct sample samples[] = {
        {"start: call? TEXT\n"
         "call: head \"1>\"\n"
         "head[lazy]: TEXT \"<f\"\n"
         "TEXT: /(.|\\n)*/",
         {"<f1><f2>"},
         {"<f2>"}},
        {"start: \"a\" call | \"b\" TEXT\n"
         "call: head \"1>\"\n"
         "head[lazy]: TEXT \"<f\"\n"
         "TEXT: /(.|\\n)*/",
         {"b<f2>"},
         {"a<f2>"}},
        {"start: list TEXT\n"
         "list: list \",\" call | call\n"
         "call: head \"1>\"\n"
         "head[lazy]: TEXT \"<f\"\n"
         "TEXT: /(.|\\n)*/",
         {"<f1>,<f1><f2>"},
         {"<f2>"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void reasoning_in_plain_text_ends_at_its_mark(void)
{
    static const struct sample samples[] = {
        {"start: /<t>/ (FREE)* end (FREE | \"[1]\")\n"
         "FREE: /(.|\\n)+/ & ~/(?s:.*)(<\\/t>|<t>)(?s:.*)/\n"
         "end[capture, lazy]: /(.|\\n)*<\\/t>/",
         {"<t>a</t>b"},
         {"<t>a</t>b</t>c", "<t>a"}},
    };
    check_samples(SAMPLER_LARK, samples, COUNT_OF(samples));
}

static void tokens_go_by_name_or_by_id(void)
{
    sampler_matcher *matcher = new_token_matcher("start: <|go|> /[ab]/");
    assert_allowed(matcher, GO);
    accept_tokens(matcher, TOKENS(GO));
    assert_allowed(matcher, A, B);
    sampler_matcher_free(matcher);

    matcher = new_token_matcher("start: <[3-4]> <[0, 4]>");
    assert_allowed(matcher, GO, STOP);
    accept_tokens(matcher, TOKENS(STOP));
    assert_allowed(matcher, A, STOP);
    sampler_matcher_free(matcher);

    matcher = new_token_matcher("start: <[^0,3]> <[*]>");
    assert_allowed(matcher, B, LESS, STOP);
    accept_tokens(matcher, TOKENS(B));
    assert_allowed(matcher, A, B, LESS, GO, STOP);
    sampler_matcher_free(matcher);

    matcher = new_token_matcher("start: /(.|\\n)+/ <[4]>");
    assert_allowed(matcher, A, B, LESS);
    accept_tokens(matcher, TOKENS(A));
    assert_allowed(matcher, A, B, LESS, STOP);
    sampler_matcher_free(matcher);

    matcher = new_token_matcher("start: \"a\" <end>");
    assert_allowed(matcher, A);
    accept_tokens(matcher, TOKENS(A));
    assert_allowed(matcher, END);
    sampler_matcher_free(matcher);
}

static void only_a_literal_spells_a_special_token(void)
{
    sampler_matcher *matcher = new_token_matcher("start: T\nT: \"<|go|>\" \"a\"");
    assert_allowed(matcher, LESS, GO);
    accept_tokens(matcher, TOKENS(GO));
    assert_allowed(matcher, A);
    sampler_matcher_free(matcher);

    matcher = new_token_matcher("start: /<\\|go\\|>/");
    assert_allowed(matcher, LESS);
    sampler_matcher_free(matcher);

    matcher =
        new_token_matcher("start: h \"b\" | TEXT\nh[lazy]: TEXT \"<|go|>\"\nTEXT: /(.|\\n)*/");
    assert_allowed(matcher, A, B, LESS, GO, END);
    accept_tokens(matcher, TOKENS(A, GO));
    assert_allowed(matcher, B);
    sampler_matcher_free(matcher);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rules_choose_repeat_and_recurse),
        TEST(layout_makes_no_difference),
        TEST(literals_and_regexes_match_characters),
        TEST(terminals_intersect),
        TEST(common_terminals_are_imported),
        TEST(ignored_text_lies_between_lexemes),
        TEST(schemas_and_grammars_nest),
        TEST(a_lazy_rule_ends_at_its_first_match),
        TEST(a_lazy_rule_cuts_its_rivals),
        TEST(a_lazy_rule_cuts_nothing_else),
        TEST(reasoning_in_plain_text_ends_at_its_mark),
        TEST(tokens_go_by_name_or_by_id),
        TEST(only_a_literal_spells_a_special_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
