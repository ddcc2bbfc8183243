/*
 * Ending a matcher's output within a budget of tokens. This is the overview of the folder.
 *
 * Every state has a *plan*: tokens that complete it (plan.c), which spell a text of the least
 * *distance* (distance.c, search.c). A budget is accepted if the present plan fits in it. From then
 * on a token is allowed only if the plan after it fits in what is left (sieve.c). The first token
 * of the present plan always qualifies, so the output cannot be cornered.
 *
 * Most steps need none of that. While the budget is above the state's *ceiling* (ceiling.c), it is
 * *ample*, and the plain mask stands. Where items or keys must differ, guarded.c amends the plans.
 */
#include "ending/deadline.h"

#include "base/error.h"
#include "ending/ceiling.h"
#include "ending/guarded.h"
#include "ending/plan.h"
#include "ending/sieve.h"

/* NULL on failure. */
static spl_gauge *gauge_of(sampler_matcher *matcher)
{
    spl_gauge *gauge = spl_gauge_for(matcher->grammar, &matcher->end_tokens);
    return gauge && (gauge->has_settled || spl_settle_distances(gauge)) ? gauge : NULL;
}

/* ---- What the matcher calls ----------------------------------------------------------------- */

/* A budget that is more than any plan needs, but that an endless one does not fit. */
static spl_length as_budget(size_t tokens)
{
    return spl_shorter(tokens, SPL_ENDLESS - 1);
}

/*
 * Tokens that bypass the grammar, new end tokens or a rollback to before the deadline was set can
 * leave a state whose plan does not fit. The output then ends late, but as soon as the plan can.
 */
static spl_length budget_in_force(spl_gauge *gauge, spl_term state, size_t left)
{
    spl_length budget = as_budget(left);
    spl_length needed = spl_tokens_needed(gauge, state, budget);
    return spl_longer(budget, needed == SPL_ENDLESS ? 1 : needed);
}

/* Later steps in this state then need no turn while the budget is ample. */
static spl_length publish_ample_budget(spl_gauge *gauge, spl_term state)
{
    spl_length ample = spl_ample_budget(gauge, state);
    spl_publish_ample_budget(gauge->grammar, state, &gauge->own_end_tokens, ample);
    return ample;
}

static bool admits_step(sampler_matcher *matcher, spl_term from, spl_term to, size_t left)
{
    spl_gauge *gauge = gauge_of(matcher);
    if (gauge && matcher->guard)
        return spl_guarded_admits(gauge, matcher->guard, from, matcher->trail.ahead.token,
                                  as_budget(left));
    if (!gauge || publish_ample_budget(gauge, from) <= as_budget(left))
        return gauge != NULL;
    spl_length room = budget_in_force(gauge, from, left) - 1;
    return spl_tokens_needed(gauge, to, room) <= room;
}

static bool narrow_mask(sampler_matcher *matcher, spl_term state, size_t left, spl_token_mask mask)
{
    spl_gauge *gauge = gauge_of(matcher);
    if (gauge && matcher->guard)
        return spl_guarded_narrow(gauge, matcher->guard, state, as_budget(left), mask);
    if (!gauge || publish_ample_budget(gauge, state) <= as_budget(left))
        return false;
    spl_length budget = budget_in_force(gauge, state, left);
    return spl_terms_ok(gauge->terms) && spl_sieve_mask(gauge, state, budget, mask);
}

/* ---- What the host calls -------------------------------------------------------------------- */

typedef struct budget_query {
    spl_length offered;
    spl_length needed; /* the least budget, unless that is below `offered` */
} budget_query;

static void find_needed(sampler_matcher *matcher, spl_term state, void *context)
{
    budget_query *query = context;
    spl_gauge *gauge = gauge_of(matcher);
    if (!gauge)
        return;
    query->needed = matcher->guard
                        ? spl_guarded_tokens_needed(gauge, matcher->guard, state, query->offered)
                        : spl_tokens_needed(gauge, state, query->offered);

    /* The first ceiling covers the whole grammar, and is better paid for here than in a step. */
    if (query->needed <= query->offered)
        spl_ample_budget(gauge, state);
}

static sampler_status answer_query(sampler_matcher *matcher, budget_query *query)
{
    if (matcher->grammar->vocab->end_tokens.size == 0 && matcher->end_tokens.size == 0)
        return spl_fail(&matcher->error, SAMPLER_ERROR_UNSUPPORTED,
                        "the output cannot end: there is no end token");
    if (sampler_matcher_has_ended(matcher))
        return SAMPLER_OK;
    sampler_status status = spl_matcher_ask(matcher, find_needed, query);
    if (status != SAMPLER_OK || query->needed < spl_shorter(SIZE_MAX, SPL_ENDLESS))
        return status;
    return spl_fail(&matcher->error, SAMPLER_ERROR_NO_CANDIDATE,
                    "no ending was found that the vocabulary can spell in under 2^32 tokens");
}

sampler_status sampler_matcher_least_budget(sampler_matcher *matcher, size_t *tokens)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    if (!tokens)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "tokens is NULL");
    budget_query query = {0};
    sampler_status status = answer_query(matcher, &query);
    if (status == SAMPLER_OK)
        *tokens = (size_t)query.needed;
    return status;
}

static void set_deadline(sampler_matcher *matcher, size_t last_length)
{
    matcher->deadline.admits = admits_step;
    matcher->deadline.narrow = narrow_mask;
    matcher->deadline.last_length = last_length;
}

/* The query only does the work that would otherwise fall to the next step. */
sampler_status spl_matcher_restore_deadline(sampler_matcher *matcher, size_t last_length)
{
    budget_query query = {.offered = as_budget(SIZE_MAX)};
    if (answer_query(matcher, &query) == SAMPLER_ERROR_NO_MEMORY)
        return SAMPLER_ERROR_NO_MEMORY;
    set_deadline(matcher, last_length);
    return SAMPLER_OK;
}

sampler_status sampler_matcher_finish_within(sampler_matcher *matcher, size_t tokens)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    budget_query query = {.offered = as_budget(tokens)};
    sampler_status status = answer_query(matcher, &query);
    if (status != SAMPLER_OK)
        return status;
    if (query.needed > query.offered)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID,
                        "a budget of %zu tokens is too small: the least is %zu, with the end token",
                        tokens, (size_t)query.needed);

    size_t length = spl_trail_length(&matcher->trail);
    set_deadline(matcher, length + spl_min(tokens, SIZE_MAX - length));
    return SAMPLER_OK;
}

bool sampler_matcher_was_hurried(const sampler_matcher *matcher)
{
    return matcher && matcher->deadline.first_hurried > 0;
}
