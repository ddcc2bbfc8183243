/*
 * Random walks under random budgets. Each must end in time, and at each step the mask must be what
 * a matcher without a budget gives when it tries every token alone and asks for the least budget.
 */
#include "property/grammars.h"
#include "reference/source.h"
#include "turn/model.h"
#include "turn/samples.h"

#include <stdio.h>

enum { MAX_TOKENS = 4096, MAX_SLACK = 24, MAX_LEAST = 200 };
#define NO_ENDING SIZE_MAX

/* A random grammar whose states grow this large is so ambiguous that it would run out of work. */
enum { MAX_RANDOM_CACHE = 2 << 20 };

struct walk {
    struct random random;
    const sampler_vocab *vocab;
    bool is_exact; /* every token is one byte, so no ending is shorter than the plan */
    bool may_explode;
    sampler_matcher *plain;

    /* For each token: the least budget with that token as its first, or NO_ENDING. */
    size_t needed[MAX_TOKENS];
    bool is_allowed[MAX_TOKENS];
    size_t most_needed; /* by a token that has an ending */
};

static size_t least_or_none(sampler_matcher *matcher)
{
    size_t least = NO_ENDING;
    sampler_status status = sampler_matcher_least_budget(matcher, &least);
    if (status != SAMPLER_ERROR_NO_CANDIDATE)
        assert_ok(status);
    return least;
}

/* Returns false if the grammar has exploded. */
static bool try_each_token(struct walk *walk)
{
    sampler_grammar *grammar = sampler_matcher_grammar(walk->plain);
    size_t most = 0;
    size_t fewest = NO_ENDING;
    for (size_t token = 0; token < sampler_vocab_size(walk->vocab); token++) {
        walk->needed[token] = NO_ENDING;
        walk->is_allowed[token] =
            sampler_matcher_accept(walk->plain, (sampler_token)token) == SAMPLER_OK;
        if (!walk->is_allowed[token])
            continue;
        size_t after = least_or_none(walk->plain);
        assert_ok(sampler_matcher_rollback(walk->plain, 1));
        if (walk->may_explode && sampler_grammar_cache_bytes(grammar) > MAX_RANDOM_CACHE)
            return false;
        if (after == NO_ENDING)
            continue;
        walk->needed[token] = after + 1;
        most = after + 1 > most ? after + 1 : most;
        fewest = after + 1 < fewest ? after + 1 : fewest;
    }
    assert_in_range(least_or_none(walk->plain), fewest, walk->is_exact ? fewest : NO_ENDING - 1);
    walk->most_needed = most;
    return true;
}

/* Returns whether the budget removes a token. */
static bool check_mask(const struct walk *walk, sampler_matcher *matcher, size_t left)
{
    uint32_t bits[MAX_TOKENS / 32];
    bool removes = false;
    assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
    for (size_t token = 0; token < sampler_vocab_size(walk->vocab); token++) {
        bool fits = walk->needed[token] <= left;
        if (mask_has(bits, token) != fits)
            fail_msg("token %zu needs %zu, and %zu are left", token, walk->needed[token], left);
        if (walk->is_allowed[token])
            assert_int_equal(sampler_matcher_check(matcher, (sampler_token)token) == SAMPLER_OK,
                             fits);
        removes |= walk->is_allowed[token] && !fits;
    }
    return removes;
}

/* One less than a token needs is the budget that is most likely to be taken for ample. */
static void check_nearly_ample(const struct walk *walk)
{
    size_t most_needed = walk->most_needed;
    sampler_matcher *matcher = sampler_matcher_clone(walk->plain);
    if (most_needed > least_or_none(matcher)) {
        assert_ok(sampler_matcher_finish_within(matcher, most_needed - 1));
        assert_true(check_mask(walk, matcher, most_needed - 1));
    }
    sampler_matcher_free(matcher);
}

/* Tokens that need much are the interesting ones, and they are few. */
static sampler_token pick_token(struct walk *walk, size_t left)
{
    bool is_greedy = random_one_in(&walk->random, 3);
    size_t count = sampler_vocab_size(walk->vocab);
    size_t picked = count;
    for (size_t token = 0, rivals = 0; token < count; token++) {
        if (walk->needed[token] > left)
            continue;
        if (is_greedy && picked < count && walk->needed[token] != walk->needed[picked]) {
            if (walk->needed[token] < walk->needed[picked])
                continue;
            rivals = 0;
        }
        picked = random_one_in(&walk->random, ++rivals) ? token : picked;
    }
    return (sampler_token)picked;
}

