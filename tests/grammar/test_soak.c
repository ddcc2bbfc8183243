/*
 * Threads that share a grammar take steps, roll back, clone, copy, verify, reset, prepare and
 * flush for a long time. Each must see what it sees alone under a grammar of its own, and memory
 * must stay flat. SAMPLER_TEST_ROUNDS=250 makes it 10 million steps.
 */
#include "property/vocabularies.h"
#include "support/digest.h"
#include "support/grammar.h"
#include "support/heap.h"
#include "support/serving.h"

#include <pthread.h>

enum { THREADS = 16, EPOCHS = 4, STEPS_AN_EPOCH = 625, ROWS = 16, DRAFTED = 3, MASK_WORDS = 128 };

/* Long enough for a rollback to land on states that were collected, and to pass a checkpoint. */
enum { LONGEST_OUTPUT = 1500, LONGEST_ROLLBACK = 100 };

/* The bounds hold however long the run is. */
enum { CACHE_BYTES = THREADS * (15 << 10), MOST_FOR_A_WORKER = 320 << 10 };

/* Nesting and counters make new states without end. */
static const char source[] = "root ::= item (\",\" item)*\n"
                             "item ::= \"(\" root? \")\" | [\"] [^\"]{0,30} [\"] | sum\n"
                             "sum ::= sum \"+\" sum | [a-z]{1,12} | [0-9]{1,6}";
static const char stages[] = "repetition(1.1) | top_k(40) | mirostat_v2";

/* ---- A heap for many threads ---------------------------------------------------------------- */

struct shared_heap {
    sampler_allocator allocator;
    pthread_mutex_t lock;
    struct heap heap;
};

static void *shared_allocate(void *context, size_t bytes)
{
    struct shared_heap *shared = context;
    pthread_mutex_lock(&shared->lock);
    void *memory = shared->heap.allocator.allocate(&shared->heap, bytes);
    pthread_mutex_unlock(&shared->lock);
    return memory;
}

static void shared_release(void *context, void *memory, size_t bytes)
{
    struct shared_heap *shared = context;
    pthread_mutex_lock(&shared->lock);
    shared->heap.allocator.release(&shared->heap, memory, bytes);
    pthread_mutex_unlock(&shared->lock);
}

static void shared_heap_init(struct shared_heap *shared)
{
    shared->allocator =
        (sampler_allocator){sizeof shared->allocator, shared_allocate, shared_release, shared};
    assert_int_equal(pthread_mutex_init(&shared->lock, NULL), 0);
    heap_init(&shared->heap);
}

/* ---- Workers -------------------------------------------------------------------------------- */

/* Only the main thread may assert, so a worker records what it saw. */
struct worker {
    struct heap heap;
    sampler_grammar *grammar;
    sampler_chain *chain, *spare;
    const float *rows;
    struct random random;
    uint64_t digest;
    size_t failures, flushes;
};

static void record(struct worker *worker, sampler_status status)
{
    worker->failures += status != SAMPLER_OK;
}

static size_t output_length(const struct worker *worker)
{
    return sampler_chain_history(worker->chain).count;
}

static sampler_matcher *worker_matcher(const struct worker *worker)
{
    return sampler_stage_matcher(sampler_chain_stage(worker->chain, 0));
}

static sampler_row pick_row(struct worker *worker)
{
    size_t count = sampler_chain_vocab_size(worker->chain);
    return *ROW(.logits = worker->rows + count * random_below(&worker->random, ROWS),
                .count = count);
}

static void take_step(struct worker *worker)
{
    sampler_row row = pick_row(worker);
    sampler_result result = {.size = sizeof result};
    record(worker,
           sampler_chain_sample_row(worker->chain, &row, ASKING(.final_logprob = true), &result));
    record(worker, sampler_chain_accept(worker->chain, result.token));
    digest_number(&worker->digest, (uint64_t)result.token);
    digest_bytes(&worker->digest, &result.final_logprob, sizeof result.final_logprob);
}

static void digest_mask(struct worker *worker)
{
    uint32_t bits[MASK_WORDS];
    record(worker, sampler_matcher_mask(worker_matcher(worker), bits, COUNT_OF(bits)));
    digest_bytes(&worker->digest, bits, sizeof bits);
}

static void roll_back(struct worker *worker)
{
    size_t count = random_size(&worker->random, LONGEST_ROLLBACK);
    if (count <= output_length(worker))
        record(worker, sampler_chain_rollback(worker->chain, count));
}

