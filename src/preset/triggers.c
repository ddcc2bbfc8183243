/* llama.cpp's grammar_triggers. */
#include "preset/constraint.h"
#include "preset/plain_fields.h"

#include <string.h>

enum { LLAMA_TRIGGER_TOKEN, LLAMA_TRIGGER_WORD, LLAMA_TRIGGER_PATTERN, LLAMA_TRIGGER_FULL_PATTERN };

/* As in llama.cpp, a word that spells one special token is only that token. */
static sampler_trigger trigger_for_word(const sampler_vocab *vocab, sampler_text word)
{
    sampler_token token =
        vocab ? sampler_vocab_find(vocab, word.bytes, word.length) : SAMPLER_NO_TOKEN;
    if (token != SAMPLER_NO_TOKEN && sampler_vocab_piece(vocab, token).flags)
        return (sampler_trigger){.kind = SAMPLER_TRIGGER_TOKEN, .token = token};
    return (sampler_trigger){.kind = SAMPLER_TRIGGER_STRING, .text = word};
}

static bool closes_unopened_group(sampler_text pattern)
{
    size_t depth = 0;
    bool in_class = false;
    for (size_t i = 0; i < pattern.length; i++) {
        char byte = pattern.bytes[i];
        if (byte == '\\')
            i++;
        else if (byte == '[' || byte == ']')
            in_class = byte == '[';
        else if (byte == '(' && !in_class)
            depth++;
        else if (byte == ')' && !in_class && depth-- == 0)
            return true;
    }
    return false;
}

/* A trigger fires as soon as it matches, so only the start of each alternative needs an anchor. */
static sampler_status anchor_trigger(spl_request *request, sampler_text *pattern)
{
    /* A group around a)(b would mend it. Left as it is, it gets the regex parser's message. */
    if (closes_unopened_group(*pattern))
        return SAMPLER_OK;
    static const char opening[] = "^(?:";
    size_t before = sizeof opening - 1;
    size_t length = before + pattern->length + 1;
    char *anchored = spl_request_take(request, length, 1);
    if (!anchored)
        return SAMPLER_ERROR_NO_MEMORY;
    memcpy(anchored, opening, before);
    memcpy(anchored + before, pattern->bytes, pattern->length);
    anchored[length - 1] = ')';
    *pattern = (sampler_text){anchored, length};
    return SAMPLER_OK;
}

static sampler_status read_llama_trigger(spl_request *request, const spl_json *object,
                                         sampler_trigger *trigger)
{
    static const spl_field_bounds types = {LLAMA_TRIGGER_TOKEN, LLAMA_TRIGGER_FULL_PATTERN, true,
                                           "0 (token), 1 (word), 2 (pattern) or 3 (full pattern)"};
    const spl_json *member = spl_required_member(request, object, "type");
    double type = 0;
    if (!member || spl_read_number(request, member, &types, &type) != SAMPLER_OK)
        return request->error->status;

    bool is_token = type == LLAMA_TRIGGER_TOKEN;
    member = spl_required_member(request, object, is_token ? "token" : "value");
    if (!member)
        return request->error->status;
    if (is_token) {
        *trigger = (sampler_trigger){.kind = SAMPLER_TRIGGER_TOKEN};
        return spl_read_token(request, member, &trigger->token);
    }

    if (member->type != SPL_JSON_STRING)
        return spl_request_expected(request, member, "a string");
    if (type == LLAMA_TRIGGER_WORD) {
        *trigger = trigger_for_word(request->options.vocab, spl_json_text(member));
        return SAMPLER_OK;
    }
    *trigger = (sampler_trigger){.kind = SAMPLER_TRIGGER_REGEX, .text = spl_json_text(member)};
    return type == LLAMA_TRIGGER_PATTERN ? SAMPLER_OK : anchor_trigger(request, &trigger->text);
}

sampler_status spl_read_triggers(spl_request *request, spl_setting *setting)
{
    const spl_json *list = setting->json;
    if (list->type != SPL_JSON_ARRAY)
        return spl_request_expected(request, list, "an array");
    sampler_trigger *triggers = spl_request_take(request, list->length, sizeof *triggers);
    if (!triggers)
        return SAMPLER_ERROR_NO_MEMORY;

    setting->items = triggers;
    for (const spl_json *item = spl_json_first(list); item; item = spl_json_next(item)) {
        if (read_llama_trigger(request, item, &triggers[setting->count++]) != SAMPLER_OK)
            return request->error->status;
    }
    return SAMPLER_OK;
}
