/*
 * CPUID traps in a virtual machine and takes longer than a sampling step, so ask the runtime, which
 * ran it at start-up and also checked that the system saves the wide registers.
 */
#include "base/x86_features.h"

#include "base/compiler.h"

#if defined(_M_X64) && defined(_MSC_VER)
#include <intrin.h>

enum { EAX, EBX, ECX, EDX };

/* Bits of leaf 1's ECX, of leaf 7's EBX, and of the register XCR0. */
enum { HAS_FMA = 1 << 12, HAS_POPCNT = 1 << 23, HAS_XGETBV = 1 << 27, HAS_F16C = 1 << 29 };
enum { HAS_AVX2 = 1 << 5, HAS_AVX512F = 1 << 16, HAS_AVX512BW = 1 << 30 };
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };

static bool has_all(int bits, int wanted)
{
    return (bits & wanted) == wanted;
}

/* This runtime cannot be asked about FMA, which some virtual machines hide beside AVX2. */
SPL_TARGET("xsave") spl_x86_features spl_x86_detect(void)
{
    int registers[4];
    __cpuidex(registers, 1, 0);
    if (!has_all(registers[ECX], HAS_FMA | HAS_POPCNT | HAS_XGETBV | HAS_F16C))
        return (spl_x86_features){false, false};

    /* A CPU with XGETBV has leaf 13, and so leaf 7. */
    __cpuidex(registers, 7, 0);
    int saved = (int)_xgetbv(0);
    return (spl_x86_features){
        .avx2 = has_all(registers[EBX], HAS_AVX2) && has_all(saved, SAVES_YMM),
        .avx512 = has_all(registers[EBX], HAS_AVX512F | HAS_AVX512BW) && has_all(saved, SAVES_ZMM),
    };
}

#elif defined(__x86_64__) && defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
#include <sys/platform/x86.h>

spl_x86_features spl_x86_detect(void)
{
    return (spl_x86_features){
        .avx2 = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(F16C) &&
                CPU_FEATURE_ACTIVE(POPCNT),
        .avx512 = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW),
    };
}

#elif defined(__x86_64__)

/* Not every compiler can ask for F16C, which is older than AVX2. */
spl_x86_features spl_x86_detect(void)
{
    return (spl_x86_features){
        .avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("popcnt"),
        .avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"),
    };
}

#endif
