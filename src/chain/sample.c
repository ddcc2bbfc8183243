/* Running a chain over a row. */
#include "base/error.h"
#include "chain/chain.h"
#include "set/set.h"

#include <string.h>

static sampler_status fail_strict(sampler_set *set, const float *logits)
{
    size_t token = 0;
    while (logits[token] < INFINITY)
        token++;
    return spl_fail(&set->error, SAMPLER_ERROR_INVALID, "the logit of token %zu is %s", token,
                    isnan(logits[token]) ? "NaN" : "+infinity");
}

static sampler_status run_stages(sampler_chain *chain, sampler_set *set, const float *logits,
                                 size_t count)
{
    uint32_t flags = spl_set_load_row(set, logits, spl_min(count, chain->vocab_size));
    chain->values.row_flags = flags;
    if (flags && chain->values.strict)
        return fail_strict(set, logits);
    if (sampler_set_max(set) == -INFINITY)
        return spl_fail(&set->error, SAMPLER_ERROR_NO_CANDIDATE,
                        "no candidate: every logit of the row is -infinity%s",
                        flags & SAMPLER_ROW_NAN ? " or NaN" : "");
    return spl_stage_sample(chain->body, set);
}

/* On success, the chain's set holds what the stages left. `out` is only checked. */
static sampler_status run(sampler_chain *chain, const float *logits, size_t count, const void *out,
                          const char *out_name, bool preview)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (count == 0) {
        chain->values.row_flags = 0;
        return spl_fail(&chain->error, SAMPLER_ERROR_NO_CANDIDATE,
                        "no candidate: the row is empty");
    }
    if (!logits || !out)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "%s is NULL",
                        logits ? out_name : "logits");
    sampler_status status = spl_chain_need_workspace(chain);
    if (status != SAMPLER_OK)
        return status;

    sampler_set *set = &chain->workspace->set;
    sampler_step step = {
        .history = spl_history_view(&chain->history),
        .vocab_size = chain->vocab_size,
        .position = chain->values.position,
        .attempt = chain->values.attempt,
        .preview = preview,
    };
    spl_set_begin(set, chain->values.kernels, step, chain->values.seed);
    status = run_stages(chain, set, logits, count);
    if (status != SAMPLER_OK)
        chain->error = set->error;
    return status;
}

sampler_status sampler_chain_sample(sampler_chain *chain, const float *logits, size_t count,
                                    sampler_token *token)
{
    sampler_status status = run(chain, logits, count, token, "token", false);
    if (status != SAMPLER_OK)
        return status;

    sampler_set *set = &chain->workspace->set;
    if (set->choice == SAMPLER_NO_TOKEN)
        sampler_set_draw(set, NULL);
    *token = set->choice;
    chain->values.attempt++;
    return SAMPLER_OK;
}

sampler_status sampler_chain_probs(sampler_chain *chain, const float *logits, size_t count,
                                   float *probs)
{
    sampler_status status = run(chain, logits, count, probs, "probs", true);
    if (status != SAMPLER_OK)
        return status;

    sampler_view view = sampler_set_softmax(&chain->workspace->set);
    memset(probs, 0, count * sizeof *probs);
    for (size_t i = 0; i < view.count; i++)
        probs[view.tokens[i]] = view.probs[i];
    return SAMPLER_OK;
}

sampler_status sampler_chain_candidates(sampler_chain *chain, const float *logits, size_t count,
                                        sampler_candidate *candidates, size_t capacity,
                                        size_t *survivors)
{
    const void *out = capacity > 0 ? (void *)candidates : survivors;
    const char *out_name = capacity > 0 ? "candidates" : "survivors";
    sampler_status status = run(chain, logits, count, out, out_name, true);
    if (status != SAMPLER_OK)
        return status;

    sampler_set *set = &chain->workspace->set;
    if (survivors)
        *survivors = sampler_set_count(set);
    sampler_view best = spl_set_with_probs(set, sampler_set_peek(set, capacity));
    for (size_t i = 0; i < best.count; i++)
        candidates[i] = (sampler_candidate){best.tokens[i], best.logits[i], best.probs[i]};
    return SAMPLER_OK;
}

uint32_t sampler_chain_row_flags(const sampler_chain *chain)
{
    return chain ? chain->values.row_flags : 0;
}
