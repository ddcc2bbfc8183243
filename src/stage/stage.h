/* A stage: a vtable and its state. */
#ifndef SPL_STAGE_STAGE_H
#define SPL_STAGE_STAGE_H

#include "base/writer.h"
#include "sampler.h"

/* Vtable flags that users cannot set: the state is an spl_group, or a sampler_matcher. */
enum { SPL_STAGE_GROUP = 1 << 30, SPL_STAGE_GRAMMAR = 1 << 29 };

struct sampler_stage {
    sampler_vtable vtable; /* a copy, at full size, with a name */
    void *state;
    sampler_allocator allocator;
    size_t vocab_size; /* 0 if it suits any */
    bool in_group;     /* which then owns it, and alone may move or free it */
    void *saved;       /* a clone of the state, or NULL: see checkpoint.h */
};

/* `vtable` must be complete and `allocator` checked. Frees `state` if it fails. */
sampler_stage *spl_stage_wrap(const sampler_vtable *vtable, void *state, size_t vocab_size,
                              const sampler_allocator *allocator, sampler_error *error);

/* Frees the stage and leaves its state to the caller. */
void spl_stage_unwrap(sampler_stage *stage);

static inline bool spl_stage_selects(const sampler_stage *stage)
{
    return stage->vtable.flags & SAMPLER_STAGE_SELECTOR;
}

/* Unlike sampler_stage_matcher, this links no code of grammars. */
static inline bool spl_stage_is_grammar(const sampler_stage *stage)
{
    return stage->vtable.flags & SPL_STAGE_GRAMMAR;
}

/* NULL if memory runs out. The stage must support cloning. */
sampler_stage *spl_stage_clone(const sampler_stage *stage, const sampler_allocator *allocator);

/* As the vtable's `copy`; unsupported also if the stages differ in kind. */
sampler_status spl_stage_copy(sampler_stage *to, const sampler_stage *from, bool commit);

/*
 * Runs the stage on a set with a live token. It fails if it leaves none. A failure is in the set's
 * error, and names the innermost stage.
 */
sampler_status spl_stage_sample(sampler_stage *stage, sampler_set *set);

/* The vtable's entries, for a stage that may lack them. */
sampler_status spl_stage_reserve(sampler_stage *stage, size_t count);
sampler_status spl_stage_check(sampler_stage *stage, sampler_token token, sampler_error *error);
void spl_stage_commit(sampler_stage *stage, sampler_token token);
void spl_stage_write(const sampler_stage *stage, spl_writer *writer);

/* Completes what a vtable entry reported: it may have left the message empty or unterminated. */
sampler_status spl_stage_blame(const sampler_stage *stage, sampler_status status,
                               sampler_error *report, sampler_error *error);

/* What precedes any accept: checking that the id is in range, and making room. */
sampler_status spl_stage_prepare(sampler_stage *stage, sampler_token token, sampler_error *error);

/*
 * Fails if the stage is NULL or belongs to a chain. A chain counts the accepts that it can roll
 * back, and its stages trust that count, so no caller may move one of them by itself.
 */
sampler_status spl_check_unowned(const sampler_stage *stage, sampler_error *error);

sampler_status spl_fail_no_stage(sampler_error *error);
sampler_status spl_check_token(sampler_token token, size_t vocab_size, sampler_error *error);
sampler_status spl_check_tokens(const sampler_token *tokens, size_t count, size_t vocab_size,
                                sampler_error *error);

#endif
