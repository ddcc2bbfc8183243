/*
 * The numbers of a case are a set of texts. The tightest bounds give a range, which is cut at 0
 * into two ranges of magnitudes (magnitudes.h): -3 to 20 is 0 to 20, or a minus sign and 0 to 3.
 * Lists and multiples are then intersected with it or, if their facts fail, subtracted.
 *
 * A value has many notations, such as 10, 10.0 and 1e1, and not all are allowed. An integer has no
 * point or exponent unless the case allows fractions too. An exponent is allowed only where none of
 * its values could break a constraint, or as part of a listed number that the schema writes so.
 *
 * The output profile narrows this further. A number with a bound gets no exponent, since any digits
 * could otherwise be made to fit by one. And the digits are limited, so that a number must end.
 */
#include "frontend/schema/numbers.h"

#include "frontend/schema/magnitudes.h"

enum { MAX_EXPONENT_DIGITS = 3 };

/* Where a bound limits the digits, a mask may have to try every remainder. */
enum { MAX_BOUNDED_DIVISOR = 100000 };

/*
 * Under the output profile a number has SHORT_DIGITS on each side of its point. A bound that is
 * longer raises that, up to the 39 digits of a 128-bit integer. One that is longer still is mostly
 * the largest double, which nobody means to see written out.
 */
enum { SHORT_DIGITS = 20, MOST_MEANT_DIGITS = 40 };

typedef struct digit_limits {
    uint32_t whole, decimals;
} digit_limits;

typedef struct number_bound {
    spl_decimal value;
    bool exists;
    bool inclusive;
} number_bound;

typedef struct number_range {
    number_bound low, high;
    bool decimals;
    bool exponents;
    bool is_short; /* the output profile limits its digits */
} number_range;

sampler_text spl_number_text(spl_schema *schema, spl_pool *pool, const spl_json *number)
{
    spl_decimal value = spl_json_decimal(number);
    int64_t first = value.top > 0 ? value.top : 0;
    int64_t last = value.bottom < 0 ? value.bottom : 0;
    char *text = spl_schema_take(schema, pool, (size_t)(first - last) + 3, 1);
    if (!text)
        return (sampler_text){"", 0};

    size_t length = 0;
    if (value.negative)
        text[length++] = '-';
    for (int64_t place = first; place >= last; place--) {
        if (place == -1)
            text[length++] = '.';
        text[length++] = (char)('0' + spl_decimal_digit(&value, place));
    }
    return (sampler_text){text, length};
}

static spl_term optional_minus(spl_terms *terms, spl_term magnitude)
{
    spl_term sign = spl_term_either(terms, SPL_EMPTY, spl_term_char(terms, '-'));
    return spl_term_then(terms, sign, magnitude);
}

/* ---- Ranges --------------------------------------------------------------------------------- */

static spl_term exponent_letter(spl_terms *terms)
{
    static const spl_range letters[] = {{'E', 'E'}, {'e', 'e'}};
    return spl_term_chars(terms, letters, SPL_COUNT_OF(letters));
}

static spl_term any_magnitude_in(spl_terms *terms, const number_range *range)
{
    if (range->is_short)
        return spl_short_magnitude(terms, SHORT_DIGITS, range->decimals ? SHORT_DIGITS : 0);
    return spl_any_magnitude(terms, range->decimals);
}

static spl_term any_number(spl_schema *schema, const number_range *range)
{
    static const spl_range signs[] = {{'+', '+'}, {'-', '-'}};
    spl_terms *terms = schema->terms;
    spl_term *known = &schema->common.any_number[range->decimals][range->is_short];
    if (*known != SPL_NOTHING)
        return *known;

    spl_term magnitude = any_magnitude_in(terms, range);
    if (range->decimals) {
        spl_term parts[] = {exponent_letter(terms),
                            spl_term_either(terms, SPL_EMPTY, spl_term_chars(terms, signs, 2)),
                            spl_digits(terms, 0, 9, 1, MAX_EXPONENT_DIGITS)};
        spl_term exponent = spl_term_either(terms, SPL_EMPTY, spl_term_sequence(terms, parts, 3));
        magnitude = spl_term_then(terms, magnitude, exponent);
    }
    *known = optional_minus(terms, magnitude);
    return *known;
}

