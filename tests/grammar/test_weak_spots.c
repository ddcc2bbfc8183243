/* Grammars that other engines refuse, get wrong or crawl through, against the reference. */
#include "property/walk.h"
#include "support/grammar.h"

static const struct node *plus(struct tree *tree, const struct node *body)
{
    return tree_repeat(tree, body, 1, UNBOUNDED);
}

static const struct node *range(struct tree *tree, uint32_t first, uint32_t last)
{
    return tree_add(tree, (struct node){NODE_CHARS, .ranges = {{first, last}}, .range_count = 1});
}

static const struct node *all_but(struct tree *tree, uint32_t first, uint32_t last)
{
    struct node node = {NODE_CHARS, .ranges = {{first, last}}, .range_count = 1, .negated = true};
    return tree_add(tree, node);
}

static const struct node *letter_or_space(struct tree *tree)
{
    struct node node = {NODE_CHARS, .ranges = {{'a', 'z'}, {' ', ' '}}, .range_count = 2};
    return tree_add(tree, node);
}

static struct node *rule(struct tree *tree, const struct node *body)
{
    return tree_add(tree, (struct node){NODE_RULE, .first = body});
}

static struct vocabulary vocabulary;

static int make_vocabulary(void **state)
{
    (void)state;
    vocabulary = wordy_vocabulary(&(struct random){3});
    return 0;
}

static int free_vocabulary(void **state)
{
    (void)state;
    vocabulary_free(&vocabulary);
    return 0;
}

/* Takes the tree over. */
static void check(struct tree *tree, const struct node *body)
{
    tree_root(tree)->first = body;
    for (uint64_t seed = 0; seed < test_rounds(1); seed++) {
        struct walk_plan plan = {
            seed, &vocabulary, tree, {.size = sizeof plan.options}, .stops = 16};
        assert_true(check_walk(&(struct random){seed}, &plan) > 1);
    }
    free(tree);
}

/* root ::= [^\n]* "\n" */
static void a_loop_in_the_root(void)
{
    struct tree *tree = new_tree();
    check(tree, tree_enclosed(tree, "", tree_star(tree, all_but(tree, '\n', '\n')), "\n"));
}

/* chars ::= [^"] chars | "" */
static void a_right_recursive_string(void)
{
    struct tree *tree = new_tree();
    struct node *chars = rule(tree, NULL);
    const struct node *more = tree_then(tree, all_but(tree, '"', '"'), chars);
    chars->first = tree_either(tree, more, tree_text(tree, ""));
    check(tree, tree_enclosed(tree, "\"", chars, "\""));
}

/* root ::= "(" ([^()] | root)* ")" */
static void text_in_nested_parentheses(void)
{
    struct tree *tree = new_tree();
    const struct node *item = tree_either(tree, all_but(tree, '(', ')'), tree_root(tree));
    check(tree, tree_enclosed(tree, "(", tree_star(tree, item), ")"));
}

/* [^"]{0,10000} */
static void a_long_bounded_string(void)
{
    struct tree *tree = new_tree();
    check(tree,
          tree_enclosed(tree, "\"", tree_repeat(tree, all_but(tree, '"', '"'), 0, 10000), "\""));
}

/* root ::= (word " "?)+ "." */
static void words_that_may_run_together(void)
{
    struct tree *tree = new_tree();
    const struct node *word = rule(tree, plus(tree, range(tree, 'a', 'z')));
    const struct node *gap = tree_repeat(tree, tree_char(tree, ' '), 0, 1);
    check(tree, tree_enclosed(tree, "", plus(tree, tree_then(tree, word, gap)), "."));
}

/* [a-z ]? sixty times */
static void sixty_optional_letters(void)
{
    struct tree *tree = new_tree();
    const struct node *optional = tree_repeat(tree, letter_or_space(tree), 0, 1);
    const struct node *body = optional;
    for (size_t count = 1; count < 60; count++)
        body = tree_then(tree, body, optional);
    check(tree, body);
}

/* root ::= root root | [a-z ] */
static void every_bracketing_at_once(void)
{
    struct tree *tree = new_tree();
    const struct node *pair = tree_then(tree, tree_root(tree), tree_root(tree));
    check(tree, tree_either(tree, pair, letter_or_space(tree)));
}

/* root ::= root "+" term | term, and term ::= [0-9]+ | "(" root ")" */
static void left_recursive_sums(void)
{
    struct tree *tree = new_tree();
    const struct node *number = plus(tree, range(tree, '0', '9'));
    const struct node *group = tree_enclosed(tree, "(", tree_root(tree), ")");
    const struct node *term = rule(tree, tree_either(tree, number, group));
    const struct node *sum = tree_then(tree, tree_enclosed(tree, "", tree_root(tree), "+"), term);
    check(tree, tree_either(tree, sum, term));
}

/* root ::= [a-z ]* "e" [a-z ]{20} "." */
static void a_letter_at_a_fixed_distance_from_the_end(void)
{
    struct tree *tree = new_tree();
    const struct node *letter = letter_or_space(tree);
    const struct node *tail = tree_enclosed(tree, "e", tree_repeat(tree, letter, 20, 20), ".");
    check(tree, tree_then(tree, tree_star(tree, letter), tail));
}

static void a_word_gives_back_its_last_letter(void)
{
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_GBNF, "root ::= word \"s\" \"!\"\nword ::= [a-z]+", NULL);
    assert_matches(grammar, "cats!");
    assert_no_match(grammar, "cat!");
    assert_no_match(grammar, "s!");
    sampler_grammar_free(grammar);
}

/* Random walks seldom get as far as these bounds. */
static void bounds_hold_to_the_character(void)
{
    static const struct {
        const char *regex;
        size_t longest;
    } cases[] = {{"[^\"]{0,10000}", 10000}, {"([a-z ]?){60}", 60}, {"(e|ee){0,300}", 600}};
    static char text[10001];
    memset(text, 'e', sizeof text);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("%s", cases[i].regex);
        sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, cases[i].regex, NULL);
        assert_int_equal(fitting_length(grammar, text, sizeof text), cases[i].longest);
        sampler_grammar_free(grammar);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_loop_in_the_root),
        TEST(a_right_recursive_string),
        TEST(text_in_nested_parentheses),
        TEST(a_long_bounded_string),
        TEST(words_that_may_run_together),
        TEST(sixty_optional_letters),
        TEST(every_bracketing_at_once),
        TEST(left_recursive_sums),
        TEST(a_letter_at_a_fixed_distance_from_the_end),
        TEST(a_word_gives_back_its_last_letter),
        TEST(bounds_hold_to_the_character),
    };
    return cmocka_run_group_tests(tests, make_vocabulary, free_vocabulary);
}
