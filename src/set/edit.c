/* Reading and changing logits: of one token, of a history's tokens, or of all. */
#include "base/numeric.h"
#include "set/rest.h"
#include "set/sort.h"

/* The first position whose id is `token` or above. Brings the set into id order. */
static size_t seek(sampler_set *set, sampler_token token)
{
    spl_set_settle(set);
    if (!set->compact)
        return (size_t)token;

    spl_set_order_by_id(set);
    size_t low = 0;
    size_t high = set->length;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->tokens[middle] < token)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t spl_set_position_of(sampler_set *set, sampler_token token)
{
    if (!spl_set_has_id(set, token))
        return SPL_NOWHERE;
    size_t position = seek(set, token);
    bool found = position < set->length && spl_set_token_at(set, position) == token;
    return found ? position : SPL_NOWHERE;
}

static float read_logit(const sampler_set *set, size_t position)
{
    return position == SPL_NOWHERE ? -INFINITY : spl_set_logit_at(set, position);
}

/* `old` is the logit that the position has. */
SPL_INLINE void replace_logit(sampler_set *set, size_t position, float old, float logit)
{
    spl_row *row = &set->row;
    size_t block = position / SPL_BLOCK;
    if (isnan(logit))
        logit = -INFINITY;
    if (logit == old)
        return;

    if (!spl_is_owned(row, block))
        set->kernels->row_own(row, block);
    row->owned[position] = logit;
    if (set->needs_scan)
        return;
    if (logit > row->block_max[block])
        row->block_max[block] = logit;
    else if (old == row->block_max[block])
        set->kernels->scan(row->owned + block * SPL_BLOCK, 1, row->block_max + block);
    set->cache = (spl_set_cache){0};
}

static void write_logit(sampler_set *set, size_t position, float logit)
{
    replace_logit(set, position, spl_set_logit_at(set, position), logit);
}

float sampler_set_get(sampler_set *set, sampler_token token)
{
    if (spl_rest_has(set, token))
        spl_rest_ask(set, "the logit of a token that a stage reads");
    return read_logit(set, spl_set_position_of(set, token));
}

sampler_token spl_set_next_listed(sampler_set *set, sampler_token token)
{
    for (size_t position = seek(set, token); position < set->length; position++) {
        if (spl_set_logit_at(set, position) > -INFINITY)
            return spl_set_token_at(set, position);
    }
    return SAMPLER_NO_TOKEN;
}

sampler_token sampler_set_next(sampler_set *set, sampler_token token)
{
    token = token < 0 ? 0 : token;
    sampler_token next = spl_set_next_listed(set, token);
    if (spl_rest_exists(set))
        spl_rest_require_none_among(set, (size_t)token, next < 0 ? set->limit : (size_t)next);
    return next;
}

static void add_within_rest(sampler_set *set, sampler_token token, float amount)
{
    if (amount > 0)
        spl_rest_ask(set, "the logit of a token that a stage raises");
    else if (amount == -INFINITY)
        spl_rest_remove(set, token);
    else
        set->rest.touched += amount != 0;
}

void sampler_set_add(sampler_set *set, sampler_token token, float amount)
{
    if (spl_rest_has(set, token))
        add_within_rest(set, token, amount);
    size_t position = spl_set_position_of(set, token);
    float logit = read_logit(set, position);
    if (logit > -INFINITY)
        write_logit(set, position, spl_saturate((double)logit + (double)amount));
}

/* A dense set has a position for every token, so that any number of them can come back cheaply. */
static void make_dense(sampler_set *set)
{
    size_t count = spl_set_gather(set, SPL_LIVE_BAND, set->spare);
    spl_set_clear(set);
    for (size_t i = 0; i < count; i++)
        write_logit(set, (size_t)set->spare.tokens[i], set->spare.logits[i]);
}

void sampler_set_put(sampler_set *set, sampler_token token, float logit)
{
    size_t position = spl_set_position_of(set, token);
    if (spl_rest_has(set, token))
        spl_rest_remove(set, token);
    if (set->array && logit > -INFINITY && read_logit(set, position) == -INFINITY &&
        !spl_set_admits(set, token))
        return;
    if (position == SPL_NOWHERE) {
        if (!spl_set_has_id(set, token) || !(logit > -INFINITY))
            return;
        make_dense(set);
        position = (size_t)token;
    }
    write_logit(set, position, logit);
}

