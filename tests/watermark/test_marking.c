/* The stages that mark: the engines' own values, repeated contexts, and the rest of a chain. */
#include "support/grammar.h"
#include "support/rows.h"
#include "watermark/marks.h"

#define FOUR_LOGITS FLOATS(logf(0.4F), logf(0.3F), logf(0.2F), logf(0.1F))

static void gumbel_picks_what_the_engines_pick(void)
{
    sampler_chain *vllm = new_chain(5, 0, "watermark(42)");
    accept_all(vllm, TOKENS(1, 2, 3, 4));
    assert_int_equal(draw(vllm, FOUR_LOGITS), 1);
    assert_probs(vllm, FOUR_LOGITS, FLOATS(0, 1, 0, 0));
    sampler_chain_free(vllm);

    sampler_chain *sglang = new_chain(5, 0, "watermark(42, sglang=true)");
    assert_ok(sampler_chain_prompt(sglang, TOKENS(1, 2, 3, 4)));
    assert_probs(sglang, FOUR_LOGITS, FLOATS(1, 0, 0, 0));
    sampler_chain_free(sglang);
}

static void synthid_gives_the_probabilities_of_transformers(void)
{
    static const double expected[] = {0.2268, 0.1701, 0.2934, 0.3097};
    sampler_chain *chain = new_chain(5, 0, "synthid(11, 22, 33)");
    accept_all(chain, TOKENS(1, 2, 3, 4));
    float probs[4];
    assert_ok(sampler_chain_probs(chain, FOUR_LOGITS, probs));
    for (size_t i = 0; i < COUNT_OF(probs); i++)
        assert_near(probs[i], expected[i], 5e-5);
    sampler_chain_free(chain);
}

/* The hash of an even token and key 1 is even after four zeros, and that of an odd one is odd. */
static void synthid_takes_a_table(void)
{
    static const uint8_t table[] = {1, 0};
    sampler_chain *chain = new_marking_chain(
        4, 0, "", MARK(KEYS(1), .scheme = SYNTHID, .table = table, .table_size = 2));
    assert_probs(chain, FOUR_LOGITS, FLOATS(0.4F * 1.4F, 0.3F * 0.4F, 0.2F * 1.4F, 0.1F * 0.4F));
    sampler_chain_free(chain);
}

/* ---- Against the definitions, with each token's numbers from the detector ------------------- */

enum { WIDTH = 300 };

static void expect_gumbel(const sampler_watermark *mark, sampler_token *text, double *probs)
{
    sampler_token winner = 0;
    double best = -INFINITY;
    for (text[4] = 0; text[4] < WIDTH; text[4]++) {
        double value = log1p(-exp(-score_of_last(mark, text, 5))) / probs[text[4]];
        winner = value > best ? text[4] : winner;
        best = fmax(best, value);
    }
    for (sampler_token token = 0; token < WIDTH; token++)
        probs[token] = token == winner;
}

static void expect_synthid(sampler_watermark mark, sampler_token *text, double *probs)
{
    const uint64_t *end = mark.keys + mark.key_count;
    for (mark.key_count = 1; mark.keys < end; mark.keys++) {
        double g[WIDTH];
        double mean = 0;
        for (text[4] = 0; text[4] < WIDTH; text[4]++) {
            g[text[4]] = score_of_last(&mark, text, 5);
            mean += g[text[4]] * probs[text[4]];
        }
        for (size_t i = 0; i < WIDTH; i++)
            probs[i] *= 1 + g[i] - mean;
    }
}

static void no_shortcut_changes_a_result(void)
{
    struct random random = {1};
    for (size_t round = 0; round < test_rounds(150); round++) {
        note_case("round %zu", round);
        uint64_t keys[LAYERS];
        sampler_watermark mark = random_mark(&random, (int)(round % SCHEMES), keys);
        mark.table_size = 64 + random_below(&random, 3);
        float logits[WIDTH];
        float probs[WIDTH];
        fill_model_row(&random, logits, WIDTH);
        sampler_chain *chain = new_chain(WIDTH, 0, round % 2 ? "temperature(4)" : "");
        assert_ok(sampler_chain_probs(chain, logits, WIDTH, probs));
        double total = 0;
        double expected[WIDTH];
        for (size_t i = 0; i < WIDTH; i++)
            total += probs[i];
        for (size_t i = 0; i < WIDTH; i++)
            expected[i] = probs[i] / total;

        sampler_token text[5] = {1, 2, 3, (sampler_token)random_below(&random, WIDTH)};
        if (mark.scheme == SYNTHID)
            expect_synthid(mark, text, expected);
        else
            expect_gumbel(&mark, text, expected);
        assert_ok(sampler_chain_add_watermark(chain, &mark));
        accept_all(chain, text, 4);
        assert_ok(sampler_chain_probs(chain, logits, WIDTH, probs));
        double distance = 0;
        for (size_t i = 0; i < WIDTH; i++)
            distance += fabs(probs[i] - expected[i]) / 2;
        assert_near(distance, 0, 1e-5);
        sampler_chain_free(chain);
    }
}

