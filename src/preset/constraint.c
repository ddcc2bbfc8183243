#include "preset/constraint.h"

#include "preset/plain_fields.h"

#include <string.h>

sampler_status spl_refuse_two_constraints(const spl_request *request, const spl_json *first,
                                          const spl_json *second)
{
    spl_fail(request->error, SAMPLER_ERROR_INVALID, "cannot be combined with %.*s",
             (int)first->key_length, first->key);
    return spl_request_blame(request, second);
}

void spl_apply_constraint(const spl_constraint *constraint, sampler_grammar_options *options)
{
    options->compact |= constraint->spaced;
    options->no_extra_keys =
        (options->no_extra_keys || constraint->no_extra_keys) && !constraint->is_json_mode;
    if (constraint->sets_lenient)
        options->lenient = constraint->lenient;
}

/* ---- Sources -------------------------------------------------------------------------------- */

static sampler_status set_constraint(spl_request *request, spl_constraint constraint,
                                     spl_setting *setting)
{
    spl_constraint *kept = spl_request_take(request, 1, sizeof *kept);
    if (!kept)
        return SAMPLER_ERROR_NO_MEMORY;
    *kept = constraint;
    setting->items = kept;
    return SAMPLER_OK;
}

static sampler_status read_constraint_texts(spl_request *request, spl_constraint constraint,
                                            spl_field_reader *read_texts, spl_setting *setting)
{
    spl_setting texts = {.json = setting->json};
    if (read_texts(request, &texts) != SAMPLER_OK)
        return request->error->status;
    constraint.json = setting->json;
    constraint.texts = texts.items;
    constraint.text_count = texts.count;
    return set_constraint(request, constraint, setting);
}

sampler_status spl_read_gbnf(spl_request *request, spl_setting *setting)
{
    if (spl_json_is_text(setting->json, ""))
        return SAMPLER_OK;
    return read_constraint_texts(request, (spl_constraint){.syntax = SAMPLER_GBNF}, spl_read_string,
                                 setting);
}

sampler_status spl_read_regex(spl_request *request, spl_setting *setting)
{
    return read_constraint_texts(request, (spl_constraint){.syntax = SAMPLER_REGEX},
                                 spl_read_string, setting);
}

sampler_status spl_read_choice(spl_request *request, spl_setting *setting)
{
    return read_constraint_texts(request, (spl_constraint){.is_choice = true}, spl_read_strings,
                                 setting);
}

/* An object as the request spells it. The reader has seen to it that the braces match. */
static sampler_text object_source(const spl_json *object)
{
    const char *at = object->bytes;
    size_t depth = 0;
    bool in_string = false;
    do {
        if (*at == '\\')
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (*at == '{' && !in_string)
            depth++;
        else if (*at == '}' && !in_string)
            depth--;
        at++;
    } while (depth > 0);
    return (sampler_text){object->bytes, (size_t)(at - object->bytes)};
}

static sampler_status read_schema_source(spl_request *request, spl_setting *setting)
{
    const spl_json *schema = setting->json;
    sampler_text *source = spl_request_take(request, 1, sizeof *source);
    if (!source)
        return SAMPLER_ERROR_NO_MEMORY;

    if (schema->type == SPL_JSON_OBJECT)
        *source = object_source(schema);
    else if (schema->type == SPL_JSON_STRING)
        *source = spl_json_text(schema);
    else if (schema->type == SPL_JSON_TRUE)
        *source = (sampler_text){schema->bytes, strlen("true")};
    else
        return spl_request_expected(request, schema, "a schema, or the text of one");
    setting->items = source;
    setting->count = 1;
    return SAMPLER_OK;
}

sampler_status spl_read_schema(spl_request *request, spl_setting *setting)
{
    return read_constraint_texts(request, (spl_constraint){.syntax = SAMPLER_JSON_SCHEMA},
                                 read_schema_source, setting);
}

static sampler_status set_any_object(spl_request *request, spl_setting *setting)
{
    static const char schema[] = "{\"type\":\"object\"}";
    static const sampler_text source = {schema, sizeof schema - 1};
    spl_constraint constraint = {
        .json = setting->json,
        .texts = &source,
        .text_count = 1,
        .syntax = SAMPLER_JSON_SCHEMA,
        .is_json_mode = true,
    };
    return set_constraint(request, constraint, setting);
}

/* ---- OpenAI --------------------------------------------------------------------------------- */

