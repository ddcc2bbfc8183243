#include "reply/argument_types.h"

#include "base/text.h"
#include "grammar/matcher.h"

static sampler_vocab *new_byte_vocab(const sampler_allocator *allocator)
{
    char bytes[UINT8_MAX + 1];
    sampler_piece pieces[UINT8_MAX + 1];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (char)i;
        pieces[i] = (sampler_piece){&bytes[i], 1, 0};
    }
    return sampler_vocab_new(pieces, sizeof bytes, allocator, NULL);
}

sampler_status spl_types_use_schema(spl_argument_types *types, sampler_text schema,
                                    const sampler_allocator *allocator)
{
    if (!types->bytes)
        types->bytes = new_byte_vocab(allocator);
    if (!types->bytes)
        return SAMPLER_ERROR_NO_MEMORY;

    /* The turn's grammar has seen to the order and the layout, so here anything goes. */
    sampler_grammar_options options = {
        .size = sizeof options,
        .max_work = types->max_work,
        .max_whitespace = SAMPLER_MAX_HISTORY,
        .any_key_order = true,
        .lenient = true,
        .output_rules_off = types->output_rules_off,
    };
    sampler_error error;
    sampler_grammar *grammar = sampler_grammar_new(types->bytes, SAMPLER_JSON_OUTPUT, schema.bytes,
                                                   schema.length, &options, &error);
    options.max_work = 0;
    if (!grammar && error.status != SAMPLER_ERROR_NO_MEMORY)
        grammar = sampler_grammar_new_json(types->bytes, true, &options, NULL);
    sampler_matcher *matcher = grammar ? sampler_matcher_new(grammar) : NULL;
    sampler_grammar_free(grammar);
    if (!matcher)
        return SAMPLER_ERROR_NO_MEMORY;
    sampler_matcher_free(types->matcher);
    types->matcher = matcher;
    return SAMPLER_OK;
}

/* A byte that takes too much work counts as one that does not fit. */
static sampler_status only_memory_fails(sampler_status status)
{
    return status == SAMPLER_ERROR_NO_MEMORY ? status : SAMPLER_OK;
}

sampler_status spl_types_follow(spl_argument_types *types, sampler_text text, bool *fits)
{
    for (size_t i = 0; i < text.length; i++) {
        sampler_status status = sampler_matcher_accept(types->matcher, (uint8_t)text.bytes[i]);
        if (status != SAMPLER_OK) {
            sampler_matcher_rollback(types->matcher, i);
            *fits = false;
            return only_memory_fails(status);
        }
    }
    *fits = true;
    return SAMPLER_OK;
}

sampler_status spl_types_allow(spl_argument_types *types, const char *bytes, bool *is_allowed)
{
    sampler_status status = SAMPLER_ERROR_REJECTED;
    for (; *bytes && status == SAMPLER_ERROR_REJECTED; bytes++)
        status = sampler_matcher_check(types->matcher, (uint8_t)*bytes);
    *is_allowed = status == SAMPLER_OK;
    return only_memory_fails(status);
}

bool spl_types_unshare(spl_argument_types *types, const sampler_allocator *allocator)
{
    const sampler_matcher *shared = types->matcher;
    types->bytes = types->bytes ? spl_vocab_hold(types->bytes) : NULL;
    types->matcher = shared ? spl_matcher_clone(shared, allocator) : NULL;
    return types->matcher || !shared;
}

void spl_types_free(spl_argument_types *types)
{
    sampler_matcher_free(types->matcher);
    sampler_vocab_free(types->bytes);
}
