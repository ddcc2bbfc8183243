#include "preset/reasoning.h"

#include "base/text.h"
#include "base/unicode.h"
#include "chain/reasoning_stage.h"
#include "grammar/matcher.h"
#include "preset/plain_fields.h"

static sampler_status read_callers_block(spl_request *request, sampler_budget_options *block)
{
    sampler_status status = spl_read_sized(block, sizeof *block, request->options.reasoning,
                                           "reasoning", request->error);
    block->size = sizeof *block;
    if (!block->vocab)
        block->vocab = request->options.vocab;
    return status;
}

/* The text of a setting that is a string, or the first of a list. Empty if there is none. */
static sampler_text first_text(const spl_request *request, spl_setting_id id)
{
    const spl_setting *setting = &request->settings[id];
    return setting->count > 0 ? *(const sampler_text *)setting->items : spl_text_of("");
}

/* The format's mark for the start or the end of the reasoning, or else the request's, or none. */
static sampler_text spelt_mark(const spl_request *request, spl_setting_id id)
{
    const spl_templates *templates = &request->format.templates[SPL_ROLE_REASONING];
    if (templates->count == 0)
        return first_text(request, id);
    const spl_template *template = &templates->items[0];
    return spl_first_mark(id == SPL_SETTING_REASONING_START ? template->head : template->tail);
}

/* ---- For a grammar -------------------------------------------------------------------------- */

static sampler_status spell_marker(spl_request *request, sampler_sequence marker,
                                   sampler_text *text)
{
    const sampler_vocab *vocab = request->options.vocab;
    size_t length = 0;
    for (size_t i = 0; i < marker.count; i++)
        length += sampler_vocab_piece(vocab, marker.tokens[i]).length;
    char *bytes = spl_request_take(request, length, 1);
    if (!bytes)
        return SAMPLER_ERROR_NO_MEMORY;

    *text = (sampler_text){bytes, length};
    bool is_whole = true;
    for (size_t i = 0; i < marker.count; i++) {
        sampler_piece piece = sampler_vocab_piece(vocab, marker.tokens[i]);
        if (piece.length > 0)
            memcpy(bytes, piece.bytes, piece.length);
        bytes += piece.length;
        is_whole &= piece.length > 0;
    }
    if (!is_whole || spl_utf8_valid_length(text->bytes, length) < length)
        text->length = 0;
    return SAMPLER_OK;
}

