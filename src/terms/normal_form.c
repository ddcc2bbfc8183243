/*
 * The normal form of states.
 *
 * Derivatives that were put together naively would grow with every byte, and equal languages would
 * seldom be equal terms. Call the first part of a sequence its *head* and the rest its *tail*.
 * Four identities keep states small:
 *
 *     (h s) t              =  h (s t)         spl_continue
 *     h s | h t            =  h (s | t)       spl_unite
 *     x{2,5} t | x{4,9} t  =  x{2,9} t        spl_unite
 *     n t | t              =  n t             spl_unite, if n is nullable
 *
 * The first makes a state a stack, with the part that reads next on top. With S = "(" S* ")":
 *
 *     after (      S* ")"
 *     after ((     S* ")" S* ")"
 *     after (((    S* ")" S* ")" S* ")"
 *
 * The end of each state is the very term of the state before it, so a level costs two new nodes,
 * and a derivative looks only at the top, however deep the stack is.
 *
 * The second merges the stacks of an ambiguous grammar where their tops agree. That is not enough
 * when a head can be skipped, for then the heads below it can read next too, and the same rule may
 * be entered from many depths. So before such a state reads, spl_close lists every head that can
 * read next, once, with the choice of all that may follow it. All parses that enter a rule at this
 * place in the text then share one stack from here on, as they share an item in Earley's parser.
 * That keeps the cost of ambiguity polynomial.
 *
 * The third keeps a counter that may have started at many places from being many options.
 *
 * The last serves ambiguous operators. After `a+b+c`, one parse has three sums open and another has
 * one. But an open sum may end at once, so the deepest stack includes all others and alone is kept.
 */
#include "terms/normal_form.h"

/* Any term, seen as a sequence. */
typedef struct split_term {
    spl_term head, tail;
} split_term;

static split_term split_head(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_THEN)
        return (split_term){node->then.head, node->then.tail};
    return (split_term){term, SPL_EMPTY};
}

static void push_options(spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind != SPL_TERM_CHOICE) {
        if (term != SPL_NOTHING)
            spl_push(terms, term);
    } else if (spl_terms_work(terms, spl_list_length(node) / 2)) {
        spl_terms_append(terms, &terms->scratch, spl_list_of(terms, node),
                         spl_list_length(node) * sizeof term);
    }
}

/* Moves the words from `start` on down to `base`. */
static void slide_down(spl_terms *terms, size_t base, size_t start)
{
    for (size_t top = spl_scratch_top(terms); start < top; start++)
        *spl_scratch_at(terms, base++) = *spl_scratch_at(terms, start);
    spl_scratch_cut(terms, base);
}

/* ---- n t | t = n t, if n is nullable -------------------------------------------------------- */

/* The scratch stack is both the list of terms reached and the queue. A stack is listed once. */
static void reach(spl_terms *terms, spl_term term)
{
    if (term <= SPL_EMPTY ||
        (spl_holds_stack(terms, term) && spl_term_has(terms, term, SPL_IS_MARKED)))
        return;
    spl_push(terms, term);
    if (spl_holds_stack(terms, term) && spl_terms_work(terms, 1))
        spl_node_of(terms, term)->flags |= SPL_IS_MARKED;
}

/* Reaches the stacks from `lowest` on that a stack plainly includes: its options, or its tail. */
static void reach_included(spl_terms *terms, spl_term stack, spl_term lowest)
{
    spl_node *node = spl_node_of(terms, stack);
    if (node->kind == SPL_TERM_THEN &&
        (node->then.head_must_read || !spl_term_is_nullable(terms, node->then.head)))
        return;
    spl_term *children;
    size_t count = spl_children_of(terms, node, &children);
    spl_terms_work(terms, count / 4);
    for (size_t i = node->kind == SPL_TERM_THEN; i < count; i++) {
        if (children[i] >= lowest && spl_holds_stack(terms, children[i]))
            reach(terms, children[i]);
    }
}