/* Returns false if the grammar has exploded. */
static bool walk_within(struct walk *walk, sampler_matcher *matcher, size_t left)
{
    sampler_grammar *grammar = sampler_matcher_grammar(matcher);
    assert_ok(sampler_matcher_finish_within(matcher, left));
    for (bool was_hurried = false; !sampler_matcher_has_ended(matcher); left--) {
        assert_int_not_equal(left, 0);
        if (!try_each_token(walk))
            return false;
        check_nearly_ample(walk);
        if (random_one_in(&walk->random, 16))
            sampler_grammar_flush(grammar);
        was_hurried |= check_mask(walk, matcher, left);
        assert_int_equal(sampler_matcher_was_hurried(matcher), was_hurried);

        sampler_token token = pick_token(walk, left);
        assert_ok(sampler_matcher_accept(matcher, token));
        assert_ok(sampler_matcher_accept(walk->plain, token));
    }
    return true;
}

/* Returns whether the matcher had an ending within reach. */
static bool walk_to_the_end(struct walk *walk, const sampler_matcher *start)
{
    walk->plain = sampler_matcher_clone(start);
    sampler_matcher *matcher = sampler_matcher_clone(start);
    size_t least = least_or_none(matcher);
    bool has_ended = false;
    if (least <= MAX_LEAST) {
        assert_status(sampler_matcher_finish_within(matcher, least - 1), SAMPLER_ERROR_INVALID);
        has_ended = walk_within(walk, matcher, least + random_below(&walk->random, MAX_SLACK));
    }
    sampler_matcher_free(matcher);
    sampler_matcher_free(walk->plain);
    return has_ended;
}

/* ---- Random grammars ------------------------------------------------------------------------ */

static void add_late_start(struct random *random, sampler_grammar_options *options,
                           sampler_trigger *trigger, size_t vocab_size)
{
    const sampler_trigger triggers[] = {
        {SAMPLER_TRIGGER_STRING, .text = TEXT("ab")},
        {SAMPLER_TRIGGER_REGEX, .text = TEXT("c *(a)")},
        {SAMPLER_TRIGGER_TOKEN, .token = (sampler_token)random_below(random, vocab_size)},
    };
    *trigger = RANDOM_ITEM(random, triggers);
    trigger->flags = random_one_in(random, 2) ? SAMPLER_TRIGGER_MARKER : 0;
    options->triggers = trigger;
    options->trigger_count = 1;
    options->hold_end = random_one_in(random, 2);
    options->resume = random_one_in(random, 2);
}

static bool walk_random_grammar(struct walk *walk, const struct vocabulary *vocabulary)
{
    struct random *random = &walk->random;
    struct tree *tree = new_tree();
    struct grammar_plan plan = {random_below(random, 5),
                                vocabulary->pieces && random_one_in(random, 4) ? vocabulary : NULL,
                                .negated_tokens = true};
    tree_root(tree)->first = random_one_in(random, 6) ? random_counters(random, tree)
                                                      : random_expression(random, tree, plan);
    char *source = new_source(tree, SAMPLER_GBNF);

    sampler_trigger trigger;
    sampler_grammar_options options = {sizeof options, .cache_bytes = 1 << 30,
                                       .strip_leading_space = random_one_in(random, 8)};
    if (random_one_in(random, 4))
        add_late_start(random, &options, &trigger, vocabulary->count);
    sampler_grammar *grammar =
        sampler_grammar_new(walk->vocab, SAMPLER_GBNF, source, strlen(source), &options, NULL);
    sampler_matcher *matcher = sampler_matcher_new(grammar);
    if (matcher && (vocabulary->pieces || random_one_in(random, 4)))
        assert_ok(sampler_matcher_set_end_tokens(
            matcher, TOKENS((sampler_token)random_below(random, vocabulary->count))));
    bool has_walked = matcher && walk_to_the_end(walk, matcher);

    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    free(source);
    free(tree);
    return has_walked;
}

