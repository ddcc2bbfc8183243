/* From the spellings of tokenizers to bytes. */
#include "support/grammar.h"

#include <stdio.h>

enum { ROOM = 32 };

/* Decodes into other memory, and in place. */
static void check_decodes(sampler_spelling spelling, sampler_text text, sampler_text expected)
{
    note_case("%.*s", (int)text.length, text.bytes);
    char apart[ROOM];
    char in_place[ROOM];
    memcpy(in_place, text.bytes, text.length);

    size_t length = SIZE_MAX;
    assert_ok(sampler_spelling_decode(spelling, text.bytes, text.length, apart, &length, NULL));
    assert_int_equal(length, expected.length);
    assert_memory_equal(apart, expected.bytes, length);

    assert_ok(sampler_spelling_decode(spelling, in_place, text.length, in_place, &length, NULL));
    assert_int_equal(length, expected.length);
    assert_memory_equal(in_place, expected.bytes, length);
}

static void plain_bytes_stay_as_they_are(void)
{
    check_decodes(SAMPLER_SPELLING_BYTES, TEXT("Ġ▁\0\xFF<0x41>"), TEXT("Ġ▁\0\xFF<0x41>"));
}

static void byte_level_spells_words(void)
{
    check_decodes(SAMPLER_SPELLING_BYTE_LEVEL, TEXT("Ġthe"), TEXT(" the"));
    check_decodes(SAMPLER_SPELLING_BYTE_LEVEL, TEXT("čĊĉĀ"), TEXT("\r\n\t\0"));
    check_decodes(SAMPLER_SPELLING_BYTE_LEVEL, TEXT("cafÃ©"), TEXT("café"));
    check_decodes(SAMPLER_SPELLING_BYTE_LEVEL, TEXT("ðŁĺ"), TEXT("\xF0\x9F\x98"));
    check_decodes(SAMPLER_SPELLING_BYTE_LEVEL, TEXT("<0x41>"), TEXT("<0x41>"));
}

static void byte_level_spells_every_byte(void)
{
    unsigned next_stand_in = 0x100;
    for (unsigned byte = 0; byte < 256; byte++) {
        bool visible = (byte >= '!' && byte <= '~') || (byte >= 0xA1 && byte != 0xAD);
        unsigned code_point = visible ? byte : next_stand_in++;
        char plain = (char)byte;
        char pair[] = {(char)(0xC0 | code_point >> 6), (char)(0x80 | (code_point & 0x3F))};
        sampler_text expected = {&plain, 1};
        sampler_text text = code_point < 0x80 ? expected : (sampler_text){pair, 2};
        check_decodes(SAMPLER_SPELLING_BYTE_LEVEL, text, expected);
    }
}

static void check_byte_level_refuses(const char *text, const char *cause)
{
    note_case("%s", text);
    char bytes[ROOM];
    (void)snprintf(bytes, sizeof bytes, "%s", text);
    size_t length;
    sampler_error error;
    assert_status(sampler_spelling_decode(SAMPLER_SPELLING_BYTE_LEVEL, bytes, strlen(text), bytes,
                                          &length, &error),
                  SAMPLER_ERROR_INVALID);
    assert_contains(error.message, cause);
    assert_string_equal(bytes, text);
}

static void byte_level_refuses_other_characters(void)
{
    check_byte_level_refuses("Ġa b", "U+0020");
    check_byte_level_refuses("\xC2\xAD", "U+00AD");
    check_byte_level_refuses("ń", "U+0144");
    check_byte_level_refuses("▁the", "U+2581");
    check_byte_level_refuses("Ġ\xC4", "invalid UTF-8 at byte 2");
}

static void sentencepiece_marks_spaces(void)
{
    check_decodes(SAMPLER_SPELLING_SENTENCEPIECE, TEXT("▁the"), TEXT(" the"));
    check_decodes(SAMPLER_SPELLING_SENTENCEPIECE, TEXT("▁▁é▁"), TEXT("  é "));
    check_decodes(SAMPLER_SPELLING_SENTENCEPIECE, TEXT("▂Ġ \xE2\x96"), TEXT("▂Ġ \xE2\x96"));
}

static void sentencepiece_bytes_are_whole_pieces(void)
{
    check_decodes(SAMPLER_SPELLING_SENTENCEPIECE, TEXT("<0x0A>"), TEXT("\n"));
    check_decodes(SAMPLER_SPELLING_SENTENCEPIECE, TEXT("<0x00>"), TEXT("\0"));
    check_decodes(SAMPLER_SPELLING_SENTENCEPIECE, TEXT("<0xfF>"), TEXT("\xFF"));

    const sampler_text others[] = {TEXT("<0x0G>"), TEXT("<0xA>"), TEXT("<0x0A>b"), TEXT("<0x0A)")};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        check_decodes(SAMPLER_SPELLING_SENTENCEPIECE, others[i], others[i]);
}

static void arguments_are_checked(void)
{
    const sampler_spelling last = SAMPLER_SPELLING_SENTENCEPIECE;
    char byte;
    size_t length;
    for (sampler_spelling spelling = 0; spelling <= last; spelling++) {
        length = 1;
        assert_ok(sampler_spelling_decode(spelling, NULL, 0, NULL, &length, NULL));
        assert_int_equal(length, 0);
    }

    sampler_error error;
    assert_status(sampler_spelling_decode(last + 1, "a", 1, &byte, &length, &error),
                  SAMPLER_ERROR_INVALID);
    assert_contains(error.message, "unknown spelling");
    assert_status(sampler_spelling_decode(last, NULL, 1, &byte, &length, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_spelling_decode(last, "a", 1, NULL, &length, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_spelling_decode(last, "a", 1, &byte, NULL, NULL), SAMPLER_ERROR_INVALID);
}

static void a_vocabulary_decodes_all_but_special_tokens(void)
{
    const sampler_piece pieces[] = {
        PIECE("▁a", 0),
        PIECE("<0x0A>", 0),
        PIECE("<▁>", SAMPLER_PIECE_SPECIAL),
        PIECE("▁end", SAMPLER_PIECE_END),
    };
    static const char *const expected[] = {" a", "\n", "<▁>", "▁end"};
    sampler_vocab *vocab = sampler_vocab_new_spelled(pieces, COUNT_OF(pieces),
                                                     SAMPLER_SPELLING_SENTENCEPIECE, NULL, NULL);
    assert_non_null(vocab);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        sampler_piece piece = sampler_vocab_piece(vocab, (sampler_token)i);
        assert_int_equal(piece.length, strlen(expected[i]));
        assert_memory_equal(piece.bytes, expected[i], piece.length);
    }
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(plain_bytes_stay_as_they_are), TEST(byte_level_spells_words),
        TEST(byte_level_spells_every_byte), TEST(byte_level_refuses_other_characters),
        TEST(sentencepiece_marks_spaces),   TEST(sentencepiece_bytes_are_whole_pieces),
        TEST(arguments_are_checked),        TEST(a_vocabulary_decodes_all_but_special_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
