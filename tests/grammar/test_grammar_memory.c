/* When grammars allocate, how much, and what happens when they cannot. */
#include "property/vocabularies.h"
#include "support/grammar.h"
#include "support/heap.h"

static const char list_source[] = "root ::= \"(\" (item (\",\" item){0,40})? \")\"\n"
                                  "item ::= root | sum | [\"] [^\"]* [\"] | \"true\" | <[0]>\n"
                                  "sum ::= sum \"+\" sum | [a-z]{1,30} | [0-9]+";

static sampler_vocab *try_vocab_on(struct heap *heap, sampler_error *error)
{
    const sampler_piece pieces[] = {
        PIECE("<t>", SAMPLER_PIECE_SPECIAL),
        PIECE("(", 0),
        PIECE(")", 0),
        PIECE(",", 0),
        PIECE("\"", 0),
        PIECE("+", 0),
        PIECE("a", 0),
        PIECE("true", 0),
        PIECE("1", 0),
        PIECE("\",(", 0),
        PIECE("\xC3\xA9", 0),
        PIECE("", SAMPLER_PIECE_END),
    };
    return sampler_vocab_new(pieces, COUNT_OF(pieces), &heap->allocator, error);
}

enum { TAG, OPEN, CLOSE, COMMA, QUOTE, PLUS, A, TRUE, ONE, QUOTE_COMMA_OPEN, ACUTE, END, VOCAB };

static const sampler_token list[] = {
    OPEN, TRUE, PLUS, A, PLUS, ONE, COMMA, QUOTE, ACUTE, QUOTE_COMMA_OPEN, TAG, CLOSE, CLOSE, END,
};

/* ---- Freeing -------------------------------------------------------------------------------- */

static void objects_can_be_freed_in_any_order(void)
{
    enum { OBJECTS = 4, ORDERS = 24 };
    for (size_t order = 0; order < ORDERS; order++) {
        note_case("order %zu", order);
        struct heap heap;
        heap_init(&heap);
        sampler_vocab *vocab = try_vocab_on(&heap, NULL);
        sampler_grammar *grammar = new_grammar(vocab, SAMPLER_GBNF, list_source, NULL);
        sampler_matcher *matcher = new_matcher(grammar);
        sampler_chain *chain = new_chain_on(&heap, VOCAB, 0, "");
        assert_ok(sampler_chain_add_grammar(chain, grammar));

        size_t turns[OBJECTS] = {0, 1, 2, 3};
        for (size_t left = OBJECTS, rest = order; left > 0; rest /= left--) {
            size_t turn = turns[rest % left];
            turns[rest % left] = turns[left - 1];
            if (turn == 0) {
                assert_int_equal(sampler_vocab_find(vocab, "true", 4), TRUE);
                sampler_vocab_free(vocab);
            } else if (turn == 1) {
                sampler_grammar_flush(grammar);
                sampler_grammar_free(grammar);
            } else if (turn == 2) {
                accept_tokens(matcher, list, COUNT_OF(list));
                sampler_matcher_free(matcher);
            } else {
                assert_int_equal(draw_and_accept(chain, FLOATS(0, 0, 0)), OPEN);
                sampler_chain_free(chain);
            }
        }
        assert_int_equal(heap.live_bytes, 0);
    }
}

static void a_grammar_may_have_its_own_allocator(void)
{
    struct heap shared;
    struct heap own;
    heap_init(&shared);
    heap_init(&own);
    sampler_vocab *vocab = try_vocab_on(&shared, NULL);
    size_t requests = shared.requests;
    sampler_matcher *matcher =
        new_gbnf_matcher(vocab, list_source, OPTIONS(.allocator = &own.allocator));
    assert_allowed(matcher, OPEN);
    accept_tokens(matcher, list, COUNT_OF(list));
    assert_int_equal(shared.requests, requests);
    sampler_matcher_free(matcher);
    assert_int_equal(own.live_bytes, 0);
    sampler_vocab_free(vocab);
}

