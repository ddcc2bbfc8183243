/*
 * Intersections are the only terms that can be empty without showing it: `[a-z]+ & [0-9]+` has two
 * healthy children. A mask that let the model into such a state would leave it with no way to end.
 * So each new intersection, and each derivative of one, is searched for a text that it matches, and
 * becomes SPL_NOTHING if there is none.
 *
 * The search walks the term's own automaton, one class of symbols at a time, until it meets a state
 * that is known to be nonempty, such as a nullable one. It goes depth first, and among the
 * successors of a state prefers the one whose `shortest` is least. What it learns stays in the
 * nodes' flags. On success every state on the path is nonempty, so later derivatives on that path
 * need no search. On failure every state that it visited is empty.
 *
 * A bound on length could be an intersection with `unit{min,max}`. It has a kind of its own so that
 * properties.c can often tell without a search that the body fits, and masks can set the bound
 * aside. For the same reason the front ends' constructors keep a bound outermost.
 */
#include "terms/intersect.h"

#include "terms/derive.h"
#include "terms/unit_graph.h"

/* The search of one intersection runs those of the ones inside it, on the C stack. */
enum { MAX_INTERSECTION_DEPTH = 100 };

/*
 * Each pattern may double the states of an intersection. Near a bound on length all of them must be
 * searched, so from this depth on that is done once, on the body alone. And so that it cannot pass
 * the work limit in the middle of an output, a body with too many states is refused when it is
 * made. Without a bound only the states that tokens lead to are met, so the body may be deeper.
 */
enum { DEEP_UNDER_BOUND = 6, DEEP_WITHOUT_BOUND = 15, MAX_DEEP_STATES = 9000 };

/* From this depth on that is quicker too, but nothing has checked the body, so it has a limit. */
enum { SOMEWHAT_DEEP = 3, MAX_UNCHECKED_VERTICES = 4096 };

static spl_term make_intersection(spl_terms *terms, spl_term_kind kind, spl_term a, spl_term b,
                                  spl_term c)
{
    spl_term term = spl_intern(terms, kind, a, b, c);
    if (spl_term_has(terms, term, SPL_HAS_RULE))
        return spl_terms_fail(terms, SAMPLER_ERROR_UNSUPPORTED, "a rule is inside an intersection");
    if (spl_node_of(terms, term)->intersection_depth > MAX_INTERSECTION_DEPTH)
        return spl_terms_fail(terms, SAMPLER_ERROR_LIMIT, "more than 100 constraints on one text");
    return term;
}

/* A search that has found its pattern goes on looking, in states that all mean "any text". */
static spl_term plainest_form(const spl_terms *terms, spl_term term)
{
    while (spl_term_has(terms, term, SPL_MATCHES_ALL) &&
           !spl_term_is(terms, term, SPL_TERM_REPEAT)) {
        size_t index = 0;
        while (!spl_term_has(terms, spl_child_at(terms, term, index), SPL_MATCHES_ALL))
            index++;
        term = spl_child_at(terms, term, index);
    }
    return term;
}

static spl_term make_both(spl_terms *terms, spl_term one, spl_term other)
{
    spl_term low = one < other ? one : other;
    spl_term high = one < other ? other : one;
    if (low == SPL_NOTHING || low == high)
        return low;
    if (low == SPL_EMPTY)
        return spl_term_is_nullable(terms, high) ? SPL_EMPTY : SPL_NOTHING;
    if (spl_term_has(terms, low, SPL_MATCHES_ALL))
        return plainest_form(terms, high);
    if (spl_term_has(terms, high, SPL_MATCHES_ALL))
        return low;
    return make_intersection(terms, SPL_TERM_BOTH, low, high, 0);
}

static spl_term make_except(spl_terms *terms, spl_term kept, spl_term removed)
{
    if (kept == SPL_NOTHING || kept == removed || spl_term_has(terms, removed, SPL_MATCHES_ALL))
        return SPL_NOTHING;
    if (removed == SPL_NOTHING)
        return kept;
    return make_intersection(terms, SPL_TERM_EXCEPT, kept, removed, 0);
}

