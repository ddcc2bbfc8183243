/* How many more units of length the body of a bound needs, whatever the bound is. */
#ifndef SPL_TERMS_UNIT_GRAPH_H
#define SPL_TERMS_UNIT_GRAPH_H

#include "terms/store.h"

/* A state of the body, and what is left of the unit that it is reading: SPL_EMPTY between two. */
typedef struct spl_unit_state {
    spl_term body, unit_rest;
} spl_unit_state;

/* The questions of one caller. What they find lasts as long as the memos do. */
typedef struct spl_unit_graph {
    spl_terms *terms;
    spl_term unit;
    size_t visits_left; /* past these, every answer is "unknown" */
} spl_unit_graph;

/* Its `body` is SPL_NOTHING if the symbol is refused. */
spl_unit_state spl_unit_state_next(const spl_unit_graph *graph, spl_unit_state state,
                                   unsigned symbol);

/* The fewest units that must follow the one under way. SPL_UNKNOWN if that was not found. */
uint32_t spl_units_due(spl_unit_graph *graph, spl_unit_state state);

/* True only if any larger number of units can complete the body too. */
bool spl_can_pad(spl_unit_graph *graph, spl_unit_state state);

/* How many states between units the body can reach, counted no further than `most`. */
size_t spl_count_unit_states(spl_unit_graph *graph, spl_term body, size_t most);

#endif
