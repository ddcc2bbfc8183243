/* How a set holds its tokens: moving between dense, compact and sorted. */
#include "base/error.h"
#include "set/rest.h"
#include "set/sort.h"

#include <string.h>

/* Gives the row `length` positions, with all blocks owned or none. Nothing is pending or cached. */
static void start_layout(sampler_set *set, size_t length, bool is_owned)
{
    spl_row *row = &set->row;
    set->length = length;
    set->cache = (spl_set_cache){0};
    row->blocks = spl_divide_up(length, SPL_BLOCK);
    row->scale = 1;
    row->is_masked = false;
    set->needs_scan = !is_owned;
    row->owned_bits[0] = is_owned ? UINT64_MAX : 0;
    if (row->blocks > 64)
        memset(row->owned_bits, is_owned ? 0xFF : 0,
               spl_divide_up(row->blocks, 64) * sizeof(uint64_t));
    spl_pad_to_block(row->block_max, row->blocks);
}

void spl_set_view(sampler_set *set, const void *logits, sampler_type type)
{
    set->compact = false;
    set->sorted = false;
    set->row.source = logits;
    set->row.type = type;
    start_layout(set, set->limit, false);
}

void spl_set_own_all(sampler_set *set)
{
    for (size_t b = 0; b < set->row.blocks; b++) {
        if (!spl_is_owned(&set->row, b))
            set->kernels->row_own(&set->row, b);
    }
}

void spl_set_adopt(sampler_set *set, size_t count)
{
    spl_row *row = &set->row;
    set->compact = true;
    start_layout(set, count, true);
    set->cache.count = count;
    spl_pad_to_block(row->owned, count);
    set->kernels->scan(row->owned, row->blocks, row->block_max);
}

void spl_set_adopt_spare(sampler_set *set, size_t count)
{
    spl_pairs gathered = set->spare;
    set->spare = spl_set_pairs(set);
    set->tokens = gathered.tokens;
    set->row.owned = gathered.logits;
    spl_set_adopt(set, count);
}

void spl_set_clear(sampler_set *set)
{
    /* Any readable memory will do, as all of it is masked. */
    spl_set_view(set, set->row.owned, SAMPLER_F32);
    spl_row *row = &set->row;
    row->is_masked = true;
    memset(row->allowed, 0, 2 * row->blocks * sizeof *row->allowed);
    for (size_t b = 0; b < row->blocks; b++)
        row->block_max[b] = -INFINITY;
    set->needs_scan = false;
}

void spl_set_squeeze(sampler_set *set)
{
    if (!set->compact || set->cache.count != set->length)
        spl_set_adopt(set, spl_set_gather(set, SPL_LIVE_BAND, spl_set_pairs(set)));
}

void spl_set_order_by_id(sampler_set *set)
{
    if (!set->sorted)
        return;
    spl_set_squeeze(set);
    spl_sort_by_id(spl_set_pairs(set), set->length, set->spare);
    set->sorted = false;
    spl_set_adopt(set, set->length);
}

/* ---- Arrays from outside -------------------------------------------------------------------- */

/* Few stages bring a token back or edit the plain arrays, so the bits are made on demand. */
bool spl_set_admits(sampler_set *set, sampler_token token)
{
    if (!spl_set_has_id(set, token))
        return false;
    const sampler_array *array = set->array;
    if (!array)
        return true;

    uint64_t *bits = set->id_bits;
    if (!set->has_array_bits) {
        memset(bits, 0, spl_divide_up(set->limit, 64) * sizeof *bits);
        for (size_t i = 0; i < array->count; i++)
            bits[array->tokens[i] / 64] |= UINT64_C(1) << array->tokens[i] % 64;
        set->has_array_bits = true;
    }
    return bits[token / 64] >> token % 64 & 1;
}

static sampler_status check_tokens(sampler_set *set, size_t count)
{
    const sampler_token *tokens = set->tokens;
    if (count > set->length)
        return spl_fail(&set->error, SAMPLER_ERROR_INVALID,
                        "the array grew from %zu to %zu entries", set->length, count);

    /* Each token notes where it stands. One that stands twice finds the other's note. */
    sampler_token *position_of = set->spare.tokens;
    for (size_t i = 0; i < count; i++) {
        if (tokens[i] < 0 || (size_t)tokens[i] >= set->limit)
            return spl_fail(&set->error, SAMPLER_ERROR_INVALID, "token %d is out of range",
                            (int)tokens[i]);
        position_of[tokens[i]] = (sampler_token)i;
    }
    for (size_t i = 0; i < count; i++) {
        if (position_of[tokens[i]] != (sampler_token)i)
            return spl_fail(&set->error, SAMPLER_ERROR_INVALID, "token %d appears twice",
                            (int)tokens[i]);
    }
    for (size_t i = 0; set->array && i < count; i++) {
        if (!spl_set_admits(set, tokens[i]))
            return spl_fail(&set->error, SAMPLER_ERROR_INVALID, "token %d is not in the array",
                            (int)tokens[i]);
    }
    return SAMPLER_OK;
}

void spl_set_take_back(sampler_set *set)
{
    set->lent = false;

    spl_pairs pairs = spl_set_pairs(set);
    size_t count = check_tokens(set, set->loan.count) == SAMPLER_OK ? set->loan.count : 0;
    size_t live = 0;
    for (size_t i = 0; i < count; i++) {
        pairs.tokens[live] = pairs.tokens[i];
        pairs.logits[live] = pairs.logits[i];
        live += pairs.logits[i] > -INFINITY;
    }
    set->sorted = spl_in_rank_order(pairs, live);
    if (!set->sorted)
        spl_sort_by_id(pairs, live, set->spare);
    spl_set_adopt(set, live);
}

void spl_set_take_unchecked(sampler_set *set, size_t count)
{
    set->length = count;
    set->loan.count = count;
    spl_set_take_back(set);
}

void spl_set_load_array(sampler_set *set, const sampler_array *array, size_t limit)
{
    set->limit = limit;
    set->has_row_flags = true;
    memcpy(set->tokens, array->tokens, array->count * sizeof *array->tokens);
    memcpy(set->row.owned, array->logits, array->count * sizeof *array->logits);
    spl_set_take_unchecked(set, array->count);
    set->array = array;
    set->has_array_bits = false;
}

/* ---- The plain arrays ----------------------------------------------------------------------- */

sampler_view spl_set_read_listed(sampler_set *set)
{
    spl_set_scan(set);
    spl_set_squeeze(set);
    return (sampler_view){set->tokens, set->row.owned, NULL, set->length, set->sorted};
}

sampler_view spl_set_sort_listed(sampler_set *set)
{
    set->sorted_unasked = false;
    if (!spl_set_read_listed(set).sorted) {
        spl_sort_by_rank(set->kernels, spl_set_pairs(set), set->length, set->spare);
        set->sorted = true;
        spl_set_adopt(set, set->length);
    }
    return spl_set_read_listed(set);
}

sampler_view sampler_set_read(sampler_set *set)
{
    spl_rest_require_none(set, "every logit");
    return spl_set_read_listed(set);
}

sampler_view sampler_set_sort(sampler_set *set)
{
    spl_rest_require_none(set, "every logit");
    return spl_set_sort_listed(set);
}

sampler_array *sampler_set_edit(sampler_set *set)
{
    sampler_view view = sampler_set_read(set);
    set->loan = (sampler_array){set->tokens, set->row.owned, view.count, view.sorted};
    set->lent = true;
    return &set->loan;
}