static spl_term make_within(spl_terms *terms, spl_term body, spl_term unit_rest, spl_term units)
{
    const spl_node *count = spl_node_of(terms, units);
    if (body == SPL_NOTHING || unit_rest == SPL_NOTHING || units == SPL_NOTHING)
        return SPL_NOTHING;
    if (count->repeat.min == 0 && count->repeat.max == SPL_UNBOUNDED)
        return body;
    if (spl_term_is_nullable(terms, unit_rest))
        unit_rest = SPL_EMPTY;
    if (unit_rest == SPL_EMPTY && count->repeat.max == 0)
        return make_both(terms, body, SPL_EMPTY);
    body = plainest_form(terms, body);
    const spl_node *run = spl_node_of(terms, body);
    if (unit_rest == SPL_EMPTY && run->flags & SPL_MATCHES_ALL &&
        run->repeat.body == count->repeat.body)
        return spl_term_repeat(terms, run->repeat.body, count->repeat.min, count->repeat.max);
    return make_intersection(terms, SPL_TERM_WITHIN, body, unit_rest, units);
}

spl_term spl_intersection_next(spl_terms *terms, const spl_node *node, spl_term first,
                               spl_term second)
{
    if (node->kind == SPL_TERM_BOTH)
        return make_both(terms, first, second);
    if (node->kind == SPL_TERM_EXCEPT)
        return make_except(terms, second == SPL_NOTHING ? first : plainest_form(terms, first),
                           second);

    spl_term units = node->within.units;
    if (node->within.unit_rest == SPL_EMPTY) {
        const spl_node *count = spl_node_of(terms, units);
        uint32_t min = count->repeat.min;
        uint32_t max = count->repeat.max;
        units = spl_intern(terms, SPL_TERM_REPEAT, count->repeat.body, min - (min > 0),
                           max - (max != SPL_UNBOUNDED));
    }
    return make_within(terms, first, second, units);
}

/* ---- The search: depth first, and towards the shortest completion --------------------------- */

/*
 * The words of a visit on the scratch stack. The last two are places on that stack: of the visit
 * that led here, and of the next in the list of visits that are due.
 */
enum { VISIT_TERM, VISIT_PARENT, VISIT_NEXT_DUE, VISIT_WIDTH };
#define NO_VISIT UINT32_MAX

static bool is_known_nonempty(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    return spl_is_intersection(node) ? node->flags & SPL_IS_NONEMPTY : term != SPL_NOTHING;
}

/* Puts the term first among the visits due, or second if the first is a sibling nearer an end. */
static void plan_visit(spl_terms *terms, spl_term term, uint32_t parent, uint32_t *due)
{
    uint32_t place = (uint32_t)spl_scratch_top(terms);
    uint32_t visit[VISIT_WIDTH] = {term, parent, *due};
    if (!spl_terms_append(terms, &terms->scratch, visit, sizeof visit))
        return;
    spl_node_of(terms, term)->flags |= SPL_IS_MARKED;

    uint32_t *rival = *due == NO_VISIT ? NULL : spl_scratch_at(terms, *due);
    if (rival && rival[VISIT_PARENT] == parent &&
        spl_node_of(terms, rival[VISIT_TERM])->shortest <= spl_node_of(terms, term)->shortest) {
        spl_scratch_at(terms, place)[VISIT_NEXT_DUE] = rival[VISIT_NEXT_DUE];
        rival[VISIT_NEXT_DUE] = place;
    } else {
        *due = place;
    }
}

/*
 * Plans the successors of a visit. Returns true as soon as one is known to be nonempty.
 *
 * A successor with fewer levels of intersection gets a search of its own. Deriving this term runs
 * searches for the intersections inside it, which may reach that successor too. If this search had
 * marked it, they would take it for one that they have already visited.
 */
