#include "property/walk.h"

#include "reference/output.h"
#include "reference/source.h"
#include "support/grammar.h"

enum {
    MAX_DEPTH = 40,
    MAX_DRAFT = 6,
    MAX_FORCED = 12,
    CHECKS_A_STOP = 8,
    REFERENCE_WORK_A_TOKEN = 40000 /* ends a walk on which Earley turns cubic */
};

/* The cache holds everything, a little, or nothing. */
static const size_t cache_sizes[] = {0, 24 * 1024, 1};
enum { SUBJECTS = COUNT_OF(cache_sizes) };

struct subject {
    sampler_grammar *grammar;
    sampler_matcher *matcher;
};

struct walk {
    struct random *random;
    const struct walk_plan *plan;
    size_t vocab_size;
    sampler_syntax syntax;
    const char *source;
    struct subject subjects[SUBJECTS];

    struct rules rules;
    size_t depth;
    sampler_token tokens[MAX_DEPTH];
    struct output outputs[MAX_DEPTH + 1]; /* after each number of tokens */
};

static const struct output *current(const struct walk *walk)
{
    return &walk->outputs[walk->depth];
}

static bool goes_on(const struct walk *walk)
{
    return walk->rules.earley.work < REFERENCE_WORK_A_TOKEN * walk->vocab_size;
}

/* ---- Reporting ------------------------------------------------------------------------------ */

static void print_token(const struct walk *walk, sampler_token token)
{
    sampler_piece piece = walk->rules.pieces[token];
    print_error("  token %d, flags %u, \"", token, piece.flags);
    for (size_t i = 0; i < piece.length; i++) {
        unsigned char byte = (unsigned char)piece.bytes[i];
        print_error(byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte);
    }
    print_error("\"\n");
}

static void print_options(const sampler_grammar_options *options)
{
    print_error("strip_leading_space %d, hold_end %d, resume %d\n", options->strip_leading_space,
                options->hold_end, options->resume);
    for (size_t i = 0; i < options->trigger_count; i++) {
        const sampler_trigger *trigger = &options->triggers[i];
        print_error("trigger of kind %d, flags %u, token %d, \"%s\"\n", trigger->kind,
                    trigger->flags, trigger->token, trigger->text.bytes ? trigger->text.bytes : "");
    }
}

/* `token` is the one in question, if any. */
static void expect(const struct walk *walk, const struct subject *subject, bool holds,
                   const char *what, sampler_token token)
{
    if (holds)
        return;
    print_options(&walk->plan->options);
    print_error("cache_bytes %zu, last error \"%s\", after:\n",
                cache_sizes[subject - walk->subjects], sampler_matcher_error(subject->matcher));
    for (size_t i = 0; i < walk->depth; i++)
        print_token(walk, walk->tokens[i]);
    print_error("%s\n", what);
    if (token != SAMPLER_NO_TOKEN)
        print_token(walk, token);
    fail();
}

/* ---- Choosing tokens ------------------------------------------------------------------------ */

static sampler_token any_token(struct walk *walk)
{
    return (sampler_token)random_below(walk->random, walk->vocab_size);
}

/* Low ids, the single characters that leave loops, come up often. An end token comes last. */
static sampler_token allowed_token(struct walk *walk, const struct output *output)
{
    bool low = random_one_in(walk->random, 3);
    size_t start = low ? random_size(walk->random, walk->vocab_size) - 1 : (size_t)any_token(walk);
    bool welcomes_end = random_one_in(walk->random, 4);
    sampler_token end = SAMPLER_NO_TOKEN;
    for (size_t i = 0; i < walk->vocab_size; i++) {
        sampler_token token = (sampler_token)((start + i) % walk->vocab_size);
        if (!output_allows(&walk->rules, output, token))
            continue;
        if (welcomes_end || !(walk->rules.pieces[token].flags & SAMPLER_PIECE_END))
            return token;
        end = token;
    }
    return end;
}

/* ---- Comparing ------------------------------------------------------------------------------ */

static void compare_mask(struct walk *walk, const struct subject *subject, const bool *allowed)
{
    size_t words = mask_words(walk->vocab_size) + random_below(walk->random, 2);
    uint32_t *bits = new_array(words, sizeof *bits);
    memset(bits, 0x5A, words * sizeof *bits);
    sampler_status status = sampler_matcher_mask(subject->matcher, bits, words);

    bool any = memchr(allowed, true, walk->vocab_size) != NULL;
    sampler_status expected = any ? SAMPLER_OK : SAMPLER_ERROR_NO_CANDIDATE;
    expect(walk, subject, status == expected, "the mask has the wrong status", SAMPLER_NO_TOKEN);
    for (size_t token = 0; any && token < walk->vocab_size; token++) {
        const char *what = allowed[token] ? "the mask lacks" : "the mask wrongly has";
        expect(walk, subject, mask_has(bits, token) == allowed[token], what, (sampler_token)token);
    }
    for (size_t token = walk->vocab_size; any && token < 32 * words; token++)
        assert_false(mask_has(bits, token));
    free(bits);
}

