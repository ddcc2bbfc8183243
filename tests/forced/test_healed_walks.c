/*
 * Healed chains along random walks. The judge is the same grammar over single bytes, which is given
 * the prefill and then the output without its healed start.
 */
#include "property/grammars.h"
#include "reference/source.h"
#include "support/grammar.h"

enum { CASES = 600, STEPS = 6, PROMPT_TOKENS = 5, MAX_VOCAB = 256, MAX_BYTES = 4096 };

/* A walk ends at a longer token, after a few of which an ambiguous grammar runs out of work. */
enum { LONGEST_STEP = 16 };

struct bytes {
    char bytes[MAX_BYTES];
    size_t length;
};

struct scene {
    struct random random;
    struct vocabulary vocabulary;
    sampler_chain *chain;
    sampler_grammar *judge; /* NULL if the chain has no grammar */
    bool has_free_text;
    struct bytes prefill, healed;
};

static void append(struct bytes *to, const char *bytes, size_t length)
{
    assert_true(to->length + length <= MAX_BYTES);
    memcpy(to->bytes + to->length, bytes, length);
    to->length += length;
}

static void append_token(const struct scene *scene, struct bytes *to, sampler_token token)
{
    append(to, scene->vocabulary.pieces[token].bytes, scene->vocabulary.pieces[token].length);
}

static bool is_text(const struct scene *scene, size_t token)
{
    return scene->vocabulary.pieces[token].flags == 0 && scene->vocabulary.pieces[token].length > 0;
}

static bool may_be_output(const struct scene *scene, const struct bytes *output)
{
    size_t shared = output->length < scene->healed.length ? output->length : scene->healed.length;
    if (memcmp(output->bytes, scene->healed.bytes, shared) != 0)
        return false;
    struct bytes read = scene->prefill;
    append(&read, output->bytes + shared, output->length - shared);
    return !scene->judge || fitting_length(scene->judge, read.bytes, read.length) == read.length;
}

/* Compares the mask and the check with the judge. Returns an allowed text token, if any. */
static sampler_token check_step(struct scene *scene)
{
    static const float logits[MAX_VOCAB];
    float probs[MAX_VOCAB] = {0};
    sampler_status status = sampler_chain_probs(scene->chain, logits, MAX_VOCAB, probs);
    assert_true(status == SAMPLER_OK || status == SAMPLER_ERROR_NO_CANDIDATE);

    struct bytes output = {.length = 0};
    sampler_history history = sampler_chain_history(scene->chain);
    for (size_t i = 0; i < history.count; i++) {
        if (!history.is_prompt[i])
            append_token(scene, &output, history.tokens[i]);
    }

    sampler_token chosen = SAMPLER_NO_TOKEN;
    size_t allowed = 0;
    for (sampler_token token = 0; (size_t)token < scene->vocabulary.count; token++) {
        struct bytes longer = output;
        append_token(scene, &longer, token);
        if (is_text(scene, (size_t)token))
            assert_int_equal(probs[token] > 0, may_be_output(scene, &longer));
        else if (output.length < scene->healed.length)
            assert_false(probs[token] > 0);

        status = sampler_chain_accept(scene->chain, token);
        assert_status(status, probs[token] > 0 ? SAMPLER_OK : SAMPLER_ERROR_REJECTED);
        assert_ok(sampler_chain_rollback(scene->chain, status == SAMPLER_OK));
        if (probs[token] > 0 && is_text(scene, (size_t)token) &&
            random_one_in(&scene->random, ++allowed))
            chosen = token;
    }
    return chosen;
}

