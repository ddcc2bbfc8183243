/* The matcher's calls one by one, choices, and bad arguments. */
#include "support/grammar.h"
#include "support/heap.h"

#include <stdio.h>

enum { A, B, C, AB, END };

static sampler_matcher *new_abc_matcher(const char *source)
{
    sampler_vocab *vocab = new_vocab(STRINGS("a", "b", "c", "ab"));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, source, NULL);
    sampler_vocab_free(vocab);
    return matcher;
}

static size_t valid_prefix(sampler_matcher *matcher, const sampler_token *tokens, size_t count)
{
    size_t valid = SIZE_MAX;
    assert_ok(sampler_matcher_validate(matcher, tokens, count, &valid));
    return valid;
}

static void assert_forced(sampler_matcher *matcher, size_t capacity, const char *expected)
{
    char *bytes = new_array(capacity, 1);
    size_t length = SIZE_MAX;
    assert_ok(sampler_matcher_forced(matcher, bytes, capacity, &length));
    assert_int_equal(length, strlen(expected));
    assert_memory_equal(bytes, expected, length);
    free(bytes);
}

/* ---- Matchers ------------------------------------------------------------------------------- */

static void only_accept_moves_on(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"abc\"");
    assert_string_equal(sampler_matcher_error(matcher), "");
    assert_ok(sampler_matcher_check(matcher, AB));
    assert_status(sampler_matcher_check(matcher, B), SAMPLER_ERROR_REJECTED);
    assert_status(sampler_matcher_accept(matcher, END), SAMPLER_ERROR_REJECTED);
    assert_string_not_equal(sampler_matcher_error(matcher), "");
    assert_int_equal(valid_prefix(matcher, TOKENS(A, B, C)), 3);
    assert_forced(matcher, 8, "abc");
    assert_allowed(matcher, A, AB);
    accept_tokens(matcher, TOKENS(AB));
    assert_allowed(matcher, C);
    sampler_matcher_free(matcher);
}

static void only_end_tokens_follow_an_end_token(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"a\"+");
    assert_false(sampler_matcher_can_end(matcher));
    accept_tokens(matcher, TOKENS(A));
    assert_true(sampler_matcher_can_end(matcher));
    assert_false(sampler_matcher_has_ended(matcher));
    accept_tokens(matcher, TOKENS(END, END));
    assert_allowed(matcher, END);
    assert_ok(sampler_matcher_rollback(matcher, 1));
    assert_true(sampler_matcher_has_ended(matcher));
    assert_ok(sampler_matcher_rollback(matcher, 1));
    assert_false(sampler_matcher_has_ended(matcher));
    assert_allowed(matcher, A, END);
    sampler_matcher_free(matcher);
}

static void a_draft_counts_up_to_a_misfit_or_an_end(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"ab\"+");
    assert_int_equal(valid_prefix(matcher, NULL, 0), 0);
    assert_int_equal(valid_prefix(matcher, TOKENS(B, A)), 0);
    assert_int_equal(valid_prefix(matcher, TOKENS(AB, A, END, B)), 2);
    assert_int_equal(valid_prefix(matcher, TOKENS(AB, END, END)), 2);
    assert_int_equal(valid_prefix(matcher, TOKENS(AB, END + 1, AB)), 1);
    assert_int_equal(valid_prefix(matcher, TOKENS(AB, -1, AB)), 1);
    sampler_matcher_free(matcher);
}

static void rollback_stops_at_the_start(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"abc\"");
    accept_tokens(matcher, TOKENS(A, B));
    assert_status(sampler_matcher_rollback(matcher, 3), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_rollback(matcher, SIZE_MAX), SAMPLER_ERROR_INVALID);
    assert_ok(sampler_matcher_rollback(matcher, 0));
    assert_allowed(matcher, C);
    assert_ok(sampler_matcher_reset(matcher));
    assert_status(sampler_matcher_rollback(matcher, 1), SAMPLER_ERROR_INVALID);
    assert_allowed(matcher, A, AB);
    sampler_matcher_free(matcher);
}

