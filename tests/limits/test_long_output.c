/* Output that nests deep, runs long or is ambiguous, and rules that call each other deep. */
#include "limits/caps.h"
#include "limits/texts.h"

enum { DEEP = 100000 };

static void accept_repeated(sampler_matcher *matcher, const char *text, size_t times)
{
    for (size_t i = 0; i < times; i++)
        accept_bytes(matcher, text);
}

static void check_deep_nesting(const char *source)
{
    note_case("%s", source);
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_GBNF, source, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    accept_repeated(matcher, "(", DEEP);
    assert_allowed(matcher, '(', 'x');
    sampler_grammar_flush(grammar);
    accept_bytes(matcher, "x");
    accept_repeated(matcher, ")", DEEP - 1);
    assert_false(sampler_matcher_can_end(matcher));
    accept_bytes(matcher, ")");
    assert_true(sampler_matcher_can_end(matcher));
    assert_status(sampler_matcher_check(matcher, ')'), SAMPLER_ERROR_REJECTED);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void input_may_nest_100000_deep(void)
{
    check_deep_nesting("root ::= \"(\" root \")\" | \"x\"");
    check_deep_nesting("root ::= root \"+\" term | term\nterm ::= \"(\" root \")\" | \"x\"");
}

/* One byte closes every level at once. */
static void recursion_may_unwind_100000_levels_in_one_step(void)
{
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_GBNF, "root ::= \"a\" root | \"(\" root \")\" | \"x\"", NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    accept_bytes(matcher, "(");
    accept_repeated(matcher, "a", DEEP);
    accept_bytes(matcher, "x");
    assert_allowed(matcher, ')');
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

/* The rules go from r0 on, and the last is "x". */
#define RULE_CHAIN(link) "root ::= r0\n`r@ ::= " link "\n`r@ ::= 'x'"

static void rules_may_call_each_other_20000_deep(void)
{
    enum { RULES = 20000 };
    static const char *const chains[] = {RULE_CHAIN("r%"), RULE_CHAIN("'y' | r%"),
                                         RULE_CHAIN("'a' r% | 'x'"), RULE_CHAIN("(r%)?")};
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        sampler_grammar *grammar = compile_template(SAMPLER_GBNF, chains[i], RULES, NULL);
        assert_matches(grammar, "x");
        assert_no_match(grammar, "xx");
        sampler_grammar_free(grammar);
    }
    sampler_grammar *grammar = compile_template(SAMPLER_GBNF, RULE_CHAIN("r% 'b'"), RULES, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    accept_bytes(matcher, "x");
    accept_repeated(matcher, "b", RULES);
    assert_allowed(matcher, BYTE_END);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

/* Written out, the sentence has 2^100 bytes. */
static void rules_that_double_are_not_expanded(void)
{
    sampler_grammar *grammar = compile_template(SAMPLER_GBNF, RULE_CHAIN("r% r%"), 100, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    accept_repeated(matcher, "x", 1000);
    assert_allowed(matcher, 'x');
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void bounds_reach_2_to_the_31(void)
{
    static const struct {
        const char *source;
        bool can_stop;
    } cases[] = {
        {"root ::= \"a\"{0,2147483648} \"b\"", true},
        {"root ::= \"a\"{1000,2147483647} \"b\"", true},
        {"root ::= \"a\"{2147483648} \"b\"", false},
        {"root ::= \"a\"{2147483648,} \"b\"", false},
        {"root ::= (\"a\"?){2147483648} \"b\"", true},
        {"root ::= (\"a\"{65536}){65536} \"b\"", false},
        {"root ::= (\"a\"{0,65536}){0,65536} \"b\"", true},
        {"root ::= ((\"a\"{1,2147483648}){1,2147483648}){2} \"b\"", true},
        {"root ::= \"a\"{2147483648} \"a\"{2147483648} \"b\"", false},
        {"root ::= \"a\"{0,2147483648} \"a\"{0,2147483648} \"b\"", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("%s", cases[i].source);
        sampler_grammar *grammar = new_byte_grammar(SAMPLER_GBNF, cases[i].source, NULL);
        sampler_matcher *matcher = new_matcher(grammar);
        accept_repeated(matcher, "a", 1000);
        if (cases[i].can_stop)
            assert_allowed(matcher, 'a', 'b');
        else
            assert_allowed(matcher, 'a');
        sampler_matcher_free(matcher);
        sampler_grammar_free(grammar);
    }
}

static void a_large_bound_holds_to_the_character(void)
{
    enum { ONE, THOUSAND, STOP, END };
    static char thousand[1001];
    memset(thousand, 'a', 1000);
    sampler_vocab *vocab = new_vocab(STRINGS("a", thousand, "."));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= [a-z]{99001,100000} \".\"", NULL);
    for (size_t i = 0; i < 99; i++) {
        accept_tokens(matcher, TOKENS(THOUSAND));
        assert_allowed(matcher, ONE, THOUSAND);
    }
    accept_tokens(matcher, TOKENS(ONE));
    assert_allowed(matcher, ONE, STOP);
    assert_ok(sampler_matcher_rollback(matcher, 1));
    accept_tokens(matcher, TOKENS(THOUSAND));
    assert_allowed(matcher, STOP);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static void the_longest_token_cannot_cut_a_far_bound_short(void)
{
    enum { ONE, FOUR, THREE_AND_STOP };
    sampler_vocab *vocab = new_vocab(STRINGS("a", "aaaa", "aaa."));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= \"a\"{500,900} \".\"", NULL);
    for (size_t missing = 500; missing > 3; missing--) {
        assert_allowed(matcher, ONE, FOUR);
        accept_tokens(matcher, TOKENS(ONE));
    }
    assert_allowed(matcher, ONE, FOUR, THREE_AND_STOP);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static bool opens_round(size_t level)
{
    return level % 3 == 0 || level % 7 == 0;
}

static void rollback_crosses_thousands_of_tokens_after_a_flush(void)
{
    enum { LEVELS = 6000, STRIDE = 1499 };
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_GBNF, "root ::= (\"(\" root \")\" | \"[\" root \"]\")?", NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    for (size_t level = 0; level < LEVELS; level++)
        accept_bytes(matcher, opens_round(level) ? "(" : "[");

    for (size_t depth = LEVELS; depth > STRIDE; depth -= STRIDE) {
        for (size_t level = depth; level-- > 0;)
            accept_bytes(matcher, opens_round(level) ? ")" : "]");
        assert_allowed(matcher, BYTE_END);
        sampler_grammar_flush(grammar);
        assert_ok(sampler_matcher_rollback(matcher, depth + STRIDE));
        assert_allowed(matcher, '(', '[', opens_round(depth - STRIDE - 1) ? ')' : ']');
    }
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

/* The parses double with each byte, so only shared stacks keep a step within the work limit. */
static void heavy_ambiguity_stays_polynomial(void)
{
    static const char *const sources[] = {
        "root ::= root root root \"a\" | \"a\" root | \"\"",
        "root ::= r \"a\" r | \"\"\nr ::= root root \"a\" | \"a\"?",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        sampler_grammar *grammar = new_byte_grammar(SAMPLER_GBNF, sources[i], NULL);
        sampler_matcher *matcher = new_matcher(grammar);
        accept_repeated(matcher, "a", 40);
        assert_allowed(matcher, 'a', BYTE_END);
        sampler_matcher_free(matcher);
        sampler_grammar_free(grammar);
    }
}

/* Each byte of the long token leads to a state that was never seen. */
static void too_much_work_is_refused_and_changes_nothing(void)
{
    enum { OPEN, CLOSE, MANY, END };
    static char many[50001];
    memset(many, '(', sizeof many - 1);
    sampler_vocab *vocab = new_vocab(STRINGS("(", ")", many));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= \"(\" root? \")\"",
                                                OPTIONS(.max_work = 5000, .cache_bytes = 1));
    accept_tokens(matcher, TOKENS(OPEN));

    uint32_t bits;
    size_t valid;
    assert_status(sampler_matcher_mask(matcher, &bits, 1), SAMPLER_ERROR_LIMIT);
    assert_contains(sampler_matcher_error(matcher), "work");
    assert_status(sampler_matcher_accept(matcher, MANY), SAMPLER_ERROR_LIMIT);
    assert_status(sampler_matcher_validate(matcher, TOKENS(OPEN, MANY), &valid),
                  SAMPLER_ERROR_LIMIT);

    accept_tokens(matcher, TOKENS(CLOSE));
    assert_allowed(matcher, END);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static void a_literal_may_have_a_million_bytes(void)
{
    enum { LENGTH = 1000000 };
    char *text = new_array(LENGTH + 1, 1);
    for (size_t i = 0; i < LENGTH; i++)
        text[i] = (char)('a' + i % 23);
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, text, NULL);
    text[DEEP] = '?';
    assert_int_equal(fitting_length(grammar, text, LENGTH), DEEP);
    sampler_grammar_free(grammar);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(input_may_nest_100000_deep),
        TEST(recursion_may_unwind_100000_levels_in_one_step),
        TEST(rules_may_call_each_other_20000_deep),
        TEST(rules_that_double_are_not_expanded),
        TEST(bounds_reach_2_to_the_31),
        TEST(a_large_bound_holds_to_the_character),
        TEST(the_longest_token_cannot_cut_a_far_bound_short),
        TEST(rollback_crosses_thousands_of_tokens_after_a_flush),
        TEST(heavy_ambiguity_stays_polynomial),
        TEST(too_much_work_is_refused_and_changes_nothing),
        TEST(a_literal_may_have_a_million_bytes),
    };
    return RUN_UNDER_CAPS(tests, 1);
}