static void add_grammar(struct scene *scene)
{
    struct random *random = &scene->random;
    struct tree *tree = new_tree();
    tree_root(tree)->first =
        random_expression(random, tree, (struct grammar_plan){.most_rules = 2});
    char *source = new_source(tree, SAMPLER_GBNF);

    sampler_trigger trigger = {.kind = SAMPLER_TRIGGER_STRING, .text = TEXT("a")};
    sampler_grammar_options options = {.size = sizeof options, .literals_are_text = true};
    options.strip_leading_space = random_one_in(random, 4);
    if (random_one_in(random, 4)) {
        trigger.flags = SAMPLER_TRIGGER_MARKER;
        options.triggers = &trigger;
        options.trigger_count = 1;
        scene->has_free_text = true;
        options.resume = random_one_in(random, 2);
    }
    sampler_grammar *grammar = sampler_grammar_new(scene->vocabulary.vocab, SAMPLER_GBNF, source,
                                                   strlen(source), &options, NULL);
    if (grammar) {
        assert_ok(sampler_chain_add_grammar(scene->chain, grammar));
        scene->judge = new_byte_grammar(SAMPLER_GBNF, source, &options);
    }
    sampler_grammar_free(grammar);
    free(source);
    free(tree);
}

static void add_prefill(struct scene *scene)
{
    for (size_t tries = random_below(&scene->random, 4); tries > 0; tries--) {
        struct bytes longer = scene->prefill;
        append(&longer, &"abc "[random_below(&scene->random, 4)], 1);
        bool fits = fitting_length(scene->judge, longer.bytes, longer.length) == longer.length;
        assert_status(
            sampler_chain_prefill(scene->chain, (sampler_text){longer.bytes, longer.length}),
            fits ? SAMPLER_OK : SAMPLER_ERROR_REJECTED);
        if (fits)
            scene->prefill = longer;
    }
}

static void heal_random_prompt(struct scene *scene)
{
    sampler_token prompt[PROMPT_TOKENS];
    for (size_t i = 0; i < PROMPT_TOKENS; i++)
        prompt[i] = (sampler_token)random_size(&scene->random, scene->vocabulary.count) - 1;
    size_t dropped;
    assert_ok(
        sampler_chain_heal(scene->chain, scene->vocabulary.vocab, prompt, PROMPT_TOKENS, &dropped));
    for (size_t i = PROMPT_TOKENS - dropped; i < PROMPT_TOKENS; i++)
        append_token(scene, &scene->healed, prompt[i]);
}

static void walk(struct scene *scene)
{
    for (size_t step = 0; step < STEPS; step++) {
        sampler_token token = check_step(scene);
        if (token == SAMPLER_NO_TOKEN || scene->vocabulary.pieces[token].length > LONGEST_STEP)
            return;
        assert_ok(sampler_chain_accept(scene->chain, token));
        if (random_one_in(&scene->random, 4)) {
            sampler_chain *clone = sampler_chain_clone(scene->chain);
            sampler_chain_free(scene->chain);
            scene->chain = clone;
        }
    }
}

/* Returns whether anything was dropped. */
static bool check_case(uint64_t seed)
{
    note_case("seed %llu", (unsigned long long)seed);
    struct scene scene = {.random = {seed}};
    scene.vocabulary = small_vocabulary(&scene.random);
    assert_true(scene.vocabulary.count <= MAX_VOCAB);
    scene.chain = new_chain(scene.vocabulary.count, seed, "");
    if (!random_one_in(&scene.random, 4))
        add_grammar(&scene);

    /* Free text would read some letters as a special token, which the judge does not have. */
    if (scene.judge && !scene.has_free_text)
        add_prefill(&scene);
    heal_random_prompt(&scene);
    bool has_dropped = scene.healed.length > 0;
    walk(&scene);

    assert_ok(sampler_chain_reset(scene.chain));
    scene.healed.length = 0;
    check_step(&scene);
    sampler_chain_free(scene.chain);
    sampler_grammar_free(scene.judge);
    vocabulary_free(&scene.vocabulary);
    return has_dropped;
}

static void a_healed_chain_allows_just_the_bytes_and_then_the_grammar(void)
{
    size_t healed_cases = 0;
    for (uint64_t seed = 0; seed < test_rounds(CASES); seed++)
        healed_cases += check_case(seed);
    note_case("too little was dropped");
    assert_true(healed_cases > test_rounds(CASES) / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_healed_chain_allows_just_the_bytes_and_then_the_grammar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
