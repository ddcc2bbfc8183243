/*
 * A bag is a list of entries with separators between them, such as the members of a JSON object.
 * Each *item* occurs at most once, and some are required. The *filler* stands for all other
 * entries, such as undeclared keys, and may occur any number of times.
 *
 * In any order, n items make 2^n states, so they are never written out. A bag term is one state:
 * the table of items, which all its states share, and a few counters. Unfolding it makes a choice
 * of each entry that may come next, followed by the state after that entry. With items a and b, of
 * which a is required:
 *
 *     bag{}  =  a bag{a used}  |  b bag{b used}          bag{b used}  =  "," a
 *
 * A state is made only if it can be completed, which the counters tell without a search.
 */
#include "terms/bag.h"

#include "terms/rebuild.h"

#include <string.h>

/*
 * The table of items lists the separator, the filler, and then each item with what may stand in its
 * place: SPL_NOTHING if it is required, and otherwise SPL_EMPTY.
 */
enum { TABLE_SEPARATOR, TABLE_FILLER, TABLE_FIRST_ITEM };

/*
 * The low bits of a state's flags are its spl_bag_order. Two fillers may be the same key, which a
 * parser counts once, so only the first counts towards the minimum.
 */
enum { BAG_ORDER_BITS = 3, BAG_REQUIRED_FIRST = 4, BAG_STARTED = 8, BAG_FILLER_COUNTED = 16 };

/*
 * A bag term's list starts with these words. Unless all items keep their order, those used
 * follow: as a sorted list while that is shorter than a bit for each item, and then as those bits.
 */
typedef struct bag_state {
    uint32_t flags;
    uint32_t min, max;  /* entries that must and may still come */
    uint32_t next_item; /* the items before this one may not come any more */
    uint32_t open;      /* items that may still come */
    uint32_t required;  /* those that must */
} bag_state;

enum { BAG_WORDS = sizeof(bag_state) / sizeof(uint32_t), NO_ITEM = -1 };

static bag_state read_bag(const spl_terms *terms, const spl_node *node)
{
    bag_state state;
    memcpy(&state, spl_list_of(terms, node), sizeof state);
    return state;
}

static spl_bag_order order_of(bag_state state)
{
    return (spl_bag_order)(state.flags & BAG_ORDER_BITS);
}

static size_t item_count(const spl_terms *terms, spl_term items)
{
    return (spl_list_length(spl_node_of(terms, items)) - TABLE_FIRST_ITEM) / 2;
}

static spl_term item_at(const spl_terms *terms, spl_term items, size_t item)
{
    return spl_child_at(terms, items, TABLE_FIRST_ITEM + 2 * item);
}

static bool is_required(const spl_terms *terms, spl_term items, size_t item)
{
    return spl_child_at(terms, items, TABLE_FIRST_ITEM + 2 * item + 1) == SPL_NOTHING;
}

static size_t bitset_words(const spl_terms *terms, spl_term items)
{
    return spl_divide_up(item_count(terms, items), 32);
}

static bool is_used(const spl_terms *terms, const spl_node *node, size_t item)
{
    const uint32_t *used = spl_list_of(terms, node) + BAG_WORDS;
    size_t length = spl_list_length(node) - BAG_WORDS;
    if (length == bitset_words(terms, node->bag.items))
        return used[item / 32] >> item % 32 & 1;
    for (size_t i = 0; i < length; i++) {
        if (used[i] == item)
            return true;
    }
    return false;
}

/* Pushes the items that `before` has used, and `item`. */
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
static spl_term make_bag(spl_terms *terms, spl_term items, bag_state state, const spl_node *before,
                         ptrdiff_t item)
{
    bool has_filler = spl_child_at(terms, items, TABLE_FILLER) != SPL_NOTHING;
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
        state.next_item = (uint32_t)item_count(terms, items);

    size_t base = spl_scratch_top(terms);
    spl_terms_append(terms, &terms->scratch, &state, sizeof state);
    if (before && order_of(state) != SPL_ALL_IN_ORDER && state.open > 0)
        push_used(terms, before, item);
    return spl_intern_list(terms, SPL_TERM_BAG, items, base);
}

static spl_term start_bag(spl_terms *terms, spl_term items, uint32_t flags, uint32_t min,
                          uint32_t max)
{
    if (!spl_terms_ok(terms))
        return SPL_NOTHING;
    if (spl_child_at(terms, items, TABLE_SEPARATOR) == SPL_NOTHING && max > 1)
        max = 1;
    bag_state state = {.flags = flags, .min = min, .max = max};
    for (size_t item = 0; item < item_count(terms, items); item++) {
        bool is_possible = item_at(terms, items, item) != SPL_NOTHING;
        if (!is_possible && is_required(terms, items, item))
            return SPL_NOTHING;
        state.open += is_possible;
        state.required += is_required(terms, items, item);
    }
    return make_bag(terms, items, state, NULL, NO_ITEM);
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
    spl_term items = spl_intern_list(terms, SPL_TERM_BAG_ITEMS, 0, base);
    uint32_t flags = (uint32_t)bag->order | (bag->required_first ? BAG_REQUIRED_FIRST : 0);
    return start_bag(terms, items, flags, bag->min, bag->max);
}