static void go_on_in_a_clone(struct worker *worker)
{
    sampler_chain *clone = sampler_chain_clone(worker->chain);
    sampler_chain_free(worker->chain);
    worker->chain = clone;
}

static void go_on_in_a_copy(struct worker *worker)
{
    sampler_chain *copy = worker->spare;
    record(worker, sampler_chain_copy(copy, worker->chain));
    worker->spare = worker->chain;
    worker->chain = copy;
}

/* Rolls back the last tokens, which become the draft. False if there are too few. */
static bool take_back(struct worker *worker, sampler_token draft[DRAFTED])
{
    sampler_history history = sampler_chain_history(worker->chain);
    if (history.count < DRAFTED)
        return false;
    memcpy(draft, history.tokens + history.count - DRAFTED, DRAFTED * sizeof *draft);
    record(worker, sampler_chain_rollback(worker->chain, DRAFTED));
    return true;
}

/* The draft is the tokens that were just taken back. */
static void verify_again(struct worker *worker)
{
    sampler_token draft[DRAFTED];
    if (!take_back(worker, draft))
        return;

    sampler_row row = pick_row(worker);
    sampler_token emitted[DRAFTED + 1];
    size_t count = 0;
    record(worker, sampler_chain_verify(worker->chain, &row, 0,
                                        DRAFT(.tokens = draft, .count = DRAFTED), emitted, &count));
    digest_bytes(&worker->digest, emitted, count * sizeof *emitted);
}

static void start_anew(struct worker *worker)
{
    record(worker, sampler_chain_reset(worker->chain));
    record(worker, sampler_chain_reseed(worker->chain, random_bits(&worker->random)));
}

/* The masks along the tokens that were just taken back, which are then accepted again. */
static void mask_a_draft(struct worker *worker)
{
    sampler_token draft[DRAFTED];
    if (!take_back(worker, draft))
        return;

    uint32_t bits[DRAFTED + 1][MASK_WORDS];
    record(worker, sampler_matcher_mask_draft(worker_matcher(worker), draft, DRAFTED, bits[0],
                                              MASK_WORDS, NULL));
    digest_bytes(&worker->digest, bits, sizeof bits);
    for (size_t i = 0; i < DRAFTED; i++)
        record(worker, sampler_chain_accept(worker->chain, draft[i]));
}

/* A refusal's message, too, must not depend on what others have found. */
static void try_any_token(struct worker *worker)
{
    size_t token = random_below(&worker->random, sampler_chain_vocab_size(worker->chain));
    if (sampler_matcher_check(worker_matcher(worker), (sampler_token)token) != SAMPLER_OK) {
        const char *message = sampler_matcher_error(worker_matcher(worker));
        digest_bytes(&worker->digest, message, strlen(message));
    }
}

static void set_a_budget(struct worker *worker)
{
    size_t least = 0;
    record(worker, sampler_chain_least_budget(worker->chain, &least));
    record(worker, sampler_chain_finish_within(worker->chain, least + LONGEST_ROLLBACK));
}

static void prepare(struct worker *worker)
{
    record(worker, sampler_grammar_prepare(worker->grammar, random_size(&worker->random, 20000)));
}

static void flush(struct worker *worker)
{
    sampler_grammar_flush(worker->grammar);
    worker->flushes++;
}

static void ask_for_usage(struct worker *worker)
{
    sampler_grammar_usage usage = {.size = sizeof usage};
    record(worker, sampler_grammar_get_usage(worker->grammar, &usage));
}

static void *run_epoch(void *argument)
{
    static const struct {
        void (*act)(struct worker *worker);
        size_t odds;
    } actions[] = {
        {digest_mask, 4},    {roll_back, 60},      {go_on_in_a_clone, 100}, {go_on_in_a_copy, 100},
        {verify_again, 40},  {start_anew, 2000},   {ask_for_usage, 50},     {mask_a_draft, 40},
        {try_any_token, 10}, {set_a_budget, 1500}, {prepare, 300},          {flush, 3000},
    };
    struct worker *worker = argument;
    for (size_t step = 0; step < STEPS_AN_EPOCH; step++) {
        take_step(worker);
        for (size_t i = 0; i < COUNT_OF(actions); i++) {
            if (random_one_in(&worker->random, actions[i].odds))
                actions[i].act(worker);
        }
        if (output_length(worker) >= LONGEST_OUTPUT ||
            sampler_matcher_has_ended(worker_matcher(worker)))
            start_anew(worker);
    }
    return NULL;
}

