/*
 * Drawing a token. Lay the tokens' weights end to end in id order, and take the token that spans
 * the *target*, a random fraction of the whole. The weighing (mass.c) has a sum for each run of
 * blocks, so the search passes over runs, then over the blocks of one run, then over the tokens of
 * one block. It is tried on bounds of the mass first, and narrows them until the token is certain.
 *
 * To verify a draft, the same operation does rejection sampling (Leviathan, Kalman and Matias,
 * 2023). With p the set's distribution and q the draft's, the proposed token passes with
 * probability min(1, p / q). If it fails, a token is drawn in proportion to the *surplus* max(0, p
 * - q). Either way the result follows p, so a selector need not know which kind of draw it makes.
 * Block verification uses the same surplus, and makes its own test (chain/verify_block.c).
 */
#include "base/numeric.h"
#include "set/mass.h"
#include "set/rest.h"

/*
 * The doubt that usually serves a draw, as a share of the mass: most targets fall in tokens that
 * are far heavier.
 */
#define DRAW_TOLERANCE 0.015

/*
 * The index at which the running sum of the weights passes `*target`. That is left with how far
 * into this weight the target lies.
 */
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

/*
 * The token that the exact sums would give, or SAMPLER_NO_TOKEN if the bounds cannot tell.
 *
 * Everything is measured along the known sums. Weight in doubt that lies before a run moves its
 * tokens on by its full amount, but the target only by the random fraction of it, so the target
 * falls back. Weight from the run on moves the target alone, forwards. A token that spans both
 * extremes is certain.
 */
static sampler_token token_within_bounds(sampler_set *set, uint64_t known, double random)
{
    const spl_run_mass *runs = set->weighing.runs;
    uint64_t target = spl_fraction_of(random, known);
    uint64_t run_start = 0;
    size_t run = 0;
    size_t last_run = (set->row.blocks - 1) / SPL_RUN_BLOCKS;
    for (; run < last_run && target - run_start >= runs[run].weighed + runs[run].estimated; run++)
        run_start += runs[run].weighed + runs[run].estimated;

    spl_doubt_sides doubt = spl_set_doubt_around(set, run);
    uint64_t latest = spl_fraction_of(random, known + doubt.onward) - run_start;
    uint64_t earliest = spl_fraction_of(random, known + doubt.before) - run_start;
    if (earliest < doubt.before || latest >= runs[run].weighed + runs[run].estimated)
        return SAMPLER_NO_TOKEN;
    uint64_t span = latest - (earliest - doubt.before);

    spl_row *row = &set->row;
    size_t first = run * SPL_RUN_BLOCKS;
    size_t blocks = spl_min(row->blocks - first, SPL_RUN_BLOCKS);
    float weights[SPL_RUN_LENGTH];
    set->kernels->row_weights(row, first, blocks, sampler_set_max(set), weights);
    size_t position = first * SPL_BLOCK + index_at_mass(set->kernels, weights, blocks, &latest);
    bool is_certain = latest >= span && position < set->length;
    return is_certain ? spl_set_token_at(set, position) : SAMPLER_NO_TOKEN;
}

static sampler_token draw_in_block(sampler_set *set, double random)
{
    uint64_t sums[SPL_BLOCK];
    uint64_t target = spl_fraction_of(random, spl_set_weigh_block(set, sums));
    size_t position = 0;
    for (size_t i = 0; i < set->length; i++)
        position += sums[i] <= target;
    return set->tokens[position];
}

/* Nothing tells where the rest's weight lies, so all of it may come before a token, or all after.
 */
static sampler_token draw_beside_rest(sampler_set *set, double random)
{
    uint64_t listed = spl_set_mass(set);
    spl_mass_bounds mass = spl_set_mass_with_rest(set);
    uint64_t doubt = mass.known + mass.doubt - listed;
    uint64_t target = spl_fraction_of(random, listed + doubt);
    if (target < listed) {
        sampler_view all = spl_set_read_listed(set);
        spl_set_write_weights(set, set->floats);
        size_t position = index_at_mass(set->kernels, set->floats, set->row.blocks, &target);
        if (target >= doubt)
            return all.tokens[position];
    }
    spl_rest_require_none(set, "which token is drawn");
    return SAMPLER_NO_TOKEN;
}

