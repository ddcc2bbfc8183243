#include "frontend/schema/schema.h"

#include "frontend/schema/document.h"
#include "frontend/schema/keywords.h"
#include "frontend/schema/value_terms.h"

enum { DEFAULT_MAX_WHITESPACE = 64 };

spl_term spl_schema_gap(const spl_front_end *front)
{
    static const spl_range white_space[] = {{'\t', '\n'}, {'\r', '\r'}, {' ', ' '}};
    spl_terms *terms = front->terms;
    size_t most = front->options->max_whitespace;
    most = most ? spl_min(most, SPL_MAX_REPEAT) : DEFAULT_MAX_WHITESPACE;
    spl_term space = spl_term_chars(terms, white_space, SPL_COUNT_OF(white_space));
    return front->options->compact ? SPL_EMPTY : spl_term_repeat(terms, space, 0, (uint32_t)most);
}

static void schema_start(spl_schema *schema, const spl_front_end *front)
{
    spl_terms *terms = front->terms;
    *schema = (spl_schema){.front = front, .options = front->options, .terms = terms};
    schema->gap = spl_schema_gap(front);
    schema->comma = spl_term_then(terms, spl_term_char(terms, ','), schema->gap);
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

sampler_status spl_schema_compile_value(const spl_front_end *front, sampler_text text,
                                        const spl_json *value, spl_buffer *dropped, spl_term *term)
{
    spl_formula always = {.kind = SPL_ALL_OF, .source = value};
    spl_formula never = {.kind = SPL_ANY_OF, .source = value, .negation = &always};
    always.negation = &never;

    spl_schema schema;
    schema_start(&schema, front);
    schema.dropped = dropped;
    schema.text = text;
    schema.root = value;
    schema.always = &always;
    schema.never = &never;

    *term = SPL_NOTHING;
    spl_document_scan(&schema);
    spl_formula *root = spl_schema_work(&schema, 0) ? spl_read_document(&schema) : &never;
    if (spl_schema_work(&schema, 0))
        *term = spl_root_term(&schema, root);
    if (*term == SPL_NOTHING && spl_schema_work(&schema, 0))
        spl_schema_fail(&schema, SAMPLER_ERROR_INVALID, value, "no value satisfies the schema");
    return schema_finish(&schema);
}

sampler_status spl_schema_compile(const spl_front_end *front, sampler_text text,
                                  spl_buffer *dropped, spl_term *term)
{
    spl_json_document document;
    sampler_status status = spl_json_read(&document, text, front->allocator, front->error);
    if (status != SAMPLER_OK)
        return status;
    status = spl_schema_compile_value(front, text, document.root, dropped, term);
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
