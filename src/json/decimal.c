#include "json/decimal.h"

#include "base/ascii.h"

/* `at` is at the letter e, or at the end. The reader has bounded the digits. */
static int64_t decimal_exponent(const char *at, const char *end)
{
    int64_t exponent = 0;
    bool negative = false;
    for (; at < end; at++) {
        negative |= *at == '-';
        if (spl_is_digit(*at))
            exponent = exponent * 10 + (*at - '0');
    }
    return negative ? -exponent : exponent;
}

static int64_t decimal_place(const char *digit, const char *point)
{
    return digit < point ? point - digit - 1 : point - digit;
}

spl_decimal spl_json_decimal(const spl_json *number)
{
    const char *end = number->bytes + number->length;
    const char *first = NULL;
    const char *last = NULL;
    const char *point = NULL;
    const char *at = number->bytes;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.')
            point = at;
        if (*at >= '1' && *at <= '9') {
            first = first ? first : at;
            last = at;
        }
    }
    if (!first)
        return (spl_decimal){0};

    point = point ? point : at;
    int64_t exponent = decimal_exponent(at, end);
    return (spl_decimal){.digits = first,
                         .point = point > first ? point : NULL,
                         .top = decimal_place(first, point) + exponent,
                         .bottom = decimal_place(last, point) + exponent,
                         .negative = *number->bytes == '-'};
}

unsigned spl_decimal_digit(const spl_decimal *number, int64_t place)
{
    if (spl_decimal_is_zero(number) || place > number->top || place < number->bottom)
        return 0;
    const char *digit = number->digits + (number->top - place);
    if (number->point && digit >= number->point)
        digit++;
    return (unsigned)(*digit - '0');
}

static int decimal_sign(const spl_decimal *number)
{
    if (spl_decimal_is_zero(number))
        return 0;
    return number->negative ? -1 : 1;
}

int spl_decimal_compare(const spl_decimal *one, const spl_decimal *other)
{
    int sign = decimal_sign(one);
    if (sign != decimal_sign(other))
        return sign - decimal_sign(other);
    if (one->top != other->top)
        return one->top > other->top ? sign : -sign;
    for (int64_t place = one->top; place >= one->bottom || place >= other->bottom; place--) {
        int difference = (int)spl_decimal_digit(one, place) - (int)spl_decimal_digit(other, place);
        if (difference != 0)
            return sign * difference;
    }
    return 0;
}

bool spl_json_count(const spl_json *value, uint64_t *count)
{
    enum { HIGHEST_SAFE_PLACE = 18 };
    if (!spl_json_is(value, SPL_JSON_NUMBER))
        return false;
    spl_decimal number = spl_json_decimal(value);
    if (number.negative || !spl_decimal_is_integer(&number))
        return false;
    if (number.top > HIGHEST_SAFE_PLACE) {
        *count = UINT64_MAX;
        return true;
    }
    *count = 0;
    for (int64_t place = number.top; place >= 0; place--)
        *count = *count * 10 + spl_decimal_digit(&number, place);
    return true;
}