/* A term's parts have lower numbers, so the search need not go below the lowest option. */
static void drop_included_stacks(spl_terms *terms, size_t base)
{
    size_t top = spl_scratch_top(terms);
    spl_term lowest = SPL_UNKNOWN;
    for (size_t i = base; i < top; i++) {
        if (spl_holds_stack(terms, *spl_scratch_at(terms, i)))
            lowest = (spl_term)spl_min(lowest, *spl_scratch_at(terms, i));
    }
    for (size_t i = base; lowest != SPL_UNKNOWN && i < spl_scratch_top(terms); i++) {
        spl_term term = *spl_scratch_at(terms, i);
        if (term > lowest && spl_holds_stack(terms, term) && spl_terms_ok(terms))
            reach_included(terms, term, lowest);
    }
    if (spl_scratch_top(terms) == top)
        return;

    size_t kept = base;
    for (size_t i = base; i < top; i++) {
        spl_term option = *spl_scratch_at(terms, i);
        if (!spl_holds_stack(terms, option) || !spl_term_has(terms, option, SPL_IS_MARKED))
            *spl_scratch_at(terms, kept++) = option;
    }
    for (size_t i = top; i < spl_scratch_top(terms); i++)
        spl_node_of(terms, *spl_scratch_at(terms, i))->flags &= (uint16_t)~SPL_IS_MARKED;
    spl_scratch_cut(terms, kept);
}

/* ---- x{2,5} t | x{4,9} t = x{2,9} t --------------------------------------------------------- */

/* The words of an entry on the scratch stack, for an option that starts with a repeat. */
enum { COUNTER_BODY, COUNTER_TAIL, COUNTER_MIN, COUNTER_MAX, COUNTER_WIDTH };

static bool starts_with_repeat(const spl_terms *terms, spl_term term)
{
    return spl_term_is(terms, split_head(terms, term).head, SPL_TERM_REPEAT);
}

/* Merges the entry at `*at` with the next ones whose counts touch its own, and moves past them. */
static spl_term merge_counters(spl_terms *terms, size_t *at, size_t end)
{
    const uint32_t *counter = spl_scratch_at(terms, *at);
    uint32_t max = counter[COUNTER_MAX];
    for (*at += COUNTER_WIDTH; *at < end; *at += COUNTER_WIDTH) {
        const uint32_t *next = spl_scratch_at(terms, *at);
        if (next[COUNTER_BODY] != counter[COUNTER_BODY] ||
            next[COUNTER_TAIL] != counter[COUNTER_TAIL] || next[COUNTER_MIN] > (uint64_t)max + 1)
            break;
        max = next[COUNTER_MAX] > max ? next[COUNTER_MAX] : max;
    }
    spl_term tail = counter[COUNTER_TAIL];
    return spl_term_then(
        terms, spl_term_repeat(terms, counter[COUNTER_BODY], counter[COUNTER_MIN], max), tail);
}

static spl_term choose_merging_counters(spl_terms *terms, size_t base)
{
    drop_included_stacks(terms, base);
    size_t top = spl_scratch_top(terms);
    size_t repeats = 0;
    for (size_t i = base; i < top; i++)
        repeats += starts_with_repeat(terms, *spl_scratch_at(terms, i));
    if (repeats < 2)
        return spl_choose(terms, base);

    size_t kept = base;
    for (size_t i = base; i < top; i++) {
        spl_term option = *spl_scratch_at(terms, i);
        if (!starts_with_repeat(terms, option)) {
            *spl_scratch_at(terms, kept++) = option;
            continue;
        }
        split_term parts = split_head(terms, option);
        const spl_node *head = spl_node_of(terms, parts.head);
        uint32_t counter[COUNTER_WIDTH] = {head->repeat.body, parts.tail, head->repeat.min,
                                           head->repeat.max};
        spl_terms_append(terms, &terms->scratch, counter, sizeof counter);
    }
    size_t end = spl_scratch_top(terms);
    spl_sort_tuples(spl_scratch_at(terms, top), (end - top) / COUNTER_WIDTH, COUNTER_WIDTH);
    for (size_t at = top; at < end;) {
        spl_term merged = merge_counters(terms, &at, end);
        *spl_scratch_at(terms, kept++) = merged;
    }
    spl_scratch_cut(terms, kept);
    return spl_choose(terms, base);
}

/* ---- h s | h t = h (s | t) ------------------------------------------------------------------ */

/* The words of an entry on the scratch stack: an option, taken apart and whole. */
enum { ENTRY_HEAD, ENTRY_TAIL, ENTRY_TERM, ENTRY_WIDTH };

