/*
 * Who waits for whom. One thread starts a long mask, and the grammar's allocator holds it there, in
 * its turn, until the test lets it go. So nothing here depends on how long anything takes.
 */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier): for nanosleep */

#include "grammar/matcher.h"
#include "support/grammar.h"

#include <pthread.h>
#include <time.h>

/* Tokens are up to six letters, from "abcde" and "fghij" by turns. No shortcut masks them. */
enum {
    LONGEST = 6,
    WORDS_OF_LETTERS = 19530,
    DIGIT = WORDS_OF_LETTERS,
    LETTER_F,
    END,
    TOKEN_COUNT
};
enum { LETTER_A = 0, LETTERS_AF = 5, MASK_WORDS = (TOKEN_COUNT + 31) / 32 };
static const char source[] = "1{3}([a-e][f-j])*";

static sampler_vocab *new_letter_vocab(void)
{
    char(*texts)[LONGEST] = new_array(WORDS_OF_LETTERS, sizeof *texts);
    sampler_piece *pieces = new_array(TOKEN_COUNT, sizeof *pieces);
    for (size_t token = 0; token < WORDS_OF_LETTERS; token++) {
        uint32_t length = 0;
        for (size_t rest = token + 1; rest > 0; rest = (rest - 1) / 5, length++)
            texts[token][length] = (length % 2 == 0 ? "abcde" : "fghij")[(rest - 1) % 5];
        pieces[token] = (sampler_piece){texts[token], length, 0};
    }
    pieces[DIGIT] = PIECE("1", 0);
    pieces[LETTER_F] = PIECE("f", 0);
    pieces[END] = PIECE("", SAMPLER_PIECE_END);
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, TOKEN_COUNT);
    free(pieces);
    free(texts);
    return vocab;
}

/* ---- The scene ------------------------------------------------------------------------------ */

enum phase { BEFORE, ARMED, HELD, RELEASED };

struct scene {
    sampler_allocator allocator;
    sampler_grammar *grammar;
    uint32_t phase;
    bool ends_hold_on_arrival; /* of another thread that wants a turn */
    bool has_timed_out;
    bool watches_for_guests; /* only while the main thread allocates in its turns alone */
    bool guest_came_in_pause;

    pthread_t main_thread, slow_thread;
    sampler_matcher *slow_matcher;
    sampler_status slow_status;
    uint32_t slow_bits[MASK_WORDS];
};

