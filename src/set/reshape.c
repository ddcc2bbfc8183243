/* Formulas that give every live token a new logit. */
#include "base/numeric.h"
#include "set/set.h"

/* Brings every logit into the set's own array, in id order, since a formula may undo the ranks. */
static float *open_for_reshaping(sampler_set *set)
{
    spl_set_order_by_id(set);
    spl_set_own_all(set);
    return set->row.owned;
}

static void finish_reshaping(sampler_set *set)
{
    set->kernels->scan(set->row.owned, set->row.blocks, set->row.block_max);
    set->cache = (spl_set_cache){0};
}

void sampler_set_bend(sampler_set *set, double square, double cube)
{
    if (!isfinite(square) || !isfinite(cube)) {
        sampler_set_fail(set, SAMPLER_ERROR_INVALID, "the terms of a bend must be finite");
        return;
    }
    /* Beside +infinity, no finite logit has any probability to change. */
    spl_bend bend = {sampler_set_max(set), spl_saturate(square), spl_saturate(cube)};
    if (!isfinite(bend.top))
        return;
    float *logits = open_for_reshaping(set);
    set->kernels->bend(logits, set->length, bend);
    finish_reshaping(set);
}

void sampler_set_favour(sampler_set *set, double target, double width, double peak,
                        double sharpness)
{
    if (!(isfinite(target) && isfinite(peak) && isfinite(sharpness) && width > 0)) {
        sampler_set_fail(set, SAMPLER_ERROR_INVALID,
                         "favouring needs finite numbers and a width above 0");
        return;
    }
    if (sampler_set_max(set) == -INFINITY)
        return;
    spl_favour favour = {
        .top = sampler_set_max(set),
        .per_weight = (float)(1 / (double)spl_set_mass(set)),
        .target = spl_saturate(target),
        .per_width = (float)fmin(1 / width, FLT_MAX),
        .peak = spl_saturate(peak),
        .sharpness = spl_saturate(sharpness),
    };
    float *logits = open_for_reshaping(set);
    set->kernels->favour(logits, set->length, favour);
    finish_reshaping(set);
}

/* The guidance logit of each position of the set, and what normalises the whole of that row. */
static const float *align_guidance(sampler_set *set, spl_normaliser *normaliser)
{
    const spl_kernels *kernels = set->kernels;
    float *by_id = set->work;
    spl_set_expand_guidance(set, by_id);

    float top = fmaxf(kernels->max(by_id, set->limit), -FLT_MAX) + 0.0F;
    double total = (double)kernels->mass(by_id, set->limit, top) / SPL_TOP_WEIGHT;
    *normaliser = (spl_normaliser){top, total > 0 ? (float)spl_log(total) : 0};
    if (!set->compact)
        return by_id;

    for (size_t i = 0; i < set->length; i++)
        set->spare.logits[i] = by_id[set->tokens[i]];
    return set->spare.logits;
}

void sampler_set_guide(sampler_set *set, double scale)
{
    if (!isfinite(scale) || !set->input.guidance) {
        sampler_set_fail(set, SAMPLER_ERROR_INVALID,
                         isfinite(scale) ? "the row has no guidance" : "the scale must be finite");
        return;
    }
    if (sampler_set_max(set) == -INFINITY)
        return;
    spl_guide guide = {
        .own = {sampler_set_max(set), (float)sampler_set_log_total(set)},
        .scale = spl_saturate(scale),
    };
    float *logits = open_for_reshaping(set);
    const float *guidance = align_guidance(set, &guide.other);
    set->kernels->guide(logits, guidance, set->length, guide);
    finish_reshaping(set);
}
