/*
 * Sets of characters, coarse enough to fit 128 bits. Each ASCII character from 2 on has a bit, and
 * bits 0 and 1 stand for all the characters beyond ASCII:
 *
 * - The *odd* ones are Unicode's controls and spaces, some of which patterns like `.` and `\S`
 *   leave out.
 * - All others are *common*.
 *
 * A set of allowed characters has such a bit only if all of its characters are allowed.
 *
 * A byte of a token is *irregular* if no set can speak for it: the bytes 0 and 1, invalid UTF-8, a
 * byte past SPL_SLICE_DEPTH, and every byte after one of those. No slice holds a token with such a
 * byte, so it is always judged by derivatives.
 */
#ifndef SPL_VOCAB_CHARSET_H
#define SPL_VOCAB_CHARSET_H

#include "base/compiler.h"
#include "base/unicode.h"

/* A member is an ASCII code or one of these. */
enum { SPL_COMMON, SPL_ODD, SPL_IRREGULAR = 128 /* in no set */ };

enum { SPL_NOT_ASCII = 1 << SPL_COMMON | 1 << SPL_ODD };

typedef struct spl_charset {
    uint64_t low, high;
} spl_charset;

enum { SPL_ODD_RANGES = 8, SPL_COMMON_RANGES = 9 };
extern const spl_range spl_odd_characters[SPL_ODD_RANGES];
extern const spl_range spl_common_characters[SPL_COMMON_RANGES];

static inline bool spl_charset_has(spl_charset set, unsigned member)
{
    return member < SPL_IRREGULAR && (member < 64 ? set.low : set.high) >> member % 64 & 1;
}

static inline void spl_charset_add(spl_charset *set, unsigned member)
{
    *(member < 64 ? &set->low : &set->high) |= UINT64_C(1) << member % 64;
}

static inline spl_charset spl_charset_or(spl_charset a, spl_charset b)
{
    return (spl_charset){a.low | b.low, a.high | b.high};
}

static inline spl_charset spl_charset_and(spl_charset a, spl_charset b)
{
    return (spl_charset){a.low & b.low, a.high & b.high};
}

static inline spl_charset spl_charset_without(spl_charset a, spl_charset b)
{
    return (spl_charset){a.low & ~b.low, a.high & ~b.high};
}

static inline spl_charset spl_charset_complement(spl_charset set)
{
    return (spl_charset){~set.low, ~set.high};
}

static inline bool spl_charset_is_empty(spl_charset set)
{
    return (set.low | set.high) == 0;
}

static inline bool spl_charsets_meet(spl_charset a, spl_charset b)
{
    return !spl_charset_is_empty(spl_charset_and(a, b));
}

static inline bool spl_charset_covers(spl_charset whole, spl_charset part)
{
    return spl_charset_is_empty(spl_charset_without(part, whole));
}

static inline bool spl_charset_equal(spl_charset a, spl_charset b)
{
    return a.low == b.low && a.high == b.high;
}

static inline unsigned spl_charset_size(spl_charset set)
{
    return spl_popcount(set.low) + spl_popcount(set.high);
}

/* All the lower-case letters, and enough of them to start most words. */
enum { SPL_LETTERS = 26, SPL_MANY_LETTERS = 16 };

/* How many of the lower-case letters it has. */
static inline unsigned spl_charset_letters(spl_charset set)
{
    return spl_popcount(set.high >> 'a' % 64 & ((UINT64_C(1) << SPL_LETTERS) - 1));
}

/* Removes the lowest member of a set that is not empty, and returns it. */
static inline unsigned spl_charset_take(spl_charset *set)
{
    uint64_t *word = set->low ? &set->low : &set->high;
    unsigned member = (set->low ? 0 : 64) + spl_lowest_bit(*word);
    *word &= *word - 1;
    return member;
}

/*
 * Roughly how much of a typical vocabulary these characters spell. Most count 1; lower-case
 * letters, digits, white space and SPL_COMMON count more. It affects only speed.
 */
unsigned spl_charset_score(spl_charset set);

/*
 * Characters with a lower score spell so few tokens that walking them is as quick as a slice. A
 * state is *wide* if its first characters reach this score, and narrow if not.
 */
enum { SPL_MIN_SLICE_SCORE = 12 };

/*
 * Coarser still, the members fall into 31 *buckets*, such as the digits or the quote. A set of
 * buckets is one word with a bit to spare, and so fits into a node of the trie.
 */
typedef uint32_t spl_buckets;
#define SPL_ALL_BUCKETS UINT32_C(0x7FFFFFFF)

spl_buckets spl_bucket_bit(unsigned member);

/* The buckets that have any member in the set. */
spl_buckets spl_charset_buckets(spl_charset set);

#endif
