/*
 * The states of a body make a graph, with an edge for each way to finish one unit. A unit of JSON
 * may be an escape of twelve bytes, so finding a vertex's edges is the costly part, and is done
 * once. The units due are then the length of the shortest path to a nullable state, which a search
 * by breadth finds.
 *
 * A state with d units due can *pad* if it can also take d + 1, d + 2 and so on. That holds if an
 * endless path leads from it on which the units due never grow: leaving that path after each
 * further edge gives each further length.
 */
#include "terms/unit_graph.h"

#include "terms/derive.h"

/* How far a path is followed in search of a cycle. */
enum { MAX_PADDING_PATH = 256 };

typedef struct vertex {
    spl_unit_state state;
    uint32_t units_due; /* SPL_UNKNOWN until it is needed */

    struct vertex **edges; /* NULL until they are needed. Each leads to a state between units. */
    size_t edge_count;

    /* Within one search, whose vertices are a list that is also its queue. */
    const struct vertex *reached_from; /* the search's start, or NULL */
    struct vertex *next_reached;
    uint32_t depth;
} vertex;

spl_unit_state spl_unit_state_next(const spl_unit_graph *graph, spl_unit_state state,
                                   unsigned symbol)
{
    spl_terms *terms = graph->terms;
    spl_term unit = state.unit_rest == SPL_EMPTY ? graph->unit : state.unit_rest;
    spl_term rest = spl_derive(terms, unit, symbol);
    if (rest == SPL_NOTHING)
        return (spl_unit_state){SPL_NOTHING, SPL_NOTHING};
    return (spl_unit_state){spl_derive(terms, state.body, symbol),
                            spl_term_is_nullable(terms, rest) ? SPL_EMPTY : rest};
}

/* NULL on failure. */
static vertex *vertex_of(spl_unit_graph *graph, spl_unit_state state)
{
    uint32_t key[] = {state.body, state.unit_rest, graph->unit};
    vertex *found = spl_tuple_map_get(&graph->terms->unit_vertices, key, SPL_COUNT_OF(key));
    if (found)
        return found;
    found = spl_terms_remember(graph->terms, sizeof *found);
    if (!found)
        return NULL;
    bool is_end = state.unit_rest == SPL_EMPTY && spl_term_is_nullable(graph->terms, state.body);
    *found = (vertex){.state = state, .units_due = is_end ? 0 : SPL_UNKNOWN};
    return spl_terms_put(graph->terms, &graph->terms->unit_vertices, key, SPL_COUNT_OF(key), found)
               ? found
               : NULL;
}

/* ---- Edges ---------------------------------------------------------------------------------- */

/* The classes of symbols that neither the body nor the unit can tell apart. NULL on failure. */
static const spl_partition *partition_of_state(const spl_unit_graph *graph, spl_unit_state state)
{
    spl_terms *terms = graph->terms;
    spl_term unit = state.unit_rest == SPL_EMPTY ? graph->unit : state.unit_rest;
    if (!spl_memo_of(terms, state.body) || !spl_memo_of(terms, unit))
        return NULL;
    size_t base = spl_scratch_top(terms);
    spl_push(terms, state.body);
    spl_push(terms, unit);
    return spl_partition_refine(terms, base, SPL_REFINE_BOTH);
}

static void add_edge(spl_terms *terms, spl_buffer *edges, vertex *to)
{
    size_t count = SPL_BUFFER_COUNT(edges, vertex *);
    for (size_t i = 0; i < count; i++) {
        if (((vertex **)edges->data)[i] == to)
            return;
    }
    if (spl_terms_work(terms, 1 + count / 16))
        spl_terms_append(terms, edges, &to, sizeof(vertex *));
}

/* It recurses once for each byte of a unit. False on failure, or if no visit is left. */
static bool find_edges(spl_unit_graph *graph, vertex *from)
{
    spl_terms *terms = graph->terms;
    if (from->edges || graph->visits_left == 0)
        return from->edges != NULL;
    graph->visits_left--;
    const spl_partition *partition = partition_of_state(graph, from->state);
    spl_buffer edges = {0};
    bool is_found = partition != NULL;
    for (size_t i = 1; is_found && i < partition->classes; i++) {
        unsigned symbol = spl_class_example(partition, i);
        if (spl_is_covered_by_characters(partition, symbol))
            continue;
        spl_unit_state next = spl_unit_state_next(graph, from->state, symbol);
        if (next.body == SPL_NOTHING)
            continue;
        vertex *to = vertex_of(graph, next);
        is_found = to && (next.unit_rest == SPL_EMPTY || find_edges(graph, to));
        if (is_found && next.unit_rest == SPL_EMPTY)
            add_edge(terms, &edges, to);
        for (size_t j = 0; is_found && next.unit_rest != SPL_EMPTY && j < to->edge_count; j++)
            add_edge(terms, &edges, to->edges[j]);
    }
    if (is_found && spl_terms_ok(terms)) {
        from->edges = spl_terms_copy(terms, edges.data, edges.size);
        from->edge_count = from->edges ? SPL_BUFFER_COUNT(&edges, vertex *) : 0;
    }
    spl_buffer_free(&edges, &terms->allocator);
    return from->edges != NULL;
}