void spl_set_update_listed(sampler_set *set, sampler_history history, bool prompt,
                           sampler_update_fn *update, const void *context)
{
    spl_set_settle(set);
    spl_set_order_by_id(set);

    /* Only the entries that the history names are cleared, so the row's length costs nothing. */
    int32_t *occurrences = set->spare.tokens;
    const bool *skip = prompt ? NULL : history.is_prompt;
    uint32_t limit = (uint32_t)set->limit; /* which a negative id is above, as unsigned */
    for (size_t i = 0; i < history.count; i++) {
        if ((uint32_t)history.tokens[i] < limit)
            occurrences[history.tokens[i]] = 0;
    }
    for (size_t i = 0; i < history.count; i++) {
        if ((uint32_t)history.tokens[i] < limit)
            occurrences[history.tokens[i]] += !(skip && skip[i]);
    }
    for (size_t i = 0; i < history.count; i++) {
        sampler_token token = history.tokens[i];
        if ((uint32_t)token >= limit || occurrences[token] == 0)
            continue;
        size_t position = set->compact ? spl_set_position_of(set, token) : (size_t)token;
        float old = position == SPL_NOWHERE ? -INFINITY : spl_set_logit_at(set, position);
        if (old > -INFINITY)
            replace_logit(set, position, old, update(context, old, (uint32_t)occurrences[token]));
        occurrences[token] = 0;
    }
}

void sampler_set_update(sampler_set *set, sampler_history history, bool prompt,
                        sampler_update_fn *update, const void *context)
{
    if (spl_rest_count_in(set, history, prompt) > 0)
        spl_rest_ask(set, "the logit of a token that a stage may raise");
    spl_set_update_listed(set, history, prompt, update, context);
}

/* ---- Scaling -------------------------------------------------------------------------------- */

static void multiply_block(float *values, float factor)
{
    for (size_t i = 0; i < SPL_BLOCK; i++)
        values[i] *= factor;
}

/* Multiplies what the set owns, and leaves the same multiplication pending for the rest. */
static void scale_lazily(sampler_set *set, float factor)
{
    spl_row *row = &set->row;

    /*
     * Only one factor can be pending. Merging two would round once where applying them in turn
     * rounds twice, and results would depend on which blocks were owned.
     */
    if (row->scale != 1)
        spl_set_own_all(set);
    row->scale = factor;
    if (spl_rest_exists(set))
        spl_rest_scale(set, factor);

    for (size_t b = 0; (b = spl_next_owned(row, b)) < row->blocks; b++)
        multiply_block(row->owned + b * SPL_BLOCK, factor);
    for (size_t b = 0; b < row->blocks; b += SPL_BLOCK)
        multiply_block(row->block_max + b, factor);
    set->cache = (spl_set_cache){0};

    /* Rounding can make neighbours equal, and their ids may then be out of order. */
    if (set->sorted && !spl_in_rank_order(spl_set_pairs(set), set->length))
        spl_set_order_by_id(set);
}

/* In double precision, for a factor or a product that a float cannot hold. */
static void scale_with_care(sampler_set *set, double factor)
{
    sampler_array *array = sampler_set_edit(set);
    float top = -FLT_MAX;
    for (size_t i = 0; i < array->count; i++) {
        if (array->logits[i] > top && array->logits[i] < INFINITY)
            top = array->logits[i];
    }
    double shift = fabs((double)top * factor) > (double)FLT_MAX ? (double)top : 0;
    for (size_t i = 0; i < array->count; i++)
        array->logits[i] = (float)(((double)array->logits[i] - shift) * factor);
    spl_set_settle(set);
}

void sampler_set_scale(sampler_set *set, double factor)
{
    if (!(factor > 0 && factor < (double)INFINITY)) {
        sampler_set_fail(set, SAMPLER_ERROR_INVALID, "a scale factor must be finite and above 0");
        return;
    }
    if (factor == 1)
        return;
    float max = sampler_set_max(set);
    if (factor >= (double)FLT_MIN && factor <= (double)FLT_MAX && isfinite(max * (float)factor))
        scale_lazily(set, (float)factor);
    else
        scale_with_care(set, factor);
}