/* Keys in a row are the hardest test of a hash. 33 is chi-square's 99.999th percentile here. */
static void over_keys_gumbel_leaves_the_distribution_unchanged(void)
{
    enum { KEYS_TRIED = 40000 };
    static const float probs[] = {0.5F, 0.002F, 0.25F, 0.15F, 0.07F, 0.02F, 0.008F};
    float logits[COUNT_OF(probs)];
    for (size_t i = 0; i < COUNT_OF(probs); i++)
        logits[i] = logf(probs[i]);

    for (int scheme = PHILOX; scheme <= MURMUR; scheme++) {
        double counts[COUNT_OF(probs)] = {0};
        sampler_chain *chain = new_chain(COUNT_OF(probs), 0, "");
        accept_all(chain, TOKENS(1, 2, 3, 4));
        for (uint64_t key = 0; key < KEYS_TRIED; key++) {
            assert_ok(sampler_chain_add_watermark(chain, MARK(KEYS(key), .scheme = scheme)));
            counts[draw(chain, logits, COUNT_OF(logits))]++;
            assert_ok(sampler_chain_remove(chain, 0));
        }
        double chi_square = 0;
        for (size_t i = 0; i < COUNT_OF(probs); i++)
            chi_square += pow(counts[i] - KEYS_TRIED * probs[i], 2) / (KEYS_TRIED * probs[i]);
        assert_near(chi_square, 0, 33);
        sampler_chain_free(chain);
    }
}

/* ---- Which steps are marked ----------------------------------------------------------------- */

enum { FLAT_WIDTH = 64, NO_TOKEN_YET = -2 };

static bool marks_next_step(sampler_chain *chain)
{
    static const float flat[FLAT_WIDTH];
    float probs[FLAT_WIDTH];
    assert_ok(sampler_chain_probs(chain, flat, FLAT_WIDTH, probs));
    for (size_t i = 1; i < FLAT_WIDTH; i++) {
        if (probs[i] != probs[0])
            return true;
    }
    return false;
}

/* The token `age` places before a step, as its context has it. The output starts at `start`. */
static sampler_token in_context(const sampler_watermark *mark, const sampler_token *tokens,
                                size_t start, size_t step, size_t age)
{
    if (mark->scheme == MURMUR)
        return age <= step ? tokens[step - age] : NO_TOKEN_YET;
    if (age <= step - start)
        return tokens[step - age];
    return mark->scheme == PHILOX ? -1 : 0;
}

static bool is_due_a_mark(const sampler_watermark *mark, sampler_history history)
{
    size_t now = history.count;
    size_t start = now;
    while (start > 0 && !history.is_prompt[start - 1])
        start--;
    size_t first = start + (mark->skips_start ? mark->context_width : 0);
    for (size_t step = first; step < now; step++) {
        bool is_same = mark->lookback > 0 && now - step <= (size_t)mark->lookback;
        for (size_t age = 1; age <= mark->context_width; age++)
            is_same &= in_context(mark, history.tokens, start, step, age) ==
                       in_context(mark, history.tokens, start, now, age);
        if (is_same)
            return false;
    }
    return now >= first;
}

