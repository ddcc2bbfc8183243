/*
 * The plain budget (samplers/budget.c) looks for its markers as tokens, and a grammar looks for
 * them as text, in any tokens. Left alone, the two would disagree, and the budget could force its
 * marker into the middle of an answer. So this stage wraps the plain one, and lets the grammar
 * decide.
 *
 * It follows the grammar with a matcher of its own. Stages are cloned and removed one by one, so
 * none may point into another.
 */
#include "chain/reasoning_stage.h"

#include "base/error.h"
#include "chain/chain.h"
#include "grammar/matcher.h"

typedef struct guided_budget {
    sampler_allocator allocator;
    sampler_stage *plain;
    sampler_matcher *matcher;
    bool is_followed; /* the matcher can take the token that was last checked */
} guided_budget;

static sampler_status guided_sample(void *state, sampler_set *set)
{
    const guided_budget *self = state;
    if (!spl_matcher_is_reasoning(self->matcher))
        return SAMPLER_OK;
    return self->plain->vtable.sample(self->plain->state, set);
}

static sampler_status guided_reserve(void *state, size_t count)
{
    const guided_budget *self = state;
    sampler_status status = spl_matcher_reserve(self->matcher, count);
    return status == SAMPLER_OK ? spl_stage_reserve(self->plain, count) : status;
}

/* Refusing a token is the grammar stage's job. */
static sampler_status guided_check(void *state, sampler_token token, sampler_error *error)
{
    guided_budget *self = state;
    sampler_status status = spl_matcher_prepare(self->matcher, token);
    self->is_followed = status == SAMPLER_OK;
    if (status == SAMPLER_OK || status == SAMPLER_ERROR_REJECTED)
        return SAMPLER_OK;
    *error = self->matcher->error;
    return status;
}

static void guided_accept(void *state, sampler_token token)
{
    const guided_budget *self = state;
    bool was_reasoning = spl_matcher_is_reasoning(self->matcher);
    if (self->is_followed)
        spl_matcher_commit(self->matcher);
    else
        spl_matcher_bypass(self->matcher);
    if (!was_reasoning && spl_matcher_is_reasoning(self->matcher))
        spl_budget_accept_opening(self->plain->state);
    else
        spl_stage_commit(self->plain, token);
}

static void guided_bypass(void *state)
{
    ((guided_budget *)state)->is_followed = false;
    guided_accept(state, SAMPLER_NO_TOKEN);
}

static void guided_rollback(void *state, size_t count)
{
    const guided_budget *self = state;
    sampler_matcher_rollback(self->matcher, count);
    self->plain->vtable.rollback(self->plain->state, count);
}

static void guided_reset(void *state)
{
    const guided_budget *self = state;
    sampler_matcher_reset(self->matcher);
    self->plain->vtable.reset(self->plain->state);
}

static void guided_free(void *state)
{
    guided_budget *self = state;
    sampler_stage_free(self->plain);
    sampler_matcher_free(self->matcher);
    spl_release(&self->allocator, self, sizeof *self);
}

/* Takes `plain` in any case. NULL if that is, or if memory runs out. */
static guided_budget *guided_new(sampler_stage *plain, const sampler_matcher *matcher,
                                 const sampler_allocator *allocator)
{
    guided_budget *self = plain ? spl_allocate(allocator, sizeof *self) : NULL;
    if (!self) {
        sampler_stage_free(plain);
        return NULL;
    }
    *self = (guided_budget){*allocator, plain, spl_matcher_clone(matcher, allocator), false};
    if (self->matcher)
        return self;
    guided_free(self);
    return NULL;
}

static void *guided_clone(const void *state, const sampler_allocator *allocator)
{
    const guided_budget *self = state;
    return guided_new(spl_stage_clone(self->plain, allocator), self->matcher, allocator);
}

static sampler_status guided_copy(void *to, const void *from, bool commit)
{
    const guided_budget *copy = to;
    const guided_budget *original = from;
    sampler_status status = spl_matcher_copy(copy->matcher, original->matcher, commit);
    return status == SAMPLER_OK ? spl_stage_copy(copy->plain, original->plain, commit) : status;
}

static sampler_status guided_get(const void *state, const char *parameter, double *value,
                                 sampler_error *error)
{
    const guided_budget *self = state;
    return self->plain->vtable.get(self->plain->state, parameter, value, error);
}

static sampler_status guided_set(void *state, const char *parameter, double value,
                                 sampler_error *error)
{
    const guided_budget *self = state;
    return self->plain->vtable.set(self->plain->state, parameter, value, error);
}

static size_t guided_print(const void *state, char *text, size_t size)
{
    return sampler_stage_print(((const guided_budget *)state)->plain, text, size);
}

/* Takes `plain` in any case. NULL is a failure, which is in the chain's error. */
static sampler_stage *guide_budget(sampler_chain *chain, sampler_stage *plain,
                                   const sampler_matcher *matcher)
{
    sampler_vtable vtable = {
        .size = sizeof vtable,
        .name = spl_reasoning_budget.vtable.name,
        .sample = guided_sample,
        .reserve = guided_reserve,
        .check = guided_check,
        .accept = guided_accept,
        .rollback = guided_rollback,
        .reset = guided_reset,
        .clone = guided_clone,
        .copy = guided_copy,
        .free = guided_free,
        .get = guided_get,
        .set = guided_set,
        .print = guided_print,
        .bypass = guided_bypass,
    };
    guided_budget *self = guided_new(plain, matcher, &chain->allocator);
    if (self)
        return spl_stage_wrap(&vtable, self, chain->vocab_size, &chain->allocator, &chain->error);
    spl_fail_memory(&chain->error);
    return NULL;
}

sampler_status spl_chain_prepend_budget(sampler_chain *chain, const sampler_matcher *matcher,
                                        int32_t budget, const sampler_budget_options *options)
{
    sampler_stage *stage =
        spl_budget_new(budget, options, chain->vocab_size, &chain->allocator, &chain->error);
    if (stage && matcher)
        stage = guide_budget(chain, stage, matcher);
    if (stage && sampler_chain_insert(chain, 0, stage) == SAMPLER_OK)
        return SAMPLER_OK;
    sampler_stage_free(stage);
    return chain->error.status;
}

sampler_matcher *spl_budget_guide(const sampler_stage *stage)
{
    return stage->vtable.sample == guided_sample ? ((guided_budget *)stage->state)->matcher : NULL;
}

spl_budget *spl_budget_of(const sampler_stage *stage)
{
    if (spl_budget_guide(stage))
        stage = ((const guided_budget *)stage->state)->plain;
    const spl_builtin *builtin = spl_builtin_of(stage);
    return builtin && builtin->kind == &spl_reasoning_budget ? stage->state : NULL;
}

sampler_token spl_budget_selection(const sampler_stage *stage)
{
    const sampler_matcher *guide = spl_budget_guide(stage);
    const spl_budget *budget = spl_budget_of(stage);
    bool acts = budget && (!guide || spl_matcher_is_reasoning(guide));
    return acts ? spl_budget_next_token(budget) : SAMPLER_NO_TOKEN;
}
