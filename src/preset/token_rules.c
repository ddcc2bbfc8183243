/*
 * The builders about single tokens and sequences. Every engine adds its biases before its
 * penalties, and a ban commutes with both, so one order serves all presets.
 */
#include "preset/end_tokens.h"
#include "preset/length_limit.h"

#include <math.h>
#include <string.h>

static sampler_status build_allowed(spl_request *request)
{
    const spl_setting *allowed = &request->settings[SPL_SETTING_ALLOWED];
    if (allowed->count == 0)
        return SAMPLER_OK;
    return spl_request_added(
        request, sampler_chain_add_allow(request->chain, allowed->items, allowed->count));
}

/* A suppressed token is a bias of -infinity, so both lists make one stage. */
static sampler_status build_bias(spl_request *request)
{
    const spl_setting *bias = &request->settings[SPL_SETTING_BIAS];
    const spl_setting *suppressed = &request->settings[SPL_SETTING_SUPPRESSED];
    const sampler_sequence *entries = bias->items;
    sampler_sequence bans = {suppressed->items, suppressed->count, -INFINITY};
    size_t total = bans.count;
    for (size_t i = 0; i < bias->count; i++)
        total += entries[i].count;
    if (total == 0)
        return SAMPLER_OK;

    sampler_token *tokens = spl_request_take(request, total, sizeof *tokens);
    float *amounts = spl_request_take(request, total, sizeof *amounts);
    if (!tokens || !amounts)
        return SAMPLER_ERROR_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i <= bias->count; i++) {
        const sampler_sequence *entry = i < bias->count ? &entries[i] : &bans;
        for (size_t j = 0; j < entry->count; j++, count++) {
            tokens[count] = entry->tokens[j];
            amounts[count] = entry->amount;
        }
    }
    return spl_request_added(request,
                             sampler_chain_add_bias(request->chain, tokens, amounts, count));
}

/* ---- End tokens ----------------------------------------------------------------------------- */

