/*
 * Rollback, reset and clone are optional in a vtable. A call that needs one asks first, of the
 * stage and of all inside it, so that it changes every stage or none.
 */
#ifndef SPL_STAGE_ABILITIES_H
#define SPL_STAGE_ABILITIES_H

#include "stage/stage.h"

typedef enum spl_ability { SPL_ROLLBACK, SPL_RESET, SPL_CLONE } spl_ability;

/* Fails as unsupported, naming the stage, if this one or any inside it lacks the ability. */
sampler_status spl_stage_require(const sampler_stage *stage, spl_ability ability,
                                 sampler_error *error);

/* spl_stage_clone after that check. NULL is a failure, which is in `error`. */
sampler_stage *spl_stage_clone_checked(const sampler_stage *stage,
                                       const sampler_allocator *allocator, sampler_error *error);

#endif
