/*
 * Removing left recursion. The derivative of a call is that of its rule's body, which would never
 * end for a rule that has itself at its front, such as E = E "+" T | T.
 *
 * Arden's rule turns that into a loop: P = P t | r has the solution P = r t*, here E = T ("+" T)*.
 * Rules that reach each other at their front are a system of such equations, linear in the rules,
 * with choice for addition and sequence for multiplication. Leaving the empty text aside,
 *
 *     P(i)  =  P(1) tail(i, 1)  |  P(2) tail(i, 2)  |  ...  |  rest(i)
 *
 * Gaussian elimination solves it, with Arden's rule in the place of division. Afterwards each rule
 * has only later rules of the system at its front. A call knows by itself whether it is nullable,
 * so the new bodies need not match the empty text.
 */
#include "terms/components.h"
#include "terms/derive.h"
#include "terms/intersect.h"
#include "terms/link.h"
#include "terms/rebuild.h"

/* Bags and intersections come only from schemas, where a bracket precedes any recursion. */
static spl_term plain_front_at(const spl_graph *graph, spl_term term, size_t index)
{
    spl_terms *terms = graph->terms;
    spl_term_kind kind = spl_node_of(terms, term)->kind;
    bool is_plain = kind == SPL_TERM_THEN || kind == SPL_TERM_CHOICE || kind == SPL_TERM_REPEAT;
    return is_plain || kind == SPL_TERM_CALL ? spl_front_at(terms, term, index) : SPL_UNKNOWN;
}

/* The term's tail for `call`, as in the equation above. For SPL_NOTHING, its rest. */
static spl_term coefficient(const spl_graph *graph, spl_term term, spl_term call)
{
    spl_terms *terms = graph->terms;
    if (!spl_graph_is_member(graph, term))
        return call == SPL_NOTHING ? spl_without_empty_text(terms, term) : SPL_NOTHING;
    if (spl_term_is(terms, term, SPL_TERM_CALL))
        return term == call ? SPL_EMPTY : SPL_NOTHING;
    return *spl_graph_value(graph, term);
}

static spl_term work_out_coefficient(const spl_graph *graph, spl_term term, spl_term call)
{
    spl_terms *terms = graph->terms;
    spl_node node = *spl_node_of(terms, term);
    size_t base = spl_scratch_top(terms);
    spl_term part;
    for (size_t i = 0; (part = spl_front_at(terms, term, i)) != SPL_UNKNOWN; i++) {
        spl_term after = SPL_EMPTY;
        if (node.kind == SPL_TERM_REPEAT)
            after = spl_repeat_rest(terms, &node);
        else if (node.kind == SPL_TERM_THEN && i == 0)
            after = node.then.tail;
        spl_push(terms, spl_term_then(terms, coefficient(graph, part, call), after));
    }
    spl_terms_work(terms, spl_scratch_top(terms) - base);
    return spl_choose(terms, base);
}

/* A row for each call: its tails, and last its rest. */
typedef struct equations {
    spl_term *calls;
    size_t count;
    spl_term *cells;
} equations;

static spl_term *cell_at(const equations *system, size_t row, size_t column)
{
    return system->cells + row * (system->count + 1) + column;
}

static spl_rule *rule_called(const spl_terms *terms, spl_term call)
{
    return spl_rule_of(terms, spl_node_of(terms, call));
}

/* `members` are in rising order, so each comes after its parts. */
static void write_equations(const spl_graph *graph, const spl_term *members, size_t count,
                            const equations *system)
{
    spl_terms *terms = graph->terms;
    for (size_t column = 0; column <= system->count && spl_terms_ok(terms); column++) {
        spl_term call = column < system->count ? system->calls[column] : SPL_NOTHING;
        for (size_t i = 0; i < count; i++) {
            if (!spl_term_is(terms, members[i], SPL_TERM_CALL))
                *spl_graph_value(graph, members[i]) = work_out_coefficient(graph, members[i], call);
        }
        for (size_t row = 0; row < system->count; row++) {
            spl_term body = rule_called(terms, system->calls[row])->body;
            *cell_at(system, row, column) = coefficient(graph, body, call);
        }
    }
}

