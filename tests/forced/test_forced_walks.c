/* Forced tokens along random walks, on random grammars, vocabularies, bans and tokenizers. */
#include "property/grammars.h"
#include "reference/source.h"
#include "support/grammar.h"

enum { CASES = 1500, STEPS = 12, MAX_VOCAB = 256, MAX_RUN = 24, MAX_FORCED = 256 };

/* A walk ends at a longer token, after a few of which an ambiguous grammar runs out of work. */
enum { LONGEST_STEP = 16 };

struct scene {
    struct random random;
    struct vocabulary vocabulary;
    sampler_chain *chain;
    sampler_chain *unasked; /* takes the same steps, and is never asked for forced tokens */
    sampler_token banned;
    size_t forced_tokens;
};

struct run {
    sampler_token tokens[MAX_RUN];
    size_t count;
};

static const float level_logits[MAX_VOCAB];

static bool starts_with(sampler_text text, sampler_piece piece)
{
    return piece.length <= text.length && memcmp(text.bytes, piece.bytes, piece.length) == 0;
}

/* Takes any token that fits, special ones too, and now and then one that does not. */
static size_t tokenize_erratically(void *context, sampler_text text, sampler_token *tokens,
                                   size_t capacity)
{
    const struct vocabulary *vocabulary = context;
    struct random random = {text.length};
    size_t count = 0;
    for (size_t tries = 0; text.length > 0 && count < capacity && tries < 100000; tries++) {
        size_t token = random_below(&random, vocabulary->count);
        sampler_piece piece = vocabulary->pieces[token];
        if (piece.length == 0 || !(starts_with(text, piece) || random_one_in(&random, 2000)))
            continue;
        tokens[count++] = (sampler_token)token;
        size_t length = piece.length < text.length ? piece.length : text.length;
        text = (sampler_text){text.bytes + length, text.length - length};
    }
    return count;
}

/* The token is the start of the forced bytes or, without any, the only one that is not text. */
static void check_is_forced(const struct scene *scene, sampler_matcher *matcher,
                            sampler_token token)
{
    char bytes[MAX_FORCED];
    sampler_text forced = {bytes, 0};
    assert_ok(sampler_matcher_forced(matcher, bytes, sizeof bytes, &forced.length));
    sampler_piece piece = scene->vocabulary.pieces[token];
    if (forced.length > 0) {
        assert_true(piece.flags == 0 && piece.length > 0 && starts_with(forced, piece));
        return;
    }
    for (sampler_token other = 0; (size_t)other < scene->vocabulary.count; other++) {
        if (other == token || sampler_matcher_check(matcher, other) != SAMPLER_OK)
            continue;
        sampler_piece rival = scene->vocabulary.pieces[other];
        assert_int_equal(rival.flags, 0);
        assert_memory_equal(rival.bytes, piece.bytes,
                            rival.length < piece.length ? rival.length : piece.length);
    }
}

/* Before the last token of a run, no token is allowed that would run past a short forced text. */
static void check_is_settled(const struct scene *scene, sampler_matcher *matcher)
{
    enum { SURELY_LOOKED_AT = 4 };
    char bytes[MAX_FORCED];
    size_t length;
    assert_ok(sampler_matcher_forced(matcher, bytes, sizeof bytes, &length));
    for (size_t token = 0; token < scene->vocabulary.count; token++) {
        if (length > 0 && length <= SURELY_LOOKED_AT &&
            scene->vocabulary.pieces[token].length > length)
            assert_status(sampler_matcher_check(matcher, (sampler_token)token),
                          SAMPLER_ERROR_REJECTED);
    }
}

