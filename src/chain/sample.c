/* Drawing a token from one row, with the log-probabilities that the caller asks for. */
#include "base/error.h"
#include "base/subnormals.h"
#include "chain/run.h"

/* ---- Log-probabilities ---------------------------------------------------------------------- */

/* Lists the best tokens, up to the first that has no probability because +infinity has it all. */
static size_t list_top_logprobs(sampler_set *set, sampler_logprob *top, size_t capacity)
{
    if (!top || capacity == 0)
        return 0;
    float max = sampler_set_max(set);
    double log_total = sampler_set_log_total(set);
    sampler_view best = sampler_set_peek(set, capacity);

    size_t count = 0;
    for (; count < best.count; count++) {
        double logprob = spl_logit_gap(best.logits[count], max) - log_total;
        if (logprob == -(double)INFINITY)
            break;
        top[count] = (sampler_logprob){best.tokens[count], spl_saturate(logprob)};
    }
    return count;
}

static void report_final(sampler_set *set, const sampler_sample_options *options,
                         sampler_result *result)
{
    if (options->final_logprob)
        result->final_logprob = spl_saturate(sampler_set_log_prob(set, result->token));
    result->top_final_count = list_top_logprobs(set, options->top_final, options->top_count);
}

static bool wants_raw(const sampler_sample_options *options)
{
    return options->raw_logprob || (options->top_raw && options->top_count > 0);
}

/* The row is loaded again, so that the draw stays just what it is without this. */
static void report_raw(sampler_set *set, const sampler_row *row,
                       const sampler_sample_options *options, sampler_result *result)
{
    if (!wants_raw(options))
        return;
    spl_set_reload_row(set, row);
    if (options->raw_logprob) {
        float logit = sampler_set_get(set, result->token);
        result->raw_logprob = spl_saturate(sampler_set_log_prob(set, result->token));
        result->rank = logit > -INFINITY ? set->kernels->row_count(&set->row, logit) : set->limit;
    }
    result->top_raw_count = list_top_logprobs(set, options->top_raw, options->top_count);
}

/* ---- The calls ------------------------------------------------------------------------------ */

static sampler_status read_sample_options(sampler_chain *chain, const sampler_sample_options *given,
                                          sampler_sample_options *options)
{
    sampler_status status =
        spl_read_sized(options, sizeof *options, given, "options", &chain->error);
    if (status != SAMPLER_OK || !options->random || (*options->random >= 0 && *options->random < 1))
        return status;
    return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "random must be at least 0 and below 1");
}

static sampler_status check_result(sampler_chain *chain, const sampler_result *result)
{
    if (!result)
        return spl_chain_fail_null(chain, "result");
    if (result->size < offsetof(sampler_result, token) + sizeof result->token)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "result: set size to its sizeof");
    return SAMPLER_OK;
}

sampler_status sampler_chain_sample_row(sampler_chain *chain, const sampler_row *row,
                                        const sampler_sample_options *options,
                                        sampler_result *result)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_chain_sample_row(chain, row, options, result));
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_row checked;
    sampler_sample_options wanted;
    if (spl_read_row(chain, row, &checked) != SAMPLER_OK ||
        read_sample_options(chain, options, &wanted) != SAMPLER_OK ||
        check_result(chain, result) != SAMPLER_OK)
        return chain->error.status;

    sampler_set *set = spl_chain_scratch(chain);
    spl_draw_rule rule = {.random = wanted.random, .reloads_row = wants_raw(&wanted)};
    if (!set || spl_chain_draw(chain, set, &checked, rule) != SAMPLER_OK)
        return chain->error.status;

    sampler_result found = {
        .size = result->size,
        .token = set->choice,
        .raw_logprob = NAN,
        .final_logprob = NAN,
    };
    report_final(set, &wanted, &found);
    report_raw(set, &checked, &wanted, &found);
    memcpy(result, &found, spl_min(found.size, sizeof found));
    return SAMPLER_OK;
}

sampler_status sampler_chain_sample(sampler_chain *chain, const float *logits, size_t count,
                                    sampler_token *token)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_chain_sample(chain, logits, count, token));
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_row given = spl_float_row(logits, count);
    sampler_row row;
    if (spl_read_row(chain, &given, &row) != SAMPLER_OK)
        return chain->error.status;
    if (!token)
        return spl_chain_fail_null(chain, "token");

    sampler_set *set = spl_chain_scratch(chain);
    if (!set || spl_chain_draw(chain, set, &row, (spl_draw_rule){0}) != SAMPLER_OK)
        return chain->error.status;
    *token = set->choice;
    return SAMPLER_OK;
}

uint32_t sampler_chain_row_flags(const sampler_chain *chain)
{
    return chain ? chain->values.row_flags : 0;
}