/* The limit of about a minute only keeps a failure from hanging. */
static bool poll_until(bool (*is_so)(struct scene *scene), struct scene *scene)
{
    for (size_t i = 0; i < 60000 && !is_so(scene); i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return is_so(scene);
}

static bool is_held(struct scene *scene)
{
    return spl_acquire_word(&scene->phase) == HELD;
}

static bool may_go_on(struct scene *scene)
{
    return !is_held(scene) ||
           (scene->ends_hold_on_arrival && spl_turn_is_wanted(&scene->grammar->terms.turns));
}

static void *allocate_or_hold(void *context, size_t bytes)
{
    struct scene *scene = context;
    if (pthread_equal(pthread_self(), scene->main_thread)) {
        if (scene->watches_for_guests)
            scene->guest_came_in_pause |= scene->grammar->terms.paused_calls > 0;
    } else if (spl_acquire_word(&scene->phase) == ARMED) {
        spl_publish_word(&scene->phase, HELD);
        scene->has_timed_out = !poll_until(may_go_on, scene);
    }
    return malloc(bytes);
}

static void release_memory(void *context, void *memory, size_t bytes)
{
    (void)context, (void)bytes;
    free(memory);
}

static sampler_matcher *new_matcher_after_digits(const struct scene *scene)
{
    sampler_matcher *matcher = new_matcher(scene->grammar);
    accept_tokens(matcher, TOKENS(DIGIT, DIGIT, DIGIT));
    return matcher;
}

static void set_scene(struct scene *scene)
{
    *scene = (struct scene){
        .allocator = {sizeof scene->allocator, allocate_or_hold, release_memory, scene},
        .main_thread = pthread_self()};
    sampler_vocab *vocab = new_letter_vocab();
    scene->grammar =
        new_grammar(vocab, SAMPLER_REGEX, source, OPTIONS(.allocator = &scene->allocator));
    sampler_vocab_free(vocab);
    scene->slow_matcher = new_matcher_after_digits(scene);
}

static void *make_slow_mask(void *argument)
{
    struct scene *scene = argument;
    scene->slow_status = sampler_matcher_mask(scene->slow_matcher, scene->slow_bits, MASK_WORDS);
    return NULL;
}

static void start_thread(struct scene *scene, void *(*job)(void *scene))
{
    scene->phase = ARMED;
    assert_int_equal(pthread_create(&scene->slow_thread, NULL, job, scene), 0);
    assert_true(poll_until(is_held, scene));
}

static void join_thread(struct scene *scene)
{
    spl_publish_word(&scene->phase, RELEASED);
    assert_int_equal(pthread_join(scene->slow_thread, NULL), 0);
    assert_false(scene->has_timed_out);
    assert_ok(scene->slow_status);
}

static void assert_slow_mask(const uint32_t *bits)
{
    for (size_t token = 0; token < TOKEN_COUNT; token++)
        assert_int_equal(mask_has(bits, token), token < WORDS_OF_LETTERS || token == END);
}

static void clear_scene(struct scene *scene)
{
    sampler_matcher_free(scene->slow_matcher);
    sampler_grammar_free(scene->grammar);
}

/* ---- The tests ------------------------------------------------------------------------------ */

static void use_matcher_at_start(sampler_grammar *grammar)
{
    static uint32_t bits[3][MASK_WORDS];
    char forced[8];
    size_t count;
    sampler_matcher *matcher = new_matcher(grammar);
    assert_ok(sampler_matcher_mask_draft(matcher, TOKENS(DIGIT, DIGIT), bits[0], MASK_WORDS, NULL));
    assert_ok(sampler_matcher_validate(matcher, TOKENS(DIGIT, DIGIT, DIGIT, END), &count));
    assert_int_equal(count, 4);
    assert_ok(sampler_matcher_forced(matcher, forced, sizeof forced, &count));
    assert_int_equal(count, 3);
    assert_int_equal(sampler_matcher_check(matcher, LETTER_A), SAMPLER_ERROR_REJECTED);
    accept_tokens(matcher, TOKENS(DIGIT, DIGIT));
    sampler_matcher *clone = sampler_matcher_clone(matcher);
    assert_ok(sampler_matcher_rollback(clone, 1));
    assert_ok(sampler_matcher_mask(clone, bits[0], MASK_WORDS));
    assert_ok(sampler_matcher_reset(matcher));
    sampler_matcher_free(clone);
    sampler_matcher_free(matcher);
}

static void use_chain_at_start(sampler_chain *chain)
{
    static const float row[TOKEN_COUNT] = {0};
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(draw_and_accept(chain, row, TOKEN_COUNT), DIGIT);
    assert_ok(sampler_chain_rollback(chain, 3));
}

static void known_steps_need_no_turn(void)
{
    static struct scene scene;
    set_scene(&scene);
    sampler_chain *chain = new_chain(TOKEN_COUNT, 0, "");
    assert_ok(sampler_chain_add_grammar(chain, scene.grammar));
    assert_ok(sampler_chain_finish_within(chain, 1000));
    use_matcher_at_start(scene.grammar);
    use_chain_at_start(chain);

    start_thread(&scene, make_slow_mask);
    use_matcher_at_start(scene.grammar);
    use_chain_at_start(chain);
    join_thread(&scene);

    assert_slow_mask(scene.slow_bits);
    sampler_chain_free(chain);
    clear_scene(&scene);
}

static void another_new_mask_overtakes(void *(*job)(void *scene), struct scene *scene)
{
    set_scene(scene);
    sampler_matcher *matcher = new_matcher(scene->grammar);
    accept_tokens(matcher, TOKENS(DIGIT, DIGIT, DIGIT, LETTER_A));
    uint32_t bits[MASK_WORDS];
    scene->ends_hold_on_arrival = scene->watches_for_guests = true;
    start_thread(scene, job);
    assert_ok(sampler_matcher_mask(matcher, bits, MASK_WORDS));
    join_thread(scene);

    assert_true(scene->guest_came_in_pause);
    for (size_t token = 0; token < TOKEN_COUNT; token++)
        assert_int_equal(mask_has(bits, token), token == LETTER_F);
    sampler_matcher_free(matcher);
    clear_scene(scene);
}

static void a_long_mask_pauses_for_another(void)
{
    static struct scene scene;
    another_new_mask_overtakes(make_slow_mask, &scene);
    assert_slow_mask(scene.slow_bits);
}

static void narrow_in_turn(sampler_matcher *matcher, spl_term state, void *argument)
{
    struct scene *scene = argument;
    spl_publish_word(&scene->phase, HELD);
    scene->has_timed_out = !poll_until(may_go_on, scene);
    matcher->deadline.narrow(matcher, state, 2, (spl_token_mask){scene->slow_bits, MASK_WORDS});
}

/* Judging the tokens by a budget need not allocate, so this job holds itself. */
static void *narrow_slow_mask(void *argument)
{
    struct scene *scene = argument;
    spl_publish_word(&scene->phase, BEFORE);
    make_slow_mask(scene);
    scene->slow_status = sampler_matcher_finish_within(scene->slow_matcher, 2);
    if (scene->slow_status == SAMPLER_OK)
        scene->slow_status = spl_matcher_ask(scene->slow_matcher, narrow_in_turn, scene);
    return NULL;
}

static void note_pause(sampler_matcher *matcher, spl_term state, void *is_paused)
{
    (void)state;
    *(bool *)is_paused = matcher->grammar->terms.paused_calls > 0;
}

static void so_does_narrowing_one_for_a_budget(void)
{
    static struct scene scene;
    set_scene(&scene);
    sampler_matcher *matcher = new_matcher(scene.grammar);
    scene.ends_hold_on_arrival = true;
    start_thread(&scene, narrow_slow_mask);
    assert_ok(spl_matcher_ask(matcher, note_pause, &scene.guest_came_in_pause));
    join_thread(&scene);

    assert_true(scene.guest_came_in_pause);
    assert_true(mask_has(scene.slow_bits, END));
    assert_false(mask_has(scene.slow_bits, LETTER_A));
    assert_true(mask_has(scene.slow_bits, LETTERS_AF));
    sampler_matcher_free(matcher);
    clear_scene(&scene);
}

static void *prepare_grammar(void *argument)
{
    struct scene *scene = argument;
    scene->slow_status = sampler_grammar_prepare(scene->grammar, 0);
    return NULL;
}

static void so_does_preparing(void)
{
    static struct scene scene;
    another_new_mask_overtakes(prepare_grammar, &scene);
}

static void a_mask_that_two_threads_need_is_made_once(void)
{
    static struct scene alone;
    set_scene(&alone);
    make_slow_mask(&alone);

    static struct scene scene;
    set_scene(&scene);
    sampler_matcher *matcher = new_matcher_after_digits(&scene);
    uint32_t bits[MASK_WORDS];
    scene.ends_hold_on_arrival = scene.watches_for_guests = true;
    start_thread(&scene, make_slow_mask);
    assert_ok(sampler_matcher_mask(matcher, bits, MASK_WORDS));
    join_thread(&scene);

    assert_false(scene.guest_came_in_pause); /* a walk of its own would have allocated stacks */
    assert_int_equal(sampler_grammar_cache_bytes(scene.grammar),
                     sampler_grammar_cache_bytes(alone.grammar));
    assert_slow_mask(bits);
    assert_slow_mask(scene.slow_bits);
    sampler_matcher_free(matcher);
    clear_scene(&scene);
    clear_scene(&alone);
}

static void a_collection_waits_for_a_paused_mask(void)
{
    static struct scene scene;
    set_scene(&scene);
    scene.ends_hold_on_arrival = true;
    start_thread(&scene, make_slow_mask);
    sampler_grammar_flush(scene.grammar);
    join_thread(&scene);

    assert_slow_mask(scene.slow_bits);
    assert_int_equal(sampler_grammar_cache_bytes(scene.grammar), 0);
    clear_scene(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(known_steps_need_no_turn),
        TEST(a_long_mask_pauses_for_another),
        TEST(so_does_narrowing_one_for_a_budget),
        TEST(so_does_preparing),
        TEST(a_mask_that_two_threads_need_is_made_once),
        TEST(a_collection_waits_for_a_paused_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
