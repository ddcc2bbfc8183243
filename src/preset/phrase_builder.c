/*
 * A request's banned phrases. They are about what the model says, so the turn's own marks and the
 * names of its tools are exempt. Otherwise a ban of "think" would keep the reasoning open for ever,
 * and one of "weather" would make the model call some other tool than get_weather.
 */
#include "base/text.h"
#include "chain/phrase_stage.h"
#include "preset/reasoning.h"

typedef struct phrase_texts {
    spl_request *request;
    spl_buffer texts; /* sampler_text */
    bool has_failed;
} phrase_texts;

static void exempt_text(phrase_texts *list, sampler_text text)
{
    if (text.length <= SAMPLER_MAX_PHRASE_BYTES)
        list->has_failed |=
            !spl_buffer_append(&list->texts, &list->request->allocator, &text, sizeof text);
}

/* With the mark before it, so that a tool named "weather" does not lift the ban in the text. */
static void exempt_names(phrase_texts *list, const spl_json *tools, sampler_text before)
{
    for (const spl_json *tool = spl_json_first(tools); tool; tool = spl_json_next(tool)) {
        const spl_json *name = spl_function_name(tool);
        char *bytes =
            name ? spl_request_take(list->request, before.length + name->length, 1) : NULL;
        list->has_failed |= name && !bytes;
        if (!bytes)
            continue;
        memcpy(bytes, before.bytes, before.length);
        memcpy(bytes + before.length, name->bytes, name->length);
        exempt_text(list, (sampler_text){bytes, before.length + name->length});
    }
}

static void exempt_parts(phrase_texts *list, const spl_json *tools, sampler_text parts)
{
    sampler_text mark = spl_text_of("");
    for (spl_part part; spl_take_part(&parts, &part);) {
        if (part.kind == SPL_PART_MARK)
            exempt_text(list, mark = part.text);
        if (part.kind == SPL_PART_NAME)
            exempt_names(list, tools, mark);
    }
}

static void exempt_format(phrase_texts *list, const spl_format *format, const spl_json *tools)
{
    for (spl_role role = 0; role < SPL_ROLE_COUNT; role++) {
        for (size_t i = 0; i < format->templates[role].count; i++) {
            exempt_parts(list, tools, format->templates[role].items[i].head);
            exempt_parts(list, tools, format->templates[role].items[i].tail);
        }
    }
    const spl_style *style = format->style;
    if (!spl_style_is_flat(style))
        return;
    const char *marks[] = {style->before_key, style->after_key, style->before_value,
                           style->after_value};
    for (size_t i = 0; i < SPL_COUNT_OF(marks); i++)
        exempt_text(list, spl_text_of(marks[i] ? marks[i] : ""));
}

static sampler_status list_exempt_texts(phrase_texts *list)
{
    spl_request *request = list->request;
    spl_turn_source turn = {0};
    if (spl_find_reasoning(request, &turn) != SAMPLER_OK ||
        (request->options.format &&
         spl_read_tool_list(&turn.tools, request->text, request->document.root, request->error) !=
             SAMPLER_OK))
        return request->error->status;
    for (size_t i = 0; i < turn.open.count; i++)
        exempt_text(list, turn.open.texts[i]);
    for (size_t i = 0; i < turn.close.count; i++)
        exempt_text(list, turn.close.texts[i]);
    exempt_format(list, &request->format, turn.tools.tools);
    return list->has_failed ? spl_fail_memory(request->error) : SAMPLER_OK;
}

sampler_status spl_build_banned_phrases(spl_request *request)
{
    const spl_setting *phrases = &request->settings[SPL_SETTING_BANNED_PHRASES];
    if (phrases->count == 0)
        return SAMPLER_OK;
    if (!request->options.vocab)
        return spl_request_needs(request, phrases->json, "vocab");

    phrase_texts list = {.request = request};
    list.has_failed = !spl_buffer_append(&list.texts, &request->allocator, phrases->items,
                                         phrases->count * sizeof(sampler_text));
    sampler_status status = list_exempt_texts(&list);
    if (status == SAMPLER_OK) {
        spl_phrase_list all = {list.texts.data, phrases->count,
                               SPL_BUFFER_COUNT(&list.texts, sampler_text) - phrases->count};
        status =
            spl_chain_add_phrases(request->chain, request->options.vocab, all, request->rewinds);
        if (spl_request_added(request, status) != SAMPLER_OK)
            spl_request_blame(request, phrases->json);
    }
    spl_buffer_free(&list.texts, &request->allocator);
    return status;
}
