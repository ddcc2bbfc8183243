/*
 * Running one stage on an array that the caller owns. The array is copied into a set, the stage
 * runs as it would in a chain, and the live tokens are written back only if it succeeds.
 */
#include "base/error.h"
#include "base/memory.h"
#include "base/subnormals.h"
#include "set/set.h"
#include "set/sort.h"
#include "stage/stage.h"

#include <string.h>

/* Checks the array's ids, and finds the number that they all lie below. */
static sampler_status measure_array(const sampler_array *array, size_t vocab_size, size_t *limit,
                                    sampler_error *error)
{
    if (!array || (array->count > 0 && !array->logits))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the array or its logits are NULL");
    if (array->count == 0)
        return spl_fail(error, SAMPLER_ERROR_NO_CANDIDATE, "no candidate: the array is empty");
    sampler_status status = spl_check_tokens(array->tokens, array->count,
                                             vocab_size ? vocab_size : SAMPLER_MAX_VOCAB, error);
    if (status != SAMPLER_OK)
        return status;

    for (size_t i = 0; i < array->count; i++)
        *limit = spl_max(*limit, (size_t)array->tokens[i] + 1);
    if (array->count > *limit)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "a token appears twice in the array");
    return SAMPLER_OK;
}

/* Gives the caller's entries their new logits, in the caller's order, and drops the dead ones. */
static void store_in_place(sampler_set *set, sampler_array *array)
{
    sampler_view view = sampler_set_read(set);
    float *logit_of = spl_set_borrow_floats(set);
    for (size_t i = 0; i < array->count; i++)
        logit_of[array->tokens[i]] = -INFINITY;
    for (size_t i = 0; i < view.count; i++)
        logit_of[view.tokens[i]] = view.logits[i];

    size_t kept = 0;
    for (size_t i = 0; i < array->count; i++) {
        sampler_token token = array->tokens[i];
        array->tokens[kept] = token;
        array->logits[kept] = logit_of[token];
        kept += logit_of[token] > -INFINITY;
    }
    array->count = kept;
    array->sorted = spl_in_rank_order((spl_pairs){array->tokens, array->logits}, kept);
}

/* Every live token is one of the array's (see spl_set_admits), so they all fit. */
static void store(sampler_set *set, sampler_array *array)
{
    sampler_view view = sampler_set_read(set);
    if (!view.sorted || set->sorted_unasked) {
        store_in_place(set, array);
        return;
    }
    memcpy(array->tokens, view.tokens, view.count * sizeof *view.tokens);
    memcpy(array->logits, view.logits, view.count * sizeof *view.logits);
    array->count = view.count;
    array->sorted = true;
}

static sampler_status run_on_array(sampler_stage *stage, sampler_array *array, size_t limit,
                                   const sampler_apply_options *options, sampler_set *set)
{
    sampler_step step = {
        .history = options->history,
        .vocab_size = stage->vocab_size ? stage->vocab_size : limit,
        .position = options->position,
    };
    spl_set_begin(set, spl_kernels_best(), step, options->seed);
    if (limit > set->capacity)
        return spl_fail(&set->error, SAMPLER_ERROR_INVALID,
                        "token %zu is outside the workspace's vocabulary of %zu", limit - 1,
                        set->capacity);

    spl_set_load_array(set, array, limit);
    if (set->error.status != SAMPLER_OK)
        return set->error.status;
    if (sampler_set_max(set) == -INFINITY)
        return sampler_set_fail(set, SAMPLER_ERROR_NO_CANDIDATE,
                                "no candidate: every logit is -infinity or NaN");

    sampler_status status = spl_stage_sample(stage, set);
    if (status == SAMPLER_OK && spl_stage_selects(stage) && set->choice == SAMPLER_NO_TOKEN)
        status = sampler_set_draw(set, NULL);
    if (status == SAMPLER_OK)
        store(set, array);
    return status;
}

sampler_status sampler_stage_apply(sampler_stage *stage, sampler_array *array,
                                   const sampler_apply_options *options, sampler_token *token,
                                   sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_stage_apply(stage, array, options, token, error));
    if (!stage)
        return spl_fail_no_stage(error);
    sampler_apply_options given;
    size_t limit = 0;
    sampler_status status = spl_read_sized(&given, sizeof given, options, "options", error);
    if (status == SAMPLER_OK)
        status = measure_array(array, stage->vocab_size, &limit, error);
    if (status != SAMPLER_OK)
        return status;
    if (given.history.count > 0 && !given.history.tokens)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the history's tokens are NULL");
    if (given.history.count > SAMPLER_MAX_HISTORY)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "the history is longer than %d tokens",
                        SAMPLER_MAX_HISTORY);

    sampler_workspace *workspace = given.workspace;
    if (!workspace)
        workspace = sampler_workspace_new(limit, &stage->allocator, error);
    if (!workspace)
        return SAMPLER_ERROR_NO_MEMORY;

    status = run_on_array(stage, array, limit, &given, &workspace->set);
    if (status == SAMPLER_OK && token)
        *token = workspace->set.choice;
    if (status != SAMPLER_OK && error)
        *error = workspace->set.error;
    if (!given.workspace)
        sampler_workspace_free(workspace);
    return status;
}

static sampler_status sort_and_softmax(void *probs, sampler_set *set)
{
    sampler_view view = sampler_set_sort(set);
    if (probs)
        memcpy(probs, sampler_set_softmax(set).probs, view.count * sizeof(float));
    return SAMPLER_OK;
}

sampler_status sampler_array_softmax(sampler_array *array, float *probs,
                                     sampler_workspace *workspace, sampler_error *error)
{
    sampler_stage stage = {.vtable = {.name = "softmax", .sample = sort_and_softmax}};
    stage.state = probs;
    spl_allocator_init(&stage.allocator, NULL, NULL);
    sampler_apply_options options = {.size = sizeof options, .workspace = workspace};
    return sampler_stage_apply(&stage, array, &options, NULL, error);
}
