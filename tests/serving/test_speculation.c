/*
 * Speculative output follows the target's distribution. Two small models, whose logits depend on
 * the last token, write short texts; their frequencies are tested against the exact probabilities.
 * The draft has the target's seed, which would bias a verifier that shared its random numbers.
 */
#include "support/grammar.h"
#include "support/random.h"
#include "support/serving.h"

enum { LETTERS = 4, VOCAB = LETTERS + 1, LENGTH = 3, TEXTS = 64, DRAFT_LENGTH = 2 };

/* By the last token; the first row also starts a text. The grammar never lets the text end. */
static const float target_model[LETTERS][VOCAB] = {
    {1.0F, 0.2F, 0.6F, -0.4F, 2},
    {0.3F, 0.9F, -0.2F, 0.5F, 2},
    {-0.5F, 0.4F, 0.8F, 1.1F, 2},
    {0.7F, -0.1F, 0.3F, 0.2F, 2},
};
static const float draft_model[LETTERS][VOCAB] = {
    {0.1F, 1.2F, 0.4F, 0.3F, -INFINITY},
    {0.9F, 0.8F, 0.5F, -1.0F, -INFINITY},
    {0.5F, -0.6F, 1.0F, 0.2F, -INFINITY},
    {-0.3F, 0.6F, 0.1F, 0.9F, -INFINITY},
};

enum draft_kind { DENSE, SPARSE, UNKNOWN, GREEDY, DRAFT_KINDS };

static const float *next_row(const float model[LETTERS][VOCAB], const sampler_chain *chain)
{
    sampler_history history = sampler_chain_history(chain);
    return model[history.count ? history.tokens[history.count - 1] : 0];
}

/* No "d" may follow an "a", which the draft does not know. */
static sampler_chain *new_target(const char *text)
{
    sampler_vocab *vocab = new_vocab(STRINGS("a", "b", "c", "d"));
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_REGEX, "([bcd]|a+[bc]){100}", NULL);
    sampler_chain *chain = new_chain(VOCAB, 0, "");
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    assert_ok(sampler_chain_parse(chain, text));
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return chain;
}

/* Each token is forced as a draw, so that a selector with state moves as it would. */
static double exact_probability(sampler_chain *target, size_t text)
{
    double probability = 1;
    assert_ok(sampler_chain_reset(target));
    for (size_t i = 0; i < LENGTH; i++, text /= LETTERS) {
        sampler_row *row = ROW(.logits = next_row(target_model, target), .count = VOCAB);
        size_t letter = text % LETTERS;
        float probs[VOCAB];
        assert_ok(sampler_chain_probs_row(target, row, probs));
        probability *= probs[letter];
        if (probability == 0)
            break;

        double middle = probs[letter] / 2;
        for (size_t before = 0; before < letter; before++)
            middle += probs[before];
        assert_int_equal(sample_row(target, row, ASKING(.random = &middle)).token, letter);
        assert_ok(sampler_chain_accept(target, (sampler_token)letter));
    }
    return probability;
}

