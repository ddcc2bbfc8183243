/* The exact value of a JSON number. */
#ifndef SPL_JSON_DECIMAL_H
#define SPL_JSON_DECIMAL_H

#include "json/json.h"

/*
 * A view of the digits in the text, from the first to the last that is not 0. They stand for the
 * powers of ten from `top` down to `bottom`. All zeros is the number 0, which is never negative.
 */
typedef struct spl_decimal {
    const char *digits;
    const char *point; /* NULL unless it lies after `digits` */
    int64_t top, bottom;
    bool negative;
} spl_decimal;

spl_decimal spl_json_decimal(const spl_json *number);

/* The digit that stands for 10^place. */
unsigned spl_decimal_digit(const spl_decimal *number, int64_t place);

/* Below, at or above 0, as strcmp. */
int spl_decimal_compare(const spl_decimal *one, const spl_decimal *other);

static inline bool spl_decimal_is_zero(const spl_decimal *number)
{
    return !number->digits;
}

static inline bool spl_decimal_is_integer(const spl_decimal *number)
{
    return number->bottom >= 0;
}

/*
 * False unless `value`, which may be NULL, is a whole number and not negative. One of 10^19 or more
 * gives UINT64_MAX.
 */
bool spl_json_count(const spl_json *value, uint64_t *count);

#endif
