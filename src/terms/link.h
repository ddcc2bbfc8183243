/* From what a front end built to a term that can be run. */
#ifndef SPL_TERMS_LINK_H
#define SPL_TERMS_LINK_H

#include "terms/store.h"

/*
 * Puts each rule that is not recursive in the place of its uses, drops what derives nothing, turns
 * left recursion into loops, and fixes the symbols for token terminals. Each of the `roots`, the
 * terms that are to be run, is replaced by its linked form.
 */
void spl_link(spl_terms *terms, spl_term *roots, size_t count);

/* A part of linking. Afterwards no rule can reach itself without reading a symbol. */
void spl_remove_left_recursion(spl_terms *terms);

#endif
