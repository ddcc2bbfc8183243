/*
 * A matcher is saved as what it has read, and loaded by reading that again. So its states, and all
 * else that it derives from the output, are never in the bytes.
 */
#include "base/error.h"
#include "base/fingerprint.h"
#include "base/unicode.h"
#include "ending/deadline.h"
#include "grammar/start.h"
#include "saving/codec.h"

/* ---- Saving --------------------------------------------------------------------------------- */

static void save_own_end_tokens(const sampler_matcher *matcher, spl_saver *saver)
{
    const spl_range *ranges = matcher->end_tokens.data;
    size_t range_count = SPL_BUFFER_COUNT(&matcher->end_tokens, spl_range);
    size_t count = 0;
    for (size_t i = 0; i < range_count; i++)
        count += ranges[i].last - ranges[i].first + 1;
    spl_save_number(saver, count);
    for (size_t i = 0; i < range_count; i++) {
        for (uint32_t token = ranges[i].first; token <= ranges[i].last; token++)
            spl_save_token(saver, (sampler_token)token);
    }
}

void spl_save_matcher(const sampler_matcher *matcher, spl_saver *saver)
{
    spl_save_text(saver, spl_buffer_text(&matcher->prefill));
    spl_save_text(saver, spl_buffer_text(&matcher->healed));
    spl_save_number(saver, spl_trail_length(&matcher->trail) - 1);
    for (size_t i = 1; i < spl_trail_length(&matcher->trail); i++) {
        const spl_position *position = spl_trail_at(&matcher->trail, i);
        spl_save_token(saver, position->token);
        spl_save_byte(saver, position->has_ended);
    }
    save_own_end_tokens(matcher, saver);
    spl_save_number(saver, matcher->deadline.last_length);
    spl_save_number(saver, matcher->deadline.first_hurried);
}

/* ---- Loading -------------------------------------------------------------------------------- */

/* Passes on the failure of a call on the matcher. */
static bool require_matched(spl_loader *loader, const sampler_matcher *matcher,
                            sampler_status status)
{
    if (status == SAMPLER_OK || !spl_loader_ok(loader))
        return spl_loader_ok(loader);
    if (status == SAMPLER_ERROR_REJECTED)
        spl_fail(loader->error, SAMPLER_ERROR_INVALID, "the saved output does not fit: %s",
                 matcher->error.message);
    else
        *loader->error = matcher->error;
    return false;
}

static void load_matchers_start(sampler_matcher *matcher, spl_loader *loader)
{
    sampler_text prefill = spl_load_text(loader);
    sampler_text healed = spl_load_text(loader);
    sampler_matcher_reset(matcher);
    if (spl_require_sound(loader,
                          spl_utf8_valid_length(healed.bytes, healed.length) == healed.length) &&
        require_matched(loader, matcher, sampler_matcher_prefill(matcher, prefill)) &&
        healed.length > 0 &&
        require_matched(loader, matcher, spl_matcher_prepare_healing(matcher, healed)))
        spl_matcher_commit_healing(matcher);
}

/* The end tokens may have changed since, so each token is read as what it was then. */
static sampler_status read_token_again(sampler_matcher *matcher, sampler_token token, bool is_end)
{
    if (token == SAMPLER_NO_TOKEN) {
        sampler_status status = spl_matcher_reserve(matcher, 1);
        if (status == SAMPLER_OK)
            spl_matcher_bypass(matcher);
        return status;
    }
    sampler_status status = sampler_matcher_set_end_tokens(matcher, &token, is_end);
    return status == SAMPLER_OK ? sampler_matcher_accept(matcher, token) : status;
}

static void load_trail(sampler_matcher *matcher, size_t undoable, spl_loader *loader)
{
    size_t count = spl_load_count(loader, SPL_TOKEN_BYTES + 1);
    spl_require_sound(loader, count >= undoable);
    for (size_t i = 0; i < count && spl_loader_ok(loader); i++) {
        sampler_token token =
            spl_load_token(loader, SAMPLER_NO_TOKEN, matcher->grammar->vocab->count);
        bool has_ended = spl_load_flag(loader);
        require_matched(loader, matcher, read_token_again(matcher, token, has_ended));
        spl_require_sound(loader, sampler_matcher_has_ended(matcher) == has_ended);
    }
}

static void load_own_end_tokens(sampler_matcher *matcher, spl_loader *loader)
{
    spl_buffer tokens = {0};
    spl_load_tokens(loader, matcher->grammar->vocab->count, &tokens, &matcher->allocator);
    if (spl_loader_ok(loader))
        require_matched(
            loader, matcher,
            sampler_matcher_set_end_tokens(matcher, tokens.data, spl_token_count(&tokens)));
    spl_buffer_free(&tokens, &matcher->allocator);
}

static void load_deadline(sampler_matcher *matcher, spl_loader *loader)
{
    uint64_t last_length = spl_load_number(loader);
    matcher->deadline.first_hurried =
        spl_load_size(loader, last_length > 0 ? spl_trail_length(&matcher->trail) : 0);
    size_t held = last_length < SIZE_MAX ? (size_t)last_length : SIZE_MAX;
    if (held > 0 && spl_loader_ok(loader))
        require_matched(loader, matcher, spl_matcher_restore_deadline(matcher, held));
}

void spl_load_matcher(sampler_matcher *matcher, spl_extent extent, spl_loader *loader)
{
    load_matchers_start(matcher, loader);
    load_trail(matcher, extent.undoable, loader);
    load_own_end_tokens(matcher, loader);
    load_deadline(matcher, loader);
}

/* ---- The grammar stage ---------------------------------------------------------------------- */

static const sampler_vocab *vocab_of_grammar_stage(const sampler_stage *stage)
{
    return sampler_matcher_grammar(stage->state)->vocab;
}

static void mix_grammar_stage(const sampler_stage *stage, uint64_t *hash)
{
    spl_mix_field(hash, "grammar", sampler_matcher_grammar(stage->state)->fingerprint);
}

static void save_grammar_stage(const sampler_stage *stage, spl_extent extent, spl_saver *saver)
{
    (void)extent;
    spl_save_matcher(stage->state, saver);
}

static void load_grammar_stage(sampler_stage *clone, spl_extent extent, spl_loader *loader)
{
    spl_load_matcher(clone->state, extent, loader);
}

const spl_codec spl_grammar_codec = {vocab_of_grammar_stage, mix_grammar_stage, "another grammar",
                                     save_grammar_stage, load_grammar_stage};
