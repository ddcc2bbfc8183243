/* A block of reasoning: its markers, its budget, and where a grammar takes over. */
#include "preset/plain_fields.h"

#include <string.h>

/* Replaces the caller's marker if the request spells one of its own. */
static sampler_status override_marker(spl_request *request, spl_setting_id id,
                                      sampler_sequence *marker)
{
    const spl_setting *setting = &request->settings[id];
    const sampler_text *text = setting->items;
    if (setting->count > 1) {
        spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED, "only one tag is supported");
        return spl_request_blame(request, setting->json);
    }
    if (setting->count == 0 || text->length == 0)
        return SAMPLER_OK;

    /* The tokenizer is for plain text, and need not know the special tokens. */
    const sampler_vocab *vocab = request->options.vocab;
    sampler_token found =
        vocab ? sampler_vocab_find(vocab, text->bytes, text->length) : SAMPLER_NO_TOKEN;
    if (found == SAMPLER_NO_TOKEN)
        return spl_tokenize(request, setting->json, *text, marker);

    sampler_token *token = spl_request_take(request, 1, sizeof *token);
    if (!token)
        return SAMPLER_ERROR_NO_MEMORY;
    *token = found;
    *marker = (sampler_sequence){.tokens = token, .count = 1};
    return SAMPLER_OK;
}

static sampler_status read_callers_block(spl_request *request, sampler_budget_options *block)
{
    sampler_status status = spl_read_sized(block, sizeof *block, request->options.reasoning,
                                           "reasoning", request->error);
    block->size = sizeof *block;
    if (!block->vocab)
        block->vocab = request->options.vocab;
    return status;
}

sampler_status spl_build_budget(spl_request *request)
{
    const spl_json *field = request->settings[SPL_SETTING_BUDGET].json;
    int32_t budget = spl_request_int(request, SPL_SETTING_BUDGET);
    if (budget < 0)
        return SAMPLER_OK;

    sampler_budget_options block;
    if (read_callers_block(request, &block) != SAMPLER_OK ||
        override_marker(request, SPL_SETTING_REASONING_START, &block.start) != SAMPLER_OK ||
        override_marker(request, SPL_SETTING_REASONING_END, &block.end) != SAMPLER_OK ||
        override_marker(request, SPL_SETTING_BUDGET_MESSAGE, &block.message) != SAMPLER_OK)
        return request->error->status;
    if (block.end.count == 0 || (block.start.count == 0 && !block.started))
        return spl_request_needs(request, field, "the markers of reasoning");

    sampler_status status = sampler_chain_add_reasoning_budget(request->chain, budget, &block);
    if (spl_request_added(request, status) != SAMPLER_OK)
        return spl_request_blame(request, field);
    return SAMPLER_OK;
}

static sampler_status spell_end_marker(spl_request *request, sampler_sequence marker,
                                       sampler_text *text)
{
    const sampler_vocab *vocab = request->options.vocab;
    size_t length = 0;
    for (size_t i = 0; i < marker.count; i++) {
        sampler_piece piece = sampler_vocab_piece(vocab, marker.tokens[i]);
        if (piece.flags || piece.length == 0) {
            spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED,
                     "the marker that ends the reasoning before it must be one token, or all text");
            return spl_request_blame(request, request->settings[SPL_SETTING_CONSTRAINT].json);
        }
        length += piece.length;
    }

    char *bytes = spl_request_take(request, length, 1);
    if (!bytes)
        return SAMPLER_ERROR_NO_MEMORY;
    *text = (sampler_text){bytes, length};
    for (size_t i = 0; i < marker.count; i++) {
        sampler_piece piece = sampler_vocab_piece(vocab, marker.tokens[i]);
        memcpy(bytes, piece.bytes, piece.length);
        bytes += piece.length;
    }
    return SAMPLER_OK;
}

sampler_status spl_reasoning_trigger(spl_request *request, bool *waits, sampler_trigger *trigger)
{
    sampler_budget_options block;
    if (read_callers_block(request, &block) != SAMPLER_OK)
        return request->error->status;

    /* Without either sign of a block, waiting might leave the whole output unconstrained. */
    *waits = block.started || spl_request_int(request, SPL_SETTING_BUDGET) >= 0;
    if (!*waits)
        return SAMPLER_OK;
    if (override_marker(request, SPL_SETTING_REASONING_END, &block.end) != SAMPLER_OK)
        return request->error->status;
    if (block.end.count == 0 || !block.end.tokens)
        return spl_fail(request->error, SAMPLER_ERROR_INVALID, "reasoning: it has no end marker");

    *trigger = (sampler_trigger){.flags = SAMPLER_TRIGGER_MARKER};
    if (block.end.count > 1) {
        trigger->kind = SAMPLER_TRIGGER_STRING;
        return spell_end_marker(request, block.end, &trigger->text);
    }
    trigger->kind = SAMPLER_TRIGGER_TOKEN;
    trigger->token = block.end.tokens[0];
    return SAMPLER_OK;
}