/* ---- Failing allocations -------------------------------------------------------------------- */

/* A script runs on a heap that refuses some requests. Each failed call is made again. */
struct run {
    struct heap heap;
    uint64_t digest; /* of all masks */
};

static bool must_retry(struct run *run, sampler_status status)
{
    if (status == SAMPLER_OK)
        return false;
    assert_status(status, SAMPLER_ERROR_NO_MEMORY);
    assert_true(run->heap.refusals > 0 && run->heap.refuse_to > 0);
    heap_refuse_none(&run->heap);
    return true;
}

#define RETRY(run, call)                                                                           \
    do {                                                                                           \
    } while (must_retry(run, call))

static sampler_status made(const void *object, const sampler_error *error)
{
    if (object)
        return SAMPLER_OK;
    return error ? error->status : SAMPLER_ERROR_NO_MEMORY;
}

static void digest_mask(struct run *run, sampler_matcher *matcher, size_t vocab_size)
{
    uint32_t bits[128];
    assert_true(mask_words(vocab_size) <= COUNT_OF(bits));
    RETRY(run, sampler_matcher_mask(matcher, bits, mask_words(vocab_size)));
    for (size_t i = 0; i < mask_words(vocab_size); i++)
        run->digest = random_bits(&(struct random){run->digest ^ bits[i]});
}

static void follow(struct run *run, sampler_grammar *grammar, size_t vocab_size,
                   const sampler_token *tokens, size_t count)
{
    sampler_matcher *matcher;
    RETRY(run, made(matcher = sampler_matcher_new(grammar), NULL));
    size_t valid;
    RETRY(run, sampler_matcher_validate(matcher, tokens, count / 2, &valid));
    assert_int_equal(valid, count / 2);

    for (size_t i = 0; i < count; i++) {
        char forced[4];
        size_t length;
        digest_mask(run, matcher, vocab_size);
        RETRY(run, sampler_matcher_forced(matcher, forced, sizeof forced, &length));
        run->digest += length;
        RETRY(run, sampler_matcher_accept(matcher, tokens[i]));
        if (i == count / 2)
            sampler_grammar_flush(grammar);
    }
    sampler_matcher *clone;
    RETRY(run, made(clone = sampler_matcher_clone(matcher), NULL));
    sampler_matcher_free(matcher);
    RETRY(run, sampler_matcher_rollback(clone, count - 2));
    digest_mask(run, clone, vocab_size);
    RETRY(run, sampler_matcher_reset(clone));
    digest_mask(run, clone, vocab_size);
    sampler_matcher_free(clone);
}

static sampler_grammar *compile(struct run *run, const sampler_vocab *vocab, sampler_syntax syntax,
                                const char *source, sampler_grammar_options *options)
{
    sampler_error error;
    sampler_grammar *grammar;
    options->allocator = &run->heap.allocator;
    do {
        grammar = sampler_grammar_new(vocab, syntax, source, strlen(source), options, &error);
    } while (must_retry(run, made(grammar, &error)));
    return grammar;
}

