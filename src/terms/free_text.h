/* The states of free text. Its constructor is spl_term_free_text, in build.h. */
#ifndef SPL_TERMS_FREE_TEXT_H
#define SPL_TERMS_FREE_TEXT_H

#include "terms/store.h"

/* The table of triggers that all states of one free text share. SPL_NOTHING for any other term. */
spl_term spl_triggers_of(const spl_terms *terms, spl_term state);

/* Whether the free text can start again after one of its triggers. */
bool spl_free_text_may_return(const spl_terms *terms, spl_term state);

/* The derivative of a state, from those of its list on the scratch stack, which are popped. */
spl_term spl_free_text_next(spl_terms *terms, const spl_node *node, size_t base);

/* The state, or the target of a trigger that waited for a token to end here. */
spl_term spl_free_text_at_token_end(spl_terms *terms, spl_term state);

/* A state, and as soon as that is complete, the free text of these triggers from its start. */
spl_term spl_then_resume(spl_terms *terms, spl_term state, spl_term triggers);

#endif
