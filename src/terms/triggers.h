/* Free text before a grammar, and after it. */
#ifndef SPL_TERMS_TRIGGERS_H
#define SPL_TERMS_TRIGGERS_H

#include "terms/store.h"

/* The state of free text in which no trigger has begun. */
spl_term spl_free_text_start(spl_terms *terms, bool may_end, bool is_at_start);

/* The derivative of such a state, from those of its list on the scratch stack, which are popped. */
spl_term spl_free_text_next(spl_terms *terms, const spl_node *node, size_t base);

/* A state of the grammar, with free text behind it if that is to resume. */
spl_term spl_then_resume(spl_terms *terms, spl_term state);

#endif
