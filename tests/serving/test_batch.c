/* Batches and shared workspaces give what each sequence would get alone. */
#include "support/grammar.h"
#include "support/heap.h"
#include "support/rows.h"
#include "support/serving.h"

#include <pthread.h>

enum { SEQUENCES = 12, WIDTH = 700, STRIDE = WIDTH + 3, THREADS = 3 };

static const char *const chain_texts[] = {
    "repetition(1.1) | top_k(40) | top_p(0.95) | temperature(0.8)",
    "typical(0.9)",
    "mirostat_v1",
    "tail_free(0.9) | greedy",
};

/* Each sequence twice, with a row for the step in hand. All share one grammar. */
struct sequences {
    sampler_chain *batched[SEQUENCES], *alone[SEQUENCES];
    uint16_t halves[SEQUENCES * STRIDE];
    float floats[SEQUENCES][WIDTH];
    sampler_token tokens[SEQUENCES];
    sampler_status statuses[SEQUENCES];
};

static struct sequences *new_sequences(void)
{
    struct sequences *all = new_array(1, sizeof *all);
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, "([a-z]{1,3}[0-9]){100000}", NULL);
    for (size_t i = 0; i < SEQUENCES; i++) {
        all->alone[i] = new_chain(WIDTH - i, i, "");
        if (i % 3 == 0)
            assert_ok(sampler_chain_add_grammar(all->alone[i], grammar));
        assert_ok(sampler_chain_parse(all->alone[i], chain_texts[i % COUNT_OF(chain_texts)]));
        all->batched[i] = sampler_chain_clone(all->alone[i]);
    }
    sampler_grammar_free(grammar);
    return all;
}

static void sequences_free(struct sequences *all)
{
    for (size_t i = 0; i < SEQUENCES; i++) {
        sampler_chain_free(all->batched[i]);
        sampler_chain_free(all->alone[i]);
    }
    free(all);
}

static void write_rows(struct sequences *all, uint64_t seed)
{
    struct random random = {seed};
    for (size_t i = 0; i < SEQUENCES; i++) {
        fill_model_row(&random, all->floats[i], WIDTH);
        for (size_t token = 0; token < WIDTH; token++) {
            uint16_t half = to_half(SAMPLER_F16, all->floats[i][token]);
            all->halves[i * STRIDE + token] = half;
            all->floats[i][token] = half_value(SAMPLER_F16, half);
        }
    }
}

static void check_and_accept(struct sequences *all)
{
    for (size_t i = 0; i < SEQUENCES; i++) {
        assert_ok(all->statuses[i]);
        assert_int_equal(all->tokens[i], draw_and_accept(all->alone[i], all->floats[i], WIDTH));
        assert_ok(sampler_chain_accept(all->batched[i], all->tokens[i]));
    }
}

struct share {
    struct sequences *all;
    size_t first, count;
    sampler_workspace *workspace;
};

static void *sample_share(void *argument)
{
    const struct share *share = argument;
    struct sequences *all = share->all;
    sampler_row *first =
        ROW(.logits = all->halves + share->first * STRIDE, .count = WIDTH, .type = SAMPLER_F16);
    sampler_batch_sample(all->batched + share->first, share->count, first, STRIDE, share->workspace,
                         all->tokens + share->first, all->statuses + share->first);
    return NULL;
}

static void a_batch_gives_each_sequence_its_own_tokens(void)
{
    struct sequences *all = new_sequences();
    sampler_workspace *workspace = sampler_workspace_new(3 * WIDTH, NULL, NULL);
    for (uint64_t step = 0; step < test_rounds(60); step++) {
        write_rows(all, step);
        sample_share(&(struct share){all, 0, SEQUENCES, step % 4 ? workspace : NULL});
        check_and_accept(all);
    }
    sampler_workspace_free(workspace);
    sequences_free(all);
}