static void follow_list(struct run *run, sampler_grammar_options *options)
{
    sampler_error error;
    sampler_vocab *vocab;
    RETRY(run, made(vocab = try_vocab_on(&run->heap, &error), &error));
    sampler_grammar *grammar = compile(run, vocab, SAMPLER_GBNF, list_source, options);
    follow(run, grammar, VOCAB, list, COUNT_OF(list));
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void plain_script(struct run *run)
{
    follow_list(run, OPTIONS(.cache_bytes = 0));
}

static void uncached_script(struct run *run)
{
    follow_list(run, OPTIONS(.cache_bytes = 1));
}

static void late_start_script(struct run *run)
{
    const sampler_trigger triggers[] = {
        {SAMPLER_TRIGGER_STRING, .text = TEXT("(t")},
        {SAMPLER_TRIGGER_REGEX, .text = TEXT("1+(\\(a*),")},
        {SAMPLER_TRIGGER_TOKEN, SAMPLER_TRIGGER_MARKER, .token = TAG},
    };
    follow_list(run, OPTIONS(.triggers = triggers, .trigger_count = COUNT_OF(triggers),
                             .resume = true, .strip_leading_space = true));
}

static struct vocabulary wordy;

static sampler_token wordy_token(const char *text)
{
    return sampler_vocab_find(wordy.vocab, text, strlen(text));
}

static void wide_class_script(struct run *run)
{
    sampler_grammar *grammar =
        compile(run, wordy.vocab, SAMPLER_REGEX, "[a-z]{0,5}(,[^,]*)+", OPTIONS(.cache_bytes = 0));
    sampler_token comma = wordy_token(",");
    follow(run, grammar, wordy.count, TOKENS(wordy_token("q"), comma, wordy_token("!"), comma));
    sampler_grammar_free(grammar);
}

static void chain_script(struct run *run)
{
    static const float row[VOCAB] = {0};
    const sampler_text strings[] = {TEXT("(true+a)"), TEXT("(a,a,a)"), TEXT("(1111)")};
    sampler_error error;
    sampler_vocab *vocab;
    sampler_grammar *grammar;
    sampler_chain *chain;
    sampler_chain *clone;
    RETRY(run, made(vocab = try_vocab_on(&run->heap, &error), &error));
    RETRY(run, made(grammar = sampler_grammar_new_choice(vocab, strings, 3, NULL, &error), &error));
    RETRY(run, made(chain = sampler_chain_new_with(VOCAB, 1, NULL, &run->heap.allocator, &error),
                    &error));
    RETRY(run, sampler_chain_add_grammar(chain, grammar));
    RETRY(run, made(clone = sampler_chain_clone_with(chain, &error), &error));
    for (size_t step = 0; step < 40; step++) {
        sampler_token token;
        RETRY(run, sampler_chain_sample(chain, row, VOCAB, &token));
        RETRY(run, sampler_chain_accept(chain, token));
        RETRY(run, sampler_chain_accept_unconstrained(chain, TAG));
        run->digest = run->digest * VOCAB + (uint64_t)token;
    }
    RETRY(run, sampler_chain_copy(clone, chain));
    RETRY(run, sampler_chain_rollback(clone, 78));
    digest_mask(run, sampler_stage_matcher(sampler_chain_stage(clone, 0)), VOCAB);
    sampler_chain_free(clone);
    sampler_chain_free(chain);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

/* Refuses each request in turn: once, and then until a call fails. */
static void check_script(void (*script)(struct run *run))
{
    struct run clean = {.digest = 0};
    heap_init(&clean.heap);
    script(&clean);
    for (size_t trial = 0; trial < 2 * clean.heap.requests; trial++) {
        struct run run = {.digest = 0};
        heap_init(&run.heap);
        run.heap.refuse_from = trial / 2;
        run.heap.refuse_to = trial % 2 == 0 ? trial / 2 + 1 : SIZE_MAX;
        note_case("refusing requests %zu to %zu", run.heap.refuse_from, run.heap.refuse_to);
        script(&run);
        assert_true(run.heap.refusals > 0);
        assert_int_equal(run.digest, clean.digest);
        assert_int_equal(run.heap.live_bytes, 0);
    }
}

static void a_matcher_survives_any_failed_allocation(void)
{
    check_script(plain_script);
    check_script(uncached_script);
}

static void a_late_start_survives_any_failed_allocation(void)
{
    check_script(late_start_script);
}

static void a_wide_class_survives_any_failed_allocation(void)
{
    check_script(wide_class_script);
}

static void a_chain_survives_any_failed_allocation(void)
{
    check_script(chain_script);
}

/* ---- The cache ------------------------------------------------------------------------------ */

static void run_list(sampler_chain *chain)
{
    static const float row[VOCAB] = {0};
    for (size_t i = 0; i < COUNT_OF(list); i++) {
        draw(chain, row, VOCAB);
        assert_ok(sampler_chain_accept(chain, list[i]));
    }
}

static void a_warm_step_allocates_nothing(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_vocab *vocab = try_vocab_on(&heap, NULL);
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_GBNF, list_source, NULL);
    sampler_chain *chain = new_chain_on(&heap, VOCAB, 0, "");
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    run_list(chain);

    size_t requests = heap.requests;
    assert_ok(sampler_chain_rollback(chain, COUNT_OF(list)));
    run_list(chain);
    assert_ok(sampler_chain_reset(chain));
    run_list(chain);
    assert_int_equal(heap.requests, requests);

    /* A second sequence finds everything learnt. */
    size_t learnt = sampler_grammar_cache_bytes(grammar);
    sampler_chain *second = new_chain_on(&heap, VOCAB, 0, "");
    assert_ok(sampler_chain_add_grammar(second, grammar));
    assert_ok(sampler_chain_reserve(second, COUNT_OF(list)));
    requests = heap.requests;
    run_list(second);
    assert_int_equal(heap.requests, requests);
    assert_int_equal(sampler_grammar_cache_bytes(grammar), learnt);

    sampler_chain_free(second);
    sampler_chain_free(chain);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void the_cache_is_spent_only_as_needed(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_grammar *grammar =
        new_grammar(wordy.vocab, SAMPLER_REGEX, "[a-z]*", OPTIONS(.allocator = &heap.allocator));
    sampler_matcher *matcher = new_matcher(grammar);
    digest_mask(&(struct run){.digest = 0}, matcher, wordy.count);
    size_t learnt = sampler_grammar_cache_bytes(grammar);
    assert_in_range(learnt, 1, heap.live_bytes);
    assert_in_range(heap.live_bytes, 1, 256 * 1024);
    sampler_grammar_flush(grammar);
    assert_true(sampler_grammar_cache_bytes(grammar) < learnt);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

/* The last 20 letters make a million states, so nearly every step meets new ones. */
static void the_cache_keeps_to_its_budget_over_a_long_output(void)
{
    enum { BUDGET = 256 * 1024, STEPS = 6000, ROLLBACK_BYTES_A_TOKEN = 32 };
    struct heap heap;
    heap_init(&heap);
    sampler_vocab *vocab = new_vocab(STRINGS("a", "b", "ab", "bba", "."));
    sampler_grammar *grammar =
        new_grammar(vocab, SAMPLER_REGEX, "[ab]*a[ab]{20}\\.",
                    OPTIONS(.allocator = &heap.allocator, .cache_bytes = BUDGET));
    sampler_matcher *matcher = new_matcher(grammar);
    size_t compiled = heap.live_bytes;

    struct random random = {0};
    for (size_t step = 0; step < STEPS; step++) {
        note_case("step %zu", step);
        uint32_t bits;
        assert_ok(sampler_matcher_mask(matcher, &bits, 1));
        accept_tokens(matcher, TOKENS((sampler_token)random_below(&random, 4)));
        assert_in_range(sampler_grammar_cache_bytes(grammar), 0, BUDGET);
        assert_in_range(heap.live_bytes, 0, compiled + BUDGET + step * ROLLBACK_BYTES_A_TOKEN);
    }
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(objects_can_be_freed_in_any_order),
        TEST(a_grammar_may_have_its_own_allocator),
        TEST(a_matcher_survives_any_failed_allocation),
        TEST(a_late_start_survives_any_failed_allocation),
        TEST(a_wide_class_survives_any_failed_allocation),
        TEST(a_chain_survives_any_failed_allocation),
        TEST(a_warm_step_allocates_nothing),
        TEST(the_cache_is_spent_only_as_needed),
        TEST(the_cache_keeps_to_its_budget_over_a_long_output),
    };
    wordy = wordy_vocabulary(&(struct random){1});
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    vocabulary_free(&wordy);
    return failures;
}
