#include "stage/group.h"

#include "base/error.h"
#include "base/subnormals.h"
#include "set/set.h"

/* ---- The vtable ----------------------------------------------------------------------------- */

static sampler_status run_stages(const spl_group *group, sampler_set *set)
{
    for (size_t i = 0; i < spl_group_length(group) && set->choice == SAMPLER_NO_TOKEN; i++) {
        sampler_status status = spl_stage_sample(spl_group_at(group, i), set);
        if (status != SAMPLER_OK)
            return status;
    }
    return SAMPLER_OK;
}

/*
 * Runs the inner stages. "protect" notes its tokens' logits first and puts them back afterwards,
 * unless a stage has chosen. That can also rescue a step whose inner stages left no token.
 */
static sampler_status group_sample(void *state, sampler_set *set)
{
    spl_group *group = state;
    spl_protected_token *tokens = group->protected_tokens.data;
    size_t count = SPL_BUFFER_COUNT(&group->protected_tokens, spl_protected_token);
    for (size_t i = 0; i < count; i++)
        tokens[i].logit = sampler_set_get(set, tokens[i].token);

    sampler_status status = run_stages(group, set);
    bool can_restore = status == SAMPLER_OK || status == SAMPLER_ERROR_NO_CANDIDATE;
    if (count == 0 || !can_restore || set->choice != SAMPLER_NO_TOKEN)
        return status;

    bool was_empty = sampler_set_max(set) == -INFINITY;
    for (size_t i = 0; i < count; i++)
        sampler_set_put(set, tokens[i].token, tokens[i].logit);
    if (sampler_set_max(set) == -INFINITY && status == SAMPLER_OK)
        return sampler_set_fail(set, SAMPLER_ERROR_NO_CANDIDATE,
                                "protect: removed the last candidate");
    if (was_empty && sampler_set_max(set) > -INFINITY)
        set->error.status = SAMPLER_OK;
    return set->error.status;
}

static sampler_status group_reserve(void *state, size_t count)
{
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < spl_group_length(state) && status == SAMPLER_OK; i++)
        status = spl_stage_reserve(spl_group_at(state, i), count);
    return status;
}

static sampler_status group_check(void *state, sampler_token token, sampler_error *error)
{
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < spl_group_length(state) && status == SAMPLER_OK; i++)
        status = spl_stage_check(spl_group_at(state, i), token, error);
    return status;
}

static void group_accept(void *state, sampler_token token)
{
    for (size_t i = 0; i < spl_group_length(state); i++)
        spl_stage_commit(spl_group_at(state, i), token);
}

static void group_rollback(void *state, size_t count)
{
    for (size_t i = 0; i < spl_group_length(state); i++) {
        sampler_stage *stage = spl_group_at(state, i);
        if (stage->vtable.rollback)
            stage->vtable.rollback(stage->state, count);
    }
}

static void group_reset(void *state)
{
    for (size_t i = 0; i < spl_group_length(state); i++) {
        sampler_stage *stage = spl_group_at(state, i);
        if (stage->vtable.reset)
            stage->vtable.reset(stage->state);
    }
}

static void group_free(void *state)
{
    spl_group *group = state;
    for (size_t i = 0; i < spl_group_length(group); i++) {
        sampler_stage *stage = spl_group_at(group, i);
        stage->in_group = false;
        sampler_stage_free(stage);
    }
    spl_buffer_free(&group->stages, &group->allocator);
    spl_buffer_free(&group->protected_tokens, &group->allocator);
    spl_release(&group->allocator, group, sizeof *group);
}

static spl_group *allocate_group(bool protects, size_t vocab_size,
                                 const sampler_allocator *allocator)
{
    spl_group *group = spl_allocate(allocator, sizeof *group);
    if (group)
        *group =
            (spl_group){.allocator = *allocator, .vocab_size = vocab_size, .protects = protects};
    return group;
}

