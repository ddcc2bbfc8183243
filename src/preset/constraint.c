#include "preset/constraint.h"

#include "base/text.h"
#include "compile/syntax_hint.h"
#include "preset/plain_fields.h"

void spl_apply_constraint(const spl_constraint *constraint, sampler_grammar_options *options)
{
    /* The output profile closes objects better, but a host may have turned that off. */
    bool closes = constraint->no_extra_keys ||
                  (constraint->strict && options->output_rules_off & SAMPLER_OUTPUT_DECLARED_KEYS);
    options->no_extra_keys = (options->no_extra_keys || closes) && !constraint->is_json_mode;
    if (constraint->sets_strict)
        options->lenient = !constraint->strict;

    options->spaced |= constraint->spaced;
    if (constraint->whitespace_pattern.bytes && !constraint->spaced) {
        options->whitespace_pattern = constraint->whitespace_pattern;
        options->compact = constraint->whitespace_pattern.length == 0;
        options->spaced = false;
    }
}

static bool are_same_sources(const spl_source *one, const spl_source *other)
{
    bool are_same = one->syntax == other->syntax && one->is_choice == other->is_choice &&
                    one->count == other->count;
    for (size_t i = 0; i < one->count && are_same; i++)
        are_same = spl_texts_equal(one->texts[i], other->texts[i]);
    return are_same;
}

sampler_status spl_merge_constraints(const spl_request *request, spl_setting *kept,
                                     spl_setting added)
{
    const spl_constraint *first = kept->items;
    const spl_constraint *second = added.items;
    if (!second)
        return SAMPLER_OK;
    bool are_json = first && first->source.syntax == SAMPLER_JSON_OUTPUT &&
                    second->source.syntax == SAMPLER_JSON_OUTPUT;
    if (!first || (are_json && first->is_json_mode && !second->is_json_mode)) {
        *kept = added;
        return SAMPLER_OK;
    }
    if ((are_json && second->is_json_mode) || are_same_sources(&first->source, &second->source))
        return SAMPLER_OK;
    spl_fail(request->error, SAMPLER_ERROR_INVALID, "cannot be combined with %.*s",
             (int)kept->json->key_length, kept->json->key);
    return spl_request_blame(request, added.json);
}

/* ---- Sources -------------------------------------------------------------------------------- */

/* Gives the setting a constraint that can still be changed. NULL is a recorded failure. */
static spl_constraint *set_constraint(spl_request *request, const spl_json *json, spl_source source,
                                      spl_setting *setting)
{
    spl_constraint *constraint = spl_request_take(request, 1, sizeof *constraint);
    if (constraint)
        *constraint = (spl_constraint){.json = json, .source = source};
    setting->items = constraint;
    return constraint;
}

static spl_constraint *set_source_text(spl_request *request, const spl_json *json,
                                       sampler_syntax syntax, sampler_text text,
                                       spl_setting *setting)
{
    sampler_text *kept = spl_request_take(request, 1, sizeof *kept);
    if (!kept)
        return NULL;
    *kept = text;
    return set_constraint(request, json, (spl_source){kept, 1, .syntax = syntax}, setting);
}

/* A value that is a string or, if the syntax is written in JSON, may also stand as it is. */
static spl_constraint *set_source(spl_request *request, const spl_json *value,
                                  sampler_syntax syntax, spl_setting *setting)
{
    bool is_schema = syntax == SAMPLER_JSON_OUTPUT;
    bool is_json = is_schema || syntax == SAMPLER_STRUCTURAL_TAG;
    if (value->type == SPL_JSON_STRING)
        return set_source_text(request, value, syntax, spl_json_text(value), setting);
    if (value->type == SPL_JSON_OBJECT && (is_json || syntax == SAMPLER_LARK))
        return set_source_text(request, value, syntax, spl_json_source(value), setting);
    if (value->type == SPL_JSON_TRUE && is_schema)
        return set_source_text(request, value, syntax, spl_text_of("true"), setting);

    const char *wanted = is_json ? "an object, or the text of one" : "a string";
    spl_request_expected(request, value, is_schema ? "a schema, or the text of one" : wanted);
    return NULL;
}

static sampler_status status_of(const spl_request *request, const spl_constraint *constraint)
{
    return constraint ? SAMPLER_OK : request->error->status;
}

static sampler_status read_source(spl_request *request, sampler_syntax syntax, spl_setting *setting)
{
    return status_of(request, set_source(request, setting->json, syntax, setting));
}

/* Clients send an empty string for a field that they do not use. */
static sampler_status read_filled_source(spl_request *request, sampler_syntax syntax,
                                         spl_setting *setting)
{
    return spl_json_is_text(setting->json, "") ? SAMPLER_OK : read_source(request, syntax, setting);
}

sampler_status spl_read_gbnf(spl_request *request, spl_setting *setting)
{
    return read_filled_source(request, SAMPLER_GBNF, setting);
}

sampler_status spl_read_ebnf(spl_request *request, spl_setting *setting)
{
    return read_filled_source(request, SAMPLER_EBNF, setting);
}

