/* The distribution that the next sample would draw from. */
#include "base/subnormals.h"
#include "chain/run.h"

/* Returns the set that the stages left, or NULL with the chain's error. `out` is only checked. */
static sampler_set *preview_row(sampler_chain *chain, const sampler_row *given, const void *out,
                                const char *out_name)
{
    sampler_row row;
    if (spl_read_row(chain, given, &row) != SAMPLER_OK)
        return NULL;
    if (!out) {
        spl_chain_fail_null(chain, out_name);
        return NULL;
    }
    sampler_set *set = spl_chain_scratch(chain);
    return set && spl_chain_preview(chain, set, &row) == SAMPLER_OK ? set : NULL;
}

static void spread_probs(sampler_view view, float *by_id)
{
    for (size_t i = 0; i < view.count; i++)
        by_id[view.tokens[i]] = view.probs[i];
}

/* Only the ids that the row lists are cleared, so the size of the vocabulary costs nothing. */
static void write_sparse_probs(sampler_set *set, sampler_view view, float *probs)
{
    const sampler_token *tokens = set->input.tokens;
    float *by_id = spl_set_borrow_logits(set);
    for (size_t i = 0; i < set->input.count; i++) {
        if (spl_set_has_id(set, tokens[i]))
            by_id[tokens[i]] = 0;
    }
    spread_probs(view, by_id);
    for (size_t i = 0; i < set->input.count; i++)
        probs[i] = spl_set_has_id(set, tokens[i]) ? by_id[tokens[i]] : 0;
}

sampler_status sampler_chain_probs_row(sampler_chain *chain, const sampler_row *row, float *probs)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_chain_probs_row(chain, row, probs));
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_set *set = preview_row(chain, row, probs, "probs");
    if (!set)
        return chain->error.status;

    sampler_view view = sampler_set_softmax(set);
    if (set->input.tokens) {
        write_sparse_probs(set, view, probs);
    } else {
        memset(probs, 0, set->input.count * sizeof *probs);
        spread_probs(view, probs);
    }
    return SAMPLER_OK;
}

sampler_status sampler_chain_candidates_row(sampler_chain *chain, const sampler_row *row,
                                            sampler_candidate *candidates, size_t capacity,
                                            size_t *survivors)
{
    SPL_KEEP_SUBNORMALS(sampler_status,
                        sampler_chain_candidates_row(chain, row, candidates, capacity, survivors));
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_set *set = capacity > 0 ? preview_row(chain, row, candidates, "candidates")
                                    : preview_row(chain, row, survivors, "survivors");
    if (!set)
        return chain->error.status;

    if (survivors)
        *survivors = sampler_set_count(set);
    sampler_view best = spl_set_with_probs(set, sampler_set_peek(set, capacity));
    for (size_t i = 0; i < best.count; i++)
        candidates[i] = (sampler_candidate){best.tokens[i], best.logits[i], best.probs[i]};
    return SAMPLER_OK;
}

sampler_status sampler_chain_probs(sampler_chain *chain, const float *logits, size_t count,
                                   float *probs)
{
    sampler_row row = spl_float_row(logits, count);
    return sampler_chain_probs_row(chain, &row, probs);
}

sampler_status sampler_chain_candidates(sampler_chain *chain, const float *logits, size_t count,
                                        sampler_candidate *candidates, size_t capacity,
                                        size_t *survivors)
{
    sampler_row row = spl_float_row(logits, count);
    return sampler_chain_candidates_row(chain, &row, candidates, capacity, survivors);
}
