/* Loading an engine's row: dense or sparse, and of any type. */
#include "base/error.h"
#include "set/rest.h"

static void view_dense_row(sampler_set *set)
{
    const sampler_row *input = &set->input;
    spl_row *row = &set->row;
    set->limit = spl_min(input->count, set->step.vocab_size);
    spl_set_view(set, input->logits, input->type);
    set->has_row_flags = false;

    /* Owning a short last block spares every kernel a tail, and the caller an over-read. */
    size_t first = set->limit / SPL_BLOCK * SPL_BLOCK;
    if (first < set->limit) {
        float *tail = row->owned + first;
        set->kernels->widen(spl_logits_from(input->logits, input->type, first), input->type,
                            set->limit - first, tail);
        spl_pad_to_block(row->owned, set->limit);
        set->row_flags = spl_flag_and_clean(set->kernels, tail);
        spl_mark_owned(row, first / SPL_BLOCK);
    }
}

static void copy_sparse_row(sampler_set *set)
{
    const sampler_row *input = &set->input;
    spl_pairs pairs = spl_set_pairs(set);
    set->limit = set->step.vocab_size;

    /* One entry more than there are tokens is enough to hold a repeat, and there is room for it. */
    size_t count = 0;
    for (size_t i = 0; i < input->count && count <= set->limit; i++) {
        bool is_padding = input->tokens[i] >= (sampler_token)set->limit;
        if (is_padding)
            continue;
        pairs.tokens[count] = input->tokens[i];
        pairs.logits[count] = spl_logit_in(input->logits, input->type, i);
        if (!(pairs.logits[count] < INFINITY))
            set->row_flags |= isnan(pairs.logits[count]) ? SAMPLER_ROW_NAN : SAMPLER_ROW_INFINITY;
        count++;
    }
    spl_set_take_unchecked(set, count);
    set->has_row_flags = true;
    if (input->rest && set->error.status == SAMPLER_OK)
        spl_rest_load(set, input->rest);
}

void spl_set_load_row(sampler_set *set, const sampler_row *row)
{
    set->input = *row;
    set->row_flags = 0;
    set->lowering_count = 0;
    set->rest.count = 0;
    if (row->tokens)
        copy_sparse_row(set);
    else
        view_dense_row(set);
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
        set->kernels->clean(by_id, set->limit, by_id);
        return;
    }

    /* Whole blocks of floats are cleaned as they are copied, which saves a pass. */
    size_t direct = input->type == SAMPLER_F32 ? set->limit / SPL_BLOCK * SPL_BLOCK : 0;
    set->kernels->clean(input->guidance, direct, by_id);
    set->kernels->widen(spl_logits_from(input->guidance, input->type, direct), input->type,
                        set->limit - direct, by_id + direct);
    set->kernels->clean(by_id + direct, set->limit - direct, by_id + direct);
}