/* Tails are merged only this far, so that a union never rebuilds a whole stack. */
enum { MAX_MERGE_DEPTH = 2 };

static spl_term unite_at_depth(spl_terms *terms, size_t base, unsigned depth);

static void push_entry(spl_terms *terms, split_term parts, spl_term whole)
{
    uint32_t entry[ENTRY_WIDTH] = {parts.head, parts.tail, whole};
    if (spl_terms_work(terms, 1))
        spl_terms_append(terms, &terms->scratch, entry, sizeof entry);
}

/* Sorts the entries from `first` on by their heads, and returns their end. */
static size_t sort_entries(spl_terms *terms, size_t first)
{
    size_t end = spl_scratch_top(terms);
    spl_sort_tuples(spl_scratch_at(terms, first), (end - first) / ENTRY_WIDTH, ENTRY_WIDTH);
    return end;
}

/* Moves `*at` past all entries with one head, and gives that head before a choice of the tails. */
static split_term merge_tails(spl_terms *terms, size_t *at, size_t end, unsigned depth)
{
    size_t first = *at;
    split_term parts = {spl_scratch_at(terms, first)[ENTRY_HEAD],
                        spl_scratch_at(terms, first)[ENTRY_TAIL]};
    while (*at < end && spl_scratch_at(terms, *at)[ENTRY_HEAD] == parts.head)
        *at += ENTRY_WIDTH;
    if (spl_scratch_at(terms, *at - ENTRY_WIDTH)[ENTRY_TAIL] == parts.tail)
        return parts;

    size_t base = spl_scratch_top(terms);
    for (size_t i = first; i < *at; i += ENTRY_WIDTH)
        push_options(terms, spl_scratch_at(terms, i)[ENTRY_TAIL]);

    bool has_call = false;
    for (size_t i = base; i < spl_scratch_top(terms); i++)
        has_call |= spl_term_has(terms, *spl_scratch_at(terms, i), SPL_HAS_CALL);

    /*
     * After a head that can be skipped, such as white space, the tails' own heads can read next
     * too. Uniting them lets their counters merge; otherwise each count would stay an option.
     */
    bool goes_deeper =
        depth < MAX_MERGE_DEPTH && !has_call && spl_term_is_nullable(terms, parts.head);
    parts.tail =
        goes_deeper ? unite_at_depth(terms, base, depth + 1) : choose_merging_counters(terms, base);
    return parts;
}

/* Drops SPL_NOTHING, and copies of the first term. Most unions then have one term left. */
static size_t drop_trivial(spl_terms *terms, size_t base)
{
    spl_term *options = spl_scratch_at(terms, base);
    size_t kept = 0;
    for (size_t i = 0; i < spl_scratch_top(terms) - base; i++) {
        if (options[i] != SPL_NOTHING && (kept == 0 || options[i] != options[0]))
            options[kept++] = options[i];
    }
    spl_scratch_cut(terms, base + kept);
    return kept;
}

static spl_term unite_at_depth(spl_terms *terms, size_t base, unsigned depth)
{
    size_t count = drop_trivial(terms, base);
    if (count < 2) {
        spl_scratch_cut(terms, base);
        return count ? *spl_scratch_at(terms, base) : SPL_NOTHING;
    }
    for (size_t i = 0; i < count; i++)
        push_options(terms, *spl_scratch_at(terms, base + i));

    size_t entries = spl_scratch_top(terms);
    for (size_t i = base + count; i < entries; i++) {
        spl_term option = *spl_scratch_at(terms, i);
        push_entry(terms, split_head(terms, option), option);
    }
    size_t end = sort_entries(terms, entries);
    for (size_t at = entries; at < end;) {
        const uint32_t *entry = spl_scratch_at(terms, at);
        spl_term whole = entry[ENTRY_TERM];
        spl_term own_tail = entry[ENTRY_TAIL];
        split_term parts = merge_tails(terms, &at, end, depth);
        spl_push(terms,
                 parts.tail == own_tail ? whole : spl_term_then(terms, parts.head, parts.tail));
    }
    slide_down(terms, base, end);
    return choose_merging_counters(terms, base);
}

spl_term spl_unite(spl_terms *terms, size_t base)
{
    return unite_at_depth(terms, base, 0);
}

