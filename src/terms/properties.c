/*
 * The flags and lengths of a new node (see node.h), from those of its children alone.
 *
 * This runs for every term that is made, so it never looks deeper than a grandchild. Only
 * SPL_NULLABLE has to be exact. The other properties permit shortcuts, and where they cannot be
 * known they err on the side that forgoes the shortcut.
 */
#include "terms/bag.h"
#include "terms/multiples.h"
#include "terms/normal_form.h"

enum { INHERITED = SPL_HAS_RULE | SPL_HAS_CALL | SPL_HAS_BAG | SPL_IS_OPAQUE };

enum { ANY_TEXT_FLAGS = SPL_MATCHES_ALL | SPL_IS_OPEN_ENDED | SPL_IS_SEARCH };

/* A node's children, taken together. */
typedef struct family {
    unsigned any, all; /* flags */
    size_t shortest_least, shortest_sum;
    size_t span_most, span_sum;
    uint8_t intersection_depth;
} family;

SPL_INLINE family gather_family(const spl_terms *terms, spl_node *node)
{
    family f = {.all = ~0U, .shortest_least = UINT16_MAX};
    spl_term *children;
    for (size_t i = spl_children_of(terms, node, &children); i-- > 0;) {
        const spl_node *child = spl_node_of(terms, children[i]);
        f.any |= child->flags;
        f.all &= child->flags;
        f.shortest_least = spl_min(f.shortest_least, child->shortest);
        f.shortest_sum += child->shortest;
        f.span_most = spl_max(f.span_most, child->span);
        f.span_sum += child->span;
        f.intersection_depth = (uint8_t)spl_max(f.intersection_depth, child->intersection_depth);
    }
    return f;
}

static void set_lengths(spl_node *node, uint64_t shortest, uint64_t span)
{
    node->shortest = (uint16_t)(shortest < UINT16_MAX ? shortest : UINT16_MAX);
    node->span = (uint16_t)(span < UINT16_MAX ? span : UINT16_MAX);
}

static unsigned describe_repeat(const spl_terms *terms, spl_node *node, const family *body)
{
    uint64_t min = node->repeat.min;
    uint64_t max = node->repeat.max;
    set_lengths(node, min * body->shortest_sum,
                (min - (min > 0)) * body->shortest_sum + body->span_sum);

    unsigned flags = max == SPL_UNBOUNDED ? SPL_INFINITE : body->any & (SPL_FINITE | SPL_INFINITE);
    size_t reach = terms->vocab->longest;
    if ((max > reach && max != SPL_UNBOUNDED) || min > reach + 1)
        flags |= SPL_HAS_FAR_BOUND;
    return flags | (min == 0 ? SPL_NULLABLE : 0);
}

static unsigned describe_within(const spl_terms *terms, const spl_node *node, const family *f)
{
    const spl_node *body = spl_node_of(terms, node->within.body);
    const spl_node *units = spl_node_of(terms, node->within.units);
    uint32_t max = units->repeat.max;
    unsigned flags = (f->all & SPL_NULLABLE) | (body->flags & SPL_FINITE);

    /*
     * No unit is shorter than a character, so a text has no more units than characters. Hence the
     * body's shortest text fits if it has at most `max` characters. And if `max` leaves room for
     * any token and then for any completion, the bound cannot refuse the next token.
     */
    if (units->repeat.min == 0 && !(body->flags & SPL_IS_OPAQUE) && body->span < UINT16_MAX) {
        flags |= body->shortest <= max ? SPL_IS_NONEMPTY : 0;
        flags |= max >= terms->vocab->longest + body->span ? SPL_HAS_FAR_BOUND : 0;
    }
    return flags;
}

static unsigned describe_except(const spl_terms *terms, spl_node *node)
{
    const spl_node *kept = spl_node_of(terms, node->except.kept);
    const spl_node *removed = spl_node_of(terms, node->except.removed);
    set_lengths(node, kept->shortest, 0);

    unsigned flags = (kept->flags & ~removed->flags & SPL_NULLABLE) | (kept->flags & SPL_FINITE);
    if (kept->flags & SPL_INFINITE && removed->flags & SPL_FINITE)
        flags |= SPL_INFINITE | SPL_IS_NONEMPTY;
    return flags;
}

/* Adds what holds for every intersection. One that matches the empty text needs no search. */
static unsigned as_intersection(spl_node *node, unsigned flags)
{
    node->intersection_depth++;
    return flags | SPL_IS_OPAQUE | (flags & SPL_NULLABLE ? SPL_IS_NONEMPTY : 0);
}

/* `due` is about how far the term is from an end, and is 0 exactly if it is at one. */
static unsigned describe_folded(spl_node *node, size_t due)
{
    set_lengths(node, due, 0);
    return SPL_IS_OPAQUE | (due == 0 ? SPL_NULLABLE : 0);
}

static unsigned describe_free_text(const spl_node *node)
{
    uint32_t manner = node->free_text.manner;
    return SPL_IS_OPAQUE | (manner & SPL_TEXT_NEEDS_TRIGGER ? 0 : SPL_NULLABLE) |
           (manner & SPL_TEXT_IS_REASONING ? SPL_IS_REASONING : 0);
}

static bool must_read_flat(const spl_node *node)
{
    return (node->flags & (SPL_STARTS_FLAT | SPL_NULLABLE)) == SPL_STARTS_FLAT;
}

