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
 *
 * With thousands of items, each state would make thousands more, of which a mask reads few to their
 * ends. So a large bag is unfolded along the trie of its items (item_trie.c), one head at a time. A
 * *pick* is a term for the rest of an entry whose item lies on one branch of that trie, and for all
 * that follows in the bag. With the items ab, ac and d:
 *
 *     bag{}  =  a pick{a}  |  d bag{d used}      pick{a}  =  b bag{ab used}  |  c bag{ac used}
 *
 * A pick is made only if one of its items may come next. It is not even unfolded to be derived,
 * since a mask enters few of its branches. Its front is just the choice of their heads.
 */
#include "terms/bag.h"

#include "terms/bag_table.h"
#include "terms/derive.h"
#include "terms/item_trie.h"
#include "terms/normal_form.h"

#include <string.h>

/* If more items than these may come next, they are offered by their trie. */
enum { FEW_ITEMS = 8 };

/* Looking at so many items is a step of work. */
enum { ITEMS_PER_WORK = 8 };

/*
 * The low bits of a state's flags are its spl_bag_order. Two fillers may be the same key, which a
 * parser counts once, so only the first counts towards the minimum, unless they are known to
 * differ.
 */
enum {
    BAG_ORDER_BITS = 3,
    BAG_REQUIRED_FIRST = 4,
    BAG_STARTED = 8,
    BAG_FILLER_COUNTED = 16,
    BAG_FILLERS_DIFFER = 32
};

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
    uint32_t awaited;   /* the first of those, if they keep their order; or else the item count */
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

static size_t bitset_words(const spl_terms *terms, spl_term items)
{
    return spl_divide_up(spl_table_item_count(terms, items), 32);
}

