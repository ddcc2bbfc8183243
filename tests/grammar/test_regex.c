/* Regexes: what each construct matches, where a trigger splits, and what a mistake is told. */
#include "support/mistakes.h"

#include <stdio.h>

/* ---- What matches --------------------------------------------------------------------------- */

static void groups_and_repeats_match_the_whole_text(void)
{
    static const struct sample samples[] = {
        {"", {""}, {"a"}},
        {"ab|c|", {"ab", "c", ""}, {"a", "abc", "xab"}},
        {"(a|b)(?:c|)(?<name>d)(?P<n_2>e)()", {"acde", "bde"}, {"cde"}},
        {"ab*c+d?", {"ac", "abbccd"}, {"ab", "ababc", "acdd"}},
        {"a*?b+?c??d{1,2}?", {"bd", "aabbcdd"}, {"d", "bddd"}},
        {"a{2}b{1,}(cd){0,2}e{0}", {"aab", "aabbcdcd"}, {"ab", "aabcdcdcd", "aabe"}},
        {"😀{2}", {"😀😀"}, {"😀"}},
        {"a{1,2147483648}", {"a", "aaaa"}, {""}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
}

static void classes_and_sets_are_those_of_ecmascript(void)
{
    static const struct sample samples[] = {
        {".", {"a", "\t", "😀"}, {"\n", "\r", "\xE2\x80\xA8", "\xE2\x80\xA9", "\xFF"}},
        {"[a-cx][^a-c]", {"ad", "x\n", "bé"}, {"dd", "ab"}},
        {"[^]|[]a", {"\n", "a"}, {"", "aa"}},
        {"[-a][a-][--/]", {"--.", "aa-"}, {"b--"}},
        {"[a-c-e]", {"b", "-", "e"}, {"d"}},
        {"[.*$^[(|\\]]+", {".*$^[(|]"}, {"a"}},
        {"\\d\\D", {"0a", "9٣"}, {"٣a", "00"}},
        {"\\w\\W", {"_-", "Zé"}, {"é-", "a0"}},
        {"\\s+", {" \t\n\v\f\r", "\xC2\xA0\xEF\xBB\xBF\xE2\x80\x83"}, {"\xC2\x85", "\x1C"}},
        {"[^\\S\\n]", {" "}, {"\n", "a"}},
        {"[\\s\\S]", {"\n", "😀"}, {""}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
}

static void escapes_give_their_characters(void)
{
    static const struct sample samples[] = {
        {"\\t\\n\\v\\f\\r[\\b]\\cJ\\ca", {"\t\n\v\f\r\b\n\x01"}, {"t"}},
        {"\\x41\\xe9\\u20AC\\u{1F600}\\u{000041}", {"Aé€😀A"}, {"A\xE9€😀A"}},
        {"\\uD83D\\uDE00+", {"😀😀"}, {"\xED\xA0\xBD\xED\xB8\x80"}},
        {"[\\uD83D\\uDE00-\\uD83D\\uDE02]", {"😁"}, {"😃"}},
        {"\\uD83D|\\uD83D\\u0041|b", {"b"}, {"\xED\xA0\xBD", "A"}},
        {"\\.\\*\\/\\\\\\-\\_\\ \\é\\i", {".*/\\-_ éi"}, {"a*/\\-_ éi"}},
        {"\\012[\\101\\400]+", {"\nA 0"}, {"\n1"}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));

    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, "a\\08", NULL);
    assert_true(matches_bytes(grammar, (const char[]){'a', 0, '8'}, 3));
    sampler_grammar_free(grammar);
}

static void loose_spellings_are_literal(void)
{
    static const struct sample samples[] = {
        {"{a}]", {"{a}]"}, {"a"}},
        {"a{", {"a{"}, {"a"}},
        {"a{,2}b{1, 2}", {"a{,2}b{1, 2}"}, {"ab"}},
        {"a{1,2+", {"a{1,22"}, {"aa"}},
        {"[\\w-.]+", {"a-."}, {","}},
        {"[+-\\d]+", {"+-7"}, {","}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
}

static void categories_go_by_short_and_long_names(void)
{
    static const struct sample samples[] = {
        {"\\p{L}", {"a", "Ω", "中", "𐐀"}, {"1", "😀", "_"}},
        {"\\p{Lu}\\p{Lowercase_Letter}", {"Éß"}, {"éß", "ÉÉ"}},
        {"\\p{LC}", {"a", "A", "ǅ"}, {"中"}},
        {"\\P{Letter}", {"1", "\xF4\x8F\xBF\xBF"}, {"é"}},
        {"\\p{digit}\\p{gc=Nd}\\p{General_Category=Number}", {"٣3½"}, {"½33"}},
        {"[\\p{Sc}\\p{Zs}x]+", {"$€ x"}, {"+"}},
        {"[^\\P{L}a-z]", {"A", "é"}, {"a", "1"}},
        {"\\p{ASCII}\\P{ASCII}\\p{Any}", {"aé\n"}, {"aaa", "ééa"}},
        {"\\p{Assigned}", {"a", "\xF4\x8F\xBF\xBD"}, {"\xCD\xB8", "\xF4\x8F\xBF\xBE"}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
}

static void scripts_and_binary_properties_are_known(void)
{
    static const struct sample samples[] = {
        {"\\p{Han}\\p{Script=Greek}\\p{sc=Cyrl}", {"中Ωж", "𠀀αЖ"}, {"あΩж", "中ažж"}},
        {"\\p{scx=Hira}", {"あ", "ー"}, {"ア"}},
        {"\\p{Hiragana}|\\p{sc=Adlam}", {"あ", "𞤀"}, {"ー"}},
        {"\\p{sc=Common}\\P{scx=Common}", {"ーー", "1a"}, {"11"}},
        {"\\pL\\PL\\p{ lowercase-LETTER }", {"é1a"}, {"éaa", "é1A"}},
        {"\\p{Alphabetic}", {"a", "Ⅷ", "Ⓐ"}, {"1", "_"}},
        {"\\p{Emoji}\\p{EPres}", {"1😀"}, {"😀1", "a😀"}},
        {"\\p{White_Space}", {"\xC2\x85", " "}, {"\xEF\xBB\xBF"}},
        {"\\p{XID_Start}\\p{XIDC}*", {"é_1"}, {"_a", "a-"}},
        {"\\x{4e2d}\\U0001F600\\a", {"中😀\a"}, {"中😀a"}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
    check_samples(SAMPLER_REGEX_RUST, samples, COUNT_OF(samples));
}

static void flags_hold_to_the_end_of_their_group(void)
{
    static const struct sample samples[] = {
        {"(?i)\\Ayes(?s:.)\\z", {"YeS\n"}, {"yes"}},
        {"a(?i)b|c", {"aB", "C"}, {"Ab"}},
        {"((?i)a)b(?i:c(?-i)d)e", {"AbCde"}, {"aBcde", "abcDe", "abcdE"}},
        {"(?s).(?i-s:.a)\\Z", {"\nbA"}, {"\n\na", "\nba\n"}},
        {"(?x) a +  # then\n \\  \\# b {2}", {"aa #bb"}, {"a#bb", "a  #bb"}},
        {"(?m)a$\\n^b\\z", {"a\nb"}, {"ab"}},
        {"(?ms)a.^b$.*", {"a\nb", "a\nb\nc"}, {"a b", "a\nbc"}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
    check_samples(SAMPLER_REGEX_RUST, samples, COUNT_OF(samples));
}

static void cases_fold_as_unicode_says(void)
{
    static const struct sample samples[] = {
        {"(?i)éσß𐐀", {"ÉΣẞ𐐨", "éςß𐐀"}, {"éσss𐐀", "eσß𐐀"}},
        {"(?i)[j-l]s", {"\xE2\x84\xAAſ", "JS"}, {"ms"}},
        {"(?i)i", {"i", "I"}, {"İ", "ı"}},
        {"(?i)ǅ", {"Ǆ", "ǅ", "ǆ"}, {"Ǉ"}},
        {"(?i)ā", {"Ā"}, {"Ă", "ÿ"}},
        {"(?i)[^a]", {"b"}, {"a", "A"}},
        {"(?i)\\W", {"-"}, {"s", "ſ"}},
        {"(?i)\\p{Lu}", {"a", "A"}, {"1"}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
    check_samples(SAMPLER_REGEX_RUST, samples, COUNT_OF(samples));
}

static void the_dialects_differ(void)
{
    static const struct sample ecmascript[] = {
        {"[[:digit:]]", {"d]"}, {"1"}},       {"[a&&b]", {"&", "a"}, {"c"}},
        {"(?i)\\P{Lu}", {"a", "A"}, {""}},    {"(?x)[a b]", {" "}, {"c"}},
        {"(?ms)a$.", {"a\r", "a\n"}, {"ab"}}, {"a\\b.", {"aé"}, {"ab"}},
    };
    static const struct sample rust[] = {
        {".", {"\r", "\xE2\x80\xA8"}, {"\n"}},
        {"\\w+", {"été", "e\xCC\x81_٣"}, {"a b", "½"}},
        {"\\d\\s\\S", {"٣\xC2\x85\xEF\xBB\xBF"}, {"a a"}},
        {"(?a)\\w\\D(?-u:\\d)", {"a٣1"}, {"é٣1", "aa٣"}},
        {"(?i-u)ké", {"Ké"}, {"\xE2\x84\xAAé", "kÉ"}},
        {"(?i)\\P{Lu}", {"1"}, {"a", "A"}},
        {"(?x)[a - c # ]\n]", {"b"}, {" ", "#"}},
        {"(?ms)a$.", {"a\n"}, {"a\r"}},
        {"a\\b.", {"a-"}, {"aé"}},
        {".\\b{start}..\\b{end}.?", {"-ab", "-ab-"}, {"a-b", "-abc"}},
        {".\\b{start-half}.\\b{end-half}", {"--", "-a"}, {"a-"}},
        {"a{,2}b{ 1, 2 }", {"b", "aabb"}, {"aaab", "a{,2}b"}},
        {"(?U)a{2}{2}b?+^*", {"aaaa", "aaaabb"}, {"aa"}},
        {"(?<a.b[0]>{\"\\<\\>})", {"{\"<>}"}, {"{\"}"}},
    };
    check_samples(SAMPLER_REGEX, ecmascript, COUNT_OF(ecmascript));
    check_samples(SAMPLER_REGEX_RUST, rust, COUNT_OF(rust));
}

static void rusts_classes_nest_and_combine(void)
{
    static const struct sample samples[] = {
        {"[[:digit:]]+", {"12"}, {"d]", "٣"}},
        {"[[:^alpha:][:upper:]]", {"1", "A", "é"}, {"a"}},
        {"[[:punct:][:cntrl:]]+", {"!/:@[`{~\x7F\x1F"}, {" ", "a"}},
        {"(?i)[[:^lower:]]", {"1"}, {"a", "A"}},
        {"[]a][^]a]", {"]b", "ab"}, {"a]", "aa"}},
        {"[--a][a-]", {"--", "aa"}, {"0a"}},
        {"[a-z&&[^x]]", {"b"}, {"x", "x]", "&"}},
        {"[a-f--bc]", {"a", "d"}, {"b", "c", "-"}},
        {"[a-c~~b-d]", {"a", "d"}, {"b", "~"}},
        {"[^a-f--b&&a-c]", {"b", "d"}, {"a", "c"}},
        {"[x[^\\w]]|[a&&]", {"x", "-"}, {"a"}},
        {"(?i)[a-z--K]", {"A"}, {"k", "K"}},
    };
    check_samples(SAMPLER_REGEX_RUST, samples, COUNT_OF(samples));
}

static void anchors_are_exact_anywhere(void)
{
    static const struct sample samples[] = {
        {"^^a$$", {"a"}, {"", "a\n"}},
        {"$^", {""}, {"a"}},
        {"a^b|a$b|c", {"c"}, {"ab", "a"}},
        {"a?^b$c?", {"b"}, {"ab", "bc"}},
        {"x?(^a|b)(c$|d)y?", {"ac", "xbdy", "ady"}, {"xac", "acy"}},
        {"(^a|b)*", {"", "abb", "bb"}, {"aa", "ba"}},
        {"([a-z](,|$))+", {"a", "a,b", "a,b,"}, {"ab", ""}},
        {"(^a|b|c$){3}", {"abc", "bbb", "abb", "bbc"}, {"ac", "abbc", "bab", "bcb"}},
        {"(^|a){3}", {"", "a", "aaa"}, {"aaaa"}},
        {"b(^|a){2}", {"baa"}, {"b", "ba"}},
        {"(a|$){3}b?", {"", "a", "aaab"}, {"ab"}},
        {"(^a$|b){2}", {"bb"}, {"a", "ab"}},
        {"(^a$|b?){2}", {"a", "bb"}, {"ab"}},
        {"(^$|a){2}", {"", "aa"}, {"a"}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
}

static void leading_look_aheads_narrow_the_text(void)
{
    static const struct sample samples[] = {
        {"^(?!@@)[\\w@]+$", {"a", "@a@@"}, {"@@", "@@a", ""}},
        {"(?!if$|do$)[a-z]+", {"iff", "d"}, {"if", "do"}},
        {"^(?=.*\\d)(?=.*[a-z]).{3,4}$", {"a1-", "--1a"}, {"abc", "123", "a1", "a1---"}},
        {"(?!^\\d+$)^\\w+", {"1a"}, {"12"}},
        {"(?!a).|ab", {"b", "ab"}, {"a", "bb"}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
}

/* One letter leads all three parts to the same intersection as two letters lead two of them. */
static void nested_look_aheads_may_meet_in_one_state(void)
{
    static const struct sample samples[] = {
        {"(?=(a[wy]|b..)$)(?=(a[xy]|bc[wy])$)(a[xy]|bc[xy])", {"ay", "bcy"}, {"ax", "bcx", "bcw"}},
        {"(?=(b[wy]|a..)$)(?=(b[xy]|ac[wy])$)(b[xy]|ac[xy])", {"by", "acy"}, {"bx", "acx", "acw"}},
        {"(?!(ax|bd)$)(?!(ad|bcx)$)(a[xy]|bc[xy])", {"ay", "bcy"}, {"ax", "bcx"}},
    };
    check_samples(SAMPLER_REGEX, samples, COUNT_OF(samples));
}

/* ---- Triggers ------------------------------------------------------------------------------- */

/* After `output`, the trigger has fired and the grammar has read `replayed`; NULL if it has not. */
static void check_replays(const char *regex, const char *output, const char *replayed)
{
    note_case("%s on %s", regex, output);
    char grammar_text[64];
    (void)snprintf(grammar_text, sizeof grammar_text, "root ::= \"%s!\"", replayed ? replayed : "");

    sampler_trigger trigger = {.kind = SAMPLER_TRIGGER_REGEX, .text = {regex, strlen(regex)}};
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_GBNF, grammar_text,
                                                OPTIONS(.triggers = &trigger, .trigger_count = 1));
    sampler_matcher *matcher = new_matcher(grammar);
    accept_bytes(matcher, output);
    if (replayed)
        assert_allowed(matcher, '!');
    else
        assert_ok(sampler_matcher_check(matcher, '?'));
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void a_trigger_replays_from_its_first_group(void)
{
    check_replays("ab", "xab", "ab");
    check_replays("a(b)(c)d", "xabcd", "bcd");
    check_replays("(?:a(?<n>b(c)))", "abc", "bc");
    check_replays("a(b)|c(d)|ef", "cd", "d");
    check_replays("a(b)|c(d)|ef", "ef", "ef");
    check_replays("a(b*)(c)", "ac", "c");
    check_replays("(?i)a(b)", "xAB", "B");
    check_replays("(?x) a b (c d)", "abcd", "cd");
    check_replays("a(b)?c", "xac", "ac");
    check_replays("a(b)+c", "abbbc", "bc");
    check_replays("[\\s\\S]*?(<f>)[\\s\\S]*", "x\n<f>", "<f>");
    check_replays("^[\\s\\S]*?</t>\\s*(<f).*$", "<f</t> <f", "<f");
}

static void a_caret_anchors_a_trigger(void)
{
    check_replays("^\\s*(a)", "  a", "a");
    check_replays("^\\s*(a)", "x a", NULL);
    check_replays("(^a)", "xa", NULL);
    check_replays("^a|b", "xab", "b");
    check_replays("(?:^|,)(a)", "xa,a", "a");
}

/* ---- Mistakes ------------------------------------------------------------------------------- */

static void mistakes_are_located(void)
{
    static const struct mistake mistakes[] = {
        {"é(a", 1, 2, "this '(' is never closed"},
        {"a)", 1, 2, "this ')' closes nothing"},
        {"a[b-", 1, 2, "this '[' is never closed"},
        {"*a", 1, 1, "'*' has nothing to repeat"},
        {"a|+", 1, 3, "'+' has nothing to repeat"},
        {"a*+", 1, 3, "'+' has nothing to repeat"},
        {"^?", 1, 2, "'?' has nothing to repeat"},
        {"a{1}{2}", 1, 5, "'{2}' has nothing to repeat"},
        {"a{3,2}", 1, 2, "the bounds '{3,2}' are reversed"},
        {"[az-a]", 1, 3, "the range 'z-a' is reversed"},
        {"a\\", 1, 3, "expected an escape"},
        {"\\x4", 1, 1, "needs 2 hexadecimal digits"},
        {"\\u123", 1, 1, "needs 4 hexadecimal digits"},
        {"\\u{110000}", 1, 1, "10FFFF"},
        {"\\u{100000041}", 1, 1, "10FFFF"},
        {"\\c1", 1, 1, "needs a letter"},
        {"\\p1", 1, 3, "property in braces"},
        {"\\x{110000}", 1, 1, "10FFFF"},
        {"\\U00110000", 1, 1, "8 hexadecimal digits"},
        {"(?i", 1, 4, "expected a flag, ':' or ')'"},
        {"(?i-)", 1, 5, "expected a flag"},
        {"(?i)*", 1, 5, "'*' has nothing to repeat"},
        {"\\b+", 1, 3, "'+' has nothing to repeat"},
        {"a(?<=b", 1, 2, "this '(' is never closed"},
        {"\\p{L", 1, 3, "this '{' is never closed"},
        {"(?<1>a)", 1, 4, "expected a group name"},
        {"(?<a b>c)", 1, 5, "expected '>'"},
        {"(?#a)", 1, 3, "after '(?'"},
    };
    check_mistakes(SAMPLER_REGEX, SAMPLER_ERROR_SYNTAX, mistakes, COUNT_OF(mistakes));
    check_mistakes(SAMPLER_REGEX, SAMPLER_ERROR_LIMIT,
                   &(struct mistake){"a{0,2147483649}", 1, 2, "2147483648"}, 1);
}

static void what_is_not_supported_is_named(void)
{
    static const struct mistake mistakes[] = {
        {"(a)\\1", 1, 4, "back-reference"},
        {"(?<n>a)\\k<n>", 1, 8, "back-reference"},
        {"(?P<n>a)(?P=n)", 1, 9, "back-reference"},
        {"(?>a)", 1, 1, "atomic group"},
        {"(a)?(?(1)b)", 1, 5, "the condition"},
        {"a(?R)", 1, 2, "recursion"},
        {"(?|a)", 1, 1, "branch reset"},
        {"(?iu)a", 1, 4, "the flag 'u'"},
        {"\\Qa\\E", 1, 1, "another dialect's escape '\\Q'"},
        {"[\\B]", 1, 2, "in a class, the assertion '\\B'"},
        {"\\p{Block=Greek}", 1, 1, "'\\p{Block=Greek}' is not supported"},
        {"\\p{gc=Greek}", 1, 1, "general categories"},
        {"\\p{sc=Lu}", 1, 1, "general categories"},
        {"\\p{}", 1, 1, "general categories"},
    };
    check_mistakes(SAMPLER_REGEX, SAMPLER_ERROR_UNSUPPORTED, mistakes, COUNT_OF(mistakes));

    static const char *const triggers[] = {"(?!a)b", "(?<=a)b", "a\\b", "(?m)^a"};
    for (size_t i = 0; i < COUNT_OF(triggers); i++) {
        sampler_trigger trigger = {.kind = SAMPLER_TRIGGER_REGEX,
                                   .text = {triggers[i], strlen(triggers[i])}};
        sampler_error error = compile_error(NULL, SAMPLER_REGEX, "b",
                                            OPTIONS(.triggers = &trigger, .trigger_count = 1));
        assert_status(error.status, SAMPLER_ERROR_UNSUPPORTED);
        assert_contains(error.message, "not supported in a trigger");
    }
}

static void mistakes_in_rusts_dialect_are_located(void)
{
    static const struct mistake mistakes[] = {
        {"[]", 1, 1, "this '[' is never closed"},
        {"[a[b]", 1, 1, "this '[' is never closed"},
        {"[a&&", 1, 1, "this '[' is never closed"},
        {"[[:digits:]]", 1, 2, "'[:digits:]' is no POSIX class"},
        {"a\\y", 1, 2, "'\\y' is no escape"},
        {"a{3, 2}", 1, 2, "reversed"},
        {"{,2}", 1, 1, "nothing to repeat"},
    };
    static const struct mistake refusals[] = {
        {"(?R:a)", 1, 3, "the flag 'R'"},
        {"(?-u).", 1, 6, "'.' matches a part of a character"},
        {"(?-u:\\xFF)", 1, 6, "a part of a character"},
        {"\\p{sc!=Greek}", 1, 1, "is not supported"},
    };
    check_mistakes(SAMPLER_REGEX_RUST, SAMPLER_ERROR_SYNTAX, mistakes, COUNT_OF(mistakes));
    check_mistakes(SAMPLER_REGEX_RUST, SAMPLER_ERROR_UNSUPPORTED, refusals, COUNT_OF(refusals));

    sampler_error error = compile_error(NULL, SAMPLER_REGEX_RUST, "(?x) a # one\r\n  (b", NULL);
    assert_int_equal(error.line, 2);
    assert_int_equal(error.column, 3);
}

static void nothing_past_the_length_is_read(void)
{
    check_each_cut(SAMPLER_REGEX, "(?<n>[^a-\\x7A\\p{Lu}]{1,2}?|\\uD83D\\uDE00\\u{41}\\cA\\012)é");
    check_each_cut(SAMPLER_REGEX_RUST, "(?x-s:[ [:^digit:]--[a- c]]{ 1, 2}\\pL\\b{end}#\n(?<!a))");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(groups_and_repeats_match_the_whole_text),
        TEST(classes_and_sets_are_those_of_ecmascript),
        TEST(escapes_give_their_characters),
        TEST(loose_spellings_are_literal),
        TEST(categories_go_by_short_and_long_names),
        TEST(scripts_and_binary_properties_are_known),
        TEST(flags_hold_to_the_end_of_their_group),
        TEST(cases_fold_as_unicode_says),
        TEST(the_dialects_differ),
        TEST(rusts_classes_nest_and_combine),
        TEST(anchors_are_exact_anywhere),
        TEST(leading_look_aheads_narrow_the_text),
        TEST(nested_look_aheads_may_meet_in_one_state),
        TEST(a_trigger_replays_from_its_first_group),
        TEST(a_caret_anchors_a_trigger),
        TEST(mistakes_are_located),
        TEST(what_is_not_supported_is_named),
        TEST(mistakes_in_rusts_dialect_are_located),
        TEST(nothing_past_the_length_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