static sampler_status add_minimum(spl_request *request, spl_setting_id cause, int32_t minimum)
{
    if (minimum == 0)
        return SAMPLER_OK;
    if (!request->options.vocab && !request->settings[SPL_SETTING_END_TOKENS].json)
        return spl_request_needs(request, request->settings[cause].json, "eos_token_id, or vocab");

    sampler_sequence ends;
    if (spl_all_end_tokens(request, &ends) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    sampler_status status =
        cause == SPL_SETTING_MIN_LENGTH
            ? sampler_chain_add_min_length(request->chain, minimum, ends.tokens, ends.count)
            : sampler_chain_add_min_tokens(request->chain, minimum, ends.tokens, ends.count);
    return spl_request_added(request, status);
}

/* The length that a forced EOS completes. It has no tokens if none is forced. */
static sampler_status find_forced_length(const spl_request *request, spl_length_limit *limit)
{
    enum { TRANSFORMERS_NEW_TOKENS = 20 };
    *limit = (spl_length_limit){0};
    if (spl_request_tokens(request, SPL_SETTING_FORCED_LAST).count == 0)
        return SAMPLER_OK;
    sampler_status status = spl_read_length_limit(request, limit);
    if (!limit->json && spl_follows_transformers(request))
        limit->tokens = TRANSFORMERS_NEW_TOKENS;
    return status;
}

/*
 * Unlike a bias, a minimum that is never reached still lets a finished grammar end. As in
 * transformers, a minimum for the output replaces one for the whole sequence, and it ends where EOS
 * is forced.
 */
static sampler_status build_min_tokens(spl_request *request)
{
    if (spl_request_int(request, SPL_SETTING_BAN_END))
        return add_minimum(request, SPL_SETTING_BAN_END, INT32_MAX);
    spl_setting_id cause = request->settings[SPL_SETTING_MIN_TOKENS].json ? SPL_SETTING_MIN_TOKENS
                                                                          : SPL_SETTING_MIN_LENGTH;
    spl_length_limit forced;
    if (find_forced_length(request, &forced) != SAMPLER_OK)
        return request->error->status;
    int32_t minimum = spl_request_int(request, cause);
    if (forced.tokens > 0 && forced.counts_prompt == (cause == SPL_SETTING_MIN_LENGTH) &&
        minimum >= (int32_t)forced.tokens)
        minimum = (int32_t)forced.tokens - 1;
    return add_minimum(request, cause, minimum);
}

/* transformers forces BOS only after a prompt of one token, which is how a decoder starts. */
enum { TOKENS_BEFORE_BOS = 1 };

/* Where BOS is forced, the output begins after it. */
static sampler_status build_suppressed_first(spl_request *request)
{
    sampler_sequence first = spl_request_tokens(request, SPL_SETTING_SUPPRESSED_FIRST);
    if (first.count == 0)
        return SAMPLER_OK;
    sampler_chain *chain = request->chain;
    sampler_status status = sampler_chain_add_min_tokens(chain, 1, first.tokens, first.count);
    if (status == SAMPLER_OK && request->settings[SPL_SETTING_FORCED_FIRST].json)
        status =
            sampler_chain_add_min_length(chain, TOKENS_BEFORE_BOS + 2, first.tokens, first.count);
    return spl_request_added(request, status);
}

/* ---- Forced tokens -------------------------------------------------------------------------- */

static sampler_status build_forced_first(spl_request *request)
{
    sampler_sequence bos = spl_request_tokens(request, SPL_SETTING_FORCED_FIRST);
    if (bos.count == 0)
        return SAMPLER_OK;
    return spl_request_added(request, sampler_chain_add_force(request->chain, bos.tokens, bos.count,
                                                              TOKENS_BEFORE_BOS, true));
}

static sampler_status build_forced_last(spl_request *request)
{
    sampler_sequence eos = spl_request_tokens(request, SPL_SETTING_FORCED_LAST);
    spl_length_limit limit;
    if (find_forced_length(request, &limit) != SAMPLER_OK)
        return request->error->status;
    if (limit.tokens == 0)
        return SAMPLER_OK;
    return spl_request_added(request, sampler_chain_add_force(request->chain, eos.tokens, eos.count,
                                                              (int32_t)limit.tokens - 1,
                                                              limit.counts_prompt));
}

/* ---- Sequences ------------------------------------------------------------------------------ */

static sampler_status add_sequence_stage(spl_request *request, const sampler_sequence *sequences,
                                         size_t count, bool prompt)
{
    if (count == 0)
        return SAMPLER_OK;
    return spl_request_added(
        request, sampler_chain_add_sequence_bias(request->chain, sequences, count, prompt));
}

static sampler_status build_sequence_bias(spl_request *request)
{
    const spl_setting *biased = &request->settings[SPL_SETTING_SEQUENCE_BIAS];
    return add_sequence_stage(request, biased->items, biased->count, true);
}

static sampler_status build_bad_words(spl_request *request)
{
    const spl_setting *words = &request->settings[SPL_SETTING_BAD_WORDS];
    return add_sequence_stage(request, words->items, words->count, false);
}

/* A flag for each token of the chain. NULL is a recorded failure. */
static const bool *flag_end_tokens(spl_request *request)
{
    sampler_sequence ends = {0};
    bool *is_end = spl_request_take(request, request->vocab_size, sizeof *is_end);
    if (!is_end || spl_all_end_tokens(request, &ends) != SAMPLER_OK)
        return NULL;
    memset(is_end, 0, request->vocab_size * sizeof *is_end);
    for (size_t i = 0; i < ends.count; i++)
        is_end[ends.tokens[i]] = true;
    return is_end;
}

/* transformers does not let a bad word keep the output from ending. */
static sampler_status build_bad_sequences(spl_request *request)
{
    const spl_setting *bad = &request->settings[SPL_SETTING_BAD_SEQUENCES];
    const sampler_sequence *listed = bad->items;
    if (bad->count == 0)
        return SAMPLER_OK;

    const bool *is_end = flag_end_tokens(request);
    sampler_sequence *kept = spl_request_take(request, bad->count, sizeof *kept);
    if (!is_end || !kept)
        return SAMPLER_ERROR_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < bad->count; i++) {
        if (listed[i].count > 1 || !is_end[listed[i].tokens[0]])
            kept[count++] = listed[i];
    }
    return add_sequence_stage(request, kept, count, true);
}

static sampler_status build_no_repeat_ngram(spl_request *request)
{
    int32_t n = spl_request_int(request, SPL_SETTING_NO_REPEAT_NGRAM);
    if (n == 0)
        return SAMPLER_OK;
    return spl_request_added(request, sampler_chain_add_no_repeat_ngram(request->chain, n, -1));
}

sampler_status spl_build_token_rules(spl_request *request)
{
    /*
     * The last six remove nothing if they would leave no token. They come after the outright
     * bans, so that they know what is left. For the same reason, the last four spare a forced
     * token. Where both are due, EOS wins over BOS.
     */
    static spl_builder_fn *const builders[] = {
        build_allowed,          build_bias,        build_sequence_bias,      build_bad_sequences,
        build_bad_words,        build_forced_last, build_forced_first,       build_no_repeat_ngram,
        build_suppressed_first, build_min_tokens,  spl_build_banned_phrases,
    };
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < SPL_COUNT_OF(builders) && status == SAMPLER_OK; i++)
        status = builders[i](request);
    return status;
}