spl_term spl_bag_with_items(spl_terms *terms, const spl_node *node, spl_term items)
{
    /* Within a cycle, linking may reach a bag before its items, and will come back to it. */
    if (items == SPL_NOTHING)
        return SPL_NOTHING;
    bag_state state = read_bag(terms, node);
    return start_bag(terms, items, state.flags, state.min, state.max);
}

static bag_state after_entry(bag_state state, bool counts_towards_min)
{
    state.flags |= BAG_STARTED;
    state.min -= state.min > 0 && counts_towards_min;
    state.max -= state.max != SPL_UNBOUNDED;
    return state;
}

static void push_items(spl_terms *terms, const spl_node *node, bag_state state)
{
    spl_term items = node->bag.items;
    bool in_order = order_of(state) == SPL_ALL_IN_ORDER;
    bool has_offered_required = false;
    uint32_t passed = 0;
    for (size_t i = state.next_item; i < item_count(terms, items); i++) {
        spl_term item = item_at(terms, items, i);
        if (item == SPL_NOTHING || is_used(terms, node, i))
            continue;
        if (is_required(terms, items, i) && order_of(state) == SPL_REQUIRED_IN_ORDER) {
            if (has_offered_required)
                continue;
            has_offered_required = true;
        }
        bag_state next = after_entry(state, true);
        next.open -= in_order ? ++passed : 1;
        next.required -= is_required(terms, items, i);
        next.next_item = in_order ? (uint32_t)i + 1 : 0;
        spl_push(terms,
                 spl_term_then(terms, item, make_bag(terms, items, next, node, (ptrdiff_t)i)));
        if (in_order && is_required(terms, items, i))
            break;
    }
}

static void push_filler(spl_terms *terms, const spl_node *node, bag_state state)
{
    spl_term items = node->bag.items;
    spl_term filler = spl_child_at(terms, items, TABLE_FILLER);
    if (filler == SPL_NOTHING || (state.flags & BAG_REQUIRED_FIRST && state.required > 0))
        return;
    bag_state next = after_entry(state, !(state.flags & BAG_FILLER_COUNTED));
    next.flags |= BAG_FILLER_COUNTED;
    spl_push(terms, spl_term_then(terms, filler, make_bag(terms, items, next, node, NO_ITEM)));
}

spl_term spl_bag_unfold(spl_terms *terms, spl_term term)
{
    spl_node node = *spl_node_of(terms, term);
    bag_state state = read_bag(terms, &node);
    size_t base = spl_scratch_top(terms);
    push_items(terms, &node, state);
    push_filler(terms, &node, state);

    spl_term entries = spl_choose(terms, base);
    if (!(state.flags & BAG_STARTED))
        return entries;
    return spl_term_then(terms, spl_child_at(terms, node.bag.items, TABLE_SEPARATOR), entries);
}

size_t spl_bag_entries_due(const spl_terms *terms, const spl_node *node)
{
    bag_state state = read_bag(terms, node);
    return spl_max(state.min, state.required);
}

spl_bag_debt spl_bag_debt_of(const spl_terms *terms, spl_term bag)
{
    const spl_node *node = spl_node_of(terms, bag);
    bag_state state = read_bag(terms, node);
    size_t due = spl_bag_entries_due(terms, node);
    return (spl_bag_debt){.optional_entries = due - state.required,
                          .separators = due - (due > 0 && !(state.flags & BAG_STARTED)),
                          .separator = spl_child_at(terms, node->bag.items, TABLE_SEPARATOR)};
}

bool spl_bag_next_entry(const spl_terms *terms, spl_term bag, spl_bag_entry *entry)
{
    const spl_node *node = spl_node_of(terms, bag);
    bag_state state = read_bag(terms, node);
    spl_term items = node->bag.items;
    size_t count = item_count(terms, items);
    for (size_t i = spl_max(entry->place, state.next_item); i < count; i++) {
        *entry = (spl_bag_entry){i + 1, item_at(terms, items, i), is_required(terms, items, i)};
        if (entry->term != SPL_NOTHING && !is_used(terms, node, i))
            return true;
    }
    if (entry->place > count || state.flags & BAG_FILLER_COUNTED)
        return false;
    *entry = (spl_bag_entry){count + 1, spl_child_at(terms, items, TABLE_FILLER), false};
    return entry->term != SPL_NOTHING;
}