/* Such as 1e-05 if the range has all between 0 and 1, and 1e+16 if it has all from 1 on. */
static spl_term scientific_magnitudes(spl_terms *terms, const number_range *range)
{
    const number_bound *low = &range->low;
    const number_bound *high = &range->high;
    bool from_zero = !low->exists || spl_decimal_is_zero(&low->value);
    bool up_to_one = !high->exists || (!spl_decimal_is_zero(&high->value) && high->value.top >= 0);

    spl_term exponent = SPL_NOTHING;
    if (from_zero && up_to_one) {
        spl_term below_one[] = {spl_term_char(terms, '-'), spl_digits(terms, 0, 0, 0, 1),
                                spl_digits(terms, 1, 9, 1, 1), spl_digits(terms, 0, 9, 0, 1)};
        exponent = spl_term_sequence(terms, below_one, SPL_COUNT_OF(below_one));
    }
    if (!high->exists && (from_zero || low->value.top < 0)) {
        spl_term plus = spl_term_either(terms, SPL_EMPTY, spl_term_char(terms, '+'));
        spl_term digits = spl_digits(terms, 0, 9, 1, MAX_EXPONENT_DIGITS);
        exponent = spl_term_either(terms, exponent, spl_term_then(terms, plus, digits));
    }
    spl_term parts[] = {spl_digits(terms, 1, 9, 1, 1), spl_any_decimals(terms),
                        exponent_letter(terms), exponent};
    return spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
}

static spl_term magnitudes_beyond(spl_terms *terms, const number_bound *bound, spl_order side,
                                  bool decimals)
{
    return spl_magnitudes(terms, &bound->value, bound->inclusive ? side | SPL_EQUAL : side,
                          decimals);
}

/* The part of a range that is 0 or above. */
static spl_term unsigned_part(spl_terms *terms, number_range range)
{
    if (range.high.exists && range.high.value.negative)
        return SPL_NOTHING;
    if (range.low.value.negative || (spl_decimal_is_zero(&range.low.value) && range.low.inclusive))
        range.low.exists = false;

    spl_term result = range.low.exists
                          ? magnitudes_beyond(terms, &range.low, SPL_GREATER, range.decimals)
                          : any_magnitude_in(terms, &range);
    if (range.high.exists) {
        spl_term below = magnitudes_beyond(terms, &range.high, SPL_LESS, range.decimals);
        result = range.low.exists ? spl_term_both(terms, result, below) : below;
    }
    if (range.exponents)
        result = spl_term_either(terms, result, scientific_magnitudes(terms, &range));
    return result;
}

static number_bound mirrored_bound(number_bound bound)
{
    bound.value.negative = !bound.value.negative && !spl_decimal_is_zero(&bound.value);
    return bound;
}

static spl_term range_term(spl_schema *schema, number_range range)
{
    spl_terms *terms = schema->terms;
    if (!range.low.exists && !range.high.exists && range.exponents == range.decimals)
        return any_number(schema, &range);

    /* With no negative value in range, a minus sign is left out: it would force the model to -0. */
    spl_term positive = unsigned_part(terms, range);
    if (range.low.exists && !range.low.value.negative)
        return positive;

    number_range mirrored = range;
    mirrored.low = mirrored_bound(range.high);
    mirrored.high = mirrored_bound(range.low);
    spl_term negative = unsigned_part(terms, mirrored);
    return spl_term_either(terms, positive,
                           spl_term_then(terms, spl_term_char(terms, '-'), negative));
}

static void range_tighten(number_range *range, spl_fact fact)
{
    number_bound given = {spl_json_decimal(fact.test->bound), true,
                          fact.holds == (fact.test->kind == SPL_AT_LEAST)};
    number_bound *bound = fact.holds ? &range->low : &range->high;
    int order = spl_decimal_compare(&given.value, &bound->value);
    bool is_tighter = order == 0 ? !given.inclusive : (order > 0) == fact.holds;
    if (!bound->exists || is_tighter)
        *bound = given;
}

/* ---- Lists and multiples -------------------------------------------------------------------- */

/* A listed value may also be written as in the schema, and a listed integer with ".0". */
static spl_term listed_notations(spl_schema *schema, const spl_json *value, bool decimals)
{
    spl_terms *terms = schema->terms;
    sampler_text text = spl_number_text(schema, &schema->scratch, value);
    spl_term shortest = spl_term_text(terms, text.bytes, text.length);
    if (!decimals)
        return shortest;
    spl_term options[] = {shortest, spl_term_text(terms, value->bytes, value->length), SPL_NOTHING};
    if (spl_type_of(value) == SPL_TYPE_INTEGER)
        options[2] = spl_term_then(terms, shortest, spl_term_text(terms, ".0", 2));
    return spl_term_choice(terms, options, SPL_COUNT_OF(options));
}

static spl_term all_notations(spl_terms *terms, const spl_json *value)
{
    spl_decimal number = spl_json_decimal(value);
    spl_term magnitude = spl_magnitudes(terms, &number, SPL_EQUAL, true);
    if (spl_decimal_is_zero(&number))
        return optional_minus(terms, magnitude);
    return number.negative ? spl_term_then(terms, spl_term_char(terms, '-'), magnitude) : magnitude;
}

