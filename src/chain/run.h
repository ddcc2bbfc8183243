/* Running a chain's stages over one row: what sampling, previews, batches and drafts share. */
#ifndef SPL_CHAIN_RUN_H
#define SPL_CHAIN_RUN_H

#include "chain/chain.h"
#include "set/set.h"

static inline sampler_row spl_float_row(const float *logits, size_t count)
{
    return (sampler_row){.size = sizeof(sampler_row), .logits = logits, .count = count};
}

static inline sampler_step spl_chain_step(const sampler_chain *chain, bool preview)
{
    return (sampler_step){
        .history = spl_history_view(&chain->history),
        .vocab_size = chain->vocab_size,
        .position = chain->values.position,
        .attempt = chain->values.attempt,
        .preview = preview,
    };
}

/* Checks the caller's row, and copies it at full size. */
sampler_status spl_read_row(sampler_chain *chain, const sampler_row *given, sampler_row *row);

/* Checks that `count` rows can lie `stride` entries apart. */
sampler_status spl_check_stride(sampler_chain *chain, size_t count, size_t stride);

/* Row `index` of a batch or a draft, whose first row is checked. */
sampler_row spl_row_at(const sampler_row *first, size_t index, size_t stride);

/* Fails, saying that the argument with this name is NULL. */
sampler_status spl_chain_fail_null(sampler_chain *chain, const char *name);

/* Makes the failure of a step the chain's. */
sampler_status spl_chain_fail_as_set(sampler_chain *chain, const sampler_set *set);

/*
 * These take a checked row, and on success leave what the stages made of it in `set`. A preview
 * changes no state. A draw puts its token in the set's `choice`, and counts as an attempt.
 */
sampler_status spl_chain_preview(sampler_chain *chain, sampler_set *set, const sampler_row *row);
sampler_status spl_chain_draw(sampler_chain *chain, sampler_set *set, const sampler_row *row,
                              spl_draw_rule rule);

#endif