/*
 * The last rule gets the loop of the whole system. With E = S | P | x, S = E "+" E and P = E "!",
 * that should be E, which becomes x ("+" E | "!")*. Any other order leaves several loops that an
 * ambiguous text can be in. So the rules go by how many start with them, and then by having a rest.
 */
static bool reorder_calls(spl_terms *terms, const equations *system)
{
    size_t base = spl_scratch_top(terms);
    for (size_t column = 0; column < system->count; column++) {
        uint32_t rank = *cell_at(system, column, system->count) != SPL_NOTHING;
        for (size_t row = 0; row < system->count; row++)
            rank += *cell_at(system, row, column) != SPL_NOTHING ? 2 : 0;
        spl_push(terms, rank);
        spl_push(terms, system->calls[column]);
    }
    bool has_changed = false;
    spl_sort_tuples(spl_scratch_at(terms, base), (spl_scratch_top(terms) - base) / 2, 2);
    for (size_t i = 0; i < system->count && spl_terms_ok(terms); i++) {
        spl_term call = *spl_scratch_at(terms, base + 2 * i + 1);
        has_changed |= call != system->calls[i];
        system->calls[i] = call;
    }
    spl_scratch_cut(terms, base);
    return has_changed;
}

/* Rewrites a rule so that only later ones stand at its front, and takes it out of those. */
static void eliminate(spl_terms *terms, const equations *system, size_t row)
{
    spl_term loop = spl_term_repeat(terms, *cell_at(system, row, row), 0, SPL_UNBOUNDED);
    size_t base = spl_scratch_top(terms);
    for (size_t column = row + 1; column <= system->count; column++) {
        spl_term tail = spl_term_then(terms, *cell_at(system, row, column), loop);
        if (tail == SPL_NOTHING || !spl_terms_work(terms, system->count / 8))
            continue;
        spl_term head = column < system->count
                            ? spl_without_empty_text(terms, system->calls[column])
                            : SPL_EMPTY;
        spl_push(terms, spl_term_then(terms, head, tail));

        for (size_t later = row + 1; later < system->count; later++) {
            spl_term through = spl_term_then(terms, tail, *cell_at(system, later, row));
            spl_term *cell = cell_at(system, later, column);
            if (through != SPL_NOTHING)
                *cell = spl_term_either(terms, *cell, through);
        }
    }
    spl_term body = spl_choose(terms, base);
    rule_called(terms, system->calls[row])->body = body;
}

static void solve_component(spl_graph *graph, spl_term *members, size_t count, bool is_cyclic)
{
    if (!is_cyclic)
        return;
    spl_terms *terms = graph->terms;
    spl_buffer calls = {0};
    spl_buffer cells = {0};
    spl_sort_tuples(members, count, 1);
    for (size_t i = 0; i < count; i++) {
        if (spl_term_is(terms, members[i], SPL_TERM_CALL))
            spl_push_word(terms, &calls, members[i]);
    }

    equations system = {.calls = calls.data, .count = SPL_BUFFER_COUNT(&calls, spl_term)};
    size_t rows = spl_min(system.count, UINT16_MAX); /* so that the square cannot overflow */
    if (spl_terms_work(terms, rows < system.count ? SIZE_MAX : rows * (rows + 1)))
        system.cells = spl_terms_fill(terms, &cells, rows * (rows + 1), SPL_NOTHING);
    if (system.cells)
        write_equations(graph, members, count, &system);
    if (system.cells && reorder_calls(terms, &system))
        write_equations(graph, members, count, &system);
    for (size_t row = 0; system.cells && row < system.count && spl_terms_ok(terms); row++)
        eliminate(terms, &system, row);

    spl_buffer_free(&calls, &terms->allocator);
    spl_buffer_free(&cells, &terms->allocator);
}

void spl_remove_left_recursion(spl_terms *terms)
{
    spl_graph graph = {
        .terms = terms,
        .flag = SPL_HAS_CALL,
        .edge = plain_front_at,
        .on_component = solve_component,
    };
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&terms->rules, spl_rule) && spl_terms_ok(terms); i++) {
        spl_term call = ((const spl_rule *)terms->rules.data)[i].call;
        if (call != SPL_NOTHING)
            spl_graph_visit(&graph, call);
    }
    spl_graph_free(&graph);
}