static bool plan_successors(spl_terms *terms, uint32_t place, uint32_t *due)
{
    spl_term term = spl_scratch_at(terms, place)[VISIT_TERM];
    const spl_memo *memo = spl_memo_of(terms, term);
    if (!memo)
        return false;
    const spl_partition *partition = memo->partition;
    spl_node node = *spl_node_of(terms, term);

    for (size_t i = 1; i < partition->classes && spl_terms_work(terms, 1); i++) {
        unsigned symbol = spl_class_example(partition, i);
        if (spl_is_covered_by_characters(partition, symbol))
            continue;

        spl_term first = spl_derive(terms, spl_front_at(terms, term, 0), symbol);
        spl_term second = spl_derive(terms, spl_front_at(terms, term, 1), symbol);
        spl_term next = spl_intersection_next(terms, &node, first, second);
        if (spl_node_of(terms, next)->intersection_depth < node.intersection_depth)
            next = spl_if_nonempty(terms, next);
        if (is_known_nonempty(terms, next))
            return true;
        if (next != SPL_NOTHING &&
            !spl_term_has(terms, next, SPL_IS_MARKED | SPL_IS_EMPTY_LANGUAGE))
            plan_visit(terms, next, place, due);
    }
    return false;
}

static void search_for_text(spl_terms *terms, spl_term term)
{
    size_t base = spl_scratch_top(terms);
    uint32_t due = NO_VISIT;
    uint32_t found = NO_VISIT;
    plan_visit(terms, term, NO_VISIT, &due);
    while (due != NO_VISIT && found == NO_VISIT && spl_terms_ok(terms)) {
        uint32_t place = due;
        due = spl_scratch_at(terms, place)[VISIT_NEXT_DUE];
        found = plan_successors(terms, place, &due) ? place : NO_VISIT;
    }

    bool all_are_empty = found == NO_VISIT && spl_terms_ok(terms);
    for (size_t place = base; place < spl_scratch_top(terms); place += VISIT_WIDTH) {
        spl_node *node = spl_node_of(terms, spl_scratch_at(terms, place)[VISIT_TERM]);
        node->flags ^= SPL_IS_MARKED | (all_are_empty ? SPL_IS_EMPTY_LANGUAGE : 0);
    }
    for (; found != NO_VISIT && spl_terms_ok(terms);
         found = spl_scratch_at(terms, found)[VISIT_PARENT])
        spl_node_of(terms, spl_scratch_at(terms, found)[VISIT_TERM])->flags |= SPL_IS_NONEMPTY;
    spl_scratch_cut(terms, base);
}

/* For a bound on a deep body, sets the flag that the search would, if the units due can tell. */
static void judge_by_units_due(spl_terms *terms, spl_term term)
{
    spl_node node = *spl_node_of(terms, term);
    size_t visits =
        spl_max(terms->unit_vertices.count, MAX_UNCHECKED_VERTICES) - terms->unit_vertices.count;
    if (node.intersection_depth > DEEP_UNDER_BOUND)
        visits = SIZE_MAX;
    if (node.kind != SPL_TERM_WITHIN || node.intersection_depth <= SOMEWHAT_DEEP || visits == 0)
        return;
    spl_node units = *spl_node_of(terms, node.within.units);
    spl_unit_graph graph = {terms, units.repeat.body, visits};
    spl_unit_state state = {node.within.body, node.within.unit_rest};
    uint32_t due = spl_units_due(&graph, state);
    if (due == SPL_UNKNOWN)
        return;
    if (due > units.repeat.max)
        spl_node_of(terms, term)->flags |= SPL_IS_EMPTY_LANGUAGE;
    else if (due >= units.repeat.min || spl_can_pad(&graph, state))
        spl_node_of(terms, term)->flags |= SPL_IS_NONEMPTY;
}

spl_term spl_if_nonempty(spl_terms *terms, spl_term term)
{
    if (!spl_is_intersection(spl_node_of(terms, term)))
        return term;
    if (!spl_term_has(terms, term, SPL_IS_NONEMPTY | SPL_IS_EMPTY_LANGUAGE))
        judge_by_units_due(terms, term);
    if (!spl_term_has(terms, term, SPL_IS_NONEMPTY | SPL_IS_EMPTY_LANGUAGE))
        search_for_text(terms, term);
    return spl_term_has(terms, term, SPL_IS_NONEMPTY) ? term : SPL_NOTHING;
}

/* ---- For front ends and the linker ---------------------------------------------------------- */

