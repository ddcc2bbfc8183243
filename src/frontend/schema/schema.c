#include "frontend/schema/schema.h"

#include "frontend/schema/conflicts.h"
#include "frontend/schema/document.h"
#include "frontend/schema/keywords.h"
#include "frontend/schema/value_terms.h"

static void schema_start(spl_schema *schema, const spl_front_end *front)
{
    *schema = (spl_schema){.front = front, .options = front->options, .terms = front->terms};
    schema->status = spl_read_layout(front, &schema->layout);
}

static sampler_status schema_finish(spl_schema *schema)
{
    const sampler_allocator *allocator = schema->front->allocator;
    spl_pool_free(&schema->lasting, allocator);
    spl_pool_free(&schema->scratch, allocator);
    spl_index_free(&schema->index, schema->front);
    if (schema->status != SAMPLER_OK)
        return schema->status;
    return spl_terms_status(schema->terms, schema->front->error);
}

/* Reads a schema and builds its term or, if `term` is NULL, looks for a conflict in it. */
static sampler_status run_schema(const spl_front_end *front, sampler_text text,
                                 const spl_json *value, spl_schema_mode mode, spl_buffer *dropped,
                                 spl_term *term)
{
    spl_formula always = {.kind = SPL_ALL_OF, .source = value};
    spl_formula never = {.kind = SPL_ANY_OF, .source = value, .negation = &always};
    always.negation = &never;

    spl_schema schema;
    schema_start(&schema, front);
    schema.mode = mode;
    schema.dropped = dropped;
    schema.text = text;
    schema.root = value;
    schema.always = &always;
    schema.never = &never;
    schema.is_explaining = !term;

    if (spl_schema_work(&schema, 0))
        spl_document_scan(&schema);
    spl_formula *root = spl_schema_work(&schema, 0) ? spl_read_document(&schema) : &never;
    if (spl_schema_work(&schema, 0)) {
        if (term)
            *term = spl_root_term(&schema, root);
        else
            spl_report_conflict(&schema, root);
    }
    return schema_finish(&schema);
}

/* Fills in the error and returns true if it finds a conflict, with the work and memory left. */
static bool explain_schema(const spl_front_end *front, sampler_text text, const spl_json *value,
                           spl_schema_mode mode)
{
    sampler_error finding;
    sampler_grammar_options options = *front->options;
    spl_front_end trial = *front;
    trial.options = &options;
    trial.error = &finding;

    /* The option gets the blame only if the schema has a value without it. */
    options.no_extra_keys = false;
    sampler_status status = run_schema(&trial, text, value, mode, NULL, NULL);
    if (status == SAMPLER_OK && front->options->no_extra_keys) {
        options.no_extra_keys = true;
        status = run_schema(&trial, text, value, mode, NULL, NULL);
    }
    if (status == SAMPLER_ERROR_INVALID)
        *front->error = finding;
    return status == SAMPLER_ERROR_INVALID;
}

sampler_status spl_schema_compile_value(const spl_front_end *front, sampler_text text,
                                        const spl_json *value, spl_schema_mode mode,
                                        spl_buffer *dropped, spl_term *term)
{
    *term = SPL_NOTHING;
    if (front->is_explaining)
        return explain_schema(front, text, value, mode) ? SAMPLER_ERROR_INVALID : SAMPLER_OK;

    sampler_status status = run_schema(front, text, value, mode, dropped, term);
    if (status != SAMPLER_OK || *term != SPL_NOTHING)
        return status;
    if (!explain_schema(front, text, value, mode)) {
        spl_schema place = {.front = front, .text = text};
        spl_schema_fail(&place, SAMPLER_ERROR_INVALID, value, "no value satisfies the schema");
    }
    return SAMPLER_ERROR_INVALID;
}

sampler_status spl_schema_compile(const spl_front_end *front, sampler_text text,
                                  spl_schema_mode mode, spl_buffer *dropped, spl_term *term)
{
    spl_json_document document;
    sampler_status status = spl_json_read(&document, text, front->allocator, front->error);
    if (status != SAMPLER_OK)
        return status;
    status = spl_schema_compile_value(front, text, document.root, mode, dropped, term);
    spl_json_free(&document, front->allocator);
    return status;
}

sampler_status spl_schema_any_json(const spl_front_end *front, bool only_objects, spl_term *term)
{
    spl_schema schema;
    schema_start(&schema, front);
    const spl_common_terms *any = spl_any_json(&schema);
    *term = only_objects ? any->any_object : any->any_value;
    return schema_finish(&schema);
}
