/*
 * The detectors. In a text that owes nothing to the key, the numbers of tokens with distinct
 * contexts are independent. So each score has a known distribution, whose tail is the p-value. The
 * tails are summed term by term, in logarithms.
 */
#include "base/error.h"
#include "base/numeric.h"
#include "base/tuples.h"
#include "samplers/watermark.h"

/* ---- The tokens that count ------------------------------------------------------------------ */

/*
 * Each is a *tuple* of `context_width` + 1 words: the context, and then the token's position. Only
 * vLLM's detector counts the first tokens too, whose contexts are padded.
 */
static size_t list_token_tuples(const spl_watermark *mark, sampler_history text, uint32_t *tuples)
{
    size_t width = mark->context_width;
    size_t count = 0;
    size_t known = 0; /* how many of the tokens before this one its context has */
    for (size_t i = 0; i < text.count; i++) {
        bool is_prompt = text.is_prompt && text.is_prompt[i];
        if (!is_prompt && text.tokens[i] >= 0 &&
            (known == width || mark->scheme == SAMPLER_WATERMARK_VLLM)) {
            uint32_t *tuple = tuples + count++ * (width + 1);
            memset(tuple, 0xFF, (width - known) * sizeof *tuple);
            memcpy(tuple + (width - known), text.tokens + (i - known), known * sizeof *tuple);
            tuple[width] = (uint32_t)i;
        }
        known = is_prompt && !spl_watermark_reads_prompt(mark) ? 0 : spl_min(known + 1, width);
    }
    return count;
}

/* Keeps the first tuple of each context, with the token in place of its position. */
static size_t keep_new_contexts(uint32_t *tuples, size_t count, size_t width,
                                const sampler_token *tokens)
{
    spl_sort_tuples(tuples, count, width + 1);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *tuple = tuples + i * (width + 1);
        uint32_t *kept = tuples + distinct * (width + 1);
        if (distinct > 0 && memcmp(tuple, kept - (width + 1), width * sizeof *tuple) == 0)
            continue;
        memmove(kept, tuple, width * sizeof *tuple);
        kept[width] = (uint32_t)tokens[tuple[width]];
        distinct++;
    }
    return distinct;
}

/* ---- Tails ---------------------------------------------------------------------------------- */

/* The chance that Gamma(n, 1) reaches x, which is that Poisson(x) stays below n. */
static double gamma_tail(size_t n, double x)
{
    double log_term = -x;
    double log_sum = log_term;
    for (size_t k = 1; k < n; k++) {
        log_term += spl_log(x / (double)k);
        log_sum = spl_add_logs(log_sum, log_term);
    }
    return fmin(spl_exp(log_sum), 1);
}

/* The chance that `least` or more of the trials succeed. */
static double binomial_tail(uint64_t trials, double chance, uint64_t least)
{
    if (chance == 0 || chance == 1)
        return 1; /* every text has the same score */
    double log_term = (double)trials * spl_log(chance);
    double log_sum = log_term;
    for (uint64_t k = trials; k > least; k--) {
        log_term += spl_log((double)k * (1 - chance) / ((double)(trials - k + 1) * chance));
        log_sum = spl_add_logs(log_sum, log_term);
    }
    return fmin(spl_exp(log_sum), 1);
}

/* ---- Scores --------------------------------------------------------------------------------- */

static void score_gumbel(const spl_watermark *mark, const sampler_token *tuples,
                         sampler_detection *found)
{
    size_t width = mark->context_width;
    for (size_t i = 0; i < found->scored; i++) {
        const sampler_token *tuple = tuples + i * (width + 1);
        spl_gumbel_hash hash = spl_gumbel_hash_of(mark, tuple, width);
        found->score -= spl_log(1 - spl_gumbel_u(&hash, tuple[width]));
    }
    found->p_value = gamma_tail(found->scored, found->score);
}

/* Such a layer can have the very bits of the earlier one, and is then no evidence of its own. */
static bool repeats_a_layer(const spl_watermark *mark, size_t layer)
{
    for (size_t earlier = 0; earlier < layer; earlier++) {
        if (mark->keys[earlier] % mark->table_size == mark->keys[layer] % mark->table_size)
            return true;
    }
    return false;
}

/* It is not quite a half, and a long text would show that. */
static double share_of_ones(const spl_watermark *mark)
{
    size_t ones = 0;
    for (size_t i = 0; i < spl_divide_up(mark->table_size, 8); i++)
        ones += spl_popcount(mark->table[i]);
    return (double)ones / (double)mark->table_size;
}

static void score_synthid(const spl_watermark *mark, const sampler_token *tuples,
                          sampler_detection *found)
{
    size_t width = mark->context_width;
    uint64_t trials = 0;
    uint64_t ones = 0;
    for (size_t layer = 0; layer < mark->key_count; layer++) {
        if (repeats_a_layer(mark, layer))
            continue;
        trials += found->scored;
        for (size_t i = 0; i < found->scored; i++) {
            const sampler_token *tuple = tuples + i * (width + 1);
            ones += spl_synthid_g(mark, spl_synthid_hash_of(tuple, width), tuple[width], layer);
        }
    }
    found->score = (double)ones / (double)trials;
    found->p_value = binomial_tail(trials, share_of_ones(mark), ones);
}

/* ---- The call ------------------------------------------------------------------------------- */

static sampler_status detect_mark(const spl_watermark *mark, sampler_history text,
                                  sampler_detection *detection, sampler_error *error)
{
    size_t width = mark->context_width;
    spl_buffer tuples = {0};
    if (text.count > 0 &&
        !spl_buffer_resize(&tuples, &mark->allocator, text.count, (width + 1) * sizeof(uint32_t)))
        return spl_fail_memory(error);
    size_t count = list_token_tuples(mark, text, tuples.data);
    sampler_detection found = {.size = detection->size,
                               .scored = keep_new_contexts(tuples.data, count, width, text.tokens),
                               .p_value = 1};
    if (found.scored > 0 && mark->scheme == SAMPLER_WATERMARK_SYNTHID)
        score_synthid(mark, tuples.data, &found);
    else if (found.scored > 0)
        score_gumbel(mark, tuples.data, &found);
    spl_buffer_free(&tuples, &mark->allocator);
    memcpy(detection, &found, sizeof found);
    return SAMPLER_OK;
}

sampler_status sampler_watermark_detect(const sampler_watermark *watermark, sampler_history text,
                                        const sampler_allocator *allocator,
                                        sampler_detection *detection, sampler_error *error)
{
    sampler_error unwanted;
    error = error ? error : &unwanted;
    if (!detection)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "detection is NULL");
    if (detection->size < sizeof *detection)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "detection: set size to its sizeof");
    if (text.count > 0 && !text.tokens)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "tokens is NULL");
    if (text.count > SAMPLER_MAX_HISTORY)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "the text has more than %d tokens",
                        SAMPLER_MAX_HISTORY);

    sampler_allocator checked;
    if (spl_allocator_init(&checked, allocator, error) != SAMPLER_OK)
        return error->status;
    spl_watermark *mark = spl_watermark_new(watermark, &checked, error);
    if (!mark)
        return error->status;
    sampler_status status = detect_mark(mark, text, detection, error);
    spl_watermark_free(mark);
    return status;
}