static bool is_used(const spl_terms *terms, const spl_node *node, size_t item)
{
    const uint32_t *used = spl_list_of(terms, node) + BAG_WORDS;
    size_t length = spl_list_length(node) - BAG_WORDS;
    if (length == bitset_words(terms, node->bag.items))
        return used[item / 32] >> item % 32 & 1;
    for (; length > 1; length -= length / 2)
        used += used[length / 2] <= item ? length / 2 : 0;
    return length == 1 && *used == item;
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

static bool can_complete(const spl_terms *terms, spl_term items, bag_state state)
{
    bool filler_counts = spl_table_entry(terms, items, SPL_TABLE_FILLER) != SPL_NOTHING &&
                         !(state.flags & BAG_FILLER_COUNTED);
    return state.required <= state.max && state.min <= state.max &&
           (state.min <= state.open + filler_counts ||
            (filler_counts && state.flags & BAG_FILLERS_DIFFER));
}

/* The state's `awaited`, given that no item before `first` is. */
static uint32_t find_awaited(spl_terms *terms, spl_term items, bag_state state, size_t first)
{
    if (state.required == 0 || order_of(state) == SPL_ANY_ORDER)
        return (uint32_t)spl_table_item_count(terms, items);
    size_t item = first;
    while (!spl_table_requires(terms, items, item))
        item++;
    spl_terms_work(terms, (item - first) / ITEMS_PER_WORK);
    return (uint32_t)item;
}

/* Marks as used the items of `before`, if there is one, and `item`. */
static spl_term make_bag(spl_terms *terms, spl_term items, bag_state state, const spl_node *before,
                         ptrdiff_t item)
{
    bool has_filler = spl_table_entry(terms, items, SPL_TABLE_FILLER) != SPL_NOTHING;
    if (!can_complete(terms, items, state))
        return SPL_NOTHING;
    if (state.max == 0 || (state.open == 0 && !has_filler))
        return SPL_EMPTY;

    /* Forget what can no longer matter, so that equal futures are one state. */
    if (state.min == 0)
        state.flags |= BAG_FILLER_COUNTED;
    if (state.open == 0)
        state.next_item = (uint32_t)spl_table_item_count(terms, items);
    if (!before || item == (ptrdiff_t)state.awaited)
        state.awaited = find_awaited(terms, items, state, (size_t)(item + 1));

    size_t base = spl_scratch_top(terms);
    spl_terms_append(terms, &terms->scratch, &state, sizeof state);
    if (before && order_of(state) != SPL_ALL_IN_ORDER && state.open > 0)
        push_used(terms, before, item);
    return spl_intern_list(terms, SPL_TERM_BAG, items, base);
}

/* The table is on the scratch stack from `base` on, and is popped. Impossible items are dropped. */
static spl_term start_bag(spl_terms *terms, size_t base, bag_state state)
{
    spl_term *table = spl_scratch_at(terms, base);
    size_t length = spl_scratch_top(terms) - base;
    size_t kept = SPL_TABLE_FIRST_ITEM;
    bool is_possible = spl_terms_ok(terms);
    for (size_t i = kept; is_possible && i < length; i += 2) {
        bool is_required = table[i + 1] == SPL_NOTHING;
        is_possible = table[i] != SPL_NOTHING || !is_required;
        if (table[i] == SPL_NOTHING)
            continue;
        table[kept++] = table[i];
        table[kept++] = table[i + 1];
        state.open++;
        state.required += is_required;
    }
    spl_scratch_cut(terms, is_possible ? base + kept : base);
    if (!is_possible)
        return SPL_NOTHING;
    if (table[SPL_TABLE_SEPARATOR] == SPL_NOTHING && state.max > 1)
        state.max = 1;
    spl_term items = spl_intern_list(terms, SPL_TERM_BAG_ITEMS, 0, base);
    return spl_terms_ok(terms) ? make_bag(terms, items, state, NULL, NO_ITEM) : SPL_NOTHING;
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
    uint32_t flags = (uint32_t)bag->order | (bag->required_first ? BAG_REQUIRED_FIRST : 0) |
                     (bag->fillers_differ ? BAG_FILLERS_DIFFER : 0);
    return start_bag(terms, base, (bag_state){.flags = flags, .min = bag->min, .max = bag->max});
}

spl_term spl_bag_with_items(spl_terms *terms, const spl_node *node, spl_term items)
{
    /* Within a cycle, linking may reach a bag before its items, and will come back to it. */
    if (items == SPL_NOTHING)
        return SPL_NOTHING;
    bag_state old = read_bag(terms, node);
    const spl_node *table = spl_node_of(terms, items);
    size_t base = spl_scratch_top(terms);
    spl_terms_append(terms, &terms->scratch, spl_list_of(terms, table),
                     spl_list_length(table) * sizeof items);
    return start_bag(terms, base, (bag_state){.flags = old.flags, .min = old.min, .max = old.max});
}

/* ---- Unfolding ------------------------------------------------------------------------------ */

/* A state of a bag, read out of its term. */
typedef struct open_bag {
    spl_term term;
    spl_node node;
    bag_state state;
} open_bag;

static open_bag open_bag_of(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    return (open_bag){term, *node, read_bag(terms, node)};
}

static bag_state after_entry(bag_state state, bool counts_towards_min)
{
    state.flags |= BAG_STARTED;
    state.min -= state.min > 0 && counts_towards_min;
    state.max -= state.max != SPL_UNBOUNDED;
    return state;
}

static bag_state after_item(const spl_terms *terms, const open_bag *bag, uint32_t item)
{
    bag_state next = after_entry(bag->state, true);
    bool in_order = order_of(next) == SPL_ALL_IN_ORDER;
    next.open -= in_order ? item + 1 - next.next_item : 1;
    next.required -= spl_table_requires(terms, bag->node.bag.items, item);
    next.next_item = in_order ? item + 1 : 0;
    return next;
}

static bool may_come_next(const spl_terms *terms, const open_bag *bag, uint32_t item)
{
    spl_term items = bag->node.bag.items;
    bool is_early = item > bag->state.awaited && (order_of(bag->state) == SPL_ALL_IN_ORDER ||
                                                  spl_table_requires(terms, items, item));
    return item >= bag->state.next_item && !is_early && !is_used(terms, &bag->node, item) &&
           can_complete(terms, items, after_item(terms, bag, item));
}

/* The state after an item that may come next. */
static spl_term bag_after_item(spl_terms *terms, const open_bag *bag, uint32_t item)
{
    return make_bag(terms, bag->node.bag.items, after_item(terms, bag, item), &bag->node,
                    (ptrdiff_t)item);
}

static bool any_may_come_next(spl_terms *terms, const open_bag *bag, const spl_item_branch *branch)
{
    size_t tried = 0;
    while (tried < branch->count && !may_come_next(terms, bag, branch->items[tried].number))
        tried++;
    return spl_terms_work(terms, 1 + tried / ITEMS_PER_WORK) && tried < branch->count;
}

/* What follows the head of a branch with an item that may come next. */
static spl_term after_head(spl_terms *terms, const open_bag *bag, const spl_item_branch *branch)
{
    if (branch->count > 1)
        return spl_intern(terms, SPL_TERM_BAG_PICK, bag->term, branch->name.depth,
                          branch->name.item);
    spl_term rest = spl_term_then(terms, branch->items->front, branch->items->after);
    return spl_term_then(terms, rest, bag_after_item(terms, bag, branch->items->number));
}

static spl_term from_head_on(spl_terms *terms, const open_bag *bag, const spl_item_branch *branch)
{
    return spl_term_then(terms, branch->head, after_head(terms, bag, branch));
}

static void push_branches(spl_terms *terms, const open_bag *bag, const spl_item_branch *parent)
{
    for (size_t i = 0; parent && i < parent->child_count && spl_terms_ok(terms); i++) {
        if (any_may_come_next(terms, bag, &parent->children[i]))
            spl_push(terms, from_head_on(terms, bag, &parent->children[i]));
    }
}

static void push_items(spl_terms *terms, const open_bag *bag)
{
    spl_term items = bag->node.bag.items;
    size_t end = spl_table_item_count(terms, items);
    if (order_of(bag->state) == SPL_ALL_IN_ORDER)
        end = spl_min(end, (size_t)bag->state.awaited + 1);
    if (end - bag->state.next_item > FEW_ITEMS) {
        push_branches(terms, bag, spl_item_branch_of(terms, (spl_branch_name){.table = items}));
        return;
    }
    for (uint32_t item = bag->state.next_item; item < end; item++) {
        if (may_come_next(terms, bag, item))
            spl_push(terms, spl_term_then(terms, spl_table_item(terms, items, item),
                                          bag_after_item(terms, bag, item)));
    }
}

static void push_filler(spl_terms *terms, const spl_node *node, bag_state state)
{
    spl_term items = node->bag.items;
    spl_term filler = spl_table_entry(terms, items, SPL_TABLE_FILLER);
    if (filler == SPL_NOTHING || (state.flags & BAG_REQUIRED_FIRST && state.required > 0))
        return;
    bag_state next = after_entry(state, !(state.flags & BAG_FILLER_COUNTED));
    next.flags |= state.flags & BAG_FILLERS_DIFFER ? 0 : BAG_FILLER_COUNTED;
    spl_push(terms, spl_term_then(terms, filler, make_bag(terms, items, next, node, NO_ITEM)));
}

spl_term spl_bag_unfold(spl_terms *terms, spl_term term)
{
    open_bag bag = open_bag_of(terms, term);
    size_t base = spl_scratch_top(terms);
    push_items(terms, &bag);
    push_filler(terms, &bag.node, bag.state);

    spl_term entries = spl_choose(terms, base);
    if (!(bag.state.flags & BAG_STARTED))
        return entries;
    spl_term separator = spl_table_entry(terms, bag.node.bag.items, SPL_TABLE_SEPARATOR);
    return spl_term_then(terms, separator, entries);
}

/* ---- Picks ---------------------------------------------------------------------------------- */

/* NULL on failure. */
static const spl_item_branch *open_pick(spl_terms *terms, const spl_node *pick, open_bag *bag)
{
    *bag = open_bag_of(terms, pick->pick.bag);
    return spl_item_branch_of(
        terms, (spl_branch_name){bag->node.bag.items, pick->pick.depth, pick->pick.item});
}

/* The term that reads a branch's next symbol. Mostly that is its head, and no term need be made. */
static spl_term front_of_branch(spl_terms *terms, const open_bag *bag,
                                const spl_item_branch *branch)
{
    bool may_skip_head = spl_term_is_nullable(terms, branch->head);
    return may_skip_head ? from_head_on(terms, bag, branch) : branch->head;
}

spl_term spl_pick_front(spl_terms *terms, const spl_node *pick)
{
    open_bag bag;
    const spl_item_branch *parent = open_pick(terms, pick, &bag);
    size_t base = spl_scratch_top(terms);
    for (size_t i = 0; parent && i < parent->child_count; i++) {
        if (any_may_come_next(terms, &bag, &parent->children[i]))
            spl_push(terms, front_of_branch(terms, &bag, &parent->children[i]));
    }
    return spl_choose(terms, base);
}

spl_term spl_pick_next(spl_terms *terms, const spl_node *pick, unsigned symbol)
{
    open_bag bag;
    const spl_item_branch *parent = open_pick(terms, pick, &bag);
    size_t count = parent && spl_terms_work(terms, parent->child_count / ITEMS_PER_WORK)
                       ? parent->child_count
                       : 0;
    size_t base = spl_scratch_top(terms);
    for (size_t i = 0; i < count; i++) {
        const spl_item_branch *child = &parent->children[i];
        bool may_skip_head = spl_term_is_nullable(terms, child->head);
        spl_term rest = spl_derive(terms, child->head, symbol);
        if ((rest == SPL_NOTHING && !may_skip_head) || !any_may_come_next(terms, &bag, child))
            continue;
        spl_push(terms, may_skip_head ? spl_derive(terms, from_head_on(terms, &bag, child), symbol)
                                      : spl_continue(terms, rest, after_head(terms, &bag, child)));
    }
    return spl_unite(terms, base);
}

spl_term spl_pick_unfold(spl_terms *terms, const spl_node *pick)
{
    open_bag bag;
    size_t base = spl_scratch_top(terms);
    const spl_item_branch *parent = open_pick(terms, pick, &bag);
    push_branches(terms, &bag, parent);
    return spl_choose(terms, base);
}

/* ---- What is still due ---------------------------------------------------------------------- */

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
                          .separator =
                              spl_table_entry(terms, node->bag.items, SPL_TABLE_SEPARATOR)};
}

bool spl_bag_next_entry(const spl_terms *terms, spl_term bag, spl_bag_entry *entry)
{
    const spl_node *node = spl_node_of(terms, bag);
    bag_state state = read_bag(terms, node);
    spl_term items = node->bag.items;
    size_t count = spl_table_item_count(terms, items);
    for (size_t i = spl_max(entry->place, state.next_item); i < count; i++) {
        *entry = (spl_bag_entry){i + 1, spl_table_item(terms, items, i),
                                 spl_table_requires(terms, items, i)};
        if (!is_used(terms, node, i))
            return true;
    }
    size_t fillers = state.flags & BAG_FILLERS_DIFFER ? state.min : 1;
    size_t place = spl_max(entry->place, count);
    if (place - count >= fillers || state.flags & BAG_FILLER_COUNTED)
        return false;
    *entry = (spl_bag_entry){place + 1, spl_table_entry(terms, items, SPL_TABLE_FILLER), false};
    return entry->term != SPL_NOTHING;
}