/* ---- Paths ---------------------------------------------------------------------------------- */

typedef struct unit_search {
    vertex *start, *last;
    size_t count;
} unit_search;

/* False if another search has the vertex. Finding edges may start one, for a bound in the body. */
static bool reach_vertex(unit_search *search, vertex *to, uint32_t depth)
{
    if (to->reached_from)
        return to->reached_from == search->start && search->count > 0;
    to->reached_from = search->start;
    to->next_reached = NULL;
    to->depth = depth;
    if (search->count++ > 0)
        search->last->next_reached = to;
    search->last = to;
    return true;
}

/* Finishing a unit that has begun does not count as a step. */
static uint32_t depth_after(const vertex *from)
{
    return from->depth + (from->state.unit_rest == SPL_EMPTY);
}

static bool reach_successors(spl_unit_graph *graph, unit_search *search, vertex *from)
{
    bool is_done =
        find_edges(graph, from) && spl_terms_work(graph->terms, 1 + from->edge_count / 4);
    for (size_t i = 0; is_done && i < from->edge_count; i++)
        is_done = reach_vertex(search, from->edges[i], depth_after(from));
    return is_done;
}

static void end_unit_search(const unit_search *search)
{
    for (vertex *reached = search->start; reached; reached = reached->next_reached)
        reached->reached_from = NULL;
}

static uint32_t search_nearest_end(spl_unit_graph *graph, vertex *start)
{
    unit_search search = {.start = start};
    if (!reach_vertex(&search, start, 0))
        return SPL_UNKNOWN;
    uint32_t least = SPL_UNKNOWN;
    for (vertex *from = start; from && depth_after(from) < least; from = from->next_reached) {
        if (from->units_due != SPL_UNKNOWN)
            continue;
        if (!reach_successors(graph, &search, from)) {
            least = SPL_UNKNOWN;
            break;
        }
        for (size_t i = 0; i < from->edge_count; i++) {
            const vertex *to = from->edges[i];
            if (to->units_due != SPL_UNKNOWN)
                least = (uint32_t)spl_min(least, (size_t)to->depth + to->units_due);
        }
    }
    end_unit_search(&search);
    return least;
}

size_t spl_count_unit_states(spl_unit_graph *graph, spl_term body, size_t most)
{
    unit_search search = {.start = vertex_of(graph, (spl_unit_state){body, SPL_EMPTY})};
    if (!search.start || !reach_vertex(&search, search.start, 0))
        return most;
    vertex *from = search.start;
    while (from && search.count < most && reach_successors(graph, &search, from))
        from = from->next_reached;
    end_unit_search(&search);
    return from ? most : search.count;
}

static uint32_t units_due_at(spl_unit_graph *graph, vertex *at)
{
    if (at && at->units_due == SPL_UNKNOWN)
        at->units_due = search_nearest_end(graph, at);
    return at ? at->units_due : SPL_UNKNOWN;
}

uint32_t spl_units_due(spl_unit_graph *graph, spl_unit_state state)
{
    return units_due_at(graph, vertex_of(graph, state));
}

/* A successor with the fewest units due, but the vertex itself if it is one. NULL if unknown. */
static vertex *best_successor(spl_unit_graph *graph, vertex *from)
{
    vertex *best = NULL;
    if (!find_edges(graph, from) || !spl_terms_work(graph->terms, 1 + from->edge_count / 4))
        return NULL;
    for (size_t i = 0; i < from->edge_count; i++) {
        if (from->edges[i] == from)
            return from;
    }
    for (size_t i = 0; i < from->edge_count; i++) {
        if (units_due_at(graph, from->edges[i]) < units_due_at(graph, best))
            best = from->edges[i];
    }
    return best;
}

/* It follows one path, and finds a cycle by looking out for a vertex that is renewed ever later. */
bool spl_can_pad(spl_unit_graph *graph, spl_unit_state state)
{
    vertex *at = vertex_of(graph, state);
    vertex *watched = at;
    for (size_t length = 1; at && length <= MAX_PADDING_PATH; length++) {
        vertex *next = best_successor(graph, at);
        uint32_t due = units_due_at(graph, at);
        if (due == SPL_UNKNOWN || units_due_at(graph, next) > due)
            return false;
        if (next == at || next == watched)
            return true;
        at = next;
        watched = length & (length - 1) ? watched : at;
    }
    return false;
}