static sampler_token draw_by_weight(sampler_set *set, double random)
{
    if (spl_rest_exists(set))
        return draw_beside_rest(set, random);
    if (spl_set_is_one_block(set))
        return draw_in_block(set, random);
    do {
        uint64_t known = spl_set_narrow_mass(set, DRAW_TOLERANCE).known;
        sampler_token token = token_within_bounds(set, known, random);
        if (token != SAMPLER_NO_TOKEN)
            return token;
    } while (set->cache.weighed != SPL_WEIGHED_ALL);

    /* Exact sums always tell, unless the engine has changed its row since they were taken. */
    return sampler_set_best(set);
}

/* ---- Against a draft ------------------------------------------------------------------------ */

float spl_draft_prob(const sampler_distribution *draft, sampler_token token)
{
    if (!draft->tokens)
        return (size_t)token < draft->count ? draft->probs[token] : 0;
    for (size_t i = 0; i < draft->count; i++) {
        if (draft->tokens[i] == token)
            return draft->probs[i];
    }
    return 0;
}

static uint64_t weight_of_token(sampler_set *set, sampler_token token)
{
    float logit = spl_rest_has(set, token) ? -INFINITY : sampler_set_get(set, token);
    return set->kernels->weight(logit, sampler_set_max(set));
}

/*
 * Tests random * q < p, both in units of weight. The comparison is strict, so that a token without
 * weight never passes.
 */
static bool proposal_passes(sampler_set *set, sampler_token token,
                            const sampler_distribution *draft)
{
    double weight = (double)weight_of_token(set, token);
    double draft_weight = (double)spl_draft_prob(draft, token) * (double)spl_set_mass(set);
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
            aligned[i] = spl_draft_prob(draft, set->tokens[i]);
        return aligned;
    }
    for (size_t i = 0; i < draft->count; i++) {
        size_t position = spl_set_position_of(set, draft->tokens[i]);
        if (position != SPL_NOWHERE)
            aligned[position] = draft->probs[i];
    }
    return aligned;
}

/*
 * Writes max(0, p - q / credit) to the floats, in units of weight, and returns the sum. It leaves
 * the set as it is.
 */
static uint64_t find_surplus(sampler_set *set, const sampler_distribution *draft, double credit)
{
    float *surplus = align_draft(set, draft);
    spl_set_own_all(set);
    set->kernels->surplus(set->row.owned, set->row.blocks, sampler_set_max(set),
                          spl_saturate((double)(float)spl_set_mass(set) / credit), surplus);
    return set->kernels->sum(surplus, set->row.blocks);
}

static sampler_token draw_by_surplus(sampler_set *set, const sampler_distribution *draft,
                                     double credit, double random)
{
    uint64_t total = find_surplus(set, draft, credit);
    if (total == 0)
        return draw_by_weight(set, random);
    uint64_t target = spl_fraction_of(random, total);
    return spl_set_token_at(set,
                            index_at_mass(set->kernels, set->floats, set->row.blocks, &target));
}

/* Returns the proposal, or some other live token if that one has no weight. */
static sampler_token score_proposal(sampler_set *set, spl_draw_rule rule,
                                    const sampler_distribution *draft)
{
    double mass = (double)spl_set_mass(set);
    uint64_t weight = weight_of_token(set, *rule.proposal);
    rule.score->prob = (double)weight / mass;
    rule.score->surplus = rule.credit * (double)find_surplus(set, draft, rule.credit) / mass;
    return weight > 0 ? *rule.proposal : sampler_set_best(set);
}

static sampler_token judge_proposal(sampler_set *set, spl_draw_rule rule, double random)
{
    static const float certain = 1;
    sampler_distribution draft = {&certain, rule.proposal, 1};
    if (rule.drawn_from)
        draft = *rule.drawn_from;
    spl_rest_require_weightless(set, "the exact sum");
    if (rule.score)
        return score_proposal(set, rule, &draft);
    set->refused_proposal = rule.is_block || !proposal_passes(set, *rule.proposal, &draft);
    if (!set->refused_proposal)
        return *rule.proposal;
    return draw_by_surplus(set, &draft, rule.is_block ? rule.credit : 1, random);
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
    sampler_token drawn =
        rule.proposal ? judge_proposal(set, rule, random) : draw_by_weight(set, random);
    if (set->lacks_row)
        return SAMPLER_ERROR_NEED_FULL_ROW;
    set->choice = drawn;
    if (token)
        *token = drawn;
    return SAMPLER_OK;
}
