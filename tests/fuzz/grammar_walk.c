#include "grammar_walk.h"

#include "grammar_options.h"
#include "vocabulary.h"

enum { STEPS = 16, CHECK_STRIDE = 7, FIRST_CHOICE_OF_A_MARK = 192, MOST_BUDGET = 40 };

struct walk {
    sampler_matcher *matcher;
    struct choices *choices;
    bool may_name_tokens;
    sampler_token own_end; /* an end token of this matcher alone, or SAMPLER_NO_TOKEN */
    uint32_t masks[STEPS][MASK_WORDS];
    size_t steps;
};

static bool is_exhausted(sampler_status status)
{
    return status == SAMPLER_ERROR_LIMIT || status == SAMPLER_ERROR_NO_MEMORY;
}

/* Only a lack of work or memory may get in the way. */
static bool succeeded(sampler_status status)
{
    REQUIRE(status == SAMPLER_OK || is_exhausted(status));
    return status == SAMPLER_OK;
}

/* Each step looks at another share of the tokens. */
static void compare_with_check(const struct walk *walk, const uint32_t *mask)
{
    for (size_t token = walk->steps % CHECK_STRIDE; token < VOCAB_SIZE; token += CHECK_STRIDE) {
        sampler_status status = sampler_matcher_check(walk->matcher, (sampler_token)token);
        if (is_exhausted(status))
            return;
        REQUIRE(status == (allows(mask, token) ? SAMPLER_OK : SAMPLER_ERROR_REJECTED));
    }
}

static void compare_with_forced(const struct walk *walk, const uint32_t *mask)
{
    char forced[4];
    size_t length;
    sampler_status status = sampler_matcher_forced(walk->matcher, forced, sizeof forced, &length);
    if (succeeded(status) && length > 0 && !walk->may_name_tokens)
        REQUIRE(allows(mask, (uint8_t)forced[0]) || (uint8_t)forced[0] == walk->own_end);
}

static void compare_with_can_end(const struct walk *walk, const uint32_t *mask)
{
    /* A literal may end in the spelling of the vocabulary's end token, which it then allows. */
    bool can_end = sampler_matcher_can_end(walk->matcher);
    REQUIRE(allows(mask, END_TOKEN) == can_end || (walk->may_name_tokens && !can_end));
    if (walk->own_end != SAMPLER_NO_TOKEN)
        REQUIRE(allows(mask, (size_t)walk->own_end) == can_end);
}

static sampler_token choose_allowed(const struct walk *walk, const uint32_t *mask)
{
    /* In free text, an even choice would seldom fire a trigger. */
    size_t choice = choose_byte(walk->choices);
    size_t mark = CALL_TOKEN + choice % (END_TOKEN - CALL_TOKEN);
    if (choice >= FIRST_CHOICE_OF_A_MARK && allows(mask, mark))
        return (sampler_token)mark;

    sampler_token allowed[VOCAB_SIZE];
    size_t count = 0;
    for (size_t token = 0; token < VOCAB_SIZE; token++) {
        if (allows(mask, token))
            allowed[count++] = (sampler_token)token;
    }
    REQUIRE(count > 0);

    /* The step takes part, so that a walk without choices does not stay on the first token. */
    size_t index = choice * 3 + walk->steps * 89;
    return allowed[index % count];
}

static bool take_step(struct walk *walk)
{
    uint32_t *mask = walk->masks[walk->steps];
    sampler_status status = sampler_matcher_mask(walk->matcher, mask, MASK_WORDS);
    if (status == SAMPLER_ERROR_NO_CANDIDATE) {
        REQUIRE(walk->may_name_tokens || walk->own_end != SAMPLER_NO_TOKEN);
        return false;
    }
    if (!succeeded(status))
        return false;

    compare_with_check(walk, mask);
    compare_with_forced(walk, mask);
    compare_with_can_end(walk, mask);
    if (!succeeded(sampler_matcher_accept(walk->matcher, choose_allowed(walk, mask))))
        return false;
    walk->steps++;
    return !sampler_matcher_has_ended(walk->matcher);
}

static void compare_after_rollback(const struct walk *walk)
{
    size_t count = 1 + choose_below(walk->choices, walk->steps);
    if (!succeeded(sampler_matcher_rollback(walk->matcher, count)))
        return;
    uint32_t mask[MASK_WORDS];
    if (succeeded(sampler_matcher_mask(walk->matcher, mask, MASK_WORDS)))
        REQUIRE(memcmp(mask, walk->masks[walk->steps - count], sizeof mask) == 0);
}

