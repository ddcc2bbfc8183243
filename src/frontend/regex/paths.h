/*
 * Reading one character with a regex that looks around.
 *
 * A *path* is what is left to match: a list of nodes, with the rounds that each repeat has left.
 * Reading takes a path to a few others, each under a *condition* on the text still to come, which
 * the look-aheads on the way have set. A condition is a Boolean function of the paths through their
 * bodies, so it reads on in the same manner until it is settled.
 *
 * What assertions need to know of the text so far is its *past*: a condition for each *tracker*.
 * That of a look-behind says which paths through its body, begun at any earlier place, have come
 * this far. That of a boundary says whether the last character was in its set. The *history* of a
 * path or a condition has a bit for each tracker that it may yet ask, and the others are forgotten.
 */
#ifndef SPL_FRONTEND_REGEX_PATHS_H
#define SPL_FRONTEND_REGEX_PATHS_H

#include "frontend/regex/conditions.h"
#include "frontend/regex/tree.h"

/* In the place of a character. */
#define SPL_TEXT_ENDS (SPL_MAX_CODE_POINT + 1)

typedef struct spl_paths {
    spl_records *records;
    const spl_regex_tree *tree;
    spl_buffer facts;    /* of each node */
    spl_buffer trackers; /* uint32_t: their nodes */
    spl_buffer moves;    /* a stack of spl_path_move */
    uint32_t past;       /* 0 at the start of the text */
    uint32_t character;  /* the next one */
} spl_paths;

typedef struct spl_path_move {
    uint32_t path;
    spl_path_condition condition;
} spl_path_move;

/* Set `records` and `tree` first, and all else to zero. Any failure stays in the records. */
void spl_paths_init(spl_paths *paths);
void spl_paths_free(spl_paths *paths);

/* The path on which nothing is left, and that of a node and then another path. */
uint32_t spl_empty_path(spl_paths *paths);
uint32_t spl_path_through(spl_paths *paths, uint32_t node, uint32_t rest);

/* Takes the texts of a path's first node. False if it has none, or one with an assertion. */
bool spl_take_plain_node(spl_paths *paths, uint32_t *path, spl_term *texts);

/* These three read `character` after `past`. */

/* Pushes the path's moves, and gives the condition under which it ends before the character. */
spl_path_condition spl_follow_path(spl_paths *paths, uint32_t path, spl_path_condition condition);
spl_path_condition spl_next_condition(spl_paths *paths, spl_path_condition condition);
uint32_t spl_next_past(spl_paths *paths, uint32_t history);

#endif
