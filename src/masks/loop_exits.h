/* The *exits* of a loop: the characters outside it that can come after a run of its own. */
#ifndef SPL_MASKS_LOOP_EXITS_H
#define SPL_MASKS_LOOP_EXITS_H

#include "terms/store.h"

/* The spare bit beside the buckets: the term may end within a run, or at the end of one. */
#define SPL_LETS_RUN_THROUGH (~SPL_ALL_BUCKETS)

/*
 * The buckets of the characters outside `run` that the term can read after zero or more characters
 * of `run`, and perhaps others. The term must have a memo.
 */
spl_buckets spl_loop_exits(spl_terms *terms, spl_term term, spl_charset run);

#endif
