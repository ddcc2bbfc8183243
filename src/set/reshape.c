/* Formulas that give every live token a new logit. */
#include "base/numeric.h"
#include "set/mass.h"
#include "set/rest.h"

/* Blocks that are copied, reshaped and scanned together, while they lie in the nearest cache. */
enum { RESHAPE_BLOCKS = 32 };

typedef struct reshape_part {
    size_t first_block, blocks;
    float *logits;
    size_t count;
} reshape_part;

/*
 * Notes the maxima of the last part, if any, and brings the next into the set's own array. Start
 * with all zeros. It first puts the set in id order, since a formula may undo the ranks.
 */
static bool next_part(sampler_set *set, reshape_part *part)
{
    spl_row *row = &set->row;
    spl_set_order_by_id(set);
    set->kernels->scan(part->logits, part->blocks, row->block_max + part->first_block);
    set->cache = (spl_set_cache){0};

    part->first_block += part->blocks;
    part->blocks = spl_min(row->blocks - part->first_block, RESHAPE_BLOCKS);
    part->logits = row->owned + part->first_block * SPL_BLOCK;
    part->count = part->blocks * SPL_BLOCK;
    for (size_t b = part->first_block; b < part->first_block + part->blocks; b++) {
        if (!spl_is_owned(row, b))
            set->kernels->row_own(row, b);
    }
    return part->blocks > 0;
}

void sampler_set_bend(sampler_set *set, double square, double cube)
{
    if (!isfinite(square) || !isfinite(cube)) {
        sampler_set_fail(set, SAMPLER_ERROR_INVALID, "the terms of a bend must be finite");
        return;
    }
    spl_rest_require_none(set, "every logit");

    /* Beside +infinity, no finite logit has any probability to change. */
    spl_bend bend = {sampler_set_max(set), spl_saturate(square), spl_saturate(cube)};
    if (!isfinite(bend.top))
        return;
    for (reshape_part part = {0}; next_part(set, &part);)
        set->kernels->bend(part.logits, part.count, bend);
}

double sampler_set_favour(sampler_set *set, double target, double width, double peak,
                          double sharpness)
{
    if (!(isfinite(target) && isfinite(peak) && isfinite(sharpness) && width > 0)) {
        sampler_set_fail(set, SAMPLER_ERROR_INVALID,
                         "favouring needs finite numbers and a width above 0");
        return -(double)INFINITY;
    }
    spl_rest_require_none(set, "every logit");
    if (sampler_set_max(set) == -INFINITY)
        return -(double)INFINITY;
    spl_set_order_by_id(set);
    float *weights = set->floats;
    uint64_t mass = spl_set_write_weights(set, weights);
    spl_favour favour = {
        .per_weight = (float)(1 / (double)mass),
        .target = spl_saturate(target),
        .per_width = (float)fmin(1 / width, (double)FLT_MAX),
        .peak = spl_saturate(peak),
        .sharpness = spl_saturate(sharpness),
    };
    spl_row *row = &set->row;
    for (size_t first = 0; first < row->blocks; first += RESHAPE_BLOCKS) {
        size_t blocks = spl_min(row->blocks - first, RESHAPE_BLOCKS);
        float *part = weights + first * SPL_BLOCK;
        set->kernels->row_favour(row, first, blocks, part, favour);
        set->kernels->scan(part, blocks, row->block_max + first);
    }

    /* The array of weights now holds the logits, so the two change places. */
    set->floats = row->owned;
    row->owned = weights;
    for (size_t b = 0; b < row->blocks; b++)
        spl_mark_owned(row, b);
    set->cache = (spl_set_cache){0};
    return spl_log_total_of(mass);
}

/* The guidance logit of each position of the set, and what normalises the whole of that row. */
static const float *align_guidance(sampler_set *set, spl_normaliser *normaliser)
{
    const spl_kernels *kernels = set->kernels;
    float *by_id = set->floats;
    spl_set_order_by_id(set);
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
    spl_rest_require_none(set, "every logit");
    if (sampler_set_max(set) == -INFINITY)
        return;
    spl_guide guide = {
        .own = {sampler_set_max(set), (float)sampler_set_log_total(set)},
        .scale = spl_saturate(scale),
    };
    const float *guidance = align_guidance(set, &guide.other);
    for (reshape_part part = {0}; next_part(set, &part);)
        set->kernels->guide(part.logits, guidance + part.first_block * SPL_BLOCK, part.count,
                            guide);
}
