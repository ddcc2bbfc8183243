/* Terms for numbers without a sign, by how they compare with a bound. */
#ifndef SPL_FRONTEND_SCHEMA_MAGNITUDES_H
#define SPL_FRONTEND_SCHEMA_MAGNITUDES_H

#include "terms/build.h"
#include "json/decimal.h"

/* A set of these. */
typedef unsigned spl_order;
enum { SPL_LESS = 1, SPL_EQUAL = 2, SPL_GREATER = 4 };

/* From `min` to `max` digits, each from `first` to `last`. */
spl_term spl_digits(spl_terms *terms, unsigned first, unsigned last, uint32_t min, uint32_t max);

/* An optional point with digits after it. */
spl_term spl_any_decimals(spl_terms *terms);

/* These give every notation that has no exponent, and with `decimals` unset, no point. */
spl_term spl_any_magnitude(spl_terms *terms, bool decimals);

/* The same with at most so many digits before the point and after it; with 0 after it, no point. */
spl_term spl_short_magnitude(spl_terms *terms, uint32_t whole, uint32_t decimals);

/* The sign of `bound` is ignored. Its digits must lie within SPL_MAX_PLACES of the point. */
spl_term spl_magnitudes(spl_terms *terms, const spl_decimal *bound, spl_order order, bool decimals);

#endif
