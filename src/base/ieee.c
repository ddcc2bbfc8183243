/*
 * Clang defines no macro for most parts of -ffast-math, so this file asks its optimiser instead.
 * Each claim below is false for some float. If one folds to a constant, IEEE 754 was waived.
 */
#include "base/ieee.h"

#include "base/numeric.h"

#include <stdbool.h>

#ifdef __clang__

/* Never defined. Where the attribute is unknown, the linker's complaint gives the advice. */
#if __has_attribute(error)
__attribute__((error("libsampler needs IEEE arithmetic: add -fno-fast-math")))
#endif
void spl_needs_ieee_arithmetic_add_fno_fast_math(void);

#define REFUSE_IF_FOLDED(claim)                                                                    \
    do {                                                                                           \
        bool holds = (claim);                                                                      \
        if (__builtin_constant_p(holds))                                                           \
            spl_needs_ieee_arithmetic_add_fno_fast_math();                                         \
    } while (0)

__attribute__((used)) static void refuse_fast_math(float x)
{
    REFUSE_IF_FOLDED(!isunordered(x, x));
    REFUSE_IF_FOLDED(x + INFINITY > 0);
    REFUSE_IF_FOLDED(spl_float_bits(x + 0) == spl_float_bits(x));
    REFUSE_IF_FOLDED(spl_float_bits(x * 3 * 5) == spl_float_bits(x * 15));
    REFUSE_IF_FOLDED(spl_float_bits(x / 3) == spl_float_bits(x * (1.0F / 3)));
}

#endif
