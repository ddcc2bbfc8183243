/* Budgets of tokens, beyond the public calls. */
#ifndef SPL_ENDING_DEADLINE_H
#define SPL_ENDING_DEADLINE_H

#include "grammar/matcher.h"

/*
 * Sets a deadline that was once accepted, even if the output can no longer meet it. It fails only
 * if memory runs out.
 */
sampler_status spl_matcher_restore_deadline(sampler_matcher *matcher, size_t last_length);

#endif
