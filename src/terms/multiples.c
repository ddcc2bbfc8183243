/*
 * The decimal numbers that are multiples of divisor / 10^places, for JSON Schema's multipleOf.
 *
 * This is long division. A state holds the remainder of the digits so far, read as a whole number,
 * and how many places after the point are still open. The number is a multiple if filling those
 * places with zeros leaves no remainder. For multiples of 0.25, the divisor is 25 with two places:
 * after "1.7" the remainder is 17 with one place open, 170 is no multiple of 25, and only a 5 can
 * make it one. Once all places are used, only zeros may follow.
 *
 * The automaton has a state for each remainder, so its states are made only as a text reaches them.
 */
#include "terms/multiples.h"

#include "terms/rebuild.h"

/* The term's operands, unpacked. */
typedef struct multiples {
    uint32_t divisor;
    uint32_t remainder; /* of the digits so far, as a whole number */
    uint32_t places;    /* after the point, that are still open */
    bool after_point;
} multiples;

/* After this many digits, a power of ten has all the factors of 2 and 5 that a divisor can have. */
enum { DECISIVE_DIGITS = 32 };

static multiples read_multiples(const spl_node *node)
{
    return (multiples){node->multiples.divisor, node->multiples.remainder,
                       node->multiples.places_and_point >> 1, node->multiples.places_and_point & 1};
}

/* The least number that, written in `digits` more digits, would complete a multiple. */
static uint64_t value_due(multiples state, uint32_t digits)
{
    uint64_t remainder = state.remainder;
    for (uint32_t i = 0; i < digits && i < DECISIVE_DIGITS; i++)
        remainder = remainder * 10 % state.divisor;
    return (state.divisor - remainder) % state.divisor;
}

static bool digits_suffice(multiples state, uint32_t digits)
{
    uint64_t bound = 1;
    for (uint32_t i = 0; i < digits && bound <= state.divisor; i++)
        bound *= 10;
    return value_due(state, digits) < bound;
}

/* Before the point any number of digits may follow, so only a state after it can be a dead end. */
static spl_term make_multiples(spl_terms *terms, multiples state)
{
    if (state.after_point && !digits_suffice(state, state.places))
        return SPL_NOTHING;
    return spl_intern(terms, SPL_TERM_MULTIPLES, state.divisor, state.remainder,
                      state.places << 1 | state.after_point);
}

spl_term spl_term_multiples(spl_terms *terms, uint32_t divisor, uint32_t places)
{
    return make_multiples(terms, (multiples){divisor, 0, places, false});
}

size_t spl_multiples_digits_due(const spl_node *node)
{
    multiples state = read_multiples(node);
    if (value_due(state, state.places) == 0)
        return 0;
    uint32_t digits = 1;
    while (!digits_suffice(state, digits))
        digits++;
    return digits;
}

spl_term spl_multiples_unfold(spl_terms *terms, spl_term term)
{
    multiples state = read_multiples(spl_node_of(terms, term));
    if (state.after_point && state.places == 0)
        return spl_term_then(terms, spl_term_char(terms, '0'), term);

    size_t base = spl_scratch_top(terms);
    for (uint32_t digit = 0; digit < 10; digit++) {
        multiples next = state;
        next.remainder = (uint32_t)(((uint64_t)state.remainder * 10 + digit) % state.divisor);
        next.places -= state.after_point;
        spl_term rest = make_multiples(terms, next);
        spl_push(terms, spl_term_then(terms, spl_term_char(terms, '0' + digit), rest));
    }
    if (!state.after_point) {
        state.after_point = true;
        spl_term rest = make_multiples(terms, state);
        spl_push(terms, spl_term_then(terms, spl_term_char(terms, '.'), rest));
    }
    return spl_choose(terms, base);
}