static void speculate_once(sampler_chain *target, sampler_chain *drafter, enum draft_kind kind,
                           sampler_verification method)
{
    float rows[DRAFT_LENGTH + 1][VOCAB];
    float probs[DRAFT_LENGTH][VOCAB];
    sampler_token ids[DRAFT_LENGTH][VOCAB];
    sampler_distribution drawn_from[DRAFT_LENGTH];
    sampler_token tokens[DRAFT_LENGTH];
    for (size_t i = 0; i < DRAFT_LENGTH; i++) {
        const float *logits = next_row(draft_model, drafter);
        memcpy(rows[i], next_row(target_model, drafter), sizeof rows[i]);
        drawn_from[i] = (sampler_distribution){probs[i], NULL, VOCAB};
        assert_ok(sampler_chain_probs(drafter, logits, VOCAB, probs[i]));
        if (kind == SPARSE) {
            sampler_candidate best[VOCAB];
            drawn_from[i].tokens = ids[i];
            assert_ok(sampler_chain_candidates(drafter, logits, VOCAB, best, VOCAB,
                                               &drawn_from[i].count));
            for (size_t rank = 0; rank < drawn_from[i].count; rank++) {
                ids[i][rank] = best[rank].token;
                probs[i][rank] = best[rank].prob;
            }
        }
        tokens[i] = draw_and_accept(drafter, logits, VOCAB);
    }
    memcpy(rows[DRAFT_LENGTH], next_row(target_model, drafter), sizeof rows[0]);

    sampler_token emitted[DRAFT_LENGTH + 1];
    size_t count;
    sampler_draft *draft = DRAFT(.tokens = tokens, .count = DRAFT_LENGTH, .method = method,
                                 .drawn_from = kind <= SPARSE ? drawn_from : NULL);
    assert_ok(sampler_chain_verify(target, ROW(.logits = rows, .count = VOCAB), VOCAB, draft,
                                   emitted, &count));
    assert_ok(sampler_chain_rollback(drafter, DRAFT_LENGTH));
    for (size_t i = 0; i < count; i++)
        assert_ok(sampler_chain_accept(drafter, emitted[i]));
}

static size_t write_text(sampler_chain *target, sampler_chain *drafter, enum draft_kind kind,
                         sampler_verification method, uint64_t seed)
{
    assert_ok(sampler_chain_reset(target));
    assert_ok(sampler_chain_reset(drafter));
    assert_ok(sampler_chain_reseed(target, seed));
    assert_ok(sampler_chain_reseed(drafter, seed));
    while (sampler_chain_history(target).count < LENGTH)
        speculate_once(target, drafter, kind, method);

    size_t text = 0;
    for (size_t i = LENGTH; i-- > 0;)
        text = text * LETTERS + (size_t)sampler_chain_history(target).tokens[i];
    return text;
}

/* Pearson's test, with the rare texts pooled. The bound is passed by chance once in a million. */
static void check_frequencies(const double seen[TEXTS], const double expected[TEXTS])
{
    double statistic = 0;
    double freedom = 0;
    double rare_seen = 0;
    double rare_expected = 0;
    for (size_t text = 0; text < TEXTS; text++) {
        assert_true(expected[text] > 0 || seen[text] == 0);
        if (expected[text] < 10) {
            rare_seen += seen[text];
            rare_expected += expected[text];
        } else {
            statistic += pow(seen[text] - expected[text], 2) / expected[text];
            freedom++;
        }
    }
    statistic += pow(rare_seen - rare_expected, 2) / fmax(rare_expected, 10);

    /* Wilson and Hilferty: the cube root of the statistic is nearly normal. */
    double variance = 2 / (9 * freedom);
    assert_near(statistic, 0, freedom * pow(1 - variance + 4.75 * sqrt(variance), 3));
}

static void check_target(const char *text, sampler_verification method)
{
    static const char *const drafters[DRAFT_KINDS] = {"dist", "top_k(3)", "dist", "greedy"};
    size_t runs = 1000 + test_rounds(9000);
    sampler_chain *target = new_target(text);
    double expected[TEXTS];
    for (size_t i = 0; i < TEXTS; i++)
        expected[i] = (double)runs * exact_probability(target, i);

    for (enum draft_kind kind = DENSE; kind < DRAFT_KINDS; kind++) {
        note_case("%s, with drafts of kind %d", text, (int)kind);
        sampler_chain *drafter = new_chain(VOCAB, 0, drafters[kind]);
        double seen[TEXTS] = {0};
        for (uint64_t seed = 0; seed < runs; seed++)
            seen[write_text(target, drafter, kind, method, seed)]++;
        check_frequencies(seen, expected);
        sampler_chain_free(drafter);
    }
    sampler_chain_free(target);
}

#define PENALTIES "repetition(1.5) | freq_presence(0.4, 0.2)"

static void rejection_follows_the_target(void)
{
    check_target(PENALTIES " | temperature(0.9)", SAMPLER_VERIFY_REJECTION);
    check_target(PENALTIES " | top_k(3) | dist", SAMPLER_VERIFY_REJECTION);
}

