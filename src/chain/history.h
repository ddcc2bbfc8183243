/* The tokens of one sequence, each marked as prompt or output. */
#ifndef SPL_CHAIN_HISTORY_H
#define SPL_CHAIN_HISTORY_H

#include "samplers/repeat_index.h"

/* All zeros is an empty history. Anyone may lower `count`, but only the calls here may write. */
typedef struct spl_history {
    sampler_token *tokens; /* one allocation, with `is_prompt` behind it */
    bool *is_prompt;
    size_t count;
    size_t capacity;
    spl_repeat_index index; /* may cover tokens past `count`; it is lost when the history grows */
} spl_history;

static inline sampler_history spl_history_view(const spl_history *history)
{
    return (sampler_history){history->tokens, history->is_prompt, history->count};
}

sampler_status spl_history_reserve(spl_history *history, const sampler_allocator *allocator,
                                   size_t capacity, sampler_error *error);

/* Appends a token of the output. There must be room. */
void spl_history_append(spl_history *history, sampler_token token);

/*
 * Replaces all but the first `keep` tokens by `more`, which may be a view of this very history.
 * Where `more` has no flags, they are `is_prompt`.
 */
sampler_status spl_history_splice(spl_history *history, const sampler_allocator *allocator,
                                  size_t keep, sampler_history more, bool is_prompt,
                                  sampler_error *error);

void spl_history_free(spl_history *history, const sampler_allocator *allocator);

#endif