static void a_step_is_marked_unless_its_context_has_come_lately(void)
{
    struct random random = {2};
    size_t outcomes[2] = {0};
    for (size_t round = 0; round < test_rounds(120); round++) {
        uint64_t keys[LAYERS];
        sampler_watermark mark = random_mark(&random, (int)(round % SCHEMES), keys);
        mark.context_width = random_size(&random, 7);
        mark.lookback = random_one_in(&random, 9) ? -1 : (int32_t)random_size(&random, 400);
        mark.skips_start = random_one_in(&random, 3);
        sampler_chain *chain = new_marking_chain(FLAT_WIDTH, 0, "", &mark);
        size_t letters = 2 + random_below(&random, 3);
        for (size_t step = 0; step < 300; step++) {
            note_case("round %zu, step %zu", round, step);
            bool is_due = is_due_a_mark(&mark, sampler_chain_history(chain));
            assert_int_equal(marks_next_step(chain), is_due);
            outcomes[is_due]++;
            sampler_token token = (sampler_token)random_below(&random, letters);
            assert_ok(random_one_in(&random, step < 3 ? 2 : 200)
                          ? sampler_chain_prompt(chain, &token, 1)
                          : sampler_chain_accept(chain, token));
        }
        sampler_chain_free(chain);
    }
    assert_true(outcomes[false] > 0 && outcomes[true] > 0);
}

/* So long an output gets an index, which has to follow rollbacks and growth. */
static void the_same_holds_in_a_long_output(void)
{
    struct random random = {5};
    for (size_t width = 1; width <= 4; width++) {
        size_t outcomes[2] = {0};
        const sampler_watermark *mark = MARK(KEYS(1), .context_width = width, .lookback = 1100);
        sampler_chain *chain = new_marking_chain(FLAT_WIDTH, 0, "", mark);
        assert_ok(sampler_chain_prompt(chain, TOKENS(1, 2, 3)));
        for (size_t step = 0; step < 2600; step++) {
            note_case("width %zu, step %zu", width, step);
            bool is_due = is_due_a_mark(mark, sampler_chain_history(chain));
            assert_int_equal(marks_next_step(chain), is_due);
            outcomes[is_due] += step > 1500;
            size_t letters = random_size(&random, random_size(&random, FLAT_WIDTH));
            assert_ok(sampler_chain_accept(chain, (sampler_token)random_below(&random, letters)));
            if (step % 50 == 49)
                assert_ok(sampler_chain_rollback(chain, 3));
        }
        assert_true(outcomes[false] > 0 && outcomes[true] > 0);
        sampler_chain_free(chain);
    }
}

/* ---- With the rest of a chain --------------------------------------------------------------- */

enum { BYTES = 257, TEXT_LENGTH = 120, DRAFT_LENGTH = 3 };

/* The row at each place, whatever came before. */
static const float *row_at_place(size_t place)
{
    static float rows[TEXT_LENGTH + 2 * DRAFT_LENGTH][BYTES];
    struct random random = {3};
    for (size_t i = 0; rows[COUNT_OF(rows) - 1][BYTES - 1] == 0; i++)
        rows[i / BYTES][i % BYTES] = (float)random_normal(&random);
    return rows[place];
}

static sampler_chain *new_constrained_chain(const sampler_watermark *mark)
{
    static const char letters[] = "[a-z]{200}";
    sampler_vocab *vocab = new_byte_vocab();
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, SAMPLER_REGEX, letters, strlen(letters), NULL, NULL);
    sampler_chain *chain = new_chain(BYTES, 7, "");
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    assert_ok(sampler_chain_parse(chain, "top_k(10)"));
    if (mark)
        assert_ok(sampler_chain_add_watermark(chain, mark));
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return chain;
}

/* The drafter knows nothing of the watermark. Returns how many of its tokens passed. */
static size_t verify_one_draft(sampler_chain *chain, sampler_chain *drafter,
                               sampler_verification method)
{
    size_t place = sampler_chain_history(chain).count;
    sampler_token tokens[DRAFT_LENGTH];
    float probs[DRAFT_LENGTH][BYTES];
    sampler_distribution drawn_from[DRAFT_LENGTH];
    for (size_t i = 0; i < DRAFT_LENGTH; i++) {
        assert_ok(sampler_chain_probs(drafter, row_at_place(place + i), BYTES, probs[i]));
        tokens[i] = draw(drafter, row_at_place(place + i), BYTES);
        drawn_from[i] = (sampler_distribution){probs[i], NULL, BYTES};
    }
    sampler_token emitted[DRAFT_LENGTH + 1];
    size_t count = 0;
    assert_ok(sampler_chain_verify(
        chain, ROW(.logits = row_at_place(place), .count = BYTES), BYTES,
        DRAFT(.tokens = tokens, .count = DRAFT_LENGTH, .method = method, .drawn_from = drawn_from),
        emitted, &count));
    return count - 1;
}

