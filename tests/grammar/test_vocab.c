/* Vocabularies: what they keep, what they refuse, and how odd tokens fare in a mask. */
#include "support/grammar.h"

#include <stdio.h>

static void pieces_are_copied(void)
{
    char bytes[] = "a\0b";
    sampler_piece pieces[] = {{bytes, 3, 0}, {NULL, 0, 0}, {bytes, 1, SAMPLER_PIECE_SPECIAL}};
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    memset(bytes, 'x', sizeof bytes);
    memset(pieces, 0, sizeof pieces);

    assert_int_equal(sampler_vocab_size(vocab), 3);
    assert_int_equal(sampler_vocab_piece(vocab, 0).length, 3);
    assert_memory_equal(sampler_vocab_piece(vocab, 0).bytes, "a\0b", 3);
    assert_int_equal(sampler_vocab_piece(vocab, 1).length, 0);
    assert_int_equal(sampler_vocab_piece(vocab, 2).flags, SAMPLER_PIECE_SPECIAL);
    assert_int_equal(sampler_vocab_piece(vocab, 3).length, 0);
    assert_int_equal(sampler_vocab_piece(vocab, -1).length, 0);
    sampler_vocab_free(vocab);
}

static void find_prefers_the_first_special_token(void)
{
    const sampler_piece pieces[] = {
        PIECE("ab", 0),
        PIECE("a", 0),
        PIECE("a", 0),
        PIECE("ab", SAMPLER_PIECE_SPECIAL),
        PIECE("ab", SAMPLER_PIECE_SPECIAL),
        PIECE("a\0", 0),
        PIECE("xyz", 0),
        PIECE("</s>", SAMPLER_PIECE_END),
    };
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    assert_int_equal(sampler_vocab_find(vocab, "ab", 2), 3);
    assert_int_equal(sampler_vocab_find(vocab, "a", 1), 1);
    assert_int_equal(sampler_vocab_find(vocab, "a\0", 2), 5);
    assert_int_equal(sampler_vocab_find(vocab, "</s>", 4), 7);
    assert_int_equal(sampler_vocab_find(vocab, "xy", 2), SAMPLER_NO_TOKEN);
    assert_int_equal(sampler_vocab_find(vocab, "abc", 3), SAMPLER_NO_TOKEN);
    assert_int_equal(sampler_vocab_find(vocab, "", 0), SAMPLER_NO_TOKEN);
    sampler_vocab_free(vocab);
}

/* Gaps among a tokenizer's ids are empty tokens. Searching them all would not end in time. */
static void find_does_not_search_through_twins(void)
{
    enum { COUNT = 500000 };
    sampler_piece *pieces = new_array(COUNT, sizeof *pieces);
    pieces[0] = PIECE("a", 0);
    for (size_t special = 0; special < 2; special++) {
        pieces[COUNT - 1].flags = special ? SAMPLER_PIECE_SPECIAL : 0;
        sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT);
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(sampler_vocab_find(vocab, "", 0), special ? COUNT - 1 : 1);
        sampler_vocab_free(vocab);
    }
    free(pieces);
}

static sampler_status refusal(const sampler_piece *pieces, size_t count)
{
    sampler_error error = {0};
    assert_null(sampler_vocab_new(pieces, count, NULL, NULL));
    assert_null(sampler_vocab_new(pieces, count, NULL, &error));
    assert_string_not_equal(error.message, "");
    return error.status;
}

static void bad_pieces_are_refused(void)
{
    const sampler_piece good = PIECE("a", 0);
    assert_status(refusal(NULL, 1), SAMPLER_ERROR_INVALID);
    assert_status(refusal(&good, 0), SAMPLER_ERROR_INVALID);
    assert_status(refusal(&(sampler_piece){NULL, 1, 0}, 1), SAMPLER_ERROR_INVALID);
    assert_status(refusal(&PIECE("a", 4), 1), SAMPLER_ERROR_INVALID);
}

