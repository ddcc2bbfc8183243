/* What the library needs from the compiler beyond C11. */
#ifndef SPL_BASE_COMPILER_H
#define SPL_BASE_COMPILER_H

#include "base/ieee.h"

#include <float.h>
#include <stddef.h>
#include <stdint.h>

/* Clang in the guise of MSVC has the GNU extensions, but not the macro. */
#if defined(__GNUC__) || defined(__clang__)
#define SPL_GNU_C 1
#endif

#if defined(SPL_GNU_C)
#define SPL_INLINE static inline __attribute__((always_inline))
#define SPL_NOINLINE static __attribute__((noinline))
#define SPL_TARGET(features) __attribute__((target(features)))
#elif defined(_MSC_VER)
#define SPL_INLINE static __forceinline
#define SPL_NOINLINE static __declspec(noinline)
#define SPL_TARGET(features)
#else
#define SPL_INLINE static inline
#define SPL_NOINLINE static
#define SPL_TARGET(features)
#endif

/* To MinGW's gcc, plain `printf` is the one from before C99. */
#if defined(__MINGW32__) && !defined(__clang__)
#define SPL_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#elif defined(SPL_GNU_C)
#define SPL_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define SPL_PRINTF(format_at, first_at)
#endif

#define SPL_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline unsigned spl_popcount(uint64_t bits)
{
#ifdef SPL_GNU_C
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
#ifdef SPL_GNU_C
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
