/* What a host can learn about a grammar's cache, and do about it: counts, budgets and preparing. */
#include "property/vocabularies.h"
#include "support/grammar.h"
#include "support/heap.h"

#include <stdio.h>

enum { BYTE_WORDS = (BYTE_VOCAB_SIZE + 31) / 32 };

static sampler_grammar_usage usage_of(sampler_grammar *grammar)
{
    sampler_grammar_usage usage = {.size = sizeof usage};
    assert_ok(sampler_grammar_get_usage(grammar, &usage));
    return usage;
}

/* Masks before each byte, with a matcher of its own. In the text, ' stands for ". */
static void replay(sampler_grammar *grammar, const char *quoted)
{
    char room[512];
    sampler_text text = with_double_quotes(quoted, room, sizeof room);
    sampler_matcher *matcher = new_matcher(grammar);
    for (size_t i = 0; i < text.length; i++) {
        uint32_t bits[BYTE_WORDS];
        assert_ok(sampler_matcher_mask(matcher, bits, BYTE_WORDS));
        assert_ok(sampler_matcher_accept(matcher, (unsigned char)text.bytes[i]));
    }
    assert_true(sampler_matcher_can_end(matcher));
    sampler_matcher_free(matcher);
}

/* ---- Counts and sizes ----------------------------------------------------------------------- */

static void hits_misses_and_collections_are_counted(void)
{
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, "ab*c", NULL);
    replay(grammar, "abbc");
    assert_int_equal(usage_of(grammar).misses, 2);
    assert_int_equal(usage_of(grammar).hits, 2);

    sampler_matcher *living = new_matcher(grammar);
    assert_allowed(living, 'a');
    assert_int_equal(usage_of(grammar).hits, 3);
    assert_int_equal(usage_of(grammar).collections, 0);

    sampler_grammar_flush(grammar);
    assert_allowed(living, 'a');
    assert_int_equal(usage_of(grammar).misses, 3);
    assert_int_equal(usage_of(grammar).collections, 1);
    sampler_matcher_free(living);
    sampler_grammar_free(grammar);
}

static void the_size_is_what_the_allocator_has_given(void)
{
    struct heap heap;
    heap_init(&heap);
    struct vocabulary wordy = wordy_vocabulary(&(struct random){1});
    sampler_grammar *grammar = new_grammar(wordy.vocab, SAMPLER_JSON_SCHEMA,
                                           "{\"items\": {\"type\": \"string\", \"maxLength\": -1}}",
                                           OPTIONS(.allocator = &heap.allocator, .lenient = true));
    assert_non_null(sampler_grammar_dropped(grammar, 0));
    size_t compiled = heap.live_bytes;
    assert_int_equal(usage_of(grammar).bytes, compiled);
    assert_int_equal(usage_of(grammar).shared_bytes, 0);

    assert_ok(sampler_grammar_prepare(grammar, 0));
    assert_int_equal(usage_of(grammar).bytes, heap.live_bytes);
    assert_true(heap.live_bytes > 2 * compiled);
    assert_true(usage_of(grammar).shared_bytes > 0);
    assert_int_equal(usage_of(grammar).cache_bytes, sampler_grammar_cache_bytes(grammar));

    sampler_grammar_flush(grammar);
    assert_int_equal(usage_of(grammar).bytes, heap.live_bytes);
    assert_in_range(heap.live_bytes, 1, 2 * compiled);
    assert_int_equal(usage_of(grammar).shared_bytes, 0);
    sampler_grammar_free(grammar);
    vocabulary_free(&wordy);
}

static void usage_is_written_only_within_its_size(void)
{
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, "a", NULL);
    sampler_grammar_usage usage = {.size = offsetof(sampler_grammar_usage, hits), .hits = 7};
    assert_ok(sampler_grammar_get_usage(grammar, &usage));
    assert_int_equal(usage.hits, 7);
    assert_true(usage.bytes > 0);
    assert_status(sampler_grammar_get_usage(grammar, &(sampler_grammar_usage){0}),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_grammar_get_usage(grammar, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_grammar_get_usage(NULL, &usage), SAMPLER_ERROR_INVALID);
    assert_status(sampler_grammar_prepare(NULL, 0), SAMPLER_ERROR_INVALID);
    sampler_grammar_set_cache_budget(NULL, 0);
    sampler_grammar_free(grammar);
}

/* ---- Budgets -------------------------------------------------------------------------------- */

static void a_new_budget_holds_at_once(void)
{
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, "[ab]*a[ab]{12}", NULL);
    size_t default_budget = usage_of(grammar).cache_budget;
    assert_in_range(default_budget, 16 << 20, 17 << 20);
    assert_ok(sampler_grammar_prepare(grammar, 0));
    size_t learnt = usage_of(grammar).cache_bytes;

    sampler_grammar_set_cache_budget(grammar, 2 * learnt);
    assert_int_equal(usage_of(grammar).cache_bytes, learnt);
    sampler_grammar_set_cache_budget(grammar, learnt / 2);
    assert_int_equal(usage_of(grammar).cache_budget, learnt / 2);
    assert_int_equal(usage_of(grammar).cache_bytes, 0);
    sampler_grammar_set_cache_budget(grammar, 0);
    assert_int_equal(usage_of(grammar).cache_budget, default_budget);
    sampler_grammar_free(grammar);
}