static void a_clone_has_the_past_and_its_own_future(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"a\" (\"bb\" | \"cc\")");
    accept_tokens(matcher, TOKENS(A));
    sampler_matcher *clone = sampler_matcher_clone(matcher);
    assert_non_null(clone);
    accept_tokens(matcher, TOKENS(B));
    accept_tokens(clone, TOKENS(C));
    assert_allowed(matcher, B);
    sampler_matcher_free(matcher);
    assert_allowed(clone, C);
    assert_ok(sampler_matcher_rollback(clone, 2));
    assert_allowed(clone, A, AB);
    sampler_matcher_free(clone);
}

static void a_text_that_no_token_continues_is_reported(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"az\"");
    accept_tokens(matcher, TOKENS(A));
    uint32_t bits;
    assert_status(sampler_matcher_mask(matcher, &bits, 1), SAMPLER_ERROR_NO_CANDIDATE);
    assert_string_not_equal(sampler_matcher_error(matcher), "");
    assert_ok(sampler_matcher_rollback(matcher, 1));
    assert_allowed(matcher, A);
    sampler_matcher_free(matcher);
}

static void forced_bytes_stop_at_the_first_fork(void)
{
    sampler_matcher *matcher = new_abc_matcher("root ::= \"ab\" [\\u20AC\\u20AD] | \"ab\\u20AE\"");
    assert_forced(matcher, 16, "ab\xE2\x82");
    assert_forced(matcher, 3, "ab\xE2");
    assert_forced(matcher, 0, "");
    sampler_matcher_free(matcher);

    matcher = new_abc_matcher("root ::= \"ab\" \"c\"?");
    assert_forced(matcher, 16, "ab");
    sampler_matcher_free(matcher);

    matcher = new_abc_matcher("root ::= \"x\" (\"y\" | <[2]>)");
    assert_forced(matcher, 16, "x");
    sampler_matcher_free(matcher);
}

static void one_leading_space_is_dropped(void)
{
    enum { SPACE, SPACE_A, TWO_SPACES_A, BARE_A, STOP };
    sampler_vocab *vocab = new_vocab(STRINGS(" ", " a", "  a", "a"));
    const sampler_grammar_options *options = OPTIONS(.strip_leading_space = true);

    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= \"a\"+", options);
    assert_allowed(matcher, SPACE, SPACE_A, BARE_A);
    accept_tokens(matcher, TOKENS(SPACE));
    assert_allowed(matcher, BARE_A);
    accept_tokens(matcher, TOKENS(BARE_A));
    assert_allowed(matcher, BARE_A, STOP);
    sampler_matcher_free(matcher);

    matcher = new_gbnf_matcher(vocab, "root ::= \" a\"", options);
    assert_allowed(matcher, SPACE, TWO_SPACES_A);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

/* ---- Recursion and its costs ---------------------------------------------------------------- */

/* Both objects have one list of members, which the cycle reaches through the outer one first. */
static void an_object_may_be_linked_before_its_members(void)
{
    char source[512];
    with_double_quotes("{'$ref':'#/$defs/outer','$defs':{"
                       "'members':{'type':'object','additionalProperties':false,'properties':{"
                       "'a':{'$ref':'#/$defs/inner'},'b':{'type':'null'}}},"
                       "'inner':{'$ref':'#/$defs/members','minProperties':1},"
                       "'outer':{'$ref':'#/$defs/members'}}}",
                       source, sizeof source);
    for (int any_order = 0; any_order < 2; any_order++) {
        sampler_grammar *grammar =
            new_byte_grammar(SAMPLER_JSON_SCHEMA, source, OPTIONS(.any_key_order = any_order));
        assert_matches(grammar, "{}");
        assert_matches(grammar, "{\"a\":{\"a\":{\"b\":null}},\"b\":null}");
        assert_no_match(grammar, "{\"a\":{}}");
        assert_no_match(grammar, "{\"a\":{\"a\":{}}}");
        assert_no_match(grammar, "{\"a\":{\"b\":null,\"b\":null}}");
        assert_int_equal(matches(grammar, "{\"a\":{\"b\":null,\"a\":{\"b\":null}}}"), any_order);
        sampler_grammar_free(grammar);
    }
}

