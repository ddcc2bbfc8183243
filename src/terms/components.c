#include "terms/components.h"

/* A term's order is its place in `found` plus 1, or one of these. */
#define UNVISITED 0
#define FINISHED UINT32_MAX

typedef struct path_entry {
    spl_term term;
    uint32_t next_edge;
    uint32_t lowest; /* order that can be reached from here */
    bool is_cyclic;
} path_entry;

static uint32_t *order_of(const spl_graph *graph, spl_term term)
{
    return (uint32_t *)graph->order.data + term;
}

static bool is_in_graph(const spl_graph *graph, spl_term term)
{
    return term < SPL_BUFFER_COUNT(&graph->order, uint32_t) &&
           spl_term_has(graph->terms, term, graph->flag);
}

bool spl_graph_is_member(const spl_graph *graph, spl_term term)
{
    return is_in_graph(graph, term) && *order_of(graph, term) != FINISHED;
}

static path_entry *last_entry(const spl_graph *graph)
{
    return (path_entry *)((char *)graph->path.data + graph->path.size) - 1;
}

static void enter_term(spl_graph *graph, spl_term term)
{
    spl_push_word(graph->terms, &graph->found, term);
    *order_of(graph, term) = (uint32_t)SPL_BUFFER_COUNT(&graph->found, spl_term);
    path_entry entry = {.term = term, .lowest = *order_of(graph, term)};
    spl_terms_append(graph->terms, &graph->path, &entry, sizeof entry);
}

static void leave_term(spl_graph *graph)
{
    path_entry entry = *last_entry(graph);
    graph->path.size -= sizeof entry;
    if (entry.lowest < *order_of(graph, entry.term)) {
        path_entry *parent = last_entry(graph);
        parent->lowest = (uint32_t)spl_min(parent->lowest, entry.lowest);
        parent->is_cyclic = true;
        return;
    }
    size_t first = entry.lowest - 1;
    size_t count = SPL_BUFFER_COUNT(&graph->found, spl_term) - first;
    spl_term *members = (spl_term *)graph->found.data + first;
    graph->on_component(graph, members, count, entry.is_cyclic);
    for (size_t i = 0; i < count; i++)
        *order_of(graph, members[i]) = FINISHED;
    graph->found.size = first * sizeof(spl_term);
}

void spl_graph_visit(spl_graph *graph, spl_term root)
{
    spl_terms *terms = graph->terms;
    size_t count = spl_terms_count(terms);
    if (!graph->order.data && !(spl_terms_fill(terms, &graph->values, count, SPL_NOTHING) &&
                                spl_terms_fill(terms, &graph->order, count, UNVISITED)))
        return;
    if (is_in_graph(graph, root) && *order_of(graph, root) == UNVISITED)
        enter_term(graph, root);

    while (graph->path.size > 0 && spl_terms_ok(terms)) {
        path_entry *entry = last_entry(graph);
        spl_term next = graph->edge(graph, entry->term, entry->next_edge++);
        if (next == SPL_UNKNOWN) {
            leave_term(graph);
        } else if (spl_graph_is_member(graph, next)) {
            uint32_t order = *order_of(graph, next);
            if (order == UNVISITED) {
                enter_term(graph, next);
            } else {
                entry->lowest = (uint32_t)spl_min(entry->lowest, order);
                entry->is_cyclic = true;
            }
        }
    }
}

void spl_graph_free(spl_graph *graph)
{
    spl_buffer *buffers[] = {&graph->values, &graph->order, &graph->found, &graph->path};
    for (size_t i = 0; i < SPL_COUNT_OF(buffers); i++)
        spl_buffer_free(buffers[i], &graph->terms->allocator);
}