/* `holder` has the members "schema" and "strict". */
static sampler_status read_held_schema(spl_request *request, const spl_json *holder,
                                       spl_setting *setting)
{
    spl_setting source = {.json = spl_required_member(request, holder, "schema")};
    const spl_json *strictness = spl_given_member(holder, "strict");
    bool strict = false;
    if (!source.json || read_schema_source(request, &source) != SAMPLER_OK ||
        spl_read_boolean(request, strictness, &strict) != SAMPLER_OK)
        return request->error->status;

    spl_constraint constraint = {
        .syntax = SAMPLER_JSON_SCHEMA,
        .json = source.json,
        .texts = source.items,
        .text_count = 1,
        .no_extra_keys = strict,
        .sets_lenient = strictness != NULL,
        .lenient = !strict,
    };
    return set_constraint(request, constraint, setting);
}

/* Chat completions nest the schema. The Responses API and llama.cpp put it beside the type. */
static sampler_status read_output_format(spl_request *request, const spl_json *format,
                                         spl_setting *setting)
{
    const spl_json *type = spl_required_member(request, format, "type");
    if (!type)
        return request->error->status;
    if (spl_json_is_text(type, "text"))
        return SAMPLER_OK;

    if (spl_json_is_text(type, "json_schema")) {
        const spl_json *nested = spl_given_member(format, "json_schema");
        return read_held_schema(request, nested ? nested : format, setting);
    }
    if (spl_json_is_text(type, "json_object")) {
        if (spl_given_member(format, "schema"))
            return read_held_schema(request, format, setting);
        return set_any_object(request, setting);
    }
    if (spl_json_is_text(type, "structural_tag")) {
        spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED, "structural_tag is not supported");
        return spl_request_blame(request, type);
    }
    return spl_request_expected(request, type, "\"text\", \"json_object\" or \"json_schema\"");
}

sampler_status spl_read_response_format(spl_request *request, spl_setting *setting)
{
    return read_output_format(request, setting->json, setting);
}

/* To other servers "text" is the prompt, so only an object with a format means anything here. */
sampler_status spl_read_text_format(spl_request *request, spl_setting *setting)
{
    const spl_json *format = spl_given_member(setting->json, "format");
    return format ? read_output_format(request, format, setting) : SAMPLER_OK;
}

/* ---- vLLM ----------------------------------------------------------------------------------- */

static sampler_status read_json_object_flag(spl_request *request, spl_setting *setting)
{
    bool wanted = false;
    if (spl_read_boolean(request, setting->json, &wanted) != SAMPLER_OK)
        return request->error->status;
    return wanted ? set_any_object(request, setting) : SAMPLER_OK;
}

static sampler_status read_sole_constraint(spl_request *request, const spl_json *outputs,
                                           spl_setting *found)
{
    static const spl_field members[] = {
        {"json", .read = spl_read_schema},
        {"regex", .read = spl_read_regex},
        {"choice", .read = spl_read_choice},
        {"grammar", .read = spl_read_gbnf},
        {"json_object", .read = read_json_object_flag},
    };
    for (size_t i = 0; i < SPL_COUNT_OF(members); i++) {
        spl_setting member = {.json = spl_given_member(outputs, members[i].name)};
        if (member.json && members[i].read(request, &member) != SAMPLER_OK)
            return request->error->status;
        if (member.items && found->items)
            return spl_refuse_two_constraints(request, found->json, member.json);
        if (member.items)
            *found = member;
    }
    return SAMPLER_OK;
}

sampler_status spl_read_structured_outputs(spl_request *request, spl_setting *setting)
{
    const spl_json *outputs = setting->json;
    if (outputs->type != SPL_JSON_OBJECT)
        return spl_request_expected(request, outputs, "an object");

    const spl_json *tag = spl_given_member(outputs, "structural_tag");
    const spl_json *pattern = spl_given_member(outputs, "whitespace_pattern");
    spl_setting found = {0};
    if (spl_require_neutral(request, tag, SPL_NEUTRAL_NULL) != SAMPLER_OK ||
        spl_require_neutral(request, pattern, SPL_NEUTRAL_NULL) != SAMPLER_OK ||
        read_sole_constraint(request, outputs, &found) != SAMPLER_OK)
        return request->error->status;
    if (!found.items) {
        spl_fail(request->error, SAMPLER_ERROR_INVALID,
                 "needs one of json, regex, choice, grammar and json_object");
        return spl_request_blame(request, outputs);
    }

    spl_constraint constraint = *(const spl_constraint *)found.items;
    const spl_json *spaced = spl_given_member(outputs, "disable_any_whitespace");
    const spl_json *closed = spl_given_member(outputs, "disable_additional_properties");
    if (spl_read_boolean(request, spaced, &constraint.spaced) != SAMPLER_OK ||
        spl_read_boolean(request, closed, &constraint.no_extra_keys) != SAMPLER_OK)
        return request->error->status;
    return set_constraint(request, constraint, setting);
}
