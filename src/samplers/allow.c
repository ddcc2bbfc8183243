/* The allow-list and the mask: one bit for each token of the vocabulary. */
#include "base/error.h"
#include "samplers/builtin.h"

#include <string.h>

static sampler_status mask_sample(void *state, sampler_set *set)
{
    const spl_buffer *bits = spl_list(state, 0);
    sampler_set_mask(set, bits->data, SPL_BUFFER_COUNT(bits, uint32_t));
    return SAMPLER_OK;
}

static sampler_status mask_store(spl_list_home home, spl_items items, sampler_error *error)
{
    size_t words = spl_divide_up(home.vocab_size, 32);
    if (!spl_buffer_resize(home.buffer, home.allocator, words, sizeof(uint32_t)))
        return spl_fail_memory(error);

    uint32_t *bits = memset(home.buffer->data, 0, home.buffer->size);
    for (size_t i = 0; i < items.count; i++) {
        for (sampler_token token = items.tokens[i]; token <= spl_last_of_range(items, i); token++)
            bits[token / 32] |= UINT32_C(1) << token % 32;
    }
    return SAMPLER_OK;
}

static void mask_visit(const spl_buffer *list, size_t vocab_size, spl_item_visitor visitor)
{
    const uint32_t *bits = list->data;
    for (size_t token = 0; token < vocab_size; token++) {
        if (bits[token / 32] >> token % 32 & 1)
            spl_visit_token(visitor, (sampler_token)token, 0);
    }
}

const spl_list_type spl_mask_list = {.has_ranges = true, .store = mask_store, .visit = mask_visit};

const spl_kind spl_allow = {
    .vtable = {.name = "allow", .sample = mask_sample},
    .lists = {{.type = &spl_mask_list}},
};

const spl_kind spl_mask = {
    .vtable = {.name = "mask", .sample = mask_sample},
    .lists = {{.type = &spl_mask_list}},
};

sampler_status sampler_stage_set_mask(sampler_stage *stage, const uint32_t *bits, size_t words,
                                      sampler_error *error)
{
    if (!stage)
        return spl_fail_no_stage(error);
    spl_builtin *mask = spl_builtin_of(stage);
    if (!mask || mask->kind->lists[0].type != &spl_mask_list)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%.60s: has no mask", stage->vtable.name);
    if (words > 0 && !bits)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%s: bits is NULL", stage->vtable.name);

    spl_buffer *list = &mask->lists[0];
    size_t given = spl_min(words, SPL_BUFFER_COUNT(list, uint32_t)) * sizeof *bits;
    if (given > 0)
        memcpy(list->data, bits, given);
    memset((char *)list->data + given, 0, list->size - given);
    return SAMPLER_OK;
}
