/* Drawing a token from one row, with the log-probabilities that the caller asks for. */
#include "base/error.h"
#include "base/subnormals.h"
#include "chain/report.h"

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
        spl_read_report_request(chain, options, result, 1, &wanted) != SAMPLER_OK)
        return chain->error.status;

    uint64_t attempt = chain->values.attempt;
    sampler_set *set = spl_chain_scratch(chain);
    spl_draw_rule rule = {.random = wanted.random, .reloads_row = spl_report_reloads_row(&wanted)};
    if (!set || spl_chain_draw(chain, set, &checked, rule) != SAMPLER_OK)
        return chain->error.status;
    if (spl_report_draw(chain, set, &checked, wanted, result, 0) == SAMPLER_OK)
        return SAMPLER_OK;

    /* The full row then gives this very draw again. */
    chain->values.attempt = attempt;
    return chain->error.status;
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
