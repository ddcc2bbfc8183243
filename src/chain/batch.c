/* Sampling many sequences in one call. Rows share nothing but the workspace. */
#include "base/subnormals.h"
#include "chain/run.h"

typedef struct batch_layout {
    const sampler_row *first;
    size_t count, stride;
    sampler_workspace *workspace;
} batch_layout;

static sampler_set *scratch_in_batch(sampler_chain *chain, sampler_workspace *shared)
{
    if (!shared)
        return spl_chain_scratch(chain);
    return spl_chain_check_workspace(chain, shared) == SAMPLER_OK ? &shared->set : NULL;
}

/* Every row checks the whole call, so that each chain has a message for its own status. */
static sampler_status sample_in_batch(sampler_chain *chain, const batch_layout *batch, size_t index,
                                      sampler_token *token)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (!token)
        return spl_chain_fail_null(chain, "tokens");
    sampler_row first;
    if (spl_read_row(chain, batch->first, &first) != SAMPLER_OK ||
        spl_check_stride(chain, batch->count, batch->stride) != SAMPLER_OK)
        return chain->error.status;

    sampler_row row = spl_row_at(&first, index, batch->stride);
    sampler_set *set = scratch_in_batch(chain, batch->workspace);
    if (!set || spl_chain_draw(chain, set, &row, (spl_draw_rule){0}) != SAMPLER_OK)
        return chain->error.status;
    *token = set->choice;
    return SAMPLER_OK;
}

sampler_status sampler_batch_sample(sampler_chain *const *chains, size_t count,
                                    const sampler_row *first, size_t stride,
                                    sampler_workspace *workspace, sampler_token *tokens,
                                    sampler_status *statuses)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_batch_sample(chains, count, first, stride,
                                                             workspace, tokens, statuses));
    batch_layout batch = {first, count, stride, workspace};
    sampler_status first_failure = SAMPLER_OK;
    for (size_t i = 0; i < count; i++) {
        sampler_token *token = tokens ? tokens + i : NULL;
        if (token)
            *token = SAMPLER_NO_TOKEN;
        sampler_status status = sample_in_batch(chains ? chains[i] : NULL, &batch, i, token);
        if (statuses)
            statuses[i] = status;
        if (first_failure == SAMPLER_OK)
            first_failure = status;
    }
    return first_failure;
}
