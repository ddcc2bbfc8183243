/* One sparse row from the lists of a tensor-parallel engine's shards. */
#include "base/error.h"
#include "base/numeric.h"
#include "base/subnormals.h"
#include "kernels/types.h"

static sampler_status check_shard(const sampler_shard *shard, const sampler_shard *first,
                                  sampler_error *error)
{
    if (shard->count > 0 && (!shard->logits || !shard->tokens))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "logits or tokens is NULL");
    if (isnan(shard->rest.max))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "rest: max is NaN");
    if (!isnan(shard->rest.log_sum) && !isnan(first->rest.log_sum) &&
        shard->rest.temperature != first->rest.temperature)
        return spl_fail(error, SAMPLER_ERROR_INVALID,
                        "rest: the temperature is not that of shard 0");
    for (size_t i = 0; i < shard->count; i++) {
        if (shard->first < 0 || shard->tokens[i] < 0 || shard->tokens[i] > INT32_MAX - shard->first)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "token %d, counted from %d, is no id",
                            (int)shard->tokens[i], (int)shard->first);
    }
    return SAMPLER_OK;
}

sampler_status sampler_merge_shards(const sampler_shard *shards, size_t count, sampler_type type,
                                    float *logits, sampler_token *tokens, sampler_rest *rest,
                                    sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_status,
                        sampler_merge_shards(shards, count, type, logits, tokens, rest, error));
    if (!shards || count == 0 || !logits || !tokens || !rest)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "there is no shard, or an output is NULL");
    if (type != SAMPLER_F32 && type != SAMPLER_F16 && type != SAMPLER_BF16)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "unknown type %d", (int)type);
    for (size_t i = 0; i < count; i++) {
        if (check_shard(&shards[i], shards, error) != SAMPLER_OK) {
            spl_error_prefix(error, "shard %zu: ", i);
            return SAMPLER_ERROR_INVALID;
        }
    }

    sampler_rest all = {-INFINITY, shards->rest.temperature, -(double)INFINITY, -(double)INFINITY};
    for (const sampler_shard *shard = shards; shard < shards + count; shard++) {
        for (size_t i = 0; i < shard->count; i++) {
            *logits++ = spl_logit_in(shard->logits, type, i);
            *tokens++ = shard->first + shard->tokens[i];
        }
        all.max = fmaxf(all.max, shard->rest.max);
        all.log_sum = spl_add_logs(all.log_sum, shard->rest.log_sum);
        all.raw_log_sum = spl_add_logs(all.raw_log_sum, shard->rest.raw_log_sum);
    }
    *rest = all;
    return SAMPLER_OK;
}
