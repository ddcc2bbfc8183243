/*
 * Holds the compiler to IEEE 754 arithmetic, whatever flags an engine builds with. One seed gives
 * one text only if every operation rounds as written, and NaN and infinity are honoured.
 *
 * Fusing a multiply and an add is switched off for the rest of the file. A flag that allows more
 * than that stops the build: here, or in ieee.c if the compiler has no macro for it.
 */
#ifndef SPL_BASE_IEEE_H
#define SPL_BASE_IEEE_H

#include <float.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) ||           \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "libsampler needs IEEE arithmetic: add -fno-fast-math"
#endif

/* Before version 12, gcc has one macro for all the parts of -ffast-math. */
#if defined(__GCC_IEC_559) && __GCC_IEC_559 == 0 && __GNUC__ < 12 && !defined(__SOFTFP__)
#error "libsampler needs IEEE arithmetic: add -fno-fast-math -ffp-contract=off"
#endif

#ifdef _M_FP_FAST
#error "libsampler needs IEEE arithmetic: add /fp:precise"
#endif

#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "libsampler needs float arithmetic without excess precision: add -msse2 -mfpmath=sse"
#endif

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER) && !defined(__clang__)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

#endif