static void check_run(struct scene *scene)
{
    sampler_tokenize_fn *tokenize = random_one_in(&scene->random, 2) ? tokenize_erratically : NULL;
    sampler_matcher *matcher = sampler_stage_matcher(sampler_chain_stage(scene->chain, 0));
    struct run free_run;
    struct run run;
    assert_ok(sampler_matcher_forced_tokens(matcher, tokenize, &scene->vocabulary, free_run.tokens,
                                            MAX_RUN, &free_run.count));
    assert_ok(sampler_chain_forced(scene->chain, tokenize, &scene->vocabulary, run.tokens, MAX_RUN,
                                   &run.count));
    size_t before_ban = 0;
    while (before_ban < free_run.count && free_run.tokens[before_ban] != scene->banned)
        before_ban++;
    assert_int_equal(run.count, before_ban);
    assert_memory_equal(run.tokens, free_run.tokens, run.count * sizeof *run.tokens);

    sampler_matcher *follower = sampler_matcher_clone(matcher);
    for (size_t i = 0; i < free_run.count; i++) {
        check_is_forced(scene, follower, free_run.tokens[i]);
        if (i + 1 == free_run.count && free_run.count < MAX_RUN)
            check_is_settled(scene, follower);
        assert_ok(sampler_matcher_accept(follower, free_run.tokens[i]));
    }
    sampler_matcher_free(follower);
    scene->forced_tokens += run.count;
}

/* Asks between two draws, where the random position and a selector's note could be lost. */
static bool take_step(struct scene *scene)
{
    sampler_token token = SAMPLER_NO_TOKEN;
    for (int attempt = 0; attempt < 2; attempt++) {
        check_run(scene);
        sampler_token expected;
        sampler_status status =
            sampler_chain_sample(scene->unasked, level_logits, MAX_VOCAB, &expected);
        assert_status(sampler_chain_sample(scene->chain, level_logits, MAX_VOCAB, &token), status);
        if (status != SAMPLER_OK)
            return false;
        assert_int_equal(token, expected);
    }
    assert_ok(sampler_chain_accept(scene->chain, token));
    assert_ok(sampler_chain_accept(scene->unasked, token));
    return scene->vocabulary.pieces[token].length <= LONGEST_STEP;
}

/* Random expressions force little, so some characters are put between two of them. */
static sampler_grammar *new_forcing_grammar(struct scene *scene)
{
    struct random *random = &scene->random;
    struct grammar_plan plan = {.most_rules = 2,
                                .tokens = random_one_in(random, 3) ? &scene->vocabulary : NULL};
    struct tree *tree = new_tree();
    const struct node *body = random_expression(random, tree, plan);
    for (size_t i = random_below(random, 12); i > 0; i--) {
        const struct node *more = tree_char(tree, random_char(random));
        body = random_one_in(random, 2) ? tree_then(tree, more, body) : tree_then(tree, body, more);
    }
    tree_root(tree)->first = body;
    char *source = new_source(tree, SAMPLER_GBNF);
    sampler_grammar *grammar = sampler_grammar_new(scene->vocabulary.vocab, SAMPLER_GBNF, source,
                                                   strlen(source), NULL, NULL);
    free(source);
    free(tree);
    return grammar;
}

static size_t walk_case(uint64_t seed)
{
    note_case("seed %llu", (unsigned long long)seed);
    struct scene scene = {.random = {seed}};
    scene.vocabulary = small_vocabulary(&scene.random);
    assert_true(scene.vocabulary.count <= MAX_VOCAB);
    scene.banned = (sampler_token)random_below(&scene.random, scene.vocabulary.count);
    sampler_grammar *grammar = new_forcing_grammar(&scene);
    if (grammar) {
        scene.chain = new_chain(scene.vocabulary.count, seed, "");
        assert_ok(sampler_chain_add_grammar(scene.chain, grammar));
        assert_ok(sampler_chain_add_bias(scene.chain, &scene.banned, &(float){-INFINITY}, 1));
        assert_ok(sampler_chain_parse(scene.chain, "repetition(1.5) | mirostat_v2(8, 0.1)"));
        scene.unasked = sampler_chain_clone(scene.chain);
        for (size_t step = 0; step < STEPS && take_step(&scene); step++) {
        }
    }
    sampler_chain_free(scene.unasked);
    sampler_chain_free(scene.chain);
    sampler_grammar_free(grammar);
    vocabulary_free(&scene.vocabulary);
    return scene.forced_tokens;
}

static void forced_tokens_are_forced_allowed_and_leave_no_trace(void)
{
    size_t forced_tokens = 0;
    for (uint64_t seed = 0; seed < test_rounds(CASES); seed++)
        forced_tokens += walk_case(seed);
    note_case("too little was forced");
    assert_true(forced_tokens > test_rounds(CASES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(forced_tokens_are_forced_allowed_and_leave_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
