/* Samplers that the caller gives tokens: the bias, and the allow-list or mask. */
#include "base/error.h"
#include "samplers/builtin.h"
#include "stage/group.h"

#include <string.h>

/* ---- Bias ----------------------------------------------------------------------------------- */

typedef struct bias_entry {
    sampler_token token;
    float amount;
} bias_entry;

static sampler_status bias_sample(void *state, sampler_set *set)
{
    const spl_builtin *bias = state;
    const bias_entry *entries = bias->data.data;
    for (size_t i = 0; i < bias->data.size / sizeof *entries; i++)
        sampler_set_add(set, entries[i].token, entries[i].amount);
    return SAMPLER_OK;
}

static sampler_status bias_replace(spl_builtin *bias, const sampler_token *tokens,
                                   const float *amounts, size_t count, sampler_error *error)
{
    if (count > 0 && !amounts)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "amounts is NULL");
    for (size_t i = 0; i < count; i++) {
        if (spl_check_amount(tokens[i], amounts[i], error) != SAMPLER_OK)
            return SAMPLER_ERROR_INVALID;
    }
    if (!spl_buffer_resize(&bias->data, &bias->allocator, count, sizeof(bias_entry)))
        return spl_fail_memory(error);

    bias_entry *entries = bias->data.data;
    for (size_t i = 0; i < count; i++)
        entries[i] = (bias_entry){tokens[i], amounts[i]};
    return SAMPLER_OK;
}

static void bias_write(const spl_builtin *bias, spl_writer *writer)
{
    const bias_entry *entries = bias->data.data;
    for (size_t i = 0; i < bias->data.size / sizeof *entries; i++) {
        spl_write(writer, "%s%d:", i ? ", " : "", (int)entries[i].token);
        spl_write_float(writer, entries[i].amount);
    }
}

sampler_status spl_check_amount(sampler_token token, float amount, sampler_error *error)
{
    if (amount < INFINITY)
        return SAMPLER_OK;
    return spl_fail(error, SAMPLER_ERROR_INVALID,
                    "the amount for token %d must be finite or -inf, not %s", (int)token,
                    isnan(amount) ? "nan" : "inf");
}

static const spl_token_list bias_list = {true, bias_replace, bias_write};

const spl_kind spl_bias = {.vtable = {.name = "bias", .sample = bias_sample}, .list = &bias_list};

/* ---- Allow-list and mask: one bit for each token of the vocabulary -------------------------- */

static size_t mask_words(const spl_builtin *mask)
{
    return spl_divide_up(mask->vocab_size, 32);
}

static sampler_status mask_sample(void *state, sampler_set *set)
{
    const spl_builtin *mask = state;
    sampler_set_mask(set, mask->data.data, mask_words(mask));
    return SAMPLER_OK;
}

static sampler_status mask_replace(spl_builtin *mask, const sampler_token *tokens,
                                   const float *amounts, size_t count, sampler_error *error)
{
    (void)amounts;
    if (!spl_buffer_resize(&mask->data, &mask->allocator, mask_words(mask), sizeof(uint32_t)))
        return spl_fail_memory(error);

    uint32_t *bits = memset(mask->data.data, 0, mask->data.size);
    for (size_t i = 0; i < count; i++)
        bits[tokens[i] / 32] |= UINT32_C(1) << tokens[i] % 32;
    return SAMPLER_OK;
}

static bool mask_allows(const spl_builtin *mask, size_t token)
{
    const uint32_t *bits = mask->data.data;
    return token < mask->vocab_size && bits[token / 32] >> token % 32 & 1;
}

static void mask_write(const spl_builtin *mask, spl_writer *writer)
{
    const char *separator = "";
    for (size_t token = 0; token < mask->vocab_size; token++) {
        if (!mask_allows(mask, token))
            continue;
        spl_write(writer, "%s%zu", separator, token);
        separator = ", ";
        if (mask_allows(mask, token + 1) && mask_allows(mask, token + 2)) {
            while (mask_allows(mask, token + 1))
                token++;
            spl_write(writer, "..%zu", token);
        }
    }
}

static const spl_token_list mask_list = {false, mask_replace, mask_write};

const spl_kind spl_allow = {.vtable = {.name = "allow", .sample = mask_sample}, .list = &mask_list};
const spl_kind spl_mask = {.vtable = {.name = "mask", .sample = mask_sample}, .list = &mask_list};

/* ---- Changing the lists --------------------------------------------------------------------- */

static sampler_status replace_tokens(sampler_stage *stage, const sampler_token *tokens,
                                     const float *amounts, size_t count, sampler_error *error)
{
    spl_group *group = spl_group_of(stage);
    if (group && group->protects)
        return spl_group_protect(group, tokens, count, error);

    spl_builtin *builtin = spl_builtin_of(stage);
    if (!builtin || !builtin->kind->list)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "has no list of tokens");
    sampler_status status = spl_check_tokens(tokens, count, builtin->vocab_size, error);
    if (status != SAMPLER_OK)
        return status;
    return builtin->kind->list->replace(builtin, tokens, amounts, count, error);
}

sampler_status sampler_stage_set_tokens(sampler_stage *stage, const sampler_token *tokens,
                                        const float *amounts, size_t count, sampler_error *error)
{
    if (!stage)
        return spl_fail_no_stage(error);
    sampler_status status = replace_tokens(stage, tokens, amounts, count, error);
    if (status != SAMPLER_OK)
        spl_error_prefix(error, "%.60s: ", stage->vtable.name);
    return status;
}

sampler_status sampler_stage_set_mask(sampler_stage *stage, const uint32_t *bits, size_t words,
                                      sampler_error *error)
{
    if (!stage)
        return spl_fail_no_stage(error);
    spl_builtin *mask = spl_builtin_of(stage);
    if (!mask || mask->kind->list != &mask_list)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%.60s: has no mask", stage->vtable.name);
    if (words > 0 && !bits)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%s: bits is NULL", stage->vtable.name);

    size_t given = spl_min(words, mask_words(mask)) * sizeof *bits;
    if (given > 0)
        memcpy(mask->data.data, bits, given);
    memset((char *)mask->data.data + given, 0, mask->data.size - given);
    return SAMPLER_OK;
}
