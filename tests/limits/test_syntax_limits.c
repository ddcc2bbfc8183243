/* The limits of GBNF, regexes and a grammar's options. */
#include "limits/caps.h"
#include "limits/texts.h"

#include <stdio.h>

static const char too_deep[] = "groups nest more than 256 deep";
static const char too_long[] = "longer than 33554432 bytes";

static void gbnf_has_its_limits(void)
{
    static const struct edge edges[] = {
        {"root ::= `('a' `'c'` | 'b')?`", SAMPLER_MAX_NESTING, "`a`c", too_deep},
        {"root ::= 'a'{0,@}", 1U << 31, "aa", "above 2147483648"},
        {"root ::= 'a'{@,} | 'b'", 1U << 31, "b", "above 2147483648"},
        {"root ::= .` `", SAMPLER_MAX_GRAMMAR_BYTES - 10, "a", too_long},
    };
    check_edges(SAMPLER_GBNF, SAMPLER_ERROR_LIMIT, edges, COUNT_OF(edges));
}

static void lark_and_ebnf_have_their_limits(void)
{
    static const struct edge lark[] = {
        {"start: `('a' `'c'` | 'b')?`", 32, "`a`c", "nest more than 32 deep"},
        {"start: 'a'~0..@", 1U << 31, "aa", "above 2147483648"},
    };
    check_edges(SAMPLER_LARK, SAMPLER_ERROR_LIMIT, lark, COUNT_OF(lark));
    static const struct edge inlined = {"root[lazy] ::= r0\n`r@ ::= r%\n`r@ ::= 'a'",
                                        SAMPLER_MAX_NESTING - 2, "a", too_deep};
    check_edges(SAMPLER_EBNF, SAMPLER_ERROR_LIMIT, &inlined, 1);
}

static void a_regex_has_its_limits(void)
{
    static const struct edge edges[] = {
        {"`(a`c`|b$)?`", SAMPLER_MAX_NESTING, "`a`c", too_deep},
        {"a{0,@}", 1U << 31, "aa", "above 2147483648"},
        {"`(?=[a&])`.", 100, "a", "more than 100 constraints"},
        {"`(`\\ba`){1}`", 149, "a", "more than 600 deep"},
    };
    check_edges(SAMPLER_REGEX, SAMPLER_ERROR_LIMIT, edges, COUNT_OF(edges));
}

static void a_list_of_tools_has_a_limit_on_its_length(void)
{
    static const struct edge edge = {"[{'name':'f'}]` `", SAMPLER_MAX_GRAMMAR_BYTES - 14,
                                     "{'name':'f','arguments':{}}", too_long};
    check_edges(TOOL_LIST, SAMPLER_ERROR_LIMIT, &edge, 1);
}

static void far_too_deep_is_refused_as_well(void)
{
    sampler_error error;
    assert_null(try_template(NULL, SAMPLER_GBNF, "root ::= `(`", 100000, NULL, &error));
    assert_contains(error.message, too_deep);
    assert_null(try_template(NULL, SAMPLER_REGEX, "`(`", 100000, NULL, &error));
    assert_contains(error.message, too_deep);
}

/* ---- Options -------------------------------------------------------------------------------- */

/* The source compiles and has the sentence, or with `words` is refused in them. */
static void check_options(const sampler_grammar_options *options, const char *source,
                          const char *sentence, const char *words)
{
    sampler_error error;
    sampler_grammar *grammar = try_template(NULL, SAMPLER_GBNF, source, 0, options, &error);
    assert_contains(error.message, words ? words : "");
    assert_status(error.status, words ? SAMPLER_ERROR_LIMIT : SAMPLER_OK);
    if (grammar)
        assert_matches(grammar, sentence);
    sampler_grammar_free(grammar);
}

static void a_trigger_nests_up_to_the_limit(void)
{
    for (size_t depth = SAMPLER_MAX_NESTING; depth <= SAMPLER_MAX_NESTING + 1; depth++) {
        char *regex = expand("`(?:`aa`|c){1}`", depth);
        sampler_trigger trigger = {.kind = SAMPLER_TRIGGER_REGEX, .text = {regex, strlen(regex)}};
        check_options(OPTIONS(.triggers = &trigger, .trigger_count = 1, .hold_end = true),
                      "root ::= 'aab'", "xaab", depth > SAMPLER_MAX_NESTING ? too_deep : NULL);
        free(regex);
    }
}

enum { NAME_BYTES = 24 };

static void triggers_are_limited(void)
{
    static char texts[SAMPLER_MAX_TRIGGERS + 1][NAME_BYTES];
    static sampler_trigger triggers[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        triggers[i].flags = SAMPLER_TRIGGER_MARKER;
        triggers[i].text = (sampler_text){texts[i], (size_t)sprintf(texts[i], "<%zu>", i)};
    }
    sampler_grammar_options *options = OPTIONS(.triggers = triggers, .hold_end = true);
    options->trigger_count = SAMPLER_MAX_TRIGGERS;
    check_options(options, "root ::= 'a'", "x<255>a", NULL);
    options->trigger_count++;
    check_options(options, "root ::= 'a'", NULL, "more than 256 triggers");
}