static void random_grammars_end_in_time(void)
{
    size_t walks = 0;
    uint64_t cases = test_rounds(800) + 20;
    for (uint64_t seed = 0; seed < cases; seed++) {
        note_case("seed %llu", (unsigned long long)seed);
        struct walk walk = {.random = {seed}, .is_exact = seed % 4 == 0, .may_explode = true};
        struct vocabulary vocabulary =
            walk.is_exact ? (struct vocabulary){NULL, BYTE_VOCAB_SIZE, new_byte_vocab()}
                          : small_vocabulary(&walk.random);
        walk.vocab = vocabulary.vocab;
        walks += walk_random_grammar(&walk, &vocabulary);
        if (walk.is_exact)
            sampler_vocab_free(vocabulary.vocab);
        else
            vocabulary_free(&vocabulary);
    }
    note_case("too few grammars had an ending");
    assert_true(walks > cases / 3);
}

/* Only a vocabulary in which many tokens share a prefix has them judged together. */
static void loops_end_in_time(void)
{
    size_t walks = 0;
    uint64_t cases = test_rounds(60) + 5;
    for (uint64_t seed = 0; seed < cases; seed++) {
        note_case("seed %llu", (unsigned long long)seed);
        struct walk walk = {.random = {seed}};
        struct vocabulary vocabulary = wordy_vocabulary(&walk.random);
        struct tree *tree = new_tree();
        tree_root(tree)->first = random_loops(&walk.random, tree);
        char *source = new_source(tree, SAMPLER_GBNF);
        walk.vocab = vocabulary.vocab;
        sampler_matcher *matcher = new_gbnf_matcher(walk.vocab, source, NULL);
        walks += walk_to_the_end(&walk, matcher);

        sampler_matcher_free(matcher);
        free(source);
        free(tree);
        vocabulary_free(&vocabulary);
    }
    note_case("too few grammars had an ending");
    assert_true(walks > cases / 2);
}

/* ---- Schemas and turns ---------------------------------------------------------------------- */

static const char *const schemas[] = {
    "{}",
    "{'type': 'number', 'minimum': 17.5, 'exclusiveMaximum': 3000}",
    "{'type': 'number', 'minimum': 1, 'multipleOf': 0.35}",
    "{'type': 'integer', 'minimum': 1, 'multipleOf': 127}",
    "{'type': 'string', 'format': 'date-time'}",
    "{'type': 'string', 'pattern': '^(aaaa|é|\\\\n)+b$', 'minLength': 2, 'maxLength': 4}",
    "{'type': 'string', 'pattern': '^(xyz)*$', 'minLength': 7, 'not': {'const': 'xyzxyzxyz'}}",
    "{'type': 'array', 'minItems': 3, 'items': {'enum': [1, 'long', [null]]}}",
    ("{'type': 'object', 'minProperties': 3, 'required': ['c'], 'additionalProperties': false, "
     "'properties': {'a': {'const': 1}, 'bb': {'type': 'null'}, 'c': {}, 'dddd': {'const': "
     "'far'}}}"),
    "{'type': 'object', 'minProperties': 2, 'properties': {'': {'const': 'taken'}, 'a': {}}}",
    ("{'type': 'object', 'required': ['z'], 'additionalProperties': false, "
     "'properties': {'k': {'$ref': '#'}, 'z': {'type': 'boolean'}}}"),
    ("{'type': 'array', 'uniqueItems': true, 'minItems': 3, "
     "'items': {'enum': [1, 12, 123, 2, 21, 'a', 'ab', 'abcdefgh', 'b', null]}}"),
    ("{'type': 'object', 'minProperties': 2, 'required': ['k'], 'additionalProperties': false, "
     "'properties': {'a': {}, 'ab': {'const': 'far away'}, 'abc': {}, 'ac': {}, 'b': {}, 'ba': {}, "
     "'c': {}, 'cd': {'$ref': '#'}, 'e': {}, 'k': {'const': 1}}}"),
};

