#include "reply/loop_escape.h"

#include "chain/reasoning_stage.h"

static bool close_reasoning(sampler_reply *reply)
{
    const sampler_stage *stage = sampler_chain_find(reply->chain, "reasoning_budget");
    spl_budget *budget = stage ? spl_budget_of(stage) : NULL;
    if (budget)
        spl_budget_withdraw(budget);
    return budget != NULL;
}

static sampler_status start_ending(sampler_reply *reply)
{
    size_t least = 0;
    sampler_status status = sampler_chain_least_budget(reply->chain, &least);
    if (status == SAMPLER_OK)
        status = sampler_chain_finish_within(reply->chain, least);
    reply->progress.is_ending = status == SAMPLER_OK;
    return status;
}

sampler_status spl_escape_loop(sampler_reply *reply, bool *goes_on)
{
    uint32_t flags = reply->settings.flags;
    bool is_closing = flags & SAMPLER_REPLY_LOOP_CLOSES_REASONING &&
                      reply->parser.place == SPL_IN_REASONING && close_reasoning(reply);
    if (!is_closing && !reply->progress.is_ending && flags & SAMPLER_REPLY_LOOP_STARTS_ENDING &&
        start_ending(reply) == SAMPLER_ERROR_NO_MEMORY)
        return SAMPLER_ERROR_NO_MEMORY;
    *goes_on = is_closing || reply->progress.is_ending;
    return SAMPLER_OK;
}