/* Each rule uses the one before it. */
static void named_rules_are_limited(void)
{
    static char names[SAMPLER_MAX_NAMED_RULES + 1][NAME_BYTES];
    static char texts[COUNT_OF(names)][NAME_BYTES];
    static sampler_rule rules[COUNT_OF(names)];
    for (int i = 0; i < (int)COUNT_OF(names); i++) {
        (void)sprintf(names[i], "r%d", i);
        int length = i ? sprintf(texts[i], "root ::= r%d", i - 1) : sprintf(texts[i], "root ::= .");
        rules[i] = (sampler_rule){names[i], SAMPLER_GBNF, {texts[i], (size_t)length}};
    }
    sampler_grammar_options *options = OPTIONS(.rules = rules);
    options->rule_count = SAMPLER_MAX_NAMED_RULES;
    check_options(options, "root ::= r4095", "a", NULL);
    options->rule_count++;
    check_options(options, "root ::= r4095", NULL, "more than 4096 named rules");
}

static void named_rules_count_towards_the_length(void)
{
    static const char source[] = "root ::= r";
    char *padded = expand("root ::= .` `", SAMPLER_MAX_GRAMMAR_BYTES);
    sampler_rule rule = {"r", SAMPLER_GBNF, {padded, SAMPLER_MAX_GRAMMAR_BYTES - strlen(source)}};
    check_options(OPTIONS(.rules = &rule, .rule_count = 1), source, "a", NULL);
    rule.text.length++;
    check_options(OPTIONS(.rules = &rule, .rule_count = 1), source, NULL, too_long);
    free(padded);
}

/* ---- Tokens --------------------------------------------------------------------------------- */

static void the_ids_of_token_terminals_are_limited(void)
{
    const char *source = "root ::= `<[%0]> | `'a'";
    sampler_vocab *vocab = new_numbered_vocab(20 * SAMPLER_MAX_TOKEN_RANGES);
    sampler_error error;
    assert_null(
        try_template(vocab, SAMPLER_GBNF, source, SAMPLER_MAX_TOKEN_RANGES + 1, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    assert_contains(error.message, "more than 1024");

    sampler_grammar *grammar =
        try_template(vocab, SAMPLER_GBNF, source, SAMPLER_MAX_TOKEN_RANGES, NULL, &error);
    sampler_matcher *matcher = new_matcher(grammar);
    assert_ok(sampler_matcher_check(matcher, 10 * SAMPLER_MAX_TOKEN_RANGES));
    assert_status(sampler_matcher_check(matcher, 11), SAMPLER_ERROR_REJECTED);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void a_grammar_masks_a_million_tokens(void)
{
    sampler_vocab *vocab = new_numbered_vocab(1 << 20);
    check_numbered_mask(vocab);
    sampler_vocab_free(vocab);
}

/* ---- What has no limit ---------------------------------------------------------------------- */

static void check_compiled(sampler_grammar *grammar, const char *matched, const char *refused)
{
    assert_matches(grammar, matched);
    assert_no_match(grammar, refused);
    sampler_grammar_free(grammar);
}

static void long_flat_texts_need_no_stack(void)
{
    enum { LENGTH = 50000 };
    check_compiled(compile_template(SAMPLER_GBNF, "root ::= 'b' | `[ac] `'d'`?`", LENGTH, NULL),
                   "b", "ac");
    check_compiled(compile_template(SAMPLER_REGEX, "`[ac]``|b`", LENGTH, NULL), "b", "ac");
}

static void many_rules_keep_their_names_apart(void)
{
    const char *source = "root ::= r0 r7777 r19999\n`r@ ::= '<@>'\n`";
    check_compiled(compile_template(SAMPLER_GBNF, source, 20000, NULL), "<0><7777><19999>", "<0>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(gbnf_has_its_limits),
        TEST(lark_and_ebnf_have_their_limits),
        TEST(a_regex_has_its_limits),
        TEST(a_list_of_tools_has_a_limit_on_its_length),
        TEST(far_too_deep_is_refused_as_well),
        TEST(a_trigger_nests_up_to_the_limit),
        TEST(triggers_are_limited),
        TEST(named_rules_are_limited),
        TEST(named_rules_count_towards_the_length),
        TEST(the_ids_of_token_terminals_are_limited),
        TEST(a_grammar_masks_a_million_tokens),
        TEST(long_flat_texts_need_no_stack),
        TEST(many_rules_keep_their_names_apart),
    };
    return RUN_UNDER_CAPS(tests, 1);
}
