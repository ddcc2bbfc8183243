/* Chooses among the kernel tables. */
#include "base/error.h"
#include "kernels/kernels.h"

#include <string.h>

/*
 * CPUID traps in a virtual machine and takes longer than a sampling step, so ask the runtime, which
 * ran it at start-up and also checked that the system saves the wide registers.
 */
#if defined(SPL_X86_64) && defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
#include <sys/platform/x86.h>
#define CPU_HAS(glibc_name, compiler_name) CPU_FEATURE_ACTIVE(glibc_name)
#define CPU_HAS_F16C CPU_FEATURE_ACTIVE(F16C)
#else
#define CPU_HAS(glibc_name, compiler_name) __builtin_cpu_supports(compiler_name)
#define CPU_HAS_F16C true /* not every compiler can ask, and it is older than AVX2 */
#endif

enum { MAX_TABLES = 3 };

/* Lists the tables that this CPU can run, from slowest to fastest. */
static size_t list_usable(const spl_kernels *tables[MAX_TABLES])
{
    size_t count = 0;
    tables[count++] = &spl_kernels_scalar;
#if defined(SPL_X86_64)
    bool has_avx2 =
        CPU_HAS(AVX2, "avx2") && CPU_HAS(FMA, "fma") && CPU_HAS(POPCNT, "popcnt") && CPU_HAS_F16C;
    if (has_avx2)
        tables[count++] = &spl_kernels_avx2;
#ifdef SPL_SIMDE
    tables[count++] = &spl_kernels_avx512;
#else
    if (has_avx2 && CPU_HAS(AVX512F, "avx512f"))
        tables[count++] = &spl_kernels_avx512;
#endif
#elif defined(SPL_AARCH64)
    tables[count++] = &spl_kernels_neon;
#elif defined(SPL_SIMD128)
    tables[count++] = &spl_kernels_simd128;
#endif
    return count;
}

const spl_kernels *spl_kernels_best(void)
{
    const spl_kernels *tables[MAX_TABLES];
    return tables[list_usable(tables) - 1];
}

sampler_status spl_kernels_named(const char *name, const spl_kernels **kernels,
                                 sampler_error *error)
{
    static const char known[][8] = {"scalar", "avx2", "avx512", "neon", "simd128"};
    if (!name)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the name of the instruction set is NULL");

    const spl_kernels *tables[MAX_TABLES];
    for (size_t i = list_usable(tables); i-- > 0;) {
        if (strcmp(name, tables[i]->name) == 0) {
            *kernels = tables[i];
            return SAMPLER_OK;
        }
    }
    for (size_t i = 0; i < SPL_COUNT_OF(known); i++) {
        if (strcmp(name, known[i]) == 0)
            return spl_fail(error, SAMPLER_ERROR_UNSUPPORTED, "this CPU lacks %s", name);
    }
    return spl_fail(error, SAMPLER_ERROR_INVALID,
                    "unknown instruction set '%.40s'; there are scalar, avx2, avx512, neon and "
                    "simd128",
                    name);
}
