/*
 * A vertex becomes  loop* (label target | label target | ...), from the last one to the first. A
 * target that has no term yet gets a jump. Eliminating it instead, as one does to turn an automaton
 * into a regex, can take exponentially many terms to read.
 */
#include "frontend/regex/graph.h"

/* Finds the vertices that lead to an end, and over how many edges that must read. */
static void find_live_vertices(spl_terms *terms, spl_regex_vertex *vertices, size_t count,
                               const spl_regex_edge *edges)
{
    for (size_t i = 0; i < count; i++)
        vertices[i].is_live = vertices[i].accepts;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = count; i-- > 0 && spl_terms_work(terms, 1 + vertices[i].edge_count);) {
            spl_regex_vertex *vertex = &vertices[i];
            for (size_t k = 0; k < vertex->edge_count; k++) {
                spl_regex_edge edge = edges[vertex->first_edge + k];
                uint32_t due = vertices[edge.target].due + !spl_term_is_nullable(terms, edge.label);
                if (edge.label == SPL_NOTHING || !vertices[edge.target].is_live ||
                    (vertex->is_live && vertex->due <= due))
                    continue;
                vertex->is_live = has_changed = true;
                vertex->due = due;
            }
        }
    }
}

static spl_term term_of_vertex(spl_terms *terms, spl_regex_vertex *vertices, size_t index,
                               const spl_regex_edge *edges, spl_term *options)
{
    const spl_regex_vertex *vertex = &vertices[index];
    spl_term loop = SPL_NOTHING;
    size_t count = 0;
    options[count++] = vertex->accepts ? SPL_EMPTY : SPL_NOTHING;
    for (size_t k = 0; k < vertex->edge_count; k++) {
        spl_regex_edge edge = edges[vertex->first_edge + k];
        spl_regex_vertex *target = &vertices[edge.target];
        if (target == vertex) {
            loop = spl_term_either(terms, loop, edge.label);
        } else if (target->is_live) {
            if (target->term == SPL_NOTHING)
                target->term = spl_term_jump(terms, target->due);
            options[count++] = spl_term_then(terms, edge.label, target->term);
        }
    }
    spl_term loops = spl_term_repeat(terms, loop, 0, SPL_UNBOUNDED);
    return spl_term_then(terms, loops, spl_term_choice(terms, options, count));
}

spl_term spl_term_of_graph(spl_terms *terms, spl_regex_vertex *vertices, size_t count,
                           const spl_regex_edge *edges, spl_term *room)
{
    find_live_vertices(terms, vertices, count, edges);
    for (size_t i = count; i-- > 0 && spl_terms_work(terms, 1);) {
        if (!vertices[i].is_live)
            continue;
        spl_term term = term_of_vertex(terms, vertices, i, edges, room);
        if (vertices[i].term != SPL_NOTHING)
            spl_term_define(terms, vertices[i].term, term);
        vertices[i].term = term;
    }
    return vertices[0].term;
}
