/*
 * Drawing a token: plainly, or by rejection sampling from a draft's proposal (Leviathan, Kalman and
 * Matias, 2023). Either way it follows the set's distribution, so a selector need not know which.
 */
#include "base/numeric.h"
#include "set/mass.h"

/* A draw is settled if it falls well within a token that is heavier than the doubt. */
#define DRAW_TOLERANCE 0.005

/* The first of the weights at which their running sum passes `*target`, which is left with the
 * rest. */
static size_t index_at_mass(const spl_kernels *kernels, const float *weights, size_t blocks,
                            uint64_t *target)
{
    uint64_t left = *target;
    size_t i = 0;
    for (; i + SPL_BLOCK < blocks * SPL_BLOCK; i += SPL_BLOCK) {
        uint64_t in_block = kernels->sum(weights + i, 1);
        if (left < in_block)
            break;
        left -= in_block;
    }
    for (size_t last = i + SPL_BLOCK - 1; i < last && left >= spl_round_to_even((double)weights[i]);
         i++)
        left -= spl_round_to_even((double)weights[i]);
    *target = left;
    return i;
}

/* The token that spans `target` and the `doubt` below it, if there is one. */
static sampler_token token_spanning(sampler_set *set, uint64_t target, uint64_t doubt)
{
    const spl_run_mass *run = set->weighing.runs;
    for (; target >= run->weighed + run->estimated; run++)
        target -= run->weighed + run->estimated;

    spl_row *row = &set->row;
    size_t first = (size_t)(run - set->weighing.runs) * SPL_RUN_BLOCKS;
    size_t blocks = spl_min(row->blocks - first, SPL_RUN_BLOCKS);
    float weights[SPL_RUN_LENGTH];
    set->kernels->row_weights(row, first, blocks, sampler_set_max(set), weights);
    size_t position = first * SPL_BLOCK + index_at_mass(set->kernels, weights, blocks, &target);
    return target >= doubt ? spl_set_token_at(set, position) : SAMPLER_NO_TOKEN;
}

/*
 * Weight that is still in doubt may lie after the drawn token, which moves the target up, or before
 * it, which moves the token up as well. Measured in known weight, the target is thus at most what
 * the largest sum gives, and at most the doubt below that.
 */
static sampler_token draw_by_weight(sampler_set *set, double random)
{
    sampler_token token = SAMPLER_NO_TOKEN;
    while (token == SAMPLER_NO_TOKEN) {
        spl_mass_bounds mass = spl_set_narrow_mass(set, DRAW_TOLERANCE);
        uint64_t target = spl_fraction_of(random, mass.known + mass.doubt);
        if (target < mass.known)
            token = token_spanning(set, target, mass.doubt);
    }
    return token;
}

/* ---- Against a draft ------------------------------------------------------------------------ */

static float draft_prob(const sampler_distribution *draft, sampler_token token)
{
    if (!draft->tokens)
        return (size_t)token < draft->count ? draft->probs[token] : 0;
    for (size_t i = 0; i < draft->count; i++) {
        if (draft->tokens[i] == token)
            return draft->probs[i];
    }
    return 0;
}

/* Strictly, so that a token without weight never passes. */
static bool proposal_passes(sampler_set *set, sampler_token token,
                            const sampler_distribution *draft)
{
    double weight = (double)set->kernels->weight(sampler_set_get(set, token), sampler_set_max(set));
    double draft_weight = (double)draft_prob(draft, token) * (double)spl_set_mass(set);
    return draft_weight > 0 && spl_set_take_random(set, "verify.test") * draft_weight < weight;
}

/* The draft's probability for each position of the set. */
static float *align_draft(sampler_set *set, const sampler_distribution *draft)
{
    float *aligned = set->floats;
    if (!set->compact && !draft->tokens) {
        size_t shared = spl_min(draft->count, set->length);
        memcpy(aligned, draft->probs, shared * sizeof *aligned);
        memset(aligned + shared, 0, (set->row.blocks * SPL_BLOCK - shared) * sizeof *aligned);
        return aligned;
    }
    memset(aligned, 0, set->row.blocks * SPL_BLOCK * sizeof *aligned);
    if (!draft->tokens) {
        for (size_t i = 0; i < set->length; i++)
            aligned[i] = draft_prob(draft, set->tokens[i]);
        return aligned;
    }
    for (size_t i = 0; i < draft->count; i++) {
        size_t position = spl_set_position_of(set, draft->tokens[i]);
        if (position != SPL_NOWHERE)
            aligned[position] = draft->probs[i];
    }
    return aligned;
}

/* Draws by what each token has beyond its share in the draft, and leaves the set as it is. */
static sampler_token draw_by_surplus(sampler_set *set, const sampler_distribution *draft,
                                     double random)
{
    const spl_kernels *kernels = set->kernels;
    float *surplus = align_draft(set, draft);
    spl_set_own_all(set);
    kernels->surplus(set->row.owned, set->row.blocks, sampler_set_max(set),
                     (float)spl_set_mass(set), surplus);
    uint64_t total = kernels->sum(surplus, set->row.blocks);
    if (total == 0)
        return draw_by_weight(set, random);

    uint64_t target = spl_fraction_of(random, total);
    return spl_set_token_at(set, index_at_mass(kernels, surplus, set->row.blocks, &target));
}

static sampler_token judge_proposal(sampler_set *set, spl_draw_rule rule, double random)
{
    static const float certain = 1;
    sampler_distribution draft = {&certain, rule.proposal, 1};
    if (rule.drawn_from)
        draft = *rule.drawn_from;
    set->refused_proposal = !proposal_passes(set, *rule.proposal, &draft);
    return set->refused_proposal ? draw_by_surplus(set, &draft, random) : *rule.proposal;
}

/* ---- The operation -------------------------------------------------------------------------- */

sampler_status sampler_set_draw(sampler_set *set, sampler_token *token)
{
    if (sampler_set_max(set) == -INFINITY)
        return sampler_set_fail(set, SAMPLER_ERROR_NO_CANDIDATE, "no candidate to draw from");
    spl_set_order_by_id(set);

    /* Should a sampler draw again, that draw must be independent of this one. */
    spl_draw_rule rule = set->draw_rule;
    set->draw_rule = (spl_draw_rule){.verifies = rule.verifies};

    double random = spl_set_take_random(set, rule.verifies ? "verify.draw" : "dist");
    if (rule.random)
        random = *rule.random;
    set->choice = rule.proposal ? judge_proposal(set, rule, random) : draw_by_weight(set, random);
    if (token)
        *token = set->choice;
    return SAMPLER_OK;
}
