/* The language of Lark's %regex and of EBNF's Substring. */
#ifndef SPL_FRONTEND_SUBSTRINGS_H
#define SPL_FRONTEND_SUBSTRINGS_H

#include "frontend/frontend.h"

/* Any run of neighbouring chunks, or none. The array is overwritten. */
spl_term spl_runs_of_chunks(spl_terms *terms, spl_term *chunks, size_t count);

#endif
