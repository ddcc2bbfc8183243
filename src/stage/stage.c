#include "stage/stage.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/subnormals.h"
#include "set/set.h"

#include <string.h>

/* Whether it is a group, whose failures already name the inner stage that caused them. */
static bool runs_others(const sampler_stage *stage)
{
    return stage->vtable.flags & SPL_STAGE_GROUP;
}

static sampler_stage *allocate_stage(const sampler_vtable *vtable, void *state, size_t vocab_size,
                                     const sampler_allocator *allocator, sampler_error *error)
{
    sampler_stage *stage = spl_allocate(allocator, sizeof *stage);
    if (stage)
        *stage = (sampler_stage){
            .vtable = *vtable,
            .state = state,
            .allocator = *allocator,
            .vocab_size = vocab_size,
        };
    else
        spl_fail_memory(error);
    return stage;
}

sampler_stage *spl_stage_wrap(const sampler_vtable *vtable, void *state, size_t vocab_size,
                              const sampler_allocator *allocator, sampler_error *error)
{
    sampler_stage *stage = allocate_stage(vtable, state, vocab_size, allocator, error);
    if (!stage && vtable->free)
        vtable->free(state);
    return stage;
}

static sampler_status read_vtable(sampler_vtable *vtable, const sampler_vtable *given,
                                  sampler_error *error)
{
    sampler_status status = spl_read_sized(vtable, sizeof *vtable, given, "vtable", error);
    if (status != SAMPLER_OK)
        return status;
    if (!vtable->sample)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "vtable: needs a sample function");
    if (vtable->flags & ~(uint32_t)SAMPLER_STAGE_SELECTOR)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "vtable: unknown flags");
    if (!vtable->name)
        vtable->name = "custom";
    return SAMPLER_OK;
}

sampler_stage *sampler_stage_new(const sampler_vtable *vtable, void *state,
                                 const sampler_allocator *allocator, sampler_error *error)
{
    sampler_vtable complete;
    sampler_allocator checked;
    if (read_vtable(&complete, vtable, error) != SAMPLER_OK ||
        spl_allocator_init(&checked, allocator, error) != SAMPLER_OK)
        return NULL;
    return allocate_stage(&complete, state, 0, &checked, error);
}

void spl_stage_unwrap(sampler_stage *stage)
{
    if (stage->saved && stage->vtable.free)
        stage->vtable.free(stage->saved);
    spl_release(&stage->allocator, stage, sizeof *stage);
}

void sampler_stage_free(sampler_stage *stage)
{
    if (!stage || stage->in_group)
        return;
    if (stage->vtable.free)
        stage->vtable.free(stage->state);
    spl_stage_unwrap(stage);
}

sampler_stage *spl_stage_clone(const sampler_stage *stage, const sampler_allocator *allocator)
{
    sampler_stage *clone =
        allocate_stage(&stage->vtable, stage->state, stage->vocab_size, allocator, NULL);
    if (!clone)
        return NULL;
    if (stage->vtable.clone) {
        clone->state = stage->vtable.clone(stage->state, allocator);
        if (!clone->state) {
            spl_stage_unwrap(clone);
            return NULL;
        }
    }
    return clone;
}

static bool same_kind(const sampler_vtable *a, const sampler_vtable *b)
{
    return a->sample == b->sample && a->copy == b->copy && a->flags == b->flags &&
           strcmp(a->name, b->name) == 0;
}

static bool borrows_state(const sampler_vtable *vtable)
{
    return !vtable->accept && !vtable->clone && !vtable->free;
}

sampler_status spl_stage_copy(sampler_stage *to, const sampler_stage *from, bool commit)
{
    if (!same_kind(&to->vtable, &from->vtable))
        return SAMPLER_ERROR_UNSUPPORTED;
    if (from->vtable.copy)
        return from->vtable.copy(to->state, from->state, commit);
    if (!borrows_state(&to->vtable) || !borrows_state(&from->vtable))
        return SAMPLER_ERROR_UNSUPPORTED;
    if (commit) {
        to->vtable = from->vtable;
        to->state = from->state;
    }
    return SAMPLER_OK;
}

sampler_status spl_stage_sample(sampler_stage *stage, sampler_set *set)
{
    const char *name = stage->vtable.name;
    set->stage_name = name;
    sampler_status status = stage->vtable.sample(stage->state, set);
    if (runs_others(stage))
        return status;

    bool is_empty = spl_set_is_empty(set);
    if (set->error.status == SAMPLER_OK) {
        if (status == SAMPLER_OK && !is_empty)
            return SAMPLER_OK;
        if (status == SAMPLER_OK)
            sampler_set_fail(set, SAMPLER_ERROR_NO_CANDIDATE, "removed the last candidate");
        else
            sampler_set_fail(set, status, NULL);
    }
    spl_error_prefix(&set->error, "%.60s: ", name);
    return set->error.status;
}

sampler_status spl_stage_reserve(sampler_stage *stage, size_t count)
{
    return stage->vtable.reserve ? stage->vtable.reserve(stage->state, count) : SAMPLER_OK;
}

