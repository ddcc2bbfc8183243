/*
 * From a tokenizer's spelling of a token to its bytes. No decoder writes further than it has read,
 * so each can work in place.
 */
#include "base/ascii.h"
#include "base/error.h"
#include "base/unicode.h"

#include <string.h>

/* ---- Byte-level BPE ------------------------------------------------------------------------- */

/*
 * A byte that is a visible character in Latin-1 stands for itself. The 68 others take U+0100 and
 * up, in their order. Returns -1 for a character that stands for no byte.
 */
static int byte_level_value(uint32_t code_point)
{
    static const spl_range invisible[] = {{0x00, 0x20}, {0x7F, 0xA0}, {0xAD, 0xAD}};
    if (code_point < 0x100) {
        spl_range byte = {code_point, code_point};
        return spl_ranges_touch(invisible, SPL_COUNT_OF(invisible), byte) ? -1 : (int)code_point;
    }
    uint32_t rank = code_point - 0x100;
    for (size_t i = 0; i < SPL_COUNT_OF(invisible); i++) {
        uint32_t count = invisible[i].last - invisible[i].first + 1;
        if (rank < count)
            return (int)(invisible[i].first + rank);
        rank -= count;
    }
    return -1;
}

/* A pass of its own, so that a failure leaves the text as it was. */
static sampler_status check_byte_level(const char *text, size_t length, sampler_error *error)
{
    for (size_t at = 0; at < length;) {
        uint32_t code_point;
        size_t size = spl_utf8_decode(text + at, length - at, &code_point);
        if (size == 0) {
            return spl_fail(error, SAMPLER_ERROR_INVALID,
                            "the byte-level spelling has invalid UTF-8 at byte %zu", at);
        }
        if (byte_level_value(code_point) < 0) {
            return spl_fail(error, SAMPLER_ERROR_INVALID,
                            "U+%04lX stands for no byte in byte-level spelling",
                            (unsigned long)code_point);
        }
        at += size;
    }
    return SAMPLER_OK;
}

static size_t decode_byte_level(const char *text, size_t length, char *bytes)
{
    size_t count = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code_point;
        at += spl_utf8_decode(text + at, length - at, &code_point);
        bytes[count++] = (char)byte_level_value(code_point);
    }
    return count;
}

/* ---- SentencePiece -------------------------------------------------------------------------- */

/* The byte of a whole piece such as <0x0A>, or -1 if it is no such piece. */
static int fallback_byte_value(const char *text, size_t length)
{
    if (length != 6 || memcmp(text, "<0x", 3) != 0 || text[5] != '>')
        return -1;
    int high = spl_hex_value((uint8_t)text[3]);
    int low = spl_hex_value((uint8_t)text[4]);
    return high < 0 || low < 0 ? -1 : high << 4 | low;
}

static size_t decode_sentencepiece(const char *text, size_t length, char *bytes)
{
    static const char space_mark[] = "\xE2\x96\x81"; /* U+2581 */
    const size_t mark_length = sizeof space_mark - 1;

    int byte = fallback_byte_value(text, length);
    if (byte >= 0) {
        bytes[0] = (char)byte;
        return 1;
    }
    size_t count = 0;
    for (size_t at = 0; at < length;) {
        if (length - at >= mark_length && memcmp(text + at, space_mark, mark_length) == 0) {
            bytes[count++] = ' ';
            at += mark_length;
        } else {
            bytes[count++] = text[at++];
        }
    }
    return count;
}

sampler_status sampler_spelling_decode(sampler_spelling spelling, const char *text, size_t length,
                                       char *bytes, size_t *decoded, sampler_error *error)
{
    if (!decoded)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "decoded is NULL");
    if (length > 0 && (!text || !bytes))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%s is NULL", text ? "bytes" : "text");

    switch (spelling) {
    case SAMPLER_SPELLING_BYTES:
        if (length > 0)
            memmove(bytes, text, length);
        *decoded = length;
        return SAMPLER_OK;
    case SAMPLER_SPELLING_BYTE_LEVEL: {
        sampler_status status = check_byte_level(text, length, error);
        if (status == SAMPLER_OK)
            *decoded = decode_byte_level(text, length, bytes);
        return status;
    }
    case SAMPLER_SPELLING_SENTENCEPIECE:
        *decoded = decode_sentencepiece(text, length, bytes);
        return SAMPLER_OK;
    default:
        return spl_fail(error, SAMPLER_ERROR_INVALID, "unknown spelling %ld", (long)spelling);
    }
}