/* Gumbel even gives the very text that it gives without drafts. */
static void the_mark_survives_a_grammar_a_filter_and_drafts(void)
{
    struct random random = {4};
    for (int scheme = 0; scheme < SCHEMES; scheme++) {
        uint64_t keys[LAYERS];
        sampler_watermark mark = random_mark(&random, scheme, keys);
        sampler_chain *plain = new_constrained_chain(&mark);
        for (size_t place = 0; place < TEXT_LENGTH; place++)
            draw_and_accept(plain, row_at_place(place), BYTES);
        assert_true(detect(&mark, sampler_chain_history(plain)).p_value < 1e-9);

        for (int method = SAMPLER_VERIFY_REJECTION; method <= SAMPLER_VERIFY_BLOCK; method++) {
            note_case("scheme %d, method %d", scheme, method);
            sampler_chain *chain = new_constrained_chain(&mark);
            sampler_chain *drafter = new_constrained_chain(NULL);
            size_t passed = 0;
            while (sampler_chain_history(chain).count < TEXT_LENGTH)
                passed += verify_one_draft(chain, drafter, method);
            sampler_history text = sampler_chain_history(chain);
            assert_true(passed > 0 && detect(&mark, text).p_value < 1e-9);
            if (scheme != SYNTHID)
                assert_memory_equal(text.tokens, sampler_chain_history(plain).tokens,
                                    TEXT_LENGTH * sizeof *text.tokens);
            sampler_chain_free(drafter);
            sampler_chain_free(chain);
        }
        sampler_chain_free(plain);
    }
}

static void a_list_is_enough_where_the_rest_cannot_win(void)
{
    sampler_rest rest = {.max = -30, .log_sum = NAN, .raw_log_sum = NAN};
    const sampler_row *row = ROW(.logits = (const float[]){-1.6F, -1.2F, -0.9F}, .count = 3,
                                 .tokens = (const sampler_token[]){2, 1, 0}, .rest = &rest);
    sampler_chain *chain = new_chain(1000, 0, "watermark(42)");
    accept_all(chain, TOKENS(1, 2, 3, 4));
    assert_int_equal(sample_row(chain, row, NULL).token, 1);

    rest.max = -5;
    sampler_result result = {.size = sizeof result};
    assert_status(sampler_chain_sample_row(chain, row, NULL, &result), SAMPLER_ERROR_NEED_FULL_ROW);
    assert_ok(sampler_chain_insert(chain, 0, new_stage(1000, "top_k(3)")));
    assert_int_equal(sample_row(chain, row, NULL).token, 1);
    sampler_chain_free(chain);
}

static void clones_and_copies_have_the_key(void)
{
    static const char *const texts[] = {"watermark(1)", "watermark(2, sglang=true)",
                                        "synthid(3, 4)", "synthid(5)", "watermark(6)"};
    sampler_chain *copy = new_chain(BYTES, 0, "");
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        sampler_chain *chain = new_chain(BYTES, 0, texts[i]);
        sampler_chain *clone = sampler_chain_clone(chain);
        assert_ok(sampler_chain_copy(copy, chain));
        for (size_t place = 0; place < 20; place++) {
            sampler_token token = draw_and_accept(chain, row_at_place(place), BYTES);
            assert_int_equal(draw_and_accept(clone, row_at_place(place), BYTES), token);
            assert_int_equal(draw_and_accept(copy, row_at_place(place), BYTES), token);
        }
        sampler_chain_free(clone);
        sampler_chain_free(chain);
    }
    sampler_chain_free(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(gumbel_picks_what_the_engines_pick),
        TEST(synthid_gives_the_probabilities_of_transformers),
        TEST(synthid_takes_a_table),
        TEST(no_shortcut_changes_a_result),
        TEST(over_keys_gumbel_leaves_the_distribution_unchanged),
        TEST(a_step_is_marked_unless_its_context_has_come_lately),
        TEST(the_same_holds_in_a_long_output),
        TEST(the_mark_survives_a_grammar_a_filter_and_drafts),
        TEST(a_list_is_enough_where_the_rest_cannot_win),
        TEST(clones_and_copies_have_the_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
