/*
 * Stages in a row, acting as one: the body of a chain, a chain within a chain, or "protect", which
 * afterwards gives some tokens their logits back.
 */
#ifndef SPL_STAGE_GROUP_H
#define SPL_STAGE_GROUP_H

#include "base/memory.h"
#include "stage/stage.h"

typedef struct spl_protected_token {
    sampler_token token;
    float logit; /* on entry, during a step */
} spl_protected_token;

typedef struct spl_group {
    sampler_allocator allocator;
    size_t vocab_size;
    spl_buffer stages; /* of sampler_stage pointers */
    bool protects;
    spl_buffer protected_tokens;
} spl_group;

/* An empty group, as a stage named "chain" or "protect". */
sampler_stage *spl_group_new(bool protects, size_t vocab_size, const sampler_allocator *allocator,
                             sampler_error *error);

/* NULL if the stage is no group. */
static inline spl_group *spl_group_of(const sampler_stage *stage)
{
    return stage->vtable.flags & SPL_STAGE_GROUP ? stage->state : NULL;
}

static inline size_t spl_group_length(const spl_group *group)
{
    return SPL_BUFFER_COUNT(&group->stages, sampler_stage *);
}

static inline sampler_stage *spl_group_at(const spl_group *group, size_t index)
{
    return ((sampler_stage **)group->stages.data)[index];
}

/* On success the group owns `stage`. */
sampler_status spl_group_insert(sampler_stage *parent, size_t index, sampler_stage *stage,
                                sampler_error *error);

/* Takes `stage` in any case. NULL is a stage that could not be made, and has filled `error`. */
sampler_status spl_group_append(sampler_stage *parent, sampler_stage *stage, sampler_error *error);

/* Gives the stage at `index` back to the caller. */
sampler_stage *spl_group_take(sampler_stage *parent, size_t index);

sampler_status spl_group_protect(spl_group *group, const sampler_token *tokens, size_t count,
                                 sampler_error *error);

/* The stages with bars between them. */
void spl_group_write_stages(const spl_group *group, spl_writer *writer);

/* The first stage that passes the test, at any depth. `group` may be NULL. */
typedef bool spl_stage_test(const sampler_stage *stage, const void *context);
sampler_stage *spl_stage_search(const spl_group *group, spl_stage_test *test, const void *context);

/* As sampler_stage_accept, but constraints are bypassed. */
sampler_status spl_stage_accept_unconstrained(sampler_stage *stage, sampler_token token,
                                              sampler_error *error);

#endif