static spl_term listed_numbers(spl_schema *schema, spl_fact fact, spl_types types, bool decimals)
{
    size_t most = fact.test->source->span;
    spl_term *options = spl_schema_take(schema, &schema->scratch, most, sizeof *options);
    if (!options)
        return SPL_NOTHING;
    size_t count = 0;
    for (const spl_json *value = NULL; (value = spl_next_listed(schema, fact.test, value));) {
        if (!(spl_type_of(value) & types))
            continue;
        options[count++] = fact.holds ? listed_notations(schema, value, decimals)
                                      : all_notations(schema->terms, value);
    }
    return spl_term_choice(schema->terms, options, count);
}

/* A factor such as 0.25 is the divisor 25 with two places after the point. */
typedef struct number_factor {
    uint64_t divisor; /* above UINT32_MAX if it is too large to tell */
    uint32_t places;
} number_factor;

static number_factor factor_of_fact(spl_fact fact)
{
    spl_decimal value = spl_json_decimal(fact.test->bound);
    int64_t last = value.bottom < 0 ? value.bottom : 0;
    number_factor factor = {0, (uint32_t)-last};
    for (int64_t place = value.top; place >= last && factor.divisor <= UINT32_MAX; place--)
        factor.divisor = factor.divisor * 10 + spl_decimal_digit(&value, place);
    return factor;
}

/* Writes two factors with the same places. False if a divisor is then too large. */
static bool align_factors(number_factor *one, number_factor *other)
{
    number_factor *coarser = one->places < other->places ? one : other;
    for (; one->places != other->places && coarser->divisor <= UINT32_MAX; coarser->places++)
        coarser->divisor *= 10;
    return one->divisor <= UINT32_MAX && other->divisor <= UINT32_MAX;
}

/* False if it is not, or if that cannot be told. */
static bool is_multiple_of(number_factor multiple, number_factor factor)
{
    return align_factors(&multiple, &factor) && multiple.divisor % factor.divisor == 0;
}

static number_factor least_common_multiple(number_factor one, number_factor other)
{
    if (!align_factors(&one, &other))
        return (number_factor){UINT64_MAX, 0};
    uint64_t common = one.divisor;
    for (uint64_t rest = other.divisor; rest > 0;) {
        uint64_t next = common % rest;
        common = rest;
        rest = next;
    }
    return (number_factor){one.divisor / common * other.divisor, one.places};
}

static spl_term multiples_of_factor(spl_terms *terms, number_factor factor)
{
    return optional_minus(terms,
                          spl_term_multiples(terms, (uint32_t)factor.divisor, factor.places));
}

/*
 * To find an intersection of multiples empty takes a search through all its remainders. So the
 * factors that hold become one, and arithmetic tells whether one that fails leaves anything.
 */
static spl_term apply_multiples(spl_schema *schema, const spl_case *each, spl_term numbers,
                                const number_range *range)
{
    spl_terms *terms = schema->terms;
    bool is_bounded =
        (range->high.exists && !range->high.value.negative) || range->low.value.negative;
    uint64_t most = is_bounded ? MAX_BOUNDED_DIVISOR : UINT32_MAX;
    number_factor common = {0, 0};
    spl_term removed = SPL_NOTHING;
    for (int holds = 1; holds >= 0; holds--) {
        for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
            if (fact->test->kind != SPL_MULTIPLE || fact->holds != holds ||
                !spl_scalar_work(schema, fact->test->bound))
                continue;
            number_factor factor = factor_of_fact(*fact);
            if (factor.divisor > most) {
                spl_schema_refuse(schema, SAMPLER_ERROR_UNSUPPORTED, fact->test->source,
                                  "without its point, the divisor must be below 2^32, and at most "
                                  "100000 beside a bound");
            } else if (holds) {
                number_factor both =
                    common.divisor ? least_common_multiple(common, factor) : factor;
                if (both.divisor <= most)
                    common = both;
                else
                    numbers = spl_term_both(terms, numbers, multiples_of_factor(terms, factor));
            } else if (common.divisor && is_multiple_of(common, factor)) {
                return SPL_NOTHING;
            } else {
                removed = spl_term_either(terms, removed, multiples_of_factor(terms, factor));
            }
        }
    }
    if (common.divisor)
        numbers = spl_term_both(terms, numbers, multiples_of_factor(terms, common));
    return removed == SPL_NOTHING ? numbers : spl_term_except(terms, numbers, removed);
}

static spl_term any_fraction(spl_terms *terms)
{
    spl_term parts[] = {spl_any_magnitude(terms, false), spl_term_char(terms, '.'),
                        spl_digits(terms, 0, 0, 0, SPL_UNBOUNDED), spl_digits(terms, 1, 9, 1, 1),
                        spl_digits(terms, 0, 9, 0, SPL_UNBOUNDED)};
    return optional_minus(terms, spl_term_sequence(terms, parts, SPL_COUNT_OF(parts)));
}