static sampler_status find_mark(spl_request *request, spl_setting_id id, sampler_sequence callers,
                                spl_mark *mark)
{
    const spl_setting *tags = &request->settings[id];
    sampler_text *text = spl_request_take(request, 1, sizeof *text);
    if (!text)
        return SAMPLER_ERROR_NO_MEMORY;
    *text = spelt_mark(request, id);
    *mark = (spl_mark){text, 1, SAMPLER_NO_TOKEN};
    if (text->length > 0) {
        if (request->format.templates[SPL_ROLE_REASONING].count == 0)
            *mark = (spl_mark){tags->items, tags->count, SAMPLER_NO_TOKEN};
        return SAMPLER_OK;
    }

    callers.count = callers.tokens ? callers.count : 0;
    if (spell_marker(request, callers, text) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    mark->count = text->length > 0;

    /* A special token ends the reasoning even where literals are only text. */
    size_t vocab_size = sampler_vocab_size(request->options.vocab);
    if (callers.count == 1 && callers.tokens[0] >= 0 && (size_t)callers.tokens[0] < vocab_size &&
        (mark->count == 0 || sampler_vocab_piece(request->options.vocab, callers.tokens[0]).flags))
        mark->token = callers.tokens[0];
    if (callers.count > 0 && mark->count == 0 && mark->token == SAMPLER_NO_TOKEN)
        return spl_fail(
            request->error, SAMPLER_ERROR_UNSUPPORTED,
            "reasoning: beside a grammar, a marker must be one token of the vocabulary, "
            "or spell a text");
    return SAMPLER_OK;
}

/* Where the last occurrence of a mark ends, or 0. */
static size_t end_of_last(sampler_text text, sampler_text mark)
{
    enum { MAX_SEARCHED_BYTES = 4096 };
    size_t first = text.length - spl_min(text.length, MAX_SEARCHED_BYTES);
    for (size_t at = text.length; mark.length > 0 && at-- > first;) {
        if (spl_text_starts_with(spl_text_from(text, at), mark))
            return at + mark.length;
    }
    return 0;
}

static bool prompt_opens_block(const spl_request *request, sampler_text open, sampler_text close)
{
    sampler_text prompt = first_text(request, SPL_SETTING_GENERATION_PROMPT);
    return end_of_last(prompt, open) > end_of_last(prompt, close);
}

sampler_status spl_find_reasoning(spl_request *request, spl_turn_source *turn)
{
    sampler_budget_options block;
    if (read_callers_block(request, &block) != SAMPLER_OK ||
        find_mark(request, SPL_SETTING_REASONING_START, block.start, &turn->open) != SAMPLER_OK ||
        find_mark(request, SPL_SETTING_REASONING_END, block.end, &turn->close) != SAMPLER_OK)
        return request->error->status;
    turn->is_open =
        block.started || prompt_opens_block(request, *turn->open.texts, *turn->close.texts);
    if (turn->is_open && !spl_has_mark(turn->close))
        return spl_fail(request->error, SAMPLER_ERROR_INVALID, "reasoning: it has no end marker");
    return SAMPLER_OK;
}

/* ---- The budget ----------------------------------------------------------------------------- */

/* Replaces the caller's marker by the tokens of a text, unless that is empty. */
static sampler_status override_marker(spl_request *request, const spl_json *field,
                                      sampler_text text, sampler_sequence *marker)
{
    if (text.length == 0)
        return SAMPLER_OK;

    /* The tokenizer is for plain text, and need not know the special tokens. */
    const sampler_vocab *vocab = request->options.vocab;
    sampler_token found =
        vocab ? sampler_vocab_find(vocab, text.bytes, text.length) : SAMPLER_NO_TOKEN;
    if (found == SAMPLER_NO_TOKEN)
        return spl_tokenize(request, field, text, marker);

    sampler_token *token = spl_request_take(request, 1, sizeof *token);
    if (!token)
        return SAMPLER_ERROR_NO_MEMORY;
    *token = found;
    *marker = (sampler_sequence){.tokens = token, .count = 1};
    return SAMPLER_OK;
}

/* The field to blame for a marker: its own, or else that of the budget. */
static const spl_json *field_of(const spl_request *request, spl_setting_id id)
{
    const spl_json *own = request->settings[id].json;
    return own ? own : request->settings[SPL_SETTING_BUDGET].json;
}

static sampler_status read_budget_markers(spl_request *request, bool needs_start,
                                          sampler_budget_options *block)
{
    sampler_text open = spelt_mark(request, SPL_SETTING_REASONING_START);
    sampler_text close = spelt_mark(request, SPL_SETTING_REASONING_END);
    sampler_text message = first_text(request, SPL_SETTING_BUDGET_MESSAGE);
    if (read_callers_block(request, block) != SAMPLER_OK ||
        (needs_start && override_marker(request, field_of(request, SPL_SETTING_REASONING_START),
                                        open, &block->start) != SAMPLER_OK) ||
        override_marker(request, field_of(request, SPL_SETTING_REASONING_END), close,
                        &block->end) != SAMPLER_OK ||
        override_marker(request, field_of(request, SPL_SETTING_BUDGET_MESSAGE), message,
                        &block->message) != SAMPLER_OK)
        return request->error->status;
    block->started |= prompt_opens_block(request, open, close);
    return SAMPLER_OK;
}

static sampler_status prepend_requests_budget(spl_request *request, const sampler_matcher *matcher)
{
    const spl_json *field = request->settings[SPL_SETTING_BUDGET].json;
    int32_t budget = spl_request_int(request, SPL_SETTING_BUDGET);
    if (budget < 0)
        return SAMPLER_OK;
    const spl_setting *ends = &request->settings[SPL_SETTING_REASONING_END];
    if (!matcher && ends->count > 1) {
        spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED, "only one tag is supported");
        return spl_request_blame(request, ends->json);
    }

    bool has_format = request->options.format != NULL;
    sampler_budget_options block;
    if (read_budget_markers(request, !has_format, &block) != SAMPLER_OK)
        return request->error->status;

    /* A model that does not reason is within any budget. */
    if (has_format && block.end.count == 0)
        return SAMPLER_OK;
    if (block.end.count == 0 || (block.start.count == 0 && !block.started && !has_format))
        return spl_request_needs(request, field, "the markers of reasoning");
    if (has_format)
        block.started = spl_matcher_is_reasoning(matcher);

    sampler_status status = spl_chain_prepend_budget(request->chain, matcher, budget, &block);
    return spl_request_added(request, status) == SAMPLER_OK ? SAMPLER_OK
                                                            : spl_request_blame(request, field);
}

/* Nobody has asked for a budget that only stands by, so without markers there just is none. */
sampler_status spl_build_budget(spl_request *request, const sampler_matcher *matcher)
{
    if (!request->budget_stands_by)
        return prepend_requests_budget(request, matcher);
    sampler_error *error = request->error;
    sampler_error unwanted;
    request->error = &unwanted;
    sampler_status status = prepend_requests_budget(request, matcher);
    request->error = error;
    return status == SAMPLER_ERROR_NO_MEMORY ? spl_fail_memory(error) : SAMPLER_OK;
}
