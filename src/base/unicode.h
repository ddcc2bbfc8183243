/* UTF-8, and sets of code points as ranges. */
#ifndef SPL_BASE_UNICODE_H
#define SPL_BASE_UNICODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SPL_MAX_CODE_POINT = 0x10FFFF, SPL_FIRST_SURROGATE = 0xD800, SPL_LAST_SURROGATE = 0xDFFF };

/* Both ends are included. */
typedef struct spl_range {
    uint32_t first, last;
} spl_range;

/* Sorts the ranges and merges those that touch. Returns how many are left. */
size_t spl_ranges_normalize(spl_range *ranges, size_t count);

/* Turns normal ranges into the rest of 0 to `last`, in place. Needs room for one more. */
size_t spl_ranges_invert(spl_range *ranges, size_t count, uint32_t last);

/* The index of the first normal range that ends at or after `value`; `count` if there is none. */
size_t spl_ranges_seek(const spl_range *ranges, size_t count, uint32_t value);

/* Whether normal ranges hold any, or all, of `part`. */
bool spl_ranges_touch(const spl_range *ranges, size_t count, spl_range part);
bool spl_ranges_cover(const spl_range *ranges, size_t count, spl_range part);

/* Whether it is one of the bytes that follow the first of a character. */
static inline bool spl_utf8_continues(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

/*
 * What a first byte says: how many bytes follow, the code points that can result, and the one
 * that they count from. False if it starts no character.
 */
typedef struct spl_utf8_lead {
    unsigned following;
    uint32_t base;
    spl_range valid;
} spl_utf8_lead;

bool spl_utf8_read_lead(uint8_t byte, spl_utf8_lead *lead);

/* The length of the character at `text`, or 0 if it is cut short, overlong or otherwise invalid. */
size_t spl_utf8_decode(const char *text, size_t length, uint32_t *code_point);
size_t spl_utf8_encode(uint32_t code_point, char bytes[4]);

/* The offset of the first invalid character, or `length`. */
size_t spl_utf8_valid_length(const char *text, size_t length);

/* The length of the byte order mark at the start: 3 or 0. */
size_t spl_utf8_bom_length(const char *text, size_t length);

#endif
