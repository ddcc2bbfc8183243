/* Dropping the options of a loop that add no text to it. */
#ifndef SPL_TERMS_COVERED_OPTIONS_H
#define SPL_TERMS_COVERED_OPTIONS_H

#include "terms/store.h"

/*
 * A term with the same texts, which is mostly the term itself. All rules must be defined, and none
 * linked yet.
 */
spl_term spl_without_covered_options(spl_terms *terms, spl_term term);

#endif
