/*
 * Drawing a token: plainly, or by rejection sampling from a draft's proposal (Leviathan, Kalman and
 * Matias, 2023). Either way it follows the set's distribution, so a selector need not know which.
 */
#include "base/numeric.h"
#include "set/set.h"

/* The first of a block's weights at which their running sum passes `target`. */
static size_t index_at_mass(const float weights[SPL_BLOCK], uint64_t target)
{
    size_t i = 0;
    for (; i + 1 < SPL_BLOCK; i++) {
        /* Adding 2^52 rounds to an integer, ties to even, as the kernels' sums do. */
        uint64_t weight = (uint64_t)(int64_t)((weights[i] + 0x1p52) - 0x1p52);
        if (target < weight)
            break;
        target -= weight;
    }
    return i;
}

static sampler_token draw_by_weight(sampler_set *set, double random)
{
    uint64_t target = spl_fraction_of(random, spl_set_mass(set));
    size_t block = 0;
    while (target >= set->block_mass[block])
        target -= set->block_mass[block++];

    float weights[SPL_BLOCK];
    size_t first = block * SPL_BLOCK;
    set->kernels->row_own(&set->row, block);
    set->kernels->weights(set->row.owned + first, SPL_BLOCK, sampler_set_max(set), 1, weights);
    return spl_set_token_at(set, first + index_at_mass(weights, target));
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
    float logit[SPL_BLOCK] = {sampler_set_get(set, token)};
    double weight = (double)set->kernels->mass(logit, 1, sampler_set_max(set));
    double draft_weight = draft_prob(draft, token) * (double)spl_set_mass(set);
    return draft_weight > 0 && spl_set_take_random(set, "verify.test") * draft_weight < weight;
}

/* The draft's probability for each position of the set. */
static float *align_draft(sampler_set *set, const sampler_distribution *draft)
{
    float *aligned = set->work;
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
    for (size_t first = 0;; first += SPL_BLOCK) {
        uint64_t in_block = kernels->sum(surplus + first, 1);
        if (target < in_block)
            return spl_set_token_at(set, first + index_at_mass(surplus + first, target));
        target -= in_block;
    }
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