static void worker_init(struct worker *worker, sampler_grammar *grammar, size_t vocab_size,
                        const float *rows, uint64_t seed)
{
    *worker = (struct worker){.grammar = grammar, .rows = rows, .random = {seed}};
    heap_init(&worker->heap);
    worker->chain = new_chain_on(&worker->heap, vocab_size, seed, "");
    assert_ok(sampler_chain_add_grammar(worker->chain, grammar));
    assert_ok(sampler_chain_parse(worker->chain, stages));
    worker->spare = sampler_chain_clone(worker->chain);
}

static void worker_free(struct worker *worker)
{
    sampler_chain_free(worker->chain);
    sampler_chain_free(worker->spare);
    assert_int_equal(worker->heap.live_bytes, 0);
}

/* ---- The run -------------------------------------------------------------------------------- */

/* Noise in which punctuation stands out and end tokens are rare, so that outputs nest and last. */
static float *new_rows(const struct vocabulary *vocabulary)
{
    struct random random = {2};
    float *rows = new_array(ROWS * vocabulary->count, sizeof *rows);
    for (size_t i = 0; i < ROWS * vocabulary->count; i++) {
        sampler_piece piece = vocabulary->pieces[i % vocabulary->count];
        bool stands_out = piece.length == 1 && strchr("(),\"+", piece.bytes[0]);
        float lift = piece.flags & SAMPLER_PIECE_END ? -6.0F : stands_out ? 3.0F : 0.0F;
        rows[i] = lift + (float)random_normal(&random);
    }
    return rows;
}

static void run_side_by_side(struct worker *workers, struct worker *loners)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_epoch, &workers[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        run_epoch(&loners[i]);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);

    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(workers[i].failures, 0);
        assert_int_equal(workers[i].digest, loners[i].digest);
        assert_in_range(workers[i].heap.peak_bytes, 1, MOST_FOR_A_WORKER);
    }
}

static void a_long_run_agrees_with_a_replay_in_flat_memory(void)
{
    struct vocabulary wordy = wordy_vocabulary(&(struct random){1});
    float *rows = new_rows(&wordy);
    struct shared_heap shared;
    shared_heap_init(&shared);
    sampler_vocab *vocab = sampler_vocab_new(wordy.pieces, wordy.count, &shared.allocator, NULL);
    sampler_grammar *grammar =
        new_grammar(vocab, SAMPLER_GBNF, source, OPTIONS(.cache_bytes = CACHE_BYTES));
    sampler_grammar *roomy = new_grammar(wordy.vocab, SAMPLER_GBNF, source, NULL);

    /* A collection holds what it keeps twice, and the vocabulary has 64 bytes a token of slices. */
    size_t most_shared = shared.heap.live_bytes + 2 * CACHE_BYTES + 64 * wordy.count;
    struct worker workers[THREADS];
    struct worker loners[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        worker_init(&workers[i], grammar, wordy.count, rows, i);
        worker_init(&loners[i], roomy, wordy.count, rows, i);
    }
    size_t epochs = test_rounds(EPOCHS);
    for (size_t epoch = 1; epoch <= epochs; epoch++) {
        note_case("epoch %zu", epoch);
        run_side_by_side(workers, loners);
        assert_in_range(shared.heap.peak_bytes, 1, most_shared);
        if (epoch == epochs || (epoch & (epoch - 1)) == 0)
            print_message("%zu steps: at most %zu bytes shared, and %zu for the first thread\n",
                          epoch * THREADS * STEPS_AN_EPOCH, shared.heap.peak_bytes,
                          workers[0].heap.peak_bytes);
    }

    sampler_grammar_usage usage = {.size = sizeof usage};
    assert_ok(sampler_grammar_get_usage(grammar, &usage));
    size_t flushes = 0;
    for (size_t i = 0; i < THREADS; i++) {
        flushes += workers[i].flushes;
        worker_free(&workers[i]);
        worker_free(&loners[i]);
    }
    print_message("There were %zu collections, for %zu flushes.\n", (size_t)usage.collections,
                  flushes);
    assert_true(usage.collections >= flushes + epochs);
    assert_true(usage.hits > 0 && usage.misses > 0);
    sampler_grammar_free(roomy);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    assert_int_equal(shared.heap.live_bytes, 0);
    pthread_mutex_destroy(&shared.lock);
    free(rows);
    vocabulary_free(&wordy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_long_run_agrees_with_a_replay_in_flat_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
