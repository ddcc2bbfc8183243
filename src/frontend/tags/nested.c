/* The nodes of a structural tag that hold a text for another front end. */
#include "base/text.h"
#include "frontend/lark/lark.h"
#include "frontend/schema/schema.h"
#include "frontend/tags/nodes.h"

static spl_term compile_schema(spl_tags *tags, const sampler_grammar_options *options,
                               const spl_json *schema, spl_schema_mode mode)
{
    spl_front_end front = *tags->front;
    front.options = options;
    mode.is_output = true;
    spl_term term = SPL_NOTHING;
    if (!spl_tags_go_on(tags))
        return term;
    if (!schema)
        spl_input_take(&tags->input, spl_schema_any_json(&front, mode, &term), NULL);
    else if (schema->type == SPL_JSON_STRING)
        spl_input_take(
            &tags->input,
            spl_schema_compile(&front, spl_json_text(schema), mode, tags->dropped, &term), schema);
    else
        spl_input_take(
            &tags->input,
            spl_schema_compile_value(&front, tags->input.text, schema, mode, tags->dropped, &term),
            NULL);
    return term;
}

spl_term spl_read_legacy_schema(spl_tags *tags, const spl_json *tag)
{
    const spl_json *schema = spl_json_given(tag, "schema");
    const spl_json *content = spl_json_given(tag, "content");
    if (content && !schema)
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, content,
                       "in \"structures\", a tag has a \"schema\" in the place of this");
    return compile_schema(tags, tags->front->options, schema, (spl_schema_mode){0});
}

static const spl_style *read_style(spl_tags *tags, const spl_json *node)
{
    const spl_json *name = spl_json_given(node, "style");
    const spl_style *style = NULL;
    if (spl_json_is_text(spl_json_get(node, "type"), "qwen_xml_parameter"))
        spl_find_style(spl_text_of("qwen_xml"), &style, NULL);
    else if (spl_input_expect(&tags->input, name, SPL_JSON_STRING) && spl_tags_go_on(tags))
        spl_input_take(&tags->input, spl_find_style(spl_json_text(name), &style, tags->input.error),
                       name);
    return style;
}

/* A schema's strings are never special tokens, so here an exclusion is only its bytes. */
static spl_term read_excluded_strings(spl_tags *tags, const spl_json *node)
{
    spl_json_input *input = &tags->input;
    spl_buffer options = {0};
    const spl_json *list =
        spl_input_expect(input, spl_json_given(node, "excludes"), SPL_JSON_ARRAY);
    for (const spl_json *each = spl_json_first(list); each; each = spl_json_next(each)) {
        if (each->type != SPL_JSON_STRING || each->length == 0) {
            spl_input_fail(input, SAMPLER_ERROR_INVALID, each,
                           "expected a string that is not empty");
            break;
        }
        spl_term text = spl_term_text(tags->terms, each->bytes, each->length);
        spl_tags_append(tags, &options, &text, sizeof text);
    }
    return spl_tags_choice(tags, &options);
}

spl_term spl_read_schema_node(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    (void)scope;
    sampler_grammar_options options = *tags->front->options;
    options.any_key_order |= spl_input_flag(&tags->input, node, "any_order", false);
    uint32_t most =
        spl_read_tag_count(tags, spl_json_given(node, "max_whitespace_cnt"), SPL_UNBOUNDED);
    if (most != SPL_UNBOUNDED) {
        options.max_whitespace = most;
        options.compact |= most == 0;
    }
    spl_schema_mode mode = {.style = read_style(tags, node), .has_no_gaps = most == 0};
    mode.excluded = read_excluded_strings(tags, node);
    spl_term value =
        compile_schema(tags, &options, spl_input_require(&tags->input, node, "json_schema"), mode);
    if (!spl_style_is_flat(mode.style))
        return value;

    spl_front_end front = *tags->front;
    front.options = &options;
    spl_term gap = spl_flat_gap(&front, mode);
    return spl_term_sequence(tags->terms, (spl_term[]){gap, value, gap}, 3);
}

spl_term spl_read_regex_node(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    (void)scope;
    spl_term term = SPL_NOTHING;
    const spl_json *pattern = spl_input_member(&tags->input, node, "pattern", SPL_JSON_STRING);
    if (pattern && spl_tags_go_on(tags))
        spl_input_take(
            &tags->input,
            spl_regex_compile(tags->front, spl_json_text(pattern), (spl_regex_mode){0}, &term),
            pattern);
    return term;
}

spl_term spl_read_grammar_node(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    (void)scope;
    const spl_json *syntax = spl_json_given(node, "syntax");
    bool is_lark = spl_json_is_text(syntax, "lark");
    if (syntax && !is_lark && !spl_json_is_text(syntax, "ebnf"))
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, syntax,
                       "expected \"ebnf\" or \"lark\"");

    sampler_grammar_options options = *tags->front->options;
    options.start_rule = NULL;
    spl_front_end front = *tags->front;
    front.options = &options;
    front.rules = NULL;

    spl_term term = SPL_NOTHING;
    const char *start_at = NULL;
    const spl_json *text = spl_input_member(&tags->input, node, "grammar", SPL_JSON_STRING);
    if (!text || !spl_tags_go_on(tags))
        return term;
    sampler_text source = spl_embedded_grammar(text);
    sampler_status status = is_lark
                                ? spl_lark_compile(&front, source, tags->dropped, &term, &start_at)
                                : spl_gbnf_compile(&front, SPL_EBNF, source, &term, &start_at);
    spl_input_take(&tags->input, status, text);
    return term;
}
