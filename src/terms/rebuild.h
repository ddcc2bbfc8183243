/* The constructors of build.c that only the engine itself needs. */
#ifndef SPL_TERMS_REBUILD_H
#define SPL_TERMS_REBUILD_H

#include "terms/store.h"

/* These two take the terms on the scratch stack from `base` on, and pop them. */

/* A choice of those terms, sorted and without repeats. Unlike spl_unite, it takes none apart. */
spl_term spl_choose(spl_terms *terms, size_t base);

/* A term like `term`, which is no intersection, with those as its children. */
spl_term spl_rebuild(spl_terms *terms, spl_term term, size_t base);

/* What is left of a repeat after one turn of its body. */
spl_term spl_repeat_rest(spl_terms *terms, const spl_node *node);

#endif