/* After an `a`, each option of the root is the same wide choice. Their union lists them all. */
static void a_step_takes_memory_in_proportion_to_max_work(void)
{
    enum { WIDTH = 3000, MAX_WORK = 400000, BYTES_PER_STEP = 96 };
    char *source = new_array(WIDTH, 64);
    char *end = source + sprintf(source, "root ::= \"ab\"");
    for (int i = 0; i < WIDTH; i++)
        end += sprintf(end, " | [a\\u%04X] wide", 0x1000 + i);
    end += sprintf(end, "\nwide ::= \"c\"");
    for (int i = 0; i < WIDTH; i++)
        end += sprintf(end, " | \"\\u%04Xz\"", 0x1000 + i);

    struct heap heap;
    heap_init(&heap);
    sampler_vocab *vocab = new_byte_vocab();
    sampler_matcher *matcher = new_gbnf_matcher(
        vocab, source, OPTIONS(.max_work = MAX_WORK, .allocator = &heap.allocator));
    size_t before = heap.peak_bytes = heap.live_bytes;
    assert_status(sampler_matcher_accept(matcher, 'a'), SAMPLER_ERROR_LIMIT);
    assert_in_range(heap.peak_bytes - before, 0, (size_t)MAX_WORK * BYTES_PER_STEP);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
    free(source);
}

/* Of the first mask, where a token is three letters from A to K and one from a to p. */
static sampler_status status_of_first_mask(const char *source, size_t max_work)
{
    enum { UPPER = 11, LOWER = 16, LENGTH = 4, COUNT = UPPER * UPPER * UPPER * LOWER };
    char(*bytes)[LENGTH] = new_array(COUNT, sizeof *bytes);
    sampler_piece *pieces = new_array(COUNT, sizeof *pieces);
    for (size_t token = 0; token < COUNT; token++) {
        for (size_t i = 0, rest = token / LOWER; i < LENGTH - 1; i++, rest /= UPPER)
            bytes[token][i] = (char)('A' + rest % UPPER);
        bytes[token][LENGTH - 1] = (char)('a' + token % LOWER);
        pieces[token] = (sampler_piece){bytes[token], LENGTH, 0};
    }

    /* A loop is followed only as far as some token is long. */
    char longest[128];
    pieces[COUNT - 1] = (sampler_piece){memset(longest, 'z', sizeof longest), sizeof longest, 0};
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT);
    sampler_matcher *matcher = new_gbnf_matcher(vocab, source, OPTIONS(.max_work = max_work));
    uint32_t bits[COUNT / 32 + 1];
    sampler_status status = sampler_matcher_mask(matcher, bits, COUNT_OF(bits));
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
    free(pieces);
    free(bytes);
    return status;
}

/* No two of the options start with the same class, so they cannot share a start. */
static sampler_status status_of_choice_after(const char *prefix, int options)
{
    char *source = new_array((size_t)options + 8, 24);
    char *end = source + sprintf(source, "root ::= %s (\"#\"", prefix);
    for (int i = 0; i < options; i++)
        end += sprintf(end, " | [%s\\u%04X] \"%d\"", i < 8 ? "a-z" : "#", 0x1000 + i, i);
    (void)sprintf(end, ")");
    sampler_status status = status_of_first_mask(source, 400000);
    free(source);
    return status;
}

static void a_long_choice_is_work_after_each_prefix(void)
{
    assert_ok(status_of_choice_after("[A-K]{3}", 10));
    assert_ok(status_of_choice_after("\"ABC\"", 4000));
    assert_status(status_of_choice_after("[A-K]{3}", 4000), SAMPLER_ERROR_LIMIT);
}

/* Each way leads to a state of its own, and then into one long run of states with many classes. */
static sampler_status status_of_ways_into_a_run(int ways)
{
    char source[8192];
    char *end = source + sprintf(source, "root ::= (\"ABCd\"");
    for (int i = 0; i < ways; i++)
        end += sprintf(end, " | \"\\x%02X\" (any | \"\\u%04X\")", '!' + i, 0x1000 + i);
    end += sprintf(end, ")");
    for (int i = 0; i < 70; i++)
        end += sprintf(end, " any other");
    end += sprintf(end, "\nother ::= any | \"\\t\"\nany ::= [ x-z]");

    /* Each is a choice of its own, since the characters of one choice would become one class. */
    for (int byte = '!'; byte < 'x'; byte++)
        end += sprintf(end, " | (\"\\x%02X\" | \" \")", byte);
    return status_of_first_mask(source, 600000);
}