static void a_vocabulary_past_a_limit_is_refused(void)
{
    enum { LENGTH = 1 << 16 };
    sampler_piece *pieces = new_array(SAMPLER_MAX_GRAMMAR_VOCAB + 1, sizeof *pieces);
    assert_status(refusal(pieces, SAMPLER_MAX_GRAMMAR_VOCAB + 1), SAMPLER_ERROR_LIMIT);

    static const char bytes[LENGTH];
    size_t count = SAMPLER_MAX_VOCAB_BYTES / LENGTH + 1;
    for (size_t i = 0; i < count; i++)
        pieces[i] = (sampler_piece){bytes, LENGTH, 0};
    assert_status(refusal(pieces, count), SAMPLER_ERROR_LIMIT);
    free(pieces);
}

static void an_end_token_is_never_text(void)
{
    const sampler_piece pieces[] = {
        PIECE("a", SAMPLER_PIECE_END),
        PIECE("a", 0),
        PIECE("", SAMPLER_PIECE_END | SAMPLER_PIECE_SPECIAL),
        PIECE("a", 0),
    };
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= \"a\"+", NULL);
    assert_allowed(matcher, 1, 3);
    accept_tokens(matcher, TOKENS(3));
    assert_allowed(matcher, 0, 1, 2, 3);
    accept_tokens(matcher, TOKENS(0));
    assert_allowed(matcher, 0, 2);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static void a_character_may_span_tokens(void)
{
    sampler_vocab *vocab =
        new_vocab(STRINGS("\xE2", "\x82", "\xAC", "\xAC\xE2\x82", "\xE2\x83", "\x82\xAD"));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= \"\\u20AC\"+", NULL);
    assert_allowed(matcher, 0);
    accept_tokens(matcher, TOKENS(0));
    assert_allowed(matcher, 1);
    accept_tokens(matcher, TOKENS(1));
    assert_allowed(matcher, 2, 3);
    accept_tokens(matcher, TOKENS(3));
    assert_allowed(matcher, 2, 3);
    accept_tokens(matcher, TOKENS(2));
    assert_allowed(matcher, 0, 6);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static void a_vocabulary_may_hold_no_text(void)
{
    sampler_vocab *vocab = new_vocab(STRINGS(""));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= .*", NULL);
    assert_allowed(matcher, 1);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

static void tokens_may_be_longer_than_64_kilobytes(void)
{
    enum { LENGTH = 70000 };
    char *bytes = memset(new_array(LENGTH + 1, 1), 'a', LENGTH);
    bytes[LENGTH] = 'b';
    const sampler_piece pieces[] = {{bytes, 1, 0}, {bytes, LENGTH, 0}, {bytes, LENGTH + 1, 0}};
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    free(bytes);

    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= \"a\"{0,70000} \"b\"", NULL);
    assert_allowed(matcher, 0, 1, 2);
    accept_tokens(matcher, TOKENS(0));
    assert_allowed(matcher, 0);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

/* Slices end at 128 bytes, so around there the tokens below a prefix are in one or are walked. */
static void many_tokens_may_share_a_long_prefix(void)
{
    enum { LETTERS = 26, COUNT = LETTERS * LETTERS, WIDTH = 140 };
    char(*bytes)[WIDTH] = new_array(COUNT, sizeof *bytes);
    for (uint32_t prefix = 125; prefix <= 130; prefix++) {
        sampler_piece pieces[COUNT];
        for (size_t token = 0; token < COUNT; token++) {
            memset(bytes[token], '=', prefix);
            bytes[token][prefix] = (char)('a' + token / LETTERS);
            bytes[token][prefix + 1] = (char)('a' + token % LETTERS);
            pieces[token] = (sampler_piece){bytes[token], prefix + 2, 0};
        }
        char source[64];
        (void)snprintf(source, sizeof source, "root ::= \"=\"{%u} [a-y]*", (unsigned)prefix);
        note_case("%s", source);
        sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT);
        sampler_matcher *matcher = new_gbnf_matcher(vocab, source, NULL);

        uint32_t bits[COUNT / 32 + 1];
        assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
        for (size_t token = 0; token < COUNT; token++)
            assert_int_equal(mask_has(bits, token), !memchr(bytes[token], 'z', prefix + 2));
        sampler_matcher_free(matcher);
        sampler_vocab_free(vocab);
    }
    free(bytes);
}

