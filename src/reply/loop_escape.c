#include "reply/loop_escape.h"

static sampler_status set_reasoning_budget(sampler_reply *reply, double budget)
{
    sampler_stage *stage = sampler_chain_find(reply->chain, "reasoning_budget");
    return stage ? sampler_stage_set(stage, "budget", budget, NULL) : SAMPLER_ERROR_UNSUPPORTED;
}

/* A budget of nothing has run out, so the stage forces the closing mark. */
static bool close_reasoning(sampler_reply *reply)
{
    spl_reply_progress *progress = &reply->progress;
    const sampler_stage *stage = sampler_chain_find(reply->chain, "reasoning_budget");
    if (stage && !progress->is_closing)
        progress->is_closing =
            sampler_stage_get(stage, "budget", &progress->former_budget, NULL) == SAMPLER_OK &&
            set_reasoning_budget(reply, 0) == SAMPLER_OK;
    return progress->is_closing;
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

void spl_undo_loop_escape(sampler_reply *reply)
{
    if (reply->progress.is_closing)
        set_reasoning_budget(reply, reply->progress.former_budget);
}
