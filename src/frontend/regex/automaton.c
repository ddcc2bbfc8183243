/*
 * A state is a path, the condition that the look-aheads so far have left, and the past (paths.h).
 * All states that a text can reach are written out as a graph, and those that lead to no end are
 * dropped, so a mask meets no dead end. Each path has its own state, as in Antimirov's automaton
 * (1996), and so the terms make it deterministic only as far as texts go.
 *
 * Where no assertion is open or could later ask, a plain part is one edge with its own term. So the
 * count of (?!-)[a-z-]{1,63} costs nothing.
 */
#include "frontend/regex/automaton.h"

#include "frontend/regex/graph.h"

/* The key of a state. */
enum { STATE_PATH, STATE_CONDITION, STATE_PAST };

void spl_automaton_init(spl_regex_automaton *automaton, const spl_cursor *cursor,
                        const spl_regex_tree *tree, spl_regex_mode mode)
{
    *automaton = (spl_regex_automaton){
        .records = {.cursor = cursor},
        .paths = {.records = &automaton->records, .tree = tree},
        .mode = mode,
    };
    spl_conditions_init(&automaton->records);
    spl_alphabet_init(&automaton->alphabet, &automaton->records, tree);
    spl_paths_init(&automaton->paths);
}

void spl_automaton_free(spl_regex_automaton *automaton)
{
    const sampler_allocator *allocator = automaton->records.cursor->front->allocator;
    spl_buffer *buffers[] = {&automaton->states, &automaton->vertices, &automaton->edges,
                             &automaton->steps, &automaton->labels};
    for (size_t i = 0; i < SPL_COUNT_OF(buffers); i++)
        spl_buffer_free(buffers[i], allocator);
    spl_paths_free(&automaton->paths);
    spl_alphabet_free(&automaton->alphabet, allocator);
    spl_records_free(&automaton->records);
}

static uint32_t vertex_of_state(spl_regex_automaton *automaton, uint32_t path,
                                spl_path_condition condition, uint32_t past)
{
    spl_records *records = &automaton->records;
    spl_record *state =
        spl_record_for(records, SPL_RECORD_STATE, path, condition, past, automaton->round);
    if (state->value == SPL_NO_VALUE) {
        state->value = (uint32_t)SPL_BUFFER_COUNT(&automaton->states, uint32_t);
        spl_records_append(records, &automaton->states, &state->number, sizeof state->number);
    }
    return state->value;
}

static void add_regex_edge(spl_regex_automaton *automaton, spl_term label, uint32_t target)
{
    spl_regex_edge edge = {label, target};
    spl_records_append(&automaton->records, &automaton->edges, &edge, sizeof edge);
}

/* False if the path does not start with a part that can be taken whole. */
static bool add_plain_edge(spl_regex_automaton *automaton, uint32_t path,
                           spl_path_condition condition)
{
    spl_records *records = &automaton->records;
    if (condition != SPL_ALWAYS || spl_record_at(records, path)->value != 0)
        return false;
    spl_buffer *parts = &automaton->labels;
    parts->size = 0;
    for (spl_term texts;
         spl_records_work(records, 1) && spl_take_plain_node(&automaton->paths, &path, &texts);)
        spl_records_append(records, parts, &texts, sizeof texts);
    if (parts->size == 0)
        return false;
    spl_term label = spl_term_sequence(records->cursor->front->terms, parts->data,
                                       SPL_BUFFER_COUNT(parts, spl_term));
    add_regex_edge(automaton, label, vertex_of_state(automaton, path, SPL_ALWAYS, 0));
    return true;
}

