/* The strongly connected components of a graph of terms (Tarjan, 1972), without recursion. */
#ifndef SPL_TERMS_COMPONENTS_H
#define SPL_TERMS_COMPONENTS_H

#include "terms/store.h"

typedef struct spl_graph spl_graph;

struct spl_graph {
    spl_terms *terms;

    /* Only terms with this flag are in the graph. */
    unsigned flag;

    /* The edges of a term in turn, and then SPL_UNKNOWN. */
    spl_term (*edge)(const spl_graph *graph, spl_term term, size_t index);

    /* Gets each component after those that it leads to, in the order found. It may reorder it. */
    void (*on_component)(spl_graph *graph, spl_term *members, size_t count, bool is_cyclic);

    spl_buffer values; /* a word for each term, for `on_component`; SPL_NOTHING at first */
    spl_buffer order;  /* a word for each term: when it was found */
    spl_buffer found;  /* the terms whose component is not complete yet */
    spl_buffer path;   /* from the root to the present term, in the place of the C stack */
};

/* Visits all that `root` leads to and no earlier call visited. Terms made meanwhile stay out. */
void spl_graph_visit(spl_graph *graph, spl_term root);

/* Within `on_component`: whether a term that a member leads to is a member too. */
bool spl_graph_is_member(const spl_graph *graph, spl_term term);

static inline spl_term *spl_graph_value(const spl_graph *graph, spl_term term)
{
    return (spl_term *)graph->values.data + term;
}

void spl_graph_free(spl_graph *graph);

#endif