sampler_status spl_stage_blame(const sampler_stage *stage, sampler_status status,
                               sampler_error *report, sampler_error *error)
{
    if (status == SAMPLER_OK)
        return status;
    report->message[sizeof report->message - 1] = '\0';
    return spl_fail(error, status, "%.60s: %s", stage->vtable.name,
                    report->message[0] ? report->message : sampler_status_name(status));
}

sampler_status spl_stage_check(sampler_stage *stage, sampler_token token, sampler_error *error)
{
    if (!stage->vtable.check)
        return SAMPLER_OK;
    if (runs_others(stage))
        return stage->vtable.check(stage->state, token, error);
    sampler_error report;
    report.message[0] = '\0';
    return spl_stage_blame(stage, stage->vtable.check(stage->state, token, &report), &report,
                           error);
}

void spl_stage_commit(sampler_stage *stage, sampler_token token)
{
    if (stage->vtable.accept)
        stage->vtable.accept(stage->state, token);
}

sampler_status spl_stage_prepare(sampler_stage *stage, sampler_token token, sampler_error *error)
{
    size_t vocab_size = stage->vocab_size ? stage->vocab_size : SAMPLER_MAX_VOCAB;
    sampler_status status = spl_check_token(token, vocab_size, error);
    if (status != SAMPLER_OK)
        return status;
    status = spl_stage_reserve(stage, 1);
    return status == SAMPLER_OK ? status
                                : spl_fail(error, status, "%s", sampler_status_name(status));
}

sampler_status sampler_stage_accept(sampler_stage *stage, sampler_token token, sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_stage_accept(stage, token, error));
    sampler_status status = spl_check_unowned(stage, error);
    if (status == SAMPLER_OK)
        status = spl_stage_prepare(stage, token, error);
    if (status == SAMPLER_OK)
        status = spl_stage_check(stage, token, error);
    if (status == SAMPLER_OK)
        spl_stage_commit(stage, token);
    return status;
}

const char *sampler_stage_name(const sampler_stage *stage)
{
    return stage ? stage->vtable.name : NULL;
}

void *sampler_stage_state(const sampler_stage *stage)
{
    return stage ? stage->state : NULL;
}

void spl_stage_write(const sampler_stage *stage, spl_writer *writer)
{
    if (stage->vtable.print)
        spl_writer_advance(writer, stage->vtable.print(stage->state, writer->next, writer->room));
    else
        spl_write(writer, "%s", stage->vtable.name);
}

size_t sampler_stage_print(const sampler_stage *stage, char *text, size_t size)
{
    spl_writer writer = spl_writer_start(text, size);
    if (stage)
        spl_stage_write(stage, &writer);
    return writer.length;
}

static sampler_status fail_parameter(const sampler_stage *stage, const char *parameter,
                                     sampler_error *error)
{
    if (!stage)
        return spl_fail_no_stage(error);
    return spl_fail(error, SAMPLER_ERROR_INVALID, "%.60s: there is no parameter '%.60s'",
                    stage->vtable.name, parameter ? parameter : "(NULL)");
}

sampler_status sampler_stage_get(const sampler_stage *stage, const char *parameter, double *value,
                                 sampler_error *error)
{
    if (!stage || !parameter || !stage->vtable.get)
        return fail_parameter(stage, parameter, error);
    if (!value)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "value is NULL");
    sampler_error report = {0};
    return spl_stage_blame(stage, stage->vtable.get(stage->state, parameter, value, &report),
                           &report, error);
}

sampler_status sampler_stage_set(sampler_stage *stage, const char *parameter, double value,
                                 sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_stage_set(stage, parameter, value, error));
    if (!stage || !parameter || !stage->vtable.set)
        return fail_parameter(stage, parameter, error);
    sampler_error report = {0};
    return spl_stage_blame(stage, stage->vtable.set(stage->state, parameter, value, &report),
                           &report, error);
}

sampler_status spl_check_unowned(const sampler_stage *stage, sampler_error *error)
{
    if (!stage)
        return spl_fail_no_stage(error);
    if (stage->in_group)
        return spl_fail(error, SAMPLER_ERROR_INVALID,
                        "%.60s belongs to a chain; accept or reset on the chain",
                        stage->vtable.name);
    return SAMPLER_OK;
}

sampler_status spl_fail_no_stage(sampler_error *error)
{
    return spl_fail(error, SAMPLER_ERROR_INVALID, "the stage is NULL");
}

sampler_status spl_check_token(sampler_token token, size_t vocab_size, sampler_error *error)
{
    if (token >= 0 && (size_t)token < vocab_size)
        return SAMPLER_OK;
    return spl_fail(error, SAMPLER_ERROR_INVALID, "token %d is outside the vocabulary of %zu",
                    (int)token, vocab_size);
}

sampler_status spl_check_tokens(const sampler_token *tokens, size_t count, size_t vocab_size,
                                sampler_error *error)
{
    if (count > 0 && !tokens)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "tokens is NULL");
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < count && status == SAMPLER_OK; i++)
        status = spl_check_token(tokens[i], vocab_size, error);
    return status;
}