static void walk_schema(struct walk *walk, const char *schema, uint64_t round)
{
    char room[MAX_TEXT];
    sampler_grammar *grammar =
        new_grammar(walk->vocab, round % 3 == 2 ? SAMPLER_JSON_OUTPUT : SAMPLER_JSON_SCHEMA,
                    with_double_quotes(schema, room, sizeof room).bytes,
                    OPTIONS(.any_key_order = round % 3 == 1, .max_whitespace = 1));
    sampler_matcher *matcher = new_matcher(grammar);
    assert_true(walk_to_the_end(walk, matcher));
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void schemas_end_in_time(void)
{
    sampler_vocab *bytes = new_byte_vocab();
    for (uint64_t round = 0; round < test_rounds(24); round++) {
        for (size_t i = 0; i < COUNT_OF(schemas); i++) {
            note_case("round %llu of %s", (unsigned long long)round, schemas[i]);
            struct walk walk = {{round}, round % 2 ? bytes : model_vocab(), .is_exact = round % 2};
            walk_schema(&walk, schemas[i], round);
        }
    }
    sampler_vocab_free(bytes);
}

static void structural_tags_end_in_time(void)
{
    static const char *const formats[] = {
        "{'type': 'tag', 'begin': '<think>', 'content': {'type': 'any_text', 'excludes': "
        "['</th>']},"
        " 'end': '</think>'}",
        "{'type': 'triggered_tags', 'triggers': ['<f'], 'at_least_one': true, 'tags': ["
        "{'begin': '<fa>', 'content': {'type': 'regex', 'pattern': '[0-9]{5}'}, 'end': '<|call|>'},"
        "{'begin': '<fb>', 'content': {'type': 'any_text'}, 'end': 'aab'}]}",
        "{'type': 'sequence', 'elements': [{'type': 'triggered_tags', 'triggers': ['a'], 'tags': "
        "[{'begin': 'a', 'content': {'type': 'json_schema', 'json_schema': {}}, 'end': '!'}]},"
        "{'type': 'const_string', 'value': 'and<|other|>'}]}",
    };
    for (uint64_t round = 0; round < test_rounds(10 * COUNT_OF(formats)); round++) {
        char source[MAX_TEXT];
        snprintf(source, sizeof source, "{'type': 'structural_tag', 'format': %s}",
                 formats[round % COUNT_OF(formats)]);
        note_case("round %llu of %s", (unsigned long long)round, source);
        sampler_chain *chain = new_constrained(SAMPLER_STRUCTURAL_TAG, source, NULL);
        struct walk walk = {{round}, .vocab = model_vocab()};
        assert_true(walk_to_the_end(&walk, sampler_stage_matcher(sampler_chain_stage(chain, 0))));
        sampler_chain_free(chain);
    }
}

static void turns_end_in_time(void)
{
    static const char *const requests[] = {
        "{" TOOLS "}",
        "{" TOOLS ", 'tool_choice': 'required'}",
        "{" TOOLS ", " JSON_ANSWER "}",
    };
    for (uint64_t round = 0; round < test_rounds(4 * COUNT_OF(requests)); round++) {
        for (size_t i = 0; i < COUNT_OF(format_samples); i++) {
            const struct format_sample *sample = &format_samples[i];
            note_case("round %llu of %s", (unsigned long long)round, sample->format);
            sampler_chain *chain = new_turn(sample->format, requests[round % COUNT_OF(requests)]);
            sampler_matcher *matcher = matcher_of(chain);
            struct walk walk = {{round}, .vocab = model_vocab()};

            /* It starts somewhere in the model's own text, which chance would seldom reach. */
            char text[MAX_TEXT];
            sampler_token tokens[MAX_TEXT];
            snprintf(text, sizeof text, "%s%sbrew%s%s", sample->reasoning ? sample->reasoning : "",
                     sample->before_name, sample->before_tea, sample->tea);
            size_t count = random_below(&walk.random, tokenize_marked(text, tokens, MAX_TEXT));
            for (size_t k = 0; k < count; k++)
                assert_ok(sampler_chain_accept(chain, tokens[k]));
            assert_true(walk_to_the_end(&walk, matcher));
            sampler_chain_free(chain);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(random_grammars_end_in_time), TEST(loops_end_in_time), TEST(schemas_end_in_time),
        TEST(structural_tags_end_in_time), TEST(turns_end_in_time),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
