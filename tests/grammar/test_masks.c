/* Whole masks against the reference, on random grammars and vocabularies. */
#include "property/grammars.h"
#include "property/walk.h"
#include "support/test.h"

/* A family of cases. */
struct family {
    uint64_t first_seed;
    size_t cases, stops;
    struct vocabulary (*make_vocabulary)(struct random *random);
    size_t cases_a_vocabulary;
    const struct node *(*make_body)(struct random *random, struct tree *tree,
                                    const struct vocabulary *vocabulary);
};

static size_t check_case(const struct family *family, const struct vocabulary *vocabulary,
                         uint64_t seed)
{
    struct random random = {seed};
    struct walk_plan plan = {seed, vocabulary, new_tree(), .stops = family->stops};
    tree_root(plan.tree)->first = family->make_body(&random, plan.tree, vocabulary);
    plan.options.size = sizeof plan.options;
    plan.options.strip_leading_space = random_one_in(&random, 8);
    plan.options.literals_are_text = seed % 4 == 0;
    size_t stops = check_walk(&random, &plan);
    free(plan.tree);
    return stops;
}

static bool walks_were_long(const struct family *family, size_t cases, size_t stops)
{
    return stops > cases * family->stops / 2;
}

/* A few cases may all be short by chance, so a run with few rounds goes on until it has enough. */
static void check_family(struct family family)
{
    size_t cases = 0;
    size_t stops = 0;
    while (cases < test_rounds(family.cases) ||
           (cases < family.cases && !walks_were_long(&family, cases, stops))) {
        struct vocabulary vocabulary =
            family.make_vocabulary(&(struct random){~(family.first_seed + cases)});
        for (size_t i = 0; i < family.cases_a_vocabulary; i++)
            stops += check_case(&family, &vocabulary, family.first_seed + cases++);
        vocabulary_free(&vocabulary);
    }
    note_case("too many walks were cut short");
    assert_true(walks_were_long(&family, cases, stops));
}

static void check_on_small_vocabularies(struct family family)
{
    family.stops = 16;
    family.make_vocabulary = small_vocabulary;
    family.cases_a_vocabulary = 4;
    check_family(family);
}

static void check_on_wordy_vocabularies(struct family family)
{
    family.stops = 8;
    family.make_vocabulary = wordy_vocabulary;
    family.cases_a_vocabulary = 10;
    check_family(family);
}

/* ---- Grammars ------------------------------------------------------------------------------- */

static const struct node *regular(struct random *random, struct tree *tree,
                                  const struct vocabulary *vocabulary)
{
    (void)vocabulary;
    return random_expression(random, tree, (struct grammar_plan){.most_rules = 0});
}

static const struct node *recursive(struct random *random, struct tree *tree,
                                    const struct vocabulary *vocabulary)
{
    (void)vocabulary;
    return random_expression(random, tree, (struct grammar_plan){.most_rules = 4});
}

static const struct node *with_tokens(struct random *random, struct tree *tree,
                                      const struct vocabulary *vocabulary)
{
    struct grammar_plan plan = {random_below(random, 3), vocabulary, .negated_tokens = true};
    return random_expression(random, tree, plan);
}

static const struct node *counters(struct random *random, struct tree *tree,
                                   const struct vocabulary *vocabulary)
{
    (void)vocabulary;
    return random_counters(random, tree);
}

static const struct node *loops(struct random *random, struct tree *tree,
                                const struct vocabulary *vocabulary)
{
    (void)vocabulary;
    return random_loops(random, tree);
}

static const struct node *late_loop(struct random *random, struct tree *tree,
                                    const struct vocabulary *vocabulary)
{
    (void)vocabulary;
    return random_loop_after_any_char(random, tree);
}

/* A named token must leave the loop's class, however the engine finds the tokens of that class. */
static const struct node *loops_and_tokens(struct random *random, struct tree *tree,
                                           const struct vocabulary *vocabulary)
{
    const struct node *text = random_loops(random, tree);
    const struct node *tokens = with_tokens(random, tree, vocabulary);
    return random_one_in(random, 2) ? tree_then(tree, text, tokens)
                                    : tree_either(tree, text, tokens);
}

/* ---- Tests ---------------------------------------------------------------------------------- */

static void regular_grammars_agree(void)
{
    check_on_small_vocabularies((struct family){1000000, 300, .make_body = regular});
}

static void recursive_grammars_agree(void)
{
    check_on_small_vocabularies((struct family){2000000, 400, .make_body = recursive});
}

static void token_terminals_agree(void)
{
    check_on_small_vocabularies((struct family){3000000, 200, .make_body = with_tokens});
}

static void overlapping_counters_agree(void)
{
    check_on_small_vocabularies((struct family){4000000, 200, .make_body = counters});
}

static void loops_over_wide_classes_agree(void)
{
    check_on_wordy_vocabularies((struct family){5000000, 150, .make_body = loops});
}

/* Only the first mask matters here, in which a token's first character is outside the loop. */
static void loops_that_start_inside_a_token_agree(void)
{
    check_family((struct family){8000000, 100, .stops = 1, .make_vocabulary = wordy_vocabulary,
                                 .cases_a_vocabulary = 50, .make_body = late_loop});
}

static void loops_beside_token_terminals_agree(void)
{
    check_on_wordy_vocabularies((struct family){6000000, 20, .make_body = loops_and_tokens});
}

static void recursive_grammars_agree_on_many_tokens(void)
{
    check_on_wordy_vocabularies((struct family){7000000, 30, .make_body = recursive});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(regular_grammars_agree),
        TEST(recursive_grammars_agree),
        TEST(token_terminals_agree),
        TEST(overlapping_counters_agree),
        TEST(loops_over_wide_classes_agree),
        TEST(loops_that_start_inside_a_token_agree),
        TEST(loops_beside_token_terminals_agree),
        TEST(recursive_grammars_agree_on_many_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
