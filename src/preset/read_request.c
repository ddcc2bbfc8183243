/* sampler_chain_new_from_request: reads a request and its defaults into settings, and builds. */
#include "base/subnormals.h"
#include "preset/constraint.h"
#include "preset/plain_fields.h"

#include <string.h>

/* ---- Which fields count --------------------------------------------------------------------- */

/*
 * Clients mix the fields of several engines, and a field that we can honour is never dropped. So a
 * name that a preset lacks means what it does in the first of these tables that has it.
 */
static const spl_field *const borrowed_fields[] = {
    spl_vllm_fields, spl_llama_fields, spl_openai_fields, spl_transformers_fields, spl_other_fields,
};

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
    const spl_json *value = spl_given_member(root, name);
    bool is_default = root != request->document.root;
    return value && is_default && spl_given_member(request->document.root, name) ? NULL : value;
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
    if (status != SAMPLER_OK)
        return status;

    spl_setting *setting = &request->settings[field->setting];
    if (field->setting == SPL_SETTING_CONSTRAINT) {
        if (!read.items)
            return SAMPLER_OK;
        if (setting->json && spl_json_parent(setting->json) == spl_json_parent(value))
            return spl_refuse_two_constraints(request, setting->json, value);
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

static sampler_status read_document(spl_request *request, const spl_json *root,
                                    const spl_preset *preset)
{
    if (root->type != SPL_JSON_OBJECT)
        return spl_request_expected(request, root, "a JSON object");

    for (const spl_unsupported_field *field = spl_unsupported_fields; field->name; field++) {
        const spl_json *value = value_in_force(request, root, field->name);
        if (spl_require_neutral(request, value, field->neutral) != SAMPLER_OK)
            return request->error->status;
    }

    sampler_status status = read_fields(request, root, preset, preset->fields);
    for (size_t i = 0; i < SPL_COUNT_OF(borrowed_fields) && status == SAMPLER_OK; i++) {
        if (borrowed_fields[i] != preset->fields)
            status = read_fields(request, root, preset, borrowed_fields[i]);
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

/* ---- The call ------------------------------------------------------------------------------- */

static sampler_status read_and_build(spl_request *request)
{
    spl_set_default_settings(request->preset, request->settings);
    if (parse_document(request, request->text, &request->document) != SAMPLER_OK ||
        read_document(request, request->document.root, request->preset) != SAMPLER_OK ||
        read_defaults(request) != SAMPLER_OK)
        return request->error->status;

    const uint64_t *seed = request->settings[SPL_SETTING_SEED].items;
    request->chain =
        sampler_chain_new_with(request->vocab_size, seed ? *seed : request->options.seed,
                               request->options.chain_options, &request->allocator, request->error);
    return request->chain ? spl_build_request(request) : request->error->status;
}

sampler_chain *sampler_chain_new_from_request(size_t vocab_size, sampler_preset preset,
                                              const char *json, size_t length,
                                              const sampler_request_options *options,
                                              sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_chain *, sampler_chain_new_from_request(vocab_size, preset, json,
                                                                        length, options, error));
    sampler_error unwanted;
    error = error ? error : &unwanted;
    spl_request request = {
        .preset = spl_preset_of(preset),
        .vocab_size = vocab_size,
        .error = error,
        .text = {json, length},
    };
    if (!request.preset) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "unknown preset %d", (int)preset);
        return NULL;
    }
    if (spl_check_vocab_size(vocab_size, error) != SAMPLER_OK ||
        spl_read_sized(&request.options, sizeof request.options, options, "options", error) !=
            SAMPLER_OK ||
        spl_allocator_init(&request.allocator, request.options.allocator, error) != SAMPLER_OK)
        return NULL;

    sampler_status status = read_and_build(&request);
    spl_json_free(&request.document, &request.allocator);
    spl_json_free(&request.defaults, &request.allocator);
    spl_arena_free(&request.arena, &request.allocator);
    if (status == SAMPLER_OK)
        return request.chain;
    sampler_chain_free(request.chain);
    return NULL;
}
