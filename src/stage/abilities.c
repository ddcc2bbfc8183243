#include "stage/abilities.h"

#include "base/error.h"
#include "stage/group.h"

static bool lacks(const sampler_stage *stage, const void *ability)
{
    const sampler_vtable *vtable = &stage->vtable;
    switch (*(const spl_ability *)ability) {
    case SPL_ROLLBACK:
        return vtable->accept && !vtable->rollback;
    case SPL_RESET:
        return vtable->accept && !vtable->reset;
    case SPL_CLONE:
        return (vtable->accept || vtable->free) && !vtable->clone;
    }
    return false;
}

sampler_status spl_stage_require(const sampler_stage *stage, spl_ability ability,
                                 sampler_error *error)
{
    static const char entries[][9] = {"rollback", "reset", "clone"};
    if (!lacks(stage, &ability))
        stage = spl_stage_search(spl_group_of(stage), lacks, &ability);
    if (!stage)
        return SAMPLER_OK;
    return spl_fail(error, SAMPLER_ERROR_UNSUPPORTED, "%.60s keeps state and has no %s",
                    stage->vtable.name, entries[ability]);
}

sampler_stage *spl_stage_clone_checked(const sampler_stage *stage,
                                       const sampler_allocator *allocator, sampler_error *error)
{
    if (spl_stage_require(stage, SPL_CLONE, error) != SAMPLER_OK)
        return NULL;
    sampler_stage *clone = spl_stage_clone(stage, allocator);
    if (!clone)
        spl_fail_memory(error);
    return clone;
}

sampler_stage *sampler_stage_clone(const sampler_stage *stage, sampler_error *error)
{
    if (stage)
        return spl_stage_clone_checked(stage, &stage->allocator, error);
    spl_fail_no_stage(error);
    return NULL;
}

sampler_status sampler_stage_reset(sampler_stage *stage, sampler_error *error)
{
    sampler_status status = spl_check_unowned(stage, error);
    if (status == SAMPLER_OK)
        status = spl_stage_require(stage, SPL_RESET, error);
    if (status == SAMPLER_OK && stage->vtable.reset)
        stage->vtable.reset(stage->state);
    return status;
}
