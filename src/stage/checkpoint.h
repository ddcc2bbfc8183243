/*
 * Taking back a run of draws and accepts without a trace. Rollback alone cannot: it also makes a
 * stage forget a draw that is still waiting for its accept, as mirostat's may be.
 */
#ifndef SPL_STAGE_CHECKPOINT_H
#define SPL_STAGE_CHECKPOINT_H

#include "stage/group.h"

/*
 * Saves the state of each stage, at any depth, that may remember a draw and can be copied. A stage
 * keeps the memory for the next time, with `room` for the state after that many more accepts.
 */
sampler_status spl_stage_save(sampler_stage *stage, size_t room, sampler_error *error);

/* Gives those stages their saved state back. All later accepts must have been rolled back. */
void spl_stage_restore(sampler_stage *stage);

/* Makes the stages forget that they drew `token`. They need rollback, and room for one accept. */
void spl_stage_forget_draw(sampler_stage *stage, sampler_token token);

#endif
