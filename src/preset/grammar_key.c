/* A space ends each number and each text follows its length, so no key passes for another. */
#include "preset/grammar_key.h"

#include "base/text.h"

#include <stdio.h>

typedef struct key_writer {
    spl_buffer *key;
    const sampler_allocator *allocator;
    bool has_room;
} key_writer;

static void append_to_key(key_writer *writer, const char *bytes, size_t length)
{
    writer->has_room &=
        length == 0 || spl_buffer_append(writer->key, writer->allocator, bytes, length);
}

static void put_key_number(key_writer *writer, unsigned long long number)
{
    char digits[24];
    append_to_key(writer, digits, (size_t)snprintf(digits, sizeof digits, "%llu ", number));
}

/* A text without bytes will be refused when it is compiled, so any key will do for it. */
static void put_key_text(key_writer *writer, sampler_text text)
{
    put_key_number(writer, text.length);
    append_to_key(writer, text.bytes, text.bytes ? text.length : 0);
}

static void put_key_string(key_writer *writer, const char *string)
{
    put_key_number(writer, string != NULL);
    put_key_text(writer, spl_text_of(string ? string : ""));
}

static void put_key_texts(key_writer *writer, const sampler_text *texts, size_t count)
{
    put_key_number(writer, count);
    for (size_t i = 0; i < count; i++)
        put_key_text(writer, texts[i]);
}

/* A string, an array or an object, or NULL. */
static void put_key_json(key_writer *writer, const spl_json *value)
{
    put_key_number(writer, value ? value->type : SPL_JSON_NULL);
    if (value)
        put_key_text(writer, value->type == SPL_JSON_STRING ? spl_json_text(value)
                                                            : spl_json_source(value));
}

static void put_key_options(key_writer *writer, const sampler_grammar_options *options)
{
    const unsigned long long numbers[] = {
        options->cache_bytes,       options->max_work,         options->strip_leading_space,
        options->hold_end,          options->resume,           options->max_whitespace,
        options->compact,           options->any_key_order,    options->no_extra_keys,
        options->lenient,           options->output_rules_off, options->spaced,
        options->literals_are_text, options->rule_count,       options->trigger_count,
    };
    for (size_t i = 0; i < SPL_COUNT_OF(numbers); i++)
        put_key_number(writer, numbers[i]);
    put_key_text(writer, options->whitespace_pattern);
    put_key_string(writer, options->start_rule);

    for (size_t i = 0; options->rules && i < spl_min(options->rule_count, SAMPLER_MAX_NAMED_RULES);
         i++) {
        put_key_string(writer, options->rules[i].name);
        put_key_number(writer, (uint32_t)options->rules[i].syntax);
        put_key_text(writer, options->rules[i].text);
    }
    for (size_t i = 0;
         options->triggers && i < spl_min(options->trigger_count, SAMPLER_MAX_TRIGGERS); i++) {
        const sampler_trigger *trigger = &options->triggers[i];
        put_key_number(writer, (uint32_t)trigger->kind);
        put_key_number(writer, trigger->flags);
        if (trigger->kind == SAMPLER_TRIGGER_TOKEN)
            put_key_number(writer, (uint32_t)trigger->token);
        else
            put_key_text(writer, trigger->text);
    }
}

bool spl_write_grammar_key(spl_buffer *key, const sampler_allocator *allocator,
                           const spl_turn_source *turn, const char *format,
                           const sampler_grammar_options *options)
{
    key_writer writer = {key, allocator, true};
    put_key_options(&writer, options);
    put_key_string(&writer, format);

    const spl_mark marks[] = {turn->open, turn->close};
    for (size_t i = 0; i < SPL_COUNT_OF(marks); i++) {
        put_key_number(&writer, (uint32_t)marks[i].token);
        put_key_texts(&writer, marks[i].texts, marks[i].count);
    }
    put_key_number(&writer, turn->is_open);

    put_key_number(&writer, turn->tools.choice);
    put_key_number(&writer, turn->tools.is_parallel);
    put_key_json(&writer, turn->tools.allowed);
    put_key_json(&writer, turn->tools.tools);

    if (turn->answer) {
        put_key_number(&writer, (uint32_t)turn->answer->syntax);
        put_key_number(&writer, turn->answer->is_choice);
        put_key_number(&writer, turn->answer->is_forgiving);
        put_key_texts(&writer, turn->answer->texts, turn->answer->count);
    }
    return writer.has_room;
}
