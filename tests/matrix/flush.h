/* The mode that a host built with -Ofast runs in: subnormal numbers are read and written as 0. */
#ifndef MATRIX_FLUSH_H
#define MATRIX_FLUSH_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* Does nothing on a CPU without that mode. */
static inline void start_flushing(void)
{
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)1 << 24));
#endif
}

static inline bool is_flushing(void)
{
    volatile float subnormal = FLT_TRUE_MIN;
    volatile float normal = FLT_MIN;
    volatile float half = normal / 2;
    return subnormal == 0 && half == 0;
}

#endif
