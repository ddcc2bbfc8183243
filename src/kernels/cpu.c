/* Chooses among the kernel tables. */
#include "base/error.h"
#include "base/x86_features.h"
#include "kernels/kernels.h"

#include <string.h>

enum { MAX_TABLES = 3 };

/* Lists the tables that this CPU can run, from slowest to fastest. */
static size_t list_usable(const spl_kernels *tables[MAX_TABLES])
{
    size_t count = 0;
    tables[count++] = &spl_kernels_scalar;
#if defined(SPL_X86_64)
    spl_x86_features features = spl_x86_detect();
    if (features.avx2)
        tables[count++] = &spl_kernels_avx2;
#ifdef SPL_SIMDE
    tables[count++] = &spl_kernels_avx512;
#else
    if (features.avx2 && features.avx512)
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
