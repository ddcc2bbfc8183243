/* A text that the prompt already holds, and that a chain's grammars count as read. */
#include "base/error.h"
#include "chain/matchers.h"
#include "chain/reasoning_stage.h"
#include "chain/run.h"
#include "grammar/start.h"

static sampler_status prepare_prefill(sampler_stage *stage, sampler_matcher *matcher, void *text)
{
    (void)stage;
    return spl_matcher_prepare_prefill(matcher, *(const sampler_text *)text);
}

static sampler_status commit_prefill(sampler_stage *stage, sampler_matcher *matcher, void *unused)
{
    (void)unused;
    spl_matcher_commit_prefill(matcher);

    /* The text may have opened or closed the reasoning, with no token for the budget to see. */
    if (spl_budget_guide(stage))
        sampler_stage_set(stage, "started", spl_matcher_is_reasoning(matcher), NULL);
    return SAMPLER_OK;
}

sampler_status sampler_chain_prefill(sampler_chain *chain, sampler_text text)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (text.length > 0 && !text.bytes)
        return spl_chain_fail_null(chain, "text");
    if (chain->values.position > 0 || chain->values.is_healed)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID,
                        "a prefill must come before healing, and before any accept");
    if (!spl_buffer_reserve(&chain->prefill, &chain->allocator, text.length))
        return spl_fail_memory(&chain->error);
    if (spl_chain_visit_matchers(chain, prepare_prefill, &text) != SAMPLER_OK)
        return chain->error.status;

    spl_chain_visit_matchers(chain, commit_prefill, NULL);
    chain->prefill.size = 0;
    spl_buffer_append(&chain->prefill, &chain->allocator, text.bytes, text.length);
    return SAMPLER_OK;
}