static void *group_clone(const void *state, const sampler_allocator *allocator)
{
    const spl_group *group = state;
    spl_group *clone = allocate_group(group->protects, group->vocab_size, allocator);
    if (!clone)
        return NULL;

    bool ok =
        spl_buffer_copy(&clone->protected_tokens, allocator, &group->protected_tokens, true) &&
        spl_buffer_reserve(&clone->stages, allocator, group->stages.size);
    for (size_t i = 0; ok && i < spl_group_length(group); i++) {
        sampler_stage *stage = spl_stage_clone(spl_group_at(group, i), allocator);
        ok = stage && spl_buffer_append(&clone->stages, allocator, &stage, sizeof(sampler_stage *));
        if (ok)
            stage->in_group = true;
    }
    if (ok)
        return clone;
    group_free(clone);
    return NULL;
}

static sampler_status group_copy(void *to_state, const void *from_state, bool commit)
{
    spl_group *to = to_state;
    const spl_group *from = from_state;
    if (spl_group_length(to) != spl_group_length(from))
        return SAMPLER_ERROR_UNSUPPORTED;
    if (!spl_buffer_copy(&to->protected_tokens, &to->allocator, &from->protected_tokens, commit))
        return SAMPLER_ERROR_NO_MEMORY;

    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < spl_group_length(from) && status == SAMPLER_OK; i++)
        status = spl_stage_copy(spl_group_at(to, i), spl_group_at(from, i), commit);
    return status;
}

void spl_group_write_stages(const spl_group *group, spl_writer *writer)
{
    for (size_t i = 0; i < spl_group_length(group); i++) {
        spl_write(writer, "%s", i ? " | " : "");
        spl_stage_write(spl_group_at(group, i), writer);
    }
}

static size_t group_print(const void *state, char *text, size_t size)
{
    const spl_group *group = state;
    const spl_protected_token *tokens = group->protected_tokens.data;
    spl_writer writer = spl_writer_start(text, size);

    spl_write(&writer, "%s", group->protects ? "protect(" : "chain");
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&group->protected_tokens, spl_protected_token); i++)
        spl_write(&writer, "%s%d", i ? ", " : "", (int)tokens[i].token);
    spl_write(&writer, "%s", group->protects ? ") { " : " { ");
    spl_group_write_stages(group, &writer);
    spl_write(&writer, "%s", spl_group_length(group) ? " }" : "}");
    return writer.length;
}

sampler_stage *spl_group_new(bool protects, size_t vocab_size, const sampler_allocator *allocator,
                             sampler_error *error)
{
    sampler_vtable vtable = {
        .size = sizeof vtable,
        .name = protects ? "protect" : "chain",
        .flags = SPL_STAGE_GROUP,
        .sample = group_sample,
        .reserve = group_reserve,
        .check = group_check,
        .accept = group_accept,
        .rollback = group_rollback,
        .reset = group_reset,
        .clone = group_clone,
        .copy = group_copy,
        .free = group_free,
        .print = group_print,
    };
    spl_group *group = allocate_group(protects, vocab_size, allocator);
    if (group)
        return spl_stage_wrap(&vtable, group, vocab_size, allocator, error);
    spl_fail_memory(error);
    return NULL;
}

/* ---- Editing -------------------------------------------------------------------------------- */

static size_t nesting_of(const sampler_stage *stage)
{
    const spl_group *group = spl_group_of(stage);
    if (!group)
        return 0;
    size_t deepest = 0;
    for (size_t i = 0; i < spl_group_length(group); i++)
        deepest = spl_max(deepest, nesting_of(spl_group_at(group, i)));
    return deepest + 1;
}

static sampler_status check_insertion(const spl_group *group, size_t index,
                                      const sampler_stage *stage, sampler_error *error)
{
    const char *name = stage->vtable.name;
    size_t length = spl_group_length(group);
    if (stage->in_group)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%.60s belongs to a chain; insert a clone",
                        name);
    if (index > length)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "index %zu is past the %zu stages", index,
                        length);
    if (index > 0 && spl_stage_selects(spl_group_at(group, index - 1)))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%.60s cannot follow the selector %.60s",
                        name, spl_group_at(group, index - 1)->vtable.name);
    if (spl_stage_selects(stage) && (index < length || group->protects))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the selector %.60s %s", name,
                        group->protects ? "cannot stand inside protect" : "must come last");
    if (stage->vocab_size && stage->vocab_size != group->vocab_size)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%.60s is for a vocabulary of %zu, not %zu",
                        name, stage->vocab_size, group->vocab_size);
    if (length == SAMPLER_MAX_STAGES)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "more than %d stages", SAMPLER_MAX_STAGES);
    if (nesting_of(stage) > SAMPLER_MAX_NESTING)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "stages nest more than %d deep",
                        SAMPLER_MAX_NESTING);
    return SAMPLER_OK;
}