static void one_token_may_repeat_70000_times(void)
{
    enum { COUNT = 70000, ODD_ONE = 66000 };
    sampler_piece *pieces = new_array(COUNT, sizeof *pieces);
    for (size_t token = 0; token < COUNT; token++)
        pieces[token] = token == ODD_ONE ? PIECE("ac", 0) : PIECE("ab", 0);
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT);
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= \"abc\"", NULL);

    uint32_t bits[COUNT / 32 + 1];
    assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
    for (size_t token = 0; token < COUNT; token++)
        assert_int_equal(mask_has(bits, token), token != ODD_ONE);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
    free(pieces);
}

/* Token t is t in decimal. */
static void a_million_tokens_work(void)
{
    enum { COUNT = 1000000, WIDTH = 8 };
    char *digits = new_array(COUNT, WIDTH);
    sampler_piece *pieces = new_array(COUNT, sizeof *pieces);
    for (size_t token = 0; token < COUNT; token++) {
        char *text = digits + token * WIDTH;
        pieces[token] = (sampler_piece){text, (uint32_t)snprintf(text, WIDTH, "%zu", token), 0};
    }
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT);
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= [0-9]{0,5} \"7\"", NULL);

    uint32_t *bits = new_array(mask_words(COUNT), sizeof *bits);
    assert_ok(sampler_matcher_mask(matcher, bits, mask_words(COUNT)));
    for (size_t token = 0; token < COUNT; token++)
        assert_int_equal(mask_has(bits, token), token < 100000 || token % 10 == 7);
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
    free(bits);
    free(pieces);
    free(digits);
}

/* Token t is COUNT - t in decimal. A search through all of them would take minutes here. */
static void special_tokens_are_found_among_many(void)
{
    enum { COUNT = 500000, WIDTH = 8 };
    char *digits = new_array(COUNT, WIDTH);
    sampler_piece *pieces = new_array(COUNT, sizeof *pieces);
    for (size_t token = 0; token < COUNT; token++) {
        char *text = digits + token * WIDTH;
        uint32_t length = (uint32_t)snprintf(text, WIDTH, "%zu", COUNT - token);
        pieces[token] = (sampler_piece){text, length, SAMPLER_PIECE_SPECIAL};
    }
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT);

    for (size_t token = 0; token < COUNT; token++)
        assert_int_equal(sampler_vocab_find(vocab, pieces[token].bytes, pieces[token].length),
                         token);
    assert_int_equal(sampler_vocab_find(vocab, "0", 1), SAMPLER_NO_TOKEN);
    assert_int_equal(sampler_vocab_find(vocab, "a", 1), SAMPLER_NO_TOKEN);
    sampler_vocab_free(vocab);
    free(pieces);
    free(digits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(pieces_are_copied),
        TEST(find_prefers_the_first_special_token),
        TEST(find_does_not_search_through_twins),
        TEST(bad_pieces_are_refused),
        TEST(a_vocabulary_past_a_limit_is_refused),
        TEST(an_end_token_is_never_text),
        TEST(a_character_may_span_tokens),
        TEST(a_vocabulary_may_hold_no_text),
        TEST(tokens_may_be_longer_than_64_kilobytes),
        TEST(many_tokens_may_share_a_long_prefix),
        TEST(one_token_may_repeat_70000_times),
        TEST(a_million_tokens_work),
        TEST(special_tokens_are_found_among_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