/* Either its head must read, or a head such as white space may be skipped and the next one must. */
static bool sequence_starts_flat(const spl_terms *terms, const spl_node *sequence)
{
    const spl_node *head = spl_node_of(terms, sequence->then.head);
    if (!(head->flags & SPL_NULLABLE) || head->flags & SPL_HAS_CALL)
        return must_read_flat(head) && !spl_holds_stack(terms, sequence->then.head);

    const spl_node *tail = spl_node_of(terms, sequence->then.tail);
    return tail->kind == SPL_TERM_THEN && must_read_flat(spl_node_of(terms, tail->then.head)) &&
           tail->flags & SPL_STARTS_FLAT;
}

/* Either the head is under way and the tail has not begun, or the head is done. */
static size_t span_of_sequence(const spl_terms *terms, const spl_node *sequence)
{
    const spl_node *tail = spl_node_of(terms, sequence->then.tail);
    return spl_max((size_t)spl_node_of(terms, sequence->then.head)->span + tail->shortest,
                   tail->span);
}

static unsigned any_text_in_sequence(const spl_terms *terms, const spl_node *sequence)
{
    unsigned head = spl_node_of(terms, sequence->then.head)->flags;
    unsigned tail = spl_node_of(terms, sequence->then.tail)->flags;
    if (!((head | tail) & SPL_IS_OPEN_ENDED))
        return 0;
    unsigned flags = (tail & SPL_NULLABLE ? head : 0) | (head & SPL_NULLABLE ? tail : 0);
    if (tail & SPL_IS_OPEN_ENDED)
        flags |= SPL_IS_OPEN_ENDED | (head & SPL_IS_SEARCH);
    return flags & ANY_TEXT_FLAGS;
}

/* Two searches are both met by a text that has what one looks for, and then what the other does. */
static unsigned describe_both(const family *f)
{
    unsigned flags = (f->all & SPL_NULLABLE) | (f->any & SPL_FINITE);
    return flags |
           (f->all & SPL_IS_SEARCH ? SPL_IS_SEARCH | SPL_IS_OPEN_ENDED | SPL_IS_NONEMPTY : 0);
}

static unsigned describe_kind(const spl_terms *terms, spl_node *node, const family *f)
{
    unsigned from_parts = (f->all & SPL_FINITE) | (f->any & (SPL_INFINITE | SPL_HAS_FAR_BOUND));
    switch (spl_node_kind(node)) {
    case SPL_TERM_CHARS:
    case SPL_TERM_TOKENS:
        set_lengths(node, 1, 1);
        return SPL_FINITE;
    case SPL_TERM_THEN:
        set_lengths(node, f->shortest_sum, span_of_sequence(terms, node));
        return from_parts | (f->all & SPL_NULLABLE) | any_text_in_sequence(terms, node) |
               (spl_node_of(terms, node->then.head)->flags & SPL_IS_REASONING) |
               (sequence_starts_flat(terms, node) ? SPL_STARTS_FLAT : 0);
    case SPL_TERM_CHOICE:
    case SPL_TERM_THEN_RESUME:
    case SPL_TERM_LEADING_SPACE:
        set_lengths(node, f->shortest_least, f->span_most);
        return from_parts | (f->any & (SPL_NULLABLE | SPL_IS_REASONING)) |
               (node->kind == SPL_TERM_CHOICE ? f->any & ANY_TEXT_FLAGS : 0) |
               (f->all & SPL_STARTS_FLAT);
    case SPL_TERM_REPEAT:
        return describe_repeat(terms, node, f);
    case SPL_TERM_BOTH:
        set_lengths(node, f->shortest_sum, 0);
        return as_intersection(node, describe_both(f));
    case SPL_TERM_EXCEPT:
        return as_intersection(node, describe_except(terms, node));
    case SPL_TERM_WITHIN:
        set_lengths(node, f->shortest_sum, 0);
        return as_intersection(node, describe_within(terms, node, f));
    case SPL_TERM_RULE:
        return SPL_HAS_RULE | SPL_IS_OPAQUE;
    case SPL_TERM_CALL:
        set_lengths(node, !node->rule.is_nullable, 0);
        return SPL_HAS_CALL | SPL_IS_OPAQUE | (node->rule.is_nullable ? SPL_NULLABLE : 0);
    case SPL_TERM_JUMP:
        return describe_folded(node, node->jump.due);
    case SPL_TERM_MULTIPLES:
        return describe_folded(node, spl_multiples_digits_due(node));
    case SPL_TERM_BAG:
        return describe_folded(node, spl_bag_entries_due(terms, node));
    case SPL_TERM_BAG_PICK:
        return describe_folded(node, spl_max(f->shortest_sum, 1)) | SPL_STARTS_FLAT;
    case SPL_TERM_BAG_ITEMS:
        return SPL_HAS_BAG;
    case SPL_TERM_FREE_TEXT:
        return describe_free_text(node);
    case SPL_TERM_RECORD:
    case SPL_TERM_CONSTANT:
        break;
    }
    return 0;
}

void spl_fill_properties(const spl_terms *terms, spl_node *node)
{
    family f = gather_family(terms, node);
    node->intersection_depth = f.intersection_depth;
    node->flags = (uint16_t)((f.any & INHERITED) | describe_kind(terms, node, &f));
    if (!(node->flags & SPL_HAS_CALL))
        node->flags |= SPL_STARTS_FLAT;
}
