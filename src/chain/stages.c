/* A chain's list of stages: adding, finding, removing and printing them. */
#include "base/error.h"
#include "chain/chain.h"
#include "chain/text/parse.h"

#include <string.h>

/* A stage cannot undo accepts that it never saw. */
static sampler_status note_change(sampler_chain *chain, sampler_status status)
{
    if (status != SAMPLER_OK)
        return status;
    chain->values.undoable = 0;
    spl_chain_index_history(chain);
    return SAMPLER_OK;
}

size_t sampler_chain_length(const sampler_chain *chain)
{
    return chain ? spl_group_length(chain->body->state) : 0;
}

sampler_stage *sampler_chain_stage(sampler_chain *chain, size_t index)
{
    return index < sampler_chain_length(chain) ? spl_group_at(chain->body->state, index) : NULL;
}

static bool has_name(const sampler_stage *stage, const void *name)
{
    return strcmp(stage->vtable.name, name) == 0;
}

sampler_stage *sampler_chain_find(sampler_chain *chain, const char *name)
{
    return chain && name ? spl_stage_search(chain->body->state, has_name, name) : NULL;
}

sampler_status sampler_chain_insert(sampler_chain *chain, size_t index, sampler_stage *stage)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (!stage)
        return spl_fail_no_stage(&chain->error);
    return note_change(chain, spl_group_insert(chain->body, index, stage, &chain->error));
}

sampler_status sampler_chain_remove(sampler_chain *chain, size_t index)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (index >= sampler_chain_length(chain))
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "index %zu is past the %zu stages",
                        index, sampler_chain_length(chain));
    sampler_stage_free(spl_group_take(chain->body, index));
    return note_change(chain, SAMPLER_OK);
}

sampler_status sampler_chain_parse(sampler_chain *chain, const char *text)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    size_t old_length = sampler_chain_length(chain);
    sampler_status status = spl_parse_stages(chain->body, text, &chain->error);
    return sampler_chain_length(chain) == old_length ? status : note_change(chain, status);
}

size_t sampler_chain_print(const sampler_chain *chain, char *text, size_t size)
{
    spl_writer writer = spl_writer_start(text, size);
    if (chain)
        spl_group_write_stages(chain->body->state, &writer);
    return writer.length;
}

sampler_status spl_chain_append(sampler_chain *chain, sampler_stage *stage)
{
    return note_change(chain, spl_group_append(chain->body, stage, &chain->error));
}