static void add_steps_on(spl_regex_automaton *automaton, const uint32_t *state, uint32_t symbol)
{
    spl_records *records = &automaton->records;
    spl_paths *paths = &automaton->paths;
    paths->character = ((const uint32_t *)automaton->alphabet.examples.data)[symbol];
    paths->moves.size = 0;
    spl_follow_path(paths, state[STATE_PATH], SPL_ALWAYS);
    if (paths->moves.size == 0)
        return;

    spl_path_condition earlier = spl_next_condition(paths, state[STATE_CONDITION]);
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&paths->moves, spl_path_move); i++) {
        spl_path_move move = ((const spl_path_move *)paths->moves.data)[i];
        spl_path_condition condition = spl_condition_and(records, move.condition, earlier);
        if (condition == SPL_NEVER)
            continue;
        uint32_t history = spl_record_at(records, move.path)->value;
        uint32_t past = spl_next_past(paths, history | spl_record_at(records, condition)->value);
        uint32_t step[] = {vertex_of_state(automaton, move.path, condition, past), symbol};
        spl_records_append(records, &automaton->steps, step, sizeof step);
    }
}

/* One edge for each state that a character can lead to. */
static void add_character_edges(spl_regex_automaton *automaton, const uint32_t *state)
{
    spl_records *records = &automaton->records;
    size_t symbol_count = SPL_BUFFER_COUNT(&automaton->alphabet.examples, uint32_t);
    automaton->steps.size = 0;
    for (uint32_t symbol = 0; symbol < symbol_count && spl_records_work(records, 1); symbol++)
        add_steps_on(automaton, state, symbol);

    size_t count = SPL_BUFFER_COUNT(&automaton->steps, uint32_t[2]);
    uint32_t *steps = automaton->steps.data;
    spl_sort_tuples(steps, count, 2);
    uint32_t earlier = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t target = steps[2 * i];
        spl_record *symbols =
            spl_record_for(records, SPL_RECORD_SYMBOLS, steps[2 * i + 1], earlier, 0, 0);
        earlier = symbols->number;
        if (i + 1 < count && steps[2 * i + 2] == target)
            continue;
        spl_term label =
            spl_alphabet_encode(&automaton->alphabet, records, automaton->mode, symbols);
        add_regex_edge(automaton, label, target);
        earlier = 0;
    }
}

static void add_regex_vertex(spl_regex_automaton *automaton, const uint32_t *state)
{
    spl_paths *paths = &automaton->paths;
    size_t first_edge = SPL_BUFFER_COUNT(&automaton->edges, spl_regex_edge);
    spl_regex_vertex vertex = {.first_edge = (uint32_t)first_edge};
    if (!add_plain_edge(automaton, state[STATE_PATH], state[STATE_CONDITION])) {
        paths->past = state[STATE_PAST];
        paths->character = SPL_TEXT_ENDS;
        spl_path_condition earlier = spl_next_condition(paths, state[STATE_CONDITION]);
        vertex.accepts = spl_follow_path(paths, state[STATE_PATH], earlier) == SPL_ALWAYS;
        add_character_edges(automaton, state);
    }
    vertex.edge_count =
        (uint32_t)(SPL_BUFFER_COUNT(&automaton->edges, spl_regex_edge) - first_edge);
    spl_records_append(&automaton->records, &automaton->vertices, &vertex, sizeof vertex);
}

spl_term spl_automaton_texts(spl_regex_automaton *automaton, uint32_t path)
{
    spl_records *records = &automaton->records;
    automaton->round++;
    automaton->states.size = automaton->vertices.size = automaton->edges.size = 0;
    vertex_of_state(automaton, path, SPL_ALWAYS, 0);
    size_t count = 0;
    for (; count < SPL_BUFFER_COUNT(&automaton->states, uint32_t) && !records->has_failed;
         count++) {
        uint32_t state = ((const uint32_t *)automaton->states.data)[count];
        add_regex_vertex(automaton, spl_record_at(records, state)->key);
    }

    /*
     * The list of states is done with, and becomes the graph's room. A vertex has at most one edge
     * to each state, so one more word is enough.
     */
    if (!spl_records_append(records, &automaton->states, &path, sizeof path))
        return SPL_NOTHING;
    return spl_term_of_graph(records->cursor->front->terms, automaton->vertices.data, count,
                             automaton->edges.data, automaton->states.data);
}
