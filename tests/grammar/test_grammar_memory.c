/* When grammars allocate, and how much. */
#include "property/vocabularies.h"
#include "support/grammar.h"
#include "support/heap.h"

static const char list_source[] = "root ::= \"(\" (item (\",\" item){0,40})? \")\"\n"
                                  "item ::= root | sum | [\"] [^\"]* [\"] | \"true\" | <[0]>\n"
                                  "sum ::= sum \"+\" sum | [a-z]{1,30} | [0-9]+";

static sampler_vocab *new_vocab_on(struct heap *heap)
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
    return sampler_vocab_new(pieces, COUNT_OF(pieces), &heap->allocator, NULL);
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
        sampler_vocab *vocab = new_vocab_on(&heap);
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
    sampler_vocab *vocab = new_vocab_on(&shared);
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
    sampler_vocab *vocab = new_vocab_on(&heap);
    sampler_grammar *grammar =
        new_grammar(vocab, SAMPLER_GBNF, list_source, OPTIONS(.cache_bytes = ROOMY_CACHE));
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
    struct vocabulary wordy = wordy_vocabulary(&(struct random){1});
    sampler_grammar *grammar =
        new_grammar(wordy.vocab, SAMPLER_REGEX, "[a-z]*", OPTIONS(.allocator = &heap.allocator));
    sampler_matcher *matcher = new_matcher(grammar);
    uint32_t bits[128];
    assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
    size_t learnt = sampler_grammar_cache_bytes(grammar);
    assert_in_range(learnt, 1, heap.live_bytes);
    assert_in_range(heap.live_bytes, 1, 256 * 1024);
    sampler_grammar_flush(grammar);
    assert_true(sampler_grammar_cache_bytes(grammar) < learnt);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    vocabulary_free(&wordy);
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
        TEST(a_warm_step_allocates_nothing),
        TEST(the_cache_is_spent_only_as_needed),
        TEST(the_cache_keeps_to_its_budget_over_a_long_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
