/* DRY and the n-gram ban on histories long enough for an index, as an engine edits them. */
#include "reference/samplers.h"
#include "support/heap.h"
#include "support/random.h"
#include "support/test.h"

enum { VOCAB = 48, LONGEST = 2600, MOST_BREAKERS = 60, LONGEST_BREAKER = 5, EDITS = 150 };

/* A chain with room for so many tokens has an index. The reference would be slow on as many. */
enum { ROOM = 32769 };

struct scene {
    struct random random;
    struct heap heap;
    sampler_chain *chain, *spare;
    size_t letters;
    size_t period; /* the output repeats what came so far back; 0 if it is random */
    size_t undoable;

    struct dry dry;
    size_t n;
    int32_t ngram_last_n;
    sampler_sequence breakers[MOST_BREAKERS];
    sampler_token breaker_tokens[MOST_BREAKERS][LONGEST_BREAKER];
};

static void check_step(struct scene *s)
{
    const float zeros[VOCAB] = {0};
    struct row expected = row_from_floats(zeros, VOCAB, VOCAB);
    sampler_history history = sampler_chain_history(s->chain);
    reference_dry(expected, history, s->dry);
    reference_no_repeat_ngram(expected, history, s->n, s->ngram_last_n);

    sampler_candidate candidates[VOCAB];
    size_t survivors;
    assert_ok(sampler_chain_candidates(s->chain, zeros, VOCAB, candidates, VOCAB, &survivors));
    assert_int_equal(survivors, row_count(expected));
    for (size_t i = 0; i < survivors; i++) {
        double logit = expected.logits[candidates[i].token];
        assert_near(candidates[i].logit, logit, 2e-7 * fabs(logit));
    }
    row_free(expected);
}

/* The text runs in loops of all sizes, with noise between them. */
static sampler_token next_token(struct scene *s, const sampler_token *tokens, size_t count)
{
    if (random_one_in(&s->random, s->period ? 300 : 20))
        s->period = random_one_in(&s->random, 3) ? 0 : random_size(&s->random, 700);
    if (s->period > 0 && s->period <= count && tokens[count - s->period] >= 0)
        return tokens[count - s->period];
    return (sampler_token)random_below(&s->random, s->letters);
}

static void accept_some(struct scene *s)
{
    for (size_t left = random_size(&s->random, 30); left > 0; left--) {
        sampler_history history = sampler_chain_history(s->chain);
        assert_ok(sampler_chain_accept(s->chain, next_token(s, history.tokens, history.count)));
        s->undoable++;
    }
}

/* Keeps a part of the history, from its start or not, and adds to that. */
static void replace_history(struct scene *s)
{
    static sampler_token tokens[LONGEST];
    static bool is_prompt[LONGEST];
    sampler_history old = sampler_chain_history(s->chain);
    size_t first = random_one_in(&s->random, 4) ? random_below(&s->random, old.count + 1) : 0;
    size_t kept = old.count - first + 1 - random_size(&s->random, old.count - first + 1);
    size_t count = 400 + random_below(&s->random, LONGEST - 400);
    for (size_t i = 0; i < count; i++) {
        tokens[i] = i < kept ? old.tokens[first + i] : next_token(s, tokens, i);
        is_prompt[i] = i < kept && old.is_prompt[first + i];
    }
    if (random_one_in(&s->random, 3))
        tokens[count - random_size(&s->random, count)] = -(sampler_token)random_size(&s->random, 2);
    assert_ok(sampler_chain_set_history(s->chain, (sampler_history){tokens, is_prompt, count}));
    s->undoable = 0;
}

static void prompt_with_own_past(struct scene *s)
{
    sampler_history history = sampler_chain_history(s->chain);
    if (history.count == 0 || history.count > LONGEST)
        return;
    size_t count = random_size(&s->random, history.count);
    assert_ok(sampler_chain_prompt(s->chain, history.tokens + history.count - count, count));
    s->undoable = 0;
}

static int32_t random_window(struct random *random)
{
    return random_one_in(random, 2) ? -1 : (int32_t)(400 + random_below(random, 1000));
}

static void set(struct scene *s, const char *stage, const char *name, double value)
{
    assert_ok(sampler_stage_set(sampler_chain_find(s->chain, stage), name, value, NULL));
}

static void change_parameters(struct scene *s)
{
    static const size_t lengths[] = {0, 1, 2, 2, 2, 3, 3, 9, 70};
    s->dry.allowed_length = RANDOM_ITEM(&s->random, lengths);
    s->dry.last_n = random_window(&s->random);
    s->dry.prompt = !random_one_in(&s->random, 3);
    s->n = random_one_in(&s->random, 2) ? 0 : RANDOM_ITEM(&s->random, lengths) + 1;
    s->ngram_last_n = random_window(&s->random);
    set(s, "dry", "allowed_length", (double)s->dry.allowed_length);
    set(s, "dry", "last_n", s->dry.last_n);
    set(s, "dry", "prompt", s->dry.prompt);
    set(s, "no_repeat_ngram", "n", (double)s->n);
    set(s, "no_repeat_ngram", "last_n", s->ngram_last_n);
}

