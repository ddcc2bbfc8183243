#include "terms/unfold.h"

#include <string.h>

/* ---- Multiples ------------------------------------------------------------------------------ */

/* The arguments of the term: the first two, and the rest packed in the third. */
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

/* The least value that `digits` more digits must have, for a multiple. */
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

static size_t multiples_distance(multiples state)
{
    if (value_due(state, state.places) == 0)
        return 0;
    uint32_t digits = 1;
    while (!digits_suffice(state, digits))
        digits++;
    return digits;
}

static spl_term unfold_multiples(spl_terms *terms, spl_term term)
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

/* ---- Bags ----------------------------------------------------------------------------------- */

/*
 * A roster lists the separator, the filler, and then each item with what may stand in its place:
 * SPL_NOTHING if it is required, and otherwise SPL_EMPTY.
 */
enum { ROSTER_SEPARATOR, ROSTER_FILLER, ROSTER_ITEMS };

enum { BAG_ANY_ORDER = 1, BAG_FILLER_LAST = 2, BAG_STARTED = 4, BAG_FILLER_COUNTED = 8 };

/*
 * A bag term has its roster, and these words. In any order, the items used follow: as a rising
 * list while that is shorter than a bit for each item, and then as those bits.
 */
typedef struct bag_state {
    uint32_t flags;
    uint32_t min, max;
    uint32_t next_item; /* those before it are closed */
    uint32_t open;      /* items that may still come */
    uint32_t required;  /* those that must */
} bag_state;

enum { BAG_WORDS = sizeof(bag_state) / sizeof(uint32_t), NO_ITEM = -1 };

static bag_state read_bag(const spl_terms *terms, const spl_node *bag)
{
    bag_state state;
    memcpy(&state, spl_list_of(terms, bag), sizeof state);
    return state;
}

static size_t item_count(const spl_terms *terms, spl_term roster)
{
    return (spl_list_length(spl_node_of(terms, roster)) - ROSTER_ITEMS) / 2;
}

static spl_term item_at(const spl_terms *terms, spl_term roster, size_t item)
{
    return spl_child_at(terms, roster, ROSTER_ITEMS + 2 * item);
}

static bool is_required(const spl_terms *terms, spl_term roster, size_t item)
{
    return spl_child_at(terms, roster, ROSTER_ITEMS + 2 * item + 1) == SPL_NOTHING;
}

static size_t bitset_words(const spl_terms *terms, spl_term roster)
{
    return spl_divide_up(item_count(terms, roster), 32);
}

static bool is_used(const spl_terms *terms, const spl_node *bag, size_t item)
{
    const uint32_t *used = spl_list_of(terms, bag) + BAG_WORDS;
    size_t length = spl_list_length(bag) - BAG_WORDS;
    if (length == bitset_words(terms, bag->bag.items))
        return used[item / 32] >> item % 32 & 1;
    for (size_t i = 0; i < length; i++) {
        if (used[i] == item)
            return true;
    }
    return false;
}

static void push_used(spl_terms *terms, const spl_node *before, ptrdiff_t item)
{
    const uint32_t *used = spl_list_of(terms, before) + BAG_WORDS;
    size_t length = spl_list_length(before) - BAG_WORDS;
    size_t words = bitset_words(terms, before->bag.items);
    size_t base = spl_scratch_top(terms);
    if (length == words || length + 1 < words || item == NO_ITEM) {
        spl_terms_append(terms, &terms->scratch, used, length * sizeof *used);
    } else {
        for (size_t word = 0; word < words; word++)
            spl_push(terms, 0);
        for (size_t i = 0; i < length && spl_terms_ok(terms); i++)
            spl_mask_set(spl_scratch_at(terms, base), (sampler_token)used[i]);
    }
    if (item == NO_ITEM || !spl_terms_ok(terms))
        return;

    if (spl_scratch_top(terms) - base == words) {
        spl_mask_set(spl_scratch_at(terms, base), (sampler_token)item);
    } else {
        spl_push(terms, (uint32_t)item);
        spl_sort_tuples(spl_scratch_at(terms, base), spl_scratch_top(terms) - base, 1);
    }
}

/* Marks as used the items of `before`, if there is one, and `item`. */
static spl_term make_bag(spl_terms *terms, spl_term roster, bag_state state, const spl_node *before,
                         ptrdiff_t item)
{
    bool has_filler = spl_child_at(terms, roster, ROSTER_FILLER) != SPL_NOTHING;
    bool filler_counts = has_filler && !(state.flags & BAG_FILLER_COUNTED);
    if (state.required > state.max || state.min > state.max ||
        state.min > state.open + filler_counts)
        return SPL_NOTHING;
    if (state.max == 0 || (state.open == 0 && !has_filler))
        return SPL_EMPTY;

    /* Forget what can no longer matter, so that equal futures are one state. */
    if (state.min == 0)
        state.flags |= BAG_FILLER_COUNTED;
    if (state.open == 0)
        state.next_item = (uint32_t)item_count(terms, roster);

    size_t base = spl_scratch_top(terms);
    spl_terms_append(terms, &terms->scratch, &state, sizeof state);
    if (before && state.flags & BAG_ANY_ORDER && state.open > 0)
        push_used(terms, before, item);
    return spl_intern_list(terms, SPL_TERM_BAG, roster, base);
}

