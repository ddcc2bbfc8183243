/*
 * A selector such as mirostat notes what it drew, and learns from that when the token is accepted.
 * If a verification starts between the two and then fails, rollback undoes its accepts, but the
 * note is gone. So the state of each such stage is first copied to `saved`, a clone that the stage
 * keeps, and is copied back after the rollback.
 *
 * Only vtable entries are used, so this serves a user's stage as well. One that cannot be cloned
 * and copied is not saved, and forgets the waiting draw.
 */
#include "stage/checkpoint.h"

#include "base/error.h"

/* A constraint, known by its `bypass`, notes no draws, so rollback alone restores it. */
static bool needs_saving(const sampler_stage *stage)
{
    const sampler_vtable *vtable = &stage->vtable;
    return vtable->accept && !vtable->bypass && vtable->clone && vtable->copy && vtable->free;
}

static bool copy_state(const sampler_vtable *vtable, void *to, const void *from)
{
    return vtable->copy(to, from, false) == SAMPLER_OK &&
           vtable->copy(to, from, true) == SAMPLER_OK;
}

static bool save_state(sampler_stage *stage)
{
    if (stage->saved && copy_state(&stage->vtable, stage->saved, stage->state))
        return true;
    if (stage->saved)
        stage->vtable.free(stage->saved);
    stage->saved = stage->vtable.clone(stage->state, &stage->allocator);
    return stage->saved != NULL;
}

sampler_status spl_stage_save(sampler_stage *stage, size_t room, sampler_error *error)
{
    const spl_group *group = spl_group_of(stage);
    if (group) {
        sampler_status status = SAMPLER_OK;
        for (size_t i = 0; i < spl_group_length(group) && status == SAMPLER_OK; i++)
            status = spl_stage_save(spl_group_at(group, i), room, error);
        return status;
    }
    if (!needs_saving(stage))
        return SAMPLER_OK;
    bool wants_room = room > 0 && stage->vtable.reserve;
    if (!save_state(stage) ||
        (wants_room && stage->vtable.reserve(stage->saved, room) != SAMPLER_OK))
        return spl_fail_memory(error);
    return SAMPLER_OK;
}

void spl_stage_restore(sampler_stage *stage)
{
    const spl_group *group = spl_group_of(stage);
    for (size_t i = 0; group && i < spl_group_length(group); i++)
        spl_stage_restore(spl_group_at(group, i));

    /* The state has held all of this before, so it has the room. */
    if (stage->saved)
        copy_state(&stage->vtable, stage->state, stage->saved);
}

/* No vtable entry forgets a draw, but an accept and its rollback do just that. */
void spl_stage_forget_draw(sampler_stage *stage, sampler_token token)
{
    const spl_group *group = spl_group_of(stage);
    for (size_t i = 0; group && i < spl_group_length(group); i++)
        spl_stage_forget_draw(spl_group_at(group, i), token);

    if (!group && stage->vtable.accept && spl_stage_check(stage, token, NULL) == SAMPLER_OK) {
        stage->vtable.accept(stage->state, token);
        stage->vtable.rollback(stage->state, 1);
    }
}