/* A string, for an engine whose parser lets more pass than the syntax does. */
static sampler_status read_forgiven_source(spl_request *request, sampler_syntax syntax,
                                           spl_setting *setting)
{
    spl_constraint *constraint = set_source(request, setting->json, syntax, setting);
    if (constraint)
        constraint->source.is_forgiving = true;
    return status_of(request, constraint);
}

/* vLLM takes Lark or XGrammar's EBNF, and tells them apart by the text. */
sampler_status spl_read_vllm_grammar(spl_request *request, spl_setting *setting)
{
    bool is_lark = setting->json->type == SPL_JSON_STRING &&
                   spl_look_of(spl_json_text(setting->json)) == SPL_LOOKS_LIKE_LARK;
    return is_lark ? read_forgiven_source(request, SAMPLER_LARK, setting)
                   : spl_read_ebnf(request, setting);
}

sampler_status spl_read_regex(spl_request *request, spl_setting *setting)
{
    return read_source(request, SAMPLER_REGEX_RUST, setting);
}

sampler_status spl_read_filled_regex(spl_request *request, spl_setting *setting)
{
    return read_filled_source(request, SAMPLER_REGEX_RUST, setting);
}

sampler_status spl_read_schema(spl_request *request, spl_setting *setting)
{
    return read_filled_source(request, SAMPLER_JSON_OUTPUT, setting);
}

sampler_status spl_read_structural_tag(spl_request *request, spl_setting *setting)
{
    return read_filled_source(request, SAMPLER_STRUCTURAL_TAG, setting);
}

sampler_status spl_read_choice(spl_request *request, spl_setting *setting)
{
    spl_setting strings = {.json = setting->json};
    if (spl_read_strings(request, &strings) != SAMPLER_OK)
        return request->error->status;
    spl_source source = {strings.items, strings.count, .is_choice = true};
    return status_of(request, set_constraint(request, setting->json, source, setting));
}

static sampler_status set_json_mode(spl_request *request, bool only_objects, spl_setting *setting)
{
    sampler_text schema = spl_text_of(only_objects ? "{\"type\":\"object\"}" : "true");
    spl_constraint *constraint =
        set_source_text(request, setting->json, SAMPLER_JSON_OUTPUT, schema, setting);
    if (constraint)
        constraint->is_json_mode = true;
    return status_of(request, constraint);
}

/* ---- OpenAI, and the servers that have added types to its response_format -------------------- */

/* `holder` may have the members "schema", which TGI calls "value", and "strict". */
static sampler_status read_held_schema(spl_request *request, const spl_json *holder,
                                       bool only_objects, spl_setting *setting)
{
    if (holder->type != SPL_JSON_OBJECT)
        return spl_request_expected(request, holder, "an object");
    const spl_json *schema = spl_json_given(holder, "schema");
    schema = schema ? schema : spl_json_given(holder, "value");

    /* Some clients put the schema itself where its holder belongs. */
    bool is_bare = holder->key && spl_text_is(spl_json_key(holder), "json_schema") &&
                   (spl_json_get(holder, "type") || spl_json_get(holder, "properties"));
    schema = !schema && is_bare ? holder : schema;
    if (!schema)
        return set_json_mode(request, only_objects, setting);

    spl_constraint *constraint = set_source(request, schema, SAMPLER_JSON_OUTPUT, setting);
    if (!constraint)
        return request->error->status;
    const spl_json *strict = spl_json_given(holder, "strict");
    constraint->sets_strict = strict != NULL;
    return spl_read_boolean(request, strict, &constraint->strict);
}

/* The text is under its type's name, or as TGI has it, under "value". */
static sampler_status read_typed_source(spl_request *request, const spl_json *format,
                                        const char *type, sampler_syntax syntax,
                                        spl_setting *setting)
{
    const spl_json *text = spl_json_given(format, "value");
    text = text ? text : spl_required_member(request, format, type);
    return status_of(request, text ? set_source(request, text, syntax, setting) : NULL);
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
        const spl_json *nested = spl_json_given(format, "json_schema");
        const spl_json *value = spl_json_given(format, "value");
        nested = !nested && spl_json_given(value, "schema") ? value : nested;
        return read_held_schema(request, nested ? nested : format, false, setting);
    }
    if (spl_json_is_text(type, "json_object") || spl_json_is_text(type, "json"))
        return read_held_schema(request, format, true, setting);
    if (spl_json_is_text(type, "structural_tag"))
        return status_of(request, set_source(request, format, SAMPLER_STRUCTURAL_TAG, setting));
    if (spl_json_is_text(type, "regex"))
        return read_typed_source(request, format, "regex", SAMPLER_REGEX_RUST, setting);
    if (spl_json_is_text(type, "grammar"))
        return read_typed_source(request, format, "grammar", SAMPLER_GBNF, setting);
    if (spl_json_is_text(type, "lark"))
        return read_typed_source(request, format, "lark", SAMPLER_LARK, setting);
    if (spl_json_is_text(type, "llguidance"))
        return read_typed_source(request, format, "llguidance", SAMPLER_LARK, setting);
    return spl_request_expected(request, type,
                                "\"text\", \"json_object\", \"json_schema\" or \"structural_tag\"");
}

