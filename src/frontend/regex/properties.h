/* What Unicode says about characters: their properties, and which are cases of each other. */
#ifndef SPL_FRONTEND_REGEX_PROPERTIES_H
#define SPL_FRONTEND_REGEX_PROPERTIES_H

#include "frontend/regex/sets.h"

/*
 * Pushes the normal set with a name such as "Lu", "Greek", "scx=Han" or "Emoji", in which case,
 * spaces, '_' and '-' do not count. An unknown name pushes nothing and is no failure.
 */
bool spl_push_property(spl_set_stack sets, sampler_text name, bool *is_known);

/* Adds the other cases of a set's characters, by simple case folding, and leaves it normal. */
bool spl_add_other_cases(spl_set_stack sets, size_t base);

#endif
