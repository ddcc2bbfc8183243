/* Giving a stage a new list between steps. */
#include "base/error.h"
#include "base/subnormals.h"
#include "samplers/builtin.h"
#include "stage/group.h"

static sampler_status replace_only_list(sampler_stage *stage, spl_items items, bool are_sequences,
                                        sampler_error *error)
{
    spl_group *group = spl_group_of(stage);
    if (group && group->protects && !are_sequences)
        return spl_group_protect(group, items.tokens, items.count, error);

    spl_builtin *builtin = spl_builtin_of(stage);
    size_t lists = builtin ? spl_kind_list_count(builtin->kind) : 0;
    if (lists > 1)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "its lists cannot be replaced");
    if (lists == 0 || (are_sequences && !builtin->kind->lists[0].type->has_sequences))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "has no list of %s",
                        are_sequences ? "sequences" : "tokens");
    return spl_builtin_set_list(builtin, 0, items, error);
}

static sampler_status set_stage_list(sampler_stage *stage, spl_items items, bool are_sequences,
                                     sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_status, set_stage_list(stage, items, are_sequences, error));
    if (!stage)
        return spl_fail_no_stage(error);
    sampler_status status = replace_only_list(stage, items, are_sequences, error);
    if (status != SAMPLER_OK)
        spl_error_prefix(error, "%.60s: ", stage->vtable.name);
    return status;
}

sampler_status sampler_stage_set_tokens(sampler_stage *stage, const sampler_token *tokens,
                                        const float *amounts, size_t count, sampler_error *error)
{
    spl_items items = {.tokens = tokens, .amounts = amounts, .count = count};
    return set_stage_list(stage, items, false, error);
}

sampler_status sampler_stage_set_sequences(sampler_stage *stage, const sampler_sequence *sequences,
                                           size_t count, sampler_error *error)
{
    spl_items items = {.sequences = sequences, .count = count};
    return set_stage_list(stage, items, true, error);
}