static spl_term start_bag(spl_terms *terms, spl_term roster, uint32_t flags, uint32_t min,
                          uint32_t max)
{
    if (!spl_terms_ok(terms))
        return SPL_NOTHING;
    if (spl_child_at(terms, roster, ROSTER_SEPARATOR) == SPL_NOTHING && max > 1)
        max = 1;
    bag_state state = {.flags = flags, .min = min, .max = max};
    for (size_t item = 0; item < item_count(terms, roster); item++) {
        bool is_possible = item_at(terms, roster, item) != SPL_NOTHING;
        if (!is_possible && is_required(terms, roster, item))
            return SPL_NOTHING;
        state.open += is_possible;
        state.required += is_required(terms, roster, item);
    }
    return make_bag(terms, roster, state, NULL, NO_ITEM);
}

spl_term spl_term_bag(spl_terms *terms, const spl_bag *bag)
{
    size_t base = spl_scratch_top(terms);
    spl_push(terms, bag->separator);
    spl_push(terms, bag->filler);
    for (size_t i = 0; i < bag->count; i++) {
        spl_push(terms, bag->items[i]);
        spl_push(terms, bag->required && bag->required[i] ? SPL_NOTHING : SPL_EMPTY);
    }
    spl_term roster = spl_intern_list(terms, SPL_TERM_BAG_ITEMS, 0, base);
    uint32_t flags =
        (bag->any_order ? BAG_ANY_ORDER : 0) | (bag->filler_last ? BAG_FILLER_LAST : 0);
    return start_bag(terms, roster, flags, bag->min, bag->max);
}

spl_term spl_bag_with_items(spl_terms *terms, const spl_node *bag, spl_term roster)
{
    /* Within a cycle, linking may reach a bag before its roster. It comes round again. */
    if (roster == SPL_NOTHING)
        return SPL_NOTHING;
    bag_state state = read_bag(terms, bag);
    return start_bag(terms, roster, state.flags, state.min, state.max);
}

static bag_state after_entry(bag_state state, bool counts_towards_min)
{
    state.flags |= BAG_STARTED;
    state.min -= state.min > 0 && counts_towards_min;
    state.max -= state.max != SPL_UNBOUNDED;
    return state;
}

static void push_items(spl_terms *terms, const spl_node *bag, bag_state state)
{
    spl_term roster = bag->bag.items;
    bool in_order = !(state.flags & BAG_ANY_ORDER);
    uint32_t passed = 0;
    for (size_t i = state.next_item; i < item_count(terms, roster); i++) {
        spl_term item = item_at(terms, roster, i);
        if (item == SPL_NOTHING || is_used(terms, bag, i))
            continue;
        bag_state next = after_entry(state, true);
        next.open -= in_order ? ++passed : 1;
        next.required -= is_required(terms, roster, i);
        next.next_item = in_order ? (uint32_t)i + 1 : 0;
        spl_push(terms,
                 spl_term_then(terms, item, make_bag(terms, roster, next, bag, (ptrdiff_t)i)));
        if (in_order && is_required(terms, roster, i))
            break;
    }
}

static void push_filler(spl_terms *terms, const spl_node *bag, bag_state state)
{
    spl_term roster = bag->bag.items;
    spl_term filler = spl_child_at(terms, roster, ROSTER_FILLER);
    bool closes_items = state.flags & BAG_FILLER_LAST;
    if (filler == SPL_NOTHING || (closes_items && state.required > 0))
        return;
    bag_state next = after_entry(state, !(state.flags & BAG_FILLER_COUNTED));
    next.flags |= BAG_FILLER_COUNTED;
    next.open = closes_items ? 0 : next.open;
    spl_push(terms, spl_term_then(terms, filler, make_bag(terms, roster, next, bag, NO_ITEM)));
}

static spl_term unfold_bag(spl_terms *terms, spl_term term)
{
    spl_node bag = *spl_node_of(terms, term);
    bag_state state = read_bag(terms, &bag);
    size_t base = spl_scratch_top(terms);
    push_items(terms, &bag, state);
    push_filler(terms, &bag, state);

    spl_term entries = spl_choose(terms, base);
    if (!(state.flags & BAG_STARTED))
        return entries;
    return spl_term_then(terms, spl_child_at(terms, bag.bag.items, ROSTER_SEPARATOR), entries);
}

/* ---- Any kind ------------------------------------------------------------------------------- */

spl_term spl_unfold(spl_terms *terms, spl_term term)
{
    spl_node node = *spl_node_of(terms, term);
    if (node.kind == SPL_TERM_THEN)
        return spl_continue(terms, node.then.head, node.then.tail);
    if (node.kind == SPL_TERM_CHOICE)
        return spl_close(terms, term);
    return node.kind == SPL_TERM_BAG ? unfold_bag(terms, term) : unfold_multiples(terms, term);
}

size_t spl_folded_distance(const spl_terms *terms, const spl_node *node)
{
    if (node->kind == SPL_TERM_MULTIPLES)
        return multiples_distance(read_multiples(node));
    bag_state state = read_bag(terms, node);
    return spl_max(state.min, state.required);
}