static void compare_checks(struct walk *walk, const struct subject *subject, const bool *allowed)
{
    for (size_t i = 0; i < CHECKS_A_STOP; i++) {
        sampler_token token = any_token(walk);
        sampler_status expected = allowed[token] ? SAMPLER_OK : SAMPLER_ERROR_REJECTED;
        sampler_status status = sampler_matcher_check(subject->matcher, token);
        expect(walk, subject, status == expected, "check is wrong about", token);
        if (!allowed[token]) {
            status = sampler_matcher_accept(subject->matcher, token);
            expect(walk, subject, status == expected, "accept does not reject", token);
        }
    }
}

static void compare_tokens(struct walk *walk)
{
    bool *allowed = new_array(walk->vocab_size, sizeof *allowed);
    for (size_t token = 0; token < walk->vocab_size; token++)
        allowed[token] = output_allows(&walk->rules, current(walk), (sampler_token)token);
    for (size_t i = 0; i < SUBJECTS; i++) {
        compare_mask(walk, &walk->subjects[i], allowed);
        compare_checks(walk, &walk->subjects[i], allowed);
    }
    compare_mask(walk, &walk->subjects[0], allowed); /* now from the cache */
    free(allowed);
}

static void compare_ending(struct walk *walk)
{
    bool can_end = output_can_end(&walk->rules, current(walk));
    bool has_ended = current(walk)->phase == PHASE_ENDED;
    for (struct subject *subject = walk->subjects; subject < walk->subjects + SUBJECTS; subject++) {
        expect(walk, subject, sampler_matcher_can_end(subject->matcher) == can_end,
               "can_end is wrong", SAMPLER_NO_TOKEN);
        expect(walk, subject, sampler_matcher_has_ended(subject->matcher) == has_ended,
               "has_ended is wrong", SAMPLER_NO_TOKEN);
    }
}

static void compare_forced(struct walk *walk)
{
    char expected[MAX_FORCED];
    size_t capacity = random_below(walk->random, MAX_FORCED + 1);
    size_t expected_length = output_forced(&walk->rules, current(walk), expected, capacity);
    for (struct subject *subject = walk->subjects; subject < walk->subjects + SUBJECTS; subject++) {
        char actual[MAX_FORCED];
        size_t length = SIZE_MAX;
        assert_ok(sampler_matcher_forced(subject->matcher, actual, capacity, &length));
        bool same = length == expected_length && memcmp(actual, expected, length) == 0;
        expect(walk, subject, same, "the forced bytes are wrong", SAMPLER_NO_TOKEN);
    }
}

/* The last mask of a draft that can be reached, against the reference's output there. */
static void compare_draft_mask(struct walk *walk, const sampler_token *draft, size_t count,
                               size_t expected, const struct output *reached)
{
    const struct subject *subject = &walk->subjects[random_below(walk->random, SUBJECTS)];
    size_t words = mask_words(walk->vocab_size);
    uint32_t *bits = new_array((count + 1) * words, sizeof *bits);
    size_t valid = SIZE_MAX;
    sampler_status status =
        sampler_matcher_mask_draft(subject->matcher, draft, count, bits, words, &valid);
    expect(walk, subject,
           valid == expected && (status == SAMPLER_OK || status == SAMPLER_ERROR_NO_CANDIDATE),
           "the masks of a draft end at the wrong place", SAMPLER_NO_TOKEN);
    for (sampler_token token = 0; (size_t)token < walk->vocab_size; token++) {
        bool is_allowed = output_allows(&walk->rules, reached, token);
        expect(walk, subject, mask_has(bits + valid * words, (size_t)token) == is_allowed,
               "the last mask of a draft is wrong about", token);
    }
    free(bits);
}

static void compare_draft(struct walk *walk)
{
    sampler_token draft[MAX_DRAFT];
    size_t count = random_below(walk->random, MAX_DRAFT + 1);
    size_t expected = 0;
    struct output output = *current(walk);
    struct output reached = output;
    bool is_open = true;
    for (size_t i = 0; i < count; i++) {
        bool guided = is_open && !random_one_in(walk->random, 5);
        draft[i] = guided ? allowed_token(walk, &output) : SAMPLER_NO_TOKEN;
        if (draft[i] == SAMPLER_NO_TOKEN)
            draft[i] = any_token(walk);
        if (!is_open)
            continue;
        output_append(&walk->rules, &output, draft[i]);
        expected += output.phase != PHASE_REFUSED;
        reached = output.phase != PHASE_REFUSED ? output : reached;
        is_open = output.phase != PHASE_REFUSED && output.phase != PHASE_ENDED;
    }
    for (struct subject *subject = walk->subjects; subject < walk->subjects + SUBJECTS; subject++) {
        size_t valid = SIZE_MAX;
        assert_ok(sampler_matcher_validate(subject->matcher, draft, count, &valid));
        expect(walk, subject, valid == expected, "validate is wrong", SAMPLER_NO_TOKEN);
    }
    if (random_one_in(walk->random, 3))
        compare_draft_mask(walk, draft, count, expected, &reached);
}

/* ---- Moving --------------------------------------------------------------------------------- */

