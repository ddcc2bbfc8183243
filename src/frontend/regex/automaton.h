/* The terms for the parts of a regex that look around. */
#ifndef SPL_FRONTEND_REGEX_AUTOMATON_H
#define SPL_FRONTEND_REGEX_AUTOMATON_H

#include "frontend/regex/alphabet.h"
#include "frontend/regex/paths.h"

/* It must not move. A failure stays in `records`. */
typedef struct spl_regex_automaton {
    spl_records records;
    spl_alphabet alphabet;
    spl_paths paths;
    spl_regex_mode mode;

    /* Of the term that is being made. */
    uint32_t round;
    spl_buffer states; /* uint32_t: the record of each vertex */
    spl_buffer vertices, edges;
    spl_buffer steps;  /* pairs of a vertex and a symbol that leads there */
    spl_buffer labels; /* spl_term */
} spl_regex_automaton;

/* The tree must have a character. */
void spl_automaton_init(spl_regex_automaton *automaton, const spl_cursor *cursor,
                        const spl_regex_tree *tree, spl_regex_mode mode);
void spl_automaton_free(spl_regex_automaton *automaton);

/* The whole texts that match a path. */
spl_term spl_automaton_texts(spl_regex_automaton *automaton, uint32_t path);

#endif