spl_term spl_term_any_text(spl_terms *terms, spl_term unit)
{
    spl_term text = spl_term_repeat(terms, unit, 0, SPL_UNBOUNDED);
    if (spl_term_is(terms, text, SPL_TERM_REPEAT))
        spl_node_of(terms, text)->flags |= SPL_MATCHES_ALL | SPL_IS_OPEN_ENDED | SPL_IS_SEARCH;
    return text;
}

static void limit_states(spl_terms *terms, spl_term body, spl_term unit)
{
    spl_unit_graph graph = {terms, unit, SIZE_MAX};
    if (spl_count_unit_states(&graph, body, MAX_DEEP_STATES + 1) > MAX_DEEP_STATES)
        spl_terms_fail(terms, SAMPLER_ERROR_LIMIT,
                       "the patterns on one text combine into more than 9000 states");
}

void spl_check_patterns(spl_terms *terms, spl_term texts, spl_term unit)
{
    const spl_node *node = spl_node_of(terms, texts);
    if (node->intersection_depth >= DEEP_WITHOUT_BOUND && !(node->flags & SPL_IS_SEARCH) &&
        node->kind != SPL_TERM_WITHIN)
        limit_states(terms, texts, unit);
}

/* A term without its bound on length, and the repeat of that bound's units or SPL_NOTHING. */
typedef struct bounded_term {
    spl_term body, units;
} bounded_term;

static bounded_term as_bounded(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_WITHIN && node->within.unit_rest == SPL_EMPTY)
        return (bounded_term){node->within.body, node->within.units};
    return (bounded_term){term, SPL_NOTHING};
}

/* Bounds stay outermost, where masks can set them aside, and two with one unit become one. */
static spl_term with_bound(spl_terms *terms, spl_term body, spl_term units)
{
    if (units == SPL_NOTHING)
        return body;
    spl_node outer = *spl_node_of(terms, units);
    bounded_term inside = as_bounded(terms, body);
    spl_node inner = *spl_node_of(terms, inside.units);
    if (inside.units != SPL_NOTHING && inner.repeat.body == outer.repeat.body) {
        uint32_t min = (uint32_t)spl_max(inner.repeat.min, outer.repeat.min);
        uint32_t max = (uint32_t)spl_min(inner.repeat.max, outer.repeat.max);
        return spl_term_within(terms, inside.body, outer.repeat.body, min, max);
    }
    if (spl_node_of(terms, body)->intersection_depth >= DEEP_UNDER_BOUND &&
        (outer.repeat.min > 0 || outer.repeat.max != SPL_UNBOUNDED))
        limit_states(terms, body, outer.repeat.body);
    return spl_if_nonempty(terms, make_within(terms, body, SPL_EMPTY, units));
}

spl_term spl_term_both(spl_terms *terms, spl_term one, spl_term other)
{
    bounded_term first = as_bounded(terms, one);
    bounded_term second = as_bounded(terms, other);
    spl_term both = spl_if_nonempty(terms, make_both(terms, first.body, second.body));
    return with_bound(terms, with_bound(terms, both, first.units), second.units);
}

spl_term spl_term_except(spl_terms *terms, spl_term kept, spl_term removed)
{
    bounded_term bounded = as_bounded(terms, kept);
    spl_node inner = *spl_node_of(terms, bounded.body);
    if (inner.kind == SPL_TERM_EXCEPT) {
        bounded.body = inner.except.kept;
        removed = spl_term_either(terms, inner.except.removed, removed);
    }
    spl_term rest = spl_if_nonempty(terms, make_except(terms, bounded.body, removed));
    return with_bound(terms, rest, bounded.units);
}

spl_term spl_term_within(spl_terms *terms, spl_term body, spl_term unit, uint32_t min, uint32_t max)
{
    if (min > max)
        return SPL_NOTHING;
    return with_bound(terms, body, spl_intern(terms, SPL_TERM_REPEAT, unit, min, max));
}

/* After linking, any term but SPL_EMPTY matches some text that is not empty: no search is due. */
spl_term spl_without_empty_text(spl_terms *terms, spl_term term)
{
    if (!spl_term_is_nullable(terms, term))
        return term;
    term = make_except(terms, term, SPL_EMPTY);
    if (term != SPL_NOTHING)
        spl_node_of(terms, term)->flags |= SPL_IS_NONEMPTY;
    return term;
}