static void threads_may_split_a_batch_anew_at_each_step(void)
{
    struct sequences *all = new_sequences();
    struct share shares[THREADS];
    pthread_t threads[THREADS];
    for (size_t t = 0; t < THREADS; t++)
        shares[t] =
            (struct share){all, 0, SEQUENCES / THREADS, sampler_workspace_new(WIDTH, NULL, NULL)};

    for (uint64_t step = 0; step < test_rounds(60); step++) {
        write_rows(all, step);
        for (size_t t = 0; t < THREADS; t++) {
            shares[t].first = (t + step) % THREADS * shares[t].count;
            assert_int_equal(pthread_create(&threads[t], NULL, sample_share, &shares[t]), 0);
        }
        for (size_t t = 0; t < THREADS; t++)
            assert_int_equal(pthread_join(threads[t], NULL), 0);
        check_and_accept(all);
    }
    for (size_t t = 0; t < THREADS; t++)
        sampler_workspace_free(shares[t].workspace);
    sequences_free(all);
}

static void a_bad_row_fails_alone(void)
{
    enum { ROWS = 6 };
    static const float logits[] = {0, 1, NAN, NAN, 0, 1, 0, 1, 0, 1, 1, 0};
    static const sampler_token ids[] = {0, 1, 0, 1, 2, 2, 0, 1, 0, 1, 2, 0};
    static const sampler_status expected[ROWS] = {
        SAMPLER_OK,
        SAMPLER_ERROR_NEED_FULL_ROW,
        SAMPLER_ERROR_INVALID,
        SAMPLER_ERROR_INVALID,
        SAMPLER_ERROR_INVALID,
        SAMPLER_OK,
    };
    sampler_chain *chains[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        chains[i] = i == 3 ? NULL : new_chain(i == 4 ? 4 : 3, 0, "greedy");
    sampler_workspace *workspace = sampler_workspace_new(3, NULL, NULL);
    sampler_token tokens[ROWS];
    sampler_status statuses[ROWS];
    assert_status(sampler_batch_sample(chains, ROWS,
                                       ROW(.logits = logits, .count = 2, .tokens = ids), 2,
                                       workspace, tokens, statuses),
                  expected[1]);

    assert_memory_equal(statuses, expected, sizeof expected);
    assert_memory_equal(tokens, ((sampler_token[]){1, -1, -1, -1, -1, 2}), sizeof tokens);
    assert_contains(sampler_chain_error(chains[2]), "twice");
    assert_contains(sampler_chain_error(chains[4]), "workspace");
    for (size_t i = 0; i < ROWS; i++)
        sampler_chain_free(chains[i]);
    sampler_workspace_free(workspace);
}

static void a_bad_call_fails_every_row(void)
{
    sampler_chain *chains[] = {new_chain(1, 0, ""), new_chain(1, 0, "")};
    sampler_row *row = ROW(.logits = (float[]){0}, .count = 1);
    sampler_token tokens[2];
    assert_ok(sampler_batch_sample(NULL, 0, NULL, 0, NULL, NULL, NULL));
    assert_status(sampler_batch_sample(NULL, 2, row, 0, NULL, tokens, NULL), SAMPLER_ERROR_INVALID);
    for (size_t i = 0; i < 2; i++) {
        assert_refused(chains[i], sampler_batch_sample(chains, 2, NULL, 0, NULL, tokens, NULL),
                       SAMPLER_ERROR_INVALID, "row is NULL");
        assert_refused(chains[i], sampler_batch_sample(chains, 2, row, 0, NULL, NULL, NULL),
                       SAMPLER_ERROR_INVALID, "tokens is NULL");
        assert_refused(chains[i],
                       sampler_batch_sample(chains, 2, row, SIZE_MAX, NULL, tokens, NULL),
                       SAMPLER_ERROR_INVALID, "stride");
        assert_int_equal(tokens[i], SAMPLER_NO_TOKEN);
    }
    sampler_chain_free(chains[0]);
    sampler_chain_free(chains[1]);
}

static void a_seed_gives_the_same_tokens_alone_and_as_row_3_of_5(void)
{
    static const float zeros[5][8];
    sampler_chain *alone = new_chain(8, 42, "");
    sampler_chain *chains[5];
    for (size_t i = 0; i < 5; i++)
        chains[i] = new_chain(8, i == 3 ? 42 : i, "");
    for (size_t step = 0; step < 32; step++) {
        sampler_token tokens[5];
        assert_ok(sampler_batch_sample(chains, 5, ROW(.logits = zeros, .count = 8), 8, NULL, tokens,
                                       NULL));
        assert_int_equal(tokens[3], draw(alone, zeros[0], 8));
    }
    for (size_t i = 0; i < 5; i++)
        sampler_chain_free(chains[i]);
    sampler_chain_free(alone);
}

/* ---- Workspaces ----------------------------------------------------------------------------- */

static void sequences_that_share_a_workspace_hold_under_16_kb_each(void)
{
    enum { MANY = 256, VOCAB = 128256, STEPS = 2 };
    static const char text[] =
        "bias(5:1) | repetition(1.1) | freq_presence(0.1, 0.1) | top_k(40) | "
        "top_p(0.95) | min_p(0.05) | temperature(0.8) | mirostat_v2";
    float *logits = new_array(VOCAB, sizeof *logits);
    fill_model_row(&(struct random){1}, logits, VOCAB);
    sampler_workspace *workspace = sampler_workspace_new(VOCAB, NULL, NULL);
    struct heap heap;
    heap_init(&heap);

    sampler_chain *chains[MANY] = {new_chain_on(&heap, VOCAB, 0, text)};
    draw(chains[0], logits, VOCAB);
    assert_ok(sampler_chain_set_workspace(chains[0], workspace));
    for (size_t i = 0; i < MANY; i++) {
        if (i > 0)
            chains[i] = sampler_chain_clone(chains[0]);
        assert_ok(sampler_chain_reserve(chains[i], STEPS));
    }
    heap_refuse_all(&heap);
    for (size_t i = 0; i < MANY * STEPS; i++)
        draw_and_accept(chains[i % MANY], logits, VOCAB);
    assert_int_equal(heap.refusals, 0);
    assert_in_range(heap.live_bytes / MANY, 1, 16 * 1024); /* even with the history */

    sampler_workspace_free(workspace);
    for (size_t i = 0; i < MANY; i++)
        sampler_chain_free(chains[i]);
    assert_int_equal(heap.live_bytes, 0);
    free(logits);
}

static void a_chain_that_stops_borrowing_needs_memory_again(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_chain *chains[] = {new_chain_on(&heap, 2, 0, "greedy"), new_chain(2, 0, "greedy")};
    sampler_workspace *small = sampler_workspace_new(1, NULL, NULL);
    sampler_workspace *workspace = sampler_workspace_new(2, NULL, NULL);
    sampler_row *row = ROW(.logits = (float[]){0, 1}, .count = 2);
    sampler_token tokens[2];
    heap_refuse_all(&heap);

    assert_ok(sampler_batch_sample(chains, 2, row, 0, workspace, tokens, NULL));
    assert_ok(sampler_chain_set_workspace(chains[0], workspace));
    assert_refused(chains[0], sampler_chain_set_workspace(chains[0], small), SAMPLER_ERROR_INVALID,
                   "workspace");
    assert_ok(sampler_batch_sample(chains, 2, row, 0, NULL, tokens, NULL));
    assert_ok(sampler_chain_set_workspace(chains[0], NULL));
    sampler_workspace_free(workspace);
    assert_status(sampler_batch_sample(chains, 2, row, 0, NULL, tokens, NULL),
                  SAMPLER_ERROR_NO_MEMORY);
    assert_int_equal(tokens[1], 1);
    heap_refuse_none(&heap);
    assert_int_equal(sample_row(chains[0], row, NULL).token, 1);

    sampler_workspace_free(small);
    sampler_chain_free(chains[0]);
    sampler_chain_free(chains[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_batch_gives_each_sequence_its_own_tokens),
        TEST(threads_may_split_a_batch_anew_at_each_step),
        TEST(a_bad_row_fails_alone),
        TEST(a_bad_call_fails_every_row),
        TEST(a_seed_gives_the_same_tokens_alone_and_as_row_3_of_5),
        TEST(sequences_that_share_a_workspace_hold_under_16_kb_each),
        TEST(a_chain_that_stops_borrowing_needs_memory_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
