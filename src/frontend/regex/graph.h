/* An automaton whose edges are terms, and the term for its texts. */
#ifndef SPL_FRONTEND_REGEX_GRAPH_H
#define SPL_FRONTEND_REGEX_GRAPH_H

#include "terms/build.h"

typedef struct spl_regex_edge {
    spl_term label; /* may match the empty text, but not all around a cycle or on a self-loop */
    uint32_t target;
} spl_regex_edge;

typedef struct spl_regex_vertex {
    uint32_t first_edge, edge_count;
    bool accepts;

    /* Room for spl_term_of_graph, which must be zero at first. */
    bool is_live;
    uint32_t due;
    spl_term term;
} spl_regex_vertex;

/*
 * The texts that lead from vertex 0 to one that accepts. The fewer edges lead to an earlier vertex,
 * the plainer the term is. `room` must hold as many terms as any vertex has edges, and one more.
 */
spl_term spl_term_of_graph(spl_terms *terms, spl_regex_vertex *vertices, size_t count,
                           const spl_regex_edge *edges, spl_term *room);

#endif
