#include "base/subnormals.h"

#include "base/numeric.h"

#if defined(__SSE2__) || defined(_M_X64) || defined(_M_IX86)
#include <xmmintrin.h>

/* MXCSR: flush to zero, and denormals are zero. */
enum { FLUSH_BITS = 1 << 15 | 1 << 6 };

static uint64_t read_control(void)
{
    return _mm_getcsr();
}

static void write_control(uint64_t control)
{
    _mm_setcsr((unsigned)control);
}

#elif defined(__aarch64__)

/* FPCR: flush to zero, the same for half precision, and flush inputs to zero. */
enum { FLUSH_BITS = 1 << 24 | 1 << 19 | 1 << 0 };

static uint64_t read_control(void)
{
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

static void write_control(uint64_t control)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(control) : "memory");
}

#elif defined(_M_ARM64)
#include <intrin.h>

enum { FLUSH_BITS = 1 << 24 | 1 << 19 | 1 << 0 };

static uint64_t read_control(void)
{
    return (uint64_t)_ReadStatusReg(ARM64_FPCR);
}

static void write_control(uint64_t control)
{
    _WriteStatusReg(ARM64_FPCR, (int64_t)control);
}

#else /* WebAssembly and RISC-V have no such mode, and other CPUs are left as they are. */

enum { FLUSH_BITS = 0 };

static uint64_t read_control(void)
{
    return 0;
}

static void write_control(uint64_t control)
{
    (void)control;
}

#endif

uint32_t spl_flush_bits(void)
{
    return (uint32_t)read_control() & FLUSH_BITS;
}

void spl_set_flush_bits(uint32_t bits)
{
    write_control((read_control() & ~(uint64_t)FLUSH_BITS) | bits);
}

double spl_widen(float value)
{
    uint32_t bits = spl_float_bits(value);
    uint32_t magnitude = bits & INT32_MAX;
    if (magnitude >= spl_float_bits(FLT_MIN))
        return (double)value;
    return magnitude * (bits == magnitude ? 0x1p-149 : -0x1p-149);
}