spl_term spl_unite_two(spl_terms *terms, spl_term one, spl_term other)
{
    if (one == SPL_NOTHING || other == SPL_NOTHING)
        return one == SPL_NOTHING ? other : one;
    size_t base = spl_scratch_top(terms);
    spl_push(terms, one);
    spl_push(terms, other);
    return spl_unite(terms, base);
}

/* ---- (h s) t = h (s t) ---------------------------------------------------------------------- */

static spl_term append_to_tail(spl_terms *terms, spl_term state, spl_term tail)
{
    split_term parts = split_head(terms, state);
    split_term rest = split_head(terms, parts.tail);

    /*
     * `h (a x{n})` before t becomes `h (a (x{n} t))` rather than `h ((a x{n}) t)`. Only a repeat
     * that is a head by itself can merge with those of other options.
     */
    if (spl_term_is(terms, rest.tail, SPL_TERM_REPEAT)) {
        tail = spl_term_then(terms, rest.tail, tail);
        parts.tail = rest.head;
    }
    return spl_term_then(terms, parts.head, spl_term_then(terms, parts.tail, tail));
}

spl_term spl_continue(spl_terms *terms, spl_term state, spl_term tail)
{
    if (state == SPL_NOTHING || tail == SPL_EMPTY)
        return state;

    /*
     * A choice between stacks gets the tail on each option. Any other choice cannot grow deep, so
     * it stays whole as the head, where all the places that it occurs in share its memo.
     */
    if (!spl_holds_stack(terms, state) || !spl_term_is(terms, state, SPL_TERM_CHOICE))
        return append_to_tail(terms, state, tail);

    size_t base = spl_scratch_top(terms);
    spl_term option;
    for (size_t i = 0; (option = spl_child_at(terms, state, i)) != SPL_UNKNOWN; i++)
        spl_push(terms, append_to_tail(terms, option, tail));
    return spl_unite(terms, base);
}

/* ---- The closure: every head that can read next, once ---------------------------------------- */

/* Reaches what a term that holds a stack leads to without reading. */
static void reach_from(spl_terms *terms, spl_term term)
{
    split_term parts = split_head(terms, term);
    if (!spl_holds_stack(terms, parts.head)) {
        if (spl_term_is_nullable(terms, parts.head))
            reach(terms, parts.tail);
    } else if (spl_term_is(terms, parts.head, SPL_TERM_THEN)) {
        reach(terms, append_to_tail(terms, parts.head, parts.tail));
    } else {
        spl_term option;
        for (size_t i = 0; (option = spl_child_at(terms, parts.head, i)) != SPL_UNKNOWN; i++)
            reach(terms, spl_term_then(terms, option, parts.tail));
    }
}

spl_term spl_close(spl_terms *terms, spl_term state)
{
    size_t base = spl_scratch_top(terms);
    reach(terms, state);
    for (size_t i = base; i < spl_scratch_top(terms) && spl_terms_ok(terms); i++) {
        if (spl_holds_stack(terms, *spl_scratch_at(terms, i)))
            reach_from(terms, *spl_scratch_at(terms, i));
    }

    size_t entries = spl_scratch_top(terms);
    for (size_t i = base; i < entries; i++) {
        spl_term term = *spl_scratch_at(terms, i);
        split_term parts = {term, SPL_EMPTY};
        if (spl_holds_stack(terms, term)) {
            spl_node_of(terms, term)->flags &= (uint16_t)~SPL_IS_MARKED;
            parts = split_head(terms, term);
        }
        if (!spl_holds_stack(terms, parts.head))
            push_entry(terms, parts, term);
    }

    /*
     * What lies behind a nullable head has been reached, and is an option of its own. So that head
     * is marked as one that must read, and the derivative does not go behind it a second time.
     */
    size_t end = sort_entries(terms, entries);
    for (size_t at = entries; at < end;) {
        split_term parts = merge_tails(terms, &at, end, MAX_MERGE_DEPTH);
        bool must_read = spl_term_is_nullable(terms, parts.head);
        spl_push(terms, parts.tail == SPL_EMPTY
                            ? parts.head
                            : spl_intern(terms, SPL_TERM_THEN, parts.head, parts.tail, must_read));
    }
    slide_down(terms, base, end);
    return spl_intern_list(terms, SPL_TERM_CHOICE, true, base);
}