sampler_status spl_read_response_format(spl_request *request, spl_setting *setting)
{
    return read_output_format(request, setting->json, setting);
}

/* To other servers the same name means something else, such as "wav", so only an object counts. */
sampler_status spl_read_format_object(spl_request *request, spl_setting *setting)
{
    return setting->json->type == SPL_JSON_OBJECT ? spl_read_response_format(request, setting)
                                                  : SAMPLER_OK;
}

/* To other servers "text" is the prompt, so only an object with a format means anything here. */
sampler_status spl_read_text_format(spl_request *request, spl_setting *setting)
{
    const spl_json *format = spl_json_given(setting->json, "format");
    return format ? read_output_format(request, format, setting) : SAMPLER_OK;
}

/*
 * llama.cpp's is GBNF, unless it starts with "%llguidance". TGI's and mistral.rs's is an object
 * with a type and a value.
 */
sampler_status spl_read_grammar_field(spl_request *request, spl_setting *setting)
{
    const spl_json *grammar = setting->json;
    if (spl_json_given(grammar, "type"))
        return spl_read_response_format(request, setting);
    if (grammar->type != SPL_JSON_STRING || grammar->length == 0)
        return spl_read_gbnf(request, setting);
    if (spl_text_starts_with(spl_json_text(grammar), spl_text_of("%llguidance")))
        return read_source(request, SAMPLER_LARK, setting);
    return read_forgiven_source(request, SAMPLER_GBNF, setting);
}

/* "json", or a schema. Any other word is some other server's, such as "markdown". */
sampler_status spl_read_ollama_format(spl_request *request, spl_setting *setting)
{
    const spl_json *format = setting->json;
    if (spl_json_is_text(format, "json") || spl_json_is_text(format, "JSON"))
        return set_json_mode(request, true, setting);
    bool is_schema =
        format->type == SPL_JSON_OBJECT ||
        (format->type == SPL_JSON_STRING &&
         spl_text_starts_with(spl_skip_white_space(spl_json_text(format)), spl_text_of("{")));
    return is_schema ? spl_read_schema(request, setting) : SAMPLER_OK;
}

/* ---- vLLM ----------------------------------------------------------------------------------- */

static sampler_status read_json_object_flag(spl_request *request, spl_setting *setting)
{
    bool wanted = false;
    if (spl_read_boolean(request, setting->json, &wanted) != SAMPLER_OK)
        return request->error->status;
    return wanted ? set_json_mode(request, true, setting) : SAMPLER_OK;
}

static sampler_status read_sole_constraint(spl_request *request, const spl_json *outputs,
                                           spl_setting *found)
{
    static const spl_field members[] = {
        {"json", .read = spl_read_schema},
        {"regex", .read = spl_read_regex},
        {"choice", .read = spl_read_choice},
        {"grammar", .read = spl_read_vllm_grammar},
        {"json_object", .read = read_json_object_flag},
        {"structural_tag", .read = spl_read_structural_tag},
    };
    for (size_t i = 0; i < SPL_COUNT_OF(members); i++) {
        spl_setting member = {.json = spl_json_given(outputs, members[i].name)};
        if (member.json && (members[i].read(request, &member) != SAMPLER_OK ||
                            spl_merge_constraints(request, found, member) != SAMPLER_OK))
            return request->error->status;
    }
    if (found->items)
        return SAMPLER_OK;
    spl_fail(request->error, SAMPLER_ERROR_INVALID,
             "needs one of json, regex, choice, grammar, json_object and structural_tag");
    return spl_request_blame(request, outputs);
}

sampler_status spl_read_structured_outputs(spl_request *request, spl_setting *setting)
{
    const spl_json *outputs = setting->json;
    if (outputs->type != SPL_JSON_OBJECT)
        return spl_request_expected(request, outputs, "an object");
    spl_setting found = {0};
    spl_constraint *constraint = spl_request_take(request, 1, sizeof *constraint);
    if (!constraint || read_sole_constraint(request, outputs, &found) != SAMPLER_OK || !found.items)
        return request->error->status;
    *constraint = *(const spl_constraint *)found.items;
    setting->items = constraint;

    const spl_json *pattern = spl_json_given(outputs, "whitespace_pattern");
    if (pattern && pattern->type != SPL_JSON_STRING)
        return spl_request_expected(request, pattern, "a string");
    if (pattern)
        constraint->whitespace_pattern = spl_json_text(pattern);
    const spl_json *spaced = spl_json_given(outputs, "disable_any_whitespace");
    const spl_json *closed = spl_json_given(outputs, "disable_additional_properties");
    if (spl_read_boolean(request, spaced, &constraint->spaced) != SAMPLER_OK)
        return request->error->status;
    return spl_read_boolean(request, closed, &constraint->no_extra_keys);
}
