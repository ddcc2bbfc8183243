#include "chain/run.h"

#include "base/error.h"
#include "set/rest.h"

sampler_status spl_chain_fail_null(sampler_chain *chain, const char *name)
{
    return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "%s is NULL", name);
}

/* ---- Rows ----------------------------------------------------------------------------------- */

sampler_status spl_read_row(sampler_chain *chain, const sampler_row *given, sampler_row *row)
{
    sampler_status status = spl_read_sized(row, sizeof *row, given, "row", &chain->error);
    if (status != SAMPLER_OK)
        return status;
    if (!given)
        return spl_chain_fail_null(chain, "row");
    if (row->type != SAMPLER_F32 && row->type != SAMPLER_F16 && row->type != SAMPLER_BF16)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "row: unknown type %d",
                        (int)row->type);
    if (row->count == 0 && row->rest && row->rest->max > -INFINITY) {
        chain->values.row_flags = 0;
        return spl_fail(&chain->error, SAMPLER_ERROR_NEED_FULL_ROW,
                        "the full row is needed: the list is empty");
    }
    if (row->count == 0) {
        chain->values.row_flags = 0;
        return spl_fail(&chain->error, SAMPLER_ERROR_NO_CANDIDATE,
                        "no candidate: the row is empty");
    }
    if (row->rest && !row->tokens)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "row: only a sparse row has a rest");
    return row->logits ? SAMPLER_OK : spl_chain_fail_null(chain, "logits");
}

sampler_status spl_check_stride(sampler_chain *chain, size_t count, size_t stride)
{
    if (count < 2 || stride <= PTRDIFF_MAX / sizeof(float) / (count - 1))
        return SAMPLER_OK;
    return spl_fail(&chain->error, SAMPLER_ERROR_INVALID,
                    "stride is %zu, too long for %zu rows to fit in memory", stride, count);
}

sampler_row spl_row_at(const sampler_row *first, size_t index, size_t stride)
{
    size_t entries = index * stride;
    sampler_row row = *first;
    if (row.rest)
        row.rest += index;
    row.logits = spl_logits_from(row.logits, row.type, entries);
    if (row.guidance)
        row.guidance = spl_logits_from(row.guidance, row.type, entries);
    if (row.tokens)
        row.tokens += entries;
    return row;
}

/* ---- Running -------------------------------------------------------------------------------- */

/* The row must hold NaN or +infinity for some token of the vocabulary. */
static sampler_status fail_strict(sampler_set *set, const sampler_row *row)
{
    for (size_t i = 0;; i++) {
        float logit = spl_logit_in(row->logits, row->type, i);
        sampler_token token = row->tokens ? row->tokens[i] : (sampler_token)i;
        if (!(logit < INFINITY) && spl_set_has_id(set, token))
            return spl_fail(&set->error, SAMPLER_ERROR_INVALID, "the logit of token %d is %s",
                            (int)token, isnan(logit) ? "NaN" : "+infinity");
    }
}

static sampler_status load_and_run(sampler_chain *chain, sampler_set *set, const sampler_row *row)
{
    spl_set_load_row(set, row);
    if (set->error.status != SAMPLER_OK) {
        spl_error_prefix(&set->error, "row: ");
        return set->error.status;
    }
    if (chain->values.strict && spl_set_row_flags(set))
        return fail_strict(set, row);
    if (chain->values.strict && set->rest.sum_count == 0)
        spl_rest_require_none(set, "whether the row holds NaN");
    if (spl_set_is_empty(set) && !set->lacks_row)
        return spl_fail(&set->error, SAMPLER_ERROR_NO_CANDIDATE,
                        "no candidate: every logit of the row is -infinity%s",
                        spl_set_row_flags(set) & SAMPLER_ROW_NAN ? " or NaN" : "");
    sampler_status status = set->lacks_row ? set->error.status : spl_stage_sample(chain->body, set);
    if (chain->values.review && !set->lacks_row)
        status = chain->values.review(chain, set, row, status);
    return status;
}

sampler_status spl_chain_fail_as_set(sampler_chain *chain, const sampler_set *set)
{
    chain->error = set->error;
    if (set->lacks_row || (set->error.status == SAMPLER_ERROR_NO_CANDIDATE && set->input.tokens)) {
        chain->error.status = SAMPLER_ERROR_NEED_FULL_ROW;
        spl_error_prefix(&chain->error, "the full row is needed: ");
    }
    return chain->error.status;
}

/* Without a rule, the step is a preview. */
static sampler_status run_step(sampler_chain *chain, sampler_set *set, const sampler_row *row,
                               const spl_draw_rule *rule)
{
    spl_set_begin(set, chain->values.kernels, spl_chain_step(chain, !rule), chain->values.seed);
    if (chain->history.index.capacity > 0)
        set->repeat_index = &chain->history.index;
    if (rule)
        set->draw_rule = *rule;

    sampler_status status = load_and_run(chain, set, row);
    chain->values.row_flags = spl_set_row_flags(set);
    if (status == SAMPLER_OK && !rule)
        spl_rest_require_none(set, "every probability");
    else if (status == SAMPLER_OK && set->choice == SAMPLER_NO_TOKEN)
        status = sampler_set_draw(set, NULL);
    return status == SAMPLER_OK && !set->lacks_row ? status : spl_chain_fail_as_set(chain, set);
}

sampler_status spl_chain_preview(sampler_chain *chain, sampler_set *set, const sampler_row *row)
{
    return run_step(chain, set, row, NULL);
}

sampler_status spl_chain_draw(sampler_chain *chain, sampler_set *set, const sampler_row *row,
                              spl_draw_rule rule)
{
    sampler_status status = run_step(chain, set, row, &rule);
    if (status != SAMPLER_OK)
        return status;
    chain->values.attempt++;
    chain->values.has_drawn = true;
    return SAMPLER_OK;
}
