/* What can be said of a term from its children alone. */
#include "terms/store.h"
#include "terms/unfold.h"

enum { INHERITED = SPL_HAS_RULE | SPL_HAS_CALL | SPL_HAS_BAG | SPL_IS_OPAQUE };

/* A node's children, taken together. */
typedef struct family {
    unsigned any, all; /* flags */
    size_t shortest_least, shortest_sum;
    size_t span_most, span_sum;
    uint8_t filter_depth;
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
        f.filter_depth = (uint8_t)spl_max(f.filter_depth, child->filter_depth);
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
    uint64_t min = node->arg[1];
    uint64_t max = node->arg[2];
    set_lengths(node, min * body->shortest_sum, (min ? min : 1) * body->span_sum);

    unsigned flags = max == SPL_UNBOUNDED ? SPL_INFINITE : body->any & (SPL_FINITE | SPL_INFINITE);
    size_t reach = terms->vocab->longest;
    if ((max > reach && max != SPL_UNBOUNDED) || min > reach + 1)
        flags |= SPL_HAS_FAR_BOUND;
    return flags | (min == 0 ? SPL_NULLABLE : 0);
}

static unsigned describe_within(const spl_terms *terms, const spl_node *node, const family *f)
{
    const spl_node *body = spl_node_of(terms, node->arg[0]);
    const spl_node *units = spl_node_of(terms, node->arg[2]);
    uint32_t max = units->arg[2];
    unsigned flags = (f->all & SPL_NULLABLE) | (body->flags & SPL_FINITE);

    /* No unit is shorter than a character, so a text has no more units than characters. */
    if (units->arg[1] == 0 && !(body->flags & SPL_IS_OPAQUE) && body->span < UINT16_MAX) {
        flags |= body->shortest <= max ? SPL_IS_VIABLE : 0;
        flags |= max >= terms->vocab->longest + body->span ? SPL_HAS_FAR_BOUND : 0;
    }
    return flags;
}

static unsigned describe_filter(const spl_terms *terms, spl_node *node, const family *f)
{
    const spl_node *first = spl_node_of(terms, node->arg[0]);
    const spl_node *second = spl_node_of(terms, node->arg[1]);
    unsigned flags;
    node->filter_depth++;
    set_lengths(node, node->kind == SPL_TERM_EXCEPT ? first->shortest : f->shortest_sum, 0);

    if (node->kind == SPL_TERM_BOTH) {
        flags = (f->all & SPL_NULLABLE) | (f->any & SPL_FINITE);
    } else if (node->kind == SPL_TERM_WITHIN) {
        flags = describe_within(terms, node, f);
    } else {
        flags = (first->flags & ~second->flags & SPL_NULLABLE) | (first->flags & SPL_FINITE);
        if (first->flags & SPL_INFINITE && second->flags & SPL_FINITE)
            flags |= SPL_INFINITE | SPL_IS_VIABLE;
    }
    return flags | SPL_IS_OPAQUE | (flags & SPL_NULLABLE ? SPL_IS_VIABLE : 0);
}

static bool must_read_flat(const spl_node *node)
{
    return (node->flags & (SPL_STARTS_FLAT | SPL_NULLABLE)) == SPL_STARTS_FLAT;
}

static bool sequence_starts_flat(const spl_terms *terms, const spl_node *sequence)
{
    const spl_node *head = spl_node_of(terms, sequence->arg[0]);
    if (!(head->flags & SPL_NULLABLE) || head->flags & SPL_HAS_CALL)
        return must_read_flat(head) && !spl_holds_stack(terms, sequence->arg[0]);

    const spl_node *tail = spl_node_of(terms, sequence->arg[1]);
    return tail->kind == SPL_TERM_THEN && must_read_flat(spl_node_of(terms, tail->arg[0])) &&
           tail->flags & SPL_STARTS_FLAT;
}

static unsigned describe_kind(const spl_terms *terms, spl_node *node, const family *f)
{
    unsigned from_parts = (f->all & SPL_FINITE) | (f->any & (SPL_INFINITE | SPL_HAS_FAR_BOUND));
    switch (node->kind) {
    case SPL_TERM_CHARS:
    case SPL_TERM_TOKENS:
        set_lengths(node, 1, 1);
        return SPL_FINITE;
    case SPL_TERM_THEN:
        set_lengths(node, f->shortest_sum, f->span_sum);
        return from_parts | (f->all & SPL_NULLABLE) |
               (sequence_starts_flat(terms, node) ? SPL_STARTS_FLAT : 0);
    case SPL_TERM_CHOICE:
    case SPL_TERM_UNTIL:
    case SPL_TERM_SPACED:
        set_lengths(node, f->shortest_least, f->span_most);
        return from_parts | (f->any & SPL_NULLABLE) | (f->all & SPL_STARTS_FLAT);
    case SPL_TERM_REPEAT:
        return describe_repeat(terms, node, f);
    case SPL_TERM_BOTH:
    case SPL_TERM_EXCEPT:
    case SPL_TERM_WITHIN:
        return describe_filter(terms, node, f);
    case SPL_TERM_RULE:
        return SPL_HAS_RULE | SPL_IS_OPAQUE;
    case SPL_TERM_CALL:
        set_lengths(node, !node->arg[1], 0);
        return SPL_HAS_CALL | SPL_IS_OPAQUE | (node->arg[1] ? SPL_NULLABLE : 0);
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_BAG:
        set_lengths(node, spl_folded_distance(terms, node), 0);
        return SPL_IS_OPAQUE | (node->shortest == 0 ? SPL_NULLABLE : 0);
    case SPL_TERM_ROSTER:
        return SPL_HAS_BAG;
    case SPL_TERM_WAIT:
        return node->arg[0] ? SPL_NULLABLE : 0;
    default:
        return 0;
    }
}

void spl_describe(const spl_terms *terms, spl_node *node)
{
    family f = gather_family(terms, node);
    node->filter_depth = f.filter_depth;
    node->flags = (uint16_t)((f.any & INHERITED) | describe_kind(terms, node, &f));
    if (!(node->flags & SPL_HAS_CALL))
        node->flags |= SPL_STARTS_FLAT;
}
