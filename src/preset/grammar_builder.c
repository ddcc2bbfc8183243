/* The grammar of a request: from the caller's look-up, or compiled and shown to it. */
#include "preset/constraint.h"
#include "preset/request.h"

#include <stdio.h>

/* ---- Options -------------------------------------------------------------------------------- */

/* `marker` is room for a trigger, which must last as long as the options. */
static sampler_status choose_triggers(spl_request *request, sampler_grammar_options *options,
                                      sampler_trigger *marker)
{
    const spl_setting *lazy = &request->settings[SPL_SETTING_LAZY_GRAMMAR];
    const spl_setting *triggers = &request->settings[SPL_SETTING_TRIGGERS];
    if (lazy->number != 0) {
        options->triggers = triggers->items;
        options->trigger_count = triggers->count;
        if (triggers->count > 0)
            return SAMPLER_OK;
        spl_fail(request->error, SAMPLER_ERROR_INVALID, "needs grammar_triggers");
        return spl_request_blame(request, lazy->json);
    }
    if (options->trigger_count > 0)
        return SAMPLER_OK;

    bool waits = false;
    sampler_status status = spl_reasoning_trigger(request, &waits, marker);
    if (waits) {
        options->triggers = marker;
        options->trigger_count = 1;
        options->hold_end = true;
    }
    return status;
}

/* ---- The look-up's key ---------------------------------------------------------------------- */

static bool append_key_number(spl_request *request, spl_buffer *key, long long number)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%lld ", number);
    return spl_buffer_append(key, &request->allocator, digits, (size_t)length);
}

/* Its length goes first, so that no text can pass for two. */
static bool append_key_text(spl_request *request, spl_buffer *key, sampler_text text)
{
    return append_key_number(request, key, (long long)text.length) &&
           (text.length == 0 ||
            spl_buffer_append(key, &request->allocator, text.bytes, text.length));
}

static bool append_key_trigger(spl_request *request, spl_buffer *key,
                               const sampler_trigger *trigger)
{
    if (!append_key_number(request, key, trigger->kind) ||
        !append_key_number(request, key, trigger->flags))
        return false;
    if (trigger->kind == SAMPLER_TRIGGER_TOKEN)
        return append_key_number(request, key, trigger->token);
    return append_key_text(request, key, trigger->text);
}

/* All that a request can change about a grammar, which the caller's own triggers are not. */
static bool write_grammar_key(spl_request *request, const spl_constraint *constraint,
                              const sampler_grammar_options *options, size_t trigger_count,
                              spl_buffer *key)
{
    const long long numbers[] = {
        constraint->syntax,       constraint->is_choice,
        constraint->spaced,       constraint->whitespace_pattern.bytes != NULL,
        options->compact,         options->no_extra_keys,
        options->lenient,         options->hold_end,
        (long long)trigger_count,
    };
    bool written = append_key_text(request, key, constraint->whitespace_pattern);
    for (size_t i = 0; written && i < SPL_COUNT_OF(numbers); i++)
        written = append_key_number(request, key, numbers[i]);
    for (size_t i = 0; written && i < trigger_count; i++)
        written = append_key_trigger(request, key, &options->triggers[i]);
    for (size_t i = 0; written && i < constraint->text_count; i++)
        written = append_key_text(request, key, constraint->texts[i]);
    return written;
}

/* ---- The stage ------------------------------------------------------------------------------ */

static sampler_grammar *compile_constraint(const spl_request *request,
                                           const spl_constraint *constraint,
                                           const sampler_grammar_options *options)
{
    const sampler_vocab *vocab = request->options.vocab;
    const sampler_text *texts = constraint->texts;
    if (constraint->is_choice)
        return sampler_grammar_new_choice(vocab, texts, constraint->text_count, options,
                                          request->error);
    return sampler_grammar_new(vocab, constraint->syntax, texts->bytes, texts->length, options,
                               request->error);
}

static sampler_status add_shared_grammar(spl_request *request, const spl_constraint *constraint,
                                         const sampler_grammar_options *options, sampler_text key)
{
    const sampler_request_options *caller = &request->options;
    sampler_grammar *grammar =
        caller->find_grammar ? caller->find_grammar(caller->context, key) : NULL;
    if (!grammar) {
        grammar = compile_constraint(request, constraint, options);
        if (!grammar)
            return spl_request_name(request, constraint->json);
        if (caller->keep_grammar)
            caller->keep_grammar(caller->context, key, grammar);
    }
    sampler_status status = sampler_chain_add_grammar(request->chain, grammar);
    sampler_grammar_free(grammar);
    return spl_request_added(request, status);
}

sampler_status spl_build_grammar(spl_request *request)
{
    const spl_constraint *constraint = request->settings[SPL_SETTING_CONSTRAINT].items;
    if (!constraint)
        return SAMPLER_OK;
    if (!request->options.vocab)
        return spl_request_needs(request, constraint->json, "vocab");

    sampler_grammar_options options;
    if (spl_read_sized(&options, sizeof options, request->options.grammar_options,
                       "grammar_options", request->error) != SAMPLER_OK)
        return request->error->status;
    options.size = sizeof options;
    spl_apply_constraint(constraint, &options);

    const sampler_trigger *callers_triggers = options.triggers;
    sampler_trigger marker = {0};
    if (choose_triggers(request, &options, &marker) != SAMPLER_OK)
        return request->error->status;
    size_t own_triggers = options.triggers == callers_triggers ? 0 : options.trigger_count;

    spl_buffer key = {0};
    sampler_status status =
        write_grammar_key(request, constraint, &options, own_triggers, &key)
            ? add_shared_grammar(request, constraint, &options, (sampler_text){key.data, key.size})
            : spl_fail_memory(request->error);
    spl_buffer_free(&key, &request->allocator);
    return status;
}
