/* Free text before a grammar: whole masks against the reference, on random triggers. */
#include "property/grammars.h"
#include "property/walk.h"
#include "support/test.h"

enum { MAX_TRIGGERS = 3, SPECIAL_TOKEN = 4 /* of a small vocabulary */ };

/* A trigger, and the text that it hands to the grammar. */
struct cue {
    sampler_trigger_kind kind;
    const char *text;
    const char *replayed; /* `*` repeats the character before it */
};

#define STRING_CUE(text) SAMPLER_TRIGGER_STRING, text, text

/* They overlap themselves and each other. */
static const struct cue small_cues[] = {
    {STRING_CUE("b")},
    {STRING_CUE("ab")},
    {STRING_CUE("ba")},
    {STRING_CUE("aa")},
    {STRING_CUE("aab")},
    {STRING_CUE("aba")},
    {STRING_CUE("abab")},
    {STRING_CUE(" a")},
    {SAMPLER_TRIGGER_REGEX, "ca*b", "ca*b"},
    {SAMPLER_TRIGGER_REGEX, "b *(c)", "c"},
    {SAMPLER_TRIGGER_REGEX, "a(a*c)", "a*c"},
    {SAMPLER_TRIGGER_REGEX, "^ *(a)", "a"},
    {SAMPLER_TRIGGER_TOKEN, "", ""},
    {SAMPLER_TRIGGER_TOKEN, "", ""},
};

static const struct cue wordy_cues[] = {
    {STRING_CUE("the")},
    {STRING_CUE(" t")},
    {STRING_CUE("e ")},
    {STRING_CUE("\"")},
    {SAMPLER_TRIGGER_REGEX, "e *(t)", "t"},
};

static const struct node *replayed_text(struct tree *tree, const char *pattern)
{
    if (pattern[0] == '\0')
        return tree_text(tree, "");
    const struct node *first = tree_char(tree, (uint32_t)pattern[0]);
    if (pattern[1] != '*')
        return tree_then(tree, first, replayed_text(tree, pattern + 1));
    return tree_then(tree, tree_repeat(tree, first, 0, UNBOUNDED),
                     replayed_text(tree, pattern + 2));
}

/* What a grammar starts with if it is to take this trigger. */
static const struct node *opening(struct tree *tree, const sampler_trigger *trigger,
                                  const struct cue *cue)
{
    if (trigger->flags & SAMPLER_TRIGGER_MARKER)
        return tree_text(tree, "");
    if (trigger->kind == SAMPLER_TRIGGER_TOKEN)
        return tree_token(tree, trigger->token);
    return replayed_text(tree, cue->replayed);
}

static bool is_taken(const sampler_trigger *triggers, size_t count, const struct cue *cue)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(triggers[i].text.bytes, cue->text) == 0)
            return true;
    return false;
}

/* Draws triggers and options, and puts before `body` the openings of most of the triggers. */
static size_t check_late_start(struct random *random, struct walk_plan plan,
                               const struct node *body, const struct cue *cues, size_t cue_count)
{
    sampler_trigger triggers[MAX_TRIGGERS];
    size_t count = 0;
    const struct node *openings = NULL;
    for (size_t tries = 1 + random_below(random, MAX_TRIGGERS); tries > 0; tries--) {
        const struct cue *cue = &cues[random_below(random, cue_count)];
        if (is_taken(triggers, count, cue))
            continue;
        sampler_trigger *trigger = &triggers[count++];
        uint32_t flags = random_one_in(random, 3) ? SAMPLER_TRIGGER_MARKER : 0;
        *trigger =
            (sampler_trigger){cue->kind, flags, {cue->text, strlen(cue->text)}, SPECIAL_TOKEN};
        if (!openings)
            openings = opening(plan.tree, trigger, cue);
        else if (!random_one_in(random, 4))
            openings = tree_either(plan.tree, openings, opening(plan.tree, trigger, cue));
    }
    tree_root(plan.tree)->first = tree_then(plan.tree, openings, body);

    plan.options.size = sizeof plan.options;
    plan.options.triggers = triggers;
    plan.options.trigger_count = count;
    plan.options.literals_are_text = true;
    plan.options.hold_end = random_one_in(random, 2);
    plan.options.resume = random_one_in(random, 2);
    plan.options.strip_leading_space = random_one_in(random, 5);
    return check_walk(random, &plan);
}

static void late_starts_agree(void)
{
    size_t stops = 0;
    for (uint64_t seed = 0; seed < test_rounds(300); seed++) {
        struct random random = {seed};
        struct vocabulary vocabulary = small_vocabulary(&random);
        struct walk_plan plan = {seed, &vocabulary, new_tree(), .stops = 16};
        struct grammar_plan shape = {.most_rules = random_below(&random, 3)};
        shape.tokens = random_one_in(&random, 4) ? &vocabulary : NULL;
        const struct node *body = random_expression(&random, plan.tree, shape);
        stops += check_late_start(&random, plan, body, small_cues, COUNT_OF(small_cues));
        free(plan.tree);
        vocabulary_free(&vocabulary);
    }
    assert_true(stops > 0);
}

static void late_starts_agree_on_many_tokens(void)
{
    size_t stops = 0;
    for (uint64_t seed = 0; seed < test_rounds(20); seed++) {
        struct random random = {seed};
        struct vocabulary vocabulary = wordy_vocabulary(&random);
        struct walk_plan plan = {seed, &vocabulary, new_tree(), .stops = 8};
        const struct node *body = random_loops(&random, plan.tree);
        stops += check_late_start(&random, plan, body, wordy_cues, COUNT_OF(wordy_cues));
        free(plan.tree);
        vocabulary_free(&vocabulary);
    }
    assert_true(stops > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(late_starts_agree),
        TEST(late_starts_agree_on_many_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