static void following_known_states_is_work(void)
{
    assert_ok(status_of_ways_into_a_run(4));
    assert_status(status_of_ways_into_a_run(90), SAMPLER_ERROR_LIMIT);
}

static void deep_nesting_is_not_collected_at_every_step(void)
{
    enum { DEPTH = 20000 };
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_GBNF, "root ::= \"(\" root \")\" | \"[\" root \"]\" | \"x\"",
                         OPTIONS(.cache_bytes = 4096));
    sampler_matcher *matcher = new_matcher(grammar);
    size_t steps_that_added = 0;
    for (size_t i = 0; i < DEPTH; i++) {
        size_t before = sampler_grammar_cache_bytes(grammar);
        assert_ok(sampler_matcher_accept(matcher, i % 2 ? '(' : '['));
        steps_that_added += sampler_grammar_cache_bytes(grammar) > before;
    }
    assert_in_range(steps_that_added, DEPTH * 3 / 4, DEPTH);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

/* ---- Choices -------------------------------------------------------------------------------- */

static sampler_grammar *try_choice(const sampler_text *strings, size_t count, sampler_error *error)
{
    sampler_vocab *vocab = new_byte_vocab();
    sampler_grammar *grammar = sampler_grammar_new_choice(vocab, strings, count, NULL, error);
    sampler_vocab_free(vocab);
    return grammar;
}

static void a_choice_takes_its_strings_literally(void)
{
    const sampler_text strings[] = {TEXT("yes"), TEXT("yes!"), TEXT("yes"),     TEXT(""),
                                    TEXT("a*"),  TEXT("a\0b"), TEXT("\xC3\xA9")};
    sampler_grammar *grammar = try_choice(strings, COUNT_OF(strings), NULL);
    assert_non_null(grammar);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        assert_true(matches_bytes(grammar, strings[i].bytes, strings[i].length));
    assert_no_match(grammar, "ye");
    assert_no_match(grammar, "yesyes");
    assert_no_match(grammar, "a");
    assert_no_match(grammar, "\xC3");
    sampler_grammar_free(grammar);
}

static void a_choice_may_be_among_thousands(void)
{
    enum { COUNT = 20000, WIDTH = 8 };
    char *digits = new_array(COUNT, WIDTH);
    sampler_text *strings = new_array(COUNT, sizeof *strings);
    for (size_t i = 0; i < COUNT; i++) {
        char *text = digits + i * WIDTH;
        strings[i] = (sampler_text){text, (size_t)snprintf(text, WIDTH, "%zu", 3 * i)};
    }
    sampler_vocab *vocab = new_byte_vocab();
    sampler_grammar *grammar = sampler_grammar_new_choice(
        vocab, strings, COUNT, OPTIONS(.cache_bytes = ROOMY_CACHE), NULL);
    sampler_vocab_free(vocab);
    assert_non_null(grammar);
    for (size_t number = 0; number < 4 * COUNT; number += 101) {
        assert_true(snprintf(digits, WIDTH, "%zu", number) < WIDTH);
        assert_int_equal(matches(grammar, digits), number % 3 == 0 && number < 3 * COUNT);
    }
    sampler_grammar_free(grammar);
    free(strings);
    free(digits);
}

static void a_bad_choice_is_refused(void)
{
    sampler_error error;
    assert_null(try_choice(&TEXT("a"), 0, &error));
    assert_status(error.status, SAMPLER_ERROR_INVALID);
    assert_null(try_choice(NULL, 1, &error));
    assert_status(error.status, SAMPLER_ERROR_INVALID);
    assert_null(try_choice(&(sampler_text){NULL, 1}, 1, &error));
    assert_status(error.status, SAMPLER_ERROR_INVALID);
    assert_null(try_choice(&TEXT("a\xC3"), 1, &error));
    assert_contains(error.message, "UTF-8");
}

/* ---- Bad arguments -------------------------------------------------------------------------- */

