/* The x86 intrinsics, including those that only some functions are compiled for. */
#ifndef SPL_BASE_X86_INTRINSICS_H
#define SPL_BASE_X86_INTRINSICS_H

#if defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>

/* In the guise of MSVC, clang before 19 declares only what the command line enables. */
#if defined(__clang__) && defined(_MSC_VER) && __clang_major__ < 19
// clang-format off
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <f16cintrin.h>
#include <fmaintrin.h>
#include <avx512fintrin.h>
// clang-format on
#endif
#endif

#endif
