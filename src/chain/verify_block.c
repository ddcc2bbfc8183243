/*
 * Block verification (Sun and others, 2024). Rejection sampling stops at the first token that
 * fails, though a later one may be so much likelier under the target that the prefix as a whole
 * deserves to pass. This method walks the whole draft and keeps the longest prefix that passes.
 *
 * A prefix has the *credit* w: 1 for the empty one, and min(1, w * p(x) / q(x)) after a token x.
 * With R the sum of max(0, w * p - q) over the next row, it passes with probability R / (R + 1 -
 * w). The whole draft passes with w. After the longest, a token is drawn in proportion to the terms
 * of R.
 *
 * The walk accepts each draft token, so that the stages see what they would. It then rolls back to
 * the prefix, and runs that row again for the draw.
 */
#include "chain/verify.h"

/*
 * The walk looks at rows that it may not emit, and the next call comes to their positions again. So
 * those rows take their random numbers from a seed that belongs to this call's start.
 */
static sampler_status draw_in_walk(const spl_verification *job, size_t index, spl_draw_rule rule)
{
    spl_chain_values *values = &job->chain->values;
    uint64_t seed = values->seed;
    values->seed += index * UINT64_C(0x9E3779B97F4A7C15);
    sampler_status status = spl_verify_draw(job, index, rule);
    values->seed = seed;
    return status;
}

static spl_draw_rule block_rule(const spl_verification *job, size_t index, double credit)
{
    spl_draw_rule rule = spl_verify_rule(job, index);
    rule.is_block = true;
    rule.credit = credit;
    return rule;
}

static double drafted_prob(const sampler_draft *draft, size_t index, sampler_token token)
{
    if (draft->drawn_from)
        return (double)spl_draft_prob(&draft->drawn_from[index], token);
    return token == draft->tokens[index];
}

/* A selector that picks without a draw gives its token all the probability. */
static sampler_status score_row(const spl_verification *job, size_t index, double credit,
                                spl_block_score *score)
{
    spl_draw_rule rule = block_rule(job, index, credit);
    rule.score = score;
    score->prob = -1;
    sampler_status status = draw_in_walk(job, index, rule);
    sampler_token choice = job->set->choice;
    if (status == SAMPLER_OK && score->prob < 0)
        *score = (spl_block_score){choice == job->draft.tokens[index],
                                   fmax(credit - drafted_prob(&job->draft, index, choice), 0)};
    return status;
}

typedef struct block_prefix {
    size_t length;
    double credit;
    bool has_ended;
} block_prefix;

/* Leaves the chain after the tokens that it walked, of which `*longest` are to stay. */
static sampler_status walk_draft(const spl_verification *job, block_prefix *longest)
{
    const sampler_draft *draft = &job->draft;
    block_prefix prefix = *longest = (block_prefix){0, 1, false};
    double chance = 0;
    while (prefix.length < draft->count && !prefix.has_ended) {
        size_t index = prefix.length;
        spl_block_score score;
        if (score_row(job, index, prefix.credit, &score) != SAMPLER_OK)
            return job->chain->error.status;
        if (chance * (score.surplus + 1 - prefix.credit) <= score.surplus &&
            (score.surplus > 0 || prefix.credit == 1))
            *longest = prefix;

        sampler_token token = draft->tokens[index];
        double drafted = drafted_prob(draft, index, token);
        prefix.credit = drafted > 0 ? fmin(prefix.credit * score.prob / drafted, 1) : 0;
        if (prefix.credit == 0 || job->set->choice != token)
            return SAMPLER_OK;
        chance = spl_set_take_random(job->set, "verify.test");
        if (spl_verify_accept(job, index) != SAMPLER_OK)
            return job->chain->error.status;
        prefix.length++;
        prefix.has_ended = spl_chain_stops_after(job->chain, token);
    }
    if (chance < prefix.credit)
        *longest = prefix;
    return SAMPLER_OK;
}

sampler_status spl_verify_block(const spl_verification *job)
{
    sampler_chain *chain = job->chain;
    spl_chain_values before = chain->values;
    block_prefix longest;
    if (walk_draft(job, &longest) != SAMPLER_OK)
        return chain->error.status;
    if (longest.has_ended)
        return SAMPLER_OK;

    /* The row must get the random numbers that it had in the walk. */
    size_t walked = (size_t)(chain->values.position - before.position);
    sampler_chain_rollback(chain, walked - longest.length);
    chain->values.attempt = longest.length == 0 ? before.attempt : 0;
    spl_draw_rule rule = block_rule(job, longest.length, longest.credit);
    sampler_status status = draw_in_walk(job, longest.length, rule);
    return status == SAMPLER_OK ? spl_verify_accept(job, longest.length) : status;
}