/* It is never one of the special tokens, which a literal could spell. */
static void choose_own_end(struct walk *walk)
{
    sampler_token token = (sampler_token)choose_below(walk->choices, VOCAB_SIZE);
    if ((token < CALL_TOKEN || token >= FIRST_WORD_TOKEN) &&
        succeeded(sampler_matcher_set_end_tokens(walk->matcher, &token, 1)))
        walk->own_end = token;
}

/* Once a budget is accepted, only a lack of work or memory may keep the output from ending. */
static void walk_to_the_end(struct walk *walk)
{
    sampler_matcher *matcher = walk->matcher;
    sampler_token own_end = (sampler_token)choose_below(walk->choices, VOCAB_SIZE);
    size_t left;
    if (choose_flag(walk->choices))
        sampler_matcher_set_end_tokens(matcher, &own_end, 1);
    if (sampler_matcher_least_budget(matcher, &left) != SAMPLER_OK || left > MOST_BUDGET)
        return;
    left += choose_below(walk->choices, 8);
    if (!succeeded(sampler_matcher_finish_within(matcher, left)))
        return;
    REQUIRE(!sampler_matcher_was_hurried(matcher));
    for (; !sampler_matcher_has_ended(matcher); left--) {
        uint32_t mask[MASK_WORDS];
        REQUIRE(left > 0);
        if (left % 8 == 0)
            sampler_grammar_flush(sampler_matcher_grammar(matcher));
        if (!succeeded(sampler_matcher_mask(matcher, mask, MASK_WORDS)) ||
            !succeeded(sampler_matcher_accept(matcher, choose_allowed(walk, mask))))
            return;
    }
}

void walk_grammar(sampler_grammar *grammar, const sampler_error *error, bool may_name_tokens,
                  struct choices *choices)
{
    if (!grammar) {
        require_explained(error);
        return;
    }
    REQUIRE(error->status == SAMPLER_OK);
    for (size_t i = 0; sampler_grammar_dropped(grammar, i); i++)
        REQUIRE(strstr(sampler_grammar_dropped(grammar, i), ": "));

    struct walk walk = {
        .matcher = sampler_matcher_new(grammar),
        .choices = choices,
        .may_name_tokens = may_name_tokens,
        .own_end = SAMPLER_NO_TOKEN,
    };
    bool goes_on = walk.matcher != NULL;
    if (goes_on && choose_below(choices, 4) == 1)
        choose_own_end(&walk);
    while (goes_on && walk.steps < STEPS)
        goes_on = take_step(&walk);

    if (choose_flag(choices))
        sampler_grammar_flush(grammar);
    if (walk.steps > 0)
        compare_after_rollback(&walk);
    if (walk.matcher)
        walk_to_the_end(&walk);
    sampler_grammar_free(grammar);
    sampler_matcher_free(walk.matcher);
}

static bool holds_word(const struct input *input, const char *word)
{
    size_t length = strlen(word);
    for (size_t at = 0; at + length <= input->length; at++) {
        if (memcmp(input->text + at, word, length) == 0)
            return true;
    }
    return false;
}

bool json_may_name_tokens(const struct input *input)
{
    return holds_word(input, "token") || holds_word(input, "grammar") ||
           holds_word(input, "ebnf") || holds_word(input, "<end>") || holds_word(input, "\\u");
}

void compile_and_walk(sampler_syntax syntax, struct input *input)
{
    struct faulty_heap heap;
    faulty_heap_init(&heap, &input->choices);
    sampler_grammar_options options = choose_grammar_options(&input->choices, &heap);

    sampler_error error = {0};
    sampler_grammar *grammar =
        sampler_grammar_new(small_vocab(), syntax, input->text, input->length, &options, &error);
    bool is_dialect = syntax == SAMPLER_EBNF || syntax == SAMPLER_LARK;
    bool may_name_tokens = (syntax == SAMPLER_GBNF && holds_word(input, "<")) ||
                           (is_dialect && (holds_word(input, "<") || holds_word(input, "Token") ||
                                           holds_word(input, "\\"))) ||
                           (syntax == SAMPLER_STRUCTURAL_TAG && json_may_name_tokens(input));
    walk_grammar(grammar, &error, may_name_tokens, &input->choices);
    faulty_heap_require_empty(&heap);
}
