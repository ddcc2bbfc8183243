/* What the library needs from the compiler beyond C11. */
#ifndef SPL_BASE_COMPILER_H
#define SPL_BASE_COMPILER_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "libsampler needs IEEE arithmetic: add -fno-fast-math"
#endif
#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "libsampler needs float arithmetic without excess precision: add -msse2 -mfpmath=sse"
#endif

#ifdef __GNUC__
#define SPL_INLINE static inline __attribute__((always_inline))
#define SPL_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define SPL_TARGET(features) __attribute__((target(features)))
#else
#define SPL_INLINE static inline
#define SPL_PRINTF(format_at, first_at)
#define SPL_TARGET(features)
#endif

#define SPL_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline unsigned spl_popcount(uint64_t bits)
{
#ifdef __GNUC__
    return (unsigned)__builtin_popcountll(bits);
#else
    unsigned count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
#endif
}

/* `bits` must not be 0. */
static inline unsigned spl_lowest_bit(uint64_t bits)
{
#ifdef __GNUC__
    return (unsigned)__builtin_ctzll(bits);
#else
    return spl_popcount(~bits & (bits - 1));
#endif
}

static inline size_t spl_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t spl_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t spl_divide_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit;
}

static inline size_t spl_round_up(size_t value, size_t unit)
{
    return spl_divide_up(value, unit) * unit;
}

#endif