/* Of few letters, so that many start alike, and some are the start of others. */
static void change_breakers(struct scene *s)
{
    size_t count = random_one_in(&s->random, 2) ? 0 : random_size(&s->random, MOST_BREAKERS);
    for (size_t i = 0; i < count; i++) {
        size_t length = LONGEST_BREAKER + 1 - random_size(&s->random, LONGEST_BREAKER);
        for (size_t at = 0; at < length; at++)
            s->breaker_tokens[i][at] = (sampler_token)random_below(&s->random, 6);
        s->breakers[i] = (sampler_sequence){s->breaker_tokens[i], length, 0};
    }
    s->dry.breaker_count = count;
    sampler_stage *dry = sampler_chain_find(s->chain, "dry");
    assert_ok(sampler_stage_set_sequences(dry, s->breakers, count, NULL));

    /* Adding a string lays the list out anew, though no token contains this one. */
    if (random_one_in(&s->random, 2)) {
        sampler_vocab *vocab = sampler_vocab_new(&(sampler_piece){"a", 1, 0}, 1, NULL, NULL);
        assert_ok(sampler_stage_add_breakers(dry, vocab, &(sampler_text){"b", 1}, 1, NULL));
        sampler_vocab_free(vocab);
    }
}

/* The spare has an index of an older history. */
static void move_to_another_chain(struct scene *s)
{
    if (!s->spare || random_one_in(&s->random, 3)) {
        sampler_chain_free(s->spare);
        s->spare = sampler_chain_clone(s->chain);
        assert_ok(sampler_chain_reserve(s->spare, ROOM));
    } else {
        assert_ok(sampler_chain_copy(s->spare, s->chain));
    }
    sampler_chain *old = s->chain;
    s->chain = s->spare;
    s->spare = old;
}

static void roll_back_some(struct scene *s)
{
    size_t count = random_size(&s->random, s->undoable + 1) - 1;
    assert_ok(sampler_chain_rollback(s->chain, count));
    s->undoable -= count;
}

static void start_again(struct scene *s)
{
    assert_ok(sampler_chain_reset(s->chain));
    replace_history(s);
}

static void edit(struct scene *s)
{
    static void (*const rare[])(struct scene *) = {
        replace_history, prompt_with_own_past,  change_parameters,
        change_breakers, move_to_another_chain, start_again,
    };
    if (random_one_in(&s->random, 12))
        RANDOM_ITEM(&s->random, rare)(s);
    if (random_one_in(&s->random, 4))
        roll_back_some(s);
    if (!random_one_in(&s->random, 4))
        accept_some(s);
}

/* With so low a base, every length of repeat has a penalty of its own. */
static void set_up(struct scene *s, uint64_t seed)
{
    static const size_t alphabets[] = {2, 3, 6, VOCAB};
    *s = (struct scene){.random = {seed}, .dry = {.multiplier = 1, .base = 1.01F}};
    s->dry.breakers = s->breakers;
    s->letters = RANDOM_ITEM(&s->random, alphabets);
    heap_init(&s->heap);
    s->chain = new_chain_on(&s->heap, VOCAB, 0, "dry(1, base=1.01) | chain { no_repeat_ngram(0) }");
    assert_ok(sampler_chain_reserve(s->chain, ROOM));
    change_parameters(s);
    change_breakers(s);
    replace_history(s);
}

static void tear_down(struct scene *s)
{
    sampler_chain_free(s->chain);
    sampler_chain_free(s->spare);
    assert_int_equal(s->heap.live_bytes, 0);
}

static void every_step_agrees_with_the_reference(void)
{
    for (size_t round = 0; round < test_rounds(40); round++) {
        struct scene s;
        set_up(&s, round);
        for (size_t step = 0; step < EDITS; step++) {
            note_case("seed %zu, edit %zu", round, step);
            edit(&s);
            check_step(&s);
        }
        tear_down(&s);
    }
}

static void a_reserved_chain_allocates_nothing_for_its_index(void)
{
    struct scene s;
    set_up(&s, 1);
    size_t requests = s.heap.requests;
    for (size_t step = 0; step < EDITS; step++) {
        accept_some(&s);
        if (step % 30 == 0)
            change_parameters(&s);
        check_step(&s);
    }
    assert_int_equal(s.heap.requests, requests);
    tear_down(&s);
}

static void a_chain_does_without_an_index_that_it_cannot_allocate(void)
{
    struct scene s;
    set_up(&s, 2);
    check_step(&s);
    s.heap.refuse_from = s.heap.requests + 1; /* the history comes first */
    s.heap.refuse_to = s.heap.refuse_from + 1;
    assert_ok(sampler_chain_reserve(s.chain, 2 * ROOM));
    assert_int_equal(s.heap.refusals, 1);
    for (size_t step = 0; step < 20; step++) {
        accept_some(&s);
        check_step(&s);
    }
    tear_down(&s);
}

static void the_index_is_made_anew_when_the_history_doubles(void)
{
    struct scene s;
    set_up(&s, 3);
    for (size_t count = 0; count < ROOM + 900; count = sampler_chain_history(s.chain).count) {
        accept_some(&s);
        if (count > ROOM - 600)
            check_step(&s);
    }
    assert_in_range(s.heap.live_bytes / (2 * ROOM), 10, 12);
    tear_down(&s);
}

static void only_a_chain_that_looks_for_repeats_has_an_index(void)
{
    enum { COUNT = 1 << 16 };
    struct heap heap;
    heap_init(&heap);
    sampler_chain *chain = new_chain_on(&heap, VOCAB, 0, "repetition(1.1)");
    sampler_token *zeros = new_array(COUNT, sizeof *zeros);
    assert_ok(sampler_chain_prompt(chain, zeros, COUNT));
    assert_int_equal(heap.live_bytes / COUNT, 5);
    assert_ok(sampler_chain_parse(chain, "no_repeat_ngram(3)"));
    assert_int_equal(heap.live_bytes / COUNT, 10);
    free(zeros);
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_step_agrees_with_the_reference),
        TEST(a_reserved_chain_allocates_nothing_for_its_index),
        TEST(a_chain_does_without_an_index_that_it_cannot_allocate),
        TEST(the_index_is_made_anew_when_the_history_doubles),
        TEST(only_a_chain_that_looks_for_repeats_has_an_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