/* ---- Short numbers -------------------------------------------------------------------------- */

/* Room for the digits of each keyword that has at most `most` on a side, and for one more. */
static digit_limits limits_for_keywords(spl_schema *schema, const spl_case *each, int64_t most)
{
    digit_limits limits = {SHORT_DIGITS, SHORT_DIGITS};
    for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
        spl_formula_kind kind = fact->test->kind;
        if ((kind != SPL_AT_LEAST && kind != SPL_ABOVE && kind != SPL_MULTIPLE) ||
            !spl_scalar_work(schema, fact->test->bound))
            continue;
        spl_decimal number = spl_json_decimal(fact->test->bound);
        if (number.top >= SHORT_DIGITS && number.top < most)
            limits.whole = (uint32_t)spl_max(limits.whole, (size_t)number.top + 2);
        if (-number.bottom > SHORT_DIGITS && -number.bottom <= most)
            limits.decimals = (uint32_t)spl_max(limits.decimals, (size_t)-number.bottom + 1);
    }
    return limits;
}

static bool has_longer_keyword(digit_limits limits)
{
    return limits.whole > SHORT_DIGITS || limits.decimals > SHORT_DIGITS;
}

/* The first limits that leave any of the numbers. */
static spl_term limit_digits(spl_schema *schema, const spl_case *each, spl_term numbers)
{
    spl_terms *terms = schema->terms;
    digit_limits widest = limits_for_keywords(schema, each, INT64_MAX);
    const digit_limits tries[] = {limits_for_keywords(schema, each, MOST_MEANT_DIGITS),
                                  {widest.whole + SHORT_DIGITS, widest.decimals + SHORT_DIGITS}};
    for (size_t i = 0; i < SPL_COUNT_OF(tries); i++) {
        spl_term notations = spl_short_magnitude(terms, tries[i].whole, tries[i].decimals);
        spl_term kept = spl_term_both(terms, numbers, optional_minus(terms, notations));
        if (kept != SPL_NOTHING)
            return kept;
    }
    return numbers;
}

/* ---- Cases ---------------------------------------------------------------------------------- */

static bool is_listed_number(spl_fact fact)
{
    return fact.test->kind == SPL_LISTED && (fact.test->types & SPL_TYPES_NUMBER);
}

spl_term spl_number_term(spl_schema *schema, const spl_case *each)
{
    spl_terms *terms = schema->terms;
    spl_types types = each->types & SPL_TYPES_NUMBER;
    const spl_fact *end = each->facts + each->count;

    number_range range = {.decimals = types != SPL_TYPE_INTEGER};
    bool subtracts = false;
    for (const spl_fact *fact = each->facts; fact < end; fact++) {
        bool is_bound = fact->test->kind == SPL_AT_LEAST || fact->test->kind == SPL_ABOVE;
        if (is_bound && spl_scalar_work(schema, fact->test->bound))
            range_tighten(&range, *fact);
        subtracts |= fact->test->kind == SPL_MULTIPLE || (is_listed_number(*fact) && !fact->holds);
    }
    bool is_bounded = range.low.exists || range.high.exists;
    bool is_listed = spl_case_find(each, SPL_LISTED, true);
    bool narrows = !is_listed && schema->probe_depth == 0 &&
                   spl_follows_rule(schema, SAMPLER_OUTPUT_SHORT_NUMBERS);
    range.exponents = types == SPL_TYPES_NUMBER && !subtracts && !(narrows && is_bounded);

    /* Most numbers can be short from the start, which spares them an intersection. */
    range.is_short = narrows && !has_longer_keyword(limits_for_keywords(schema, each, INT64_MAX));

    /* A list with nothing else beside it is the usual case, and needs no intersection. */
    bool is_open = !is_bounded && !subtracts && is_listed;
    spl_term numbers = is_open ? SPL_NOTHING : range_term(schema, range);
    if (!is_open && types == SPL_TYPE_FRACTION)
        numbers = spl_term_both(terms, numbers, any_fraction(terms));

    for (const spl_fact *fact = each->facts; fact < end; fact++) {
        if (!is_listed_number(*fact))
            continue;
        spl_term listed = listed_numbers(schema, *fact, types, range.decimals);
        if (!fact->holds)
            numbers = spl_term_except(terms, numbers, listed);
        else
            numbers = is_open ? listed : spl_term_both(terms, numbers, listed);
        is_open = false;
    }
    numbers = apply_multiples(schema, each, numbers, &range);
    bool is_limited =
        numbers == SPL_NOTHING || (range.is_short && spl_term_is_finite(terms, numbers));
    return narrows && !is_limited ? limit_digits(schema, each, numbers) : numbers;
}
