#include "base/numeric.h"

#include "base/compiler.h"

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_EXPONENT_BIAS = 1023 };

/* ln 2 in two parts. The first ends in zeros, so that its product with an exponent is exact. */
static const double ln2_high = 0x1.62e42feep-1;
static const double ln2_low = 0x1.a39ef35793c76p-33;

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DOUBLE_EXPONENT_BIAS) << DOUBLE_FRACTION_BITS;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* With x = n ln 2 + r and r as near to 0 as can be, exp(x) is 2^n times the Taylor series of r. */
double spl_exp(double x)
{
    static const double inverse_factorials[] = {
        1.0,
        1.0,
        1.0 / 2,
        1.0 / 6,
        1.0 / 24,
        1.0 / 120,
        1.0 / 720,
        1.0 / 5040,
        1.0 / 40320,
        1.0 / 362880,
        1.0 / 3628800,
        1.0 / 39916800,
        1.0 / 479001600,
        1.0 / 6227020800,
    };
    if (!(x >= -707))
        return x < 0 ? 0 : x;
    if (x > 709)
        return (double)INFINITY;

    int exponent = (int)(x * (1 / SPL_LN2) + (x < 0 ? -0.5 : 0.5));
    double rest = x - exponent * ln2_high - exponent * ln2_low;
    double sum = 0;
    for (size_t term = SPL_COUNT_OF(inverse_factorials); term-- > 0;)
        sum = sum * rest + inverse_factorials[term];
    return sum * power_of_two(exponent);
}

double spl_log(double x)
{
    static const double inverse_odds[] = {
        1.0,      1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9,  1.0 / 11,
        1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19, 1.0 / 21,
    };
    if (!(x >= DBL_MIN))
        return x >= 0 ? -(double)INFINITY : (double)NAN;
    if (x > DBL_MAX)
        return x;

    /* As frexp, without the call. */
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    int exponent = (int)(bits >> DOUBLE_FRACTION_BITS) - (DOUBLE_EXPONENT_BIAS - 1);
    bits -= (uint64_t)exponent << DOUBLE_FRACTION_BITS;
    double mantissa;
    memcpy(&mantissa, &bits, sizeof mantissa);
    if (mantissa * mantissa < 0.5) {
        mantissa *= 2;
        exponent--;
    }

    /* ln m = 2 (s + s^3/3 + s^5/5 + ...), where |s| < 0.172. */
    double s = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (size_t term = SPL_COUNT_OF(inverse_odds); term-- > 0;)
        sum = sum * (s * s) + inverse_odds[term];
    return exponent * ln2_high + (2 * s * sum + exponent * ln2_low);
}

float spl_float_below(double x)
{
    float nearest = spl_saturate(x);
    return (double)nearest > x ? spl_next_below(nearest) : nearest;
}

float spl_float_above(double x)
{
    return -spl_float_below(-x);
}

/* The high half of a 64 by 64 bit product, from 32-bit parts, as C has no wider integer. */
uint64_t spl_fraction_of(double fraction, uint64_t whole)
{
    uint64_t part = (uint64_t)(fraction * 0x1p64);
    uint64_t part_high = part >> 32;
    uint64_t part_low = part & UINT32_MAX;
    uint64_t whole_high = whole >> 32;
    uint64_t whole_low = whole & UINT32_MAX;

    uint64_t first = part_high * whole_low + (part_low * whole_low >> 32);
    uint64_t second = part_low * whole_high + (first & UINT32_MAX);
    return part_high * whole_high + (first >> 32) + (second >> 32);
}
