/* A Lark text, or llguidance's envelope: {"grammars": [{"name": N, "lark_grammar": TEXT}, ...]}. */
#include "frontend/lark/lark.h"

#include "base/error.h"
#include "base/text.h"
#include "frontend/json_input.h"
#include "frontend/lark/parser.h"
#include "frontend/schema/schema.h"

typedef struct lark_envelope {
    const spl_front_end *front;
    spl_buffer *dropped;
    spl_json_input input;
    spl_index names;  /* of the grammars, each with its place in `rules` */
    spl_buffer rules; /* spl_term, one for each grammar */
} lark_envelope;

static sampler_status compile_lark_text(const lark_envelope *envelope, sampler_text text,
                                        spl_term *start, const char **start_at)
{
    const spl_front_end *front = envelope->front;
    spl_lark_grammar lark = {spl_cursor_start(front, text), front->terms, envelope->dropped,
                             .listed = &envelope->names};
    bool parsed = spl_lark_parse_grammar(&lark, start, start_at);
    spl_lark_free(&lark);
    return parsed ? spl_terms_status(front->terms, front->error) : front->error->status;
}

/* Grammars may name each other in any order, so each gets a rule before any is read. */
static void name_listed_grammars(lark_envelope *envelope, const spl_json *list)
{
    const spl_front_end *front = envelope->front;
    spl_json_input *input = &envelope->input;
    if (!spl_buffer_resize(&envelope->rules, front->allocator, list->length, sizeof(spl_term)))
        input->status = spl_fail_memory(front->error);

    const spl_json *item = spl_json_first(list);
    for (; item && input->status == SAMPLER_OK; item = spl_json_next(item)) {
        spl_term *rule = (spl_term *)envelope->rules.data + item->position;
        *rule = spl_term_rule(front->terms);
        const spl_json *name =
            spl_input_expect(input, spl_json_given(item, "name"), SPL_JSON_STRING);
        if (name && spl_index_get(&envelope->names, front, NULL, spl_json_text(name)))
            spl_input_fail(input, SAMPLER_ERROR_INVALID, name, "the name is given twice");
        else if (name && !spl_index_put(&envelope->names, front, NULL, spl_json_text(name), rule))
            input->status = spl_fail_memory(front->error);
    }
}

static spl_term read_listed_grammar(lark_envelope *envelope, const spl_json *item)
{
    spl_json_input *input = &envelope->input;
    const spl_json *schema = spl_json_given(item, "json_schema");
    const spl_json *lark = spl_json_given(item, "lark_grammar");
    spl_term term = SPL_NOTHING;
    if (!schema == !lark) {
        spl_input_fail(input, SAMPLER_ERROR_INVALID, item,
                       "needs either \"lark_grammar\" or \"json_schema\"");
    } else if (schema) {
        input->status = spl_schema_compile_value(envelope->front, input->text, schema,
                                                 (spl_schema_mode){.is_output = true},
                                                 envelope->dropped, &term);
    } else if (spl_input_expect(input, lark, SPL_JSON_STRING)) {
        sampler_status status =
            compile_lark_text(envelope, spl_embedded_grammar(lark), &term, &(const char *){NULL});
        spl_input_take(input, status, lark);
    }
    return term;
}

static spl_term read_lark_envelope(lark_envelope *envelope, const spl_json *root)
{
    spl_json_input *input = &envelope->input;
    const spl_json *list = spl_input_member(input, root, "grammars", SPL_JSON_ARRAY);
    const spl_json *budget = spl_json_given(root, "max_tokens");
    if (list && list->length == 0)
        spl_input_fail(input, SAMPLER_ERROR_INVALID, list, "must not be empty");
    if (budget)
        spl_input_fail(input, SAMPLER_ERROR_UNSUPPORTED, budget, "a budget is not supported");
    if (!list || input->status != SAMPLER_OK)
        return SPL_NOTHING;

    name_listed_grammars(envelope, list);
    const spl_term *rules = envelope->rules.data;
    const spl_json *item = spl_json_first(list);
    for (; item && input->status == SAMPLER_OK; item = spl_json_next(item))
        spl_term_define(envelope->front->terms, rules[item->position],
                        read_listed_grammar(envelope, item));
    return input->status == SAMPLER_OK ? rules[0] : SPL_NOTHING;
}

sampler_status spl_lark_compile(const spl_front_end *front, sampler_text text, spl_buffer *dropped,
                                spl_term *start, const char **start_at)
{
    lark_envelope envelope = {front, dropped, .input = {text, front->error, SAMPLER_OK}};
    if (!spl_text_starts_with(spl_skip_white_space(text), spl_text_of("{")))
        return compile_lark_text(&envelope, text, start, start_at);

    spl_json_document document;
    envelope.input.status = spl_json_read(&document, text, front->allocator, front->error);
    if (envelope.input.status == SAMPLER_OK)
        *start = read_lark_envelope(&envelope, document.root);
    *start_at = text.bytes;
    spl_json_free(&document, front->allocator);
    spl_index_free(&envelope.names, front);
    spl_buffer_free(&envelope.rules, front->allocator);
    return envelope.input.status;
}
