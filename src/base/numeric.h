/* Scalar arithmetic that gives the same bits on every platform, which libm does not promise. */
#ifndef SPL_BASE_NUMERIC_H
#define SPL_BASE_NUMERIC_H

#include "base/ieee.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define SPL_LN2 0.6931471805599453

/* Good to a few units in the last place. Below about 1e-307, exp gives 0 and log -infinity. */
double spl_exp(double x);
double spl_log(double x);

/* ln(exp(a) + exp(b)); NaN if either is. */
static inline double spl_add_logs(double a, double b)
{
    if (isnan(a) || isnan(b))
        return (double)NAN;
    double larger = fmax(a, b);
    return isinf(larger) ? larger : larger + spl_log(1 + spl_exp(fmin(a, b) - larger));
}

/* The nearest float at or below, and at or above. */
float spl_float_below(double x);
float spl_float_above(double x);

/* floor(fraction * whole), for a fraction in [0, 1) taken to 64 binary places. */
uint64_t spl_fraction_of(double fraction, uint64_t whole);

static inline uint32_t spl_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float spl_bits_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The next float towards +infinity, of any but that and NaN. */
static inline float spl_next_above(float value)
{
    uint32_t bits = spl_float_bits(value + 0.0F); /* so -0 is followed by what follows +0 */
    return spl_bits_float(bits >> 31 ? bits - 1 : bits + 1);
}

/* The next float towards -infinity, of any but that and NaN. */
static inline float spl_next_below(float value)
{
    return -spl_next_above(-value);
}

/* -FLT_MAX in place of -infinity. Unlike fmaxf, it calls nothing. */
static inline float spl_at_least_finite(float value)
{
    return value > -FLT_MAX ? value : -FLT_MAX;
}

/* Rounds to float without turning a finite value into an infinite one. */
static inline float spl_saturate(double x)
{
    if (x > (double)FLT_MAX && x < (double)INFINITY)
        return FLT_MAX;
    if (x < -(double)FLT_MAX && x > -(double)INFINITY)
        return -FLT_MAX;
    return (float)x;
}

/*
 * The nearest integer, ties to even, for a value from 0 to below 2^51. Adding 2^52 leaves it in the
 * mantissa. Unlike a cast, that is defined for any other value too.
 */
static inline uint64_t spl_round_to_even(double value)
{
    double shifted = value + 0x1p52;
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    return bits % (UINT64_C(1) << 52);
}

/* a - b, where two equal infinities are 0 apart. */
static inline double spl_logit_gap(float a, float b)
{
    return a == b ? 0 : (double)a - (double)b;
}

#endif
