/* The one read of a dense row, which finds its block maxima and notices NaN and +infinity. */
#include "set/rest.h"

uint32_t spl_flag_and_clean(const spl_kernels *kernels, float *block)
{
    float max;
    bool has_nan = kernels->scan(block, 1, &max);
    if (has_nan) {
        kernels->clean(block, SPL_BLOCK, block);
        kernels->scan(block, 1, &max);
    }
    return (has_nan ? SAMPLER_ROW_NAN : 0U) | (max == INFINITY ? SAMPLER_ROW_INFINITY : 0U);
}

/* Writes maxima as if no block were owned. Returns whether the source may deserve a flag. */
static bool scan_source(sampler_set *set, size_t blocks)
{
    const spl_kernels *kernels = set->kernels;
    spl_row *row = &set->row;
    if (row->is_masked)
        return kernels->row_scan_masked(row, blocks);

    /* Without a mask this is the first scan, so no scale is pending. */
    bool has_nan = row->type == SAMPLER_F32
                       ? kernels->scan(row->source, blocks, row->block_max)
                       : kernels->scan_halves(row->source, row->type, blocks, row->block_max);
    float max = kernels->max(row->block_max, blocks);
    if (!has_nan && spl_next_owned(row, 0) >= row->blocks)
        set->cache = (spl_set_cache){.has_max = true, .max = max + 0.0F};
    if (has_nan || max == INFINITY)
        return true;
    if (set->draw_rule.reloads_row) {
        memcpy(set->raw_maxima, row->block_max, blocks * sizeof(float));
        set->raw_maxima_of = row->source;
    }
    return false;
}

/* Notes the source's flags, and owns each block with NaN, which no other kernel expects. */
static void inspect_source(sampler_set *set, size_t blocks)
{
    spl_row *row = &set->row;
    for (size_t b = 0; b < blocks; b++) {
        float block[SPL_BLOCK];
        set->kernels->widen(spl_logits_from(row->source, row->type, b * SPL_BLOCK), row->type,
                            SPL_BLOCK, block);
        uint32_t flags = spl_flag_and_clean(set->kernels, block);
        if (flags & SAMPLER_ROW_NAN)
            set->kernels->row_own(row, b);
        set->row_flags |= flags;
    }
}

static bool has_few_live_blocks(const spl_row *row)
{
    size_t few = row->blocks / 16;
    size_t live = 0;
    for (size_t b = 0; b < row->blocks && live <= few; b++)
        live += row->block_max[b] > -INFINITY;
    return live <= few;
}

static void finish_scan(sampler_set *set)
{
    set->kernels->row_scan_owned(&set->row);
    set->needs_scan = false;
    set->has_row_flags = true;
}

void spl_set_scan_now(sampler_set *set)
{
    size_t whole_blocks = set->limit / SPL_BLOCK;
    bool may_deserve_flag = scan_source(set, whole_blocks);
    if (!set->has_row_flags && may_deserve_flag)
        inspect_source(set, whole_blocks);
    if (may_deserve_flag)
        set->kernels->clean(set->row.block_max, whole_blocks, set->row.block_max);
    finish_scan(set);

    /* A tight mask leaves few tokens. Gather them, as some operations visit dead blocks too. */
    if (set->row.is_masked && has_few_live_blocks(&set->row))
        spl_set_squeeze(set);
}

void spl_set_reload_row(sampler_set *set, const sampler_row *row)
{
    spl_set_load_row(set, row);
    if (set->needs_scan && set->raw_maxima_of == row->logits) {
        memcpy(set->row.block_max, set->raw_maxima, set->limit / SPL_BLOCK * sizeof(float));
        finish_scan(set);
    }
    spl_set_scan(set);
}

uint32_t spl_set_row_flags(sampler_set *set)
{
    if (!set->has_row_flags)
        spl_set_scan(set);
    return set->row_flags;
}

/* Tries the first few tokens that the mask allows. */
static bool shows_a_live_token(const sampler_set *set)
{
    enum { TRIES = 512 };
    const spl_row *row = &set->row;
    size_t tries = 0;
    for (size_t b = 0; b < row->blocks && tries < TRIES; b++) {
        uint64_t left = row->is_masked ? spl_block_bits(row->allowed, b) : UINT64_MAX;
        for (; left; left &= left - 1, tries++) {
            if (spl_set_logit_at(set, b * SPL_BLOCK + spl_lowest_bit(left)) > -INFINITY)
                return true;
        }
    }
    return false;
}

bool spl_set_is_empty(sampler_set *set)
{
    /* A lowering removes no token, so it can go on waiting. */
    if (set->lent)
        spl_set_take_back(set);
    if (set->needs_scan) {
        if (shows_a_live_token(set))
            return false;
        spl_set_scan_now(set);
    }
    if (spl_set_scanned_max(set) > -INFINITY)
        return false;
    spl_rest_require_none(set, "whether any token is left");
    return true;
}
