/* Loading an engine's row: dense or sparse, and of any type. */
#include "base/error.h"
#include "set/set.h"

static uint32_t flags_of(bool has_nan, bool has_infinity)
{
    return (has_nan ? SAMPLER_ROW_NAN : 0U) | (has_infinity ? SAMPLER_ROW_INFINITY : 0U);
}

static uint32_t view_dense_row(sampler_set *set)
{
    const spl_kernels *kernels = set->kernels;
    const void *logits = set->input.logits;
    sampler_type type = set->input.type;
    spl_row *row = &set->row;

    set->limit = spl_min(set->input.count, set->step.vocab_size);
    spl_set_view(set, logits, type);
    size_t whole = set->limit / SPL_BLOCK;
    bool has_nan = type == SAMPLER_F32 ? kernels->scan(logits, whole, row->block_max)
                                       : kernels->scan_halves(logits, type, whole, row->block_max);

    /* Owning a short last block spares every kernel a tail, and the caller an over-read. */
    if (whole < row->blocks) {
        size_t first = whole * SPL_BLOCK;
        float *tail = row->owned + first;
        kernels->widen(spl_logits_from(logits, type, first), type, set->limit - first, tail);
        spl_pad_to_block(row->owned, set->limit);
        row->state[whole] = SPL_BLOCK_OWNED;
        has_nan |= kernels->scan(tail, 1, row->block_max + whole);
    }
    if (has_nan) {
        for (size_t b = 0; b < row->blocks; b++)
            kernels->row_own(row, b);
        kernels->scan(row->owned, row->blocks, row->block_max);
    }
    return flags_of(has_nan, sampler_set_max(set) == INFINITY);
}

static uint32_t copy_sparse_row(sampler_set *set)
{
    const sampler_row *input = &set->input;
    spl_pairs pairs = spl_set_pairs(set);
    set->limit = set->step.vocab_size;

    /* One entry more than there are tokens is enough to hold a repeat, and there is room for it. */
    bool has_nan = false;
    size_t count = 0;
    for (size_t i = 0; i < input->count && count <= set->limit; i++) {
        bool is_padding = input->tokens[i] >= (sampler_token)set->limit;
        if (is_padding)
            continue;
        pairs.tokens[count] = input->tokens[i];
        pairs.logits[count] = spl_logit_in(input->logits, input->type, i);
        has_nan |= isnan(pairs.logits[count]);
        count++;
    }
    spl_set_take_unchecked(set, count);
    return flags_of(has_nan, sampler_set_max(set) == INFINITY);
}

uint32_t spl_set_load_row(sampler_set *set, const sampler_row *row)
{
    set->input = *row;
    return row->tokens ? copy_sparse_row(set) : view_dense_row(set);
}

void spl_set_expand_guidance(const sampler_set *set, float *by_id)
{
    const sampler_row *input = &set->input;
    if (input->tokens) {
        for (size_t token = 0; token < set->limit; token++)
            by_id[token] = -INFINITY;
        for (size_t i = 0; i < input->count; i++) {
            if (spl_set_has_id(set, input->tokens[i]))
                by_id[input->tokens[i]] = spl_logit_in(input->guidance, input->type, i);
        }
    } else {
        set->kernels->widen(input->guidance, input->type, set->limit, by_id);
    }
    set->kernels->clean(by_id, set->limit, by_id);
}
