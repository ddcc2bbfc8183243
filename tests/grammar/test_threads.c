/* Threads that share a vocabulary and a grammar get what each would get alone. */
#include "property/vocabularies.h"
#include "support/grammar.h"

#include <pthread.h>

enum { THREADS = 4, STEPS = 60, MAX_WORDS = 128 };

/* The masks of `nest` are long enough to pause. */
static const char source[] =
    "root ::= \"(\" (item (\",\" \" \"? item)*)? \")\"\n"
    "item ::= root | [\"] [^\"]{0,30} [\"] | [a-z]{1,12} | [0-9]{1,6} | nest\n"
    "nest ::= ([a-m] nest [n-z] | \" \")*";

/* Only the main thread may assert, so a worker records what it saw. */
struct worker {
    const struct vocabulary *vocabulary;
    sampler_grammar *grammar; /* NULL: the worker compiles its own */
    bool flushes;
    struct random random;
    uint64_t digest;
    size_t failures;
};

static void record(struct worker *worker, sampler_status status)
{
    worker->failures += status != SAMPLER_OK;
}

static void take_step(struct worker *worker, sampler_matcher *matcher)
{
    size_t count = worker->vocabulary->count;
    uint32_t bits[MAX_WORDS];
    sampler_status status = sampler_matcher_mask(matcher, bits, MAX_WORDS);
    if (status != SAMPLER_OK) {
        record(worker, status == SAMPLER_ERROR_NO_CANDIDATE ? SAMPLER_OK : status);
        record(worker, sampler_matcher_reset(matcher));
        return;
    }
    for (size_t i = 0; i < MAX_WORDS; i++)
        worker->digest = random_bits(&(struct random){worker->digest ^ bits[i]});

    size_t token = random_size(&worker->random, count) - 1;
    while (!mask_has(bits, token))
        token = (token + 1) % count;
    record(worker, sampler_matcher_accept(matcher, (sampler_token)token));
    worker->digest += sampler_matcher_can_end(matcher);
    if (sampler_matcher_has_ended(matcher))
        record(worker, sampler_matcher_rollback(matcher, 2));
}

static void run_sequence(struct worker *worker, sampler_grammar *grammar)
{
    sampler_matcher *matcher = sampler_matcher_new(grammar);
    for (size_t step = 0; step < STEPS; step++) {
        take_step(worker, matcher);
        if (step % 16 == 0) {
            sampler_matcher *clone = sampler_matcher_clone(matcher);
            sampler_matcher_free(matcher);
            matcher = clone;
        }
        if (worker->flushes && step % 25 == 0 && sampler_grammar_cache_bytes(grammar) > 0)
            sampler_grammar_flush(grammar);
    }
    sampler_matcher_free(matcher);
}

static size_t sequences;

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (size_t i = 0; i < sequences; i++) {
        if (worker->grammar) {
            run_sequence(worker, worker->grammar);
        } else {
            sampler_grammar *own = sampler_grammar_new(worker->vocabulary->vocab, SAMPLER_GBNF,
                                                       source, strlen(source), NULL, NULL);
            run_sequence(worker, own);
            sampler_grammar_free(own);
        }
    }
    return NULL;
}

/* Without options, the threads share only the vocabulary. */
static void check_threads(const sampler_grammar_options *options, bool flushes)
{
    struct vocabulary vocabulary = wordy_vocabulary(&(struct random){1});
    sampler_grammar *grammar =
        options ? new_grammar(vocabulary.vocab, SAMPLER_GBNF, source, options) : NULL;
    sequences = test_rounds(6);

    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        /* Pairs of threads take the same path, and so race to learn the same states. */
        workers[i] = (struct worker){&vocabulary, grammar, flushes && i == 0, .random = {i / 2}};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);

    for (size_t i = 0; i < THREADS; i++) {
        struct worker alone = {&vocabulary, .random = {i / 2}};
        work(&alone);
        assert_int_equal(workers[i].failures, 0);
        assert_int_equal(workers[i].digest, alone.digest);
    }
    sampler_grammar_free(grammar);
    vocabulary_free(&vocabulary);
}

static void threads_share_a_vocabulary(void)
{
    check_threads(NULL, false);
}

static void threads_share_a_grammar(void)
{
    check_threads(OPTIONS(.cache_bytes = 0), false);
}

static void one_thread_may_flush_under_the_others(void)
{
    check_threads(OPTIONS(.cache_bytes = 0), true);
}

static void the_cache_may_overflow_under_all_threads(void)
{
    check_threads(OPTIONS(.cache_bytes = 64 * 1024), false);
    check_threads(OPTIONS(.cache_bytes = 1), false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(threads_share_a_vocabulary),
        TEST(threads_share_a_grammar),
        TEST(one_thread_may_flush_under_the_others),
        TEST(the_cache_may_overflow_under_all_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
