#include "chain/history.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum { ENTRY_SIZE = sizeof(sampler_token) + sizeof(bool), MIN_CAPACITY = 256 };

static sampler_status fail_too_long(sampler_error *error)
{
    return spl_fail(error, SAMPLER_ERROR_LIMIT, "the history would be longer than %d tokens",
                    SAMPLER_MAX_HISTORY);
}

/* Makes room. If the history moves, `old` gets its former memory, for the caller to free. */
static sampler_status grow(spl_history *history, const sampler_allocator *allocator,
                           size_t capacity, spl_history *old, sampler_error *error)
{
    if (capacity <= history->capacity)
        return SAMPLER_OK;
    if (capacity > SAMPLER_MAX_HISTORY)
        return fail_too_long(error);

    size_t doubled = spl_min(2 * history->capacity, SAMPLER_MAX_HISTORY);
    capacity = spl_max(capacity, spl_max(doubled, MIN_CAPACITY));
    sampler_token *tokens = spl_allocate(allocator, capacity * ENTRY_SIZE);
    if (!tokens)
        return spl_fail_memory(error);

    *old = *history;
    *history = (spl_history){tokens, (bool *)(tokens + capacity), old->count, capacity, {0}};
    if (old->count > 0) {
        memcpy(history->tokens, old->tokens, old->count * sizeof *tokens);
        memcpy(history->is_prompt, old->is_prompt, old->count * sizeof(bool));
    }
    return SAMPLER_OK;
}

sampler_status spl_history_reserve(spl_history *history, const sampler_allocator *allocator,
                                   size_t capacity, sampler_error *error)
{
    spl_history old = {0};
    sampler_status status = grow(history, allocator, capacity, &old, error);
    spl_history_free(&old, allocator);
    return status;
}

void spl_history_append(spl_history *history, sampler_token token)
{
    if (history->index.count > history->count)
        spl_repeat_index_retract(&history->index, history->tokens, history->count);
    history->tokens[history->count] = token;
    history->is_prompt[history->count++] = false;
}

/* An engine may hand over its whole history in each step, with only the end changed. */
static void retract_to_first_change(spl_history *history, size_t keep, sampler_history more)
{
    size_t same = keep;
    size_t end = spl_min(history->index.count, keep + more.count);
    while (same < end && history->tokens[same] == more.tokens[same - keep])
        same++;
    spl_repeat_index_retract(&history->index, history->tokens, same);
}

sampler_status spl_history_splice(spl_history *history, const sampler_allocator *allocator,
                                  size_t keep, sampler_history more, bool is_prompt,
                                  sampler_error *error)
{
    if (more.count > SAMPLER_MAX_HISTORY)
        return fail_too_long(error);
    spl_history old = {0};
    sampler_status status = grow(history, allocator, keep + more.count, &old, error);
    if (status != SAMPLER_OK)
        return status;

    retract_to_first_change(history, keep, more);
    if (more.count > 0) {
        memmove(history->tokens + keep, more.tokens, more.count * sizeof *more.tokens);
        for (size_t i = 0; i < more.count; i++)
            history->is_prompt[keep + i] = more.is_prompt ? more.is_prompt[i] : is_prompt;
    }
    history->count = keep + more.count;
    spl_history_free(&old, allocator);
    return SAMPLER_OK;
}

void spl_history_free(spl_history *history, const sampler_allocator *allocator)
{
    spl_repeat_index_free(&history->index, allocator);
    spl_release(allocator, history->tokens, history->capacity * ENTRY_SIZE);
    *history = (spl_history){0};
}