sampler_status spl_group_insert(sampler_stage *parent, size_t index, sampler_stage *stage,
                                sampler_error *error)
{
    spl_group *group = parent->state;
    sampler_status status = check_insertion(group, index, stage, error);
    if (status != SAMPLER_OK)
        return status;
    if (!spl_buffer_append(&group->stages, &group->allocator, &stage, sizeof(sampler_stage *)))
        return spl_fail_memory(error);

    sampler_stage **stages = group->stages.data;
    for (size_t i = spl_group_length(group) - 1; i > index; i--)
        stages[i] = stages[i - 1];
    stages[index] = stage;
    stage->in_group = true;
    parent->vtable.flags |= stage->vtable.flags & SAMPLER_STAGE_SELECTOR;
    return SAMPLER_OK;
}

sampler_status spl_group_append(sampler_stage *parent, sampler_stage *stage, sampler_error *error)
{
    if (!stage)
        return error->status;
    sampler_status status = spl_group_insert(parent, spl_group_length(parent->state), stage, error);
    if (status != SAMPLER_OK)
        sampler_stage_free(stage);
    return status;
}

sampler_stage *spl_group_take(sampler_stage *parent, size_t index)
{
    spl_group *group = parent->state;
    sampler_stage **stages = group->stages.data;
    sampler_stage *taken = stages[index];

    group->stages.size -= sizeof(sampler_stage *);
    for (size_t i = index; i < spl_group_length(group); i++)
        stages[i] = stages[i + 1];
    parent->vtable.flags &= ~(taken->vtable.flags & SAMPLER_STAGE_SELECTOR);
    taken->in_group = false;
    return taken;
}

sampler_status spl_group_protect(spl_group *group, const sampler_token *tokens, size_t count,
                                 sampler_error *error)
{
    spl_buffer *buffer = &group->protected_tokens;
    sampler_status status = spl_check_tokens(tokens, count, group->vocab_size, error);
    if (status != SAMPLER_OK)
        return status;
    if (!spl_buffer_resize(buffer, &group->allocator, count, sizeof(spl_protected_token)))
        return spl_fail_memory(error);

    spl_protected_token *list = buffer->data;
    for (size_t i = 0; i < count; i++)
        list[i] = (spl_protected_token){tokens[i], 0};
    return SAMPLER_OK;
}

/* ---- Calls that look inside groups ---------------------------------------------------------- */

sampler_stage *spl_stage_search(const spl_group *group, spl_stage_test *test, const void *context)
{
    for (size_t i = 0; group && i < spl_group_length(group); i++) {
        sampler_stage *stage = spl_group_at(group, i);
        if (test(stage, context))
            return stage;
        stage = spl_stage_search(spl_group_of(stage), test, context);
        if (stage)
            return stage;
    }
    return NULL;
}

static sampler_status check_unconstrained(sampler_stage *stage, sampler_token token,
                                          sampler_error *error)
{
    const spl_group *group = spl_group_of(stage);
    if (!group)
        return stage->vtable.bypass ? SAMPLER_OK : spl_stage_check(stage, token, error);
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < spl_group_length(group) && status == SAMPLER_OK; i++)
        status = check_unconstrained(spl_group_at(group, i), token, error);
    return status;
}

static void commit_unconstrained(sampler_stage *stage, sampler_token token)
{
    const spl_group *group = spl_group_of(stage);
    for (size_t i = 0; group && i < spl_group_length(group); i++)
        commit_unconstrained(spl_group_at(group, i), token);
    if (stage->vtable.bypass)
        stage->vtable.bypass(stage->state);
    else if (!group)
        spl_stage_commit(stage, token);
}

sampler_status spl_stage_accept_unconstrained(sampler_stage *stage, sampler_token token,
                                              sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_status, spl_stage_accept_unconstrained(stage, token, error));
    sampler_status status = spl_stage_prepare(stage, token, error);
    if (status == SAMPLER_OK)
        status = check_unconstrained(stage, token, error);
    if (status == SAMPLER_OK)
        commit_unconstrained(stage, token);
    return status;
}
