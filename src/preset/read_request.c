/* sampler_chain_new_from_request: reads a request and its defaults into settings, and builds. */
#include "base/subnormals.h"
#include "preset/constraint.h"
#include "preset/plain_fields.h"
#include "json/decimal.h"

#include <string.h>

/* ---- Which fields count --------------------------------------------------------------------- */

/*
 * Clients mix the fields of several engines, and a field that we can honour is never dropped. So a
 * name that a preset lacks means what it does in the first of these tables that has it.
 */
static const spl_field *const borrowed_fields[] = {
    spl_vllm_fields, spl_llama_fields, spl_openai_fields, spl_transformers_fields, spl_other_fields,
};

/* Where Ollama, SGLang and TGI keep their fields, and what some clients forget to unpack. */
static const char field_holders[][16] = {"options", "sampling_params", "parameters", "extra_body"};

static const spl_field *find_in_fields(const spl_field *fields, const char *name)
{
    for (const spl_field *field = fields; field->name; field++) {
        if (strcmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

static const spl_field *meaning_of_name(const spl_preset *preset, const char *name)
{
    const spl_field *field = find_in_fields(preset->fields, name);
    for (size_t i = 0; !field && i < SPL_COUNT_OF(borrowed_fields); i++)
        field = find_in_fields(borrowed_fields[i], name);
    return field;
}

/* NULL if the field is unset, or is a default that the request replaces by name. */
static const spl_json *value_in_force(const spl_request *request, const spl_json *root,
                                      const char *name)
{
    const spl_json *value = spl_json_given(root, name);
    bool is_default = !spl_request_holds(request, root);
    return value && is_default && spl_json_given(request->document.root, name) ? NULL : value;
}

static const spl_json *find_filled(const spl_json *object, const char *const *names)
{
    for (; *names; names++) {
        const spl_json *value = spl_json_given(object, *names);
        if (value && (value->type < SPL_JSON_STRING || value->length > 0))
            return value;
    }
    return NULL;
}

const spl_json *spl_request_find(const spl_request *request, const char *const *names)
{
    const spl_json *roots[] = {request->document.root, request->defaults.root};
    const spl_json *value = NULL;
    for (size_t i = 0; i < SPL_COUNT_OF(roots) && !value; i++) {
        value = find_filled(roots[i], names);
        for (size_t j = 0; j < SPL_COUNT_OF(field_holders) && !value; j++)
            value = find_filled(spl_json_get(roots[i], field_holders[j]), names);
    }
    return value;
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* Of several fields for one setting, all are checked and the first to be read counts. */
static sampler_status read_field(spl_request *request, const spl_field *field,
                                 const spl_json *value)
{
    spl_setting read = {.json = value};
    sampler_status status = field->bounds
                                ? spl_read_number(request, value, field->bounds, &read.number)
                                : field->read(request, &read);
    if (status != SAMPLER_OK || !read.json)
        return status;

    spl_setting *setting = &request->settings[field->setting];
    if (field->setting == SPL_SETTING_CONSTRAINT) {
        bool is_overridden = setting->json && spl_request_holds(request, setting->json) &&
                             !spl_request_holds(request, value);
        return is_overridden ? SAMPLER_OK : spl_merge_constraints(request, setting, read);
    }
    if (!setting->json)
        *setting = read;
    return SAMPLER_OK;
}

static sampler_status read_fields(spl_request *request, const spl_json *root,
                                  const spl_preset *preset, const spl_field *fields)
{
    for (const spl_field *field = fields; field->name; field++) {
        const spl_json *value = value_in_force(request, root, field->name);
        if (value && meaning_of_name(preset, field->name) == field &&
            read_field(request, field, value) != SAMPLER_OK)
            return request->error->status;
    }
    return SAMPLER_OK;
}

static sampler_status refuse_unsupported(spl_request *request, const spl_json *root)
{
    for (const spl_unsupported_field *field = spl_unsupported_fields; field->name; field++) {
        const spl_json *value = value_in_force(request, root, field->name);

        /* To keep the best n of n samples is only to take n samples. */
        uint64_t samples = 0;
        uint64_t kept = 0;
        if (strcmp(field->name, "best_of") == 0 && spl_json_count(value, &samples) &&
            spl_json_count(spl_json_get(root, "n"), &kept) && samples == kept)
            continue;
        if (spl_require_neutral(request, value, field->neutral) != SAMPLER_OK)
            return request->error->status;
    }
    return SAMPLER_OK;
}

static sampler_status read_object(spl_request *request, const spl_json *object,
                                  const spl_preset *preset)
{
    /* An engine passes over what it cannot do in the defaults that were written for another. */
    sampler_status status =
        preset == request->preset ? refuse_unsupported(request, object) : SAMPLER_OK;
    if (status == SAMPLER_OK)
        status = read_fields(request, object, preset, preset->fields);
    for (size_t i = 0; i < SPL_COUNT_OF(borrowed_fields) && status == SAMPLER_OK; i++) {
        if (borrowed_fields[i] != preset->fields)
            status = read_fields(request, object, preset, borrowed_fields[i]);
    }
    return status;
}

static sampler_status read_document(spl_request *request, const spl_json *root,
                                    const spl_preset *preset)
{
    if (root->type != SPL_JSON_OBJECT)
        return spl_request_expected(request, root, "a JSON object");

    sampler_status status = read_object(request, root, preset);
    for (size_t i = 0; i < SPL_COUNT_OF(field_holders) && status == SAMPLER_OK; i++) {
        const spl_json *nested = spl_json_get(root, field_holders[i]);
        if (spl_json_is(nested, SPL_JSON_OBJECT))
            status = read_object(request, nested, preset);
    }
    return status;
}

static sampler_status parse_document(spl_request *request, sampler_text text,
                                     spl_json_document *document)
{
    if (!text.bytes)
        return spl_fail(request->error, SAMPLER_ERROR_INVALID, "the text is NULL");
    return spl_json_read(document, text, &request->allocator, request->error);
}

static sampler_status read_defaults(spl_request *request)
{
    const sampler_request_options *options = &request->options;
    if (options->defaults.length == 0)
        return SAMPLER_OK;
    const spl_preset *preset = spl_preset_of(options->defaults_preset);
    if (!preset)
        return spl_fail(request->error, SAMPLER_ERROR_INVALID, "unknown defaults_preset %d",
                        (int)options->defaults_preset);

    if (parse_document(request, options->defaults, &request->defaults) == SAMPLER_OK)
        return read_document(request, request->defaults.root, preset);
    spl_error_prefix(request->error, "defaults: ");
    return request->error->status;
}

/* ---- The calls ------------------------------------------------------------------------------ */

sampler_status spl_request_read(spl_request *request, sampler_preset preset,
                                const sampler_request_options *options)
{
    sampler_error *error = request->error;
    request->preset = spl_preset_of(preset);
    if (!request->preset)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "unknown preset %d", (int)preset);
    spl_set_default_settings(request->preset, request->settings);
    if (spl_check_vocab_size(request->vocab_size, error) != SAMPLER_OK ||
        spl_read_sized(&request->options, sizeof request->options, options, "options", error) !=
            SAMPLER_OK ||
        spl_allocator_init(&request->allocator, request->options.allocator, error) != SAMPLER_OK ||
        parse_document(request, request->text, &request->document) != SAMPLER_OK ||
        read_document(request, request->document.root, request->preset) != SAMPLER_OK)
        return error->status;
    return read_defaults(request);
}

sampler_status spl_request_build(spl_request *request)
{
    const uint64_t *seed = request->settings[SPL_SETTING_SEED].items;
    request->chain =
        sampler_chain_new_with(request->vocab_size, seed ? *seed : request->options.seed,
                               request->options.chain_options, &request->allocator, request->error);
    return request->chain ? spl_run_builders(request) : request->error->status;
}

void spl_request_free(spl_request *request)
{
    spl_json_free(&request->document, &request->allocator);
    spl_json_free(&request->defaults, &request->allocator);
    spl_format_free(&request->format, &request->allocator);
    spl_arena_free(&request->arena, &request->allocator);
    sampler_chain_free(request->chain);
}

sampler_chain *sampler_chain_new_from_request(size_t vocab_size, sampler_preset preset,
                                              const char *json, size_t length,
                                              const sampler_request_options *options,
                                              sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_chain *, sampler_chain_new_from_request(vocab_size, preset, json,
                                                                        length, options, error));
    sampler_error unwanted;
    spl_request request = {
        .vocab_size = vocab_size, .text = {json, length}, .error = error ? error : &unwanted};
    sampler_chain *chain = NULL;
    if (spl_request_read(&request, preset, options) == SAMPLER_OK &&
        spl_request_build(&request) == SAMPLER_OK) {
        chain = request.chain;
        request.chain = NULL;
    }
    spl_request_free(&request);
    return chain;
}
