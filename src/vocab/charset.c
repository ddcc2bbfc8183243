#include "vocab/charset.h"

const spl_range spl_odd_characters[SPL_ODD_RANGES] = {
    {0x80, 0xA0},     {0x1680, 0x1680}, {0x2000, 0x200A}, {0x2028, 0x2029},
    {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF},
};

const spl_range spl_common_characters[SPL_COMMON_RANGES] = {
    {0xA1, 0x167F},   {0x1681, 0x1FFF}, {0x200B, 0x2027}, {0x202A, 0x202E},   {0x2030, 0x205E},
    {0x2060, 0x2FFF}, {0x3001, 0xD7FF}, {0xE000, 0xFEFE}, {0xFF00, 0x10FFFF},
};

#define SPAN(first, last) (((UINT64_C(1) << ((last) - (first) + 1)) - 1) << (first) % 64)

/* The first two lie in the low word of a set, and the others in the high word. */
#define CONTROL_BITS SPAN(2, 31)
#define DIGIT_BITS SPAN('0', '9')
#define UPPER_BITS SPAN('A', 'Z')
#define LOWER_BITS SPAN('a', 'z')

unsigned spl_charset_score(spl_charset set)
{
    unsigned score = spl_popcount(set.low & ~CONTROL_BITS) + spl_popcount(set.high);
    score += 3 * spl_popcount(set.high & LOWER_BITS) + spl_popcount(set.low & DIGIT_BITS);
    score += spl_charset_has(set, SPL_COMMON) ? 30 : 0;
    score += spl_charset_has(set, ' ') ? 7 : 0;
    score += spl_charset_has(set, '\n') ? 4 : 0;
    score += spl_charset_has(set, '\t') ? 4 : 0;
    return score;
}

enum {
    BUCKET_COMMON = SPL_COMMON,
    BUCKET_ODD = SPL_ODD,
    BUCKET_IRREGULAR,
    BUCKET_LOWER,
    BUCKET_UPPER,
    BUCKET_DIGIT,
    BUCKET_CONTROL,
    BUCKET_NEWLINE,
    BUCKET_SPACE,
    BUCKET_QUOTE,
    BUCKET_BACKSLASH,
    BUCKET_PUNCTUATION, /* the first of several */
    BUCKET_COUNT = 31
};

static unsigned bucket_of(unsigned member)
{
    switch (member) {
    case SPL_COMMON:
    case SPL_ODD:
        return member;
    case SPL_IRREGULAR:
        return BUCKET_IRREGULAR;
    case '\n':
        return BUCKET_NEWLINE;
    case ' ':
        return BUCKET_SPACE;
    case '"':
        return BUCKET_QUOTE;
    case '\\':
        return BUCKET_BACKSLASH;
    default:
        break;
    }
    if (member < ' ')
        return BUCKET_CONTROL;
    if (member >= '0' && member <= '9')
        return BUCKET_DIGIT;
    if ((member | 0x20) >= 'a' && (member | 0x20) <= 'z')
        return member >= 'a' ? BUCKET_LOWER : BUCKET_UPPER;
    return BUCKET_PUNCTUATION + member % (BUCKET_COUNT - BUCKET_PUNCTUATION);
}

spl_buckets spl_bucket_bit(unsigned member)
{
    return UINT32_C(1) << bucket_of(member);
}

spl_buckets spl_charset_buckets(spl_charset set)
{
    spl_buckets buckets = set.low & DIGIT_BITS ? 1U << BUCKET_DIGIT : 0;
    buckets |= set.high & UPPER_BITS ? 1U << BUCKET_UPPER : 0;
    buckets |= set.high & LOWER_BITS ? 1U << BUCKET_LOWER : 0;
    for (uint64_t rest = set.low & ~DIGIT_BITS; rest; rest &= rest - 1)
        buckets |= spl_bucket_bit(spl_lowest_bit(rest));
    for (uint64_t rest = set.high & ~(UPPER_BITS | LOWER_BITS); rest; rest &= rest - 1)
        buckets |= spl_bucket_bit(64 + spl_lowest_bit(rest));
    return buckets;
}