enum { NAME_BYTES = 24 };

static void write_name(size_t number, char name[NAME_BYTES])
{
    unsigned long long bits = random_bits(&(struct random){number});
    (void)snprintf(name, NAME_BYTES, "item-%llx", bits);
}

static void the_default_budget_holds_the_states_of_a_long_list(void)
{
    enum { NAMES = 100000, REPLAYED = 200 };
    char(*names)[NAME_BYTES] = new_array(NAMES, sizeof *names);
    sampler_text *texts = new_array(NAMES, sizeof *texts);
    for (size_t i = 0; i < NAMES; i++) {
        write_name(i, names[i]);
        texts[i] = (sampler_text){names[i], strlen(names[i])};
    }
    sampler_vocab *vocab = new_byte_vocab();
    sampler_grammar *grammar = sampler_grammar_new_choice(vocab, texts, NAMES, NULL, NULL);
    assert_true(usage_of(grammar).cache_budget > (64 << 20) + usage_of(grammar).bytes);

    for (size_t i = 0; i < REPLAYED; i++)
        replay(grammar, names[i]);
    uint64_t misses = usage_of(grammar).misses;
    for (size_t i = 0; i < REPLAYED; i++)
        replay(grammar, names[i]);
    assert_int_equal(usage_of(grammar).misses, misses);
    assert_int_equal(usage_of(grammar).collections, 0);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    free(texts);
    free(names);
}

/* ---- Preparing ------------------------------------------------------------------------------ */

/* Before each key lie the endless states of white space, other keys and strings. */
static void preparing_reaches_every_member_of_a_schema(void)
{
    char room[512];
    const char *schema =
        with_double_quotes("{'type': 'object', 'required': ['id', 'name', 'tags'], 'properties': {"
                           "'id': {'type': 'string', 'minLength': 40}, 'name': {'type': 'string'},"
                           "'tags': {'type': 'array', 'items': {'type': 'object', 'properties': {"
                           "'größe': {'type': 'integer'}, 'ok': {'type': 'boolean'}}}}}}",
                           room, sizeof room)
            .bytes;
    const char *text = "{'id': '0123456789012345678901234567890123456789', 'name': 'Ada', "
                       "'tags': [{'größe': 12, 'ok': true}]}";
    uint64_t misses[2];
    for (size_t is_prepared = 0; is_prepared < 2; is_prepared++) {
        sampler_grammar *grammar = new_byte_grammar(SAMPLER_JSON_SCHEMA, schema, NULL);
        if (is_prepared)
            assert_ok(sampler_grammar_prepare(grammar, 0));
        replay(grammar, text);
        misses[is_prepared] = usage_of(grammar).misses;
        sampler_grammar_free(grammar);
    }
    assert_in_range(misses[1], 0, misses[0] / 4);
}

static void preparing_goes_past_a_trigger_that_is_a_token(void)
{
    sampler_trigger trigger = {SAMPLER_TRIGGER_TOKEN, SAMPLER_TRIGGER_MARKER, .token = '!'};
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, "yes|no",
                                                OPTIONS(.triggers = &trigger, .trigger_count = 1));
    assert_ok(sampler_grammar_prepare(grammar, 0));
    replay(grammar, "well!yes");
    assert_int_equal(usage_of(grammar).misses, 0);
    sampler_grammar_free(grammar);
}

static size_t bytes_prepared(size_t max_work, size_t cache_bytes)
{
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_REGEX, "[ab]*a[ab]{20}", OPTIONS(.cache_bytes = cache_bytes));
    assert_ok(sampler_grammar_prepare(grammar, max_work));
    sampler_grammar_usage usage = usage_of(grammar);
    assert_int_equal(usage.collections, 0);
    sampler_grammar_free(grammar);
    return usage.cache_bytes;
}

/* The last 20 letters make a million states. A step of work stands for at most 96 bytes. */
static void preparing_keeps_to_its_work_and_to_the_budget(void)
{
    assert_in_range(bytes_prepared(2000, 0), 1, 2000 * 96);
    assert_true(bytes_prepared(200000, 0) > 2000 * 96);
    assert_in_range(bytes_prepared(SIZE_MAX, 1 << 20), 1 << 19, 3 << 18);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(hits_misses_and_collections_are_counted),
        TEST(the_size_is_what_the_allocator_has_given),
        TEST(usage_is_written_only_within_its_size),
        TEST(a_new_budget_holds_at_once),
        TEST(the_default_budget_holds_the_states_of_a_long_list),
        TEST(preparing_reaches_every_member_of_a_schema),
        TEST(preparing_goes_past_a_trigger_that_is_a_token),
        TEST(preparing_keeps_to_its_work_and_to_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