static void matching_follows_the_target(void)
{
    check_target(PENALTIES " | top_p(0.9)", SAMPLER_VERIFY_MATCH);
}

static void rejection_follows_a_selector_with_state(void)
{
    check_target(PENALTIES " | mirostat_v2(1.4, 0.9)", SAMPLER_VERIFY_REJECTION);
    check_target(PENALTIES " | adaptive_p(0.3, 0.2)", SAMPLER_VERIFY_REJECTION);
}

static void blocks_follow_the_target(void)
{
    check_target(PENALTIES " | temperature(0.9)", SAMPLER_VERIFY_BLOCK);
    check_target(PENALTIES " | top_k(3) | mirostat_v2(1.4, 0.9)", SAMPLER_VERIFY_BLOCK);
}

/* ---- With one distribution at every step ---------------------------------------------------- */

enum { COIN_DRAFT = 2, COIN_TEXTS = 8 };

/*
 * Writes three tokens under a row of (1/4, 3/4), from drafts drawn by (3/4, 1/4). Returns the mean
 * number of tokens kept of the first draft.
 */
static double toss_coins(const char *text, sampler_verification method, size_t runs, double *seen)
{
    static const float row[] = {0, 1.0986123F};
    static const float probs[] = {0.75F, 0.25F};
    static const sampler_distribution drawn_from[] = {{probs, NULL, 2}, {probs, NULL, 2}};
    sampler_chain *chain = new_chain(2, 0, text);
    struct random random = {1};
    size_t kept = 0;
    for (uint64_t seed = 0; seed < runs; seed++) {
        assert_ok(sampler_chain_reset(chain));
        assert_ok(sampler_chain_reseed(chain, seed));
        for (size_t length = 0, count; length < LENGTH; length += count) {
            sampler_token tokens[] = {random_one_in(&random, 4), random_one_in(&random, 4)};
            sampler_token emitted[COIN_DRAFT + 1];
            sampler_draft *draft = DRAFT(.tokens = tokens, .count = COIN_DRAFT, .method = method,
                                         .drawn_from = drawn_from);
            assert_ok(sampler_chain_verify(chain, ROW(.logits = row, .count = 2), 0, draft, emitted,
                                           &count));
            kept += length == 0 ? count - 1 : 0;
        }
        const sampler_token *written = sampler_chain_history(chain).tokens;
        seen[written[0] + 2 * written[1] + 4 * written[2]]++;
    }
    sampler_chain_free(chain);
    return (double)kept / (double)runs;
}

static void check_coins(const char *text, sampler_verification method, double heads, double kept)
{
    size_t runs = 20000 + test_rounds(80000);
    double seen[TEXTS] = {0};
    double expected[TEXTS] = {0};
    for (size_t i = 0; i < COIN_TEXTS; i++) {
        expected[i] = (double)runs;
        for (size_t bit = 0; bit < LENGTH; bit++)
            expected[i] *= i >> bit & 1 ? heads : 1 - heads;
    }
    double mean_kept = toss_coins(text, method, runs, seen);
    check_frequencies(seen, expected);
    if (!isnan(kept))
        assert_near(mean_kept, kept, 5 / sqrt((double)runs));
}

static void blocks_keep_more_than_rejection_does(void)
{
    check_coins("dist", SAMPLER_VERIFY_REJECTION, 0.75, 3.0 / 4);
    check_coins("dist", SAMPLER_VERIFY_BLOCK, 0.75, 7.0 / 8);
}

/* A row that the walk saw and did not emit must meet new random numbers in the next call. */
static void blocks_follow_a_stage_that_uses_chance(void)
{
    check_coins("xtc(0.5, threshold=0.2)", SAMPLER_VERIFY_BLOCK, 0.375, NAN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rejection_follows_the_target),
        TEST(matching_follows_the_target),
        TEST(rejection_follows_a_selector_with_state),
        TEST(blocks_follow_the_target),
        TEST(blocks_keep_more_than_rejection_does),
        TEST(blocks_follow_a_stage_that_uses_chance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
