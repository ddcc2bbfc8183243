/* Whether one state allows all that another does. */
#ifndef SPL_TERMS_INCLUSION_H
#define SPL_TERMS_INCLUSION_H

#include "terms/build.h"

/* True only if `wide` surely matches all that `narrow` does. It suits terms that are nearly one. */
bool spl_surely_includes(spl_terms *terms, spl_term wide, spl_term narrow);

#endif
