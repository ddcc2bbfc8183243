/*
 * Of two whole parts, the longer is the greater. Two of equal length compare as their first
 * differing digits do, and so do the digits after the point. So the term follows the bound's
 * digits, and at each can leave them for a smaller or a larger one, after which any digits will do.
 * The integers above 352 are
 *
 *     3 (5 [3-9] | [6-9] [0-9]) | [4-9] [0-9]{2} | [1-9] [0-9]{3,}
 *
 * It is built from the last digit to the first, since each digit's term holds that of the next.
 */
#include "frontend/schema/magnitudes.h"

spl_term spl_digits(spl_terms *terms, unsigned first, unsigned last, uint32_t min, uint32_t max)
{
    spl_term digit = spl_term_chars(terms, &(spl_range){'0' + first, '0' + last}, 1);
    return spl_term_repeat(terms, digit, min, max);
}

spl_term spl_any_decimals(spl_terms *terms)
{
    spl_term digits = spl_digits(terms, 0, 9, 1, SPL_UNBOUNDED);
    return spl_term_either(terms, SPL_EMPTY,
                           spl_term_then(terms, spl_term_char(terms, '.'), digits));
}

/* Whole numbers above 0, of `min` to `max` digits. */
static spl_term whole_of_length(spl_terms *terms, uint32_t min, uint32_t max)
{
    spl_term rest = spl_digits(terms, 0, 9, min - 1, max == SPL_UNBOUNDED ? max : max - 1);
    return spl_term_then(terms, spl_digits(terms, 1, 9, 1, 1), rest);
}

static spl_term whole_up_to_length(spl_terms *terms, uint32_t max)
{
    return spl_term_either(terms, spl_term_char(terms, '0'), whole_of_length(terms, 1, max));
}

spl_term spl_any_magnitude(spl_terms *terms, bool decimals)
{
    spl_term whole = whole_up_to_length(terms, SPL_UNBOUNDED);
    return decimals ? spl_term_then(terms, whole, spl_any_decimals(terms)) : whole;
}

spl_term spl_short_magnitude(spl_terms *terms, uint32_t whole, uint32_t decimals)
{
    spl_term fraction =
        spl_term_then(terms, spl_term_char(terms, '.'), spl_digits(terms, 0, 9, 1, decimals));
    return spl_term_then(terms, whole_up_to_length(terms, whole),
                         spl_term_either(terms, SPL_EMPTY, fraction));
}

/* The digits, `lowest` or above, that differ from the bound's `digit` on a side in `order`. */
static spl_term deciding_digits(spl_terms *terms, unsigned digit, unsigned lowest, spl_order order)
{
    spl_range ranges[2];
    size_t count = 0;
    if ((order & SPL_LESS) && digit > lowest)
        ranges[count++] = (spl_range){'0' + lowest, '0' + digit - 1};
    if ((order & SPL_GREATER) && digit < 9)
        ranges[count++] = (spl_range){'0' + digit + 1, '9'};
    return count ? spl_term_chars(terms, ranges, count) : SPL_NOTHING;
}

/* Runs of digits where the bound has only zeros left. */
static spl_term decimals_past_bound(spl_terms *terms, spl_order order)
{
    if ((order & SPL_EQUAL) && (order & SPL_GREATER))
        return spl_digits(terms, 0, 9, 1, SPL_UNBOUNDED);
    if (order & SPL_EQUAL)
        return spl_digits(terms, 0, 0, 1, SPL_UNBOUNDED);
    if (!(order & SPL_GREATER))
        return SPL_NOTHING;
    return spl_term_then(terms, spl_digits(terms, 0, 0, 0, SPL_UNBOUNDED),
                         whole_of_length(terms, 1, SPL_UNBOUNDED));
}

/* Whether a number that agrees with the bound down to `place` may end there. */
static spl_term ending_at(const spl_decimal *bound, int64_t place, spl_order order)
{
    return order & (bound->bottom < place ? SPL_LESS : SPL_EQUAL) ? SPL_EMPTY : SPL_NOTHING;
}

/* The digits after the point, given that those before it are the bound's. */
static spl_term decimals_in_order(spl_terms *terms, const spl_decimal *bound, spl_order order)
{
    spl_term any_digits = spl_digits(terms, 0, 9, 0, SPL_UNBOUNDED);
    spl_term rest = decimals_past_bound(terms, order);
    for (int64_t place = bound->bottom; place < 0; place++) {
        unsigned digit = spl_decimal_digit(bound, place);
        rest = spl_term_either(terms, rest, ending_at(bound, place, order));
        spl_term same = spl_term_then(terms, spl_term_char(terms, '0' + digit), rest);
        spl_term other = spl_term_then(terms, deciding_digits(terms, digit, 0, order), any_digits);
        rest = spl_term_either(terms, same, other);
    }
    return rest;
}

spl_term spl_magnitudes(spl_terms *terms, const spl_decimal *bound, spl_order order, bool decimals)
{
    spl_term any_decimals = decimals ? spl_any_decimals(terms) : SPL_EMPTY;
    spl_term result = ending_at(bound, 0, order);
    if (decimals) {
        spl_term digits = decimals_in_order(terms, bound, order);
        result =
            spl_term_either(terms, result, spl_term_then(terms, spl_term_char(terms, '.'), digits));
    }

    uint32_t length = bound->top > 0 ? (uint32_t)bound->top + 1 : 1;
    for (uint32_t place = 0; place < length; place++) {
        unsigned digit = spl_decimal_digit(bound, place);
        unsigned lowest = length > 1 && place == length - 1 ? 1 : 0;
        spl_term other[] = {deciding_digits(terms, digit, lowest, order),
                            spl_digits(terms, 0, 9, place, place), any_decimals};
        spl_term same = spl_term_then(terms, spl_term_char(terms, '0' + digit), result);
        result = spl_term_either(terms, same, spl_term_sequence(terms, other, 3));
    }

    spl_term shorter = SPL_NOTHING;
    spl_term longer = SPL_NOTHING;
    if ((order & SPL_LESS) && length > 1)
        shorter = whole_up_to_length(terms, length - 1);
    if (order & SPL_GREATER)
        longer = whole_of_length(terms, length + 1, SPL_UNBOUNDED);
    spl_term other_lengths = spl_term_either(terms, shorter, longer);
    return spl_term_either(terms, result, spl_term_then(terms, other_lengths, any_decimals));
}
