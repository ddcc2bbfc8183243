#include "frontend/schema/schema.h"

#include "base/error.h"
#include "frontend/json_input.h"
#include "frontend/schema/conflicts.h"
#include "frontend/schema/document.h"
#include "frontend/schema/guidance.h"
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

/* One run over a schema, and what it has found. */
typedef struct schema_run {
    spl_front_end front;
    sampler_grammar_options options; /* in the place of the front end's */
    sampler_text text;
    const spl_json *value;
    spl_schema_mode mode;
    spl_buffer *dropped;

    spl_term term;
    bool needs_distinct_keys;
    bool may_hide_conflict; /* only linking will show whether it has the values that it must */
} schema_run;

static spl_formula *read_root(spl_schema *schema)
{
    spl_document_scan(schema);
    if (!spl_schema_work(schema, 0))
        return schema->never;
    spl_formula *root = spl_read_document(schema);
    if (!schema->mode.only_objects)
        return root;
    spl_formula object = {.kind = SPL_OF_TYPE, .types = SPL_TYPE_OBJECT, .source = schema->root};
    return spl_formula_pair(schema, SPL_ALL_OF, schema->root, root,
                            spl_formula_new(schema, &object));
}

/* Reads a schema and builds its term or, if `is_explaining`, fails at a conflict in it. */
static sampler_status run_schema(schema_run *run, bool is_explaining)
{
    spl_formula always = {.kind = SPL_ALL_OF, .source = run->value};
    spl_formula never = {.kind = SPL_ANY_OF, .source = run->value, .negation = &always};
    always.negation = &never;

    spl_schema schema;
    run->front.options = &run->options;
    schema_start(&schema, &run->front);
    schema.mode = run->mode;
    schema.dropped = run->dropped;
    schema.text = run->text;
    schema.root = run->value;
    schema.always = &always;
    schema.never = &never;
    schema.is_explaining = is_explaining;
    spl_read_guidance(&schema, &run->options);

    spl_formula *root = spl_schema_work(&schema, 0) ? read_root(&schema) : &never;
    if (!spl_schema_work(&schema, 0))
        return schema_finish(&schema);
    if (is_explaining)
        spl_report_conflict(&schema, root);
    else if (spl_style_is_flat(run->mode.style))
        run->term = spl_flat_root_term(&schema, root);
    else
        run->term = spl_root_term(&schema, root);
    run->needs_distinct_keys = schema.compares_containers && schema.may_repeat_keys;
    run->may_hide_conflict =
        schema.has_rule && (schema.closing_took_values || run->mode.only_objects);
    return schema_finish(&schema);
}

/* Fails if it finds a conflict with the work that is left, or if memory runs out. */
static sampler_status explain_schema(schema_run run)
{
    sampler_error finding;
    sampler_error *error = run.front.error;
    bool no_extra_keys = run.options.no_extra_keys;
    run.front.error = &finding;

    /* The option gets the blame only if the schema has a value without it. */
    run.options.no_extra_keys = false;
    sampler_status status = run_schema(&run, true);
    if (status == SAMPLER_OK && no_extra_keys) {
        run.options.no_extra_keys = true;
        status = run_schema(&run, true);
    }
    if (status != SAMPLER_ERROR_INVALID && status != SAMPLER_ERROR_NO_MEMORY)
        return SAMPLER_OK;
    *error = finding;
    return status;
}

/* Only building shows whether unique items hold objects that could repeat a key. */
static sampler_status run_with_distinct_keys(schema_run *run)
{
    size_t dropped_before = run->dropped->size;
    sampler_status status = run_schema(run, false);
    if (status != SAMPLER_OK || !run->needs_distinct_keys)
        return status;
    run->dropped->size = dropped_before;
    run->mode.has_distinct_keys = true;
    return run_schema(run, false);
}

/* Builds the term, and fails if it has no value. */
static sampler_status build_schema(schema_run *run)
{
    sampler_status status = run_with_distinct_keys(run);
    if (status != SAMPLER_OK || (run->term != SPL_NOTHING && !run->may_hide_conflict))
        return status;
    status = explain_schema(*run);
    if (status != SAMPLER_OK)
        return status;
    if (run->term != SPL_NOTHING)
        return spl_terms_status(run->front.terms, run->front.error);
    spl_fail(run->front.error, SAMPLER_ERROR_INVALID, "no value satisfies the schema");
    return spl_blame_value(run->front.error, run->text, run->value);
}

sampler_status spl_schema_compile_value(const spl_front_end *front, sampler_text text,
                                        const spl_json *value, spl_schema_mode mode,
                                        spl_buffer *dropped, spl_term *term)
{
    mode.only_objects |= spl_style_is_flat(mode.style);
    schema_run run = {*front, *front->options, text, value, mode, dropped, .term = SPL_NOTHING};
    schema_run unclosed = run;
    unclosed.options.output_rules_off |= SAMPLER_OUTPUT_DECLARED_KEYS;
    *term = SPL_NOTHING;
    if (front->is_explaining)
        return explain_schema(unclosed);

    /* Closing may leave only values that nest for ever, which no single object can see. */
    size_t dropped_before = dropped->size;
    sampler_status status = build_schema(&run);
    if (status == SAMPLER_ERROR_INVALID && mode.is_output && spl_terms_work(front->terms, 1)) {
        dropped->size = dropped_before;
        run = unclosed;
        status = build_schema(&run);
    }
    *term = run.term;
    return status;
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

sampler_status spl_schema_any_json(const spl_front_end *front, spl_schema_mode mode, spl_term *term)
{
    static const char anything[] = "true";
    sampler_grammar_options options = *front->options;
    options.no_extra_keys = false;
    spl_front_end open = *front;
    open.options = &options;
    return spl_schema_compile(&open, (sampler_text){anything, sizeof anything - 1}, mode,
                              &(spl_buffer){0}, term);
}