static void bad_arguments_to_a_matcher_change_nothing(void)
{
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, "ab", NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    uint32_t bits[BYTE_VOCAB_SIZE / 32];
    size_t count;
    char byte;
    assert_status(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_mask(matcher, NULL, 9), SAMPLER_ERROR_INVALID);
    assert_int_not_equal(sampler_matcher_accept(matcher, -1), SAMPLER_OK);
    assert_int_not_equal(sampler_matcher_accept(matcher, BYTE_VOCAB_SIZE), SAMPLER_OK);
    assert_int_not_equal(sampler_matcher_check(matcher, INT32_MAX), SAMPLER_OK);
    assert_status(sampler_matcher_validate(matcher, NULL, 1, &count), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_validate(matcher, TOKENS('a'), NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_forced(matcher, NULL, 1, &count), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_forced(matcher, &byte, 1, NULL), SAMPLER_ERROR_INVALID);
    assert_allowed(matcher, 'a');
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void bad_arguments_make_no_grammar(void)
{
    sampler_vocab *vocab = new_byte_vocab();
    sampler_error error;
    assert_null(sampler_grammar_new(NULL, SAMPLER_REGEX, "a", 1, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_INVALID);
    assert_null(sampler_grammar_new(vocab, SAMPLER_REGEX, NULL, 1, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_INVALID);
    assert_null(sampler_grammar_new(vocab, SAMPLER_REGEX, "(", 1, NULL, NULL));
    assert_status(compile_error(vocab, 99, "a", NULL).status, SAMPLER_ERROR_INVALID);

    const sampler_grammar_options sizeless = {.size = 0};
    assert_status(compile_error(vocab, SAMPLER_REGEX, "a", &sizeless).status,
                  SAMPLER_ERROR_INVALID);
    const sampler_allocator hollow = {.size = sizeof hollow};
    assert_status(compile_error(vocab, SAMPLER_REGEX, "a", OPTIONS(.allocator = &hollow)).status,
                  SAMPLER_ERROR_INVALID);
    sampler_vocab_free(vocab);
}

static void fields_past_the_size_of_the_options_are_not_read(void)
{
    sampler_grammar_options options = {offsetof(sampler_grammar_options, start_rule),
                                       .start_rule = "other"};
    const char *source = "root ::= \"a\"\nother ::= \"b\"";
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_GBNF, source, &options);
    assert_matches(grammar, "a");
    sampler_grammar_free(grammar);
}

static void null_objects_are_harmless(void)
{
    uint32_t bits;
    sampler_vocab_free(NULL);
    sampler_grammar_free(NULL);
    sampler_matcher_free(NULL);
    assert_null(sampler_matcher_new(NULL));
    assert_null(sampler_matcher_clone(NULL));
    assert_null(sampler_stage_new_grammar(NULL, NULL));
    assert_null(sampler_stage_matcher(NULL));
    assert_status(sampler_matcher_mask(NULL, &bits, 1), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_check(NULL, 0), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_accept(NULL, 0), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_rollback(NULL, 0), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_reset(NULL), SAMPLER_ERROR_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_accept_moves_on),
        TEST(only_end_tokens_follow_an_end_token),
        TEST(a_draft_counts_up_to_a_misfit_or_an_end),
        TEST(rollback_stops_at_the_start),
        TEST(a_clone_has_the_past_and_its_own_future),
        TEST(a_text_that_no_token_continues_is_reported),
        TEST(forced_bytes_stop_at_the_first_fork),
        TEST(one_leading_space_is_dropped),
        TEST(an_object_may_be_linked_before_its_members),
        TEST(a_step_takes_memory_in_proportion_to_max_work),
        TEST(a_long_choice_is_work_after_each_prefix),
        TEST(following_known_states_is_work),
        TEST(deep_nesting_is_not_collected_at_every_step),
        TEST(a_choice_takes_its_strings_literally),
        TEST(a_choice_may_be_among_thousands),
        TEST(a_bad_choice_is_refused),
        TEST(bad_arguments_to_a_matcher_change_nothing),
        TEST(bad_arguments_make_no_grammar),
        TEST(fields_past_the_size_of_the_options_are_not_read),
        TEST(null_objects_are_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
