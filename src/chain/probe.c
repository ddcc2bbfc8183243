/*
 * A ban can be any stage, a user's own included, so the only way to learn of it is to run the
 * stages. They get a short sparse row in which the token is far ahead. Every truncation keeps such
 * a favourite, and so whatever removes it, or puts it behind, is a ban. The rivals are there for
 * the stages that spare the last live token, as no_repeat_ngram does.
 *
 * The selector does not run. It bans nothing, and adaptive-p would pass over a sure token.
 */
#include "chain/probe.h"

#include "chain/run.h"

/* More than penalties take, and less than the bias of -100 by which OpenAI's clients ban. */
#define FAVOURITES_LEAD 64.0F

void spl_probe_add(spl_probe *probe, sampler_token rival)
{
    for (size_t i = 0; i < probe->count; i++) {
        if (probe->tokens[i] == rival)
            return;
    }
    if (probe->count < SPL_PROBE_TOKENS)
        probe->tokens[probe->count++] = rival;
}

static sampler_status run_probed_stages(sampler_stage *stage, sampler_set *set,
                                        const spl_probe *probe)
{
    const spl_group *group = spl_group_of(stage);
    if (!group || group->protects) {
        bool is_skipped =
            spl_stage_selects(stage) || (probe->skips_constraints && stage->vtable.bypass);
        return is_skipped ? SAMPLER_OK : spl_stage_sample(stage, set);
    }
    for (size_t i = 0; i < spl_group_length(group) && set->choice == SAMPLER_NO_TOKEN; i++) {
        sampler_status status = run_probed_stages(spl_group_at(group, i), set, probe);
        if (status != SAMPLER_OK)
            return status;
    }
    return SAMPLER_OK;
}

sampler_status spl_chain_probe(sampler_chain *chain, const spl_probe *probe)
{
    if ((size_t)probe->tokens[0] >= chain->vocab_size)
        return SAMPLER_ERROR_REJECTED;
    sampler_set *set = spl_chain_scratch(chain);
    if (!set)
        return chain->error.status;

    float logits[SPL_PROBE_TOKENS] = {0};
    for (size_t i = 1; i < probe->count; i++)
        logits[i] = -FAVOURITES_LEAD;
    sampler_row row = {.size = sizeof row,
                       .logits = logits,
                       .count = probe->count,
                       .tokens = probe->tokens,
                       .guidance = logits};
    spl_set_begin(set, chain->values.kernels, spl_chain_step(chain, true), chain->values.seed);
    spl_set_load_row(set, &row);

    sampler_status status = run_probed_stages(chain->body, set, probe);
    if (status == SAMPLER_OK)
        return sampler_set_best(set) == probe->tokens[0] ? SAMPLER_OK : SAMPLER_ERROR_REJECTED;
    if (status == SAMPLER_ERROR_NO_CANDIDATE || status == SAMPLER_ERROR_NEED_FULL_ROW)
        return SAMPLER_ERROR_REJECTED;
    chain->error = set->error;
    return status;
}
