/*
 * Final figures come from the set as the stages left it. For raw ones the row is then loaded again,
 * so that asking for them cannot change the draw.
 *
 * Beside a rest (set/rest.h) a choice must be certain, but a figure need only be as good as the
 * engine's own sum. So these take the middle of the bounds on the mass, if those are close.
 */
#include "chain/report.h"

#include "base/error.h"
#include "set/mass.h"
#include "set/rest.h"

/* ---- The request ---------------------------------------------------------------------------- */

static sampler_status check_named(sampler_chain *chain, const sampler_logprob *named, size_t count)
{
    for (size_t i = 0; named && i < count; i++) {
        if (spl_check_token(named[i].token, chain->vocab_size, &chain->error) != SAMPLER_OK) {
            spl_error_prefix(&chain->error, "options: ");
            return chain->error.status;
        }
    }
    return SAMPLER_OK;
}

sampler_status spl_read_report_request(sampler_chain *chain, const sampler_sample_options *given,
                                       const sampler_result *result, size_t draws,
                                       sampler_sample_options *options)
{
    sampler_error *error = &chain->error;
    if (spl_read_sized(options, sizeof *options, given, "options", error) != SAMPLER_OK ||
        check_named(chain, options->named_raw, draws * options->named_count) != SAMPLER_OK ||
        check_named(chain, options->named_final, draws * options->named_count) != SAMPLER_OK)
        return error->status;
    if (options->random && !(*options->random >= 0 && *options->random < 1))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "random must be at least 0 and below 1");
    if (!result)
        return spl_chain_fail_null(chain, "result");
    if (result->size < offsetof(sampler_result, token) + sizeof result->token)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "result: set size to its sizeof");
    return SAMPLER_OK;
}

bool spl_report_reloads_row(const sampler_sample_options *options)
{
    return options->raw_logprob || (options->top_raw && options->top_count > 0) ||
           (options->named_raw && options->named_count > 0) || options->entropy ||
           options->allowed_mass;
}

/* ---- Log-probabilities ---------------------------------------------------------------------- */

static double estimate_log_total(sampler_set *set)
{
    enum { PARTS = 1000 };
    spl_mass_bounds mass = spl_set_mass_with_rest(set);
    if (mass.doubt > mass.known / PARTS)
        spl_rest_require_none(set, "the sum, for log-probabilities");
    return spl_log_total_of(mass.known + mass.doubt / 2);
}

static float logprob_of(sampler_set *set, sampler_token token)
{
    float logit = sampler_set_get(set, token);
    if (logit == -INFINITY)
        return logit;
    return spl_saturate(spl_logit_gap(logit, sampler_set_max(set)) - estimate_log_total(set));
}

/* Lists the best tokens, up to the first that has no probability because +infinity has it all. */
static size_t list_top_logprobs(sampler_set *set, sampler_logprob *top, size_t capacity)
{
    if (!top || capacity == 0)
        return 0;
    float max = sampler_set_max(set);
    double log_total = estimate_log_total(set);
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

static void fill_named(sampler_set *set, sampler_logprob *named, size_t count)
{
    for (size_t i = 0; named && i < count; i++)
        named[i].logprob = logprob_of(set, named[i].token);
}

static size_t rank_of(sampler_set *set, sampler_token token)
{
    float logit = sampler_set_get(set, token);
    if (logit == -INFINITY)
        return set->limit;
    spl_rest_require_below(set, logit, "the token's rank");
    return set->kernels->row_count(&set->row, logit);
}

/* ---- The mass that the grammars allow ------------------------------------------------------- */

static sampler_status run_grammars(sampler_stage *stage, sampler_set *set)
{
    sampler_status status = SAMPLER_OK;
    const spl_group *group = spl_group_of(stage);
    for (size_t i = 0; group && i < spl_group_length(group) && status == SAMPLER_OK; i++)
        status = run_grammars(spl_group_at(group, i), set);
    return spl_stage_is_grammar(stage) ? stage->vtable.sample(stage->state, set) : status;
}

static double allowed_mass(sampler_chain *chain, sampler_set *set)
{
    float max = sampler_set_max(set);
    double log_total = estimate_log_total(set);
    set->step.preview = true;
    if (run_grammars(chain->body, set) != SAMPLER_OK || spl_set_is_empty(set))
        return 0;
    double log_allowed = spl_logit_gap(sampler_set_max(set), max) + estimate_log_total(set);
    return fmin(spl_exp(log_allowed - log_total), 1);
}

/* ---- The report ----------------------------------------------------------------------------- */

static void report_raw(sampler_chain *chain, sampler_set *set,
                       const sampler_sample_options *options, sampler_result *result)
{
    /* It goes first, since it leaves the sum known. */
    if (options->entropy)
        result->entropy = sampler_set_entropy(set);
    if (options->raw_logprob) {
        result->raw_logprob = logprob_of(set, result->token);
        result->rank = rank_of(set, result->token);
    }
    fill_named(set, options->named_raw, options->named_count);
    result->top_raw_count = list_top_logprobs(set, options->top_raw, options->top_count);
    if (options->allowed_mass)
        result->allowed_mass = allowed_mass(chain, set);
}

static sampler_logprob *part_of_list(sampler_logprob *list, size_t count, size_t index)
{
    return list ? list + index * count : NULL;
}

sampler_status spl_report_draw(sampler_chain *chain, sampler_set *set, const sampler_row *row,
                               sampler_sample_options options, sampler_result *results,
                               size_t index)
{
    options.top_raw = part_of_list(options.top_raw, options.top_count, index);
    options.top_final = part_of_list(options.top_final, options.top_count, index);
    options.named_raw = part_of_list(options.named_raw, options.named_count, index);
    options.named_final = part_of_list(options.named_final, options.named_count, index);
    sampler_result found = {
        .size = results->size,
        .token = set->choice,
        .raw_logprob = NAN,
        .final_logprob = options.final_logprob ? logprob_of(set, set->choice) : NAN,
        .entropy = (double)NAN,
        .allowed_mass = (double)NAN,
    };
    fill_named(set, options.named_final, options.named_count);
    found.top_final_count = list_top_logprobs(set, options.top_final, options.top_count);
    if (spl_report_reloads_row(&options) && !set->lacks_row) {
        spl_set_reload_row(set, row);
        report_raw(chain, set, &options, &found);
    }
    if (set->error.status != SAMPLER_OK)
        return spl_chain_fail_as_set(chain, set);
    memcpy((char *)results + index * found.size, &found, spl_min(found.size, sizeof found));
    return SAMPLER_OK;
}