static bool advance(struct walk *walk)
{
    bool has_room =
        walk->depth < MAX_DEPTH && goes_on(walk) && current(walk)->free_length < MAX_FREE_TEXT / 4;
    sampler_token token = has_room ? allowed_token(walk, current(walk)) : SAMPLER_NO_TOKEN;
    if (token == SAMPLER_NO_TOKEN)
        return false;
    for (struct subject *subject = walk->subjects; subject < walk->subjects + SUBJECTS; subject++) {
        sampler_status status = sampler_matcher_accept(subject->matcher, token);
        expect(walk, subject, status == SAMPLER_OK, "accept refuses", token);
    }
    struct output output = *current(walk);
    output_append(&walk->rules, &output, token);
    walk->tokens[walk->depth++] = token;
    walk->outputs[walk->depth] = output;
    compare_ending(walk);
    return output.phase != PHASE_ENDED;
}

static void roll_back(struct walk *walk)
{
    size_t count = walk->depth > 0 ? random_size(walk->random, walk->depth) : 0;
    for (size_t i = 0; i < SUBJECTS; i++)
        assert_ok(sampler_matcher_rollback(walk->subjects[i].matcher, count));
    walk->depth -= count;
}

static void reset(struct walk *walk)
{
    for (size_t i = 0; i < SUBJECTS; i++)
        assert_ok(sampler_matcher_reset(walk->subjects[i].matcher));
    walk->depth = 0;
}

/* None of this may change an answer. */
static void disturb(struct walk *walk, struct subject *subject)
{
    if (random_one_in(walk->random, 8)) {
        sampler_matcher *clone = sampler_matcher_clone(subject->matcher);
        assert_non_null(clone);
        sampler_matcher_free(subject->matcher);
        subject->matcher = clone;
    }
    if (random_one_in(walk->random, 12))
        sampler_grammar_flush(subject->grammar);
    if (random_one_in(walk->random, 12))
        assert_ok(sampler_grammar_prepare(subject->grammar, random_size(walk->random, 4000)));
}

static void move(struct walk *walk)
{
    for (size_t i = 0; i < SUBJECTS; i++)
        disturb(walk, &walk->subjects[i]);

    size_t depth = walk->depth;
    bool had_ended = current(walk)->phase == PHASE_ENDED;
    if (random_one_in(walk->random, 25)) {
        reset(walk);
    } else if (random_one_in(walk->random, had_ended ? 2 : 7)) {
        roll_back(walk);
    } else {
        size_t steps = random_size(walk->random, 5);
        while (steps > 0 && advance(walk))
            steps--;
        if (walk->depth == depth)
            roll_back(walk);
    }
}

/* ---- A whole walk --------------------------------------------------------------------------- */

static size_t make_stops(struct walk *walk)
{
    sampler_grammar_options options = walk->plan->options;
    for (size_t i = 0; i < SUBJECTS; i++) {
        struct subject *subject = &walk->subjects[i];
        options.cache_bytes = cache_sizes[i];
        subject->grammar =
            new_grammar(walk->plan->vocabulary->vocab, walk->syntax, walk->source, &options);
        subject->matcher = new_matcher(subject->grammar);
    }
    if (random_one_in(walk->random, 4))
        assert_ok(sampler_grammar_prepare(walk->subjects[0].grammar, 10000));
    walk->outputs[0] = output_start(&walk->rules);

    size_t stops = 0;
    for (; stops < walk->plan->stops && goes_on(walk); stops++) {
        compare_ending(walk);
        compare_tokens(walk);
        compare_forced(walk);
        if (random_one_in(walk->random, 3))
            compare_draft(walk);
        move(walk);
    }

    for (size_t i = 0; i < SUBJECTS; i++) {
        sampler_grammar_free(walk->subjects[i].grammar);
        sampler_matcher_free(walk->subjects[i].matcher);
    }
    return stops;
}

size_t check_walk(struct random *random, const struct walk_plan *plan)
{
    const struct vocabulary *vocabulary = plan->vocabulary;
    struct walk walk = {random, plan, .vocab_size = vocabulary->count};
    walk.syntax = fits_regex(plan->tree) && random_one_in(random, 2) ? SAMPLER_REGEX : SAMPLER_GBNF;
    char *written = plan->source ? NULL : new_source(plan->tree, walk.syntax);
    walk.source = written ? written : plan->source;
    walk.syntax = written ? walk.syntax : plan->syntax;
    note_case("seed %llu:\n%s", (unsigned long long)plan->seed, walk.source);

    /* A regex has no literals, whatever the option says. */
    sampler_grammar_options options = plan->options;
    options.literals_are_text |= walk.syntax == SAMPLER_REGEX;
    rules_init(&walk.rules, plan->tree, vocabulary->pieces, vocabulary->count, &options);

    size_t stops = 0;
    if (tree_root(plan->tree)->productive) {
        stops = make_stops(&walk);
    } else {
        sampler_error error =
            compile_error(vocabulary->vocab, walk.syntax, walk.source, &plan->options);
        assert_contains(error.message, "nothing");
    }
    rules_free(&walk.rules);
    free(written);
    return stops;
}
